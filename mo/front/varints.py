"""Tensors that a protobuf file holds as packed integers of varying width."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from mo.errors import ModelError
from mo.graph.files import MappedFile
from mo.graph.tensors import BLOCK, LazyTensor, Tensor
from mo.graph.types import F16, Array, DType, format_shape

_LONGEST = 10


def _pieces(file: MappedFile, start: int, length: int) -> Iterator[tuple[Array, Array]]:
    """Runs of whole numbers: their bytes, and where each ends."""
    end = start + length
    while start < end:
        data = np.frombuffer(file.data[start : min(start + BLOCK, end)], np.uint8)
        lasts = np.flatnonzero(data < 0x80)
        if not lasts.size or np.diff(lasts, prepend=-1).max() > _LONGEST:
            raise ModelError(f"'{file.name}' is damaged: a number at byte {start} is cut short or too long")
        file.note_read(len(data))
        yield data[: lasts[-1] + 1], lasts
        start += int(lasts[-1]) + 1


def packed_integers(file: MappedFile, start: int, length: int, dtype: DType, shape: Sequence[int]) -> Tensor:
    """For float16, the integers are its bits."""
    if (count := sum(len(lasts) for _, lasts in _pieces(file, start, length))) != math.prod(shape):
        raise ModelError(f"a constant of shape {format_shape(shape)} has {count} values")

    def decode() -> Array:
        values, at = np.empty(count, np.uint16 if dtype == F16 else dtype), 0
        for data, lasts in _pieces(file, start, length):
            widths = np.diff(lasts, prepend=-1)
            firsts = lasts - widths + 1
            shifts = 7 * (np.arange(len(data)) - np.repeat(firsts, widths))
            values[at : at + len(lasts)] = np.add.reduceat((data & 0x7F).astype(np.int64) << shifts, firsts)
            at += len(lasts)
        return values.view(dtype)

    return LazyTensor(dtype, shape, decode)
