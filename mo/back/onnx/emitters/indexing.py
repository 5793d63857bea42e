"""Gathers and scatters."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.emitting import emitter
from mo.back.half import table_of
from mo.back.onnx.writer import Input, OnnxWriter, Value
from mo.graph.graph import Port

# ONNX's name for each reduction, and the op set that introduced it.
_REDUCTIONS = {"none": (None, 0), "sum": ("add", 16), "prod": ("mul", 16), "min": ("min", 18), "max": ("max", 18)}


def _positions(w: OnnxWriter, indices: Port) -> Input:
    return indices if indices.dtype == np.int32 else w.typed(indices)


def _reduction(w: OnnxWriter, op: ops.ScatterElements | ops.ScatterND) -> str | None:
    name, opset = _REDUCTIONS[op.reduction]
    w.require_opset(opset, f"a scatter with the reduction {name}")
    return name


@emitter("onnx", ops.Gather)
def gather(w: OnnxWriter, op: ops.Gather, x: Port, indices: Port) -> Value:
    return w.op("Gather", table_of(x), _positions(w, indices), axis=op.axis)


@emitter("onnx", ops.GatherND)
def gather_nd(w: OnnxWriter, op: ops.GatherND, x: Port, indices: Port) -> Value:
    return w.op("GatherND", x, w.typed(indices), batch_dims=op.batch_dims if w.opset >= 12 else None)


@emitter("onnx", ops.GatherElements)
def gather_elements(w: OnnxWriter, op: ops.GatherElements, x: Port, indices: Port) -> Value:
    return w.op("GatherElements", x, _positions(w, indices), axis=op.axis)


@emitter("onnx", ops.ScatterElements)
def scatter_elements(w: OnnxWriter, op: ops.ScatterElements, x: Port, indices: Port, updates: Port) -> Value:
    return w.op("ScatterElements", x, _positions(w, indices), updates, axis=op.axis, reduction=_reduction(w, op))


@emitter("onnx", ops.ScatterND)
def scatter_nd(w: OnnxWriter, op: ops.ScatterND, x: Port, indices: Port, updates: Port) -> Value:
    return w.op("ScatterND", x, w.typed(indices), updates, reduction=_reduction(w, op))


@emitter("onnx", ops.NonZero)
def non_zero(w: OnnxWriter, op: ops.NonZero, x: Port) -> Value:
    return w.indices(w.op("NonZero", w.typed(x, np.bool_)), op.dtype)
