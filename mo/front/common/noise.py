"""Random draws. They have the source's distribution, but not its numbers.

`seeds` are as for `ops.Random`: with both zero, each run gives other numbers.
"""

from __future__ import annotations

from mo import ops
from mo.builder import Builder
from mo.builder.movement import Vector
from mo.errors import ModelError
from mo.graph.graph import Port
from mo.graph.types import F32, I32, DType, Ints


def _drawn(b: Builder, kind: type[ops.Random], shape: Vector, dtype: DType, seeds: Ints) -> Port:
    if dtype.kind != "f":
        raise ModelError(f"the random numbers must be floats, not {dtype}")
    # Runtimes draw no float16, and the digits past those of float32 make no odds.
    return b.apply(kind(dtype=F32, seeds=seeds), b.vector(shape))


def uniform(b: Builder, shape: Vector, dtype: DType, seeds: Ints, low: float = 0, high: float = 1) -> Port:
    """From `low` up to, but without, `high`."""
    draws = _drawn(b, ops.RandomUniform, shape, dtype, seeds)
    if dtype.itemsize < F32.itemsize:
        # Rounding to the nearest float16 would reach 1.
        draws = b.apply(ops.Floor(), draws * 2**10) / 2**10
    if (low, high) != (0, 1):
        draws = draws * (high - low) + low
    return b.convert(draws, dtype)


def normal(b: Builder, shape: Vector, dtype: DType, seeds: Ints, mean: float = 0, deviation: float = 1) -> Port:
    draws = _drawn(b, ops.RandomNormal, shape, dtype, seeds)
    if (mean, deviation) != (0, 1):
        draws = draws * deviation + mean
    return b.convert(draws, dtype)


def multinomial(b: Builder, logits: Port, samples: int | Port, dtype: DType, seeds: Ints) -> Port:
    """[batch, classes] of log-probabilities, which need not be normalized -> [batch, samples] of class numbers."""
    if logits.rank != 2 or not logits.type.is_float or dtype.kind not in "iu":
        raise ModelError(f"classes of the type {dtype} cannot be drawn from {logits.type}")
    logits = b.convert(logits, F32)
    weights = b.apply(ops.Exp(), logits - b.reduce(ops.ReduceMax, logits, [1], keep_dims=True))
    bounds = b.unsqueeze(b.apply(ops.CumSum(axis=1), weights), [1])
    total = b.reduce(ops.ReduceMax, bounds, [2], keep_dims=True)
    draws = uniform(b, [b.size_of(logits, 0), samples, 1], F32, seeds) * total
    # The second test keeps a draw that was rounded up to the total from passing the last possible class.
    passed = b.apply(ops.LogicalAnd(), b.apply(ops.LessEqual(), bounds, draws), b.apply(ops.Less(), bounds, total))
    return b.convert(b.reduce(ops.ReduceSum, b.convert(passed, I32), [2]), dtype)
