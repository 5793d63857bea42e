"""Rewrites the ops and attribute values that ONNX lacks at the chosen op set, or that ONNX Runtime does not run."""

from __future__ import annotations

import operator
from collections.abc import Sequence

import numpy as np

from mo.plugin import BackReplacementPattern, Builder, Match, Port, Skip, invert_order, ops, p

from .. import formulas
from .weights import is_compressed, transposed

_NATIVE = Skip("ONNX has this form")
_NEVER = 10**6
_FIRST_OPSET = {
    ops.IsFinite: _NEVER, ops.SquaredDifference: _NEVER, ops.FloorDivide: _NEVER,
    ops.Swish: _NEVER, ops.HSwish: 14, ops.Mish: 18, ops.Gelu: 20,
}  # fmt: skip


class ExpandElementwise(BackReplacementPattern):
    """An element-wise op that ONNX lacks -> its formula."""

    stage = "legalize"
    pattern = p.op((*_FIRST_OPSET, ops.FloorMod, ops.Round, ops.PRelu))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, x = m.root.op, m.root.inputs[0]
        match op:
            case ops.FloorMod():
                missing = x.type.is_float
            case ops.Round():
                missing = not op.half_to_even
            case ops.PRelu():
                missing = m.root.output.type.dims != x.type.dims
            case _:
                missing = self.context.options.opset < _FIRST_OPSET[type(op)]
        return formulas.elementwise(b, op, *m.root.inputs) if missing else _NATIVE


