"""Arguments that may be numbers or tensors, and PyTorch's rules for their types and axes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.graph.graph import Port
from mo.graph.types import BOOL, F32, I32, I64, DType, Ints, normalize_axes

Scalar: TypeAlias = Port | int | float
Size: TypeAlias = Port | int
Sizes: TypeAlias = tuple[Size, ...]
Ports: TypeAlias = tuple[Port, ...]

_CATEGORIES = {"b": 0, "u": 1, "i": 1, "f": 2}


def typed(b: Builder, value: Scalar, dtype: DType) -> Port:
    """Integers wrap around, as in PyTorch."""
    if isinstance(value, Port):
        return b.convert(value, dtype)
    return b.constant(np.array(value, dtype) if dtype.kind == "f" else np.array(value).astype(dtype))


def scaled(b: Builder, x: Port, factor: Scalar) -> Port:
    return x if factor == 1 else x * typed(b, factor, x.dtype)


def promoted(b: Builder, *values: Scalar) -> list[Port]:
    """In their common type, for ops whose result does not show it. Booleans become integers.

    Within the highest category, tensors with axes outrank those without, and those outrank numbers.
    """

    def standing(value: Scalar) -> tuple[int, int]:
        if isinstance(value, Port):
            return _CATEGORIES[value.dtype.kind], 2 if value.rank else 1
        return 2 if isinstance(value, float) else 1, 0

    def own_type(value: Scalar) -> DType:
        if isinstance(value, Port):
            return value.dtype
        return F32 if isinstance(value, float) else I64

    highest = max(map(standing, values))
    dtype = np.result_type(*(own_type(value) for value in values if standing(value) == highest))
    return [typed(b, value, I32 if dtype == BOOL else dtype) for value in values]


def numeric(b: Builder, x: Port) -> Port:
    return b.convert(x, I32) if x.dtype == BOOL else x


def wide(b: Builder, x: Port) -> Port:
    """PyTorch takes statistics in at least 32 bits."""
    return b.convert(x, np.promote_types(x.dtype, F32)) if x.type.is_float else b.convert(x, F32)


def compared(b: Builder, kind: type[ops.Comparison], left: Port | float, right: Port | float) -> Port:
    return b.elementwise(kind(), left, right)


def reduced_axes(x: Port, dim: Ints | None) -> Ints:
    """No axes means all of them."""
    return normalize_axes(dim or range(x.rank), x.rank)


def per_axis(values: Sequence[int], count: int) -> Ints:
    """One number may stand for all spatial axes."""
    if len(values) not in (1, count):
        raise ModelError(f"{list(values)} does not fit {count} spatial axes")
    return tuple(values) * (count // len(values))


def with_batch(b: Builder, x: Port, rank: int, layer: Callable[[Port], Sequence[Port]]) -> Sequence[Port]:
    """Runs a layer that needs `rank` axes on an x that may lack the batch."""
    if x.rank not in (rank, rank - 1):
        raise ModelError(f"it takes a tensor of rank {rank - 1} or {rank}, not {x.type}")
    return layer(x) if x.rank == rank else [b.squeeze(result, [0]) for result in layer(b.unsqueeze(x, [0]))]


def positions_in(b: Builder, x: Port) -> Port:
    """0, 1, 2, ... in the shape of x."""
    count = b.reduce(ops.ReduceProd, b.shape_of(x)) if x.rank else b.constant(1)
    return b.reshape(b.range(0, count), b.shape_of(x))


def broadcast_together(b: Builder, tensors: Sequence[Port]) -> list[Port]:
    if len(tensors) < 2:
        return list(tensors)
    common = tensors[0]
    for x in tensors[1:]:
        common = b.broadcast(common, b.shape_of(x))
    return [common, *(b.broadcast(x, b.shape_of(common)) for x in tensors[1:])]


def with_rank(b: Builder, x: Port, least: int) -> Port:
    """As `torch.atleast_3d` and its like: a third axis is added at the end, and the others in front."""
    x = b.to_rank(x, min(least, 2))
    return b.unsqueeze(x, [2]) if x.rank < least else x
