"""Reductions and ranking."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.emitting import emitter
from mo.back.onnx.writer import OnnxWriter, Value, ints
from mo.graph.graph import Port


@emitter("onnx", ops.ReduceSum, ops.ReduceProd, ops.ReduceMean, ops.ReduceMax, ops.ReduceMin)
def reduce(w: OnnxWriter, op: ops.Reduce, x: Port) -> Value:
    if isinstance(op, ops.ReduceMean) and x.dtype == np.float32 and x.rank == 4 and op.axes == (2, 3):
        # Runtimes keep a pool in their blocked layout, but not a reduction.
        pooled = w.op("GlobalAveragePool", x)
        return pooled if op.keep_dims else w.op("Flatten", pooled)
    if isinstance(op, ops.ReduceSum) or w.opset >= 18:
        return w.op(op.kind, x, ints(*op.axes), keepdims=op.keep_dims)
    return w.op(op.kind, x, axes=op.axes, keepdims=op.keep_dims)


@emitter("onnx", ops.CumSum)
def cumsum(w: OnnxWriter, op: ops.CumSum, x: Port) -> Value:
    return w.op("CumSum", x, np.array(op.axis, np.int64), exclusive=op.exclusive, reverse=op.reverse)


@emitter("onnx", ops.ArgMax)
def arg_max(w: OnnxWriter, op: ops.ArgMax, x: Port) -> Value:
    return w.indices(w.op("ArgMax" if op.largest else "ArgMin", x, axis=op.axis, keepdims=1), op.dtype)


@emitter("onnx", ops.TopK)
def top_k(w: OnnxWriter, op: ops.TopK, x: Port, k: Port) -> list[Value]:
    count = ints(int(k.constant.numpy())) if k.constant else w.op("Unsqueeze", w.typed(k), ints(0))
    values, positions = w.op_all("TopK", 2, x, count, axis=op.axis, largest=op.largest)
    return [values, w.indices(positions, op.dtype)]
