"""How values are spelled in the IR's XML."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from mo.graph.dims import Dim, Shape
from mo.graph.tensors import Tensor
from mo.graph.types import DType

# XML 1.0 has no way to write these.
_FORBIDDEN = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
_SPECIAL = re.compile('[&<>"\t\n\r]')
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
)
# By the names of the low-bit types.
PACKED = {
    "int4": "i4", "uint4": "u4", "nf4": "nf4", "float4e2m1": "f4e2m1", "float8e4m3fn": "f8e4m3", "float8e5m2": "f8e5m2",
    "float8e8m0": "f8e8m0",
}  # fmt: skip


@functools.cache
def element_type(dtype: DType) -> str:
    return "boolean" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}"


def _precision(dtype: DType | str) -> str:
    if isinstance(dtype, str):
        return dtype.upper()
    return "BOOL" if dtype.kind == "b" else element_type(dtype).upper().replace("F", "FP")


def _dimension(dim: Dim) -> str:
    if isinstance(dim, int):
        return str(dim)
    bounds = dim.unknown
    if bounds is None or (not bounds.low and bounds.high is None):
        return "?"
    return f"{bounds.low or ''}..{'' if bounds.high is None else bounds.high}"


@functools.lru_cache(1024)
def port(id: int, dtype: DType | str, dims: Shape | None) -> tuple[str, str]:
    """A port's tag up to its names, and its dimensions."""
    sizes = "".join([f"<dim>{dim if isinstance(dim, int) else -1}</dim>" for dim in dims or ()])
    return f'<port id="{id}" precision="{_precision(dtype)}"', sizes


def partial_shape(dims: Shape | None) -> str:
    return "..." if dims is None else ",".join(map(_dimension, dims))


def writable(text: str) -> str:
    return text if text.isprintable() else re.sub(_FORBIDDEN, "\ufffd", text)


def is_tensor_name(text: str) -> bool:
    """A backslash at its end would escape the comma between two names."""
    return writable(text) == text and not text.endswith("\\")


def spelled(value: Any) -> str:
    if isinstance(value, str):
        return writable(value.translate(_ESCAPES) if _SPECIAL.search(value) else value)
    if type(value) is int:
        return str(value)
    if isinstance(value, (tuple, list)):
        return ",".join([str(item) if type(item) is int else spelled(item) for item in value])
    if isinstance(value, (np.ndarray, Tensor)):
        return spelled((value.numpy() if isinstance(value, Tensor) else value).ravel().tolist())
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    return element_type(value) if isinstance(value, np.dtype) else str(value).translate(_ESCAPES)


def attributes(values: Mapping[str, Any]) -> str:
    return "".join([f' {name}="{spelled(value)}"' for name, value in values.items() if value is not None])


def tag(name: str, values: Mapping[str, Any]) -> str:
    return f"<{name}{attributes(values)}/>"


def metadata(entries: Mapping[tuple[str, ...], str]) -> list[str]:
    """The lines that rt_info holds them in. A key that is no plain word stands in an <info> tag."""
    lines = []
    for key in dict.fromkeys(path[0] for path in entries):
        inner = {path[1:]: text for path, text in entries.items() if path[0] == key}
        is_word = re.fullmatch(r"(?!info$|[xX][mM][lL])[A-Za-z_][A-Za-z0-9_.-]*", key)
        name, given = (key, {}) if is_word else ("info", {"name": key})
        text = inner.pop((), None)
        start = f"<{name}{attributes(given | {'value': text})}"
        lines += [f"{start}>", *metadata(inner), f"</{name}>"] if inner else [f"{start}/>"]
    return lines
