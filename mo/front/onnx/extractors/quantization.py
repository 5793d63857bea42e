"""Quantized models. Each integer op becomes its float op between Dequantize and Quantize."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.low_bit import widened_weights
from mo.front.extractors import Value, extractor
from mo.front.onnx.elements import LOW_BIT, LowBitTensor, element_type, widened
from mo.front.onnx.extractors import windows
from mo.front.source import SourceNode
from mo.graph.dims import may_equal
from mo.graph.graph import Port
from mo.graph.types import F32, I32, normalize_axis

_UINT8 = 2


def _laid_along(b: Builder, parameter: Port, x: Port, axis: int) -> Port:
    """A scale or a zero point, shaped to broadcast against x. A vector has an entry for each index of `axis`."""
    if parameter.type.size == 1:
        return b.scalar(parameter)
    if parameter.rank != 1:
        return parameter
    if not may_equal(parameter.shape[0], x.shape[normalize_axis(axis, x.rank)]):
        raise ModelError(f"the scale or zero point {parameter.type} does not fit axis {axis} of {x.type}")
    return b.along_axis(parameter, axis, x.rank)


def dequantized(b: Builder, q: Port, scale: Port | None, zero: Port | None, axis: int = 1) -> Port:
    parameters = scale or b.constant(1, F32), zero or b.constant(0, q.dtype)
    return b.apply(ops.Dequantize(), q, *(_laid_along(b, port, q, axis) for port in parameters))


def quantized(b: Builder, x: Port, scale: Port, zero: Port) -> Port:
    return b.apply(ops.Quantize(), x, b.scalar(b.convert(scale, x.dtype)), b.scalar(zero))


def by_blocks(
    b: Builder, function: Callable[[Port, Port, Port], Port], x: Port, scale: Port, zero: Port, axis: int, block: int
) -> Port:
    """`function(x, scale, zero)`, where one scale and zero point serve `block` neighbours along `axis`."""
    if not block:
        return function(x, _laid_along(b, scale, x, axis), _laid_along(b, zero, x, axis))
    axis = normalize_axis(axis, x.rank)
    size = x.shape[axis]
    if block < 0 or scale.rank != x.rank or not may_equal(scale.shape[axis], (size + block - 1) // block):
        raise ModelError(f"the scales {scale.type} do not fit blocks of {block} on axis {axis} of {x.type}")
    if x.constant and size % block == 0:
        # An axis for the block keeps the scales small, in the form that OpenVINO runs as compressed weights.
        sizes = x.constant.shape
        blocks = b.reshape(x, (*sizes[:axis], -1, block, *sizes[axis + 1 :]))
        scale, zero = (b.unsqueeze(port, [axis + 1]) if port.rank else port for port in (scale, zero))
        return b.reshape(function(blocks, scale, zero), sizes)
    owners = b.range(0, b.size_of(x, axis)) // block
    return function(x, *(b.gather(port, owners, axis) if port.rank else port for port in (scale, zero)))


@extractor("onnx", "QuantizeLinear", "com.microsoft.QuantizeLinear", ignore=["saturate"])
def quantize_linear(
    b: Builder,
    node: SourceNode,
    x: Port,
    scale: Port | LowBitTensor,
    zero: Port | LowBitTensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
) -> Value:
    low_bit = zero.type if isinstance(zero, LowBitTensor) else LOW_BIT.get(output_dtype)
    if low_bit and low_bit.values.dtype == F32:
        raise UnsupportedError(f"quantizing to {low_bit.name} is not supported")
    if zero is None:
        zero = b.constant(0, low_bit.values.dtype if low_bit else element_type(output_dtype or _UINT8))
    dtype = element_type(precision) if precision else widened(scale).dtype
    dtype = dtype if dtype.kind == "f" else F32
    operands = b.convert(x, dtype), b.convert(widened(scale), dtype), widened(zero)
    q = by_blocks(b, lambda *ports: b.apply(ops.Quantize(), *ports), *operands, axis, block_size)
    return LowBitTensor(b.clamp(q, low_bit.values.min(), low_bit.values.max()), low_bit) if low_bit else q


@extractor("onnx", "DequantizeLinear", "com.microsoft.DequantizeLinear")
def dequantize_linear(
    b: Builder,
    node: SourceNode,
    x: Port | LowBitTensor,
    scale: Port | LowBitTensor,
    zero: Port | LowBitTensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Port:
    def real(q: Port, factor: Port, offset: Port) -> Port:
        if q.type.is_integer:
            return b.apply(ops.Dequantize(), q, factor, offset)
        is_centred = offset.constant is not None and not offset.constant.numpy().any()
        return widened_weights(b, q if is_centred else q - offset, factor.dtype) * factor

    offsets = widened(zero or b.constant(0, widened(x).dtype))
    result = by_blocks(b, real, widened(x), widened(scale), offsets, axis, block_size)
    return b.convert(result, element_type(output_dtype)) if output_dtype else result


@extractor("onnx", "DynamicQuantizeLinear")
def dynamic_quantize_linear(b: Builder, node: SourceNode, x: Port) -> list[Port]:
    low, high = b.minimum(b.reduce(ops.ReduceMin, x), 0), b.relu(b.reduce(ops.ReduceMax, x))
    scale = b.select(b.apply(ops.Equal(), low, high), 255, high - low) / 255
    zero = b.convert(b.apply(ops.Round(), b.clamp(-low / scale, 0, 255)), np.uint8)
    return [b.apply(ops.Quantize(), x, scale, zero), scale, zero]


def _whole(b: Builder, x: Port) -> Port:
    return b.convert(b.apply(ops.Round(), x), I32)


@extractor("onnx", "MatMulInteger")
def matmul_integer(
    b: Builder, node: SourceNode, left: Port, right: Port, left_zero: Port | None = None, right_zero: Port | None = None
) -> Port:
    return _whole(b, b.matmul(dequantized(b, left, None, left_zero, -2), dequantized(b, right, None, right_zero, -1)))


@extractor("onnx", "QLinearMatMul")
def quantized_matmul(
    b: Builder,
    node: SourceNode,
    left: Port,
    left_scale: Port,
    left_zero: Port,
    right: Port,
    right_scale: Port,
    right_zero: Port,
    scale: Port,
    zero: Port,
) -> Port:
    first = dequantized(b, left, b.convert(left_scale, F32), left_zero, -2)
    second = dequantized(b, right, b.convert(right_scale, F32), right_zero, -1)
    return quantized(b, b.matmul(first, second), scale, zero)


def _convolved(b: Builder, node: SourceNode, x: Port, weights: Port, bias: Port | None = None) -> Port:
    result: Port = windows.convolution(b, node, x, weights, bias, **windows.convolution.bind_attributes(node, ()))
    return result


@extractor("onnx", "ConvInteger")
def convolution_integer(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    x_zero: Port | None = None,
    weights_zero: Port | None = None,
    **_: Any,
) -> Port:
    operands = dequantized(b, x, None, x_zero), dequantized(b, weights, None, weights_zero, 0)
    return _whole(b, _convolved(b, node, *operands))


@extractor("onnx", "QLinearConv")
def quantized_convolution(
    b: Builder,
    node: SourceNode,
    x: Port,
    x_scale: Port,
    x_zero: Port,
    weights: Port,
    weights_scale: Port,
    weights_zero: Port,
    scale: Port,
    zero: Port,
    bias: Port | None = None,
    **_: Any,
) -> Port:
    operands = dequantized(b, x, x_scale, x_zero), dequantized(b, weights, weights_scale, weights_zero, 0)
    shift = None if bias is None else b.convert(bias, F32) * (x_scale * weights_scale)
    return quantized(b, _convolved(b, node, *operands, shift), scale, zero)
