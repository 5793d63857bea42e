"""Brings convolutions into the forms that Athos has: channels-last, 2-D, and without dilation."""

from __future__ import annotations

import functools
from typing import TypeVar

import numpy as np

from mo.plugin import BackReplacementPattern, Builder, ChannelsLast, Match, Port, Skip, UnsupportedError, ops, p

from .. import formulas
from .refusals import fixed_shape

WindowT = TypeVar("WindowT", bound=ops.Window)


def with_explicit_pads(op: WindowT, x: Port, kernel: tuple[int, ...]) -> WindowT:
    pads = op.pads(fixed_shape(x)[2:], kernel)
    assert pads is not None
    return op.replace(padding="explicit", pads_begin=pads[0], pads_end=pads[1])


def with_height(op: WindowT) -> WindowT:
    """A 1-D window as one that is a single row high."""
    neutral = {"strides": 1, "dilations": 1, "kernel": 1, "pads_begin": 0, "pads_end": 0, "output_padding": 0}
    return op.replace(**{name: (neutral[name], *value) for name, value in op.attributes.items() if name in neutral})


class DequantizeWeights(BackReplacementPattern):
    """Quantized constants -> their real values, and a quantized input -> its formula."""

    pattern = p.op((ops.Dequantize, ops.FakeQuantize, ops.Unpack))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, (x, *others) = m.root.op, m.root.inputs
        if isinstance(op, ops.Unpack):
            return b.convert(x, op.dtype)
        if isinstance(op, ops.FakeQuantize):
            return formulas.fake_quantize(b, op, x, *others) if x.constant else Skip("it rounds an activation")
        scale, zero = others
        return (b.convert(x, scale.dtype) - b.convert(zero, scale.dtype)) * scale


class ConvolutionToChannelsLast(BackReplacementPattern):
    """Convolution(x, w) -> Transpose(ChannelsLast(Transpose(x), permuted w)), with zeros in w for the dilation."""

    pattern = p.op((ops.Convolution, ops.ConvolutionTranspose), p.any("x"), p.any("weights"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, rank = m.root.op, m.x.rank
        assert isinstance(op, ops.Convolution | ops.ConvolutionTranspose)
        if m.weights.constant is None or rank > 5:
            raise UnsupportedError("SeeDot convolves up to three axes, and only with constant filters")
        op = with_explicit_pads(op, m.x, fixed_shape(m.weights)[2:]).replace(dilations=[1] * (rank - 2))
        x = b.move_axis(m.x, 1, -1)
        filters = b.transpose(_dilated(b, m.weights, m.root.op.attributes["dilations"]), (*range(2, rank), 1, 0))
        if rank == 3:
            op, x, filters = with_height(op), b.unsqueeze(x, [1]), b.unsqueeze(filters, [0])
        y = _convolved(b, op, x, filters) if isinstance(op, ops.Convolution) else _transposed(b, op, x, filters)
        return b.move_axis(b.squeeze(y, [1]) if rank == 3 else y, -1, 1)


def _dilated(b: Builder, weights: Port, dilations: tuple[int, ...]) -> Port:
    if max(dilations) == 1:
        return weights
    steps = (1, 1, *dilations)
    sizes = [(size - 1) * step + 1 for size, step in zip(fixed_shape(weights), steps, strict=True)]
    if np.prod(sizes, dtype=float) > 2**28:
        raise UnsupportedError(f"SeeDot has no dilation, and filters of shape {sizes} are too large to stand for it")
    spread = np.zeros(sizes, weights.dtype)
    spread[tuple(slice(None, None, step) for step in steps)] = b.known(weights, "the filters")
    return b.constant(spread)


def _convolved(b: Builder, op: ops.Convolution, x: Port, filters: Port) -> Port:
    return b.apply(ChannelsLast(window=op), x, filters) if x.rank == 4 else _by_planes(b, op, x, filters)


def _by_planes(b: Builder, op: ops.Convolution, x: Port, filters: Port) -> Port:
    """A 3-D convolution, which Athos's two-party library lacks, as a sum of 2-D ones with the depth in the batch."""
    if op.pads_begin[0] or op.pads_end[0]:
        x = b.pad(x, [0, op.pads_begin[0], 0, 0, 0], [0, op.pads_end[0], 0, 0, 0])
    (batch, depth, *plane), (thickness, *kernel) = fixed_shape(x), fixed_shape(filters)
    flat = op.replace(strides=op.strides[1:], dilations=(1, 1), pads_begin=op.pads_begin[1:], pads_end=op.pads_end[1:])
    terms = []
    for layer in range(thickness):
        planes = b.slice(x, [1], [layer], [depth - thickness + layer + 1], op.strides[:1])
        weights = b.reshape(b.slice(filters, [0], [layer], [layer + 1]), kernel)
        terms.append(b.apply(ChannelsLast(window=flat), b.reshape(planes, [-1, *plane]), weights))
    total = functools.reduce(b.add, terms)
    return b.reshape(total, [batch, -1, *fixed_shape(total)[1:]])


def _transposed(b: Builder, op: ops.ConvolutionTranspose, x: Port, filters: Port) -> Port:
    """Athos reads only the sum of two pads, so it gets even ones, and the rest is cut from its result or added."""
    count, kernel = x.rank - 2, np.array(fixed_shape(filters)[:-2])
    before, after = np.array(op.pads_begin), np.subtract(op.pads_end, op.output_padding)
    even = np.clip(np.minimum(before, after), 0, kernel - 1)
    if count == 2 and op.groups == 1:
        window = op.replace(pads_begin=even.tolist(), pads_end=even.tolist(), output_padding=(0, 0))
        y = b.apply(ChannelsLast(window=window), x, filters)
    else:
        y = _by_spreading(b, op, x, filters, (kernel - 1 - even).tolist())
    if (missing := np.maximum(even - after, 0)).any():
        y = b.pad(y, [0] * x.rank, [0, *missing.tolist(), 0])
    stops = np.array(fixed_shape(y)[1:-1]) - np.maximum(after - even, 0)
    return b.slice(y, range(1, count + 1), (before - even).tolist(), stops.tolist())


def _by_spreading(b: Builder, op: ops.ConvolutionTranspose, x: Port, filters: Port, pads: list[int]) -> Port:
    """An ordinary convolution, with mirrored filters, of x with zeros between its cells."""
    for axis, stride in enumerate(op.strides, 1):
        shape = list(fixed_shape(x))
        if stride > 1:
            cells = b.reshape(x, [int(np.prod(shape[:axis])), shape[axis], 1, -1])
            shape[axis] *= stride
            x = b.reshape(b.pad(cells, [0] * 4, [0, 0, stride - 1, 0]), shape)
            x = b.slice(x, [axis], [0], [1 - stride])
    *kernel, outputs, inputs = fixed_shape(filters)
    grouped = b.reshape(b.reverse(filters, range(len(kernel))), [-1, outputs, op.groups, inputs // op.groups])
    mirrored = b.reshape(b.transpose(grouped, (0, 3, 2, 1)), [*kernel, inputs // op.groups, -1])
    ones = (1,) * len(kernel)
    window = ops.Convolution(
        strides=ones, dilations=ones, pads_begin=tuple(pads), pads_end=tuple(pads), groups=op.groups
    )
    return _convolved(b, window, x, mirrored)
