"""Quantized values that OpenVINO gets wrong."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mo.plugin import Builder, Ints, Match, Node, Port, Skip, ops, p

from ...middle.cleanup import is_all
from ...middle.linear import ARITHMETIC
from .. import formulas
from .catalogue import MOVERS, PASSED_BY_TRANSPOSE, RUNS_RIGHT, Fencing, Workaround, fenced, readers, sources, stored

if TYPE_CHECKING:
    from mo.testing import RandomBuilder

# OpenVINO fuses a FakeQuantize into these, with its ranges along axis 1.
_FUSE_BY_CHANNEL = (ops.Window, ops.Reduce, ops.Interpolate, ops.MVN, ops.NormalizeL2)
# These pass a zero on, and those tell it from a tiny number.
_KEEP_ZERO = (
    *MOVERS, ops.Concat, ops.Split, ops.Gather, ops.Tile, ops.Pad, ops.Select, ops.Relu, ops.Abs, ops.Negative,
    ops.Maximum, ops.Minimum, ops.Clamp, ops.MaxPool, ops.ReduceMax, ops.ReduceMin, ops.Multiply, ops.Divide,
)  # fmt: skip
_TELL_ZERO = (ops.Comparison, ops.Sign, ops.Floor, ops.Ceiling, ops.NonZero, ops.Sqrt, ops.Log, ops.FloorMod)


def _snapped(b: Builder, x: Port, high: float | Sequence[object] = 4) -> Port:
    return b.elementwise(ops.FakeQuantize(levels=256), x, -4, high, -4, high)


def _tells_zero(node: Node) -> bool:
    if isinstance(node.op, ops.Power):
        return not is_all(node.inputs[1], 2)
    if isinstance(node.op, ops.Convert):
        return not node.output.type.is_float
    return isinstance(node.op, (*_TELL_ZERO, ops.FloorDivide))


class ExactZeroLevel(Workaround):
    """OpenVINO computes a level as `q * scale - zero * scale`, which is not quite 0 where it should be. Where that is
    compared, rounded or rooted, the level is counted from zero first, and scaled behind a fence."""

    stage = "lower"
    run_before = ("QuantizePairToFakeQuantize", "IntegerInputToFakeQuantize")
    pattern = p.op((ops.Dequantize, ops.FakeQuantize), name="levels")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, (x, *others) = m.root.op, m.root.inputs
        if x.constant is not None or not any(map(_tells_zero, readers(m.levels, _KEEP_ZERO))):
            return RUNS_RIGHT
        if isinstance(op, ops.FakeQuantize):
            found = formulas.scale_and_zero(others[2], others[3], op.levels)
            if found is None:
                return Skip("zero is none of its levels")
            scale, zero = found
            steps = b.elementwise(op, x, *others[:2], 0, op.levels - 1)
            return fenced(b, steps - zero) * scale
        return fenced(b, b.convert(fenced(b, x), others[0].dtype) - b.convert(others[1], others[0].dtype)) * others[0]

    feed = ([0, 0.01, 1],)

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
        if op.levels > 2 and self._takes_last_axis(x, m.snapped):
            allowed.add(x.rank - 1)
        if x.constant is not None and any(isinstance(node.op, ops.Reshaping) for node in m.snapped.readers):
            allowed.clear()
        if m.snapped.type.dims != x.type.dims or op.levels > 2**15 or not axes <= allowed:
            return formulas.fake_quantize(b, op, x, *limits)
        return RUNS_RIGHT

    def _takes_last_axis(self, x: Port, snapped: Port) -> bool:
        if x.constant is not None or x.type.static_shape is None or self.context.options.lacks_avx:
            return False
        # OpenVINO removes the movers that change nothing.
        passed = (ops.Elementwise, ops.Concat, *MOVERS)
        is_fused = any(isinstance(port.op, _FUSE_BY_CHANNEL) for port in sources(x, passed))
        return not is_fused and not any(isinstance(node.op, ops.Loop) for node in readers(snapped, passed))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        weights = b.reshape(_snapped(b, b.random(5, 3, 4, 3), [1, 2, 3]), [5, 3, 1, 12])
        return b.convolution(b.parameter("x", (1, 4, 8, 9)), b.transpose(weights, (3, 2, 0, 1)), groups=4)


class FenceScaledLevels(Fencing):
    """OpenVINO folds a factor into the FakeQuantize in front, where most kernels have ranges on axes 0 and 1 only.
    Behind a MatMul, they must not vary along the rows either."""

    retires = ("SpellOutQuantizedProduct", "FenceQuantizedProduct")
    pattern = p.op(
        (ops.Multiply, ops.Divide), p.op(ops.FakeQuantize, p.any("x"), ..., name="fenced"), p.const("factor")
    )

    def is_affected(self, b: Builder, m: Match) -> bool:
        later_sizes = b.to_rank(m.factor, m.root.output.rank).shape[2:]
        row_sizes = m.factor.shape[:-1] if isinstance(m.x.op, ops.MatMul) else ()
        return m.x.constant is None and not {*later_sizes, *row_sizes} <= {1}

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return _snapped(b, b.reduce(ops.ReduceMean, b.parameter("x", (2, 17, 5, 8)), [3])) * b.positive(5)


class FenceLevelsBeforeBroadcast(Fencing):
    """With dynamic sizes, OpenVINO fuses a Broadcast to more axes with the FakeQuantize in front, and lays the ranges
    along the wrong axis."""

    pattern = p.op(ops.Broadcast, p.op(ops.FakeQuantize, name="fenced"), p.any())

    def is_affected(self, b: Builder, m: Match) -> bool:
        has_vectors = any(port.type.size != 1 for port in m.fenced.node.inputs[1:])
        return has_vectors and m.root.output.rank > m.fenced.rank and m.fenced.type.static_shape is None

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x = b.parameter("x", (None, 3)) * b.parameter("y", (None, 3))
        return b.broadcast(_snapped(b, x, [[1, 2, 3]]), [2, 1, 1])


class FenceProductBeforeFakeQuantize(Fencing):
    """OpenVINO fuses a FakeQuantize into the MatMul in front, and fails if its ranges vary along the rows."""

    pattern = p.op(ops.FakeQuantize, p.any("fenced"), ...)

    def is_affected(self, b: Builder, m: Match) -> bool:
        follows_product = any(isinstance(port.op, ops.MatMul) for port in sources(m.fenced, (ops.Elementwise,)))
        return follows_product and any(not set(port.shape[:-1]) <= {1} for port in m.root.inputs[1:])

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return _snapped(b, b.matmul(b.parameter("x", (2, 3, 3)), b.parameter("y", (2, 3, 8))), [[2], [3], [4]])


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


class FenceScaleBeforeFakeQuantize(Fencing):
    """OpenVINO folds a scale or a shift for each channel wrongly into a FakeQuantize that has dynamic sizes
    or two levels, that follows a Clamp, or that a Concat reads."""

    pattern = p.op(ops.FakeQuantize, p.any("fenced"), ..., name="snapped")

    def is_affected(self, b: Builder, m: Match) -> bool:
        is_joined = any(isinstance(node.op, ops.Concat) for node in m.snapped.readers)
        is_plain = m.fenced.type.static_shape is not None and not is_joined and not isinstance(m.fenced.op, ops.Clamp)
        if is_plain and m.op("snapped", ops.FakeQuantize).levels > 2 and not self.context.options.lacks_avx:
            return False
        # OpenVINO removes these where the ranges do their work, and the movers that change nothing.
        found = sources(m.fenced, (ops.Relu, ops.Clamp, *MOVERS))
        return any(self._is_folded(port) for port in found if isinstance(port.op, ARITHMETIC))

    def _is_folded(self, port: Port) -> bool:
        x, factor = sorted(port.node.inputs, key=lambda operand: stored(operand) is not None)
        if stored(factor) is None or factor.type.size == 1 or self._takes_in(x, port, factor):
            return False
        sizes = (1,) * (port.rank - factor.rank) + factor.shape
        return factor.type.size in sizes[:2] or not all(isinstance(size, int) for size in port.shape[2:])

    def _takes_in(self, layer: Port, result: Port, factor: Port) -> bool:
        """Whether OpenVINO fuses the constant into the layer in front instead."""
        if len(layer.uses) > 1:
            return False
        if isinstance(layer.op, ops.MatMul):
            is_bias = isinstance(result.op, ops.Add) and factor.shape[-1] == factor.type.size
            return is_bias and result.rank == 2 and stored(layer.node.inputs[1]) is not None
        return isinstance(layer.op, ops.Convolution)

    @staticmethod
    def example(b: RandomBuilder) -> list[Port]:
        return [
            _snapped(b, b.parameter("x", (1, 8, None, None)) * b.positive(8, 1, 1)),
            _snapped(b, b.parameter("y", (None, 3, 4, 4)) + b.positive(1, 3, 1, 1)),
        ]


class FenceNegativeScaleBeforeFakeQuantize(Fencing):
    """OpenVINO folds a scale for each channel into a FakeQuantize, and loses the signs."""

    pattern = p.op(ops.FakeQuantize, p.any("fenced"), ...)

    def is_affected(self, b: Builder, m: Match) -> bool:
        found = list(sources(m.fenced, (ops.Add, ops.Subtract)))
        # OpenVINO may put a branch in the place of its If, and that may end with such a scale.
        if any(isinstance(port.op, ops.If) for port in found):
            return True
        scalings = [port.node for port in found if isinstance(port.op, ops.Multiply | ops.Divide)]
        factors = [port.constant for node in scalings for port in node.inputs if port.constant]
        return any(1 < factor.size == max(factor.shape) and (factor.numpy() < 0).any() for factor in factors)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        normalized = b.apply(ops.MVN(axes=(1,), epsilon=0.1), b.parameter("x", (4, 3)))
        return _snapped(b, normalized * [-0.6, 0.9, 1.5])


class FenceWeightsScaledByInput(Fencing):
    """OpenVINO takes the scales and zero points of weights for those of their outputs, whatever the axis."""

    pattern = p.op(ops.MatMul, p.any(), p.op(ops.Dequantize, name="fenced", shared=True), name="product")

    def is_affected(self, b: Builder, m: Match) -> bool:
        axis = -1 if m.op("product", ops.MatMul).transpose_b else -2
        return any(port.rank >= -axis and port.shape[axis] != 1 for port in m.fenced.node.inputs[1:])

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        weights = b.apply(ops.Dequantize(), np.ones((5, 3), np.int8), b.positive(5, 1), np.int8(0))
        return b.matmul(b.parameter("x", (2, 5)), weights)


def _varying_axes(weights: Port) -> list[set[int]]:
    """Those along which the scale varies, and those along which the zero point does."""
    parameters = weights.node.inputs[1:]
    return [{weights.rank + at for at, size in enumerate(x.shape, -x.rank) if size != 1} for x in parameters]


def _is_scaled_by(weights: Port, axes: set[int]) -> bool:
    """Whether the scale varies along just these axes or along none, and the zero point likewise or along none."""
    # An axis of size 1 is neither.
    axes = {axis for axis in axes if weights.shape[axis] != 1}
    scale, zero = _varying_axes(weights)
    return scale in (set(), axes) and zero in (set(), scale)


class FenceTableScaledByColumn(Fencing):
    """OpenVINO takes the scales and zero points of a quantized table for those of its rows, or of blocks of a row."""

    pattern = p.op(ops.Gather, p.any("fenced"), p.any())

    def is_affected(self, b: Builder, m: Match) -> bool:
        weights = m.fenced.node.inputs[0] if isinstance(m.fenced.op, ops.Reshaping) else m.fenced
        if not isinstance(weights.op, ops.Dequantize) or stored(weights) is None or weights.rank < 2:
            return False
        has_rows = weights.shape[0] == m.fenced.shape[0]
        return not has_rows or not _is_scaled_by(weights, set(range(weights.rank - 1)))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        table = b.apply(ops.Dequantize(), np.ones((5, 3), np.int8), b.positive(3), np.int8(0))
        return b.gather(table, b.parameter("ids", (2,), np.int32))


class FenceOddlyBlockedWeights(Fencing):
    """OpenVINO takes reshaped quantized weights for blocks of each output's inputs, with a scale for each block."""

    pattern = p.op(ops.MatMul, p.any(), p.op((ops.Reshape, ops.Transpose), name="fenced", shared=True), name="product")

    def is_affected(self, b: Builder, m: Match) -> bool:
        matrix, has_rows_of_outputs = m.fenced, m.op("product", ops.MatMul).transpose_b
        if isinstance(matrix.op, ops.Transpose):
            matrix, has_rows_of_outputs = matrix.node.inputs[0], not has_rows_of_outputs
        if not isinstance(matrix.op, ops.Reshape):
            return False
        weights = matrix.node.inputs[0]
        if not isinstance(weights.op, ops.Dequantize) or stored(weights) is None:
            return False
        if (weights.rank, matrix.rank) != (3, 2):
            return True
        outputs = 0 if has_rows_of_outputs else -1
        axes = {0, 1} if has_rows_of_outputs else {0, 2}
        return weights.shape[outputs] != matrix.shape[outputs] or not _is_scaled_by(weights, axes)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        weights = b.apply(ops.Dequantize(), np.ones((4, 2, 8), np.int8), b.positive(2, 1), np.int8(0))
        return b.matmul(b.parameter("x", (3, 16)), b.reshape(weights, [4, 16]), transpose_b=True)


