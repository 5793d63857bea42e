"""Ops that sort, search and count."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common import formulas
from mo.front.common.selection import segments
from mo.front.common.sorting import distinct_slices, set_positions
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import Scalar, Size, compared, numeric, promoted, typed, wide
from mo.graph.graph import Port
from mo.graph.types import I64, normalize_axis


def _best(b: Builder, x: Port, dim: int, count: Size, *, largest: bool) -> Sequence[Port]:
    return b.apply_all(ops.TopK(axis=normalize_axis(dim, x.rank), largest=largest), numeric(b, x), typed(b, count, I64))


@aten("topk", ignore=["sorted"], lifts_scalars=True)
def top_k(b: Builder, call: Call, *, x: Port, k: Size, dim: int = -1, largest: bool = True) -> Sequence[Port]:
    return _best(b, x, dim, k, largest=largest)


@aten("sort", "argsort", "msort", ignore=["stable"], lifts_scalars=True)
def sort(b: Builder, call: Call, *, x: Port, dim: int = -1, descending: bool = False) -> Sequence[Port]:
    dim = 0 if call.op == "msort" else dim
    results = _best(b, x, dim, b.size_of(x, dim), largest=descending)
    return results[1:] if call.op == "argsort" else results


@aten("kthvalue", lifts_scalars=True)
def kth_value(b: Builder, call: Call, *, x: Port, k: Size, dim: int = -1, keepdim: bool = False) -> list[Port]:
    return [b.gather(part, [-1] if keepdim else -1, dim) for part in _best(b, x, dim, k, largest=False)]


@aten("median", lifts_scalars=True)
def median(b: Builder, call: Call, *, x: Port, dim: int | None = None, keepdim: bool = False) -> list[Port]:
    """Of two middle values it is the lower."""
    x, dim = (b.reshape(x, [-1]), 0) if dim is None else (x, dim)
    lower_half = _best(b, x, dim, (b.size_of(x, dim) + 1) // 2, largest=False)
    return [b.gather(part, [-1] if keepdim else -1, dim) for part in lower_half]


def _place_among(b: Builder, x: Port, boundaries: Port, *, right: bool) -> Port:
    """Counts the boundaries that x does not lie below, so that NaN goes last."""
    below = b.apply(ops.Less() if right else ops.LessEqual(), *promoted(b, x, boundaries))
    return b.size_of(boundaries, -1) - b.reduce(ops.ReduceSum, b.convert(below, I64), [-1])


@aten("bucketize", ignore=["out_int32"])
def bucketize(b: Builder, call: Call, *, x: Scalar, boundaries: Port, right: bool = False) -> Port:
    return _place_among(b, b.unsqueeze(b.constant(x), [-1]), boundaries, right=right)


# A count does not depend on the order of the sequence.
@aten("searchsorted", ignore=["out_int32", "sorter"])
def search_sorted(
    b: Builder,
    call: Call,
    *,
    sorted_sequence: Port,
    x: Scalar,
    right: bool = False,
    side: Literal["left", "right"] | None = None,
) -> Port:
    rows = b.unsqueeze(sorted_sequence, [-2]) if sorted_sequence.rank > 1 else sorted_sequence
    return _place_among(b, b.unsqueeze(b.constant(x), [-1]), rows, right=right or side == "right")


@aten("_unique2", "unique_dim", ignore=["sorted"])
def unique(
    b: Builder,
    call: Call,
    *,
    x: Port,
    dim: int | None = None,
    return_inverse: bool = False,
    return_counts: bool = False,
) -> list[Port | None]:
    """PyTorch's CPU kernels always sort."""
    axis = None if dim is None else normalize_axis(dim, x.rank)
    values, _, inverse, counts = distinct_slices(b, numeric(b, x), axis, ordered=True)
    inverse = b.reshape(inverse, b.shape_of(x)) if dim is None else inverse
    return [values, inverse if return_inverse else None, counts if return_counts else None]


@aten("unique_consecutive")
def unique_runs(
    b: Builder,
    call: Call,
    *,
    x: Port,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> list[Port | None]:
    rows = numeric(b, b.reshape(x, [-1]) if dim is None else b.move_axis(x, dim, 0))
    steps = b.range(0, b.size_of(rows, 0))
    changes = compared(b, ops.NotEqual, rows, b.gather(rows, b.relu(steps - 1)))
    is_first = b.apply(
        ops.LogicalOr(), compared(b, ops.Equal, steps, 0), b.reduce(ops.ReduceAny, changes, range(1, rows.rank))
    )
    starts, runs = set_positions(b, is_first), b.apply(ops.CumSum(axis=0), b.convert(is_first, I64)) - 1
    counts = b.slice(b.concat([starts, b.shape_of(rows, [0])], 0), [0], [1], [ops.END]) - starts
    values = b.gather(rows, starts) if dim is None else b.gather(x, starts, dim)
    inverse = b.reshape(runs, b.shape_of(x)) if dim is None else runs
    return [values, inverse if return_inverse else None, counts if return_counts else None]


@aten("bincount")
def count_integers(b: Builder, call: Call, *, x: Port, weights: Port | None = None, minlength: Size = 0) -> Port:
    x = b.convert(x, I64)
    count = b.maximum(b.reduce(ops.ReduceMax, b.pad(x, [1], [0], -1)) + 1, typed(b, minlength, I64))
    return segments(b, formulas.zeros_like(b, x, 1) if weights is None else wide(b, weights), x, count, "sum")


@aten("histc")
def histogram(b: Builder, call: Call, *, x: Port, bins: int = 100, min_: float = 0, max_: float = 0) -> Port:
    """Equal limits stand for those of the data. Values outside the limits are not counted."""
    if bins < 1 or min_ > max_:
        raise ModelError(f"there cannot be {bins} bins from {min_} to {max_}")
    x = b.reshape(wide(b, x), [-1])
    low, high = (b.constant(limit, x.dtype, precise=True) for limit in (min_, max_))
    if min_ == max_:
        low, high = b.reduce(ops.ReduceMin, x), b.reduce(ops.ReduceMax, x)
        margin = b.convert(compared(b, ops.Equal, low, high), x.dtype)
        low, high = low - margin, high + margin
    is_inside = b.apply(ops.LogicalAnd(), compared(b, ops.GreaterEqual, x, low), compared(b, ops.LessEqual, x, high))
    places = b.minimum(b.apply(ops.Floor(), (x - low) * bins / (high - low)), bins - 1)
    return segments(b, formulas.zeros_like(b, x, 1), b.select(is_inside, places, -1), b.constant(bins), "sum")
