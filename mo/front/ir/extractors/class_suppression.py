"""MatrixNms and MulticlassNms, which come from PaddlePaddle's detectors."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from mo import ops
from mo.builder import Builder, boxes
from mo.errors import ModelError, UnsupportedError
from mo.front.common.boxes import LOWEST
from mo.front.common.sorting import set_positions, sorting_order
from mo.front.extractors import extractor
from mo.front.ir.values import element_type
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32, I64, DType

_Order: TypeAlias = Literal["classid", "score", "none"]


class _Candidates(NamedTuple):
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


def _of_shared_boxes(
    b: Builder, corners: Port, scores: Port, eligible: Port, limit: int, background: int
) -> _Candidates:
    """Boxes [batch, n, 4] serve all the classes of scores [batch, classes, n]."""
    if corners.rank != 3 or scores.rank != 3:
        raise ModelError(f"the boxes {corners.type} do not fit the scores {scores.type}")
    best, order, kept = _best(b, scores, eligible, limit, background)
    numbers = order + b.unsqueeze(b.range(0, b.size_of(scores, 0)) * b.size_of(scores, 2), [1, 2])
    return _Candidates(b.gather(b.reshape(corners, [-1, 4]), numbers), best, numbers, kept)


def _of_own_boxes(
    b: Builder, corners: Port, scores: Port, eligible: Port, counts: Port, limit: int, background: int
) -> _Candidates:
    """Boxes [classes, n, 4] and scores [classes, n] hold the images one after the other, `counts` of each."""
    if corners.rank != 3 or counts.rank != 1:
        raise ModelError(f"the boxes {corners.type} and their counts {counts.type} do not fit {scores.type}")
    counts = b.unsqueeze(b.convert(counts, I64), [1, 2])
    ends, places = b.apply(ops.CumSum(axis=0), counts), b.range(0, b.size_of(scores, 1))
    is_own = _both(b, b.apply(ops.GreaterEqual(), places, ends - counts), b.apply(ops.Less(), places, ends))
    best, order, kept = _best(b, b.unsqueeze(scores, [0]), _both(b, eligible, is_own), limit, background)
    classes = b.size_of(scores, 0)
    numbers = order * classes + b.unsqueeze(b.range(0, classes), [1])
    return _Candidates(b.gather(b.reshape(b.transpose(corners, (1, 0, 2)), [-1, 4]), numbers), best, numbers, kept)


def _listed(b: Builder, found: _Candidates, limit: int, order: _Order, across_batch: bool, dtype: DType) -> list[Port]:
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


@extractor("ir", "MulticlassNms")
def multiclass_suppression(
    b: Builder,
    node: SourceNode,
    corners: Port,
    scores: Port,
    counts: Port | None = None,
    *,
    background_class: int = -1,
    iou_threshold: float = 0.0,
    keep_top_k: int = -1,
    nms_eta: float = 1.0,
    nms_top_k: int = -1,
    normalized: bool = True,
    output_type: Literal["i32", "i64"] = "i64",
    score_threshold: float = 0.0,
    sort_result_across_batch: bool = False,
    sort_result_type: _Order = "none",
) -> list[Port]:
    """A score that equals its threshold counts, and so does an overlap."""
    if nms_eta < 1 and iou_threshold > 0.5:
        raise UnsupportedError("adaptive suppression (nms_eta below 1) is not supported")
    dtype, corners, scores = corners.dtype, b.convert(corners, F32), b.convert(scores, F32)
    eligible = b.apply(ops.GreaterEqual(), scores, boxes.exact(b, score_threshold))
    if counts is not None and scores.rank == 2:
        found = _of_own_boxes(b, corners, scores, eligible, counts, nms_top_k, background_class)
    else:
        found = _of_shared_boxes(b, corners, scores, eligible, nms_top_k, background_class)
    width = b.size_of(found.scores, 2)
    extents = b.reshape(found.corners if normalized else found.corners + [0, 0, 1, 1], [-1, width, 4])
    threshold = float(np.nextafter(np.float32(iou_threshold), np.float32(0)))
    # Even boxes that are far apart reach a threshold of 0.
    most = -1 if iou_threshold > 0 else 1
    kept = boxes.survivors(b, extents, b.reshape(found.kept, [-1, 1, width]), min(threshold, 1), most)
    found = found._replace(kept=b.reshape(kept, b.shape_of(found.scores)))
    rows, *rest = _listed(b, found, keep_top_k, sort_result_type, sort_result_across_batch, element_type(output_type))
    return [b.convert(rows, dtype), *rest]


def _overlaps(b: Builder, corners: Port, margin: int) -> Port:
    """[..., n, 4] -> [..., n, n]: the IoU of each pair. `margin` is what a side counts beyond its length."""
    left, top, right, bottom = b.split(corners, -1, 4)

    def shared(low: Port, high: Port) -> Port:
        length = b.minimum(high, b.move_axis(high, -1, -2)) - b.maximum(low, b.move_axis(low, -1, -2))
        return b.select(b.elementwise(ops.Less(), length, 0), 0, length + margin)

    common = shared(left, right) * shared(top, bottom)
    areas = (right - left + margin) * (bottom - top + margin)
    return common / b.maximum(areas + b.move_axis(areas, -1, -2) - common, boxes.exact(b, np.finfo(F32).tiny))


@extractor("ir", "MatrixNms")
def matrix_suppression(
    b: Builder,
    node: SourceNode,
    corners: Port,
    scores: Port,
    *,
    background_class: int = -1,
    decay_function: Literal["linear", "gaussian"] = "linear",
    gaussian_sigma: float = 2.0,
    keep_top_k: int = -1,
    nms_top_k: int = -1,
    normalized: bool = True,
    output_type: Literal["i32", "i64"] = "i64",
    post_threshold: float = 0.0,
    score_threshold: float = 0.0,
    sort_result_across_batch: bool = False,
    sort_result_type: _Order = "none",
) -> list[Port]:
    """Each score decays by its overlap with better boxes, less so where those are overlapped themselves."""
    dtype, corners, scores = corners.dtype, b.convert(corners, F32), b.convert(scores, F32)
    eligible = b.apply(ops.Greater(), scores, boxes.exact(b, score_threshold))
    found = _of_shared_boxes(b, corners, scores, eligible, nms_top_k, background_class)
    ranks = b.range(0, b.size_of(found.scores, 2))
    is_better = b.apply(ops.Less(), ranks, b.unsqueeze(ranks, [1]))
    overlaps = b.select(is_better, _overlaps(b, found.corners, 0 if normalized else 1), 0)
    own = b.unsqueeze(b.reduce(ops.ReduceMax, overlaps, [3]), [2])
    if decay_function == "linear":
        decays = (1 - overlaps) / b.maximum(1 - own, boxes.exact(b, 1e-10))
    else:
        decays = b.apply(ops.Exp(), (own * own - overlaps * overlaps) * boxes.exact(b, gaussian_sigma))
    decayed = found.scores * b.reduce(ops.ReduceMin, b.select(is_better, decays, 1), [3])
    kept = _both(b, found.kept, b.apply(ops.Greater(), decayed, boxes.exact(b, post_threshold)))
    found = found._replace(scores=decayed, kept=kept)
    # OpenVINO sorts by class only across the batch.
    order = sort_result_type if sort_result_across_batch else "score"
    rows, *rest = _listed(b, found, keep_top_k, order, sort_result_across_batch, element_type(output_type))
    return [b.convert(rows, dtype), *rest]
