"""Ops that read or write at positions that a tensor gives. Negative positions count from the end."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from mo.graph.dims import may_equal, unknown
from mo.graph.op import Moved, Op
from mo.graph.tensors import Region, Tensor
from mo.graph.types import I64, Array, DType, Ints, TensorType
from mo.ops.shapes import as_size, order_without

__all__ = ["Gather", "GatherElements", "GatherND", "NonZero", "OneHot", "Reduction", "ScatterElements", "ScatterND"]

Reduction: TypeAlias = Literal["none", "sum", "prod", "min", "max"]
_COMBINE: dict[str, Any] = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}


class _Indexed(Op):
    def checked(self, indices: Array, sizes: int | Ints) -> Array:
        limits = np.array(sizes)
        self.require(((-limits <= indices) & (indices < limits)).all(), f"an index is outside the size {sizes}")
        return indices


class Gather(_Indexed):
    """(x, indices). The first `batch_dims` axes of the two are paired."""

    axis: int
    batch_dims: int = 0

    symbolic_inputs = slice(1)

    def infer(self, x: TensorType, indices: TensorType) -> TensorType:
        self.require(indices.is_integer, f"the indices are {indices}")
        if x.dims is None or indices.dims is None:
            return x.with_shape(None)
        fits = 0 <= self.batch_dims <= self.axis < x.rank and self.batch_dims <= indices.rank
        fits = fits and all(map(may_equal, x.dims[: self.batch_dims], indices.dims))
        if not fits:
            self.require(False, f"{indices} cannot index axis {self.axis} of {x}")
        if indices.known is not None and isinstance(size := x.dims[self.axis], int):
            self.checked(indices.known, size)
        return x.with_shape((*x.dims[: self.axis], *indices.dims[self.batch_dims :], *x.dims[self.axis + 1 :]))

    def evaluate(self, x: Array, indices: Array) -> Array:
        self.checked(indices, x.shape[self.axis])
        shape = (*x.shape[: self.axis], *indices.shape[self.batch_dims :], *x.shape[self.axis + 1 :])
        result = np.empty(shape, x.dtype)
        for sample in np.ndindex(x.shape[: self.batch_dims]):
            result[sample] = x[(*sample, ...)].take(indices[sample], self.axis - self.batch_dims)
        return result

    def evaluate_region(self, region: Region, shape: Ints, x: Tensor, indices: Tensor) -> Array | None:
        if self.batch_dims:
            return None
        end, size = self.axis + len(indices.shape), x.shape[self.axis]
        rows = self.checked(indices.read(region[self.axis : end]), size).astype(np.int64) % size
        first, last = int(rows.min()), int(rows.max())
        return x.read((*region[: self.axis], slice(first, last + 1), *region[end:])).take(rows - first, self.axis)

    def before_transpose(self, order: Ints, x: TensorType, indices: TensorType) -> Moved | None:
        if self.batch_dims or indices.rank > 1:
            return None
        return Moved(Gather(axis=order[self.axis]), order if indices.rank else order_without(order, [self.axis]))


class GatherND(_Indexed):
    """(x, indices), whose last axis holds coordinates. The first `batch_dims` axes of the two are paired."""

    batch_dims: int = 0

    def infer(self, x: TensorType, indices: TensorType) -> TensorType:
        depth = indices.shape[-1] if indices.rank > self.batch_dims >= 0 else None
        self.require(isinstance(depth, int) and 0 < depth <= x.rank - self.batch_dims, f"{indices} cannot index {x}")
        assert isinstance(depth, int)
        batches = x.shape[: self.batch_dims], indices.shape[: self.batch_dims]
        self.require(all(map(may_equal, *batches)), f"{indices} and {x} differ in their batch axes")
        return x.with_shape((*indices.shape[:-1], *x.shape[self.batch_dims + depth :]))

    def evaluate(self, x: Array, indices: Array) -> Array:
        self.checked(indices, x.shape[self.batch_dims :][: indices.shape[-1]])
        samples = np.indices(indices.shape[:-1], sparse=True)[: self.batch_dims]
        return np.asarray(x[(*samples, *np.moveaxis(indices, -1, 0))])


class _ByElement(_Indexed):
    axis: int

    def check(self, x: TensorType, indices: TensorType) -> None:
        fits = 0 <= self.axis < x.rank == indices.rank and indices.is_integer
        self.require(fits, f"{indices} cannot index axis {self.axis} of {x}")

    def positions(self, x: Array, indices: Array) -> tuple[Array, ...]:
        grid: list[Array] = list(np.indices(indices.shape, sparse=True))
        grid[self.axis] = self.checked(indices, x.shape[self.axis])
        return tuple(grid)


class GatherElements(_ByElement):
    """(x, indices) of one rank; the result has the shape of the indices."""

    def infer(self, x: TensorType, indices: TensorType) -> TensorType:
        self.check(x, indices)
        return x.with_shape(indices.shape)

    def evaluate(self, x: Array, indices: Array) -> Array:
        return np.asarray(x[self.positions(x, indices)])


def _scatter(x: Array, positions: tuple[Array, ...], updates: Array, reduction: Reduction) -> Array:
    result = x.copy()
    if reduction == "none":
        result[positions] = updates
    else:
        _COMBINE[reduction].at(result, positions, updates)
    return result


class ScatterElements(_ByElement):
    """(x, indices, updates): the inverse of GatherElements. `reduction` combines an update with what is there."""

    reduction: Reduction = "none"

    def infer(self, x: TensorType, indices: TensorType, updates: TensorType) -> TensorType:
        self.check(x, indices)
        self.require(updates.may_equal(x.with_shape(indices.shape)), f"{updates} updates do not fit {indices}")
        return x.plain()

    def evaluate(self, x: Array, indices: Array, updates: Array) -> Array:
        return _scatter(x, self.positions(x, indices), updates, self.reduction)


class ScatterND(_Indexed):
    """(x, indices, updates): the inverse of GatherND. `reduction` combines an update with what is there."""

    reduction: Reduction = "none"

    def infer(self, x: TensorType, indices: TensorType, updates: TensorType) -> TensorType:
        self.require(updates.may_equal(GatherND().infer(x, indices)), f"{updates} updates do not fit {x} at {indices}")
        return x.plain()

    def evaluate(self, x: Array, indices: Array, updates: Array) -> Array:
        self.checked(indices, x.shape[: indices.shape[-1]])
        return _scatter(x, tuple(np.moveaxis(indices, -1, 0)), updates, self.reduction)


class OneHot(Op):
    """(indices, depth, on, off). An index outside [0, depth), a negative one too, gives a row of `off`."""

    axis: int

    def infer(self, indices: TensorType, depth: TensorType, on: TensorType, off: TensorType) -> TensorType:
        fits = 0 <= self.axis <= indices.rank and indices.is_integer and on.dtype == off.dtype
        self.require(fits and depth.rank == on.rank == off.rank == 0, f"it cannot expand {indices} by {depth}")
        size = as_size(depth.entries()[0])
        self.require(not isinstance(size, int) or size >= 0, f"the depth is {size}")
        return on.with_shape((*indices.shape[: self.axis], size, *indices.shape[self.axis :]))

    def evaluate(self, indices: Array, depth: Array, on: Array, off: Array) -> Array:
        return np.moveaxis(np.where(indices[..., None] == np.arange(int(depth)), on, off), -1, self.axis)


class NonZero(Op):
    """The coordinates of the non-zero elements, as [rank, count]."""

    dtype: DType = I64

    data_dependent = True

    def infer(self, x: TensorType) -> TensorType:
        self.require(x.rank > 0, "it does not take a scalar")
        return TensorType(self.dtype, (x.rank, unknown()))

    def evaluate(self, x: Array) -> Array:
        return np.array(np.nonzero(x))
