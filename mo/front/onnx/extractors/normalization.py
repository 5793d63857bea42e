"""Normalization."""

from __future__ import annotations

from typing import Literal

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import UnsupportedError
from mo.front.common import formulas
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32, Ints, normalize_axes, normalize_axis

# Statistics are always taken in at least 32 bits, which is all that this attribute can ask for.
_PRECISION = ["stash_type"]


def _wide(b: Builder, x: Port) -> Port:
    return b.convert(x, np.promote_types(x.dtype, F32))


def _standardized(b: Builder, x: Port, axes: range, epsilon: float) -> Port:
    return b.convert(b.apply(ops.MVN(axes=tuple(axes), epsilon=epsilon), _wide(b, x)), x.dtype)


def _moments(b: Builder, x: Port, axes: Ints) -> tuple[Port, Port]:
    mean = b.reduce(ops.ReduceMean, x, axes, keep_dims=True)
    return mean, b.reduce(ops.ReduceMean, b.apply(ops.SquaredDifference(), x, mean), axes, keep_dims=True)


def _per_channel(b: Builder, x: Port, scale: Port, bias: Port) -> Port:
    return b.add_bias(x * b.along_axis(scale, 1, x.rank), bias)


@extractor("onnx", "BatchNormalization", ignore=["is_test"])
def batch_normalization(
    b: Builder,
    node: SourceNode,
    x: Port,
    scale: Port,
    bias: Port,
    mean: Port,
    variance: Port,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    spatial: bool = True,
    training_mode: bool = False,
) -> list[Port]:
    if node.version < 14 and any(node.outputs[1:]):
        raise UnsupportedError("BatchNormalization is in training mode; export the model for inference")
    wide, running = _wide(b, x), []
    stored = mean, variance
    scale, bias, mean, variance = (b.convert(port, wide.dtype) for port in (scale, bias, mean, variance))
    if training_mode:
        seen = [b.reshape(port, [-1]) for port in _moments(b, wide, (0, *range(2, x.rank)))]
        running = [
            old * momentum + b.convert(new, old.dtype) * (1 - momentum) for old, new in zip(stored, seen, strict=True)
        ]
        mean, variance = seen
    if (not spatial and scale.rank > 1) or x.rank == 1:
        result = (wide - mean) * (scale / b.sqrt(variance + epsilon)) + bias
    else:
        result = b.apply(ops.BatchNorm(epsilon=epsilon), wide, scale, bias, mean, variance)
    return [b.convert(result, x.dtype), *running]


@extractor("onnx", "InstanceNormalization")
def instance_normalization(
    b: Builder, node: SourceNode, x: Port, scale: Port, bias: Port, *, epsilon: float = 1e-5
) -> Port:
    return _per_channel(b, _standardized(b, x, range(2, x.rank), epsilon), scale, bias)


@extractor("onnx", "GroupNormalization", ignore=_PRECISION)
def group_normalization(
    b: Builder, node: SourceNode, x: Port, scale: Port, bias: Port, *, num_groups: int, epsilon: float = 1e-5
) -> Port:
    """Before op set 21 the scale and the bias are per group."""
    return formulas.group_norm(b, x, num_groups, epsilon, scale, bias, per_group=node.version < 21)


@extractor("onnx", "LayerNormalization", ignore=_PRECISION)
def layer_normalization(
    b: Builder,
    node: SourceNode,
    x: Port,
    scale: Port,
    bias: Port | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
) -> list[Port]:
    axes = range(normalize_axis(axis, x.rank), x.rank)
    scaled = _standardized(b, x, axes, epsilon) * scale
    result = scaled if bias is None else scaled + bias
    if not any(node.outputs[1:]):
        return [result]
    mean, variance = _moments(b, b.convert(x, F32), tuple(axes))
    return [result, mean, 1 / b.sqrt(variance + epsilon)]


@extractor("onnx", "RMSNormalization", "SimplifiedLayerNormalization", ignore=_PRECISION)
def rms_normalization(
    b: Builder, node: SourceNode, x: Port, scale: Port, *, axis: int = -1, epsilon: float = 1e-5
) -> Port:
    wide = _wide(b, x)
    squares = b.reduce(ops.ReduceMean, b.power(wide, 2), range(normalize_axis(axis, x.rank), x.rank), keep_dims=True)
    return b.convert(wide / b.sqrt(squares + epsilon), scale.dtype) * scale


@extractor("onnx", "MeanVarianceNormalization")
def mean_variance_normalization(
    b: Builder, node: SourceNode, x: Port, *, axes: Ints = (0, 2, 3), epsilon: float = 1e-9
) -> Port:
    op = ops.MVN(axes=normalize_axes(axes or range(x.rank), x.rank), epsilon=epsilon, epsilon_inside_sqrt=False)
    return b.convert(b.apply(op, _wide(b, x)), x.dtype)


@extractor("onnx", "LpNormalization")
def lp_normalization(b: Builder, node: SourceNode, x: Port, *, axis: int = -1, p: Literal[1, 2] = 2) -> Port:
    """A norm of zero gives zeros."""
    wide, tiny = _wide(b, x), float(np.finfo(F32).tiny)
    if p == 2:
        op = ops.NormalizeL2(axes=(normalize_axis(axis, x.rank),), epsilon=tiny, epsilon_is_floor=True)
        return b.convert(b.apply(op, wide), x.dtype)
    norm = b.reduce(ops.ReduceSum, b.apply(ops.Abs(), wide), [axis], keep_dims=True)
    return b.convert(wide / b.maximum(norm, tiny), x.dtype)


@extractor("onnx", "LRN")
def lrn(
    b: Builder, node: SourceNode, x: Port, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0
) -> Port:
    if size % 2 and x.rank == 4:
        return b.apply(ops.LRN(axes=(1,), size=size, alpha=alpha, beta=beta, bias=bias), x)
    squares = b.unsqueeze(b.reshape(x * x, [0, 0, -1], special_zero=True), [1])
    padded = b.pad(squares, [0, 0, (size - 1) // 2, 0], [0, 0, size // 2, 0])
    return x / b.power(b.reshape(b.avg_pool(padded, [size, 1]), b.shape_of(x)) * alpha + bias, beta)
