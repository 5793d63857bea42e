"""ONNX's element types, and how those that the core graph lacks are widened."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mo.errors import UnsupportedError
from mo.front.extractors import Handle
from mo.graph.graph import Port
from mo.graph.low_bit import (
    FLOAT4_E2M1,
    FLOAT8_E4M3,
    FLOAT8_E5M2,
    FLOAT8_E8M0,
    LowBitType,
    float_type,
    integer_type,
)
from mo.graph.types import F32, DType

BFLOAT16 = 16
_NUMPY_NAMES = {
    1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64", 9: "bool", 10: "float16",
    11: "float64", 12: "uint32", 13: "uint64",
}  # fmt: skip
NUMBERS: dict[DType, int] = {np.dtype(name): number for number, name in _NUMPY_NAMES.items()}
DTYPES: dict[int, DType] = {number: dtype for dtype, number in NUMBERS.items()} | {BFLOAT16: F32}
_OTHER_NAMES = {0: "undefined", 8: "string", 14: "complex64", 15: "complex128", 27: "float6e2m3", 28: "float6e3m2"}


@dataclass
class LowBitTensor(Handle):
    """Values of a `LowBitType`, widened. They are no port, so that no op can lose track of their range."""

    port: Port
    type: LowBitType


LOW_BIT = {
    17: FLOAT8_E4M3,
    18: float_type("float8e4m3fnuz", 4, 3, 8, {128: np.nan}),
    19: FLOAT8_E5M2,
    20: float_type("float8e5m2fnuz", 5, 2, 16, {128: np.nan}),
    21: integer_type(4, signed=False),
    22: integer_type(4, signed=True),
    23: FLOAT4_E2M1,
    24: FLOAT8_E8M0,
    25: integer_type(2, signed=False),
    26: integer_type(2, signed=True),
}


def type_name(number: int) -> str:
    return LOW_BIT[number].name if number in LOW_BIT else _OTHER_NAMES.get(number, f"number {number}")


def number_of(name: str) -> int:
    """Before op set 6, Cast spells its type out."""
    numbers = {"float": 1, "double": 11} | {known: number for number, known in _NUMPY_NAMES.items()}
    if name.lower() not in numbers:
        raise UnsupportedError(f"the element type {name!r:.40} is not supported here")
    return numbers[name.lower()]


def element_type(number: int) -> DType:
    if number not in DTYPES:
        raise UnsupportedError(f"the element type {type_name(number)} is not supported here")
    return DTYPES[number]


def widened(x: Port | LowBitTensor) -> Port:
    return x if isinstance(x, Port) else x.port
