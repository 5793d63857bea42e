"""OpenVINO computes integers in 32 signed bits, and some ops on them in float32, which is exact only up to 2^24.

Sums, differences, products, comparisons, CumSum and TopK are exact, so the others are built from those.
"""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

import numpy as np

from mo.plugin import (
    BackReplacementPattern,
    Builder,
    Match,
    Node,
    Op,
    Port,
    Skip,
    UnsupportedError,
    never_negative,
    ops,
    p,
)

from .. import formulas
from .catalogue import MOVERS, RUNS_RIGHT, Correction, Fencing, Workaround, never_empty, readers, sources
from .integer_bounds import Bounds, count
from .old_releases import UnstableTopK

if TYPE_CHECKING:
    from mo.testing import RandomBuilder

_EXACT = 2**24
_INT32 = np.iinfo(np.int32)
# Exporters write the limits of int64 to mean "no limit", and OpenVINO's clamping to 32 bits keeps that meaning.
_NO_LIMIT = 2**62
_MOST_PRODUCTS, _MOST_FACTORS = 2**26, 64


def _is_wide_integer(port: Port) -> bool:
    return port.type.is_integer and port.dtype.itemsize >= 4


def _becomes_float(port: Port) -> bool:
    """Whether nothing needs more of `port` than float32 can hold."""
    behind = [node for node in readers(port, (ops.Add, *MOVERS)) if not isinstance(node.op, (ops.Add, *MOVERS))]
    return bool(behind) and all(isinstance(node.op, ops.Convert) and node.output.dtype == np.float32 for node in behind)


def _quotient(b: Builder, x: Port, y: Port, *, floors: bool) -> Port:
    """A rough quotient is off by 2^7 at most, and the rough quotient of what it leaves by 1 at most."""
    rough = x / y
    near = rough + (x - rough * y) / y
    # The remainder must have this sign.
    sign = b.apply(ops.Sign(), y if floors else x)
    overshoots = b.convert(b.elementwise(ops.Less(), (x - near * y) * sign, 0), x.dtype)
    return near - (overshoots if floors else overshoots * sign * b.apply(ops.Sign(), y))


def _sum(b: Builder, x: Port, axes: tuple[int, ...]) -> Port:
    """Keeps the axes."""
    for axis in axes:
        x = b.gather(b.apply(ops.CumSum(axis=axis), never_empty(b, x, axis, 0)), [-1], axis)
    return x


def _mean(b: Builder, x: Port, axes: tuple[int, ...], cells: Port) -> Port:
    """Each value is divided first, since their sum may not fit 32 bits."""
    shares = _quotient(b, x, cells, floors=False)
    rest = _sum(b, x - shares * cells, axes)
    more = _quotient(b, rest, cells, floors=True)
    floor = _sum(b, shares, axes) + more
    rounds_up = b.apply(ops.LogicalAnd(), b.elementwise(ops.Less(), floor, 0), b.apply(ops.Less(), more * cells, rest))
    return floor + b.convert(rounds_up, x.dtype)


class _Exact(Correction):
    """Later rules must see the ops that it builds."""

    stage = "legalize"

    def corrected(self, b: Builder, node: Node) -> Port | None:
        if not _is_wide_integer(node.output):
            return None
        bounds = Bounds(b)
        if self.largest(bounds, node) <= _EXACT:
            return None
        return self.in_signed_integers(b, node)

    def in_signed_integers(self, b: Builder, node: Node) -> Port | None:
        # The formulas go through negative numbers.
        signed = [port if port.dtype in (np.int32, np.int64) else b.convert(port, np.int64) for port in node.inputs]
        result = self.exact(b, node, *signed)
        if result is None:
            self.context.warn(
                f"Node '{node.name}': OpenVINO computes this {node.op.kind} of integers in float32, so results past "
                "2^24 will be rounded; --target onnx is exact"
            )
        return result and b.convert(result, node.output.dtype)

    def largest(self, bounds: Bounds, node: Node) -> float:
        """The largest number that OpenVINO must get exactly for `node`."""
        raise NotImplementedError

    def exact(self, b: Builder, node: Node, *inputs: Port) -> Port | None:
        raise NotImplementedError


