"""Constant data that is read a block at a time, so that a large tensor is never whole in memory."""

from __future__ import annotations

import itertools
import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from mo.errors import ModelError
from mo.graph.files import FAULT_BYTES, MappedFile
from mo.graph.types import SMALL, Array, DType, Ints, format_shape

if TYPE_CHECKING:
    from mo.graph.low_bit import LowBitType

# A box within a tensor: one slice per axis, with explicit bounds and no step.
Region: TypeAlias = tuple[slice, ...]

# Elements per block: small enough for the cache, large enough to hide Python's overhead.
BLOCK = 1 << 18
# The most elements that a file may declare without storing them (a fill, a sparse tensor).
MAX_UNSTORED = 1 << 30
MAX_RANK = 32


def whole(shape: Sequence[int]) -> Region:
    return tuple([slice(0, size) for size in shape])


def region_shape(region: Region) -> Ints:
    return tuple([part.stop - part.start for part in region])


def relative_to(region: Region, outer: Region) -> Region:
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(region, outer, strict=True))


def split_region(region: Region, limit: int = BLOCK) -> Iterator[Region]:
    """Consecutive row-major pieces of at most `limit` elements."""
    shape = region_shape(region)
    if math.prod(shape) <= limit:
        yield region
        return
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= limit)
    step, along = limit // math.prod(shape[axis + 1 :]), region[axis]
    for index in itertools.product(*(range(part.start, part.stop) for part in region[:axis])):
        for start in range(along.start, along.stop, step):
            rows = slice(start, min(start + step, along.stop))
            yield (*(slice(i, i + 1) for i in index), rows, *region[axis + 1 :])


def checked_shape(shape: Sequence[int], *, stored: bool) -> Ints:
    """Validate a shape that comes from a file. Data that is `stored` is bounded by the file's size instead."""
    if len(shape) > MAX_RANK or (shape and min(shape) < 0) or math.prod(filter(None, shape)) >> 56:
        raise ModelError(f"a constant has the impossible shape {format_shape(shape[: MAX_RANK + 1])}")
    if not stored and math.prod(shape) > MAX_UNSTORED:
        raise ModelError(f"a constant of shape {format_shape(shape)} is past the limit of {MAX_UNSTORED} elements")
    return tuple(map(int, shape))


class Tensor(ABC):
    """A handle to immutable values. Never write into an array that it returns."""

    __slots__ = ("dtype", "shape", "size")

    def __init__(self, dtype: DType, shape: Ints) -> None:
        self.dtype = dtype
        self.shape = shape
        self.size = math.prod(shape)

    @property
    def steps(self) -> int:
        """How many deferred operations one read runs."""
        return 0

    @property
    def roots(self) -> frozenset[Tensor]:
        """The stored tensors that this one is computed from."""
        return frozenset([self])

    @property
    def packing(self) -> LowBitType | None:
        """The narrower type that its values were stored in."""
        return None

    @property
    def transposed_from(self) -> Tensor | None:
        """The matrix of which this one is the transpose."""
        return None

    @abstractmethod
    def read(self, region: Region) -> Array: ...

    def release(self) -> None:  # noqa: B027
        """Drop whatever reading has cached."""

    def blocks(self) -> Iterator[Region]:
        return split_region(whole(self.shape))

    def numpy(self) -> Array:
        """All the values at once."""
        if self.size <= BLOCK:
            return self.read(whole(self.shape))
        array = np.empty(self.shape, self.dtype)
        for region in self.blocks():
            array[region] = self.read(region)
        return array

    def __repr__(self) -> str:
        return f"{self.dtype.name}{format_shape(self.shape)}"


class ArrayTensor(Tensor):
    __slots__ = ("array",)

    def __init__(self, array: Array) -> None:
        super().__init__(array.dtype, array.shape)
        self.array = array

    def read(self, region: Region) -> Array:
        return np.asarray(self.array[region])

    def numpy(self) -> Array:
        return self.array


class FileTensor(Tensor):
    """Row-major little-endian values that lie in a file."""

    __slots__ = ("file", "offset")

    def __init__(self, file: MappedFile, offset: int, length: int, dtype: DType, shape: Sequence[int]) -> None:
        super().__init__(dtype, checked_shape(shape, stored=True))
        if length != self.size * dtype.itemsize:
            raise ModelError(f"a {self} constant needs {self.size * dtype.itemsize} bytes, but has {length}")
        if not 0 <= offset <= len(file) - length:
            state = "cut short" if len(file) else "empty"
            raise ModelError(f"'{file.name}' ends before the data of a {self} constant: it is {state}")
        self.file = file
        self.offset = offset

    def read(self, region: Region) -> Array:
        view = np.frombuffer(self.file.data, self.dtype, self.size, self.offset).reshape(self.shape)
        if self.size <= SMALL:
            self.file.note_read(view.nbytes)
            return np.array(view[region])
        result = np.empty(region_shape(region), self.dtype)
        if not result.size:
            return result
        # A narrow column touches far more of the file than it holds, so the pieces are sized by what they span.
        outer = next((axis for axis, size in enumerate(result.shape) if size > 1), None)
        spread = 1 if outer is None else math.prod(self.shape[outer + 1 :]) // math.prod(result.shape[outer + 1 :])
        inner = max((axis for axis, size in enumerate(result.shape) if size < self.shape[axis]), default=0)
        # However far apart the contiguous runs lie, each brings in only the pages around it.
        spread = min(spread, 1 + FAULT_BYTES // (math.prod(result.shape[inner:]) * self.dtype.itemsize))
        for piece in split_region(region, max(4 * BLOCK // spread, min(result.shape[-1:] or (1,)))):
            part = np.asarray(view[piece])
            result[relative_to(piece, region)] = part
            self.file.note_read(part.nbytes * spread)
        return result


class LazyTensor(Tensor):
    """Values that can only be made all at once. They are made on first use and kept until `release`."""

    __slots__ = ("_array", "_lock", "_make")

    def __init__(self, dtype: DType, shape: Sequence[int], make: Callable[[], Array]) -> None:
        super().__init__(dtype, checked_shape(shape, stored=False))
        self._make = make
        self._array: Array | None = None
        self._lock = threading.Lock()

    def numpy(self) -> Array:
        with self._lock:
            if self._array is None:
                self._array = np.asarray(self._make(), self.dtype).reshape(self.shape)
            return self._array

    def read(self, region: Region) -> Array:
        return np.asarray(self.numpy()[region])

    def release(self) -> None:
        with self._lock:
            self._array = None
