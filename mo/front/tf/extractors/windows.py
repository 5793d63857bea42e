"""Convolution, pooling and other ops on windows of an image."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.builder.windows import WindowOptions
from mo.errors import ModelError, UnsupportedError
from mo.front.common import channels_last, slicing
from mo.front.common.reshaping import element_count, replace_axes
from mo.front.common.window_cells import patches
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.tensors import checked_shape
from mo.graph.types import I64, DType, Ints

DataFormat: TypeAlias = Literal["NHWC", "NCHW", "NDHWC", "NCDHW", "CHANNELS_LAST", "CHANNELS_FIRST"]
Padding: TypeAlias = Literal["VALID", "SAME", "EXPLICIT"]


class Layout:
    """Reads attributes and tensors that follow a node's `data_format`."""

    def __init__(self, b: Builder, data_format: DataFormat, rank: int) -> None:
        self.b = b
        self.rank = rank
        self.is_first = data_format in ("NCHW", "NCDHW", "CHANNELS_FIRST")
        self.channel_axis = 1 if self.is_first else rank - 1
        self.spatial_axes = [axis for axis in range(1, rank) if axis != self.channel_axis]

    def enter(self, x: Port) -> Port:
        return self.b.transpose(x, (0, self.channel_axis, *self.spatial_axes))

    def leave(self, x: Port) -> Port:
        return self.b.move_axis(x, 1, self.channel_axis)

    def spatial(self, name: str, values: Ints, neutral: int = 1) -> Ints:
        if not values:
            return (neutral,) * len(self.spatial_axes)
        if len(values) != self.rank:
            raise ModelError(f"{name} = {values} does not have {self.rank} entries")
        if values[0] != neutral or values[self.channel_axis] != neutral:
            raise UnsupportedError(f"{name} = {values} acts on the batch or the channels, which is not supported")
        return tuple(values[axis] for axis in self.spatial_axes)

    def window(self, strides: Ints, padding: Padding, explicit: Ints = (), dilations: Ints = ()) -> WindowOptions:
        explicit = explicit if padding == "EXPLICIT" else ()
        return {
            "strides": self.spatial("strides", strides),
            "dilations": self.spatial("dilations", dilations),
            "pads_begin": self.spatial("explicit_paddings", explicit[::2], 0),
            "pads_end": self.spatial("explicit_paddings", explicit[1::2], 0),
            "padding": "same_upper" if padding == "SAME" else "explicit",
        }


def _filters_first(b: Builder, weights: Port, rank: int) -> Port:
    return b.transpose(weights, (rank - 1, rank - 2, *range(rank - 2)))


@extractor("tf", "Conv2D", "Conv3D", "DepthwiseConv2dNative", "Conv", ignore=["groups"])
def convolution(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    *,
    strides: Ints,
    padding: Padding,
    explicit_paddings: Ints = (),
    dilations: Ints = (),
    data_format: DataFormat = "NHWC",
    batch_dims: Literal[1] = 1,
) -> Port:
    layout = Layout(b, data_format, len(strides))
    if layout.rank < 3:
        raise ModelError(f"strides = {strides} does not fit a convolution")
    x = layout.enter(x)
    if node.op == "DepthwiseConv2dNative":
        if (shape := weights.type.static_shape) is None or len(shape) != 4:
            raise UnsupportedError(f"depthwise weights need a fixed shape of rank 4, but are {weights.type}")
        weights, groups = _filters_first(b, b.reshape(weights, (*shape[:2], 1, -1)), 4), shape[2]
    else:
        weights = _filters_first(b, weights, layout.rank)
        groups = channels_last.group_count(x.shape[1], weights.shape[1])
    window = layout.window(strides, padding, explicit_paddings, dilations)
    return layout.leave(b.convolution(x, weights, groups=groups, **window))


