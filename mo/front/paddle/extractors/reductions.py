"""Reductions, running sums, and sorting."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.front.common import formulas
from mo.front.common.products import running_product
from mo.front.common.sorting import distinct_slices
from mo.front.extractors import extractor
from mo.front.paddle.operands import Integers, element_type, known_integers, number
from mo.front.paddle.program import release
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import BOOL, I32, I64, Ints, normalize_axis

_KINDS: dict[str, type[ops.Reduce]] = {
    "sum": ops.ReduceSum, "mean": ops.ReduceMean, "mean_all": ops.ReduceMean, "prod": ops.ReduceProd,
    "max": ops.ReduceMax, "amax": ops.ReduceMax, "min": ops.ReduceMin, "amin": ops.ReduceMin, "all": ops.ReduceAll,
    "any": ops.ReduceAny,
}  # fmt: skip


def _axes(x: Port, named: Ints, *, reduce_all: bool) -> Ints:
    return named if named and x.rank and not reduce_all else tuple(range(x.rank))


@extractor("paddle", *_KINDS)
def reduction(
    b: Builder,
    node: SourceNode,
    x: Port,
    axes: Integers | None = None,
    *,
    axis: Ints = (),
    keepdim: bool = False,
    keep_dim: bool = False,
    reduce_all: bool = False,
    dtype: str = "",
) -> Port:
    kind = _KINDS[node.op]
    if node.op in ("all", "any"):
        x = b.convert(x, BOOL)
    elif dtype:
        x = b.convert(x, element_type(dtype))
    elif node.op == "sum" and (x.dtype == BOOL or (x.dtype == I32 and node.version >= release(2, 5))):
        x = b.convert(x, I64)
    named = known_integers(b, axes, "the axes") if axes else axis
    return b.reduce(kind, x, _axes(x, named, reduce_all=reduce_all), keep_dims=keepdim or keep_dim)


@extractor("paddle", "logsumexp")
def logsumexp(
    b: Builder, node: SourceNode, x: Port, *, axis: Ints = (0,), keepdim: bool = False, reduce_all: bool = False
) -> Port:
    return formulas.log_sum_exp(b, x, _axes(x, axis, reduce_all=reduce_all), keep_dims=keepdim)


@extractor("paddle", "frobenius_norm")
def frobenius_norm(
    b: Builder, node: SourceNode, x: Port, axes: Integers, *, keep_dim: bool = False, reduce_all: bool = False
) -> Port:
    named = _axes(x, known_integers(b, axes, "the axes"), reduce_all=reduce_all)
    return b.sqrt(b.reduce(ops.ReduceSum, x * x, named, keep_dims=keep_dim))


# Only the gradient uses epsilon.
@extractor("paddle", "p_norm", ignore=["epsilon"])
def p_norm(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    porder: float = 2.0,
    axis: int = -1,
    keepdim: bool = False,
    asvector: bool = False,
) -> Port:
    def over(kind: type[ops.Reduce], values: Port) -> Port:
        return b.reduce(kind, values, _axes(x, (axis,), reduce_all=asvector), keep_dims=keepdim)

    if porder == 2:
        return b.sqrt(over(ops.ReduceSum, x * x))
    if porder == 0:
        return over(ops.ReduceSum, b.convert(b.convert(x, BOOL), x.dtype))
    sizes = b.apply(ops.Abs(), x)
    if math.isinf(porder):
        return over(ops.ReduceMax if porder > 0 else ops.ReduceMin, sizes)
    return b.power(over(ops.ReduceSum, b.power(sizes, porder)), 1 / porder)


@extractor("paddle", "argmax", "argmin")
def arg_extreme(
    b: Builder,
    node: SourceNode,
    x: Port,
    axis: Port,
    *,
    keepdims: bool = False,
    flatten: bool = False,
    dtype: Literal["int32", "int64"] = "int64",
) -> Port:
    largest, wanted = node.op == "argmax", element_type(dtype)
    if flatten or not x.rank:
        position = formulas.arg_max(b, b.reshape(x, [-1]), 0, largest=largest, dtype=wanted)
        return b.to_rank(position, x.rank) if keepdims else position
    along = normalize_axis(b.known_int(axis, "the axis"), x.rank)
    positions = b.apply(ops.ArgMax(axis=along, largest=largest, dtype=wanted), x)
    return positions if keepdims else b.squeeze(positions, [along])


@extractor("paddle", "cumsum")
def cumsum(
    b: Builder,
    node: SourceNode,
    x: Port,
    axis: Port,
    *,
    flatten: bool = False,
    exclusive: bool = False,
    reverse: bool = False,
) -> Port:
    x = b.reshape(x, [-1]) if flatten else x
    if not x.rank:
        return formulas.zeros_like(b, x) if exclusive else x
    along = normalize_axis(b.known_int(axis, "the axis"), x.rank)
    return b.apply(ops.CumSum(axis=along, exclusive=exclusive, reverse=reverse), x)


@extractor("paddle", "cumprod")
def cumprod(b: Builder, node: SourceNode, x: Port, *, dim: int, exclusive: bool = False, reverse: bool = False) -> Port:
    return running_product(b, x, normalize_axis(dim, x.rank), exclusive=exclusive, reverse=reverse)


@extractor("paddle", "topk", ignore=["sorted"])
def top_k(b: Builder, node: SourceNode, x: Port, k: Port, *, axis: int = -1, largest: bool = True) -> Sequence[Port]:
    if not x.rank:
        return x, b.constant(0, I64)
    return b.apply_all(ops.TopK(axis=normalize_axis(axis, x.rank), largest=largest), x, number(b, k, I64))


@extractor("paddle", "argsort", ignore=["stable"])
def argsort(b: Builder, node: SourceNode, x: Port, *, axis: int = -1, descending: bool = False) -> Sequence[Port]:
    if not x.rank:
        return x, b.constant(0, I64)
    return b.apply_all(ops.TopK(axis=normalize_axis(axis, x.rank), largest=descending), x, b.size_of(x, axis))


@extractor("paddle", "unique", ignore=["return_index", "return_inverse", "return_counts"])
def unique(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    axis: Ints = (),
    dtype: Literal["int32", "int64"] = "int64",
    is_sorted: bool = False,
) -> list[Port]:
    values, *places = distinct_slices(b, x, normalize_axis(axis[0], x.rank) if axis else None, ordered=is_sorted)
    return [values, *(b.convert(port, element_type(dtype)) for port in places)]
