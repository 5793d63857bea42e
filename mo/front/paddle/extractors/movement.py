"""Ops that reshape, join, split, repeat, pad and shuffle."""

from __future__ import annotations

import functools
import itertools
from typing import Literal

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common import formulas
from mo.front.common.padding import pad_or_crop
from mo.front.common.reshaping import element_count, merge_axes, replace_axes
from mo.front.common.selection import broadcast_shape
from mo.front.common.slicing import entry, rolled
from mo.front.extractors import extractor
from mo.front.paddle.operands import (
    Integers,
    Items,
    Layout,
    channels_first,
    integers,
    is_channels_last,
    known_integers,
    literal,
    number,
    owners,
)
from mo.front.source import SourceNode
from mo.graph.dims import never_negative
from mo.graph.graph import Port
from mo.graph.types import Ints, normalize_axes, normalize_axis

_PAD_MODES: dict[str, ops.PadMode | Literal["wrap"]] = {
    "constant": "constant", "reflect": "reflect", "replicate": "edge", "edge": "edge", "circular": "wrap",
}  # fmt: skip


@extractor("paddle", "reshape")
def reshape(b: Builder, node: SourceNode, x: Port, shape: Integers) -> Port:
    return b.reshape(x, integers(b, shape), special_zero=True)


@extractor("paddle", "squeeze")
def squeeze(b: Builder, node: SourceNode, x: Port, axes: Integers | None = None) -> Port:
    """An axis of another size than 1 stays. As in Paddle's own inference, a dynamic one is taken to be 1."""
    named = known_integers(b, axes, "the axes") if axes else ()
    if not named or not x.rank:
        return formulas.squeeze_all(b, x)
    sizes = {axis: x.shape[axis] for axis in normalize_axes(named, x.rank)}
    return b.squeeze(x, [axis for axis, size in sizes.items() if size == 1 or not isinstance(size, int)])


@extractor("paddle", "unsqueeze")
def unsqueeze(b: Builder, node: SourceNode, x: Port, axes: Integers) -> Port:
    """Each axis counts in the result of the one before."""
    is_new = [False] * x.rank
    for axis in known_integers(b, axes, "the axes"):
        is_new.insert(normalize_axis(axis, len(is_new) + 1), True)
    return b.unsqueeze(x, itertools.compress(itertools.count(), is_new))


@extractor("paddle", "flatten")
def flatten(b: Builder, node: SourceNode, x: Port, *, start_axis: int = 1, stop_axis: int = 1) -> Port:
    if not x.rank:
        return b.unsqueeze(x, [0])
    start, last = normalize_axis(start_axis, x.rank), normalize_axis(stop_axis, x.rank)
    if start > last:
        raise ModelError(f"the axes from {start_axis} to {stop_axis} do not fit {x.type}")
    return merge_axes(b, x, start, last + 1)


@extractor("paddle", "flatten2")
def to_matrix(b: Builder, node: SourceNode, x: Port, *, axis: int = 1) -> Port:
    if not 0 <= axis <= x.rank:
        raise ModelError(f"axis {axis} does not fit {x.type}")
    return b.reshape(x, [element_count(b, x, range(axis)), -1])


@extractor("paddle", "transpose")
def transpose(b: Builder, node: SourceNode, x: Port, *, perm: Ints) -> Port:
    return b.transpose(x, perm)


@extractor("paddle", "concat")
def concat(b: Builder, node: SourceNode, parts: Items, axis: Port) -> Port:
    """An empty tensor need not fit the others."""
    filled = [port for port in parts.ports if 0 not in port.shape]
    return b.concat(filled or parts.ports, b.known_int(axis, "the axis"))


@extractor("paddle", "stack")
def stack(b: Builder, node: SourceNode, parts: Items, *, axis: int = 0) -> Port:
    return b.stack(parts.ports, axis)


