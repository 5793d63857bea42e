"""Element-wise maths, comparisons and casts."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common import formulas
from mo.front.extractors import extractor
from mo.front.paddle.operands import Items, element_type, floating, holds, literal, number
from mo.front.paddle.program import release
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import BOOL, I32

_OF_FLOATS: dict[str, type[ops.Unary]] = {
    "acos": ops.Acos, "acosh": ops.Acosh, "asin": ops.Asin, "asinh": ops.Asinh, "atan": ops.Atan, "atanh": ops.Atanh,
    "cos": ops.Cos, "cosh": ops.Cosh, "erf": ops.Erf, "exp": ops.Exp, "log": ops.Log, "sin": ops.Sin, "sinh": ops.Sinh,
    "sqrt": ops.Sqrt, "tan": ops.Tan, "tanh": ops.Tanh, "isnan": ops.IsNaN, "isinf": ops.IsInf,
    "isfinite": ops.IsFinite,
}  # fmt: skip
_FORMULAS: dict[str, Callable[[Builder, Port], Port]] = {
    "expm1": formulas.expm1,
    "log1p": formulas.log1p,
    "log2": lambda b, x: b.apply(ops.Log(), x) * (1 / math.log(2)),
    "log10": lambda b, x: b.apply(ops.Log(), x) * (1 / math.log(10)),
    "reciprocal": lambda b, x: 1 / x,
    "rsqrt": lambda b, x: 1 / b.sqrt(x),
}
_BINARY: dict[str, type[ops.Binary]] = {
    "add": ops.Add, "subtract": ops.Subtract, "multiply": ops.Multiply, "divide": ops.Divide,
    "floor_divide": ops.FloorDivide, "remainder": ops.FloorMod, "maximum": ops.Maximum, "minimum": ops.Minimum,
    "elementwise_pow": ops.Power, "equal": ops.Equal, "not_equal": ops.NotEqual, "less_than": ops.Less,
    "less_equal": ops.LessEqual, "greater_than": ops.Greater, "greater_equal": ops.GreaterEqual,
}  # fmt: skip
_LOGICAL: dict[str, type[ops.Binary]] = {
    "logical_and": ops.LogicalAnd, "logical_or": ops.LogicalOr, "logical_xor": ops.LogicalXor,
}  # fmt: skip
_BITWISE: dict[str, type[ops.Binary]] = {
    "bitwise_and": ops.BitwiseAnd, "bitwise_or": ops.BitwiseOr, "bitwise_xor": ops.BitwiseXor,
}  # fmt: skip


@extractor("paddle", *_OF_FLOATS)
def of_floats(b: Builder, node: SourceNode, x: Port) -> Port:
    return b.apply(_OF_FLOATS[node.op](), floating(b, x))


@extractor("paddle", *_FORMULAS)
def formula(b: Builder, node: SourceNode, x: Port) -> Port:
    return _FORMULAS[node.op](b, floating(b, x))


@extractor("paddle", "abs", "sign")
def signed(b: Builder, node: SourceNode, x: Port) -> Port:
    return b.apply(ops.Abs() if node.op == "abs" else ops.Sign(), x)


@extractor("paddle", "square")
def square(b: Builder, node: SourceNode, x: Port) -> Port:
    return x * x


@extractor("paddle", "floor", "ceil", "trunc")
def whole(b: Builder, node: SourceNode, x: Port) -> Port:
    if not x.type.is_float:
        return x
    if node.op == "trunc":
        return b.apply(ops.Sign(), x) * b.apply(ops.Floor(), b.apply(ops.Abs(), x))
    return b.apply(ops.Floor() if node.op == "floor" else ops.Ceiling(), x)


@extractor("paddle", "round")
def rounded(b: Builder, node: SourceNode, x: Port, *, decimals: int = 0) -> Port:
    op = ops.Round(half_to_even=node.version >= release(3, 1))
    if not decimals:
        return b.apply(op, x) if x.type.is_float else x
    if not x.type.is_float or abs(decimals) > 30:
        raise UnsupportedError(f"rounding {x.type} to {decimals} decimals is not supported")
    factor = literal(b, 10.0 ** abs(decimals), x.dtype)
    return b.apply(op, x * factor) / factor if decimals > 0 else b.apply(op, x / factor) * factor


def _lined_up(b: Builder, x: Port, y: Port, axis: int) -> tuple[Port, Port]:
    """The operand of lower rank starts at `axis` of the other. -1 is NumPy's rule."""
    if axis == -1 or min(x.rank, y.rank) == 0:
        return x, y
    if x.rank < y.rank:
        return _lined_up(b, y, x, axis)[::-1]
    start = axis if axis >= 0 else x.rank - y.rank + axis + 1
    if not 0 <= start < x.rank:
        raise ModelError(f"{y.type} cannot start at axis {axis} of {x.type}")
    # Old releases drop the axes of size 1 that reach past the end.
    y = b.squeeze(y, range(x.rank - start, y.rank))
    return x, b.unsqueeze(y, range(y.rank, x.rank - start))


