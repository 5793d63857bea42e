"""Quantized values that OpenVINO gets wrong."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mo.plugin import Builder, Match, Port, Skip, ops, p

from .. import formulas
from .catalogue import MOVERS, RUNS_RIGHT, Fencing, Workaround, fenced, readers, sources

if TYPE_CHECKING:
    from mo.testing import RandomBuilder

# These pass a zero on, and those tell it from a tiny number.
_KEEP_ZERO = (
    *MOVERS, ops.Concat, ops.Split, ops.Gather, ops.Tile, ops.Pad, ops.Select, ops.Relu, ops.Abs, ops.Negative,
    ops.Maximum, ops.Minimum, ops.Clamp, ops.MaxPool, ops.ReduceMax, ops.ReduceMin,
)  # fmt: skip
_TELL_ZERO = (ops.Comparison, ops.Sign, ops.Floor, ops.Ceiling, ops.NonZero, ops.Sqrt, ops.Log, ops.Power)


def _snapped(b: Builder, x: Port, high: float | list[float] = 4) -> Port:
    return b.elementwise(ops.FakeQuantize(levels=256), x, -4, high, -4, high)


def _needs_exact_levels(port: Port) -> bool:
    return any(
        isinstance(node.op, _TELL_ZERO) or (isinstance(node.op, ops.Convert) and not node.output.type.is_float)
        for node in readers(port, _KEEP_ZERO)
    )


class ExactZeroLevel(Workaround):
    """OpenVINO computes a level as `q * scale - zero * scale`, which is not quite 0 where it should be. Where that is
    compared, rounded or rooted, the level is counted from zero first, and scaled behind a fence."""

    stage = "lower"
    run_before = ("QuantizePairToFakeQuantize", "IntegerInputToFakeQuantize")
    pattern = p.op((ops.Dequantize, ops.FakeQuantize), name="levels")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, (x, *others) = m.root.op, m.root.inputs
        if x.constant is not None or not _needs_exact_levels(m.levels):
            return RUNS_RIGHT
        if isinstance(op, ops.FakeQuantize):
            found = formulas.scale_and_zero(others[2], others[3], op.levels)
            if found is None:
                return Skip("zero is none of its levels")
            scale, zero = found
            steps = b.elementwise(op, x, *others[:2], 0, op.levels - 1)
            return fenced(b, steps - zero) * scale
        return fenced(b, b.convert(fenced(b, x), others[0].dtype) - b.convert(others[1], others[0].dtype)) * others[0]

    feed = (np.float32([0, 0.01, 1]),)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        scale, zero = np.float32(0.0670579), np.int8(19)
        levels = b.apply(ops.Dequantize(), b.apply(ops.Quantize(), b.parameter("x", (3,)), scale, zero), scale, zero)
        return b.elementwise(ops.Equal(), levels, 0)


class ExpandFakeQuantize(Workaround):
    """OpenVINO drops a FakeQuantize of 16 bits, fails on ranges along most axes other than the first two, and mixes
    the ranges of constants up when it moves a Reshape in front."""

    stage = "finish"
    pattern = p.op(ops.FakeQuantize, name="snapped")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, (x, *limits) = m.op("snapped", ops.FakeQuantize), m.root.inputs
        axes = {x.rank + at for port in limits for at, size in enumerate(port.shape, -port.rank) if size != 1}
        allowed = {0, 1}
        if x.constant is None and x.type.static_shape is not None and not isinstance(x.op, ops.Window):
            allowed.add(x.rank - 1)
        if x.constant is not None and any(isinstance(node.op, ops.Reshaping) for node in m.snapped.readers):
            allowed.clear()
        if m.snapped.type.dims != x.type.dims or op.levels > 2**15 or not axes <= allowed:
            return formulas.fake_quantize(b, op, x, *limits)
        return RUNS_RIGHT

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        weights = b.reshape(_snapped(b, b.random(5, 3, 4, 3), [1, 2, 3]), [5, 3, 1, 12])
        return b.convolution(b.parameter("x", (1, 4, 8, 9)), b.transpose(weights, (3, 2, 0, 1)), groups=4)


class FenceQuantizedProduct(Fencing):
    """OpenVINO folds a factor into the FakeQuantize behind a MatMul, then fails if it varies along the rows."""

    retires = ("SpellOutQuantizedProduct",)
    _snapped = p.op(ops.FakeQuantize, p.op(ops.MatMul, shared=True), ..., name="fenced")
    pattern = p.op((ops.Multiply, ops.Divide), _snapped, p.const("factor"))

    def is_affected(self, b: Builder, m: Match) -> bool:
        return not set(m.factor.shape[:-1]) <= {1}

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return _snapped(b, b.matmul(b.parameter("x", (6, 1, 3, 3)), b.random(3, 3))) * b.positive(3, 1)


class FenceReductionBeforeFakeQuantize(Fencing):
    """OpenVINO fuses a FakeQuantize into a reduction with the channels where they were before axes were dropped."""

    retires = ("KeepDimsBeforeFakeQuantize",)
    pattern = p.op(ops.FakeQuantize, p.any("fenced"), ...)

    def is_affected(self, b: Builder, m: Match) -> bool:
        found = [port.op for port in sources(m.fenced, (ops.Binary,))]
        return any(isinstance(op, ops.Reduce) and not op.keep_dims and min(op.axes) <= 1 for op in found)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return _snapped(b, b.reduce(ops.ReduceMean, b.parameter("x", (2, 2, 2, 2)), [0, 1]), [3, 9])


class FenceWeightsScaledByInput(Fencing):
    """OpenVINO takes the scales and zero points of a matrix of weights for those of its outputs, whatever their axis."""

    pattern = p.op(ops.MatMul, p.any(), p.op(ops.Dequantize, name="fenced", shared=True), name="product")

    def is_affected(self, b: Builder, m: Match) -> bool:
        axis = -1 if m.op("product", ops.MatMul).transpose_b else -2
        return any(port.rank >= -axis and port.shape[axis] != 1 for port in m.fenced.node.inputs[1:])

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        weights = b.apply(ops.Dequantize(), np.ones((5, 3), np.int8), b.positive(5, 1), np.int8(0))
        return b.matmul(b.parameter("x", (2, 5)), weights)
