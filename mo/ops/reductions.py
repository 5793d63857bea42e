"""Ops that combine or rank the values along axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from mo.graph.dims import Symbol, unknown
from mo.graph.op import Moved, Op
from mo.graph.tensors import Region, Tensor, region_shape, relative_to, split_region
from mo.graph.types import I64, Array, DType, Ints, TensorType
from mo.ops.shapes import order_without

__all__ = [
    "ArgMax", "CumSum", "Reduce", "ReduceAll", "ReduceAny", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd",
    "ReduceSum", "TopK",
]  # fmt: skip


class Reduce(Op):
    """`axes` are sorted, non-negative and not empty."""

    axes: Ints
    keep_dims: bool = False

    kinds: ClassVar[str] = "fiu"
    reduces = True

    def infer(self, x: TensorType) -> TensorType:
        fits = self.axes and all(0 <= axis < x.rank for axis in self.axes) and x.dtype.kind in self.kinds
        self.require(fits, f"it cannot reduce axes {self.axes} of {x}")
        if self.keep_dims:
            return x.with_shape(1 if axis in self.axes else size for axis, size in enumerate(x.shape))
        return x.with_shape(size for axis, size in enumerate(x.shape) if axis not in self.axes)

    def reduce(self, function: Any, x: Array, **options: Any) -> Array:
        return np.asarray(function(x, axis=self.axes, keepdims=self.keep_dims, **options))

    def before_transpose(self, order: Ints, x: TensorType) -> Moved:
        moved = self.replace(axes=sorted(order[axis] for axis in self.axes))
        return Moved(moved, order if self.keep_dims else order_without(order, self.axes))


def _accumulator(x: Array) -> DType:
    return np.dtype(np.float64) if x.dtype.kind == "f" else x.dtype


def _limits(dtype: DType) -> tuple[float, float]:
    return (-np.inf, np.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


class ReduceSum(Reduce):
    """The sum along `axes`."""

    symbolic_inputs = slice(1)

    def evaluate(self, x: Array) -> Array:
        return self.reduce(np.sum, x, dtype=_accumulator(x))

    def evaluate_region(self, region: Region, shape: Ints, x: Tensor) -> Array:
        kept = iter(part for axis, part in enumerate(region) if not (self.keep_dims and axis in self.axes))
        source = tuple(slice(0, size) if axis in self.axes else next(kept) for axis, size in enumerate(x.shape))
        sizes = [1 if axis in self.axes else size for axis, size in enumerate(region_shape(source))]
        total = np.zeros(sizes, _accumulator(np.empty(0, x.dtype)))
        for piece in split_region(source):
            at = tuple(slice(0, 1) if axis in self.axes else p for axis, p in enumerate(relative_to(piece, source)))
            total[at] += x.read(piece).sum(self.axes, total.dtype, keepdims=True)
        return total.reshape(region_shape(region))


class ReduceProd(Reduce):
    """The product along `axes`."""

    symbolic_inputs = slice(1)

    def evaluate(self, x: Array) -> Array:
        return self.reduce(np.prod, x, dtype=_accumulator(x))


class ReduceMean(Reduce):
    """The mean of integers is rounded toward zero."""

    def evaluate(self, x: Array) -> Array:
        total = self.reduce(np.sum, x, dtype=np.float64)
        return np.asarray(total / np.prod([x.shape[axis] for axis in self.axes]))


class ReduceMax(Reduce):
    """The largest along `axes`."""

    def evaluate(self, x: Array) -> Array:
        return self.reduce(np.max, x, initial=_limits(x.dtype)[0])


class ReduceMin(Reduce):
    """The smallest along `axes`."""

    def evaluate(self, x: Array) -> Array:
        return self.reduce(np.min, x, initial=_limits(x.dtype)[1])


class ReduceAll(Reduce):
    """Whether all are true along `axes`."""

    kinds = "b"

    def evaluate(self, x: Array) -> Array:
        return self.reduce(np.all, x)


class ReduceAny(Reduce):
    """Whether any is true along `axes`."""

    kinds = "b"

    def evaluate(self, x: Array) -> Array:
        return self.reduce(np.any, x)


class _AlongAxis(Op):
    axis: int

    def check(self, x: TensorType) -> None:
        self.require(0 <= self.axis < x.rank and x.dtype.kind in "fiu", f"it cannot run on axis {self.axis} of {x}")

    def before_transpose(self, order: Ints, *inputs: TensorType) -> Moved:
        return Moved(self.replace(axis=order[self.axis]), order)


class CumSum(_AlongAxis):
    """The running sums along `axis`."""

    exclusive: bool = False
    reverse: bool = False

    def infer(self, x: TensorType) -> TensorType:
        self.check(x)
        return x.plain()

    def evaluate(self, x: Array) -> Array:
        x = np.flip(x, self.axis) if self.reverse else x
        total = np.cumsum(x, self.axis, x.dtype)
        if self.exclusive and x.size:
            total = np.delete(np.insert(total, 0, 0, self.axis), -1, self.axis)
        return np.flip(total, self.axis) if self.reverse else total


class ArgMax(_AlongAxis):
    """The first position of the largest (or smallest) value. The axis stays, with size 1."""

    largest: bool = True
    dtype: DType = I64

    def infer(self, x: TensorType) -> TensorType:
        self.check(x)
        self.require(x.shape[self.axis] != 0, "the axis is empty")
        return TensorType(self.dtype, (*x.shape[: self.axis], 1, *x.shape[self.axis + 1 :]))

    def evaluate(self, x: Array) -> Array:
        return np.asarray((np.argmax if self.largest else np.argmin)(x, self.axis, keepdims=True))


class TopK(_AlongAxis):
    """(x, k) -> the k largest (or smallest) values, best first, and their positions. Ties keep their order."""

    largest: bool = True
    dtype: DType = I64

    def infer(self, x: TensorType, k: TensorType) -> Sequence[TensorType]:
        self.check(x)
        self.require(k.rank == 0, f"k is {k}, not a scalar")
        (count,), size = k.entries(), x.shape[self.axis]
        if isinstance(count, Symbol):
            count = unknown() if count.signed else count
        else:
            self.require(count >= 0 and (isinstance(size, Symbol) or count <= size), f"k is {count} of {size} values")
        shape = (*x.shape[: self.axis], count, *x.shape[self.axis + 1 :])
        return x.with_shape(shape), TensorType(self.dtype, shape)

    def evaluate(self, x: Array, k: Array) -> Sequence[Array]:
        keys = x
        if self.largest:
            keys = -x if x.dtype.kind == "f" else ~x
        positions = np.take(np.argsort(keys, self.axis, kind="stable"), np.arange(int(k)), self.axis)
        return np.take_along_axis(x, positions, self.axis), positions
