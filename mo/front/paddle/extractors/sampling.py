"""Resizing, and other ops that read an image between its pixels."""

from __future__ import annotations

from typing import Literal

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.affine_grid import moved_grid
from mo.front.common.geometry import counting, unrounded
from mo.front.common.grid_sampling import sampled
from mo.front.common.ranges import exact_ratio
from mo.front.common.resizing import Coordinates, Method, Mode, resized
from mo.front.extractors import extractor
from mo.front.paddle.operands import Integers, Items, Layout, integers, is_channels_last, owners
from mo.front.paddle.program import release
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32, I64, Floats, Ints

_MODES: dict[str, Mode] = {
    "nearest": "nearest", "linear": "linear", "bilinear": "linear", "trilinear": "linear", "bicubic": "cubic",
}  # fmt: skip


def _is_power_of_two(scales: Port) -> bool:
    return scales.constant is not None and bool((np.frexp(scales.constant.numpy())[0] == 0.5).all())


def _nearest(b: Builder, x: Port, axes: Ints, counts: Port, scales: Port | None, *, align_corners: bool) -> Port:
    """Runtimes round a position in other ways than Paddle, and would then pick the neighbour of its pixel."""
    sizes, lengths = b.convert(b.shape_of(x, axes), F32), b.convert(counts, F32)
    if align_corners:
        ratios = exact_ratio(b, sizes - 1, b.maximum(lengths - 1, 1))
    elif scales:
        is_copy = b.reduce(ops.ReduceAll, b.apply(ops.Equal(), sizes, lengths))
        ratios = b.select(is_copy, 1, exact_ratio(b, b.constant(1, F32), scales))
    else:
        ratios = exact_ratio(b, sizes, lengths)
    for at, axis in enumerate(axes):
        positions = counting(b, b.gather(counts, at)) * unrounded(b, b.gather(ratios, at))
        cells = b.convert(positions + 0.5 if align_corners else positions, I64)
        x = b.gather(x, b.minimum(cells, b.size_of(x, axis) - 1), axis)
    return x


@extractor(
    "paddle",
    "nearest_interp",
    "linear_interp",
    "bilinear_interp",
    "trilinear_interp",
    "bicubic_interp",
    "legacy_nearest_interp",
    "legacy_bilinear_interp",
)
def interpolate(
    b: Builder,
    node: SourceNode,
    x: Port,
    out_size: Port | None = None,
    size_list: Items | None = None,
    factors: Port | None = None,
    *,
    interp_method: Literal["nearest", "linear", "bilinear", "trilinear", "bicubic"],
    data_format: Layout = "NCHW",
    out_d: int = 0,
    out_h: int = 0,
    out_w: int = 0,
    scale: Floats = (),
    align_corners: bool = True,
    align_mode: Literal[0, 1] = 1,
) -> Port:
    if not 3 <= x.rank <= 5:
        raise ModelError(f"{x.type} is no batch of images")
    count, first, mode = x.rank - 2, 1 if is_channels_last(data_format) else 2, _MODES[interp_method]
    axes = tuple(range(first, first + count))
    if factors is None and scale and min(scale) > 0:
        factors = b.constant(scale, F32)
    scales = unrounded(b, b.broadcast(b.convert(factors, F32), [count])) if factors and not size_list else None
    if sizes := size_list or out_size:
        counts = integers(b, sizes)
    elif scales:
        counts = b.convert(b.convert(b.shape_of(x, axes), F32) * scales, I64)
    else:
        counts = b.vector((out_d, out_h, out_w)[-count:])
    if node.op.startswith("legacy") or align_corners:
        scales = None  # Positions then follow from the sizes alone.
    if scales and out_size:
        raise UnsupportedError("a resize with both a size and a scale is not supported")
    if mode == "nearest" and not (scales and _is_power_of_two(scales)):
        return _nearest(b, x, axes, counts, scales, align_corners=align_corners)
    coordinates: Coordinates = "asymmetric"
    if align_corners:
        coordinates = "align_corners"
    elif mode == "cubic" and 1 in counts.type.entries():
        raise UnsupportedError("a bicubic resize to a size of 1 is not supported, as Paddle reads outside the image")
    elif mode == "cubic" or (mode == "linear" and align_mode == 0):
        coordinates = "pytorch_half_pixel"
    return resized(b, x, scales or counts, axes, Method(mode, coordinates, "floor"))


@extractor("paddle", "grid_sample")
def grid_sample(
    b: Builder,
    node: SourceNode,
    x: Port,
    grid: Port,
    *,
    mode: Literal["bilinear", "nearest"] = "bilinear",
    padding_mode: Literal["zeros", "border", "reflection"] = "zeros",
    align_corners: bool = True,
) -> Port:
    if (x.rank, mode, padding_mode) == (5, "nearest", "zeros") and node.version < release(3, 2):
        raise UnsupportedError(
            "nearest samples of a volume are not supported: before 3.2, Paddle drops some at the edges"
        )
    return sampled(b, ops.GridSample(mode=mode, padding=padding_mode, align_corners=align_corners), x, grid)


@extractor("paddle", "roi_align")
def roi_align(
    b: Builder,
    node: SourceNode,
    x: Port,
    regions: Port,
    counts: Port | None = None,
    *,
    pooled_height: int = 1,
    pooled_width: int = 1,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Port:
    if counts is None and x.shape[0] != 1:
        raise UnsupportedError("without their numbers for each image, the regions must all lie in one image")
    images = owners(b, counts) if counts else b.fill(b.shape_of(regions, [0]), 0, I64)
    size = pooled_height, pooled_width
    op = ops.RoiAlign(size=size, scale=spatial_scale, sampling_ratio=max(sampling_ratio, 0), aligned=aligned)
    return b.apply(op, x, regions, images)


@extractor("paddle", "affine_grid")
def affine_grid(b: Builder, node: SourceNode, theta: Port, shape: Integers, *, align_corners: bool = True) -> Port:
    return moved_grid(b, theta, integers(b, shape), align_corners=align_corners)
