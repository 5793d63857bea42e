"""Ops that OpenVINO gets wrong when it runs them on the integers behind quantized values, as it does by default."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mo.plugin import Builder, Match, Node, Port, Skip, ops, p

from ...middle.cleanup import is_all
from .catalogue import MOVERS, RUNS_RIGHT, Fencing, Workaround, readers, sources, stored

if TYPE_CHECKING:
    from mo.testing import RandomBuilder

_QUANTIZERS = (ops.FakeQuantize, ops.Dequantize)
# OpenVINO moves the scale and the zero point of quantized values behind these.
_PASSED_BY_SCALE = (
    *MOVERS, ops.Concat, ops.Split, ops.Gather, ops.Pad, ops.DepthToSpace, ops.SpaceToBatch, ops.BatchToSpace, ops.Pool,
    ops.Interpolate, ops.Reduce, ops.Relu, ops.PRelu, ops.Clamp, ops.Add, ops.Subtract, ops.Multiply, ops.Convolution,
    ops.ConvolutionTranspose, ops.MatMul,
)  # fmt: skip
# Up to this, an epsilon only guards against a division by zero.
_NEGLIGIBLE_EPSILON = 1e-5


def _levels(b: RandomBuilder, *shape: int, lowest: int = -128) -> Port:
    limits = lowest / 32, (lowest + 255) / 32
    return b.elementwise(ops.FakeQuantize(levels=256), b.parameter("x", shape), *limits, *limits)


def _is_quantized(b: Builder, port: Port) -> bool:
    """Whether OpenVINO may hold `port` as integers with a scale."""
    if b.graph.kinds.isdisjoint(_QUANTIZERS):
        return False
    return any(isinstance(x.op, _QUANTIZERS) and stored(x) is None for x in sources(port, _PASSED_BY_SCALE))


class _FencingIntegers(Fencing):
    needs_integer_kernels = True

    def is_affected(self, b: Builder, m: Match) -> bool:
        return self.is_at_risk(m) and _is_quantized(b, m.fenced)

    def is_at_risk(self, m: Match) -> bool:
        raise NotImplementedError


class FenceIntegersBeforePaddedAverage(_FencingIntegers):
    """OpenVINO pads the integers with 0 for an AvgPool that counts its padding, whatever their zero point is."""

    pattern = p.op(ops.AvgPool, p.any("fenced"), name="pooled")

    def is_at_risk(self, m: Match) -> bool:
        op = m.op("pooled", ops.AvgPool)
        return op.count_padding and (op.padding != "explicit" or any(op.pads_begin + op.pads_end))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.avg_pool(_levels(b, 1, 2, 4, 4, lowest=-100), (3, 3), padding="same_upper", count_padding=True)


class FenceIntegersBeforeFill(_FencingIntegers):
    """OpenVINO pads quantized values with a wrong value, unless that is 0."""

    pattern = p.op(ops.Pad, p.any("fenced"), p.any(), p.any(), p.any("fill"))

    def is_at_risk(self, m: Match) -> bool:
        return m.root.op == ops.Pad() and m.fenced.type.is_float and not is_all(m.fill, 0)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.pad(_levels(b, 1, 2, 4, 4), [0, 0, 1, 0], [0] * 4, 0.5)


class FenceIntegersBeforeTransposedConvolution(_FencingIntegers):
    """OpenVINO's transposed convolution of integers ignores the zero point of its weights."""

    pattern = p.op(ops.ConvolutionTranspose, p.any("fenced"), p.op(ops.Dequantize, name="weights", shared=True))

    def is_at_risk(self, m: Match) -> bool:
        return not is_all(m.weights.node.inputs[2], 0)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        integers = np.arange(0, 256, 16, dtype=np.uint8).reshape(2, 2, 2, 2)
        weights = b.apply(ops.Dequantize(), integers, 0.01, np.uint8(100))
        return b.convolution_transpose(_levels(b, 1, 2, 4, 4), weights)


class FenceIntegersBeforeNormalization(_FencingIntegers):
    """OpenVINO normalizes the integers instead of the values, and keeps the epsilon as it is."""

    pattern = p.op((ops.MVN, ops.NormalizeL2), p.any("fenced"))

    def is_at_risk(self, m: Match) -> bool:
        return bool(np.float32(m.root.op.attributes["epsilon"]) > np.float32(_NEGLIGIBLE_EPSILON))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.MVN(axes=(2, 3), epsilon=0.1), _levels(b, 1, 2, 4, 4))


class NegatedReluToMaximum(Workaround):
    """Behind a convolution of integers, OpenVINO applies a negative scale before the Relu that it follows."""

    stage = "finish"
    needs_integer_kernels = True
    pattern = p.op(ops.Relu, p.any("x"), name="rectified")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if not _is_quantized(b, m.x) or not any(map(self._negates, readers(m.rectified, (ops.Add, *MOVERS)))):
            return RUNS_RIGHT
        return b.maximum(m.x, 0)

    def _negates(self, node: Node) -> bool:
        constants = [operand.constant for operand in node.inputs]
        if isinstance(node.op, ops.Multiply):
            return any(factor is not None and (factor.numpy() < 0).any() for factor in constants)
        return isinstance(node.op, ops.Negative) or (isinstance(node.op, ops.Subtract) and constants[0] is not None)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        weights = b.apply(ops.Dequantize(), np.array([1, -2, 3, 1], np.int8).reshape(2, 2, 1, 1), 1.0, np.int8(0))
        negated = -b.relu(b.convolution(_levels(b, 1, 2, 4, 4), weights))
        return b.elementwise(ops.FakeQuantize(levels=256), negated, -4, 127 / 32, -4, 127 / 32)
