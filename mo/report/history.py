"""Watches one conversion, from the source graph to the written file."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mo import ops
from mo.errors import MoError
from mo.front.source import INPUT, SourceGraph, SourceNode
from mo.graph.graph import Graph, Node, Port
from mo.graph.types import TensorType
from mo.report import costs
from mo.report.lineage import Lineage, Trace
from mo.report.nets.source import SourceTensor
from mo.rewrite.context import Observer
from mo.rewrite.passes import Pass

# The flag behind each kind of node that InsertPreprocessing adds.
_FLAGS = {"Add": "mean", "Divide": "scale", "Multiply": "scale", "Gather": "reverse", "Transpose": "layout"}


class Stage(NamedTuple):
    name: str
    # How many nodes each pass rewrote. Passes that changed nothing are left out.
    changes: Counter[str]


class History(Observer):
    source: SourceGraph

    def __init__(self) -> None:
        self.stages: list[Stage] = []
        self.lineage = Lineage()
        self.source_flops = 0
        self.source_types: dict[SourceTensor, TensorType] = {}
        # By the name of a source node, the front passes that made or changed it.
        self.front_passes: dict[str, set[str]] = {}
        # Both by the names in the written file.
        self.written_nodes: dict[str, Node] = {}
        self.written_types: dict[str, TensorType] = {}
        self._changes: Counter[str] = Counter()
        self._rewrite: tuple[Node, list[Node], Sequence[Port]] | None = None
        self._graph: Any = None
        self._before: dict[Any, tuple[Any, ...]] = {}

    def lowering(self, source: SourceGraph, given: Mapping[str, Any]) -> None:
        for tensor, value in given.items():
            if port := _port_of(value):
                self._note_type((source, tensor), port)

    def lowered(self, source_node: SourceNode, results: Sequence[Any]) -> None:
        for position, value in enumerate(results):
            if port := _port_of(value):
                self._note_type((source_node, position), port)
                for node in self.lineage.untraced([port]):
                    is_own = node.inputs and node.outputs and node.name == source_node.name
                    self.lineage.traces[node] = Trace({source_node} if is_own else set())

    def _note_type(self, tensor: SourceTensor, port: Port) -> None:
        """A body that is lowered several times gets the type that holds for all of them."""
        type = port.type.plain()
        with contextlib.suppress(MoError):
            type = type.union(self.source_types.get(tensor, type))
        self.source_types[tensor] = type

    def core_graph_built(self, graph: Graph) -> None:
        self.source_flops = costs.flops(graph)
        traces, named = self.lineage.traces, {node.name: node for node in self.source.walk()}
        for node in _signatures(graph):
            trace = traces.setdefault(node, Trace())
            if not trace.sources and node.inputs and node.outputs and node.name in named:
                trace.sources.add(named[node.name])
        inputs = {node.name: node for node in self.source if node.op == INPUT}
        for node in graph.parameters:
            if node.name in inputs:
                traces[node].sources.add(inputs[node.name])
        for node, end in zip(graph.results, self.source.outputs, strict=False):
            traces[node].sources.add(end)

    def running(self, whole: Pass, graph: Any) -> None:
        self._graph, self._before = graph, _signatures(graph)

    def rewriting(self, rule: Pass, node: Node, replacements: Sequence[Port]) -> None:
        self._rewrite = node, self.lineage.untraced(replacements), replacements

    def applied(self, rule: Pass, node: str | None) -> None:
        if node is None:
            self._compare(rule.id)
            return
        self._changes[rule.id] += 1
        if self._rewrite is None:
            self.front_passes.setdefault(node, set()).add(rule.id)
        else:
            self.lineage.replaced(rule.id, *self._rewrite)
            self._rewrite = None

    def _compare(self, rule: str) -> None:
        """A whole-graph pass does not say what it did."""
        before, after = self._before, _signatures(self._graph)
        changed = [node for node in after if before.get(node) != after[node]]
        if not changed and len(before) == len(after):
            return
        made, gone = len(after.keys() - before.keys()), len(before.keys() - after.keys())
        self._changes[rule] += max(made, gone) or len(changed)
        if isinstance(self._graph, SourceGraph):
            for node in changed:
                self.front_passes.setdefault(node.name, set()).add(rule)
            return
        self.lineage.rebuilt(rule, *({node: inputs for node, (_, inputs) in side.items()} for side in (before, after)))
        for node in changed:
            trace = self.lineage.traces.setdefault(node, Trace())
            if node in before and _is_edited(before[node], after[node]):
                trace.passes.add(rule)
            elif rule == "InsertPreprocessing" and node not in before and node.op.kind in _FLAGS:
                trace.sources = {_FLAGS[node.op.kind]}

    def stage_finished(self, phase: str, stage: str, graph: Any) -> None:
        if self._changes:
            self.stages.append(Stage(f"{phase}/{stage}", self._changes))
            self._changes = Counter()
        if isinstance(graph, SourceGraph):
            self.source = graph
            # Cutting lowers a part of the graph on trial, with other shapes.
            self.source_types.clear()

    def node_written(self, node: Node, name: str) -> None:
        self.written_nodes[name] = node

    def tensor_written(self, port: Port, name: str) -> None:
        self.written_types[name] = port.type


def _port_of(value: Any) -> Port | None:
    """A value of a type that NumPy lacks wraps its port. Lists and values that are never computed have none."""
    port = getattr(value, "port", value)
    return port if isinstance(port, Port) else None


def _signatures(graph: Graph | SourceGraph) -> dict[Any, tuple[Any, ...]]:
    """For each node, what a pass may change about it."""
    if isinstance(graph, SourceGraph):
        return {x: (x.op, tuple(x.inputs), id(x.attributes), len(x.attributes)) for x in graph.walk()}
    return {x: (id(x.op), tuple(x.inputs)) for x in graph.walk() if not isinstance(x.op, ops.Constant)}


def _is_edited(old: tuple[Any, ...], new: tuple[Any, ...]) -> bool:
    """Whether the op or a constant operand changed, as opposed to what computes an operand."""
    constants = [[port for port in inputs if port.constant is not None] for _, inputs in (old, new)]
    return bool(old[0] != new[0] or constants[0] != constants[1])
