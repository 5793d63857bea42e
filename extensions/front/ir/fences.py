"""Takes out the copies that only hide a value from OpenVINO's rewrites. The IR target puts back those that it needs."""

from __future__ import annotations

from mo.plugin import FrontReplacementPattern, SourceGraph, SourceNode


def _is_zero(graph: SourceGraph, tensor: str) -> bool:
    constant = graph.constant(tensor)
    return constant is not None and constant.size == 1 and not constant.numpy().any()


class RemoveFences(FrontReplacementPattern):
    """Roll(x) by 0 -> x."""

    run_before = ("RecognizeDequantize",)
    retires = ("KeepRuntimeArithmetic",)

    def run(self, graph: SourceGraph) -> None:
        for node in graph:
            if node.op == "Roll" and len(node.inputs) == 3 and _is_zero(graph, node.inputs[1]):
                graph.replace(node, SourceNode("mo.Identity", node.inputs[:1]))
