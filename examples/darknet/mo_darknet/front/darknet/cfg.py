"""The sections of a .cfg file. Their names repeat, so configparser cannot read them."""

import re
from typing import Any, NamedTuple

from mo.plugin import MappedFile, ModelError

_OTHER_NAMES = {
    "network": "net",
    "conv": "convolutional",
    "conn": "connected",
    "max": "maxpool",
    "avg": "avgpool",
    "soft": "softmax",
}


class Section(NamedTuple):
    kind: str
    values: dict[str, Any]


def sections(file: MappedFile) -> list[Section]:
    found: list[Section] = []
    for number, line in enumerate(str(file.data, "utf-8-sig", "replace").splitlines(), 1):
        line = "".join(re.split("[#;]", line)[0].split()).lower()
        key, equals, value = line.partition("=")
        if line.startswith("[") and line.endswith("]"):
            found.append(Section(_OTHER_NAMES.get(line[1:-1], line[1:-1]), {}))
        elif equals and found:
            items = [_item(part) for part in value.split(",") if part]
            # Darknet takes the first of two equal keys.
            found[-1].values.setdefault(key, items[0] if len(items) == 1 else tuple(items))
        elif line:
            raise ModelError(f"'{file.name}' is no Darknet .cfg: line {number} is neither [section] nor key=value")
    if len(found) < 2 or found[0].kind != "net":
        raise ModelError(f"'{file.name}' is no Darknet .cfg: it needs a [net] section, and then the layers")
    return found


def _item(text: str) -> int | float | str:
    try:
        return int(text) if re.fullmatch(r"-?\d{1,9}", text) else float(text)
    except ValueError:
        return text
