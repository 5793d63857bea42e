"""Activation functions."""

from __future__ import annotations

import math

import numpy as np

from mo.graph.op import Moved, Op
from mo.graph.types import Array, Ints, TensorType
from mo.ops.elementwise import Binary, Unary, erf

__all__ = [
    "Clamp", "Elu", "Gelu", "HSigmoid", "HSwish", "LogSoftmax", "Mish", "PRelu", "Relu", "Sigmoid", "SoftPlus",
    "Softmax", "Swish",
]  # fmt: skip


def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


class Relu(Unary):
    """`max(x, 0)`."""

    def evaluate(self, x: Array) -> Array:
        return np.asarray(np.maximum(x, 0))


class Clamp(Unary):
    """x, held between `low` and `high`."""

    low: float
    high: float

    def infer(self, x: TensorType) -> TensorType:
        self.require(self.low <= self.high, f"the range {self.low} to {self.high} is empty")
        return super().infer(x)

    def evaluate(self, x: Array) -> Array:
        return np.asarray(np.clip(x, self.low, self.high))


class PRelu(Binary):
    """`x if x >= 0 else x * slope`. The slope broadcasts as in NumPy, never along the channels by guesswork."""

    kinds = "f"

    def evaluate(self, x: Array, slope: Array) -> Array:
        return np.where(x >= 0, x, x * slope)


class Elu(Unary):
    """x where it is positive, else `alpha * (exp(x) - 1)`."""

    alpha: float = 1.0

    def evaluate(self, x: Array) -> Array:
        return np.where(x > 0, x, self.alpha * np.expm1(x))


class Sigmoid(Unary):
    """`1 / (1 + exp(-x))`."""

    function = sigmoid


class SoftPlus(Unary):
    """`log(1 + exp(x))`."""

    def evaluate(self, x: Array) -> Array:
        return np.asarray(np.logaddexp(x, 0))


class Swish(Unary):
    """`x * sigmoid(beta * x)`."""

    beta: float = 1.0

    def evaluate(self, x: Array) -> Array:
        return np.asarray(x * sigmoid(self.beta * x))


class HSigmoid(Unary):
    """`clamp(x / 6 + 1 / 2, 0, 1)`."""

    def evaluate(self, x: Array) -> Array:
        return np.asarray(np.clip(x + 3, 0, 6) / 6)


class HSwish(Unary):
    """`x * HSigmoid(x)`."""

    def evaluate(self, x: Array) -> Array:
        return np.asarray(x * np.clip(x + 3, 0, 6) / 6)


class Mish(Unary):
    """`x * tanh(SoftPlus(x))`."""

    def evaluate(self, x: Array) -> Array:
        return np.asarray(x * np.tanh(np.logaddexp(x, 0)))


class Gelu(Unary):
    """With the error function, or with its tanh approximation."""

    approximate: bool = False

    def evaluate(self, x: Array) -> Array:
        if self.approximate:
            return np.asarray(0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))))
        return np.asarray(0.5 * x * (1 + erf(x / math.sqrt(2))))


class _AlongAxis(Op):
    axis: int

    def infer(self, x: TensorType) -> TensorType:
        self.require(0 <= self.axis < x.rank and x.is_float, f"it cannot run on axis {self.axis} of {x}")
        return x.plain()

    def shifted(self, x: Array) -> Array:
        return np.asarray(x - x.max(self.axis, keepdims=True, initial=-np.inf))

    def before_transpose(self, order: Ints, x: TensorType) -> Moved:
        return Moved(self.replace(axis=order[self.axis]), order)


class Softmax(_AlongAxis):
    """`exp(x)` over its sum along `axis`."""

    def evaluate(self, x: Array) -> Array:
        powers = np.exp(self.shifted(x))
        return np.asarray(powers / powers.sum(self.axis, keepdims=True))


class LogSoftmax(_AlongAxis):
    """The logarithm of Softmax."""

    def evaluate(self, x: Array) -> Array:
        # In float32 the winner's logarithm, which is tiny, would lose its digits.
        shifted = self.shifted(x).astype(np.float64)
        return np.asarray(shifted - np.log(np.exp(shifted).sum(self.axis, keepdims=True)))
