"""Decodes TensorFlow's attribute values and tensors."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from mo.errors import ModelError
from mo.front.common.low_bit import Bfloat16Tensor
from mo.front.protobuf import stored_span
from mo.front.source import SourceNode
from mo.front.tf.schema import BFLOAT16, REFERENCE, TYPE_NAMES
from mo.graph.dims import Shape, unknown
from mo.graph.files import MappedFile
from mo.graph.tensors import ArrayTensor, FileTensor, LazyTensor, Tensor, checked_shape
from mo.graph.types import F16, F32, Array, DType, format_shape

_NUMERIC = "double int32 uint8 int16 int8 int64 bool uint16 half uint32 uint64"
_DTYPES = {"float": F32, "bfloat16": F32} | {name: np.dtype(name) for name in _NUMERIC.split()}
# A quantized type is a plain integer, whose range travels beside it.
_DTYPES |= {f"q{name}": np.dtype(name) for name in ("int8", "uint8", "int16", "uint16", "int32")}
BFLOAT16_BITS = np.dtype(np.uint16)
_VALUE_FIELDS = {
    "float32": "float_val", "float64": "double_val", "float16": "half_val", "int64": "int64_val", "bool": "bool_val",
    "uint32": "uint32_val", "uint64": "uint64_val",
}  # fmt: skip


class ShapeValue(NamedTuple):
    """An attribute that is a shape; `dims` is None for an unknown rank."""

    dims: Shape | None


class OpaqueTensor(NamedTuple):
    """A constant of a type that the core graph lacks."""

    type: str
    strings: tuple[bytes, ...] = ()
    # For complex64: the real and imaginary parts, along a last axis.
    pairs: Tensor | None = None


class FunctionName(NamedTuple):
    """An attribute that names a function of the graph's library."""

    name: str


def element_type(number: int) -> DType | str:
    """A NumPy type, or the name of a type that the core graph lacks. bfloat16 is widened to float32."""
    number %= REFERENCE
    name = TYPE_NAMES[number] if number < len(TYPE_NAMES) else f"type {number}"
    return _DTYPES.get(name, name)


def decode_shape(shape: Any) -> ShapeValue:
    return ShapeValue(None if shape.unknown_rank else tuple(d.size if d.size >= 0 else unknown() for d in shape.dim))


def decode_tensor(tensor: Any, file: MappedFile) -> Tensor | OpaqueTensor:
    dtype, shape = element_type(tensor.dtype), [dim.size for dim in tensor.tensor_shape.dim]
    if dtype == "complex64":
        return OpaqueTensor("complex64", pairs=_complex_pairs(tensor, file, shape))
    if isinstance(dtype, str):
        return OpaqueTensor(dtype, tuple(tensor.string_val))
    return decode_values(tensor, file, dtype, shape)


def _complex_pairs(tensor: Any, file: MappedFile, shape: list[int]) -> Tensor:
    if not tensor.scomplex_val:
        return decode_values(tensor, file, F32, [*shape, 2])
    parts = [_repeat_last(np.array(tensor.scomplex_val[at::2], F32), shape) for at in (0, 1)]
    return LazyTensor(F32, [*shape, 2], lambda: np.stack([part.numpy() for part in parts], -1))


def decode_values(tensor: Any, file: MappedFile, dtype: DType, shape: list[int]) -> Tensor:
    if tensor.dtype == BFLOAT16:
        return Bfloat16Tensor(_stored_values(tensor, file, BFLOAT16_BITS, shape))
    return _stored_values(tensor, file, dtype, shape)


def _stored_values(tensor: Any, file: MappedFile, dtype: DType, shape: list[int]) -> Tensor:
    if span := stored_span(tensor, "tensor_content"):
        return FileTensor(file, *span, dtype, shape)
    if content := tensor.tensor_content:
        return FileTensor(MappedFile(content), 0, len(content), dtype, shape)
    if dtype == F32 and (span := stored_span(tensor, "float_val")):
        if span[1] == 4 * math.prod(shape):
            return FileTensor(file, *span, dtype, shape)
        return _repeat_last(FileTensor(file, *span, dtype, [span[1] // 4]).numpy(), shape)
    field = "half_val" if tensor.dtype == BFLOAT16 else _VALUE_FIELDS.get(dtype.name, "int_val")
    values = np.array(getattr(tensor, field))
    return _repeat_last(values.astype(np.uint16).view(F16) if dtype == F16 else values.astype(dtype), shape)


def _repeat_last(values: Array, sizes: list[int]) -> Tensor:
    """A list shorter than its shape repeats its last value, and an empty one means zeros."""
    shape = checked_shape(sizes, stored=False)
    missing = math.prod(shape) - len(values)
    if missing < 0:
        raise ModelError(f"a constant of shape {format_shape(shape)} has {len(values)} values")
    if not missing:
        return ArrayTensor(values.reshape(shape))
    if len(values) <= 1:
        return ArrayTensor(np.broadcast_to(values.reshape(()) if len(values) else np.zeros((), values.dtype), shape))
    return LazyTensor(values.dtype, shape, lambda: np.pad(values, (0, missing), "edge"))


class Attributes(Mapping[str, Any]):
    """A node's attributes, each decoded when it is first read. Those with a leading underscore are annotations."""

    __slots__ = ("_decoded", "_file", "_raw")

    def __init__(self, entries: Any, file: MappedFile) -> None:
        self._raw = {key: entry.value for entry in entries if not (key := entry.key).startswith("_")}
        self._file = file
        self._decoded: dict[str, Any] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._raw)

    def __len__(self) -> int:
        return len(self._raw)

    def __contains__(self, name: object) -> bool:
        return name in self._raw

    def __getitem__(self, name: str) -> Any:
        if name not in self._decoded:
            self._decoded[name] = self._decode(self._raw[name])
        return self._decoded[name]

    def is_bfloat16(self, name: str) -> bool:
        return name in self._raw and self._raw[name].type % REFERENCE == BFLOAT16

    def _decode(self, attribute: Any) -> Any:
        for field, value in attribute.ListFields():
            if field.name != "list":
                return self._item(field.name, value)
            return tuple(self._item(inner.name, item) for inner, items in value.ListFields() for item in items)
        return ()

    def _item(self, kind: str, value: Any) -> Any:
        match kind:
            case "s":
                return value.decode(errors="replace")
            case "type":
                return element_type(value)
            case "shape":
                return decode_shape(value)
            case "tensor":
                return decode_tensor(value, self._file)
            case "func":
                return FunctionName(value.name)
        return value


def is_bfloat16(node: SourceNode, attribute: str) -> bool:
    """Whether the file has bfloat16 where this attribute gives float32."""
    return isinstance(node.attributes, Attributes) and node.attributes.is_bfloat16(attribute)
