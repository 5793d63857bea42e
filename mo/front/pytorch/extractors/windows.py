"""Convolution and pooling."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.builder.windows import WindowOptions, rounded_up, window_attributes
from mo.errors import ModelError
from mo.front.common.columns import columns_to_image
from mo.front.common.reshaping import element_count, merge_axes
from mo.front.common.window_cells import bin_means, max_positions, unfolded
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import Size, Sizes, per_axis, positions_in, with_batch
from mo.graph.graph import Port
from mo.graph.types import Ints

_COUNTS = (1, 2, 3)


def _spatial_count(call: Call) -> int:
    """The number in the op's name."""
    return next(int(letter) for letter in call.op if letter.isdigit())


def _window(count: int, stride: Ints, padding: Ints, dilation: Ints) -> WindowOptions:
    strides, pads, dilations = (per_axis(values, count) for values in (stride, padding, dilation))
    if min(strides + dilations) < 1:
        raise ModelError(f"the strides {strides} and the dilations {dilations} are not all positive")
    return WindowOptions(strides=strides, dilations=dilations, pads_begin=pads, pads_end=pads)


@aten(
    "convolution", *(f"conv{count}d" for count in _COUNTS), *(f"conv_transpose{count}d" for count in _COUNTS),
    ignore=["benchmark", "deterministic", "cudnn_enabled", "allow_tf32"],
)  # fmt: skip
def convolution(
    b: Builder,
    call: Call,
    *,
    x: Port,
    weight: Port,
    bias: Port | None = None,
    stride: Ints = (1,),
    padding: Literal["valid", "same"] | Ints = (0,),
    dilation: Ints = (1,),
    transposed: bool = False,
    output_padding: Ints = (0,),
    groups: int = 1,
) -> Sequence[Port]:
    count = weight.rank - 2
    if count < 1:
        raise ModelError(f"the weights are {weight.type}")
    window = _window(count, stride, (0,) if isinstance(padding, str) else padding, dilation)
    if padding == "same":
        totals = [(weight.type.fixed(2 + axis) - 1) * window["dilations"][axis] for axis in range(count)]
        window["pads_begin"], window["pads_end"] = [n // 2 for n in totals], [n - n // 2 for n in totals]

    def layer(batch: Port) -> list[Port]:
        if transposed or "transpose" in call.op:
            extra = per_axis(output_padding, count)
            return [
                b.add_bias(b.convolution_transpose(batch, weight, groups=groups, output_padding=extra, **window), bias)
            ]
        return [b.add_bias(b.convolution(batch, weight, groups=groups, **window), bias)]

    return with_batch(b, x, weight.rank, layer)


@aten(*(f"max_pool{count}d{suffix}" for count in _COUNTS for suffix in ("", "_with_indices")))
def max_pool(
    b: Builder,
    call: Call,
    *,
    x: Port,
    kernel_size: Ints,
    stride: Ints = (),
    padding: Ints = (0,),
    dilation: Ints = (1,),
    ceil_mode: bool = False,
) -> Sequence[Port]:
    count = _spatial_count(call)
    kernel, window = per_axis(kernel_size, count), _window(count, stride or kernel_size, padding, dilation)

    def layer(batch: Port) -> list[Port]:
        pooled = b.max_pool(batch, kernel, ceil=ceil_mode, **window)
        if not call.op.endswith("indices"):
            return [pooled]
        positions = max_positions(b, batch, pooled, kernel, window, column_major=False)
        return [pooled, b.apply(ops.FloorMod(), positions, element_count(b, batch, range(2, batch.rank)))]

    return with_batch(b, x, count + 2, layer)


@aten("max_unpool2d", "max_unpool3d", ignore=["stride", "padding"])
def max_unpool(b: Builder, call: Call, *, x: Port, indices: Port, output_size: Sizes) -> Port:
    first = x.rank - _spatial_count(call)
    planes, area = b.shape_of(x, range(first)), b.reduce(ops.ReduceProd, b.vector(output_size))
    rows = [b.fill([planes, area], 0, x.dtype), merge_axes(b, indices, first), merge_axes(b, x, first)]
    return b.reshape(b.apply(ops.ScatterElements(axis=first), *rows), [planes, *output_size])


@aten(*(f"avg_pool{count}d" for count in _COUNTS))
def average_pool(
    b: Builder,
    call: Call,
    *,
    x: Port,
    kernel_size: Ints,
    stride: Ints = (),
    padding: Ints = (0,),
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Sequence[Port]:
    count = _spatial_count(call)
    kernel, window = per_axis(kernel_size, count), _window(count, stride or kernel_size, padding, (1,))

    def layer(batch: Port) -> list[Port]:
        if not divisor_override:
            return [b.avg_pool(batch, kernel, ceil=ceil_mode, count_padding=count_include_pad, **window)]
        pool = ops.AvgPool(kernel=kernel, count_padding=True, **window_attributes(count, window))
        return [b.apply(rounded_up(pool) if ceil_mode else pool, batch) * (math.prod(kernel) / divisor_override)]

    return with_batch(b, x, count + 2, layer)


@aten(*(f"adaptive_avg_pool{count}d" for count in _COUNTS), "_adaptive_avg_pool2d", "_adaptive_avg_pool3d")
def adaptive_average_pool(b: Builder, call: Call, *, x: Port, output_size: Sizes) -> Port:
    counts = _counts_by_axis(call, x, output_size)
    x = b.reduce(ops.ReduceMean, x, [axis for axis, count in counts.items() if count == 1], keep_dims=True)
    for axis, count in counts.items():
        if count not in (1, b.flexible(x).shape[axis]):
            means = b.convert(bin_means(b, b.size_of(x, axis), count), x.dtype)
            x = b.move_axis(b.matmul(b.move_axis(x, axis, -1), means, transpose_b=True), -1, axis)
    return x


@aten(*(f"adaptive_max_pool{count}d" for count in _COUNTS))
def adaptive_max_pool(b: Builder, call: Call, *, x: Port, output_size: Sizes) -> list[Port]:
    positions = b.broadcast(positions_in(b, _plane(b, x, _spatial_count(call))), b.shape_of(x))
    # From the last axis on, so that the first maximum in row-major order wins.
    for axis, count in reversed(_counts_by_axis(call, x, output_size).items()):
        size, bins = b.size_of(x, axis), b.unsqueeze(b.range(0, count), [1])
        starts, lasts = bins * size // count, ((bins + 1) * size - 1) // count
        cells = b.minimum(starts + b.range(0, size // count + 2), lasts)
        windows = b.gather(x, cells, axis)
        best = b.apply(ops.ArgMax(axis=axis + 1), windows)
        positions = b.squeeze(
            b.apply(ops.GatherElements(axis=axis + 1), b.gather(positions, cells, axis), best), [axis + 1]
        )
        x = b.reduce(ops.ReduceMax, windows, [axis + 1])
    return [x, positions]


def _plane(b: Builder, x: Port, count: int) -> Port:
    return b.fill(b.shape_of(x, range(-count, 0)), 0)


def _counts_by_axis(call: Call, x: Port, output_size: Sizes) -> dict[int, Size]:
    count = _spatial_count(call)
    if len(output_size) not in (1, count) or x.rank <= count:
        raise ModelError(f"{len(output_size)} output sizes do not fit {x.type}")
    return dict(enumerate(output_size * (count // len(output_size)), x.rank - count))


@aten("im2col")
def unfold(
    b: Builder, call: Call, *, x: Port, kernel_size: Ints, dilation: Ints, padding: Ints, stride: Ints
) -> Sequence[Port]:
    kernel, strides, dilations, pads = (per_axis(values, 2) for values in (kernel_size, stride, dilation, padding))

    def layer(batch: Port) -> list[Port]:
        return [merge_axes(b, merge_axes(b, unfolded(b, batch, kernel, strides, dilations, pads), 3), 1, 3)]

    return with_batch(b, x, 4, layer)


@aten("col2im")
def fold(
    b: Builder,
    call: Call,
    *,
    x: Port,
    output_size: Sizes,
    kernel_size: Ints,
    dilation: Ints,
    padding: Ints,
    stride: Ints,
) -> Sequence[Port]:
    image, kernel = b.broadcast(b.vector(output_size), [2]), b.vector(per_axis(kernel_size, 2))
    window = _window(2, stride, padding, dilation)
    return with_batch(b, x, 3, lambda batch: [columns_to_image(b, batch, image, kernel, window)])
