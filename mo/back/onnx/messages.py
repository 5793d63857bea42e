"""ONNX's protobuf messages, encoded directly so that weights can be streamed between them."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mo.errors import UnsupportedError
from mo.graph.types import DType
from mo.wire import FIXED_32, LENGTH_DELIMITED, encode_field, encode_varint

_ELEMENT_TYPES = {
    "float32": 1, "uint8": 2, "int8": 3, "uint16": 4, "int16": 5, "int32": 6, "int64": 7, "bool": 9, "float16": 10,
    "float64": 11, "uint32": 12, "uint64": 13,
}  # fmt: skip
# The low-bit types that ONNX Runtime casts, each with the first op set that has it.
PACKED = {
    "float8e4m3fn": (17, 19),
    "float8e4m3fnuz": (18, 19),
    "float8e5m2": (19, 19),
    "float8e5m2fnuz": (20, 19),
    "uint4": (21, 21),
    "int4": (22, 21),
}
# The oldest IR version that has each op set, by the last op set that it has.
_IR_VERSIONS = {11: 6, 14: 7, 18: 8, 20: 9, 22: 10, 23: 11, 24: 12, 27: 13}
_LATEST_IR_VERSION = 14
_GRAPH, _INITIALIZER, _RAW_DATA = 7, 5, 9
# Protobuf reads no longer message.
MAX_BYTES = 2**31 - 1
LENGTH_BYTES = 5


class Subgraph(NamedTuple):
    encoded: bytes


def element_type(dtype: DType | str) -> int:
    if isinstance(dtype, str):
        return PACKED[dtype][0]
    if dtype.name not in _ELEMENT_TYPES:
        raise UnsupportedError(f"{dtype.name} values cannot be written as ONNX")
    return _ELEMENT_TYPES[dtype.name]


def _integer(number: int, value: int) -> bytes:
    return encode_varint(number << 3) + encode_varint(int(value) % 2**64)


def _float(number: int, value: float) -> bytes:
    with np.errstate(over="ignore"):
        return encode_varint(number << 3 | FIXED_32) + struct.pack("<f", np.float32(value))


def _text(number: int, value: str) -> bytes:
    return encode_field(number, value.encode(errors="replace"))


def _opening(number: int) -> bytes:
    return encode_varint(number << 3 | LENGTH_DELIMITED)


def opset_import(domain: str, version: int) -> bytes:
    return encode_field(8, _text(1, domain) + _integer(2, version))


def metadata_entry(key: str, value: str) -> bytes:
    return encode_field(14, _text(1, key) + _text(2, value))


def model_start(opset: int, version: str) -> bytes:
    """All of a model up to the length of its graph, which takes `LENGTH_BYTES`."""
    ir_version = next((ir for last, ir in _IR_VERSIONS.items() if opset <= last), _LATEST_IR_VERSION)
    return _integer(1, ir_version) + _text(2, "mo") + _text(3, version) + opset_import("", opset) + _opening(_GRAPH)


def padded_length(length: int) -> bytes:
    """A varint of fixed width, which can be filled in once the length is known."""
    return bytes(length >> 7 * at & 0x7F | 0x80 * (at < LENGTH_BYTES - 1) for at in range(LENGTH_BYTES))


def _tensor(name: str, dtype: DType | str, shape: Sequence[int]) -> bytes:
    return b"".join(_integer(1, size) for size in shape) + _integer(2, element_type(dtype)) + _text(8, name)


def initializer_start(name: str, dtype: DType | str, shape: Sequence[int], length: int) -> bytes:
    """All of an initializer up to its `length` bytes of values."""
    fields = _tensor(name, dtype, shape) + _opening(_RAW_DATA) + encode_varint(length)
    return _opening(_INITIALIZER) + encode_varint(len(fields) + length) + fields


def external_initializer(name: str, dtype: DType | str, shape: Sequence[int], **place: object) -> bytes:
    entries = b"".join(encode_field(13, _text(1, key) + _text(2, str(value))) for key, value in place.items())
    return encode_field(_INITIALIZER, _tensor(name, dtype, shape) + entries + _integer(14, 1))


def _attribute(name: str, value: Any) -> bytes:
    if isinstance(value, Subgraph):
        kind, encoded = 5, encode_field(6, value.encoded)
    elif isinstance(value, np.ndarray):
        tensor = _tensor("", value.dtype, value.shape) + encode_field(_RAW_DATA, value.tobytes())
        kind, encoded = 4, encode_field(5, tensor)
    else:
        is_list = isinstance(value, list | tuple | range)
        given = value if is_list else [value]
        items: list[Any] = [element_type(x) if isinstance(x, np.dtype) else x for x in given]
        encode: Callable[[int, Any], bytes]
        if any(isinstance(item, str) for item in items):
            kind, number, encode = 3, 4, _text
        elif any(isinstance(item, float | np.floating) for item in items):
            kind, number, encode = 1, 2, _float
        else:
            kind, number, encode = 2, 3, _integer
        # The list forms lie five further on, both among the fields and among the kinds.
        kind, encoded = kind + 5 * is_list, b"".join(encode(number + 5 * is_list, item) for item in items)
    return encode_field(5, _text(1, name) + encoded + _integer(20, kind))


def node(
    kind: str, name: str, inputs: Iterable[str], outputs: Iterable[str], attributes: Mapping[str, Any], domain: str
) -> bytes:
    parts = [*(_text(1, x) for x in inputs), *(_text(2, x) for x in outputs), _text(3, name), _text(4, kind)]
    parts += [_attribute(key, value) for key, value in attributes.items() if value is not None]
    return encode_field(1, b"".join(parts) + (_text(7, domain) if domain else b""))


def inner_value(info: bytes) -> bytes:
    """Declares the type of a tensor that is no input or output. It may stand among a graph's nodes."""
    return encode_field(13, info)


def value_info(name: str, dtype: DType, dims: Iterable[int | str] | None) -> bytes:
    """An axis is a size, a name, or "" if it has neither."""
    tensor = _integer(1, element_type(dtype))
    if dims is not None:
        sizes = [_integer(1, dim) if isinstance(dim, int) else dim and _text(2, dim) for dim in dims]
        tensor += encode_field(2, b"".join(encode_field(1, size or b"") for size in sizes))
    return _text(1, name) + encode_field(2, encode_field(1, tensor))


def graph(name: str, nodes: Iterable[bytes], inputs: Iterable[bytes], outputs: Iterable[bytes]) -> bytes:
    ends = [*(encode_field(11, info) for info in inputs), *(encode_field(12, info) for info in outputs)]
    return b"".join([*nodes, _text(2, name), *ends])
