"""The quantize and dequantize nodes of quantized programs, and the fake quantization of training."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import UnsupportedError
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import Scalar, typed
from mo.graph.graph import Port
from mo.graph.types import F32, DType


def _parameters(
    b: Builder, x: Port, scale: Scalar, zero_point: Scalar, axis: int | None, dtype: DType
) -> tuple[Port, Port]:
    """Shaped to broadcast against x."""
    pair = [typed(b, scale, F32), typed(b, zero_point, dtype)]
    pair = [b.scalar(port) if axis is None else b.along_axis(port, axis, x.rank) for port in pair]
    step, zero = (b.constant(port.constant, precise=True) if port.constant else port for port in pair)
    return step, zero


@aten("quantized_decomposed.quantize_per_tensor", "quantized_decomposed.quantize_per_channel", ignore=["dtype"])
def quantize(
    b: Builder,
    call: Call,
    *,
    x: Port,
    quant_min: int,
    quant_max: int,
    scale: Scalar = 1,
    zero_point: Scalar = 0,
    scales: Port | None = None,
    zero_points: Port | None = None,
    axis: int | None = None,
) -> Port:
    if call.dtype.kind not in "iu":
        raise UnsupportedError(f"quantizing to {call.dtype} is not supported")
    step, zero = _parameters(b, x, scales or scale, zero_points or zero_point, axis, call.dtype)
    x, limits = b.convert(x, F32), np.iinfo(call.dtype)
    if quant_min > limits.min:
        x = b.maximum(x, (quant_min - b.convert(zero, F32)) * step)
    if quant_max < limits.max:
        x = b.minimum(x, (quant_max - b.convert(zero, F32)) * step)
    return b.apply(ops.Quantize(), x, step, zero)


@aten(
    "quantized_decomposed.dequantize_per_tensor", "quantized_decomposed.dequantize_per_channel",
    ignore=["dtype", "out_dtype", "quant_min", "quant_max"],
)  # fmt: skip
def dequantize(
    b: Builder,
    call: Call,
    *,
    x: Port,
    scale: Scalar = 1,
    zero_point: Scalar = 0,
    scales: Port | None = None,
    zero_points: Port | None = None,
    axis: int | None = None,
) -> Port:
    zeros = zero_points or (zero_point if scales is None else b.fill(b.shape_of(scales), 0))
    return b.apply(ops.Dequantize(), x, *_parameters(b, x, scales or scale, zeros, axis, x.dtype))


@aten("fake_quantize_per_tensor_affine", "fake_quantize_per_channel_affine")
def fake_quantize(
    b: Builder,
    call: Call,
    *,
    x: Port,
    scale: Scalar,
    zero_point: Scalar,
    quant_min: int,
    quant_max: int,
    axis: int | None = None,
) -> Port:
    if isinstance(zero_point, Port) and zero_point.type.is_float:
        raise UnsupportedError("a zero point that is no integer is not supported")
    step, zero = _parameters(b, x, scale, zero_point, axis, F32)
    levels = b.apply(ops.Round(), b.convert(x, F32) * (1 / step)) + zero
    return (b.clamp(levels, quant_min, quant_max) - zero) * step
