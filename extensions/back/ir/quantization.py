"""Quantization in the forms that OpenVINO runs with integer kernels."""

from __future__ import annotations

import numpy as np

from mo.plugin import BackReplacementPattern, Builder, IrWriter, Layer, Match, Packed, Port, Skip, emitter, ops, p

_CONVOLUTIONS = (ops.Convolution, ops.ConvolutionTranspose)


def _limits(b: Builder, scale: Port, zero_point: Port) -> tuple[int, Port, Port]:
    """The number of levels, and the real values of the lowest and the highest."""
    info, zero = np.iinfo(zero_point.dtype), b.convert(zero_point, scale.dtype)
    return info.max - info.min + 1, (info.min - zero) * scale, (info.max - zero) * scale


def _is_fake_quantizable(scale: Port, zero_point: Port) -> bool:
    positive = scale.constant is not None and bool((scale.constant.numpy() > 0).all())
    # Across 65,536 levels, FakeQuantize's own rounding would move a few values in a thousand to the next one.
    is_byte = zero_point.dtype.itemsize == 1
    return positive and is_byte and zero_point.constant is not None and scale.dtype.itemsize > 2


class QuantizePairToFakeQuantize(BackReplacementPattern):
    """Dequantize(Quantize(x)) -> FakeQuantize(x)."""

    pattern = p.op(
        ops.Dequantize,
        p.op(ops.Quantize, p.any("x"), p.const("scale"), p.const("zero"), shared=True),
        p.const("out_scale"),
        p.const("out_zero"),
    )

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if not _is_fake_quantizable(m.scale, m.zero) or m.out_scale.dtype != m.x.dtype:
            return Skip("the scale is not a positive float32, or the integers are wide")
        levels, low, high = _limits(b, m.scale, m.zero)
        return b.apply(ops.FakeQuantize(levels=levels), m.x, low, high, *_limits(b, m.out_scale, m.out_zero)[1:])


def _feeds_integer_convolution(port: Port) -> bool:
    for node in port.readers:
        if isinstance(node.op, ops.Transpose | ops.Reshaping | ops.Pad) and len(node.output.uses) == 1:
            node = node.output.readers[0]
        if isinstance(node.op, _CONVOLUTIONS) and isinstance(node.inputs[1].op, ops.Dequantize):
            return True
    return False


class IntegerInputToFakeQuantize(BackReplacementPattern):
    """Dequantize(input) -> FakeQuantize(input as floats), in front of a quantized convolution.

    With bfloat16 as its default precision, OpenVINO finds no kernel for a convolution of signed bytes.
    """

    pattern = p.op(ops.Dequantize, p.op(ops.Parameter, name="q", shared=True), p.const("scale"), p.const("zero"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if m.q.dtype.itemsize > 1 or not _is_fake_quantizable(m.scale, m.zero) or m.scale.type.size != 1:
            return Skip("the input is not bytes with one positive float32 scale")
        if not _feeds_integer_convolution(m.root.output):
            return Skip("no quantized convolution reads it")
        info, (levels, low, high) = np.iinfo(m.q.dtype), _limits(b, m.scale, m.zero)
        return b.elementwise(
            ops.FakeQuantize(levels=levels), b.convert(m.q, m.scale.dtype), info.min, info.max, low, high
        )


class SignWeights(BackReplacementPattern):
    """A convolution's uint8 weights -> int8 without a zero point, as OpenVINO's integer kernels need them."""

    pattern = p.op(ops.Dequantize, *p.consts("q", "scale", "zero"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if m.q.dtype != np.uint8 or not any(isinstance(node.op, _CONVOLUTIONS) for node in m.root.output.readers):
            return Skip("they are not the uint8 weights of a convolution")
        centred = b.convert(m.q, np.int16) - b.convert(m.zero, np.int16)
        if not np.array_equal(values := b.known(centred, "the weights"), values.astype(np.int8)):
            return Skip("less their zero point, they do not fit int8")
        return b.apply(m.root.op, b.convert(centred, np.int8), m.scale, np.int8(0))


class LowerQuantize(BackReplacementPattern):
    """Quantize(x) -> Convert(FakeQuantize(x)), or its formula where the scale is not constant or the result is wide."""

    stage = "legalize"
    pattern = p.op(ops.Quantize, p.any("x"), p.any("scale"), p.any("zero"), name="quantized")

    def rewrite(self, b: Builder, m: Match) -> Port:
        info = np.iinfo(m.zero.dtype)
        if _is_fake_quantizable(m.scale, m.zero):
            levels, low, high = _limits(b, m.scale, m.zero)
            steps = b.elementwise(ops.FakeQuantize(levels=levels), m.x, low, high, info.min, info.max)
        else:
            rounded = b.apply(ops.Round(half_to_even=m.op("quantized", ops.Quantize).half_to_even), m.x / m.scale)
            steps = b.clamp(b.convert(rounded, np.float32) + b.convert(m.zero, np.float32), info.min, info.max)
        return b.convert(steps, m.zero.dtype)


@emitter("ir", ops.Dequantize)
def dequantize(w: IrWriter, op: ops.Dequantize, q: Port, scale: Port, zero: Port) -> Layer:
    x = Layer("Convert", 1, [Packed(q)], [q.type.with_dtype(scale.dtype)], destination_type=scale.dtype)
    if zero.constant is None or zero.constant.numpy().any():
        offset = Layer("Convert", 1, [Packed(zero)], [zero.type.with_dtype(scale.dtype)], destination_type=scale.dtype)
        x = Layer("Subtract", 1, [x, offset], [w.node.output.type], auto_broadcast="numpy")
    return Layer("Multiply", 1, [x, scale], auto_broadcast="numpy")


@emitter("ir", ops.Unpack)
def unpack(w: IrWriter, op: ops.Unpack, x: Port) -> Layer:
    return Layer("Convert", 1, [Packed(x)], destination_type=op.dtype)


@emitter("ir", ops.FakeQuantize)
def fake_quantize(w: IrWriter, op: ops.FakeQuantize, *inputs: Port) -> Layer:
    return Layer("FakeQuantize", 1, inputs, levels=op.levels, auto_broadcast="numpy")
