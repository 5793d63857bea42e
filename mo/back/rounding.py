"""Rounds a matrix of weights to a few bits, a block at a time, as it is written."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mo.errors import UnsupportedError
from mo.graph.low_bit import PackedBytes, PackedTensor, integer_type
from mo.graph.tensors import BLOCK, LazyTensor, Region, Tensor
from mo.graph.types import F16, F32, Array, DType

_U8 = np.dtype(np.uint8)


class Rounded(NamedTuple):
    """weights = (codes - zeros) * scales. The axis of the groups is split in two, and its second part is 1 in the
    scales and the zeros."""

    codes: Tensor
    scales: Tensor
    zeros: Tensor


class _Groups:
    """The matrix as [rows, size, columns], where each group is one line along the middle axis."""

    def __init__(self, matrix: Tensor, axis: int, size: int, bits: int, name: str) -> None:
        self._matrix = matrix
        self._axis = axis
        self._top = (1 << bits) - 1
        self._name = name
        self._size = size
        rows, columns = matrix.shape
        self.grid = (rows // size, columns) if axis == 0 else (rows, columns // size)
        # Scales and zeros together, which each block of codes needs.
        self.levels = LazyTensor(F32, (2, *self.grid), self._levels)

    def _rows(self, start: int, stop: int) -> Array:
        return np.asarray(self._matrix.read((slice(start, stop), slice(0, self._matrix.shape[1]))), F32)

    def _levels(self) -> Array:
        """Each range takes in zero, which so stays exact. Scales are values of FP16."""
        low, high = np.zeros(self.grid, F32), np.zeros(self.grid, F32)
        rows, columns = self._matrix.shape
        for start in range(0, rows, step := max(1, BLOCK // columns)):
            block = self._rows(start, stop := min(start + step, rows))
            if self._axis == 1:
                starts = np.arange(0, columns, self._size)
                for found, extreme in ((low, np.minimum), (high, np.maximum)):
                    extreme(0, extreme.reduceat(block, starts, 1), out=found[start:stop])
                continue
            for group in range(start // self._size, (stop - 1) // self._size + 1):
                part = block[max(group * self._size - start, 0) : (group + 1) * self._size - start]
                low[group], high[group] = np.minimum(low[group], part.min(0)), np.maximum(high[group], part.max(0))
        with np.errstate(all="ignore"):
            # A step below FP16's normal range is rounded coarsely, so it is first made a little wider.
            scales = ((high - low) / self._top + np.finfo(F16).smallest_subnormal).astype(F16).astype(F32)
        if not np.isfinite(scales).all():
            raise UnsupportedError("--compress_weights cannot round weights that are infinite, NaN or huge", self._name)
        return np.stack([scales, np.clip(np.rint(-low / scales), 0, self._top)])

    def codes(self, start: int, stop: int) -> Array:
        """For these rows."""
        block, levels = self._rows(start, stop), self.levels.numpy()
        if self._axis == 1:
            block, (scales, zeros) = block.reshape(stop - start, -1, self._size), levels[:, start:stop, :, None]
        else:
            groups = np.arange(start, stop) // self._size
            scales, zeros = levels[:, groups[:1] if groups[0] == groups[-1] else groups]
        steps = block / scales
        np.rint(steps, out=steps)
        steps += zeros
        return np.asarray(np.clip(steps, 0, self._top, out=steps), _U8)


class _Codes(Tensor):
    """All of them in one vector."""

    __slots__ = ("_columns", "_groups")

    def __init__(self, groups: _Groups, matrix: Tensor) -> None:
        super().__init__(_U8, (matrix.size,))
        self._groups = groups
        self._columns = matrix.shape[1]

    def read(self, region: Region) -> Array:
        (part,), columns = region, self._columns
        codes = self._groups.codes(part.start // columns, -(-part.stop // columns))
        return codes.ravel()[part.start % columns :][: part.stop - part.start]


class _Levels(Tensor):
    """The scales or the zeros in one vector. The scales are written last, and free both."""

    __slots__ = ("_groups", "_which")

    def __init__(self, groups: _Groups, which: int, dtype: DType) -> None:
        super().__init__(dtype, (groups.grid[0] * groups.grid[1],))
        self._groups = groups
        self._which = which

    def read(self, region: Region) -> Array:
        return np.asarray(self._groups.levels.numpy()[self._which].ravel()[region], self.dtype)

    def release(self) -> None:
        if self.dtype.kind == "f":
            self._groups.levels.release()


def rounded_weights(matrix: Tensor, axis: int, size: int, bits: int, scale_type: DType, name: str) -> Rounded:
    """As vectors, for the caller to shape. `size` neighbours along `axis` share a scale and a zero point."""
    groups = _Groups(matrix, axis, size, bits, name)
    codes: Tensor = _Codes(groups, matrix)
    zeros: Tensor = _Levels(groups, 1, _U8)
    if bits < 8:
        type = integer_type(bits, signed=False)
        codes, zeros = (PackedTensor(PackedBytes(x, type), type, x.shape) for x in (codes, zeros))
    return Rounded(codes, _Levels(groups, 0, scale_type), zeros)
