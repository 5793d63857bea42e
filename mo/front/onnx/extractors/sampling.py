"""Detection ops, and ops that read an image between its pixels."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.front.common.affine_grid import moved_grid
from mo.front.common.grid_sampling import sampled
from mo.front.common.window_cells import deformed_convolution
from mo.front.extractors import extractor
from mo.front.onnx.extractors.windows import check_kernel, window_options
from mo.front.onnx.region_maxima import largest_corners
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32, Ints

_Padding: TypeAlias = Literal["zeros", "border", "reflection"]
_MODES: dict[str, Literal["bilinear", "nearest", "bicubic"]] = {
    "linear": "bilinear", "bilinear": "bilinear", "nearest": "nearest", "cubic": "bicubic", "bicubic": "bicubic",
}  # fmt: skip


@extractor("onnx", "NonMaxSuppression")
def non_max_suppression(
    b: Builder,
    node: SourceNode,
    boxes: Port,
    scores: Port,
    limit: Port | None = None,
    overlap: Port | None = None,
    floor: Port | None = None,
    *,
    center_point_box: bool = False,
) -> Port:
    count = b.clamp(b.scalar(limit or 0), 0, ops.END)
    thresholds = b.scalar(overlap or 0.0), b.scalar(floor or np.finfo(F32).min)
    return b.apply_all(ops.NonMaxSuppression(centred=center_point_box), boxes, scores, count, *thresholds)[0]


@extractor("onnx", "RoiAlign")
def roi_align(
    b: Builder,
    node: SourceNode,
    x: Port,
    boxes: Port,
    samples: Port,
    *,
    coordinate_transformation_mode: Literal["half_pixel", "output_half_pixel"] = "half_pixel",
    mode: Literal["avg", "max"] = "avg",
    output_height: int = 1,
    output_width: int = 1,
    sampling_ratio: int = 0,
    spatial_scale: float = 1.0,
) -> Port:
    aligned = node.version >= 16 and coordinate_transformation_mode == "half_pixel"
    size = output_height, output_width
    op = ops.RoiAlign(size=size, scale=spatial_scale, sampling_ratio=sampling_ratio, aligned=aligned)
    return b.apply(op, x, boxes, samples) if mode == "avg" else largest_corners(b, op, x, boxes, samples)


@extractor("onnx", "MaxRoiPool")
def max_roi_pool(
    b: Builder, node: SourceNode, x: Port, boxes: Port, *, pooled_shape: Ints, spatial_scale: float = 1.0
) -> Port:
    return b.apply(ops.ROIPooling(size=pooled_shape, spatial_scale=spatial_scale), x, boxes)


@extractor("onnx", "GridSample")
def grid_sample(
    b: Builder,
    node: SourceNode,
    x: Port,
    grid: Port,
    *,
    align_corners: bool = False,
    mode: Literal["linear", "bilinear", "nearest", "cubic", "bicubic"] = "linear",
    padding_mode: _Padding = "zeros",
) -> Port:
    op = ops.GridSample(mode=_MODES[mode], padding=padding_mode, align_corners=align_corners)
    return sampled(b, op, x, grid)


@extractor("onnx", "AffineGrid")
def affine_grid(b: Builder, node: SourceNode, theta: Port, size: Port, *, align_corners: bool = False) -> Port:
    return moved_grid(b, theta, size, align_corners=align_corners)


@extractor("onnx", "DeformConv")
def deformable_convolution(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    offsets: Port,
    bias: Port | None = None,
    mask: Port | None = None,
    *,
    dilations: Ints = (),
    group: int = 1,
    kernel_shape: Ints = (),
    offset_group: int = 1,
    pads: Ints = (),
    strides: Ints = (),
) -> Port:
    check_kernel(weights, kernel_shape)
    window = window_options(weights.rank - 2, "NOTSET", pads, strides, dilations)
    return b.add_bias(deformed_convolution(b, x, weights, offsets, mask, window, group, offset_group), bias)
