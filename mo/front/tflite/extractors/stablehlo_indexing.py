"""StableHLO's gather and scatter, which move a window for each vector of starting indices."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.front.tflite.extractors.stablehlo import combiner_of
from mo.graph.dims import may_equal
from mo.graph.graph import Port
from mo.graph.tensors import checked_shape
from mo.graph.types import I64, Ints, invert_order

_REDUCTIONS: dict[str | None, ops.Reduction] = {
    None: "none", "ADD": "sum", "MUL": "prod", "MINIMUM": "min", "MAXIMUM": "max",
}  # fmt: skip


def _other_axes(axes: Ints, rank: int) -> list[int]:
    others = [axis for axis in range(rank) if axis not in axes]
    if len(axes) + len(others) != rank:
        raise ModelError(f"the axes {list(axes)} repeat, or do not fit a rank of {rank}")
    return others


def _index_vectors(b: Builder, indices: Port, axis: int, length: int) -> Port:
    """With the vectors along the last axis. One past the last axis stands for vectors of one element."""
    vectors = b.unsqueeze(indices, [axis]) if axis == indices.rank else b.move_axis(indices, axis, -1)
    if not may_equal(vectors.shape[-1], length):
        raise ModelError(f"the indices {indices.type} are not vectors of {length} along the axis {axis}")
    return b.convert(vectors, I64)


@extractor("tflite", "STABLEHLO_GATHER", ignore=["indices_are_sorted"])
def gather(
    b: Builder,
    node: SourceNode,
    x: Port,
    indices: Port,
    *,
    offset_dims: Ints,
    collapsed_dims: Ints,
    indexed_dims: Ints,
    index_vector_dim: int,
    slice_sizes: Ints,
) -> Port:
    """A window that would reach outside is moved inside."""
    plain, kept = _other_axes(indexed_dims, x.rank), _other_axes(collapsed_dims, x.rank)
    if len(slice_sizes) != x.rank or len(kept) != len(offset_dims) or min(slice_sizes, default=0) < 0:
        raise ModelError(f"slices of {slice_sizes} with the axes {offset_dims} do not fit {x.type}")
    if not indexed_dims:
        raise UnsupportedError("a gather that indexes no axis is not supported")
    starts, sizes = (
        _index_vectors(b, indices, index_vector_dim, len(indexed_dims)),
        [slice_sizes[a] for a in indexed_dims],
    )
    batch_rank = starts.rank - 1
    starts = b.relu(b.minimum(starts, b.shape_of(x, indexed_dims) - sizes))
    checked_shape([*sizes, len(sizes)], stored=False)
    cells = b.unsqueeze(starts, range(batch_rank, batch_rank + len(sizes))) + np.moveaxis(np.indices(sizes), 0, -1)
    x = b.slice(x, plain, [0] * len(plain), [slice_sizes[axis] for axis in plain])
    order = (*indexed_dims, *plain)
    windows = b.apply(ops.GatherND(), b.transpose(x, order), cells)
    windows = b.transpose(windows, (*range(batch_rank), *(batch_rank + at for at in invert_order(order))))
    windows = b.squeeze(windows, [batch_rank + axis for axis in collapsed_dims])
    return b.transpose(windows, invert_order((*_other_axes(offset_dims, windows.rank), *sorted(offset_dims))))


@extractor("tflite", "STABLEHLO_SCATTER", ignore=["indices_are_sorted", "unique_indices"])
def scatter(
    b: Builder,
    node: SourceNode,
    x: Port,
    indices: Port,
    updates: Port,
    *,
    window_dims: Ints,
    inserted_dims: Ints,
    indexed_dims: Ints,
    index_vector_dim: int,
) -> Port:
    """Each element of an update that lies outside is dropped: it goes to a spare cell after the flattened x."""
    if (combiner := combiner_of(node)) not in _REDUCTIONS:
        raise UnsupportedError(f"a scatter that combines by {combiner} is not supported")
    batch, starts = (
        _other_axes(window_dims, updates.rank),
        _index_vectors(b, indices, index_vector_dim, len(indexed_dims)),
    )
    _other_axes(indexed_dims, x.rank)
    if len(batch) != starts.rank - 1 or len(_other_axes(inserted_dims, x.rank)) != len(window_dims):
        raise ModelError(f"the updates {updates.type} do not fit {x.type} and the indices {indices.type}")
    windows = b.unsqueeze(b.transpose(updates, (*batch, *window_dims)), [len(batch) + axis for axis in inserted_dims])
    starts = b.unsqueeze(starts, range(len(batch), windows.rank))
    flat, is_inside = b.constant(0), b.constant(True)
    for axis in range(x.rank):
        size = b.size_of(x, axis)
        wanted = b.along_axis(b.range(0, b.size_of(windows, len(batch) + axis)), axis, x.rank)
        if axis in indexed_dims:
            wanted = wanted + b.gather(starts, indexed_dims.index(axis), -1)
        nearest = b.minimum(b.relu(wanted), size - 1)
        flat = flat * size + nearest
        is_inside = b.apply(ops.LogicalAnd(), is_inside, b.apply(ops.Equal(), wanted, nearest))
    cells = b.reshape(x, [-1])
    places = b.broadcast(b.select(is_inside, flat, b.size_of(cells, 0)), b.shape_of(windows))
    op = ops.ScatterND(reduction=_REDUCTIONS[combiner])
    result = b.apply(op, b.pad(cells, [0], [1]), b.reshape(places, [-1, 1]), b.reshape(windows, [-1]))
    return b.reshape(b.slice(result, [0], [0], [-1]), b.shape_of(x))
