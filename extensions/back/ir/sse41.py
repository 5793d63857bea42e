"""Kernels that OpenVINO gets wrong or cannot build without AVX, in simpler and slower ops. Only with --for_sse41.

It cannot build them where ONEDNN_MAX_CPU_ISA alone holds a newer processor back. With fixed shapes it then fails to
compile the model. With dynamic ones it gives empty outputs, and no error.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mo.plugin import Builder, Match, Port, Skip, UnsupportedError, ops, p

from .. import formulas
from ..regions import maxima_by_region
from .catalogue import RUNS_RIGHT, Workaround, fence_operands, fenced, sources
from .integer_bounds import count

if TYPE_CHECKING:
    from mo.testing import RandomBuilder

_MOST_PAIRS = 2**28


class _ForSse41(Workaround):
    isa = "SSE41"

    def rewrite(self, b: Builder, m: Match) -> Port | Sequence[Port] | Skip:
        return self.simpler(b, m) if self.context.options.lacks_avx else Skip("--for_sse41 is not given")

    def simpler(self, b: Builder, m: Match) -> Port | Sequence[Port] | Skip:
        raise NotImplementedError


def _lacking(m: Match) -> UnsupportedError:
    return UnsupportedError(f"OpenVINO has no {m.root.op.kind} of this kind for SSE4.1; use --target onnx")


class SpellOutMVNForSse41(_ForSse41):
    """OpenVINO has no MVN for SSE4.1."""

    pattern = p.op(ops.MVN, p.any("x"), name="normalized")

    def simpler(self, b: Builder, m: Match) -> Port:
        return formulas.mvn(b, m.op("normalized", ops.MVN), m.x)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.MVN(axes=(1,), epsilon=0.01), b.parameter("x", (2, 5)))


class FenceMeanForSse41(_ForSse41):
    """OpenVINO fuses x - mean(x) and what follows into an MVN, which it does not have for SSE4.1."""

    stage = "finish"
    pattern = p.op((ops.Subtract, ops.Add), p.any("x"), p.op(ops.ReduceMean, name="mean", shared=True))

    def simpler(self, b: Builder, m: Match) -> Port:
        return b.apply(m.root.op, m.x, fenced(b, m.mean))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x = b.parameter("x", (1, 2, 4, 5))
        centred = x - b.reduce(ops.ReduceMean, x, [1, 2, 3], keep_dims=True)
        return centred / (b.sqrt(b.reduce(ops.ReduceMean, b.power(centred, 2), [1, 2, 3], keep_dims=True)) + 0.1)


class FenceNormalizationForSse41(_ForSse41):
    """On SSE4.1, OpenVINO fuses element-wise ops wrongly into the NormalizeL2 in front, even across a fence. So it is
    spelled out, with a fence behind the norm."""

    stage = "finish"
    pattern = p.op(ops.NormalizeL2, p.any("x"), name="normalized")

    def simpler(self, b: Builder, m: Match) -> Port:
        op, x = m.op("normalized", ops.NormalizeL2), m.x
        total = b.reduce(ops.ReduceSum, x * x, op.axes, keep_dims=True)
        norm = b.sqrt(b.maximum(total, op.epsilon) if op.epsilon_is_floor else total + op.epsilon)
        return x / fenced(b, norm)

    @staticmethod
    def example(b: RandomBuilder) -> list[Port]:
        x = b.apply(ops.NormalizeL2(axes=(1, 2, 3), epsilon=0.1), b.parameter("x", (4, 4, 1, 4)))
        y = b.apply(ops.NormalizeL2(axes=(1,), epsilon=0.1), b.parameter("y", (6, 6)))
        return [b.apply(ops.PRelu(), x, 0.7), b.apply(ops.Tanh(), y)]


class TransposeTinyProductForSse41(_ForSse41):
    """On SSE4.1, OpenVINO's kernel for matrices of at most 2 x 2 is wrong. It leaves transposed ones to another."""

    stage = "finish"
    pattern = p.op(ops.MatMul, p.any("x"), p.any("y"))

    def simpler(self, b: Builder, m: Match) -> Port | Skip:
        sizes = (*b.flexible(m.x).shape[-2:], *b.flexible(m.y).shape[-2:])
        is_large = any(isinstance(size, int) and size > 2 for size in sizes)
        if is_large or m.root.op != ops.MatMul() or m.y.rank < 2:
            return RUNS_RIGHT
        return b.matmul(m.x, fenced(b, b.move_axis(m.y, -1, -2)), transpose_b=True)

    @staticmethod
    def example(b: RandomBuilder) -> list[Port]:
        return [
            b.matmul(b.parameter("x", (2, 2)), b.parameter("y", (2, 2))),
            b.matmul(b.parameter("z", (2,)), b.random(2, 2)),
        ]


