"""Activations, and dropout."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import UnsupportedError
from mo.front.common import formulas
from mo.front.common.reshaping import replace_axes, sizes_of
from mo.front.extractors import extractor
from mo.front.paddle.operands import Layout, holds, is_channels_last, literal, number
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import normalize_axis

_PLAIN: dict[str, Callable[[Builder, Port], Port]] = {
    "relu": Builder.relu,
    "sigmoid": lambda b, x: b.apply(ops.Sigmoid(), x),
    "silu": lambda b, x: b.apply(ops.Swish(), x),
    "logsigmoid": lambda b, x: -b.apply(ops.SoftPlus(), -x),
    "softsign": formulas.softsign,
    "tanh_shrink": lambda b, x: x - b.apply(ops.Tanh(), x),
}


@extractor("paddle", *_PLAIN)
def plain(b: Builder, node: SourceNode, x: Port) -> Port:
    return _PLAIN[node.op](b, x)


@extractor("paddle", "relu6")
def relu6(b: Builder, node: SourceNode, x: Port, *, threshold: float = 6.0) -> Port:
    return b.clamp(x, 0, threshold)


@extractor("paddle", "hardtanh")
def hardtanh(b: Builder, node: SourceNode, x: Port, *, t_min: float = 0.0, t_max: float = 24.0) -> Port:
    return b.clamp(x, t_min, t_max)


@extractor("paddle", "leaky_relu")
def leaky_relu(b: Builder, node: SourceNode, x: Port, *, negative_slope: float = 0.02) -> Port:
    return formulas.leaky_relu(b, x, negative_slope)


@extractor("paddle", "prelu")
def prelu(
    b: Builder,
    node: SourceNode,
    x: Port,
    slope: Port,
    *,
    data_format: Layout = "NCHW",
    mode: Literal["all", "channel", "element"] = "all",
) -> Port:
    if mode == "element":
        slope = b.reshape(slope, [1, *sizes_of(b, x, range(1, x.rank))])
    elif mode == "channel":
        slope = b.along_axis(b.reshape(slope, [-1]), -1 if is_channels_last(data_format) else 1, x.rank)
    else:
        slope = b.scalar(slope)
    return b.apply(ops.PRelu(), x, slope)


@extractor("paddle", "elu")
def elu(b: Builder, node: SourceNode, x: Port, *, alpha: float = 1.0) -> Port:
    return b.apply(ops.Elu(alpha=alpha), x)


@extractor("paddle", "celu")
def celu(b: Builder, node: SourceNode, x: Port, *, alpha: float = 1.0) -> Port:
    return b.relu(x) + (b.apply(ops.Exp(), b.minimum(x, 0) / alpha) - 1) * alpha


@extractor("paddle", "selu")
def selu(b: Builder, node: SourceNode, x: Port, *, scale: float, alpha: float) -> Port:
    return formulas.selu(b, x, alpha, scale)


@extractor("paddle", "gelu")
def gelu(b: Builder, node: SourceNode, x: Port, *, approximate: bool = False) -> Port:
    return b.apply(ops.Gelu(approximate=approximate), x)


@extractor("paddle", "swish")
def swish(b: Builder, node: SourceNode, x: Port, *, beta: float = 1.0) -> Port:
    return b.apply(ops.Swish(beta=beta), x)


@extractor("paddle", "hardsigmoid")
def hardsigmoid(b: Builder, node: SourceNode, x: Port, *, slope: float = 0.2, offset: float = 0.5) -> Port:
    # Paddle's own layer spells a sixth as 0.1666667.
    if offset == 0.5 and math.isclose(slope, 1 / 6, rel_tol=1e-6):
        return b.apply(ops.HSigmoid(), x)
    return b.clamp(x * slope + offset, 0, 1)


@extractor("paddle", "hardswish")
def hardswish(
    b: Builder, node: SourceNode, x: Port, *, threshold: float = 6.0, scale: float = 6.0, offset: float = 3.0
) -> Port:
    if (threshold, scale, offset) == (6, 6, 3):
        return b.apply(ops.HSwish(), x)
    return x * b.clamp(x + offset, 0, threshold) / scale


@extractor("paddle", "softplus")
def softplus(b: Builder, node: SourceNode, x: Port, *, beta: float = 1.0, threshold: float = 20.0) -> Port:
    """Above the threshold it is x, which from 20 on is the same in float32."""
    scaled = x if beta == 1 else x * beta
    soft = b.apply(ops.SoftPlus(), scaled)
    soft = soft if beta == 1 else soft / beta
    return soft if threshold >= 20 else b.select(b.elementwise(ops.Greater(), scaled, threshold), x, soft)


@extractor("paddle", "mish")
def mish(b: Builder, node: SourceNode, x: Port, *, lambda_: float = 20.0) -> Port:
    if lambda_ >= 20:
        return b.apply(ops.Mish(), x)
    return x * b.apply(ops.Tanh(), softplus(b, node, x, threshold=lambda_))


@extractor("paddle", "stanh")
def scaled_tanh(b: Builder, node: SourceNode, x: Port, *, scale_a: float = 0.67, scale_b: float = 1.7159) -> Port:
    return b.apply(ops.Tanh(), x * scale_a) * scale_b


@extractor("paddle", "hardshrink")
def hardshrink(b: Builder, node: SourceNode, x: Port, *, threshold: float = 0.5) -> Port:
    return b.select(b.elementwise(ops.Greater(), b.apply(ops.Abs(), x), threshold), x, 0)


@extractor("paddle", "softshrink")
def softshrink(b: Builder, node: SourceNode, x: Port, *, threshold: float = 0.5) -> Port:
    return x - b.clamp(x, -threshold, threshold)


@extractor("paddle", "thresholded_relu")
def thresholded_relu(b: Builder, node: SourceNode, x: Port, *, threshold: float = 1.0, value: float = 0.0) -> Port:
    return b.select(b.elementwise(ops.Greater(), x, threshold), x, value)


@extractor("paddle", "softmax", "log_softmax")
def softmax(b: Builder, node: SourceNode, x: Port, *, axis: int = -1) -> Port:
    kind = ops.Softmax if node.op == "softmax" else ops.LogSoftmax
    if not x.rank:
        return b.scalar(b.apply(kind(axis=0), b.unsqueeze(x, [0])))
    return b.apply(kind(axis=normalize_axis(axis, x.rank)), x)


@extractor("paddle", "maxout")
def maxout(b: Builder, node: SourceNode, x: Port, *, groups: int, axis: int = 1) -> Port:
    axis = normalize_axis(axis, x.rank)
    return b.reduce(ops.ReduceMax, replace_axes(b, x, axis, axis + 1, [-1, groups]), [axis + 1])


@extractor("paddle", "dropout", ignore=["seed", "fix_seed"])
def dropout(
    b: Builder,
    node: SourceNode,
    x: Port,
    seed: Port | None,
    share: Port,
    *,
    is_test: bool = True,
    mode: Literal["downgrade_in_infer", "upscale_in_train"] = "downgrade_in_infer",
) -> Port:
    share = number(b, share, x.dtype)
    if holds(share, 0):
        return x
    if not is_test:
        raise UnsupportedError("this dropout is in training mode; call eval() before exporting the model")
    return x if mode == "upscale_in_train" else x * (1 - share)


@extractor("paddle", "logit")
def logit(b: Builder, node: SourceNode, x: Port, *, eps: float = 1e-6) -> Port:
    share = b.minimum(b.maximum(x, literal(b, eps, x.dtype)), literal(b, 1 - eps, x.dtype)) if eps else x
    return b.apply(ops.Log(), share / (1 - share))
