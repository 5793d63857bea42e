"""The source graph as a net."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

from mo.errors import MoError
from mo.front.importer import MAX_DEPTH
from mo.front.source import INPUT, SourceGraph, SourceNode
from mo.front.tflite.reader import TO_INTEGERS, TO_REAL
from mo.graph.tensors import Tensor
from mo.graph.types import TensorType
from mo.report.nets.enums import named
from mo.report.nets.model import Net, Step, Value
from mo.report.nets.spelling import spelled, tensor_value, typed_value

# For ops whose attributes do not name their bodies.
_LABELS = {
    **dict.fromkeys(["While", "StatelessWhile", "WHILE"], ("condition", "body")),
    **dict.fromkeys(["If", "StatelessIf", "tf.Branch"], ("else", "then")),
    "IF": ("then", "else"),
}
# Readers add these for the extractors, and the file does not have them.
_NOT_IN_FILE = ("result_types",)

# A node and the position of its output, or a graph and the name of its input.
SourceTensor = tuple[SourceNode, int] | tuple[SourceGraph, str]
SourceTypes = Mapping[SourceTensor, TensorType]
_Scope = ChainMap[str, Value]


def source_net(graph: SourceGraph, format: str, types: SourceTypes) -> Net:
    return _Reader(format, types).net(graph, ChainMap())


class _Reader:
    def __init__(self, format: str, types: SourceTypes) -> None:
        self._format = format
        self._types = types
        self._nets: dict[SourceGraph, Net] = {}
        self._makers: dict[Value, Step] = {}

    def net(self, graph: SourceGraph, outer: _Scope) -> Net:
        if graph in self._nets:
            return self._nets[graph]
        net = self._nets[graph] = Net()
        scope = outer.new_child()
        if len(scope.maps) > MAX_DEPTH:
            return net
        for end in graph.inputs:
            net.steps.append(self._input(graph, end.tensor, is_main=len(self._nets) == 1))
            scope[end.tensor] = net.steps[-1].outputs[0]
        for node in _needed(graph):
            if node.op == INPUT:
                continue
            if (tensor := _constant(node)) is not None:
                scope[node.outputs[0]] = tensor_value(node.outputs[0], tensor)
            elif not self._absorb_quantization(node, scope):
                net.steps.append(self._step(node, scope))
        for end in graph.outputs:
            value = scope.setdefault(end.tensor, Value(end.tensor))
            net.steps.append(Step("Output", end.names[0], [value], [], role="output", nodes=[end]))
        return net

    def _input(self, graph: SourceGraph, tensor: str, *, is_main: bool) -> Step:
        """A body takes what it is given, whatever it declares."""
        node = graph.producer(tensor)
        type = node.attributes.get("type") if node and is_main else self._types.get((graph, tensor))
        step = Step("Input", node.name if node else tensor, [], [typed_value(tensor, type)], role="input")
        step.nodes = [node] if node else []
        self._makers[step.outputs[0]] = step
        return step

    def _step(self, node: SourceNode, scope: _Scope) -> Step:
        inputs = [scope.setdefault(name, Value(name)) for name in node.inputs if name]
        attributes = _attributes(node)
        bodies = [(_label(node, at, attributes), self.net(body, scope)) for at, body in enumerate(node.bodies)]
        outputs = [self._output(node, at) for at, name in enumerate(node.outputs) if name]
        scope.update({value.name: value for value in outputs})
        step = Step(node.op.removeprefix("mo."), node.name, inputs, outputs, bodies=bodies, nodes=[node])
        self._makers |= dict.fromkeys(outputs, step)
        for name, value in attributes.items():
            if name not in _NOT_IN_FILE and _body_in(value) is None:
                step.attributes[name] = spelled(named(self._format, name, value))
        return step

    def _output(self, node: SourceNode, position: int) -> Value:
        return typed_value(node.outputs[position], self._types.get((node, position)))

    def _absorb_quantization(self, node: SourceNode, scope: _Scope) -> bool:
        """TFLite's reader spells a tensor's scale as nodes. In the file it belongs to the tensor."""
        if node.op not in (TO_REAL, TO_INTEGERS) or (value := scope.get(node.inputs[0])) is None:
            return False
        quantization = node.attributes["quantization"]
        value.note = f"scale {spelled(quantization.scales)}, zero point {spelled(quantization.zero_points)}"
        if node.op == TO_INTEGERS:
            integers = self._output(node, 0)
            value.aliases += (value.name,)
            value.name, value.dtype = integers.name, integers.dtype
        else:
            value.aliases += (node.outputs[0],)
        if value in self._makers:
            self._makers[value].nodes.append(node)
        scope[node.outputs[0]] = value
        return True


def _needed(graph: SourceGraph) -> list[SourceNode]:
    """All of a body that lists no outputs, as the step of a CNTK recurrence does."""
    try:
        return graph.ordered(graph.wanted() or [name for node in graph for name in node.outputs])
    except MoError:
        # A branch that is never taken may hold a cycle.
        return list(graph)


def _constant(node: SourceNode) -> Tensor | None:
    if node.inputs or len(node.outputs) != 1:
        return None
    value = _attributes(node).get("value")
    # ONNX's reader wraps the tensors of low-bit types.
    value = getattr(value, "tensor", value)
    return value if isinstance(value, Tensor) else None


def _attributes(node: SourceNode) -> dict[str, Any]:
    decoded = {}
    for name in node.attributes:
        try:
            decoded[name] = node.attributes[name]
        except MoError as error:
            # Attributes are decoded on demand, and one that the extractor ignores may be of a kind that has no value.
            decoded[name] = f"({error})"
    return decoded


def _body_in(value: Any) -> SourceGraph | None:
    graph = value if isinstance(value, SourceGraph) else getattr(value, "graph", None)
    return graph if isinstance(graph, SourceGraph) else None


def _label(node: SourceNode, position: int, attributes: Mapping[str, Any]) -> str:
    names = [name for name, value in attributes.items() if _body_in(value) is node.bodies[position]]
    if len(names) == 1:
        return names[0]
    if len(labels := _LABELS.get(node.op, ())) == len(node.bodies):
        return labels[position]
    return "body" if len(node.bodies) == 1 else f"body {position}"
