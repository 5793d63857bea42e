"""Brings pools into the form that Athos has: channels-last, 2-D, without dilation, and with zeros as padding."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator

import numpy as np

from mo.plugin import Array, BackReplacementPattern, Builder, ChannelsLast, Ints, Match, Port, UnsupportedError, ops, p

from .convolutions import with_explicit_pads
from .refusals import fixed_shape

_PER_AXIS = ("kernel", "strides", "dilations", "pads_begin", "pads_end")
# A correction for a larger image is applied one axis at a time.
_LARGEST_PLANE = 1 << 20


def pooled_along(b: Builder, kind: type[ops.Pool], x: Port, axis: int, size: int, stride: int = 1) -> Port:
    """A pool over one axis of a tensor of any rank."""
    shape = list(fixed_shape(x))
    rows = b.reshape(x, [math.prod(shape[:axis]), shape[axis], 1, -1])
    window = kind(kernel=(size, 1), strides=(stride, 1), dilations=(1, 1), pads_begin=(0, 0), pads_end=(0, 0))
    shape[axis] = -1
    return b.reshape(b.apply(ChannelsLast(window=window), rows), shape)


def _is_plain(op: ops.Pool) -> bool:
    return len(op.kernel) == 2 and max(op.dilations) == 1


def _pool_by_axes(b: Builder, op: ops.Pool, x: Port) -> Port:
    """Padding counts as zeros in a mean. In a maximum, a cell of the same window stands in for it."""
    for axis, numbers in enumerate(zip(*(op.attributes[name] for name in _PER_AXIS), strict=True), 1):
        (size, stride, gap, before, after), length = numbers, fixed_shape(x)[axis]
        if isinstance(op, ops.AvgPool):
            begins, ends = ([pad * (at == axis) for at in range(x.rank)] for pad in (before, after))
            x = b.pad(x, begins, ends)
            length, before, after = length + before + after, 0, 0
        starts = np.arange(-before, length + after - (size - 1) * gap, stride)
        cells = starts[:, None] + np.arange(size) * gap
        inside = (cells >= 0) & (cells < length)
        if not inside.any(1).all():
            raise UnsupportedError("a window holds only padding, whose maximum SeeDot has no number for")
        if gap > 1:
            substitutes = np.take_along_axis(cells, inside.argmax(1)[:, None], 1)
            x, stride = b.gather(x, np.where(inside, cells, substitutes).ravel(), axis), size
        else:
            x = b.gather(x, np.arange(-before, length + after).clip(0, length - 1), axis)
        x = pooled_along(b, type(op), x, axis, size, stride) if max(size, stride) > 1 else x
    return x


def _is_never_negative(x: Port) -> bool:
    pending, seen = [x], set()
    while pending:
        if (port := pending.pop()) in seen:
            continue
        seen.add(port)
        op = port.op.window if isinstance(port.op, ChannelsLast) else port.op
        if isinstance(op, ops.Concat | ops.Pool | ops.Transpose):
            pending += port.node.inputs
        elif not (isinstance(op, ops.Relu | ops.Sigmoid) or (isinstance(op, ops.Clamp) and op.low >= 0)):
            return False
    return True


def _max_pool(b: Builder, op: ops.MaxPool, x: Port, *, zeros_are_harmless: bool) -> Port:
    """The result is channels-last."""
    op, x = with_explicit_pads(op, x, op.kernel), b.move_axis(x, 1, -1)
    if not _is_plain(op) or np.greater_equal([op.pads_begin, op.pads_end], op.kernel).any():
        return _pool_by_axes(b, op, x)
    if not zeros_are_harmless and any(op.pads_begin + op.pads_end):
        x = b.pad(x, [0, *op.pads_begin, 0], [0, *op.pads_end, 0], mode="edge")
        op = op.replace(pads_begin=(0, 0), pads_end=(0, 0))
    return b.apply(ChannelsLast(window=op), x)


class PoolBeforeRelu(BackReplacementPattern):
    """MaxPool(Relu(x)) -> Relu(MaxPool(x)), channels-last. That takes fewer secure comparisons."""

    pattern = p.op(ops.MaxPool, p.op(ops.Relu, p.any("x")), name="pool")

    def rewrite(self, b: Builder, m: Match) -> Port:
        return b.move_axis(b.relu(_max_pool(b, m.op("pool", ops.MaxPool), m.x, zeros_are_harmless=True)), -1, 1)


class MaxPoolToChannelsLast(BackReplacementPattern):
    """MaxPool(x) -> a channels-last one. Where x may be negative, its edge is repeated in place of the padding."""

    pattern = p.op(ops.MaxPool, p.any("x"), name="pool")

    def rewrite(self, b: Builder, m: Match) -> Port:
        pooled = _max_pool(b, m.op("pool", ops.MaxPool), m.x, zeros_are_harmless=_is_never_negative(m.x))
        return b.move_axis(pooled, -1, 1)


def _shares_inside(op: ops.AvgPool, sizes: Ints) -> Iterator[Array]:
    """For each axis, the share of each window that is not padding, shaped to broadcast channels-last."""
    for axis, (size, stride, gap, before, after) in enumerate(
        zip(*(op.attributes[name] for name in _PER_AXIS), strict=True)
    ):
        starts = np.arange(-before, sizes[axis] + after - (size - 1) * gap, stride)
        first, last = np.maximum(-(starts // gap), 0), np.minimum((sizes[axis] - 1 - starts) // gap, size - 1)
        yield (np.maximum(last - first + 1, 0) / size).reshape(
            [-1 if at == axis + 1 else 1 for at in range(len(sizes) + 2)]
        )


class AvgPoolToChannelsLast(BackReplacementPattern):
    """AvgPool(x) -> a channels-last one that divides by the whole window, times a correction at the borders."""

    pattern = p.op(ops.AvgPool, p.any("x"), name="pool")

    def rewrite(self, b: Builder, m: Match) -> Port:
        op = m.op("pool", ops.AvgPool)
        whole, x = with_explicit_pads(op, m.x, op.kernel).replace(count_padding=True), b.move_axis(m.x, 1, -1)
        y = b.apply(ChannelsLast(window=whole), x) if _is_plain(op) else _pool_by_axes(b, whole, x)
        if not op.count_padding and any(whole.pads_begin + whole.pads_end):
            shares = list(_shares_inside(whole, fixed_shape(m.x)[2:]))
            is_small = math.prod(share.size for share in shares) <= _LARGEST_PLANE
            for divisor in [functools.reduce(np.multiply, shares)] if is_small else shares:
                y = y / divisor
        return b.move_axis(y, -1, 1)
