"""TFLite's custom op at the end of SSD models, which the GraphDefs that are exported for it hold too."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common import boxes as common
from mo.graph.graph import Port
from mo.graph.tensors import checked_shape
from mo.graph.types import F32


def just_below(limit: float) -> float:
    """Turns `x >= limit`, which LiteRT tests, into the core op's `x > limit`. Runtimes flush a denormal to zero."""
    return float(np.nextafter(np.float32(limit), np.float32(-np.inf))) if limit else -float(np.finfo(F32).tiny)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


class Settings(NamedTuple):
    max_detections: int
    max_classes_per_detection: int
    num_classes: int
    nms_score_threshold: float
    nms_iou_threshold: float
    y_scale: float
    x_scale: float
    h_scale: float
    w_scale: float
    detections_per_class: int = 100
    use_regular_nms: int = 0

    @classmethod
    def read(cls, options: Mapping[str, Any]) -> Settings:
        given = cls._field_defaults | dict(options)
        if missing := [name for name in cls._fields if not _is_number(given.get(name))]:
            raise ModelError(f"its options lack {', '.join(missing)}")
        settings = cls(
            *(given[name] if "scale" in name or "threshold" in name else int(given[name]) for name in cls._fields)
        )
        if min(*settings[:3], settings.detections_per_class) < 1:
            raise ModelError("a count among its options is not positive")
        checked_shape(settings[:2], stored=False)
        return settings


def _decoded(b: Builder, offsets: Port, anchors: Port, settings: Settings) -> Port:
    """Both are (y, x, height, width). The result has the corners (top, left, bottom, right)."""
    moves, growths = (b.slice(offsets, [1], [start], [start + 2]) for start in (0, 2))
    centres, sizes = b.split(anchors, 1, 2)
    centres = moves / [settings.y_scale, settings.x_scale] * sizes + centres
    half = b.apply(ops.Exp(), growths / [settings.h_scale, settings.w_scale]) * 0.5 * sizes
    return b.concat([centres - half, centres + half], 1)


def post_process(b: Builder, offsets: Port, scores: Port, anchors: Port, options: Mapping[str, Any]) -> Sequence[Port]:
    """Boxes [1, n, 4], classes [1, n] and scores [1, n], filled up with zeros, and their count [1]."""
    settings = Settings.read(options)
    if (offsets.rank, scores.rank, anchors.rank) != (3, 3, 2):
        raise ModelError(f"its inputs are {offsets.type}, {scores.type} and {anchors.type}")
    if isinstance(columns := scores.shape[2], int) and columns - settings.num_classes not in (0, 1):
        raise ModelError(f"the scores {scores.type} are not those of {settings.num_classes} classes")
    boxes = _decoded(b, b.squeeze(offsets, [0]), anchors, settings)
    # A first column for the background is left out.
    scores = b.slice(b.squeeze(scores, [0]), [1], [-settings.num_classes], [ops.END])
    limit, thresholds = settings.max_detections, (settings.nms_iou_threshold, just_below(settings.nms_score_threshold))
    each = settings.max_classes_per_detection
    if settings.use_regular_nms:
        batch = b.unsqueeze(boxes, [0, 2]), b.unsqueeze(scores, [0])
        boxes, scores, classes, count = common.best_of_all_classes(
            b, *batch, settings.detections_per_class, limit, *thresholds
        )
        return [*(common.padded_to(b, x, limit * each, 1) for x in (boxes, classes, scores)), b.convert(count, F32)]
    best = min(each, settings.num_classes)
    chosen, _ = common.suppress(b, boxes, b.reduce(ops.ReduceMax, scores, [1]), limit, *thresholds)
    # Padding first keeps every shape fixed, even where nothing is found.
    count, chosen = common.count_of(b, chosen), common.padded_to(b, chosen, limit)
    found = b.unsqueeze(b.apply(ops.Less(), b.constant(range(limit), count.dtype), count), [1])
    scores, classes = b.apply_all(ops.TopK(axis=1), b.gather(scores, chosen), best)
    boxes = b.tile(b.unsqueeze(b.select(found, b.gather(boxes, chosen), 0), [1]), [1, best, 1])
    lists = boxes, b.select(found, b.convert(classes, F32), 0), b.select(found, scores, 0)
    flat = [b.reshape(common.padded_to(b, x, each, 1), [1, limit * each, *[4] * (x.rank - 2)]) for x in lists]
    return [*flat, b.unsqueeze(b.convert(count, F32), [0])]
