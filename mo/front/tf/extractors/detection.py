"""Non-maximum suppression and the cropping of boxes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common import boxes as common
from mo.front.common.ssd_post_process import Settings, post_process
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32, I32, I64


@extractor("tf", *(f"NonMaxSuppression{version}" for version in ("", "V2", "V3", "V4", "V5")), ignore=["T_threshold"])
def non_max_suppression(
    b: Builder,
    node: SourceNode,
    boxes: Port,
    scores: Port,
    limit: Port,
    overlap: Port | None = None,
    floor: Port | None = None,
    sigma: Port | None = None,
    *,
    iou_threshold: float = 0.5,
    pad_to_max_output_size: bool = False,
) -> Sequence[Port]:
    softness = max(float(b.known(b.scalar(sigma), "sigma")), 0) if sigma else 0
    chosen, kept = common.suppress(b, boxes, scores, limit, overlap or iou_threshold, floor or common.LOWEST, softness)
    lists = [chosen, kept] if sigma else [chosen]
    return [
        *(common.padded_to(b, x, limit) if pad_to_max_output_size else x for x in lists),
        common.count_of(b, chosen),
    ]


@extractor("tf", "CombinedNonMaxSuppression")
def combined_suppression(
    b: Builder,
    node: SourceNode,
    boxes: Port,
    scores: Port,
    per_class: Port,
    total: Port,
    overlap: Port,
    floor: Port,
    *,
    pad_per_class: bool = False,
    clip_boxes: bool = True,
) -> Sequence[Port]:
    if (boxes.rank, scores.rank) != (4, 3):
        raise ModelError(f"the boxes {boxes.type} do not fit the scores {scores.type}")
    if pad_per_class:
        total = b.minimum(total, per_class * b.convert(b.size_of(scores, 2), per_class.dtype))
    boxes, *rest = common.best_of_all_classes(b, boxes, scores, per_class, total, overlap, floor)
    return [b.clamp(boxes, 0, 1) if clip_boxes else boxes, *rest]


def _sample_positions(b: Builder, boxes: Port, axis: int, last: Port, count: Port) -> Port:
    """[boxes, count, 1] for rows or [boxes, 1, count] for columns, in pixels. A single sample lies in the middle.

    The steps are in TensorFlow's order, since the last bit decides whether a sample on the border is outside.
    """
    low, high = (b.gather(boxes, [[at]], 1) for at in (axis, axis + 2))
    steps, numbers = b.convert(count, F32) - 1, b.along_axis(b.convert(b.range(0, count), F32), axis, 2)
    spread = low * last + numbers * ((high - low) * last / b.maximum(steps, 1))
    return b.select(b.elementwise(ops.Greater(), steps, 0), spread, 0.5 * (low + high) * last)


@extractor("tf", "CropAndResize")
def crop_and_resize(
    b: Builder,
    node: SourceNode,
    images: Port,
    boxes: Port,
    samples: Port,
    size: Port,
    *,
    method: Literal["bilinear", "nearest"] = "bilinear",
    extrapolation_value: float = 0,
) -> Port:
    """Whole pixels are gathered from all images at once, so that no image is copied for each of its boxes."""
    if images.rank != 4 or boxes.rank != 2:
        raise ModelError(f"the boxes {boxes.type} cannot be cut from {images.type}")
    height, width = (b.convert(b.size_of(images, axis), I32) for axis in (1, 2))
    pixels = b.reshape(b.convert(images, F32), [-1, b.size_of(images, 3)])
    first_rows = b.unsqueeze(b.convert(samples, I32), [1, 2]) * height
    exact, inside = [], []
    for axis, extent in enumerate((height, width)):
        last = b.convert(extent, F32) - 1
        positions = _sample_positions(b, boxes, axis, last, b.convert(b.gather(size, axis), I64))
        exact.append(b.minimum(b.maximum(positions, 0), last))
        inside.append(b.apply(ops.Equal(), exact[-1], positions))

    def picked(rows: Port, columns: Port) -> Port:
        return b.gather(pixels, (first_rows + b.convert(rows, I32)) * width + b.convert(columns, I32))

    if method == "nearest":
        crops = picked(*(b.apply(ops.Round(half_to_even=False), x) for x in exact))
    else:
        (top, left), (bottom, right) = ([b.apply(op, x) for x in exact] for op in (ops.Floor(), ops.Ceiling()))
        down, across = b.unsqueeze(exact[0] - top, [3]), b.unsqueeze(exact[1] - left, [3])
        upper, lower = ((near := picked(rows, left)) + (picked(rows, right) - near) * across for rows in (top, bottom))
        crops = upper + (lower - upper) * down
    return b.select(b.unsqueeze(b.apply(ops.LogicalAnd(), *inside), [3]), crops, extrapolation_value)


@extractor("tf", "TFLite_Detection_PostProcess")
def detection_post_process(
    b: Builder, node: SourceNode, offsets: Port, scores: Port, anchors: Port, **options: object
) -> Sequence[Port]:
    """TensorFlow cannot run it, so it means what it does in LiteRT."""
    if unknown := sorted(options.keys() - set(Settings._fields)):
        raise UnsupportedError(f"the attribute '{unknown[0]}' of {node.op} is not supported")
    return post_process(b, offsets, scores, anchors, options)
