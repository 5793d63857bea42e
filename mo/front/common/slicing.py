"""Slices as TensorFlow, TFLite and IR define them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, cast

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.graph.dims import Symbol
from mo.graph.graph import Operand, Port
from mo.graph.types import I64


class Masks(NamedTuple):
    """Bit i of each mask applies to entry i of the bounds."""

    begin: int = 0
    end: int = 0
    ellipsis: int = 0
    new_axis: int = 0
    shrink: int = 0

    @classmethod
    def named(cls, attributes: Mapping[str, object]) -> Masks:
        names = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
        for name, value in attributes.items():
            if name not in names or not isinstance(value, int):
                raise UnsupportedError(f"a slice with {name} = {value!r:.80} is not supported")
        return cls(*(cast(int, attributes.get(name, 0)) for name in names))


def entry(b: Builder, vector: Port, at: int) -> int | Port:
    """One element of an integer vector: a number if that is constant, else a scalar port."""
    return int(vector.constant.numpy().ravel()[at]) if vector.constant else b.gather(vector, at)


def _by_direction(b: Builder, step: int | Port, forward: int, backward: int) -> int | Port:
    if isinstance(step, int):
        return forward if step > 0 else backward
    return b.select(b.elementwise(ops.Greater(), step, 0), forward, backward)


def _relative_bounds(b: Builder, size: Port, start: int | Port, length: int | Port, step: int | Port) -> list[Port]:
    """The start and the stop of a slice that ends `length` after the place on the axis where it starts."""
    first, span = (b.convert(b.constant(bound), I64) for bound in (start, length))
    if not (isinstance(start, int) and isinstance(step, int) and start >= 0 and step > 0):
        lowest = _by_direction(b, step, 0, -1)
        first = b.select(b.elementwise(ops.Less(), first, 0), first + size, first)
        first = b.minimum(b.maximum(first, lowest), size + lowest)
    # A negative bound would count from the end again.
    return [b.select(b.elementwise(ops.Less(), bound, 0), -ops.END, bound) for bound in (first, first + span)]


def strided_slice(
    b: Builder, x: Port, begin: Port, end: Port, strides: Port, masks: Masks, *, relative_ends: bool = False
) -> Port:
    """NumPy's indexing: an ellipsis outranks a new axis, which outranks a single index.

    The begin mask applies to a single index too. With `relative_ends`, the ends count from the beginnings.
    """
    count = len(begin.type.entries())
    if {len(end.type.entries()), len(strides.type.entries())} != {count} or masks.ellipsis.bit_count() > 1:
        raise ModelError(f"the bounds {begin.type}, {end.type} and {strides.type} do not make a slice")
    indexed = sum(not (masks.ellipsis | masks.new_axis) >> at & 1 for at in range(count))
    if indexed > x.rank:
        raise ModelError(f"{indexed} indices do not fit {x.type}")
    ranges: dict[int, tuple[int | Port, int | Port, int | Port]] = {}
    picks: dict[int, int | Port] = {}
    added: list[int] = []
    axis = 0
    for at in range(count):
        if masks.ellipsis >> at & 1:
            axis += x.rank - indexed
        elif masks.new_axis >> at & 1:
            added.append(axis - len(picks) + len(added))
        else:
            step, open_start, open_stop = entry(b, strides, at), masks.begin >> at & 1, masks.end >> at & 1
            start = _by_direction(b, step, 0, -1) if open_start else entry(b, begin, at)
            if masks.shrink >> at & 1:
                picks[axis] = start
            elif relative_ends and not open_stop:
                first, last = _relative_bounds(b, b.size_of(x, axis), start, entry(b, end, at), step)
                ranges[axis] = first, last, step
            elif not (open_start and open_stop and step == 1):
                stop = _by_direction(b, step, ops.END, -ops.END) if open_stop else entry(b, end, at)
                ranges[axis] = start, stop, step
            axis += 1
    if ranges:
        x = b.slice(x, list(ranges), *zip(*ranges.values(), strict=True))
    for axis, index in reversed(picks.items()):
        x = b.gather(x, index, axis)
    return b.unsqueeze(x, added)


def sized_slice(b: Builder, x: Port, begin: Port, size: Port) -> Port:
    """`size` elements from `begin` on each axis; a size of -1 takes the rest."""
    sizes = size.type.entries()
    if {len(sizes), len(begin.type.entries())} != {x.rank}:
        raise ModelError(f"the bounds {begin.type} and {size.type} do not fit {x.type}")
    begin, size = b.convert(begin, I64), b.convert(size, I64)
    stops = begin + size
    if any(isinstance(count, Symbol) and count.signed for count in sizes):
        stops = b.select(b.elementwise(ops.Less(), size, 0), ops.END, stops)
    elif -1 in sizes:
        stops = b.vector([ops.END if count == -1 else entry(b, stops, at) for at, count in enumerate(sizes)])
    result = b.slice(x, range(x.rank), begin, stops)
    for wanted, found in zip(sizes, result.shape, strict=True):
        if isinstance(wanted, int) and isinstance(found, int) and wanted not in (-1, found):
            raise ModelError(f"a slice of size {wanted} reaches past the end of {x.type}")
    return result


def pad_by_pairs(b: Builder, x: Port, pads: Port, fill: Operand, mode: ops.PadMode) -> Port:
    if pads.rank != 2:
        raise ModelError(f"the pads are {pads.type}, not a pair for each axis")
    return b.pad(x, b.gather(pads, 0, 1), b.gather(pads, 1, 1), fill, mode)


def rolled(b: Builder, x: Port, shifts: Port, axes: Port) -> Port:
    for at, axis in enumerate(b.known_ints(axes, "the axes")):
        shift = b.convert(b.gather(b.vector(shifts), at), "int64")
        cut = -b.apply(ops.FloorMod(), shift, b.size_of(x, axis))
        x = b.concat([b.slice(x, [axis], [cut], [ops.END]), b.slice(x, [axis], [0], [cut])], axis)
    return x
