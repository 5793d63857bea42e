"""Adds the cells of sliding windows back into an image."""

from __future__ import annotations

from mo import ops
from mo.builder import Builder
from mo.builder.windows import WindowOptions
from mo.errors import ModelError
from mo.front.common.window_cells import flat_positions
from mo.graph.dims import may_equal
from mo.graph.graph import Port
from mo.graph.types import I64


def _along(b: Builder, sizes: Port, axis: int) -> Port:
    """For each cell of a grid, in row-major order, its index on one axis."""
    line = b.along_axis(b.range(0, b.gather(sizes, axis)), axis, len(sizes.type.entries()))
    return b.reshape(b.broadcast(line, sizes), [-1])


def columns_to_image(b: Builder, x: Port, image: Port, kernel: Port, window: WindowOptions) -> Port:
    """[batch, channels * cells of a window, windows] -> [batch, channels, *image]"""
    image, kernel, axes = b.convert(image, I64), b.convert(kernel, I64), range(len(window["strides"]))
    if x.rank != 3 or {len(image.type.entries()), len(kernel.type.entries())} != {len(axes)}:
        raise ModelError(f"the image's sizes {image.type} and the block's {kernel.type} do not fit {x.type}")
    if min((*window["strides"], *window["dilations"]), default=0) < 1:
        raise ModelError("strides and dilations must be at least 1")
    spans = (kernel - 1) * window["dilations"] + 1
    counts = (image + window["pads_begin"] + window["pads_end"] - spans) // window["strides"] + 1
    coordinates = [
        b.unsqueeze(_along(b, kernel, axis) * window["dilations"][axis], [1])
        + (_along(b, counts, axis) * window["strides"][axis] - window["pads_begin"][axis])
        for axis in axes
    ]
    flat, inside = flat_positions(b, coordinates, [b.gather(image, axis) for axis in axes])
    if not may_equal(x.shape[2], flat.shape[1]):
        raise ModelError(f"{x.type} does not hold the {flat.shape[1]} blocks of the image")
    cells = b.select(inside, b.reshape(x, [0, -1, b.shape_of(flat)], special_zero=True), 0)
    cells, planes = b.reshape(cells, [0, 0, -1], special_zero=True), b.shape_of(cells, [0, 1])
    zeros = b.fill([planes, b.reduce(ops.ReduceProd, image)], 0, x.dtype)
    positions = b.broadcast(b.reshape(flat, [-1]), b.shape_of(cells))
    return b.reshape(b.apply(ops.ScatterElements(axis=2, reduction="sum"), zeros, positions, cells), [planes, image])
