"""Shapes and data movement."""

from __future__ import annotations

from mo import ops
from mo.back.emitting import emitter
from mo.back.ir.layer import Layer, ints
from mo.graph.graph import Node
from mo.graph.types import I64


@emitter("ir", ops.ShapeOf)
def shape_of(op: ops.ShapeOf, node: Node) -> Layer:
    return (
        Layer("ShapeOf", 1, node.inputs) if op.dtype == I64 else Layer("ShapeOf", 3, node.inputs, output_type=op.dtype)
    )


@emitter("ir", ops.Range)
def range_(op: ops.Range, node: Node) -> Layer:
    return Layer("Range", 4, node.inputs, output_type=node.output.dtype)


@emitter("ir", ops.Broadcast)
def broadcast(op: ops.Broadcast, node: Node) -> Layer:
    return Layer("Broadcast", 3, node.inputs, mode="numpy" if node.inputs[0].type.dims == () else "bidirectional")


@emitter("ir", ops.Reshape)
def reshape(op: ops.Reshape, node: Node) -> Layer:
    return Layer("Reshape", 1, node.inputs, special_zero=op.special_zero)


@emitter("ir", ops.Squeeze, ops.Unsqueeze)
def squeeze(op: ops.Squeeze | ops.Unsqueeze, node: Node) -> Layer:
    return Layer(op.kind, 1, [*node.inputs, ints(op.axes)])


@emitter("ir", ops.Transpose)
def transpose(op: ops.Transpose, node: Node) -> Layer:
    return Layer("Transpose", 1, [*node.inputs, ints(op.order)])


@emitter("ir", ops.Concat)
def concat(op: ops.Concat, node: Node) -> Layer:
    return Layer("Concat", 1, node.inputs, axis=op.axis)


@emitter("ir", ops.Split)
def split(op: ops.Split, node: Node) -> Layer:
    x, *sizes = node.inputs
    if sizes:
        return Layer("VariadicSplit", 1, [x, ints(op.axis), *sizes])
    return Layer("Split", 1, [x, ints(op.axis)], num_splits=op.count)


@emitter("ir", ops.Slice)
def slice_(op: ops.Slice, node: Node) -> Layer:
    return Layer("Slice", 8, [*node.inputs, ints(op.axes)])


@emitter("ir", ops.Tile)
def tile(op: ops.Tile, node: Node) -> Layer:
    return Layer("Tile", 1, node.inputs)


@emitter("ir", ops.Pad)
def pad(op: ops.Pad, node: Node) -> Layer:
    return Layer("Pad", 1, node.inputs if op.mode == "constant" else node.inputs[:3], pad_mode=op.mode)


@emitter("ir", ops.ReverseSequence)
def reverse_sequence(op: ops.ReverseSequence, node: Node) -> Layer:
    return Layer("ReverseSequence", 1, node.inputs, batch_axis=op.batch_axis, seq_axis=op.sequence_axis)


@emitter("ir", ops.SpaceToDepth, ops.DepthToSpace)
def depth_blocks(op: ops.SpaceToDepth | ops.DepthToSpace, node: Node) -> Layer:
    return Layer(
        op.kind, 1, node.inputs, block_size=op.block, mode="blocks_first" if op.blocks_first else "depth_first"
    )


@emitter("ir", ops.SpaceToBatch, ops.BatchToSpace)
def batch_blocks(op: ops.SpaceToBatch | ops.BatchToSpace, node: Node) -> Layer:
    x, before, after = node.inputs
    return Layer(op.kind, 2, [x, ints(op.block).astype(before.dtype), before, after])
