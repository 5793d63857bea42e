"""Gathers and scatters."""

from __future__ import annotations

from mo import ops
from mo.back.emitting import emitter
from mo.back.half import table_of
from mo.back.ir.layer import Input, Layer, ints
from mo.graph.graph import Node, Port


def _never_negative(indices: Port) -> bool:
    """The older layers do not count from the end."""
    return indices.constant is not None and bool(indices.constant.numpy().min(initial=0) >= 0)


@emitter("ir", ops.Gather)
def gather(op: ops.Gather, node: Node) -> Layer:
    x, indices = node.inputs
    inputs: list[Input] = [table_of(x), indices, ints(op.axis)]
    if _never_negative(indices) and not op.batch_dims:
        return Layer("Gather", 1, inputs)
    return Layer("Gather", 8, inputs, batch_dims=op.batch_dims)


@emitter("ir", ops.GatherND)
def gather_nd(op: ops.GatherND, node: Node) -> Layer:
    return Layer("GatherND", 8, node.inputs, batch_dims=op.batch_dims)


@emitter("ir", ops.GatherElements)
def gather_elements(op: ops.GatherElements, node: Node) -> Layer:
    return Layer("GatherElements", 6, node.inputs, axis=op.axis)


@emitter("ir", ops.ScatterElements)
def scatter_elements(op: ops.ScatterElements, node: Node) -> Layer:
    inputs: list[Input] = [*node.inputs, ints(op.axis)]
    if op.reduction == "none" and _never_negative(node.inputs[1]):
        return Layer("ScatterElementsUpdate", 3, inputs)
    return Layer("ScatterElementsUpdate", 12, inputs, reduction=op.reduction, use_init_val=True)


@emitter("ir", ops.ScatterND)
def scatter_nd(op: ops.ScatterND, node: Node) -> Layer:
    if op.reduction == "none":
        return Layer("ScatterNDUpdate", 4, node.inputs)
    return Layer("ScatterNDUpdate", 15, node.inputs, reduction=op.reduction)


@emitter("ir", ops.OneHot)
def one_hot(op: ops.OneHot, node: Node) -> Layer:
    return Layer("OneHot", 1, node.inputs, axis=op.axis)


@emitter("ir", ops.NonZero)
def non_zero(op: ops.NonZero, node: Node) -> Layer:
    return Layer("NonZero", 3, node.inputs, output_type=op.dtype)