class ExpandNormalization(BackReplacementPattern):
    """MVN, NormalizeL2, and LRN other than across the channels of an image -> their formulas."""

    stage = "legalize"
    pattern = p.op((ops.MVN, ops.NormalizeL2, ops.LRN), p.any("x"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        match op := m.root.op:
            case ops.MVN():
                return formulas.mvn(b, op, m.x)
            case ops.NormalizeL2():
                return formulas.normalize_l2(b, op, m.x)
            case ops.LRN() if m.x.rank != 4 or op.axes != (1,) or min(op.alpha, op.beta) <= 0:
                return formulas.lrn(b, op, m.x)
        return _NATIVE


class ExpandIndexing(BackReplacementPattern):
    """OneHot, a batched Gather, a symmetric Pad and the block ops -> comparisons, gathers and reshapes."""

    stage = "legalize"
    pattern = p.op(
        (ops.OneHot, ops.Gather, ops.Pad, ops.SpaceToDepth, ops.DepthToSpace, ops.SpaceToBatch, ops.BatchToSpace)
    )

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        x = m.root.inputs[0]
        is_image = x.type.dims is not None and x.rank == 4 and x.dtype == np.float32
        match op := m.root.op:
            case ops.OneHot():
                return formulas.one_hot(b, op, *m.root.inputs)
            case ops.Gather() if op.batch_dims:
                return formulas.batched_gather(b, op, *m.root.inputs)
            case ops.Pad(mode="symmetric"):
                return formulas.mirror_pad(b, op, *m.root.inputs[:3])
            case ops.SpaceToDepth(blocks_first=False):
                return formulas.depth_blocks(b, op, x)
            case ops.SpaceToDepth() | ops.DepthToSpace() if not is_image:
                return formulas.depth_blocks(b, op, x)
            case ops.SpaceToBatch() | ops.BatchToSpace():
                return formulas.batch_blocks(b, op, *m.root.inputs)
        return _NATIVE


class LogicalReductionToNumbers(BackReplacementPattern):
    """ReduceAny(x) -> ReduceSum(x) > 0, and ReduceAll(x) -> not ReduceAny(not x)."""

    stage = "legalize"
    pattern = p.op((ops.ReduceAll, ops.ReduceAny), p.any("x"), name="reduced")

    def rewrite(self, b: Builder, m: Match) -> Port:
        op = m.op("reduced", ops.Reduce)
        is_all = isinstance(op, ops.ReduceAll)
        counted = b.convert(b.apply(ops.LogicalNot(), m.x) if is_all else m.x, np.int32)
        count = b.reduce(ops.ReduceSum, counted, op.axes, keep_dims=op.keep_dims)
        return b.elementwise(ops.Equal() if is_all else ops.Greater(), count, 0)


class UntransposeMatMul(BackReplacementPattern):
    """MatMul with a transposed operand -> Transpose and MatMul, unless it is one that Gemm can do."""

    stage = "legalize"
    pattern = p.op(ops.MatMul, p.any("a"), p.any("b"), name="product")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("product", ops.MatMul)
        is_gemm = m.a.rank == m.b.rank == 2 and m.a.type.is_float and not is_compressed(m.b)
        if not (op.transpose_a or op.transpose_b) or is_gemm:
            return _NATIVE
        pairs = ((m.a, op.transpose_a), (m.b, op.transpose_b))
        return b.matmul(*(transposed(b, x, self.context) if swap and x.rank > 1 else x for x, swap in pairs))


class DropBroadcastLetters(BackReplacementPattern):
    """An Einsum operand's axis of size 1 that others widen -> no axis, since ONNX infers sizes without broadcasting."""

    stage = "legalize"
    pattern = p.op(ops.Einsum, name="product")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        left, _, right = m.op("product", ops.Einsum).equation.partition("->")
        pairs = list(zip(left.split(","), m.root.inputs, strict=True))
        wide = {letter for term, x in pairs for letter, size in zip(term, x.shape, strict=True) if size != 1}
        terms, operands = [], []
        for term, x in pairs:
            idle = [axis for axis, letter in enumerate(term) if letter in wide and x.shape[axis] == 1]
            terms.append("".join(letter for axis, letter in enumerate(term) if axis not in idle))
            operands.append(b.squeeze(x, idle))
        if operands == m.root.inputs:
            return _NATIVE
        return b.apply(ops.Einsum(equation=f"{','.join(terms)}->{right}"), *operands)


class SpellOutPadding(BackReplacementPattern):
    """SAME padding -> explicit pads, or a Pad in front where ONNX Runtime cannot pad the window itself."""

    pattern = p.op((ops.Convolution, ops.Pool), name="layer")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, (x, *weights) = m.op("layer", ops.Window), m.root.inputs
        kernel = op.kernel if isinstance(op, ops.Pool) else weights[0].shape[2:]
        pads, dilated = op.pads(x.shape[2:], kernel), max(op.dilations) > 1
        if pads is None:
            skips_cells = any(
                not isinstance(size, int) or step > size for step, size in zip(op.strides, kernel, strict=True)
            )
            return formulas.padded_outside(b, op, x, *weights) if dilated or skips_cells else _NATIVE
        if isinstance(op, ops.Pool) and any(map(operator.ge, pads[0] + pads[1], op.kernel * 2)):
            return formulas.padded_outside(b, op, x)
        if isinstance(op, ops.AvgPool) and dilated and self.context.options.opset < 19:
            uncounted = any(pads[0] + pads[1]) and not op.count_padding
            return (formulas.padded_outside if uncounted else formulas.pool_as_convolution)(b, op, x)
        if op.padding == "explicit":
            return _NATIVE
        return b.apply(op.replace(padding="explicit", pads_begin=pads[0], pads_end=pads[1]), x, *weights)


class PadTransposedConvolution(BackReplacementPattern):
    """Output padding of a whole stride or more, which ONNX forbids -> a Pad behind the layer."""

    pattern = p.op(ops.ConvolutionTranspose, p.any("x"), p.any("weights"), name="layer")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("layer", ops.ConvolutionTranspose)
        if all(map(operator.lt, op.output_padding, op.strides)):
            return _NATIVE
        zeros, net = [0] * len(op.strides), np.subtract(op.output_padding, op.pads_end)
        bare = op.replace(output_padding=zeros, pads_begin=zeros, pads_end=np.maximum(-net, 0).tolist())
        padded = b.pad(b.apply(bare, m.x, m.weights), [0] * m.x.rank, [0, 0, *np.maximum(net, 0).tolist()])
        return b.slice(padded, range(2, m.x.rank), op.pads_begin, [ops.END] * len(zeros))


class ResizeTwoAxesAtATime(BackReplacementPattern):
    """ONNX Runtime interpolates only the last two axes of an image (three, if linear), so others are moved there."""

    stage = "legalize"
    pattern = p.op(ops.Interpolate, p.any("x"), p.any("target"), name="resized")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, x = m.op("resized", ops.Interpolate), m.x
        if op.mode == "nearest" or (min(op.axes) >= 2 and (x.rank == 4 or (x.rank == 5 and op.mode == "linear"))):
            return _NATIVE
        return formulas.resize_by_rows(b, op, x, m.target)


class AgreeOnResizedSizes(BackReplacementPattern):
    """A scale such as 0.7, which gives 7 of 10 in the runtimes' float32 but 6 in ONNX's checker -> one that both read
    alike, or a Gather for the nearest cells."""

    stage = "legalize"
    pattern = p.op(ops.Interpolate, p.any("x"), p.const("scales"), name="resized")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, scales, x = m.op("resized", ops.Interpolate), b.known(m.scales, "the scales"), m.x
        axes = [
            (axis, x.shape[axis], m.resized.shape[axis], scale) for axis, scale in zip(op.axes, scales, strict=True)
        ]
        is_short = [isinstance(old, int) and int(old * float(scale)) != new for _, old, new, scale in axes]
        if not m.scales.type.is_float or not any(is_short):
            return _NATIVE
        if op.mode != "nearest":
            return b.apply(op, x, np.where(is_short, np.nextafter(scales, np.inf), scales))
        # The last bit of a scale decides between two cells that are equally near.
        for axis, old, new, scale in axes:
            if isinstance(old, int) and isinstance(new, int):
                x = b.gather(x, op.nearest_indices(op.source_positions(old, new, scale), old), axis)
            else:
                x = b.apply(op.replace(axes=(axis,)), x, np.array([scale]))
        return x


class ReverseLeadingAxes(BackReplacementPattern):
    """ReverseSequence -> the same on the first two axes, the only ones that ONNX takes."""

    stage = "legalize"
    pattern = p.op(ops.ReverseSequence, p.any("x"), p.any("lengths"), name="reversed")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("reversed", ops.ReverseSequence)
        axes = (op.batch_axis, op.sequence_axis)
        if max(axes) == 1:
            return _NATIVE
        order = [*axes, *(axis for axis in range(m.x.rank) if axis not in axes)]
        leading = b.apply(ops.ReverseSequence(batch_axis=0, sequence_axis=1), b.transpose(m.x, order), m.lengths)
        return b.transpose(leading, invert_order(order))


class WidenNarrowIntegers(BackReplacementPattern):
    """Arithmetic on booleans, narrow or unsigned integers -> the same in int32 or int64, which every op takes."""

    stage = "finish"
    pattern = p.op(
        (ops.Binary, ops.Unary, ops.Select, ops.Reduce, ops.CumSum, ops.ArgMax, ops.TopK, ops.MatMul, ops.Einsum,
         ops.Range, ops.Pad, ops.MaxPool, ops.Interpolate)
    )  # fmt: skip
    _takes_all = (
        ops.LogicalAnd, ops.LogicalOr, ops.LogicalXor, ops.LogicalNot, ops.BitwiseAnd, ops.BitwiseOr, ops.BitwiseXor,
        ops.BitwiseNot,
    )  # fmt: skip

    def rewrite(self, b: Builder, m: Match) -> Sequence[Port] | Skip:
        op, inputs = m.root.op, m.root.inputs
        first = int(isinstance(op, ops.Select))
        dtype = inputs[first].dtype
        if isinstance(op, ops.MaxPool):
            # It takes bytes and floats alone.
            wide = dtype if dtype.itemsize == 1 else np.promote_types(dtype, np.float16)
        else:
            wide = dtype if dtype.kind == "f" or dtype.itemsize == 8 else np.promote_types(dtype, np.int32)
        if wide == dtype or isinstance(op, self._takes_all):
            return _NATIVE
        widened = [b.convert(x, wide) if x.dtype == dtype and at >= first else x for at, x in enumerate(inputs)]
        results = b.apply_all(op, *widened)
        return [b.convert(new, old.dtype) for new, old in zip(results, m.root.outputs, strict=True)]