def _bytes(b: Builder, *shape: int) -> Port:
    values = np.arange(np.prod(shape), dtype=np.int8).reshape(shape)
    return b.apply(ops.Dequantize(), values, 0.5, np.int8(0))


class FenceOddQuantizedProduct(Fencing):
    """OpenVINO fails on a product with quantized weights that have more axes than the data or than three, or on
    constant data."""

    _weights = p.op((ops.Dequantize, ops.FakeQuantize), p.const(), ..., name="fenced", shared=True)
    pattern = p.op(ops.MatMul, p.any("x"), _weights)

    def is_affected(self, b: Builder, m: Match) -> bool:
        operands = m.x.node.inputs if isinstance(m.x.op, ops.Dequantize) else [m.x]
        return m.fenced.rank > min(m.x.rank, 3) or all(port.constant for port in operands)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.matmul(b.parameter("x", (2, 5)), _bytes(b, 1, 5, 3))


class FenceQuantizedPointwise(Workaround):
    """OpenVINO takes any Transpose or Reshape beside a 1x1 convolution with quantized weights for a change of layout,
    when it makes a MatMul of them."""

    stage = "finish"

    def run(self, b: Builder) -> None:
        for layer in b.graph.nodes_of(ops.Convolution) if ops.Dequantize in b.graph.kinds else ():
            b.scope, (x, weights) = layer.name, layer.inputs
            if not isinstance(weights.op, ops.Dequantize) or weights.shape[2:] != (1, 1):
                continue
            # OpenVINO removes a Slice that keeps everything, and moves a FakeQuantize in front of a Transpose.
            source = x.node.inputs[0] if isinstance(x.op, ops.Slice | ops.FakeQuantize) else x
            # It also fails to make the MatMul if the Transpose reads one of several results.
            reads_a_part = isinstance(source.op, ops.Transpose) and len(source.node.inputs[0].node.outputs) > 1
            if reads_a_part or self._misleads(source.node, (0, 3, 1, 2)):
                b.graph.set_input(layer, 0, fenced(b, x))
            for reader in list(readers(layer.output, PASSED_BY_TRANSPOSE)):
                if self._misleads(reader, (0, 2, 3, 1)) or self._feeds_slopes(reader):
                    b.graph.set_input(reader, 0, fenced(b, reader.inputs[0]))

    def _feeds_slopes(self, node: Node) -> bool:
        """The MatMul would take the PRelu in, with its slopes along the wrong axis."""
        behind = readers(node.output, PASSED_BY_TRANSPOSE) if isinstance(node.op, ops.Transpose) else ()
        return any(isinstance(reader.op, ops.PRelu) for reader in behind)

    def _misleads(self, node: Node, order: Ints) -> bool:
        return isinstance(node.op, ops.Transpose | ops.Reshaping) and node.op != ops.Transpose(order=order)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.convolution(b.transpose(b.parameter("x", (2, 4, 6, 6)), (0, 2, 3, 1)), _bytes(b, 6, 6, 1, 1))
