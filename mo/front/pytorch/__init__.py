"""PyTorch: the .pt2 archives of torch.export."""

import re

from mo.front.formats import Format
from mo.front.pytorch.example import Example
from mo.graph.files import MappedFile
from mo.options.flags import Flag

_MARK = rb"/archive_format|serialized_exported_program\.json"
_FIRST_MEMBER = _MARK + rb"|/data/(?:weights|constants|aotinductor)/|/models/\w+\.json"


def _recognize(file: MappedFile) -> bool:
    """By its first member, which a file that is cut short still has, or by the end of its directory."""
    start = file.data[:512]
    if not start.startswith(b"PK\x03\x04"):
        return False
    first_name = start[30 : 30 + int.from_bytes(start[26:28], "little")]
    return bool(re.search(_FIRST_MEMBER, first_name) or re.search(_MARK, file.data[-4096:]))


FORMAT = Format(
    "pytorch",
    title="PyTorch",
    aliases=["torch"],
    recognize=_recognize,
    suffixes=[".pt2"],
    packages=["torch"],
    read=".reader:read",
    extractors=".extractors",
    runner=".runner",
    flags=[Flag("--example_input", Example.parse, "In convert_model only: the inputs to export a torch.nn.Module on.")],
)
