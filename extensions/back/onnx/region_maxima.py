"""MaxRoiPool, which OpenCV lacks, as look-ups in a table of running maxima.

Along an axis, the table holds the maximum of every run of 1, 3, 7, 15, ... cells. Two runs of one of these lengths
cover any bin, so the maximum of a bin of an image is that of four entries.
"""

from __future__ import annotations

import functools
import itertools
import math

import numpy as np

from mo.plugin import BackReplacementPattern, Builder, Match, Port, Skip, boxes, ops, p

from .detection_pooling import MaxRoiPool

# Up to here, ONNX Runtime takes no longer over the table than over MaxRoiPool.
_MAX_ENTRIES_PER_BIN = 4
# A table of so many values takes some microseconds, however few regions read it.
_SMALL_TABLE = 2**15


class _Runs:
    """The table's layout along an axis of `size` cells, and one more that is zero, for empty bins to read."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.lengths = [1]
        while 2 * self.lengths[-1] < size:
            self.lengths.append(2 * self.lengths[-1] + 1)
        self.counts = [size + 2 - length for length in self.lengths]
        self.entries = sum(self.counts)

    def maxima(self, b: Builder, x: Port, axis: int) -> Port:
        levels = [x]
        for shorter, count in zip(self.lengths, self.counts[1:], strict=False):
            starts = (0, (shorter + 1) // 2, shorter + 1)
            thirds = [b.slice(levels[-1], [axis], [start], [start + count]) for start in starts]
            levels.append(functools.reduce(b.maximum, thirds))
        return b.concat(levels, axis)

    def covering(self, b: Builder, low: Port, high: Port, bins: int) -> list[Port]:
        """Twice [n, bins]: the entries that cover each bin of regions from cell `low` to cell `high`, each [n, 1]."""
        width = b.maximum(high - low + 1, 1) / boxes.exact(b, bins)
        first = b.apply(ops.Floor(), boxes.exact(b, np.arange(bins)) * width) + low
        stop = b.apply(ops.Ceiling(), boxes.exact(b, np.arange(1, bins + 1)) * width) + low
        first, stop = (b.convert(b.clamp(edge, 0, self.size), np.int64) for edge in (first, stop))
        cells = stop - first
        # For each number of cells, the longest run that fits.
        level = np.maximum(np.searchsorted(self.lengths, np.arange(self.size + 1), "right") - 1, 0)
        offset = b.gather(b.constant(np.cumsum([0, *self.counts])[level]), cells)
        length = b.gather(b.constant(np.array(self.lengths)[level]), cells)
        is_empty = b.elementwise(ops.Equal(), cells, 0)
        return [b.select(is_empty, self.size, offset + start) for start in (first, stop - length)]


class MaxRoiPoolToGathers(BackReplacementPattern):
    """MaxRoiPool of many regions -> the maximum of four Gathers from a table of running maxima, which OpenCV runs."""

    pattern = p.op(MaxRoiPool, p.any("x"), p.any("regions"), name="pooled")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, shape, count = m.op("pooled", MaxRoiPool).pooling, m.x.type.static_shape, m.regions.shape[0]
        if shape is None or not isinstance(count, int):
            return Skip("the size of the images or the number of regions is not fixed")
        batch, channels, height, width = shape
        rows, columns = _Runs(height), _Runs(width)
        entries = batch * rows.entries * columns.entries
        if entries > _MAX_ENTRIES_PER_BIN * count * math.prod(op.size) and entries * channels > _SMALL_TABLE:
            return Skip("for so few regions, the table would be slower")
        padded = b.pad(b.transpose(m.x, (0, 2, 3, 1)), [0, 0, 0, 0], [0, 1, 1, 0])
        table = b.reshape(columns.maxima(b, rows.maxima(b, padded, 1), 2), [-1, channels])

        image, corners = b.split(m.regions, 1, [1, 4])
        corners = b.apply(ops.Round(half_to_even=False), corners * boxes.exact(b, op.spatial_scale))
        left, top, right, bottom = b.split(corners, 1, 4)
        first_row = b.convert(image, np.int64) * rows.entries
        down = [
            b.unsqueeze((first_row + at) * columns.entries, [2]) for at in rows.covering(b, top, bottom, op.size[0])
        ]
        across = [b.unsqueeze(at, [1]) for at in columns.covering(b, left, right, op.size[1])]
        parts = [b.gather(table, row + column) for row, column in itertools.product(down, across)]
        return b.transpose(functools.reduce(b.maximum, parts), (0, 3, 1, 2))
