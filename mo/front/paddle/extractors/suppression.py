"""The suppression of overlapping boxes, and region proposals."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from mo import ops
from mo.builder import Builder, boxes
from mo.errors import ModelError, UnsupportedError
from mo.front.common import formulas
from mo.front.common.class_suppression import decayed, listed, of_own_boxes, of_shared_boxes
from mo.front.common.geometry import unrounded
from mo.front.common.reshaping import merge_axes
from mo.front.common.sorting import set_positions, sorting_order
from mo.front.extractors import Value, extractor
from mo.front.paddle.operands import Items, literal, owners
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import BOOL, F32, I32, I64


def _greedily(b: Builder, corners: Port, eligible: Port, threshold: float, eta: float, margin: int) -> Port:
    """Paddle's own steps, one box at a time. Each box that is kept lowers a threshold above 0.5 by the factor `eta`."""
    low, high = b.split(corners, -1, 2)
    is_proper = b.reduce(ops.ReduceAll, b.apply(ops.LessEqual(), low, high), [2])
    areas = b.select(is_proper, b.reduce(ops.ReduceProd, high - low + margin, [2]), 0)
    places = b.range(0, b.size_of(corners, 1))

    def step(at: Port, state: Sequence[Port]) -> tuple[bool, list[Port], list[Port]]:
        def own(values: Port) -> Port:
            return b.gather(values, b.vector(at), 1)

        kept, limit = state
        sides = b.minimum(high, own(high)) - b.maximum(low, own(low))
        common = b.reduce(ops.ReduceProd, b.select(b.elementwise(ops.Less(), sides, 0), 0, sides + margin), [2])
        overlaps = b.select(b.elementwise(ops.Greater(), common * kept, 0), common / (areas + own(areas) - common), 0)
        is_clear = b.apply(ops.LessEqual(), b.reduce(ops.ReduceMax, overlaps, [1], keep_dims=True), limit)
        stays = b.apply(ops.LogicalAnd(), is_clear, own(eligible))
        lowers = b.apply(ops.LogicalAnd(), stays, b.elementwise(ops.Greater(), limit, 0.5))
        kept = b.select(b.apply(ops.Equal(), places, at), b.convert(stays, F32), kept)
        return True, [kept, b.select(lowers, limit * boxes.exact(b, min(eta, 1)), limit)], []

    start = [formulas.zeros_like(b, areas), b.fill([b.size_of(areas, 0), 1], boxes.exact(b, threshold))]
    return b.convert(b.loop(b.size_of(corners, 1), True, start, step)[0], BOOL)


def _survivors(
    b: Builder, corners: Port, eligible: Port, threshold: float, eta: float = 1.0, *, normalized: bool = True
) -> Port:
    """Which of the boxes [groups, n, 4], best first, stay. Unless `normalized`, each side counts one pixel more."""

    def by_runtime() -> list[Port]:
        extents = corners if normalized else corners + [0, 0, 1, 1]
        return [b.squeeze(boxes.survivors(b, extents, b.unsqueeze(eligible, [1]), min(threshold, 1)), [1])]

    def by_steps() -> list[Port]:
        return [_greedily(b, corners, eligible, threshold, eta, 0 if normalized else 1)]

    if (eta < 1 and threshold > 0.5) or threshold <= 0:
        return by_steps()[0]
    if normalized:
        return by_runtime()[0]
    # Boxes less than a pixel apart overlap for the runtime, but not for Paddle. Only thin ones can overlap enough.
    low, high = b.split(corners, -1, 2)
    is_thin = b.reduce(ops.ReduceAny, b.elementwise(ops.Less(), high - low, max(0.5 / threshold - 0.5, 0)), [2])
    return b.if_(b.reduce(ops.ReduceAny, b.apply(ops.LogicalAnd(), is_thin, eligible)), by_steps, by_runtime)[0]


