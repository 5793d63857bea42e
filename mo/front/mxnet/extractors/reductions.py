"""Reductions, sorting and indexing. Positions are floats, as in MXNet."""

from __future__ import annotations

from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.front.common.formulas import zeros_like
from mo.front.extractors import extractor
from mo.front.mxnet.extractors.movement import at_least_vector
from mo.front.mxnet.operands import TypeName, Unread, as_indices, element_type
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import Ints, normalize_axes, normalize_axis

_REDUCTIONS: dict[str, type[ops.Reduce]] = {
    "sum": ops.ReduceSum, "sum_axis": ops.ReduceSum, "nansum": ops.ReduceSum, "mean": ops.ReduceMean,
    "prod": ops.ReduceProd, "nanprod": ops.ReduceProd, "max": ops.ReduceMax, "max_axis": ops.ReduceMax,
    "min": ops.ReduceMin, "min_axis": ops.ReduceMin,
}  # fmt: skip


@extractor("mxnet", *_REDUCTIONS)
def reduce(
    b: Builder, node: SourceNode, x: Port, *, axis: Ints | None = None, keepdims: bool = False, exclude: bool = False
) -> Port:
    if node.op.startswith("nan"):
        x = b.select(b.apply(ops.IsNaN(), x), int(node.op == "nanprod"), x)
    axes = set(range(x.rank)) - set(normalize_axes(axis, x.rank)) if axis and exclude else axis or None
    return at_least_vector(b, b.reduce(_REDUCTIONS[node.op], x, axes, keep_dims=keepdims))


@extractor("mxnet", "norm")
def norm(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    ord: Literal[1, 2] = 2,
    axis: Ints | None = None,
    keepdims: bool = False,
    out_dtype: Literal["float16", "float32", "float64"] | None = None,
) -> Port:
    total = b.reduce(ops.ReduceSum, x * x if ord == 2 else b.apply(ops.Abs(), x), axis or None, keep_dims=keepdims)
    return at_least_vector(b, b.sqrt(total) if ord == 2 else total)


@extractor("mxnet", "moments")
def moments(b: Builder, node: SourceNode, x: Port, *, axes: Ints | None = None, keepdims: bool = False) -> list[Port]:
    centred = x - b.reduce(ops.ReduceMean, x, axes or None, keep_dims=True)
    means = [b.reduce(ops.ReduceMean, y, axes or None, keep_dims=keepdims) for y in (x, centred * centred)]
    return [at_least_vector(b, mean) for mean in means]


def _along(b: Builder, x: Port, axis: int | None) -> tuple[Port, int]:
    """No axis means all elements in a row."""
    return (b.reshape(x, [-1]), 0) if axis is None else (x, normalize_axis(axis, x.rank))


@extractor("mxnet", "argmax", "argmin", "argmax_channel")
def arg_extreme(b: Builder, node: SourceNode, x: Port, *, axis: int | None = None, keepdims: bool = False) -> Port:
    values, along = _along(b, x, 1 if node.op == "argmax_channel" else axis)
    found = b.convert(b.apply(ops.ArgMax(axis=along, largest=node.op != "argmin"), values), x.dtype)
    return b.to_rank(found, x.rank) if keepdims else at_least_vector(b, b.squeeze(found, [along]))


@extractor("mxnet", "cumsum", "_np_cumsum")
def cumsum(b: Builder, node: SourceNode, x: Port, *, axis: int | None = None, dtype: TypeName | None = None) -> Port:
    x, along = _along(b, b.convert(x, element_type(dtype)) if dtype else x, axis)
    return b.apply(ops.CumSum(axis=along), x)


@extractor("mxnet", "topk")
def top_k(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    axis: int | None = -1,
    k: int = 1,
    ret_typ: Literal["indices", "value", "both", "mask"] = "indices",
    is_ascend: bool = False,
    dtype: TypeName = "float32",
) -> list[Port]:
    flat, along = _along(b, x, axis)
    values, found = b.apply_all(
        ops.TopK(axis=along, largest=not is_ascend), flat, k if k > 0 else b.size_of(flat, along)
    )
    if ret_typ == "mask":
        mask = b.apply(ops.ScatterElements(axis=along), zeros_like(b, flat), found, zeros_like(b, values, 1))
        return [b.reshape(mask, b.shape_of(x))]
    found = b.convert(found, element_type(dtype))
    return {"indices": [found], "value": [values], "both": [values, found]}[ret_typ]


@extractor("mxnet", "sort", "argsort")
def sort(
    b: Builder, node: SourceNode, x: Port, *, axis: int | None = -1, is_ascend: bool = True, dtype: TypeName = "float32"
) -> Port:
    values, found = top_k(b, node, x, axis=axis, k=0, ret_typ="both", is_ascend=is_ascend, dtype=dtype)
    result: Port = values if node.op == "sort" else found
    return result


def _within(b: Builder, indices: Port, x: Port, axis: int, mode: str) -> Port:
    indices, size = as_indices(b, indices), as_indices(b, b.size_of(x, axis))
    return b.minimum(b.maximum(indices, 0), size - 1) if mode == "clip" else b.apply(ops.FloorMod(), indices, size)


@extractor("mxnet", "take")
def take(
    b: Builder,
    node: SourceNode,
    x: Port,
    indices: Port,
    *,
    axis: int = 0,
    mode: Literal["clip", "wrap", "raise"] = "clip",
) -> Port:
    return b.gather(x, _within(b, indices, x, axis, mode), axis)


@extractor("mxnet", "pick", "choose_element_0index", "batch_take")
def pick(
    b: Builder,
    node: SourceNode,
    x: Port,
    indices: Port,
    *,
    axis: int = -1,
    keepdims: bool = False,
    mode: Literal["clip", "wrap"] = "clip",
) -> Port:
    axis = normalize_axis(axis, x.rank)
    indices = indices if indices.rank == x.rank else b.unsqueeze(indices, [axis])
    picked = b.apply(ops.GatherElements(axis=axis), x, _within(b, indices, x, axis, mode))
    return picked if keepdims else at_least_vector(b, b.squeeze(picked, [axis]))


@extractor("mxnet", "gather_nd")
def gather_nd(b: Builder, node: SourceNode, x: Port, indices: Port, **_: Unread) -> Port:
    return at_least_vector(b, b.apply(ops.GatherND(), x, b.move_axis(as_indices(b, indices), 0, -1)))


@extractor("mxnet", "scatter_nd")
def scatter_nd(b: Builder, node: SourceNode, x: Port, indices: Port, *, shape: Ints) -> Port:
    return b.apply(ops.ScatterND(), b.fill(shape, 0, x.dtype), b.move_axis(as_indices(b, indices), 0, -1), x)


@extractor("mxnet", "one_hot")
def one_hot(
    b: Builder,
    node: SourceNode,
    indices: Port,
    *,
    depth: int,
    on_value: float = 1.0,
    off_value: float = 0.0,
    dtype: TypeName = "float32",
) -> Port:
    on, off = (b.convert(b.constant(value), element_type(dtype)) for value in (on_value, off_value))
    return b.apply(ops.OneHot(axis=indices.rank), as_indices(b, indices), depth, on, off)


@extractor("mxnet", "_contrib_boolean_mask")
def boolean_mask(b: Builder, node: SourceNode, x: Port, mask: Port, *, axis: Literal[0] = 0) -> Port:
    return b.gather(x, b.reshape(b.apply(ops.NonZero(), mask), [-1]))
