"""Reads and writes at positions that tensors give."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common import formulas
from mo.front.common.boxes import padded_to
from mo.front.common.reshaping import sizes_of
from mo.front.common.selection import one_hot, segments, true_positions
from mo.front.common.sorting import set_positions
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import Scalar, Size, broadcast_together, compared, numeric, scaled, typed
from mo.graph.graph import Port
from mo.graph.types import BOOL, I64, invert_order, normalize_axis

_REDUCTIONS: dict[str | None, ops.Reduction] = {
    None: "none", "add": "sum", "sum": "sum", "mean": "sum", "multiply": "prod", "prod": "prod", "amax": "max",
    "amin": "min",
}  # fmt: skip
_FOR_TRAINING = ["padding_idx", "scale_grad_by_freq", "sparse"]


@aten("embedding", ignore=_FOR_TRAINING)
def embedding(b: Builder, call: Call, *, weight: Port, indices: Port) -> Port:
    return b.gather(weight, indices)


@aten("embedding_bag", "_embedding_bag", "_embedding_bag_forward_only", ignore=_FOR_TRAINING[1:])
def embedding_bag(
    b: Builder,
    call: Call,
    *,
    weight: Port,
    indices: Port,
    offsets: Port,
    mode: Literal[0, 1, 2] = 0,
    per_sample_weights: Port | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Port:
    """The modes are sum, mean and maximum. The results for the backward pass are not given."""
    rows, offsets = b.gather(weight, indices), b.convert(offsets, I64)
    if per_sample_weights is not None:
        rows = rows * b.unsqueeze(per_sample_weights, [1])
    started = compared(b, ops.GreaterEqual, b.unsqueeze(b.range(0, b.size_of(indices, 0)), [1]), offsets)
    bags = b.reduce(ops.ReduceSum, b.convert(started, I64), [1]) - 1
    if padding_idx is not None and (padding_idx >= 0 or call.op == "embedding_bag"):
        skipped = b.elementwise(ops.FloorMod(), padding_idx, b.size_of(weight, 0))
        bags = b.select(compared(b, ops.Equal, b.convert(indices, I64), skipped), -1, bags)
    count = b.size_of(offsets, 0) - int(include_last_offset)
    bags = b.select(compared(b, ops.Less, bags, count), bags, -1)
    combined = segments(b, rows, bags, count, "max" if mode == 2 else "sum")
    sizes = b.unsqueeze(segments(b, b.fill(b.shape_of(bags), 1, rows.dtype), bags, count, "sum"), [1])
    if mode == 2:
        return b.select(compared(b, ops.Greater, sizes, 0), combined, 0)
    return combined / b.maximum(sizes, 1) if mode == 1 else combined


@aten("index_select", lifts_scalars=True)
def index_select(b: Builder, call: Call, *, x: Port, dim: int, index: Port) -> Port:
    return b.gather(x, b.to_rank(index, 1), dim)


@aten("take")
def take(b: Builder, call: Call, *, x: Port, index: Port) -> Port:
    return b.gather(b.reshape(x, [-1]), index)


def _cropped_to(b: Builder, x: Port, index: Port, axes: Sequence[int]) -> Port:
    """The indices may be smaller than the data on any axis."""
    axes = [axis for axis in axes if b.flexible(x).shape[axis] != b.flexible(index).shape[axis]]
    return b.slice(x, axes, [0] * len(axes), b.shape_of(index, axes)) if axes else x


@aten("gather", ignore=["sparse_grad"])
def gather(b: Builder, call: Call, *, x: Port, dim: int, index: Port) -> Port:
    x, lifted = b.to_rank(x, 1), b.to_rank(index, 1)
    if x.rank != lifted.rank:
        raise UnsupportedError(f"{index.type} cannot index {x.type}")
    axis = normalize_axis(dim, x.rank)
    x = _cropped_to(b, x, lifted, [other for other in range(x.rank) if other != axis])
    result = b.apply(ops.GatherElements(axis=axis), x, lifted)
    return result if index.rank else b.scalar(result)


@aten("take_along_dim")
def take_along(b: Builder, call: Call, *, x: Port, indices: Port, dim: int | None = None) -> Port:
    if dim is None:
        return b.gather(b.reshape(x, [-1]), b.reshape(indices, [-1]))
    axis = normalize_axis(dim, x.rank)

    def spread(port: Port, other: Port) -> Port:
        return b.broadcast(port, [1 if at == axis else b.size_of(other, at) for at in range(x.rank)])

    return b.apply(ops.GatherElements(axis=axis), spread(x, indices), spread(indices, x))


@aten("scatter", "scatter_add", "scatter_reduce", lifts_scalars=True)
def scatter(
    b: Builder,
    call: Call,
    *,
    x: Port,
    dim: int,
    index: Port,
    src: Port | None = None,
    value: Scalar = 0,
    reduce: Literal["add", "sum", "mean", "multiply", "prod", "amax", "amin"] | None = None,
    include_self: bool = True,
) -> Port:
    x, index = numeric(b, x), b.to_rank(index, 1)
    if 0 in index.shape:
        return x
    if src is None:
        updates = b.broadcast(typed(b, value, x.dtype), b.shape_of(index))
    elif max(src.rank, 1) != index.rank:
        raise ModelError(f"{src.type} does not fit the indices {index.type}")
    else:
        updates = _cropped_to(b, b.to_rank(b.convert(src, x.dtype), 1), index, range(index.rank))
    how = "sum" if call.op == "scatter_add" else reduce
    return _scattered(b, x, normalize_axis(dim, x.rank), index, updates, how, include_self=include_self)


@aten("index_reduce", lifts_scalars=True)
def reduce_slices(
    b: Builder,
    call: Call,
    *,
    x: Port,
    dim: int,
    index: Port,
    source: Port,
    reduce: Literal["prod", "mean", "amax", "amin"],
    include_self: bool = True,
) -> Port:
    x, axis = numeric(b, x), normalize_axis(dim, x.rank)
    updates = b.to_rank(b.convert(source, x.dtype), 1)
    positions = b.broadcast(b.along_axis(b.to_rank(index, 1), axis, x.rank), b.shape_of(updates))
    return _scattered(b, x, axis, positions, updates, reduce, include_self=include_self)


def _scattered(
    b: Builder, x: Port, axis: int, index: Port, updates: Port, reduce: str | None, *, include_self: bool
) -> Port:
    op = ops.ScatterElements(axis=axis, reduction=_REDUCTIONS[reduce])
    if not include_self:
        # Any one of the updates is as good a start for a maximum as the lowest number.
        neutral = {"sum": 0, "prod": 1}.get(op.reduction)
        start = updates if neutral is None else formulas.zeros_like(b, updates, neutral)
        x = b.apply(ops.ScatterElements(axis=axis), x, index, start)
    result = b.apply(op, x, index, updates)
    if reduce != "mean":
        return result
    counts = b.apply(op, formulas.zeros_like(b, x, int(include_self)), index, formulas.zeros_like(b, updates, 1))
    return result / b.maximum(counts, 1) if x.type.is_float else result // b.maximum(counts, 1)


@aten("index_add", "index_copy", "index_fill", lifts_scalars=True)
def put_slices(
    b: Builder,
    call: Call,
    *,
    x: Port,
    dim: int,
    index: Port,
    source: Port | None = None,
    value: Scalar = 0,
    alpha: Scalar = 1,
) -> Port:
    x = numeric(b, x)
    updates = scaled(b, typed(b, value if source is None else source, x.dtype), alpha)
    indices = (*[None] * normalize_axis(dim, x.rank), b.to_rank(index, 1))
    return _put(b, x, indices, updates, accumulate=call.op == "index_add")


class _Selection(NamedTuple):
    """Indexing by several tensors, with the indexed axes moved to the front."""

    order: list[int]
    # [indices..., number of indexed axes]
    coordinates: Port
    # Where the axes of the indices stand in PyTorch's result: in the place of the indexed axes if those are neighbours.
    place: int

    def result_order(self, rank: int) -> list[int]:
        count = self.coordinates.rank - 1
        return [*range(count, count + self.place), *range(count), *range(count + self.place, rank)]


def _by_axis(b: Builder, x: Port, indices: Sequence[Port | None]) -> dict[int, Port]:
    """A mask stands for the coordinates of its true elements."""
    found: dict[int, Port] = {}
    axis = 0
    for index in indices:
        parts = [index]
        if index is not None and index.dtype in (BOOL, np.uint8):
            parts = [*formulas.unstack(b, b.apply(ops.NonZero(), index), 0, index.rank)]
        found |= {axis + at: b.convert(part, I64) for at, part in enumerate(parts) if part is not None}
        axis += len(parts)
    if not found or axis > x.rank:
        raise ModelError(f"the indices do not fit {x.type}")
    return found


def _selection(b: Builder, x: Port, indices: dict[int, Port]) -> _Selection:
    order = [*indices, *(axis for axis in range(x.rank) if axis not in indices)]
    are_neighbours = max(indices) - min(indices) < len(indices)
    coordinates = b.stack(broadcast_together(b, list(indices.values())), -1)
    return _Selection(order, coordinates, min(indices) if are_neighbours else 0)


@aten("index", "_unsafe_index", by_parts=True)
def index(b: Builder, call: Call, *, x: Port, indices: tuple[Port | None, ...]) -> Port:
    return _indexed(b, x, indices)


def _indexed(b: Builder, x: Port, indices: Sequence[Port | None]) -> Port:
    by_axis = _by_axis(b, x, indices)
    if len(by_axis) == 1:
        ((axis, chosen),) = by_axis.items()
        return b.gather(x, chosen, axis)
    selection = _selection(b, x, by_axis)
    result = b.apply(ops.GatherND(), b.transpose(x, selection.order), selection.coordinates)
    return b.transpose(result, selection.result_order(result.rank))


@aten("_unsafe_masked_index")
def masked_index(
    b: Builder, call: Call, *, x: Port, mask: Port, indices: tuple[Port | None, ...], fill: Scalar
) -> Port:
    """Where the mask is false, an index may lie outside x."""
    inside = [
        index and b.minimum(b.maximum(b.convert(index, I64), -b.size_of(x, axis)), b.size_of(x, axis) - 1)
        for axis, index in enumerate(indices)
    ]
    return b.select(b.convert(mask, BOOL), _indexed(b, x, inside), typed(b, fill, x.dtype))


@aten("index_put")
def index_put(
    b: Builder, call: Call, *, x: Port, indices: tuple[Port | None, ...], values: Port, accumulate: bool = False
) -> Port:
    x = numeric(b, x)
    values, mask = b.convert(values, x.dtype), indices[0] if len(indices) == 1 else None
    if mask is not None and mask.dtype == BOOL and values.rank == 0:
        return b.select(b.unsqueeze(mask, range(mask.rank, x.rank)), x + values if accumulate else values, x)
    return _put(b, x, indices, values, accumulate=accumulate)


def _put(b: Builder, x: Port, indices: Sequence[Port | None], values: Port, *, accumulate: bool) -> Port:
    by_axis = _by_axis(b, x, indices)
    selection = _selection(b, x, by_axis)
    moved, coordinates = b.transpose(x, selection.order), selection.coordinates
    rank = coordinates.rank - 1 + x.rank - len(by_axis)
    values = b.to_rank(b.squeeze(values, range(values.rank - rank)), rank)
    shape = [*sizes_of(b, coordinates, range(coordinates.rank - 1)), *sizes_of(b, moved, range(len(by_axis), x.rank))]
    updates = b.broadcast(b.transpose(values, invert_order(selection.result_order(rank))), shape)
    result = b.apply(ops.ScatterND(reduction="sum" if accumulate else "none"), moved, coordinates, updates)
    return b.transpose(result, invert_order(selection.order))


@aten("masked_select")
def masked_select(b: Builder, call: Call, *, x: Port, mask: Port) -> Port:
    x, mask = (b.reshape(port, [-1]) for port in broadcast_together(b, [x, mask]))
    return b.gather(x, set_positions(b, mask))


@aten("masked_scatter")
def masked_scatter(b: Builder, call: Call, *, x: Port, mask: Port, source: Port) -> Port:
    x, mask = broadcast_together(b, [x, mask])
    earlier = b.apply(ops.CumSum(axis=0, exclusive=True), b.convert(b.reshape(mask, [-1]), I64))
    # Behind the last true element, the count is one past the source.
    values = b.gather(b.pad(b.reshape(source, [-1]), [0], [1]), earlier)
    return b.select(mask, b.reshape(values, b.shape_of(x)), x)


@aten("nonzero")
def nonzero(b: Builder, call: Call, *, x: Port) -> Port:
    return true_positions(b, x) if x.rank else b.slice(true_positions(b, b.unsqueeze(x, [0])), [1], [0], [0])


@aten("nonzero_static")
def nonzero_padded(b: Builder, call: Call, *, x: Port, size: Size, fill_value: int = -1) -> Port:
    if not x.rank:
        return b.fill([size, 0], 0)
    return padded_to(b, b.slice(true_positions(b, x), [0], [0], [size]), size, fill=fill_value)


@aten("nonzero_numpy")
def nonzero_by_axis(b: Builder, call: Call, *, x: Port) -> Sequence[Port]:
    return formulas.unstack(b, b.apply(ops.NonZero(), b.to_rank(x, 1)), 0, max(1, x.rank))


@aten("one_hot")
def one_hot_rows(b: Builder, call: Call, *, x: Port, num_classes: Size = -1) -> Port:
    depth = b.reduce(ops.ReduceMax, x) + 1 if num_classes == -1 else typed(b, num_classes, I64)
    return one_hot(b, x, depth, b.constant(1), b.constant(0), -1)
