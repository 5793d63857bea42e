"""Detection ops, and ops that read an image between its pixels."""

from __future__ import annotations

import itertools
from typing import Literal, TypeAlias

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.window_cells import deformed_convolution
from mo.front.extractors import extractor
from mo.front.onnx.extractors.windows import check_kernel, window_options
from mo.front.onnx.region_maxima import largest_corners
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32, I64, Ints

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
    if x.rank == 4:
        return b.apply(op, x, grid)
    if op.mode == "bicubic" or x.rank not in (3, 5) or grid.rank != x.rank or not x.type.is_float:
        raise UnsupportedError(f"a {mode} GridSample of {x.type} at {grid.type} is not supported")
    return _sample_by_gathers(b, op, x, grid)


def _taps(b: Builder, op: ops.GridSample, grid: Port, size: Port) -> list[tuple[Port, Port]]:
    """The pixels along one axis that each sample reads, with their weights."""
    if op.padding == "reflection":
        grid = b.apply(ops.Abs(), b.elementwise(ops.FloorMod(), grid - 1, 4) - 2) - 1
    at = (grid + 1) / 2 * (size - 1) if op.align_corners else ((grid + 1) * size - 1) / 2
    first = b.apply(ops.Round() if op.mode == "nearest" else ops.Floor(), at)
    taps = []
    for cell, weight in (
        [(first, 1.0)] if op.mode == "nearest" else [(first, 1 - (at - first)), (first + 1, at - first)]
    ):
        inside = b.minimum(b.relu(cell), size - 1)
        share = b.constant(weight, grid.dtype)
        share = b.select(b.apply(ops.Equal(), cell, inside), share, 0) if op.padding == "zeros" else share
        taps.append((b.convert(inside, I64), share))
    return taps


def _sample_by_gathers(b: Builder, op: ops.GridSample, x: Port, grid: Port) -> Port:
    count = x.rank - 2
    sizes = [b.size_of(x, 2 + axis) for axis in range(count)]
    coordinates = b.split(b.reshape(b.convert(grid, F32), [0, -1, count], special_zero=True), 2, count)[::-1]
    taps = [_taps(b, op, at, b.convert(size, F32)) for at, size in zip(coordinates, sizes, strict=True)]
    pixels = b.transpose(b.reshape(x, [0, 0, -1], special_zero=True), (0, 2, 1))
    total = b.constant(0, x.dtype)
    for corner in itertools.product(*taps):
        flat, share = b.constant(0, I64), b.constant(1, F32)
        for (cell, weight), size in zip(corner, sizes, strict=True):
            flat, share = flat * size + cell, share * weight
        total = total + b.apply(ops.GatherND(batch_dims=1), pixels, flat) * b.convert(share, x.dtype)
    return b.reshape(b.transpose(total, (0, 2, 1)), [b.shape_of(x, [0, 1]), b.shape_of(grid, range(1, 1 + count))])


@extractor("onnx", "AffineGrid")
def affine_grid(b: Builder, node: SourceNode, theta: Port, size: Port, *, align_corners: bool = False) -> Port:
    count = len(size.type.entries()) - 2
    if count not in (2, 3):
        raise ModelError(f"the size is {size.type}")
    sizes, lines = b.gather(size, np.arange(2, 2 + count)), []
    for axis in range(count)[::-1]:
        length = b.gather(sizes, axis)
        steps, last = b.convert(b.range(0, length), theta.dtype), b.convert(length - 1, theta.dtype)
        line = 2 * steps / b.maximum(last, 1) - 1 if align_corners else (2 * steps + 1) / (last + 1) - 1
        lines.append(b.broadcast(b.along_axis(line, axis, count), sizes))
    points = b.reshape(b.stack([*lines, b.fill(sizes, 1, theta.dtype)], count), [-1, count + 1])
    return b.reshape(b.matmul(points, theta, transpose_b=True), [-1, sizes, count])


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
