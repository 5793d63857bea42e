"""Resizing in every mode. What Interpolate cannot express is built from gathers, one axis at a time."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias, cast

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.graph.graph import Port
from mo.graph.types import F32, I64, DType, Ints, invert_order

Mode: TypeAlias = Literal["nearest", "linear", "cubic"]


Coordinates: TypeAlias = Literal[
    "half_pixel", "pytorch_half_pixel", "asymmetric", "tf_half_pixel_for_nn", "align_corners", "half_pixel_symmetric",
    "tf_crop_and_resize",
]  # fmt: skip


class Method(NamedTuple):
    mode: Mode
    coordinates: Coordinates
    # None rounds down where an axis grows, and up where it shrinks.
    rounding: ops.Rounding | None
    cube_coefficient: float = -0.75
    antialias: bool = False
    exclude_outside: bool = False
    extrapolation: float = 0.0


class _Axis(NamedTuple):
    """Float scalars: the sizes before and after, the scale, and the part of the input that a crop takes."""

    size: Port
    length: Port
    scale: Port
    start: Port | float = 0.0
    end: Port | float = 1.0


def resized(
    b: Builder, x: Port, target: Port, axes: Ints, method: Method, policy: str = "stretch", crop: Port | None = None
) -> Port:
    if not target.type.may_equal(target.type.with_shape([len(axes)])) or len(set(axes)) != len(axes):
        raise ModelError(f"the scales or sizes {target.type} do not fit the axes {list(axes)} of {x.type}")
    if method.mode != "nearest" and not x.type.is_float:
        raise UnsupportedError(f"a {method.mode} resize of integers is not supported, as runtimes round it differently")
    # Where each axis that changes has its entry in `target`.
    entries = {
        axis: at
        for at, axis in enumerate(axes)
        if policy != "stretch" or not (_keeps(b, x, axis, target, at) and _is_whole(crop, at))
    }
    if not entries:
        return x
    if method.rounding is None and never_shrinks(x, target, axes):
        method = method._replace(rounding="floor")
    if policy == "stretch" and _is_plain(method, x.rank, len(entries)):
        return _interpolate(b, x, target, dict(sorted(entries.items())), method)
    sizes, wanted = b.convert(b.shape_of(x, axes), F32), b.convert(target, F32)
    scales, counts = (wanted / sizes, wanted) if target.type.is_integer else (wanted, _floor(b, wanted * sizes))
    if policy != "stretch":
        scales = b.broadcast(b.reduce(ops.ReduceMin if policy == "not_larger" else ops.ReduceMax, scales), [len(axes)])
        counts = _floor(b, scales * sizes + 0.5)
    for axis, at in entries.items():
        along = _Axis(*(b.gather(vector, at) for vector in (sizes, counts, scales)))
        if crop is not None:
            start, end = (b.convert(b.gather(crop, index), F32) for index in (at, len(axes) + at))
            along = along._replace(start=start, end=end)
        x = _resample(b, x, axis, along, method)
    return x


def nearest_values(b: Builder, x: Port, dtype: DType) -> Port:
    """Floats in another type. For an integer type they are rounded, a tie to even, and kept within its range."""
    if dtype.kind == "f":
        return b.convert(x, dtype)
    limits = np.iinfo(dtype)
    return b.convert(b.clamp(b.apply(ops.Round(), x), limits.min, limits.max), dtype)


def never_shrinks(x: Port, target: Port, axes: Ints) -> bool:
    least = x.type.with_shape(x.shape[axis] for axis in axes).static_shape if target.type.is_integer else 1
    return target.type.known is not None and least is not None and bool((target.type.known >= least).all())


def _floor(b: Builder, x: Port) -> Port:
    return b.apply(ops.Floor(), x)


def _is_whole(crop: Port | None, at: int) -> bool:
    return crop is None or (crop.type.known is not None and crop.type.known.reshape(2, -1)[:, at].tolist() == [0, 1])


def _keeps(b: Builder, x: Port, axis: int, target: Port, at: int) -> bool:
    """Whether entry `at` of the scales or sizes leaves this axis alone."""
    if target.type.is_integer:
        if target.type.value is None or target.type.entries()[at] != x.shape[axis]:
            return False
        # Exporters write out the batch and the channels as they were, whereas a spatial size is meant.
        free = b.flexible(target).value
        return axis < 2 or (free is not None and free[at] == b.flexible(x).shape[axis])
    # Computed scales are joined to constant ones for the batch and the channels.
    head = target.node.inputs[0] if isinstance(target.op, ops.Concat) else target
    return head.constant is not None and at < head.constant.size and bool(head.constant.numpy()[at] == 1)


def _is_plain(method: Method, rank: int, count: int) -> bool:
    """Whether Interpolate does it, in a form that both runtimes take."""
    if (
        method.antialias
        or method.exclude_outside
        or method.coordinates in ("half_pixel_symmetric", "tf_crop_and_resize")
    ):
        return False
    if method.mode == "nearest":
        return method.rounding is not None and 3 <= rank <= 5 and count <= rank - 2
    ranks = (4,) if method.mode == "cubic" else (3, 4, 5)
    return rank in ranks and count <= rank - 2 and method.coordinates != "tf_half_pixel_for_nn"


def _interpolate(b: Builder, x: Port, target: Port, entries: Mapping[int, int], method: Method) -> Port:
    """Runtimes resize only behind the first two axes, so channels-last data is transposed."""
    order = sorted(range(x.rank), key=entries.__contains__) if min(entries) < 2 else list(range(x.rank))
    op = ops.Interpolate(
        axes=tuple(order.index(axis) for axis in entries),
        mode=method.mode,
        coordinates=cast(ops.Coordinates, method.coordinates),
        rounding=method.rounding or "floor",
        cube_coefficient=method.cube_coefficient,
    )
    return b.transpose(
        b.apply(op, b.transpose(x, order), b.gather(target, list(entries.values()))), invert_order(order)
    )


def _source_positions(b: Builder, along: _Axis, coordinates: Coordinates) -> Port:
    size, count, scale, start, end = along
    at, single = b.convert(b.range(0, b.convert(count, I64)), F32), b.elementwise(ops.Equal(), count, 1)
    if coordinates == "asymmetric":
        return at / scale
    if coordinates == "align_corners":
        return at * (size - 1) / b.maximum(count - 1, 1)
    if coordinates == "tf_crop_and_resize":
        spread = start * (size - 1) + at * (end - start) * (size - 1) / b.maximum(count - 1, 1)
        return b.select(single, (start + end) * 0.5 * (size - 1), spread)
    centres = (at + 0.5) / scale
    if coordinates == "half_pixel_symmetric":
        return size * 0.5 * (1 - count / (scale * size)) + centres - 0.5
    if coordinates == "pytorch_half_pixel":
        return b.select(single, 0, centres - 0.5)
    return centres - 0.5 if coordinates == "half_pixel" else centres


def _rounded(b: Builder, positions: Port, rounding: ops.Rounding | None, scale: Port) -> Port:
    if rounding is None:
        down, up = (b.apply(kind(), positions) for kind in (ops.Floor, ops.Ceiling))
        return b.select(b.elementwise(ops.Less(), scale, 1), up, down)
    shift = {"round_prefer_floor": -0.5, "round_prefer_ceil": 0.5}.get(rounding, 0)
    return b.apply(ops.Floor() if rounding in ("floor", "round_prefer_ceil") else ops.Ceiling(), positions + shift)


def _kernel(b: Builder, distance: Port, method: Method) -> Port:
    if method.mode == "linear":
        return b.relu(1 - distance)
    a, capped = method.cube_coefficient, b.minimum(distance, 2)
    near = ((a + 2) * distance - (a + 3)) * distance * distance + 1
    return b.select(b.elementwise(ops.LessEqual(), distance, 1), near, a * (((capped - 5) * capped + 8) * capped - 4))


def _resample(b: Builder, x: Port, axis: int, along: _Axis, method: Method) -> Port:
    def inside(cells: Port) -> Port:
        return b.minimum(b.relu(cells), along.size - 1)

    positions = _source_positions(b, along, method.coordinates)
    if method.mode == "nearest":
        result = b.gather(x, b.convert(inside(_rounded(b, positions, method.rounding, along.scale)), I64), axis)
    else:
        # Antialiasing widens the kernel by as much as the axis shrinks.
        narrowing = b.minimum(along.scale, 1) if method.antialias else b.constant(1, F32)
        reach = b.convert(b.apply(ops.Ceiling(), (1 if method.mode == "linear" else 2) / narrowing), I64)
        column = b.unsqueeze(positions, [1])
        cells = _floor(b, column) + b.convert(b.range(1 - reach, reach + 1), F32)
        weights = _kernel(b, b.apply(ops.Abs(), cells - column) * narrowing, method)
        if method.exclude_outside:
            weights = b.select(b.apply(ops.Equal(), cells, inside(cells)), weights, 0)
        if method.exclude_outside or method.antialias:
            weights = weights / b.maximum(b.reduce(ops.ReduceSum, weights, [1], keep_dims=True), np.finfo(F32).tiny)
        weights = b.unsqueeze(b.convert(weights, x.dtype), range(2, 1 + x.rank - axis))
        result = b.reduce(ops.ReduceSum, b.gather(x, b.convert(inside(cells), I64), axis) * weights, [axis + 1])
    if method.coordinates != "tf_crop_and_resize":
        return result
    within = b.along_axis(b.apply(ops.Equal(), positions, inside(positions)), axis, x.rank)
    return b.select(within, result, method.extrapolation)
