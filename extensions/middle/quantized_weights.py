"""Keeps quantized weights as integers that are dequantized right in front of their layer."""

from __future__ import annotations

import numpy as np

from mo.plugin import Builder, Match, MiddleReplacementPattern, Port, Skip, ops, p

from .tied_weights import is_tied

_STAGES = ("canonicalize", "layout", "simplify")
_QUANTIZED = p.op((ops.Dequantize, ops.FakeQuantize), name="weights", shared=True)
_NOT_WEIGHTS = Skip("the quantized value is not constant")


def _constant_operands(port: Port) -> list[Port] | None:
    operands = port.node.inputs
    return operands if all(x.constant for x in operands) and operands[0].shape == port.shape else None


class TransposeQuantizedWeights(MiddleReplacementPattern):
    """Transpose(Dequantize(q, scale, zero)) -> Dequantize of the transposed constants."""

    stage = _STAGES
    pattern = p.op(ops.Transpose, _QUANTIZED, name="moved")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        order, operands = m.op("moved", ops.Transpose).order, _constant_operands(m.weights)
        if operands is None:
            return _NOT_WEIGHTS
        if is_tied(operands[0], self.context, m.weights):
            return Skip("the weights are large and shared")
        return b.apply(m.weights.op, *(b.transpose(b.to_rank(x, len(order)), order) if x.rank else x for x in operands))


class ReshapeQuantizedWeights(MiddleReplacementPattern):
    """Reshape(Dequantize(q, scale, zero)) -> Dequantize of the reshaped constants, if the scales stay on one axis."""

    stage = _STAGES
    pattern = p.either(p.op((ops.Squeeze, ops.Unsqueeze), _QUANTIZED), p.op(ops.Reshape, _QUANTIZED, p.const()))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        operands, old, new = _constant_operands(m.weights), m.weights.type.static_shape, m.root.output.type.static_shape
        if operands is None or old is None or new is None:
            return _NOT_WEIGHTS
        reshaped = [b.reshape(operands[0], new)]
        for x in operands[1:]:
            if x.type.size == 1:
                reshaped.append(b.scalar(x))
                continue
            sizes = (1,) * (len(old) - x.rank) + x.shape
            axis = next(axis for axis, size in enumerate(sizes) if size != 1)
            same = [
                at for at, size in enumerate(new) if size == x.type.size and np.prod(new[:at]) == np.prod(old[:axis])
            ]
            if sizes[axis] != x.type.size or not same:
                return Skip("the axis of the scales is split or merged")
            reshaped.append(b.along_axis(b.reshape(x, [-1]), same[0], len(new)))
        return b.apply(m.weights.op, *reshaped)