@extractor("paddle", "split")
def split(b: Builder, node: SourceNode, x: Port, sections: Integers | None, axis: Port, *, num: int = 0) -> Items:
    if num > 0:
        return Items(b.split(x, b.known_int(axis, "the axis"), num))
    if sections is None:
        raise ModelError("the split has neither sections nor their number")
    return Items(b.split(x, b.known_int(axis, "the axis"), integers(b, sections)))


@extractor("paddle", "split_with_num")
def split_evenly(b: Builder, node: SourceNode, x: Port, axis: Port, *, num: int) -> Items:
    return Items(b.split(x, b.known_int(axis, "the axis"), num))


@extractor("paddle", "unbind", "unstack")
def unstack(b: Builder, node: SourceNode, x: Port, *, axis: int = 0, num: int = 0) -> Items:
    axis = normalize_axis(axis, x.rank)
    return Items(formulas.unstack(b, x, axis, num if num > 0 else x.type.fixed(axis)))


@extractor("paddle", "expand")
def expand(b: Builder, node: SourceNode, x: Port, shape: Integers) -> Port:
    """A size of -1 keeps that of x, as a 1 does in a broadcast."""
    sizes = integers(b, shape)
    kept = [
        entry(b, sizes, at) if never_negative(size) else b.apply(ops.Abs(), b.gather(sizes, at))
        for at, size in enumerate(sizes.type.entries())
    ]
    return b.broadcast(x, sizes if all(map(never_negative, sizes.type.entries())) else kept)


@extractor("paddle", "expand_as")
def expand_as(b: Builder, node: SourceNode, x: Port, like: Port | None = None, *, target_shape: Ints = ()) -> Port:
    return b.broadcast(x, b.shape_of(like) if like else target_shape)


@extractor("paddle", "broadcast_tensors")
def broadcast_together(b: Builder, node: SourceNode, parts: Items) -> Items:
    shape = functools.reduce(functools.partial(broadcast_shape, b), map(b.shape_of, parts.ports))
    return Items([b.broadcast(port, shape) for port in parts.ports])


@extractor("paddle", "tile")
def tile(b: Builder, node: SourceNode, x: Port, repeats: Integers) -> Port:
    counts = integers(b, repeats)
    given = len(counts.type.entries())
    return b.tile(b.to_rank(x, given), [*[1] * (x.rank - given), counts])


@extractor("paddle", "flip", "reverse")
def flip(b: Builder, node: SourceNode, x: Port, axes: Integers | None = None, *, axis: Ints = ()) -> Port:
    return b.reverse(x, normalize_axes(known_integers(b, axes, "the axes") if axes else axis, x.rank))


@extractor("paddle", "roll")
def roll(b: Builder, node: SourceNode, x: Port, shifts: Integers, *, axis: Ints = ()) -> Port:
    if axis:
        return rolled(b, x, integers(b, shifts), b.vector(axis))
    return b.reshape(rolled(b, b.reshape(x, [-1]), integers(b, shifts), b.vector([0])), b.shape_of(x))


