"""Running sums, products and extremes."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.builder import Builder
from mo.front.common.products import running_product
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.extractors.arithmetic import log_of_sum
from mo.front.pytorch.operands import compared, numeric
from mo.graph.graph import Port
from mo.graph.types import normalize_axis


@aten("cumsum", ignore=["dtype"], lifts_scalars=True)
def cumsum(b: Builder, call: Call, *, x: Port, dim: int) -> Port:
    return b.apply(ops.CumSum(axis=normalize_axis(dim, x.rank)), numeric(b, b.convert(x, call.dtype)))


@aten("cumprod", ignore=["dtype"], lifts_scalars=True)
def cumprod(b: Builder, call: Call, *, x: Port, dim: int) -> Port:
    x = numeric(b, b.convert(x, call.dtype))
    return x if 0 in x.shape else running_product(b, x, normalize_axis(dim, x.rank))


@aten("logcumsumexp", lifts_scalars=True)
def log_cumsum_exp(b: Builder, call: Call, *, x: Port, dim: int) -> Port:
    """A loop, since no one shift keeps all the partial sums within range."""

    def step(iteration: Port, state: Sequence[Port]) -> tuple[bool, Sequence[Port], Sequence[Port]]:
        total = log_of_sum(b, state[0], b.gather(x, iteration, dim))
        return True, [total], [total]

    start = b.fill(b.shape_of(b.gather(x, 0, dim)), -float("inf"), x.dtype)
    return b.move_axis(b.loop(b.size_of(x, dim), True, [start], step)[1], 0, dim)


@aten("cummax", "cummin", lifts_scalars=True)
def running_extreme(b: Builder, call: Call, *, x: Port, dim: int) -> list[Port]:
    """Of equal values the last one counts."""
    x, beats = numeric(b, x), ops.GreaterEqual if call.op == "cummax" else ops.LessEqual

    def step(iteration: Port, state: Sequence[Port]) -> tuple[bool, Sequence[Port], Sequence[Port]]:
        row = b.gather(x, iteration, dim)
        is_new = compared(b, beats, row, state[0])
        if x.type.is_float:
            is_new = b.apply(ops.LogicalOr(), is_new, b.apply(ops.IsNaN(), row))
        best = [b.select(is_new, row, state[0]), b.select(is_new, iteration, state[1])]
        return True, best, best

    first = b.gather(x, 0, dim)
    results = b.loop(b.size_of(x, dim), True, [first, b.fill(b.shape_of(first), 0)], step)
    return [b.move_axis(result, 0, dim) for result in results[2:]]
