"""ONNX's RoiAlign in max mode. It takes the largest weighted corner, where the core op takes the largest sample."""

from __future__ import annotations

from mo import ops
from mo.builder import Builder
from mo.builder.boxes import positions
from mo.graph.graph import Port
from mo.graph.types import F32, I64


def largest_corners(b: Builder, op: ops.RoiAlign, x: Port, boxes: Port, samples: Port) -> Port:
    """No weight is negative, so the maximum can be taken over the rows first and over the columns then."""
    op.infer(x.type, boxes.type, samples.type)
    corners = b.convert(boxes, F32) * b.constant(op.scale, F32, precise=True) - (0.5 if op.aligned else 0)
    left, top, right, bottom = b.split(b.unsqueeze(corners, [2]), 1, 4)
    height, width = b.size_of(x, 2), b.size_of(x, 3)
    rows, row_weights = _taps(b, op, top, bottom, op.size[0], height)
    columns, column_weights = _taps(b, op, left, right, op.size[1], width)
    lines = b.reshape(b.transpose(b.convert(x, F32), (0, 2, 1, 3)), [-1, b.shape_of(x, [1, 3])])
    picked = b.gather(lines, rows + b.unsqueeze(b.convert(samples, I64), [1, 2]) * height)
    # [box, row of bins, channel, column of x]
    bands = b.reduce(ops.ReduceMax, picked * b.unsqueeze(row_weights, [3, 4]), [2])
    picked = b.gather(bands, columns, 3, batch_dims=1)
    bins = b.reduce(ops.ReduceMax, picked * b.unsqueeze(column_weights, [1, 2]), [4])
    return b.convert(b.transpose(bins, (0, 2, 1, 3)), x.dtype)


def _taps(b: Builder, op: ops.RoiAlign, start: Port, end: Port, bins: int, size: Port) -> tuple[Port, Port]:
    """[box, bin, tap]: the pixels that a bin reads along one axis, and their weights."""
    step = (end - start if op.aligned else b.maximum(end - start, 1)) / bins
    if op.sampling_ratio:
        counts, most = b.constant(op.sampling_ratio, F32), b.constant(op.sampling_ratio)
    else:
        counts = b.apply(ops.Ceiling(), step)
        most = b.convert(b.reduce(ops.ReduceMax, b.pad(b.reshape(counts, [-1]), [0], [1], 1)), I64)
    # A box with fewer samples than others repeats its last one.
    shares = (b.minimum(positions(b, most), counts - 1) + 0.5) / b.maximum(counts, 1)
    at, last = start + (b.unsqueeze(positions(b, bins), [1]) + shares) * step, b.convert(size - 1, F32)
    is_near = b.apply(ops.Equal(), at, b.minimum(b.maximum(at, -1), last + 1))
    counted = b.convert(b.apply(ops.LogicalAnd(), is_near, b.elementwise(ops.Greater(), counts, 0)), F32)
    at = b.minimum(b.relu(at), last)
    low = b.apply(ops.Floor(), at)
    pixels = b.concat([low, b.minimum(low + 1, last)], 2)
    return b.convert(pixels, I64), b.concat([(1 - (at - low)) * counted, (at - low) * counted], 2)
