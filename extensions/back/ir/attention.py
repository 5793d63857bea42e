"""Writes attention as the one layer for which OpenVINO's devices have kernels."""

from __future__ import annotations

import numpy as np

from mo.plugin import (
    Array,
    BackReplacementPattern,
    Builder,
    IrWriter,
    Layer,
    Match,
    Op,
    Port,
    Skip,
    TensorType,
    emitter,
    ops,
    p,
)

from ...middle.scalars import affine_forms


class Attention(Op):
    """(queries, keys, values, mask): `softmax(queries @ keys.T * scale + mask) @ values`."""

    scale: float

    def infer(self, queries: TensorType, keys: TensorType, values: TensorType, mask: TensorType) -> TensorType:
        return ops.MatMul().infer(ops.MatMul(transpose_b=True).infer(queries, keys), values)

    def evaluate(self, queries: Array, keys: Array, values: Array, mask: Array) -> Array:
        scores = queries @ keys.swapaxes(-1, -2) * self.scale + mask
        return np.asarray(ops.Softmax(axis=scores.ndim - 1).evaluate(scores) @ values)


@emitter("ir", Attention)
def attention(w: IrWriter, op: Attention, *inputs: Port) -> Layer:
    return Layer("ScaledDotProductAttention", 13, [*inputs, np.array(op.scale, np.float32)], causal=False)


def _unscaled(port: Port) -> tuple[Port, float]:
    """The earliest value that `port` is a multiple of, through values that nothing else reads, and the factor."""
    found = port, 1.0
    for base, scale, shift in affine_forms(port):
        if shift or len(found[0].uses) > 1:
            break
        found = base, scale
    return found


class FuseAttention(BackReplacementPattern):
    """Softmax(q @ k * scale + mask) @ v on [batch, heads, time, depth] -> ScaledDotProductAttention."""

    _scores = p.op((ops.MatMul, ops.Multiply, ops.Divide), name="scores")
    _weights = p.op(ops.Softmax, p.either(p.op(ops.Add, _scores, p.any("mask")), _scores), name="weights")
    pattern = p.op(ops.MatMul, _weights, p.any("values"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if not self.context.options.allows_ir_opset(13) or self.context.options.lacks_avx:
            return Skip("--max_ir_opset or --for_sse41 rules out the layer")
        product, scale = _unscaled(m.scores)
        op, mask = product.op, m.get("mask") or b.constant(0, np.float32)
        if not isinstance(op, ops.MatMul) or op.transpose_a or len(product.uses) > 1 or m.root.op != ops.MatMul():
            return Skip("the products are not those of attention, or something else reads the scores")
        (queries, query_scale), (keys, key_scale) = map(_unscaled, product.node.inputs)
        operands = queries, keys, m.values
        if any(x.dtype != np.float32 or x.rank != 4 or x.constant for x in operands) or m.weights.op != ops.Softmax(
            axis=3
        ):
            return Skip("the operands are not computed float32 tensors of rank 4, or the softmax is not over the keys")
        # The layer does not broadcast in every way. Two dynamic sizes are taken to be equal.
        wanted = m.weights.shape
        if (
            any((x.shape[axis] == 1) != (wanted[axis] == 1) for x in operands for axis in (0, 1))
            or any((size == 1) != (whole == 1) for size, whole in zip(product.shape, wanted, strict=False))
            or len(wanted) != 4
        ):
            return Skip("an operand broadcasts")
        keys = keys if op.transpose_b else b.transpose(keys, (0, 1, 3, 2))
        mask = b.to_rank(mask, 4) if mask.rank == 1 else mask
        return b.apply(Attention(scale=scale * query_scale * key_scale), queries, keys, m.values, mask)
