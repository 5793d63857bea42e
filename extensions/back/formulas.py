"""Core ops spelled with simpler ones, for the back passes of targets that lack them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from mo.plugin import Array, Builder, Dim, Op, Port, invert_order, ops

# How far from a whole step a range's zero may lie. Ranges are stored as 32-bit floats.
_NUDGED = 1e-3


def elementwise(b: Builder, op: Op, x: Port, *others: Port) -> Port:
    match op:
        case ops.NotEqual():
            return b.apply(ops.LogicalNot(), b.apply(ops.Equal(), x, *others))
        case ops.IsFinite():
            return b.elementwise(ops.Less(), b.apply(ops.Abs(), x), np.inf)
        case ops.SquaredDifference():
            difference = x - others[0]
            return difference * difference
        case ops.FloorDivide():
            (y,) = others
            return b.apply(ops.Floor(), x / y) if x.type.is_float else (x - b.apply(ops.FloorMod(), x, y)) / y
        case ops.FloorMod():
            (y,) = others
            rest = b.apply(ops.Mod(), x, y)
            opposed = b.elementwise(ops.Less(), b.apply(ops.Sign(), rest) * b.apply(ops.Sign(), y), 0)
            return b.select(opposed, rest + y, rest)
        case ops.Round(half_to_even=False):
            size = b.apply(ops.Abs(), x)
            whole = b.apply(ops.Floor(), size)
            up = b.convert(b.elementwise(ops.GreaterEqual(), size - whole, 0.5), x.dtype)
            return b.apply(ops.Sign(), x) * (whole + up)
        case ops.PRelu():
            return b.relu(x) + b.minimum(x, 0) * others[0]
        case ops.Swish():
            return x * b.apply(ops.Sigmoid(), x if op.beta == 1 else x * op.beta)
        case ops.HSwish():
            return x * b.apply(ops.HSigmoid(), x)
        case ops.Mish():
            return x * b.apply(ops.Tanh(), b.apply(ops.SoftPlus(), x))
        case ops.Gelu(approximate=True):
            inner = (x + b.power(x, 3) * 0.044715) * math.sqrt(2 / math.pi)
            return x * (b.apply(ops.Tanh(), inner) + 1) * 0.5
        case ops.Gelu():
            return x * (b.apply(ops.Erf(), x / math.sqrt(2)) + 1) * 0.5
    raise NotImplementedError(op.kind)


def quantize(b: Builder, op: ops.Quantize, x: Port, scale: Port, zero: Port) -> Port:
    limits = np.iinfo(zero.dtype)
    rounded = b.apply(ops.Round(half_to_even=op.half_to_even), x / scale)
    steps = b.convert(rounded, np.float32) + b.convert(zero, np.float32)
    return b.convert(b.clamp(steps, limits.min, limits.max), zero.dtype)


def fake_quantize(b: Builder, op: ops.FakeQuantize, x: Port, *limits: Port) -> Port:
    low, high, out_low, out_high = limits
    steps = op.levels - 1
    snapped = b.apply(ops.Round(), (x - low) / (high - low) * steps) * ((out_high - out_low) / steps) + out_low
    inside = b.select(b.apply(ops.Greater(), x, b.maximum(low, high)), out_high, snapped)
    return b.select(b.apply(ops.LessEqual(), x, b.minimum(low, high)), out_low, inside)


def scale_and_zero(low: Port, high: Port, levels: int) -> tuple[Array, Array] | None:
    """For a constant range in which zero is one of the levels."""
    if low.constant is None or high.constant is None or low.dtype != np.float32:
        return None
    bottom, top = (tensor.numpy().astype(np.float64) for tensor in (low.constant, high.constant))
    if not (top > bottom).all():
        return None
    scale = (top - bottom) / (levels - 1)
    zero = np.rint(-bottom / scale)
    if not ((np.abs(zero + bottom / scale) < _NUDGED) & (zero >= 0) & (zero <= 255)).all():
        return None
    return np.asarray(scale, np.float32), np.asarray(zero, np.uint8)


def mvn(b: Builder, op: ops.MVN, x: Port) -> Port:
    centred = x - b.reduce(ops.ReduceMean, x, op.axes, keep_dims=True)
    if not op.normalize_variance:
        return centred
    # ONNX Runtime fuses it again only with a power.
    variance = b.reduce(ops.ReduceMean, b.power(centred, 2), op.axes, keep_dims=True)
    return centred / (b.sqrt(variance + op.epsilon) if op.epsilon_inside_sqrt else b.sqrt(variance) + op.epsilon)


def normalize_l2(b: Builder, op: ops.NormalizeL2, x: Port) -> Port:
    total = b.reduce(ops.ReduceSum, x * x, op.axes, keep_dims=True)
    return x / b.sqrt(b.maximum(total, op.epsilon) if op.epsilon_is_floor else total + op.epsilon)


def lrn(b: Builder, op: ops.LRN, x: Port) -> Port:
    """The window's mean comes from a pool, for which the channels become a spatial axis."""
    squares, margin = x * x, [op.size // 2]
    if op.axes == (1,):
        rows = b.reshape(squares, [0, 1, b.size_of(x, 1), -1], special_zero=True)
        pooled = b.avg_pool(rows, [op.size, 1], pads_begin=[*margin, 0], pads_end=[*margin, 0], count_padding=True)
        mean = b.reshape(pooled, b.shape_of(x))
    else:
        pads = margin * len(op.axes)
        mean = b.avg_pool(squares, [op.size] * len(op.axes), pads_begin=pads, pads_end=pads, count_padding=True)
    return x / b.power(mean * op.alpha + op.bias, op.beta)


def one_hot(b: Builder, op: ops.OneHot, indices: Port, depth: Port, on: Port, off: Port) -> Port:
    places = b.along_axis(b.range(0, b.convert(depth, np.int64)), op.axis, indices.rank + 1)
    return b.select(b.apply(ops.Equal(), b.unsqueeze(b.convert(indices, np.int64), [op.axis]), places), on, off)


def batched_gather(b: Builder, op: ops.Gather, x: Port, indices: Port) -> Port:
    picked = b.apply(
        ops.GatherND(batch_dims=op.batch_dims),
        b.move_axis(x, op.axis, op.batch_dims),
        b.unsqueeze(indices, [indices.rank]),
    )
    # The axes between the batch and the indexed one belong in front of those of the indices.
    end = indices.rank + op.axis - op.batch_dims
    order = [*range(op.batch_dims), *range(indices.rank, end), *range(op.batch_dims, indices.rank)]
    return b.transpose(picked, [*order, *range(end, picked.rank)])


def mirror_pad(b: Builder, op: ops.Pad, x: Port, before: Port, after: Port) -> Port:
    """One Gather for each padded axis, for the modes "reflect" and "symmetric"."""
    skip = int(op.mode == "reflect")
    for axis, pads in enumerate(zip(before.type.entries(), after.type.entries(), strict=True)):
        if pads != (0, 0):
            size = b.size_of(x, axis)
            first, last = (b.convert(b.gather(side, axis), np.int64) for side in (before, after))
            places = b.range(-first, size + last)
            places = b.maximum(places, skip - 1 - places)
            x = b.gather(x, b.minimum(places, 2 * size - 1 - skip - places), axis)
    return x


def pad_by_select(b: Builder, x: Port, before: Port, after: Port, fill: Port) -> Port:
    inside = b.pad(b.fill(b.shape_of(x), 1.0), before, after)
    return b.select(b.elementwise(ops.Equal(), inside, 1), b.pad(x, before, after), fill)


def tile_by_gather(b: Builder, x: Port, repeats: Port, axes: Sequence[int]) -> Port:
    """Along these axes; the others are not repeated."""
    result = x
    for axis in axes:
        size, count = b.size_of(x, axis), b.convert(b.gather(repeats, axis), np.int64)
        result = b.gather(result, b.apply(ops.FloorMod(), b.range(0, size * count), size), axis)
    return result


def _sizes(b: Builder, x: Port, axes: Sequence[int]) -> list[Port]:
    return [b.size_of(x, axis) for axis in axes]


def _interleaved(sizes: Sequence[Port], blocks: Sequence[int]) -> list[Port | int]:
    return [part for pair in zip(sizes, blocks, strict=True) for part in pair]


def depth_blocks(b: Builder, op: ops.SpaceToDepth | ops.DepthToSpace, x: Port) -> Port:
    batch, channels, *sizes = _sizes(b, x, range(x.rank))
    order, cells, blocks = op.to_depth(len(sizes)), op.block ** len(sizes), [op.block] * len(sizes)
    if isinstance(op, ops.SpaceToDepth):
        sizes = [size // op.block for size in sizes]
        split = b.reshape(x, [batch, channels, *_interleaved(sizes, blocks)])
        return b.reshape(b.transpose(split, order), [batch, channels * cells, *sizes])
    wide = [batch, channels // cells, *_interleaved(sizes, blocks)]
    spread = b.transpose(b.reshape(x, [wide[axis] for axis in order]), invert_order(order))
    return b.reshape(spread, [*wide[:2], *(size * op.block for size in sizes)])


def batch_blocks(b: Builder, op: ops.SpaceToBatch | ops.BatchToSpace, x: Port, before: Port, after: Port) -> Port:
    blocks, cells = op.block[1:], math.prod(op.block)
    if isinstance(op, ops.SpaceToBatch):
        x = b.pad(x, before, after)
        batch, *sizes = _sizes(b, x, range(x.rank))
        sizes = [size // block for size, block in zip(sizes, blocks, strict=True)]
        split = b.reshape(x, [batch, *_interleaved(sizes, blocks)])
        return b.reshape(b.transpose(split, op.to_batch()), [batch * cells, *sizes])
    batch, *sizes = _sizes(b, x, range(x.rank))
    spread = b.transpose(b.reshape(x, [*blocks, batch // cells, *sizes]), invert_order(op.to_batch()))
    shape = b.vector([batch // cells, *(size * block for size, block in zip(sizes, blocks, strict=True))])
    return b.slice(b.reshape(spread, shape), range(x.rank), before, shape - b.convert(after, np.int64))


def padded_outside(b: Builder, op: ops.Window, x: Port, *weights: Port) -> Port:
    """A convolution or a pool without padding of its own, behind a Pad."""
    kernel = op.kernel if isinstance(op, ops.Pool) else weights[0].shape[2:]
    if pads := op.pads(b.flexible(x).shape[2:], kernel):
        before, after = b.vector([0, 0, *pads[0]]), b.vector([0, 0, *pads[1]])
    else:
        sizes, strides = b.shape_of(x, range(2, x.rank)), np.array(op.strides)
        cells = b.constant(op.kernel) if isinstance(op, ops.Pool) else b.shape_of(weights[0], range(2, x.rank))
        covered = ((sizes + (strides - 1)) // strides - 1) * strides + (cells - 1) * np.array(op.dilations) + 1
        total = b.vector([0, 0, b.maximum(covered - sizes, 0)])
        before = total // 2 if op.padding == "same_upper" else total - total // 2
        after = total - before
    zeros = [0] * (x.rank - 2)
    bare = op.replace(padding="explicit", pads_begin=zeros, pads_end=zeros)
    lowest = -np.inf if x.type.is_float else np.iinfo(x.dtype).min
    result = b.apply(bare, b.pad(x, before, after, lowest if isinstance(op, ops.MaxPool) else 0), *weights)
    if isinstance(op, ops.AvgPool) and not op.count_padding:
        ones = b.fill([1, 1, b.shape_of(x, range(2, x.rank))], 1, x.dtype)
        return result / b.apply(bare, b.pad(ones, before, after))
    return result


def pool_as_convolution(b: Builder, op: ops.AvgPool, x: Port) -> Port:
    """For a pool that has no padding, or counts it."""
    window = {name: value for name, value in op.attributes.items() if name not in ("kernel", "count_padding")}
    planes = b.reshape(x, [-1, 1, b.shape_of(x, range(2, x.rank))])
    means = b.convolution(planes, b.constant(np.full((1, 1, *op.kernel), 1 / math.prod(op.kernel)), x.dtype), **window)
    return b.reshape(means, [b.shape_of(x, [0, 1]), b.shape_of(means, range(2, x.rank))])


def may_keep_size(size: Dim, target: Port) -> bool:
    """Whether the one scale in `target` may be above 1, and yet too small to change the size of an axis."""
    if not target.type.is_float or target.type.known is None:
        return target.type.is_float
    scale = np.float32(target.type.known[0])
    # From 1.5 on, only an axis of one cell keeps its size, and that has one value to give.
    return bool(1 < scale < 1.5) and (not isinstance(size, int) or int(np.float32(size) * scale) == size)


def resize_by_rows(b: Builder, op: ops.Interpolate, x: Port, target: Port) -> Port:
    """One axis after another, each as the width of an image."""
    source = x
    for at, axis in enumerate(op.axes):
        moved, own = b.move_axis(x, axis, -1), b.gather(target, [at])
        if len(op.axes) > 1 and may_keep_size(x.shape[axis], own):
            # Alone, an axis that keeps its size would be copied. So a height of one grows whenever any axis does.
            sizes = b.convert(b.shape_of(source, op.axes), target.dtype)
            keeps = b.reduce(ops.ReduceAll, b.apply(ops.Equal(), b.apply(ops.Floor(), sizes * target), sizes))
            scales = b.concat([b.select(keeps, b.constant([1], target.dtype), 2), own], 0)
            rows = b.reshape(moved, [1, -1, 1, b.size_of(x, axis)])
            resized = b.slice(b.apply(op.replace(axes=(2, 3)), rows, scales), [2], [0], [1])
        else:
            resized = b.apply(op.replace(axes=(3,)), b.reshape(moved, [1, 1, -1, b.size_of(x, axis)]), own)
        x = b.move_axis(b.reshape(resized, [b.shape_of(moved, range(x.rank - 1)), b.size_of(resized, 3)]), -1, axis)
    return x
