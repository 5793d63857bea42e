"""Ops that trade spatial size for channels or for batch."""

from __future__ import annotations

import math

import numpy as np

from mo.graph.dims import Dim, Symbol
from mo.graph.op import Moved, Op
from mo.graph.types import Array, Ints, TensorType, invert_order
from mo.ops.shapes import as_size

__all__ = ["BatchToSpace", "DepthToSpace", "SpaceToBatch", "SpaceToDepth"]


class _Blocked(Op):
    def divided(self, size: Dim, by: int) -> Dim:
        self.require(isinstance(size, Symbol) or size % by == 0, f"a size of {size} is no multiple of {by}")
        return size // by


class _DepthBlocks(_Blocked):
    """Channels-first. The channel axis is [block..., channel] with `blocks_first`, else [channel, block...]."""

    block: int
    blocks_first: bool = True

    def check(self, x: TensorType) -> int:
        self.require(x.rank > 2 and self.block > 0, f"a block of {self.block} does not fit {x}")
        return int(self.block ** (x.rank - 2))

    def to_depth(self, count: int) -> list[int]:
        """The order from [batch, channel, size, block, size, block...] to the deep form."""
        sizes, blocks = range(2, 2 + 2 * count, 2), range(3, 3 + 2 * count, 2)
        return [0, *blocks, 1, *sizes] if self.blocks_first else [0, 1, *blocks, *sizes]


class SpaceToDepth(_DepthBlocks):
    """Moves each square block of cells into the channels."""

    def infer(self, x: TensorType) -> TensorType:
        cells = self.check(x)
        return x.with_shape((x.shape[0], x.shape[1] * cells, *(self.divided(s, self.block) for s in x.shape[2:])))

    def evaluate(self, x: Array) -> Array:
        sizes = [size // self.block for size in x.shape[2:]]
        split = x.reshape(*x.shape[:2], *(part for size in sizes for part in (size, self.block)))
        return split.transpose(self.to_depth(len(sizes))).reshape(len(x), x.shape[1] * self.block ** len(sizes), *sizes)


class DepthToSpace(_DepthBlocks):
    """Moves channels into square blocks of cells: the inverse of SpaceToDepth."""

    def infer(self, x: TensorType) -> TensorType:
        cells = self.check(x)
        return x.with_shape((x.shape[0], self.divided(x.shape[1], cells), *(s * self.block for s in x.shape[2:])))

    def evaluate(self, x: Array) -> Array:
        sizes, order = x.shape[2:], self.to_depth(x.ndim - 2)
        channels = x.shape[1] // self.block ** len(sizes)
        wide = [len(x), channels, *(part for size in sizes for part in (size, self.block))]
        spread = x.reshape([wide[axis] for axis in order]).transpose(invert_order(order))
        return spread.reshape(len(x), channels, *(size * self.block for size in sizes))


class _BatchBlocks(_Blocked):
    """(x, before, after). The block and both margins have one entry per axis; those of the batch are 1, 0 and 0."""

    block: Ints

    def margins(self, x: TensorType, before: TensorType, after: TensorType) -> list[Dim]:
        begins, ends = before.entries(), after.entries()
        fits = len(self.block) == len(begins) == len(ends) == x.rank > 1 and self.block[0] == 1 <= min(self.block)
        self.require(fits, f"a block of {self.block} does not fit {x}")
        self.require(all(pad >= 0 for pad in begins + ends if isinstance(pad, int)), "a margin is negative")
        return [a + b for a, b in zip(begins, ends, strict=True)]

    def to_batch(self) -> list[int]:
        """The order from [batch, size, block, size, block...] to [block..., batch, size...]."""
        end = 2 * len(self.block) - 1
        return [*range(2, end, 2), 0, *range(1, end, 2)]

    def before_transpose(self, order: Ints, *inputs: TensorType) -> Moved | None:
        # Blocks are numbered in axis order, so the blocked axes must keep theirs.
        blocked = [order[axis] for axis, size in enumerate(self.block) if size > 1]
        if order[0] != 0 or blocked != sorted(blocked):
            return None
        return Moved(self.replace(block=[self.block[axis] for axis in invert_order(order)]), order, per_axis=(1, 2))


class SpaceToBatch(_BatchBlocks):
    """(x, pads before, pads after): each cell of a block becomes a sample of its own."""

    def infer(self, x: TensorType, before: TensorType, after: TensorType) -> TensorType:
        axes = zip(self.margins(x, before, after), x.shape, self.block, strict=True)
        sizes = [as_size(self.divided(size + pads, block)) for pads, size, block in axes]
        return x.with_shape((x.shape[0] * math.prod(self.block), *sizes[1:]))

    def evaluate(self, x: Array, before: Array, after: Array) -> Array:
        padded = np.pad(x, np.stack([before, after], 1))
        sizes = [size // block for size, block in zip(padded.shape[1:], self.block[1:], strict=True)]
        split = padded.reshape(len(x), *(part for pair in zip(sizes, self.block[1:], strict=True) for part in pair))
        return split.transpose(self.to_batch()).reshape(len(x) * math.prod(self.block), *sizes)


class BatchToSpace(_BatchBlocks):
    """(x, crops before, crops after): the inverse of SpaceToBatch."""

    def infer(self, x: TensorType, before: TensorType, after: TensorType) -> TensorType:
        axes = zip(self.margins(x, before, after), x.shape, self.block, strict=True)
        sizes = [as_size(size * block - crops) for crops, size, block in axes]
        self.require(all(size >= 0 for size in sizes if isinstance(size, int)), f"the crops are larger than {x}")
        return x.with_shape((self.divided(x.shape[0], math.prod(self.block)), *sizes[1:]))

    def evaluate(self, x: Array, before: Array, after: Array) -> Array:
        batch, sizes = len(x) // math.prod(self.block), np.multiply(x.shape, self.block)
        spread = x.reshape(*self.block[1:], batch, *x.shape[1:]).transpose(invert_order(self.to_batch()))
        return spread.reshape(batch, *sizes[1:])[tuple(map(slice, before, [batch, *(sizes - after)[1:]]))]
