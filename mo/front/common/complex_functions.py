"""Elementary functions of complex numbers. Those with several values give the principal one."""

from __future__ import annotations

from collections.abc import Callable

from mo import ops
from mo.builder import Builder
from mo.front.common.complex_numbers import Complex
from mo.front.common.formulas import atan2
from mo.graph.graph import Port


def bilinear(multiply: Callable[[Port, Port], Port], x: Complex, y: Complex) -> Complex:
    """The complex form of a product of real tensors."""
    return Complex(
        multiply(x.real, y.real) - multiply(x.imaginary, y.imaginary),
        multiply(x.real, y.imaginary) + multiply(x.imaginary, y.real),
    )


def conjugate(x: Complex) -> Complex:
    return Complex(x.real, -x.imaginary)


def _polar(b: Builder, radius: Port, angle: Port) -> Complex:
    return Complex(radius * b.apply(ops.Cos(), angle), radius * b.apply(ops.Sin(), angle))


def exp(b: Builder, x: Complex) -> Complex:
    return _polar(b, b.apply(ops.Exp(), x.real), x.imaginary)


def log(b: Builder, x: Complex) -> Complex:
    return Complex(b.apply(ops.Log(), x.magnitude(b)), atan2(b, x.imaginary, x.real))


def sqrt(b: Builder, x: Complex) -> Complex:
    return _polar(b, b.sqrt(x.magnitude(b)), atan2(b, x.imaginary, x.real) * 0.5)


def square(b: Builder, x: Complex) -> Complex:
    return bilinear(b.multiply, x, x)


def reciprocal(b: Builder, x: Complex) -> Complex:
    norm = x.real * x.real + x.imaginary * x.imaginary
    return Complex(x.real / norm, -x.imaginary / norm)


def rsqrt(b: Builder, x: Complex) -> Complex:
    return reciprocal(b, sqrt(b, x))


def sin(b: Builder, x: Complex) -> Complex:
    return Complex(
        b.apply(ops.Sin(), x.real) * b.apply(ops.Cosh(), x.imaginary),
        b.apply(ops.Cos(), x.real) * b.apply(ops.Sinh(), x.imaginary),
    )


def cos(b: Builder, x: Complex) -> Complex:
    return Complex(
        b.apply(ops.Cos(), x.real) * b.apply(ops.Cosh(), x.imaginary),
        -b.apply(ops.Sin(), x.real) * b.apply(ops.Sinh(), x.imaginary),
    )


def sign(b: Builder, x: Complex) -> Complex:
    length = x.magnitude(b)
    length = b.select(b.elementwise(ops.Equal(), length, 0), 1, length)
    return Complex(x.real / length, x.imaginary / length)


def power(b: Builder, x: Complex, y: Complex) -> Complex:
    """Zero to the power of zero is one, and to any other power zero."""
    is_zero = b.elementwise(ops.Equal(), x.magnitude(b), 0)
    of_zero = b.convert(b.elementwise(ops.Equal(), y.magnitude(b), 0), x.real.dtype)
    result = exp(b, bilinear(b.multiply, y, log(b, x)))
    return Complex(b.select(is_zero, of_zero, result.real), b.select(is_zero, 0, result.imaginary))
