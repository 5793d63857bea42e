"""The grid of an affine transformation, for sampling."""

from __future__ import annotations

import numpy as np

from mo.builder import Builder
from mo.errors import ModelError
from mo.graph.graph import Port


def moved_grid(b: Builder, theta: Port, size: Port, *, align_corners: bool) -> Port:
    """Where the matrices `theta` take each pixel of images whose shape is `size`. Coordinates run from -1 to 1."""
    count = len(size.type.entries()) - 2
    if count not in (2, 3):
        raise ModelError(f"the size is {size.type}")
    sizes, lines = b.gather(size, np.arange(2, 2 + count)), []
    for axis in range(count)[::-1]:
        length = b.gather(sizes, axis)
        steps, last = b.convert(b.range(0, length), theta.dtype), b.convert(length - 1, theta.dtype)
        line = 2 * steps / b.maximum(last, 1) - 1 if align_corners else (2 * steps + 1) / (last + 1) - 1
        lines.append(b.broadcast(b.along_axis(line, axis, count), sizes))
    points = b.reshape(b.stack([*lines, b.fill(sizes, 1, theta.dtype)], count), [-1, count + 1])
    return b.reshape(b.matmul(points, theta, transpose_b=True), [-1, sizes, count])
