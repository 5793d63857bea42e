"""Builds source graphs from ONNX's graphs and function bodies."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from mo.errors import ModelError, MoError
from mo.front.onnx.elements import DTYPES, type_name
from mo.front.onnx.tensors import OpaqueConstant, TensorDecoder
from mo.front.source import CONSTANT, SourceGraph, SourceNode
from mo.graph.dims import unknown
from mo.graph.tensors import ArrayTensor, Tensor
from mo.graph.types import F32, I64, TensorType

# Ops that the reader adds: the call of a function that the model defines, and an input of an unsupported type.
CALL, OPAQUE_INPUT = "mo.Call", "mo.OpaqueInput"

# Domain, name and overload.
FunctionKey: TypeAlias = tuple[str, str, str]

# Writers that follow proto3 leave out a float, an integer or a string that is zero.
_ZEROS = {1: 0.0, 2: 0, 3: ""}
_LITERALS = {"value_float": F32, "value_floats": F32, "value_int": I64, "value_ints": I64}


class Attributes(dict[str, Any]):
    """A node's decoded attributes, with what it takes to put a function's body in the node's place."""

    __slots__ = ("encoded", "graph", "reader")

    # As bytes, since one message would keep the whole parsed file in memory.
    encoded: list[bytes]
    reader: GraphReader
    # Only an If has this: the graph that it stands in, whose later nodes may rule out a branch.
    graph: SourceGraph


def opset_versions(imports: Iterable[Any]) -> dict[str, int]:
    return {_domain(item.domain): item.version for item in imports}


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def tensor_type(info: Any) -> TensorType | None:
    """Axes of one name stay separate unknowns: runtimes do not hold them equal, so exporters reuse names freely."""
    type = info.type.tensor_type
    if type.elem_type not in DTYPES:
        return None
    dims = [
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else unknown(dim.dim_param)
        for dim in type.shape.dim
    ]
    return TensorType(DTYPES[type.elem_type], dims if type.HasField("shape") else None)


