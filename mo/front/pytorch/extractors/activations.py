"""Activations that have parameters, softmax and dropout."""

from __future__ import annotations

import math
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import UnsupportedError
from mo.front.common import formulas
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import Scalar, compared, scaled, typed
from mo.graph.graph import Port
from mo.graph.types import normalize_axis


@aten("gelu")
def gelu(b: Builder, call: Call, *, x: Port, approximate: Literal["none", "tanh"] = "none") -> Port:
    return b.apply(ops.Gelu(approximate=approximate == "tanh"), x)


@aten("hardtanh")
def hardtanh(b: Builder, call: Call, *, x: Port, min_val: float = -1, max_val: float = 1) -> Port:
    return b.clamp(x, min_val, max_val)


@aten("leaky_relu")
def leaky_relu(b: Builder, call: Call, *, x: Port, negative_slope: float = 0.01) -> Port:
    return formulas.leaky_relu(b, x, negative_slope)


@aten("rrelu", ignore=["noise"])
def randomized_relu(
    b: Builder,
    call: Call,
    *,
    x: Port,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: Literal[False] = False,
    generator: None = None,
) -> Port:
    return formulas.leaky_relu(b, x, (lower + upper) / 2)


@aten("prelu")
def prelu(b: Builder, call: Call, *, x: Port, weight: Port) -> Port:
    slope = b.along_axis(b.to_rank(weight, 1), 1, x.rank) if x.rank > 1 else b.scalar(weight)
    return b.apply(ops.PRelu(), x, slope)


@aten("elu")
def elu(b: Builder, call: Call, *, x: Port, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Port:
    if input_scale == 1:
        return scaled(b, b.apply(ops.Elu(alpha=float(alpha)), x), scale)
    return scaled(b, b.select(compared(b, ops.Greater, x, 0), x, formulas.expm1(b, x * input_scale) * alpha), scale)


@aten("celu")
def celu(b: Builder, call: Call, *, x: Port, alpha: float = 1) -> Port:
    return b.select(compared(b, ops.Greater, x, 0), x, formulas.expm1(b, x / alpha) * alpha)


@aten("softplus")
def softplus(b: Builder, call: Call, *, x: Port, beta: float = 1, threshold: float = 20) -> Port:
    inner = scaled(b, x, beta)
    smooth = b.apply(ops.SoftPlus(), inner)
    smooth = smooth if beta == 1 else smooth / beta
    # From 20 on, the two sides are equal in float32.
    return smooth if threshold >= 20 else b.select(compared(b, ops.Greater, inner, threshold), x, smooth)


@aten("threshold")
def threshold(b: Builder, call: Call, *, x: Port, threshold: Scalar, value: Scalar) -> Port:
    return b.select(compared(b, ops.LessEqual, x, typed(b, threshold, x.dtype)), typed(b, value, x.dtype), x)


@aten("hardshrink", "softshrink")
def shrink(b: Builder, call: Call, *, x: Port, lambd: float = 0.5) -> Port:
    if call.op == "softshrink":
        return x - b.clamp(x, -lambd, lambd)
    return b.select(compared(b, ops.LessEqual, b.apply(ops.Abs(), x), lambd), 0, x)


@aten("glu")
def gated_linear_unit(b: Builder, call: Call, *, x: Port, dim: int = -1) -> Port:
    values, gates = b.split(x, dim, 2)
    return values * b.apply(ops.Sigmoid(), gates)


@aten(
    "softmax", "_softmax", "_safe_softmax", "log_softmax", "_log_softmax",
    ignore=["dtype", "half_to_float"], lifts_scalars=True,
)  # fmt: skip
def softmax(b: Builder, call: Call, *, x: Port, dim: int) -> Port:
    x, kind = b.convert(x, call.dtype), ops.LogSoftmax if "log" in call.op else ops.Softmax
    result = b.apply(kind(axis=normalize_axis(dim, x.rank)), x)
    if call.op != "_safe_softmax":
        return result
    return b.select(b.reduce(ops.ReduceAll, compared(b, ops.Equal, x, -math.inf), [dim], keep_dims=True), 0, result)


@aten("dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout", "native_dropout")
def dropout(b: Builder, call: Call, *, x: Port, p: float, train: bool | None) -> list[Port]:
    if p and train is not False:
        raise UnsupportedError("dropout is in training mode; call eval() before exporting")
    return [x, b.fill(b.shape_of(x), True)] if call.op == "native_dropout" else [x]
