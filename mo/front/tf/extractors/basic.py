"""Constants, casts, quantization, and ops that pass their input on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, MoError, UnsupportedError
from mo.front.common.complex_numbers import Complex
from mo.front.common.fake_quantization import fake_quantize
from mo.front.extractors import Value, extractor
from mo.front.source import SourceNode
from mo.front.tf.attributes import OpaqueTensor
from mo.front.tf.cudnn_weights import RESTORED
from mo.front.tf.variables import UNUSABLE
from mo.graph.graph import Port
from mo.graph.tensors import Tensor
from mo.graph.types import F32, F64, DType


@extractor("tf", "Const", "HostConst", ignore=["dtype"])
def const(b: Builder, node: SourceNode, *, value: Tensor | OpaqueTensor) -> Value:
    if isinstance(value, Tensor):
        return b.constant(value)
    if value.pairs is None:
        raise UnsupportedError(f"{value.type} constants are not supported")
    return Complex.from_pairs(b, b.constant(value.pairs, precise=True))


@extractor("tf", UNUSABLE)
def unusable(b: Builder, node: SourceNode, *, error: MoError) -> Port:
    raise error


@extractor("tf", RESTORED)
def restored(b: Builder, node: SourceNode, *, values: Any) -> Sequence[Port | None]:
    return [None if value is None else b.constant(value) for value in values]


@extractor("tf", "ReadVariableOp", ignore=["dtype"])
def read_variable(b: Builder, node: SourceNode, variable: Port) -> Port:
    """The reader has made a constant of the variable."""
    return variable


@extractor(
    "tf", "Identity", "RefIdentity", "Snapshot", "StopGradient", "DeepCopy", "GuaranteeConst", "DebugGradientIdentity"
)
def identity(b: Builder, node: SourceNode, x: Value) -> Value:
    return x


@extractor("tf", "PlaceholderWithDefault", ignore=["dtype", "shape"])
def placeholder_with_default(b: Builder, node: SourceNode, default: Port) -> Port:
    return default


@extractor("tf", "CheckNumerics", "CheckNumericsV2", "PreventGradient", "EnsureShape", ignore=["message", "shape"])
def check(b: Builder, node: SourceNode, x: Value) -> Value:
    return x


@extractor("tf", "Print", ignore=["message", "first_n", "summarize"], lenient=True)
def print_(b: Builder, node: SourceNode, x: Value, *printed: Value) -> Value:
    return x


@extractor("tf", "IdentityN", lenient=True)
def identity_n(b: Builder, node: SourceNode, *values: Value) -> Sequence[Value]:
    return values


@extractor("tf", "Cast")
def cast(
    b: Builder,
    node: SourceNode,
    x: Port | Complex,
    *,
    DstT: DType | Literal["complex64", "complex128"],  # noqa: N803
    Truncate: bool = False,  # noqa: N803
) -> Value:
    if isinstance(DstT, str):
        number, part = Complex.of(b, x), F32 if DstT == "complex64" else F64
        return Complex(b.convert(number.real, part), b.convert(number.imaginary, part))
    x = x.real if isinstance(x, Complex) else x
    if Truncate and x.type.is_float and DstT.kind == "f" and DstT.itemsize < x.dtype.itemsize:
        raise UnsupportedError("a cast that truncates the mantissa is not supported")
    return b.convert(x, DstT)


@extractor("tf", "Dequantize")
def dequantize(
    b: Builder,
    node: SourceNode,
    x: Port,
    low: Port,
    high: Port,
    *,
    mode: Literal["MIN_COMBINED", "MIN_FIRST", "SCALED"] = "MIN_COMBINED",
    narrow_range: bool = False,
    axis: int = -1,
    dtype: DType = F32,
) -> Port:
    """An axis of -1 means one range for the whole tensor."""
    if not x.type.is_integer or axis < -1:
        raise ModelError(f"{x.type} cannot be dequantized along the axis {axis}")
    low, high = (b.scalar(end) if axis == -1 else b.along_axis(end, axis, x.rank) for end in (low, high))
    least, most = float(np.iinfo(x.dtype).min), float(np.iinfo(x.dtype).max)
    steps = b.convert(x, F32)
    if mode == "SCALED":
        scale = b.maximum(low / (least + narrow_range), high / most) if least else high / most
        return b.convert(steps * scale, dtype)
    scale = (high - low) / (most - least)
    if mode == "MIN_FIRST":
        # The range moves so that it has a step at zero.
        snapped = b.apply(ops.Round(half_to_even=False), low / scale) * scale
        low = b.select(b.apply(ops.Equal(), low, high), low, snapped)
    return b.convert((steps - least) * scale + low, dtype)


@extractor("tf", "FakeQuantWithMinMaxArgs")
def fake_quant_by_attributes(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    min: float = -6,
    max: float = 6,
    num_bits: int = 8,
    narrow_range: bool = False,
) -> Port:
    return fake_quantize(b, x, b.constant(min, F32), b.constant(max, F32), num_bits, narrow=narrow_range)


@extractor("tf", "FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxVarsPerChannel")
def fake_quant(
    b: Builder, node: SourceNode, x: Port, low: Port, high: Port, *, num_bits: int = 8, narrow_range: bool = False
) -> Port:
    return fake_quantize(b, x, low, high, num_bits, narrow=narrow_range)
