"""Resizing."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from mo.graph.dims import Dim, derived, unknown
from mo.graph.op import Op
from mo.graph.types import Array, Ints, TensorType
from mo.ops.shapes import as_size

__all__ = ["Coordinates", "Interpolate", "Rounding"]

Coordinates: TypeAlias = Literal[
    "half_pixel", "pytorch_half_pixel", "asymmetric", "tf_half_pixel_for_nn", "align_corners"
]
Rounding: TypeAlias = Literal["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]


class Interpolate(Op):
    """(x, target): `target` holds an integer size, or else a float scale, for each of the sorted `axes`.

    Samples outside the input take the edge's value. There is no antialiasing. If no size changes, x is copied.
    """

    axes: Ints
    mode: Literal["nearest", "linear", "cubic"]
    coordinates: Coordinates = "half_pixel"
    rounding: Rounding = "round_prefer_floor"
    cube_coefficient: float = -0.75

    def infer(self, x: TensorType, target: TensorType) -> TensorType:
        fits = target.shape == (len(self.axes),) and all(0 <= axis < x.rank for axis in self.axes)
        self.require(fits and (x.is_float or self.mode == "nearest"), f"{target} does not fit axes {self.axes} of {x}")
        sizes = list(x.shape)
        for at, axis in enumerate(self.axes):
            if target.is_integer:
                sizes[axis] = as_size(target.entries()[at])
            else:
                sizes[axis] = unknown() if target.known is None else self._scaled(sizes[axis], target.known[at])
            self.require(not isinstance(size := sizes[axis], int) or size > 0, f"axis {axis} would have size {size}")
        return x.with_shape(sizes)

    def _scaled(self, size: Dim, scale: np.floating) -> Dim:
        self.require(0 < scale < 2**31, f"a scale is {scale}")
        if isinstance(size, int):
            return int(np.float32(size) * np.float32(scale))
        return size * int(scale) if scale == int(scale) else derived(f"scaled by {scale}", size)

    def source_positions(self, size: int, count: int, scale: np.float32 | None = None) -> Array:
        """Where each of `count` outputs lies on an axis of `size`, in the runtime's 32-bit arithmetic."""
        scale = np.float32(count) / np.float32(size) if scale is None else scale
        at, half = np.arange(count, dtype=np.float32), np.float32(0.5)
        if count == 1 and self.coordinates in ("pytorch_half_pixel", "align_corners"):
            return at
        if self.coordinates == "align_corners":
            return at * np.float32(size - 1) / np.float32(count - 1)
        if self.coordinates == "asymmetric":
            return at / scale
        return np.asarray((at + half) / scale - (0 if self.coordinates == "tf_half_pixel_for_nn" else half))

    def nearest_indices(self, positions: Array, size: int) -> Array:
        exact = positions.astype(np.float64)
        rounded = {
            "round_prefer_floor": np.ceil(exact - 0.5),
            "round_prefer_ceil": np.floor(exact + 0.5),
            "floor": np.floor(exact),
            "ceil": np.ceil(exact),
        }[self.rounding]
        return np.asarray(np.clip(rounded, 0, size - 1), np.int64)

    def _weights(self, distance: Array) -> Array:
        if self.mode == "linear":
            return np.asarray(1 - distance)
        a = self.cube_coefficient
        near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
        return np.asarray(np.where(distance <= 1, near, a * (((distance - 5) * distance + 8) * distance - 4)))

    def evaluate(self, x: Array, target: Array) -> Array:
        if self.infer(TensorType(x.dtype, x.shape), TensorType(target.dtype, target.shape, target)).dims == x.shape:
            return x
        for axis, wanted in zip(self.axes, target, strict=True):
            size = x.shape[axis]
            if target.dtype.kind == "f":
                positions = self.source_positions(size, int(np.float32(size) * np.float32(wanted)), np.float32(wanted))
            else:
                positions = self.source_positions(size, int(wanted))
            if self.mode == "nearest":
                x = x.take(self.nearest_indices(positions, size), axis)
                continue
            along = (-1,) + (1,) * (x.ndim - axis - 1)
            cells = [np.floor(positions) + step for step in ((0, 1) if self.mode == "linear" else (-1, 0, 1, 2))]
            weights = [self._weights(np.abs(positions - cell)).reshape(along) for cell in cells]
            samples = [x.take(np.clip(cell, 0, size - 1).astype(np.int64), axis) for cell in cells]
            x = np.asarray(sum(map(np.multiply, samples, weights)))
        return x
