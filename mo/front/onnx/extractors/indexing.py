"""Gathers, scatters and other ops that work with positions."""

from __future__ import annotations

from typing import Literal, TypeAlias

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common.formulas import zeros_like
from mo.front.common.sorting import distinct_slices, set_positions
from mo.front.extractors import extractor
from mo.front.onnx.axes import from_start
from mo.front.onnx.elements import element_type
from mo.front.onnx.extractors.movement import diagonals
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import I64, normalize_axis

_Reduction: TypeAlias = Literal["none", "add", "mul", "min", "max", "mean"]
_REDUCTIONS = {"add": "sum", "mul": "prod", "mean": "sum"}


@extractor("onnx", "Gather")
def gather(b: Builder, node: SourceNode, x: Port, indices: Port, *, axis: int = 0) -> Port:
    return b.gather(x, indices, axis)


@extractor("onnx", "GatherElements")
def gather_elements(b: Builder, node: SourceNode, x: Port, indices: Port, *, axis: int = 0) -> Port:
    axis = normalize_axis(axis, x.rank)
    if indices.rank != x.rank:
        raise ModelError(f"{indices.type} cannot index {x.type}")
    return b.apply(ops.GatherElements(axis=axis), x, indices)


@extractor("onnx", "GatherND")
def gather_nd(b: Builder, node: SourceNode, x: Port, indices: Port, *, batch_dims: int = 0) -> Port:
    return b.apply(ops.GatherND(batch_dims=batch_dims), x, indices)


def _scatter(b: Builder, op: ops.Op, x: Port, indices: Port, updates: Port, reduction: _Reduction) -> Port:
    op = op.replace(reduction=_REDUCTIONS.get(reduction, reduction))
    result = b.apply(op, x, indices, updates)
    if reduction != "mean":
        return result
    counts = b.apply(op, zeros_like(b, x, 1), indices, zeros_like(b, updates, 1))
    return result / counts if x.type.is_float else result // counts


@extractor("onnx", "ScatterElements", "Scatter")
def scatter_elements(
    b: Builder,
    node: SourceNode,
    x: Port,
    indices: Port,
    updates: Port,
    *,
    axis: int = 0,
    reduction: _Reduction = "none",
) -> Port:
    return _scatter(b, ops.ScatterElements(axis=normalize_axis(axis, x.rank)), x, indices, updates, reduction)


@extractor("onnx", "ScatterND")
def scatter_nd(
    b: Builder, node: SourceNode, x: Port, indices: Port, updates: Port, *, reduction: _Reduction = "none"
) -> Port:
    return _scatter(b, ops.ScatterND(), x, indices, updates, reduction)


@extractor("onnx", "TensorScatter")
def tensor_scatter(
    b: Builder,
    node: SourceNode,
    cache: Port,
    update: Port,
    starts: Port | None = None,
    *,
    axis: int = -2,
    mode: Literal["linear", "circular"] = "linear",
) -> Port:
    axis = normalize_axis(axis, cache.rank)
    positions = b.along_axis(b.range(0, b.size_of(update, axis)), axis, cache.rank)
    if starts is not None:
        positions = positions + b.along_axis(starts, 0, cache.rank)
    if mode == "circular":
        positions = b.apply(ops.FloorMod(), positions, b.size_of(cache, axis))
    return b.apply(ops.ScatterElements(axis=axis), cache, b.broadcast(positions, b.shape_of(update)), update)


@extractor("onnx", "OneHot")
def one_hot(b: Builder, node: SourceNode, indices: Port, depth: Port, values: Port, *, axis: int = -1) -> Port:
    indices, depth = b.convert(indices, I64), b.convert(b.scalar(depth), I64)
    op = ops.OneHot(axis=normalize_axis(axis, indices.rank + 1))
    return b.apply(op, from_start(b, indices, depth), depth, b.gather(values, 1), b.gather(values, 0))


@extractor("onnx", "EyeLike")
def eye_like(b: Builder, node: SourceNode, x: Port, *, dtype: int | None = None, k: int = 0) -> Port:
    return b.convert(b.elementwise(ops.Equal(), diagonals(b, x), k), x.dtype if dtype is None else element_type(dtype))


@extractor("onnx", "NonZero")
def non_zero(b: Builder, node: SourceNode, x: Port) -> Port:
    return b.apply(ops.NonZero(), x)


@extractor("onnx", "Compress")
def compress(b: Builder, node: SourceNode, x: Port, condition: Port, *, axis: int | None = None) -> Port:
    return b.gather(b.reshape(x, [-1]) if axis is None else x, set_positions(b, condition), axis or 0)


@extractor("onnx", "Unique")
def unique(b: Builder, node: SourceNode, x: Port, *, axis: int | None = None, sorted: bool = True) -> list[Port]:
    return distinct_slices(b, x, axis, ordered=sorted)
