"""Ops that rearrange, cut, join or pad."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common.padding import pad_or_crop
from mo.front.extractors import extractor
from mo.front.onnx.axes import fixed_axes, per_axis
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import I64, Ints


@extractor("onnx", "Transpose")
def transpose(b: Builder, node: SourceNode, x: Port, *, perm: Ints = ()) -> Port:
    return b.transpose(x, perm or range(x.rank)[::-1])


@extractor("onnx", "Concat")
def concat(b: Builder, node: SourceNode, *parts: Port, axis: int | None = None) -> Port:
    if axis is None and node.version >= 4:
        raise ModelError("Concat lacks the attribute 'axis'")
    # Exporters join an empty tensor of any shape, such as a cache that has no entries yet.
    filled = [port for port in parts if port.constant is None or port.constant.shape != (0,)]
    return b.concat(filled or parts, 1 if axis is None else axis)


@extractor("onnx", "Split")
def split(
    b: Builder,
    node: SourceNode,
    x: Port,
    sizes: Port | None = None,
    *,
    axis: int = 0,
    split: Ints = (),
    num_outputs: int | None = None,
) -> Sequence[Port]:
    if split or (sizes and sizes.type.dims != (0,)):
        # The first op set has the sizes as floats.
        return b.split(x, axis, b.convert(sizes, I64) if sizes and sizes.type.is_float else sizes or split)
    count = len(node.outputs)
    if num_outputs not in (None, count):
        raise ModelError(f"num_outputs is {num_outputs}, but the node has {count} output(s)")
    total = b.size_of(x, axis)
    if num_outputs is None or (total.type.known is not None and total.type.known % count == 0):
        return b.split(x, axis, count)
    part = (total + (count - 1)) // count
    return b.split(x, axis, [part] * (count - 1) + [total - part * (count - 1)])


@extractor("onnx", "Slice")
def slice_(
    b: Builder,
    node: SourceNode,
    x: Port,
    first: Port | None = None,
    last: Port | None = None,
    given: Port | None = None,
    steps: Port | None = None,
    *,
    starts: Ints | None = None,
    ends: Ints | None = None,
    axes: Ints | None = None,
) -> Port:
    begin, end = first or starts, last or ends
    if begin is None or end is None:
        raise ModelError("Slice lacks its starts or its ends")
    begin, end = b.convert(b.vector(begin), I64), b.convert(b.vector(end), I64)
    count = len(begin.type.entries())
    steps = b.convert(b.vector(steps or [1] * count), I64)
    chosen = fixed_axes(b, given, axes)
    if not isinstance(chosen, Port):
        return b.slice(x, range(count) if chosen is None else chosen, begin, end, steps)
    pairs = (begin, 0), (end, ops.END), (steps, 1)
    return b.slice(x, range(x.rank), *(per_axis(b, bound, chosen, b.vector([rest] * x.rank)) for bound, rest in pairs))


@extractor("onnx", "Tile")
def tile(b: Builder, node: SourceNode, x: Port, repeats: Port, axis: Port | None = None) -> Port:
    if axis is not None:
        # Before op set 6 it repeats along one axis.
        counts = b.vector([b.scalar(repeats)])
        repeats = per_axis(b, counts, (b.known_int(axis, "the axis"),), b.vector([1] * x.rank))
    return b.tile(x, repeats) if x.type.dims != () else x


@extractor("onnx", "Pad")
def pad(
    b: Builder,
    node: SourceNode,
    x: Port,
    widths: Port | None = None,
    fill: Port | None = None,
    axes: Port | None = None,
    *,
    mode: Literal["constant", "reflect", "edge", "wrap"] = "constant",
    pads: Ints = (),
    value: float = 0.0,
) -> Port:
    chosen, zeros = fixed_axes(b, axes), b.vector([0] * x.rank)
    before, after = (per_axis(b, half, chosen, zeros) for half in b.split(b.vector(widths or pads), 0, 2))
    filler = value if fill is None or fill.type.size == 0 else fill
    return pad_or_crop(b, x, before, after, filler, mode)


@extractor("onnx", "DepthToSpace", "SpaceToDepth")
def blocks(b: Builder, node: SourceNode, x: Port, *, blocksize: int, mode: Literal["DCR", "CRD"] = "DCR") -> Port:
    return b.apply(getattr(ops, node.op)(block=blocksize, blocks_first=mode == "DCR"), x)


@extractor("onnx", "ReverseSequence")
def reverse_sequence(
    b: Builder, node: SourceNode, x: Port, lengths: Port, *, batch_axis: int = 1, time_axis: int = 0
) -> Port:
    return b.apply(ops.ReverseSequence(batch_axis=batch_axis, sequence_axis=time_axis), x, lengths)


def diagonals(b: Builder, x: Port) -> Port:
    """For each cell of the matrices of x, its column minus its row."""
    return b.range(0, b.size_of(x, -1)) - b.unsqueeze(b.range(0, b.size_of(x, -2)), [1])


@extractor("onnx", "Trilu")
def triangle(b: Builder, node: SourceNode, x: Port, k: Port | None = None, *, upper: bool = True) -> Port:
    kept = b.apply(ops.GreaterEqual() if upper else ops.LessEqual(), diagonals(b, x), b.scalar(k or np.int64(0)))
    return b.select(kept, x, 0)
