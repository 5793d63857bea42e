"""Blobs that are one memory, so that a layer that works in place on one of them changes them all."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from mo.errors import ModelError
from mo.front.caffe.layers import Layer
from mo.front.prototxt import listed

# A layer of ours: (a blob with the memory's present values, a blob with older ones) -> the second, brought up to date.
OVERWRITTEN = "mo.Overwritten"


@dataclass
class _Memory:
    # The blobs that have its present values, in the order in which they got them.
    up_to_date: dict[str, None] = field(default_factory=dict)


def with_overwrites(layers: Sequence[Layer]) -> Iterator[Layer]:
    """The layers, and an `OVERWRITTEN` wherever a blob that has changed through another is read, or the net ends."""
    memories: dict[str, _Memory] = {}
    readers = collections.Counter[str]()
    for layer in layers:
        yield from _refreshed(layer.bottoms, memories)
        yield layer
        readers.update(layer.bottoms)
        sources = [memories.get(bottom) for bottom in layer.bottoms]
        is_view = _shares_memory(layer)
        for at, top in enumerate(layer.tops):
            # Caffe's own Split renames a bottom that has other readers, so the layer is no longer in place.
            is_in_place = layer.bottoms[at : at + 1] == (top,) and readers[top] == 1
            if is_view:
                memory = sources[0] or _Memory()
            elif is_in_place:
                memory = sources[at] or _Memory()
                memory.up_to_date.clear()
            else:
                memory = _Memory()
            if top in memories:
                memories[top].up_to_date.pop(top, None)
            memory.up_to_date[top] = None
            memories[top], readers[top] = memory, 0
    yield from _refreshed(memories, memories)


def _shares_memory(layer: Layer) -> bool:
    """Whether Caffe gives the tops the memory of the bottom, and copies nothing."""
    if len(layer.bottoms) != 1:
        return False
    if layer.type == "Permute":
        order = listed(layer.attributes, "order")
        return order == tuple(range(len(order)))
    return layer.type in ("Split", "Reshape", "Flatten", "Concat") or (layer.type == "Slice" and len(layer.tops) == 1)


def _refreshed(blobs: Iterable[str], memories: dict[str, _Memory]) -> Iterator[Layer]:
    for blob in blobs:
        if blob not in memories or blob in (up_to_date := memories[blob].up_to_date):
            continue
        if not up_to_date:
            raise ModelError(f"the blob '{blob}' was changed through another, whose name two layers give to their tops")
        yield Layer(f"{blob}/overwritten", OVERWRITTEN, (next(iter(up_to_date)), blob), (blob,), {}, (), {}, True)
        up_to_date[blob] = None