class PadTinyEinsumForSse41(_ForSse41):
    """OpenVINO makes plain products of an Einsum, which on SSE4.1 are wrong for matrices of at most 2 x 2. So zeros
    lengthen the summed axes."""

    stage = "finish"
    once = True
    pattern = p.op(ops.Einsum, name="product")

    def simpler(self, b: Builder, m: Match) -> Port | Skip:
        left, _, kept = m.op("product", ops.Einsum).equation.partition("->")
        operands = list(zip(m.root.inputs, left.split(","), strict=True))
        axes = [pair for x, term in operands for pair in zip(term, b.flexible(x).shape, strict=True)]
        long = {letter for letter, size in axes if isinstance(size, int) and size > 2}
        short = {letter for letter, _ in axes if left.count(letter) > 1} - long - set(kept)
        if not short:
            return RUNS_RIGHT
        # An axis of size 1 that is broadcast stays so.
        wide = {letter for x, term in operands for letter, size in zip(term, x.shape, strict=True) if size != 1}

        def padded(x: Port, term: str) -> Port:
            broadcast = wide - {letter for letter, size in zip(term, x.shape, strict=True) if size != 1}
            grows = [letter in short - broadcast for letter in term]
            return b.pad(x, [0] * x.rank, [2 * flag for flag in grows]) if any(grows) else x

        return b.apply(m.root.op, *(padded(x, term) for x, term in operands))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.einsum("ab,bc->ac", b.parameter("x", (2, 1)), b.parameter("y", (1, 2)))


class FenceSingleChannelForSse41(_ForSse41):
    """On SSE4.1, OpenVINO loses a convolution that it fuses with a sum, if dynamic sizes leave a sample one value."""

    stage = "finish"
    pattern = p.op(ops.Add)

    def simpler(self, b: Builder, m: Match) -> Port | Skip:
        is_bias = any(port.constant for port in m.root.inputs)
        return RUNS_RIGHT if is_bias else fence_operands(b, m.root, self._is_at_risk)

    def _is_at_risk(self, port: Port) -> bool:
        if not any(isinstance(found.op, ops.Convolution) for found in sources(port, (ops.Elementwise,))):
            return False
        return port.type.static_shape is None and all(size == 1 or not isinstance(size, int) for size in port.shape[1:])

    feed = (np.ones((2, 2, 1, 1)), np.ones((2, 1, 1, 1)))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x = b.parameter("x", (None, 2, None, None))
        return b.convolution(x, b.random(1, 2, 1, 1)) + b.parameter("y", (None, 1, None, None))


class FenceQuotientsForSse41(_ForSse41):
    """On SSE4.1, OpenVINO fills the channels up to a multiple of 8 with zeros. A division makes NaN of them, which the
    next convolution spreads."""

    stage = "finish"
    pattern = p.op((ops.Convolution, ops.ConvolutionTranspose), p.any("x"), p.any("weights"))

    def simpler(self, b: Builder, m: Match) -> Port | Skip:
        found = sources(m.x, (ops.Elementwise, ops.Pool, ops.Concat, ops.Pad, ops.Reduce))
        if not any(isinstance(port.op, ops.Divide | ops.Power | ops.Log | ops.Mod | ops.FloorMod) for port in found):
            return RUNS_RIGHT
        return b.apply(m.root.op, fenced(b, m.x), m.weights)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x, y = (b.convolution(b.parameter(name, (2, 5, 4, 4)), b.random(5, 5, 1, 1)) for name in "xy")
        return b.convolution(x / (b.apply(ops.Abs(), y) + b.positive(5, 1, 1)), b.random(5, 5, 1, 1))


