"""Decodes ONNX's tensors. Large ones stay in their files."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mo.errors import ModelError
from mo.front.common.low_bit import Bfloat16Tensor
from mo.front.detection import open_raw_weights
from mo.front.onnx.elements import BFLOAT16, DTYPES, LOW_BIT, type_name
from mo.front.protobuf import stored_span
from mo.front.varints import packed_integers
from mo.graph.files import MappedFile
from mo.graph.low_bit import LowBitType, PackedTensor
from mo.graph.tensors import ArrayTensor, FileTensor, LazyTensor, Tensor, checked_shape
from mo.graph.types import F16, Array, DType, format_shape

_EXTERNAL = 1
# Each mapped file holds a descriptor, and some exporters write a file for every tensor.
_COPIED_BYTES = 64 << 10
_U8, _U16 = np.dtype(np.uint8), np.dtype(np.uint16)
_LISTS = {
    "float32": "float_data", "float64": "double_data", "int64": "int64_data", "uint32": "uint64_data",
    "uint64": "uint64_data",
}  # fmt: skip


class LowBitConstant(NamedTuple):
    tensor: Tensor
    type: LowBitType


class OpaqueConstant(NamedTuple):
    """A constant of a type that nothing reads."""

    type: str


class TensorDecoder:
    """Decodes the tensors of one model file, and opens each file of external data once."""

    def __init__(self, file: MappedFile) -> None:
        self._file = file
        self._companions: dict[str, MappedFile] = {}

    def dense(self, message: Any) -> Tensor | LowBitConstant | OpaqueConstant:
        number, shape = message.data_type, checked_shape(message.dims[:], stored=True)
        if number == BFLOAT16:
            return Bfloat16Tensor(self._stored(message, _U16, shape))
        if number in DTYPES:
            return self._stored(message, DTYPES[number], shape)
        if number not in LOW_BIT:
            return OpaqueConstant(type_name(number))
        type = LOW_BIT[number]
        packed = self._stored(message, _U8, [(math.prod(shape) * type.bits + 7) // 8])
        return LowBitConstant(PackedTensor(packed, type, shape), type)

    def sparse(self, message: Any) -> Tensor | OpaqueConstant:
        values, indices = self.dense(message.values), self.dense(message.indices)
        if not isinstance(values, Tensor):
            return OpaqueConstant(f"sparse {type_name(message.values.data_type)}")
        shape = checked_shape(message.dims[:], stored=False)
        fitting = ((values.size,), (values.size, len(shape)))
        if not isinstance(indices, Tensor) or indices.dtype.kind != "i" or indices.shape not in fitting or not shape:
            raise ModelError(f"the indices of a sparse tensor of shape {format_shape(shape)} do not fit its values")
        sizes = shape if len(indices.shape) == 2 else (math.prod(shape),)
        positions = indices.numpy().reshape(values.size, len(sizes))
        if ((positions < 0) | (positions >= sizes)).any():
            raise ModelError(f"an index of a sparse tensor is outside its shape {format_shape(shape)}")

        def make() -> Array:
            array = np.zeros(sizes, values.dtype)
            array[tuple(positions.T)] = values.numpy().ravel()
            return array

        return LazyTensor(values.dtype, shape, make)

    def _stored(self, message: Any, dtype: DType, shape: Sequence[int]) -> Tensor:
        if message.data_location == _EXTERNAL:
            return self._external(message, dtype, shape)
        if content := message.raw_data:
            return FileTensor(MappedFile(content), 0, len(content), dtype, shape)
        field = _LISTS.get(dtype.name, "int32_data")
        if field.startswith("int") and (span := stored_span(message, field)):
            return packed_integers(self._file, *span, dtype, shape)
        if span := stored_span(message, "raw_data") or stored_span(message, field):
            return FileTensor(self._file, *span, dtype, shape)
        values = np.array(getattr(message, field)[:], field.partition("_")[0])
        if values.size != math.prod(shape):
            raise ModelError(f"a constant of shape {format_shape(shape)} has {values.size} values")
        return ArrayTensor((values.astype(_U16).view(F16) if dtype == F16 else values.astype(dtype)).reshape(shape))

    def _external(self, message: Any, dtype: DType, shape: Sequence[int]) -> Tensor:
        entries = {entry.key: entry.value for entry in message.external_data}
        location, needed = entries.get("location"), math.prod(shape) * dtype.itemsize
        numbers = [entries.get("offset", "0"), entries.get("length", "0")]
        if not location or not all(text.isdecimal() and len(text) < 20 for text in numbers):
            raise ModelError(f"the location, offset or length of its external data is invalid: {entries!s:.200}")
        if location not in self._companions:
            file = open_raw_weights(self._file, location)
            self._companions[location] = MappedFile(file.data[:], file.path) if len(file) < _COPIED_BYTES else file
        offset, length = map(int, numbers)
        return FileTensor(self._companions[location], offset, length or needed, dtype, shape)
