"""The tensors of a TFLite file: types, quantization, and constant data, which may be packed or sparse."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

from mo.errors import ModelError, UnsupportedError
from mo.front.tflite.flatbuffer import Table
from mo.front.tflite.schema import TYPES
from mo.graph.dims import unknown
from mo.graph.low_bit import PackedTensor, integer_type
from mo.graph.tensors import ArrayTensor, FileTensor, LazyTensor, Tensor, checked_shape
from mo.graph.types import F32, Array, DType, Ints, TensorType, format_shape

_NUMERIC = "bool float16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64".split()
# Narrow integers are widened to a byte: their bits, and the type that holds them.
_PACKED = {"int4": (4, "int8"), "int2": (2, "int8"), "uint4": (4, "uint8")}
_BLOCKWISE = 2
_INDEX_CODES = {1: "i", 2: "H", 3: "B"}


class Quantization(NamedTuple):
    """One scale and zero point, or one for each index of `axis`."""

    scales: Array
    zero_points: Array
    axis: int

    def equals(self, other: Quantization | None) -> bool:
        return (
            other is not None
            and np.array_equal(self.scales, other.scales)
            and np.array_equal(self.zero_points, other.zero_points)
            and self.zero_points.dtype == other.zero_points.dtype
            and (len(self.scales) == 1 or self.axis == other.axis)
        )


class Blocks(NamedTuple):
    """Each run of `size` elements along the last axis has its own scale. `scales` and `zero_points` name tensors."""

    scales: int
    zero_points: int
    size: int
    shape: Ints


class TensorEntry:
    def __init__(self, table: Table, buffers: list[Table]) -> None:
        self._table, self._buffers = table, buffers
        number = table.number(1, "B")
        self.type_name = TYPES[number] if number < len(TYPES) else f"type {number}"
        self.is_variable = table.number(5, "?")

    @property
    def dtype(self) -> DType | str:
        """A NumPy type, or the name of a type that the core graph lacks."""
        name = _PACKED[self.type_name][1] if self.type_name in _PACKED else self.type_name
        return np.dtype(name) if name in _NUMERIC else name

    @property
    def is_integer(self) -> bool:
        return not isinstance(self.dtype, str) and self.dtype.kind in "iu"

    @property
    def type(self) -> TensorType:
        if isinstance(self.dtype, str):
            raise UnsupportedError(f"{self.dtype} tensors are not supported")
        sizes = self._table.numbers(7) or self._table.numbers(0)
        checked_shape([max(size, 0) for size in sizes], stored=True)
        return TensorType(self.dtype, [size if size >= 0 else unknown() for size in sizes])

    @property
    def blocks(self) -> Blocks | None:
        table = self._table.table(4)
        if not (table and self.is_integer and table.number(4, "B") == _BLOCKWISE and (details := table.table(5))):
            return None
        return Blocks(details.number(0, "i"), details.number(1, "i"), details.number(2, "i"), details.numbers(3))

    @property
    def is_stored(self) -> bool:
        return bool(self._span()[1])

    @functools.cached_property
    def quantization(self) -> Quantization | None:
        table = self._table.table(4)
        if table is None or isinstance(self.dtype, str) or self.dtype.kind not in "iu":
            return None
        if table.number(4, "B"):
            raise UnsupportedError("custom, multi-axis and, for this op, block-wise quantization are not supported")
        scales, zero_points = table.array(2, "f"), table.array(3, "q")
        if not scales.any():
            return None
        limits = np.iinfo(self.dtype)
        fits = len(zero_points) in (0, 1, len(scales)) and np.isfinite(scales).all()
        if not fits or not ((limits.min <= zero_points) & (zero_points <= limits.max)).all():
            raise ModelError(f"the scales and zero points of a {self.type_name} tensor are invalid")
        zero_points = zero_points if len(zero_points) else np.zeros(1)
        return Quantization(scales, zero_points.astype(self.dtype), table.number(6, "i"))

    def _span(self) -> tuple[int, int]:
        index = self._table.number(2, "I")
        if self._table.number(10, "I"):
            raise UnsupportedError("weights in a separate file are not supported")
        if not index:
            return 0, 0
        if index >= len(self._buffers):
            raise self._table.buffer.damaged(f"a tensor uses buffer {index} of {len(self._buffers)}")
        buffer = self._buffers[index]
        # In a file past 2 GiB, the data follows the FlatBuffer. An offset of 1 is the writer's placeholder.
        return (buffer.number(1, "Q"), buffer.number(2, "Q")) if buffer.number(1, "Q") > 1 else buffer.span(0)

    def value(self) -> Tensor:
        """The data of a tensor that no op computes. A variable starts as zeros, as after LiteRT resets it."""
        (offset, length), file = self._span(), self._table.buffer.file
        shape = checked_shape(self._table.numbers(0), stored=bool(length))
        if self.type_name == "bfloat16":
            halves = FileTensor(file, offset, length, np.dtype(np.uint16), shape)
            return LazyTensor(F32, shape, lambda: (halves.numpy().astype(np.uint32) << 16).view(F32))
        dtype, sparsity = self.type.dtype, self._table.table(6)
        if self.is_variable or not math.prod(shape):
            zero = quantization.zero_points[0] if (quantization := self.quantization) else 0
            return ArrayTensor(np.broadcast_to(np.asarray(zero, dtype), checked_shape(shape, stored=False)))
        if not length and sparsity is None:
            raise ModelError("it has no data, and no op computes it")
        if self.type_name in _PACKED:
            bits = _PACKED[self.type_name][0]
            if sparsity is not None:
                raise UnsupportedError(f"sparse {self.type_name} weights are not supported")
            packed = FileTensor(file, offset, length, np.dtype(np.uint8), [-(-math.prod(shape) * bits // 8)])
            return PackedTensor(packed, integer_type(bits, signed=dtype.kind == "i"), shape)
        if sparsity is not None:
            return _densified(FileTensor(file, offset, length, dtype, [length // dtype.itemsize]), shape, sparsity)
        return FileTensor(file, offset, length, dtype, shape)


def _indices(level: Table, slot: int) -> Array:
    vector, code = level.table(slot + 1), _INDEX_CODES.get(level.number(slot, "B"))
    return vector.array(0, code) if vector and code else np.zeros(0, np.int32)


def _densified(values: Tensor, shape: Ints, sparsity: Table) -> Tensor:
    """Each axis may be split into blocks. The axes are walked in `order`, and each is dense or lists its indices."""
    order, blocked, levels = sparsity.numbers(0), sparsity.numbers(1), sparsity.tables(2)
    invalid = ModelError(f"the index of a sparse {format_shape(shape)} tensor is invalid")
    rank = len(shape)
    if sorted(order) != list(range(rank + len(blocked))) or len(levels) != len(order):
        raise invalid
    sizes = [*shape, *(levels[order.index(rank + at)].number(1, "i") for at in range(len(blocked)))]
    strides = [math.prod(shape[axis + 1 :]) for axis in range(rank)]
    for axis, block in zip(blocked, sizes[rank:], strict=True):
        if not 0 <= axis < rank or block < 1 or sizes[axis] % block:
            raise invalid
        strides.append(strides[axis])
        sizes[axis], strides[axis] = sizes[axis] // block, strides[axis] * block
    walk: list[tuple[int, Array | None, Array | None]] = []
    count = 1
    for axis, level in zip(order, levels, strict=True):
        if not level.number(0, "b"):
            walk.append((axis, None, None))
            count *= sizes[axis]
            continue
        bounds, indices = _indices(level, 2).astype(np.int64), _indices(level, 4)
        fits = (
            len(bounds) == count + 1 and (bounds[0], bounds[-1]) == (0, len(indices)) and (np.diff(bounds) >= 0).all()
        )
        if not fits or not ((indices >= 0) & (indices < sizes[axis])).all():
            raise invalid
        walk.append((axis, np.diff(bounds), indices))
        count = len(indices)
    if count != values.size:
        raise invalid

    def make() -> Array:
        offsets, dense = np.zeros(1, np.int64), np.zeros(math.prod(shape), values.dtype)
        for axis, counts, indices in walk:
            if counts is None or indices is None:
                offsets = (offsets[:, None] + np.arange(sizes[axis]) * strides[axis]).ravel()
            else:
                offsets = np.repeat(offsets, counts) + indices.astype(np.int64) * strides[axis]
        dense[offsets] = values.numpy()
        return dense

    return LazyTensor(values.dtype, shape, make)
