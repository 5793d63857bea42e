"""Builder methods for shapes and data movement. Axes may be negative, and a call that changes nothing adds nothing."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
import numpy.typing as npt

from mo import ops
from mo.builder.arithmetic import ArithmeticBuilder
from mo.errors import ModelError
from mo.graph.graph import Operand, Port
from mo.graph.types import I64, SMALL, normalize_axes, normalize_axis

# An integer vector: a port, or a list of numbers, scalar ports and vector ports.
Vector: TypeAlias = Port | Sequence[int | Port]


class MovementBuilder(ArithmeticBuilder):
    def vector(self, entries: Vector) -> Port:
        """One int64 vector from its pieces. A single port keeps its integer type."""
        if isinstance(entries, Port):
            return entries if entries.type.dims != () else self.unsqueeze(entries, [0])
        parts = []
        for is_port, run in itertools.groupby(entries, lambda entry: isinstance(entry, Port)):
            if is_port:
                parts += [self.vector(self.convert(self.constant(port), I64)) for port in run]
            else:
                parts.append(self.constant(list(run), I64))
        return self.concat(parts, 0) if parts else self.constant([], I64)

    def scalar(self, x: Operand) -> Port:
        """A tensor of one element as a scalar."""
        port = self.constant(x)
        return port if port.type.dims == () else self.reshape(port, [])

    def shape_of(self, x: Port, axes: Iterable[int] | None = None) -> Port:
        """The sizes of x as an int64 vector, read at run time so that the model can be reshaped."""
        shape = self.constant(x.constant.shape, I64) if x.constant else self.apply(ops.ShapeOf(), x)
        return shape if axes is None else self.gather(shape, [normalize_axis(axis, x.rank) for axis in axes])

    def size_of(self, x: Port, axis: int) -> Port:
        """The size of one axis as an int64 scalar."""
        return self.gather(self.shape_of(x), normalize_axis(axis, x.rank))

    def range(self, start: Operand, stop: Operand, step: Operand = 1) -> Port:
        """Python's `range`, for floats too."""
        return self.apply(ops.Range(), *map(self.scalar, self._alike(start, stop, step)))

    def fill(self, shape: Vector, value: Operand, dtype: npt.DTypeLike | None = None) -> Port:
        """A tensor of one value."""
        return self.broadcast(self.constant(value, dtype), shape)

    def broadcast(self, x: Port, shape: Vector) -> Port:
        """Both x and `shape` may have 1 where the other is larger."""
        return self.apply(ops.Broadcast(), x, self.vector(shape))

    def reshape(self, x: Port, shape: Vector, *, special_zero: bool = False) -> Port:
        """One size may be -1. With `special_zero`, a 0 keeps the size that x has there."""
        return self.apply(ops.Reshape(special_zero=special_zero), x, self.vector(shape))

    def squeeze(self, x: Port, axes: Iterable[int]) -> Port:
        chosen = normalize_axes(axes, x.rank)
        return self.apply(ops.Squeeze(axes=chosen), x) if chosen else x

    def unsqueeze(self, x: Port, axes: Iterable[int]) -> Port:
        """`axes` are positions in the result."""
        listed = list(axes)
        rank = max(listed) + 1 if x.type.dims is None and min(listed, default=-1) >= 0 else x.rank + len(listed)
        chosen = normalize_axes(listed, rank)
        if len(chosen) != len(listed):
            raise ModelError(f"the new axes {listed} repeat")
        return self.apply(ops.Unsqueeze(axes=chosen), x) if chosen else x

    def to_rank(self, x: Port, rank: int) -> Port:
        """With leading axes of size 1, as broadcasting adds them."""
        return self.unsqueeze(x, range(rank - x.rank))

    def along_axis(self, vector: Port, axis: int, rank: int) -> Port:
        """A vector shaped to broadcast along one axis of a tensor of `rank`."""
        return self.unsqueeze(vector, range(1, rank - normalize_axis(axis, rank)))

    def transpose(self, x: Port, order: Iterable[int]) -> Port:
        """Merges with a Transpose that produces x."""
        listed = list(order)
        axes = tuple(normalize_axis(axis, len(listed)) for axis in listed)
        if isinstance(inner := x.op, ops.Transpose) and len(inner.order) == len(axes):
            x, axes = x.node.inputs[0], tuple(inner.order[axis] for axis in axes)
        if x.type.dims is not None and axes == tuple(range(x.rank)):
            return x
        return self.apply(ops.Transpose(order=axes), x)

    def move_axis(self, x: Port, source: int, destination: int) -> Port:
        order = list(range(x.rank))
        order.insert(normalize_axis(destination, x.rank), order.pop(normalize_axis(source, x.rank)))
        return self.transpose(x, order)

    def concat(self, parts: Sequence[Port], axis: int) -> Port:
        if len(parts) == 1:
            return parts[0]
        if not parts:
            raise ModelError("there is nothing to join")
        return self.apply(ops.Concat(axis=normalize_axis(axis, parts[0].rank)), *parts)

    def stack(self, parts: Sequence[Port], axis: int) -> Port:
        """Join along a new axis."""
        return self.concat([self.unsqueeze(part, [axis]) for part in parts], axis)

    def split(self, x: Port, axis: int, parts: int | Vector) -> Sequence[Port]:
        """Into a number of equal parts, or by their sizes."""
        axis = normalize_axis(axis, x.rank)
        operands = [x] if isinstance(parts, int) else [x, self.vector(parts)]
        count = parts if isinstance(parts, int) else len(operands[1].type.entries())
        if count > 16 * SMALL:
            raise ModelError(f"a split into {count} parts is past the limit of {16 * SMALL}")
        return [x] if count == 1 else self.apply_all(ops.Split(axis=axis, count=count), *operands)

    def slice(self, x: Port, axes: Sequence[int], starts: Vector, stops: Vector, steps: Vector | None = None) -> Port:
        """Python's slicing. `ops.END` and `-ops.END` reach past either end."""
        if not axes:
            return x
        bounds = [self.vector(bound) for bound in (starts, stops, [1] * len(axes) if steps is None else steps)]
        bounds = [
            self.constant(np.clip(port.constant.numpy().astype(I64), -ops.END, ops.END)) if port.constant else port
            for port in bounds
        ]
        return self.apply(ops.Slice(axes=tuple(normalize_axis(axis, x.rank) for axis in axes)), x, *bounds)

    def reverse(self, x: Port, axes: Sequence[int]) -> Port:
        return self.slice(x, axes, [-1] * len(axes), [-ops.END] * len(axes), [-1] * len(axes))

    def gather(self, x: Port, indices: Operand, axis: int = 0, *, batch_dims: int = 0) -> Port:
        """NumPy's `take`. Negative indices count from the end."""
        axis = axis if axis >= 0 else normalize_axis(axis, x.rank)
        return self.apply(ops.Gather(axis=axis, batch_dims=batch_dims), x, self.constant(indices, I64))

    def tile(self, x: Port, repeats: Vector) -> Port:
        return self.apply(ops.Tile(), x, self.vector(repeats))

    def pad(self, x: Port, before: Vector, after: Vector, fill: Operand = 0, mode: ops.PadMode = "constant") -> Port:
        """`before` and `after` have an entry for each axis."""
        value = self.scalar(self.constant(fill, x.dtype))
        return self.apply(ops.Pad(mode=mode), x, self.vector(before), self.vector(after), value)
