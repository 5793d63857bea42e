"""Running products."""

from __future__ import annotations

from collections.abc import Sequence

from mo.builder import Builder
from mo.front.common.reshaping import sizes_of
from mo.graph.graph import Port


def running_product(b: Builder, x: Port, axis: int, *, exclusive: bool = False, reverse: bool = False) -> Port:
    """A loop, since a sum of logarithms would lose zeros, signs and digits."""
    rows = b.move_axis(b.reverse(x, [axis]) if reverse else x, axis, 0)

    def step(iteration: Port, state: Sequence[Port]) -> tuple[bool, Sequence[Port], Sequence[Port]]:
        product = state[0] * b.gather(rows, iteration)
        return True, [product], state if exclusive else [product]

    ones = b.fill(sizes_of(b, rows, range(1, x.rank)), 1, x.dtype) if x.rank > 1 else b.constant(1, x.dtype)
    products = b.move_axis(b.loop(b.size_of(rows, 0), True, [ones], step)[1], 0, axis)
    return b.reverse(products, [axis]) if reverse else products
