"""Constants, which stay in the .bin file."""

from __future__ import annotations

import functools
import math
from xml.etree.ElementTree import Element

import numpy as np

from mo.errors import ModelError
from mo.front.common.low_bit import Bfloat16Tensor
from mo.front.detection import open_raw_weights
from mo.front.ir.values import element_type, integer, partial_shape
from mo.graph import low_bit
from mo.graph.files import MappedFile
from mo.graph.tensors import FileTensor, Tensor, checked_shape
from mo.graph.types import F32, TensorType

_LOW_BIT = {
    "i4": low_bit.integer_type(4, signed=True),
    "u4": low_bit.integer_type(4, signed=False),
    "nf4": low_bit.NORMAL_FLOAT4,
    "f4e2m1": low_bit.FLOAT4_E2M1,
    "f8e4m3": low_bit.FLOAT8_E4M3,
    "f8e5m2": low_bit.FLOAT8_E5M2,
    "f8e8m0": low_bit.FLOAT8_E8M0,
}


class WeightReader:
    def __init__(self, model: MappedFile) -> None:
        self._model = model
        self._tensors: dict[tuple[object, ...], Tensor] = {}

    @functools.cached_property
    def _file(self) -> MappedFile:
        path = self._model.path
        if path is None:
            raise ModelError("IR keeps its weights in a .bin file, so it must be given as a path, not in memory")
        return open_raw_weights(self._model, path.stem + (".BIN" if path.with_suffix(".BIN").exists() else ".bin"))

    def tensor(self, data: Element) -> Tensor:
        shape = TensorType(F32, partial_shape(data.get("shape", ""))).static_shape
        if shape is None:
            raise ModelError("a constant has a dynamic shape")
        key = data.get("element_type", "").lower(), shape, integer(data, "offset"), integer(data, "size")
        if key not in self._tensors:
            self._tensors[key] = self._mapped(*key)
        return self._tensors[key]

    def _mapped(self, kind: str, shape: tuple[int, ...], offset: int, size: int) -> Tensor:
        file, count = self._file, math.prod(checked_shape(shape, stored=True))
        if kind == "bf16":
            return Bfloat16Tensor(FileTensor(file, offset, size, np.dtype(np.uint16), shape))
        if type := _LOW_BIT.get(kind):
            packed = FileTensor(file, offset, size, np.dtype(np.uint8), [(count * type.bits + 7) // 8])
            return low_bit.PackedTensor(packed, type, shape)
        # OpenVINO gives an empty constant a byte or so.
        return FileTensor(file, offset, size if count else 0, element_type(kind), shape)
