"""Shared and compressed weights, in the forms that ONNX stores once and that ONNX Runtime does not widen."""

from __future__ import annotations

import numpy as np

from mo.plugin import (
    Array,
    BackReplacementPattern,
    Builder,
    Context,
    Match,
    OnnxWriter,
    Op,
    Port,
    Skip,
    TensorType,
    Value,
    Weights,
    emitter,
    ops,
    p,
    packed_like,
)

from ...middle.tied_weights import LARGEST_COPY, is_tied

_BLOCKS_FROM = 21


class LoadTimeTranspose(Op):
    """Of a constant matrix that is stored the other way round. The runtime folds it."""

    foldable = False

    def infer(self, x: TensorType) -> TensorType:
        return x.with_shape(x.shape[::-1])

    def evaluate(self, x: Array) -> Array:
        return x.T


@emitter("onnx", LoadTimeTranspose)
def load_time_transpose(w: OnnxWriter, op: LoadTimeTranspose, x: Port) -> Value:
    return w.op("Transpose", Weights(x), perm=(1, 0))


class DequantizeBlocks(Op):
    """(q, scale, zero point) of matrices, where `size` neighbours along `axis` share a scale and a zero point."""

    axis: int
    size: int

    foldable = False

    def infer(self, q: TensorType, scale: TensorType, zero: TensorType) -> TensorType:
        return q.with_dtype(scale.dtype)

    def evaluate(self, q: Array, scale: Array, zero: Array) -> Array:
        return ops.Dequantize().evaluate(q, *(np.repeat(x, self.size, self.axis) for x in (scale, zero)))


def zero_like(zeros: Array, q: Port) -> Port | None:
    """Zero points in the low-bit type of the weights, which ONNX asks for."""
    tensor = q.constant and packed_like(zeros, q.constant)
    return Builder().constant(tensor) if tensor else None


@emitter("onnx", DequantizeBlocks)
def dequantize_blocks(w: OnnxWriter, op: DequantizeBlocks, q: Port, scale: Port, zero: Port) -> Value:
    w.require_opset(_BLOCKS_FROM, "weights that are quantized by blocks")
    assert zero.constant is not None
    narrow = zero_like(zero.constant.numpy(), q) if w.can_pack(q) else None
    codes, zeros = (w.packed(q), w.packed(narrow)) if narrow else (q, zero)
    return w.op("DequantizeLinear", codes, scale, zeros, axis=op.axis, block_size=op.size)


@emitter("onnx", ops.Unpack)
def unpack(w: OnnxWriter, op: ops.Unpack, x: Port) -> Value:
    return w.op("Cast", w.packed(x) if w.can_pack(x) else Weights(x), to=op.dtype)


def is_compressed(port: Port) -> bool:
    """Whether they are weights that ONNX Runtime reads in place only as the right side of a plain MatMul."""
    if isinstance(port.op, ops.Dequantize):
        return (
            all(x.constant for x in port.node.inputs)
            and port.node.inputs[0].dtype == np.uint8
            and _is_weights_only(port)
        )
    return isinstance(port.op, DequantizeBlocks)


def _is_weights_only(weights: Port) -> bool:
    return not any(isinstance(node.inputs[0].op, ops.Dequantize) for node in weights.readers)


def transposed(b: Builder, x: Port, context: Context) -> Port:
    """With its last two axes swapped."""
    if x.rank == 2 and is_compressed(x):
        q, *levels = x.node.inputs
        op = x.op.replace(axis=1 - x.op.axis) if isinstance(x.op, DequantizeBlocks) else x.op
        is_shared = is_tied(q, context, x) and isinstance(op, ops.Dequantize)
        turned = b.apply(LoadTimeTranspose(), q) if is_shared else b.transpose(q, (1, 0))
        return b.apply(op, turned, *(b.transpose(b.to_rank(port, 2), (1, 0)) if port.rank else port for port in levels))
    return b.apply(LoadTimeTranspose(), x) if x.rank == 2 and is_tied(x, context) else b.move_axis(x, -1, -2)


class DequantizeByBlocks(BackReplacementPattern):
    """Reshape(Dequantize(weights split into groups)) -> DequantizeLinear with a block size."""

    pattern = p.op(ops.Reshape, p.op(ops.Dequantize, *p.consts("q", "scale", "zero")), p.const(), name="matrix")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        options, split, shape = self.context.options, m.q.type.static_shape or (), m.matrix.type.static_shape or ()
        is_large = np.prod(split) > LARGEST_COPY or options.compress_weights
        if options.opset < _BLOCKS_FROM and not (options.may_raise_opset and is_large):
            return Skip("the op set has no blocks")
        axis = int(split[:1] == shape[:1])
        grid = [1 if at == axis + 1 else size for at, size in enumerate(split)]
        is_matrix = len(split) == 3 and shape == (*split[:axis], split[axis] * split[axis + 1], *split[axis + 2 :])
        if (
            not is_matrix
            or list(m.scale.shape) != grid
            or m.zero.shape not in ((), m.scale.shape)
            or m.q.dtype.itemsize > 1
        ):
            return Skip("they are not the groups of a matrix of bytes")
        scale, zero = (b.squeeze(port, [axis + 1]) for port in (m.scale, _spread(b, m.zero, grid)))
        return b.apply(DequantizeBlocks(axis=axis, size=split[axis + 1]), b.reshape(m.q, shape), scale, zero)


def _spread(b: Builder, zero: Port, shape: list[int]) -> Port:
    return zero if zero.rank else b.constant(np.broadcast_to(b.known(zero, "the zero point"), shape))


class GatherBeforeDequantize(BackReplacementPattern):
    """Gather(Dequantize(table)) -> Dequantize(Gather(table)), so that only the rows that are used become floats."""

    _table = p.op(ops.Dequantize, *p.consts("q", "scale", "zero"), shared=True)
    pattern = p.op(ops.Gather, _table, p.any("rows"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        by_row = m.q.rank == 2 and m.scale.shape == m.zero.shape == (m.q.shape[0], 1)
        if m.root.op != ops.Gather(axis=0) or not by_row or (m.q.constant and m.q.constant.packing):
            return Skip("the table is not bytes with a scale for each row")
        q, scale, zero = (b.gather(port, m.rows) for port in (m.q, m.scale, m.zero))
        return (b.convert(q, scale.dtype) - b.convert(zero, scale.dtype)) * scale
