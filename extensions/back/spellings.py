"""Ops in terms of simpler ones, whatever the target has. --repair tries these where a runtime miscomputes an op."""

from __future__ import annotations

import numpy as np

from mo.plugin import Builder, Node, Op, Port, ops

from . import formulas

_WITH_FORMULAS = (
    ops.NotEqual, ops.IsFinite, ops.SquaredDifference, ops.FloorDivide, ops.FloorMod, ops.PRelu, ops.Swish, ops.HSwish,
    ops.Mish, ops.Gelu,
)  # fmt: skip


def spelled_out(b: Builder, node: Node) -> Port | None:
    """None for an op that is simple already."""
    op, (x, *others) = node.op, node.inputs
    if isinstance(op, _WITH_FORMULAS):
        return formulas.elementwise(b, op, x, *others)
    if isinstance(op, ops.Elementwise):
        return _quantization(b, op, x, *others) or _elementwise(b, op, x, *others)
    return _layer(b, op, x, *others) or _movement(b, op, x, *others)


def _elementwise(b: Builder, op: Op, x: Port, *others: Port) -> Port | None:
    if not x.type.is_float:
        return None
    match op:
        case ops.Relu():
            return b.maximum(x, 0)
        case ops.Clamp():
            return b.minimum(b.maximum(x, op.low), op.high)
        case ops.Abs():
            return b.maximum(x, -x)
        case ops.Negative():
            return x * -1
        case ops.Subtract():
            return x + -others[0]
        case ops.Add():
            return x - -others[0]
        case ops.Sqrt():
            return b.power(x, 0.5)
        case ops.Sigmoid():
            return 1 / (1 + b.apply(ops.Exp(), b.minimum(-x, 80)))
        case ops.Tanh():
            return 1 - 2 / (1 + b.apply(ops.Exp(), b.minimum(2 * x, 80)))
        case ops.HSigmoid():
            return b.minimum(b.maximum(x / 6 + 0.5, 0), 1)
        case ops.Elu():
            return b.maximum(x, 0) + (b.apply(ops.Exp(), b.minimum(x, 0)) - 1) * op.alpha
        case ops.SoftPlus():
            return b.maximum(x, 0) + b.apply(ops.Log(), 1 + b.apply(ops.Exp(), -b.apply(ops.Abs(), x)))
        case ops.IsNaN():
            return b.apply(ops.LogicalNot(), b.apply(ops.Equal(), x, x))
        case ops.IsInf():
            return b.elementwise(ops.Equal(), b.apply(ops.Abs(), x), np.inf)
    return None


def _quantization(b: Builder, op: Op, x: Port, *others: Port) -> Port | None:
    match op:
        case ops.Quantize():
            return formulas.quantize(b, op, x, *others)
        case ops.FakeQuantize():
            return formulas.fake_quantize(b, op, x, *others)
        case ops.Dequantize():
            scale, zero = others
            return (b.convert(x, scale.dtype) - b.convert(zero, scale.dtype)) * scale
    return None


def _layer(b: Builder, op: Op, x: Port, *others: Port) -> Port | None:
    match op:
        case ops.Softmax() | ops.LogSoftmax():
            shifted = x - b.reduce(ops.ReduceMax, x, [op.axis], keep_dims=True)
            powers = b.apply(ops.Exp(), shifted)
            total = b.reduce(ops.ReduceSum, powers, [op.axis], keep_dims=True)
            return powers / total if isinstance(op, ops.Softmax) else shifted - b.apply(ops.Log(), total)
        case ops.MVN():
            return formulas.mvn(b, op, x)
        case ops.NormalizeL2():
            return formulas.normalize_l2(b, op, x)
        case ops.LRN():
            return formulas.lrn(b, op, x)
        case ops.Reduce():
            return _reduced_as_rows(b, op, x)
        case ops.MatMul():
            return _plain_product(b, op, x, *others)
        case ops.Convolution() | ops.Pool():
            return _plain_window(b, op, x, *others)
        case ops.Interpolate() if len(op.axes) > 1:
            return formulas.resize_by_rows(b, op, x, *others)
    return None


def _reduced_as_rows(b: Builder, op: ops.Reduce, x: Port) -> Port:
    kept = [axis for axis in range(x.rank) if axis not in op.axes]
    rows = b.reshape(b.transpose(x, [*kept, *op.axes]), [*[0] * len(kept), -1], special_zero=True)
    result = b.reduce(type(op), rows, [-1])
    return b.unsqueeze(result, op.axes) if op.keep_dims else result


def _plain_product(b: Builder, op: ops.MatMul, left: Port, right: Port) -> Port | None:
    """Of matrices that are not transposed."""
    if right.rank == 1:
        return b.squeeze(b.apply(op.replace(transpose_b=False), left, b.unsqueeze(right, [1])), [-1])
    if left.rank == 1:
        return b.squeeze(b.apply(op.replace(transpose_a=False), b.unsqueeze(left, [0]), right), [-2])
    if right.shape == (1, 1) and not op.transpose_a:
        return left * b.scalar(right)
    if op == ops.MatMul():
        return b.move_axis(b.matmul(right, left, transpose_a=True, transpose_b=True), -1, -2)
    return b.matmul(
        *(b.move_axis(x, -1, -2) if turn else x for x, turn in ((left, op.transpose_a), (right, op.transpose_b)))
    )


def _plain_window(b: Builder, op: ops.Window, x: Port, *weights: Port) -> Port | None:
    """Without padding and strides, which a Pad and a Slice then do."""
    count = x.rank - 2
    kernel = op.kernel if isinstance(op, ops.Pool) else weights[0].shape[2:]
    if (pads := op.pads(x.shape[2:], kernel)) is None or (op.padding != "explicit" and x.type.static_shape is None):
        return formulas.padded_outside(b, op, x, *weights)
    dense = op.replace(strides=[1] * count, padding="explicit", pads_begin=pads[0], pads_end=pads[1])
    y = formulas.padded_outside(b, dense, x, *weights)
    return b.slice(y, range(2, x.rank), [0] * count, [ops.END] * count, op.strides)


def _movement(b: Builder, op: Op, x: Port, *others: Port) -> Port | None:
    match op:
        case ops.Tile():
            return formulas.tile_by_gather(b, x, others[0], range(x.rank))
        case ops.Gather() if op.batch_dims:
            return formulas.batched_gather(b, op, x, *others)
        case ops.OneHot():
            return formulas.one_hot(b, op, x, *others)
        case ops.Pad(mode="constant"):
            return formulas.pad_by_select(b, x, *others)
        case ops.Pad(mode="reflect" | "symmetric"):
            return formulas.mirror_pad(b, op, x, *others[:2])
        case ops.SpaceToDepth() | ops.DepthToSpace():
            return formulas.depth_blocks(b, op, x)
        case ops.SpaceToBatch() | ops.BatchToSpace():
            return formulas.batch_blocks(b, op, x, *others)
    return None
