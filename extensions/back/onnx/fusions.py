"""The fused forms that ONNX runtimes expect: a bias inside its layer, and normalization with its scale and shift."""

from __future__ import annotations

import numpy as np

from mo.plugin import (
    Array,
    BackReplacementPattern,
    Builder,
    Ints,
    Match,
    OnnxWriter,
    Op,
    Port,
    Skip,
    TensorType,
    Value,
    emitter,
    ops,
    p,
)  # fmt: skip

from ...middle.cleanup import keeps_shape


class WithBias(Op):
    """(x, weights, bias): a convolution or a product of matrices, plus a vector along axis 1."""

    layer: Op

    def infer(self, x: TensorType, weights: TensorType, bias: TensorType) -> TensorType:
        result = self.layer.infer(x, weights)
        assert isinstance(result, TensorType)
        return result

    def evaluate(self, x: Array, weights: Array, bias: Array) -> Array:
        return np.asarray(self.layer.evaluate(x, weights) + bias.reshape(-1, *[1] * (x.ndim - 2)))


class AffineMVN(Op):
    """(x, scale, shift), normalized from `axis` on. Scale and shift cover those axes, or else the channels."""

    axis: int
    epsilon: float
    per_channel: bool

    def infer(self, x: TensorType, scale: TensorType, shift: TensorType) -> TensorType:
        return x.plain()

    def evaluate(self, x: Array, scale: Array, shift: Array) -> Array:
        mvn = ops.MVN(axes=tuple(range(self.axis, x.ndim)), epsilon=self.epsilon)
        shape = (-1, *[1] * (x.ndim - 2)) if self.per_channel else scale.shape
        return np.asarray(mvn.evaluate(x) * scale.reshape(shape) + shift.reshape(shape))


@emitter("onnx", WithBias)
def with_bias(w: OnnxWriter, op: WithBias, x: Port, weights: Port, bias: Port) -> Value:
    result: Value = w.emit(op.layer, x, weights, bias)
    return result


@emitter("onnx", AffineMVN)
def affine_mvn(w: OnnxWriter, op: AffineMVN, *inputs: Port) -> Value:
    if op.per_channel:
        return w.op("InstanceNormalization", *inputs, epsilon=float(op.epsilon))
    return w.op("LayerNormalization", *inputs, axis=op.axis, epsilon=float(op.epsilon))


def _spread_over(b: Builder, operand: Port, x: Port, axes: Ints) -> Port | None:
    """A constant that varies along these axes of x alone, in their shape."""
    sizes = x.type.with_shape(x.shape[axis] for axis in axes).static_shape
    if sizes is None or not keeps_shape(x, operand):
        return None
    wide = b.to_rank(operand, x.rank)
    others = [axis for axis in range(x.rank) if axis not in axes]
    if any(wide.shape[axis] != 1 for axis in others):
        return None
    narrow = b.squeeze(wide, others)
    if narrow.shape == sizes:
        return narrow
    return b.constant(np.broadcast_to(narrow.constant.numpy(), sizes)) if narrow.constant else None


class FuseBias(BackReplacementPattern):
    """Convolution(x, w) + bias -> Conv with a bias, and MatMul(x, w) + bias on matrices -> Gemm."""

    stage = "finish"
    _layer = p.op((ops.Convolution, ops.ConvolutionTranspose, ops.MatMul), p.any("x"), p.any("weights"), name="layer")
    pattern = p.op(ops.Add, _layer, p.either(p.const(), p.op(ops.Dequantize, *[p.const()] * 3), name="bias"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.layer.op
        if isinstance(op, ops.MatMul) and not (m.x.rank == m.weights.rank == 2 and m.x.type.is_float):
            return Skip("Gemm takes only matrices of floats")
        if m.bias.constant:
            bias = _spread_over(b, m.bias, m.layer, (1,))
        else:
            q, scale, zero = (_spread_over(b, port, m.layer, (1,)) for port in m.bias.node.inputs)
            bias = b.apply(m.bias.op, q, scale, zero) if q and scale and zero else None
        if bias is None:
            return Skip("the constant is not one value for each channel")
        return b.apply(WithBias(layer=op), m.x, m.weights, bias)


class MVNToNormalization(BackReplacementPattern):
    """MVN over the last axes -> LayerNormalization, or over the spatial ones -> InstanceNormalization."""

    pattern = p.op(ops.MVN, p.any("x"), name="normalized")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("normalized", ops.MVN)
        axis = op.axes[0]
        if not (op.normalize_variance and op.epsilon_inside_sqrt) or op.axes != tuple(range(axis, m.x.rank)):
            return Skip("it is not a standard normalization of the last axes")
        has_layer_norm = self.context.options.opset >= 17
        fits_layer_norm = has_layer_norm and isinstance(m.x.shape[-1], int)
        per_channel = axis == 2 and (m.x.rank > 3 or not fits_layer_norm) and m.x.dtype.itemsize <= 4
        shape = m.x.type.with_shape(m.x.shape[1:2] if per_channel else m.x.shape[axis:]).static_shape
        if shape is None or not (per_channel or has_layer_norm):
            return Skip("the size of its parameters is not fixed, or the op set is older than 17")
        scale, shift = (np.broadcast_to(np.array(value, m.x.dtype), shape) for value in (1, 0))
        return b.apply(AffineMVN(axis=axis, epsilon=op.epsilon, per_channel=per_channel), m.x, scale, shift)


class FuseScaleAndShift(BackReplacementPattern):
    """Normalization(x) * scale + shift -> Normalization(x, scale, shift)."""

    _normalized = p.op(AffineMVN, p.any("x"), p.const("scale"), p.const("shift"), name="normalized")
    pattern = p.op((ops.Multiply, ops.Add), _normalized, p.const("operand"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("normalized", AffineMVN)
        operand = _spread_over(b, m.operand, m.x, (1,) if op.per_channel else tuple(range(op.axis, m.x.rank)))
        if operand is None:
            return Skip("the constant varies along other axes")
        if isinstance(m.root.op, ops.Add):
            return b.apply(op, m.x, m.scale, m.shift + operand)
        return b.apply(op, m.x, m.scale * operand, m.shift * operand)
