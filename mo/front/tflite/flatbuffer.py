"""Reads FlatBuffers tables and FlexBuffers values, checking every offset."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from mo.errors import ModelError
from mo.graph.files import MappedFile
from mo.graph.types import Array

# Tables may share their parts, so a small file could otherwise be read without end.
_READS_PER_BYTE, _FREE_READS = 8, 1 << 22


class Buffer:
    def __init__(self, file: MappedFile) -> None:
        self.file = file
        self._allowance = _FREE_READS + _READS_PER_BYTE * len(file)

    def damaged(self, problem: str) -> ModelError:
        return ModelError(f"'{self.file.name}' is damaged or cut short: {problem}")

    def check(self, at: int, length: int) -> None:
        if not 0 <= at <= at + length <= len(self.file):
            raise self.damaged(f"it refers to {length} bytes at offset {at}, but has {len(self.file)} in all")

    def read(self, at: int, length: int) -> bytes:
        self.check(at, length)
        self._allowance -= length
        if self._allowance < 0:
            raise self.damaged("its tables refer to far more data than it holds")
        return self.file.data[at : at + length]

    def number(self, code: str, at: int) -> Any:
        return struct.unpack(f"<{code}", self.read(at, struct.calcsize(code)))[0]

    def follow(self, at: int) -> int:
        return at + int(self.number("I", at))


class Table:
    """Fields are given by their slot, and types by the codes of the struct module."""

    def __init__(self, buffer: Buffer, at: int) -> None:
        self.buffer = buffer
        layout = at - buffer.number("i", at)
        count = max(buffer.number("H", layout) // 2 - 2, 0)
        offsets = struct.unpack(f"<{count}H", buffer.read(layout + 4, 2 * count))
        buffer.file.note_read(0)
        # Where each field that is present lies.
        self.fields = {slot: at + offset for slot, offset in enumerate(offsets) if offset}

    def number(self, slot: int, code: str, default: Any = 0) -> Any:
        return self.buffer.number(code, self.fields[slot]) if slot in self.fields else default

    def table(self, slot: int) -> Table | None:
        return Table(self.buffer, self.buffer.follow(self.fields[slot])) if slot in self.fields else None

    def span(self, slot: int, item_size: int = 1) -> tuple[int, int]:
        """The offset and the length in bytes of a vector's items."""
        if slot not in self.fields:
            return 0, 0
        at = self.buffer.follow(self.fields[slot])
        span = at + 4, item_size * self.buffer.number("I", at)
        self.buffer.check(*span)
        return span

    def array(self, slot: int, code: str) -> Array:
        return np.frombuffer(self.buffer.read(*self.span(slot, struct.calcsize(code))), f"<{code}")

    def numbers(self, slot: int, code: str = "i") -> tuple[Any, ...]:
        return tuple(self.array(slot, code).tolist())

    def text(self, slot: int) -> str:
        return self.buffer.read(*self.span(slot)).decode(errors="replace")

    def tables(self, slot: int) -> list[Table]:
        start, length = self.span(slot, 4)
        return [Table(self.buffer, self.buffer.follow(at)) for at in range(start, start + length, 4)]


_STRING, _MAP, _VECTOR = 5, 9, 10
# FlexBuffers' scalar types, as struct codes for the widths 1, 2, 4 and 8. Types 6 to 8 are stored indirectly.
_SCALARS = {1: "bhiq", 2: "BHIQ", 3: "befd", 6: "bhiq", 7: "BHIQ", 8: "befd", 26: "BHIQ"}
_WIDTHS = (1, 2, 4, 8)


class _Flexible(Buffer):
    """Numbers have a width that their reader is told, and offsets point backwards."""

    def sized(self, codes: str, at: int, width: int) -> Any:
        if width not in _WIDTHS:
            raise ModelError(f"a width of {width} bytes")
        return self.number(codes[_WIDTHS.index(width)], at)

    def back(self, at: int, width: int) -> int:
        return at - int(self.sized("BHIQ", at, width))

    def length(self, start: int, width: int) -> int:
        return int(self.sized("BHIQ", start - width, width))

    def root(self, kind: int) -> tuple[int, int, bytes]:
        """Of a map or a vector: where its values start, their width, and the type and the own width of each."""
        packed, root_width = self.read(len(self.file) - 2, 2)
        if packed >> 2 != kind:
            raise ModelError("another type")
        values, width = self.back(len(self.file) - 2 - root_width, root_width), 1 << (packed & 3)
        count = self.length(values, width)
        return values, width, self.read(values + count * width, count)


def flexible_map(data: bytes) -> dict[str, Any]:
    """The entries of a FlexBuffers map. Values that are not numbers become None."""
    buffer, entries = _Flexible(MappedFile(data)), {}
    try:
        values, width, types = buffer.root(_MAP)
        keys, key_width = buffer.back(values - 3 * width, width), buffer.sized("BHIQ", values - 2 * width, width)
        for position, packed in enumerate(types):
            start, kind, at = (
                buffer.back(keys + position * key_width, key_width),
                packed >> 2,
                values + position * width,
            )
            key = buffer.read(start, data.find(b"\0", max(start, 0)) - start).decode(errors="replace")
            place = (buffer.back(at, width), 1 << (packed & 3)) if kind in (6, 7, 8) else (at, width)
            entries[key] = buffer.sized(_SCALARS[kind], *place) if kind in _SCALARS else None
    except ModelError:
        raise ModelError("its options are not a valid FlexBuffers map") from None
    return entries


def flexible_strings(data: bytes) -> list[bytes]:
    """The items of a FlexBuffers vector of strings."""
    buffer, strings = _Flexible(MappedFile(data)), []
    try:
        values, width, types = buffer.root(_VECTOR)
        for position, packed in enumerate(types):
            if packed >> 2 != _STRING:
                raise ModelError("another type")
            start = buffer.back(values + position * width, width)
            strings.append(buffer.read(start, buffer.length(start, 1 << (packed & 3))))
    except ModelError:
        raise ModelError("its options are not a valid FlexBuffers vector of strings") from None
    return strings
