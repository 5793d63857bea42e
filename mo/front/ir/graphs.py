"""Builds source graphs from the layers and edges of a net or a body."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import Element

from mo.builder.core import MAX_NESTING
from mo.errors import ModelError, MoError, UnsupportedError
from mo.front.ir import values
from mo.front.ir.bodies import Body, link_body
from mo.front.ir.weights import WeightReader
from mo.front.source import ASSIGN, IDENTITY, INPUT, STATE, Endpoint, SourceGraph, SourceNode
from mo.graph.types import F16, F32, TensorType

NEWEST_OPSET = 17
# The old mo gave these op sets to some layers that were later standardized.
_EARLY = {"MVN": 2, "ROIPooling": 2, "ReorgYolo": 2, "Proposal": 1, "GRUCell": 3, "RNNCell": 1}
_BODIES = {"body": "port_map", "then_body": "then_port_map", "else_body": "else_port_map"}
_LAYOUT = "rt_info/attribute[@name='layout']"

# (layer id, port id)
_PortId = tuple[int, int]


@dataclass(eq=False)
class _Layer:
    element: Element
    id: int
    name: str
    kind: str
    inputs: list[int]
    outputs: dict[int, Element]
    sources: list[_PortId] = field(default_factory=list)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except MoError as error:
        error.node = error.node or name
        raise


def _layers(net: Element) -> dict[int, _Layer]:
    layers: dict[int, _Layer] = {}
    for element in net.iterfind("layers/layer"):
        id = values.integer(element, "id")
        with _blaming(name := element.get("name") or f"layer_{id}"):
            inputs = [values.integer(port, "id") for port in element.iterfind("input/port")]
            outputs = {values.integer(port, "id"): port for port in element.iterfind("output/port")}
            if id in layers:
                raise ModelError(f"two layers have the id {id}")
        layers[id] = _Layer(element, id, name, element.get("type", ""), inputs, outputs)
    edges: dict[_PortId, _PortId] = {}
    for edge in net.iterfind("edges/edge"):
        start, end = ((values.integer(edge, f"{s}-layer"), values.integer(edge, f"{s}-port")) for s in ("from", "to"))
        if start[0] not in layers or start[1] not in layers[start[0]].outputs:
            raise ModelError(f"an edge starts at port {start[1]} of layer {start[0]}, which is no output")
        if end[0] not in layers or end[1] not in layers[end[0]].inputs or edges.setdefault(end, start) != start:
            raise ModelError(f"an edge ends at port {end[1]} of layer {end[0]}, which is no free input")
    for layer in layers.values():
        if lacking := [port for port in layer.inputs if (layer.id, port) not in edges]:
            raise ModelError(f"no edge leads to its port {lacking[0]}", layer.name)
        layer.sources = [edges[layer.id, port] for port in layer.inputs]
        wanted = {"Parameter": (0, 1), "Const": (0, 1), "Result": (1, 0)}.get(layer.kind)
        if wanted and wanted != (len(layer.inputs), len(layer.outputs)):
            raise ModelError(f"a {layer.kind} has {wanted[0]} input(s) and {wanted[1]} output(s)", layer.name)
    return layers


def _of_kind(layers: Mapping[int, _Layer], kind: str) -> list[_Layer]:
    return [layer for layer in layers.values() if layer.kind == kind]


def _own_names(layers: Mapping[int, _Layer]) -> dict[_PortId, list[str]]:
    """The tensor names of each port. A name that two ports claim stays with the first."""
    names, taken = {}, set[str]()
    for layer in layers.values():
        for id, port in layer.outputs.items():
            listed = [name for name in dict.fromkeys(values.name_list(port.get("names", ""))) if name not in taken]
            names[layer.id, id] = listed
            taken.update(listed)
    return names


@dataclass
class GraphReader:
    weights: WeightReader
    version: int
    # Some weights are FP16, so those that are not were spared on purpose.
    compressed: bool

    def main_graph(self, net: Element) -> SourceGraph:
        graph, layers = SourceGraph(), _layers(net)
        own = _own_names(layers)
        taken, names = {name for listed in own.values() for name in listed}, dict(own)
        for layer in layers.values():
            for at, (id, port) in enumerate(layer.outputs.items()):
                if not own[layer.id, id]:
                    name = f"{layer.name}:{at}"
                    while name in taken:
                        name += f"/{layer.id}"
                    taken.add(name)
                    graph.unnamed.add(name)
                    names[layer.id, id] = [name]
                elif layer.kind in ("Parameter", "Const"):
                    names[layer.id, id] = own[layer.id, id][:1]
                with _blaming(layer.name):
                    if type := values.port_type(port):
                        graph.declared |= dict.fromkeys(names[layer.id, id], self._widened(type))
        self._add_nodes(graph, layers, names, 0)

        def public(port: _PortId) -> list[str]:
            """Version 10 knows an input or output by its layer, and so does a port without names."""
            layer, listed = layers[port[0]], own[port]
            legacy = f"{layer.name}.{list(layer.outputs).index(port[1])}" if len(layer.outputs) > 1 else layer.name
            if not listed or (self.version == 10 and legacy not in taken):
                return [*listed, legacy]
            return listed

        results = _of_kind(layers, "Result")
        readers = Counter(layer.sources[0] for layer in results)
        for layer in results:
            (source,) = layer.sources
            listed = _main_first(values.name_list(layer.element.get("output_names", "")), layer)
            if not listed:
                is_shared = readers[source] > 1 or layers[source[0]].kind == "Parameter"
                listed = _main_first(public(source), layer)[: 1 if is_shared else None]
            graph.outputs.append(Endpoint(names[source][-1], listed))
            marks = layer.element.find(_LAYOUT), layer.element.find(f"input/port/{_LAYOUT}")
            _note_layout(graph, graph.outputs[-1], *marks)
        claimed = {name for output in graph.outputs for name in output.names}
        for layer in _of_kind(layers, "Parameter"):
            ((id, port),) = layer.outputs.items()
            # An input that is an output too carries the names of both.
            listed = _main_first(public((layer.id, id)), layer)
            listed = tuple(name for name in listed if name not in claimed) or listed
            graph.inputs.append(Endpoint(names[layer.id, id][0], listed))
            _note_layout(graph, graph.inputs[-1], port.find(_LAYOUT))
        return graph

    def _widened(self, type: TensorType) -> TensorType:
        """In version 10 a compressed model is FP16 throughout, yet runtimes feed it and compute it in FP32."""
        return type.with_dtype(F32) if self.version == 10 and type.dtype == F16 else type

    def _add_nodes(
        self, graph: SourceGraph, layers: Mapping[int, _Layer], names: Mapping[_PortId, Sequence[str]], depth: int
    ) -> None:
        for layer in layers.values():
            if layer.kind == "Result":
                continue
            with _blaming(layer.name):
                node = self._node(layer, depth)
            node.inputs = [names[source][-1] for source in layer.sources]
            node.outputs = [names[layer.id, id][0] for id in layer.outputs]
            if node.op == ASSIGN and not node.outputs:
                node.outputs = [f"{layer.name}/{layer.id}/assigned"]
            graph.add(node)
            # Readers come behind all the names, so that the graph can be cut at any of them.
            for id in layer.outputs:
                for name, alias in zip(names[layer.id, id], names[layer.id, id][1:], strict=False):
                    graph.add(SourceNode(IDENTITY, [name], {}, "", [alias]))

    def _node(self, layer: _Layer, depth: int) -> SourceNode:
        element = layer.element
        data = next(element.iterfind("data"), Element("data"))
        if layer.kind == "Parameter":
            dtype = values.element_type(data.get("element_type", ""))
            type = self._widened(TensorType(dtype, values.partial_shape(data.get("shape", "..."))))
            return SourceNode(INPUT, (), {"type": type}, layer.name)
        if layer.kind == "Const":
            return SourceNode("Const", (), self._constant(data), layer.name)
        if layer.kind in ("ReadValue", "Assign") and not depth:
            return self._state_node(layer, data)
        attributes = {name.replace("-", "_"): values.attribute(text) for name, text in data.items() if text.strip()}
        if "equation" in attributes:
            attributes["equation"] = data.get("equation")
        if self.version == 10:
            attributes |= {name: "f32" for name, value in attributes.items() if value in ("f16", "fp16")}
        bodies = {tag: self._body(layer, body, depth + 1) for tag in _BODIES for body in element.iterfind(tag)}
        opset = element.get("version", "")
        number = int(opset[5:]) if re.fullmatch(r"opset[0-9]{1,3}", opset) else 0
        if opset in ("experimental", "extension"):
            number = _EARLY.get(layer.kind, 0)
        op = layer.kind if 0 < number <= NEWEST_OPSET else f"{opset}.{layer.kind}"
        graphs = [body.graph for body in bodies.values()]
        return SourceNode(op, (), attributes | bodies, layer.name, (), number, graphs)

    def _state_node(self, layer: _Layer, data: Element) -> SourceNode:
        attributes: dict[str, Any] = {"variable": data.get("variable_id", "")}
        if layer.kind == "Assign":
            return SourceNode(ASSIGN, (), attributes, layer.name)
        # Older files state the variable's type only on the port.
        type = next(map(values.port_type, layer.outputs.values()), None)
        if type and (shape := data.get("variable_shape")) is not None:
            type = type.with_shape(values.partial_shape(shape))
        return SourceNode(STATE, (), attributes | {"type": type and self._widened(type)}, layer.name)

    def _constant(self, data: Element) -> dict[str, Any]:
        try:
            tensor = self.weights.tensor(data)
        except UnsupportedError as error:
            # It may yet be cut away.
            return {"refusal": error.message}
        is_spared = self.compressed and data.get("element_type") == "f32"
        return {"value": tensor, "precise": is_spared, "widen": self.version == 10 and tensor.dtype == F16}

    def _body(self, layer: _Layer, element: Element, depth: int) -> Body:
        if depth > MAX_NESTING:
            raise ModelError(f"control flow is nested more than {MAX_NESTING} deep")
        graph, layers = SourceGraph(), _layers(element)
        names = {(inner.id, id): [f"{inner.id}:{id}"] for inner in layers.values() for id in inner.outputs}
        self._add_nodes(graph, layers, names, depth)
        parameters, results = _of_kind(layers, "Parameter"), _of_kind(layers, "Result")
        graph.inputs = [Endpoint(names[inner.id, id][0], ()) for inner in parameters for id in inner.outputs]
        graph.outputs = [Endpoint(names[inner.sources[0]][0], (inner.name,)) for inner in results]
        port_map = layer.element.find(_BODIES[element.tag])
        if port_map is None:
            raise ModelError(f"its <{element.tag}> has no port map")
        ids = [inner.id for inner in parameters], [inner.id for inner in results]
        return link_body(graph, port_map, layer.element.findall("back_edges/edge"), layer.inputs, *ids)


def _note_layout(graph: SourceGraph, endpoint: Endpoint, *marks: Element | None) -> None:
    for mark in marks:
        if mark is not None and (layout := mark.get("layout", "")).strip("[]."):
            graph.layouts[endpoint.names[0]] = layout


def _main_first(names: Sequence[str], terminal: _Layer) -> tuple[str, ...]:
    """OpenVINO lists names in no useful order, but calls a Parameter or a Result after the main one."""
    main = terminal.name.removesuffix("/sink_port_0").removesuffix(":0")
    return tuple(sorted(names, key=lambda name: name.removesuffix(":0") != main))