class CountTruthsForSse41(_ForSse41):
    """OpenVINO has no ReduceAll and no ReduceAny for SSE4.1."""

    pattern = p.op((ops.ReduceAll, ops.ReduceAny), p.any("x"), name="reduced")

    def simpler(self, b: Builder, m: Match) -> Port:
        op = m.op("reduced", ops.Reduce)
        is_all = isinstance(op, ops.ReduceAll)
        ones = b.convert(m.x, np.float32)
        total = b.reduce(ops.ReduceSum, 1 - ones if is_all else ones, op.axes, keep_dims=op.keep_dims)
        return b.elementwise(ops.Equal() if is_all else ops.Greater(), total, 0)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.reduce(ops.ReduceAny, b.parameter("x", (3, 2), bool), [1])


class RankByComparingForSse41(_ForSse41):
    """OpenVINO has no TopK for SSE4.1, so each value is compared with the best, or with every other."""

    pattern = p.op((ops.TopK, ops.ArgMax))

    def simpler(self, b: Builder, m: Match) -> Sequence[Port]:
        op, (x, *k) = m.root.op, m.root.inputs
        assert isinstance(op, ops.TopK | ops.ArgMax)
        rows = b.move_axis(x, op.axis, -1)
        places = b.convert(b.range(0, b.size_of(x, op.axis)), np.float32)
        if not k and x.type.is_float:
            best = b.reduce(ops.ReduceMax if op.largest else ops.ReduceMin, rows, [-1], keep_dims=True)
            is_beaten = b.apply(ops.Less() if op.largest else ops.Greater(), rows, best)
            chosen = b.reduce(ops.ReduceMin, b.select(is_beaten, 2.0**24, places), [-1], keep_dims=True)
        elif count(size for size in (*x.shape, x.shape[op.axis]) if isinstance(size, int)) <= _MOST_PAIRS:
            chosen = self._first(b, rows, places, k[0] if k else b.constant(1), op.largest)
        else:
            raise _lacking(m)
        indices = b.move_axis(b.convert(chosen, op.dtype), -1, op.axis)
        return [b.apply(ops.GatherElements(axis=op.axis), x, indices), indices] if k else [indices]

    def _first(self, b: Builder, rows: Port, places: Port, k: Port, largest: bool) -> Port:
        own, others = b.unsqueeze(rows, [-1]), b.unsqueeze(rows, [-2])
        is_earlier = b.apply(ops.Less(), places, b.unsqueeze(places, [1]))
        wins_tie = b.apply(ops.LogicalAnd(), b.apply(ops.Equal(), own, others), is_earlier)
        wins = b.apply(ops.LogicalOr(), b.apply(ops.Less() if largest else ops.Greater(), own, others), wins_tie)
        ranks = b.reduce(ops.ReduceSum, b.convert(wins, np.float32), [-1])
        wanted = b.unsqueeze(b.convert(b.range(0, b.convert(k, np.int64)), np.float32), [1])
        return b.reduce(
            ops.ReduceSum, b.select(b.apply(ops.Equal(), b.unsqueeze(ranks, [-2]), wanted), places, 0), [-1]
        )

    @staticmethod
    def example(b: RandomBuilder) -> Sequence[Port]:
        return b.apply_all(ops.TopK(axis=1), b.parameter("x", (2, 5)), 2)


