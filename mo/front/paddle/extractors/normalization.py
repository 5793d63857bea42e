"""Normalizations."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.builder import Builder
from mo.errors import UnsupportedError
from mo.front.common import formulas
from mo.front.extractors import extractor
from mo.front.paddle.operands import Layout, channels_first, is_channels_last, literal
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import normalize_axis


def _affine(b: Builder, x: Port, scale: Port | None, bias: Port | None, axis: int) -> Port:
    return b.add_bias(x * b.along_axis(scale, axis, x.rank) if scale else x, bias, axis)


def _channel_axis(x: Port, layout: Layout) -> int:
    return x.rank - 1 if is_channels_last(layout) else min(1, x.rank - 1)


def _standardized(b: Builder, x: Port, axes: Sequence[int], epsilon: float) -> Port:
    return b.apply(ops.MVN(axes=tuple(axes), epsilon=epsilon), x)


@extractor("paddle", "batch_norm", ignore=["momentum"])
def batch_norm(
    b: Builder,
    node: SourceNode,
    x: Port,
    mean: Port,
    variance: Port,
    scale: Port | None = None,
    bias: Port | None = None,
    momentum: Port | None = None,
    *,
    epsilon: float = 1e-5,
    data_format: Layout = "NCHW",
    is_test: bool = True,
    use_global_stats: bool = False,
    trainable_statistics: bool = False,
) -> Port:
    axis = _channel_axis(x, data_format)
    if not use_global_stats and (trainable_statistics or not is_test):
        others = [other for other in range(x.rank) if other != axis]
        return _affine(b, _standardized(b, x, others, epsilon), scale, bias, axis)
    vectors = scale or formulas.zeros_like(b, mean, 1), bias or formulas.zeros_like(b, mean), mean, variance
    # A float16 model keeps these in float32.
    return b.apply(ops.BatchNorm(epsilon=epsilon, axis=axis), x, *(b.convert(port, x.dtype) for port in vectors))


@extractor("paddle", "affine_channel")
def affine_channel(
    b: Builder, node: SourceNode, x: Port, scale: Port, bias: Port, *, data_layout: Layout = "AnyLayout"
) -> Port:
    if data_layout == "AnyLayout":
        raise UnsupportedError("the layout must be NCHW or NHWC")
    return _affine(b, x, scale, bias, _channel_axis(x, data_layout))


@extractor("paddle", "layer_norm")
def layer_norm(
    b: Builder,
    node: SourceNode,
    x: Port,
    scale: Port | None = None,
    bias: Port | None = None,
    *,
    epsilon: float = 1e-5,
    begin_norm_axis: int = 1,
) -> Port:
    axes = range(normalize_axis(begin_norm_axis, x.rank), x.rank)

    def shaped(vector: Port) -> Port:
        vector = b.convert(vector, x.dtype)
        return vector if len(axes) == 1 else b.reshape(vector, b.shape_of(x, axes))

    y = _standardized(b, x, axes, epsilon)
    y = y * shaped(scale) if scale else y
    return y + shaped(bias) if bias else y


@extractor("paddle", "instance_norm")
def instance_norm(
    b: Builder, node: SourceNode, x: Port, scale: Port | None = None, bias: Port | None = None, *, epsilon: float = 1e-5
) -> Port:
    return _affine(b, _standardized(b, x, range(2, x.rank), epsilon), scale, bias, 1)


@extractor("paddle", "group_norm")
def group_norm(
    b: Builder,
    node: SourceNode,
    x: Port,
    scale: Port | None = None,
    bias: Port | None = None,
    *,
    groups: int,
    epsilon: float = 1e-5,
    data_format: Layout = "NCHW",
) -> Port:
    return channels_first(b, x, data_format, lambda image: formulas.group_norm(b, image, groups, epsilon, scale, bias))


@extractor("paddle", "norm")
def l2_normalize(b: Builder, node: SourceNode, x: Port, *, axis: int = 1, epsilon: float = 1e-10) -> list[Port]:
    lengths = b.sqrt(b.reduce(ops.ReduceSum, x * x, [axis], keep_dims=True) + literal(b, epsilon, x.dtype))
    return [b.apply(ops.NormalizeL2(axes=(normalize_axis(axis, x.rank),), epsilon=epsilon), x), lengths]


@extractor("paddle", "lrn")
def local_response_norm(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    n: int = 5,
    k: float = 2.0,
    alpha: float = 1e-4,
    beta: float = 0.75,
    data_format: Layout = "NCHW",
) -> Port:
    op = ops.LRN(axes=(1,), size=n, alpha=alpha * n, beta=beta, bias=k)
    return channels_first(b, x, data_format, lambda image: b.apply(op, image))
