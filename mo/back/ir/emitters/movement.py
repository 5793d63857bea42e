"""Shapes and data movement."""

from __future__ import annotations

from mo import ops
from mo.back.emitting import emitter
from mo.back.ir.layer import IrWriter, Layer, ints
from mo.graph.graph import Port
from mo.graph.types import I64


@emitter("ir", ops.ShapeOf)
def shape_of(w: IrWriter, op: ops.ShapeOf, *inputs: Port) -> Layer:
    return Layer("ShapeOf", 1, inputs) if op.dtype == I64 else Layer("ShapeOf", 3, inputs, output_type=op.dtype)


@emitter("ir", ops.Range)
def range_(w: IrWriter, op: ops.Range, *inputs: Port) -> Layer:
    return Layer("Range", 4, inputs, output_type=w.node.output.dtype)


@emitter("ir", ops.Broadcast)
def broadcast(w: IrWriter, op: ops.Broadcast, *inputs: Port) -> Layer:
    return Layer("Broadcast", 3, inputs, mode="numpy" if inputs[0].type.dims == () else "bidirectional")


@emitter("ir", ops.Reshape)
def reshape(w: IrWriter, op: ops.Reshape, *inputs: Port) -> Layer:
    return Layer("Reshape", 1, inputs, special_zero=op.special_zero)


@emitter("ir", ops.Squeeze, ops.Unsqueeze)
def squeeze(w: IrWriter, op: ops.Squeeze | ops.Unsqueeze, *inputs: Port) -> Layer:
    return Layer(op.kind, 1, [*inputs, ints(op.axes)])


@emitter("ir", ops.Transpose)
def transpose(w: IrWriter, op: ops.Transpose, *inputs: Port) -> Layer:
    return Layer("Transpose", 1, [*inputs, ints(op.order)])


@emitter("ir", ops.Concat)
def concat(w: IrWriter, op: ops.Concat, *inputs: Port) -> Layer:
    # OpenVINO knows the swapped halves of a rotary embedding only by this spelling of the axis.
    is_rotation = op.axis == 3 == inputs[0].rank - 1 and isinstance(inputs[0].op, ops.Negative)
    return Layer("Concat", 1, inputs, axis=-1 if is_rotation else op.axis)


@emitter("ir", ops.Split)
def split(w: IrWriter, op: ops.Split, x: Port, *sizes: Port) -> Layer:
    if sizes:
        return Layer("VariadicSplit", 1, [x, ints(op.axis), *sizes])
    return Layer("Split", 1, [x, ints(op.axis)], num_splits=op.count)


@emitter("ir", ops.Slice)
def slice_(w: IrWriter, op: ops.Slice, *inputs: Port) -> Layer:
    return Layer("Slice", 8, [*inputs, ints(op.axes)])


@emitter("ir", ops.Tile)
def tile(w: IrWriter, op: ops.Tile, *inputs: Port) -> Layer:
    return Layer("Tile", 1, inputs)


@emitter("ir", ops.Pad)
def pad(w: IrWriter, op: ops.Pad, *inputs: Port) -> Layer:
    return Layer("Pad", 1, inputs if op.mode == "constant" else inputs[:3], pad_mode=op.mode)


@emitter("ir", ops.ReverseSequence)
def reverse_sequence(w: IrWriter, op: ops.ReverseSequence, *inputs: Port) -> Layer:
    return Layer("ReverseSequence", 1, inputs, batch_axis=op.batch_axis, seq_axis=op.sequence_axis)


@emitter("ir", ops.SpaceToDepth, ops.DepthToSpace)
def depth_blocks(w: IrWriter, op: ops.SpaceToDepth | ops.DepthToSpace, *inputs: Port) -> Layer:
    return Layer(op.kind, 1, inputs, block_size=op.block, mode="blocks_first" if op.blocks_first else "depth_first")


@emitter("ir", ops.SpaceToBatch, ops.BatchToSpace)
def batch_blocks(w: IrWriter, op: ops.SpaceToBatch | ops.BatchToSpace, x: Port, before: Port, after: Port) -> Layer:
    return Layer(op.kind, 2, [x, ints(op.block).astype(before.dtype), before, after])
