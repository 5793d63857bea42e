"""Matrix products and attention."""

from __future__ import annotations

import math
import string
from typing import Any

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common import complex_functions, formulas
from mo.front.common.complex_numbers import Complex
from mo.front.common.reshaping import replace_axes
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import Scalar, compared, scaled, typed
from mo.graph.graph import Port
from mo.graph.types import BOOL, F32, I64, Ints, normalize_axis


@aten("linear")
def linear(b: Builder, call: Call, *, x: Port, weight: Port, bias: Port | None = None) -> Port:
    product = b.matmul(x, weight, transpose_b=weight.rank > 1)
    return product if bias is None else product + bias


@aten("matmul", "mm", "bmm", "mv", "dot")
def matmul(b: Builder, call: Call, *, x: Port | Complex, **second: Any) -> Port | Complex:
    """Each of these ops has its own name for the second operand."""
    if len(second) != 1 or not second.keys() <= {"other", "mat2", "vec", "tensor"}:
        raise UnsupportedError(f"a product with the arguments {', '.join(second)} is not supported")
    (other,) = second.values()
    if isinstance(x, Complex):
        return complex_functions.bilinear(b.matmul, x, Complex.of(b, other))
    return b.matmul(x, other)


def _accumulated(b: Builder, x: Port, product: Port, beta: Scalar, alpha: Scalar) -> Port:
    """With a beta of 0, not even a NaN of x counts."""
    return scaled(b, product, alpha) if beta == 0 else scaled(b, product, alpha) + scaled(b, x, beta)


@aten("addmm")
def add_product(
    b: Builder, call: Call, *, x: Port, mat1: Port, mat2: Port, beta: Scalar = 1, alpha: Scalar = 1
) -> Port:
    return _accumulated(b, x, b.matmul(mat1, mat2), beta, alpha)


@aten("addmv")
def add_vector_product(
    b: Builder, call: Call, *, x: Port, mat: Port, vec: Port, beta: Scalar = 1, alpha: Scalar = 1
) -> Port:
    return _accumulated(b, x, b.matmul(mat, vec), beta, alpha)


@aten("addr")
def add_outer_product(
    b: Builder, call: Call, *, x: Port, vec1: Port, vec2: Port, beta: Scalar = 1, alpha: Scalar = 1
) -> Port:
    x, vec1, vec2 = (b.convert(port, call.numeric) for port in (x, vec1, vec2))
    return _accumulated(b, x, b.unsqueeze(vec1, [1]) * vec2, beta, alpha)


@aten("baddbmm", "addbmm")
def add_products(
    b: Builder, call: Call, *, x: Port, batch1: Port, batch2: Port, beta: Scalar = 1, alpha: Scalar = 1
) -> Port:
    products = b.matmul(batch1, batch2)
    return _accumulated(b, x, b.reduce(ops.ReduceSum, products, [0]) if call.op == "addbmm" else products, beta, alpha)


@aten("_grouped_mm", "transformers.grouped_mm_fallback", ignore=["out_dtype"])
def grouped_product(
    b: Builder,
    call: Call,
    *,
    x: Port,
    mat2: Port | None = None,
    weight: Port | None = None,
    offs: Port | None = None,
    bias: None = None,
) -> Port:
    """A mixture of experts: the rows of x up to each offset meet one matrix. The rows after the last give zeros."""
    matrices = mat2 or weight
    if matrices is None or matrices.rank != 3 or x.rank != (3 if offs is None else 2):
        raise UnsupportedError("only groups of rows, each with a matrix of its own, are supported")
    if offs is None:
        return b.matmul(x, matrices)
    count = matrices.type.fixed(0)
    ends = [b.constant(0), *formulas.unstack(b, b.convert(offs, I64), 0, count)]
    products = [b.matmul(b.slice(x, [0], [ends[at]], [ends[at + 1]]), b.gather(matrices, at)) for at in range(count)]
    rest = b.fill([b.size_of(x, 0) - ends[-1], b.size_of(matrices, 2)], 0, x.dtype)
    return b.reshape(b.concat([*products, rest], 0), [b.size_of(x, 0), b.size_of(matrices, 2)])


