"""Shapes and data movement."""

from __future__ import annotations

import itertools

import numpy as np

from mo import ops
from mo.back.emitting import emitter
from mo.back.onnx.writer import Input, OnnxWriter, Value, ints
from mo.graph.dims import Dim
from mo.graph.graph import Port


@emitter("onnx", ops.ShapeOf)
def shape_of(w: OnnxWriter, op: ops.ShapeOf, x: Port) -> Value:
    return w.indices(w.op("Shape", x), op.dtype)


@emitter("onnx", ops.Range)
def range_(w: OnnxWriter, op: ops.Range, *bounds: Port) -> Value:
    return w.op("Range", *bounds)


@emitter("onnx", ops.Broadcast, ops.Tile)
def repeat(w: OnnxWriter, op: ops.Broadcast | ops.Tile, x: Port, sizes: Port) -> Value:
    return w.op("Tile" if isinstance(op, ops.Tile) else "Expand", x, w.typed(sizes))


@emitter("onnx", ops.Squeeze, ops.Unsqueeze)
def squeeze(w: OnnxWriter, op: ops.Squeeze | ops.Unsqueeze, x: Port) -> Value:
    return w.op(op.kind, x, ints(*op.axes))


@emitter("onnx", ops.Transpose)
def transpose(w: OnnxWriter, op: ops.Transpose, x: Port) -> Value:
    return w.op("Transpose", x, perm=op.order or None)


@emitter("onnx", ops.Concat)
def concat(w: OnnxWriter, op: ops.Concat, *parts: Port) -> Value:
    return w.op("Concat", *parts, axis=op.axis)


@emitter("onnx", ops.Split)
def split(w: OnnxWriter, op: ops.Split, x: Port, sizes: Port | None = None) -> list[Value]:
    if sizes is None:
        return w.op_all("Split", op.count, x, axis=op.axis, num_outputs=op.count if w.opset >= 18 else None)
    lengths = w.typed(sizes)
    if (fixed := x.type.with_shape(port.shape[op.axis] for port in w.node.outputs).static_shape) is not None:
        lengths = ints(*fixed)
    elif sizes.type.known is None or -1 in sizes.type.known:
        # ONNX has no -1 for the remainder.
        spare = w.op("Sub", w.op("Gather", w.op("Shape", x), ints(op.axis)), w.op("ReduceSum", lengths))
        lengths = w.op("Where", w.op("Less", lengths, ints(0)), w.op("Add", lengths, spare), lengths)
    if w.opset < 13 and not isinstance(lengths, np.ndarray):
        return _slices(w, op, x, lengths)
    return w.op_all("Split", op.count, x, lengths, axis=op.axis)


def _slices(w: OnnxWriter, op: ops.Split, x: Port, lengths: Input) -> list[Value]:
    """Before op set 13, Split takes no computed lengths."""
    ends = w.op("CumSum", lengths, np.array(0, np.int64))
    bounds: list[Input] = [ints(0), *(w.op("Gather", ends, ints(at)) for at in range(op.count))]
    return [w.op("Slice", x, start, stop, ints(op.axis)) for start, stop in itertools.pairwise(bounds)]


@emitter("onnx", ops.Slice)
def slice_(w: OnnxWriter, op: ops.Slice, x: Port, starts: Port, stops: Port, steps: Port) -> Value:
    first, last, by = w.typed(starts), w.typed(stops), w.typed(steps)
    bounds = zip(op.axes, *(port.type.entries() for port in (starts, stops, steps)), strict=True)
    if not all(_clamps_alike(x.shape[axis], *bound) for axis, *bound in bounds):
        sizes = w.op("Gather", w.op("Shape", x), ints(*op.axes))
        is_empty = w.op("And", w.op("Less", by, ints(0)), w.op("Less", first, w.op("Neg", sizes)))
        capped = w.op("Min", last, sizes) if w.opset >= 12 else w.op("Where", w.op("Less", last, sizes), last, sizes)
        last = w.op("Where", is_empty, ints(0), capped)
    return w.op("Slice", x, first, last, ints(*op.axes), by)


def _clamps_alike(size: Dim, start: Dim, stop: Dim, step: Dim) -> bool:
    """Going backwards, ONNX moves a start before the axis onto it, and ONNX Runtime reads the largest stop as -1."""
    if isinstance(step, int) and step > 0:
        return True
    lowest = -size if isinstance(size, int) else -1
    return isinstance(start, int) and isinstance(stop, int) and start >= lowest and stop < ops.END


@emitter("onnx", ops.Pad)
def pad(w: OnnxWriter, op: ops.Pad, x: Port, before: Port, after: Port, fill: Port) -> Value:
    if before.type.known is not None and after.type.known is not None:
        pads: Input = ints(*before.type.known, *after.type.known)
    else:
        pads = w.op("Concat", w.typed(before), w.typed(after), axis=0)
    return w.op("Pad", x, pads, fill if op.mode == "constant" else None, mode=op.mode)


@emitter("onnx", ops.ReverseSequence)
def reverse_sequence(w: OnnxWriter, op: ops.ReverseSequence, x: Port, lengths: Port) -> Value:
    return w.op("ReverseSequence", x, w.typed(lengths), batch_axis=op.batch_axis, time_axis=op.sequence_axis)


@emitter("onnx", ops.SpaceToDepth)
def space_to_depth(w: OnnxWriter, op: ops.SpaceToDepth, x: Port) -> Value:
    return w.op("SpaceToDepth", x, blocksize=op.block)


@emitter("onnx", ops.DepthToSpace)
def depth_to_space(w: OnnxWriter, op: ops.DepthToSpace, x: Port) -> Value:
    return w.op("DepthToSpace", x, blocksize=op.block, mode="DCR" if op.blocks_first else "CRD")