@extractor("tf", "FusedPadConv2D", "FusedResizeAndPadConv2D")
def fused_convolution(
    b: Builder,
    node: SourceNode,
    x: Port,
    *operands: Port,
    mode: Literal["REFLECT", "SYMMETRIC"],
    strides: Ints,
    padding: Literal["VALID", "SAME"],
    resize_align_corners: bool = False,
) -> Port:
    """TensorFlow's optimize_for_inference writes these."""
    if len(operands) != 2 + ("Resize" in node.op):
        raise ModelError(f"it has {len(operands) + 1} inputs")
    *sizes, pads, weights = operands
    for size in sizes:
        x = channels_last.resize(b, x, size, "linear", align_corners=resize_align_corners, half_pixel=False)
    x = slicing.pad_by_pairs(b, x, pads, 0, "reflect" if mode == "REFLECT" else "symmetric")
    return b.constant(convolution(b, node, x, weights, strides=strides, padding=padding))


@extractor("tf", "Conv2DBackpropInput", "Conv3DBackpropInputV2", "DepthwiseConv2dNativeBackpropInput")
def convolution_transpose(
    b: Builder,
    node: SourceNode,
    sizes: Port,
    weights: Port,
    x: Port,
    *,
    strides: Ints,
    padding: Padding,
    explicit_paddings: Ints = (),
    dilations: Ints = (),
    data_format: DataFormat = "NHWC",
) -> Port:
    layout = Layout(b, data_format, 5 if "3D" in node.op else 4)
    window = layout.window(strides, padding, explicit_paddings, dilations)
    entries, groups = sizes.type.entries(), 1
    if node.op.startswith("Depthwise"):
        if (shape := weights.type.static_shape) is None or len(shape) != 4:
            raise UnsupportedError(f"depthwise weights need a fixed shape of rank 4, but are {weights.type}")
        weights, groups = b.reshape(weights, (*shape[:2], 1, -1)), shape[2]
    weights = _filters_first(b, weights, layout.rank)
    if len(entries) == layout.rank:  # Otherwise they are the spatial sizes alone.
        groups = max(groups, channels_last.group_count(entries[layout.channel_axis], weights.shape[1]))
        sizes = b.gather(sizes, layout.spatial_axes)
    elif len(entries) != layout.rank - 2:
        raise ModelError(f"the output's shape has {len(entries)} entries")
    result = channels_last.sized_convolution_transpose(
        b,
        layout.enter(x),
        weights,
        sizes,
        strides=tuple(window["strides"]),
        dilations=tuple(window["dilations"]),
        pads_begin=None if padding == "SAME" else tuple(window["pads_begin"]),
        groups=groups,
    )
    return layout.leave(result)


@extractor("tf", "MaxPool", "MaxPool3D", "AvgPool", "AvgPool3D")
def pool(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    ksize: Ints,
    strides: Ints,
    padding: Padding,
    explicit_paddings: Ints = (),
    data_format: DataFormat = "NHWC",
) -> Port:
    layout = Layout(b, data_format, 5 if "3D" in node.op else 4)
    kernel, window = layout.spatial("ksize", ksize), layout.window(strides, padding, explicit_paddings)
    if node.op.startswith("Max"):
        return layout.leave(b.max_pool(layout.enter(x), kernel, **window))
    return layout.leave(b.avg_pool(layout.enter(x), kernel, **window))


@extractor("tf", "MaxPoolV2")
def max_pool_v2(
    b: Builder,
    node: SourceNode,
    x: Port,
    ksize: Port,
    strides: Port,
    *,
    padding: Padding,
    data_format: DataFormat = "NHWC",
) -> Port:
    window = {"ksize": b.known_ints(ksize, "the window"), "strides": b.known_ints(strides, "the strides")}
    return b.constant(pool(b, node, x, padding=padding, data_format=data_format, **window))


def _cells_and_places(b: Builder, x: Port, kernel: Ints, steps: Ints, gaps: Ints, padding: str) -> tuple[Port, Port]:
    """[batch, rows, columns, cells, channels]: each window's cells, and their places in the image, or -1 outside."""
    mode: ops.Padding = "same_upper" if padding == "SAME" else "explicit"
    checked_shape(kernel, stored=False)
    height, width = b.size_of(x, 1), b.size_of(x, 2)
    numbered = b.reshape(b.range(1, height * width + 1), [1, height, width, 1])
    cells = replace_axes(b, patches(b, x, kernel, steps, gaps, mode), 3, 4, [math.prod(kernel), b.size_of(x, 3)])
    return cells, b.unsqueeze(patches(b, numbered, kernel, steps, gaps, mode) - 1, [4])


