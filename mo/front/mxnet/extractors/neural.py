"""Dense layers, normalization and softmax."""

from __future__ import annotations

from typing import Literal

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common import formulas
from mo.front.common.formulas import zeros_like
from mo.front.common.reshaping import merge_axes
from mo.front.extractors import extractor
from mo.front.mxnet.operands import TypeName, Unread, as_indices, fitted, optional_bias
from mo.front.mxnet.reader import BATCH_NORMS
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32, normalize_axis


@extractor("mxnet", "FullyConnected")
def fully_connected(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    bias: Port | None = None,
    *,
    num_hidden: int,
    no_bias: bool = False,
    flatten: bool = True,
) -> Port:
    x = merge_axes(b, x, 1) if flatten else x
    y = b.matmul(x, fitted(weights, num_hidden, *x.shape[-1:]), transpose_b=True)
    bias = b.reshape(bias, [-1]) if bias and bias.rank == 2 else bias
    return b.add_bias(y, optional_bias(bias, no_bias, num_hidden), -1)


@extractor("mxnet", "Embedding", "_contrib_SparseEmbedding", ignore=["dtype", "sparse_grad", "deterministic"])
def embedding(b: Builder, node: SourceNode, ids: Port, table: Port, *, input_dim: int, output_dim: int) -> Port:
    return b.gather(fitted(table, input_dim, output_dim), b.clamp(as_indices(b, ids), 0, input_dim - 1))


@extractor("mxnet", *BATCH_NORMS, ignore="momentum use_global_stats ndev key min_calib_range max_calib_range".split())
def batch_norm(
    b: Builder,
    node: SourceNode,
    x: Port,
    gamma: Port,
    beta: Port,
    mean: Port,
    variance: Port,
    *,
    eps: float = 1e-3,
    fix_gamma: bool = True,
    axis: int = 1,
    output_mean_var: bool = False,
) -> Port:
    gamma = zeros_like(b, gamma, 1) if fix_gamma else gamma
    y = b.apply(ops.BatchNorm(epsilon=eps, axis=normalize_axis(axis, x.rank)), x, gamma, beta, mean, variance)
    return b.relu(y) if node.op.endswith("ReLU") else y


def _scaled(b: Builder, x: Port, gamma: Port, beta: Port, axis: int) -> Port:
    gamma, beta = (b.along_axis(fitted(vector, x.shape[axis]), axis, x.rank) for vector in (gamma, beta))
    return x * gamma + beta


@extractor("mxnet", "InstanceNorm")
def instance_norm(b: Builder, node: SourceNode, x: Port, gamma: Port, beta: Port, *, eps: float = 1e-3) -> Port:
    return _scaled(b, b.apply(ops.MVN(axes=tuple(range(2, x.rank)), epsilon=eps), x), gamma, beta, 1)


@extractor("mxnet", "LayerNorm", ignore=["output_mean_var"])
def layer_norm(
    b: Builder, node: SourceNode, x: Port, gamma: Port, beta: Port, *, axis: int = -1, eps: float = 1e-5
) -> Port:
    axis = normalize_axis(axis, x.rank)
    return _scaled(b, b.apply(ops.MVN(axes=(axis,), epsilon=eps), x), gamma, beta, axis)


@extractor("mxnet", "GroupNorm", ignore=["output_mean_var"])
def group_norm(
    b: Builder, node: SourceNode, x: Port, gamma: Port, beta: Port, *, num_groups: int = 1, eps: float = 1e-5
) -> Port:
    """MXNet 1 has a scale for each group, and MXNet 2 for each channel."""
    return formulas.group_norm(b, x, num_groups, eps, gamma, beta, per_group=gamma.shape == (num_groups,))


@extractor("mxnet", "L2Normalization")
def l2_normalization(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    eps: float = 1e-10,
    mode: Literal["instance", "channel", "spatial"] = "instance",
) -> Port:
    axes = (1,) if mode == "channel" else tuple(range(1 if mode == "instance" else 2, x.rank))
    return b.apply(ops.NormalizeL2(axes=axes, epsilon=eps), x)


