"""Quantization. Scales, zero points and ranges broadcast as in NumPy, so these ops pass a Transpose like any other."""

from __future__ import annotations

import numpy as np

from mo.graph.op import Op
from mo.graph.types import Array, DType, TensorType, broadcast_shapes
from mo.ops.elementwise import Elementwise, Round

__all__ = ["Dequantize", "FakeQuantize", "Quantize", "Unpack"]


class Quantize(Elementwise):
    """(x, scale, zero point) -> `round(x / scale) + zero point`, saturated to the zero point's type."""

    half_to_even: bool = True

    def infer(self, x: TensorType, scale: TensorType, zero_point: TensorType) -> TensorType:
        fits = x.is_float and scale.dtype == x.dtype and zero_point.is_integer
        self.require(fits, f"it cannot quantize {x} by {scale} and {zero_point}")
        return zero_point.with_shape(broadcast_shapes(x.dims, scale.dims, zero_point.dims))

    def evaluate(self, x: Array, scale: Array, zero_point: Array) -> Array:
        limits = np.iinfo(zero_point.dtype)
        steps = Round(half_to_even=self.half_to_even).evaluate(x / scale).astype(np.float64)
        return np.asarray(np.clip(steps + zero_point, limits.min, limits.max))


class Dequantize(Elementwise):
    """(q, scale, zero point) -> `(q - zero point) * scale`. It never folds, so weights stay integers."""

    foldable = False

    def infer(self, q: TensorType, scale: TensorType, zero_point: TensorType) -> TensorType:
        fits = q.is_integer and zero_point.dtype == q.dtype and scale.is_float
        self.require(fits, f"it cannot dequantize {q} by {scale} and {zero_point}")
        return scale.with_shape(broadcast_shapes(q.dims, scale.dims, zero_point.dims))

    def evaluate(self, q: Array, scale: Array, zero_point: Array) -> Array:
        return np.asarray((q.astype(np.int64) - zero_point).astype(np.promote_types(scale.dtype, np.float32)) * scale)


class Unpack(Op):
    """(weights of a float type of 8 bits or fewer) -> the same as `dtype`. It never folds, so they stay that narrow."""

    dtype: DType

    foldable = False

    def infer(self, x: TensorType) -> TensorType:
        return x.with_dtype(self.dtype)

    def evaluate(self, x: Array) -> Array:
        return x


class FakeQuantize(Elementwise):
    """(x, input low, input high, output low, output high): x snapped to one of `levels` evenly spaced values."""

    levels: int

    foldable = False

    def infer(self, x: TensorType, *limits: TensorType) -> TensorType:
        fits = len(limits) == 4 and self.levels > 1 and x.is_float and all(limit.dtype == x.dtype for limit in limits)
        self.require(fits, f"it cannot snap {x} to {self.levels} levels within {limits}")
        return x.with_shape(broadcast_shapes(x.dims, *(limit.dims for limit in limits)))

    def evaluate(self, x: Array, low: Array, high: Array, out_low: Array, out_high: Array) -> Array:
        steps = self.levels - 1
        snapped = np.rint((x - low) / (high - low) * steps) / steps * (out_high - out_low) + out_low
        # A level that misses zero only by the rounding of the limits is zero, as in the frameworks.
        snapped = np.where(np.abs(snapped) * steps < 1e-3 * np.abs(out_high - out_low), 0, snapped)
        return np.where(x <= np.minimum(low, high), out_low, np.where(x > np.maximum(low, high), out_high, snapped))
