"""Checkpoints in both of TensorFlow's formats. The values stay in their files until they are written."""

from __future__ import annotations

import functools
import glob
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from mo.errors import ModelError, UnsupportedError
from mo.front.common.low_bit import Bfloat16Tensor
from mo.front.detection import open_raw_weights
from mo.front.tf.attributes import BFLOAT16_BITS, decode_values, element_type
from mo.front.tf.checksums import masked_crc
from mo.front.tf.schema import BFLOAT16, SCHEMA
from mo.front.tf.sorted_table import read_table
from mo.graph.files import MappedFile
from mo.graph.tensors import FileTensor, Region, Tensor, checked_shape, region_shape, relative_to
from mo.graph.types import Array, DType, Ints, format_shape
from mo.wire import WireError, read_varint

_OBJECT_GRAPH = b"_CHECKPOINTABLE_OBJECT_GRAPH"


class _Mosaic(Tensor):
    """A box of a variable that was saved in slices."""

    __slots__ = ("_box", "_pieces")

    def __init__(self, dtype: DType, box: Region, pieces: Sequence[tuple[Region, Tensor]]) -> None:
        super().__init__(dtype, region_shape(box))
        self._box, self._pieces = box, pieces

    def read(self, region: Region) -> Array:
        wanted = tuple(slice(a.start + b.start, a.stop + b.start) for a, b in zip(region, self._box, strict=True))
        result = np.zeros(region_shape(region), self.dtype)
        for place, piece in self._pieces:
            shared = tuple(
                slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(wanted, place, strict=True)
            )
            if all(part.start < part.stop for part in shared):
                result[relative_to(shared, wanted)] = piece.read(relative_to(shared, place))
        return result


class Checkpoint(ABC):
    name: str

    @abstractmethod
    def __contains__(self, key: str) -> bool: ...

    @abstractmethod
    def _read(self, key: str) -> tuple[DType, Ints, list[tuple[Region, Tensor]]]:
        """The type and the shape of a variable, and its slices."""

    def object_graph(self) -> Any:
        """The Python objects that own the variables. TensorFlow 1's savers write none."""
        return SCHEMA.new("SavedObjects")

    def tensor(self, key: str, part: str = "") -> Tensor:
        """`part` is a saver's name for a slice: the whole shape, then `start,length` or `-` for each axis."""
        if key not in self:
            raise ModelError(f"the checkpoint '{self.name}' has no value named '{key}'")
        dtype, shape, pieces = self._read(key)
        if sum(piece.size for _, piece in pieces) != np.prod(shape, dtype=object):
            raise ModelError(f"the checkpoint '{self.name}' lacks a part of '{key}'")
        if len(pieces) == 1 and not part:
            return pieces[0][1]
        extents = re.findall(r"(?:(\d{1,18}),(\d{1,18})|-)", part.rpartition(" ")[2]) or [("", "")] * len(shape)
        box = self._region([(int(start or 0), int(length or -1)) for start, length in extents], shape)
        return _Mosaic(dtype, box, pieces)

    def _region(self, extents: Sequence[tuple[int, int]], shape: Ints) -> Region:
        """A length of -1 is the whole axis."""
        axes = list(zip(extents, shape, strict=False))
        if len(extents) != len(shape) or not all(0 <= at <= size - max(length, 0) for (at, length), size in axes):
            raise ModelError(f"a slice in '{self.name}' does not fit the shape {format_shape(shape)}")
        return tuple(slice(0, size) if length < 0 else slice(at, at + length) for (at, length), size in axes)


def _extents(message: Any) -> list[tuple[int, int]]:
    return [(item.start, item.length if item.HasField("length") else -1) for item in message.extent]


def _type_and_shape(number: int, shape: Any) -> tuple[DType, Ints]:
    if isinstance(dtype := element_type(number), str):
        raise UnsupportedError(f"{dtype} variables are not supported")
    return dtype, checked_shape([dim.size for dim in shape.dim], stored=True)


def _slice_key(name: bytes, extents: Sequence[tuple[int, int]]) -> bytes:
    """In TensorFlow's order-preserving code, where a signed number of n bytes starts with n bits that tell n."""
    key = b"\0" + name + b"\0\1" + bytes([1, len(extents) % 256])
    for number in (number for extent in extents for number in extent):
        size = max(number, ~number).bit_length() // 7 + 1
        key += (number % 256**size ^ (2**size - 1) << 7 * size).to_bytes(size, "big")
    return key


