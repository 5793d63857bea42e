"""Forms that OpenCV 5 takes for a common activation, since it looks at their ops but not at all their operands."""

from __future__ import annotations

import numpy as np

from mo.plugin import (
    Array,
    BackReplacementPattern,
    Builder,
    Match,
    OnnxWriter,
    Op,
    Port,
    Skip,
    TensorType,
    Value,
    emitter,
    ops,
    p,
)


class Identity(Op):
    """Breaks up a pattern, and costs nothing when the model runs."""

    def infer(self, x: TensorType) -> TensorType:
        return x.plain()

    def evaluate(self, x: Array) -> Array:
        return x


@emitter("onnx", Identity)
def identity(w: OnnxWriter, op: Identity, x: Port) -> Value:
    return w.op("Identity", x)


_SHIFTED = p.op(
    ops.Subtract, p.any("x"), p.op(ops.ReduceMax, p.any("source"), shared=True), name="shifted", shared=True
)
_TOTAL = p.op(ops.ReduceSum, p.op(ops.Exp, _SHIFTED, name="powers", shared=True), name="total", shared=True)


class MarkFalseSoftplus(BackReplacementPattern):
    """Log(Exp(x) + y) -> Log(Identity(Exp(x) + y)), or OpenCV takes y for 1."""

    stage = "finish"
    pattern = p.op(ops.Log, p.op(ops.Add, p.op(ops.Exp, shared=True), p.any(), name="sum", shared=True))

    def rewrite(self, b: Builder, m: Match) -> Port:
        return b.apply(ops.Log(), b.apply(Identity(), m.sum))


class MarkFalseMish(BackReplacementPattern):
    """y * Tanh(SoftPlus(x)) -> y * Identity(Tanh(SoftPlus(x))), or OpenCV takes y for x."""

    stage = "finish"
    _gate = p.op(ops.Tanh, p.op(ops.SoftPlus, p.any("x"), shared=True), name="gate", shared=True)
    pattern = p.op(ops.Multiply, p.any("y"), _gate)

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        return Skip("it is a Mish") if m.y is m.x else m.y * b.apply(Identity(), m.gate)


class MarkFalseSoftmax(BackReplacementPattern):
    """y / ReduceSum(Exp(x - ReduceMax(z))) -> y / Identity(the sum), or OpenCV takes it for the Softmax of x."""

    stage = "finish"
    pattern = p.op(ops.Divide, p.any("y"), _TOTAL)

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if m.y is m.powers and _reduces_one_axis_of_x(m):
            return Skip("it is a Softmax")
        return b.apply(m.root.op, m.y, b.apply(Identity(), m.total))


class MarkFalseLogSoftmax(BackReplacementPattern):
    """y - Log(ReduceSum(Exp(x - ReduceMax(z)))) -> y - Identity(the Log), or OpenCV takes it for LogSoftmax of x."""

    stage = "finish"
    pattern = p.op(ops.Subtract, p.any("y"), p.op(ops.Log, _TOTAL, name="logarithm", shared=True))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if m.y is m.shifted and _reduces_one_axis_of_x(m):
            return Skip("it is a LogSoftmax")
        return m.y - b.apply(Identity(), m.logarithm)


def _reduces_one_axis_of_x(m: Match) -> bool:
    total, peak = m.op("total", ops.Reduce), m.shifted.node.inputs[1].op
    return m.source is m.x and len(total.axes) == 1 and total.keep_dims and peak.attributes == total.attributes


class RepeatSlopeOverChannels(BackReplacementPattern):
    """PRelu whose slope varies along one later axis -> that slope for each channel, or OpenCV applies it to axis 1."""

    stage = "finish"
    pattern = p.op(ops.PRelu, p.any("x"), p.const("slope"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        slope = b.known(b.to_rank(m.slope, m.x.rank), "the slope")
        varying = [axis for axis, size in enumerate(slope.shape) if size != 1]
        if len(varying) != 1 or varying[0] < 2:
            return Skip("the slope is no vector along a later axis")
        channels = m.x.shape[1]
        if not isinstance(channels, int) or channels < 2:
            return Skip("there is no fixed number of channels to repeat it over")
        return b.apply(ops.PRelu(), m.x, np.repeat(slope, channels, 1))
