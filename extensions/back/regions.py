"""Pooling over regions in simpler ops."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mo.plugin import Builder, Port, boxes, ops

_LONGEST_EXACT = 1024


def before_end(b: Builder, regions: Port) -> Port:
    """[n, 1]: whether a region comes before the first whose image is -1."""
    ends = b.convert(b.elementwise(ops.Equal(), b.gather(regions, [0], 1), -1), np.float32)
    return b.elementwise(ops.Equal(), b.apply(ops.CumSum(axis=0), ends), 0)


def _is_in_bin(b: Builder, places: Port, edges: Port) -> Port:
    """[n, bins, places], from the edges [n, bins + 1]."""
    edges = b.unsqueeze(edges, [2])
    first = b.apply(ops.Floor(), b.slice(edges, [1], [0], [-1]))
    stop = b.apply(ops.Ceiling(), b.slice(edges, [1], [1], [ops.END]))
    return b.apply(ops.LogicalAnd(), b.apply(ops.GreaterEqual(), places, first), b.apply(ops.Less(), places, stop))


def _bin_weights(b: Builder, start: Port, end: Port, bins: int, cells: Port) -> Port:
    """[n, bins, cells]: each cell's share in the mean of a bin, along one axis. `start` and `end` are [n, 1]."""
    width = b.maximum(end - start, boxes.exact(b, 0.1)) / boxes.exact(b, bins)
    edges = boxes.exact(b, np.arange(bins + 1)) * width + start
    weights = b.convert(_is_in_bin(b, boxes.positions(b, cells), edges), np.float32)
    return weights / b.maximum(b.reduce(ops.ReduceSum, weights, [2], keep_dims=True), 1)


def position_sensitive_means(b: Builder, op: ops.PSROIPooling, images: Port, regions: Port) -> Port:
    """Two matrix products, which average over each bin's rows and then its columns."""
    x, regions, side = b.convert(images, np.float32), b.convert(regions, np.float32), op.group_size
    batch, height, width = (b.size_of(x, axis) for axis in (0, 2, 3))
    image, corners = b.split(regions, 1, [1, 4])
    corners = b.apply(ops.Round(half_to_even=False), corners) + boxes.exact(b, [0, 0, 1, 1])
    left, top, right, bottom = b.split(corners * boxes.exact(b, op.spatial_scale), 1, 4)
    # The images lie one below another, and a region has no weight in the rows of the others.
    is_own = b.apply(ops.Equal(), b.select(before_end(b, regions), image, -1), boxes.positions(b, batch))
    rows = b.unsqueeze(_bin_weights(b, top, bottom, side, height), [2])
    rows = b.select(b.unsqueeze(is_own, [1, 3]), rows, 0)
    rows = b.move_axis(b.reshape(rows, [-1, side, batch * height]), 1, 0)
    maps = b.reshape(x, [batch, op.output_dim, side, side, height, width])
    maps = b.reshape(b.transpose(maps, (2, 0, 4, 3, 1, 5)), [side, batch * height, -1])
    strips = b.reshape(b.matmul(rows, maps), [side, -1, side, op.output_dim, width])
    columns = b.unsqueeze(_bin_weights(b, left, right, side, width), [3])
    return b.convert(b.transpose(b.squeeze(b.matmul(strips, columns), [4]), (1, 3, 0, 2)), images.dtype)


def _bin_cells(b: Builder, low: Port, high: Port, bins: int, cells: Port) -> Port:
    """[n, bins, cells]: whether a cell is in a bin of the regions from cell `low` to cell `high`, each [n, 1]."""
    length = b.maximum(high - low + 1, 1)
    # The last bit of a width moves edges, and a runtime may divide by the reciprocal.
    widths = boxes.exact(b, np.arange(_LONGEST_EXACT + 1, dtype=np.float32) / np.float32(bins))
    listed = b.gather(widths, b.convert(b.minimum(length, _LONGEST_EXACT), np.int64))
    width = b.select(b.elementwise(ops.Greater(), length, _LONGEST_EXACT), length / bins, listed)
    places = boxes.positions(b, cells) - b.unsqueeze(low, [2])
    return _is_in_bin(b, places, boxes.exact(b, np.arange(bins + 1)) * width)


def maxima_by_region(b: Builder, op: ops.ROIPooling, images: Port, regions: Port) -> Port:
    """A Loop over the regions, which takes the maximum of each bin's rows and then of its columns."""
    x, regions = b.convert(images, np.float32), b.convert(regions, np.float32)
    image, corners = b.split(regions, 1, [1, 4])
    corners = b.apply(ops.Round(half_to_even=False), corners * boxes.exact(b, op.spatial_scale))
    left, top, right, bottom = b.split(corners, 1, 4)
    rows = _bin_cells(b, top, bottom, op.size[0], b.size_of(x, 2))
    columns = _bin_cells(b, left, right, op.size[1], b.size_of(x, 3))
    is_real = before_end(b, regions)
    samples = b.convert(b.select(is_real, image, 0), np.int64)
    lowest = boxes.exact(b, np.finfo(np.float32).min)

    def pool(at: Port, _: Sequence[Port]) -> tuple[bool, Sequence[Port], Sequence[Port]]:
        cells = b.move_axis(b.gather(x, b.gather(samples, at)), 0, 1)
        strips = b.reduce(ops.ReduceMax, b.select(b.unsqueeze(b.gather(rows, at), [2]), cells, lowest), [2])
        spread = b.select(b.gather(columns, at), b.unsqueeze(strips, [2]), lowest)
        return True, [], [b.reduce(ops.ReduceMax, spread, [3])]

    (maxima,) = b.loop(b.size_of(regions, 0), True, [], pool)
    has_cells = b.apply(ops.LogicalAnd(), b.unsqueeze(is_real, [2, 3]), b.apply(ops.Greater(), maxima, lowest))
    return b.convert(b.select(has_cells, maxima, 0), images.dtype)
