"""A written .onnx file as a net."""

from __future__ import annotations

import contextlib
import math
from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx
import onnx.numpy_helper
import onnx.shape_inference

from mo.front.onnx.elements import DTYPES, LOW_BIT
from mo.front.onnx.schema import SCHEMA
from mo.graph.files import MappedFile
from mo.graph.graph import Node
from mo.graph.types import TensorType
from mo.report.nets.enums import named
from mo.report.nets.model import SHOWN_VALUES, Net, Step, Value, constant
from mo.report.nets.spelling import spelled, typed_value


def onnx_net(path: Path, nodes: Mapping[str, Node], types: Mapping[str, TensorType]) -> Net:
    """`nodes` tells the core node that each node was written for, and `types` the types that the file leaves out."""
    # Our own parser leaves the weights in the file.
    model = onnx.load_from_string(SCHEMA.parse("ModelProto", MappedFile.open(path)).SerializeToString())
    declared = {info.name: _described(info) for info in (*model.graph.input, *model.graph.output)}
    with contextlib.suppress(onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
        # For the tensors between several nodes that were written for one op.
        model = onnx.shape_inference.infer_shapes(model, data_prop=True)
    known = {name: typed_value(name, type) for name, type in types.items()} | declared
    return _net(model.graph, ChainMap(), nodes, known)


def _net(graph: Any, outer: ChainMap[str, Value], nodes: Mapping[str, Node], known: Mapping[str, Value]) -> Net:
    inferred = {info.name: _described(info) for info in (*graph.value_info, *graph.input, *graph.output)}
    scope = outer.new_child({tensor.name: _initializer(tensor) for tensor in graph.initializer})

    def define(name: str) -> Value:
        scope[name] = known.get(name) or inferred.get(name) or Value(name)
        return scope[name]

    net = Net([Step("Input", info.name, [], [define(info.name)], role="input") for info in graph.input])
    for node in graph.node:
        op = f"{node.domain}.{node.op_type}" if node.domain else node.op_type
        step = Step(op, node.name, [scope[name] for name in node.input if name], [])
        for attribute in node.attribute:
            if attribute.type == onnx.AttributeProto.GRAPH:
                step.bodies.append((attribute.name, _net(attribute.g, scope, nodes, known)))
            else:
                step.attributes[attribute.name] = _attribute(attribute)
        step.outputs = [define(name) for name in node.output if name]
        if node.name in nodes:
            step.nodes.append(nodes[node.name])
        net.steps.append(step)
    net.steps += [Step("Output", info.name, [scope[info.name]], [], role="output") for info in graph.output]
    return net


def _type_name(number: int) -> str:
    return str(named("onnx", "dtype", number))


def _described(info: Any) -> Value:
    type = info.type.tensor_type
    if not type.elem_type:
        return Value(info.name)
    sizes = ",".join(map(_axis, type.shape.dim)) if type.HasField("shape") else "..."
    return Value(info.name, _type_name(type.elem_type), f"[{sizes}]")


def _axis(dim: Any) -> str:
    if dim.HasField("dim_value"):
        return str(dim.dim_value)
    # Shape inference makes such names up.
    return "?" if not dim.dim_param or dim.dim_param.startswith("unk__") else str(dim.dim_param)


def _initializer(tensor: Any) -> Value:
    number, text = tensor.data_type, ""
    bits = LOW_BIT[number].bits if number in LOW_BIT else 8 * DTYPES[number].itemsize
    if number in DTYPES and math.prod(tensor.dims) <= SHOWN_VALUES:
        text = spelled(onnx.numpy_helper.to_array(tensor))
    return constant(tensor.name, _type_name(number), list(tensor.dims), bits, tensor.name, text)


def _attribute(attribute: Any) -> str:
    match value := onnx.helper.get_attribute_value(attribute):
        case onnx.TensorProto():
            tensor = _initializer(value)
            return f"{tensor.type} {tensor.stored.text if tensor.stored else ''}".rstrip()
        case bytes():
            value = value.decode(errors="replace")
        case [bytes(), *_]:
            value = [item.decode(errors="replace") for item in value]
    return spelled(named("onnx", attribute.name, value))
