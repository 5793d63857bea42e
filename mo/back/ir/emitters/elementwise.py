"""Element-wise ops and activations."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.emitting import Emitter, emitter
from mo.back.ir.layer import IrWriter, Layer
from mo.graph.graph import Port

# Ops without attributes, by the op set that introduced them.
_UNARY = {
    1: "Abs Acos Asin Atan Ceiling Cos Cosh Erf Exp Floor Log LogicalNot Negative Sigmoid Sign Sin Sinh Sqrt Tan Tanh",
    4: "Acosh Asinh Atanh HSwish Mish SoftPlus",
    5: "HSigmoid",
    10: "IsFinite IsNaN",
    13: "BitwiseNot",
}
_BROADCASTING = {
    1: "Add Equal FloorMod Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mod Multiply "
    "NotEqual Power Select SquaredDifference Subtract",
    2: "LogicalXor",
    13: "BitwiseAnd BitwiseOr BitwiseXor",
}


def _same_name(kind: str, opset: int, **data: str) -> Emitter:
    return emitter("ir", getattr(ops, kind))(lambda w, op, *inputs: Layer(kind, opset, inputs, **data))


PLAIN = [_same_name(kind, opset) for opset, kinds in _UNARY.items() for kind in kinds.split()]
PLAIN += [
    _same_name(kind, opset, auto_broadcast="numpy") for opset, kinds in _BROADCASTING.items() for kind in kinds.split()
]


@emitter("ir", ops.Greater, ops.GreaterEqual)
def greater(w: IrWriter, op: ops.Comparison, *inputs: Port) -> Layer:
    """On the CPU, OpenVINO's Greater is true of NaN, and its Less is rightly false."""
    if inputs[0].type.is_float:
        return Layer(op.kind.replace("Greater", "Less"), 1, inputs[::-1], auto_broadcast="numpy")
    return Layer(op.kind, 1, inputs, auto_broadcast="numpy")


@emitter("ir", ops.Relu)
def relu(w: IrWriter, op: ops.Relu, *inputs: Port) -> Layer:
    return Layer("ReLU", 1, inputs)


@emitter("ir", ops.PRelu)
def prelu(w: IrWriter, op: ops.PRelu, *inputs: Port) -> Layer:
    return Layer("PReLU", 1, inputs)


@emitter("ir", ops.Divide)
def divide(w: IrWriter, op: ops.Divide, *inputs: Port) -> Layer:
    return Layer("Divide", 1, inputs, auto_broadcast="numpy", m_pythondiv=w.node.output.type.is_float)


@emitter("ir", ops.FloorDivide)
def floor_divide(w: IrWriter, op: ops.FloorDivide, *inputs: Port) -> Layer:
    type = w.node.output.type
    if type.is_float:
        return Layer("Floor", 1, [Layer("Divide", 1, inputs, [type], auto_broadcast="numpy", m_pythondiv=True)])
    return Layer("Divide", 1, inputs, auto_broadcast="numpy", m_pythondiv=True)


@emitter("ir", ops.BitShift)
def bit_shift(w: IrWriter, op: ops.BitShift, *inputs: Port) -> Layer:
    return Layer("BitwiseLeftShift" if op.left else "BitwiseRightShift", 15, inputs, auto_broadcast="numpy")


@emitter("ir", ops.IsInf)
def is_inf(w: IrWriter, op: ops.IsInf, *inputs: Port) -> Layer:
    return Layer("IsInf", 10, inputs, detect_negative=True, detect_positive=True)


@emitter("ir", ops.Convert)
def convert(w: IrWriter, op: ops.Convert, *inputs: Port) -> Layer:
    return Layer("Convert", 1, inputs, destination_type=op.dtype)


@emitter("ir", ops.Round)
def round_(w: IrWriter, op: ops.Round, *inputs: Port) -> Layer:
    return Layer("Round", 5, inputs, mode="half_to_even" if op.half_to_even else "half_away_from_zero")


@emitter("ir", ops.Clamp)
def clamp(w: IrWriter, op: ops.Clamp, *inputs: Port) -> Layer:
    largest = float(np.finfo(np.float32).max)  # The IR's parser does not read "inf".
    return Layer("Clamp", 1, inputs, min=max(op.low, -largest), max=min(op.high, largest))


@emitter("ir", ops.Elu)
def elu(w: IrWriter, op: ops.Elu, *inputs: Port) -> Layer:
    return Layer("Elu", 1, inputs, alpha=op.alpha)


@emitter("ir", ops.Swish)
def swish(w: IrWriter, op: ops.Swish, *inputs: Port) -> Layer:
    beta = [] if op.beta == 1 else [np.array(op.beta, w.node.output.dtype)]
    return Layer("Swish", 4, [*inputs, *beta])


@emitter("ir", ops.Gelu)
def gelu(w: IrWriter, op: ops.Gelu, *inputs: Port) -> Layer:
    return Layer("Gelu", 7, inputs, approximation_mode="TANH") if op.approximate else Layer("Gelu", 2, inputs)


@emitter("ir", ops.Softmax)
def softmax(w: IrWriter, op: ops.Softmax, *inputs: Port) -> Layer:
    return Layer("SoftMax", 1, inputs, axis=op.axis)


@emitter("ir", ops.LogSoftmax)
def log_softmax(w: IrWriter, op: ops.LogSoftmax, *inputs: Port) -> Layer:
    return Layer("LogSoftmax", 5, inputs, axis=op.axis)


@emitter("ir", ops.CustomOp)
def custom(w: IrWriter, op: ops.CustomOp, *inputs: Port) -> Layer:
    return Layer(op.kind, op.opset, inputs, **op.attributes)
