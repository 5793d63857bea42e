"""Brings constant scales and shifts into one form, x * scale + shift, and merges chains of them."""

from __future__ import annotations

import numpy as np

from mo.plugin import Builder, Match, MiddleReplacementPattern, Node, Port, Skip, ops, p

_STEPS = (ops.Floor, ops.Ceiling, ops.Round, ops.Comparison, ops.Sign, ops.FloorDivide, ops.FloorMod, ops.Mod)
ARITHMETIC = (ops.Add, ops.Subtract, ops.Multiply, ops.Divide)
# Adding and then subtracting a number this large is a way to round, not a shift.
_LARGEST_SHIFT = 2**16
# A term up to this size is rounded by less than 1e-5, which is taken to be noise in values of about 1.
LARGEST_TERM = 64
LAYERS = (ops.Convolution, ops.ConvolutionTranspose, ops.MatMul)
_CANCELS = Skip("a large shift may cancel most of the value, which only works in the source's order")
_CHANGES_ROUNDING = Skip("the result is rounded or compared, so the last bit matters")
_OUT_OF_RANGE = Skip("the constants are not floats, are too large, or would overflow or vanish")


def feeds_step(port: Port) -> bool:
    """Whether a discontinuous op reads `port`, directly or behind a little more arithmetic."""
    level = {port}
    for _ in range(4):
        uses = [use for one in level for use in one.uses]
        if any(_is_step(node, position) for node, position in uses):
            return True
        level = {node.output for node, _ in uses if isinstance(node.op, ARITHMETIC)}
    return False


def _is_step(node: Node, position: int) -> bool:
    if isinstance(node.op, ops.Convert):
        return node.output.type.is_integer
    return position == 1 if isinstance(node.op, ops.Quantize) else isinstance(node.op, _STEPS)


def magnitude(constant: Port) -> float:
    """The largest absolute value of a float constant; infinite for one that holds NaN or is no float."""
    if constant.constant is None or not constant.type.is_float:
        return np.inf
    tensor, known = constant.constant, constant.type.value
    largest = 0.0
    for block in map(tensor.read, tensor.blocks()) if known is None else [known]:
        size = float(np.maximum.reduce(np.abs(block), None, initial=0))
        largest = max(largest, size) if size == size else np.inf
    return largest


def is_tame(factor: Port) -> bool:
    """Whether products with this constant stay far from the limits of its type."""
    limit = 2.0**6 if factor.dtype.itemsize < 4 else 2.0**40
    return 1 / limit < magnitude(factor) < limit


def cancels(x: Port, term: float) -> bool:
    """Whether it may cost accuracy to move the rounding of `x + shift`, where the shift comes to be as large as `term`.

    The result of a layer is a long sum, whose own error is no smaller.
    """
    return term > LARGEST_TERM and not isinstance(x.op, LAYERS)


def _combines(first: Port, second: Port) -> bool:
    """Whether the two broadcast to no more elements than the larger has."""
    shapes = [port.type.static_shape or () for port in (first, second)]
    try:
        return bool(np.prod(np.broadcast_shapes(*shapes)) <= max(np.prod(shape) for shape in shapes))
    except ValueError:
        return False


class BatchNormToMulAdd(MiddleReplacementPattern):
    """BatchNorm(x) -> x * scale + shift, or (x - mean) * scale + shift if the mean is far larger than the spread."""

    stage = "canonicalize"
    pattern = p.op(ops.BatchNorm, name="norm")

    def rewrite(self, b: Builder, m: Match) -> Port:
        op, (x, gamma, beta, mean, variance) = m.op("norm", ops.BatchNorm), m.root.inputs
        scale = gamma / b.sqrt(variance + op.epsilon)
        offset = mean * scale
        if offset.constant and cancels(x, magnitude(offset)):
            x = x - b.along_axis(mean, op.axis, x.rank)
        else:
            beta = beta - offset
        return x * b.along_axis(scale, op.axis, x.rank) + b.along_axis(beta, op.axis, x.rank)


class SubtractToAdd(MiddleReplacementPattern):
    """x - c -> x + -c."""

    stage = "simplify"
    pattern = p.op(ops.Subtract, p.any("x"), p.const("c"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        return m.x + -m.c if m.c.type.is_float else Skip("the operands are not floats")


class DivideToMultiply(MiddleReplacementPattern):
    """x / c -> x * (1 / c)."""

    stage = "simplify"
    pattern = p.op(ops.Divide, p.any("x"), p.const("c"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if not is_tame(m.c) or not is_tame(inverse := 1 / m.c):
            return _OUT_OF_RANGE
        return _CHANGES_ROUNDING if feeds_step(m.root.output) else m.x * inverse


class MergeScales(MiddleReplacementPattern):
    """x * a * b -> x * (a * b)."""

    stage = "simplify"
    pattern = p.op(ops.Multiply, p.op(ops.Multiply, p.any("x"), p.const("a")), p.const("b"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if not (is_tame(m.a) and is_tame(m.b) and _combines(m.a, m.b) and is_tame(both := m.a * m.b)):
            return _OUT_OF_RANGE
        return _CHANGES_ROUNDING if feeds_step(m.root.output) else m.x * both


class MergeShifts(MiddleReplacementPattern):
    """x + a + b -> x + (a + b)."""

    stage = "simplify"
    pattern = p.op(ops.Add, p.op(ops.Add, p.any("x"), p.const("a")), p.const("b"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if max(magnitude(m.a), magnitude(m.b)) > _LARGEST_SHIFT or m.a.dtype.itemsize < 4 or not _combines(m.a, m.b):
            return _OUT_OF_RANGE
        if cancels(m.x, magnitude(m.a)):
            return _CANCELS
        return _CHANGES_ROUNDING if feeds_step(m.root.output) else m.x + (m.a + m.b)


class ScaleBeforeShift(MiddleReplacementPattern):
    """(x + shift) * scale -> x * scale + shift * scale, where whatever makes x can then take in the scale."""

    stage = "simplify"
    _absorbing = p.op((ops.Multiply, *LAYERS), p.any(), p.const(), name="x")
    pattern = p.op(ops.Multiply, p.op(ops.Add, _absorbing, p.const("shift")), p.const("scale"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if magnitude(m.shift) > _LARGEST_SHIFT or not is_tame(m.scale) or not _combines(m.shift, m.scale):
            return _OUT_OF_RANGE
        shift = m.shift * m.scale
        if cancels(m.x, magnitude(shift)):
            return _CANCELS
        return _CHANGES_ROUNDING if feeds_step(m.root.output) else m.x * m.scale + shift


class MinMaxToClamp(MiddleReplacementPattern):
    """min(max(x, low), high) in either order, or min(relu(x), high) -> Clamp(x)."""

    stage = ("canonicalize", "simplify")
    pattern = p.either(
        p.op(ops.Minimum, p.op(ops.Maximum, p.any("x"), p.const("low")), p.const("high")),
        p.op(ops.Maximum, p.op(ops.Minimum, p.any("x"), p.const("high")), p.const("low")),
        p.op(ops.Minimum, p.op(ops.Relu, p.any("x")), p.const("high")),
    )

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        bounds = [m.get("low") or b.constant(0.0), m.high]
        if not m.x.type.is_float or any(port.type.size != 1 or port.rank > m.x.rank for port in bounds):
            return Skip("the bounds are not single floats")
        low, high = (b.known(port, "a bound").item() for port in bounds)
        return b.clamp(m.x, low, high) if low <= high else Skip("the range is empty")
