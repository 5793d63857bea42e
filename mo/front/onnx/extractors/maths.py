"""Element-wise maths and matrix products."""

from __future__ import annotations

import functools
from typing import Literal

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import UnsupportedError
from mo.front.common import formulas, matrices
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.dims import never_negative
from mo.graph.graph import Port
from mo.graph.types import F32, normalize_axis

_SAME_NAME = (
    "Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Cos Cosh Erf Exp Floor IsNaN Log Round Sign Sin Sinh Sqrt Tan"
)
_UNARY: dict[str, type[ops.Op]] = {name: getattr(ops, name) for name in _SAME_NAME.split()}
_UNARY |= {"Ceil": ops.Ceiling, "Neg": ops.Negative, "Not": ops.LogicalNot}
_BINARY: dict[str, type[ops.Op]] = {
    "Add": ops.Add, "Sub": ops.Subtract, "Mul": ops.Multiply, "Div": ops.Divide, "And": ops.LogicalAnd,
    "Or": ops.LogicalOr, "Xor": ops.LogicalXor, "Less": ops.Less, "LessOrEqual": ops.LessEqual, "Greater": ops.Greater,
    "GreaterOrEqual": ops.GreaterEqual, "BitwiseAnd": ops.BitwiseAnd, "BitwiseOr": ops.BitwiseOr,
    "BitwiseXor": ops.BitwiseXor,
}  # fmt: skip
_VARIADIC: dict[str, type[ops.Op]] = {"Sum": ops.Add, "Mean": ops.Add, "Min": ops.Minimum, "Max": ops.Maximum}


@extractor("onnx", *_UNARY)
def unary(b: Builder, node: SourceNode, x: Port) -> Port:
    return b.apply(_UNARY[node.op](), x)


def _aligned(b: Builder, left: Port, right: Port, axis: int | None) -> Port:
    """Before op set 7, `axis` tells where the axes of the second operand start among those of the first."""
    return right if axis is None else b.unsqueeze(right, range(right.rank, left.rank - normalize_axis(axis, left.rank)))


@extractor("onnx", *_BINARY, ignore=["broadcast"])
def binary(b: Builder, node: SourceNode, left: Port, right: Port, *, axis: int | None = None) -> Port:
    return b.apply(_BINARY[node.op](), left, _aligned(b, left, right, axis))


@extractor("onnx", "Equal", ignore=["broadcast"])
def equal(b: Builder, node: SourceNode, left: Port, right: Port, *, axis: int | None = None) -> Port:
    """PyTorch compares the sizes of every `expand` with -1. Answering that here keeps the shapes behind it known."""
    if left.type.value is not None and right.constant and right.type.is_integer and right.type.known is not None:
        sizes, wanted = b.flexible(left).value, right.type.known
        if sizes is not None and (wanted < 0).all() and (wanted.shape == sizes.shape or not wanted.ndim):
            entries = sizes.ravel().tolist()
            if all(isinstance(size, int) or never_negative(size) for size in entries):
                return b.constant(np.asarray(sizes == wanted, bool))
    return b.apply(ops.Equal(), left, _aligned(b, left, right, axis))


@extractor("onnx", *_VARIADIC)
def variadic(b: Builder, node: SourceNode, first: Port, *others: Port) -> Port:
    total = functools.reduce(functools.partial(b.apply, _VARIADIC[node.op]()), others, first)
    return total / (1 + len(others)) if node.op == "Mean" else total


@extractor("onnx", "Pow", ignore=["broadcast"])
def power(b: Builder, node: SourceNode, base: Port, exponent: Port, *, axis: int | None = None) -> Port:
    exponent = _aligned(b, base, exponent, axis)
    if base.type.is_integer and exponent.type.is_integer:
        return b.power(base, b.convert(exponent, base.dtype))
    dtype = base.dtype if base.dtype == exponent.dtype else np.promote_types(F32, base.dtype)
    return b.convert(b.power(b.convert(base, dtype), b.convert(exponent, dtype)), base.dtype)


@extractor("onnx", "Mod")
def mod(b: Builder, node: SourceNode, left: Port, right: Port, *, fmod: bool = False) -> Port:
    return b.apply(ops.Mod() if fmod else ops.FloorMod(), left, right)


@extractor("onnx", "BitShift")
def bit_shift(b: Builder, node: SourceNode, x: Port, amount: Port, *, direction: Literal["LEFT", "RIGHT"]) -> Port:
    op, last = ops.BitShift(left=direction == "LEFT"), 8 * x.dtype.itemsize - 1
    within = b.clamp(amount, 0, last)
    if amount.constant and (b.known(amount, "the shift") == b.known(within, "the shift")).all():
        return b.apply(op, x, amount)
    sign = b.elementwise(op, x, last) if x.dtype.kind == "i" and not op.left else 0
    return b.select(b.apply(ops.Equal(), amount, within), b.apply(op, x, within), sign)


@extractor("onnx", "Reciprocal")
def reciprocal(b: Builder, node: SourceNode, x: Port) -> Port:
    return 1 / x


@extractor("onnx", "Log1p", "Expm1")
def near_one(b: Builder, node: SourceNode, x: Port) -> Port:
    formula = formulas.log1p if node.op == "Log1p" else formulas.expm1
    return b.convert(formula(b, b.convert(x, np.promote_types(x.dtype, F32))), x.dtype)


@extractor("onnx", "IsInf")
def is_inf(
    b: Builder, node: SourceNode, x: Port, *, detect_negative: bool = True, detect_positive: bool = True
) -> Port:
    infinite = b.apply(ops.IsInf(), x)
    if detect_negative and detect_positive:
        return infinite
    side = b.elementwise(ops.Less() if detect_negative else ops.Greater(), x, 0)
    return b.elementwise(ops.LogicalAnd(), infinite, side if detect_negative or detect_positive else False)


@extractor("onnx", "Where")
def where(b: Builder, node: SourceNode, condition: Port, then: Port, otherwise: Port) -> Port:
    return b.select(condition, then, otherwise)


@extractor("onnx", "MatMul")
def matmul(b: Builder, node: SourceNode, left: Port, right: Port) -> Port:
    return b.matmul(left, right)


@extractor("onnx", "Gemm", ignore=["broadcast"])
def gemm(
    b: Builder,
    node: SourceNode,
    left: Port,
    right: Port,
    bias: Port | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: bool = False,  # noqa: N803
    transB: bool = False,  # noqa: N803
) -> Port:
    if left.type.is_integer and not (alpha.is_integer() and beta.is_integer()):
        raise UnsupportedError(f"Gemm of integers with alpha = {alpha} and beta = {beta} is not supported")
    product = b.matmul(left, right, transpose_a=transA and left.rank > 1, transpose_b=transB)
    product = product if alpha == 1 else product * alpha
    return product if bias is None or beta == 0 else product + (bias if beta == 1 else bias * beta)


@extractor("onnx", "Einsum")
def einsum(b: Builder, node: SourceNode, first: Port, *others: Port, equation: str) -> Port:
    return b.einsum(equation, first, *others)


@extractor("onnx", "Det")
def determinant(b: Builder, node: SourceNode, x: Port) -> Port:
    return matrices.determinant(b, x)
