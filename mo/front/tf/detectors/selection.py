"""The best boxes of one image over all its classes, from one suppression."""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

from mo import ops
from mo.builder import Builder
from mo.builder.boxes import exact
from mo.front.common.boxes import LOWEST
from mo.graph.graph import Operand, Port
from mo.graph.types import F32, I64

# With fewer scores than this for each wanted box, a second suppression costs more than it saves.
_CROWDED = 32


class Limits(NamedTuple):
    classes: int
    per_class: int
    total: int
    overlap: float
    floor: float
    sigma: float


class Picks(NamedTuple):
    """Vectors of one length. `places` are positions among the boxes of all classes, [1 or classes, n] flattened."""

    labels: Port
    places: Port
    scores: Port


def survivors(b: Builder, boxes: Port, scores: Port, shown: Port, limits: Limits) -> Picks:
    """What suppression keeps, or at least the `total` best of those that are `shown`. `total` fillers follow.

    `boxes` are [1 or classes, n, 4], `scores` [classes, n], and `shown` is a boolean for each place.
    """
    floor = exact(b, max(limits.floor, LOWEST))
    shape = scores.type.static_shape
    if limits.sigma or limits.classes == 1 or (shape and math.prod(shape) < _CROWDED * limits.total):
        return _suppressed(b, boxes, scores, floor, limits)
    # Most of the time goes into sorting scores that are too low to be among the best. No box is suppressed by a worse
    # one, so a higher floor changes nothing above it. It holds if enough boxes survive.
    guess = b.maximum(_guessed_floor(b, scores, limits.total), floor)
    found = shown_scores(b, _suppressed(b, boxes, scores, guess, limits), shown)
    count = b.reduce(ops.ReduceSum, b.convert(b.elementwise(ops.GreaterEqual(), found, 0), I64))
    is_enough = b.elementwise(ops.GreaterEqual(), count, limits.total)
    return _suppressed(b, boxes, scores, b.select(is_enough, guess, floor), limits)


def shown_scores(b: Builder, picks: Picks, shown: Port) -> Port:
    return b.select(b.gather(shown, picks.places), picks.scores, exact(b, LOWEST))


def best(b: Builder, picks: Picks, keys: Port, total: int) -> Picks:
    """Those with the highest keys, which become their scores. Among equals the earlier class wins, as in the API."""
    scores, order = b.apply_all(ops.TopK(axis=0), keys, total)
    return Picks(b.gather(picks.labels, order), b.gather(picks.places, order), scores)


def leftovers(b: Builder, picks: Picks, shown: Port, boxes: Port, limits: Limits) -> Picks:
    """What a static list holds after its detections: survivors without an area, then each class's unused rows."""
    labels = b.constant(range(limits.classes), I64)
    is_real = b.elementwise(ops.Greater(), picks.scores, exact(b, LOWEST))
    members = b.apply(ops.Equal(), b.unsqueeze(labels, [1]), b.select(is_real, picks.labels, -1))
    free = limits.per_class - b.reduce(ops.ReduceSum, b.convert(members, I64), [1])
    # The k-th unused row belongs to the first class up to which there are more than k.
    ends, steps = b.apply(ops.CumSum(axis=0), free), b.constant(range(limits.total), I64)
    passed = b.convert(b.apply(ops.LessEqual(), ends, b.unsqueeze(steps, [1])), I64)
    owners = b.minimum(b.reduce(ops.ReduceSum, passed, [1]), limits.classes - 1)
    # An unused row holds its class's first box.
    places = owners * (0 if boxes.shape[0] == 1 else b.size_of(boxes, 1))
    hidden = b.select(b.gather(shown, picks.places), exact(b, LOWEST), picks.scores)
    unused = Picks(owners, places, b.fill([limits.total], -1, F32))
    both = Picks(*(b.concat(pair, 0) for pair in zip(picks._replace(scores=hidden), unused, strict=True)))
    return best(b, both, both.scores, limits.total)


def _suppressed(b: Builder, boxes: Port, scores: Port, floor: Operand, limits: Limits) -> Picks:
    is_shared = boxes.shape[0] == 1
    op, scores = ops.NonMaxSuppression(sigma=limits.sigma), b.unsqueeze(scores, [0 if is_shared else 1])
    rows, kept = b.apply_all(op, boxes, scores, limits.per_class, exact(b, limits.overlap), floor)
    # The fillers also spare the runtime an empty tensor.
    rows, kept = b.pad(rows, [0, 0], [limits.total, 0]), b.pad(kept, [0], [limits.total], exact(b, LOWEST))
    labels, anchors = b.gather(rows, 1 if is_shared else 0, 1), b.gather(rows, 2, 1)
    return Picks(labels, anchors if is_shared else labels * b.size_of(boxes, 1) + anchors, kept)


def _guessed_floor(b: Builder, scores: Port, total: int) -> Port:
    """A score that about ten times `total` exceed, found without sorting: the lowest among the maxima of many heaps.

    Their number is prime, so that the period of the anchors does not gather the good scores in a few of them.
    """
    heaps = next(n for n in itertools.count(2 * min(total, 2**20)) if all(n % k for k in range(2, math.isqrt(n) + 1)))
    flat = b.reshape(scores, [-1])
    size = b.size_of(flat, 0)
    dealt = b.reshape(b.pad(flat, [0], [(size // heaps + 1) * heaps - size], exact(b, LOWEST)), [-1, heaps])
    return b.reduce(ops.ReduceMin, b.reduce(ops.ReduceMax, dealt, [0]))
