"""Ops that sample an image at moved positions."""

from __future__ import annotations

import math
from typing import Literal, TypeAlias

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common import channels_last
from mo.front.common.geometry import counting, unrounded
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.dims import may_equal
from mo.graph.graph import Port
from mo.graph.types import F32, I32, I64

Kernel: TypeAlias = Literal[
    "lanczos1", "lanczos3", "lanczos5", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic"
]
FillMode: TypeAlias = Literal["CONSTANT", "NEAREST", "REFLECT", "WRAP"]

_RADII = {
    "lanczos1": 1, "lanczos3": 3, "lanczos5": 5, "gaussian": 1.5, "box": 1, "triangle": 1, "keyscubic": 2,
    "mitchellcubic": 2,
}  # fmt: skip
# These kernels end in a step. Runtimes round in other ways, so their weights are worked out now if that is possible.
_ABRUPT = ("box", "gaussian")
# The polynomials for distances below 1 and from 1 to 2, with the highest power first.
_CUBICS = {
    "keyscubic": ((1.5, -2.5, 0, 1), (-0.5, 2.5, -4, 2)),
    "mitchellcubic": ((7 / 6, -2, 0, 8 / 9), (-7 / 18, 2, -10 / 3, 16 / 9)),
}


def _is_below(b: Builder, x: Port, limit: Port | float) -> Port:
    return b.elementwise(ops.Less(), x, limit)


def _polynomial(b: Builder, x: Port, coefficients: tuple[float, ...]) -> Port:
    total, *others = (b.constant(number, F32, precise=True) for number in coefficients)
    for coefficient in others:
        total = total * x + coefficient
    return total


def _kernel_weights(b: Builder, distance: Port, kernel: Kernel) -> Port:
    radius = _RADII[kernel]
    if kernel == "box":
        return (b.apply(ops.Sign(), 0.5 - distance) + 1) * 0.5
    if kernel == "triangle":
        weights = 1 - distance
    elif kernel == "gaussian":
        weights = b.apply(ops.Exp(), distance * distance * -2)
    elif kernel in _CUBICS:
        near, far = (_polynomial(b, distance, coefficients) for coefficients in _CUBICS[kernel])
        weights = b.select(_is_below(b, distance, 1), near, far)
    else:
        angle = distance * b.constant(math.pi, F32, precise=True)
        lobes = b.apply(ops.Sin(), angle) * b.apply(ops.Sin(), angle / radius) * radius / (angle * angle)
        weights = b.select(_is_below(b, distance, 1e-3), 1, lobes)
    return b.select(_is_below(b, distance, radius), weights, 0)


def _resampling_matrix(
    b: Builder, size: Port, count: Port, scale: Port, shift: Port, kernel: Kernel, antialias: bool
) -> Port:
    """[count, size]. The steps are in TensorFlow's order, since the last bit decides where a kernel ends."""
    step = 1 / scale
    centres = b.unsqueeze((counting(b, count) + 0.5) * step - step * shift, [1])
    distance = b.apply(ops.Abs(), counting(b, size) + 0.5 - centres)
    if antialias:
        distance = distance * (1 / b.maximum(step, 1))
    weights = _kernel_weights(b, distance, kernel)
    total = b.reduce(ops.ReduceSum, weights, [1], keep_dims=True)
    is_outside = b.apply(ops.LogicalOr(), _is_below(b, centres, 0), _is_below(b, b.convert(size, F32), centres))
    is_empty = _is_below(b, b.apply(ops.Abs(), total), b.constant(1000 * np.finfo(F32).tiny, F32, precise=True))
    return b.select(b.apply(ops.LogicalOr(), is_outside, is_empty), 0, weights / total)


@extractor("tf", "ScaleAndTranslate")
def scale_and_translate(
    b: Builder,
    node: SourceNode,
    x: Port,
    size: Port,
    scale: Port,
    translation: Port,
    *,
    kernel_type: Kernel = "lanczos3",
    antialias: bool = True,
) -> Port:
    x = channels_last.to_channels_first(b, b.convert(x, F32))
    matrices = []
    for at in range(2):
        count = b.convert(b.gather(size, at), I64)
        factor, shift = (b.gather(unrounded(b, pair), at) for pair in (scale, translation))
        operands = [b.size_of(x, 2 + at), count, factor, shift]
        if kernel_type in _ABRUPT and all(port.type.known is not None for port in operands):
            operands = [b.constant(b.known(port, "a size"), precise=True) for port in operands]
        length, count, factor, shift = operands
        matrices.append(_resampling_matrix(b, length, count, factor, shift, kernel_type, antialias))
    return channels_last.to_channels_last(b, b.matmul(b.matmul(matrices[0], x), matrices[1], transpose_b=True))


