"""Convolution and pooling."""

from __future__ import annotations

import math
from typing import Literal, TypeAlias

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.builder.windows import WindowOptions, rounded_up, window_attributes
from mo.errors import ModelError
from mo.front.common import columns
from mo.front.common.window_cells import (
    fixed_sizes,
    max_positions,
    with_explicit_pads,
)
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import Ints

AutoPad: TypeAlias = Literal["NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"]


def window_options(count: int, auto_pad: AutoPad, pads: Ints, strides: Ints, dilations: Ints) -> WindowOptions:
    """With an entry for each of `count` axes."""
    pads = pads if pads and auto_pad in ("NOTSET", "") else (0,) * (2 * count)
    strides, dilations = strides or (1,) * count, dilations or (1,) * count
    if count < 1 or len(pads) != 2 * count or {len(strides), len(dilations)} != {count} or min(strides + dilations) < 1:
        raise ModelError(f"pads {pads}, strides {strides} and dilations {dilations} do not fit {count} spatial axes")
    same: dict[str, ops.Padding] = {"SAME_UPPER": "same_upper", "SAME_LOWER": "same_lower"}
    padding = same.get(auto_pad, "explicit")
    return WindowOptions(
        strides=strides, dilations=dilations, pads_begin=pads[:count], pads_end=pads[count:], padding=padding
    )


def check_kernel(weights: Port, kernel_shape: Ints) -> None:
    if kernel_shape and not weights.type.may_equal(weights.type.with_shape((*weights.shape[:2], *kernel_shape))):
        raise ModelError(f"kernel_shape is {list(kernel_shape)}, but the weights are {weights.type}")


@extractor("onnx", "Conv")
def convolution(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    bias: Port | None = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: Ints = (),
    group: int = 1,
    kernel_shape: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Port:
    check_kernel(weights, kernel_shape)
    window = window_options(weights.rank - 2, auto_pad, pads, strides, dilations)
    return b.add_bias(b.convolution(x, weights, groups=group, **window), bias)


@extractor("onnx", "ConvTranspose")
def convolution_transpose(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    bias: Port | None = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: Ints = (),
    group: int = 1,
    kernel_shape: Ints = (),
    output_padding: Ints = (),
    output_shape: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Port:
    check_kernel(weights, kernel_shape)
    count = weights.rank - 2
    window = window_options(count, auto_pad, pads, strides, dilations)
    extra = np.array(output_padding or (0,) * count)
    if len(extra) != count or len(output_shape) not in (0, count, count + 2) or x.rank != weights.rank:
        raise ModelError(
            f"output_padding {output_padding}, output_shape {output_shape} or the weights do not fit {x.type}"
        )
    if output_shape or window["padding"] != "explicit":
        spans = (np.array(fixed_sizes(weights, "automatic padding")) - 1) * window["dilations"] + 1
        # By how much the full result exceeds input * stride.
        total = spans + extra - window["strides"]
        if output_shape:
            total += np.multiply(fixed_sizes(x, "output_shape"), window["strides"]) - output_shape[-count:]
            extra -= np.minimum(total, 0)
        total = np.maximum(total, 0)
        before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
        window |= WindowOptions(padding="explicit", pads_begin=before.tolist(), pads_end=(total - before).tolist())
    result = b.convolution_transpose(x, weights, groups=group, output_padding=extra.tolist(), **window)
    return b.add_bias(result, bias)


@extractor("onnx", "MaxPool")
def max_pool(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    kernel_shape: Ints,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: bool = False,
    dilations: Ints = (),
    pads: Ints = (),
    storage_order: Literal[0, 1] = 0,
    strides: Ints = (),
) -> list[Port]:
    window = window_options(len(kernel_shape), auto_pad, pads, strides, dilations)
    pooled = b.max_pool(x, kernel_shape, ceil=ceil_mode, **window)
    if not any(node.outputs[1:]):
        return [pooled]
    window = with_explicit_pads(x, kernel_shape, window, "MaxPool with indices")
    return [pooled, max_positions(b, x, pooled, kernel_shape, window, column_major=bool(storage_order))]


@extractor("onnx", "AveragePool")
def average_pool(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    kernel_shape: Ints,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: bool = False,
    count_include_pad: bool = False,
    dilations: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Port:
    window = window_options(len(kernel_shape), auto_pad, pads, strides, dilations)
    return b.avg_pool(x, kernel_shape, ceil=ceil_mode, count_padding=count_include_pad, **window)


def _powers(b: Builder, x: Port, p: float) -> Port:
    if p <= 0:
        raise ModelError(f"p is {p}")
    return b.power(b.apply(ops.Abs(), x), p)


@extractor("onnx", "LpPool")
def lp_pool(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    kernel_shape: Ints,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: bool = False,
    dilations: Ints = (),
    p: float = 2,
    pads: Ints = (),
    strides: Ints = (),
) -> Port:
    window = window_options(len(kernel_shape), auto_pad, pads, strides, dilations)
    # The pool with the windows that rounding up adds, as pads that count like the others.
    pool = ops.AvgPool(kernel=kernel_shape, count_padding=True, **window_attributes(len(kernel_shape), window))
    means = b.apply(rounded_up(pool) if ceil_mode else pool, _powers(b, x, p))
    return b.power(means * math.prod(kernel_shape), 1 / p)


@extractor("onnx", "GlobalAveragePool", "GlobalMaxPool")
def global_pool(b: Builder, node: SourceNode, x: Port) -> Port:
    kind = ops.ReduceMax if node.op == "GlobalMaxPool" else ops.ReduceMean
    return b.reduce(kind, x, range(2, x.rank), keep_dims=True)


@extractor("onnx", "GlobalLpPool")
def global_lp_pool(b: Builder, node: SourceNode, x: Port, *, p: float = 2) -> Port:
    return b.power(b.reduce(ops.ReduceSum, _powers(b, x, p), range(2, x.rank), keep_dims=True), 1 / p)


@extractor("onnx", "MaxUnpool")
def max_unpool(
    b: Builder,
    node: SourceNode,
    x: Port,
    indices: Port,
    shape: Port | None = None,
    *,
    kernel_shape: Ints,
    pads: Ints = (),
    strides: Ints = (),
) -> Port:
    if shape is None:
        window = window_options(len(kernel_shape), "NOTSET", pads, strides, ())
        border = np.subtract(kernel_shape, window["pads_begin"]) - window["pads_end"]
        shape = (b.shape_of(x) - 1) * [1, 1, *window["strides"]] + [1, 1, *border]
    zeros = b.fill([b.reduce(ops.ReduceProd, shape)], 0, x.dtype)
    return b.reshape(b.apply(ops.ScatterElements(axis=0), zeros, b.reshape(indices, [-1]), b.reshape(x, [-1])), shape)


@extractor("onnx", "Col2Im")
def columns_to_image(
    b: Builder,
    node: SourceNode,
    x: Port,
    image: Port,
    block: Port,
    *,
    dilations: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Port:
    window = window_options(len(block.type.entries()), "NOTSET", pads, strides, dilations)
    return columns.columns_to_image(b, x, image, block, window)
