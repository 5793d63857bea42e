"""What the extractors share."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from mo.builder import Builder
from mo.errors import ModelError
from mo.graph.dims import Dim, may_equal
from mo.graph.graph import Port
from mo.graph.types import F32, I32, DType, format_shape

TypeName: TypeAlias = Literal["float16", "bfloat16", "float32", "float64", "uint8", "int8", "int32", "int64", "bool"]
# MXNet never reads the attributes of an op that has no parameters, so scripts pass some unnoticed.
Unread: TypeAlias = object


def element_type(name: TypeName) -> DType:
    """Every floating-point type is computed as float32."""
    return F32 if "float" in name else np.dtype(name)


def fitted(port: Port, *shape: Dim) -> Port:
    """A weight, which must have the shape that its op's attributes state."""
    if port.rank != len(shape) or not all(map(may_equal, port.shape, shape)):
        raise ModelError(
            f"a weight has the shape {format_shape(port.shape)} where the op needs {format_shape(shape)}; "
            "the weights, the symbol and the input shape do not belong together"
        )
    return port


def optional_bias(bias: Port | None, no_bias: bool, size: int) -> Port | None:
    if bias is None and not no_bias:
        raise ModelError("it has no bias, although no_bias is off")
    return None if bias is None or no_bias else fitted(bias, size)


def as_indices(b: Builder, x: Port) -> Port:
    """MXNet holds indices as floats."""
    return b.convert(x, I32)
