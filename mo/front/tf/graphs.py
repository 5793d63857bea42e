"""Builds the source graph of a GraphDef, whichever file or object it came from."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from mo.errors import ModelError, MoError
from mo.front.importer import MAX_DEPTH
from mo.front.source import INPUT, Endpoint, SourceGraph, SourceNode
from mo.front.tf import cudnn_weights, endpoints, hash_tables, local_variables, variables
from mo.front.tf.attributes import FunctionName, is_bfloat16
from mo.front.tf.empty_shapes import doubtful_ranks
from mo.front.tf.frames import Frames, has_flow
from mo.front.tf.functions import Library, ancestors
from mo.front.tf.init_op import GiveValues, Initialization
from mo.front.tf.outputs import node_name
from mo.graph.dims import Shape
from mo.graph.files import MappedFile
from mo.graph.types import DType
from mo.rewrite.context import Context

_LOOPS, _CONDITIONALS = ("While", "StatelessWhile"), ("If", "StatelessIf", "Case", "StatelessCase")


class SignatureInput(NamedTuple):
    tensor: str
    dtype: DType | str
    dims: Shape | None


class Signature(NamedTuple):
    """The inputs and the output tensors, by their public names."""

    inputs: Mapping[str, SignatureInput]
    outputs: Mapping[str, str]


class _Function(NamedTuple):
    graph: SourceGraph
    # The positions of the variables that it changes.
    writes: set[int]


class GraphReader:
    def __init__(self, graph_def: Any, file: MappedFile, context: Context, definitions: Iterable[Any] = ()) -> None:
        if not graph_def.node:
            raise ModelError(f"'{file.name}' holds no TensorFlow nodes")
        self._context = context
        self._version = graph_def.versions.producer
        self._library = Library(graph_def, file, definitions)
        self.nodes = {node.name: node for node in self._library.nodes(graph_def.node)}
        self._functions: dict[tuple[str, bool], _Function] = {}
        self._depth = 0
        if len(self.nodes) < len(graph_def.node):
            names = [message.name for message in graph_def.node]
            twice = next(name for name, first in zip(names, [*self.nodes, None], strict=False) if name != first)
            raise ModelError("two nodes have this name", twice)

    def saved_names(self, restore_op: str | None) -> dict[str, tuple[str, str]]:
        """What the saver with this op, or any saver, calls the variables."""
        names = self.nodes if restore_op is None else ancestors(self.nodes, [restore_op.partition(":")[0]])
        nodes = [node for name, node in self.nodes.items() if name in names]
        return variables.saved_names(nodes if restore_op is None else self._library.flatten(nodes))

    def read(self, signature: Signature | None, give_values: GiveValues, init_op: str | None = None) -> SourceGraph:
        """`give_values` makes constants of the variables among the nodes. `init_op` runs before the model."""
        initialization = self._initialization(init_op, give_values)
        options, nodes = self._context.options, list(self.nodes.values())
        results = list(signature.outputs.values()) if signature else []
        if signature:
            fed = [item.tensor for item in signature.inputs.values()]
            needed = ancestors(self.nodes, map(node_name, results + fed))
            needed |= ancestors(self.nodes, self._fillers(needed, init_op))
            # Flags may name any node, but the functions of savers and of other signatures are never worth inlining.
            named = options.output or options.input
            nodes = [node for node in nodes if node.name in needed or (named and not self._library.is_call(node))]
        nodes = self._library.flatten(nodes, results)
        frames = Frames(nodes) if has_flow(nodes) else None
        if not signature:
            results = endpoints.default_outputs(nodes, frames.is_nested if frames else lambda node: False)
        if initialization:
            initialization.assign(nodes)
        handles = [node for node in nodes if node.op == "VarHandleOp"]
        give_values(nodes)
        if not frames:
            local_variables.pass_values_directly(nodes, {n.outputs[0] for n in handles if n.op == variables.UNUSABLE})
        hash_tables.link_initializers(nodes)
        self._warn_of_state(nodes, results, frames)
        self._warn_of_bfloat16(nodes)
        self._link(nodes, repeats=False)
        ranks = doubtful_ranks(nodes, self._version)
        graph = _graph(endpoints.with_inputs(frames.structured() if frames else nodes, ranks))
        for node in initialization.nodes if initialization else ():
            graph.add(node)
        if signature:
            graph.outputs = [Endpoint(tensor, (key,)) for key, tensor in signature.outputs.items()]
            graph.inputs = [item for key, fed in signature.inputs.items() if (item := _feed(graph, key, fed))]
        else:
            graph.outputs = [Endpoint(tensor, (tensor,)) for tensor in results]
        listed, live = {item.tensor for item in graph.inputs}, graph.upstream(results)
        others = [node for node in graph if node.op == INPUT and node.outputs[0] not in listed]
        graph.inputs += [Endpoint(n.outputs[0], (n.outputs[0],)) for n in others if n in live or options.output]
        self._warn_of_scalars([item.tensor for item in graph.inputs if ranks.get(item.tensor) == 0])
        return graph

    def _fillers(self, needed: set[str], init_op: str | None) -> list[str]:
        """The nodes beside a signature that fill its tables, or give its cuDNN layers their weights."""
        joined = {f"{name}:0" for name, node in self.nodes.items() if node.op in cudnn_weights.JOINERS}
        names = [name for name, node in self.nodes.items() if not joined.isdisjoint(node.inputs)] if joined else []
        if any(self.nodes[name].op in hash_tables.TABLES for name in needed):
            initializers = [name for name, node in self.nodes.items() if node.op in hash_tables.INITIALIZERS]
            names += [init_op] if init_op else initializers
        return names

    def _warn_of_bfloat16(self, nodes: Sequence[SourceNode]) -> None:
        for node in nodes:
            if node.op == "Cast" and is_bfloat16(node, "DstT"):
                self._context.warn(
                    "Values that the source casts to bfloat16 are kept in float32, without that rounding"
                )
            elif node.op in endpoints.PLACEHOLDERS and is_bfloat16(node, "dtype"):
                self._context.warn(f"'{node.name}' is bfloat16 in the source, and float32 in the written model")

    def _warn_of_scalars(self, tensors: Sequence[str]) -> None:
        options = self._context.options
        if tensors and not (options.input or options.input_shape or options.freeze_placeholder_with_value):
            self._context.warn(
                f"The input '{tensors[0]}' is taken to be a scalar. In a graph without a version, "
                "TensorFlow lets it have any shape; give another with --input_shape."
            )

    def _initialization(self, init_op: str | None, give_values: GiveValues) -> Initialization | None:
        if init_op is None:
            return None
        if init_op not in self.nodes:
            raise ModelError(f"The SavedModel's init op is '{init_op}', which the graph lacks")
        needed = ancestors(self.nodes, [init_op])
        nodes = [dataclasses.replace(node) for name, node in self.nodes.items() if name in needed]
        # Most only fill tables.
        if not any(node.op in variables.VARIABLES for node in nodes):
            return None
        prefix = "init_op"
        while any(name.startswith(prefix) for name in self.nodes):
            prefix += "_"
        return Initialization(self._library.flatten(nodes), f"{prefix}/", give_values)

    def _warn_of_state(self, nodes: Sequence[SourceNode], results: Sequence[str], frames: Frames | None) -> None:
        writers = [node for node in nodes if node.op.endswith("VariableOp") and variables.is_writer(node.op)]
        run = ancestors({node.name: node for node in nodes}, map(node_name, results)) if writers else set()
        if names := [node.name for node in writers if node.name in run and not (frames and frames.is_nested(node))]:
            self._context.warn(
                f"Node '{names[0]}' changes a variable. The converted model keeps no state: "
                "each run starts from the saved values."
            )

    def _link(self, nodes: Sequence[SourceNode], *, repeats: bool) -> set[str]:
        """Gives loops and conditionals their bodies. Returns the variables that the nodes change."""
        writer_ops = {op for op in {node.op for node in nodes} if variables.is_writer(op)}
        writes = {node: {0} for node in nodes if node.op in writer_ops}
        for node in nodes:
            if node.op in _LOOPS + _CONDITIONALS:
                is_loop = node.op in _LOOPS
                try:
                    functions = [self._function(name, repeats=repeats or is_loop) for name in _called(node)]
                except MoError as error:
                    variables.make_unusable(node, error)
                    continue
                node.bodies = [function.graph for function in functions]
                if changed := {at + (not is_loop) for function in functions for at in function.writes}:
                    writes[node] = changed
        return variables.refuse_stale_reads(nodes, writes, repeats=repeats)

    def _function(self, name: str, *, repeats: bool) -> _Function:
        if (name, repeats) not in self._functions:
            if self._depth >= MAX_DEPTH:
                raise ModelError(f"control flow is nested more than {MAX_DEPTH} deep, or a function calls itself")
            arguments = [f"{argument}:0" for argument in self._library.arguments(name)]
            body = self._library.instantiate(name, arguments, f"{name}/")
            nodes = self._library.flatten(body.nodes, body.results)
            self._warn_of_bfloat16(nodes)
            frames = Frames(nodes) if has_flow(nodes) else None
            self._depth += 1
            try:
                changed = self._link(nodes, repeats=repeats)
            finally:
                self._depth -= 1
            graph = _graph(frames.structured() if frames else nodes)
            graph.inputs = [Endpoint(tensor, (tensor,)) for tensor in arguments]
            graph.outputs = [Endpoint(tensor, (tensor,)) for tensor in body.results]
            writes = {at for at, tensor in enumerate(arguments) if tensor in changed}
            self._functions[name, repeats] = _Function(graph, writes)
        return self._functions[name, repeats]


def _called(node: SourceNode) -> list[str]:
    """A conditional's functions are in the order in which a number picks them."""
    keys = ("cond", "body") if node.op in _LOOPS else ("else_branch", "then_branch")
    values = node.attributes.get("branches") if "Case" in node.op else [node.attributes.get(key) for key in keys]
    if not isinstance(values, tuple | list) or not values or not all(isinstance(v, FunctionName) for v in values):
        raise ModelError(f"{node.op} does not name its functions")
    return [value.name for value in values]


def _graph(nodes: Iterable[SourceNode]) -> SourceGraph:
    graph = SourceGraph()
    for node in nodes:
        graph.add(node)
    return graph


def _feed(graph: SourceGraph, key: str, fed: SignatureInput) -> Endpoint | None:
    """A signature may feed any tensor. One of a type that the core graph lacks is an error only if it is needed."""
    source = graph.producer(fed.tensor)
    if source is None:
        raise ModelError(f"The signature's input '{key}' is the tensor '{fed.tensor}', which the graph lacks")
    if source.op != INPUT or source.attributes["type"].dims is None:
        graph.detach(fed.tensor)
        if len(source.outputs) == 1:
            graph.remove(source)
        source = graph.add(endpoints.input_node(fed.tensor, fed.dtype, fed.dims))
    return Endpoint(fed.tensor, (key,)) if source.op == INPUT else None