@extractor("tf", "MaxPoolWithArgmax")
def max_pool_with_positions(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    ksize: Ints,
    strides: Ints,
    padding: Literal["VALID", "SAME"],
    include_batch_in_index: bool = False,
    Targmax: DType = I64,  # noqa: N803
) -> Sequence[Port]:
    """A position counts the elements of the image, or of the whole batch. Of equal maxima the first wins."""
    layout, pooled = Layout(b, "NHWC", 4), pool(b, node, x, ksize=ksize, strides=strides, padding=padding)
    kernel, steps = layout.spatial("ksize", ksize), layout.spatial("strides", strides)
    cells, places = _cells_and_places(b, x, kernel, steps, (1, 1), padding)
    is_maximum = b.apply(ops.Equal(), cells, b.unsqueeze(pooled, [3]))
    wins = b.apply(ops.LogicalAnd(), is_maximum, b.elementwise(ops.GreaterEqual(), places, 0))
    pixels, channels = element_count(b, x, [1, 2]), b.size_of(x, 3)
    first = b.reduce(ops.ReduceMin, b.select(wins, places, pixels - 1), [3])
    if include_batch_in_index:
        first = first + b.along_axis(b.range(0, b.size_of(x, 0)) * pixels, 0, 4)
    return [pooled, b.convert(first * channels + b.range(0, channels), Targmax)]


@extractor("tf", "Dilation2D")
def grey_dilation(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    *,
    strides: Ints,
    rates: Ints,
    padding: Literal["VALID", "SAME"],
) -> Port:
    if (shape := weights.type.static_shape) is None or len(shape) != 3:
        raise UnsupportedError(f"the filter needs a fixed shape of rank 3, but is {weights.type}")
    layout = Layout(b, "NHWC", 4)
    steps, gaps = layout.spatial("strides", strides), layout.spatial("rates", rates)
    cells, places = _cells_and_places(b, x, shape[:2], steps, gaps, padding)
    sums = cells + b.reshape(weights, [-1, shape[2]])
    if padding == "SAME":
        limits = np.finfo(x.dtype) if x.type.is_float else np.iinfo(x.dtype)
        sums = b.select(b.elementwise(ops.Less(), places, 0), b.constant(limits.min, x.dtype, precise=True), sums)
    return b.reduce(ops.ReduceMax, sums, [3])


@extractor("tf", "DepthToSpace", "SpaceToDepth")
def depth_blocks(b: Builder, node: SourceNode, x: Port, *, block_size: int, data_format: DataFormat = "NHWC") -> Port:
    layout, kind = Layout(b, data_format, 4), ops.DepthToSpace if node.op == "DepthToSpace" else ops.SpaceToDepth
    return layout.leave(b.apply(kind(block=block_size), layout.enter(x)))


@extractor("tf", "SpaceToBatchND", "BatchToSpaceND")
def batch_blocks(b: Builder, node: SourceNode, x: Port, block: Port, margins: Port) -> Port:
    kind = ops.SpaceToBatch if node.op == "SpaceToBatchND" else ops.BatchToSpace
    return channels_last.batch_blocks(b, kind, x, b.known_ints(block, "the block shape"), margins)


@extractor("tf", "SpaceToBatch", "BatchToSpace")
def square_batch_blocks(b: Builder, node: SourceNode, x: Port, margins: Port, *, block_size: int) -> Port:
    kind = ops.SpaceToBatch if node.op == "SpaceToBatch" else ops.BatchToSpace
    return channels_last.batch_blocks(b, kind, x, (block_size, block_size), margins)


@extractor("tf", "ExtractImagePatches")
def image_patches(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    ksizes: Ints,
    strides: Ints,
    rates: Ints,
    padding: Literal["VALID", "SAME"],
) -> Port:
    layout = Layout(b, "NHWC", 4)
    kernel, steps, gaps = (
        layout.spatial(*item) for item in (("ksizes", ksizes), ("strides", strides), ("rates", rates))
    )
    return patches(b, x, kernel, steps, gaps, "same_upper" if padding == "SAME" else "explicit")
