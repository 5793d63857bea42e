"""Forms that ONNX Runtime's default optimizations get wrong when they move or fuse a Transpose."""

from __future__ import annotations

from mo.plugin import BackReplacementPattern, Builder, Match, Port, Skip, ops, p


def _is_transposed(x: Port) -> bool:
    """ONNX Runtime looks through casts and scales for the Transpose."""
    while isinstance(x.op, ops.Convert | ops.Multiply | ops.Divide):
        x = max(x.node.inputs, key=lambda port: port.constant is None)
    return isinstance(x.op, ops.Transpose)


class WidenVectorBesideTranspose(BackReplacementPattern):
    """MatMul(Transpose(x), vector) -> the same with a matrix, or ONNX Runtime drops the Transpose as it fuses it."""

    stage = "finish"
    pattern = p.op(ops.MatMul, p.any("left"), p.any("right"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if m.right.type.dims and m.right.rank == 1 and _is_transposed(m.left):
            return b.squeeze(b.matmul(m.left, b.unsqueeze(m.right, [1])), [-1])
        if m.left.type.dims and m.left.rank == 1 and _is_transposed(m.right):
            return b.squeeze(b.matmul(b.unsqueeze(m.left, [0]), m.right), [-2])
        return Skip("no vector meets a Transpose")


class ResizeCubicByPlanes(BackReplacementPattern):
    """A cubic resize in a graph with channels-last images -> one of single planes, or ONNX Runtime may move a Transpose
    behind it, and then lacks the kernel."""

    stage = "finish"
    pattern = p.op(ops.Interpolate, p.any("x"), p.any("target"), name="resized")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, x = m.op("resized", ops.Interpolate), m.x
        if op.mode != "cubic" or (x.shape[1] == 1 and isinstance(x.op, ops.Reshape)):
            return Skip("it is not cubic, or has single planes already")
        if all(node.output.rank != 4 for node in b.graph.nodes_of(ops.Transpose)):
            return Skip("no image is transposed")
        # With one channel the Reshape would change nothing, and be removed.
        wide = b.concat([x, x], 1) if x.shape[1] == 1 else x
        planes = b.apply(op, b.reshape(wide, [-1, 1, b.shape_of(x, [2, 3])]), m.target)
        result = b.reshape(planes, [b.shape_of(wide, [0, 1]), b.shape_of(planes, [2, 3])])
        return result if wide is x else b.slice(result, [1], [0], [1])
