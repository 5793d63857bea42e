"""The names of the numbers that files use as attributes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from mo.front.onnx.elements import BFLOAT16, DTYPES, type_name
from mo.front.tflite.schema import TYPES

_TFLITE_TYPES = [name.upper() for name in TYPES]
_ONNX_TYPES = [DTYPES[at].name if at in DTYPES and at != BFLOAT16 else type_name(at) for at in range(27)]
_ONNX_TYPES[BFLOAT16] = "bfloat16"

# By format and attribute, the name of each number from 0 on.
_NAMES: Mapping[str, Mapping[str, Sequence[str]]] = {
    "tflite": {
        "padding": ["SAME", "VALID"],
        "activation": ["NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT"],
        "weights_format": ["DEFAULT", "SHUFFLED4x16INT8"],
        "kernel_type": ["FULL", "BASIC"],
        "mode": ["REFLECT", "SYMMETRIC"],
        **dict.fromkeys(["in_data_type", "out_data_type", "output_type", "quantized_bias_type"], _TFLITE_TYPES),
    },
    "onnx": dict.fromkeys(["to", "dtype", "output_dtype", "output_datatype", "stash_type"], _ONNX_TYPES),
    "cntk": {"pooling_type": ["MAX", "AVERAGE"]},
}


def named(format: str, attribute: str, value: Any) -> Any:
    """`value` itself unless it is a number that has a name."""
    names = _NAMES.get(format, {}).get(attribute, ())
    return names[value] if type(value) is int and 0 <= value < len(names) else value