class GatherNeighboursForSse41(_ForSse41):
    """On SSE4.1, OpenVINO has no linear resize, and a nearest one that is wrong."""

    pattern = p.op(ops.Interpolate, p.any("x"), p.any("target"), name="resized")

    def simpler(self, b: Builder, m: Match) -> Port:
        op, x = m.op("resized", ops.Interpolate), m.x
        sizes, target = b.convert(b.shape_of(x, op.axes), np.float32), b.convert(m.target, np.float32)
        counts = target if m.target.type.is_integer else b.apply(ops.Floor(), sizes * target)
        changes = b.elementwise(ops.Greater(), b.reduce(ops.ReduceSum, b.apply(ops.Abs(), counts - sizes)), 0)
        scales = counts / sizes if m.target.type.is_integer else b.select(changes, target, 1)
        for at, axis in enumerate(op.axes):
            size, length, scale = (b.gather(vector, at) for vector in (sizes, counts, scales))
            taps = self._taps(b, op, self._positions(b, op, size, length, scale))
            parts = []
            for cells, weights in taps:
                part = b.gather(x, b.convert(b.minimum(b.relu(cells), size - 1), np.int64), axis)
                parts.append(
                    part if weights is None else part * b.along_axis(b.convert(weights, x.dtype), axis, x.rank)
                )
            x = functools.reduce(b.add, parts)
        return x

    def _taps(self, b: Builder, op: ops.Interpolate, positions: Port) -> list[tuple[Port, Port | None]]:
        """The cells that each position reads, with their weights."""
        if op.mode == "nearest":
            kind = ops.Floor() if op.rounding in ("floor", "round_prefer_ceil") else ops.Ceiling()
            shift = {"round_prefer_floor": -0.5, "round_prefer_ceil": 0.5}.get(op.rounding, 0)
            return [(b.apply(kind, positions + shift), None)]
        first = b.apply(ops.Floor(), positions)
        past, a = positions - first, op.cube_coefficient
        if op.mode == "linear":
            return [(first, 1 - past), (first + 1, past)]
        near = [((a + 2) * distance - (a + 3)) * distance * distance + 1 for distance in (past, 1 - past)]
        far = [a * (((distance - 5) * distance + 8) * distance - 4) for distance in (1 + past, 2 - past)]
        return [(first - 1, far[0]), (first, near[0]), (first + 1, near[1]), (first + 2, far[1])]

    def _positions(self, b: Builder, op: ops.Interpolate, size: Port, length: Port, scale: Port) -> Port:
        at = b.convert(b.range(0, b.convert(length, np.int64)), np.float32)
        match op.coordinates:
            case "asymmetric":
                return at / scale
            case "align_corners":
                return at * (size - 1) / b.maximum(length - 1, 1)
            case "tf_half_pixel_for_nn":
                return (at + 0.5) / scale
            case "pytorch_half_pixel":
                return b.select(b.elementwise(ops.Equal(), length, 1), 0, (at + 0.5) / scale - 0.5)
        return (at + 0.5) / scale - 0.5

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.Interpolate(axes=(2, 3), mode="linear"), b.parameter("x", (1, 2, 3, 4)), [5, 6])


