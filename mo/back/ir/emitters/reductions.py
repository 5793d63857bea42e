"""Reductions and ranking."""

from __future__ import annotations

from mo import ops
from mo.back.emitting import emitter
from mo.back.ir.layer import IrWriter, Layer, ints
from mo.graph.graph import Port


@emitter(
    "ir", ops.ReduceSum, ops.ReduceProd, ops.ReduceMean, ops.ReduceMax, ops.ReduceMin, ops.ReduceAll, ops.ReduceAny
)
def reduce(w: IrWriter, op: ops.Reduce, *inputs: Port) -> Layer:
    kind = {"ReduceAll": "ReduceLogicalAnd", "ReduceAny": "ReduceLogicalOr"}.get(op.kind, op.kind)
    return Layer(kind, 1, [*inputs, ints(op.axes)], keep_dims=op.keep_dims)


@emitter("ir", ops.CumSum)
def cumsum(w: IrWriter, op: ops.CumSum, *inputs: Port) -> Layer:
    return Layer("CumSum", 3, [*inputs, ints(op.axis)], exclusive=op.exclusive, reverse=op.reverse)


@emitter("ir", ops.TopK, ops.ArgMax)
def top_k(w: IrWriter, op: ops.TopK | ops.ArgMax, *inputs: Port) -> Layer:
    # Only version 11 promises the order of ties.
    data = {"axis": op.axis, "mode": "max" if op.largest else "min", "sort": "value", "index_element_type": op.dtype}
    if isinstance(op, ops.TopK):
        return Layer("TopK", 11, inputs, stable=True, **data)
    (x,) = inputs
    return Layer("TopK", 11, [x, ints(1)], [w.node.output.type.with_dtype(x.dtype), w.node.output], stable=True, **data)