@extractor("paddle", *_BINARY)
def binary(b: Builder, node: SourceNode, x: Port, y: Port, *, axis: int = -1) -> Port:
    x, y = _lined_up(b, x, y, axis)
    op = _BINARY[node.op]()
    if x.dtype != BOOL:
        return b.apply(op, x, y)
    return b.convert(b.apply(op, b.convert(x, I32), b.convert(y, I32)), BOOL)


@extractor("paddle", "fmax", "fmin")
def extreme_of_numbers(b: Builder, node: SourceNode, x: Port, y: Port, *, axis: int = -1) -> Port:
    """A NaN loses to a number."""
    x, y = _lined_up(b, x, y, axis)
    if x.type.is_float:
        x, y = b.select(b.apply(ops.IsNaN(), x), y, x), b.select(b.apply(ops.IsNaN(), y), x, y)
    return b.maximum(x, y) if node.op == "fmax" else b.minimum(x, y)


@extractor("paddle", *_LOGICAL)
def logical(b: Builder, node: SourceNode, x: Port, y: Port) -> Port:
    return b.apply(_LOGICAL[node.op](), b.convert(x, BOOL), b.convert(y, BOOL))


@extractor("paddle", *_BITWISE)
def bitwise(b: Builder, node: SourceNode, x: Port, y: Port) -> Port:
    kind = _LOGICAL[node.op.replace("bitwise", "logical")] if x.dtype == BOOL else _BITWISE[node.op]
    return b.apply(kind(), x, y)


@extractor("paddle", "logical_not", "bitwise_not")
def inverse(b: Builder, node: SourceNode, x: Port) -> Port:
    if node.op == "bitwise_not" and x.dtype != BOOL:
        return b.apply(ops.BitwiseNot(), x)
    return b.apply(ops.LogicalNot(), b.convert(x, BOOL))


@extractor("paddle", "atan2")
def atan2(b: Builder, node: SourceNode, y: Port, x: Port) -> Port:
    dtype = y.dtype if y.type.is_float else np.float64
    return formulas.atan2(b, b.convert(y, dtype), b.convert(x, dtype))


@extractor("paddle", "pow")
def power(b: Builder, node: SourceNode, x: Port, exponent: Port | None = None, *, y: float = 1.0) -> Port:
    return b.power(x, number(b, exponent or literal(b, y, x.dtype), x.dtype))


@extractor("paddle", "scale")
def scale(
    b: Builder, node: SourceNode, x: Port, factor: Port, *, bias: float = 0.0, bias_after_scale: bool = True
) -> Port:
    factor = number(b, factor, x.dtype)
    if bias and not bias_after_scale:
        x = x + literal(b, bias, x.dtype)
    if not holds(factor, 1):
        x = x * factor
    return x + literal(b, bias, x.dtype) if bias and bias_after_scale else x


@extractor("paddle", "increment")
def increment(b: Builder, node: SourceNode, x: Port, *, value: float = 1.0) -> Port:
    return x + literal(b, value, x.dtype)


@extractor("paddle", "clip")
def clip(b: Builder, node: SourceNode, x: Port, low: Port, high: Port) -> Port:
    low, high = number(b, low, x.dtype), number(b, high, x.dtype)
    if x.type.is_float and low.constant and high.constant:
        return b.clamp(x, float(low.constant.numpy()), float(high.constant.numpy()))
    return b.minimum(b.maximum(x, low), high)


@extractor("paddle", "cast")
def cast(b: Builder, node: SourceNode, x: Port, *, dtype: str) -> Port:
    return b.convert(x, element_type(dtype))


@extractor("paddle", "where")
def where(b: Builder, node: SourceNode, condition: Port, x: Port, y: Port) -> Port:
    return b.select(condition, x, y)


@extractor("paddle", "masked_fill")
def masked_fill(b: Builder, node: SourceNode, x: Port, mask: Port, value: Port) -> Port:
    return b.select(b.convert(mask, BOOL), b.convert(value, x.dtype), x)


@extractor("paddle", "lerp")
def lerp(b: Builder, node: SourceNode, x: Port, y: Port, weight: Port) -> Port:
    return x + weight * (y - x)


@extractor("paddle", "add_n")
def add_n(b: Builder, node: SourceNode, terms: Items) -> Port:
    return formulas.add_n(b, *terms.ports)


@extractor("paddle", "equal_all")
def equal_all(b: Builder, node: SourceNode, x: Port, y: Port) -> Port:
    if not x.type.may_equal(y.type):
        return b.constant(False)

    def same(first: Port, second: Port) -> list[Port]:
        return [b.reduce(ops.ReduceAll, b.apply(ops.Equal(), first, second))]

    (fits,) = same(b.shape_of(x), b.shape_of(y)) if x.rank else [b.constant(True)]
    return b.if_(fits, lambda: same(x, y), lambda: [b.constant(False)])[0]
