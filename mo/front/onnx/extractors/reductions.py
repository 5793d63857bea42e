"""Reductions, running totals and ranking."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common.formulas import log_sum_exp, unstack
from mo.front.common.products import running_product
from mo.front.extractors import extractor
from mo.front.onnx.axes import along, fixed_axes, squeeze
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import BOOL, F32, Ints, normalize_axis

_PLAIN: dict[str, type[ops.Reduce]] = {
    "ReduceSum": ops.ReduceSum, "ReduceProd": ops.ReduceProd, "ReduceMean": ops.ReduceMean, "ReduceMax": ops.ReduceMax,
    "ReduceMin": ops.ReduceMin,
}  # fmt: skip
_LOGICAL: dict[str, type[ops.Reduce]] = {"ReduceMax": ops.ReduceAny, "ReduceMin": ops.ReduceAll}


def _reduced(b: Builder, kind: type[ops.Reduce], x: Port, axes: Ints | Port, keep_dims: bool) -> Port:
    if not isinstance(axes, Port):
        return b.reduce(kind, x, axes, keep_dims=keep_dims)
    for axis in unstack(b, axes, 0, len(axes.type.entries())):
        x = along(b, x, axis, lambda view, at: b.reduce(kind, view, [at], keep_dims=True))
    return x if keep_dims else squeeze(b, x, axes)


def _log_sum_exp(b: Builder, x: Port, axes: Ints | Port, keep_dims: bool) -> Port:
    if not isinstance(axes, Port):
        return log_sum_exp(b, x, axes, keep_dims=keep_dims)
    for axis in unstack(b, axes, 0, len(axes.type.entries())):
        x = along(b, x, axis, lambda view, at: log_sum_exp(b, view, [at], keep_dims=True))
    return x if keep_dims else squeeze(b, x, axes)


@extractor("onnx", *_PLAIN, "ReduceL1", "ReduceL2", "ReduceSumSquare", "ReduceLogSum", "ReduceLogSumExp")
def reduce(
    b: Builder,
    node: SourceNode,
    x: Port,
    given: Port | None = None,
    *,
    axes: Ints | None = None,
    keepdims: bool = True,
    noop_with_empty_axes: bool = False,
) -> Port:
    chosen = fixed_axes(b, given, axes) or (() if noop_with_empty_axes else tuple(range(x.rank)))
    if node.op in _PLAIN:
        kind = _LOGICAL.get(node.op) if x.dtype == BOOL else None
        return _reduced(b, kind or _PLAIN[node.op], x, chosen, keepdims)
    total: Callable[[Port], Port] = functools.partial(_reduced, b, ops.ReduceSum, axes=chosen, keep_dims=keepdims)
    if node.op in ("ReduceL1", "ReduceSumSquare"):
        return total(b.apply(ops.Abs(), x) if node.op == "ReduceL1" else x * x)
    wide = b.convert(x, np.promote_types(x.dtype, F32))
    if node.op == "ReduceLogSumExp":
        return b.convert(_log_sum_exp(b, wide, chosen, keepdims), x.dtype)
    return b.convert(b.sqrt(total(wide * wide)) if node.op == "ReduceL2" else b.apply(ops.Log(), total(wide)), x.dtype)


@extractor("onnx", "ArgMax", "ArgMin")
def arg_max(
    b: Builder, node: SourceNode, x: Port, *, axis: int = 0, keepdims: bool = True, select_last_index: bool = False
) -> Port:
    op = ops.ArgMax(axis=normalize_axis(axis, x.rank), largest=node.op == "ArgMax")
    position = b.size_of(x, axis) - 1 - b.apply(op, b.reverse(x, [axis])) if select_last_index else b.apply(op, x)
    return position if keepdims else b.squeeze(position, [axis])


@extractor("onnx", "TopK", ignore=["sorted"])
def top_k(
    b: Builder,
    node: SourceNode,
    x: Port,
    count: Port | None = None,
    *,
    axis: int = -1,
    largest: bool = True,
    k: int | None = None,
) -> Sequence[Port]:
    wanted = count or k
    if wanted is None:
        raise ModelError("TopK lacks its k")
    return b.apply_all(ops.TopK(axis=normalize_axis(axis, x.rank), largest=largest), x, b.scalar(wanted))


@extractor("onnx", "CumSum")
def cumsum(
    b: Builder, node: SourceNode, x: Port, axis: Port, *, exclusive: bool = False, reverse: bool = False
) -> Port:
    return along(b, x, axis, lambda view, at: b.apply(ops.CumSum(axis=at, exclusive=exclusive, reverse=reverse), view))


@extractor("onnx", "CumProd")
def cumprod(
    b: Builder, node: SourceNode, x: Port, axis: Port, *, exclusive: bool = False, reverse: bool = False
) -> Port:
    return along(b, x, axis, lambda view, at: running_product(b, view, at, exclusive=exclusive, reverse=reverse))