@extractor("mxnet", "LRN")
def lrn(
    b: Builder, node: SourceNode, x: Port, *, nsize: int, alpha: float = 1e-4, beta: float = 0.75, knorm: float = 2.0
) -> Port:
    return b.apply(ops.LRN(axes=(1,), size=nsize, alpha=alpha, beta=beta, bias=knorm), x)


@extractor("mxnet", "softmax", "log_softmax", "softmin")
def softmax(
    b: Builder,
    node: SourceNode,
    x: Port,
    lengths: Port | None = None,
    *,
    axis: int = -1,
    temperature: float | None = None,
    dtype: TypeName | None = None,
    use_length: bool | None = False,
) -> Port:
    axis = normalize_axis(axis, x.rank)
    x = -x if node.op == "softmin" else x
    x = x if temperature is None else x / temperature
    if node.op == "log_softmax":
        return b.apply(ops.LogSoftmax(axis=axis), x)
    if not use_length:
        return b.softmax(x, axis)
    if lengths is None:
        raise ModelError("use_length is on, but there are no lengths")
    steps = b.along_axis(as_indices(b, b.range(0, b.size_of(x, axis))), axis, x.rank)
    inside = b.apply(ops.Less(), steps, b.unsqueeze(as_indices(b, lengths), [axis]))
    lowest = b.constant(np.finfo(F32).min, F32, precise=True)
    return b.select(inside, b.softmax(b.select(inside, x, lowest), axis), 0)


def _softmax_of_samples(b: Builder, x: Port) -> Port:
    return b.softmax(x, 1) if x.rank == 2 else b.reshape(b.softmax(merge_axes(b, x, 1), 1), b.shape_of(x))


@extractor("mxnet", "SoftmaxActivation")
def softmax_activation(
    b: Builder, node: SourceNode, x: Port, *, mode: Literal["instance", "channel"] = "instance"
) -> Port:
    """On the CPU an instance is the last axis alone."""
    return b.softmax(x, 1 if mode == "channel" else -1)


@extractor(
    "mxnet",
    "SoftmaxOutput",
    "Softmax",
    ignore="grad_scale ignore_label use_ignore normalization out_grad smooth_alpha".split(),
)
def softmax_output(
    b: Builder, node: SourceNode, x: Port, *, multi_output: bool = False, preserve_shape: bool = False
) -> Port:
    return b.softmax(x, 1 if multi_output else -1) if multi_output or preserve_shape else _softmax_of_samples(b, x)


@extractor("mxnet", "dot")
def dot(
    b: Builder, node: SourceNode, left: Port, right: Port, *, transpose_a: bool = False, transpose_b: bool = False
) -> Port:
    """Sums over the last axis of the left and the first of the right; a transposed operand gives its other end."""
    if left.rank == right.rank == 2:
        return b.matmul(left, right, transpose_a=transpose_a, transpose_b=transpose_b)
    left = b.move_axis(left, 0, -1) if transpose_a else left
    right = b.move_axis(right, -1, 0) if transpose_b else right
    sizes = [b.size_of(left, at) for at in range(left.rank - 1)] + [b.size_of(right, at) for at in range(1, right.rank)]
    return b.reshape(b.matmul(b.to_rank(left, 2), merge_axes(b, right, 1)), sizes or [1])


@extractor("mxnet", "batch_dot", "_linalg_gemm2", "linalg_gemm2")
def batch_dot(
    b: Builder,
    node: SourceNode,
    left: Port,
    right: Port,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    alpha: float = 1.0,
    axis: Literal[-2] = -2,
) -> Port:
    product = b.matmul(left, right, transpose_a=transpose_a, transpose_b=transpose_b)
    return product if alpha == 1 else product * alpha


@extractor("mxnet", "_image_to_tensor")
def image_to_tensor(b: Builder, node: SourceNode, image: Port, **_: Unread) -> Port:
    return b.move_axis(b.convert(image, F32), -1, -3) / 255


@extractor("mxnet", "_image_normalize")
def image_normalize(
    b: Builder, node: SourceNode, x: Port, *, mean: tuple[float, ...] = (0.0,), std: tuple[float, ...] = (1.0,)
) -> Port:
    return (x - np.reshape(mean, (-1, 1, 1))) / np.reshape(std, (-1, 1, 1))
