"""Matrix products and attention."""

from __future__ import annotations

import math
import string
from typing import Any

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.reshaping import replace_axes
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import (
    Ports,
    Scalar,
    compared,
    scaled,
    typed,
)
from mo.graph.graph import Port
from mo.graph.types import BOOL, F32, Ints, normalize_axis


@aten("linear")
def linear(b: Builder, call: Call, *, x: Port, weight: Port, bias: Port | None = None) -> Port:
    product = b.matmul(x, weight, transpose_b=weight.rank > 1)
    return product if bias is None else product + bias


@aten("matmul", "mm", "bmm", "mv", "dot")
def matmul(b: Builder, call: Call, *, x: Port, **second: Any) -> Port:
    """Each of these ops has its own name for the second operand."""
    if len(second) != 1 or not second.keys() <= {"other", "mat2", "vec", "tensor"}:
        raise UnsupportedError(f"a product with the arguments {', '.join(second)} is not supported")
    return b.matmul(x, *second.values())


def _accumulated(b: Builder, x: Port, product: Port, beta: Scalar, alpha: Scalar) -> Port:
    """With a beta of 0, not even a NaN of x counts."""
    return scaled(b, product, alpha) if beta == 0 else scaled(b, product, alpha) + scaled(b, x, beta)


@aten("addmm")
def add_product(
    b: Builder, call: Call, *, x: Port, mat1: Port, mat2: Port, beta: Scalar = 1, alpha: Scalar = 1
) -> Port:
    return _accumulated(b, x, b.matmul(mat1, mat2), beta, alpha)


@aten("baddbmm")
def add_products(
    b: Builder, call: Call, *, x: Port, batch1: Port, batch2: Port, beta: Scalar = 1, alpha: Scalar = 1
) -> Port:
    return _accumulated(b, x, b.matmul(batch1, batch2), beta, alpha)


@aten("outer")
def outer(b: Builder, call: Call, *, x: Port, vec2: Port) -> Port:
    return b.unsqueeze(b.convert(x, call.numeric), [1]) * b.convert(vec2, call.numeric)


@aten("bilinear")
def bilinear(b: Builder, call: Call, *, input1: Port, input2: Port, weight: Port, bias: Port | None = None) -> Port:
    product = b.einsum("...i,oij,...j->...o", input1, weight, input2)
    return product if bias is None else product + bias


@aten("einsum", ignore=["path"])
def einsum(b: Builder, call: Call, *, equation: str, tensors: Ports) -> Port:
    return b.einsum(equation, *(b.convert(x, call.numeric) for x in tensors))


@aten("tensordot")
def tensordot(b: Builder, call: Call, *, x: Port, other: Port, dims_self: Ints, dims_other: Ints) -> Port:
    left, right = list(string.ascii_lowercase[: x.rank]), list(string.ascii_uppercase[: other.rank])
    if len(dims_self) != len(dims_other) or (len(left), len(right)) != (x.rank, other.rank):
        raise ModelError(f"the axes do not fit {x.type} and {other.type}")
    for own, theirs in zip(dims_self, dims_other, strict=True):
        right[normalize_axis(theirs, other.rank)] = left[normalize_axis(own, x.rank)]
    kept = [letter for letter in left + right if (letter in left) != (letter in right)]
    return b.einsum(f"{''.join(left)},{''.join(right)}->{''.join(kept)}", x, other)


@aten("scaled_dot_product_attention")
def attention(
    b: Builder,
    call: Call,
    *,
    query: Port,
    key: Port,
    value: Port,
    attn_mask: Port | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: Scalar | None = None,
    enable_gqa: bool = False,
) -> Port:
    if dropout_p:
        raise UnsupportedError("attention has dropout; call eval() before exporting")
    if enable_gqa:
        key, value = (_for_each_head(b, x, query.type.fixed(-3)) for x in (key, value))
    if scale is None:
        depth = query.shape[-1]
        is_fixed = isinstance(depth, int) and depth > 0
        scale = query.type.fixed(-1) ** -0.5 if is_fixed else 1 / b.sqrt(b.convert(b.size_of(query, -1), F32))
    scores = b.matmul(query, key, transpose_b=True) * typed(b, scale, query.dtype)
    mask = None if attn_mask is None else _additive(b, attn_mask, query)
    if is_causal:
        rows, columns = b.unsqueeze(b.range(0, b.size_of(query, -2)), [1]), b.range(0, b.size_of(key, -2))
        causal = _additive(b, compared(b, ops.LessEqual, columns, rows), query)
        mask = causal if mask is None else mask + causal
    result = b.matmul(b.softmax(scores if mask is None else scores + mask, -1), value)
    if attn_mask is None or mask is None:
        return result
    # A query that may see no key gives zeros, where a softmax gives NaN.
    is_blind = b.reduce(ops.ReduceAll, compared(b, ops.Equal, b.to_rank(mask, 1), -math.inf), [-1], keep_dims=True)
    if is_blind.constant and not is_blind.constant.numpy().any():
        return result
    return b.select(is_blind, 0, result)


def _additive(b: Builder, mask: Port, like: Port) -> Port:
    return b.select(mask, typed(b, 0, like.dtype), -math.inf) if mask.dtype == BOOL else b.convert(mask, like.dtype)


def _for_each_head(b: Builder, x: Port, heads: int) -> Port:
    """Neighbouring query heads share one head of keys and values."""
    own = x.type.fixed(-3)
    if not own or heads % own:
        raise ModelError(f"{heads} heads cannot share those of {x.type}")
    if own == heads:
        return x
    copies = b.broadcast(b.unsqueeze(x, [-3]), [heads // own, 1, 1])
    return replace_axes(b, copies, x.rank - 3, x.rank - 1, [heads])
