"""Counts of how often each number occurs."""

from __future__ import annotations

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common import selection
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import I32, I64


def _counts(
    b: Builder, values: Port, size: Port, weights: Port, binary: bool, rows: tuple[Port, Port] | None = None
) -> Port:
    """[size], or [rows, size] if `rows` gives the row of each value and their number. Empty weights stand for ones."""
    values, size = b.convert(values, I64), b.convert(b.scalar(size), I64)
    row, row_count = rows or (b.constant(0), b.constant(1))
    bins = b.reshape(b.select(b.apply(ops.Less(), values, size), row * size + values, -1), [-1])
    if binary or weights.type.size == 0:
        amounts = b.fill(b.shape_of(bins), 1, weights.dtype)
    else:
        amounts = b.reshape(weights, [-1])
    totals = selection.segments(b, amounts, bins, row_count * size, "sum")
    if binary:
        totals = b.minimum(totals, 1)
    return b.reshape(totals, [row_count, size]) if rows else totals


@extractor("tf", "Bincount")
def bincount(b: Builder, node: SourceNode, x: Port, size: Port, weights: Port) -> Port:
    return _counts(b, x, size, weights, False)


@extractor("tf", "DenseBincount")
def dense_bincount(
    b: Builder, node: SourceNode, x: Port, size: Port, weights: Port, *, binary_output: bool = False
) -> Port:
    if x.rank > 2:
        raise ModelError(f"it takes a vector or a matrix, not {x.type}")
    if x.rank < 2:
        return _counts(b, x, size, weights, binary_output)
    count = b.size_of(x, 0)
    return _counts(b, x, size, weights, binary_output, (b.unsqueeze(b.range(0, count), [1]), count))


@extractor("tf", "SparseBincount")
def sparse_bincount(
    b: Builder,
    node: SourceNode,
    indices: Port,
    values: Port,
    shape: Port,
    size: Port,
    weights: Port,
    *,
    binary_output: bool = False,
) -> Port:
    if len(shape.type.entries()) == 1:
        return _counts(b, values, size, weights, binary_output)
    return _counts(b, values, size, weights, binary_output, (b.gather(indices, 0, 1), b.gather(shape, 0)))


@extractor("tf", "RaggedBincount")
def ragged_bincount(
    b: Builder, node: SourceNode, splits: Port, values: Port, size: Port, weights: Port, *, binary_output: bool = False
) -> Port:
    ends, length = b.slice(splits, [0], [1], [ops.END]), b.size_of(values, 0)
    rows_ending = selection.segments(b, b.fill(b.shape_of(ends), 1, I32), ends, length + 1, "sum")
    rows = b.slice(b.apply(ops.CumSum(axis=0), rows_ending), [0], [0], [length])
    return _counts(b, values, size, weights, binary_output, (b.convert(rows, I64), b.size_of(ends, 0)))
