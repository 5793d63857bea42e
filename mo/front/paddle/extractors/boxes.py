"""Anchors, and the coding of boxes."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from mo import ops
from mo.builder import Builder, boxes
from mo.errors import ModelError
from mo.front.common.reshaping import merge_axes
from mo.front.extractors import extractor
from mo.front.paddle.operands import literal
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32, Floats, Ints


@extractor("paddle", "yolo_box")
def yolo_box(
    b: Builder,
    node: SourceNode,
    x: Port,
    image_sizes: Port,
    *,
    anchors: Ints,
    class_num: int,
    conf_thresh: float = 0.01,
    downsample_ratio: int = 32,
    clip_bbox: bool = True,
    scale_x_y: float = 1.0,
    iou_aware: bool = False,
    iou_aware_factor: float = 0.5,
) -> list[Port]:
    count = len(anchors) // 2
    if x.rank != 4 or not anchors or len(anchors) % 2:
        raise ModelError(f"{x.type} does not fit the anchors {list(anchors)}")

    def by_anchor(channels: Port, depth: int) -> Port:
        """[batch, anchors, cells, depth]"""
        return b.move_axis(b.reshape(channels, [0, count, depth, -1], special_zero=True), 2, 3)

    def sigmoid(logits: Port) -> Port:
        return b.apply(ops.Sigmoid(), logits)

    parts = b.split(b.convert(x, F32), 1, [count, -1] if iou_aware else 1)
    shift, growth, objectness, classes = b.split(by_anchor(parts[-1], 5 + class_num), 3, [2, 2, 1, class_num])
    confidence = sigmoid(objectness)
    if iou_aware:
        overlap = b.power(sigmoid(by_anchor(parts[0], 1)), iou_aware_factor)
        confidence = b.power(confidence, 1 - iou_aware_factor) * overlap
    grid = b.convert(b.shape_of(x, [3, 2]), F32)
    cells = b.slice(b.squeeze(boxes.cells(b, x), [1]), [1], [0], [2])
    centres = (cells + sigmoid(shift) * boxes.exact(b, scale_x_y) - boxes.exact(b, (scale_x_y - 1) / 2)) / grid
    sizes = b.apply(ops.Exp(), growth) * boxes.exact(b, np.reshape(anchors, (count, 1, 2))) / (grid * downsample_ratio)
    image = b.unsqueeze(b.gather(b.convert(image_sizes, F32), [1, 0], 1), [1, 2])
    low, high = (centres - sizes * 0.5) * image, (centres + sizes * 0.5) * image
    if clip_bbox:
        low, high = b.relu(low), b.minimum(high, image - 1)
    is_faint = b.apply(ops.Less(), confidence, boxes.exact(b, conf_thresh))
    results = b.concat([low, high], 3), confidence * sigmoid(classes)
    return [b.convert(merge_axes(b, b.select(is_faint, 0, result), 1, 3), x.dtype) for result in results]


def _prior_sizes(smallest: Floats, largest: Floats, ratios: Floats, *, flip: bool, squares_first: bool) -> list[Floats]:
    """(width, height) of each prior of a cell."""
    if (largest and len(largest) != len(smallest)) or not smallest or min(smallest + largest + ratios) <= 0:
        raise ModelError("the sizes and aspect ratios of the priors do not fit together")
    distinct = [1.0]
    for ratio in ratios:
        if all(abs(ratio - seen) >= 1e-6 for seen in distinct):
            distinct += [ratio, 1 / ratio] if flip else [ratio]
    sizes: list[Floats] = []
    for at, size in enumerate(smallest):
        square, *oblong = [(size * math.sqrt(ratio), size / math.sqrt(ratio)) for ratio in distinct]
        large = [(math.sqrt(size * largest[at]),) * 2] if largest else []
        sizes += [square, *large, *oblong] if squares_first else [square, *oblong, *large]
    return sizes


@extractor("paddle", "prior_box")
def prior_box(
    b: Builder,
    node: SourceNode,
    features: Port,
    image: Port,
    *,
    min_sizes: Floats,
    variances: tuple[float, float, float, float],
    max_sizes: Floats = (),
    aspect_ratios: Floats = (),
    flip: bool = True,
    clip: bool = True,
    step_w: float = 0.0,
    step_h: float = 0.0,
    offset: float = 0.5,
    min_max_aspect_ratios_order: bool = False,
) -> list[Port]:
    sizes = _prior_sizes(min_sizes, max_sizes, aspect_ratios, flip=flip, squares_first=min_max_aspect_ratios_order)
    extent = boxes.extent(b, image)
    steps = boxes.exact(b, [step_w, step_h] * 2) if step_w and step_h else extent / boxes.extent(b, features)
    reach = boxes.exact(b, np.tile(sizes, 2) * [-0.5, -0.5, 0.5, 0.5])
    priors = ((boxes.cells(b, features) + boxes.exact(b, offset)) * steps + reach) / extent
    priors = b.reshape(b.clamp(priors, 0, 1) if clip else priors, [b.shape_of(features, [2, 3]), len(sizes), 4])
    return [priors, b.broadcast(boxes.exact(b, variances), b.shape_of(priors))]


@extractor("paddle", "box_coder")
def box_coder(
    b: Builder,
    node: SourceNode,
    priors: Port,
    variances: Port | None,
    targets: Port,
    *,
    code_type: Literal["encode_center_size", "decode_center_size"] = "encode_center_size",
    box_normalized: bool = True,
    axis: Literal[0, 1] = 0,
    variance: Floats = (),
) -> Port:
    margin = 0 if box_normalized else 1
    if code_type == "decode_center_size" and axis == 1:
        priors, variances = b.unsqueeze(priors, [1]), variances and b.unsqueeze(variances, [1])
    weights = variances or literal(b, variance or 1, targets.dtype)
    low, high = b.split(priors, -1, 2)
    if code_type == "decode_center_size":
        decoded = boxes.shifted(b, b.concat([low, high + margin], -1), targets * weights)
        return decoded - [0, 0, margin, margin]
    sizes, (start, end) = high - low + margin, b.split(b.unsqueeze(targets, [1]), -1, 2)
    moves = ((start + end) * 0.5 - (low + sizes * 0.5)) / sizes
    return b.concat([moves, b.apply(ops.Log(), b.apply(ops.Abs(), (end - start + margin) / sizes))], -1) / weights
