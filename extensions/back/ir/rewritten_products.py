"""Matrix products and attention, which OpenVINO gets wrong when it rewrites them with the ops around them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mo.plugin import Builder, Match, Node, Port, Skip, ops, p

from .attention import Attention
from .catalogue import (
    MOVERS,
    RUNS_RIGHT,
    Correction,
    Fence,
    Workaround,
    fenced,
    readers,
    sources,
    stored,
)

if TYPE_CHECKING:
    from mo.testing import RandomBuilder


_REARRANGING = (Fence, ops.Gather, ops.ReverseSequence, ops.DepthToSpace, ops.BatchToSpace, *MOVERS)
_PASSED_BY_SHIFT = (*_REARRANGING, ops.Multiply, ops.Divide, ops.Negative)


class WidenVectorOperand(Workaround):
    """OpenVINO folds a scale behind a product into a constant vector as if that were a matrix. So it is made one."""

    pattern = p.op(ops.MatMul, p.any("left"), p.any("right"), name="product")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("product", ops.MatMul)
        if m.right.rank == 1:
            return b.squeeze(b.apply(op.replace(transpose_b=False), m.left, b.unsqueeze(m.right, [1])), [-1])
        if m.left.rank == 1:
            return b.squeeze(b.apply(op.replace(transpose_a=False), b.unsqueeze(m.left, [0]), m.right), [-2])
        return RUNS_RIGHT

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.matmul(b.parameter("x", (2, 4, 3, 3)), b.random(3)) * 0.6


class WidenBeforeStackedWeights(Workaround):
    """With dynamic sizes, OpenVINO does not broadcast one matrix against a stack of weights, except at rank 4."""

    pattern = p.op(ops.MatMul, p.any("x"), p.any("weights"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        is_stack = stored(m.weights) is not None and m.weights.rank == 3 and m.weights.shape[0] != 1
        if not is_stack or m.x.rank not in (2, 3) or m.x.shape[:-2] == m.weights.shape[:1]:
            return RUNS_RIGHT
        return b.squeeze(b.apply(m.root.op, b.to_rank(m.x, 4), m.weights), [0])

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.matmul(b.parameter("x", (1, None, 4)), b.random(2, 4, 3))


class KeepShiftsOutOfSingleColumn(Correction):
    """OpenVINO takes each scalar shift behind a product of one column for its bias, and keeps only the last."""

    pattern = p.op((ops.MatMul, ops.Einsum))

    def corrected(self, b: Builder, node: Node) -> Port | None:
        result = node.output
        if not result.type.dims or (isinstance(node.op, ops.MatMul) and result.shape[-1] != 1):
            return None
        if _scalar_shifts_behind(result) < 2:
            return None
        return _padded_and_cut(b, b.apply(node.op, *node.inputs))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.reshape(b.matmul(b.parameter("x", (4, 3)), b.random(3, 1)) + 1.5, [2, 2]) + 0.7


def _padded_and_cut(b: Builder, x: Port) -> Port:
    """OpenVINO moves activations and scalar arithmetic in front of a fence, but not in front of these two."""
    none = [0] * x.rank
    return b.slice(b.pad(x, none, [*none[1:], 1]), [x.rank - 1], [0], [-1])


def _scalar_shifts_behind(port: Port) -> int:
    """How many there are in the chain of ops that OpenVINO can move them through."""
    count = 0
    while len(behind := [node for node in port.readers if not isinstance(node.op, ops.ShapeOf)]) == 1:
        (node,) = behind
        has_scalar = any(operand.constant and operand.type.size == 1 for operand in node.inputs)
        if isinstance(node.op, ops.Add | ops.Subtract) and has_scalar:
            count += 1
        elif not isinstance(node.op, _PASSED_BY_SHIFT):
            break
        port = node.output
    return count


class SingleWeightToMultiply(Workaround):
    """OpenVINO cannot compile a chain of products with 1x1 matrices."""

    pattern = p.op(ops.MatMul, p.any("x"), p.any("weights"), name="product")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if b.flexible(m.weights).dims != (1, 1) or m.op("product", ops.MatMul).transpose_a:
            return RUNS_RIGHT
        return m.x * b.scalar(m.weights)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x = b.matmul(b.parameter("x", (4, 1)), b.random(1, 1)) * b.random(4, 1) + b.random(4, 1)
        return b.matmul(x, b.random(1, 1), transpose_b=True)


class FenceAttentionResult(Correction):
    """OpenVINO takes the element-wise ops behind attention into its kernel for that, and fails or crashes on many."""

    pattern = p.op((ops.MatMul, Attention))

    def corrected(self, b: Builder, node: Node) -> Port | None:
        # It makes a product with ones of a Broadcast.
        is_taken_in = any(isinstance(reader.op, ops.Elementwise | ops.Broadcast) for reader in node.output.readers)
        if not _is_attention(node) or not is_taken_in:
            return None
        if any(isinstance(reader.op, ops.Mish) for reader in readers(node.output, (ops.Elementwise,))):
            # That kernel has no Mish, which would pass a fence.
            return _padded_and_cut(b, b.apply(node.op, *node.inputs))
        return fenced(b, b.apply(node.op, *node.inputs))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        queries, keys, values = b.parameter("q", (3, 1)), b.parameter("k", (1, 3)), b.parameter("v", (3, 1))
        y = b.matmul(b.softmax(b.matmul(queries, keys), 1), values) / b.parameter("divisor", (3, 1))
        return b.select(b.apply(ops.IsFinite(), y), y, 1)


class FenceSquareAttention(Correction):
    """OpenVINO writes the result of attention over the queries if the two have one shape. With as many heads as
    queries that holds even where it takes in a Transpose on one side only, so it overwrites what it has yet to read.
    It may then also mistake a Transpose of the keys."""

    pattern = p.op((ops.MatMul, Attention))

    def corrected(self, b: Builder, node: Node) -> Port | None:
        shape = node.output.type.static_shape or ()
        if not _is_attention(node) or len(shape) != 4 or not 1 < shape[1] == shape[2]:
            return None
        found = sources(node.inputs[0], (ops.Softmax, ops.Elementwise))
        products = [node] if isinstance(node.op, Attention) else [x.node for x in found if isinstance(x.op, ops.MatMul)]
        for product in products:
            for position in (0, 1):
                b.graph.set_input(product, position, fenced(b, product.inputs[position]))
        return fenced(b, b.apply(node.op, *node.inputs))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        queries, keys, values = (b.parameter(name, (1, 4, 4, 8)) for name in "qkv")
        scores = b.matmul(b.apply(ops.CumSum(axis=3), queries), keys, transpose_b=True)
        return b.transpose(b.matmul(b.softmax(scores, 3), values), (0, 2, 1, 3))


def _is_attention(node: Node) -> bool:
    return isinstance(node.op, Attention) or isinstance(node.inputs[0].op, ops.Softmax)
