"""Where OpenVINO's floating-point arithmetic departs from IEEE's or from the op's definition."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mo.plugin import Builder, Match, Node, Op, Port, Skip, ops, p

from .catalogue import MOVERS, Correction, Workaround, nearby, readers, sources

if TYPE_CHECKING:
    from mo.testing import RandomBuilder

_FLOAT32_MAX = float(np.finfo(np.float32).max)
# Below this, three terms of a series give SoftPlus to six digits. Above it OpenVINO does.
_SOFTPLUS_TAIL = -4


def _is_infinite(b: Builder, x: Port) -> Port:
    return b.elementwise(ops.Equal(), b.apply(ops.Abs(), x), np.inf)


class PredicatesToComparisons(Workaround):
    """Without AVX-512, OpenVINO's fused kernels overwrite the value that IsNaN, IsInf or IsFinite reads."""

    isa = "AVX2"
    pattern = p.op((ops.IsNaN, ops.IsInf, ops.IsFinite), p.any("x"))

    def rewrite(self, b: Builder, m: Match) -> Port:
        match m.root.op:
            case ops.IsNaN():
                return b.apply(ops.NotEqual(), m.x, m.x)
            case ops.IsInf():
                return _is_infinite(b, m.x)
        return b.elementwise(ops.Less(), b.apply(ops.Abs(), m.x), np.inf)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        value = b.parameter("x", (3, 5)) / b.parameter("y", (3, 5))
        return b.select(b.apply(ops.IsNaN(), value), 0, value)


def _holds_infinity(port: Port) -> bool:
    return port.constant is not None and port.type.known is not None and bool(np.isinf(port.type.known).any())


def extreme_with_infinity(b: Builder, op: Op, x: Port) -> Port:
    start = -np.inf if isinstance(op, ops.ReduceMax) else np.inf
    is_counted = b.convert(b.elementwise(ops.NotEqual(), x, start), x.dtype)
    count = b.apply(ops.ReduceSum(**op.attributes), is_counted)
    return b.select(b.elementwise(ops.Equal(), count, 0), start, b.apply(op, x))


class InfiniteExtremes(Correction):
    """OpenVINO's ReduceMax and ReduceMin start from the largest finite number, so they never give an infinity.

    That is put right where the graph shows it to matter: around a mask of infinities, or on an empty tensor.
    """

    pattern = p.op((ops.ReduceMax, ops.ReduceMin))

    def corrected(self, b: Builder, node: Node) -> Port | None:
        (x,) = node.inputs
        if not x.type.is_float or not self._matters(x, node.output):
            return None
        return extreme_with_infinity(b, node.op, x)

    def _matters(self, x: Port, extreme: Port) -> bool:
        ports = [x]
        if not _only_shifts_exponents(extreme):
            tests = [node for node in readers(extreme, (*MOVERS, ops.Abs)) if isinstance(node.op, ops.Comparison)]
            ports += [port for node in tests for port in node.inputs]
        through = (*MOVERS, ops.Select, ops.Add, ops.Convert)
        if any(_holds_infinity(found) for port in ports for found in sources(port, through)):
            return True
        return any(0 in (port.type.dims or ()) for port in nearby(x, lambda one: one.node.inputs[:1]))

    feed = ([[1, 2], [-1, -2]],)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x = b.parameter("x", (2, 2))
        return b.reduce(ops.ReduceMax, b.select(b.elementwise(ops.Less(), x, 0), -np.inf, x), [1])


def _only_shifts_exponents(extreme: Port) -> bool:
    """Whether a Select guards it on its way into Exp, as in log-sum-exp, where any finite stand-in does as well."""
    guards = [node for node in extreme.readers if isinstance(node.op, ops.Select)]
    return any(isinstance(node.op, ops.Exp) for guard in guards for node in readers(guard.output, (ops.Subtract,)))


