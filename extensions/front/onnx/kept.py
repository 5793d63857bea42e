"""From ONNX to ONNX, an op that the runtime has a kernel for is written as it stands, and not as its formula."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from mo.plugin import (
    FrontReplacementPattern,
    Graph,
    Handle,
    Importer,
    Port,
    SourceGraph,
    SourceNode,
    Tensor,
    UnsupportedError,
    extractor,
)

from ...back.onnx.kept import Kept

_KEPT = "mo.Kept"
# With the first op set that has them.
_STANDARD = {
    "RMSNormalization": 23,
    "RotaryEmbedding": 23,
    "DynamicQuantizeLinear": 11,
    "MatMulInteger": 11,
    "ConvInteger": 11,
}
_OF_THE_RUNTIME = ("com.microsoft.", "SimplifiedLayerNormalization")
# The core graph has these as they are, and its passes need to see them.
_LOWERED = ("com.microsoft.QuantizeLinear", "com.microsoft.DequantizeLinear")


class KeepOpsForOnnx(FrontReplacementPattern):
    """For the target ONNX: marks the ops that its op set has, those of ONNX Runtime with --opset source, and those of
    unknown domains whose types the file states."""

    def run(self, graph: SourceGraph) -> None:
        if self.context.options.target != "onnx":
            return
        known = self.context.registry.extractors("onnx")
        for node in graph:
            is_foreign = "." in node.op and not node.op.startswith("mo.") and node.op not in known
            types = [graph.declared.get(name) for name in node.outputs]
            is_stated = all(type for type, name in zip(types, node.outputs, strict=True) if name)
            if not node.bodies and (is_stated if is_foreign else self._is_kept(graph, node)):
                attributes = {"source": dataclasses.replace(node), "stated": types if is_foreign else None}
                graph.replace(node, SourceNode(_KEPT, node.inputs, attributes))

    def _is_kept(self, graph: SourceGraph, node: SourceNode) -> bool:
        options = self.context.options
        if node.op == "Attention":
            return options.opset >= max(23, min(node.version, 25))
        if node.op == "ConvInteger" and any(node.inputs[3:]):
            # ONNX Runtime has no kernel for a zero point in each channel.
            zero = graph.constant(node.inputs[3])
            return zero is not None and zero.size == 1
        if node.op.startswith(_OF_THE_RUNTIME):
            return options.keeps_source_ops and node.op not in _LOWERED
        return node.op in _STANDARD and options.opset >= _STANDARD[node.op]


def _settings(node: SourceNode) -> tuple[tuple[str, Any], ...]:
    values = {name: x.numpy() if isinstance(x, Tensor) else x for name, x in node.attributes.items()}
    for name, value in values.items():
        if not isinstance(value, int | float | str | np.ndarray) and type(value) is not tuple:
            raise UnsupportedError(f"the attribute '{name}' of {node.op} cannot be passed on")
    return tuple(values.items())


@extractor("onnx", _KEPT)
def kept(
    b: Importer, node: SourceNode, *inputs: Port | Handle | None, source: Any, stated: Any
) -> Sequence[Port | Handle | None]:
    ports = [x for x in inputs if isinstance(x, Port)]
    if stated is None and (all(port.constant for port in ports) or any(isinstance(x, Handle) for x in inputs)):
        return b.extract_as("onnx", source, inputs)
    op = Kept(
        op=source.op,
        version=source.version,
        settings=_settings(source),
        present=tuple(x is not None for x in inputs),
        types=stated or (),
    )
    if stated is None:
        op = _with_formula(b, op, source, inputs, ports)
    else:
        b.warn(f"mo does not know {source.op}, and passes it on as it is. The runtime must have it.")
    results = iter(b.apply_all(op, *(b.port(x) for x in inputs if x is not None)))
    return [next(results) if type else None for type in op.types]


def _with_formula(
    b: Importer, op: Kept, source: SourceNode, inputs: Sequence[Port | Handle | None], ports: list[Port]
) -> Kept:
    formula, captures = Graph(), dict[Port, Port]()
    with b.inside(formula, captures):
        results = [*b.extract_as("onnx", source, inputs), *[None] * len(source.outputs)]
        outputs = [
            b.port(x) if name and x is not None else None for name, x in zip(source.outputs, results, strict=False)
        ]
        for port in filter(None, outputs):
            b.output(port)
    # The formula may have read what an operand is made from, and is then of no use apart from the graph.
    is_closed = all(port in ports for port in captures)
    return op.replace(
        types=[port and port.type.plain() for port in outputs],
        formula=formula if is_closed else None,
        positions=[ports.index(port) for port in captures if is_closed],
    )