def _moved_inside(b: Builder, at: Port, size: Port, mode: FillMode) -> Port:
    """The position that stands for one outside the image."""
    if mode == "CONSTANT":
        # Whatever lies further out reads the fill value too, and might not fit an integer.
        return b.minimum(b.maximum(at, -2), size + 1)
    last, is_before = size - 1, _is_below(b, at, 0)
    if mode == "REFLECT":
        period = size * 2
        rest = b.apply(ops.Abs(), at)
        rest = rest - period * b.apply(ops.Floor(), rest / period)
        before = b.select(_is_below(b, size, rest), period - rest, rest - 1)
        at = b.select(is_before, before, b.select(_is_below(b, rest, size), rest, period - rest - 1))
    elif mode == "WRAP":
        # TensorFlow counts the periods in steps of size - 1, but moves by whole sizes.
        periods = b.apply(ops.Floor(), b.apply(ops.Abs(), at) / b.maximum(last, 1))
        at = b.select(is_before, at + size * (periods + 1), b.select(_is_below(b, last, at), at - size * periods, at))
    return b.minimum(b.maximum(at, 0), last)


def _read_pixels(b: Builder, images: Port, rows: Port, columns: Port, fill: Port) -> Port:
    """The pixels at whole-numbered float positions [batch or 1, height, width], with `fill` for those outside."""
    batch, height, width = (b.convert(b.size_of(images, axis), I32) for axis in range(3))
    rows, columns = b.convert(rows, I32), b.convert(columns, I32)
    row, column = b.minimum(b.relu(rows), height - 1), b.minimum(b.relu(columns), width - 1)
    is_inside = b.apply(ops.LogicalAnd(), b.apply(ops.Equal(), row, rows), b.apply(ops.Equal(), column, columns))
    first_rows = b.unsqueeze(b.range(0, batch), [1, 2]) * height
    pixels = b.gather(b.reshape(images, [-1, b.size_of(images, 3)]), (first_rows + row) * width + column)
    return b.select(b.unsqueeze(is_inside, [3]), pixels, fill)


def _read_between_pixels(b: Builder, images: Port, rows: Port, columns: Port, fill: Port) -> Port:
    top, left = b.apply(ops.Floor(), rows), b.apply(ops.Floor(), columns)
    down, across = b.unsqueeze(rows - top, [3]), b.unsqueeze(columns - left, [3])

    def along(row: Port) -> Port:
        near, far = (_read_pixels(b, images, row, column, fill) for column in (left, left + 1))
        return (1 - across) * near + across * far

    return (1 - down) * along(top) + down * along(top + 1)


@extractor("tf", "ImageProjectiveTransformV2", "ImageProjectiveTransformV3", ignore=["dtype"])
def projective_transform(
    b: Builder,
    node: SourceNode,
    images: Port,
    transforms: Port,
    size: Port,
    fill: Port | None = None,
    *,
    interpolation: Literal["NEAREST", "BILINEAR"],
    fill_mode: FillMode = "CONSTANT",
) -> Port:
    if images.rank != 4 or transforms.rank != 2 or not may_equal(transforms.shape[1], 8):
        raise ModelError(f"the transforms {transforms.type} do not fit {images.type}")
    entries = b.split(b.unsqueeze(unrounded(b, transforms), [2]), 1, 8)
    down, across = (counting(b, b.convert(b.gather(size, at), I64)) for at in range(2))
    down = b.unsqueeze(down, [1])
    depth = entries[6] * across + entries[7] * down + 1
    is_infinite = b.elementwise(ops.Equal(), depth, 0)
    depth = b.select(is_infinite, 1, depth)

    def positions(first: int, axis: int) -> Port:
        at = (entries[first] * across + entries[first + 1] * down + entries[first + 2]) / depth
        return _moved_inside(b, at, b.convert(b.size_of(images, axis), F32), fill_mode)

    rows, columns = positions(3, 1), positions(0, 2)
    fill = b.convert(b.scalar(fill or 0.0), images.dtype)
    if interpolation == "NEAREST":
        nearest = ops.Round(half_to_even=False)
        result = _read_pixels(b, images, b.apply(nearest, rows), b.apply(nearest, columns), fill)
    else:
        blended = _read_between_pixels(b, b.convert(images, F32), rows, columns, b.convert(fill, F32))
        result = b.convert(blended, images.dtype)
    return b.select(b.unsqueeze(is_infinite, [3]), fill, result)
