"""Convolutions."""

from __future__ import annotations

from mo.builder import Builder
from mo.front.common.reshaping import merge_axes
from mo.front.common.window_cells import deformed_convolution, unfolded
from mo.front.extractors import extractor
from mo.front.paddle.operands import Integers, Layout, PaddingRule, channels_first, integers, same_pads, window_of
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import Ints


@extractor("paddle", "conv2d", "conv3d", "depthwise_conv2d")
def convolution(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    *,
    strides: Ints = (),
    paddings: Ints = (),
    dilations: Ints = (),
    padding_algorithm: PaddingRule = "EXPLICIT",
    groups: int = 1,
    data_format: Layout = "NCHW",
) -> Port:
    window = window_of(weights.rank - 2, strides, paddings, padding_algorithm, dilations)
    return channels_first(b, x, data_format, lambda image: b.convolution(image, weights, groups=groups, **window))


@extractor("paddle", "conv2d_transpose", "conv3d_transpose", "depthwise_conv2d_transpose")
def convolution_transpose(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    sizes: Integers | None = None,
    *,
    strides: Ints = (),
    paddings: Ints = (),
    dilations: Ints = (),
    output_padding: Ints = (),
    output_size: Ints = (),
    padding_algorithm: PaddingRule = "EXPLICIT",
    groups: int = 1,
    data_format: Layout = "NCHW",
) -> Port:
    count = weights.rank - 2
    window = window_of(count, strides, paddings, padding_algorithm, dilations)
    wanted = integers(b, sizes) if sizes else b.vector(output_size)
    is_sized, spatial = bool(wanted.type.entries()), range(2, 2 + count)

    def convolved(image: Port) -> Port:
        if window["padding"] == "explicit" and not is_sized:
            return b.convolution_transpose(image, weights, groups=groups, output_padding=output_padding, **window)
        # What is cropped depends on the size of the image, so it is cut from the largest result that there can be.
        steps, gaps = window["strides"], window["dilations"]
        spare = [step - 1 for step in steps]
        whole = b.convolution_transpose(
            image, weights, groups=groups, output_padding=spare, strides=steps, dilations=gaps
        )
        before, size = b.vector(window["pads_begin"]), wanted
        if window["padding"] != "explicit":
            # It loses what a forward convolution would pad the same image with.
            given, kernel = b.shape_of(image, spatial), b.shape_of(weights, spatial)
            before, after = same_pads(b, given, kernel, steps)
            if not is_sized:
                size = (given - 1) * steps + kernel - before - after + (output_padding or 0)
        return b.slice(whole, spatial, before, before + size)

    return channels_first(b, x, data_format, convolved)


@extractor("paddle", "deformable_conv", ignore=["im2col_step"])
def deformable_convolution(
    b: Builder,
    node: SourceNode,
    x: Port,
    offsets: Port,
    weights: Port,
    mask: Port | None = None,
    *,
    strides: Ints = (),
    paddings: Ints = (),
    dilations: Ints = (),
    groups: int = 1,
    deformable_groups: int = 1,
) -> Port:
    window = window_of(2, strides, paddings, "EXPLICIT", dilations)
    return deformed_convolution(b, x, weights, offsets, mask, window, groups, deformable_groups)


@extractor("paddle", "unfold")
def unfold(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    kernel_sizes: tuple[int, int],
    strides: tuple[int, int],
    paddings: tuple[int, int, int, int],
    dilations: tuple[int, int],
) -> Port:
    padded = b.pad(x, (0, 0, *paddings[:2]), (0, 0, *paddings[2:]))
    cells = unfolded(b, padded, kernel_sizes, strides, dilations, (0, 0))
    return merge_axes(b, merge_axes(b, cells, 3), 1, 3)
