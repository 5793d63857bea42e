"""Parameters, buffers and constants, as views of the archive's storages."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from mo.front.common.low_bit import Bfloat16Tensor
from mo.front.pytorch.archive import Archive, Member
from mo.front.pytorch.metadata import Meta, expect
from mo.graph.tensors import FileTensor, Region, Tensor, checked_shape
from mo.graph.types import Array, DType, Ints


class StridedTensor(Tensor):
    """Values that lie in a file in another order than row by row. The strides are in elements."""

    __slots__ = ("_member", "_strides")

    def __init__(self, member: Member, dtype: DType, shape: Ints, strides: Ints) -> None:
        super().__init__(dtype, checked_shape(shape, stored=False))
        self._member = member
        self._strides = tuple(stride * dtype.itemsize * (size > 1) for size, stride in zip(shape, strides, strict=True))

    def read(self, region: Region) -> Array:
        file, offset, length = self._member
        values = np.array(np.ndarray(self.shape, self.dtype, file.data, offset, self._strides)[region], order="C")
        file.note_read(length)
        return values


class Weights:
    def __init__(self, archive: Archive, program: str) -> None:
        self._archive = archive
        self._entries: dict[str, tuple[str, Any]] = {}
        for folder in ("weights", "constants"):
            config = archive.json(f"data/{folder}/{program}_{folder}_config.json")["config"]
            self._entries |= {name: (folder, entry) for name, entry in config.items()}
        # Tied weights are one tensor, and so are written once.
        self._tensors: dict[tuple[str, Meta], Tensor] = {}

    def tensor(self, name: str) -> Tensor:
        """A complex tensor has a last axis for its two parts."""
        if name not in self._entries:
            raise self._archive.damaged(f"it has no values for '{name}'")
        folder, entry = self._entries[name]
        if entry["use_pickle"]:
            raise self._archive.refused(
                f"keeps '{name}' as a pickle, which mo never loads. Make it a plain tensor, not a subclass"
            )
        key = f"data/{folder}/{expect(entry['path_name'], str)}", Meta.decode(entry["tensor_meta"])
        if key not in self._tensors:
            self._tensors[key] = self._view(name, *key)
        return self._tensors[key]

    def sharer(self, name: str, names: Iterable[str]) -> str | None:
        """Another of `names` that lies in the same storage."""

        def storage(key: str) -> tuple[str, str]:
            folder, entry = self._entries[key]
            return folder, entry["path_name"]

        return next((other for other in names if other != name and storage(other) == storage(name)), None)

    def _view(self, name: str, path: str, meta: Meta) -> Tensor:
        dtype = np.dtype(np.uint16) if meta.element == "bfloat16" else meta.dtype
        shape = checked_shape([expect(size, int) for size in meta.sizes], stored=True)
        strides, first = tuple(expect(stride, int) for stride in meta.strides), expect(meta.offset, int)
        if meta.is_complex:
            shape, strides, first = (*shape, 2), (*(2 * stride for stride in strides), 1), 2 * first
        file, offset, length = self._archive.member(path)
        span = 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
        if 0 in shape:
            first = span = 0
        if min((first, *strides)) < 0 or (first + span) * dtype.itemsize > length:
            raise self._archive.damaged(f"'{name}' reaches outside its storage {path}, which has {length} bytes")
        part = Member(file, offset + first * dtype.itemsize, span * dtype.itemsize)
        stored: Tensor
        if meta.is_contiguous or not span:
            stored = FileTensor(*part, dtype, shape)
        else:
            stored = StridedTensor(part, dtype, shape, strides)
        return Bfloat16Tensor(stored) if meta.element == "bfloat16" else stored
