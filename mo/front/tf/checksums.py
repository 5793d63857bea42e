"""The checksums in a checkpoint."""

from __future__ import annotations

from mo.graph.files import MappedFile

_CHUNK = 1 << 18
_MASK_OFFSET = 0xA282EAD8


def masked_crc(file: MappedFile, start: int, end: int) -> int:
    """The CRC-32C of these bytes, rotated and offset as TensorFlow and LevelDB store it."""
    import google_crc32c

    crc = 0
    for at in range(start, end, _CHUNK):
        chunk = file.data[at : min(at + _CHUNK, end)]
        crc = google_crc32c.extend(crc, chunk)
        file.note_read(len(chunk))
    return ((crc >> 15 | crc << 17) + _MASK_OFFSET) % 2**32
