"""The forks' ways to change an image's size."""

from __future__ import annotations

from typing import Literal

import numpy as np

from mo.plugin import Builder, ModelError, Port, SourceNode, UnsupportedError, boxes, extractor, ops

_PLANE = (2, 3)
_ALIGNED = ops.Interpolate(axes=_PLANE, mode="linear", coordinates="align_corners")
_NEAREST = ops.Interpolate(axes=_PLANE, mode="nearest", coordinates="asymmetric", rounding="floor")


@extractor("caffe", "Interp")
def interp(
    b: Builder,
    node: SourceNode,
    x: Port,
    like: Port | None = None,
    *,
    height: int = 0,
    width: int = 0,
    zoom_factor: int | None = None,
    shrink_factor: int | None = None,
    pad_beg: int = 0,
    pad_end: int = 0,
    use_blob_size: bool | None = None,
) -> Port:
    """DeepLab's bilinear resize. Its factors apply to the gaps between pixels, and its pads can only crop."""
    if use_blob_size and like is None:
        raise ModelError("use_blob_size needs a second bottom")
    if use_blob_size is False:
        like = None
    factors = [factor for factor in (shrink_factor, zoom_factor) if factor is not None]
    if max(pad_beg, pad_end) > 0 or min(factors, default=1) < 1 or not (like or factors or (height and width)):
        raise ModelError("it needs a size, factors of at least 1 or a second bottom, and pads of at most 0")
    if pad_beg or pad_end:
        x = b.slice(x, _PLANE, [-pad_beg] * 2, [pad_end or ops.END] * 2)
    if like is not None:
        size = b.shape_of(like, _PLANE)
    elif height and width and set(factors) <= {1}:
        size = b.vector([height, width])
    else:
        size = (b.shape_of(x, _PLANE) - 1) // (shrink_factor or 1) * (zoom_factor or 1) + 1
    return b.apply(_ALIGNED, x, size)


@extractor("caffe", "Accum")
def accum(
    b: Builder,
    node: SourceNode,
    first: Port,
    *others: Port,
    top_height: int = 0,
    top_width: int = 0,
    size_divisible_by: int = 0,
    have_reference: bool = False,
) -> Port:
    """FlowNet's join of images of different sizes. A reference, the last bottom, gives only its size."""
    parts = [first, *others]
    size = b.shape_of(parts.pop() if have_reference else first, _PLANE)
    if not have_reference:
        for part in others:
            size = b.maximum(size, b.shape_of(part, _PLANE))
        if size_divisible_by > 0:
            wanted = (size + size_divisible_by - 1) // size_divisible_by * size_divisible_by
        else:
            wanted = b.vector([top_height, top_width])
        if size_divisible_by > 0 or top_height:
            size = b.select(b.reduce(ops.ReduceAll, b.apply(ops.Greater(), wanted, size)), wanted, size)
    return b.concat([b.apply(_ALIGNED, part, size) for part in parts], 1)


@extractor("caffe", "Resample")
def resample(
    b: Builder,
    node: SourceNode,
    x: Port,
    like: Port | None = None,
    *,
    type: Literal["NEAREST", "LINEAR"] = "LINEAR",
    antialias: bool = True,
    height: int = 0,
    width: int = 0,
    factor: float = 1.0,
) -> Port:
    """FlowNet's resize, which maps pixel centres onto each other."""
    if like is None and (height or width):
        size = b.vector([height, width])
    else:
        size = b.shape_of(x if like is None else like, _PLANE)
        if factor != 1:
            size = b.convert(b.convert(size, np.float32) * boxes.exact(b, factor), np.int64)
    op = ops.Interpolate(axes=_PLANE, mode="linear")
    if type == "NEAREST":
        return b.apply(op.replace(mode="nearest", rounding="round_prefer_ceil"), x, size)
    if not antialias or (like is None and not height and factor >= 1):
        return b.apply(op, x, size)
    rows, columns = (_tent_weights(b, b.size_of(x, axis), b.gather(size, axis - 2)) for axis in _PLANE)
    return b.matmul(b.matmul(rows, x), columns, transpose_b=True)


def _tent_weights(b: Builder, old: Port, new: Port) -> Port:
    """[new, old]: linear interpolation whose tent widens as the axis shrinks."""
    ratio = b.convert(old, np.float32) / b.convert(new, np.float32)
    centres = b.unsqueeze((boxes.positions(b, new) + 0.5) * ratio - 0.5, [1])
    weights = b.relu(1 - b.apply(ops.Abs(), centres - boxes.positions(b, old)) / b.maximum(ratio, 1))
    return weights / b.reduce(ops.ReduceSum, weights, [1], keep_dims=True)


@extractor("caffe", "Upsample")
def upsample(
    b: Builder,
    node: SourceNode,
    x: Port,
    mask: Port | None = None,
    *,
    scale: int | None = None,
    stride: int | None = None,
    scale_h: int = 0,
    scale_w: int = 0,
    pad_out_h: bool = False,
    pad_out_w: bool = False,
    upsample_h: int = 0,
    upsample_w: int = 0,
) -> Port:
    """With one bottom, YOLO's nearest-neighbour enlargement. With a pooling's mask, SegNet's unpooling."""
    if stride is not None and scale not in (None, 1):
        raise UnsupportedError("with both stride and scale, the forks disagree on what scale means")
    factor = stride or scale or 2
    if upsample_h and upsample_w:
        size = b.vector([upsample_h, upsample_w])
    else:
        size = b.shape_of(x, _PLANE) * [scale_h or factor, scale_w or factor] - [int(pad_out_h), int(pad_out_w)]
    if mask is None:
        return b.apply(_NEAREST, x, size)
    values, positions = (b.reshape(port, [0, 0, -1], special_zero=True) for port in (x, mask))
    zeros = b.fill([b.shape_of(x, [0, 1]), b.gather(size, 0) * b.gather(size, 1)], 0, x.dtype)
    planes = b.apply(ops.ScatterElements(axis=2), zeros, b.convert(positions, np.int32), values)
    return b.reshape(planes, [0, 0, size], special_zero=True)