@aten("inner")
def inner(b: Builder, call: Call, *, x: Port, other: Port) -> Port:
    x, other = b.convert(x, call.numeric), b.convert(other, call.numeric)
    return _contracted(b, x, other, (-1,), (-1,)) if x.rank and other.rank else x * other


@aten("linalg_vecdot")
def vector_products(b: Builder, call: Call, *, x: Port, y: Port, dim: int = -1) -> Port:
    return b.reduce(ops.ReduceSum, x * y, [dim])


@aten("cross", "linalg_cross")
def cross(b: Builder, call: Call, *, x: Port, other: Port, dim: int | None = None) -> Port:
    """The older op takes the first axis of size 3 by default."""
    if dim is None:
        dim = call.x.sizes.index(3) if call.op == "cross" and 3 in call.x.sizes else -1
    (x1, x2), (y1, y2) = ([b.gather(port, order, dim) for order in ([1, 2, 0], [2, 0, 1])] for port in (x, other))
    return x1 * y2 - x2 * y1


@aten("kron")
def kronecker(b: Builder, call: Call, *, x: Port, other: Port) -> Port:
    rank = call.result.rank
    x, other = (b.to_rank(b.convert(port, call.numeric), rank) for port in (x, other))
    product = b.unsqueeze(x, range(1, 2 * rank, 2)) * b.unsqueeze(other, range(0, 2 * rank, 2))
    return b.reshape(product, b.shape_of(x) * b.shape_of(other))


@aten("outer")
def outer(b: Builder, call: Call, *, x: Port, vec2: Port) -> Port:
    return b.unsqueeze(b.convert(x, call.numeric), [1]) * b.convert(vec2, call.numeric)


@aten("bilinear")
def bilinear(b: Builder, call: Call, *, input1: Port, input2: Port, weight: Port, bias: Port | None = None) -> Port:
    product = b.einsum("...i,oij,...j->...o", input1, weight, input2)
    return product if bias is None else product + bias


@aten("einsum", ignore=["path"])
def einsum(b: Builder, call: Call, *, equation: str, tensors: tuple[Port | Complex, ...]) -> Port | Complex:
    real = [b.convert(x, call.numeric) for x in tensors if isinstance(x, Port)]
    if len(real) == len(tensors):
        return b.einsum(equation, *real)
    if len(tensors) != 2:
        raise UnsupportedError("an einsum of complex numbers must have two operands")
    return complex_functions.bilinear(lambda x, y: b.einsum(equation, x, y), *(Complex.of(b, x) for x in tensors))


@aten("tensordot")
def tensordot(b: Builder, call: Call, *, x: Port, other: Port, dims_self: Ints, dims_other: Ints) -> Port:
    return _contracted(b, x, other, dims_self, dims_other)


def _contracted(b: Builder, x: Port, other: Port, dims_self: Ints, dims_other: Ints) -> Port:
    left, right = list(string.ascii_lowercase[: x.rank]), list(string.ascii_uppercase[: other.rank])
    if len(dims_self) != len(dims_other) or (len(left), len(right)) != (x.rank, other.rank):
        raise ModelError(f"the axes do not fit {x.type} and {other.type}")
    for own, theirs in zip(dims_self, dims_other, strict=True):
        right[normalize_axis(theirs, other.rank)] = left[normalize_axis(own, x.rank)]
    kept = [letter for letter in left + right if (letter in left) != (letter in right)]
    return b.einsum(f"{''.join(left)},{''.join(right)}->{''.join(kept)}", x, other)


@aten("scaled_dot_product_attention", "_scaled_dot_product_flash_attention_for_cpu")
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
    if enable_gqa or call.op.endswith("cpu"):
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