class ExactIntegerDivision(_Exact):
    """OpenVINO divides integers in float32, so a quotient or a remainder is refined by exact products."""

    stage = "lower"
    pattern = p.op((ops.Divide, ops.FloorDivide, ops.Mod, ops.FloorMod))

    def largest(self, bounds: Bounds, node: Node) -> float:
        x, y = node.inputs
        # The remainder of a small negative number is near its divisor.
        return bounds.of(x) + bounds.of(y) if isinstance(node.op, ops.FloorMod | ops.FloorDivide) else bounds.of(x)

    def exact(self, b: Builder, node: Node, *inputs: Port) -> Port:
        x, y = inputs
        quotient = _quotient(b, x, y, floors=isinstance(node.op, ops.FloorDivide | ops.FloorMod))
        return quotient if isinstance(node.op, ops.Divide | ops.FloorDivide) else x - quotient * y

    feed = ([1_999_999_999, 1_234_567_891],)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.elementwise(ops.FloorMod(), b.parameter("ids", (2,), np.int64), 97)


class ExactIntegerReduction(_Exact):
    """OpenVINO reduces integers in float32, so CumSum, TopK or single products do it."""

    pattern = p.op((ops.ReduceSum, ops.ReduceMean, ops.ReduceMax, ops.ReduceMin, ops.ReduceProd))

    def largest(self, bounds: Bounds, node: Node) -> float:
        op, (x,) = node.op, node.inputs
        assert isinstance(op, ops.Reduce)
        if isinstance(op, ops.ReduceMax | ops.ReduceMin) or bounds.is_size(x):
            return bounds.of(node.output if bounds.is_size(node.output) else x)
        cells = count(x.shape[axis] for axis in op.axes)
        return float(np.power(bounds.of(x), float(cells))) if isinstance(op, ops.ReduceProd) else bounds.of(x) * cells

    def exact(self, b: Builder, node: Node, *inputs: Port) -> Port | None:
        op, (x,) = node.op, inputs
        assert isinstance(op, ops.Reduce)
        match op:
            case ops.ReduceSum():
                x = _sum(b, x, op.axes)
            case ops.ReduceMean():
                cells = b.convert(functools.reduce(b.multiply, [b.size_of(x, axis) for axis in op.axes]), x.dtype)
                x = _mean(b, x, op.axes, cells)
            case ops.ReduceProd():
                sizes = x.type.with_shape(x.shape[axis] for axis in op.axes).static_shape
                if sizes is None or 0 in sizes or sum(sizes) > _MOST_FACTORS:
                    return None
                for axis, size in zip(op.axes, sizes, strict=True):
                    x = functools.reduce(b.multiply, b.split(x, axis, [1] * size))
            case _:
                largest = isinstance(op, ops.ReduceMax)
                for axis in op.axes:
                    padded = never_empty(b, x, axis, _INT32.min if largest else _INT32.max)
                    x, _ = b.apply_all(UnstableTopK(axis=axis, largest=largest), padded, 1)
        return x if op.keep_dims else b.squeeze(x, op.axes)

    feed = ([2**24, 1, 2],)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.reduce(ops.ReduceSum, b.parameter("x", (3,), np.int32))


def _as_einsum(op: Op, left: Port, right: Port) -> str:
    """The equation of a MatMul, as `Builder.einsum` takes it."""
    assert isinstance(op, ops.MatMul)
    left_matrix, right_matrix = "...km" if op.transpose_a else "...mk", "...nk" if op.transpose_b else "...kn"
    first = "k" if left.rank == 1 else left_matrix
    second = "k" if right.rank == 1 else right_matrix
    kept = "".join(letter for letter in "mn" if letter in first + second)
    return f"{first},{second}->...{kept}"


