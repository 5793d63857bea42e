"""Metadata is a tree in IR and flat elsewhere. These map its keys both ways, as OpenVINO's own tools do."""

from __future__ import annotations

_FLAT = "framework"
_SECTIONS = ("model_info", "runtime_options", "nncf", "optimum")
_MAX_DEPTH = 32


def path_of(key: str) -> tuple[str, ...]:
    words = key.split(" ", _MAX_DEPTH)
    return tuple(words) if words[0] in _SECTIONS and len(words) > 1 and all(words) else (_FLAT, key)


def key_of(path: tuple[str, ...]) -> str:
    return " ".join(path[1:] if path[0] == _FLAT and len(path) > 1 else path)
