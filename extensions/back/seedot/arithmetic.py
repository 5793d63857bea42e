"""Spells maths with what Athos gets right: sums, products, ReLU and the sigmoid."""

from __future__ import annotations

import functools
import math

import numpy as np

from mo.plugin import BackReplacementPattern, Builder, ChannelsLast, Match, Port, Skip, ops, p

from .. import formulas
from .pools import pooled_along
from .refusals import fixed_shape

_NOT_REAL = Skip("the operands are integers")


class SpellOutForFixedPoint(BackReplacementPattern):
    """tanh, clamps, leaky ReLU, max, min, small powers and division by a constant -> their formulas."""

    stage = "legalize"
    pattern = p.op(ops.Elementwise, name="result")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, x, y = m.root.op, m.root.inputs[0], m.root.inputs[-1]
        if not x.type.is_float:
            return _NOT_REAL
        match op:
            case ops.Tanh():
                half = b.apply(ops.Sigmoid(), x + x)
                return half + half - 1
            case ops.Clamp():
                return self._clamped(b, x, op.low, op.high)
            case ops.HSigmoid():
                return b.clamp(x + 3, 0, 6) / 6
            case ops.PRelu():
                positive = b.relu(x)
                return positive + y * (x - positive)
            case ops.Abs():
                positive = b.relu(x)
                return positive + (positive - x)
            case ops.Maximum():
                return y + b.relu(x - y)
            case ops.Minimum():
                return x - b.relu(x - y)
            case ops.Divide() if y.constant:
                return x * (1 / y)
            case ops.Power() if y.type.size == 1 and y.rank <= x.rank and y.type.known in (2, 3, 4):
                return functools.reduce(b.multiply, [x] * b.known_int(y, "the exponent"))
            case ops.Swish() | ops.HSwish() | ops.SquaredDifference() | ops.Gelu(approximate=True):
                return formulas.elementwise(b, op, *m.root.inputs)
        return Skip("Athos has the op, or no formula is exact")

    def _clamped(self, b: Builder, x: Port, low: float, high: float) -> Port:
        """A bound that no number of the ring reaches is left out."""
        reach = 2.0 ** (self.context.options.seedot_bits - 1 - self.context.options.seedot_scale)
        above = x if low <= -reach else b.relu(x - low) + low
        return above if high >= reach else above - b.relu(x - high)


class SplitSmallFactor(BackReplacementPattern):
    """x * c -> x * (c * 2 ** k) * 2 ** -k, where rounding to the scale would leave c few digits, as it does 1 / 255."""

    stage = "finish"
    pattern = p.op(ops.Multiply, p.any("x"), p.const("factor"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        scale, factor = self.context.options.seedot_scale, m.factor.type.known
        if factor is None or not m.factor.type.is_float or not 0 < (largest := np.abs(factor).max()) < 1 / 16:
            return Skip("the factor is not small")
        shift, steps = min(-math.frexp(largest)[1], scale), np.ldexp(factor.astype(np.float64), scale)
        if np.array_equal(steps, np.rint(steps)) or largest * 2**shift < 1 / 16:
            return Skip("the factor is exact at this scale, or beyond help")
        return m.x * (m.factor * 2.0**shift) * 2.0**-shift


class PlainMatMul(BackReplacementPattern):
    """MatMul -> one without flags, whose second operand is one matrix."""

    stage = "legalize"
    pattern = p.op(ops.MatMul, p.any("x"), p.any("y"), name="product")
    run_after = ("FlattenChannelsLast",)

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, shape = m.op("product", ops.MatMul), fixed_shape(m.product)
        if op == ops.MatMul() and m.y.rank == 2:
            return Skip("it is plain")
        x = _swapped(b, m.x) if op.transpose_a else m.x
        if m.y.rank == 1:
            y = b.unsqueeze(m.y, [1])
        else:
            y = _swapped(b, m.y) if op.transpose_b else m.y
        if math.prod(fixed_shape(y)[:-2]) == 1:
            return b.reshape(b.matmul(x, b.reshape(y, fixed_shape(y)[-2:])), shape)
        if x.constant is None or math.prod(fixed_shape(x)[:-2]) > 1:
            return Skip("neither side is one matrix")
        columns = b.matmul(_swapped(b, y), _swapped(b, b.reshape(x, [-1, fixed_shape(x)[-1]])))
        return b.reshape(_swapped(b, columns), shape)


def _swapped(b: Builder, x: Port) -> Port:
    return b.move_axis(x, -1, -2) if x.rank > 1 else x


class ReduceLastAxes(BackReplacementPattern):
    """Athos's Reduce is wrong over inner axes. A mean or a maximum -> a pool, and a sum -> one behind a Transpose."""

    stage = "legalize"
    pattern = p.op((ops.ReduceSum, ops.ReduceMean, ops.ReduceMax, ops.ReduceMin), p.any("x"), name="reduced")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, x, shape = m.op("reduced", ops.Reduce), m.x, fixed_shape(m.x)
        axes, others = op.axes, [axis for axis in range(x.rank) if axis not in op.axes]
        if not x.type.is_float:
            return _NOT_REAL
        if isinstance(op, ops.ReduceMin):
            return -b.reduce(ops.ReduceMax, -x, axes, keep_dims=op.keep_dims)
        if axes[0] == len(others) and not isinstance(op, ops.ReduceMax):
            return Skip("it reduces the last axes")
        kind = ops.MaxPool if isinstance(op, ops.ReduceMax) else ops.AvgPool
        if isinstance(op, ops.ReduceSum) or axes[-1] - axes[0] >= len(axes):
            y = b.reduce(type(op), b.transpose(x, (*others, *axes)), range(len(others), x.rank))
        elif (x.rank, axes) == (4, (1, 2)):
            window = kind(kernel=shape[1:3], strides=(1, 1), dilations=(1, 1), pads_begin=(0, 0), pads_end=(0, 0))
            y = b.apply(ChannelsLast(window=window), x)
        else:
            count = math.prod(shape[axis] for axis in axes)
            y = pooled_along(b, kind, b.reshape(x, [math.prod(shape[: axes[0]]), count, -1]), 1, count)
        return b.reshape(y, fixed_shape(m.reduced))


class PlainArgMax(BackReplacementPattern):
    """ArgMax -> that of the largest value along the last axis. A Softmax on that axis cannot change it."""

    stage = "legalize"
    pattern = p.op(ops.ArgMax, p.any("x"), name="found")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, x = m.op("found", ops.ArgMax), m.x
        if isinstance(x.op, ops.Softmax | ops.LogSoftmax) and x.op.axis == op.axis:
            return b.apply(op, x.node.inputs[0])
        if not x.type.is_float or (op.largest and op.axis == x.rank - 1):
            return Skip("it is plain, or of integers")
        rows = b.move_axis(x if op.largest else -x, op.axis, -1)
        return b.reshape(b.apply(op.replace(axis=x.rank - 1, largest=True), rows), fixed_shape(m.found))
