"""Constants, casts and ops that pass a value on."""

from __future__ import annotations

from typing import Any

import numpy as np

from mo import ops
from mo.errors import ModelError, UnsupportedError
from mo.front.common.formulas import zeros_like
from mo.front.common.ranges import range_in_float64
from mo.front.extractors import Handle, Value, extractor
from mo.front.importer import Importer
from mo.front.onnx.elements import BFLOAT16, LowBitTensor, element_type, number_of, widened
from mo.front.onnx.graphs import OPAQUE_INPUT
from mo.front.onnx.tensors import LowBitConstant, OpaqueConstant
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.tensors import Tensor
from mo.graph.types import BOOL, F32, DType

# They apply only to casts to 8-bit floats, which are refused.
_FLOAT8_OPTIONS = ("saturate", "round_mode")


@extractor("onnx", "Constant")
def constant(b: Importer, node: SourceNode, *, value: Any) -> Value:
    """The reader has already dealt with constants of ordinary types."""
    if isinstance(value, LowBitConstant):
        return LowBitTensor(b.constant(value.tensor), value.type)
    if isinstance(value, OpaqueConstant):
        raise UnsupportedError(f"constants of the type {value.type} are not supported")
    raise ModelError("the value of a Constant is not a tensor")


@extractor("onnx", OPAQUE_INPUT)
def opaque_input(b: Importer, node: SourceNode, *, kind: str) -> Port:
    raise UnsupportedError(f"this input {kind}, which is not supported; start behind it with --input")


@extractor("onnx", "Identity")
def identity(b: Importer, node: SourceNode, x: Port | Handle) -> Value:
    return x


@extractor("onnx", "Dropout", ignore=("seed", "ratio", "is_test"))
def dropout(
    b: Importer, node: SourceNode, x: Port, ratio: Port | None = None, training: Port | None = None
) -> list[Port]:
    if training and b.known_int(training, "training_mode") and (ratio is None or b.known(ratio, "the ratio").any()):
        raise UnsupportedError("Dropout in training mode is random; export the model for inference")
    if not any(node.outputs[1:]):
        return [x]
    return [x, b.fill(b.shape_of(x), True, BOOL) if node.version >= 10 else zeros_like(b, x, 1)]


def _converted(b: Importer, x: Port, dtype: DType) -> Port:
    # A comparison, because a runtime may truncate 0.5 or 256 on the way to a byte.
    return b.elementwise(ops.NotEqual(), x, 0) if dtype == BOOL != x.dtype else b.convert(x, dtype)


@extractor("onnx", "Cast", ignore=_FLOAT8_OPTIONS)
def cast(b: Importer, node: SourceNode, x: Port | LowBitTensor, *, to: int | str) -> Port:
    if isinstance(to, str):
        to = number_of(to)
    if to == BFLOAT16:
        b.context.warn("Values that the source casts to bfloat16 are kept in float32, without that rounding")
    return _converted(b, widened(x), element_type(to))


@extractor("onnx", "CastLike", ignore=_FLOAT8_OPTIONS)
def cast_like(b: Importer, node: SourceNode, x: Port | LowBitTensor, like: Port) -> Port:
    return _converted(b, widened(x), like.dtype)


@extractor("onnx", "ConstantOfShape")
def constant_of_shape(b: Importer, node: SourceNode, shape: Port, *, value: Tensor | None = None) -> Port:
    return b.fill(shape, np.zeros((), F32) if value is None else b.scalar(value))


@extractor("onnx", "Range", ignore=["stash_type"])
def range_(b: Importer, node: SourceNode, start: Port, limit: Port, delta: Port) -> Port:
    wide = np.promote_types(start.dtype, np.float32 if start.type.is_float else np.int32)
    return b.convert(range_in_float64(b, *(b.convert(port, wide) for port in (start, limit, delta))), start.dtype)
