"""The forms of suppression and of Fourier transforms that ONNX lacks."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mo.plugin import BackReplacementPattern, Builder, Match, Port, Skip, ops, p


def _overlaps(b: Builder, corners: Port, chosen: Port) -> Port:
    """The IoU [batch, classes, n] of the boxes [batch, n, 4] with each class's chosen one, [batch, classes, 1]."""
    low, high = b.split(b.unsqueeze(corners, [1]), 3, 2)
    best_low, best_high = b.split(b.gather(corners, chosen, 1, batch_dims=1), 3, 2)
    sides = b.relu(b.minimum(high, best_high) - b.maximum(low, best_low)), high - low, best_high - best_low
    shared, area, best_area = (b.reduce(ops.ReduceProd, side, [3]) for side in sides)
    return b.select(b.elementwise(ops.Greater(), shared, 0), shared / (area + best_area - shared), 0)


class SoftSuppressionToLoop(BackReplacementPattern):
    """Soft NonMaxSuppression -> a Loop that chooses one box for every class in each round."""

    pattern = p.op(ops.NonMaxSuppression, name="rows")

    def rewrite(self, b: Builder, m: Match) -> Sequence[Port] | Skip:
        op, (boxes, scores, limit, _, floor) = m.op("rows", ops.NonMaxSuppression), m.root.inputs
        if not op.sigma:
            return Skip("ONNX has hard suppression")
        # One more box, which is never chosen, keeps the rounds and the axes from being empty.
        first, second = b.split(b.pad(boxes, [0, 0, 0], [0, 1, 0]), 2, 2)
        scores = b.pad(scores, [0, 0, 0], [0, 0, 1], -np.inf)
        if op.centred:
            first, second = first - second / 2, first + second / 2
        corners = b.concat([b.minimum(first, second), b.maximum(first, second)], 2)
        count, limit, floor = b.size_of(scores, 2), b.convert(limit, np.int64), b.convert(floor, scores.dtype)

        def choose(iteration: Port, state: Sequence[Port]) -> tuple[Port, Sequence[Port], Sequence[Port]]:
            left = b.select(b.apply(ops.Greater(), state[0], floor), state[0], -np.inf)
            best = b.apply(ops.ArgMax(axis=2), left)
            score = b.select(b.apply(ops.Less(), iteration, limit), b.reduce(ops.ReduceMax, left, [2]), -np.inf)
            ratios = _overlaps(b, corners, best)
            decayed = left * b.apply(ops.Exp(), ratios * ratios * (-0.5 / op.sigma))
            again = b.reduce(ops.ReduceAny, b.apply(ops.Greater(), score, floor))
            rest = b.select(b.apply(ops.Equal(), b.range(0, count), best), -np.inf, decayed)
            return again, [rest], [b.squeeze(best, [2]), score]

        chosen, kept = (b.move_axis(port, 0, 2) for port in b.loop(count, True, [scores], choose)[1:])
        places = b.transpose(b.apply(ops.NonZero(), b.apply(ops.Greater(), kept, floor)), (1, 0))
        box = b.unsqueeze(b.apply(ops.GatherND(), chosen, places), [1])
        return b.concat([b.gather(places, [0, 1], 1), box], 1), b.apply(ops.GatherND(), kept, places)


class BoundSuppressionOverlap(BackReplacementPattern):
    """ONNX Runtime rejects an IoU threshold above 1, which suppresses as little as 1 does."""

    stage = "finish"

    def run(self, b: Builder) -> None:
        for node in b.graph.nodes_of(ops.NonMaxSuppression):
            b.scope = node.name
            b.graph.set_input(node, 3, b.minimum(node.inputs[3], 1))


class MirrorHalfSpectrum(BackReplacementPattern):
    """The inverse of a one-sided DFT -> the real part of the inverse of the whole spectrum."""

    pattern = p.op(ops.DFT, p.any("x"), p.any("length"), name="signal")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, length = m.op("signal", ops.DFT), b.convert(m.length, np.int64)
        if not (op.real and op.inverse):
            return Skip("ONNX has this form")
        steps = b.range(0, length)
        bins = b.minimum(steps, length - steps)
        # Bins that the spectrum lacks read a zero behind its end.
        padded = b.pad(m.x, [0] * m.x.rank, [int(axis == op.axis) for axis in range(m.x.rank)])
        whole = b.gather(padded, b.minimum(bins, b.size_of(m.x, op.axis)), op.axis)
        is_own = b.along_axis(b.apply(ops.Equal(), bins, steps), op.axis, m.x.rank)
        signs = b.select(is_own, b.constant(1, m.x.dtype), [1, -1])
        return b.gather(b.apply(op.replace(real=False), whole * signs, length), 0, -1)


class WidenHalfDFT(BackReplacementPattern):
    """ONNX Runtime has no DFT of float16."""

    pattern = p.op(ops.DFT, p.any("x"), p.any("length"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if m.x.dtype != np.float16:
            return Skip("the signal is wide enough")
        return b.convert(b.apply(m.root.op, b.convert(m.x, np.float32), m.length), np.float16)
