"""The sorted key-value tables, in LevelDB's layout, that checkpoints are made of."""

from __future__ import annotations

from collections.abc import Iterator

from mo.errors import ModelError
from mo.front.detection import check_not_impostor
from mo.front.tf.checksums import masked_crc
from mo.graph.files import MappedFile
from mo.wire import WireError, read_varint

_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
_FOOTER = 48
# After each block: a byte for its compression, and the checksum of the block with that byte.
_TRAILER = 5
_MAX_KEY = 1 << 12


def read_table(file: MappedFile) -> dict[bytes, tuple[int, int]]:
    """Where in the file the value of each key starts and ends."""
    end = len(file)
    if end < _FOOTER or file.data[end - 8 :] != _MAGIC:
        check_not_impostor(file)
        raise ModelError(f"'{file.name}' is not a TensorFlow checkpoint, or is cut short")
    try:
        _, _, after_first = _handle(file, end - _FOOTER, end)
        index_start, index_end, _ = _handle(file, after_first, end)
        entries: dict[bytes, tuple[int, int]] = {}
        reached = 0
        for _, (start, stop) in _block(file, index_start, index_end):
            block_start, block_end, _ = _handle(file, start, stop)
            if block_start < reached:
                raise WireError("its blocks overlap")
            entries.update(_block(file, block_start, block_end))
            reached = block_end
    except WireError as error:
        raise ModelError(f"The checkpoint '{file.name}' is damaged: {error}") from None
    return entries


def _handle(file: MappedFile, at: int, end: int) -> tuple[int, int, int]:
    """The start and the end of a block, and the position after these two numbers."""
    offset, at = read_varint(file.data, at, end)
    size, at = read_varint(file.data, at, end)
    return offset, offset + size, at


def _block(file: MappedFile, at: int, end: int) -> Iterator[tuple[bytes, tuple[int, int]]]:
    """Each key shares a prefix with the one before it. The offsets at the block's end only serve to search it."""
    if not at + 4 <= end <= len(file) - _TRAILER:
        raise WireError("a block lies outside the file")
    if masked_crc(file, at, end + 1) != int.from_bytes(file.data[end + 1 : end + _TRAILER], "little"):
        raise WireError(f"the block at byte {at} does not match its checksum")
    if file.data[end]:
        raise WireError("a block is compressed, which TensorFlow's savers never do")
    end -= 4 + 4 * int.from_bytes(file.data[end - 4 : end], "little")
    key = b""
    while at < end:
        shared, at = read_varint(file.data, at, end)
        own, at = read_varint(file.data, at, end)
        size, at = read_varint(file.data, at, end)
        if shared > len(key) or shared + own > _MAX_KEY or at + own + size > end:
            raise WireError("an entry does not fit its block")
        key = key[:shared] + file.data[at : at + own]
        at += own + size
        yield key, (at - size, at)
    file.note_read(0)
