"""Quantization as QuantizeLinear and DequantizeLinear, with the source's scales and zero points."""

from __future__ import annotations

import numpy as np

from mo.plugin import Array, BackReplacementPattern, Builder, Match, OnnxWriter, Port, Skip, Value, emitter, ops, p

from .. import formulas
from .weights import zero_like


def _varying_axes(*parameters: Port) -> set[int]:
    """Counted from the end, as broadcasting does."""
    return {axis for port in parameters for axis, size in enumerate(port.shape, -port.rank) if size != 1}


def _is_standard(x: Port, scale: Port, zero: Port, opset: int, *, quantizing: bool) -> bool:
    is_bias = zero.dtype == np.int32 and not quantizing and zero.constant and not zero.constant.numpy().any()
    if scale.dtype != np.float32 or not (zero.dtype.itemsize <= 1 + (opset >= 21) or is_bias):
        return False
    axes = _varying_axes(scale, zero)
    if not axes:
        return max(scale.rank, zero.rank) == 0 or max(scale.rank, zero.rank) <= x.rank
    if opset < 13:
        return False
    size = max(port.type.size if isinstance(port.type.size, int) else 0 for port in (scale, zero))
    return len(axes) == 1 and max(scale.rank, zero.rank) <= x.rank and x.shape[axes.pop()] == size


def _vector(w: OnnxWriter, port: Port, shape: tuple[int, ...]) -> Port | Value | Array:
    if port.constant:
        values = port.constant.numpy()
        return np.ascontiguousarray(np.broadcast_to(values.ravel(), shape)) if shape else values.reshape(())
    if port.shape == shape:
        return port
    flat = w.op("Reshape", port, np.array([-1] * len(shape), np.int64))
    return flat if port.type.size == np.prod(shape) else w.op("Expand", flat, np.array(shape, np.int64))


@emitter("onnx", ops.Quantize, ops.Dequantize)
def linear(w: OnnxWriter, op: ops.Quantize | ops.Dequantize, x: Port, scale: Port, zero: Port) -> Value:
    is_packed = w.can_pack(x)
    if not _is_standard(x, scale, zero, w.opset, quantizing=isinstance(op, ops.Quantize)):
        # Spelled out here, since a pass would fold the integer weights into floats.
        difference = w.op("Sub", w.op("Cast", w.packed(x) if is_packed else x, to=np.dtype(np.int64)), w.typed(zero))
        return w.op("Mul", w.op("Cast", difference, to=scale.dtype), scale)
    axis = next((axis + x.rank for axis in _varying_axes(scale, zero)), None)
    shape = () if axis is None else x.type.with_shape([x.shape[axis]]).static_shape or ()
    scales, zeros = _vector(w, scale, shape), _vector(w, zero, shape)
    if is_packed and isinstance(zeros, np.ndarray) and (narrow := zero_like(zeros, x)):
        return w.op("DequantizeLinear", w.packed(x), scales, w.packed(narrow), axis=axis)
    if x.constant and x.dtype == np.int8 and isinstance(zeros, np.ndarray):
        # With session.x64quantprecision, ONNX Runtime makes int8 weights and their zero point unsigned, once for each
        # node that reads the result, and fails on a name that it has met before.
        return w.per_reader(lambda: w.op("DequantizeLinear", w.alias(x), scales, w.copy(zeros), axis=axis))
    return w.op(f"{op.kind}Linear", x, scales, zeros, axis=axis)


class ExpandQuantize(BackReplacementPattern):
    """Quantize to a type, or along axes, that QuantizeLinear does not take -> its formula."""

    stage = "legalize"
    pattern = p.op(ops.Quantize, p.any("x"), p.any("scale"), p.any("zero"), name="quantized")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if _is_standard(m.x, m.scale, m.zero, self.context.options.opset, quantizing=True):
            return Skip("QuantizeLinear does this")
        return formulas.quantize(b, m.op("quantized", ops.Quantize), m.x, m.scale, m.zero)


class FakeQuantizeToPair(BackReplacementPattern):
    """FakeQuantize(x) -> Dequantize(Quantize(x)) where its levels fit a byte and take in zero; else its formula."""

    pattern = p.op(ops.FakeQuantize, name="snapped")

    def rewrite(self, b: Builder, m: Match) -> Port:
        op, (x, low, high, out_low, out_high) = m.op("snapped", ops.FakeQuantize), m.root.inputs
        before, after = (
            formulas.scale_and_zero(low, high, op.levels),
            formulas.scale_and_zero(out_low, out_high, op.levels),
        )
        if before is None or after is None or op.levels > 256:
            return formulas.fake_quantize(b, op, *m.root.inputs)
        steps = b.apply(ops.Quantize(), x if op.levels == 256 else b.minimum(x, high), *before)
        return b.apply(ops.Dequantize(), steps, *after)


class KeepBothRoundings(BackReplacementPattern):
    """Quantize(Dequantize(Quantize(x))) -> the same with a Clamp to the last one's range in front of it, or ONNX
    Runtime rounds once, to levels that neither has."""

    stage = "finish"
    _first = p.op(ops.Quantize, p.any(), *p.consts("first_scale", "first_zero"), shared=True)
    _real = p.op(ops.Dequantize, _first, ..., name="real", shared=True)
    pattern = p.op(ops.Quantize, _real, *p.consts("scale", "zero"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        first_scale, first_zero, scale, zero = (
            b.known(port, "a quantization's parameter") for port in (m.first_scale, m.first_zero, m.scale, m.zero)
        )
        if max(first_scale.size, first_zero.size, scale.size, zero.size) > 1 or first_zero.dtype != zero.dtype:
            return Skip("ONNX Runtime merges only pairs of one type, each with one scale")
        if first_scale == scale and first_zero == zero:
            return Skip("both have the same levels")
        limits = np.iinfo(zero.dtype)
        low, high = sorted((limit - zero.item()) * scale.item() for limit in (limits.min, limits.max))
        return b.apply(m.root.op, b.clamp(m.real, low, high), m.scale, m.zero)
