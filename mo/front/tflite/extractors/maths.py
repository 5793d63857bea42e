"""Element-wise maths, activations, reductions and matrix products."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Literal, TypeAlias

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common import formulas, noise, selection, tables
from mo.front.common.channels_last import local_response_norm
from mo.front.common.complex_numbers import Complex, fourier
from mo.front.extractors import Value, extractor
from mo.front.source import SourceNode
from mo.front.tflite.extractors.basic import result_type
from mo.graph.graph import Port
from mo.graph.types import F32, normalize_axis

_unary, _binary = functools.partial(tables.unary, "tflite"), functools.partial(tables.binary, "tflite")

# None, ReLU, ReLU to -1..1, ReLU6 and tanh.
Fused: TypeAlias = Literal[0, 1, 2, 3, 4]


def activate(b: Builder, x: Port, activation: Fused) -> Port:
    if activation in (2, 3):
        return b.clamp(x, -1, 1) if activation == 2 else b.clamp(x, 0, 6)
    if activation == 4:
        return b.apply(ops.Tanh(), x)
    return b.relu(x) if activation else x


# Only the recurrent kernels apply a fused tanh; the others pass over it.
Clamping: TypeAlias = Literal[0, 1, 2, 3]

_SAME_UNARY = "Abs Cos Elu Exp Log Sign Sin Sqrt Tanh"
_SAME_BINARY = "Equal Greater Less Maximum Minimum"

TABLE = [
    *(_unary(name.upper(), getattr(ops, name)()) for name in _SAME_UNARY.split()),
    _unary("NEG", ops.Negative()),
    _unary("LOGISTIC", ops.Sigmoid()),
    _unary("HARD_SWISH", ops.HSwish()),
    _unary("LOGICAL_NOT", ops.LogicalNot()),
    _unary("FLOOR", tables.rounding(ops.Floor())),
    _unary("CEIL", tables.rounding(ops.Ceiling())),
    _unary("ROUND", tables.rounding(ops.Round())),
    _unary("RELU", Builder.relu),
    _unary("RELU6", lambda b, x: b.clamp(x, 0, 6)),
    _unary("RELU_N1_TO_1", lambda b, x: b.clamp(x, -1, 1)),
    _unary("RELU_0_TO_1", lambda b, x: b.clamp(x, 0, 1)),
    _unary("SQUARE", lambda b, x: x * x),
    _unary("RSQRT", lambda b, x: 1 / b.sqrt(x)),
    _unary("LOG_SOFTMAX", lambda b, x: b.apply(ops.LogSoftmax(axis=normalize_axis(-1, x.rank)), x)),
    _unary("ZEROS_LIKE", formulas.zeros_like),
    *(_binary(name.upper(), getattr(ops, name)()) for name in _SAME_BINARY.split()),
    _binary("NOT_EQUAL", ops.NotEqual()),
    _binary("GREATER_EQUAL", ops.GreaterEqual()),
    _binary("LESS_EQUAL", ops.LessEqual()),
    _binary("LOGICAL_AND", ops.LogicalAnd()),
    _binary("LOGICAL_OR", ops.LogicalOr()),
    _binary("BITWISE_XOR", ops.BitwiseXor()),
    _binary("RIGHT_SHIFT", functools.partial(selection.shift, left=False)),
    _binary("FLOOR_DIV", ops.FloorDivide()),
    _binary("FLOOR_MOD", ops.FloorMod()),
    _binary("POW", ops.Power()),
    _binary("PRELU", ops.PRelu()),
    _binary("SQUARED_DIFFERENCE", ops.SquaredDifference()),
    _binary("ATAN2", formulas.atan2),
    tables.ternary("tflite", "SELECT", selection.select_rows),
    tables.ternary("tflite", "SELECT_V2", ops.Select()),
]

_ARITHMETIC = {"ADD": ops.Add(), "SUB": ops.Subtract(), "MUL": ops.Multiply(), "DIV": ops.Divide()}


@extractor("tflite", *_ARITHMETIC)
def arithmetic(b: Builder, node: SourceNode, x: Port, y: Port, *, activation: Clamping = 0) -> Port:
    return activate(b, b.apply(_ARITHMETIC[node.op], x, y), activation)


@extractor("tflite", "ADD_N")
def add_n(b: Builder, node: SourceNode, first: Port, *others: Port) -> Port:
    return formulas.add_n(b, first, *others)


@extractor("tflite", "LEAKY_RELU")
def leaky_relu(b: Builder, node: SourceNode, x: Port, *, alpha: float = 0) -> Port:
    return formulas.leaky_relu(b, x, alpha)


@extractor("tflite", "GELU")
def gelu(b: Builder, node: SourceNode, x: Port, *, approximate: bool = False) -> Port:
    return b.apply(ops.Gelu(approximate=approximate), x)


@extractor("tflite", "SOFTMAX")
def softmax(b: Builder, node: SourceNode, x: Port, *, beta: float) -> Port:
    return b.softmax(x if beta == 1 else x * beta, -1)


@extractor("tflite", "L2_NORMALIZATION")
def l2_normalization(b: Builder, node: SourceNode, x: Port, *, activation: Literal[0] = 0) -> Port:
    return b.apply(ops.NormalizeL2(axes=(normalize_axis(-1, x.rank),), epsilon=1e-12, epsilon_is_floor=True), x)


@extractor("tflite", "LOCAL_RESPONSE_NORMALIZATION")
def lrn(b: Builder, node: SourceNode, x: Port, *, radius: int, bias: float, alpha: float, beta: float) -> Port:
    return local_response_norm(b, x, radius, bias, alpha, beta)


_REDUCTIONS: dict[str, type[ops.Reduce]] = {
    "SUM": ops.ReduceSum, "REDUCE_PROD": ops.ReduceProd, "MEAN": ops.ReduceMean, "REDUCE_MAX": ops.ReduceMax,
    "REDUCE_MIN": ops.ReduceMin, "REDUCE_ALL": ops.ReduceAll, "REDUCE_ANY": ops.ReduceAny,
}  # fmt: skip


@extractor("tflite", *_REDUCTIONS)
def reduce(b: Builder, node: SourceNode, x: Port, axes: Port, *, keep_dims: bool = False) -> Port:
    return b.reduce(_REDUCTIONS[node.op], x, b.known_ints(axes, "the axes") if x.rank else (), keep_dims=keep_dims)


@extractor("tflite", "ARG_MAX", "ARG_MIN", ignore=["output_type"])
def arg_max(b: Builder, node: SourceNode, x: Port, axis: Port) -> Port:
    numbers = b.convert(x, "int32") if x.dtype.kind == "b" else x
    along = b.known_int(axis, "the axis")
    return formulas.arg_max(b, numbers, along, largest=node.op == "ARG_MAX", dtype=result_type(node))


@extractor("tflite", "CUMSUM")
def cumsum(b: Builder, node: SourceNode, x: Port, axis: Port, *, exclusive: int = 0, reverse: int = 0) -> Port:
    along = normalize_axis(b.known_int(axis, "the axis"), x.rank)
    return b.apply(ops.CumSum(axis=along, exclusive=bool(exclusive), reverse=bool(reverse)), x)


@extractor("tflite", "FULLY_CONNECTED")
def fully_connected(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    bias: Port | None = None,
    *,
    activation: Clamping = 0,
    weights_format: Literal[0] = 0,
    keep_num_dims: bool = False,
) -> Port:
    if weights.rank != 2:
        raise ModelError(f"the weights are {weights.type}, not a matrix")
    if not keep_num_dims and (x.rank != 2 or x.shape[1] != weights.shape[1]):
        x = b.reshape(x, [-1, depth if isinstance(depth := weights.shape[1], int) else b.size_of(weights, 1)])
    y = b.matmul(x, as_type_of(b, weights, x), transpose_b=True)
    return activate(b, y if bias is None else y + as_type_of(b, bias, y), activation)


def as_type_of(b: Builder, weights: Port, x: Port) -> Port:
    """Float16 weights may feed a float32 op directly. Integers without a scale are only ever a bias of zeros."""
    if x.type.is_float and weights.type.is_integer and b.known(weights, "a bias without a scale").any():
        raise ModelError(f"{weights.type} weights have no scale")
    return b.convert(weights, x.dtype)


@extractor("tflite", "BATCH_MATMUL")
def batch_matmul(b: Builder, node: SourceNode, x: Port, y: Port, *, adj_x: bool = False, adj_y: bool = False) -> Port:
    if x.type.is_integer:
        x, y = b.convert(x, result_type(node)), b.convert(y, result_type(node))
    return b.matmul(x, y, transpose_a=adj_x, transpose_b=adj_y)


@extractor("tflite", "RFFT2D")
def rfft2d(b: Builder, node: SourceNode, x: Port, lengths: Port) -> Value:
    return fourier(b, x, 2, lengths, inverse=False)


@extractor("tflite", "REAL", "IMAG", "COMPLEX_ABS")
def real_number(b: Builder, node: SourceNode, x: Complex) -> Port:
    if node.op == "COMPLEX_ABS":
        return x.magnitude(b)
    return x.real if node.op == "REAL" else x.imaginary


@extractor("tflite", "RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL")
def random(b: Builder, node: SourceNode, shape: Port, *, seed: int = 0, seed2: int = 0) -> Sequence[Port]:
    kind = ops.RandomUniform if node.op == "RANDOM_UNIFORM" else ops.RandomNormal
    return b.apply_all(kind(dtype=F32, seeds=(seed, seed2)), shape)


@extractor("tflite", "MULTINOMIAL")
def multinomial(b: Builder, node: SourceNode, logits: Port, count: Port, *, seed: int = 0, seed2: int = 0) -> Port:
    return noise.multinomial(b, logits, count, result_type(node), (seed, seed2))
