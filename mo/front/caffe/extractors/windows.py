"""Convolution and pooling."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

from mo import ops
from mo.errors import ModelError, UnknownRankError, UnsupportedError
from mo.front.caffe.parameters import learned, optional_bias, per_axis
from mo.front.common.reshaping import merge_axes, sizes_of
from mo.front.common.window_cells import max_positions_in_planes, unfolded
from mo.front.extractors import extractor
from mo.front.importer import Importer
from mo.front.prototxt import Message
from mo.front.source import SourceNode
from mo.graph.dims import ceil_divide
from mo.graph.graph import Port
from mo.graph.types import F32, Ints, normalize_axis


@extractor("caffe", "Convolution", "Deconvolution", "Im2col", ignore=["force_nd_im2col"])
def convolution(
    b: Importer,
    node: SourceNode,
    *operands: Port | None,
    bottoms: int,
    num_output: int = 0,
    bias_term: bool = True,
    group: int = 1,
    axis: int = 1,
    kernel_size: Ints = (),
    kernel_h: int | None = None,
    kernel_w: int | None = None,
    stride: Ints = (),
    stride_h: int | None = None,
    stride_w: int | None = None,
    pad: Ints = (),
    pad_h: int | None = None,
    pad_w: int | None = None,
    dilation: Ints = (),
    weight_filler: Message | None = None,
    bias_filler: Message | None = None,
) -> list[Port]:
    """Each bottom gives one top, with the same weights."""
    if not bottoms or len(operands) > bottoms + 2 or group < 1:
        raise ModelError(f"{bottoms} bottom(s), {len(operands) - bottoms} blob(s) and {group} group(s) do not fit")
    images = [b.port(x) for x in operands[:bottoms]]
    stored, stored_bias, *_ = *operands[bottoms:], None, None
    axis = normalize_axis(axis, images[0].rank)
    count, channels = images[0].rank - axis - 1, images[0].shape[axis]
    kernel = per_axis("kernel size", count, kernel_size, kernel_h, kernel_w, None)
    strides = per_axis("stride", count, stride, stride_h, stride_w, 1)
    pads = per_axis("pad", count, pad, pad_h, pad_w, 0)
    dilations = per_axis("dilation", count, dilation, None, None, 1)

    def convolve(x: Port) -> Port:
        if node.op == "Im2col":
            return merge_axes(b, unfolded(b, x, kernel, strides, dilations, pads), 1, 3)
        transposed = node.op == "Deconvolution"
        shape = (channels, num_output // group) if transposed else (num_output, channels // group)
        y = (b.convolution_transpose if transposed else b.convolution)(
            x,
            learned(b, stored, (*shape, *kernel), weight_filler),
            groups=group,
            strides=strides,
            dilations=dilations,
            pads_begin=pads,
            pads_end=pads,
        )
        return b.add_bias(y, optional_bias(b, stored_bias, bias_term, [num_output], bias_filler))

    if axis == 1:
        return [convolve(x) for x in images]
    results = [convolve(merge_axes(b, x, 0, axis)) for x in images]
    return [b.reshape(y, [*sizes_of(b, images[0], range(axis)), b.shape_of(y, range(1, y.rank))]) for y in results]


@extractor("caffe", "Pooling")
def pooling(
    b: Importer,
    node: SourceNode,
    x: Port,
    *,
    pool: Literal["MAX", "AVE", "STOCHASTIC"] = "MAX",
    global_pooling: bool = False,
    kernel_size: Ints = (),
    kernel_h: int | None = None,
    kernel_w: int | None = None,
    stride: Ints = (),
    stride_h: int | None = None,
    stride_w: int | None = None,
    pad: Ints = (),
    pad_h: int | None = None,
    pad_w: int | None = None,
    round_mode: Literal["CEIL", "FLOOR"] = "CEIL",
    ceil_mode: bool = True,
) -> list[Port]:
    count = x.rank - 2
    if global_pooling and pool != "STOCHASTIC":
        return [b.reduce(ops.ReduceMax if pool == "MAX" else ops.ReduceMean, x, range(2, x.rank), keep_dims=True)]
    kernel = per_axis("kernel size", count, kernel_size, kernel_h, kernel_w, None)
    strides = per_axis("stride", count, stride, stride_h, stride_w, 1)
    pads = per_axis("pad", count, pad, pad_h, pad_w, 0)
    if any(not 0 <= margin < size for margin, size in zip(pads, kernel, strict=True)):
        raise ModelError(f"the pads {pads} must be smaller than the window {kernel}")
    ceil = ceil_mode and round_mode == "CEIL"
    y = _pool(b, x, pool, kernel, strides, pads, ceil=ceil)
    for size, window, step, found in zip(x.shape[2:], kernel, strides, y.shape[2:], strict=True):
        if ceil and not any(pads) and isinstance(size, int) and ceil_divide(size - window, step) + 1 != found:
            raise UnsupportedError(
                f"its last window lies outside {x.type}, where Caffe's result is not a usable number"
            )
    if len(node.outputs) > 1 and pool == "MAX" and count == 2 and isinstance(y.op, ops.Pool):
        return [y, b.convert(max_positions_in_planes(b, y), F32)]
    return [y]


def _pool(b: Importer, x: Port, kind: str, kernel: Ints, strides: Ints, pads: Ints, *, ceil: bool = True) -> Port:
    if kind == "MAX":
        return b.max_pool(x, kernel, ceil=ceil, strides=strides, pads_begin=pads, pads_end=pads)
    mean = b.avg_pool(x, kernel, ceil=ceil, count_padding=True, strides=strides, pads_begin=pads, pads_end=pads)
    if kind == "AVE":
        return mean
    if any(pads):
        raise ModelError("stochastic pooling takes no padding")
    # At test time each value is weighted by itself.
    return _pool(b, x * x, "AVE", kernel, strides, pads, ceil=ceil) / (mean + b.constant(1e-30, F32, precise=True))


@extractor("caffe", "SPP")
def spatial_pyramid(
    b: Importer, node: SourceNode, x: Port, *, pyramid_height: int, pool: Literal["MAX", "AVE"] = "MAX"
) -> Port:
    sizes: Sequence[int] | None = x.type.with_shape(x.shape[2:]).static_shape
    if sizes is None:
        raise UnknownRankError("the windows of SPP depend on the image's size")
    if not 0 < pyramid_height <= min(sizes, default=0).bit_length() + 1:
        raise ModelError(f"a pyramid of height {pyramid_height} does not fit {x.type}")
    # The windows suit this size only. The reshape makes any other size an error.
    x, levels = b.reshape(x, [0, 0, *sizes], special_zero=True), []
    for bins in (2**level for level in range(pyramid_height)):
        kernel = tuple(math.ceil(size / bins) for size in sizes)
        pads = tuple((window * bins - size + 1) // 2 for window, size in zip(kernel, sizes, strict=True))
        if any(margin >= window for margin, window in zip(pads, kernel, strict=True)):
            raise ModelError(f"{x.type} is too small for {bins} bins")
        levels.append(_pool(b, x, pool, kernel, kernel, pads))
    return levels[0] if pyramid_height == 1 else b.concat([merge_axes(b, level, 1) for level in levels], 1)
