"""Reductions, ranking and normalization."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.front.common import formulas
from mo.front.extractors import extractor
from mo.front.ir.values import element_type
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import I64, Ints, normalize_axes, normalize_axis

_KINDS: dict[str, type[ops.Reduce]] = {
    "ReduceSum": ops.ReduceSum, "ReduceProd": ops.ReduceProd, "ReduceMean": ops.ReduceMean, "ReduceMax": ops.ReduceMax,
    "ReduceMin": ops.ReduceMin, "ReduceLogicalAnd": ops.ReduceAll, "ReduceLogicalOr": ops.ReduceAny,
}  # fmt: skip


def _axes(b: Builder, x: Port, axes: Port) -> Ints:
    return normalize_axes(b.known_ints(axes, "the axes"), x.rank)


@extractor("ir", *_KINDS)
def reduce(b: Builder, node: SourceNode, x: Port, axes: Port, *, keep_dims: bool = False) -> Port:
    return b.reduce(_KINDS[node.op], x, _axes(b, x, axes), keep_dims=keep_dims) if x.rank else x


@extractor("ir", "ReduceL1", "ReduceL2")
def norm(b: Builder, node: SourceNode, x: Port, axes: Port, *, keep_dims: bool = False) -> Port:
    terms = b.apply(ops.Abs(), x) if node.op == "ReduceL1" else x * x
    total = b.reduce(ops.ReduceSum, terms, _axes(b, x, axes), keep_dims=keep_dims)
    return total if node.op == "ReduceL1" else b.sqrt(total)


@extractor("ir", "CumSum")
def cumsum(
    b: Builder, node: SourceNode, x: Port, axis: Port | None = None, *, exclusive: bool = False, reverse: bool = False
) -> Port:
    along = normalize_axis(b.known_int(axis, "the axis") if axis else 0, x.rank)
    return b.apply(ops.CumSum(axis=along, exclusive=exclusive, reverse=reverse), x)


@extractor("ir", "TopK", ignore=["stable"])
def top_k(
    b: Builder,
    node: SourceNode,
    x: Port,
    k: Port,
    *,
    axis: int,
    mode: Literal["min", "max"],
    sort: Literal["value", "index", "none"],
    index_element_type: Literal["i32", "i64"] = "i32",
) -> Sequence[Port]:
    axis, k = normalize_axis(axis, x.rank), b.scalar(k)
    if k.type.known is not None and isinstance(size := x.shape[axis], int) and k.type.known > size:
        k = b.minimum(b.convert(k, I64), b.size_of(x, axis))
    op = ops.TopK(axis=axis, largest=mode == "max", dtype=element_type(index_element_type))
    values, positions = b.apply_all(op, x, k)
    if sort == "index":
        positions, order = b.apply_all(ops.TopK(axis=axis, largest=False), positions, k)
        values = b.apply(ops.GatherElements(axis=axis), values, order)
    return values, positions


@extractor("ir", "MVN")
def mvn(
    b: Builder,
    node: SourceNode,
    x: Port,
    axes: Port | None = None,
    *,
    eps: float,
    normalize_variance: bool = True,
    eps_mode: Literal["inside_sqrt", "outside_sqrt"] = "inside_sqrt",
    across_channels: bool = False,
    reduction_axes: Ints = (),
) -> Port:
    listed = b.known_ints(axes, "the axes") if axes else reduction_axes or range(2 - across_channels, x.rank)
    inside = eps_mode == "inside_sqrt"
    chosen = normalize_axes(listed, x.rank)
    return b.apply(
        ops.MVN(axes=chosen, epsilon=eps, normalize_variance=normalize_variance, epsilon_inside_sqrt=inside), x
    )


@extractor("ir", "NormalizeL2")
def normalize_l2(
    b: Builder, node: SourceNode, x: Port, axes: Port, *, eps: float, eps_mode: Literal["add", "max"]
) -> Port:
    return b.apply(ops.NormalizeL2(axes=_axes(b, x, axes), epsilon=eps, epsilon_is_floor=eps_mode == "max"), x)


@extractor("ir", "GRN")
def grn(b: Builder, node: SourceNode, x: Port, *, bias: float) -> Port:
    return b.apply(ops.NormalizeL2(axes=(1,), epsilon=bias), x)


@extractor("ir", "LRN")
def lrn(
    b: Builder, node: SourceNode, x: Port, axes: Port, *, alpha: float, beta: float, bias: float, size: int
) -> Port:
    return b.apply(ops.LRN(axes=_axes(b, x, axes), alpha=alpha, beta=beta, bias=bias, size=size), x)


@extractor("ir", "BatchNormInference")
def batch_norm(
    b: Builder, node: SourceNode, first: Port, second: Port, third: Port, mean: Port, variance: Port, *, epsilon: float
) -> Port:
    """Before op set 5 the data comes behind the scale and the shift."""
    x, gamma, beta = (first, second, third) if node.version >= 5 else (third, first, second)
    return b.apply(ops.BatchNorm(epsilon=epsilon), x, gamma, beta, mean, variance)


@extractor("ir", "GroupNormalization")
def group_norm(
    b: Builder, node: SourceNode, x: Port, scale: Port, bias: Port, *, num_groups: int, epsilon: float
) -> Port:
    return formulas.group_norm(b, x, num_groups, epsilon, scale, bias)
