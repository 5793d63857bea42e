"""Writes a core graph as an .onnx file."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from mo.back.emitting import Emitters
from mo.back.half import Weights, exact_nodes
from mo.back.names import UniqueNames
from mo.back.onnx import messages, old_opsets
from mo.back.onnx.initializers import DataFile, Initializers, needs_data_file
from mo.back.onnx.standard_ops import STANDARD_OPS
from mo.back.targets import Destination
from mo.back.weights import WeightFile
from mo.errors import MoError, PluginError, UnsupportedError
from mo.graph.dims import Dim
from mo.graph.graph import Graph, Node, Port, declared_axes
from mo.graph.metadata import key_of
from mo.graph.op import Constant, Op, Parameter, Result
from mo.graph.tensors import ArrayTensor, Tensor
from mo.graph.types import BOOL, SMALL, Array, TensorType
from mo.options.flags import Options
from mo.rewrite.context import Context, Observer
from mo.version import __version__


@dataclass(eq=False, slots=True)
class Value:
    """A tensor of the written model. It is named once the emitter that made it has returned."""

    name: str = ""


@dataclass(eq=False, slots=True, kw_only=True)
class _PerReader(Value):
    make: Callable[[], Value]


# None leaves an optional input out, and an array becomes a constant.
Input: TypeAlias = Port | Weights | Value | Array | None


class _Call(NamedTuple):
    kind: str
    inputs: list[Value | None]
    outputs: Sequence[Value | None]
    attributes: dict[str, Any]
    domain: str


@dataclass
class _Shared:
    """What the main graph and its bodies have in common."""

    emitters: Emitters
    initializers: Initializers
    tensor_names: UniqueNames
    node_names: UniqueNames
    opset: int
    options: Options
    observers: Sequence[Observer]
    # The version of each other domain that a node is in.
    domains: dict[str, int] = field(default_factory=dict)


class _OldOpsetError(UnsupportedError):
    def __init__(self, opset: int, what: str) -> None:
        super().__init__(f"ONNX has {what} from op set {opset} on; give --opset {opset}")
        self.opset = opset


def write(graph: Graph, destination: Destination, emitters: Emitters, context: Context) -> None:
    """It starts again whenever an emitter asks for a newer op set, which few models make it do."""
    options, stem = context.options, destination.stem
    data_file = destination.open(f"{stem}.onnx.data") if needs_data_file(graph) else None
    file, opset = destination.open(f"{stem}.onnx"), int(options.opset)
    refusal = None
    while True:
        try:
            _write_at(opset, graph, stem, file, data_file, emitters, context)
            break
        except _OldOpsetError as error:
            opset, refusal = error.opset, error
        for started in filter(None, (file, data_file)):
            started.seek(0)
            started.truncate()
    # Only now is it known which op set suffices for the whole model, so that the advice works at once.
    if refusal and not options.may_raise_opset:
        raise refusal


def _write_at(
    opset: int,
    graph: Graph,
    stem: str,
    file: BinaryIO,
    data_file: BinaryIO | None,
    emitters: Emitters,
    context: Context,
) -> None:
    options = context.options
    compress = options.fp16
    with contextlib.ExitStack() as stack:
        data = None
        if data_file is not None:
            data = DataFile(f"{stem}.onnx.data", stack.enter_context(WeightFile(data_file, graph, compress=compress)))
        start = file.write(messages.model_start(opset, __version__) + bytes(messages.LENGTH_BYTES))
        names = UniqueNames(_name(node) for node in (*graph.parameters, *graph.results))
        initializers = Initializers(stack.enter_context(WeightFile(file, graph, compress=compress)), data, names)
        shared = _Shared(emitters, initializers, names, UniqueNames(), opset, options, context.observers)
        encoded = OnnxWriter(graph, shared).main_graph(stem)
    file.writelines([*initializers.encoded, encoded])
    length = file.tell() - start
    file.writelines(messages.opset_import(domain, version) for domain, version in shared.domains.items())
    entries = {key_of(path): text for path, text in graph.metadata.items()}
    file.writelines(messages.metadata_entry(key, text) for key, text in entries.items())
    file.seek(start - messages.LENGTH_BYTES)
    file.write(messages.padded_length(length))


def _name(terminal: Node) -> str:
    assert isinstance(terminal.op, Parameter | Result)
    return terminal.op.names[0]


class OnnxWriter:
    """Writes one graph. Emitters call `op` and its relatives; `node` is the core node that is being written."""

    node: Node

    def __init__(self, graph: Graph, shared: _Shared) -> None:
        self.opset = shared.opset
        self.keeps_source_ops = shared.options.keeps_source_ops
        self._graph = graph
        self._shared = shared
        self._values: dict[Port, Value] = {}
        self._per_reader: dict[Port, _PerReader] = {}
        self._constants: dict[object, Value] = {}
        self._last_alias: dict[str, Value] = {}
        self._pending: list[_Call] = []
        self._nodes: list[bytes] = []
        self._pinned: dict[Port, str] = {}
        self._exact: Collection[Node] = exact_nodes(graph, shared.options.repairs.exact) if shared.options.fp16 else ()

    def op(self, kind: str, /, *inputs: Input, domain: str = "", **attributes: Any) -> Value:
        """Add an ONNX node with one output. An attribute that is None is left out."""
        return self.op_all(kind, 1, *inputs, domain=domain, **attributes)[0]

    def op_all(self, kind: str, outputs: int, /, *inputs: Input, domain: str = "", **attributes: Any) -> list[Value]:
        if domain:
            self._shared.domains.setdefault(domain, 1)
        elif kind not in STANDARD_OPS:
            raise PluginError(f'ONNX has no op {kind}; name a domain of your own, as in domain="com.acme"')
        operands: Sequence[Input] = inputs
        if self.opset < 13 and not domain:
            if (older := old_opsets.restated(kind, inputs, attributes)) is None:
                raise _OldOpsetError(13, f"{kind} with a computed operand")
            operands, attributes = older
        values = [None if source is None else self._value(source) for source in operands]
        while values and values[-1] is None:
            values.pop()
        results = [Value() for _ in range(outputs)]
        self._pending.append(_Call(kind, values, results, attributes, domain))
        return results

    def op_as_given(
        self, domain: str, kind: str, inputs: Sequence[Input], outputs: Sequence[bool], attributes: dict[str, Any]
    ) -> list[Value]:
        """A node that is not checked or adapted. Outputs that are False are left out."""
        results = [Value() if is_there else None for is_there in outputs]
        values = [None if source is None else self._value(source) for source in inputs]
        self._pending.append(_Call(kind, values, results, attributes, domain))
        return [value for value in results if value]

    def emit(self, op: Op, *inputs: Any) -> Any:
        """What the emitter of another op gives."""
        return self._shared.emitters.emit(self, op, *inputs)

    def import_domain(self, domain: str, version: int) -> None:
        """For a domain whose version is not 1. Call it before `op`."""
        if self._shared.domains.setdefault(domain, version) != version:
            raise UnsupportedError(f"the model would need two versions of the domain {domain}")

    def typed(self, x: Port, dtype: npt.DTypeLike = np.int64) -> Input:
        """`x` in another element type. ONNX takes shapes and most indices as int64 alone."""
        if x.dtype == dtype:
            return x
        if x.constant is not None and x.constant.size <= SMALL:
            return x.constant.numpy().astype(dtype)
        return self.op("Cast", x, to=np.dtype(dtype))

    def indices(self, x: Value, dtype: npt.DTypeLike) -> Value:
        """An int64 result in the type that the core op has."""
        return x if np.dtype(dtype) == np.int64 else self.op("Cast", x, to=np.dtype(dtype))

    def per_reader(self, make: Callable[[], Value]) -> Value:
        """For an emitter to return: a result that no two nodes share, since `make` writes it anew for each."""
        return _PerReader(make=make)

    def can_pack(self, port: Port) -> bool:
        """Whether it is a constant of a low-bit type that the op set has. Large ones raise an op set that may rise."""
        tensor = port.constant
        if tensor is None or tensor.packing is None or tensor.packing.name not in messages.PACKED:
            return False
        first = messages.PACKED[tensor.packing.name][1]
        if self._shared.options.may_raise_opset and tensor.size > SMALL:
            self.require_opset(first, f"{tensor.packing.name} weights")
        return self.opset >= first

    def packed(self, port: Port) -> Value:
        """A constant in its low-bit type, where `can_pack`."""
        assert port.constant is not None
        if (key := (port, "packed")) not in self._constants:
            hint = f"{port.node.name}/Const"
            self._constants[key] = Value(self._shared.initializers.add(port.constant, hint, False, packed=True)[0])
        return self._constants[key]

    def copy(self, values: Array) -> Value:
        """A small constant that nothing else reads."""
        return Value(self._shared.initializers.add_copy(values, f"{self.node.name}/Const"))

    def alias(self, constant: Port) -> Value:
        """A constant under a name that no earlier call gave, without storing it twice."""
        stored = self._value(constant)
        last = self._last_alias.get(stored.name)
        # Runtimes fold each Reshape into a constant of its own. They would drop an Identity, and merge equal
        # Reshapes of one tensor, hence the chain.
        alias = stored if last is None else self.op("Reshape", last, np.array(constant.shape, np.int64))
        self._last_alias[stored.name] = alias
        return alias

    def require_opset(self, opset: int, what: str) -> None:
        if self.opset < opset:
            raise _OldOpsetError(opset, what)

    def body(self, graph: Graph, captured: Sequence[Port], *, condition: bool = False) -> messages.Subgraph:
        """`graph`, whose last parameters are the `captured` ports. `condition` adds Loop's second input."""
        inner, unique = OnnxWriter(graph, self._shared), self._shared.tensor_names
        own = graph.inputs[: len(graph.inputs) - len(captured)]
        values = [*(Value(unique(f"{self.node.name}/input")) for _ in own), *map(self._value, captured)]
        inner._values = dict(zip(graph.inputs, values, strict=True))
        inputs = [_info(inner._values[port].name, port.type, {}) for port in own]
        if condition:
            inputs.insert(1, messages.value_info(unique(f"{self.node.name}/condition"), BOOL, ()))
        names = [unique(f"{self.node.name}/output") for _ in graph.results]
        outputs = [_info(name, port.type, {}) for name, port in zip(names, graph.outputs, strict=True)]
        return messages.Subgraph(messages.graph(self.node.name or "body", inner._encoded(names), inputs, outputs))

    def main_graph(self, title: str) -> bytes:
        graph, labels = self._graph, dict[Dim, str]()
        inputs, outputs = list(map(_name, graph.parameters)), list(map(_name, graph.results))
        holders: dict[str, Port] = {}
        for name, port in zip(inputs + outputs, graph.inputs + graph.outputs, strict=True):
            if holders.setdefault(name, port) is not port:
                raise UnsupportedError(f"ONNX cannot give two tensors the name {name!r}; use --input or --output")
        for name, port in zip(inputs, graph.inputs, strict=True):
            self._values[port] = Value(name)
            for axis, dim in enumerate(port.type.dims or ()):
                if not isinstance(dim, int):
                    labels.setdefault(dim, (dim.unknown and dim.unknown.name) or f"{name}_dim{axis}")
        for node in graph.parameters:
            if default := node.op.attributes["default"]:
                self._shared.initializers.add_default(_name(node), default.numpy())
        taken = [_info(_name(node), node.output.type, labels) for node in graph.parameters]
        given = [_info(_name(node), node.inputs[0].type, labels, declared_axes(node)) for node in graph.results]
        return messages.graph(title, self._encoded(outputs), taken, given)

    def _encoded(self, output_names: Sequence[str]) -> list[bytes]:
        outputs = dict(zip(output_names, self._graph.results, strict=True))
        self._pinned = {result.inputs[0]: name for name, result in reversed(outputs.items())}
        for node in self._graph.ordered():
            if node.outputs and not isinstance(node.op, Constant | Parameter):
                try:
                    self._emit(node)
                except MoError as error:
                    error.node = error.node or node.name
                    raise
        for name, node in outputs.items():
            self.node = node
            if (value := self._value(node.inputs[0])).name != name:
                self.op("Identity", value).name = name
                self._flush()
        return self._nodes

    def _emit(self, node: Node) -> None:
        self.node = node
        results = self.emit(node.op, *node.inputs)
        listed = results if isinstance(results, list | tuple) and not isinstance(results, Weights) else [results]
        if len(listed) != len(node.outputs) or not all(
            isinstance(x, Port | Weights | Value | np.ndarray) for x in listed
        ):
            advice = 'return w.op("Kind", x)' if len(node.outputs) == 1 else 'return w.op_all("Kind", count, x)'
            raise self._shared.emitters.wrong_result(node.op, results, advice)
        # No tool can infer the types behind an op of another domain.
        are_opaque = any(call.domain or call.kind not in STANDARD_OPS for call in self._pending)
        for port, result in zip(node.outputs, listed, strict=True):
            if isinstance(result, _PerReader):
                self._per_reader[port] = result
                continue
            value = self._values[port] = self._value(result)
            if not value.name:
                value.name = self._pinned.get(port) or self._new_name(port)
                if are_opaque and port not in self._pinned:
                    self._nodes.append(messages.inner_value(_info(value.name, port.type, {})))
                for observer in self._shared.observers:
                    observer.tensor_written(port, value.name)
        self._flush()

    def _new_name(self, port: Port) -> str:
        return self._shared.tensor_names((*port.names, port.node.name)[0])

    def _flush(self) -> None:
        for call in self._pending:
            label = self.node.name if call is self._pending[-1] else f"{self.node.name}/{call.kind}"
            for value in filter(None, call.outputs):
                value.name = value.name or self._shared.tensor_names(f"{self.node.name}/{call.kind}")
            inputs = [value.name if value else "" for value in call.inputs]
            outputs = [value.name if value else "" for value in call.outputs]
            name = self._shared.node_names(label)
            self._nodes.append(messages.node(call.kind, name, inputs, outputs, call.attributes, call.domain))
            for observer in self._shared.observers:
                observer.node_written(self.node, name)
        self._pending.clear()

    def _value(self, source: Port | Weights | Value | Array) -> Value:
        if isinstance(source, Value):
            return source
        if isinstance(source, np.ndarray):
            key = source.dtype, source.shape, source.tobytes()
            return self._constant(key, ArrayTensor(source), f"{self.node.name}/Const", compress=False)
        port = source.port if isinstance(source, Weights) else source
        if port in self._per_reader:
            value = self._per_reader[port].make()
            value.name = self._new_name(port)
            return value
        if not isinstance(port.op, Constant):
            return self._values[port]
        may_shrink = isinstance(source, Weights) and not port.op.precise and self.node not in self._exact
        compress = may_shrink and self._shared.options.fp16
        return self._constant((port, compress), port.op.tensor, f"{port.node.name}/Const", compress)

    def _constant(self, key: object, tensor: Tensor, hint: str, compress: bool) -> Value:
        if key not in self._constants:
            name, dtype = self._shared.initializers.add(tensor, hint, compress)
            self._constants[key] = (
                Value(name) if dtype == tensor.dtype else self.op("Cast", Value(name), to=tensor.dtype)
            )
        return self._constants[key]


def _info(name: str, type: TensorType, labels: dict[Dim, str], declared: Sequence[str] = ()) -> bytes:
    dims = [
        dim if isinstance(dim, int) else own or labels.get(dim, "")
        for dim, own in itertools.zip_longest(type.dims or (), declared)
    ]
    return messages.value_info(name, type.dtype, None if type.dims is None else dims)


def ints(*values: int) -> Array:
    return np.array(values, np.int64)
