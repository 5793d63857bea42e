"""Convolution and pooling, always channels-first: [batch, channels, spatial...]."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from mo.graph.dims import Dim, Shape, ceil_divide, may_equal
from mo.graph.op import Op
from mo.graph.types import Array, Ints, TensorType, format_shape

__all__ = ["AvgPool", "Convolution", "ConvolutionTranspose", "MaxPool", "Padding", "Pool", "Window"]

# "same_*" pads so that the output is ceil(input / stride), with an odd cell at the end (upper) or the start (lower).
Padding: TypeAlias = Literal["explicit", "same_upper", "same_lower"]
# What one call of NumPy costs, in elements.
_CALL = 5000


def _last_axes(index: Iterable[int | slice]) -> Any:
    return (..., *index)


class Window(Op):
    """Each attribute has one entry per spatial axis. The pads are zero unless `padding` is "explicit"."""

    strides: Ints
    dilations: Ints
    pads_begin: Ints
    pads_end: Ints
    padding: Padding = "explicit"

    def check(self, x: TensorType, kernel: Shape) -> None:
        count = len(kernel)
        lengths = {count, len(self.strides), len(self.dilations), len(self.pads_begin), len(self.pads_end)}
        if not count or lengths != {x.rank - 2}:
            self.require(False, f"a {format_shape(kernel)} window with strides {self.strides} does not fit {x}")
        self.require(min(self.strides + self.dilations) > 0, "strides and dilations must be positive")
        self.require(all(size > 0 for size in kernel if isinstance(size, int)), "the window is empty")
        self.require(min(self.pads_begin + self.pads_end) >= 0, "pads may not be negative")

    def spans(self, kernel: Sequence[Dim]) -> list[Dim]:
        """The window's sizes with its dilation."""
        return [(size - 1) * dilation + 1 for size, dilation in zip(kernel, self.dilations, strict=True)]

    def output_sizes(self, x: TensorType, kernel: Shape) -> list[Dim]:
        self.check(x, kernel)
        if self.padding != "explicit":
            return [ceil_divide(size, stride) for size, stride in zip(x.shape[2:], self.strides, strict=True)]
        axes = zip(x.shape[2:], self.spans(kernel), self.strides, self.pads_begin, self.pads_end, strict=True)
        sizes = [(size + before + after - span) // stride + 1 for size, span, stride, before, after in axes]
        if any(isinstance(size, int) and size < 1 for size in sizes):
            self.require(False, f"a {format_shape(kernel)} window is larger than the padded input {x}")
        return sizes

    def pads(self, sizes: Sequence[Dim], kernel: Sequence[Dim]) -> tuple[Ints, Ints] | None:
        """The pads before and after for these spatial sizes, or None where they depend on an unknown one."""
        if self.padding == "explicit":
            return self.pads_begin, self.pads_end
        axes = zip(sizes, self.spans(kernel), self.strides, strict=True)
        needed = [0 if span == 1 else (ceil_divide(size, step) - 1) * step + span - size for size, span, step in axes]
        totals = [max(total, 0) for total in needed if isinstance(total, int)]
        if len(totals) < len(needed):
            return None
        less, more = tuple(total // 2 for total in totals), tuple(total - total // 2 for total in totals)
        return (less, more) if self.padding == "same_upper" else (more, less)

    def work(self, x: TensorType, *weights: TensorType) -> int:
        """Each cell of the window is one pass over the padded input, and costs some Python too."""
        kernel = weights[0].shape[2:] if weights else self.attributes["kernel"]
        axes = zip(x.shape[2:], self.spans(kernel), self.pads_begin, self.pads_end, strict=True)
        padded = math.prod(size + span + before + after for size, span, before, after in axes)
        total = math.prod(kernel) * (_CALL + x.shape[0] * x.shape[1] * padded // math.prod(self.strides)) + padded
        assert isinstance(total, int)
        return total

    def taps(self, x: Array, kernel: Ints, fill: float) -> Iterator[tuple[Ints, Array]]:
        """For each cell of the window, the input value under it at every output position."""
        pads = self.pads(x.shape[2:], kernel)
        assert pads is not None
        padded = np.pad(x, [(0, 0), (0, 0), *zip(*pads, strict=True)], constant_values=fill)
        for cell in itertools.product(*map(range, kernel)):
            axes = zip(cell, kernel, self.dilations, self.strides, padded.shape[2:], strict=True)
            box = [slice(at * gap, size - (count - 1 - at) * gap, step) for at, count, gap, step, size in axes]
            yield cell, padded[_last_axes(box)]


class _Convolving(Window):
    groups: int = 1

    def check_weights(self, x: TensorType, weights: TensorType, channels: Dim) -> None:
        if x.dtype != weights.dtype or not x.is_float or not may_equal(x.shape[1], channels):
            self.require(False, f"{weights} weights in {self.groups} group(s) do not fit the channels of {x}")
        first = weights.shape[0]
        divides = self.groups > 0 and (not isinstance(first, int) or first % self.groups == 0)
        self.require(divides, f"{first} channels do not split into {self.groups} groups")


class Convolution(_Convolving):
    """Weights are [output channels, input channels / groups, kernel...]. A bias is an Add."""

    def infer(self, x: TensorType, weights: TensorType) -> TensorType:
        sizes = self.output_sizes(x, weights.shape[2:])
        self.check_weights(x, weights, weights.shape[1] * self.groups)
        return x.with_shape((x.shape[0], weights.shape[0], *sizes))

    def evaluate(self, x: Array, weights: Array) -> Array:
        filters, depth = weights.shape[:2]
        total = np.zeros((), np.promote_types(x.dtype, np.float32))
        for cell, tap in self.taps(x.astype(total.dtype), weights.shape[2:], 0):
            # NumPy multiplies strided matrices without BLAS, ten times as slowly.
            matrix = np.ascontiguousarray(weights[_last_axes(cell)]).reshape(self.groups, filters // self.groups, depth)
            columns = np.ascontiguousarray(tap).reshape(len(x), self.groups, depth, np.prod(tap.shape[2:]))
            total = total + (matrix @ columns).reshape(len(x), filters, *tap.shape[2:])
        return total


class ConvolutionTranspose(_Convolving):
    """Weights are [input channels, output channels / groups, kernel...].

    The full result grows by `output_padding` at the end, and then loses the pads. Padding is always explicit.
    """

    output_padding: Ints

    def infer(self, x: TensorType, weights: TensorType) -> TensorType:
        self.check(x, weights.shape[2:])
        self.check_weights(x, weights, weights.shape[0])
        fits = self.padding == "explicit" and len(self.output_padding) == x.rank - 2 and min(self.output_padding) >= 0
        self.require(fits, f"the output padding {self.output_padding} does not fit {x}")
        full = self._full_sizes(x.shape[2:], weights.shape[2:])
        sizes = [size - a - b for size, a, b in zip(full, self.pads_begin, self.pads_end, strict=True)]
        self.require(all(size > 0 for size in sizes if isinstance(size, int)), "the pads leave no output")
        return x.with_shape((x.shape[0], weights.shape[1] * self.groups, *sizes))

    def _full_sizes(self, sizes: Shape, kernel: Shape) -> list[Dim]:
        axes = zip(sizes, self.strides, self.spans(kernel), self.output_padding, strict=True)
        return [(size - 1) * stride + span + extra for size, stride, span, extra in axes]

    def evaluate(self, x: Array, weights: Array) -> Array:
        depth, filters = weights.shape[0] // self.groups, weights.shape[1] * self.groups
        sizes = np.array(self._full_sizes(x.shape[2:], weights.shape[2:]))
        full = np.zeros((len(x), filters, *sizes), np.promote_types(x.dtype, np.float32))
        columns = x.reshape(len(x), self.groups, depth, np.prod(x.shape[2:])).astype(full.dtype)
        for cell in itertools.product(*map(range, weights.shape[2:])):
            matrix = np.ascontiguousarray(weights[_last_axes(cell)]).reshape(self.groups, depth, -1).swapaxes(1, 2)
            axes = zip(cell, self.dilations, self.strides, x.shape[2:], strict=True)
            box = [slice(at * gap, at * gap + (size - 1) * step + 1, step) for at, gap, step, size in axes]
            full[_last_axes(box)] += (matrix @ columns).reshape(len(x), filters, *x.shape[2:])
        return np.asarray(full[_last_axes(map(slice, self.pads_begin, sizes - self.pads_end))])


class Pool(Window):
    """Output sizes round down. `Builder.max_pool` and `avg_pool` write rounding up as extra padding."""

    kernel: Ints

    def infer(self, x: TensorType) -> TensorType:
        return x.with_shape((*x.shape[:2], *self.output_sizes(x, self.kernel)))


class MaxPool(Pool):
    """Padding never wins."""

    def evaluate(self, x: Array) -> Array:
        lowest = -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min
        result = np.asarray(lowest, x.dtype)
        for _, tap in self.taps(x, self.kernel, lowest):
            result = np.maximum(result, tap)
        return result


class AvgPool(Pool):
    """The mean of each window. With `count_padding`, padding counts as zeros."""

    count_padding: bool = False

    def infer(self, x: TensorType) -> TensorType:
        self.require(x.is_float, f"it does not take {x.dtype.name} values")
        return super().infer(x)

    def evaluate(self, x: Array) -> Array:
        total = sum(tap for _, tap in self.taps(x.astype(np.float64), self.kernel, 0))
        ones = np.ones((1, 1, *x.shape[2:]))
        return np.asarray(total / sum(tap for _, tap in self.taps(ones, self.kernel, self.count_padding)))
