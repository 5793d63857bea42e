"""Ops that work on each element alone, with NumPy's broadcasting."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from mo.graph.op import Moved, Op
from mo.graph.tensors import Region, Tensor, region_shape
from mo.graph.types import BOOL, Array, DType, Ints, TensorType, broadcast_shapes

__all__ = [
    "Abs", "Acos", "Acosh", "Add", "Asin", "Asinh", "Atan", "Atanh", "Binary", "BitwiseAnd", "BitwiseNot", "BitwiseOr",
    "BitwiseXor", "Ceiling", "Comparison", "Convert", "Cos", "Cosh", "Divide", "Elementwise", "Equal", "Erf", "Exp",
    "Floor", "FloorDivide", "FloorMod", "Greater", "GreaterEqual", "IsFinite", "IsInf", "IsNaN", "Less", "LessEqual",
    "Log", "LogicalAnd", "LogicalNot", "LogicalOr", "LogicalXor", "Maximum", "Minimum", "Mod", "Multiply", "Negative",
    "NotEqual", "Power", "Round", "Select", "Sign", "Sin", "Sinh", "Sqrt", "SquaredDifference", "Subtract", "Tan",
    "Tanh", "Unary",
]  # fmt: skip

ALL = slice(None)
erf: Callable[[Array], Array] = np.vectorize(math.erf, otypes=[np.float64])


class Elementwise(Op):
    """A subclass gives `function`, or overrides `evaluate`."""

    function: ClassVar[Callable[..., Any]]
    # NumPy's letters for the kinds of element that the op takes.
    kinds: ClassVar[str] = "fiu"

    def evaluate(self, *inputs: Any, **_: Any) -> Array:
        return np.asarray(type(self).function(*inputs))

    def evaluate_region(self, region: Region, shape: Ints, *inputs: Tensor) -> Array:
        parts = [
            tensor.read(tuple(slice(0, 1) if size == 1 else region[axis] for axis, size in _from_end(tensor.shape)))
            for tensor in inputs
        ]
        return np.broadcast_to(self.evaluate(*parts), region_shape(region))

    def before_transpose(self, order: Ints, *inputs: TensorType) -> Moved:
        return Moved(self, order, data=range(len(inputs)))

    def check_kind(self, x: TensorType) -> None:
        if x.dtype.kind not in self.kinds:
            self.require(False, f"it does not take {x.dtype.name} values")


def _from_end(shape: Ints) -> enumerate[int]:
    return enumerate(shape, -len(shape))


class Unary(Elementwise):
    """The base of ops that work on each element of one operand."""

    kinds = "f"

    def infer(self, x: TensorType) -> TensorType:
        self.check_kind(x)
        return x.plain()


class Binary(Elementwise):
    """The base of ops on two operands of one element type, which broadcast as in NumPy."""

    def infer(self, left: TensorType, right: TensorType) -> TensorType:
        if left.dtype != right.dtype:
            self.require(False, f"its operands are {left.dtype.name} and {right.dtype.name}")
        self.check_kind(left)
        return TensorType(left.dtype, broadcast_shapes(left.dims, right.dims))


class Comparison(Binary):
    """The base of binary ops that give booleans."""

    kinds = "fiub"

    def infer(self, left: TensorType, right: TensorType) -> TensorType:
        return super().infer(left, right).with_dtype(BOOL)


class Predicate(Unary):
    def infer(self, x: TensorType) -> TensorType:
        return super().infer(x).with_dtype(BOOL)


class Convert(Elementwise):
    """Floats become integers by truncation."""

    dtype: DType

    symbolic_inputs = ALL

    def infer(self, x: TensorType) -> TensorType:
        return x.with_dtype(self.dtype)

    def evaluate(self, x: Array) -> Array:
        return x if x.dtype == object else x.astype(self.dtype)


class Select(Elementwise):
    """(condition, then, otherwise), which all broadcast."""

    function, symbolic_inputs = np.where, slice(1, None)

    def infer(self, condition: TensorType, then: TensorType, otherwise: TensorType) -> TensorType:
        self.require(condition.dtype == BOOL, f"the condition is {condition.dtype.name}")
        self.require(then.dtype == otherwise.dtype, f"it chooses between {then} and {otherwise}")
        return then.with_shape(broadcast_shapes(condition.dims, then.dims, otherwise.dims))


class Add(Binary):
    """x + y."""

    function, commutative, symbolic_inputs = np.add, True, ALL


class Subtract(Binary):
    """x - y."""

    function, symbolic_inputs = np.subtract, ALL


class Multiply(Binary):
    """x * y."""

    function, commutative, symbolic_inputs = np.multiply, True, ALL


class _Division(Binary):
    def infer(self, left: TensorType, right: TensorType) -> TensorType:
        if right.is_integer and right.value is not None:
            self.require(0 not in right.value.ravel().tolist(), "an integer is divided by zero")
        return super().infer(left, right)


class Divide(_Division):
    """Integers round toward zero."""

    def evaluate(self, left: Array, right: Array) -> Array:
        return np.asarray(left / right if left.dtype.kind == "f" else (left - np.fmod(left, right)) // right)


class FloorDivide(_Division):
    """x / y, rounded down."""

    symbolic_inputs = ALL

    def evaluate(self, left: Array, right: Array) -> Array:
        return np.asarray(np.floor(left / right) if left.dtype.kind == "f" else left // right)


class Mod(_Division):
    """The remainder has the sign of the dividend."""

    function = np.fmod


class FloorMod(_Division):
    """The remainder has the sign of the divisor."""

    function, symbolic_inputs = np.mod, ALL


class Power(Binary):
    """x to the power of y."""

    def evaluate(self, base: Array, exponent: Array) -> Array:
        if base.dtype.kind != "i":
            return np.asarray(base**exponent)
        # NumPy refuses negative integer exponents; all but those of 1 and -1 truncate to 0.
        return np.where((exponent < 0) & (np.abs(base) != 1), 0, base ** np.abs(exponent))


class SquaredDifference(Binary):
    """`(x - y) ** 2`."""

    commutative = True

    def evaluate(self, left: Array, right: Array) -> Array:
        return np.asarray(np.square(left - right))


class Round(Unary):
    """Halves go to the even neighbour, or else away from zero."""

    half_to_even: bool = True

    def evaluate(self, x: Array) -> Array:
        whole = np.trunc(x)
        return np.asarray(np.rint(x) if self.half_to_even else whole + np.sign(x) * (np.abs(x - whole) >= 0.5))


class Maximum(Binary):
    """The larger of x and y."""

    function, commutative = np.maximum, True


class Minimum(Binary):
    """The smaller of x and y."""

    function, commutative = np.minimum, True


class Equal(Comparison):
    """x == y."""

    function, commutative = np.equal, True


class NotEqual(Comparison):
    """x != y."""

    function, commutative = np.not_equal, True


class Less(Comparison):
    """x < y."""

    function = np.less


class LessEqual(Comparison):
    """x <= y."""

    function = np.less_equal


class Greater(Comparison):
    """x > y."""

    function = np.greater


class GreaterEqual(Comparison):
    """x >= y."""

    function = np.greater_equal


class LogicalAnd(Binary):
    """x and y."""

    function, commutative, kinds = np.logical_and, True, "b"


class LogicalOr(Binary):
    """x or y."""

    function, commutative, kinds = np.logical_or, True, "b"


class LogicalXor(Binary):
    """Whether exactly one of x and y is true."""

    function, commutative, kinds = np.logical_xor, True, "b"


class LogicalNot(Unary):
    """not x."""

    function, kinds = np.logical_not, "b"


class BitwiseAnd(Binary):
    """x & y."""

    function, commutative, kinds = np.bitwise_and, True, "iu"


class BitwiseOr(Binary):
    """The bits that are set in x or in y."""

    function, commutative, kinds = np.bitwise_or, True, "iu"


class BitwiseXor(Binary):
    """x ^ y."""

    function, commutative, kinds = np.bitwise_xor, True, "iu"


class BitwiseNot(Unary):
    """~x."""

    function, kinds = np.invert, "iu"


class Abs(Unary):
    """The size of x."""

    function, kinds = np.abs, "fiu"


class Negative(Unary):
    """-x."""

    function, kinds = np.negative, "fi"


class Sign(Unary):
    """-1, 0 or 1."""

    function, kinds = np.sign, "fiu"


class IsNaN(Predicate):
    """Whether x is NaN."""

    function = np.isnan


class IsInf(Predicate):
    """Whether x is infinite."""

    function = np.isinf


class IsFinite(Predicate):
    """Whether x is neither infinite nor NaN."""

    function = np.isfinite


class Floor(Unary):
    """The next whole number down."""

    function = np.floor


class Ceiling(Unary):
    """The next whole number up."""

    function = np.ceil


class Sqrt(Unary):
    """The square root."""

    function = np.sqrt


class Exp(Unary):
    """e to the power of x."""

    function = np.exp


class Log(Unary):
    """The natural logarithm."""

    function = np.log


class Erf(Unary):
    """The error function."""

    function = erf


class Sin(Unary):
    """The sine."""

    function = np.sin


class Cos(Unary):
    """The cosine."""

    function = np.cos


class Tan(Unary):
    """The tangent."""

    function = np.tan


class Asin(Unary):
    """The inverse sine."""

    function = np.arcsin


class Acos(Unary):
    """The inverse cosine."""

    function = np.arccos


class Atan(Unary):
    """The inverse tangent."""

    function = np.arctan


class Sinh(Unary):
    """The hyperbolic sine."""

    function = np.sinh


class Cosh(Unary):
    """The hyperbolic cosine."""

    function = np.cosh


class Tanh(Unary):
    """The hyperbolic tangent."""

    function = np.tanh


class Asinh(Unary):
    """The inverse hyperbolic sine."""

    function = np.arcsinh


class Acosh(Unary):
    """The inverse hyperbolic cosine."""

    function = np.arccosh


class Atanh(Unary):
    """The inverse hyperbolic tangent."""

    function = np.arctanh
