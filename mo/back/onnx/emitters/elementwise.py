"""Element-wise ops and activations."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.emitting import Emitter, emitter
from mo.back.onnx.writer import OnnxWriter, Value
from mo.graph.graph import Port

_SAME = "Abs Acos Acosh Add Asin Asinh Atan Atanh Cos Cosh Equal Erf Exp Floor Greater IsInf IsNaN Less Log Relu"
_SAME += " Round Sigmoid Sign Sin Sinh Sqrt Tan Tanh"
_RENAMED = {
    "Ceiling": "Ceil", "Divide": "Div", "FloorMod": "Mod", "GreaterEqual": "GreaterOrEqual", "LessEqual": "LessOrEqual",
    "LogicalAnd": "And", "LogicalNot": "Not", "LogicalOr": "Or", "LogicalXor": "Xor", "Maximum": "Max",
    "Minimum": "Min", "Multiply": "Mul", "Negative": "Neg", "Select": "Where", "SoftPlus": "Softplus",
    "Subtract": "Sub",
}  # fmt: skip
_NEWER = {"HSwish": ("HardSwish", 14), "Mish": ("Mish", 18)}
_NEWER |= {f"Bitwise{name}": (f"Bitwise{name}", 18) for name in ("And", "Or", "Xor", "Not")}


def _plain(ours: str, theirs: str, opset: int = 0) -> Emitter:
    def emit(w: OnnxWriter, op: ops.Op, *inputs: Port) -> Value:
        w.require_opset(opset, theirs)
        return w.op(theirs, *inputs)

    return emitter("onnx", getattr(ops, ours))(emit)


PLAIN = [_plain(ours, theirs) for ours, theirs in ({kind: kind for kind in _SAME.split()} | _RENAMED).items()]
PLAIN += [_plain(ours, *theirs) for ours, theirs in _NEWER.items()]


@emitter("onnx", ops.PRelu)
def prelu(w: OnnxWriter, op: ops.PRelu, x: Port, slope: Port) -> Value:
    if slope.constant and slope.constant.size == 1:
        return w.op("LeakyRelu", x, alpha=float(slope.constant.numpy().item()))
    return w.op("PRelu", x, slope)


@emitter("onnx", ops.Power)
def power(w: OnnxWriter, op: ops.Power, x: Port, y: Port) -> Value:
    if not x.type.is_float:
        w.require_opset(12, "a power of integers")
    return w.op("Pow", x, y)


@emitter("onnx", ops.Mod)
def mod(w: OnnxWriter, op: ops.Mod, x: Port, y: Port) -> Value:
    return w.op("Mod", x, y, fmod=1)


@emitter("onnx", ops.Convert)
def convert(w: OnnxWriter, op: ops.Convert, x: Port) -> Value:
    return w.op("Cast", x, to=op.dtype)


@emitter("onnx", ops.NotEqual)
def not_equal(w: OnnxWriter, op: ops.NotEqual, x: Port, y: Port) -> Value:
    if y.constant and not y.rank and not y.constant.numpy():
        return w.op("Cast", x, to=np.dtype(bool))
    return w.op("Not", w.op("Equal", x, y))


@emitter("onnx", ops.Clamp)
def clamp(w: OnnxWriter, op: ops.Clamp, x: Port) -> Value:
    with np.errstate(over="ignore"):
        return w.op("Clip", x, np.array(op.low, x.dtype), np.array(op.high, x.dtype))


@emitter("onnx", ops.Elu)
def elu(w: OnnxWriter, op: ops.Elu, x: Port) -> Value:
    return w.op("Elu", x, alpha=float(op.alpha))


@emitter("onnx", ops.HSigmoid)
def hard_sigmoid(w: OnnxWriter, op: ops.HSigmoid, x: Port) -> Value:
    # OpenCV 5 miscomputes a gate behind it if beta is given, even as its default of 0.5.
    return w.op("HardSigmoid", x, alpha=1 / 6)


@emitter("onnx", ops.Gelu)
def gelu(w: OnnxWriter, op: ops.Gelu, x: Port) -> Value:
    w.require_opset(20, "Gelu")
    return w.op("Gelu", x, approximate="tanh" if op.approximate else "none")


@emitter("onnx", ops.Softmax, ops.LogSoftmax)
def softmax(w: OnnxWriter, op: ops.Softmax | ops.LogSoftmax, x: Port) -> Value:
    if w.opset < 13 and op.axis != x.rank - 1:
        w.require_opset(13, f"{op.kind} on an inner axis")
    return w.op(op.kind, x, axis=op.axis)
