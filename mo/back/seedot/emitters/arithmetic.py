"""Element-wise maths, products and reductions."""

from __future__ import annotations

import math

from mo import ops
from mo.back.emitting import emitter
from mo.back.seedot.emitters.movement import padded
from mo.back.seedot.sigmoid import SCALES, cut_off, flat_size, is_accurate, safe_size
from mo.back.seedot.tree import integer, operator
from mo.back.seedot.writer import SeeDotWriter, Variable, shape_of
from mo.errors import UnsupportedError
from mo.graph.graph import Port

_OPERATORS = {"Add": "ADD", "Subtract": "SUB", "Multiply": "ElemWiseMul", "ReduceSum": "ADD", "ReduceMean": "Mean"}


def _real(x: Port) -> Port:
    if not x.type.is_float:
        raise UnsupportedError(f"SeeDot has no {x.dtype.name} arithmetic")
    return x


@emitter("seedot", ops.Add, ops.Subtract, ops.Multiply)
def binary(w: SeeDotWriter, op: ops.Binary, x: Port, y: Port) -> Variable:
    for factor in (x, y) if isinstance(op, ops.Multiply) else ():
        w.check_factor(factor)
    shape, kind = shape_of(w.node.output) or (1,), operator(_OPERATORS[op.kind])
    return w.let("BOp", shape, expr1=w.read(_real(x)), op=kind, expr2=w.read(y), options=None)


@emitter("seedot", ops.Negative)
def negative(w: SeeDotWriter, op: ops.Negative, x: Port) -> Variable:
    value = w.value(_real(x))
    return w.let("UOp", value.shape, op=operator("SUB"), expr=w.read(value))


@emitter("seedot", ops.Relu)
def relu(w: SeeDotWriter, op: ops.Relu, x: Port) -> Variable:
    shape = w.value(x).shape
    shape = (1, *shape) if len(shape) == 3 else shape
    return w.let("Func", shape, op=operator("RELU"), expr=w.read(x, shape))


@emitter("seedot", ops.Sigmoid)
def sigmoid(w: SeeDotWriter, op: ops.Sigmoid, x: Port) -> Variable:
    """Athos has it for vectors, in 32 bits. A Pad of nothing first brings a product down to the plain scale."""
    _check_sigmoid_scale(w.format.scale)
    shape = w.value(x).shape
    value = padded(w, x, shape if len(shape) == 4 else (1, 1, 1, math.prod(shape)), [(0, 0)] * 4)
    if w.format.limit > safe_size(w.format.scale):
        value = _clamped(w, value, flat_size(w.format.scale))
    return w.let("Func", [math.prod(shape)], op=operator("SIGMOID"), expr=w.read(value, [math.prod(shape)]))


def _check_sigmoid_scale(scale: int) -> None:
    if is_accurate(scale):
        return
    good = [other for other in SCALES if is_accurate(other)]
    nearest = [other for other in good if other < scale][-1:] + [other for other in good if other > scale][:1]
    fault = f"is right only between -{cut_off(scale):g} and {cut_off(scale):g}" if scale in SCALES else "has no tables"
    raise UnsupportedError(
        f"this needs Athos's sigmoid, which {fault} at scale {scale}. "
        f"Use --seedot_scale {' or '.join(map(str, nearest))}."
    )


def _clamped(w: SeeDotWriter, x: Variable, size: int) -> Variable:
    """relu(x + size) - relu(x - size) - size, for an x at the plain scale."""

    def combined(name: str, left: Variable, right: Variable) -> Variable:
        return w.let("BOp", x.shape, expr1=w.read(left), op=operator(name), expr2=w.read(right), options=None)

    def rectified(value: Variable) -> Variable:
        return w.let("Func", x.shape, op=operator("RELU"), expr=w.read(value))

    bound = w.number(size)
    above_low = rectified(combined("ADD", x, bound))
    above_high = rectified(combined("SUB", x, bound))
    return combined("SUB", combined("SUB", above_low, above_high), bound)


@emitter("seedot", ops.Convert)
def convert(w: SeeDotWriter, op: ops.Convert, x: Port) -> Variable:
    """All numbers are fixed-point alike, except positions."""
    value = w.value(x)
    if not (op.dtype.kind == "i" and op.dtype.itemsize >= 4 if value.is_position else op.dtype.kind == "f"):
        raise UnsupportedError(f"SeeDot cannot cast this {x.dtype.name} value to {op.dtype.name}")
    return value


@emitter("seedot", ops.MatMul)
def matmul(w: SeeDotWriter, op: ops.MatMul, x: Port, y: Port) -> Variable:
    if op.transpose_a or op.transpose_b or y.rank != 2 or not (x.constant or y.constant):
        raise UnsupportedError("SeeDot multiplies only by one constant matrix, so it has no attention")
    w.check_factor(y if y.constant else x)
    depth, columns = shape_of(_real(y))
    rows = math.prod(shape_of(x)) // depth
    return w.let(
        "BOp", (rows, columns), expr1=w.read(x, (rows, depth)), op=operator("MUL"), expr2=w.read(y), options=None
    )


def _as_rows(x: Port, axes: tuple[int, ...]) -> tuple[int, int]:
    if axes != tuple(range(axes[0], x.rank)):
        raise UnsupportedError("SeeDot reduces only the last axes")
    return math.prod(shape_of(x)[: axes[0]]), math.prod(shape_of(x)[axes[0] :])


@emitter("seedot", ops.ReduceSum, ops.ReduceMean)
def reduce(w: SeeDotWriter, op: ops.Reduce, x: Port) -> Variable:
    shape, kind = _as_rows(_real(x), op.axes), operator(_OPERATORS[op.kind])
    return w.let(
        "Reduce", shape[:1], expr=w.read(x, shape), op=kind, reductionAxesList=[1], keepdims=False, outShape=shape[:1]
    )


@emitter("seedot", ops.ArgMax)
def arg_max(w: SeeDotWriter, op: ops.ArgMax, x: Port) -> Variable:
    if not op.largest:
        raise UnsupportedError("SeeDot finds only the largest value")
    shape = _as_rows(x, (op.axis,))
    value = w.let("ArgMax", shape[:1], expr=w.read(x, shape), dim=integer(1), inShape=shape, outputShape=shape[:1])
    return value._replace(is_position=True)
