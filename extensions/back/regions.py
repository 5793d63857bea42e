"""Pooling over regions in simpler ops."""

from __future__ import annotations

import numpy as np

from mo.plugin import Builder, Port, boxes, ops


def before_end(b: Builder, regions: Port) -> Port:
    """[n, 1]: whether a region comes before the first whose image is -1."""
    ends = b.convert(b.elementwise(ops.Equal(), b.gather(regions, [0], 1), -1), np.float32)
    return b.elementwise(ops.Equal(), b.apply(ops.CumSum(axis=0), ends), 0)


def _bin_weights(b: Builder, start: Port, end: Port, bins: int, cells: Port) -> Port:
    """[n, bins, cells]: each cell's share in the mean of a bin, along one axis. `start` and `end` are [n, 1]."""
    width = b.maximum(end - start, boxes.exact(b, 0.1)) / boxes.exact(b, bins)
    edges = b.unsqueeze(boxes.exact(b, np.arange(bins + 1)) * width + start, [2])
    first = b.apply(ops.Floor(), b.slice(edges, [1], [0], [-1]))
    stop = b.apply(ops.Ceiling(), b.slice(edges, [1], [1], [ops.END]))
    places = boxes.positions(b, cells)
    inside = b.apply(ops.LogicalAnd(), b.apply(ops.GreaterEqual(), places, first), b.apply(ops.Less(), places, stop))
    weights = b.convert(inside, np.float32)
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