class ExactIntegerProduct(_Exact):
    """OpenVINO multiplies matrices of integers in float32, so all the products are formed and then summed."""

    pattern = p.op((ops.MatMul, ops.Einsum))

    def largest(self, bounds: Bounds, node: Node) -> float:
        if _becomes_float(node.output):
            return 0
        (left, *_), op = node.inputs, node.op
        summed = left.shape
        if isinstance(op, ops.MatMul):
            summed = left.shape[-2:][:1] if op.transpose_a else left.shape[-1:]
        return float(np.prod([bounds.of(port) for port in node.inputs])) * count(summed)

    def exact(self, b: Builder, node: Node, *inputs: Port) -> Port | None:
        op = node.op
        if isinstance(op, ops.MatMul):
            op = b.einsum(_as_einsum(op, *inputs), *inputs).op
        assert isinstance(op, ops.Einsum)
        left, _, kept = op.equation.partition("->")
        terms = left.split(",")
        if any(len(set(term)) < len(term) for term in terms):
            return None
        letters = list(dict.fromkeys(kept + "".join(terms)))
        products = functools.reduce(
            b.multiply, [_spread(b, *pair, letters) for pair in zip(inputs, terms, strict=True)]
        )
        if count(size for size in products.shape if isinstance(size, int)) > _MOST_PRODUCTS:
            return None
        summed = tuple(range(len(kept), len(letters)))
        return b.squeeze(_sum(b, products, summed), summed)

    feed = ([[9973, 9967]],)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.matmul(b.parameter("x", (1, 2), np.int32), [[9949], [9942]])


def _spread(b: Builder, x: Port, term: str, letters: list[str]) -> Port:
    """x with an axis for each letter."""
    ordered = b.transpose(x, [term.index(letter) for letter in letters if letter in term])
    return b.unsqueeze(ordered, [at for at, letter in enumerate(letters) if letter not in term])


class DivideReductionEvenly(Correction):
    """OpenVINO fuses a division by a constant into the reduction in front, and then rounds the integers to the nearest.
    So the remainder is taken off first."""

    pattern = p.op(ops.Divide)

    def corrected(self, b: Builder, node: Node) -> Port | None:
        x, divisor = node.inputs
        # What is known at these sizes is folded, and what has two readers is not fused.
        if not x.type.is_integer or divisor.constant is None or x.type.known is not None or len(x.uses) > 1:
            return None
        if not any(isinstance(port.op, ops.Reduce) for port in sources(x, (ops.Elementwise, *MOVERS))):
            return None
        return (x - b.apply(ops.Mod(), x, divisor)) / divisor

    feed = ([[1, 1, 1], [1, 0, 0]],)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.reduce(ops.ReduceSum, b.convert(b.parameter("is_set", (2, 3), bool), np.int32), [1]) / 4


class ExactIntegerPower(_Exact):
    """OpenVINO raises integers in float32, so a power is multiplied out."""

    pattern = p.op(ops.Power)

    def largest(self, bounds: Bounds, node: Node) -> float:
        if all(map(bounds.is_size, node.inputs)) and (known := node.output.type.known) is not None:
            return float(np.abs(known).max(initial=0))
        base, exponent = map(bounds.of, node.inputs)
        return float(np.power(base, exponent))

    def exact(self, b: Builder, node: Node, *inputs: Port) -> Port:
        # A square that is not needed may wrap around, as it does in 32 bits.
        base, exponent = (b.convert(port, np.int32) for port in inputs)
        if exponent.constant and exponent.rank == 0 and 0 < (times := b.known_int(exponent, "the exponent")) <= 4:
            return functools.reduce(b.multiply, [base] * times)
        size = b.apply(ops.Abs(), exponent)
        # Only 0, 1 and -1 have powers past the 31st, and for them it only matters whether that is odd.
        bits = b.minimum(size, 30 + size - 2 * _quotient(b, size, b.constant(2, np.int32), floors=True))
        vanishes = b.elementwise(ops.Less(), exponent, 0), b.elementwise(ops.NotEqual(), b.apply(ops.Abs(), base), 1)
        result = 1 - b.convert(b.apply(ops.LogicalAnd(), *vanishes), np.int32)
        for _ in range(5):
            half = bits / 2
            result = result * (1 + (bits - 2 * half) * (base - 1))
            bits, base = half, base * base
        return result

    feed = ([1201, 7],)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.power(b.parameter("x", (2,), np.int32), 3)


