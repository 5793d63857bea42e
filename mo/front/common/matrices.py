"""Inverses and determinants."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common import formulas
from mo.front.common.geometry import unrounded
from mo.graph.dims import may_equal
from mo.graph.graph import Port
from mo.graph.types import normalize_axis

_LARGEST_DETERMINANT = 4


def _eliminate(b: Builder, rows: Port, at: Port) -> Port:
    """One step of Gauss and Jordan on [matrices, rows, columns], with the largest entry as the pivot."""
    numbers, column = b.range(0, b.size_of(rows, 1)), b.vector([at])
    sizes = b.select(b.apply(ops.GreaterEqual(), numbers, at), b.apply(ops.Abs(), b.gather(rows, at, 2)), -1)
    best = b.unsqueeze(formulas.arg_max(b, sizes, 1), [1])
    pivot_row = b.gather(rows, best, 1, batch_dims=1)
    pivot_row = pivot_row / b.gather(pivot_row, column, 2)
    swapped = b.select(b.unsqueeze(b.apply(ops.Equal(), numbers, best), [2]), b.gather(rows, column, 1), rows)
    cleared = swapped - b.gather(swapped, column, 2) * pivot_row
    return b.select(b.unsqueeze(b.apply(ops.Equal(), numbers, at), [1]), pivot_row, cleared)


def inverse(b: Builder, x: Port, *, adjoint: bool = False) -> Port:
    if x.rank < 2 or not x.type.is_float or not may_equal(x.shape[-1], x.shape[-2]):
        raise ModelError(f"it takes square matrices of floats, not {x.type}")
    size = b.size_of(x, -1)
    matrices = b.reshape(unrounded(b, x), [-1, size, size])
    if adjoint:
        matrices = b.transpose(matrices, (0, 2, 1))
    numbers = b.range(0, size)
    identity = b.convert(b.apply(ops.Equal(), b.unsqueeze(numbers, [1]), numbers), x.dtype)
    start = b.concat([matrices, b.broadcast(identity, b.shape_of(matrices))], 2)

    def step(iteration: Port, state: Sequence[Port]) -> tuple[bool, Sequence[Port], Sequence[Port]]:
        return True, [_eliminate(b, state[0], iteration)], []

    (solved,) = b.loop(size, True, [start], step)
    return b.reshape(b.slice(solved, [2], [size], [ops.END]), b.shape_of(x))


def determinant(b: Builder, x: Port) -> Port:
    """Leibniz's sum over permutations, which is accurate and cheap only for small matrices."""
    size = x.shape[normalize_axis(-2, x.rank)]
    if not isinstance(size, int) or not 0 < size <= _LARGEST_DETERMINANT or x.shape[-1] != size:
        raise UnsupportedError(f"Det takes square matrices of a fixed size up to {_LARGEST_DETERMINANT}, not {x.type}")
    orders = np.array(list(itertools.permutations(range(size))))
    flat = b.reshape(x, [0] * (x.rank - 2) + [size * size], special_zero=True)
    products = b.reduce(ops.ReduceProd, b.gather(flat, orders + size * np.arange(size), -1), [-1])
    return b.reduce(ops.ReduceSum, products * np.linalg.det(np.eye(size)[orders]).round(), [-1])
