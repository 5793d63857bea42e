"""The layers of the SSD fork, and RefineDet's second stage."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from mo.plugin import Builder, Floats, Ints, ModelError, Port, SourceNode, UnsupportedError, boxes, extractor, ops


@extractor("caffe", "Normalize", ignore=["scale_filler"])
def normalize(
    b: Builder,
    node: SourceNode,
    x: Port,
    scale: Port,
    *,
    across_spatial: bool = True,
    channel_shared: bool = True,
    eps: float = 1e-10,
) -> Port:
    if (scale.type.size == 1) != channel_shared and x.shape[1:2] != (1,):
        raise ModelError(f"the stored scale {scale.type} does not fit channel_shared: {str(channel_shared).lower()}")
    unit = b.apply(ops.NormalizeL2(axes=tuple(range(1, x.rank if across_spatial else 2)), epsilon=eps), x)
    return unit * b.along_axis(b.reshape(scale, [-1]), 1, x.rank)


@extractor("caffe", "Permute")
def permute(b: Builder, node: SourceNode, x: Port, *, order: Ints = ()) -> Port:
    return b.transpose(x, [*order, *(axis for axis in range(x.rank) if axis not in order)])


def _prior_sizes(min_sizes: Floats, max_sizes: Floats, aspect_ratios: Floats, *, flip: bool) -> list[Floats]:
    """Each prior's width and height in pixels."""
    if not min_sizes or min(min_sizes + max_sizes + aspect_ratios) <= 0 or len(max_sizes) not in (0, len(min_sizes)):
        raise ModelError(f"min_size {min_sizes}, max_size {max_sizes} and aspect_ratio {aspect_ratios} make no priors")
    ratios = [1.0]
    for ratio in aspect_ratios:
        if all(abs(ratio - seen) >= 1e-6 for seen in ratios):
            ratios += [ratio, 1 / ratio] if flip else [ratio]
    sizes: list[Floats] = []
    for at, small in enumerate(min_sizes):
        sizes += [(side, side) for side in (small, *(math.sqrt(small * large) for large in max_sizes[at : at + 1]))]
        sizes += [(small * math.sqrt(ratio), small / math.sqrt(ratio)) for ratio in ratios[1:]]
    return sizes


@extractor("caffe", "PriorBox", "PriorBoxClustered")
def prior_box(
    b: Builder,
    node: SourceNode,
    features: Port,
    image: Port,
    *,
    min_size: Floats = (),
    max_size: Floats = (),
    aspect_ratio: Floats = (),
    width: Floats = (),
    height: Floats = (),
    flip: bool = True,
    clip: bool = False,
    variance: Floats = (0.1,),
    img_size: int = 0,
    img_h: int = 0,
    img_w: int = 0,
    step: float = 0,
    step_h: float = 0,
    step_w: float = 0,
    offset: float = 0.5,
) -> Port:
    """[1, 2, priors * 4]. It is computed from the run-time shapes, so that the model can be reshaped."""
    if len(variance) not in (1, 4) or len(width) != len(height) or (width and min_size):
        raise ModelError("it needs 1 or 4 variances, and either min_size or as many widths as heights")
    sizes = list(zip(width, height, strict=True)) or _prior_sizes(min_size, max_size, aspect_ratio, flip=flip)
    pixels, strides = (img_w or img_size, img_h or img_size), (step_w or step, step_h or step)
    whole = boxes.exact(b, pixels * 2) if all(pixels) else boxes.extent(b, image)
    steps = boxes.exact(b, strides * 2) if all(strides) else whole / boxes.extent(b, features)
    corners = boxes.exact(b, np.tile(sizes, 2) * [-0.5, -0.5, 0.5, 0.5])
    priors = b.reshape(((boxes.cells(b, features) + boxes.exact(b, offset)) * steps + corners) / whole, [1, -1, 4])
    variances = b.broadcast(boxes.exact(b, variance), b.shape_of(priors))
    return b.reshape(b.concat([b.clamp(priors, 0, 1) if clip else priors, variances], 0), [1, 2, -1])


def _rows(b: Builder, x: Port, *sizes: int) -> Port:
    return b.reshape(x, [0, *sizes], special_zero=True)


@extractor("caffe", "DetectionOutput", ignore=["save_output_param", "visualize", "visualize_threshold", "save_file"])
def detection_output(
    b: Builder,
    node: SourceNode,
    offsets: Port,
    scores: Port,
    priors: Port,
    objectness: Port | None = None,
    first_offsets: Port | None = None,
    *,
    num_classes: int,
    share_location: bool = True,
    background_label_id: int = 0,
    nms_param: dict[str, Any] | None = None,
    code_type: Literal["CORNER", "CENTER_SIZE", "CORNER_SIZE"] = "CORNER",
    variance_encoded_in_target: bool = False,
    keep_top_k: int = -1,
    confidence_threshold: float = -3e38,
    objectness_score: float = 0.01,
) -> Port:
    """A fourth bottom alone is the image, for drawing. With a fifth they are RefineDet's first stage."""
    limits = {"nms_threshold": 0.3, "top_k": -1, "eta": 1, **(nms_param or {})}
    is_plain = len(limits) == 3 and limits["eta"] == 1 and isinstance(limits["top_k"], int)
    if not is_plain or not isinstance(limits["nms_threshold"], int | float):
        raise UnsupportedError(f"nms_param {nms_param} is not supported; only nms_threshold and top_k are")
    offsets, scores = _rows(b, offsets, -1), _rows(b, scores, -1)
    priors = priors if priors.rank == 3 else _rows(b, priors, 2, -1)
    if priors.shape[1] == 2 and variance_encoded_in_target:
        priors = b.slice(priors, [1], [0], [1])
    if objectness is not None and first_offsets is not None:
        if code_type != "CENTER_SIZE" or variance_encoded_in_target:
            raise UnsupportedError("a second stage is supported with CENTER_SIZE and stored variances only")
        anchors, variances = b.split(b.reshape(priors, [0, 2, -1, 4], special_zero=True), 1, 2)
        refined = boxes.shifted(b, anchors, _rows(b, first_offsets, 1, -1, 4) * variances)
        priors = _rows(b, b.concat([refined, b.broadcast(variances, b.shape_of(refined))], 1), 2, -1)
        is_empty = b.elementwise(ops.Less(), b.gather(_rows(b, objectness, -1, 2), [1], 2), objectness_score)
        background = b.convert(b.elementwise(ops.Equal(), b.range(0, num_classes), 0), scores.dtype)
        scores = _rows(b, b.select(is_empty, background, _rows(b, scores, -1, num_classes)), -1)
    if code_type == "CORNER_SIZE":
        low, high = b.split(_rows(b, b.gather(priors, 0, 1), -1, 1, 4), -1, 2)
        per_prior = _rows(b, offsets, -1, 1 if share_location else num_classes, 4)
        offsets = _rows(b, per_prior * b.concat([high - low] * 2, -1), -1)
    op = ops.DetectionOutput(
        num_classes=num_classes,
        nms_threshold=float(limits["nms_threshold"]),
        confidence_threshold=confidence_threshold,
        background_label_id=background_label_id,
        top_k=max(int(limits["top_k"]), -1),
        keep_top_k=max(keep_top_k, -1),
        code_type="CENTER_SIZE" if code_type == "CENTER_SIZE" else "CORNER",
        share_location=share_location,
        variance_encoded_in_target=variance_encoded_in_target,
    )
    return b.apply(op, offsets, scores, priors)
