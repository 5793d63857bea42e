"""Gathers and scatters."""

from __future__ import annotations

from mo import ops
from mo.back.emitting import emitter
from mo.back.half import table_of
from mo.back.ir.layer import Input, IrWriter, Layer, ints
from mo.graph.graph import Port


def _never_negative(indices: Port) -> bool:
    """The older layers do not count from the end."""
    return indices.constant is not None and bool(indices.constant.numpy().min(initial=0) >= 0)


@emitter("ir", ops.Gather)
def gather(w: IrWriter, op: ops.Gather, x: Port, indices: Port) -> Layer:
    operands: list[Input] = [table_of(x), indices, ints(op.axis)]
    if _never_negative(indices) and not op.batch_dims:
        return Layer("Gather", 1, operands)
    return Layer("Gather", 8, operands, batch_dims=op.batch_dims)


@emitter("ir", ops.GatherND)
def gather_nd(w: IrWriter, op: ops.GatherND, *inputs: Port) -> Layer:
    return Layer("GatherND", 8, inputs, batch_dims=op.batch_dims)


@emitter("ir", ops.GatherElements)
def gather_elements(w: IrWriter, op: ops.GatherElements, *inputs: Port) -> Layer:
    return Layer("GatherElements", 6, inputs, axis=op.axis)


@emitter("ir", ops.ScatterElements)
def scatter_elements(w: IrWriter, op: ops.ScatterElements, *inputs: Port) -> Layer:
    operands: list[Input] = [*inputs, ints(op.axis)]
    if op.reduction == "none" and _never_negative(inputs[1]):
        return Layer("ScatterElementsUpdate", 3, operands)
    return Layer("ScatterElementsUpdate", 12, operands, reduction=op.reduction, use_init_val=True)


@emitter("ir", ops.ScatterND)
def scatter_nd(w: IrWriter, op: ops.ScatterND, *inputs: Port) -> Layer:
    if op.reduction == "none":
        return Layer("ScatterNDUpdate", 4, inputs)
    return Layer("ScatterNDUpdate", 15, inputs, reduction=op.reduction)


@emitter("ir", ops.OneHot)
def one_hot(w: IrWriter, op: ops.OneHot, *inputs: Port) -> Layer:
    return Layer("OneHot", 1, inputs, axis=op.axis)


@emitter("ir", ops.NonZero)
def non_zero(w: IrWriter, op: ops.NonZero, *inputs: Port) -> Layer:
    return Layer("NonZero", 3, inputs, output_type=op.dtype)
