"""Ops that need the position of each cell of each window."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.builder.windows import WindowOptions, window_attributes
from mo.errors import ModelError, UnknownRankError, UnsupportedError
from mo.front.common.reshaping import element_count
from mo.graph.graph import Port
from mo.graph.tensors import checked_shape
from mo.graph.types import F32, I64, SMALL, Ints


def fixed_sizes(x: Port, purpose: str) -> Ints:
    """The sizes of the spatial axes."""
    sizes = x.type.with_shape(x.shape[2:]).static_shape
    if sizes is None:
        raise UnknownRankError(f"{purpose} needs fixed spatial sizes, but has {x.type}")
    return sizes


def window_coordinates(b: Builder, counts: Port, kernel: Ints, window: WindowOptions) -> list[Port]:
    """For each axis, [cells, windows]: where each cell of each window lies. `counts` are the windows on each axis."""
    rank = len(kernel)
    cells = np.indices(checked_shape(kernel, stored=False)).reshape(rank, -1, 1)
    coordinates = []
    for axis in range(rank):
        starts = b.range(0, b.gather(counts, axis)) * window["strides"][axis] - window["pads_begin"][axis]
        everywhere = b.reshape(b.broadcast(b.along_axis(starts, axis, rank), counts), [-1])
        coordinates.append(everywhere + cells[axis] * window["dilations"][axis])
    return coordinates


def flat_positions(b: Builder, coordinates: Sequence[Port], sizes: Sequence[Port]) -> tuple[Port, Port]:
    """Row-major positions, moved into the image where they lie in its padding, and whether they were inside."""
    flat, inside = b.constant(0, I64), b.constant(True)
    for wanted, size in zip(coordinates, sizes, strict=True):
        nearest = b.minimum(b.relu(wanted), size - 1)
        flat, inside = flat * size + nearest, b.apply(ops.LogicalAnd(), inside, b.apply(ops.Equal(), wanted, nearest))
    return flat, inside


def _first_maxima(b: Builder, x: Port, pooled: Port, kernel: Ints, window: WindowOptions) -> Port:
    """[planes, windows]: where in its plane each window first holds its maximum."""
    spatial = range(2, x.rank)
    coordinates = window_coordinates(b, b.shape_of(pooled, spatial), kernel, window)
    sizes, plane = [b.size_of(x, axis) for axis in spatial], element_count(b, x, spatial)
    flat, inside = flat_positions(b, coordinates, sizes)
    values = b.gather(b.reshape(x, [-1, plane]), flat, 1)
    wins = b.apply(ops.Equal(), values, b.reshape(pooled, [-1, 1, b.size_of(flat, 1)]))
    # Cells come in row-major order, so the first winner has the lowest position.
    return b.reduce(ops.ReduceMin, b.select(b.apply(ops.LogicalAnd(), wins, inside), flat, plane - 1), [1])


def max_positions_in_planes(b: Builder, pooled: Port) -> Port:
    """For the result of a MaxPool with explicit pads: where in its plane of the input each maximum lies."""
    pool = pooled.op
    assert isinstance(pool, ops.MaxPool)
    window = WindowOptions(strides=pool.strides, dilations=pool.dilations, pads_begin=pool.pads_begin)
    return b.reshape(_first_maxima(b, pooled.node.inputs[0], pooled, pool.kernel, window), b.shape_of(pooled))


def max_positions(
    b: Builder, x: Port, pooled: Port, kernel: Ints, window: WindowOptions, *, column_major: bool
) -> Port:
    """Where in the flattened x each window first holds its maximum."""
    first, plane = _first_maxima(b, x, pooled, kernel, window), element_count(b, x, range(2, x.rank))
    if column_major:
        sizes = [b.size_of(x, axis) for axis in range(2, x.rank)]
        numbered = b.reshape(b.range(0, plane), sizes[::-1])
        first = b.gather(b.reshape(b.transpose(numbered, range(len(sizes))[::-1]), [-1]), first)
    return b.reshape(first + b.unsqueeze(b.range(0, b.size_of(first, 0)) * plane, [1]), b.shape_of(pooled))


def with_explicit_pads(x: Port, kernel: Ints, window: WindowOptions, purpose: str) -> WindowOptions:
    if window["padding"] == "explicit":
        return window
    margins = ops.Window(**window_attributes(len(kernel), window)).pads(
        fixed_sizes(x, f"{purpose} and automatic padding"), kernel
    )
    assert margins is not None
    return window | WindowOptions(padding="explicit", pads_begin=margins[0], pads_end=margins[1])


def deformed_convolution(
    b: Builder,
    x: Port,
    weights: Port,
    offsets: Port,
    mask: Port | None,
    window: WindowOptions,
    group: int,
    offset_group: int,
    *,
    fades: bool = True,
) -> Port:
    """Samples the pixel under every cell of every window, and convolves those with a kernel of size 1.

    The image `fades` to zero around its edges. Else it starts abruptly, and its last pixels last for one more step.
    """
    if (x.rank, weights.rank, offsets.rank) != (4, 4, 4):
        raise UnsupportedError(f"a deformable convolution takes images with two spatial axes, not {x.type}")
    kernel, counts = fixed_sizes(weights, "a deformable convolution"), b.shape_of(offsets, [2, 3])
    cells, images, sizes = math.prod(kernel), b.size_of(x, 0) * offset_group, b.shape_of(x, [2, 3])
    regular = window_coordinates(b, counts, kernel, window)
    moved = b.transpose(b.reshape(offsets, [images, cells, 2, -1]), (0, 1, 3, 2))
    positions = b.convert(moved, F32) + b.convert(b.stack(regular, 2), F32)
    grid = b.gather((2 * positions + 1) / b.convert(sizes, F32) - 1, [1, 0], 3)
    planes = b.reshape(b.convert(x, F32), [images, -1, sizes])
    samples = b.apply(ops.GridSample(padding="zeros" if fades else "border"), planes, grid)
    if not fades:
        tests = b.elementwise(ops.GreaterEqual(), positions, 0), b.apply(ops.Less(), positions, b.convert(sizes, F32))
        inside = b.reduce(ops.ReduceMin, b.convert(b.apply(ops.LogicalAnd(), *tests), F32), [3])
        samples = samples * b.unsqueeze(inside, [1])
    samples = b.convert(samples, x.dtype)
    if mask is not None:
        samples = samples * b.reshape(mask, [images, 1, cells, -1])
    columns = b.reshape(samples, [b.size_of(x, 0), b.size_of(weights, 1) * (group * cells), counts])
    pointwise = b.reshape(weights, [0, -1, 1, 1], special_zero=True)
    return b.convolution(columns, pointwise, groups=group)


def unfolded(b: Builder, x: Port, kernel: Ints, strides: Ints, dilations: Ints, pads: Ints) -> Port:
    """[batch, channels, cell of the window, output positions...]"""
    if min(*kernel, *strides, *dilations) < 1 or math.prod(kernel) > SMALL:
        raise UnsupportedError(f"a window of {kernel} with strides {strides} cannot be unfolded")
    padded, taps = b.pad(x, (0, 0, *pads), (0, 0, *pads)), []
    for cell in itertools.product(*map(range, kernel)):
        starts = [at * gap for at, gap in zip(cell, dilations, strict=True)]
        stops = [(at + 1 - size) * gap or ops.END for at, size, gap in zip(cell, kernel, dilations, strict=True)]
        taps.append(b.slice(padded, range(2, x.rank), starts, stops, strides))
    return b.stack(taps, 2)


def patches(b: Builder, x: Port, kernel: Ints, steps: Ints, gaps: Ints, padding: ops.Padding) -> Port:
    """Each window of a channels-last image, laid along the channels by row, column and channel."""
    if min(kernel + steps + gaps) < 1 or x.rank != 4:
        raise ModelError(f"the window does not fit {x.type}")
    for axis in (2, 1):
        size, step, gap = kernel[axis - 1], steps[axis - 1], gaps[axis - 1]
        span, length = (size - 1) * gap + 1, b.size_of(x, axis)
        if padding != "explicit":
            total = b.maximum((length - 1) // step * step + span - length, 0)
            before = total // 2 if padding == "same_upper" else total - total // 2
            pads = ([pad if at == axis else 0 for at in range(x.rank)] for pad in (before, total - before))
            x, length = b.pad(x, next(pads), next(pads)), length + total
        x = b.gather(x, b.unsqueeze(b.range(0, length - span + 1, step), [1]) + range(0, span, gap), axis)
    return b.reshape(b.transpose(x, (0, 1, 3, 2, 4, 5)), (0, 0, 0, -1), special_zero=True)


def bin_means(b: Builder, size: Port, count: int | Port) -> Port:
    """[count, size]: each row averages the cells that its share of the axis touches."""
    starts, cells = b.unsqueeze(b.range(0, count) * size, [1]), b.range(0, size) * count
    inside = b.apply(
        ops.LogicalAnd(), b.apply(ops.Greater(), cells + count, starts), b.apply(ops.Less(), cells, starts + size)
    )
    weights = b.convert(inside, F32)
    return weights / b.reduce(ops.ReduceSum, weights, [1], keep_dims=True)
