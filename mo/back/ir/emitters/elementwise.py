"""Element-wise ops and activations."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.emitting import Emitter, emitter
from mo.back.ir.layer import Layer
from mo.graph.graph import Node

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
    return emitter("ir", getattr(ops, kind))(lambda op, node: Layer(kind, opset, node.inputs, **data))


PLAIN = [_same_name(kind, opset) for opset, kinds in _UNARY.items() for kind in kinds.split()]
PLAIN += [
    _same_name(kind, opset, auto_broadcast="numpy") for opset, kinds in _BROADCASTING.items() for kind in kinds.split()
]


@emitter("ir", ops.Greater, ops.GreaterEqual)
def greater(op: ops.Comparison, node: Node) -> Layer:
    """On the CPU, OpenVINO's Greater is true of NaN, and its Less is rightly false."""
    if node.inputs[0].type.is_float:
        return Layer(op.kind.replace("Greater", "Less"), 1, node.inputs[::-1], auto_broadcast="numpy")
    return Layer(op.kind, 1, node.inputs, auto_broadcast="numpy")


@emitter("ir", ops.Relu)
def relu(op: ops.Relu, node: Node) -> Layer:
    return Layer("ReLU", 1, node.inputs)


@emitter("ir", ops.PRelu)
def prelu(op: ops.PRelu, node: Node) -> Layer:
    return Layer("PReLU", 1, node.inputs)


@emitter("ir", ops.Divide)
def divide(op: ops.Divide, node: Node) -> Layer:
    return Layer("Divide", 1, node.inputs, auto_broadcast="numpy", m_pythondiv=node.output.type.is_float)


@emitter("ir", ops.FloorDivide)
def floor_divide(op: ops.FloorDivide, node: Node) -> Layer:
    type = node.output.type
    if type.is_float:
        return Layer("Floor", 1, [Layer("Divide", 1, node.inputs, [type], auto_broadcast="numpy", m_pythondiv=True)])
    return Layer("Divide", 1, node.inputs, auto_broadcast="numpy", m_pythondiv=True)


@emitter("ir", ops.BitShift)
def bit_shift(op: ops.BitShift, node: Node) -> Layer:
    return Layer("BitwiseLeftShift" if op.left else "BitwiseRightShift", 15, node.inputs, auto_broadcast="numpy")


@emitter("ir", ops.IsInf)
def is_inf(op: ops.IsInf, node: Node) -> Layer:
    return Layer("IsInf", 10, node.inputs, detect_negative=True, detect_positive=True)


@emitter("ir", ops.Convert)
def convert(op: ops.Convert, node: Node) -> Layer:
    return Layer("Convert", 1, node.inputs, destination_type=op.dtype)


@emitter("ir", ops.Round)
def round_(op: ops.Round, node: Node) -> Layer:
    return Layer("Round", 5, node.inputs, mode="half_to_even" if op.half_to_even else "half_away_from_zero")


@emitter("ir", ops.Clamp)
def clamp(op: ops.Clamp, node: Node) -> Layer:
    largest = float(np.finfo(np.float32).max)  # The IR's parser does not read "inf".
    return Layer("Clamp", 1, node.inputs, min=max(op.low, -largest), max=min(op.high, largest))


@emitter("ir", ops.Elu)
def elu(op: ops.Elu, node: Node) -> Layer:
    return Layer("Elu", 1, node.inputs, alpha=op.alpha)


@emitter("ir", ops.Swish)
def swish(op: ops.Swish, node: Node) -> Layer:
    return Layer("Swish", 4, [*node.inputs, *[np.array(op.beta, node.output.dtype)] * (op.beta != 1)])


@emitter("ir", ops.Gelu)
def gelu(op: ops.Gelu, node: Node) -> Layer:
    return Layer("Gelu", 7, node.inputs, approximation_mode="TANH") if op.approximate else Layer("Gelu", 2, node.inputs)


@emitter("ir", ops.Softmax)
def softmax(op: ops.Softmax, node: Node) -> Layer:
    return Layer("SoftMax", 1, node.inputs, axis=op.axis)


@emitter("ir", ops.LogSoftmax)
def log_softmax(op: ops.LogSoftmax, node: Node) -> Layer:
    return Layer("LogSoftmax", 5, node.inputs, axis=op.axis)


@emitter("ir", ops.CustomOp)
def custom(op: ops.CustomOp, node: Node) -> Layer:
    return Layer(op.kind, op.opset, node.inputs, **op.attributes)
