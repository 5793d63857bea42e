"""Tells a .pt2 archive from other ZIP files."""

import re

from mo.graph.files import MappedFile

_MEMBER = rb"/archive_format|/data/(?:weights|constants|aotinductor)/|/models/|serialized_exported_program\.json"


def is_exported_program(file: MappedFile) -> bool:
    """By its first member, which a file that is cut short still has, or by the end of its directory."""
    start = file.data[:512]
    if not start.startswith(b"PK\x03\x04"):
        return False
    first_name = start[30 : 30 + int.from_bytes(start[26:28], "little")]
    is_marked = re.search(rb"/archive_format|serialized_exported_program\.json", file.data[-4096:])
    return bool(is_marked or (re.search(_MEMBER, first_name) and not first_name.endswith(b".onnx")))
