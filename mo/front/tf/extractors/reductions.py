"""Reductions and matrix products."""

from __future__ import annotations

import functools
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.front.common import formulas
from mo.front.common.complex_functions import bilinear, conjugate
from mo.front.common.complex_numbers import Complex
from mo.front.common.products import running_product
from mo.front.extractors import Value, extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import I64, DType, normalize_axis

_REDUCTIONS: dict[str, type[ops.Reduce]] = {
    "Sum": ops.ReduceSum, "Prod": ops.ReduceProd, "Mean": ops.ReduceMean, "Max": ops.ReduceMax, "Min": ops.ReduceMin,
    "All": ops.ReduceAll, "Any": ops.ReduceAny,
}  # fmt: skip


@extractor("tf", *_REDUCTIONS)
def reduce(b: Builder, node: SourceNode, x: Port, axes: Port, *, keep_dims: bool = False) -> Port:
    return b.reduce(_REDUCTIONS[node.op], x, b.known_ints(axes, "the axes"), keep_dims=keep_dims)


@extractor("tf", "EuclideanNorm")
def euclidean_norm(b: Builder, node: SourceNode, x: Port, axes: Port, *, keep_dims: bool = False) -> Port:
    return b.sqrt(b.reduce(ops.ReduceSum, x * x, b.known_ints(axes, "the axes"), keep_dims=keep_dims))


@extractor("tf", "ArgMax", "ArgMin")
def arg_max(b: Builder, node: SourceNode, x: Port, axis: Port, *, output_type: DType = I64) -> Port:
    numbers = b.convert(x, "int32") if x.dtype.kind == "b" else x
    found = formulas.arg_max(b, numbers, b.known_int(axis, "the axis"), largest=node.op == "ArgMax")
    return b.convert(found, output_type)


@extractor("tf", "Cumsum")
def cumsum(
    b: Builder, node: SourceNode, x: Port, axis: Port, *, exclusive: bool = False, reverse: bool = False
) -> Port:
    along = normalize_axis(b.known_int(axis, "the axis"), x.rank)
    return b.apply(ops.CumSum(axis=along, exclusive=exclusive, reverse=reverse), x)


@extractor("tf", "Cumprod")
def cumprod(
    b: Builder, node: SourceNode, x: Port, axis: Port, *, exclusive: bool = False, reverse: bool = False
) -> Port:
    along = normalize_axis(b.known_int(axis, "the axis"), x.rank)
    return running_product(b, x, along, exclusive=exclusive, reverse=reverse)


def _product(b: Builder, x: Port | Complex, y: Port | Complex, transpose_a: bool, transpose_b: bool) -> Value:
    multiply = functools.partial(b.matmul, transpose_a=transpose_a, transpose_b=transpose_b)
    if isinstance(x, Port) and isinstance(y, Port):
        return multiply(x, y)
    return bilinear(multiply, Complex.of(b, x), Complex.of(b, y))


@extractor("tf", "MatMul")
def matmul(
    b: Builder,
    node: SourceNode,
    x: Port | Complex,
    y: Port | Complex,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
) -> Value:
    return _product(b, x, y, transpose_a, transpose_b)


@extractor("tf", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3")
def batch_matmul(
    b: Builder,
    node: SourceNode,
    x: Port | Complex,
    y: Port | Complex,
    *,
    adj_x: bool = False,
    adj_y: bool = False,
    Tout: DType | Literal["complex64", "complex128"] | None = None,  # noqa: N803
) -> Value:
    def operand(value: Port | Complex, is_adjoint: bool) -> Port | Complex:
        if isinstance(value, Complex):
            return conjugate(value) if is_adjoint else value
        return value if Tout is None or isinstance(Tout, str) else b.convert(value, Tout)

    return _product(b, operand(x, adj_x), operand(y, adj_y), adj_x, adj_y)


@extractor("tf", "Einsum")
def einsum(b: Builder, node: SourceNode, *operands: Port, equation: str) -> Port:
    return b.einsum(equation, *operands)
