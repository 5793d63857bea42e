"""A written .xml file as a net."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO, Literal
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml import ElementTree

from mo.graph.graph import Node
from mo.report.nets.model import SHOWN_VALUES, Net, Step, Stored, Value
from mo.report.nets.spelling import spelled

_BODIES = ("body", "then_body", "else_body")
_ROLES: Mapping[str, Literal["input", "output"]] = {"Parameter": "input", "Result": "output"}


def ir_net(path: Path, nodes: Mapping[str, Node]) -> Net:
    """`nodes` tells the core node that each layer was written for."""
    with path.with_suffix(".bin").open("rb") as weights:
        return _net(ElementTree.fromstring(path.read_bytes()), weights, nodes)


def _net(graph: Element, weights: BinaryIO, nodes: Mapping[str, Node]) -> Net:
    sources = {
        (edge.attrib["to-layer"], edge.attrib["to-port"]): (edge.attrib["from-layer"], edge.attrib["from-port"])
        for edge in graph.iterfind("edges/edge")
    }
    net, values = Net(), dict[tuple[str, str], Value]()
    for layer in graph.iterfind("layers/layer"):
        id, name, kind = (layer.attrib[key] for key in ("id", "name", "type"))
        data = {key: text for element in layer.iterfind("data") for key, text in element.items()}
        ports = layer.findall("output/port")
        outputs = [_value(port, name if len(ports) == 1 else f"{name}:{at}") for at, port in enumerate(ports)]
        values |= {(id, port.attrib["id"]): value for port, value in zip(ports, outputs, strict=True)}
        if kind == "Const":
            outputs[0].stored = _stored(data, weights)
            continue
        inputs = [values[sources[id, port.attrib["id"]]] for port in layer.iterfind("input/port")]
        attributes = {key: spelled(text) for key, text in data.items()} | {"version": layer.attrib["version"]}
        for layout in layer.iterfind(".//attribute[@name='layout']") if kind in _ROLES else ():
            attributes["layout"] = layout.attrib["layout"]
        step = Step(kind, name, inputs, outputs, attributes, _ROLES.get(kind, "op"))
        step.bodies = [(child.tag, _net(child, weights, nodes)) for child in layer if child.tag in _BODIES]
        if name in nodes:
            step.nodes.append(nodes[name])
            _mark_unknown_ranks(outputs, nodes[name])
        net.steps.append(step)
    return net


def _value(port: Element, fallback: str) -> Value:
    listed = re.split(r"(?<!\\),", port.get("names", ""))
    names = [name.replace("\\,", ",") for name in listed if name] or [fallback]
    dtype = port.attrib["precision"].lower().replace("fp", "f").replace("bool", "boolean")
    sizes = ["?" if dim.text == "-1" else str(dim.text) for dim in port.iterfind("dim")]
    return Value(names[0], dtype, f"[{','.join(sizes)}]", tuple(names[1:]))


def _mark_unknown_ranks(outputs: list[Value], node: Node) -> None:
    """The file spells a tensor of unknown rank as it does a scalar."""
    for value, port in zip(outputs, node.outputs, strict=False):
        if port.type.dims is None and value.shape == "[]":
            value.shape = "[...]"


def _stored(data: Mapping[str, str], weights: BinaryIO) -> Stored:
    shape = [int(size) for size in data["shape"].split(",") if size]
    elements, offset, length, text = int(np.prod(shape)), int(data["offset"]), int(data["size"]), ""
    plain = re.fullmatch(r"([fiu])(8|16|32|64)|boolean", data["element_type"])
    if plain and elements <= SHOWN_VALUES:
        weights.seek(offset)
        dtype = f"{plain[1]}{int(plain[2]) // 8}" if plain[1] else "?"
        text = spelled(np.frombuffer(weights.read(length), dtype).reshape(shape))
    return Stored((offset, length), elements, length, text)
