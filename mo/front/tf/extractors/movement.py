"""Ops that join, cut, pad or rearrange tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.front.common import formulas, slicing
from mo.front.common.slicing import rolled
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import normalize_axis


@extractor("tf", "Transpose", "ConjugateTranspose")
def transpose(b: Builder, node: SourceNode, x: Port, order: Port) -> Port:
    return b.transpose(x, b.known_ints(order, "the order"))


@extractor("tf", "Concat", "ConcatV2")
def concat(b: Builder, node: SourceNode, first: Port, *others: Port) -> Port:
    axis, *parts = (first, *others) if node.op == "Concat" or not others else (others[-1], first, *others[:-1])
    return b.concat(parts, b.known_int(axis, "the axis"))


@extractor("tf", "ParallelConcat", ignore=["shape"])
def parallel_concat(b: Builder, node: SourceNode, *parts: Port) -> Port:
    return b.concat(parts, 0)


@extractor("tf", "Pack")
def pack(b: Builder, node: SourceNode, *parts: Port, axis: int = 0) -> Port:
    return b.stack(parts, axis)


@extractor("tf", "Unpack")
def unpack(b: Builder, node: SourceNode, x: Port, *, num: int, axis: int = 0) -> Sequence[Port]:
    return formulas.unstack(b, x, axis, num)


@extractor("tf", "Split")
def split(b: Builder, node: SourceNode, axis: Port, x: Port, *, num_split: int) -> Sequence[Port]:
    return b.split(x, b.known_int(axis, "the axis"), num_split)


@extractor("tf", "SplitV", ignore=["num_split"])
def split_by_sizes(b: Builder, node: SourceNode, x: Port, sizes: Port, axis: Port) -> Sequence[Port]:
    return b.split(x, b.known_int(axis, "the axis"), sizes)


@extractor("tf", "Slice")
def slice_(b: Builder, node: SourceNode, x: Port, begin: Port, size: Port) -> Port:
    return slicing.sized_slice(b, x, begin, size)


@extractor("tf", "StridedSlice")
def strided_slice(
    b: Builder,
    node: SourceNode,
    x: Port,
    begin: Port,
    end: Port,
    strides: Port,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Port:
    # TensorFlow takes a single index as it is given, even under the begin mask.
    masks = slicing.Masks(begin_mask & ~shrink_axis_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    return slicing.strided_slice(b, x, begin, end, strides, masks)


@extractor("tf", "Gather", "GatherV2", "ResourceGather", ignore=["validate_indices", "dtype"])
def gather(
    b: Builder, node: SourceNode, x: Port, indices: Port, axis: Port | None = None, *, batch_dims: int = 0
) -> Port:
    batch_dims += indices.rank if batch_dims < 0 else 0
    return b.gather(x, indices, batch_dims if axis is None else b.known_int(axis, "the axis"), batch_dims=batch_dims)


@extractor("tf", "Tile")
def tile(b: Builder, node: SourceNode, x: Port, repeats: Port) -> Port:
    return b.tile(x, repeats)


@extractor("tf", "Pad", "PadV2", "MirrorPad")
def pad(
    b: Builder,
    node: SourceNode,
    x: Port,
    pads: Port,
    fill: Port | None = None,
    *,
    mode: Literal["CONSTANT", "REFLECT", "SYMMETRIC"] = "CONSTANT",
) -> Port:
    modes: dict[str, ops.PadMode] = {"CONSTANT": "constant", "REFLECT": "reflect", "SYMMETRIC": "symmetric"}
    return slicing.pad_by_pairs(b, x, pads, fill or 0, modes[mode])


@extractor("tf", "ReverseV2")
def reverse(b: Builder, node: SourceNode, x: Port, axes: Port) -> Port:
    return b.reverse(x, b.known_ints(axes, "the axes"))


@extractor("tf", "Reverse")
def reverse_by_flags(b: Builder, node: SourceNode, x: Port, flags: Port) -> Port:
    return b.reverse(x, [axis for axis, flag in enumerate(b.known_ints(flags, "the axes")) if flag])


@extractor("tf", "ReverseSequence")
def reverse_sequence(b: Builder, node: SourceNode, x: Port, lengths: Port, *, seq_dim: int, batch_dim: int = 0) -> Port:
    batch, sequence = (normalize_axis(axis, x.rank) for axis in (batch_dim, seq_dim))
    return b.apply(ops.ReverseSequence(batch_axis=batch, sequence_axis=sequence), x, lengths)


@extractor("tf", "Roll", ignore=["Tshift"])
def roll(b: Builder, node: SourceNode, x: Port, shifts: Port, axes: Port) -> Port:
    return rolled(b, x, shifts, axes)


@extractor("tf", "MatrixBandPart", ignore=["Tindex"])
def band_part(b: Builder, node: SourceNode, x: Port, lower: Port, upper: Port) -> Port:
    above = b.range(0, b.size_of(x, -1)) - b.unsqueeze(b.range(0, b.size_of(x, -2)), [1])

    def within(distance: Port, limit: Port) -> Port:
        limit = b.convert(limit, distance.dtype)
        return b.apply(ops.LessEqual(), distance, b.select(b.elementwise(ops.Less(), limit, 0), ops.END, limit))

    return b.select(b.apply(ops.LogicalAnd(), within(-above, lower), within(above, upper)), x, 0)
