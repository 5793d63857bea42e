"""The members of a .pt2 archive. Stored ones stay in the mapped file."""

from __future__ import annotations

import io
import json
import struct
import zipfile
import zlib
from typing import IO, Any, NamedTuple, cast

from mo.errors import ModelError, UnsupportedError
from mo.graph.files import MappedFile

HOW_TO_EXPORT = (
    "Export the model with a current PyTorch:\n"
    "    program = torch.export.export(model.eval(), (example_input,))\n"
    '    torch.export.save(program, "model.pt2")'
)
# PyTorch compresses nothing, but an archive may have been packed again. Such members are held in memory.
_MAX_INFLATED = 1 << 28
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_CHUNK = 1 << 22


class Member(NamedTuple):
    file: MappedFile
    offset: int
    length: int


class Archive:
    """Members are named without the root folder."""

    def __init__(self, file: MappedFile) -> None:
        self.file = file
        stream = io.BytesIO(file.data) if isinstance(file.data, bytes) else cast(IO[bytes], file.data)
        try:
            entries = zipfile.ZipFile(stream).infolist()
        except (zipfile.BadZipFile, ValueError, OverflowError, NotImplementedError, struct.error):
            raise self.damaged("its ZIP directory cannot be read; it may be cut short") from None
        self._entries = {entry.filename.partition("/")[2] or entry.filename: entry for entry in entries}
        self._opened: dict[str, Member] = {}
        self._inflated = 0
        self._unchecked = len(file)

    def damaged(self, what: str) -> ModelError:
        return ModelError(f"'{self.file.name}' is damaged: {what}")

    def refused(self, what: str) -> UnsupportedError:
        return UnsupportedError(f"'{self.file.name}' {what}. {HOW_TO_EXPORT}")

    def program_name(self) -> str:
        """The name of the one program. Archives that only PyTorch itself can load are refused."""
        if "serialized_exported_program.json" in self._entries:
            raise self.refused("has the layout of PyTorch 2.7 and before, with pickled weights")
        names = [name[7:-5] for name in self._entries if name.startswith("models/") and name.endswith(".json")]
        if not names and any(name.startswith("data/aotinductor/") for name in self._entries):
            raise self.refused("is an AOTInductor package, which has compiled code and no graph")
        if not names:
            raise self.damaged("it has no models/model.json")
        if len(names) > 1:
            raise self.refused(f"holds several programs ({', '.join(names[:8])}), and mo converts one")
        if f"data/weights/{names[0]}.pt" in self._entries:
            raise self.refused("keeps its weights in a pickle, which mo never loads")
        if "byteorder" in self._entries and self.read("byteorder") != b"little":
            raise self.refused("is not little-endian")
        return names[0]

    def read(self, name: str) -> bytes:
        file, offset, length = self.member(name)
        return file.data[offset : offset + length]

    def json(self, name: str) -> Any:
        try:
            return json.loads(self.read(name))
        except (ValueError, RecursionError):
            raise self.damaged(f"{name} is not JSON") from None

    def member(self, name: str) -> Member:
        if name not in self._opened:
            if name not in self._entries:
                raise self.damaged(f"it lacks {name}")
            entry = self._entries[name]
            member = self._stored(name, entry)
            if entry.compress_type != zipfile.ZIP_STORED:
                member = self._inflate(name, member)
            # PyTorch can be told to write no checksums.
            if entry.CRC and _checksum(member) != entry.CRC:
                raise self.damaged(f"the checksum of {name} is wrong")
            self._opened[name] = member
        return self._opened[name]

    def _stored(self, name: str, entry: zipfile.ZipInfo) -> Member:
        start = entry.header_offset
        # Members that overlap would let a small file be read over and over.
        self._unchecked -= entry.compress_size
        if 0 <= start <= len(self.file) - _LOCAL_HEADER.size and self._unchecked >= 0:
            mark, name_length, extra_length = _LOCAL_HEADER.unpack_from(self.file.data, start)
            offset = start + _LOCAL_HEADER.size + name_length + extra_length
            if mark == b"PK\x03\x04" and offset + entry.compress_size <= len(self.file):
                return Member(self.file, offset, entry.compress_size)
        raise self.damaged(f"{name} is not where the ZIP directory says")

    def _inflate(self, name: str, packed: Member) -> Member:
        stream = zlib.decompressobj(-zlib.MAX_WBITS)
        try:
            raw = self.file.data[packed.offset : packed.offset + packed.length]
            data = stream.decompress(raw, _MAX_INFLATED - self._inflated + 1)
        except zlib.error:
            raise self.damaged(f"{name} cannot be unpacked") from None
        self._inflated += len(data)
        if self._inflated > _MAX_INFLATED:
            raise self.refused(f"is compressed, and unpacks to more than {_MAX_INFLATED >> 20} MiB")
        return Member(MappedFile(data), 0, len(data))


def _checksum(member: Member) -> int:
    total, end = 0, member.offset + member.length
    for start in range(member.offset, end, _CHUNK):
        chunk = member.file.data[start : min(start + _CHUNK, end)]
        total = zlib.crc32(chunk, total)
        member.file.note_read(len(chunk))
    return total
