"""Ops that read a shape, make a tensor from one, or change one without moving data."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from mo.graph.dims import Dim, Symbol, ceil_divide, derived, exact_quotient, may_equal, unknown
from mo.graph.folding import symbolic_value
from mo.graph.op import Moved, Op
from mo.graph.tensors import BLOCK, MAX_RANK, Region, Tensor, region_shape
from mo.graph.types import (
    I64,
    Array,
    DType,
    Ints,
    TensorType,
    broadcast_shapes,
    format_shape,
    invert_order,
    product,
)  # fmt: skip

__all__ = ["Broadcast", "Range", "Reshape", "Reshaping", "ShapeOf", "Squeeze", "Unsqueeze"]


def order_without(order: Ints, axes: Sequence[int]) -> Ints:
    """What is left of a Transpose when these axes of its result are dropped."""
    return invert_order(invert_order([source for axis, source in enumerate(order) if axis not in axes]))


def as_size(entry: Dim) -> Dim:
    """An entry of a shape operand as a dimension."""
    return unknown() if isinstance(entry, Symbol) and entry.signed else entry


class ShapeOf(Op):
    """The sizes of x, as a vector."""

    dtype: DType = I64

    def infer(self, x: TensorType) -> TensorType:
        if x.dims is None:
            return TensorType(self.dtype, [unknown()])
        vector = TensorType(self.dtype, [x.rank])
        return TensorType(self.dtype, [x.rank], symbolic_value(np.array(x.dims, object), vector))

    def evaluate(self, x: Array) -> Array:
        return np.array(x.shape, self.dtype)


class Range(Op):
    """(start, stop, step), all scalars of one type. Floats are counted in float64, as ONNX Runtime does."""

    def infer(self, *bounds: TensorType) -> TensorType:
        start, stop, step = bounds
        self.require(all(x.rank == 0 and x.dtype == start.dtype for x in bounds), f"its bounds are {bounds}")
        if start.known is not None and stop.known is not None and step.known is not None:
            return start.with_shape([self._count(start.known, stop.known, step.known)])
        if not start.is_integer:
            return start.with_shape([unknown()])
        (first,), (last,), (by,) = (x.entries() for x in bounds)
        if first == 0 and isinstance(by, int) and by > 0:
            return start.with_shape([as_size(ceil_divide(last, by))])
        return start.with_shape([derived("range", first, last, by)])

    def _count(self, start: Array, stop: Array, step: Array) -> int:
        self.require(step != 0 and np.isfinite([start, stop, step]).all(), f"it runs from {start} to {stop} by {step}")
        if start.dtype.kind == "f":
            return max(0, math.ceil((float(stop) - float(start)) / float(step)))
        return max(0, -((int(start) - int(stop)) // int(step)))

    def evaluate(self, start: Array, stop: Array, step: Array) -> Array:
        return np.asarray(start + np.arange(self._count(start, stop, step)) * step)


class Broadcast(Op):
    """(x, shape). Both sides broadcast, so a 1 in `shape` keeps the size of x."""

    symbolic_inputs = slice(1)

    def infer(self, x: TensorType, shape: TensorType) -> TensorType:
        sizes = tuple(map(as_size, shape.entries()))
        self.require(all(size >= 0 for size in sizes if isinstance(size, int)), f"the shape is {format_shape(sizes)}")
        return x.with_shape(broadcast_shapes(x.dims, sizes))

    def evaluate(self, x: Array, shape: Array) -> Array:
        return np.broadcast_to(x, np.broadcast_shapes(x.shape, shape.tolist()))

    def before_transpose(self, order: Ints, x: TensorType, shape: TensorType) -> Moved | None:
        return Moved(self, order, per_axis=(1,)) if shape.shape == (len(order),) else None


class Reshaping(Op):
    """Keeps the row-major order of the elements."""

    symbolic_inputs = slice(1)

    only_reshapes = True

    def evaluate_region(self, region: Region, shape: Ints, x: Tensor, *_: Tensor) -> Array:
        source: list[slice] = []
        spans, picks = [], []
        for old, new in _matching_axes(x.shape, shape):
            parts = region[new]
            first = _flat([part.start for part in parts], shape[new])
            last = _flat([part.stop - 1 for part in parts], shape[new])
            wanted = region_shape(parts)
            if last - first >= math.prod(wanted) and (last - first) * _others(region, new) > 4 * BLOCK:
                # The box is scattered over a long stretch of the source: take it a layer at a time.
                axis = new.start + next(at for at, size in enumerate(wanted) if size > 1)
                rows = range(region[axis].start, region[axis].stop)
                layers = [(*region[:axis], slice(row, row + 1), *region[axis + 1 :]) for row in rows]
                return np.concatenate([self.evaluate_region(layer, shape, x) for layer in layers], axis)
            box = _covering_box(first, last, x.shape[old])
            source += box
            spans.append(math.prod(region_shape(box)))
            start = first - _flat([part.start for part in box], x.shape[old])
            picks.append((start, last - first + 1, parts, shape[new]))
        block = x.read(tuple(source)).reshape(spans)
        for axis, (start, length, parts, sizes) in enumerate(picks):
            if length == math.prod(region_shape(parts)):
                block = block[(slice(None),) * axis + (slice(start, start + length),)]
            else:
                offsets = np.ravel_multi_index(tuple(np.indices(region_shape(parts))), sizes).ravel()
                block = block.take(start + offsets, axis)
        return block.reshape(region_shape(region))


def _others(region: Region, axes: slice) -> int:
    return math.prod(region_shape(region[: axes.start] + region[axes.stop :]))


def _flat(index: Sequence[int], shape: Ints) -> int:
    return sum(at * math.prod(shape[axis + 1 :]) for axis, at in enumerate(index))


def _covering_box(first: int, last: int, shape: Ints) -> Region:
    """The smallest contiguous box that holds the flat positions from `first` to `last`."""
    box = []
    for axis in range(len(shape)):
        inner = math.prod(shape[axis + 1 :])
        box.append(slice(first // inner, last // inner + 1))
        if first // inner != last // inner:
            return (*box, *(slice(0, size) for size in shape[axis + 1 :]))
        first, last = first % inner, last % inner
    return tuple(box)


def _matching_axes(old: Ints, new: Ints) -> Iterator[tuple[slice, slice]]:
    """The shortest runs of axes that hold the same elements in both shapes."""
    i = j = 0
    while i < len(old) or j < len(new):
        old_end, new_end = min(i + 1, len(old)), min(j + 1, len(new))
        while (left := math.prod(old[i:old_end])) != (right := math.prod(new[j:new_end])):
            old_end, new_end = (old_end + 1, new_end) if left < right else (old_end, new_end + 1)
        yield slice(i, old_end), slice(j, new_end)
        i, j = old_end, new_end


class Reshape(Reshaping):
    """(x, shape). One entry may be -1. With `special_zero`, a 0 copies the size of that axis of x."""

    special_zero: bool = False

    def infer(self, x: TensorType, shape: TensorType) -> TensorType:
        if shape.static_shape is None:
            return x.with_shape(None)
        self.require(shape.rank == 1, f"the shape operand is {shape}")
        return x.with_shape(self._resolve(x, shape.entries()))

    def _resolve(self, x: TensorType, entries: list[Dim]) -> list[Dim]:
        def require(condition: bool) -> None:
            if not condition:
                self.require(False, f"{x} cannot take the shape {format_shape(entries)}")

        require(entries.count(-1) <= 1 and all(entry >= -1 for entry in entries if isinstance(entry, int)))
        require(len(entries) <= MAX_RANK)
        sizes = list(map(as_size, entries))
        for axis, entry in enumerate(entries):
            if entry == 0 and self.special_zero:
                require(x.dims is None or axis < x.rank)
                sizes[axis] = unknown() if x.dims is None else x.dims[axis]
        if x.dims is None:
            return [unknown() if size == -1 else size for size in sizes]
        if -1 in sizes:
            rest, others = list(x.dims), []
            for size in sizes:  # Cancel equal factors first: sums of symbols do not divide.
                if size in rest and size != 0:
                    rest.remove(size)
                elif size != -1:
                    others.append(size)
            total, part = product(rest), product(others)
            quotient = 0 if total == 0 else exact_quotient(total, part)
            require(quotient is not None or isinstance(total, Symbol) or isinstance(part, Symbol))
            sizes[sizes.index(-1)] = derived("//", total, part) if quotient is None else quotient
        else:
            require(may_equal(x.size, product(sizes)))
        return sizes

    def evaluate(self, x: Array, shape: Array) -> Array:
        return x.reshape(np.array(self._resolve(TensorType(x.dtype, x.shape), shape.tolist()), np.int64))


class Squeeze(Reshaping):
    """`axes` are sorted, non-negative and not empty."""

    axes: Ints

    def infer(self, x: TensorType) -> TensorType:
        fits = all(0 <= axis < x.rank and may_equal(x.shape[axis], 1) for axis in self.axes)
        self.require(fits, f"axes {self.axes} of {x} do not all have size 1")
        return x.with_shape(size for axis, size in enumerate(x.shape) if axis not in self.axes)

    def evaluate(self, x: Array) -> Array:
        return x.squeeze(self.axes)

    def before_transpose(self, order: Ints, x: TensorType) -> Moved:
        return Moved(Squeeze(axes=tuple(sorted(order[axis] for axis in self.axes))), order_without(order, self.axes))


class Unsqueeze(Reshaping):
    """`axes` are sorted, non-negative positions in the result."""

    axes: Ints

    def infer(self, x: TensorType) -> TensorType:
        if x.dims is None:
            return x.plain()
        rank = x.rank + len(self.axes)
        if not all(0 <= axis < rank for axis in self.axes):
            self.require(False, f"axes {self.axes} do not fit {x}")
        sizes = iter(x.dims)
        return x.with_shape([1 if axis in self.axes else next(sizes) for axis in range(rank)])

    def evaluate(self, x: Array) -> Array:
        sizes = list(x.shape)
        for axis in self.axes:
            sizes.insert(axis, 1)
        return x.reshape(sizes)