class _Bundle(Checkpoint):
    """prefix.index, with prefix.data-00000-of-00001 and so on."""

    def __init__(self, index: Path) -> None:
        self.name, self._stem = str(index), index.stem
        self._index = MappedFile.open(index)
        self._entries = read_table(self._index)
        self._header = self._parse("BundleHeader", b"")
        self._shards: dict[int, MappedFile] = {}
        # Many nodes may ask for one variable, or for its slices.
        self._checksum = functools.cache(masked_crc)
        if self._header.endianness:
            raise UnsupportedError(f"The checkpoint '{index}' is big-endian, which is not supported")

    def __contains__(self, key: str) -> bool:
        return key.encode() in self._entries

    def _parse(self, message: str, key: bytes) -> Any:
        if key not in self._entries:
            raise ModelError(f"the checkpoint '{self.name}' is damaged: an entry is missing")
        return SCHEMA.parse(message, self._index, *self._entries[key])

    def _read(self, key: str) -> tuple[DType, Ints, list[tuple[Region, Tensor]]]:
        entry = self._parse("BundleEntry", key.encode())
        dtype, shape = _type_and_shape(entry.dtype, entry.shape)
        pieces = []
        for extents in [_extents(part) for part in entry.slices] or [[(0, -1)] * len(shape)]:
            place = self._region(extents, shape)
            stored = self._parse("BundleEntry", _slice_key(key.encode(), extents)) if entry.slices else entry
            shard = self._shard(stored.shard_id)
            stored_type = BFLOAT16_BITS if entry.dtype == BFLOAT16 else dtype
            data: Tensor = FileTensor(shard, stored.offset, stored.size, stored_type, region_shape(place))
            if self._checksum(shard, stored.offset, stored.offset + stored.size) != stored.crc32c:
                raise ModelError(f"the checkpoint '{shard.name}' is damaged: '{key}' does not match its checksum")
            pieces.append((place, Bfloat16Tensor(data) if entry.dtype == BFLOAT16 else data))
        return dtype, shape, pieces

    def object_graph(self) -> Any:
        """It is stored as a string: the length, four bytes that check the length, and the message."""
        if _OBJECT_GRAPH not in self._entries:
            return super().object_graph()
        entry = self._parse("BundleEntry", _OBJECT_GRAPH)
        shard, end = self._shard(entry.shard_id), entry.offset + entry.size
        damaged = ModelError(f"the checkpoint '{shard.name}' is damaged: its list of objects is cut short or changed")
        if not 0 <= entry.offset < end <= len(shard):
            raise damaged
        try:
            length, start = read_varint(shard.data, entry.offset, end)
        except WireError:
            raise damaged from None
        if start + 4 + length != end or length >= 2**32:
            raise damaged
        # The checksum takes the length as four plain bytes.
        checked = MappedFile(length.to_bytes(4, "little") + shard.data[start:end])
        if masked_crc(checked, 0, len(checked)) != entry.crc32c:
            raise damaged
        return SCHEMA.parse("SavedObjects", shard, start + 4, end)

    def _shard(self, number: int) -> MappedFile:
        if number not in self._shards:
            name = f"{self._stem}.data-{number:05}-of-{self._header.num_shards:05}"
            self._shards[number] = open_raw_weights(self._index, name)
        return self._shards[number]


class _SliceTables(Checkpoint):
    """The format before TensorFlow 0.12: one file, or prefix-00000-of-00002 and so on."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.name = str(paths[0])
        self._declared: dict[str, Any] = {}
        self._slices: dict[str, list[tuple[MappedFile, Any]]] = {}
        for file in map(MappedFile.open, paths):
            for span in read_table(file).values():
                saved = SCHEMA.parse("SavedSlices", file, *span)
                self._declared.update((tensor.name, tensor) for tensor in saved.meta.tensor)
                self._slices.setdefault(saved.data.name, []).append((file, saved.data))

    def __contains__(self, key: str) -> bool:
        return key in self._declared

    def _read(self, key: str) -> tuple[DType, Ints, list[tuple[Region, Tensor]]]:
        dtype, shape = _type_and_shape(self._declared[key].type, self._declared[key].shape)
        pieces = []
        for file, saved in self._slices.get(key, ()):
            place = self._region(_extents(saved.slice), shape)
            pieces.append((place, decode_values(saved.data, file, dtype, list(region_shape(place)))))
        return dtype, shape, pieces


def find_checkpoint(path: Path) -> Checkpoint | None:
    """From its prefix, from any one of its files, or from a folder, whose latest checkpoint it is."""
    if path.is_dir() and (path / "checkpoint").is_file():
        state = SCHEMA.parse_text("CheckpointState", MappedFile.open(path / "checkpoint"))
        # The state often holds a path on the machine that trained the model.
        path /= PureWindowsPath(state.model_checkpoint_path).name
    stem = re.sub(r"(\.index|\.meta|(\.data)?-[\d?]{5}-of-[\d?]{5})\Z", "", path.name, flags=re.IGNORECASE)
    if (index := path.parent / f"{stem}.index").is_file():
        return _Bundle(index)
    single = path.parent / stem
    tables = [single] if single.is_file() else sorted(path.parent.glob(f"{glob.escape(stem)}-?????-of-?????"))
    return _SliceTables(tables) if tables else None


def open_checkpoint(path: Path) -> Checkpoint:
    if (checkpoint := find_checkpoint(path)) is None:
        raise ModelError(f"There is no checkpoint at '{path}': its .index file is missing")
    return checkpoint
