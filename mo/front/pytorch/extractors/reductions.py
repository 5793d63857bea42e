"""Reductions, norms and distances."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import UnsupportedError
from mo.front.common import formulas
from mo.front.common.reshaping import element_count
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import broadcast_together, compared, numeric, reduced_axes, wide
from mo.graph.graph import Port
from mo.graph.types import BOOL, I64, Ints, normalize_axis

_PLAIN: dict[str, type[ops.Reduce]] = {
    "sum": ops.ReduceSum, "mean": ops.ReduceMean, "prod": ops.ReduceProd, "amax": ops.ReduceMax, "amin": ops.ReduceMin,
}  # fmt: skip


@aten(*_PLAIN, ignore=["dtype"], lifts_scalars=True)
def plain(b: Builder, call: Call, *, x: Port, dim: Ints | None = None, keepdim: bool = False) -> Port:
    return b.reduce(_PLAIN[call.op], numeric(b, b.convert(x, call.dtype)), reduced_axes(x, dim), keep_dims=keepdim)


@aten("nansum", "nanmean", ignore=["dtype"], lifts_scalars=True)
def without_nan(b: Builder, call: Call, *, x: Port, dim: Ints | None = None, keepdim: bool = False) -> Port:
    def total(values: Port) -> Port:
        return b.reduce(ops.ReduceSum, b.convert(values, call.numeric), reduced_axes(x, dim), keep_dims=keepdim)

    is_number = compared(b, ops.Equal, numeric(b, x), numeric(b, x))
    sums = total(b.select(is_number, x, 0))
    return sums if call.op == "nansum" else sums / total(is_number)


@aten("aminmax", lifts_scalars=True)
def both_extremes(b: Builder, call: Call, *, x: Port, dim: Ints | None = None, keepdim: bool = False) -> list[Port]:
    return [b.reduce(kind, numeric(b, x), dim, keep_dims=keepdim) for kind in (ops.ReduceMin, ops.ReduceMax)]


@aten("any", "all", lifts_scalars=True)
def logical(b: Builder, call: Call, *, x: Port, dim: Ints | None = None, keepdim: bool = False) -> Port:
    """Here an empty list reduces nothing."""
    return b.reduce(ops.ReduceAny if call.op == "any" else ops.ReduceAll, b.convert(x, BOOL), dim, keep_dims=keepdim)


@aten("count_nonzero", lifts_scalars=True)
def count_nonzero(b: Builder, call: Call, *, x: Port, dim: Ints | None = None) -> Port:
    return b.reduce(ops.ReduceSum, b.convert(b.convert(x, BOOL), I64), reduced_axes(x, dim))


@aten("max", "min", lifts_scalars=True)
def extreme(
    b: Builder, call: Call, *, x: Port, other: Port | None = None, dim: int | None = None, keepdim: bool = False
) -> list[Port]:
    x, largest = b.convert(x, call.numeric), call.op == "max"
    if other is not None:
        return [b.apply(ops.Maximum() if largest else ops.Minimum(), x, b.convert(other, x.dtype))]
    kind = ops.ReduceMax if largest else ops.ReduceMin
    if dim is None:
        return [b.reduce(kind, x)]
    return [b.reduce(kind, x, [dim], keep_dims=keepdim), _position(b, x, dim, largest=largest, keepdim=keepdim)]


@aten("argmax", "argmin", lifts_scalars=True)
def arg_extreme(b: Builder, call: Call, *, x: Port, dim: int | None = None, keepdim: bool = False) -> Port:
    if dim is not None:
        return _position(b, numeric(b, x), dim, largest=call.op == "argmax", keepdim=keepdim)
    position = formulas.arg_max(b, b.reshape(numeric(b, x), [-1]), 0, largest=call.op == "argmax")
    return b.to_rank(position, x.rank) if keepdim else position


def _position(b: Builder, x: Port, dim: int, *, largest: bool, keepdim: bool) -> Port:
    position = b.apply(ops.ArgMax(axis=normalize_axis(dim, x.rank), largest=largest), x)
    return position if keepdim else b.squeeze(position, [dim])


@aten("var", "std", "var_mean", "std_mean", lifts_scalars=True)
def spread(
    b: Builder,
    call: Call,
    *,
    x: Port,
    dim: Ints | None = None,
    unbiased: bool = True,
    correction: float | None = None,
    keepdim: bool = False,
) -> list[Port]:
    x, axes = wide(b, x), reduced_axes(x, dim)
    mean = b.reduce(ops.ReduceMean, x, axes, keep_dims=True)
    squares = b.reduce(ops.ReduceSum, b.apply(ops.SquaredDifference(), x, mean), axes, keep_dims=keepdim)
    freedom = b.convert(element_count(b, x, axes), x.dtype) - (int(unbiased) if correction is None else correction)
    variance = squares / b.relu(freedom)
    return [b.sqrt(variance) if call.op.startswith("std") else variance, mean if keepdim else b.squeeze(mean, axes)]


@aten("logsumexp", lifts_scalars=True)
def log_sum_exp(b: Builder, call: Call, *, x: Port, dim: Ints, keepdim: bool = False) -> Port:
    return formulas.log_sum_exp(b, wide(b, x), reduced_axes(x, dim), keep_dims=keepdim)


def _norm(b: Builder, x: Port, order: float, axes: Sequence[int], *, keepdim: bool = False) -> Port:
    def over(kind: type[ops.Reduce], values: Port) -> Port:
        return b.reduce(kind, values, axes, keep_dims=keepdim)

    if order == 2:
        return b.sqrt(over(ops.ReduceSum, x * x))
    if order == 0:
        return over(ops.ReduceSum, b.convert(compared(b, ops.NotEqual, x, 0), x.dtype))
    sizes = b.apply(ops.Abs(), x)
    if math.isinf(order):
        return over(ops.ReduceMax if order > 0 else ops.ReduceMin, sizes)
    return over(ops.ReduceSum, sizes) if order == 1 else b.power(over(ops.ReduceSum, b.power(sizes, order)), 1 / order)


@aten("linalg_vector_norm", "norm", "linalg_norm", ignore=["dtype"], lifts_scalars=True)
def vector_norm(
    b: Builder,
    call: Call,
    *,
    x: Port,
    ord_: Literal["fro"] | float | None = None,
    p: float | None = None,
    dim: Ints | None = None,
    keepdim: bool = False,
) -> Port:
    axes, order = reduced_axes(x, dim), p if ord_ is None else ord_
    x = wide(b, b.convert(x, call.dtype))
    if order is None or order == "fro":
        return _norm(b, x, 2, axes, keepdim=keepdim)
    if call.op == "linalg_norm" and len(axes) > 1:
        return _matrix_norm(b, x, order, dim or (0, 1), keepdim=keepdim)
    return _norm(b, x, order, axes, keepdim=keepdim)


@aten("linalg_matrix_norm", ignore=["dtype"])
def matrix_norm(
    b: Builder,
    call: Call,
    *,
    x: Port,
    ord_: Literal["fro"] | float = "fro",
    dim: Ints = (-2, -1),
    keepdim: bool = False,
) -> Port:
    x = wide(b, b.convert(x, call.dtype))
    return _norm(b, x, 2, dim, keepdim=keepdim) if ord_ == "fro" else _matrix_norm(b, x, ord_, dim, keepdim=keepdim)


def _matrix_norm(b: Builder, x: Port, order: float, dim: Ints, *, keepdim: bool) -> Port:
    """The largest or the smallest sum of a column, or for an infinite order of a row."""
    if abs(order) not in (1, math.inf) or len(dim) != 2:
        raise UnsupportedError(f"the matrix norm of order {order} is not supported")
    sums = _norm(b, x, 1, [dim[0] if abs(order) == 1 else dim[1]], keepdim=True)
    return b.reduce(ops.ReduceMax if order > 0 else ops.ReduceMin, sums, dim, keep_dims=keepdim)


@aten("renorm")
def limit_norms(b: Builder, call: Call, *, x: Port, p: float, dim: int, maxnorm: float) -> Port:
    norms = _norm(b, x, p, [axis for axis in range(x.rank) if axis != normalize_axis(dim, x.rank)], keepdim=True)
    factors = maxnorm / (norms + b.constant(1e-7, x.dtype, precise=True))
    return x * b.select(compared(b, ops.Greater, norms, maxnorm), factors, 1)


@aten("_weight_norm")
def weight_norm(b: Builder, call: Call, *, v: Port, g: Port, dim: int = 0) -> Port:
    """An axis of -1 takes one norm of the whole."""
    axes = [axis for axis in range(v.rank) if dim == -1 or axis != normalize_axis(dim, v.rank)]
    return v * (g / _norm(b, v, 2, axes, keepdim=True))


@aten("cosine_similarity")
def cosine_similarity(b: Builder, call: Call, *, x1: Port, x2: Port, dim: int = 1, eps: float = 1e-8) -> Port:
    pair = broadcast_together(b, [b.to_rank(wide(b, b.convert(x, call.dtype)), 1) for x in (x1, x2)])
    first, second = (x / b.maximum(_norm(b, x, 2, [dim], keepdim=True), eps) for x in pair)
    return b.reduce(ops.ReduceSum, first * second, [dim])


@aten("pairwise_distance")
def pairwise_distance(
    b: Builder, call: Call, *, x1: Port, x2: Port, p: float = 2, eps: float = 1e-6, keepdim: bool = False
) -> Port:
    gaps = b.convert(x1, call.dtype) - b.convert(x2, call.dtype) + b.constant(eps, call.dtype, precise=True)
    return _norm(b, gaps, p, [-1], keepdim=keepdim)


@aten("dist")
def distance(b: Builder, call: Call, *, x: Port, other: Port, p: float = 2) -> Port:
    return _norm(b, b.reshape(b.convert(x, call.dtype) - b.convert(other, call.dtype), [-1]), p, [0])


@aten("cdist", "_cdist_forward", ignore=["compute_mode"])
def distances(b: Builder, call: Call, *, x1: Port, x2: Port, p: float = 2) -> Port:
    return _norm(b, b.unsqueeze(x1, [-2]) - b.unsqueeze(x2, [-3]), p, [-1])


@aten("pdist", "_pdist_forward")
def distances_within(b: Builder, call: Call, *, x: Port, p: float = 2) -> Port:
    if x.shape[0] in (0, 1):
        return b.fill([0], 0, x.dtype)
    rows = b.range(0, b.size_of(x, 0))
    pairs = b.apply(ops.NonZero(), compared(b, ops.Less, b.unsqueeze(rows, [1]), rows))
    return _norm(b, b.gather(x, b.gather(pairs, 0)) - b.gather(x, b.gather(pairs, 1)), p, [1])
