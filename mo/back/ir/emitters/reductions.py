"""Reductions and ranking."""

from __future__ import annotations

from mo import ops
from mo.back.emitting import emitter
from mo.back.ir.layer import Layer, ints
from mo.graph.graph import Node


@emitter(
    "ir", ops.ReduceSum, ops.ReduceProd, ops.ReduceMean, ops.ReduceMax, ops.ReduceMin, ops.ReduceAll, ops.ReduceAny
)
def reduce(op: ops.Reduce, node: Node) -> Layer:
    kind = {"ReduceAll": "ReduceLogicalAnd", "ReduceAny": "ReduceLogicalOr"}.get(op.kind, op.kind)
    return Layer(kind, 1, [*node.inputs, ints(op.axes)], keep_dims=op.keep_dims)


@emitter("ir", ops.CumSum)
def cumsum(op: ops.CumSum, node: Node) -> Layer:
    return Layer("CumSum", 3, [*node.inputs, ints(op.axis)], exclusive=op.exclusive, reverse=op.reverse)


@emitter("ir", ops.TopK, ops.ArgMax)
def top_k(op: ops.TopK | ops.ArgMax, node: Node) -> Layer:
    # Only version 11 promises the order of ties.
    data = {"axis": op.axis, "mode": "max" if op.largest else "min", "sort": "value", "index_element_type": op.dtype}
    if isinstance(op, ops.TopK):
        return Layer("TopK", 11, node.inputs, stable=True, **data)
    (x,) = node.inputs
    return Layer("TopK", 11, [x, ints(1)], [node.output.type.with_dtype(x.dtype), node.output], stable=True, **data)
