"""Products, reductions and normalization."""

from __future__ import annotations

import math
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.cntk.axes import ALL, ALL_STATIC, DYNAMIC, SUMS_OVER_SEQUENCE
from mo.front.cntk.dictionary import Axis
from mo.front.cntk.operands import position, require_sequence, sample_rank, widened, with_tail
from mo.front.common import formulas
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.dims import may_equal
from mo.graph.graph import Port
from mo.graph.types import F32, Ints

_REDUCTIONS = {
    "Sum": ops.ReduceSum, "Mean": ops.ReduceMean, "Max": ops.ReduceMax, "Min": ops.ReduceMin, "Prod": ops.ReduceProd,
}  # fmt: skip


def _size(b: Builder, x: Port, axes: range) -> int | Port:
    sizes = [size for axis in axes if isinstance(size := x.shape[axis], int)]
    return math.prod(sizes) if len(sizes) == len(axes) else b.reduce(ops.ReduceProd, b.shape_of(x, axes))


@extractor("cntk", "Times")
def times(
    b: Builder,
    node: SourceNode,
    weights: Port,
    x: Port,
    *,
    dynamic: Ints,
    output_rank: int = 1,
    infer_input_rank_to_map: int = -1,
) -> Port:
    """Samples [mapped..., summed...] of x times [summed..., output...] of the weights."""
    own, lead = dynamic[0], max(dynamic)
    summed = sample_rank(weights, own) - output_rank
    x = widened(b, x, dynamic[1], lead if dynamic[1] else 0, summed)
    first_summed, first_output = x.rank - summed, own + summed
    if min(summed, output_rank) < 0 or not all(map(may_equal, x.shape[first_summed:], weights.shape[own:first_output])):
        raise ModelError(f"{x.type} cannot be multiplied by {weights.type} with {output_rank} output axes")
    matrix, outputs = weights, range(first_output, weights.rank)
    if (summed, output_rank) != (1, 1):
        matrix = with_tail(b, weights, own, [-1, _size(b, weights, outputs)])
    rows = x if summed == 1 else with_tail(b, x, first_summed, [-1])
    if own:
        # Each sample has a matrix of its own, which all its mapped axes share.
        mapped = first_summed - (lead if dynamic[1] else 0)
        y = b.matmul(b.unsqueeze(rows, [-2]), widened(b, matrix, own, lead, mapped + 2))
        y = b.squeeze(y, [-2])
    else:
        y = b.matmul(rows, matrix)
    if output_rank != 1:
        y = with_tail(b, y, y.rank - 1, [b.shape_of(weights, outputs)])
    if infer_input_rank_to_map == SUMS_OVER_SEQUENCE:
        require_sequence(lead)
        return b.reduce(ops.ReduceSum, y, [1])
    return y


@extractor("cntk", "TransposeTimes")
def transpose_times(
    b: Builder, node: SourceNode, weights: Port, x: Port, *, dynamic: Ints, output_rank: Literal[1] = 1
) -> Port:
    if sample_rank(weights, dynamic[0]) > 2:
        raise ModelError(f"{weights.type} is no matrix")
    matrix = b.move_axis(widened(b, weights, dynamic[0], dynamic[0], 2), -1, -2)
    result: Port = times(b, node, matrix, x, dynamic=dynamic)
    return result


@extractor("cntk", "CosDistance")
def cosine(b: Builder, node: SourceNode, left: Port, right: Port, *, dynamic: Ints) -> Port:
    """Despite its name, the cosine of the angle between two samples."""
    left, right = (with_tail(b, x, count, [-1]) for x, count in zip((left, right), dynamic, strict=True))

    def dot(x: Port, y: Port) -> Port:
        return b.reduce(ops.ReduceSum, x * y, [-1])

    return dot(left, right) / (b.sqrt(dot(left, left)) * b.sqrt(dot(right, right)))


def _reduced_axes(x: Port, dynamic: int, axis: Axis) -> range | list[int]:
    if axis.number in (ALL, ALL_STATIC):
        return range(0 if axis.number == ALL else dynamic, x.rank)
    if axis.number != DYNAMIC:
        # A sample is taken to have any number of further axes of size 1.
        return [position(axis, x, dynamic)] if axis.number < sample_rank(x, dynamic) else []
    if axis.is_ordered:
        require_sequence(dynamic)
        return [1]
    return range(dynamic)


@extractor("cntk", "ReduceElements")
def reduce_elements(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    dynamic: Ints,
    reduction_op_name: Literal["Sum", "Mean", "Max", "Min", "Prod", "LogSum", "Argmax", "Argmin"],
    axis: Axis | None = None,
    axis_vec: tuple[Axis, ...] = (),
    reduction_keep_dimensions: bool | None = None,
) -> Port:
    named = axis_vec if axis is None else (axis,)
    axes = sorted({at for item in named for at in _reduced_axes(x, dynamic[0], item)})
    if reduction_keep_dimensions is None:
        reduction_keep_dimensions = not any(item.number in (ALL, ALL_STATIC) for item in named)
    dropped = [at for at in axes if at < dynamic[0] or not reduction_keep_dimensions]
    if reduction_op_name in _REDUCTIONS:
        keeps = dropped != axes
        return b.squeeze(b.reduce(_REDUCTIONS[reduction_op_name], x, axes, keep_dims=keeps), dropped if keeps else [])
    if reduction_op_name == "LogSum":
        return b.squeeze(formulas.log_sum_exp(b, x, axes, keep_dims=True), dropped)
    if not axes or (len(axes) > 1 and axes != list(range(dynamic[0], x.rank))):
        raise UnsupportedError(f"{reduction_op_name} runs along one axis or over a whole sample, not along {axes}")
    rows = x if len(axes) == 1 else with_tail(b, x, axes[0], [-1, *[1] * (len(axes) - 1)])
    found = b.apply(ops.ArgMax(axis=axes[0], largest=reduction_op_name == "Argmax"), rows)
    return b.squeeze(b.convert(found, F32), dropped)


@extractor("cntk", "SumAll")
def sum_all(b: Builder, node: SourceNode, x: Port) -> Port:
    return b.reduce(ops.ReduceSum, x)


@extractor("cntk", "TopK")
def top_k(b: Builder, node: SourceNode, x: Port, *, dynamic: Ints, num_items: int, axis: Axis) -> list[Port]:
    values, order = b.apply_all(ops.TopK(axis=position(axis, x, dynamic[0])), x, num_items)
    return [values, b.convert(order, F32)]


@extractor(
    "cntk",
    "BatchNormalization",
    ignore=["normalization_time_constant", "blend_time_constant", "use_cu_dnnengine", "disable_regularization"],
)
def batch_normalization(
    b: Builder,
    node: SourceNode,
    x: Port,
    scale: Port,
    bias: Port,
    mean: Port,
    variance: Port,
    count: Port | None = None,
    *,
    dynamic: Ints,
    spatial: bool,
    epsilon: float,
) -> Port:
    """With `spatial` the statistics are for a sample's slowest axis, and else for each element."""
    lead, vectors = dynamic[0], [b.reshape(port, [-1]) for port in (scale, bias, mean, variance)]
    norm, rank = ops.BatchNorm(epsilon=epsilon, axis=lead), sample_rank(x, lead)
    if rank == 1 or (spatial and rank):
        return b.apply(norm, x, *vectors)
    return b.reshape(b.apply(norm, with_tail(b, x, lead, [-1]), *vectors), b.shape_of(x))
