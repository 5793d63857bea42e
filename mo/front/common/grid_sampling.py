"""Sampling at a grid, with one to three spatial axes. The core op has two."""

from __future__ import annotations

import itertools

from mo import ops
from mo.builder import Builder
from mo.errors import UnsupportedError
from mo.graph.graph import Port
from mo.graph.types import F32, I64


def sampled(b: Builder, op: ops.GridSample, x: Port, grid: Port) -> Port:
    if x.rank == 4:
        return b.apply(op, x, grid)
    if op.mode == "bicubic" or x.rank not in (3, 5) or grid.rank != x.rank or not x.type.is_float:
        raise UnsupportedError(f"a {op.mode} GridSample of {x.type} at {grid.type} is not supported")
    return _sample_by_gathers(b, op, x, grid)


def _taps(b: Builder, op: ops.GridSample, grid: Port, size: Port) -> list[tuple[Port, Port]]:
    """The pixels along one axis that each sample reads, with their weights."""
    if op.padding == "reflection":
        grid = b.apply(ops.Abs(), b.elementwise(ops.FloorMod(), grid - 1, 4) - 2) - 1
    at = (grid + 1) / 2 * (size - 1) if op.align_corners else ((grid + 1) * size - 1) / 2
    first = b.apply(ops.Round() if op.mode == "nearest" else ops.Floor(), at)
    taps = []
    for cell, weight in (
        [(first, 1.0)] if op.mode == "nearest" else [(first, 1 - (at - first)), (first + 1, at - first)]
    ):
        inside = b.minimum(b.relu(cell), size - 1)
        share = b.constant(weight, grid.dtype)
        share = b.select(b.apply(ops.Equal(), cell, inside), share, 0) if op.padding == "zeros" else share
        taps.append((b.convert(inside, I64), share))
    return taps


def _sample_by_gathers(b: Builder, op: ops.GridSample, x: Port, grid: Port) -> Port:
    count = x.rank - 2
    sizes = [b.size_of(x, 2 + axis) for axis in range(count)]
    coordinates = b.split(b.reshape(b.convert(grid, F32), [0, -1, count], special_zero=True), 2, count)[::-1]
    taps = [_taps(b, op, at, b.convert(size, F32)) for at, size in zip(coordinates, sizes, strict=True)]
    pixels = b.transpose(b.reshape(x, [0, 0, -1], special_zero=True), (0, 2, 1))
    total = b.constant(0, x.dtype)
    for corner in itertools.product(*taps):
        flat, share = b.constant(0, I64), b.constant(1, F32)
        for (cell, weight), size in zip(corner, sizes, strict=True):
            flat, share = flat * size + cell, share * weight
        total = total + b.apply(ops.GatherND(batch_dims=1), pixels, flat) * b.convert(share, x.dtype)
    return b.reshape(b.transpose(total, (0, 2, 1)), [b.shape_of(x, [0, 1]), b.shape_of(grid, range(1, 1 + count))])