@dataclass(frozen=True)
class GraphReader:
    """Reads the graphs of one scope: the model itself, or one call of a function."""

    tensors: TensorDecoder
    opsets: Mapping[str, int]
    functions: Mapping[FunctionKey, Any]
    # Of the call: its name, its attributes and the function's inputs that it leaves out.
    prefix: str = ""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    absent: Collection[str] = ()

    def graph(self, message: Any, *, main: bool = False) -> SourceGraph:
        graph = SourceGraph()
        for tensor in message.initializer:
            self._add_initializer(graph, tensor.name, tensor, sparse=False)
        for tensor in message.sparse_initializer:
            self._add_initializer(graph, tensor.values.name, tensor, sparse=True)
        for info in message.input:
            source = graph.producer(info.name)
            if source and "value" in source.attributes:
                continue
            if (type := tensor_type(info)) or not main:
                graph.add_input(info.name, type or TensorType(F32, None))
            else:
                number = info.type.tensor_type.elem_type
                kind = f"has the element type {type_name(number)}" if number else "is not a tensor"
                graph.add(SourceNode(OPAQUE_INPUT, (), {"kind": kind}, info.name, [info.name]))
        return self._with_nodes(graph, message.node, [info.name for info in message.output])

    def called(self, function: Any, call: SourceNode, arguments: Mapping[str, Any]) -> SourceGraph:
        """The body of `function` for one call. It takes the inputs that the call does not leave out."""
        if any(call.inputs[len(function.input) :]):
            raise ModelError(f"the function {function.name} takes only {len(function.input)} input(s)")
        given = [name for name, tensor in zip(function.input, call.inputs, strict=False) if tensor]
        reader = replace(
            self,
            opsets={**self.opsets, **opset_versions(function.opset_import)},
            prefix=f"{call.name}/",
            arguments={**self._attributes(function.defaults), **arguments},
            absent=set(function.input) - set(given),
        )
        graph = SourceGraph()
        for name in given:
            graph.add_input(name, TensorType(F32, None))
        outputs = [name for name, tensor in zip(function.output, call.outputs, strict=False) if tensor]
        return reader._with_nodes(graph, function.node, outputs)

    def _with_nodes(self, graph: SourceGraph, messages: Iterable[Any], outputs: Iterable[str]) -> SourceGraph:
        for message in messages:
            node = graph.add(self._node(message))
            if node.op == "If" and isinstance(node.attributes, Attributes):
                node.attributes.graph = graph
        for name in outputs:
            graph.add_output(name)
        return graph

    def _add_initializer(self, graph: SourceGraph, name: str, message: Any, *, sparse: bool) -> None:
        try:
            value = self.tensors.sparse(message) if sparse else self.tensors.dense(message)
        except MoError as error:
            error.node = name
            raise
        graph.add(_constant(value, name, [name]))

    def _node(self, message: Any) -> SourceNode:
        op, domain, inputs, outputs = message.op_type, _domain(message.domain), message.input[:], message.output[:]
        # Not the output's bare name, which a flag must be able to tell from the node's.
        name = self.prefix + (message.name or f"{next(filter(None, outputs), '')}/{op}")
        try:
            attributes = self._attributes(message.attribute)
        except MoError as error:
            error.node = error.node or name
            raise
        if op == "Constant" and not domain:
            return _constant(_literal(attributes, name), name, outputs)
        if self.absent:
            inputs = ["" if tensor in self.absent else tensor for tensor in inputs]
        node = SourceNode(f"{domain}.{op}" if domain else op, inputs, attributes, name, outputs)
        node.version = self.opsets.get(domain, 1)
        if bodies := [value for value in attributes.values() if isinstance(value, SourceGraph)]:
            node.bodies = bodies
            node.captures = list(dict.fromkeys(tensor for body in bodies for tensor in _free_names(body)))
        if (function := self.functions.get((message.domain, op, message.overload))) is not None:
            node.op, node.attributes = CALL, {"function": function, "arguments": attributes}
        return node

    def _attributes(self, messages: Iterable[Any]) -> Attributes:
        attributes = Attributes()
        attributes.encoded, attributes.reader = [message.SerializeToString() for message in messages], self
        for message in messages:
            if not (reference := message.ref_attr_name):
                attributes[message.name] = self._value(message)
            elif reference in self.arguments:
                attributes[message.name] = self.arguments[reference]
        return attributes

    def _value(self, attribute: Any) -> Any:
        for described, value in attribute.ListFields():
            match described.name:
                case "i" | "f":
                    return value
                case "ints" | "floats":
                    return tuple(value)
                case "s":
                    return value.decode(errors="replace")
                case "strings":
                    return tuple(item.decode(errors="replace") for item in value)
                case "t":
                    return self.tensors.dense(value)
                case "sparse_tensor":
                    return self.tensors.sparse(value)
                case "g":
                    return self.graph(value)
        return _ZEROS.get(attribute.type, ())


def _constant(value: Any, name: str, outputs: list[str]) -> SourceNode:
    return SourceNode(CONSTANT if isinstance(value, Tensor) else "Constant", (), {"value": value}, name, outputs)


def _literal(attributes: Mapping[str, Any], name: str) -> Any:
    if len(attributes) != 1:
        raise ModelError(f"a Constant needs one value, but has {len(attributes)}", name)
    ((kind, value),) = attributes.items()
    if kind in _LITERALS and (array := np.array(value)).dtype.kind in "if":
        return ArrayTensor(array.astype(_LITERALS[kind]))
    return OpaqueConstant("string") if kind.startswith("value_string") else value


def _free_names(body: SourceGraph) -> list[str]:
    """The tensors that a nested graph reads from the graphs around it."""
    read = [tensor for node in body for tensor in node.reads] + [output.tensor for output in body.outputs]
    return [tensor for tensor in read if tensor and body.producer(tensor) is None]