class InfiniteDivisor(Correction):
    """OpenVINO's remainder of a finite number by infinity is NaN."""

    pattern = p.op((ops.Mod, ops.FloorMod))

    def corrected(self, b: Builder, node: Node) -> Port | None:
        x, divisor = node.inputs
        if not x.type.is_float or (divisor.constant is not None and not _holds_infinity(divisor)):
            return None
        rest = x
        if isinstance(node.op, ops.FloorMod):
            rest = b.select(b.elementwise(ops.Less(), x * divisor, 0), divisor, x)
        is_whole = b.apply(ops.LogicalAnd(), _is_infinite(b, divisor), b.apply(ops.IsFinite(), x))
        return b.select(is_whole, rest, b.apply(node.op, x, divisor))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.elementwise(ops.Mod(), b.parameter("x", (2,)), [np.inf, 2])


class InfiniteDoubles(Correction):
    """OpenVINO reads a float64 input as float32 and clamps it, so a cast to float32 would lose its infinities."""

    pattern = p.op(ops.Convert)

    def corrected(self, b: Builder, node: Node) -> Port | None:
        (x,) = node.inputs
        if node.output.dtype != np.float32 or x.dtype != np.float64 or not isinstance(x.op, ops.Parameter):
            return None
        result = b.apply(node.op, x)
        return b.select(b.elementwise(ops.Equal(), b.apply(ops.Abs(), result), _FLOAT32_MAX), result * 2, result)

    feed = ([1, np.inf],)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.convert(b.parameter("x", (2,), np.float64), np.float32)


def rounded_to_half(b: Builder, wide: Port) -> Port:
    x = b.convert(wide, np.float32)
    # Veltkamp's splitting, which drops 13 bits. The product is exact, so fusing it with the sum changes nothing.
    spread = x * 2.0**13 + x
    normal, subnormal = spread - (spread - x), b.apply(ops.Round(), x * 2.0**24) * 2.0**-24
    size = b.apply(ops.Abs(), x)
    rounded = b.select(b.elementwise(ops.Less(), size, 2.0**-14), subnormal, normal)
    return b.convert(b.select(b.elementwise(ops.Less(), size, 65520), rounded, x * np.inf), np.float16)


class RoundToHalf(Correction):
    """OpenVINO computes float16 in float32, so a cast to float16 and back would not round."""

    pattern = p.op(ops.Convert)

    def corrected(self, b: Builder, node: Node) -> Port | None:
        (wide,) = node.inputs
        if node.output.dtype != np.float16 or wide.dtype.itemsize == 1 or wide.dtype == np.float16:
            return None
        behind = readers(node.output, (*MOVERS, ops.Concat, ops.Split, ops.Gather))
        if not any(isinstance(reader.op, ops.Convert | ops.Comparison) for reader in behind):
            return None
        return rounded_to_half(b, wide)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x = b.parameter("x", (16,))
        return x - b.convert(b.convert(x, np.float16), np.float32)


class SoftPlusTail(Correction):
    """OpenVINO's SoftPlus is right only to 2e-6, so for very negative numbers it is noise, and may be below zero."""

    pattern = p.op(ops.SoftPlus)

    def corrected(self, b: Builder, node: Node) -> Port:
        (x,) = node.inputs
        power = b.apply(ops.Exp(), x)
        series = power * (1 + power * (power * (1 / 3) - 0.5))
        return b.select(b.elementwise(ops.Less(), x, _SOFTPLUS_TAIL), series, b.apply(node.op, x))

    feed = ([-20, -9, 1],)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.Log(), b.apply(ops.SoftPlus(), b.parameter("x", (3,))))


def whole_quotient(b: Builder, x: Port, divisor: Port) -> Port:
    result = x / divisor
    whole = b.apply(ops.Round(), result)
    return b.select(b.apply(ops.Equal(), whole * divisor, x), whole, result)


