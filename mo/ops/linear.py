"""Matrix products."""

from __future__ import annotations

import math

import numpy as np

from mo.graph.dims import Dim, Shape, broadcast_dims, may_equal
from mo.graph.op import Op
from mo.graph.types import Array, TensorType, broadcast_shapes

__all__ = ["Einsum", "MatMul"]


class MatMul(Op):
    """`numpy.matmul`, after swapping the last two axes of a transposed operand."""

    transpose_a: bool = False
    transpose_b: bool = False

    def infer(self, a: TensorType, b: TensorType) -> TensorType:
        fits = a.dtype == b.dtype and a.dims != () and b.dims != ()
        if fits and (a.dims is None or b.dims is None):
            return a.with_shape(None)
        left, right = _swapped(a.shape, self.transpose_a), _swapped(b.shape, self.transpose_b)
        if not (fits and may_equal(left[-1], right[-min(2, len(right))])):
            self.require(False, f"{a}{'^T' * self.transpose_a} cannot be multiplied by {b}{'^T' * self.transpose_b}")
        batch = broadcast_shapes(left[:-2], right[:-2]) or ()
        return a.with_shape((*batch, *left[-2:-1], *(right[-1:] if len(right) > 1 else ())))

    def evaluate(self, a: Array, b: Array) -> Array:
        a = a.swapaxes(-1, -2) if self.transpose_a and a.ndim > 1 else a
        b = b.swapaxes(-1, -2) if self.transpose_b and b.ndim > 1 else b
        return np.asarray(a @ b)


def _swapped(shape: Shape, swap: bool) -> Shape:
    return (*shape[:-2], shape[-1], shape[-2]) if swap and len(shape) > 1 else shape


class Einsum(Op):
    """The equation is explicit: letters only, with `->`. `Builder.einsum` takes the other spellings."""

    equation: str

    def infer(self, *inputs: TensorType) -> TensorType:
        left, _, right = self.equation.partition("->")
        terms = left.split(",")
        problem = f"'{self.equation}' does not fit {', '.join(map(str, inputs))}"
        self.require([len(term) for term in terms] == [x.rank for x in inputs], problem)
        self.require(len({x.dtype for x in inputs}) == 1, problem)
        sizes: dict[str, Dim] = {}
        for term, x in zip(terms, inputs, strict=True):
            for letter, size in zip(term, x.shape, strict=True):
                merged = broadcast_dims(sizes.get(letter, 1), size)
                self.require(merged is not None and letter.isascii() and letter.isalpha(), problem)
                sizes[letter] = merged or 0
        self.require(len(set(right)) == len(right) and set(right) <= sizes.keys(), problem)
        return inputs[0].with_shape(sizes[letter] for letter in right)

    def work(self, *inputs: TensorType) -> int:
        terms = zip(self.equation.partition("->")[0].split(","), inputs, strict=True)
        sizes = sorted(
            (size, letter) for term, x in terms for letter, size in zip(term, x.static_shape or (), strict=True)
        )
        return math.prod({letter: size for size, letter in sizes}.values())

    def evaluate(self, *inputs: Array) -> Array:
        return np.asarray(np.einsum(self.equation, *inputs, optimize=len(inputs) > 2))
