"""Source ops that are formulas over core ops."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnknownRankError
from mo.graph.graph import Operand, Port
from mo.graph.types import F32, I64, DType, normalize_axis


def leaky_relu(b: Builder, x: Port, slope: float) -> Port:
    """x where it is positive, else `slope * x`."""
    return b.elementwise(ops.PRelu(), x, [slope]) if x.type.dims != () else b.maximum(x, 0) + b.minimum(x, 0) * slope


def selu(b: Builder, x: Port, alpha: float = 1.6732632423543772, gamma: float = 1.0507009873554805) -> Port:
    """`gamma * Elu(x)`."""
    return b.apply(ops.Elu(alpha=alpha), x) * gamma


def softsign(b: Builder, x: Port) -> Port:
    """`x / (1 + abs(x))`."""
    return x / (b.apply(ops.Abs(), x) + 1)


def _near_zero(b: Builder, x: Port, series: Port, elsewhere: Port) -> Port:
    # NaN takes the series, since OpenVINO's exponential of it is infinite.
    return b.select(b.elementwise(ops.GreaterEqual(), b.apply(ops.Abs(), x), 0.01), elsewhere, series)


def log1p(b: Builder, x: Port) -> Port:
    """`log(1 + x)`, by a series where 1 + x would lose the digits of x."""
    return _near_zero(b, x, x * (1 - x * (0.5 - x * (1 / 3))), b.apply(ops.Log(), x + 1))


def expm1(b: Builder, x: Port) -> Port:
    """`exp(x) - 1`, exact near zero."""
    return _near_zero(b, x, x * (1 + x * (0.5 + x * (1 / 6))), b.apply(ops.Exp(), x) - 1)


def atan2(b: Builder, y: Port, x: Port) -> Port:
    """The angle of the point (x, y)."""

    def holds(kind: type[ops.Comparison], value: Port) -> Port:
        return b.elementwise(kind(), value, 0)

    half_turn = b.select(holds(ops.Less, y), b.constant(-math.pi, y.dtype), math.pi)
    angle = b.apply(ops.Atan(), y / x)
    angle = b.select(holds(ops.Less, x), angle + half_turn, angle)
    return b.select(holds(ops.Equal, x), b.apply(ops.Sign(), y) * (math.pi / 2), angle)


def zeros_like(b: Builder, x: Port, value: Operand = 0) -> Port:
    """One value in the shape and the type of x."""
    return b.fill(b.shape_of(x), value, x.dtype)


def squeeze_all(b: Builder, x: Port) -> Port:
    """Drop every axis of size 1."""
    if (shape := x.type.static_shape) is None:
        raise UnknownRankError(f"which axes of {x.type} have size 1 is unknown")
    return b.squeeze(x, [axis for axis, size in enumerate(shape) if size == 1])


def unstack(b: Builder, x: Port, axis: int, count: int) -> list[Port]:
    """The `count` slices along an axis, without that axis."""
    return [b.squeeze(part, [axis]) for part in b.split(x, axis, count)]


def arg_max(b: Builder, x: Port, axis: int, *, largest: bool = True, dtype: DType = I64) -> Port:
    """Where the largest or the smallest value lies along an axis, without that axis."""
    axis = axis + x.rank if axis < 0 else axis
    return b.squeeze(b.apply(ops.ArgMax(axis=axis, largest=largest, dtype=dtype), x), [axis])


def add_n(b: Builder, first: Port, *others: Port) -> Port:
    """The sum of its operands."""
    return functools.reduce(b.add, others, first)


def log_sum_exp(b: Builder, x: Port, axes: Iterable[int], *, keep_dims: bool = False) -> Port:
    """`log(sum(exp(x)))`, without overflow."""
    axes = list(axes)
    largest = b.reduce(ops.ReduceMax, x, axes, keep_dims=True)
    shift = b.select(b.apply(ops.IsFinite(), largest), largest, 0)
    result = b.apply(ops.Log(), b.reduce(ops.ReduceSum, b.apply(ops.Exp(), x - shift), axes, keep_dims=True)) + shift
    return result if keep_dims else b.squeeze(result, axes)


def group_norm(
    b: Builder,
    x: Port,
    groups: int,
    epsilon: float,
    scale: Port | None = None,
    bias: Port | None = None,
    *,
    per_group: bool = False,
) -> Port:
    """Normalizes each group of channels of [batch, channels, ...]. Scale and bias are for each channel, or group."""
    if groups < 1 or x.rank < 2 or (isinstance(x.shape[1], int) and x.shape[1] % groups):
        raise ModelError(f"{x.type} does not split into {groups} groups")

    def scaled(y: Port) -> Port:
        return b.add_bias(y * b.along_axis(scale, 1, y.rank) if scale else y, bias)

    rows = b.convert(b.reshape(x, [0, groups, -1], special_zero=True), np.promote_types(x.dtype, F32))
    rows = b.convert(b.apply(ops.MVN(axes=(2,), epsilon=epsilon), rows), x.dtype)
    return b.reshape(scaled(rows), b.shape_of(x)) if per_group else scaled(b.reshape(rows, b.shape_of(x)))


def channel_shuffle(b: Builder, x: Port, groups: int, axis: int = 1) -> Port:
    """Deals the channels of the groups out in turn, as ShuffleNet does."""
    axis = normalize_axis(axis, x.rank)
    if groups < 1:
        raise ModelError(f"{groups} group(s) do not fit {x.type}")
    grouped = b.reshape(x, [*[0] * axis, groups, -1, b.shape_of(x, range(axis + 1, x.rank))], special_zero=True)
    return b.reshape(b.move_axis(grouped, axis, axis + 1), b.shape_of(x))
