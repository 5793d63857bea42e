"""Element-wise functions of one tensor."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import UnsupportedError
from mo.front.common import complex_functions, formulas
from mo.front.common.complex_numbers import Complex
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.extractors.arithmetic import has_minus, truncated
from mo.front.pytorch.operands import compared, numeric, wide
from mo.graph.graph import Port
from mo.graph.types import BOOL, F32

_PLAIN: dict[str, type[ops.Unary]] = {
    "acos": ops.Acos, "acosh": ops.Acosh, "asin": ops.Asin, "asinh": ops.Asinh, "atan": ops.Atan, "atanh": ops.Atanh,
    "cos": ops.Cos, "cosh": ops.Cosh, "erf": ops.Erf, "exp": ops.Exp, "log": ops.Log, "sigmoid": ops.Sigmoid,
    "sin": ops.Sin, "sinh": ops.Sinh, "sqrt": ops.Sqrt, "tan": ops.Tan, "tanh": ops.Tanh, "sign": ops.Sign,
    "sgn": ops.Sign, "silu": ops.Swish, "mish": ops.Mish, "hardswish": ops.HSwish, "hardsigmoid": ops.HSigmoid,
}  # fmt: skip
_FORMULAS: dict[str, Callable[[Builder, Port], Port]] = {
    "neg": lambda b, x: -x,
    "reciprocal": lambda b, x: 1 / x,
    "rsqrt": lambda b, x: 1 / b.sqrt(x),
    "square": lambda b, x: x * x,
    "exp2": lambda b, x: b.power(2, x),
    "log2": lambda b, x: b.apply(ops.Log(), x) / _exact(b, math.log(2), x),
    "log10": lambda b, x: b.apply(ops.Log(), x) / _exact(b, math.log(10), x),
    "erfc": lambda b, x: 1 - b.apply(ops.Erf(), x),
    "deg2rad": lambda b, x: x * _exact(b, math.pi / 180, x),
    "rad2deg": lambda b, x: x * _exact(b, 180 / math.pi, x),
    "frac": lambda b, x: x - truncated(b, x),
    "floor": lambda b, x: b.apply(ops.Floor(), x) if x.type.is_float else x,
    "ceil": lambda b, x: b.apply(ops.Ceiling(), x) if x.type.is_float else x,
    "trunc": truncated,
    "log1p": formulas.log1p,
    "expm1": formulas.expm1,
    "selu": formulas.selu,
    "relu": Builder.relu,
    "relu6": lambda b, x: b.clamp(x, 0, 6),
    "sinc": lambda b, x: _sine_ratio(b, x * _exact(b, math.pi, x)),
    "special_ndtr": lambda b, x: (1 + b.apply(ops.Erf(), x * _exact(b, math.sqrt(0.5), x))) * 0.5,
    "log_sigmoid": lambda b, x: -b.apply(ops.SoftPlus(), -x),
}
_COMPLEX: dict[str, Callable[[Builder, Complex], Complex]] = {
    "exp": complex_functions.exp,
    "log": complex_functions.log,
    "sqrt": complex_functions.sqrt,
    "rsqrt": complex_functions.rsqrt,
    "square": complex_functions.square,
    "sin": complex_functions.sin,
    "cos": complex_functions.cos,
    "sgn": complex_functions.sign,
    "neg": lambda b, x: Complex(-x.real, -x.imaginary),
    "reciprocal": complex_functions.reciprocal,
}
_TESTS: dict[str, type[ops.Unary]] = {"isnan": ops.IsNaN, "isinf": ops.IsInf, "isfinite": ops.IsFinite}


def _exact(b: Builder, value: float, like: Port) -> Port:
    return b.constant(value, like.dtype, precise=True)


def _sine_ratio(b: Builder, x: Port) -> Port:
    return b.select(compared(b, ops.Equal, x, 0), 1, b.apply(ops.Sin(), x) / x)


def _of_complex(b: Builder, call: Call, x: Complex) -> Complex:
    if call.op not in _COMPLEX:
        raise UnsupportedError(f"{call.op} of complex numbers is not supported")
    return _COMPLEX[call.op](b, x)


@aten(*_PLAIN)
def plain(b: Builder, call: Call, *, x: Port | Complex) -> Port | Complex:
    if isinstance(x, Complex):
        return _of_complex(b, call, x)
    return b.apply(_PLAIN[call.op](), b.convert(x, call.numeric))


@aten(*_FORMULAS)
def formula(b: Builder, call: Call, *, x: Port | Complex) -> Port | Complex:
    if isinstance(x, Complex):
        return _of_complex(b, call, x)
    return _FORMULAS[call.op](b, b.convert(x, call.numeric))


@aten("abs")
def absolute(b: Builder, call: Call, *, x: Port | Complex) -> Port:
    return x.magnitude(b) if isinstance(x, Complex) else b.apply(ops.Abs(), numeric(b, x))


@aten(*_TESTS)
def classify(b: Builder, call: Call, *, x: Port) -> Port:
    return b.apply(_TESTS[call.op](), x if x.type.is_float else b.convert(x, F32))


@aten("isposinf", "isneginf")
def is_signed_infinity(b: Builder, call: Call, *, x: Port) -> Port:
    return compared(b, ops.Equal, wide(b, x), math.inf if call.op == "isposinf" else -math.inf)


@aten("signbit")
def sign_bit(b: Builder, call: Call, *, x: Port) -> Port:
    return has_minus(b, numeric(b, x))


@aten("logical_not", "bitwise_not")
def invert(b: Builder, call: Call, *, x: Port) -> Port:
    if call.op == "bitwise_not" and x.dtype != BOOL:
        return b.apply(ops.BitwiseNot(), x)
    return b.apply(ops.LogicalNot(), b.convert(x, BOOL))


@aten("round")
def round_(b: Builder, call: Call, *, x: Port, decimals: int = 0) -> Port:
    if not decimals:
        return b.apply(ops.Round(), x) if x.type.is_float else x
    factor = _exact(b, 10.0 ** min(abs(decimals), 308), x)
    return b.apply(ops.Round(), x * factor) / factor if decimals > 0 else b.apply(ops.Round(), x / factor) * factor


@aten("nan_to_num")
def nan_to_num(
    b: Builder,
    call: Call,
    *,
    x: Port,
    nan: float | None = None,
    posinf: float | None = None,
    neginf: float | None = None,
) -> Port:
    if not x.type.is_float:
        return x
    largest = float(np.finfo(x.dtype).max)
    high, low = largest if posinf is None else posinf, -largest if neginf is None else neginf
    limits = b.select(compared(b, ops.Greater, x, 0), _exact(b, high, x), _exact(b, low, x))
    return b.select(b.apply(ops.IsNaN(), x), nan or 0, b.select(b.apply(ops.IsInf(), x), limits, x))


@aten("logit")
def logit(b: Builder, call: Call, *, x: Port, eps: float | None = None) -> Port:
    x = b.convert(x, call.dtype)
    if eps is not None and eps >= 0:
        x = b.select(compared(b, ops.Less, x, eps), eps, b.minimum(x, _exact(b, 1 - eps, x)))
    return b.apply(ops.Log(), x / (1 - x))
