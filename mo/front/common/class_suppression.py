"""The steps of PaddlePaddle's suppressions, which IR has too: each class's candidates, their decay, and the list."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from mo import ops
from mo.builder import Builder, boxes
from mo.errors import ModelError, UnsupportedError
from mo.front.common.boxes import LOWEST
from mo.front.common.sorting import set_positions, sorting_order
from mo.graph.graph import Port
from mo.graph.types import F32, I64, DType

Order: TypeAlias = Literal["classid", "score", "none"]


class Candidates(NamedTuple):
    """[batch, classes, n], best first. The corners have one more axis, and the numbers are what the layer reports."""

    corners: Port
    scores: Port
    numbers: Port
    kept: Port


def _both(b: Builder, first: Port, second: Port) -> Port:
    return b.apply(ops.LogicalAnd(), first, second)


def _best(b: Builder, scores: Port, eligible: Port, limit: int, background: int) -> tuple[Port, Port, Port]:
    """The best eligible scores of each class, their positions, and which of them are real."""
    if limit == 0:
        raise UnsupportedError("an nms_top_k of 0 is not supported")
    is_object = b.unsqueeze(b.elementwise(ops.NotEqual(), b.range(0, b.size_of(scores, 1)), background), [1])
    best, order = boxes.best_first(b, b.select(_both(b, eligible, is_object), scores, LOWEST), limit)
    return best, order, b.elementwise(ops.Greater(), best, LOWEST)


def of_shared_boxes(b: Builder, corners: Port, scores: Port, eligible: Port, limit: int, background: int) -> Candidates:
    """Boxes [batch, n, 4] serve all the classes of scores [batch, classes, n]."""
    if corners.rank != 3 or scores.rank != 3:
        raise ModelError(f"the boxes {corners.type} do not fit the scores {scores.type}")
    best, order, kept = _best(b, scores, eligible, limit, background)
    numbers = order + b.unsqueeze(b.range(0, b.size_of(scores, 0)) * b.size_of(scores, 2), [1, 2])
    return Candidates(b.gather(b.reshape(corners, [-1, 4]), numbers), best, numbers, kept)


def of_own_boxes(
    b: Builder, corners: Port, scores: Port, eligible: Port, counts: Port, limit: int, background: int
) -> Candidates:
    """Boxes [classes, n, 4] and scores [classes, n] hold the images one after the other, `counts` of each."""
    if corners.rank != 3 or counts.rank != 1:
        raise ModelError(f"the boxes {corners.type} and their counts {counts.type} do not fit {scores.type}")
    counts = b.unsqueeze(b.convert(counts, I64), [1, 2])
    ends, places = b.apply(ops.CumSum(axis=0), counts), b.range(0, b.size_of(scores, 1))
    is_own = _both(b, b.apply(ops.GreaterEqual(), places, ends - counts), b.apply(ops.Less(), places, ends))
    best, order, kept = _best(b, b.unsqueeze(scores, [0]), _both(b, eligible, is_own), limit, background)
    classes = b.size_of(scores, 0)
    numbers = order * classes + b.unsqueeze(b.range(0, classes), [1])
    return Candidates(b.gather(b.reshape(b.transpose(corners, (1, 0, 2)), [-1, 4]), numbers), best, numbers, kept)


def listed(b: Builder, found: Candidates, limit: int, order: Order, across_batch: bool, dtype: DType) -> list[Port]:
    """Rows of (class, score, box), the numbers of their boxes, and how many each image has."""
    classes, width = b.size_of(found.scores, 1), b.size_of(found.scores, 2)
    scores = b.select(found.kept, found.scores, LOWEST)
    best, places = boxes.best_first(b, b.reshape(scores, [0, -1], special_zero=True), limit)
    is_real = b.elementwise(ops.Greater(), best, LOWEST if limit else np.finfo(F32).max)
    places = places + b.unsqueeze(b.range(0, b.size_of(scores, 0)) * classes * width, [1])
    places, scores = b.reshape(places, [-1]), b.reshape(scores, [-1])
    # The order is settled while the sizes are still independent of the data.
    rows = b.range(0, b.size_of(places, 0))
    if order == "classid":
        groups = places // width
        rows = sorting_order(b, b.apply(ops.FloorMod(), groups, classes) if across_batch else groups)
    elif order == "score" and across_batch:
        rows = sorting_order(b, -b.gather(scores, places))
    places = b.gather(b.gather(places, rows), set_positions(b, b.gather(b.reshape(is_real, [-1]), rows)))
    labels = b.convert(b.apply(ops.FloorMod(), places // width, classes), F32)
    heads = b.stack([labels, b.gather(scores, places)], 1)
    return [
        b.concat([heads, b.gather(b.reshape(found.corners, [-1, 4]), places)], 1),
        b.convert(b.gather(b.reshape(found.numbers, [-1, 1]), places), dtype),
        b.reduce(ops.ReduceSum, b.convert(is_real, dtype), [1]),
    ]


def overlaps_of(b: Builder, corners: Port, margin: int) -> Port:
    """[..., n, 4] -> [..., n, n]: the IoU of each pair. `margin` is what a side counts beyond its length."""
    left, top, right, bottom = b.split(corners, -1, 4)

    def shared(low: Port, high: Port) -> Port:
        length = b.minimum(high, b.move_axis(high, -1, -2)) - b.maximum(low, b.move_axis(low, -1, -2))
        return b.select(b.elementwise(ops.Less(), length, 0), 0, length + margin)

    common = shared(left, right) * shared(top, bottom)
    areas = (right - left + margin) * (bottom - top + margin)
    return common / b.maximum(areas + b.move_axis(areas, -1, -2) - common, boxes.exact(b, np.finfo(F32).tiny))


def decayed(
    b: Builder, found: Candidates, gaussian_sigma: float | None, post_threshold: float, *, normalized: bool
) -> Candidates:
    """Each score decays by its overlap with better boxes, less so where those are overlapped themselves.

    Without a `gaussian_sigma` the decay is linear.
    """
    ranks = b.range(0, b.size_of(found.scores, 2))
    is_better = b.apply(ops.Less(), ranks, b.unsqueeze(ranks, [1]))
    overlaps = b.select(is_better, overlaps_of(b, found.corners, 0 if normalized else 1), 0)
    own = b.unsqueeze(b.reduce(ops.ReduceMax, overlaps, [3]), [2])
    if gaussian_sigma is None:
        decays = (1 - overlaps) / b.maximum(1 - own, boxes.exact(b, 1e-10))
    else:
        decays = b.apply(ops.Exp(), (own * own - overlaps * overlaps) * boxes.exact(b, gaussian_sigma))
    scores = found.scores * b.reduce(ops.ReduceMin, b.select(is_better, decays, 1), [3])
    kept = _both(b, found.kept, b.apply(ops.Greater(), scores, boxes.exact(b, post_threshold)))
    return found._replace(scores=scores, kept=kept)
