"""Ops that rearrange, cut, join or extend a tensor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from mo.graph.dims import Dim, Symbol, ceil_divide, derived, may_equal, unknown_shape
from mo.graph.op import Moved, Op
from mo.graph.tensors import Region, Tensor
from mo.graph.types import Array, Ints, TensorType, format_shape, invert_order
from mo.ops.shapes import as_size

__all__ = ["END", "Concat", "Pad", "PadMode", "ReverseSequence", "Slice", "Split", "Tile", "Transpose"]

# A slice bound past any real size. It fits 32 bits, in which some runtimes compute indices.
END = 2**31 - 1

PadMode: TypeAlias = Literal["constant", "edge", "reflect", "symmetric"]


class Transpose(Op):
    """Axis i of the result is axis `order[i]` of x."""

    order: Ints

    symbolic_inputs = slice(1)
    only_moves = True

    def infer(self, x: TensorType) -> TensorType:
        shape = unknown_shape(len(self.order)) if x.dims is None else x.dims
        if sorted(self.order) != list(range(len(shape))):
            self.require(False, f"the order {self.order} does not fit {x}")
        return x.with_shape([shape[axis] for axis in self.order])

    def evaluate(self, x: Array) -> Array:
        return x.transpose(self.order)

    def evaluate_region(self, region: Region, shape: Ints, x: Tensor) -> Array:
        return x.read(tuple(region[axis] for axis in invert_order(self.order))).transpose(self.order)


class Concat(Op):
    """Its operands, joined along `axis`."""

    axis: int

    symbolic_inputs = slice(None)

    def infer(self, *inputs: TensorType) -> TensorType:
        self.require(inputs and 0 <= self.axis < inputs[0].rank, f"axis {self.axis} does not fit its operands")
        first = inputs[0]
        sizes = list(first.shape)
        for x in inputs[1:]:
            fits = x.dtype == first.dtype and x.rank == first.rank
            if not (fits and all(may_equal(x.shape[a], sizes[a]) for a in range(x.rank) if a != self.axis)):
                self.require(False, f"{first} and {x} cannot be joined on axis {self.axis}")
            total = sizes[self.axis] + x.shape[self.axis]
            sizes = [new if isinstance(new, int) else old for old, new in zip(sizes, x.shape, strict=True)]
            sizes[self.axis] = total
        return first.with_shape(sizes)

    def evaluate(self, *inputs: Array) -> Array:
        return np.concatenate(inputs, self.axis)

    def evaluate_region(self, region: Region, shape: Ints, *inputs: Tensor) -> Array:
        parts, offset, wanted = [], 0, region[self.axis]
        for x in inputs:
            start, stop = max(wanted.start - offset, 0), min(wanted.stop - offset, x.shape[self.axis])
            if start < stop:
                parts.append(x.read((*region[: self.axis], slice(start, stop), *region[self.axis + 1 :])))
            offset += x.shape[self.axis]
        return np.concatenate(parts, self.axis)

    def before_transpose(self, order: Ints, *inputs: TensorType) -> Moved:
        return Moved(Concat(axis=order[self.axis]), order, data=range(len(inputs)))


class Split(Op):
    """(x, sizes), where one size may be -1; or (x) alone, into `count` equal parts."""

    axis: int
    count: int

    symbolic_inputs = slice(1)
    only_moves = True

    def infer(self, x: TensorType, sizes: TensorType | None = None) -> Sequence[TensorType]:
        self.require(0 <= self.axis < x.rank and self.count > 0, f"it cannot split axis {self.axis} of {x}")
        parts = self._sizes(x.shape[self.axis], None if sizes is None else sizes.entries())
        return [x.with_shape((*x.shape[: self.axis], part, *x.shape[self.axis + 1 :])) for part in parts]

    def _sizes(self, total: Dim, entries: list[Dim] | None) -> list[Dim]:
        parts = [total // self.count] * self.count if entries is None else list(map(as_size, entries))
        if -1 in parts:
            parts[parts.index(-1)] = total - sum(parts) - 1
        fits = len(parts) == self.count and all(part >= 0 for part in parts if isinstance(part, int))
        wanted = f"{self.count} equal parts" if entries is None else format_shape(entries)
        self.require(fits and may_equal(sum(parts), total), f"an axis of {total} does not split into {wanted}")
        return parts

    def evaluate(self, x: Array, sizes: Array | None = None) -> Sequence[Array]:
        parts = self._sizes(x.shape[self.axis], None if sizes is None else sizes.tolist())
        return np.split(x, np.cumsum(np.array(parts))[:-1], self.axis)

    def evaluate_region(
        self, region: Region, shape: Ints, x: Tensor, sizes: Tensor | None = None, *, index: int = 0
    ) -> Array:
        parts = self._sizes(x.shape[self.axis], None if sizes is None else sizes.numpy().tolist())
        offset, wanted = sum(parts[:index]), region[self.axis]
        return x.read(
            (*region[: self.axis], slice(wanted.start + offset, wanted.stop + offset), *region[self.axis + 1 :])
        )

    def before_transpose(self, order: Ints, *inputs: TensorType) -> Moved:
        return Moved(self.replace(axis=order[self.axis]), order)


class Slice(Op):
    """(x, starts, stops, steps) with one entry for each of `axes`, as in Python: bounds wrap once, then clamp."""

    axes: Ints

    symbolic_inputs = slice(1)
    only_moves = True

    def infer(self, x: TensorType, *bounds: TensorType) -> TensorType:
        starts, stops, steps = (bound.entries() for bound in bounds)
        fits = len(set(self.axes)) == len(self.axes) == len(starts) == len(stops) == len(steps)
        self.require(fits and all(0 <= axis < x.rank for axis in self.axes), f"axes {self.axes} do not fit {x}")
        self.require(0 not in steps, "a step is 0")
        sizes = list(x.shape)
        for axis, start, stop, step in zip(self.axes, starts, stops, steps, strict=True):
            sizes[axis] = _slice_size(sizes[axis], start, stop, step)
        return x.with_shape(sizes)

    def _index(self, rank: int, *bounds: Array) -> list[slice]:
        chosen = dict(zip(self.axes, map(slice, *(bound.tolist() for bound in bounds)), strict=True))
        return [chosen.get(axis, slice(None)) for axis in range(rank)]

    def evaluate(self, x: Array, *bounds: Array) -> Array:
        return x[tuple(self._index(x.ndim, *bounds))]

    def evaluate_region(self, region: Region, shape: Ints, x: Tensor, *bounds: Tensor) -> Array:
        index = self._index(len(shape), *(bound.numpy() for bound in bounds))
        rows = [range(size)[cut][part] for size, cut, part in zip(x.shape, index, region, strict=True)]
        block = x.read(tuple(slice(min(row[0], row[-1]), max(row[0], row[-1]) + 1) for row in rows))
        return block[tuple(slice(None, None, row.step) for row in rows)]

    def before_transpose(self, order: Ints, *inputs: TensorType) -> Moved:
        return Moved(Slice(axes=tuple(order[axis] for axis in self.axes)), order)


def _slice_size(size: Dim, start: Dim, stop: Dim, step: Dim) -> Dim:
    if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int):
        if isinstance(size, int):
            return len(range(size)[start:stop:step])
        forward, backward = step > 0 and start == 0 and stop >= END, step < 0 and start == -1 and stop <= -END
        if forward or backward:
            return ceil_divide(size, abs(step))
    if start == 0 and step == 1 and stop == size:
        return size
    return derived("slice", size, start, stop, step)


class Tile(Op):
    """(x, repeats) with one count for each axis."""

    symbolic_inputs = slice(1)

    def infer(self, x: TensorType, repeats: TensorType) -> TensorType:
        counts = list(map(as_size, repeats.entries()))
        fits = len(counts) == x.rank and all(count >= 0 for count in counts if isinstance(count, int))
        self.require(fits, f"the counts {format_shape(counts)} do not fit {x}")
        sizes = [size * count for size, count in zip(x.shape, counts, strict=True)]
        self.require(all(size < 2**56 for size in sizes if isinstance(size, int)), "its result is impossibly large")
        return x.with_shape(sizes)

    def evaluate(self, x: Array, repeats: Array) -> Array:
        return np.tile(x, repeats.tolist())

    def before_transpose(self, order: Ints, *inputs: TensorType) -> Moved:
        return Moved(self, order, per_axis=(1,))


class Pad(Op):
    """(x, before, after, fill) with one non-negative pad per axis and a scalar fill. Modes are NumPy's."""

    mode: PadMode = "constant"

    def infer(self, x: TensorType, before: TensorType, after: TensorType, fill: TensorType) -> TensorType:
        begins, ends = before.entries(), after.entries()
        shape = unknown_shape(len(begins)) if x.dims is None else x.dims
        problem = f"{self.mode} pads {format_shape(begins)} and {format_shape(ends)} do not fit {x}"
        self.require(len(begins) == len(ends) == len(shape) and fill.rank == 0 and fill.dtype == x.dtype, problem)
        for size, pad in zip(shape * 2, begins + ends, strict=True):
            if isinstance(pad, int):
                mirrored = self.mode in ("reflect", "symmetric") and pad and isinstance(size, int)
                room = size - (self.mode == "reflect") if mirrored else pad
                self.require(isinstance(room, Symbol) or 0 <= pad <= room, problem)
        return x.with_shape(as_size(size + a + b) for size, a, b in zip(shape, begins, ends, strict=True))

    def evaluate(self, x: Array, before: Array, after: Array, fill: Array) -> Array:
        if self.mode in ("reflect", "symmetric"):
            room = np.maximum(np.array(x.shape) - (self.mode == "reflect"), 0)
            self.require((np.maximum(before, after) <= room).all(), "it cannot mirror more than the axis has")
        if not x.ndim:
            return x
        widths = np.stack([before, after], 1)
        return np.pad(x, widths, constant_values=fill) if self.mode == "constant" else np.pad(x, widths, self.mode)

    def before_transpose(self, order: Ints, *inputs: TensorType) -> Moved:
        return Moved(self, order, per_axis=(1, 2))


class ReverseSequence(Op):
    """(x, lengths): reverses the first `lengths[i]` steps of each sample and leaves the rest."""

    batch_axis: int
    sequence_axis: int

    def infer(self, x: TensorType, lengths: TensorType) -> TensorType:
        fits = len({self.batch_axis, self.sequence_axis} & set(range(x.rank))) == 2 and lengths.rank == 1
        self.require(fits and may_equal(lengths.shape[0], x.shape[self.batch_axis]), f"{lengths} does not fit {x}")
        return x.plain()

    def evaluate(self, x: Array, lengths: Array) -> Array:
        self.require((lengths <= x.shape[self.sequence_axis]).all(), "a length is more than the sequence has")
        result = x.copy()
        samples = np.moveaxis(result, (self.batch_axis, self.sequence_axis), (0, 1))
        for sample, length in zip(samples, lengths, strict=True):
            sample[:length] = sample[:length][::-1].copy()
        return result

    def before_transpose(self, order: Ints, *inputs: TensorType) -> Moved:
        return Moved(ReverseSequence(batch_axis=order[self.batch_axis], sequence_axis=order[self.sequence_axis]), order)
