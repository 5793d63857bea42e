"""Element-wise maths and activations."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.front.common import complex_functions, formulas, selection, tables
from mo.front.common.complex_numbers import Complex
from mo.front.extractors import Extractor, Value, extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import normalize_axis

_unary, _binary = functools.partial(tables.unary, "tf"), functools.partial(tables.binary, "tf")


def _unless_zero(b: Builder, guard: Port, value: Port) -> Port:
    return b.select(b.elementwise(ops.Equal(), guard, 0), 0, value)


def _real_or_complex(
    names: str, of_real: ops.Op | Callable[[Builder, Port], Port], of_complex: Callable[[Builder, Complex], Complex]
) -> Extractor:
    def extract(b: Builder, node: SourceNode, x: Port | Complex) -> Value:
        if isinstance(x, Complex):
            return of_complex(b, x)
        return b.apply(of_real, x) if isinstance(of_real, ops.Op) else of_real(b, x)

    return extractor("tf", *names.split())(extract)


_SAME_UNARY = "Abs Acos Acosh Asin Asinh Atan Atanh Cosh Erf IsFinite IsInf LogicalNot Sigmoid Sinh Tan Tanh"
_SAME_BINARY = (
    "BitwiseAnd BitwiseOr BitwiseXor FloorMod Greater GreaterEqual Less LessEqual LogicalAnd LogicalOr Maximum Minimum "
    "SquaredDifference"
)

TABLE = [
    *(_unary(name, getattr(ops, name)()) for name in _SAME_UNARY.split()),
    _unary("Neg", ops.Negative()),
    _unary("IsNan", ops.IsNaN()),
    _unary("Invert", ops.BitwiseNot()),
    _unary("Elu", ops.Elu()),
    _unary("Softplus", ops.SoftPlus()),
    _unary("Floor", tables.rounding(ops.Floor())),
    _unary("Ceil", tables.rounding(ops.Ceiling())),
    _unary("Round Rint", tables.rounding(ops.Round())),
    _unary("Relu", Builder.relu),
    _unary("Relu6", lambda b, x: b.clamp(x, 0, 6)),
    _unary("Selu", formulas.selu),
    _unary("Softsign", formulas.softsign),
    _unary("Log1p", formulas.log1p),
    _unary("Expm1", formulas.expm1),
    _real_or_complex("Exp", ops.Exp(), complex_functions.exp),
    _real_or_complex("Log", ops.Log(), complex_functions.log),
    _real_or_complex("Sin", ops.Sin(), complex_functions.sin),
    _real_or_complex("Cos", ops.Cos(), complex_functions.cos),
    _real_or_complex("Sign", ops.Sign(), complex_functions.sign),
    _real_or_complex("Sqrt", ops.Sqrt(), complex_functions.sqrt),
    _real_or_complex("Square", lambda b, x: x * x, complex_functions.square),
    _real_or_complex("Rsqrt", lambda b, x: 1 / b.sqrt(x), complex_functions.rsqrt),
    _real_or_complex("Reciprocal Inv", lambda b, x: 1 / x, complex_functions.reciprocal),
    _unary("Erfc", lambda b, x: 1 - b.apply(ops.Erf(), x)),
    _unary("Softmax", lambda b, x: b.softmax(x, -1)),
    _unary("LogSoftmax", lambda b, x: b.apply(ops.LogSoftmax(axis=normalize_axis(-1, x.rank)), x)),
    _unary("ZerosLike", formulas.zeros_like),
    _unary("OnesLike", lambda b, x: formulas.zeros_like(b, x, 1)),
    _unary("L2Loss", lambda b, x: b.reduce(ops.ReduceSum, x * x) * 0.5),
    *(_binary(name, getattr(ops, name)()) for name in _SAME_BINARY.split()),
    _binary("Add AddV2", ops.Add()),
    _binary("Sub", ops.Subtract()),
    _binary("Mul", ops.Multiply()),
    _binary("Div RealDiv", ops.Divide()),
    _binary("FloorDiv", ops.FloorDivide()),
    _binary("Mod TruncateMod", ops.Mod()),
    _binary("Atan2", formulas.atan2),
    _binary("TruncateDiv", lambda b, x, y: (x - b.apply(ops.Mod(), x, y)) / y if x.type.is_float else x / y),
    _binary("MulNoNan", lambda b, x, y: _unless_zero(b, y, x * y)),
    _binary("Xdivy", lambda b, x, y: _unless_zero(b, x, x / y)),
    _binary("Xlogy", lambda b, x, y: _unless_zero(b, x, x * b.apply(ops.Log(), y))),
    _binary("Xlog1py", lambda b, x, y: _unless_zero(b, x, x * formulas.log1p(b, y))),
    _binary("LeftShift", functools.partial(selection.shift, left=True)),
    _binary("RightShift", functools.partial(selection.shift, left=False)),
    tables.ternary("tf", "Select", selection.select_rows),
    tables.ternary("tf", "SelectV2", ops.Select()),
]


@extractor("tf", "DivNoNan")
def divide_unless_zero(b: Builder, node: SourceNode, x: Port | Complex, y: Port | Complex) -> Value:
    if isinstance(x, Port) and isinstance(y, Port):
        return _unless_zero(b, y, x / y)
    x, y = Complex.of(b, x), Complex.of(b, y)
    quotient, length = complex_functions.bilinear(b.multiply, x, complex_functions.reciprocal(b, y)), y.magnitude(b)
    return Complex(_unless_zero(b, length, quotient.real), _unless_zero(b, length, quotient.imaginary))


@extractor("tf", "Pow")
def power(b: Builder, node: SourceNode, x: Port | Complex, y: Port | Complex) -> Value:
    if isinstance(x, Port) and isinstance(y, Port):
        return b.apply(ops.Power(), x, y)
    return complex_functions.power(b, Complex.of(b, x), Complex.of(b, y))


# The attribute only says whether shapes that do not broadcast are an error; here they always are.
@extractor("tf", "Equal", "NotEqual", ignore=["incompatible_shape_error"])
def equal(b: Builder, node: SourceNode, x: Port, y: Port) -> Port:
    return b.apply(ops.Equal() if node.op == "Equal" else ops.NotEqual(), x, y)


@extractor("tf", "ApproximateEqual")
def approximately_equal(b: Builder, node: SourceNode, x: Port, y: Port, *, tolerance: float = 1e-5) -> Port:
    return b.elementwise(ops.LessEqual(), b.apply(ops.Abs(), x - y), tolerance)


@extractor("tf", "LeakyRelu")
def leaky_relu(b: Builder, node: SourceNode, x: Port, *, alpha: float = 0.2) -> Port:
    return formulas.leaky_relu(b, x, alpha)


@extractor("tf", "AddN", "AccumulateNV2", ignore=["shape"])
def add_n(b: Builder, node: SourceNode, first: Port, *others: Port) -> Port:
    return formulas.add_n(b, first, *others)


@extractor("tf", "BiasAdd", "BiasAddV1")
def bias_add(
    b: Builder, node: SourceNode, x: Port, bias: Port, *, data_format: Literal["NHWC", "NCHW"] = "NHWC"
) -> Port:
    return x + bias if data_format == "NHWC" else b.add_bias(x, bias)


@extractor("tf", "ClipByValue")
def clip_by_value(b: Builder, node: SourceNode, x: Port, low: Port, high: Port) -> Port:
    return b.maximum(b.minimum(x, high), low)
