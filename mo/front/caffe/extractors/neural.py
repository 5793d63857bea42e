"""Dense layers, normalization and reductions."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from mo import ops
from mo.errors import ModelError
from mo.front.caffe.parameters import learned, optional_bias
from mo.front.common.reshaping import merge_axes
from mo.front.extractors import extractor
from mo.front.importer import Importer
from mo.front.prototxt import Message
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32, I32, normalize_axis


@extractor("caffe", "InnerProduct")
def inner_product(
    b: Importer,
    node: SourceNode,
    x: Port,
    weights: Port | None = None,
    bias: Port | None = None,
    *,
    num_output: int,
    bias_term: bool = True,
    axis: int = 1,
    transpose: bool = False,
    weight_filler: Message | None = None,
    bias_filler: Message | None = None,
) -> Port:
    axis = normalize_axis(axis, x.rank)
    shape = (num_output, math.prod(x.shape[axis:]))
    weights = learned(b, weights, shape[::-1] if transpose else shape, weight_filler)
    y = b.matmul(merge_axes(b, x, axis), weights, transpose_b=not transpose)
    return b.add_bias(y, optional_bias(b, bias, bias_term, [num_output], bias_filler), -1)


@extractor("caffe", "Embed", ignore=["weight_filler", "bias_filler"])
def embed(
    b: Importer,
    node: SourceNode,
    x: Port,
    table: Port | None = None,
    bias: Port | None = None,
    *,
    num_output: int,
    input_dim: int,
    bias_term: bool = True,
) -> Port:
    y = b.gather(learned(b, table, [input_dim, num_output]), b.convert(x, I32))
    return b.add_bias(y, optional_bias(b, bias, bias_term, [num_output], None), -1)


@extractor("caffe", "BatchNorm", ignore=["moving_average_fraction"])
def batch_norm(
    b: Importer,
    node: SourceNode,
    x: Port,
    mean: Port | None = None,
    variance: Port | None = None,
    count: Port | None = None,
    scale: Port | None = None,
    shift: Port | None = None,
    *,
    use_global_stats: bool = True,
    eps: float = 1e-5,
    scale_bias: bool | None = None,
    scale_filler: Message | None = None,
    bias_filler: Message | None = None,
) -> Port:
    """In NVIDIA's fork, `scale_bias` or a filler adds a scale and a shift."""
    if scale_bias or scale_filler or bias_filler or scale:
        if scale_bias is False and not (scale_filler or bias_filler):
            raise ModelError("the caffemodel has a scale, but the layer has scale_bias: false")
        y = batch_norm(b, node, x, mean, variance, count, use_global_stats=use_global_stats, eps=eps)
        channels = x.shape[1:2] or (1,)
        y = y * b.unsqueeze(learned(b, scale, channels, scale_filler), range(1, x.rank - 1))
        shifted: Port = y + b.unsqueeze(learned(b, shift, channels, bias_filler), range(1, x.rank - 1))
        return shifted
    if not use_global_stats:
        return b.apply(ops.MVN(axes=(0, *range(2, x.rank)), epsilon=eps), x)
    if x.rank == 1:
        columns = batch_norm(b, node, b.unsqueeze(x, [1]), mean, variance, count, eps=eps)
        return b.squeeze(columns, [1])
    # The statistics are stored as sums, with their weight in the third blob.
    (weight,) = b.known(learned(b, count, [1]), "the moving-average factor")
    mean, variance = (learned(b, blob, x.shape[1:2]) * (1 / weight if weight else 0) for blob in (mean, variance))
    ones = np.ones(mean.type.static_shape or (), F32)
    return b.apply(ops.BatchNorm(epsilon=eps), x, ones, ones * 0, mean, variance)


@extractor("caffe", "GRN")
def grn(b: Importer, node: SourceNode, x: Port, *, bias: float = 1.0) -> Port:
    return b.apply(ops.NormalizeL2(axes=(1,), epsilon=bias), x)


@extractor("caffe", "LRN")
def lrn(
    b: Importer,
    node: SourceNode,
    x: Port,
    *,
    local_size: int = 5,
    alpha: float = 1.0,
    beta: float = 0.75,
    k: float = 1.0,
    norm_region: Literal["ACROSS_CHANNELS", "WITHIN_CHANNEL"] = "ACROSS_CHANNELS",
) -> Port:
    # Within a channel, Caffe ignores k.
    axes, bias = ((1,), k) if norm_region == "ACROSS_CHANNELS" else ((2, 3), 1.0)
    return b.apply(ops.LRN(axes=axes, size=local_size, alpha=alpha, beta=beta, bias=bias), x)


@extractor("caffe", "MVN")
def mvn(
    b: Importer,
    node: SourceNode,
    x: Port,
    *,
    normalize_variance: bool = True,
    across_channels: bool = False,
    eps: float = 1e-9,
) -> Port:
    """Its top has four axes, however few its bottom has."""
    x = b.unsqueeze(x, range(x.rank, 4))
    axes = tuple(range(1 if across_channels else 2, x.rank))
    op = ops.MVN(axes=axes, epsilon=eps, normalize_variance=normalize_variance, epsilon_inside_sqrt=False)
    return b.apply(op, x)


@extractor("caffe", "Softmax")
def softmax(b: Importer, node: SourceNode, x: Port, *, axis: int = 1) -> Port:
    return b.softmax(x, axis)


@extractor("caffe", "Reduction")
def reduction(
    b: Importer,
    node: SourceNode,
    x: Port,
    *,
    operation: Literal["SUM", "ASUM", "SUMSQ", "MEAN"] = "SUM",
    axis: int = 0,
    coeff: float = 1,
) -> Port:
    terms = x * x if operation == "SUMSQ" else x
    if operation == "ASUM":
        terms = b.apply(ops.Abs(), x)
    kind = ops.ReduceMean if operation == "MEAN" else ops.ReduceSum
    total = b.reduce(kind, terms, range(normalize_axis(axis, x.rank), x.rank))
    return total if coeff == 1 else total * coeff


@extractor("caffe", "ArgMax")
def arg_max(
    b: Importer, node: SourceNode, x: Port, *, out_max_val: bool = False, top_k: int = 1, axis: int | None = None
) -> Port:
    if top_k < 1:
        raise ModelError(f"top_k is {top_k}")
    rows, along = (merge_axes(b, x, 1), 1) if axis is None else (x, normalize_axis(axis, x.rank))
    # Among equal values Caffe prefers the last.
    values, from_end = b.apply_all(ops.TopK(axis=along), b.reverse(rows, [along]), top_k)
    positions = b.convert(b.size_of(rows, along) - 1 - from_end, x.dtype)
    if axis is not None:
        return values if out_max_val else positions
    return b.unsqueeze(b.stack([positions, values] if out_max_val else [positions], 1), range(3, x.rank))