class WholeQuotients(Correction):
    """OpenVINO multiplies by the reciprocal, so 41 / 41 may be just below 1, and its floor 0."""

    pattern = p.op(ops.Divide)

    def corrected(self, b: Builder, node: Node) -> Port | None:
        x, divisor = node.inputs
        if not x.type.is_float:
            return None
        if divisor.constant is not None and (np.abs(np.frexp(divisor.constant.numpy())[0]) == 0.5).all():
            return None
        if not any(
            isinstance(reader.op, ops.Floor | ops.Ceiling)
            or (isinstance(reader.op, ops.Convert) and reader.output.type.is_integer)
            for reader in readers(node.output, (ops.Add, ops.Subtract, ops.Clamp, ops.Reshaping))
        ):
            return None
        return whole_quotient(b, x, divisor)

    feed = ([41, 82],)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.Floor(), b.parameter("x", (2,)) / 41)


class RefineComputedScale(Correction):
    """OpenVINO multiplies by the reciprocal, so a scale that is computed for Quantize may be off in its last bit, which
    moves the ties."""

    stage = "lower"
    pattern = p.op(ops.Divide)

    def corrected(self, b: Builder, node: Node) -> Port | None:
        if not any(isinstance(reader.op, ops.Quantize) and at == 1 for reader, at in node.output.uses):
            return None
        x, divisor = node.inputs
        result = x / divisor
        return result + (x - result * divisor) / divisor

    feed = ([0.3, 1.5], 3)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.Quantize(), b.parameter("x", (2,)), b.parameter("span", ()) / 255, np.int8(0))


def exact_log_softmax(b: Builder, x: Port, axis: int) -> Port:
    axes = [axis]
    shifted = x - b.reduce(ops.ReduceMax, x, axes, keep_dims=True)
    winners = b.convert(b.elementwise(ops.Equal(), shifted, 0), x.dtype)
    losers = b.apply(ops.Exp(), shifted) * (1 - winners)
    count, total = (b.reduce(ops.ReduceSum, port, axes, keep_dims=True) for port in (winners, losers))
    rest = total + b.relu(count - 1)
    is_tiny = b.elementwise(ops.Less(), rest, 1e-3)
    return shifted - b.select(is_tiny, rest * (1 - rest * 0.5), b.apply(ops.Log(), rest + 1))


class SmallLosses(Workaround):
    """OpenVINO's LogSoftmax loses the digits of the winner's tiny logarithm, so one that a loss picks from is spelled
    out."""

    stage = "lower"
    pattern = p.op(ops.LogSoftmax, p.any("x"), name="logs")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if not any(isinstance(reader.op, ops.GatherElements) for reader in readers(m.logs, MOVERS)):
            return Skip("nothing picks one class from it")
        return exact_log_softmax(b, m.x, m.op("logs", ops.LogSoftmax).axis)

    feed = ([[12, 0]],)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.GatherElements(axis=1), b.apply(ops.LogSoftmax(axis=1), b.parameter("x", (1, 2))), [[0]])


class DropWideningOfOutputs(Workaround):
    """OpenVINO clamps the infinities of a float64 output, so one that is only a cast of narrower floats loses the
    cast."""

    stage = "lower"

    def run(self, b: Builder) -> None:
        for node in list(b.graph.results) if self.context.is_main(b.graph) else ():
            (port,) = node.inputs
            if port.dtype != np.float64:
                continue
            if isinstance(port.op, ops.Convert) and (source := port.node.inputs[0]).type.is_float:
                self.context.warn(
                    f"The output '{node.name}' is written as {source.dtype.name}, not cast to float64, in which "
                    f"OpenVINO would lose its infinities; --disable_passes {self.id} keeps the cast"
                )
                b.graph.replace_terminal(node, b.graph.add(node.op, [source], (), node.name))
            else:
                self.context.warn("OpenVINO computes float64 in float32, without infinities; --target onnx does not")

    feed = ([1, np.inf],)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.convert(-b.parameter("x", (2,)), np.float64)
