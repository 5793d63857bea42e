"""Normalization."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import UnsupportedError
from mo.front.common import formulas
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import Sizes, wide
from mo.graph.graph import Port
from mo.graph.types import normalize_axes

_BACKEND = ["cudnn_enable", "cudnn_enabled", "momentum"]


def _standardized(b: Builder, x: Port, axes: Sequence[int], eps: float) -> Port:
    return b.convert(b.apply(ops.MVN(axes=normalize_axes(axes, x.rank), epsilon=eps), wide(b, x)), x.dtype)


def _statistics(b: Builder, x: Port, axes: Sequence[int], eps: float, *, keep_dims: bool) -> list[Port]:
    """The mean, and the inverse of the standard deviation."""
    x = wide(b, x)
    mean = b.reduce(ops.ReduceMean, x, axes, keep_dims=True)
    variance = b.reduce(ops.ReduceMean, b.apply(ops.SquaredDifference(), x, mean), axes, keep_dims=keep_dims)
    return [mean if keep_dims else b.squeeze(mean, axes), 1 / b.sqrt(variance + eps)]


def _affine(b: Builder, x: Port, weight: Port | None, bias: Port | None) -> Port:
    x = x if weight is None else x * b.convert(weight, x.dtype)
    return x if bias is None else x + b.convert(bias, x.dtype)


def _per_channel(b: Builder, x: Port, weight: Port | None, bias: Port | None) -> Port:
    weight, bias = (None if vector is None else b.along_axis(vector, 1, x.rank) for vector in (weight, bias))
    return _affine(b, x, weight, bias)


@aten(
    "batch_norm", "native_batch_norm", "_native_batch_norm_legit", "_native_batch_norm_legit_no_training",
    "instance_norm", ignore=_BACKEND,
)  # fmt: skip
def batch_norm(
    b: Builder,
    call: Call,
    *,
    x: Port,
    weight: Port | None,
    bias: Port | None,
    eps: float,
    running_mean: Port | None = None,
    running_var: Port | None = None,
    training: bool = False,
    use_input_stats: bool = False,
) -> list[Port]:
    if running_mean is None or running_var is None:
        axes = [*([] if call.op == "instance_norm" else [0]), *range(2, x.rank)]
        result = _per_channel(b, _standardized(b, x, axes, eps), weight, bias)
        return [result, *_statistics(b, x, axes, eps, keep_dims=False)]
    if training or use_input_stats:
        raise UnsupportedError(
            "it is in training mode, and updates its running statistics; call eval() before exporting"
        )
    x = wide(b, x)
    gamma = formulas.zeros_like(b, running_mean, 1) if weight is None else weight
    beta = formulas.zeros_like(b, running_mean) if bias is None else bias
    vectors = [b.convert(vector, x.dtype) for vector in (gamma, beta, running_mean, running_var)]
    # The statistics that it saves for training are empty.
    nothing = b.fill([0], 0, x.dtype)
    return [b.apply(ops.BatchNorm(epsilon=eps), x, *vectors), nothing, nothing]


@aten("layer_norm", "native_layer_norm", ignore=_BACKEND)
def layer_norm(
    b: Builder,
    call: Call,
    *,
    x: Port,
    normalized_shape: Sizes,
    weight: Port | None = None,
    bias: Port | None = None,
    eps: float = 1e-5,
) -> list[Port]:
    axes = range(-len(normalized_shape), 0)
    result = _affine(b, _standardized(b, x, axes, eps), weight, bias)
    return [result] if call.op == "layer_norm" else [result, *_statistics(b, x, axes, eps, keep_dims=True)]


@aten("group_norm", "native_group_norm", ignore=[*_BACKEND, "N", "C", "HxW"])
def group_norm(
    b: Builder,
    call: Call,
    *,
    x: Port,
    num_groups: int = 0,
    group: int = 0,
    weight: Port | None = None,
    bias: Port | None = None,
    eps: float = 1e-5,
) -> list[Port]:
    count = num_groups or group
    weight, bias = (None if vector is None else b.convert(vector, x.dtype) for vector in (weight, bias))
    result = formulas.group_norm(b, x, count, eps, weight, bias)
    if call.op == "group_norm":
        return [result]
    return [result, *_statistics(b, b.reshape(x, [0, count, -1], special_zero=True), [2], eps, keep_dims=False)]


@aten("rms_norm")
def rms_norm(
    b: Builder, call: Call, *, x: Port, normalized_shape: Sizes, weight: Port | None = None, eps: float | None = None
) -> Port:
    x = wide(b, x)
    squares = b.reduce(ops.ReduceMean, b.power(x, 2), range(-len(normalized_shape), 0), keep_dims=True)
    return _affine(b, x / b.sqrt(squares + (np.finfo(x.dtype).eps if eps is None else eps)), weight, None)