@extractor("paddle", "multiclass_nms3")
def multiclass_suppression(
    b: Builder,
    node: SourceNode,
    corners: Port,
    scores: Port,
    counts: Port | None = None,
    *,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    nms_threshold: float = 0.3,
    normalized: bool = True,
    nms_eta: float = 1.0,
    background_label: int = 0,
) -> list[Port]:
    dtype, corners, scores = corners.dtype, b.convert(corners, F32), b.convert(scores, F32)
    if scores.rank == 2:
        if counts is None:
            raise UnsupportedError("boxes for each class need their numbers for each image (rois_num)")
        corners, scores = b.move_axis(corners, 0, 1), b.move_axis(scores, 0, 1)
    eligible = b.apply(ops.Greater(), scores, boxes.exact(b, score_threshold))
    if counts and scores.rank == 2:
        found = of_own_boxes(b, corners, scores, eligible, counts, nms_top_k, background_label)
    else:
        found = of_shared_boxes(b, corners, scores, eligible, nms_top_k, background_label)
    groups = (merge_axes(b, port, 0, 2) for port in (found.corners, found.kept))
    kept = _survivors(b, next(groups), next(groups), nms_threshold, nms_eta, normalized=normalized)
    found = found._replace(kept=b.reshape(kept, b.shape_of(found.scores)))
    rows, numbers, totals = listed(b, found, keep_top_k, "classid", False, I32)
    if scores.rank == 2:
        order = _by_number(b, numbers, totals, b.size_of(scores, 0))
        rows, numbers = b.gather(rows, order), b.gather(numbers, order)
    return [b.convert(rows, dtype), numbers, totals]


def _by_number(b: Builder, numbers: Port, totals: Port, classes: Port) -> Port:
    """The order that lists the boxes of each image and class by their numbers, and not by their scores."""
    numbers = b.convert(b.reshape(numbers, [-1]), I64)
    groups = owners(b, totals) * classes + b.apply(ops.FloorMod(), numbers, classes)
    # One more key, which stays in front, spares the runtimes an empty sort.
    numbers, groups = (b.pad(keys, [1], [0], -1) for keys in (numbers, groups))
    order = sorting_order(b, numbers)
    return b.slice(b.gather(order, sorting_order(b, b.gather(groups, order))), [0], [1], [ops.END]) - 1


@extractor("paddle", "matrix_nms")
def matrix_suppression(
    b: Builder,
    node: SourceNode,
    corners: Port,
    scores: Port,
    *,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    post_threshold: float = 0.0,
    use_gaussian: bool = False,
    gaussian_sigma: float = 2.0,
    background_label: int = 0,
    normalized: bool = True,
) -> list[Port]:
    dtype, corners, scores = corners.dtype, b.convert(corners, F32), b.convert(scores, F32)
    eligible = b.apply(ops.Greater(), scores, boxes.exact(b, score_threshold))
    found = of_shared_boxes(b, corners, scores, eligible, nms_top_k, background_label)
    found = decayed(b, found, gaussian_sigma if use_gaussian else None, post_threshold, normalized=normalized)
    rows, *rest = listed(b, found, keep_top_k, "score", False, I32)
    return [b.convert(rows, dtype), *rest]


@extractor("paddle", "nms")
def suppression(b: Builder, node: SourceNode, corners: Port, *, threshold: float = 1.0) -> Port:
    """The positions of the boxes that stay. They come sorted already."""
    corners = b.unsqueeze(b.convert(corners, F32), [0])
    kept = _survivors(b, corners, b.fill(b.shape_of(corners, [0, 1]), True), threshold)
    return set_positions(b, b.squeeze(kept, [0]))


