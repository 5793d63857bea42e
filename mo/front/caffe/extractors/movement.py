"""Layers that move or supply data."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from mo import ops
from mo.errors import ModelError, UnsupportedError
from mo.front.caffe.layers import values_of
from mo.front.caffe.parameters import learned
from mo.front.caffe.sharing import OVERWRITTEN
from mo.front.common.reshaping import merge_axes, replace_axes
from mo.front.extractors import extractor
from mo.front.importer import Importer
from mo.front.prototxt import Message
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.tensors import checked_shape
from mo.graph.types import F32, I32, Ints, normalize_axis


@extractor("caffe", "Split")
def split(b: Importer, node: SourceNode, x: Port) -> list[Port]:
    return [x] * len(node.outputs)


@extractor("caffe", OVERWRITTEN)
def overwritten(b: Importer, node: SourceNode, written: Port, blob: Port) -> Port:
    return written if written.shape == blob.shape else b.reshape(written, b.shape_of(blob))


@extractor("caffe", "Concat")
def concat(b: Importer, node: SourceNode, *parts: Port, axis: int = 1, concat_dim: int | None = None) -> Port:
    return b.concat(parts, axis if concat_dim is None else concat_dim)


@extractor("caffe", "Slice")
def slice_(
    b: Importer, node: SourceNode, x: Port, *, axis: int = 1, slice_dim: int | None = None, slice_point: Ints = ()
) -> Sequence[Port]:
    sizes = [stop - start for start, stop in itertools.pairwise((0, *slice_point))]
    if sizes and (len(sizes) != len(node.outputs) - 1 or min(sizes) < 1):
        raise ModelError(f"the slice points {slice_point} do not rise, or do not fit {len(node.outputs)} tops")
    return b.split(x, axis if slice_dim is None else slice_dim, [*sizes, -1] if sizes else len(node.outputs))


@extractor("caffe", "Flatten")
def flatten(b: Importer, node: SourceNode, x: Port, *, axis: int = 1, end_axis: int = -1) -> Port:
    first, last = normalize_axis(axis, x.rank), normalize_axis(end_axis, x.rank)
    if first > last:
        raise ModelError(f"axis {axis} comes after axis {end_axis}")
    return merge_axes(b, x, first, last + 1)


@extractor("caffe", "Reshape")
def reshape(
    b: Importer, node: SourceNode, x: Port, *, shape: Message | None = None, axis: int = 0, num_axes: int = -1
) -> Port:
    start = axis if axis >= 0 else x.rank + axis + 1
    stop = x.rank if num_axes == -1 else start + num_axes
    if not 0 <= start <= stop <= x.rank:
        raise ModelError(f"{num_axes} axes from axis {axis} on do not fit {x.type}")
    return replace_axes(b, x, start, stop, _sizes(shape or {}))


def _sizes(shape: Message) -> Ints:
    sizes = values_of(shape, "dim", int)
    checked_shape([abs(size) for size in sizes], stored=True)
    return sizes


@extractor("caffe", "Tile")
def tile(b: Importer, node: SourceNode, x: Port, *, tiles: int, axis: int = 1) -> Port:
    return b.tile(x, [tiles if at == normalize_axis(axis, x.rank) else 1 for at in range(x.rank)])


@extractor("caffe", "Crop")
def crop(b: Importer, node: SourceNode, x: Port, like: Port, *, axis: int = 2, offset: Ints = (0,)) -> Port:
    if not {"axis", "offset"} & node.attributes.keys():
        b.warn(
            "it has no crop_param, so it crops at offset 0, as BVLC Caffe does. The forks of HED and of the first FCNs "
            "work the offset out themselves; for their models, write it into the prototxt"
        )
    axes = range(normalize_axis(axis, x.rank), x.rank)
    starts = offset * len(axes) if len(offset) == 1 else offset
    if len(starts) == len(axes) and like.rank == x.rank and min(starts) >= 0:
        room = [x.shape[at] - like.shape[at] - start for at, start in zip(axes, starts, strict=True)]
        if all(spare >= 0 for spare in room if isinstance(spare, int)):
            return b.slice(x, axes, starts, b.shape_of(like, axes) + starts)
    raise ModelError(f"{x.type} cannot be cropped to {like.type} at the offsets {offset}")


@extractor("caffe", "BatchReindex")
def batch_reindex(b: Importer, node: SourceNode, x: Port, order: Port) -> Port:
    return b.gather(x, b.convert(order, I32))


@extractor("caffe", "Filter")
def filter_(b: Importer, node: SourceNode, first: Port, *others: Port) -> list[Port]:
    """The last bottom tells which samples of the others stay."""
    *parts, selector = first, *others
    chosen = b.reshape(b.apply(ops.NonZero(), b.reshape(selector, [-1])), [-1])
    return [b.gather(part, chosen) for part in parts]


@extractor("caffe", "Parameter")
def parameter(b: Importer, node: SourceNode, blob: Port | None = None, *, shape: Message) -> Port:
    return learned(b, blob, _sizes(shape))


@extractor("caffe", "DummyData")
def dummy_data(
    b: Importer,
    node: SourceNode,
    *,
    shape: tuple[Message, ...] = (),
    data_filler: tuple[Message, ...] = ({},),
    num: Ints = (),
    channels: Ints = (),
    height: Ints = (),
    width: Ints = (),
) -> list[Port]:
    """Each parameter is given once or for each top."""
    count, tops = len(node.outputs), []
    if not all(
        len(given) in (1, count) for given in (data_filler, *([shape] if shape else [num, channels, height, width]))
    ):
        raise ModelError(f"its shapes and fillers do not fit {count} top(s)")
    for at in range(count):
        filler = data_filler[at % len(data_filler)]
        if filler.get("type", "constant") != "constant" or not isinstance(filler.get("value", 0), int | float):
            raise UnsupportedError("its filler is random; to feed this blob instead, name it in --input")
        legacy = [] if shape else [given[at % len(given)] for given in (num, channels, height, width)]
        sizes = checked_shape(legacy or _sizes(shape[at % len(shape)]), stored=False)
        tops.append(b.fill(sizes, filler.get("value", 0), F32))
    return tops