@extractor("paddle", "repeat_interleave", ignore=["output_size"])
def repeat_each(b: Builder, node: SourceNode, x: Port, *, repeats: int, axis: int = 0) -> Port:
    return b.gather(x, b.range(0, b.size_of(x, axis) * repeats) // max(repeats, 1), axis)


@extractor("paddle", "repeat_interleave_with_tensor_index", ignore=["output_size"])
def repeat_by_counts(b: Builder, node: SourceNode, x: Port, repeats: Port, *, axis: int = 0) -> Port:
    return b.gather(x, owners(b, b.broadcast(repeats, b.shape_of(x, [axis]))), axis)


@extractor("paddle", "pad")
def pad(b: Builder, node: SourceNode, x: Port, fill: Port | None = None, *, paddings: Ints) -> Port:
    filler = number(b, fill, x.dtype) if fill else 0
    return pad_or_crop(b, x, b.vector(paddings[::2]), b.vector(paddings[1::2]), filler, "constant")


@extractor("paddle", "pad2d", "pad3d")
def pad_image(
    b: Builder,
    node: SourceNode,
    x: Port,
    paddings: Integers,
    *,
    mode: Literal["constant", "reflect", "replicate", "edge", "circular"] = "constant",
    pad_value: float = 0.0,
    data_format: Layout = "NCHW",
) -> Port:
    pairs = b.reshape(integers(b, paddings), [x.rank - 2, 2])
    if node.op == "pad3d":
        pairs = b.reverse(pairs, [0])  # Its pairs start at the last axis.
    leading, trailing = ([0], [0]) if is_channels_last(data_format) else ([0, 0], [])
    before, after = (b.vector([*leading, b.gather(pairs, side, 1), *trailing]) for side in (0, 1))
    return pad_or_crop(b, x, before, after, literal(b, pad_value, x.dtype), _PAD_MODES[mode])


@extractor("paddle", "pixel_shuffle")
def pixel_shuffle(
    b: Builder, node: SourceNode, x: Port, *, upscale_factor: int = 1, data_format: Layout = "NCHW"
) -> Port:
    op = ops.DepthToSpace(block=upscale_factor, blocks_first=False)
    return channels_first(b, x, data_format, lambda image: b.apply(op, image))


@extractor("paddle", "pixel_unshuffle")
def pixel_unshuffle(
    b: Builder, node: SourceNode, x: Port, *, downscale_factor: int = 1, data_format: Layout = "NCHW"
) -> Port:
    op = ops.SpaceToDepth(block=downscale_factor, blocks_first=False)
    return channels_first(b, x, data_format, lambda image: b.apply(op, image))


@extractor("paddle", "channel_shuffle", "shuffle_channel")
def channel_shuffle(
    b: Builder, node: SourceNode, x: Port, *, groups: int = 0, group: int = 1, data_format: Layout = "NCHW"
) -> Port:
    return formulas.channel_shuffle(b, x, groups or group, -1 if is_channels_last(data_format) else 1)


@extractor("paddle", "tril", "triu", "tril_triu")
def triangle(b: Builder, node: SourceNode, x: Port, *, diagonal: int = 0, lower: bool = False) -> Port:
    offsets = b.range(0, b.size_of(x, -1)) - b.unsqueeze(b.range(0, b.size_of(x, -2)), [1])
    test = ops.LessEqual() if lower or node.op == "tril" else ops.GreaterEqual()
    return b.select(b.elementwise(test, offsets, diagonal), x, 0)


@extractor("paddle", "partial_concat", "partial_sum")
def partial(b: Builder, node: SourceNode, parts: Items, *, start_index: int = 0, length: int = -1) -> Port:
    """Joins or adds the same columns of each matrix."""
    stop = ops.END if length < 0 or start_index + length == 0 else start_index + length
    columns = [b.slice(port, [1], [start_index], [stop]) for port in parts.ports]
    return b.concat(columns, 1) if node.op == "partial_concat" else functools.reduce(b.add, columns)


@extractor("paddle", "temporal_shift")
def temporal_shift(
    b: Builder, node: SourceNode, x: Port, *, seg_num: int, shift_ratio: float = 0.25, data_format: Layout = "NCHW"
) -> Port:
    """A share of the channels comes from the frame before, and as many from the frame after."""
    if x.rank != 4 or not 0 <= shift_ratio <= 0.5:
        raise ModelError(f"a share of {shift_ratio} does not fit {x.type}")
    axis = 3 if is_channels_last(data_format) else 1
    limits = [int(np.float32(x.type.fixed(axis) * count) * np.float32(shift_ratio)) for count in (0, 1, 2)]
    clips = b.pad(replace_axes(b, x, 0, 1, [-1, seg_num]), [0, 1, 0, 0, 0], [0, 1, 0, 0, 0])
    parts = [
        b.slice(clips, [1, axis + 1], [frame, first], [frame + seg_num, last])
        for frame, first, last in zip((0, 2, 1), limits, [*limits[1:], ops.END], strict=True)
    ]
    return merge_axes(b, b.concat(parts, axis + 1), 0, 2)
