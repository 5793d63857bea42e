"""Sparse tensors, which travel as their indices [entries, rank], values and dense shape."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common import selection, sorting
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import I32, I64


def _dense_rank(indices: Port, shape: Port) -> int:
    if (indices.rank, shape.rank) != (2, 1):
        raise ModelError(f"the indices {indices.type} and the shape {shape.type} do not make a sparse tensor")
    return len(shape.type.entries())


@extractor("tf", "SparseFillEmptyRows")
def fill_empty_rows(
    b: Builder, node: SourceNode, indices: Port, values: Port, shape: Port, default: Port
) -> Sequence[Port]:
    """The new indices and values, ordered by row; which rows were empty; and where each old entry went."""
    rank, rows = _dense_rank(indices, shape), b.gather(indices, 0, 1)
    members = selection.segments(b, b.fill(b.shape_of(rows), 1, I32), rows, b.gather(shape, 0), "sum")
    is_empty = b.elementwise(ops.Equal(), members, 0)
    added = selection.true_positions(b, is_empty)
    all_indices = b.concat([indices, added * ([1] + [0] * (rank - 1))], 0)
    all_values = b.concat([values, b.fill(b.shape_of(added, [0]), b.scalar(default))], 0)
    order = b.convert(sorting.sorting_order(b, b.gather(all_indices, 0, 1)), I64)
    places = b.apply(ops.ScatterElements(axis=0), order, order, b.range(0, b.size_of(order, 0)))
    old_places = b.slice(places, [0], [0], [b.size_of(rows, 0)])
    return [b.gather(all_indices, order), b.gather(all_values, order), is_empty, old_places]


@extractor("tf", "SparseReshape")
def reshape(b: Builder, node: SourceNode, indices: Port, shape: Port, new_shape: Port) -> Sequence[Port]:
    flat = b.fill(b.shape_of(indices, [0]), 0, I64)
    for axis in range(_dense_rank(indices, shape)):
        flat = flat * b.gather(shape, axis) + b.gather(indices, axis, 1)
    is_open = b.elementwise(ops.Less(), new_shape, 0)
    given = b.reduce(ops.ReduceProd, b.select(is_open, 1, new_shape))
    new_shape = b.select(is_open, b.reduce(ops.ReduceProd, shape) // b.maximum(given, 1), new_shape)
    columns: list[Port] = []
    for axis in reversed(range(1, _dense_rank(indices, new_shape))):
        size = b.maximum(b.gather(new_shape, axis), 1)
        outer = flat // size
        columns.insert(0, flat - outer * size)
        flat = outer
    return [b.stack([flat, *columns], 1), new_shape]
