"""Formulas that object detectors share. A box is (x1, y1, x2, y2) along the last axis."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.graph.graph import Operand, Port
from mo.graph.types import F32


def exact(b: Builder, values: Operand) -> Port:
    """Geometry, which is never stored as FP16."""
    return b.constant(values, F32, precise=True)


def positions(b: Builder, count: Operand) -> Port:
    """0.0, 1.0, ... below an integer."""
    return b.convert(b.range(0, count), F32)


def extent(b: Builder, image: Port) -> Port:
    """(width, height, width, height) of a channels-first tensor."""
    return b.convert(b.shape_of(image, [3, 2, 3, 2]), F32)


def cells(b: Builder, features: Port) -> Port:
    """[height * width, 1, 4]: (column, row, column, row) of each cell, ready to broadcast against its anchors."""
    return grid_cells(b, b.size_of(features, 2), b.size_of(features, 3))


def grid_cells(b: Builder, height: Port, width: Port) -> Port:
    """Like `cells`, from two integer sizes."""
    columns = b.reshape(positions(b, width), [1, -1, 1]) * exact(b, [1, 0, 1, 0])
    rows = b.reshape(positions(b, height), [-1, 1, 1]) * exact(b, [0, 1, 0, 1])
    return b.reshape(rows + columns, [-1, 1, 4])


def around(b: Builder, centres: Port, sizes: Port) -> Port:
    """Boxes from their (x, y) centres and (width, height) sizes."""
    halves = sizes * 0.5
    return b.concat([centres - halves, centres + halves], -1)


def shifted(b: Builder, boxes: Port, deltas: Port) -> Port:
    """Boxes moved by fractions of their sizes and scaled by exponentials."""
    (low, high), (move, growth) = b.split(boxes, -1, 2), b.split(deltas, -1, 2)
    sizes = high - low
    return around(b, (low + high) * 0.5 + move * sizes, b.apply(ops.Exp(), growth) * sizes)


def best_first(b: Builder, scores: Port, limit: int = -1) -> tuple[Port, Port]:
    """The `limit` highest values along the last axis, or all if it is not positive, and their positions."""
    count = b.size_of(scores, -1)
    values, order = b.apply_all(ops.TopK(axis=scores.rank - 1), scores, b.minimum(count, limit) if limit > 0 else count)
    return values, order


def chosen_first(b: Builder, chosen: Port, limit: int = -1) -> tuple[Port, Port]:
    """Like `best_first` for booleans: the true ones come first, in their order."""
    count = b.size_of(chosen, -1)
    ranks, order = best_first(b, b.select(chosen, b.convert(count, F32) - positions(b, count), 0), limit)
    return b.elementwise(ops.Greater(), ranks, 0), order


def numbered(b: Builder, rows: Port) -> Port:
    """[batch, n, width] with the number of its image in front of each row."""
    images = b.reshape(positions(b, b.size_of(rows, 0)), [-1, 1, 1])
    return b.concat([b.broadcast(images, [1, b.size_of(rows, 1), 1]), rows], 2)


def survivors(b: Builder, boxes: Port, eligible: Port, threshold: float, limit: int = -1) -> Port:
    """Which boxes no earlier surviving box of their class overlaps by more than `threshold`, up to a positive `limit`.

    `boxes` are [batch, n, 4]. `eligible` and the result are boolean [batch, classes, n], so no size depends on data.
    """
    count = b.size_of(boxes, 1)
    low, high = b.split(boxes, -1, 2)
    # Ranks stand in for the scores, since runtimes break ties in different ways.
    ranks = b.select(eligible, b.convert(count, F32) - positions(b, count), 0)
    # A box that is inside out is empty here, where the op would swap its corners.
    proper = b.concat([low, b.maximum(low, high)], -1)
    most = limit if limit > 0 else count
    rows, _ = b.apply_all(ops.NonMaxSuppression(), proper, ranks, most, exact(b, threshold), exact(b, 0.5))
    marks = b.apply(ops.ScatterND(), ranks, rows, b.fill(b.shape_of(rows, [0]), -1, np.float32))
    return b.elementwise(ops.Less(), marks, 0)


def reorganized(b: Builder, x: Port, stride: int) -> Port:
    """Darknet reads its input as if that had fewer, larger planes, so this is not a plain space-to-depth."""
    multiples = zip(x.shape[1:], (stride**2, stride, stride), strict=False)
    if x.rank != 4 or stride < 1 or any(isinstance(size, int) and size % step for size, step in multiples):
        raise ModelError(f"a stride of {stride} does not fit {x.type}")
    plane = b.shape_of(x, [2, 3])
    spread = b.reshape(x, [0, -1, plane * stride], special_zero=True)
    return b.reshape(b.apply(ops.SpaceToDepth(block=stride), spread), [0, -1, plane // stride], special_zero=True)
