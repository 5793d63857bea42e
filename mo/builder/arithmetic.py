"""Builder methods for element-wise maths, reductions and matrix products."""

from __future__ import annotations

import string
from collections.abc import Iterable

import numpy as np
import numpy.typing as npt

from mo import ops
from mo.builder.core import CoreBuilder
from mo.errors import ModelError
from mo.graph.graph import Operand, Port
from mo.graph.tensors import Tensor
from mo.graph.types import normalize_axes, normalize_axis


class ArithmeticBuilder(CoreBuilder):
    def elementwise(self, op: ops.Op, *operands: Operand) -> Port:
        """Like `apply`, but numbers and arrays take the element type of the first port among the operands."""
        return self.apply(op, *self._alike(*operands))

    def _alike(self, *operands: Operand) -> list[Port]:
        dtype = None
        for x in operands:
            if isinstance(x, (Port, Tensor)):
                dtype = x.dtype
                break
        return [x if isinstance(x, Port) else self.constant(x, dtype) for x in operands]

    def add(self, left: Operand, right: Operand) -> Port:
        return self.elementwise(ops.Add(), left, right)

    def subtract(self, left: Operand, right: Operand) -> Port:
        return self.elementwise(ops.Subtract(), left, right)

    def multiply(self, left: Operand, right: Operand) -> Port:
        return self.elementwise(ops.Multiply(), left, right)

    def divide(self, left: Operand, right: Operand) -> Port:
        return self.elementwise(ops.Divide(), left, right)

    def floor_divide(self, left: Operand, right: Operand) -> Port:
        """Rounds towards minus infinity, as Python's `//`."""
        return self.elementwise(ops.FloorDivide(), left, right)

    def maximum(self, left: Operand, right: Operand) -> Port:
        return self.elementwise(ops.Maximum(), left, right)

    def minimum(self, left: Operand, right: Operand) -> Port:
        return self.elementwise(ops.Minimum(), left, right)

    def power(self, base: Operand, exponent: Operand) -> Port:
        return self.elementwise(ops.Power(), base, exponent)

    def negative(self, x: Port) -> Port:
        return self.apply(ops.Negative(), x)

    def sqrt(self, x: Port) -> Port:
        return self.apply(ops.Sqrt(), x)

    def select(self, condition: Port, then: Operand, otherwise: Operand) -> Port:
        """NumPy's `where`."""
        return self.apply(ops.Select(), condition, *self._alike(then, otherwise))

    def convert(self, x: Port, dtype: npt.DTypeLike) -> Port:
        """A cast, unless x has that type."""
        return x if x.dtype == dtype else self.apply(ops.Convert(dtype=np.dtype(dtype)), x)

    def relu(self, x: Port) -> Port:
        return self.apply(ops.Relu(), x) if x.type.is_float else self.maximum(x, 0)

    def clamp(self, x: Port, low: float, high: float) -> Port:
        if x.type.is_float and low <= high:
            return self.apply(ops.Clamp(low=float(low), high=float(high)), x)
        return self.minimum(self.maximum(x, low), high)

    def softmax(self, x: Port, axis: int) -> Port:
        return self.apply(ops.Softmax(axis=normalize_axis(axis, x.rank)), x)

    def reduce(
        self, kind: type[ops.Reduce], x: Port, axes: Iterable[int] | None = None, *, keep_dims: bool = False
    ) -> Port:
        """None reduces every axis, and an empty list none."""
        chosen = normalize_axes(range(x.rank) if axes is None else axes, x.rank)
        return self.apply(kind(axes=chosen, keep_dims=keep_dims), x) if chosen else x

    def matmul(self, a: Operand, b: Operand, *, transpose_a: bool = False, transpose_b: bool = False) -> Port:
        """NumPy's `matmul`."""
        return self.elementwise(ops.MatMul(transpose_a=transpose_a, transpose_b=transpose_b), a, b)

    def einsum(self, equation: str, *operands: Port) -> Port:
        """Takes spaces, an ellipsis and an implicit result."""
        left, arrow, right = equation.replace(" ", "").partition("->")
        terms = left.split(",")
        if len(terms) != len(operands):
            raise ModelError(f"the equation '{equation}' does not fit {len(operands)} operand(s)")
        if not arrow:
            right = "..." + "".join(
                sorted(letter for letter in set(left) if letter.isalpha() and left.count(letter) == 1)
            )
        hidden = [
            max(0, x.rank - len(term) + 3) if "..." in term else 0 for term, x in zip(terms, operands, strict=True)
        ]
        spare = "".join(letter for letter in string.ascii_letters if letter not in equation)[: max(hidden)]
        terms = [term.replace("...", spare[len(spare) - count :]) for term, count in zip(terms, hidden, strict=True)]
        return self.apply(ops.Einsum(equation=f"{','.join(terms)}->{right.replace('...', spare)}"), *operands)
