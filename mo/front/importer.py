"""Lowers a source graph to a core graph by running the extractors in topological order."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass

from mo.builder import Builder
from mo.errors import ModelError, MoError, PluginError, UnknownRankError, UnsupportedError, first_few
from mo.front.extractor_table import ExtractorTable
from mo.front.extractors import Composite, Handle, Value
from mo.front.source import (
    ASSIGN,
    CONSTANT,
    FREE_NODES,
    IDENTITY,
    INPUT,
    STATE,
    Endpoint,
    SourceGraph,
    SourceNode,
    most_nodes,
)
from mo.graph.graph import Graph, Port
from mo.graph.op import Result
from mo.rewrite.blame import blame
from mo.rewrite.context import Context

MAX_DEPTH = 64
_SHOWN_NODES = 10
_OWN_OPS = (INPUT, CONSTANT, IDENTITY, STATE, ASSIGN)


class Blocked(Handle):
    """A value that is never computed. It passes through every extractor that is not lenient."""


@dataclass
class Failed(Blocked):
    """Stands for the results of a node that could not be lowered. That is an error only if an output needs them."""

    error: MoError


def unsupported_nodes(graph: SourceGraph, extractors: Container[str]) -> Iterator[SourceNode]:
    """Nodes without an extractor, here and in nested graphs."""
    return (node for node in graph.walk() if node.op not in _OWN_OPS and node.op not in extractors)


def list_by_op(nodes: Iterable[SourceNode]) -> str:
    names: dict[str, list[str]] = {}
    for node in nodes:
        names.setdefault(node.op, []).append(node.name)
    return "\n".join(f"  {op} ({len(found)}): {first_few(found, _SHOWN_NODES)}" for op, found in sorted(names.items()))


class Importer(Builder):
    """The builder that extractors receive. It can also lower a nested source graph in place."""

    def __init__(self, extractors: ExtractorTable, context: Context) -> None:
        super().__init__(static_shape=context.options.static_shape)
        self._extractors = extractors
        self.context = context
        self._scopes: list[dict[str, Value]] = []
        self._unsupported: dict[SourceNode, None] = {}
        self._lowered = 0
        self._limit = FREE_NODES

    def warn(self, message: str) -> None:
        self.context.warn(f"Node '{self.scope}': {message}")

    def inline(self, graph: SourceGraph, inputs: Sequence[Value]) -> list[Value]:
        """The outputs of a nested graph on these inputs. Names that it does not define are looked up around it."""
        if len(inputs) != len(graph.inputs):
            raise ModelError(f"a nested graph takes {len(graph.inputs)} input(s), but is given {len(inputs)}")
        given = {endpoint.tensor: value for endpoint, value in zip(graph.inputs, inputs, strict=True)}
        return self.lower(graph, given, [endpoint.tensor for endpoint in graph.outputs])

    def extract_as(self, format: str, node: SourceNode, inputs: Sequence[Value | None]) -> Sequence[Value | None]:
        """The results of a node that belongs to another format, by that format's extractors."""
        own, self._extractors = self._extractors, self.context.registry.extractors(format)
        try:
            return self._results(node, list(inputs))
        finally:
            self._extractors = own

    def port(self, value: Value | None) -> Port:
        """`value`, which must be a tensor. A failure that it stands for is raised now."""
        if isinstance(value, Failed):
            raise value.error
        if not isinstance(value, Port):
            raise UnsupportedError(f"a tensor is needed, but the value is a {type(value).__name__}")
        return value

    def lower(self, graph: SourceGraph, given: dict[str, Value], wanted: Sequence[str]) -> list[Value]:
        if len(self._scopes) >= MAX_DEPTH:
            raise ModelError(f"graphs are nested more than {MAX_DEPTH} deep, or a function calls itself")
        values, scope = dict(given), self.scope
        for observer in self.context.observers:
            observer.lowering(graph, given)
        self._scopes.append(values)
        try:
            for node in graph.ordered(wanted):
                if node.op != INPUT or node.outputs[0] not in given:
                    self._lower_node(node, values, graph.unnamed)
            return [self._look_up(tensor, None) for tensor in wanted]
        finally:
            self._scopes.pop()
            self.scope = scope

    def _look_up(self, tensor: str, reader: SourceNode | None) -> Value:
        for values in reversed(self._scopes):
            if tensor in values:
                return values[tensor]
        node = reader.name if reader else None
        return Failed(ModelError(f"the tensor '{tensor}' is needed, but no node gives it", node))

    def _lower_node(self, node: SourceNode, values: dict[str, Value], unnamed: Collection[str]) -> None:
        self._lowered += 1
        if self._lowered == FREE_NODES and isinstance(source := self.context.source, SourceGraph):
            self._limit = most_nodes(sum(1 for _ in source.walk()) + source.nodes_in_functions)
        if self._lowered > self._limit:
            raise ModelError(f"the graph expands to more than {self._limit} nodes")
        self.scope = node.name
        try:
            results = self._results(node, [self._look_up(name, node) if name else None for name in node.inputs])
        except MoError as error:
            if isinstance(error, PluginError) or self._lowered > self._limit:
                raise
            error.node = error.node or node.name
            results = [Failed(error)] * len(node.outputs)
        for observer in self.context.observers:
            observer.lowered(node, results)
        for position, tensor in enumerate(node.outputs):
            value = results[position] if position < len(results) else None
            if value is None:
                value = Failed(UnsupportedError(f"output {position} of {node.op} is not supported", node.name))
            is_named = tensor and tensor not in unnamed and len(self._scopes) == 1
            if is_named and isinstance(value, Port) and len(value.names) < 8:
                value.names += (tensor,)
            values[tensor] = value

    def _results(self, node: SourceNode, inputs: list[Value | None]) -> Sequence[Value | None]:
        if node.op == CONSTANT:
            return [self.constant(node.attributes["value"])]
        if node.op == IDENTITY:
            return inputs
        if node.op == INPUT:
            raise ModelError("this input is needed, but is not among the model's inputs; name it in --input")
        blocked = [value for value in inputs if isinstance(value, Blocked)]
        # A value on a path that is never taken outranks a failure: the failure then does not matter.
        blocked.sort(key=lambda value: isinstance(value, Failed))
        extractor = self._extractors.get(node.op)
        if blocked and not (extractor and extractor.lenient):
            if isinstance(blocked[0], Failed):
                self._note_unsupported(node)
            return blocked[:1] * len(node.outputs)
        if node.op in (STATE, ASSIGN):
            return [self._state_result(node, *map(self.port, inputs[:1]))]
        if extractor is None:
            self._note_unsupported(node)
            raise _NoExtractorError(f"{node.op} is not supported")
        composite = next((value for value in inputs if isinstance(value, Composite)), None)
        if composite and (whole := composite.lower(node.op, inputs, lambda parts: self._results(node, parts))):
            return whole
        arguments = extractor.bind_inputs(node, inputs)
        attributes = extractor.bind_attributes(node, self._extractors.ignored_attributes)
        try:
            results = extractor.function(self, node, *arguments, **attributes)
            results = [results] if isinstance(results, Port | Handle) else list(results)
            if not all(isinstance(value, Port | Handle | None) for value in results):
                raise TypeError(f"an extractor returns ports, not {results!r}")
        except MoError:
            raise
        except Exception as error:
            culprit = f"the extractor of {node.op}"
            raise blame(error, culprit, inspect.getfile(extractor.function), node.name) from error
        return results

    def _state_result(self, node: SourceNode, value: Port | None = None) -> Port:
        variable, type = node.attributes["variable"], node.attributes.get("type")
        if value is None:
            if type is None or type.static_shape is None:
                raise ModelError(f"the state '{variable}' has no first value, and no fixed shape")
            value = self.fill(type.static_shape, 0, type.dtype)
        if node.op == STATE:
            return self.read_state(variable, value, type)
        self.write_state(variable, value)
        return value

    def _note_unsupported(self, node: SourceNode) -> None:
        nested = [inner for body in node.bodies for inner in unsupported_nodes(body, self._extractors)]
        if node.op not in self._extractors and node.op not in _OWN_OPS:
            self._unsupported[node] = None
        self._unsupported |= dict.fromkeys(nested)

    def build(self, graph: SourceGraph) -> Graph:
        """The core graph of a whole model."""
        given = {endpoint.tensor: self.parameter(graph, endpoint) for endpoint in graph.inputs}
        results = self.lower(graph, dict(given), graph.wanted())
        for value in results:
            if isinstance(value, Failed):
                raise self._explained(value.error)
        for value, endpoint in zip(results, graph.outputs, strict=False):
            if not isinstance(value, Port):
                kind = "is never computed" if isinstance(value, Blocked) else f"is a {type(value).__name__}"
                raise UnsupportedError(f"The output '{endpoint.names[0]}' {kind}; choose tensors with --output")
            self.graph.add(Result(names=endpoint.names, axis_names=endpoint.axis_names), [value], (), endpoint.names[0])
        self.graph.metadata = dict(graph.metadata)
        self.graph.remove_dead()
        return self.graph

    def parameter(self, graph: SourceGraph, endpoint: Endpoint) -> Port:
        node = graph.producer(endpoint.tensor)
        assert node is not None
        self.scope, type = node.name, node.attributes["type"]
        port = self.input(type.with_dtype(node.attributes.get("fed_as", type.dtype)), *endpoint.names)
        port.node.name = node.name
        return self.convert(port, type.dtype)

    def _explained(self, error: MoError) -> MoError:
        if isinstance(error, _NoExtractorError) or self._unsupported:
            other = "" if isinstance(error, _NoExtractorError) else f"\nAlso: {error}"
            return UnsupportedError(
                f"These ops are not supported:\n{list_by_op(self._unsupported)}\n"
                f"Cut them away with --input and --output, or add extractors with --extensions.{other}"
            )
        if isinstance(error, UnknownRankError):
            open_inputs = [port for port in self.graph.inputs if port.type.dims is None]
            open_inputs = open_inputs or [port for port in self.graph.inputs if port.type.static_shape is None]
            if names := ", ".join(f"'{port.node.name}'" for port in open_inputs):
                # --input_shape alone wants a shape for every input.
                flag = "--input_shape" if len(open_inputs) == len(self.graph.inputs) else '--input "NAME[SIZES],..."'
                return UnknownRankError(f"{error.message}. Give a shape for {names} with {flag}.", error.node)
        return error


class _NoExtractorError(UnsupportedError):
    """Becomes one list of all such nodes."""
