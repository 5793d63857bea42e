"""Ops that reshape, join, cut, pad or index tensors."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.front.common import formulas, selection, slicing, tables
from mo.front.common.ranges import range_in_own_type
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.front.tflite.extractors.basic import result_type
from mo.graph.graph import Port
from mo.graph.types import I32, Floats, Ints

_unary, _binary, _ternary = (
    functools.partial(make, "tflite") for make in (tables.unary, tables.binary, tables.ternary)
)
_SEGMENTS: tuple[selection.Combination, ...] = ("sum", "prod", "min", "max")

TABLE = [
    _unary("RANK", lambda b, x: b.constant(x.rank, I32)),
    _unary("WHERE", selection.true_positions),
    _unary("MATRIX_DIAG", selection.diagonal_matrix),
    _binary("MATRIX_SET_DIAG", selection.with_diagonal),
    _binary("TRANSPOSE", lambda b, x, order: b.transpose(x, b.known_ints(order, "the order"))),
    _binary("EXPAND_DIMS", lambda b, x, axis: b.unsqueeze(x, [b.known_int(axis, "the axis")])),
    _binary("REVERSE_V2", lambda b, x, axes: b.reverse(x, b.known_ints(axes, "the axes"))),
    _binary("FILL", lambda b, dims, value: b.fill(dims, b.scalar(value))),
    _binary("TILE", Builder.tile),
    _binary("BROADCAST_TO", Builder.broadcast),
    _binary("BROADCAST_ARGS", selection.broadcast_shape),
    _binary("GATHER_ND", ops.GatherND()),
    _binary("EMBEDDING_LOOKUP", lambda b, ids, table: b.gather(table, ids)),
    _binary("SEGMENT_SUM", lambda b, x, ids: selection.segments(b, x, ids, selection.segment_count(b, ids), "sum")),
    _ternary("RANGE", range_in_own_type),
    _ternary("SLICE", slicing.sized_slice),
    _ternary("SCATTER_ND", selection.scatter_into_zeros),
    _ternary("DYNAMIC_UPDATE_SLICE", selection.with_block),
    *(_ternary(f"UNSORTED_SEGMENT_{how.upper()}", functools.partial(selection.segments, how=how)) for how in _SEGMENTS),
]


@extractor("tflite", "SHAPE", ignore=["output_type"])
def shape(b: Builder, node: SourceNode, x: Port) -> Port:
    return b.convert(b.shape_of(x), result_type(node))


@extractor("tflite", "RESHAPE")
def reshape(b: Builder, node: SourceNode, x: Port, dims: Port | None = None, *, new_shape: Ints = ()) -> Port:
    if dims is not None and dims.rank == 1 and dims.dtype == I32:
        return b.reshape(x, dims)
    # Old files spell the shape of a scalar as [0].
    return b.reshape(x, () if new_shape == (0,) else new_shape)


@extractor("tflite", "SQUEEZE")
def squeeze(b: Builder, node: SourceNode, x: Port, *, squeeze_dims: Ints = ()) -> Port:
    return b.squeeze(x, squeeze_dims) if squeeze_dims else formulas.squeeze_all(b, x)


@extractor("tflite", "CONCATENATION")
def concatenation(b: Builder, node: SourceNode, *parts: Port, axis: int = 0, activation: Literal[0] = 0) -> Port:
    return b.concat(parts, axis)


@extractor("tflite", "PACK", ignore=["values_count"])
def pack(b: Builder, node: SourceNode, *parts: Port, axis: int = 0) -> Port:
    return b.stack(parts, axis)


@extractor("tflite", "UNPACK", ignore=["num"])
def unpack(b: Builder, node: SourceNode, x: Port, *, axis: int = 0) -> Sequence[Port]:
    return formulas.unstack(b, x, axis, len(node.outputs))


@extractor("tflite", "SPLIT", ignore=["num_splits"])
def split(b: Builder, node: SourceNode, axis: Port, x: Port) -> Sequence[Port]:
    return b.split(x, b.known_int(axis, "the axis"), len(node.outputs))


@extractor("tflite", "SPLIT_V", ignore=["num_splits"])
def split_by_sizes(b: Builder, node: SourceNode, x: Port, sizes: Port, axis: Port) -> Sequence[Port]:
    return b.split(x, b.known_int(axis, "the axis"), sizes)


@extractor("tflite", "STRIDED_SLICE")
def strided_slice(
    b: Builder, node: SourceNode, x: Port, begin: Port, end: Port, strides: Port, *, offset: bool = False, **masks: int
) -> Port:
    return slicing.strided_slice(b, x, begin, end, strides, slicing.Masks.named(masks), relative_ends=offset)


@extractor("tflite", "GATHER")
def gather(b: Builder, node: SourceNode, x: Port, indices: Port, *, axis: int = 0, batch_dims: int = 0) -> Port:
    indices = b.convert(indices, I32) if indices.dtype.itemsize < 4 else indices
    return b.gather(x, indices, axis, batch_dims=batch_dims + indices.rank if batch_dims < 0 else batch_dims)


@extractor("tflite", "PAD", "PADV2")
def pad(b: Builder, node: SourceNode, x: Port, pads: Port, fill: Port | None = None) -> Port:
    return slicing.pad_by_pairs(b, x, pads, fill or 0, "constant")


@extractor("tflite", "MIRROR_PAD")
def mirror_pad(b: Builder, node: SourceNode, x: Port, pads: Port, *, mode: Literal[0, 1] = 0) -> Port:
    return slicing.pad_by_pairs(b, x, pads, 0, "symmetric" if mode else "reflect")


@extractor("tflite", "REVERSE_SEQUENCE")
def reverse_sequence(b: Builder, node: SourceNode, x: Port, lengths: Port, *, seq_dim: int, batch_dim: int) -> Port:
    return b.apply(ops.ReverseSequence(batch_axis=batch_dim, sequence_axis=seq_dim), x, lengths)


@extractor("tflite", "ONE_HOT")
def one_hot(b: Builder, node: SourceNode, indices: Port, depth: Port, on: Port, off: Port, *, axis: int = 0) -> Port:
    return selection.one_hot(b, indices, depth, on, off, axis)


@extractor("tflite", "TOPK_V2")
def top_k(b: Builder, node: SourceNode, x: Port, k: Port) -> Sequence[Port]:
    return selection.top_k(b, x, b.convert(k, I32), result_type(node, 1))


@extractor("tflite", "UNIQUE", ignore=["output_type"])
def unique(b: Builder, node: SourceNode, x: Port) -> Sequence[Port]:
    return selection.unique(b, x, result_type(node, 1))


@extractor("tflite", "SPARSE_TO_DENSE", ignore=["validate_indices"])
def sparse_to_dense(b: Builder, node: SourceNode, indices: Port, dims: Port, values: Port, default: Port) -> Port:
    return selection.sparse_to_dense(b, indices, dims, values, default)


@extractor("tflite", "BUCKETIZE")
def bucketize(b: Builder, node: SourceNode, x: Port, *, boundaries: Floats) -> Port:
    return selection.bucketize(b, x, boundaries)
