"""Gathers and scatters."""

from __future__ import annotations

import functools
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.front.common import formulas
from mo.front.common.reshaping import merge_axes, sizes_of
from mo.front.common.selection import true_positions
from mo.front.common.sorting import set_positions
from mo.front.extractors import extractor
from mo.front.paddle.operands import Items
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import BOOL, I32, I64, normalize_axis

# How a table is kept and trained on parameter servers.
_TABLE_STORAGE = (
    "sparse is_sparse is_distributed remote_prefetch entry entry_config table_class table_names trainer_id slot "
    "grad_inplace epmap height_sections"
)
_REDUCTIONS: dict[str, ops.Reduction] = {
    "assign": "none", "add": "sum", "mean": "sum", "mul": "prod", "multiply": "prod", "amax": "max", "amin": "min",
}  # fmt: skip


def _as_vector(b: Builder, index: Port) -> Port:
    """A column of indices counts as a vector."""
    return b.squeeze(index, [1]) if index.rank == 2 else index


@extractor("paddle", "gather")
def gather(b: Builder, node: SourceNode, x: Port, index: Port, axis: Port | None = None) -> Port:
    return b.gather(x, _as_vector(b, index), b.known_int(axis, "the axis") if axis else 0)


@extractor("paddle", "index_select")
def index_select(b: Builder, node: SourceNode, x: Port, index: Port, *, axis: int = 0) -> Port:
    return b.gather(x, b.reshape(index, [-1]), axis)


@extractor("paddle", "gather_nd")
def gather_nd(b: Builder, node: SourceNode, x: Port, index: Port) -> Port:
    return b.apply(ops.GatherND(), x, index)


@extractor("paddle", "take_along_axis", "index_sample")
def take_along_axis(b: Builder, node: SourceNode, x: Port, index: Port, *, axis: int = 1) -> Port:
    return b.apply(ops.GatherElements(axis=normalize_axis(axis, x.rank)), x, index)


@extractor("paddle", "embedding", "lookup_table", ignore=_TABLE_STORAGE.split())
def embedding(b: Builder, node: SourceNode, ids: Port, table: Port, *, padding_idx: int = -1) -> Port:
    if node.op == "lookup_table":
        ids = b.squeeze(ids, [-1])
    rows = b.gather(table, ids)
    if padding_idx == -1:
        return rows
    return b.select(b.unsqueeze(b.elementwise(ops.Equal(), b.convert(ids, I64), padding_idx), [-1]), 0, rows)


@extractor("paddle", "nonzero")
def nonzero(b: Builder, node: SourceNode, x: Port) -> Port:
    return true_positions(b, x)


@extractor("paddle", "masked_select")
def masked_select(b: Builder, node: SourceNode, x: Port, mask: Port) -> Port:
    x, mask = b.broadcast(x, b.shape_of(mask)), b.broadcast(mask, b.shape_of(x))
    return b.gather(b.reshape(x, [-1]), set_positions(b, b.reshape(mask, [-1])))


@extractor("paddle", "scatter")
def scatter(b: Builder, node: SourceNode, x: Port, index: Port, updates: Port, *, overwrite: bool = True) -> Port:
    """Without `overwrite` the updates of a row add up, but what the row held is still lost."""
    rows = b.reshape(index, [-1, 1])
    updates = b.slice(b.to_rank(updates, x.rank), [0], [0], b.shape_of(rows, [0]))
    if overwrite:
        return b.apply(ops.ScatterND(), x, rows, updates)
    cleared = b.apply(ops.ScatterND(), x, rows, formulas.zeros_like(b, updates))
    return b.apply(ops.ScatterND(reduction="sum"), cleared, rows, updates)


@extractor("paddle", "scatter_nd_add")
def scatter_nd_add(b: Builder, node: SourceNode, x: Port, index: Port, updates: Port) -> Port:
    return b.apply(ops.ScatterND(reduction="sum"), x, index, updates)


@extractor("paddle", "put_along_axis")
def put_along_axis(
    b: Builder,
    node: SourceNode,
    x: Port,
    index: Port,
    values: Port,
    *,
    axis: int,
    reduce: Literal["assign", "add", "mul", "multiply", "amax", "amin", "mean"] = "assign",
    include_self: bool = True,
) -> Port:
    def put(onto: Port, updates: Port, how: ops.Reduction) -> Port:
        return b.apply(ops.ScatterElements(axis=normalize_axis(axis, x.rank), reduction=how), onto, index, updates)

    values, how = b.slice(values, range(values.rank), [0] * values.rank, b.shape_of(index)), _REDUCTIONS[reduce]
    if not include_self:
        # For a minimum or a maximum, any of the updates is as good a start as a neutral value.
        x = put(x, formulas.zeros_like(b, values, int(how == "prod")) if how in ("sum", "prod") else values, "none")
    result = put(x, values, how)
    if reduce != "mean":
        return result
    counts = b.maximum(put(formulas.zeros_like(b, x, int(include_self)), formulas.zeros_like(b, values, 1), "sum"), 1)
    return result / counts


@extractor("paddle", "index_put")
def index_put(b: Builder, node: SourceNode, x: Port, indices: Items, values: Port, *, accumulate: bool = False) -> Port:
    """`x[indices] = values`, where a mask stands for the coordinates of its true elements."""
    columns: list[Port] = []
    for index in indices.ports:
        if index.dtype == BOOL:
            columns += formulas.unstack(b, b.apply(ops.NonZero(), index), 0, index.rank)
        else:
            columns.append(b.convert(index, I64))
    shape = b.shape_of(functools.reduce(b.add, columns))
    rows = b.stack([b.broadcast(column, shape) for column in columns], -1)
    sizes = b.vector([shape, *sizes_of(b, x, range(len(columns), x.rank))])
    updates = b.reshape(b.broadcast(values, sizes), sizes)
    return b.apply(ops.ScatterND(reduction="sum" if accumulate else "none"), x, rows, updates)


@extractor("paddle", "index_add")
def index_add(b: Builder, node: SourceNode, x: Port, index: Port, values: Port, *, axis: int = 0) -> Port:
    rows, updates = b.move_axis(x, axis, 0), b.move_axis(values, axis, 0)
    return b.move_axis(b.apply(ops.ScatterND(reduction="sum"), rows, b.reshape(index, [-1, 1]), updates), 0, axis)


@extractor("paddle", "diagonal")
def diagonal(b: Builder, node: SourceNode, x: Port, *, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Port:
    axes = [normalize_axis(axis, x.rank) for axis in (axis1, axis2)]
    x = b.transpose(x, [*(axis for axis in range(x.rank) if axis not in axes), *axes])
    row, column, width = max(-offset, 0), max(offset, 0), b.size_of(x, -1)
    steps = b.range(0, b.relu(b.minimum(b.size_of(x, -2) - row, width - column)))
    return b.gather(merge_axes(b, x, x.rank - 2), (steps + row) * width + steps + column, -1)


@extractor("paddle", "searchsorted")
def search_sorted(
    b: Builder, node: SourceNode, sequence: Port, values: Port, *, out_int32: bool = False, right: bool = False
) -> Port:
    if sequence.rank > 1:
        sequence = b.unsqueeze(sequence, [-2])
    passed = b.apply(ops.GreaterEqual() if right else ops.Greater(), b.unsqueeze(values, [-1]), sequence)
    return b.reduce(ops.ReduceSum, b.convert(passed, I32 if out_int32 else I64), [-1])
