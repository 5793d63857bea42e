"""Layers that reshape, rearrange, cut, join or pad."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnknownRankError
from mo.front.common import formulas
from mo.front.common.padding import pad_or_crop
from mo.front.common.slicing import Masks, rolled, strided_slice
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.dims import may_equal, never_negative
from mo.graph.graph import Port
from mo.graph.types import I64, Ints, normalize_axes, normalize_axis


@extractor("ir", "Reshape")
def reshape(b: Builder, node: SourceNode, x: Port, shape: Port, *, special_zero: bool = False) -> Port:
    if shape.type.dims == () and shape.type.known == 1:
        return b.scalar(x)
    return b.reshape(x, shape, special_zero=special_zero)


@extractor("ir", "Squeeze")
def squeeze(b: Builder, node: SourceNode, x: Port, axes: Port | None = None, *, allow_axis_skip: bool = False) -> Port:
    """An axis of another size than 1 stays."""
    if axes is None or axes.type.size == 0:
        return formulas.squeeze_all(b, x)
    chosen = normalize_axes(b.known_ints(axes, "the axes"), x.rank) if x.rank else ()
    if allow_axis_skip and not all(isinstance(x.shape[axis], int) for axis in chosen):
        raise UnknownRankError(f"which axes of {x.type} have size 1 is unknown")
    return b.squeeze(x, [axis for axis in chosen if may_equal(x.shape[axis], 1)])


@extractor("ir", "Unsqueeze")
def unsqueeze(b: Builder, node: SourceNode, x: Port, axes: Port) -> Port:
    return b.unsqueeze(x, dict.fromkeys(b.known_ints(axes, "the axes")))


@extractor("ir", "Broadcast")
def broadcast(
    b: Builder,
    node: SourceNode,
    x: Port,
    shape: Port,
    axes: Port | None = None,
    *,
    mode: Literal["numpy", "bidirectional", "explicit", "none"] = "numpy",
) -> Port:
    if mode in ("explicit", "none"):
        if axes is None:
            raise ModelError("an explicit Broadcast lacks its axes")
        kept = b.known_ints(axes, "the axes")
        if list(kept) != sorted(kept):
            raise ModelError(f"the axes {list(kept)} are not in order")
        x = b.unsqueeze(x, [axis for axis in range(len(shape.type.entries())) if axis not in kept[: x.rank]])
    return b.broadcast(x, shape)


@extractor("ir", "Transpose")
def transpose(b: Builder, node: SourceNode, x: Port, order: Port) -> Port:
    return b.transpose(x, b.known_ints(order, "the order") or range(x.rank)[::-1])


@extractor("ir", "Concat")
def concat(b: Builder, node: SourceNode, *parts: Port, axis: int) -> Port:
    return b.concat(parts, axis)


@extractor("ir", "Split")
def split(b: Builder, node: SourceNode, x: Port, axis: Port, *, num_splits: int) -> Sequence[Port]:
    return b.split(x, b.known_int(axis, "the axis"), num_splits)


@extractor("ir", "VariadicSplit", ignore=["axis"])
def variadic_split(b: Builder, node: SourceNode, x: Port, axis: Port, sizes: Port) -> Sequence[Port]:
    return b.split(x, b.known_int(axis, "the axis"), sizes)


@extractor("ir", "Slice")
def slice_(
    b: Builder, node: SourceNode, x: Port, starts: Port, stops: Port, steps: Port, axes: Port | None = None
) -> Port:
    chosen = b.known_ints(axes, "the axes") if axes else range(len(starts.type.entries()))
    return b.slice(x, chosen, starts, stops, steps)


@extractor("ir", "SliceScatter")
def slice_scatter(b: Builder, node: SourceNode, x: Port, updates: Port, *bounds: Port) -> Port:
    if len(bounds) not in (3, 4):
        raise ModelError(f"SliceScatter takes 5 or 6 inputs, but has {2 + len(bounds)}")
    flat = b.reshape(x, [-1])
    places = slice_(b, node, b.reshape(b.range(0, b.size_of(flat, 0)), b.shape_of(x)), *bounds)
    written = b.apply(ops.ScatterElements(axis=0), flat, b.reshape(places, [-1]), b.reshape(updates, [-1]))
    return b.reshape(written, b.shape_of(x))


@extractor("ir", "StridedSlice")
def strided(
    b: Builder,
    node: SourceNode,
    x: Port,
    begin: Port,
    end: Port,
    strides: Port | None = None,
    *,
    begin_mask: Ints = (),
    end_mask: Ints = (),
    new_axis_mask: Ints = (),
    shrink_axis_mask: Ints = (),
    ellipsis_mask: Ints = (),
) -> Port:
    count = len(begin.type.entries())
    listed = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    masks = Masks(*(sum(bool(bit) << at for at, bit in enumerate(mask[:count])) for mask in listed))
    return strided_slice(b, x, b.vector(begin), b.vector(end), b.vector(strides or [1] * count), masks)


@extractor("ir", "Tile")
def tile(b: Builder, node: SourceNode, x: Port, repeats: Port) -> Port:
    count = len(repeats.type.entries())
    return b.tile(b.to_rank(x, count), repeats if count >= x.rank else [*[1] * (x.rank - count), repeats])


@extractor("ir", "Pad")
def pad(
    b: Builder, node: SourceNode, x: Port, before: Port, after: Port, fill: Port | None = None, *, pad_mode: ops.PadMode
) -> Port:
    # Only from op set 12 on can pads that come at run time be negative.
    if node.version < 12 and not (before.constant and after.constant):
        return b.pad(x, before, after, fill or 0, pad_mode)
    before, after = b.convert(before, I64), b.convert(after, I64)
    if pad_mode != "constant" and not all(map(never_negative, before.type.entries() + after.type.entries())):
        # The margin is mirrored from the whole tensor, also from the part that is cropped.
        x = b.pad(x, b.relu(before), b.relu(after), 0, pad_mode)
        return pad_or_crop(b, x, b.minimum(before, 0), b.minimum(after, 0), 0, "constant")
    return pad_or_crop(b, x, before, after, fill or 0, pad_mode)


@extractor("ir", "Roll")
def roll(b: Builder, node: SourceNode, x: Port, shifts: Port, axes: Port) -> Port:
    return rolled(b, x, b.broadcast(shifts, b.shape_of(b.vector(axes))), axes)


@extractor("ir", "Reverse")
def reverse(b: Builder, node: SourceNode, x: Port, axes: Port, *, mode: Literal["index", "mask"]) -> Port:
    listed = b.known_ints(axes, "the axes")
    return b.reverse(x, np.flatnonzero(listed).tolist() if mode == "mask" else normalize_axes(listed, x.rank))


@extractor("ir", "ReverseSequence")
def reverse_sequence(
    b: Builder, node: SourceNode, x: Port, lengths: Port, *, batch_axis: int = 0, seq_axis: int = 1
) -> Port:
    batch, sequence = (normalize_axis(axis, x.rank) for axis in (batch_axis, seq_axis))
    lengths = lengths if lengths.type.is_integer else b.convert(lengths, I64)
    return b.apply(ops.ReverseSequence(batch_axis=batch, sequence_axis=sequence), x, lengths)


@extractor("ir", "SpaceToDepth", "DepthToSpace")
def depth_blocks(
    b: Builder, node: SourceNode, x: Port, *, mode: Literal["blocks_first", "depth_first"], block_size: int = 1
) -> Port:
    return b.apply(getattr(ops, node.op)(block=block_size, blocks_first=mode == "blocks_first"), x)


@extractor("ir", "SpaceToBatch", "BatchToSpace")
def batch_blocks(b: Builder, node: SourceNode, x: Port, block: Port, before: Port, after: Port) -> Port:
    return b.apply(getattr(ops, node.op)(block=b.known_ints(block, "the block")), x, before, after)


@extractor("ir", "ShuffleChannels")
def shuffle_channels(b: Builder, node: SourceNode, x: Port, *, axis: int = 1, group: int = 1) -> Port:
    return formulas.channel_shuffle(b, x, group, axis)
