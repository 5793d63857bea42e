"""Reshape. ONNX cannot work a -1 out if another size is 0, so an empty batch needs that size spelled out."""

from __future__ import annotations

import math

import numpy as np

from mo import ops
from mo.back.emitting import emitter
from mo.back.onnx.writer import Input, OnnxWriter, Value, ints
from mo.graph.dims import never_negative
from mo.graph.graph import Port


@emitter("onnx", ops.Reshape)
def reshape(w: OnnxWriter, op: ops.Reshape, x: Port, shape: Port) -> Value:
    known = shape.type.known
    has_zero = known is not None and 0 in known
    if has_zero and not op.special_zero:
        w.require_opset(14, "a Reshape to an empty tensor")
    literal = not op.special_zero and w.opset >= 14 and (known is None or has_zero)
    allowzero = 1 if literal else None
    axis = _axis_at_risk(x, shape, w.node.output)
    if axis is None:
        return w.op("Reshape", x, w.typed(shape), allowzero=allowzero)
    size = w.node.output.shape[axis]
    if isinstance(size, int) and known is not None:
        return w.op("Reshape", x, np.where(known == -1, size, known).astype(np.int64), allowzero=allowzero)
    if op.special_zero and known is not None and known.tolist() == [0, -1]:
        return w.op("Flatten", x)
    if w.keeps_source_ops:
        return w.op("Reshape", x, w.typed(shape), allowzero=allowzero)
    entry = ints(size) if isinstance(size, int) else _size_behind_batch(w, x, w.node.output, axis)
    sizes = w.typed(shape) if entry is None else w.op("ScatterElements", w.typed(shape), ints(axis), entry)
    return w.op("Reshape", x, sizes, allowzero=allowzero)


def _axis_at_risk(x: Port, shape: Port, result: Port) -> int | None:
    """Where the -1 is, if another size may be 0."""
    if x.type.dims is None or result.type.dims is None or -1 not in (entries := shape.type.entries()):
        return None
    axis = entries.index(-1)
    others = (*result.shape[:axis], *result.shape[axis + 1 :])
    # A size of 0 cannot be spelled out, since it means "as before".
    if result.shape[axis] == 0 or all(never_negative(size - 1) for size in others):
        return None
    return axis


def _size_behind_batch(w: OnnxWriter, x: Port, result: Port, axis: int) -> Input:
    """The size of `axis`, from the axes of x that the result does not keep. None unless it keeps the first."""
    merged, divisors = list(range(x.rank)), []
    for size in (*result.shape[:axis], *result.shape[axis + 1 :]):
        kept = next((at for at in merged if x.shape[at] == size), None)
        if kept is not None:
            merged.remove(kept)
        elif isinstance(size, int) and size:
            divisors.append(size)
        else:
            return None
    if 0 in merged:
        return None
    count = w.op("ReduceProd", w.op("Gather", w.op("Shape", x), ints(*merged)))
    if divisors:
        count = w.op("Div", count, ints(math.prod(divisors)))
    return w.op("Where", w.op("Greater", count, ints(0)), count, ints(-1))
