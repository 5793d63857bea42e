"""Writes a core graph as an .xml and a .bin file."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mo.back.emitting import Emitters
from mo.back.half import exact_nodes
from mo.back.ir import xml
from mo.back.ir.layer import Body, Input, IrWriter, Layer, Output, Weights, converted, ints
from mo.back.names import UniqueNames
from mo.back.targets import Destination
from mo.back.weights import Packed, WeightFile, packed_bytes
from mo.errors import MoError, UnsupportedError
from mo.graph.graph import Graph, Node, Port
from mo.graph.op import Assign, Constant, Parameter, ReadValue, Result
from mo.graph.tensors import ArrayTensor, Tensor
from mo.graph.types import Ints, TensorType
from mo.options.flags import Options
from mo.rewrite.context import Context, Observer
from mo.version import __version__

_FP16_MARK = '<rt_info><attribute name="decompression" version="0"/></rt_info>'
# Options that describe the written model, as opposed to where files lie or what is printed.
_RECORDED = ("mean_values", "scale_values", "scale", "reverse_input_channels", "static_shape", "batch")


class _Wire(NamedTuple):
    """An output port of a written layer."""

    layer: int
    port: int
    type: TensorType
    # The low-bit type that the port has instead.
    packed: str = ""


@dataclass
class _Shared:
    """What the main graph and its bodies have in common."""

    weights: WeightFile
    emitters: Emitters
    options: Options
    observers: Sequence[Observer]
    layer_names: UniqueNames = field(default_factory=UniqueNames)


def write(graph: Graph, destination: Destination, emitters: Emitters, context: Context) -> None:
    for node in (*graph.parameters, *graph.results):
        assert isinstance(node.op, Parameter | Result)
        for name in node.op.names:
            if not xml.is_tensor_name(name):
                raise UnsupportedError(f"IR cannot hold the input or output name {name!r}; rename it in the source")
    with WeightFile(destination.open(f"{destination.stem}.bin"), graph, compress=context.options.fp16) as weights:
        shared = _Shared(weights, emitters, context.options, context.observers)
        network = _Network(graph, shared, main=True)
    given = context.options.given()
    recorded = [xml.tag(name, {"value": repr(given[name])}) for name in _RECORDED if name in given]
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f'<net name="{xml.spelled(destination.stem)}" version="11">',
        *network.lines(),
        "<rt_info>",
        *xml.metadata(graph.metadata),
        xml.tag("MO_version", {"value": __version__}),
        f"<conversion_parameters>{''.join(recorded)}</conversion_parameters>",
        "</rt_info>",
        "</net>",
    ]
    destination.open(f"{destination.stem}.xml").writelines(f"{line}\n".encode() for line in lines)


class _Network:
    """The layers and edges of one graph. Making it stores the graph's weights."""

    def __init__(self, graph: Graph, shared: _Shared, *, main: bool = False, stacked: Sequence[int] = ()) -> None:
        self._shared = shared
        self._main = main
        self._layers: list[str] = []
        self._edges: list[str] = []
        self._wires: dict[Port, _Wire] = {}
        self._constants: dict[Any, _Wire] = {}
        self._exact: Collection[Node] = exact_nodes(graph, shared.options.repairs.exact) if shared.options.fp16 else ()
        order = graph.ordered()
        # Of the nodes that came from one source node, the last takes its name. Inputs and outputs come first.
        self._namesakes = {node.name: node for node in order if node.inputs and node.outputs}
        self._namesakes |= {node.name: node for node in graph.parameters if main}
        self._pinned = self._pin_names(graph) if main else {}
        self._tensor_names = {name for node in (*graph.parameters, *graph.results) for name in _names(node)}
        for node in order:
            try:
                if node.outputs and not isinstance(node.op, Constant):
                    self._emit(node)
            except MoError as error:
                error.node = error.node or node.name
                raise
        self.parameters = [self._wires[port].layer for port in graph.inputs]
        self.results = [self._result(node, position in stacked) for position, node in enumerate(graph.results)]
        self._assign_all(graph)

    def lines(self) -> list[str]:
        return ["<layers>", *self._layers, "</layers>", "<edges>", *self._edges, "</edges>"]

    def _pin_names(self, graph: Graph) -> dict[Port, Node]:
        """The parameter or result whose names each port carries."""
        pinned = {node.output: node for node in graph.parameters}
        for node in graph.results:
            if node.inputs[0].constant is None:
                pinned.setdefault(node.inputs[0], node)
        return pinned

    def _emit(self, node: Node) -> None:
        op = node.op
        if isinstance(op, Parameter):
            type = node.output.type
            layer = Layer("Parameter", 1, [], shape=xml.partial_shape(type.dims), element_type=type.dtype)
            self._add(layer, node, port_info=_layout_info(op.layout))
            return
        emitters = self._shared.emitters
        layer = emitters.emit(IrWriter(node, self._shared.options.allows_ir_opset), op, *node.inputs)
        if not isinstance(layer, Layer):
            raise emitters.wrong_result(op, layer, 'return Layer("Kind", opset, inputs)')
        self._add(layer, node)

    def _assign_all(self, graph: Graph) -> None:
        """OpenVINO wants one Assign for each ReadValue, so a state that never changes is given its own value."""
        assigns = {node.op.variable: node for node in graph.assigns if isinstance(node.op, Assign)}
        for read in graph.nodes_of(ReadValue):
            assert isinstance(read.op, ReadValue)
            node = assigns.get(read.op.variable, read)
            value = read.output if node is read else node.inputs[0]
            self._add(Layer("Assign", 6, [value], [value.type], variable_id=read.op.variable), node, inner=True)

    def _result(self, node: Node, stacked: bool) -> int:
        assert isinstance(node.op, Result)
        (port,) = node.inputs
        owner = self._pinned.get(port)
        wire = self._wire(port, node)
        if stacked:
            type = port.type.with_shape(None if port.type.dims is None else (1, *port.type.dims))
            wire = self._add(Layer("Unsqueeze", 1, [port, ints([0])], [type]), node)
        elif self._main and owner is not node and not (owner and set(_names(node)) <= set(_names(owner))):
            # Names belong to tensors, so an output that is also an input or another output needs a tensor of its own.
            wire = self._add(converted(port, port.type), node, names=node.op.names)
        name = self._unique(f"{node.name.removesuffix(':0')}/sink_port_0")
        self._layers.append(
            self._open("Result", "opset1", name, {}, [wire]) + _layout_info(node.op.layout) + "</layer>"
        )
        return len(self._layers) - 1

    def _wire(self, source: Input, node: Node, reader: str = "") -> _Wire:
        if isinstance(source, Layer):
            return self._add(source, node, inner=True)
        if isinstance(source, Output):
            first, type = self._add(source.layer, node, inner=True), (source.layer.outputs or ())[source.position]
            return _Wire(first.layer, first.port + source.position, type.type if isinstance(type, Port) else type)
        if isinstance(source, np.ndarray):
            key = source.dtype, source.shape, source.tobytes()
            if key not in self._constants:
                self._constants[key] = self._constant(ArrayTensor(source), source.shape, f"{reader}/Const", False)
            return self._constants[key]
        if isinstance(source, Packed):
            return self._packed(source.port) or self._wire(Weights(source.port), node)
        port, shape = source if isinstance(source, Weights) else (source, None)
        if not isinstance(port.op, Constant):
            if shape is None:
                return self._wires[port]
            return self._wire(
                Layer("Reshape", 1, [port, ints(shape)], [port.type.with_shape(shape)], special_zero=False), node
            )
        compress = isinstance(source, Weights) and self._shared.options.fp16 and not port.op.precise
        use = port, shape, compress and node not in self._exact
        if use not in self._constants:
            name = f"{port.node.name}/Const" if port.node.name in self._namesakes else port.node.name
            self._constants[use] = self._constant(port.op.tensor, shape or port.op.tensor.shape, name, use[2])
        return self._constants[use]

    def _packed(self, port: Port) -> _Wire | None:
        tensor = port.constant
        if tensor is None or tensor.packing is None or not (kind := xml.PACKED.get(tensor.packing.name)):
            return None
        if port not in self._constants:
            stored = self._shared.weights.store(packed_bytes(tensor))
            data = {"element_type": kind, "shape": tensor.shape, "offset": stored.offset, "size": stored.length}
            start = self._open("Const", "opset1", self._unique(f"{port.node.name}/packed"), data, [])
            self._layers.append(f"{start}\n\t<output>{_port(0, port.type, packed=kind)}</output>\n</layer>")
            self._constants[port] = _Wire(len(self._layers) - 1, 0, port.type, kind)
        return self._constants[port]

    def _constant(self, tensor: Tensor, shape: Ints, name: str, compress: bool) -> _Wire:
        stored = self._shared.weights.store(tensor, compress=compress)
        data = {"element_type": stored.dtype, "shape": shape, "offset": stored.offset, "size": stored.length}
        type = TensorType(stored.dtype, shape)
        label = self._unique(name if stored.dtype == tensor.dtype else f"{name}_compressed")
        wire = self._close(self._open("Const", "opset1", label, data, []), 0, [(type, (), "")])[0]
        if stored.dtype == tensor.dtype:
            return wire
        start = self._open("Convert", "opset1", self._unique(name), {"destination_type": tensor.dtype}, [wire])
        return self._close(start + _FP16_MARK, 1, [(type.with_dtype(tensor.dtype), (), "")])[0]

    def _add(
        self, layer: Layer, node: Node, *, inner: bool = False, names: Sequence[str] = (), port_info: str = ""
    ) -> _Wire:
        if (opset := layer.version.removeprefix("opset")).isdecimal() and not self._shared.options.allows_ir_opset(
            int(opset)
        ):
            raise UnsupportedError(f"it needs the {layer.kind} of op set {opset}, which --max_ir_opset rules out")
        outputs = node.outputs if layer.outputs is None else layer.outputs
        is_namesake = not inner and self._namesakes.get(node.name) is node
        name = self._unique(node.name if is_namesake else f"{node.name}/{layer.kind}")
        for observer in self._shared.observers:
            observer.node_written(node, name)
        inputs = [self._wire(source, node, name) for source in layer.inputs]
        bodies = "".join(self._body(body, len(inputs)) for body in layer.bodies)
        ports = [(x.type, self._port_names(x), port_info) if isinstance(x, Port) else (x, names, "") for x in outputs]
        start = self._open(layer.kind, layer.version, name, layer.data, inputs)
        wires = self._close(start, len(inputs), ports, bodies)
        self._wires |= {port: wire for port, wire in zip(outputs, wires, strict=True) if isinstance(port, Port)}
        return wires[0]

    def _port_names(self, port: Port) -> Sequence[str]:
        if port in self._pinned:
            return _names(self._pinned[port])
        if not (self._main and port.names):
            return ()
        names = [x for x in dict.fromkeys(port.names) if x not in self._tensor_names and xml.is_tensor_name(x)]
        self._tensor_names.update(names)
        return names

    def _unique(self, name: str) -> str:
        return self._shared.layer_names(xml.writable(name))

    def _open(self, kind: str, version: str, name: str, data: dict[str, Any], inputs: Sequence[_Wire]) -> str:
        """A layer up to its outputs. Its edges are added now."""
        id = len(self._layers)
        for position, wire in enumerate(inputs):
            self._edges.append(
                f'<edge from-layer="{wire.layer}" from-port="{wire.port}" to-layer="{id}" to-port="{position}"/>'
            )
        ports = "".join([_port(position, wire.type, packed=wire.packed) for position, wire in enumerate(inputs)])
        return (
            f'<layer id="{id}" name="{xml.spelled(name)}" type="{xml.spelled(kind)}" version="{xml.spelled(version)}">'
            + (f"\n\t{xml.tag('data', data)}" if data else "")
            + (f"\n\t<input>{ports}</input>" if inputs else "")
        )

    def _close(
        self, start: str, first: int, outputs: Sequence[tuple[TensorType, Sequence[str], str]], bodies: str = ""
    ) -> list[_Wire]:
        ports = "".join([_port(first + at, *output) for at, output in enumerate(outputs)])
        self._layers.append(f"{start}\n\t<output>{ports}</output>{bodies}\n</layer>")
        return [_Wire(len(self._layers) - 1, first + at, output[0]) for at, output in enumerate(outputs)]

    def _body(self, body: Body, first_output: int) -> str:
        inner = _Network(body.graph, self._shared, stacked=body.stacked)
        entries = [
            xml.tag("input", {"external_port_id": port, "internal_layer_id": inner.parameters[at], **more})
            for port, at, more in body.inputs
        ]
        for port, at, more in body.outputs:
            external = port if port < 0 else first_output + port
            entries.append(
                xml.tag("output", {"external_port_id": external, "internal_layer_id": inner.results[at], **more})
            )
        lines = ["", f"<{body.map_tag}>", *entries, f"</{body.map_tag}>"]
        if body.back_edges is not None:
            edges = [{"from-layer": inner.results[a], "to-layer": inner.parameters[b]} for a, b in body.back_edges]
            lines += ["<back_edges>", *(xml.tag("edge", edge) for edge in edges), "</back_edges>"]
        return "\n".join([*lines, f"<{body.tag}>", *inner.lines(), f"</{body.tag}>"])


def _names(node: Node) -> tuple[str, ...]:
    assert isinstance(node.op, Parameter | Result)
    return node.op.names


def _layout_info(layout: str | None) -> str:
    if layout is None:
        return ""
    return f"<rt_info>{xml.tag('attribute', {'name': 'layout', 'version': 0, 'layout': layout})}</rt_info>"


def _port(id: int, type: TensorType, names: Sequence[str] = (), info: str = "", packed: str = "") -> str:
    start, sizes = xml.port(id, packed or type.dtype, type.dims)
    listed = xml.attributes({"names": [name.replace(",", "\\,") for name in names]}) if names else ""
    return f"{start}{listed}>{sizes}{info}</port>"