class WeighPixelsForSse41(_ForSse41):
    """OpenVINO has no RoiAlign and no ROIPooling for SSE4.1. A mean over bins is a product with weights for the rows
    and for the columns, and ROIPooling is a Loop. RoiAlign's maximum is refused."""

    pattern = p.op((ops.RoiAlign, ops.ROIPooling))

    def simpler(self, b: Builder, m: Match) -> Port:
        op = m.root.op
        if isinstance(op, ops.ROIPooling):
            return maxima_by_region(b, op, *m.root.inputs)
        if not isinstance(op, ops.RoiAlign) or op.mode != "avg":
            raise _lacking(m)
        x, boxes, samples = m.root.inputs
        left, top, right, bottom = b.split(b.unsqueeze(boxes * op.scale - (0.5 if op.aligned else 0), [2, 3]), 1, 4)
        rows = self._weights(b, op, top, bottom, op.size[0], b.size_of(x, 2))
        columns = self._weights(b, op, left, right, op.size[1], b.size_of(x, 3))
        return b.matmul(b.matmul(rows, b.gather(x, samples)), columns, transpose_b=True)

    def _weights(self, b: Builder, op: ops.RoiAlign, start: Port, end: Port, bins: int, size: Port) -> Port:
        """[box, 1, bin, pixel], by way of [box, sample, bin, pixel]."""
        step = (end - start if op.aligned else b.maximum(end - start, 1)) / bins
        taken = b.constant(op.sampling_ratio, step.dtype) if op.sampling_ratio else b.apply(ops.Ceiling(), step)
        most = b.convert(b.maximum(b.reduce(ops.ReduceMax, taken), 1), np.int64)
        sample = b.unsqueeze(b.convert(b.range(0, most), step.dtype), [1, 2])
        share, pixels = 1 / b.maximum(taken, 1), b.convert(size, step.dtype)
        at = start + step * ((sample + 0.5) * share + np.arange(bins)[:, None])
        distances = b.apply(ops.Abs(), b.minimum(b.relu(at), pixels - 1) - b.convert(b.range(0, size), step.dtype))
        is_outside = b.apply(ops.LogicalOr(), b.elementwise(ops.Less(), at, -1), b.apply(ops.Less(), pixels, at))
        is_unused = b.apply(ops.LogicalOr(), is_outside, b.apply(ops.LessEqual(), taken, sample))
        return b.reduce(ops.ReduceSum, b.select(is_unused, 0, b.relu(1 - distances) * share), [1], keep_dims=True)

    feed = (np.arange(16, dtype=np.float32).reshape(1, 1, 4, 4), [[0, 0.5, 3, 2]])

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.RoiAlign(size=(2, 2)), b.parameter("x", (1, 1, 4, 4)), b.parameter("boxes", (1, 4)), [0])


class MultiplyOutDFTForSse41(_ForSse41):
    """OpenVINO has no DFT of complex numbers for SSE4.1, so that is a product with sines and cosines."""

    pattern = p.op(ops.DFT, p.any("x"), p.any("length"), name="spectrum")

    def simpler(self, b: Builder, m: Match) -> Port | Skip:
        op, length = m.op("spectrum", ops.DFT), b.convert(m.length, np.int64)
        if op.real:
            return RUNS_RIGHT
        real, imaginary = (b.move_axis(part, op.axis, -1) for part in b.split(m.x, -1, 2))
        times = b.unsqueeze(b.range(0, b.size_of(m.x, op.axis)), [1])
        turns = b.convert(b.apply(ops.Mod(), times * b.range(0, length), length), m.x.dtype)
        count = b.convert(length, m.x.dtype)
        angles = turns / count * (math.tau if op.inverse else -math.tau)
        weights = b.convert(b.apply(ops.Less(), times, length), m.x.dtype) / (count if op.inverse else 1)
        cosines, sines = (b.apply(kind(), angles) * weights for kind in (ops.Cos, ops.Sin))
        parts = (
            b.matmul(real, cosines) - b.matmul(imaginary, sines),
            b.matmul(real, sines) + b.matmul(imaginary, cosines),
        )
        return b.concat([b.move_axis(part, -1, op.axis) for part in parts], -1)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.DFT(axis=0), b.parameter("x", (4, 2)), 6)


class FenceQuantizedWeightsForSse41(_ForSse41):
    """OpenVINO cannot multiply by 8-bit weights on SSE4.1, so a fence makes it widen them as it loads them."""

    stage = "finish"
    pattern = p.op((ops.MatMul, ops.Convolution))

    def simpler(self, b: Builder, m: Match) -> Port | Skip:
        return fence_operands(b, m.root, self._is_quantized)

    def _is_quantized(self, port: Port) -> bool:
        while isinstance(port.op, ops.Reshaping | ops.Transpose):
            port = port.node.inputs[0]
        return isinstance(port.op, ops.Dequantize) and port.node.inputs[0].constant is not None

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.matmul(b.parameter("x", (2, 5)), b.apply(ops.Dequantize(), np.ones((5, 3), np.int8), 0.5, np.int8(0)))
