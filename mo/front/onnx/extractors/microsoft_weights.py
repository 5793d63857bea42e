"""The ops of ONNX Runtime that keep quantized weights between float tensors."""

from __future__ import annotations

from typing import Literal

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.extractors import extractor
from mo.front.onnx.axes import from_start
from mo.front.onnx.elements import LowBitTensor, widened
from mo.front.onnx.extractors import recurrent
from mo.front.onnx.extractors.quantization import by_blocks, dequantized, dynamic_quantize_linear
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.low_bit import PackedTensor, integer_type
from mo.graph.types import F32, I64, normalize_axis


def _unpacked(b: Builder, packed: Port, rows: list[int], bits: int) -> Port:
    """Bytes as [*rows, values]."""
    if packed.constant is None or packed.dtype != np.uint8:
        raise UnsupportedError(f"packed values must be constant bytes, but are {packed.type}")
    flat = b.reshape(packed, [-1]).constant
    assert flat is not None
    values = flat if bits == 8 else PackedTensor(flat, integer_type(bits, signed=False), [flat.size * 8 // bits])
    return b.reshape(b.constant(values), [*rows, -1])


@extractor("onnx", "com.microsoft.MatMulNBits", ignore=["accuracy_level"])
def matmul_n_bits(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    scales: Port,
    zeros: Port | None = None,
    groups: Port | None = None,
    bias: Port | None = None,
    *,
    K: int,  # noqa: N803
    N: int,  # noqa: N803
    bits: Literal[2, 4, 8] = 4,
    block_size: int,
    weight_prepacked: Literal[0] = 0,
) -> Port:
    def real(codes: Port, scale: Port, zero: Port) -> Port:
        if zero.type.is_float:
            return (b.apply(ops.Dequantize(), codes, b.constant(1, zero.dtype), np.uint8(0)) - zero) * scale
        return b.apply(ops.Dequantize(), codes, scale, zero)

    if groups is not None:
        raise UnsupportedError("MatMulNBits with g_idx is not supported")
    scales = b.reshape(scales, [N, -1])
    if zeros is None:
        zeros = b.constant(1 << bits - 1, np.uint8)
    elif zeros.type.is_float:
        zeros = b.reshape(zeros, b.shape_of(scales))
    else:
        zeros = b.slice(_unpacked(b, zeros, [N], bits), [1], [0], b.shape_of(scales, [1]))
    codes = _unpacked(b, weights, [N], bits)
    codes = codes if codes.shape[1] == K else b.slice(codes, [1], [0], [K])
    matrix = by_blocks(b, real, codes, scales, zeros, 1, block_size)
    return b.add_bias(b.matmul(x, matrix, transpose_b=True), bias, -1)


@extractor("onnx", "com.microsoft.GatherBlockQuantized")
def gather_block_quantized(
    b: Builder,
    node: SourceNode,
    table: Port | LowBitTensor,
    indices: Port,
    scales: Port,
    zeros: Port | LowBitTensor | None = None,
    *,
    bits: Literal[2, 4, 8] = 4,
    block_size: int = 128,
    gather_axis: int = 0,
    quantize_axis: int = 1,
) -> Port:
    """Only the gathered rows become floats. An index out of range gives zeros."""
    codes, zero = widened(table), widened(zeros) if zeros else None
    if not codes.type.is_integer:
        raise UnsupportedError("GatherBlockQuantized of 8-bit or 4-bit floats is not supported")
    axis, blocked = (normalize_axis(given, codes.rank) for given in (gather_axis, quantize_axis))
    if isinstance(table, Port):
        if blocked != codes.rank - 1 and bits < 8:
            raise UnsupportedError("packed bytes must be quantized along their last axis")
        rows = [codes.type.fixed(at) for at in range(codes.rank - 1)]
        codes = _unpacked(b, codes, rows, bits)
        zero = zero and b.slice(_unpacked(b, zero, rows, bits), [-1], [0], b.shape_of(scales, [-1]))
    default = 1 << bits - 1 if isinstance(table, Port) else 0
    size, indices = b.size_of(codes, axis), b.convert(indices, I64)
    wanted = from_start(b, indices, size)
    within = b.minimum(b.relu(wanted), size - 1)
    if block_size < 1:
        raise ModelError(f"block_size is {block_size}")
    owners, block = (within // block_size, 0) if axis == blocked else (within, block_size)
    scale = b.gather(scales, owners, axis)
    zero = b.gather(zero, owners, axis) if zero else b.constant(default, codes.dtype)

    def real(code: Port, factor: Port, offset: Port) -> Port:
        return (b.convert(code, factor.dtype) - b.convert(offset, factor.dtype)) * factor

    picked = b.gather(codes, within, axis)
    moved = blocked if blocked < axis else blocked + indices.rank - 1
    result = by_blocks(b, real, picked, scale, zero, moved, block) if block else real(picked, scale, zero)
    trailing = range(indices.rank, indices.rank + codes.rank - axis - 1)
    return b.select(b.unsqueeze(b.apply(ops.Equal(), wanted, within), trailing), result, 0)


@extractor("onnx", "com.microsoft.MatMulIntegerToFloat")
def matmul_to_float(
    b: Builder,
    node: SourceNode,
    left: Port,
    right: Port,
    left_scale: Port,
    right_scale: Port,
    left_zero: Port | None = None,
    right_zero: Port | None = None,
    bias: Port | None = None,
) -> Port:
    """The scales come last: ONNX Runtime's optimizer puts any factor of the product there."""
    product = b.matmul(dequantized(b, left, None, left_zero, -2), dequantized(b, right, None, right_zero, -1))
    factor = b.convert(left_scale, F32) * b.convert(right_scale, F32)
    return b.add_bias(b.convert(product * factor, left_scale.dtype), bias, -1)


@extractor("onnx", "com.microsoft.DynamicQuantizeMatMul")
def dynamic_matmul(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    scale: Port,
    zero: Port | None = None,
    bias: Port | None = None,
) -> Port:
    codes, x_scale, x_zero = dynamic_quantize_linear(b, node, x)
    result: Port = matmul_to_float(b, node, codes, weights, x_scale, scale, x_zero, zero, bias)
    return result


def _gate_weights(b: Builder, codes: Port, scale: Port, zero: Port) -> Port:
    """[directions, inputs, gates] of integers -> [directions, gates, inputs] of floats"""
    if codes.rank != 3 or scale.rank not in (1, 2) or zero.rank not in (1, 2):
        raise ModelError(f"the scale {scale.type} and the zero point {zero.type} do not fit {codes.type}")
    scale, zero = (b.reshape(port, [0, 1, -1], special_zero=True) for port in (scale, zero))
    return b.transpose((b.convert(codes, F32) - b.convert(zero, F32)) * scale, (0, 2, 1))


@extractor("onnx", "com.microsoft.DynamicQuantizeLSTM")
def dynamic_lstm(
    b: Builder,
    node: SourceNode,
    x: Port,
    w: Port,
    r: Port,
    biases: Port | None,
    lengths: Port | None,
    hidden: Port | None,
    cell: Port | None,
    peepholes: Port | None,
    w_scale: Port,
    w_zero: Port,
    r_scale: Port,
    r_zero: Port,
    **_: object,
) -> list[Port]:
    """A float LSTM of the rounded input. ONNX Runtime also rounds each hidden state, which a sequence op cannot."""
    x = dequantized(b, *dynamic_quantize_linear(b, node, x))
    weights = _gate_weights(b, w, w_scale, w_zero), _gate_weights(b, r, r_scale, r_zero)
    attributes = recurrent.layer.bind_attributes(node, ())
    results: list[Port] = recurrent.layer(
        b, SourceNode("LSTM"), x, *weights, biases, lengths, hidden, cell, peepholes, **attributes
    )
    return results
