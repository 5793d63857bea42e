"""Convolution, pooling and resizing."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.builder.windows import WindowOptions
from mo.errors import ModelError, UnknownRankError
from mo.front.common.formulas import zeros_like
from mo.front.common.window_cells import bin_means, deformed_convolution
from mo.front.extractors import extractor
from mo.front.mxnet.extractors.elementwise import cube_root
from mo.front.mxnet.operands import fitted, optional_bias
from mo.front.source import SourceNode
from mo.graph.dims import unknown
from mo.graph.graph import Port
from mo.graph.types import F32, I64, Ints

Layout: TypeAlias = Literal["NCW", "NCHW", "NCDHW", "NWC", "NHWC", "NDHWC"] | None


def _channels_first(b: Builder, x: Port, layout: Layout) -> Port:
    return b.move_axis(x, -1, 1) if layout and layout.endswith("C") else x


def _restored(b: Builder, x: Port, layout: Layout) -> Port:
    return b.move_axis(x, 1, -1) if layout and layout.endswith("C") else x


@extractor("mxnet", "Convolution", "Convolution_v1")
def convolution(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    bias: Port | None = None,
    *,
    kernel: Ints,
    num_filter: int,
    stride: Ints = (),
    dilate: Ints = (),
    pad: Ints = (),
    num_group: int = 1,
    no_bias: bool = False,
    layout: Layout = None,
) -> Port:
    x, weights = _channels_first(b, x, layout), _channels_first(b, weights, layout)
    fitted(weights, num_filter, unknown(), *kernel)
    y = b.convolution(x, weights, groups=num_group, strides=stride, dilations=dilate, pads_begin=pad, pads_end=pad)
    return _restored(b, b.add_bias(y, optional_bias(bias, no_bias, num_filter)), layout)


@extractor("mxnet", "_contrib_DeformableConvolution", "_contrib_ModulatedDeformableConvolution", ignore=["im2col_step"])
def deformable_convolution(
    b: Builder,
    node: SourceNode,
    x: Port,
    offsets: Port,
    *others: Port,
    kernel: Ints,
    num_filter: int,
    stride: Ints = (),
    dilate: Ints = (),
    pad: Ints = (),
    num_group: int = 1,
    num_deformable_group: int = 1,
    no_bias: bool = False,
    layout: Literal["NCHW"] | None = None,
) -> Port:
    """The other inputs are the mask of the modulated form, the weights and the bias."""
    is_modulated, operands = "Modulated" in node.op, list(others)
    mask = operands.pop(0) if is_modulated and operands else None
    window = WindowOptions(strides=stride or (1, 1), dilations=dilate or (1, 1), pads_begin=pad or (0, 0))
    if len(operands) not in (1, 2) or {len(given) for given in (kernel, stride, dilate, pad) if given} != {2}:
        raise ModelError("it needs its weights, and a window with two spatial axes")
    weights = fitted(operands[0], num_filter, unknown(), *kernel)
    y = deformed_convolution(b, x, weights, offsets, mask, window, num_group, num_deformable_group, fades=is_modulated)
    return b.add_bias(y, optional_bias(operands[1] if operands[1:] else None, no_bias, num_filter))


@extractor("mxnet", "Deconvolution")
def deconvolution(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    bias: Port | None = None,
    *,
    kernel: Ints,
    num_filter: int,
    stride: Ints = (),
    dilate: Ints = (),
    pad: Ints = (),
    adj: Ints = (),
    target_shape: Ints = (),
    num_group: int = 1,
    no_bias: bool = True,
    layout: Layout = None,
) -> Port:
    """A `target_shape` takes the place of `pad` and `adj`: the full result is cropped to it, more at the start."""
    x, weights = _channels_first(b, x, layout), _channels_first(b, weights, layout)
    fitted(weights, unknown(), num_filter // max(num_group, 1), *kernel)
    pad, adj = ((), ()) if any(target_shape) else (pad, adj)
    y = b.convolution_transpose(
        x, weights, groups=num_group, output_padding=adj, strides=stride, dilations=dilate, pads_begin=pad, pads_end=pad
    )
    y = b.add_bias(y, optional_bias(bias, no_bias, num_filter))
    if any(target_shape):
        sizes = zip(y.shape[2:], target_shape, strict=False)
        if len(target_shape) != len(kernel) or any(isinstance(full, int) and full < size for full, size in sizes):
            raise ModelError(f"the target_shape {target_shape} does not fit the full result {y.type}")
        starts = (b.shape_of(y, range(2, y.rank)) - target_shape + 1) // 2
        y = b.slice(y, range(2, y.rank), starts, starts + target_shape)
    return _restored(b, y, layout)


@extractor("mxnet", "Pooling")
def pooling(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    kernel: Ints = (),
    pool_type: Literal["max", "avg", "sum", "lp"] = "max",
    global_pool: bool = False,
    pooling_convention: Literal["valid", "full", "same"] = "valid",
    stride: Ints = (),
    pad: Ints = (),
    p_value: Literal[1, 2, 3] | None = None,
    count_include_pad: bool | None = None,
    layout: Layout = None,
) -> Port:
    x, power = _channels_first(b, x, layout), p_value if pool_type == "lp" else 1
    if power is None:
        raise ModelError("lp pooling needs a p_value")
    x = math.prod([x] * (power - 1), start=x)
    stride, pad = stride or (1,) * len(kernel), pad or (0,) * len(kernel)
    if global_pool:
        kind = {"max": ops.ReduceMax, "avg": ops.ReduceMean}.get(pool_type, ops.ReduceSum)
        y = b.reduce(kind, x, range(2, x.rank), keep_dims=True)
    elif not len(kernel) == len(stride) == len(pad) == x.rank - 2:
        raise ModelError(f"the kernel {kernel}, stride {stride} and pad {pad} do not fit {x.type}")
    elif pooling_convention == "same":
        if pool_type != "max" or len(kernel) != 1 or any(pad):
            raise ModelError("the 'same' convention is for 1-D max pooling without a pad")
        y = b.max_pool(x, kernel, strides=stride, pads_end=[kernel[0] - 1])
    else:
        y = _pool(b, x, pool_type, kernel, stride, pad, pooling_convention == "full", count_include_pad is not False)
    if power != 1:
        y = b.sqrt(y) if power == 2 else cube_root(b, y)
    return _restored(b, y, layout)


@extractor("mxnet", "Pooling_v1")
def pooling_v1(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    kernel: Ints = (),
    pool_type: Literal["max", "avg", "sum"] = "max",
    global_pool: bool = False,
    pooling_convention: Literal["valid", "full"] = "valid",
    stride: Ints = (),
    pad: Ints = (),
) -> Port:
    """Its padding is zeros, also for a maximum, and a mean divides by the whole kernel, also beyond the padding."""
    is_whole_mean = pool_type == "avg" and pooling_convention == "full" and not global_pool
    if pool_type == "max" and any(pad) and not global_pool:
        x, pad = b.pad(x, [0, 0, *pad], [0, 0, *pad]), ()
    window = {"kernel": kernel, "stride": stride, "pad": pad, "pooling_convention": pooling_convention}
    y: Port = pooling(b, node, x, pool_type="sum" if is_whole_mean else pool_type, global_pool=global_pool, **window)
    return y / math.prod(kernel) if is_whole_mean else y


def _pool(b: Builder, x: Port, kind: str, kernel: Ints, stride: Ints, pad: Ints, ceil: bool, count_pad: bool) -> Port:
    # Unlike other frameworks, MXNet keeps a window that lies wholly in the padding.
    reach = [before + (step - 1) * ceil for before, step in zip(pad, stride, strict=True)]
    if kind in ("max", "avg") and all(after < size for after, size in zip(reach, kernel, strict=True)):
        if kind == "max":
            return b.max_pool(x, kernel, ceil=ceil, strides=stride, pads_begin=pad, pads_end=pad)
        return b.avg_pool(x, kernel, ceil=ceil, count_padding=count_pad, strides=stride, pads_begin=pad, pads_end=pad)
    if kind == "max":
        lowest = b.constant(np.finfo(F32).min, F32, precise=True)
        return b.max_pool(b.pad(x, [0, 0, *pad], [0, 0, *reach], lowest), kernel, strides=stride)
    mean = b.avg_pool(b.pad(x, [0, 0, *pad], [0, 0, *reach]), kernel, strides=stride)
    if kind != "avg":
        return mean * math.prod(kernel)
    cells = b.pad(zeros_like(b, b.slice(x, [0, 1], [0, 0], [1, 1]), 1), [0, 0, *pad], [0, 0, *pad], int(count_pad))
    cells = b.pad(cells, [0] * x.rank, [0, 0, *np.subtract(reach, pad).tolist()])
    return mean / b.maximum(b.avg_pool(cells, kernel, strides=stride), 0.5 / math.prod(kernel))


@extractor("mxnet", "_contrib_AdaptiveAvgPooling2D")
def adaptive_pooling(b: Builder, node: SourceNode, x: Port, *, output_size: Ints = (1,)) -> Port:
    sizes = (output_size or (1,)) * 2
    if x.rank != 4 or len(output_size) > 2 or min(sizes) < 1:
        raise ModelError(f"the output_size {output_size} does not fit {x.type}")
    if max(sizes) == 1:
        return b.reduce(ops.ReduceMean, x, [2, 3], keep_dims=True)
    rows, columns = (bin_means(b, b.size_of(x, axis), sizes[axis - 2]) for axis in (2, 3))
    return b.matmul(rows, b.matmul(x, columns, transpose_b=True))


def _repeated(b: Builder, x: Port, factor: int) -> Port:
    op = ops.Interpolate(axes=(2, 3), mode="nearest")
    return x if factor == 1 else b.apply(op, x, b.constant([factor] * 2, F32, precise=True))


@extractor("mxnet", "UpSampling", ignore=["num_filter"])
def upsampling(
    b: Builder,
    node: SourceNode,
    x: Port,
    *others: Port,
    scale: int,
    sample_type: Literal["nearest", "bilinear"],
    multi_input_mode: Literal["concat", "sum"] = "concat",
) -> Port:
    if sample_type == "bilinear":
        if len(others) != 1:
            raise ModelError("bilinear upsampling takes one input and its kernel")
        side, pads = 2 * scale - scale % 2, [scale // 2] * 2
        kernel = fitted(others[0], unknown(), 1, side, side)
        if not isinstance(groups := kernel.shape[0], int):
            raise UnknownRankError("the number of channels of the kernel is unknown")
        return b.convolution_transpose(x, kernel, groups=groups, strides=[scale] * 2, pads_begin=pads, pads_end=pads)
    first = _repeated(b, x, scale)
    op = ops.Interpolate(axes=(2, 3), mode="nearest")
    rest = [b.apply(op, other, b.shape_of(first, [2, 3])) for other in others]
    return b.concat([first, *rest], 1) if multi_input_mode == "concat" else sum(rest, first)


@extractor("mxnet", "_contrib_BilinearResize2D")
def bilinear_resize(
    b: Builder,
    node: SourceNode,
    x: Port,
    like: Port | None = None,
    *,
    height: int = 1,
    width: int = 1,
    scale_height: float | None = None,
    scale_width: float | None = None,
    mode: Literal["size", "odd_scale", "like", "to_even_down", "to_even_up", "to_odd_down", "to_odd_up"] = "size",
    align_corners: bool = True,
) -> Port:
    def scaled(lengths: Port, scales: Sequence[float | None]) -> Port:
        if None in scales:
            raise ModelError("it needs both scale_height and scale_width")
        return b.convert(b.convert(lengths, F32) * b.constant(scales, F32, precise=True), I64)

    sizes = b.shape_of(x, [2, 3])
    odd = sizes - sizes // 2 * 2
    if mode == "like":
        if like is None:
            raise ModelError("the mode 'like' needs a second input")
        sizes = b.shape_of(like, [2, 3])
    elif mode == "odd_scale":
        sizes = scaled(sizes - odd, [scale_height, scale_width]) + odd
    elif mode == "size":
        sizes = b.vector([height, width]) if scale_height is None else scaled(sizes, [scale_height, scale_width])
    else:
        sizes += (odd if "even" in mode else 1 - odd) * (1 if mode.endswith("up") else -1)
    coordinates: ops.Coordinates = "align_corners" if align_corners else "pytorch_half_pixel"
    return b.apply(ops.Interpolate(axes=(2, 3), mode="linear", coordinates=coordinates), x, sizes)


@extractor("mxnet", "BilinearSampler")
def bilinear_sampler(b: Builder, node: SourceNode, x: Port, grid: Port) -> Port:
    return b.apply(ops.GridSample(align_corners=True), x, b.move_axis(grid, 1, -1))


def _unit_grid(b: Builder, height: Port, width: Port) -> Port:
    """[2, height, width]: x and y, from -1 to 1."""
    ys, xs = (b.convert(b.range(0, size), F32) * (2 / b.convert(size - 1, F32)) - 1 for size in (height, width))
    return b.stack([b.broadcast(part, [height, width]) for part in (xs, b.unsqueeze(ys, [1]))], 0)


@extractor("mxnet", "GridGenerator")
def grid_generator(
    b: Builder, node: SourceNode, x: Port, *, transform_type: Literal["affine", "warp"], target_shape: Ints = (0, 0)
) -> Port:
    if transform_type == "warp":
        halves = b.reshape(b.convert(b.shape_of(x, [3, 2]) - 1, F32) * 0.5, [2, 1, 1])
        return x / halves + _unit_grid(b, b.size_of(x, 2), b.size_of(x, 3))
    if len(target_shape) != 2 or min(target_shape) < 2:
        raise ModelError(f"an affine grid cannot have the target_shape {target_shape}")
    linear, shift = b.split(b.reshape(x, [-1, 2, 3]), 2, [2, 1])
    points = b.reshape(_unit_grid(b, *map(b.constant, target_shape)), [2, -1])
    return b.reshape(b.matmul(linear, points) + shift, [-1, 2, *target_shape])


@extractor("mxnet", "SpatialTransformer")
def spatial_transformer(
    b: Builder,
    node: SourceNode,
    x: Port,
    matrices: Port,
    *,
    target_shape: Ints,
    transform_type: Literal["affine"],
    sampler_type: Literal["bilinear"],
) -> Port:
    grid = grid_generator(b, node, matrices, transform_type=transform_type, target_shape=target_shape)
    sampled: Port = bilinear_sampler(b, node, x, grid)
    return sampled
