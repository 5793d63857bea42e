"""Resizing, and sampling at a grid."""

from __future__ import annotations

import operator
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.grid_sampling import sampled
from mo.front.common.resizing import Method, Mode, resized
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import Size, Sizes, broadcast_together, typed
from mo.graph.dims import may_equal
from mo.graph.graph import Port
from mo.graph.types import F32, F64, I64, Floats

_SMOOTH: dict[str, Mode] = {
    "upsample_linear1d": "linear", "upsample_bilinear2d": "linear", "upsample_trilinear3d": "linear",
    "upsample_bicubic2d": "cubic", "_upsample_bilinear2d_aa": "linear", "_upsample_bicubic2d_aa": "cubic",
}  # fmt: skip
_NEAREST = [f"{stem}{count}d" for stem in ("upsample_nearest", "_upsample_nearest_exact") for count in (1, 2, 3)]
# Up to this whole factor, PyTorch's float32 arithmetic picks the same pixels as exact arithmetic.
_LARGEST_EXACT_FACTOR = 32


@aten(*_SMOOTH, *_NEAREST)
def resize(
    b: Builder,
    call: Call,
    *,
    x: Port,
    output_size: Sizes | None = None,
    align_corners: bool = False,
    scale_factors: Floats | None = None,
    scales: float | None = None,
    scales_d: float | None = None,
    scales_h: float | None = None,
    scales_w: float | None = None,
) -> Port:
    """A factor that is given places the samples, even where the ratio of the sizes differs from it."""
    axes = tuple(range(2, x.rank))
    factors = scale_factors or tuple(filter(None, (scales, scales_d, scales_h, scales_w)))
    if len(output_size or factors) != len(axes) or len(factors) not in (0, len(axes)) or not axes:
        raise UnsupportedError(f"the sizes and the scales do not fit {x.type}")
    if not all(0 < factor < 2**31 for factor in factors):
        raise ModelError(f"the scales are {list(factors)}")
    is_whole = bool(factors) and not output_size and all(factor.is_integer() for factor in factors)
    counts = output_size or [_scaled_size(b, x, *pair) for pair in zip(axes, factors, strict=True)]
    if call.op in _NEAREST:
        if is_whole and max(factors) <= _LARGEST_EXACT_FACTOR:
            return resized(b, x, b.constant(factors, F32, precise=True), axes, Method("nearest", "asymmetric", "floor"))
        for at, axis in enumerate(axes):
            x = _nearest(b, x, axis, counts[at], factors[at] if factors else None, is_centred="exact" in call.op)
        return x
    antialias = call.op.endswith("_aa")
    if antialias and align_corners:
        raise UnsupportedError("antialiasing with align_corners is not supported")
    coordinates: ops.Coordinates = "align_corners" if align_corners else "half_pixel"
    method = Method(_SMOOTH[call.op], coordinates, "floor", -0.5 if antialias else -0.75, antialias, antialias)
    if align_corners or not factors:
        return resized(b, x, b.vector(counts), axes, method)
    result = resized(b, x, b.constant(factors, F32, precise=True), axes, method)
    agree = operator.eq if output_size else may_equal
    if not all(map(agree, result.shape[2:], b.vector(counts).type.entries())):
        raise UnsupportedError(f"in float32, the scales {list(factors)} give other sizes; resize to a size alone")
    return result


def _scaled_size(b: Builder, x: Port, axis: int, factor: float) -> Port:
    if factor.is_integer():
        return b.size_of(x, axis) * int(factor)
    return b.convert(b.convert(b.size_of(x, axis), F64) * b.constant(factor, F64, precise=True), I64)


def _nearest(b: Builder, x: Port, axis: int, count: Size, factor: float | None, *, is_centred: bool) -> Port:
    size, length = b.size_of(x, axis), typed(b, count, I64)
    ratio = b.constant(1 / factor, F32, precise=True) if factor else b.convert(size, F32) / b.convert(length, F32)
    at = b.convert(b.range(0, length), F32)
    positions = b.convert((at + 0.5 if is_centred else at) * ratio, I64)
    return b.gather(x, b.minimum(positions, size - 1), axis)


@aten("grid_sampler", "grid_sampler_2d", "grid_sampler_3d")
def grid_sample(
    b: Builder,
    call: Call,
    *,
    x: Port,
    grid: Port,
    interpolation_mode: Literal[0, 1, 2],
    padding_mode: Literal[0, 1, 2],
    align_corners: bool,
) -> Port:
    op = ops.GridSample(
        mode=("bilinear", "nearest", "bicubic")[interpolation_mode],
        padding=("zeros", "border", "reflection")[padding_mode],
        align_corners=align_corners,
    )
    return sampled(b, op, x, grid)


@aten("affine_grid_generator")
def affine_grid(b: Builder, call: Call, *, theta: Port, size: Sizes, align_corners: bool) -> Port:
    lines = [typed(b, 1, theta.dtype)]
    for axis, count in enumerate(size[2:]):
        length = typed(b, count, theta.dtype)
        centred = 2 * b.convert(b.range(0, count), theta.dtype) + 1 - length
        line = centred / (b.maximum(length - 1, 1) if align_corners else length)
        lines.insert(0, b.along_axis(line, axis, len(size) - 2))
    points = b.reshape(b.stack(broadcast_together(b, lines), -1), [-1, len(lines)])
    return b.reshape(b.matmul(points, theta, transpose_b=True), [-1, *size[2:], len(lines) - 1])
