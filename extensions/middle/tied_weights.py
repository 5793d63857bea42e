"""Weights that several ops read are stored once, even where one of them reads them transposed."""

from __future__ import annotations

from collections import defaultdict

from mo.plugin import Builder, Context, Graph, MiddleReplacementPattern, Port, Tensor, ops

# A pass may copy shared weights up to this many elements.
LARGEST_COPY = 1 << 12


def is_tied(weights: Port, context: Context, decoded: Port | None = None) -> bool:
    """Whether changing them would store a large constant twice. `decoded` are their dequantized values."""
    if weights.constant is None or weights.constant.size <= LARGEST_COPY:
        return False
    return len(weights.uses) > 1 or weights.constant in context.tied or (decoded is not None and len(decoded.uses) > 1)


def _large_constants(graph: Graph) -> list[tuple[Tensor, Port]]:
    ports = [node.output for node in graph.nodes_of(ops.Constant)]
    return [(port.constant, port) for port in ports if port.constant and port.constant.size > LARGEST_COPY]


class ShareTiedWeights(MiddleReplacementPattern):
    """MatMul(x, transposed copy of w) -> MatMul(x, w) with the flag set, where something else reads w."""

    stage = "prepare"

    def run(self, b: Builder) -> None:
        if self.context.is_main(b.graph):
            self._note_ties(b.graph)
        ports: dict[Tensor, Port] = {}
        for tensor, port in _large_constants(b.graph):
            if (stored := tensor.transposed_from or tensor) not in self.context.tied:
                continue
            b.scope = port.node.name
            shared = ports.setdefault(stored, port if stored is tensor else b.constant(stored))
            if stored is tensor:
                b.graph.replace(port, shared)
                continue
            for node in port.readers:
                if isinstance(node.op, ops.MatMul) and node.inputs[0] is not port:
                    b.scope, flipped = node.name, node.op.replace(transpose_b=not node.op.transpose_b)
                    b.graph.replace(node.output, b.apply(flipped, node.inputs[0], shared))

    def _note_ties(self, main: Graph) -> None:
        views: dict[Tensor, int] = defaultdict(int)
        graphs = [main]
        while graphs:
            graphs += (graph := graphs.pop()).bodies
            for tensor, _ in _large_constants(graph):
                views[tensor.transposed_from or tensor] += 1
        self.context.tied |= {tensor for tensor, count in views.items() if count > 1}
