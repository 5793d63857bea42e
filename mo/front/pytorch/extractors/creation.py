"""New tensors, copies and casts. The type that the file states for the result covers their dtype argument."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.ranges import range_in_float64
from mo.front.common.sorting import sorting_order
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import (
    Scalar,
    Size,
    Sizes,
    compared,
    typed,
)
from mo.graph.graph import Port
from mo.graph.types import BOOL, F32, F64, I64

_FILLS = {"zeros": 0, "ones": 1, "empty": 0, "zero": 0}


@aten(
    "alias", "clone", "contiguous", "detach", "lift_fresh_copy", "to", "_to_copy", "type_as", "resolve_conj",
    "resolve_neg", ignore=["dtype", "copy", "other"], by_parts=True,
)  # fmt: skip
def same_values(b: Builder, call: Call, *, x: Port) -> Port:
    if call.x.is_complex and call.dtype == BOOL:
        raise UnsupportedError("a cast of complex numbers to booleans is not supported")
    return x


@aten("copy")
def copy(b: Builder, call: Call, *, x: Port, src: Scalar) -> Port:
    values = typed(b, src, x.dtype)
    return b.broadcast(b.squeeze(values, range(values.rank - x.rank)), b.shape_of(x))


@aten("fill")
def fill(b: Builder, call: Call, *, x: Port, value: Scalar) -> Port:
    return b.broadcast(typed(b, value, x.dtype), b.shape_of(x))


def _value(b: Builder, call: Call, given: Scalar | None) -> Port:
    """An empty tensor may hold anything, so it holds zeros."""
    if given is None:
        given = next((_FILLS[word] for word in call.op.split("_") if word in _FILLS), None)
    if given is None:
        raise ModelError("it lacks its fill_value")
    return typed(b, given, call.dtype)


@aten(
    "zeros", "ones", "full", "empty", "empty_strided", "empty_permuted", "new_zeros", "new_ones", "new_full",
    "new_empty", ignore=["dtype", "x", "stride", "physical_layout"],
)  # fmt: skip
def filled(b: Builder, call: Call, *, size: Sizes, fill_value: Scalar | None = None) -> Port:
    value = _value(b, call, fill_value)
    return b.broadcast(value, size) if size else value


@aten("zeros_like", "ones_like", "full_like", "empty_like", "zero", ignore=["dtype"])
def filled_like(b: Builder, call: Call, *, x: Port, fill_value: Scalar | None = None) -> Port:
    return b.broadcast(_value(b, call, fill_value), b.shape_of(x))


@aten("scalar_tensor", ignore=["dtype"])
def scalar_tensor(b: Builder, call: Call, *, s: Scalar) -> Port:
    return typed(b, s, call.dtype)


@aten("arange", ignore=["dtype"])
def arange(b: Builder, call: Call, *, end: Scalar, start: Scalar = 0, step: Scalar = 1) -> Port:
    bounds = start, end, step
    if call.dtype == I64 or all(isinstance(x, int) or (isinstance(x, Port) and x.type.is_integer) for x in bounds):
        return b.range(*(typed(b, bound, I64) for bound in bounds))
    first, last, gap = (typed(b, bound, F64) for bound in bounds)
    if all(port.constant for port in (first, last, gap)):
        steps = b.range(0, b.convert(b.apply(ops.Ceiling(), (last - first) / gap), I64))
        values = b.convert(first + b.convert(steps, F64) * gap, call.dtype)
        return b.constant(values.constant, precise=True) if values.constant else values
    return range_in_float64(b, *(b.convert(port, F32) for port in (first, last, gap)))


@aten("linspace", ignore=["dtype"])
def linspace(b: Builder, call: Call, *, start: Scalar, end: Scalar, steps: Size) -> Port:
    """PyTorch counts the second half back from the end, so that both ends are exact."""
    dtype = np.promote_types(call.dtype, F32) if call.dtype.kind == "f" else F64
    first, last = (b.convert(typed(b, bound, call.dtype), dtype) for bound in (start, end))
    count = typed(b, steps, I64)
    at, gap = b.range(0, count), (last - first) / b.convert(b.maximum(count - 1, 1), dtype)
    rising, falling = first + b.convert(at, dtype) * gap, last - b.convert(count - 1 - at, dtype) * gap
    return b.select(compared(b, ops.Less, at, b.maximum(count // 2, 1)), rising, falling)


@aten("eye", ignore=["dtype"])
def eye(b: Builder, call: Call, *, n: Size, m: Size | None = None) -> Port:
    return compared(b, ops.Equal, b.unsqueeze(b.range(0, n), [1]), b.range(0, n if m is None else m))


@aten("rand", "randn", "rand_like", "randn_like", ignore=["dtype"])
def random(b: Builder, call: Call, *, size: Sizes = (), x: Port | None = None, generator: None = None) -> Port:
    kind = ops.RandomNormal if call.op.startswith("randn") else ops.RandomUniform
    return b.apply(kind(dtype=call.dtype), b.vector(size) if x is None else b.shape_of(x))


@aten("randperm", ignore=["dtype"])
def random_order(b: Builder, call: Call, *, n: Size, generator: None = None) -> Port:
    return sorting_order(b, b.apply(ops.RandomUniform(dtype=F32), b.vector([n])))
