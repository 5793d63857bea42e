"""Element-wise maths of two or more operands, on tensors and on sizes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeAlias

from mo import ops
from mo.builder import Builder
from mo.front.common import formulas
from mo.front.common.complex_functions import bilinear, reciprocal
from mo.front.common.complex_numbers import Complex
from mo.front.extractors import Value
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import Scalar, compared, promoted, scaled, typed, wide
from mo.graph.graph import Port
from mo.graph.types import BOOL

_Number: TypeAlias = Scalar | complex | Complex

_PLAIN: dict[str, type[ops.Binary]] = {
    "maximum": ops.Maximum, "minimum": ops.Minimum, "remainder": ops.FloorMod, "fmod": ops.Mod,
    "floor_divide": ops.FloorDivide,
}  # fmt: skip
_COMPARISONS: dict[str, type[ops.Comparison]] = {
    "eq": ops.Equal, "ne": ops.NotEqual, "lt": ops.Less, "le": ops.LessEqual, "gt": ops.Greater, "ge": ops.GreaterEqual,
}  # fmt: skip
_BITWISE: dict[str, tuple[type[ops.Binary], type[ops.Binary]]] = {
    "and": (ops.LogicalAnd, ops.BitwiseAnd), "or": (ops.LogicalOr, ops.BitwiseOr),
    "xor": (ops.LogicalXor, ops.BitwiseXor),
}  # fmt: skip


def _operands(b: Builder, call: Call, *values: Scalar) -> list[Port]:
    return [typed(b, value, call.numeric) for value in values]


def _complex(b: Builder, call: Call, value: _Number) -> Complex:
    if isinstance(value, Complex):
        return Complex(*_operands(b, call, value.real, value.imaginary))
    if isinstance(value, complex):
        return Complex(*_operands(b, call, value.real, value.imag))
    return Complex.of(b, typed(b, value, call.numeric))


@aten("add", "sub", "rsub")
def add(b: Builder, call: Call, *, x: _Number, other: _Number, alpha: Scalar = 1) -> Value:
    def combined(left: Scalar, right: Scalar) -> Port:
        first, second = _operands(b, call, *((right, left) if call.op == "rsub" else (left, right)))
        return first + scaled(b, second, alpha) if call.op == "add" else first - scaled(b, second, alpha)

    if isinstance(x, Complex | complex) or isinstance(other, Complex | complex):
        x, other = _complex(b, call, x), _complex(b, call, other)
        return Complex(combined(x.real, other.real), combined(x.imaginary, other.imaginary))
    return combined(x, other)


@aten("mul")
def multiply(b: Builder, call: Call, *, x: _Number, other: _Number) -> Port | Complex:
    if isinstance(x, Complex | complex) or isinstance(other, Complex | complex):
        return bilinear(b.multiply, _complex(b, call, x), _complex(b, call, other))
    return b.multiply(*_operands(b, call, x, other))


@aten("div", "true_divide")
def divide(
    b: Builder,
    call: Call,
    *,
    x: _Number,
    other: _Number,
    rounding_mode: Literal["floor", "trunc"] | None = None,
) -> Port | Complex:
    if isinstance(x, Complex | complex) or isinstance(other, Complex | complex):
        return bilinear(b.multiply, _complex(b, call, x), reciprocal(b, _complex(b, call, other)))
    dividend, divisor = _operands(b, call, x, other)
    if rounding_mode == "floor":
        return dividend // divisor
    quotient = dividend / divisor
    return truncated(b, quotient) if rounding_mode else quotient


def truncated(b: Builder, x: Port) -> Port:
    if not x.type.is_float:
        return x
    return b.select(compared(b, ops.Less, x, 0), b.apply(ops.Ceiling(), x), b.apply(ops.Floor(), x))


@aten(*_PLAIN)
def plain(b: Builder, call: Call, *, x: Scalar, other: Scalar) -> Port:
    return b.apply(_PLAIN[call.op](), *_operands(b, call, x, other))


@aten("pow")
def power(b: Builder, call: Call, *, x: Scalar, exponent: Scalar) -> Port:
    return b.power(*_operands(b, call, x, exponent))


@aten("ldexp")
def times_power_of_two(b: Builder, call: Call, *, x: Port, other: Port) -> Port:
    x, other = _operands(b, call, x, other)
    return x * b.power(2, other)


@aten("atan2")
def atan2(b: Builder, call: Call, *, x: Port, other: Port) -> Port:
    rise, run = _operands(b, call, x, other)
    return formulas.atan2(b, rise, run)


@aten("hypot")
def hypotenuse(b: Builder, call: Call, *, x: Port, other: Port) -> Port:
    return Complex(*_operands(b, call, x, other)).magnitude(b)


@aten("logaddexp")
def log_add_exp(b: Builder, call: Call, *, x: Port, other: Port) -> Port:
    return log_of_sum(b, *_operands(b, call, x, other))


def log_of_sum(b: Builder, x: Port, other: Port) -> Port:
    # The difference of two equal infinities is NaN.
    gap = b.select(compared(b, ops.Equal, x, other), 0, b.apply(ops.Abs(), x - other))
    return b.maximum(x, other) + formulas.log1p(b, b.apply(ops.Exp(), -gap))


@aten("fmax", "fmin")
def extreme_of_numbers(b: Builder, call: Call, *, x: Port, other: Port) -> Port:
    """A NaN gives way to the other operand."""
    x, other = _operands(b, call, x, other)
    wins = compared(b, ops.GreaterEqual if call.op == "fmax" else ops.LessEqual, x, other)
    return b.select(b.apply(ops.LogicalOr(), wins, compared(b, ops.NotEqual, other, other)), x, other)


@aten("copysign")
def copy_sign(b: Builder, call: Call, *, x: Port, other: Scalar) -> Port:
    x, other = _operands(b, call, x, other)
    size = b.apply(ops.Abs(), x)
    return b.select(has_minus(b, other), -size, size)


def has_minus(b: Builder, x: Port) -> Port:
    """The reciprocal shows the sign of a zero."""
    is_negative = compared(b, ops.Less, x, 0)
    return b.apply(ops.LogicalOr(), is_negative, compared(b, ops.Less, 1 / x, 0)) if x.type.is_float else is_negative


@aten("heaviside")
def step(b: Builder, call: Call, *, x: Port, values: Port) -> Port:
    x, values = _operands(b, call, x, values)
    return b.select(compared(b, ops.Equal, x, 0), values, b.convert(compared(b, ops.Greater, x, 0), x.dtype))


@aten("isclose")
def is_close(
    b: Builder, call: Call, *, x: Port, other: Port, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Port:
    is_same = b.apply(ops.Equal(), *promoted(b, x, other))
    x, other = wide(b, x), wide(b, other)
    gap = b.apply(ops.Abs(), x - other)
    relative, absolute = (b.constant(bound, x.dtype, precise=True) for bound in (rtol, atol))
    is_near = compared(b, ops.LessEqual, gap, b.apply(ops.Abs(), other) * relative + absolute)
    result = b.apply(ops.LogicalOr(), is_same, b.apply(ops.LogicalAnd(), is_near, b.apply(ops.IsFinite(), gap)))
    if not equal_nan:
        return result
    return b.apply(ops.LogicalOr(), result, b.apply(ops.LogicalAnd(), *(b.apply(ops.IsNaN(), y) for y in (x, other))))


@aten("xlogy")
def x_log_y(b: Builder, call: Call, *, x: Scalar, other: Scalar) -> Port:
    x, other = _operands(b, call, x, other)
    vanishes = b.apply(ops.LogicalAnd(), compared(b, ops.Equal, x, 0), compared(b, ops.Equal, other, other))
    return b.select(vanishes, 0, x * b.apply(ops.Log(), other))


@aten("addcmul", "addcdiv")
def add_product(b: Builder, call: Call, *, x: Port, tensor1: Port, tensor2: Port, value: Scalar = 1) -> Port:
    x, left, right = _operands(b, call, x, tensor1, tensor2)
    return x + scaled(b, left * right if call.op == "addcmul" else left / right, value)


@aten("lerp")
def interpolate(b: Builder, call: Call, *, x: Port, end: Port, weight: Scalar) -> Port:
    x, end, share = _operands(b, call, x, end, weight)
    return x + share * (end - x)


@aten("clamp", "clip", "clamp_min", "clamp_max")
def clamp(b: Builder, call: Call, *, x: Port, min_: Scalar | None = None, max_: Scalar | None = None) -> Port:
    x = b.convert(x, call.numeric)
    if x.type.is_float and isinstance(min_, int | float) and isinstance(max_, int | float):
        return b.clamp(x, min_, max_)
    x = x if min_ is None else b.maximum(x, typed(b, min_, x.dtype))
    return x if max_ is None else b.minimum(x, typed(b, max_, x.dtype))


@aten(*_COMPARISONS)
def compare(b: Builder, call: Call, *, x: Scalar, other: Scalar) -> Port:
    return b.apply(_COMPARISONS[call.op](), *promoted(b, x, other))


@aten("logical_and", "logical_or", "logical_xor")
def logical(b: Builder, call: Call, *, x: Port, other: Port) -> Port:
    return b.apply(_BITWISE[call.op.removeprefix("logical_")][0](), b.convert(x, BOOL), b.convert(other, BOOL))


@aten(*(f"bitwise_{name}" for name in _BITWISE), *(f"__{name}__" for name in _BITWISE))
def bitwise(b: Builder, call: Call, *, x: Scalar, other: Scalar) -> Port:
    on_booleans, on_integers = _BITWISE[call.op.removeprefix("bitwise_").strip("_")]
    op = on_booleans() if call.dtype == BOOL else on_integers()
    return b.apply(op, typed(b, x, call.dtype), typed(b, other, call.dtype))


@aten("__lshift__", "__rshift__", "bitwise_left_shift", "bitwise_right_shift")
def shift(b: Builder, call: Call, *, x: Scalar, other: Scalar) -> Port:
    x, amount = _operands(b, call, x, other)
    is_left, last = call.op in ("__lshift__", "bitwise_left_shift"), 8 * x.dtype.itemsize - 1
    bounded = b.clamp(amount, 0, last)
    # A count outside the width of the type shifts every bit out.
    beyond = b.select(compared(b, ops.Less, x, 0), typed(b, -1, x.dtype), 0) if not is_left else typed(b, 0, x.dtype)
    return b.select(compared(b, ops.Equal, amount, bounded), b.apply(ops.BitShift(left=is_left), x, bounded), beyond)


@aten("where")
def where(
    b: Builder, call: Call, *, condition: Port, x: Scalar | None = None, other: Scalar | None = None
) -> Sequence[Port]:
    if x is None or other is None:
        return formulas.unstack(b, b.apply(ops.NonZero(), b.to_rank(condition, 1)), 0, max(1, condition.rank))
    return [b.select(b.convert(condition, BOOL), typed(b, x, call.dtype), typed(b, other, call.dtype))]


@aten("masked_fill")
def masked_fill(b: Builder, call: Call, *, x: Port, mask: Port, value: Scalar) -> Port:
    return b.select(b.convert(mask, BOOL), typed(b, value, x.dtype), x)


@aten("isin", ignore=["assume_unique"])
def is_in(
    b: Builder,
    call: Call,
    *,
    elements: Port | None = None,
    test_elements: Port | None = None,
    element: Scalar = 0,
    test_element: Scalar = 0,
    invert: bool = False,
) -> Port:
    sought, among = promoted(b, elements or element, test_elements or test_element)
    pairs = b.unsqueeze(sought, [-1]), b.reshape(among, [-1])
    found = b.reduce(ops.ReduceAny, b.apply(ops.Equal(), *pairs), [-1])
    return b.apply(ops.LogicalNot(), found) if invert else found
