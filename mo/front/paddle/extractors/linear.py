"""Matrix products."""

from __future__ import annotations

from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common.reshaping import merge_axes, replace_axes
from mo.front.extractors import extractor
from mo.front.paddle.operands import Items
from mo.front.source import SourceNode
from mo.graph.graph import Port


@extractor("paddle", "matmul", "legacy_matmul", "bmm", "mv")
def matmul(
    b: Builder,
    node: SourceNode,
    x: Port,
    y: Port,
    *,
    transpose_x: bool = False,
    transpose_y: bool = False,
    alpha: float = 1.0,
    head_number: Literal[1] = 1,
) -> Port:
    product = b.matmul(x, y, transpose_a=transpose_x and x.rank > 1, transpose_b=transpose_y and y.rank > 1)
    return product if alpha == 1 else product * alpha


@extractor("paddle", "matmul_with_flatten")
def flattened_matmul(
    b: Builder, node: SourceNode, x: Port, y: Port, *, x_num_col_dims: int = 1, y_num_col_dims: int = 1
) -> Port:
    """The first axes of each operand count as the rows of a matrix, and the others as its columns."""
    if not (0 < x_num_col_dims < x.rank and 0 < y_num_col_dims < y.rank):
        raise ModelError(f"{x.type} and {y.type} cannot be split at {x_num_col_dims} and {y_num_col_dims}")
    matrix = merge_axes(b, merge_axes(b, y, y_num_col_dims), 0, y_num_col_dims)
    product = b.matmul(merge_axes(b, x, x_num_col_dims), matrix)
    if y.rank == y_num_col_dims + 1:
        return product
    return replace_axes(b, product, x_num_col_dims, product.rank, [b.shape_of(y, range(y_num_col_dims, y.rank))])


@extractor("paddle", "linear_v2")
def linear(b: Builder, node: SourceNode, x: Port, weights: Port, bias: Port, *, transpose_weight: bool = False) -> Port:
    return b.matmul(x, weights, transpose_b=transpose_weight) + bias


@extractor("paddle", "addmm")
def addmm(b: Builder, node: SourceNode, term: Port, x: Port, y: Port, *, beta: float = 1.0, alpha: float = 1.0) -> Port:
    return b.matmul(x, y) * alpha + term * beta


@extractor("paddle", "dot")
def dot(b: Builder, node: SourceNode, x: Port, y: Port) -> Port:
    return b.reduce(ops.ReduceSum, x * y, [-1])


@extractor("paddle", "einsum")
def einsum(b: Builder, node: SourceNode, operands: Items, *, equation: str) -> Port:
    return b.einsum(equation, *operands.ports)
