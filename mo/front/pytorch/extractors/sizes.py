"""Sizes as values, and Python's operators on them."""

from __future__ import annotations

from typing import Any, Literal

from mo import ops
from mo.builder import Builder
from mo.errors import UnsupportedError
from mo.front.common.complex_numbers import Complex
from mo.front.common.reshaping import element_count
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import Scalar, Size, typed
from mo.graph.graph import Port
from mo.graph.types import F64, I64, normalize_axis

_BINARY: dict[str, type[ops.Binary]] = {
    "add": ops.Add, "sub": ops.Subtract, "mul": ops.Multiply, "truediv": ops.Divide, "floordiv": ops.FloorDivide,
    "mod": ops.FloorMod, "pow": ops.Power, "sym_max": ops.Maximum, "sym_min": ops.Minimum, "eq": ops.Equal,
    "ne": ops.NotEqual, "lt": ops.Less, "le": ops.LessEqual, "gt": ops.Greater, "ge": ops.GreaterEqual,
    "and_": ops.BitwiseAnd, "or_": ops.BitwiseOr,
}  # fmt: skip
_UNARY: dict[str, type[ops.Unary]] = {"neg": ops.Negative, "sym_not": ops.LogicalNot}


@aten("sym_size")
def size(b: Builder, call: Call, *, x: Port | Complex, dim: int) -> Port:
    return b.size_of(x.real if isinstance(x, Complex) else x, dim)


@aten("sym_numel")
def count(b: Builder, call: Call, *, x: Port) -> Port:
    return element_count(b, x, range(x.rank))


@aten("sym_stride")
def stride(b: Builder, call: Call, *, x: Port, dim: int) -> Port:
    order = call.x.memory_order()
    return element_count(b, x, order[order.index(normalize_axis(dim, x.rank)) + 1 :])


@aten("sym_is_contiguous")
def is_contiguous(b: Builder, call: Call, *, x: Port, memory_format: Literal[0] = 0) -> Port:
    if not call.x.has_known_strides:
        raise UnsupportedError("the strides of its input depend on data")
    return b.constant(call.x.is_contiguous)


@aten("sym_storage_offset")
def storage_offset(b: Builder, call: Call, *, x: Port) -> Port:
    if call.x.offset != 0:
        raise UnsupportedError("the offset of a view into its memory is not supported")
    return b.constant(0)


@aten("item", "_local_scalar_dense")
def item(b: Builder, call: Call, *, x: Port) -> Port:
    return b.scalar(x)


@aten(*(f"operator.{name}" for name in _BINARY))
def binary(b_: Builder, call: Call, *, a: Scalar, b: Scalar) -> Port:
    is_float = any(isinstance(x, float) or (isinstance(x, Port) and x.type.is_float) for x in (a, b))
    dtype = F64 if is_float or call.dtype == F64 else I64
    return b_.apply(_BINARY[call.op](), typed(b_, a, dtype), typed(b_, b, dtype))


@aten(*(f"operator.{name}" for name in _UNARY))
def unary(b: Builder, call: Call, *, a: Port) -> Port:
    return b.apply(_UNARY[call.op](), a)


@aten("operator.lshift", "operator.rshift")
def shift(b_: Builder, call: Call, *, a: Size, b: Size) -> Port:
    return b_.apply(ops.BitShift(left=call.op == "lshift"), typed(b_, a, I64), typed(b_, b, I64))


@aten("operator.sym_ite")
def choice(b_: Builder, call: Call, *, b: Port, t: Scalar, f: Scalar) -> Port:
    return b_.select(b, typed(b_, t, call.dtype), typed(b_, f, call.dtype))


@aten("operator.sym_float", "operator.sym_int", "operator.trunc", "operator.pos", "operator._sym_sqrt")
def converted(b: Builder, call: Call, **arguments: Any) -> Port:
    """Python's own functions have no names for their arguments."""
    (value,) = arguments.values()
    result = typed(b, value, call.dtype)
    return b.sqrt(result) if call.op == "_sym_sqrt" else result
