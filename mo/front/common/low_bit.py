"""Constants of float types that NumPy lacks."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.graph.graph import Port
from mo.graph.tensors import Region, Tensor
from mo.graph.types import F32, SMALL, Array, DType


class Bfloat16Tensor(Tensor):
    __slots__ = ("_bits",)

    def __init__(self, bits: Tensor) -> None:
        super().__init__(F32, bits.shape)
        self._bits = bits

    def read(self, region: Region) -> Array:
        return np.asarray(self._bits.read(region).astype(np.uint32) << 16, np.uint32).view(F32)


def widened_weights(b: Builder, x: Port, dtype: DType) -> Port:
    """A cast, which large weights of a low-bit float type keep until the model runs."""
    is_packed = x.constant is not None and x.constant.packing is not None and x.constant.size > SMALL
    return (
        b.apply(ops.Unpack(dtype=dtype), x)
        if is_packed and x.type.is_float and dtype.kind == "f"
        else b.convert(x, dtype)
    )
