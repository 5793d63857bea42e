"""Rewrites what op sets 11 and 12 lack."""

from __future__ import annotations

import numpy as np

from mo.plugin import BackReplacementPattern, Builder, Match, Port, Skip, ops, p

_NATIVE = Skip("the op set has this form")


class SoftmaxOnLastAxis(BackReplacementPattern):
    """Softmax or LogSoftmax on an inner axis -> the same between Transposes, since before op set 13 it spans all the
    axes from there on."""

    stage = "finish"
    pattern = p.op((ops.Softmax, ops.LogSoftmax), p.any("x"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.root.op
        assert isinstance(op, ops.Softmax | ops.LogSoftmax)
        if self.context.options.opset >= 13 or op.axis == m.x.rank - 1:
            return _NATIVE
        last = b.apply(op.replace(axis=m.x.rank - 1), b.move_axis(m.x, op.axis, -1))
        return b.move_axis(last, -1, op.axis)


class ExpandForOpset11(BackReplacementPattern):
    """<=, >=, the Minimum or Maximum of integers and a batched GatherND -> the simpler ops that op set 11 has."""

    stage = "finish"
    pattern = p.op((ops.LessEqual, ops.GreaterEqual, ops.Minimum, ops.Maximum, ops.GatherND))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if self.context.options.opset >= 12:
            return _NATIVE
        x, y = m.root.inputs
        match op := m.root.op:
            case ops.LessEqual() | ops.GreaterEqual():
                strictly = ops.Less() if isinstance(op, ops.LessEqual) else ops.Greater()
                return b.apply(ops.LogicalOr(), b.apply(strictly, x, y), b.apply(ops.Equal(), x, y))
            case ops.Minimum() | ops.Maximum() if not x.type.is_float:
                return b.select(b.apply(ops.Less() if isinstance(op, ops.Minimum) else ops.Greater(), x, y), x, y)
            case ops.GatherND() if op.batch_dims:
                return b.apply(ops.GatherND(), x, _with_samples(b, y, op.batch_dims))
        return _NATIVE


def _with_samples(b: Builder, indices: Port, batch_dims: int) -> Port:
    """Each index, led by its own position on the batch axes."""
    shape = b.vector([b.shape_of(indices, range(indices.rank - 1)), 1])
    lines = [b.along_axis(b.range(0, b.size_of(indices, axis)), axis, indices.rank) for axis in range(batch_dims)]
    return b.concat([*(b.broadcast(line, shape) for line in lines), b.convert(indices, np.int64)], -1)
