"""The op that a SavedModel's loader runs after the restore. It may give variables other values than the saved ones."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import networkx as nx

from mo.errors import ModelError, UnsupportedError
from mo.front.source import IDENTITY, SourceNode
from mo.front.tf import variables
from mo.front.tf.outputs import node_name, tensor_name

GiveValues: TypeAlias = Callable[[Sequence[SourceNode]], None]

SIGNATURE = "__saved_model_init_op"
_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")
_ASSIGNMENT = re.compile(r"Assign(Add|Sub)?(VariableOp)?")
# What follows from these is not known while converting, or may not happen at all.
_UNPREDICTABLE = re.compile(
    r"(?!Stateless)\w*(Random\w*|TruncatedNormal|Multinomial)|Placeholder(V2)?|(Ref)?(Switch|Merge|Enter|Exit)"
)
_WITH_BODIES = re.compile(r"(Stateless)?(If|Case|While)")


def find(meta_graph: Any) -> str | None:
    """The name of the op. Of the three places that can name it, the loader takes the first that does."""
    for entry in meta_graph.signature_def:
        for output in entry.value.outputs if entry.key == SIGNATURE else ():
            if output.key == SIGNATURE:
                return node_name(tensor_name(output.value.name))
    collections = {entry.key: entry.value.node_list.value for entry in meta_graph.collection_def}
    for key in _COLLECTIONS:
        if key in collections:
            if len(collections[key]) != 1:
                raise ModelError(f"The SavedModel's {key} lists {len(collections[key])} ops instead of one")
            return node_name(tensor_name(collections[key][0]))
    return None


class Initialization:
    """The nodes of the init op, rewritten without state: each assignment computes a value, which later reads take.

    `nodes` must be copies, with the calls inlined. They get the `prefix`, so that they can join the model's own.
    """

    def __init__(self, nodes: Sequence[SourceNode], prefix: str, give_values: GiveValues) -> None:
        self._given, self._prefix = {node.name: node for node in nodes}, prefix
        self._storage = {f"{node.name}:0": variables.storage(node) for node in nodes if node.op in variables.VARIABLES}
        self._order: nx.DiGraph[str] = nx.DiGraph()
        self._order.add_nodes_from(self._given)
        for node in nodes:
            earlier = [name for name in (*map(node_name, node.inputs), *node.controls) if name in self._given]
            # The back edge of a loop leads into a Merge, whose results are refused anyway.
            self._order.add_edges_from((name, node.name) for name in earlier if not self._is_back_edge(name))
        if not nx.is_directed_acyclic_graph(self._order):
            raise ModelError("The SavedModel's init op depends on itself")
        ordered = [self._given[name] for name in nx.topological_sort(self._order)]
        self._writers: dict[object, list[SourceNode]] = {}
        for node in ordered:
            for key in self._changed_by(node):
                self._writers.setdefault(key, []).append(node)
        self.nodes: list[SourceNode] = []
        if self._writers:
            give_values(nodes)
            self._rewrite(ordered)

    def assign(self, model: Sequence[SourceNode]) -> None:
        """Makes each variable of the model that the init op changes pass on its new value."""
        for node in model:
            if node.op in variables.VARIABLES and (writers := self._writers.get(variables.storage(node))):
                if self._run_in_turn(writers):
                    node.op, node.inputs, node.attributes = IDENTITY, [self._value_after(writers[-1])], {}
                else:
                    _refuse(node, f"assigns this variable in '{writers[-1].name}' and elsewhere in no fixed order")

    def _run_in_turn(self, nodes: Sequence[SourceNode]) -> bool:
        return all(nx.has_path(self._order, first.name, then.name) for first, then in itertools.pairwise(nodes))

    def _is_back_edge(self, source: str) -> bool:
        return self._given[source].op.endswith("NextIteration")

    def _variable(self, tensor: str) -> object | None:
        """The variable that a tensor refers to. An assignment to a reference passes the reference on."""
        for _ in self._given:
            tensor = variables.origin(self._given, tensor)
            node = self._given.get(node_name(tensor))
            if node is None or not (node.inputs and variables.is_writer(node.op)):
                break
            tensor = node.inputs[0]
        return self._storage.get(tensor)

    def _changed_by(self, node: SourceNode) -> set[object]:
        if variables.is_writer(node.op):
            return {self._variable(tensor) for tensor in node.inputs[:1]} - {None}
        if _WITH_BODIES.fullmatch(node.op):
            return {self._variable(tensor) for tensor in node.inputs} - {None}
        return set()

    def _value_after(self, writer: SourceNode) -> str:
        return f"{self._prefix}{writer.name}:0"

    def _rewrite(self, ordered: Sequence[SourceNode]) -> None:
        causes: dict[str, SourceNode] = {}
        for node in ordered:
            inherited = (causes[name] for name in self._order.predecessors(node.name) if name in causes)
            cause = node if _UNPREDICTABLE.fullmatch(node.op) else next(inherited, None)
            outputs = [self._prefix + tensor for tensor in node.outputs or [f"{node.name}:0"]]
            copy = replace(node, name=self._prefix + node.name, outputs=outputs, controls=())
            self.nodes.append(copy)
            if cause:
                # A Switch reaches the nodes of its branch through control edges too.
                if "Switch" in cause.op or "Enter" in cause.op:
                    causes[node.name] = cause
                _refuse(copy, f"depends on the {cause.op} '{cause.name}'")
            elif _WITH_BODIES.fullmatch(node.op) or (variables.is_writer(node.op) and not _is_assignment(node)):
                _refuse(copy, f"runs {node.op}")
            else:
                self._connect(node, copy)

    def _connect(self, node: SourceNode, copy: SourceNode) -> None:
        match = _ASSIGNMENT.fullmatch(node.op)
        replaces = match is not None and match[1] is None
        inputs = [self._read(node, tensor) for tensor in (node.inputs[1:] if replaces else node.inputs)]
        if "" in inputs:
            _refuse(copy, "reads and assigns a variable in no fixed order")
            return
        copy.inputs = inputs
        if match:
            copy.op, copy.attributes = match[1] or IDENTITY, {}

    def _read(self, node: SourceNode, tensor: str) -> str:
        """What `node` finds in this input, or "" if it races with an assignment."""
        if variables.passes_on(node.op):
            return self._prefix + tensor
        writers = [other for other in self._writers.get(self._variable(tensor), ()) if other is not node]
        earlier = [other for other in writers if not nx.has_path(self._order, node.name, other.name)]
        if not self._run_in_turn([*earlier, node]):
            return ""
        return self._value_after(earlier[-1]) if earlier else self._prefix + tensor


def _is_assignment(node: SourceNode) -> bool:
    return _ASSIGNMENT.fullmatch(node.op) is not None and len(node.inputs) == 2


def _refuse(node: SourceNode, what: str) -> None:
    problem = f"the SavedModel's init op {what}, which is not supported; save the variables after running it"
    variables.make_unusable(node, UnsupportedError(problem))
