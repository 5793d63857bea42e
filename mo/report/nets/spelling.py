"""Attributes and constants as a reader would write them."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from typing import Any

import numpy as np

from mo.front.common.low_bit import Bfloat16Tensor
from mo.graph.dims import Symbol
from mo.graph.op import Op
from mo.graph.tensors import Tensor
from mo.graph.types import TensorType, format_shape
from mo.report.nets.model import SHOWN_VALUES, Value, constant

_LONGEST, _MOST_ITEMS = 300, 32


def spelled(value: Any) -> str:
    text = _spelled(value)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def _spelled(value: Any) -> str:
    match value:
        case None:
            return "none"
        case bool() | np.bool_():
            return "true" if value else "false"
        case enum.Enum():
            return value.name
        case float() | np.floating():
            return f"{value:.7g}"
        case str() | int() | np.integer() | np.dtype() | TensorType() | Symbol() | Exception():
            return str(value)
        case bytes() | memoryview():
            return f"{len(value)} bytes"
        case Tensor() | np.ndarray() if value.size > SHOWN_VALUES:
            return f"{value.dtype}{format_shape(value.shape)}"
        case Tensor():
            return _spelled(value.numpy())
        case np.ndarray():
            return _spelled(value.item() if not value.ndim else value.ravel().tolist())
        case Op():
            return f"{value.kind} {_spelled(value.attributes)}"
        case Mapping():
            return "{" + ", ".join(f"{name}: {_spelled(item)}" for name, item in value.items()) + "}"
        case tuple() if hasattr(value, "_asdict"):
            return _spelled(value[0] if len(value) == 1 else value._asdict())
        case tuple() | list() | range():
            items = [_spelled(item) for item in value[:_MOST_ITEMS]]
            return f"[{', '.join(items)}{', …' if len(value) > _MOST_ITEMS else ''}]"
    # A reader's own object, whose repr would mean nothing to a user.
    name = getattr(value, "name", None)
    return name if isinstance(name, str) else "(not shown)"


def tensor_value(name: str, tensor: Tensor) -> Value:
    """In the type that the file stores, where NumPy has to widen that."""
    dtype, bits = tensor.dtype.name, 8 * tensor.dtype.itemsize
    if tensor.packing:
        dtype, bits = tensor.packing.name, tensor.packing.bits
    elif isinstance(tensor, Bfloat16Tensor):
        dtype, bits = "bfloat16", 16
    return constant(name, dtype, tensor.shape, bits, tensor, spelled(tensor) if tensor.size <= SHOWN_VALUES else "")


def typed_value(name: str, type: TensorType | None) -> Value:
    return Value(name) if type is None else Value(name, type.dtype.name, format_shape(type.dims))
