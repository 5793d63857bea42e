"""Ops that read, make or change a shape."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.builder import Builder
from mo.front.common import formulas, selection
from mo.front.common.ranges import range_in_own_type
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import I32, DType, Ints


@extractor("tf", "Shape", "ShapeN")
def shape(b: Builder, node: SourceNode, *inputs: Port, out_type: DType = I32) -> Sequence[Port]:
    op = ops.ShapeOf(dtype=out_type)
    return [b.constant(x.constant.shape, out_type) if x.constant else b.apply(op, x) for x in inputs]


@extractor("tf", "Size")
def size(b: Builder, node: SourceNode, x: Port, *, out_type: DType = I32) -> Port:
    return b.convert(b.reduce(ops.ReduceProd, b.shape_of(x)), out_type)


@extractor("tf", "Rank")
def rank(b: Builder, node: SourceNode, x: Port) -> Port:
    return b.constant(x.rank, I32)


@extractor("tf", "Range")
def range_(b: Builder, node: SourceNode, start: Port, stop: Port, step: Port) -> Port:
    return range_in_own_type(b, start, stop, step)


@extractor("tf", "LinSpace")
def linspace(b: Builder, node: SourceNode, start: Port, stop: Port, count: Port) -> Port:
    steps = b.convert(b.maximum(count - 1, 1), start.dtype)
    return start + b.convert(b.range(0, count), start.dtype) * ((stop - start) / steps)


@extractor("tf", "Fill")
def fill(b: Builder, node: SourceNode, dims: Port, value: Port) -> Port:
    return b.fill(dims, b.scalar(value))


@extractor("tf", "BroadcastTo")
def broadcast_to(b: Builder, node: SourceNode, x: Port, dims: Port) -> Port:
    return b.broadcast(x, dims)


@extractor("tf", "BroadcastArgs")
def broadcast_args(b: Builder, node: SourceNode, first: Port, second: Port) -> Port:
    return selection.broadcast_shape(b, first, second)


@extractor("tf", "Reshape")
def reshape(b: Builder, node: SourceNode, x: Port, dims: Port) -> Port:
    return b.reshape(x, dims)


@extractor("tf", "Squeeze")
def squeeze(b: Builder, node: SourceNode, x: Port, *, squeeze_dims: Ints = ()) -> Port:
    return b.squeeze(x, squeeze_dims) if squeeze_dims else formulas.squeeze_all(b, x)


@extractor("tf", "ExpandDims")
def expand_dims(b: Builder, node: SourceNode, x: Port, axis: Port) -> Port:
    return b.unsqueeze(x, [b.known_int(axis, "the axis")])


@extractor("tf", "OneHot")
def one_hot(b: Builder, node: SourceNode, indices: Port, depth: Port, on: Port, off: Port, *, axis: int = -1) -> Port:
    return selection.one_hot(b, indices, depth, on, off, axis)


@extractor("tf", "InvertPermutation")
def invert_permutation(b: Builder, node: SourceNode, order: Port) -> Port:
    return b.apply(ops.ScatterElements(axis=0), order, order, b.convert(b.range(0, b.size_of(order, 0)), order.dtype))
