"""Random numbers. They have PyTorch's distribution, but not its values."""

from __future__ import annotations

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common import noise
from mo.front.common.sorting import sorting_order
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import Scalar, Size, Sizes, broadcast_together, compared, scaled, typed
from mo.graph.graph import Port
from mo.graph.types import F32, I64

_UNSEEDED = (0, 0)


def _shape(b: Builder, size: Sizes, like: Port | None) -> Port:
    return b.vector(size) if like is None else b.shape_of(like)


@aten("rand", "rand_like", "uniform", ignore=["dtype"])
def uniform(
    b: Builder,
    call: Call,
    *,
    size: Sizes = (),
    x: Port | None = None,
    from_: float = 0,
    to: float = 1,
    generator: None = None,
) -> Port:
    return noise.uniform(b, _shape(b, size, x), call.dtype, _UNSEEDED, from_, to)


@aten("randn", "randn_like", "normal", "normal_functional", ignore=["dtype"])
def normal(
    b: Builder,
    call: Call,
    *,
    size: Sizes = (),
    x: Port | None = None,
    mean: Scalar = 0,
    std: Scalar = 1,
    generator: None = None,
) -> Port:
    if x is None and not size and (tensors := [value for value in (mean, std) if isinstance(value, Port)]):
        x = broadcast_together(b, tensors)[0]
    draws = scaled(b, noise.normal(b, _shape(b, size, x), call.dtype, _UNSEEDED), std)
    return draws if mean == 0 else draws + typed(b, mean, call.dtype)


@aten("exponential")
def exponential(b: Builder, call: Call, *, x: Port, lambd: float = 1, generator: None = None) -> Port:
    return _waiting_times(b, b.shape_of(x)) / lambd


def _waiting_times(b: Builder, shape: Port) -> Port:
    """Exponential draws with a mean of 1. None is zero or infinite."""
    return -b.apply(ops.Log(), b.maximum(noise.uniform(b, shape, F32, _UNSEEDED), b.constant(1e-30, precise=True)))


@aten("randint", "randint_like", ignore=["dtype"])
def integers(
    b: Builder,
    call: Call,
    *,
    high: Size,
    low: Size = 0,
    size: Sizes = (),
    x: Port | None = None,
    generator: None = None,
) -> Port:
    count = typed(b, high, I64) - low
    draws = noise.uniform(b, _shape(b, size, x), F32, _UNSEEDED) * b.convert(count, F32)
    # The product may be rounded up to the count.
    return b.minimum(b.convert(draws, I64), count - 1) + low


@aten("bernoulli")
def coin_flips(b: Builder, call: Call, *, x: Port, p: Scalar | None = None, generator: None = None) -> Port:
    chance = typed(b, x if p is None else p, F32)
    return compared(b, ops.Less, noise.uniform(b, b.shape_of(x), F32, _UNSEEDED), chance)


@aten("multinomial")
def multinomial(
    b: Builder, call: Call, *, x: Port, num_samples: Size, replacement: bool = False, generator: None = None
) -> Port:
    if x.rank not in (1, 2):
        raise ModelError(f"classes cannot be drawn from {x.type}")
    logits = b.apply(ops.Log(), b.to_rank(b.convert(x, F32), 2))
    if replacement:
        chosen = noise.multinomial(b, logits, num_samples, I64, _UNSEEDED)
    else:
        # The highest logits under Gumbel noise are a draw without replacement.
        keys = logits - b.apply(ops.Log(), _waiting_times(b, b.shape_of(logits)))
        chosen = b.apply_all(ops.TopK(axis=1), keys, typed(b, num_samples, I64))[1]
    return chosen if x.rank == 2 else b.squeeze(chosen, [0])


@aten("randperm", ignore=["dtype"])
def random_order(b: Builder, call: Call, *, n: Size, generator: None = None) -> Port:
    return sorting_order(b, noise.uniform(b, [n], F32, _UNSEEDED))
