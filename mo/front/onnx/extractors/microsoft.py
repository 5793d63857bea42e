"""The ops of the domain com.microsoft that ONNX Runtime's static quantizer writes."""

from __future__ import annotations

from mo import ops
from mo.builder import Builder
from mo.builder.windows import rounded_up, window_attributes
from mo.errors import ModelError
from mo.front.common import formulas
from mo.front.extractors import extractor
from mo.front.onnx.extractors import activations, windows
from mo.front.onnx.extractors.quantization import dequantized, quantized
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32, Ints


def _requantized(b: Builder, x: Port, scale: Port, zero: Port | None, like: Port) -> Port:
    return quantized(b, x, scale, zero or b.constant(0, like.dtype))


@extractor("onnx", "com.microsoft.QLinearAdd", "com.microsoft.QLinearMul")
def quantized_binary(
    b: Builder,
    node: SourceNode,
    left: Port,
    left_scale: Port,
    left_zero: Port | None,
    right: Port,
    right_scale: Port,
    right_zero: Port | None,
    scale: Port,
    zero: Port | None = None,
) -> Port:
    op = ops.Add() if node.op.endswith("Add") else ops.Multiply()
    result = b.apply(op, dequantized(b, left, left_scale, left_zero), dequantized(b, right, right_scale, right_zero))
    return _requantized(b, result, scale, zero, left)


@extractor("onnx", "com.microsoft.QLinearSigmoid")
def quantized_sigmoid(
    b: Builder, node: SourceNode, x: Port, x_scale: Port, x_zero: Port | None, scale: Port, zero: Port | None = None
) -> Port:
    return _requantized(b, b.apply(ops.Sigmoid(), dequantized(b, x, x_scale, x_zero)), scale, zero, x)


@extractor("onnx", "com.microsoft.QLinearLeakyRelu")
def quantized_leaky_relu(
    b: Builder,
    node: SourceNode,
    x: Port,
    x_scale: Port,
    x_zero: Port | None,
    scale: Port,
    zero: Port | None = None,
    *,
    alpha: float = 0.01,
) -> Port:
    return _requantized(b, formulas.leaky_relu(b, dequantized(b, x, x_scale, x_zero), alpha), scale, zero, x)


@extractor("onnx", "com.microsoft.QLinearSoftmax")
def quantized_softmax(
    b: Builder,
    node: SourceNode,
    x: Port,
    x_scale: Port,
    x_zero: Port | None,
    scale: Port,
    zero: Port | None = None,
    *,
    axis: int = -1,
    opset: int = 13,
) -> Port:
    """Unlike in Softmax, the default axis is the last in every op set."""
    real = dequantized(b, x, x_scale, x_zero)
    result = activations.softmax(b, SourceNode("Softmax", version=opset), real, axis=axis)
    # ONNX Runtime multiplies by the whole number of steps that lie below 1.
    whole_steps = b.apply(ops.Floor(), 1 / scale)
    return _requantized(b, result, 1 / whole_steps, zero, x)


@extractor("onnx", "com.microsoft.QLinearAveragePool")
def quantized_average_pool(
    b: Builder,
    node: SourceNode,
    x: Port,
    x_scale: Port,
    x_zero: Port | None,
    scale: Port,
    zero: Port | None = None,
    *,
    kernel_shape: Ints,
    auto_pad: windows.AutoPad = "NOTSET",
    ceil_mode: bool = False,
    channels_last: bool = False,
    count_include_pad: bool = False,
    pads: Ints = (),
    strides: Ints = (),
) -> Port:
    """Unlike in AveragePool, `count_include_pad` also counts the cells that only rounding up brings into a window."""
    window = windows.window_options(len(kernel_shape), auto_pad, pads, strides, ())
    attributes = window_attributes(len(kernel_shape), window)
    pool = ops.AvgPool(kernel=kernel_shape, count_padding=count_include_pad, **attributes)
    real = dequantized(b, x, x_scale, x_zero)
    result = b.apply(rounded_up(pool) if ceil_mode else pool, b.move_axis(real, -1, 1) if channels_last else real)
    return _requantized(b, b.move_axis(result, 1, -1) if channels_last else result, scale, zero, x)


@extractor("onnx", "com.microsoft.QLinearGlobalAveragePool")
def quantized_global_pool(
    b: Builder,
    node: SourceNode,
    x: Port,
    x_scale: Port,
    x_zero: Port | None,
    scale: Port,
    zero: Port | None = None,
    *,
    channels_last: bool = False,
) -> Port:
    axes = range(1, x.rank - 1) if channels_last else range(2, x.rank)
    result = b.reduce(ops.ReduceMean, dequantized(b, x, x_scale, x_zero), axes, keep_dims=True)
    return _requantized(b, result, scale, zero, x)


@extractor("onnx", "com.microsoft.QLinearWhere")
def quantized_where(
    b: Builder,
    node: SourceNode,
    condition: Port,
    x: Port,
    x_scale: Port,
    x_zero: Port,
    y: Port,
    y_scale: Port,
    y_zero: Port,
    scale: Port,
    zero: Port,
) -> Port:
    chosen = b.select(condition, dequantized(b, x, x_scale, x_zero), dequantized(b, y, y_scale, y_zero))
    return quantized(b, chosen, scale, zero)


@extractor("onnx", "com.microsoft.QLinearConcat")
def quantized_concat(b: Builder, node: SourceNode, scale: Port, zero: Port, *triples: Port, axis: int) -> Port:
    if len(triples) % 3:
        raise ModelError("each part needs a scale and a zero point")
    parts = [dequantized(b, triples[at], triples[at + 1], triples[at + 2]) for at in range(0, len(triples), 3)]
    return quantized(b, b.concat(parts, axis), scale, zero)


@extractor("onnx", "com.microsoft.QGemm")
def quantized_gemm(
    b: Builder,
    node: SourceNode,
    left: Port,
    left_scale: Port,
    left_zero: Port,
    right: Port,
    right_scale: Port,
    right_zero: Port,
    bias: Port | None = None,
    scale: Port | None = None,
    zero: Port | None = None,
    *,
    alpha: float = 1.0,
    transA: bool = False,  # noqa: N803
    transB: bool = False,  # noqa: N803
) -> Port:
    operands = dequantized(b, left, left_scale, left_zero), dequantized(b, right, right_scale, right_zero, 1 - transB)
    result = b.matmul(*operands, transpose_a=transA, transpose_b=transB)
    if bias is not None:
        result = result + b.convert(bias, F32) * (left_scale * right_scale)
    return result * alpha if scale is None else _requantized(b, result * alpha, scale, zero, left)