class FenceConditionOfWideIntegers(Fencing):
    """OpenVINO fuses a Select with the comparison of floats in front, and then chooses between integers in float32."""

    pattern = p.op(ops.Select, p.any("fenced"), ...)

    def is_affected(self, b: Builder, m: Match) -> bool:
        if not _is_wide_integer(m.root.output) or Bounds(b).of(m.root.output) <= _EXACT:
            return False
        # OpenVINO removes the movers that change nothing.
        found = sources(m.fenced, (ops.Split, ops.Concat, *MOVERS))
        return any(isinstance(port.op, ops.Elementwise) and port.dtype == bool for port in found)

    feed = ([1, -1], [2**29 + 1, 2**29 + 3])

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        is_negative = b.elementwise(ops.Less(), b.parameter("x", (None,)), 0)
        return b.select(is_negative, b.parameter("ids", (None,), np.int32), 2**29 + 5)


def _is_size(b: Builder, x: Port) -> bool:
    value = b.flexible(x).value
    return x.dtype.kind == "u" or (value is not None and all(map(never_negative, value.ravel().tolist())))


class SpellOutFloorDivide(Workaround):
    """OpenVINO truncates x // y once it fuses it with another op, so integers that may be negative take
    (x - x % y) / y. Floats take Floor(x / y), whose quotient is then corrected like any other."""

    stage = "lower"
    pattern = p.op(ops.FloorDivide, p.any("x"), p.any("y"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if m.x.type.is_integer and _is_size(b, m.x) and _is_size(b, m.y):
            return RUNS_RIGHT
        return formulas.elementwise(b, m.root.op, m.x, m.y)

    feed = ([41, 82],)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.parameter("x", (2,)) // 41


class WidenByteArithmetic(Workaround):
    """OpenVINO gets SquaredDifference and division wrong on 8-bit and 16-bit integers."""

    pattern = p.op((ops.SquaredDifference, ops.Divide, ops.FloorDivide), p.any("x"), p.any("y"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if not m.x.type.is_integer or m.x.dtype.itemsize > 2:
            return RUNS_RIGHT
        return b.convert(b.apply(m.root.op, b.convert(m.x, np.int32), b.convert(m.y, np.int32)), m.x.dtype)

    feed = ([1, -4, 3], [4, 2, 3])

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.SquaredDifference(), b.parameter("x", (3,), np.int8), b.parameter("y", (3,), np.int8))


class RefuseWideIntegers(BackReplacementPattern):
    """Refuses a constant past the 32 signed bits in which OpenVINO computes all integers, where its value counts."""

    run_before = ("ExactIntegerDivision",)
    _carriers = (*MOVERS, ops.Gather, ops.Concat, ops.Split, ops.Select, ops.Tile)
    _bounding = (ops.Comparison, ops.Minimum, ops.Maximum)

    def run(self, b: Builder) -> None:
        for node in b.graph.nodes_of(ops.Constant):
            if _is_wide_integer(node.output) and (wide := _widest(node.output)):
                for reader in readers(node.output, self._carriers):
                    if self._is_spoiled(b, reader, wide):
                        raise UnsupportedError(
                            f"{reader.op.kind} with {wide} needs more than the 32 signed bits in which OpenVINO "
                            f"computes integers; use --target onnx, or --disable_passes {self.id} to write it anyway",
                            reader.name,
                        )

    def _is_spoiled(self, b: Builder, reader: Node, wide: int) -> bool:
        if abs(wide) >= _NO_LIMIT:
            return isinstance(reader.op, ops.Binary) and not isinstance(
                reader.op, (*self._bounding, ops.Add, ops.Subtract)
            )
        if isinstance(reader.op, self._bounding):
            return min(map(Bounds(b).of, reader.inputs)) > _INT32.max
        if isinstance(reader.op, ops.Result):
            return self.context.is_main(b.graph)
        return isinstance(reader.op, ops.Binary | ops.Unary | ops.Convert | ops.Reduce | ops.CumSum | ops.MatMul)


def _widest(constant: Port) -> int:
    """The smallest of its values that 32 signed bits do not hold, or 0."""
    tensor = constant.constant
    assert tensor is not None
    if tensor.dtype == np.int32:
        return 0
    blocks = map(tensor.read, tensor.blocks())
    wide = (value for block in blocks for value in block[block != block.astype(np.int32)].tolist())
    return int(min(wide, key=abs, default=0))
