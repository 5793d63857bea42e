"""What the API's unrolled suppressions compute for one image, as core ops. A box is (top, left, bottom, right)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from mo import ops
from mo.builder import Builder
from mo.builder.boxes import exact
from mo.front.common.boxes import LOWEST
from mo.front.tf.detectors import selection
from mo.front.tf.detectors.selection import Limits, Picks
from mo.graph.graph import Port
from mo.graph.types import I32


class Plan(NamedTuple):
    limits: Limits
    clips_first: bool
    is_reframed: bool
    is_static: bool


class Detections(NamedTuple):
    """`limits.total` picks, of which those that are `real` come first."""

    picks: Picks
    boxes: Port
    real: Port
    length: Port


def detect(b: Builder, boxes: Port, scores: Port, window: Sequence[Port], plan: Plan) -> Detections:
    """`boxes` are [1 or classes, n, 4] and `scores` [classes, n]."""
    low, high = b.stack([*window[:2]] * 2, 0), b.stack([*window[2:]] * 2, 0)
    clipped = b.maximum(b.minimum(boxes, high), low)
    top, left, bottom, right = b.split(clipped, 2, 4)
    areas = b.squeeze((bottom - top) * (right - left), [2])
    # The API drops a box whose area is negative, but only marks one whose area is zero.
    shown = b.elementwise(ops.NotEqual() if plan.is_static else ops.Greater(), areas, 0)
    if plan.is_reframed:
        clipped = (clipped - low) * (exact(b, 1) / (high - low))
    if plan.clips_first:
        boxes, scores = clipped, b.select(shown, scores, exact(b, LOWEST))
    shown, total = b.reshape(shown, [-1]), plan.limits.total
    survivors = selection.survivors(b, boxes, scores, shown, plan.limits)
    picks = selection.best(b, survivors, selection.shown_scores(b, survivors, shown), total)
    if plan.clips_first:
        real = b.elementwise(ops.Greater(), picks.scores, exact(b, LOWEST))
    else:
        real = b.elementwise(ops.GreaterEqual(), picks.scores, 0)
    count = b.reduce(ops.ReduceSum, b.convert(real, I32))
    if plan.is_static:
        rest = selection.leftovers(b, survivors, shown, boxes, plan.limits)
        behind = b.maximum(b.constant(range(total), I32) - count, 0)
        picks = Picks(
            b.select(real, picks.labels, b.gather(rest.labels, behind)),
            b.select(real, picks.places, b.gather(rest.places, behind)),
            b.select(real, picks.scores, -1),
        )
    return Detections(picks, b.gather(b.reshape(clipped, [-1, 4]), picks.places), real, count)