@extractor("paddle", "generate_proposals")
def generate_proposals(
    b: Builder,
    node: SourceNode,
    scores: Port,
    deltas: Port,
    image_sizes: Port,
    anchors: Port,
    variances: Port,
    *,
    pre_nms_top_n: int,
    post_nms_top_n: int,
    nms_thresh: float,
    min_size: float,
    eta: float = 1.0,
    pixel_offset: bool = True,
) -> list[Port]:
    margin = 1 if pixel_offset else 0
    best, order = boxes.best_first(b, merge_axes(b, b.move_axis(scores, 1, 3), 1), pre_nms_top_n)
    deltas = b.gather(b.reshape(b.move_axis(deltas, 1, 3), [0, -1, 4], special_zero=True), order, 1, batch_dims=1)
    anchors, variances = (b.gather(b.reshape(unrounded(b, port), [-1, 4]), order) for port in (anchors, variances))
    deltas = b.minimum(deltas * variances, boxes.exact(b, [np.finfo(F32).max] * 2 + [math.log(1000 / 16)] * 2))
    corners = boxes.shifted(b, anchors + [0, 0, margin, margin], deltas) - [0, 0, margin, margin]
    image = b.unsqueeze(b.gather(image_sizes, [1, 0, 1, 0], 1), [1])
    corners = b.relu(b.minimum(corners, image - margin))
    low, high = b.split(corners, -1, 2)
    is_large = b.apply(ops.GreaterEqual(), high - low + margin, boxes.exact(b, max(min_size, 1)))
    kept = b.reduce(ops.ReduceAll, is_large, [2])
    if nms_thresh > 0:
        kept = _survivors(b, corners, kept, nms_thresh, eta, normalized=not pixel_offset)
        if post_nms_top_n > 0:
            is_early = b.elementwise(ops.LessEqual(), b.apply(ops.CumSum(axis=1), b.convert(kept, I32)), post_nms_top_n)
            kept = b.apply(ops.LogicalAnd(), kept, is_early)
    # An image without any proposal gets one of zeros.
    kept = b.concat([kept, b.apply(ops.LogicalNot(), b.reduce(ops.ReduceAny, kept, [1], keep_dims=True))], 1)
    rows = b.pad(b.concat([corners, b.unsqueeze(best, [2])], 2), [0, 0, 0], [0, 1, 0])
    rows = b.gather(b.reshape(rows, [-1, 5]), set_positions(b, b.reshape(kept, [-1])))
    return [*b.split(rows, 1, [4, 1]), b.reduce(ops.ReduceSum, b.convert(kept, I32), [1])]


@extractor("paddle", "distribute_fpn_proposals")
def distribute_proposals(
    b: Builder,
    node: SourceNode,
    regions: Port,
    counts: Port | None = None,
    *,
    min_level: int,
    max_level: int,
    refer_level: int,
    refer_scale: int,
    pixel_offset: bool = True,
) -> list[Value | None]:
    """The regions of each level of a pyramid, how many of them each image has, and where each region has gone."""
    if not 0 <= max_level - min_level < 32:
        raise ModelError(f"the levels from {min_level} to {max_level} make no pyramid")
    low, high = b.split(regions, 1, 2)
    is_proper = b.reduce(ops.ReduceAll, b.apply(ops.LessEqual(), low, high), [1])
    areas = b.select(is_proper, b.reduce(ops.ReduceProd, high - low + int(pixel_offset), [1]), 0)
    # Comparing areas spares the logarithm, whose rounding would move a region that is exactly on a boundary.
    sides = refer_scale * (2.0 ** np.clip(np.arange(min_level + 1, max_level + 1) - refer_level, -40, 40) - 1e-6)
    passed = b.apply(ops.GreaterEqual(), b.unsqueeze(areas, [1]), literal(b, sides**2, areas.dtype))
    levels = b.reduce(ops.ReduceSum, b.convert(passed, I32), [1])
    members = [b.elementwise(ops.Equal(), levels, level) for level in range(max_level - min_level + 1)]
    places = [set_positions(b, member) for member in members]
    order = b.concat(places, 0)
    restoring = b.apply(ops.ScatterElements(axis=0), order, order, b.range(0, b.size_of(order, 0)))
    numbers = None
    if counts:
        is_in_image = b.apply(ops.Equal(), b.unsqueeze(b.range(0, b.size_of(counts, 0)), [1]), owners(b, counts))
        tests = [b.apply(ops.LogicalAnd(), is_in_image, member) for member in members]
        numbers = Items([b.reduce(ops.ReduceSum, b.convert(test, I32), [1]) for test in tests])
    return [
        Items([b.gather(regions, chosen) for chosen in places]),
        numbers,
        b.unsqueeze(b.convert(restoring, I32), [1]),
    ]
