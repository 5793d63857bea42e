"""Ops that make tensors: fills, ranges, shapes and random draws."""

from __future__ import annotations

from typing import Literal

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.front.common import noise
from mo.front.common.ranges import range_in_own_type
from mo.front.common.reshaping import element_count
from mo.front.common.selection import one_hot
from mo.front.extractors import extractor
from mo.front.paddle.operands import Integers, Items, element_type, holds, integers, literal, number
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import I32, I64, DType, Ints, normalize_axis


def _filled(b: Builder, shape: Port, value: Port, dtype: DType) -> Port:
    return b.fill(shape, number(b, value, dtype)) if shape.type.entries() else number(b, value, dtype)


@extractor("paddle", "full")
def full(b: Builder, node: SourceNode, *, shape: Ints, value: int | float, dtype: str = "float32") -> Port:
    return _filled(b, b.vector(shape), literal(b, value, element_type(dtype)), element_type(dtype))


@extractor("paddle", "full_int_array")
def full_int_array(b: Builder, node: SourceNode, *, value: Ints, dtype: str = "int64") -> Port:
    return b.constant(list(value), element_type(dtype))


@extractor("paddle", "full_with_tensor")
def full_with_tensor(b: Builder, node: SourceNode, value: Port, shape: Integers, *, dtype: str = "float32") -> Port:
    return _filled(b, integers(b, shape), value, element_type(dtype))


@extractor("paddle", "full_like")
def full_like(b: Builder, node: SourceNode, x: Port, value: Port, *, dtype: str = "") -> Port:
    return _filled(b, b.shape_of(x), value, element_type(dtype) if dtype else x.dtype)


@extractor("paddle", "full_batch_size_like")
def full_batch_size_like(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    shape: Ints,
    value: int | float = 0,
    dtype: str = "float32",
    input_dim_idx: int = 0,
    output_dim_idx: int = 0,
) -> Port:
    sizes: list[int | Port] = list(shape)
    sizes[normalize_axis(output_dim_idx, len(sizes))] = b.size_of(x, input_dim_idx)
    return b.fill(sizes, literal(b, value, element_type(dtype)))


@extractor("paddle", "empty")
def empty(b: Builder, node: SourceNode, shape: Integers, *, dtype: str = "float32") -> Port:
    return _filled(b, integers(b, shape), b.constant(0), element_type(dtype))


@extractor("paddle", "assign_value")
def assign_value(
    b: Builder,
    node: SourceNode,
    overwritten: Port | None = None,
    *,
    shape: Ints,
    dtype: str,
    values: tuple[int | float, ...] = (),
) -> Port:
    return b.reshape(literal(b, values, element_type(dtype)), shape)


@extractor("paddle", "arange")
def arange(b: Builder, node: SourceNode, start: Port, stop: Port, step: Port, *, dtype: str = "") -> Port:
    wanted = element_type(dtype) if dtype else start.dtype
    return range_in_own_type(b, *(number(b, bound, wanted) for bound in (start, stop, step)))


@extractor("paddle", "linspace")
def linspace(b: Builder, node: SourceNode, start: Port, stop: Port, count: Port, *, dtype: str = "float32") -> Port:
    """The second half is counted back from the end, so that it ends exactly there."""
    wanted, count = element_type(dtype), number(b, count, I64)
    exact = np.dtype(np.float64) if wanted.kind != "f" else wanted
    start, stop = (b.convert(number(b, bound, wanted), exact) for bound in (start, stop))
    steps, last = b.range(0, count), b.convert(b.maximum(count - 1, 1), exact)
    taken = b.convert(steps, exact)
    is_early = b.apply(ops.Less(), steps, b.maximum(count // 2, 1))
    step = (stop - start) / last
    return b.convert(b.select(is_early, start + step * taken, stop - step * (last - taken)), wanted)


@extractor("paddle", "eye")
def eye(b: Builder, node: SourceNode, rows: Port, columns: Port, *, dtype: str = "float32") -> Port:
    rows, columns = number(b, rows, I64), number(b, columns, I64)
    columns = rows if holds(columns, -1) else columns
    return b.convert(b.apply(ops.Equal(), b.unsqueeze(b.range(0, rows), [1]), b.range(0, columns)), element_type(dtype))


@extractor("paddle", "one_hot")
def one_hot_rows(
    b: Builder, node: SourceNode, x: Port, depth: Port, *, dtype: str = "float32", allow_out_of_range: bool = False
) -> Port:
    """An index that is out of range gives zeros, where Paddle may stop instead."""
    on, off = (b.constant(value, element_type(dtype)) for value in (1, 0))
    return one_hot(b, x, number(b, depth, I64), on, off, -1)


@extractor("paddle", "meshgrid")
def meshgrid(b: Builder, node: SourceNode, vectors: Items) -> Items:
    lines = [b.reshape(port, [-1]) for port in vectors.ports]
    shape = b.vector([b.shape_of(line) for line in lines])
    return Items([b.broadcast(b.along_axis(line, axis, len(lines)), shape) for axis, line in enumerate(lines)])


@extractor("paddle", "shape", "shape64")
def shape_of(b: Builder, node: SourceNode, x: Port) -> Port:
    return b.convert(b.shape_of(x), I32 if node.op == "shape" else I64)


@extractor("paddle", "numel")
def numel(b: Builder, node: SourceNode, x: Port) -> Port:
    return element_count(b, x, range(x.rank))


@extractor("paddle", "gaussian")
def gaussian(
    b: Builder,
    node: SourceNode,
    shape: Integers,
    *,
    mean: float = 0.0,
    std: float = 1.0,
    seed: int = 0,
    dtype: str = "float32",
) -> Port:
    return noise.normal(b, integers(b, shape), element_type(dtype), (0, seed), mean, std)


@extractor("paddle", "uniform", ignore=["diag_step", "diag_val"])
def uniform(
    b: Builder,
    node: SourceNode,
    shape: Integers,
    low: Port,
    high: Port,
    *,
    seed: int = 0,
    dtype: str = "float32",
    diag_num: Literal[0] = 0,
) -> Port:
    draws = noise.uniform(b, integers(b, shape), element_type(dtype), (0, seed))
    low, high = number(b, low, draws.dtype), number(b, high, draws.dtype)
    return low + draws * (high - low)


@extractor("paddle", "is_empty")
def is_empty(b: Builder, node: SourceNode, x: Port) -> Port:
    return b.elementwise(ops.Equal(), element_count(b, x, range(x.rank)), 0)


@extractor("paddle", "sequence_mask")
def sequence_mask(
    b: Builder, node: SourceNode, lengths: Port, longest: Port, *, out_dtype: str = "", dtype: str = "int64"
) -> Port:
    """A negative `longest` stands for the largest of the lengths."""
    lengths, longest = b.convert(lengths, I64), number(b, longest, I64)
    longest = b.select(b.elementwise(ops.Less(), longest, 0), b.reduce(ops.ReduceMax, lengths), longest)
    mask = b.apply(ops.Less(), b.range(0, longest), b.unsqueeze(lengths, [-1]))
    return b.convert(mask, element_type(out_dtype or dtype))
