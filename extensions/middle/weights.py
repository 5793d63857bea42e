"""Folds constant scales, shifts and channel orders into the weights of a neighbouring convolution or MatMul."""

from __future__ import annotations

import math

import numpy as np

from mo.plugin import Builder, Context, Ints, Match, MiddleReplacementPattern, Op, Port, Skip, ops, p

from .cleanup import keeps_shape
from .linear import LARGEST_TERM, LAYERS, feeds_step, is_tame, magnitude
from .tied_weights import is_tied

# A shift that moves behind a layer cancels against the layer's result, which magnifies the rounding errors in that.
# These bound the shift and the terms that it brings into the sum; in FP32 the shift may be the mean of an image.
_LARGEST_SHIFT, _LARGEST_SHIFT_FOR_FP16 = 256, 4
# Where the factors on a layer's inputs differ by more, FP16 may lose the weights of the largest inputs.
_WIDEST_SPREAD = 64
# Folding may keep weights from FP16, which only a small layer is worth.
_LARGEST_PRECISE = 1 << 15
_MOST_READERS = 64
_AFFINE = (ops.Add, ops.Subtract, ops.Multiply, ops.Divide, ops.Transpose, ops.Reshaping)
_KEEP_VALUES = (ops.Transpose, ops.Reshaping, ops.Convert, ops.Gather, ops.Slice, ops.Split, ops.Concat)
_OF_A_NORM = (ops.Divide, ops.Multiply, ops.Sqrt, ops.Power, ops.Add)
_NOT_PER_CHANNEL = Skip("the constant varies along an axis other than the channels, or widens the result")
_TIED = Skip("the weights are large and shared")
_TOO_LARGE = Skip("the weights would have to stay FP32, and are large")


def _fixed_shape(port: Port) -> Ints:
    assert port.constant is not None
    return port.constant.shape


def _channel_axis(op: Op, x: Port) -> int:
    return x.rank - 1 if isinstance(op, ops.MatMul) else 1


def _per_channel(b: Builder, constant: Port, x: Port, axis: int) -> Port | None:
    """`constant` as a vector with one entry per channel of x, or a single entry for all."""
    if axis < 0 or not keeps_shape(x, constant):
        return None
    sizes = (1,) * (x.rank - constant.rank) + constant.shape
    return b.reshape(constant, [-1]) if sizes[axis] == constant.type.size else None


def _obstacle(context: Context, op: Op, weights: Port, *, at_input: bool) -> Skip | None:
    if isinstance(op, ops.MatMul) and (weights.rank != 2 or (at_input and op.transpose_a)):
        return Skip("the weights are not one matrix, or the input is transposed")
    if is_tied(weights, context):
        return _TIED
    if at_input and context.options.compress_weights:
        return Skip("uneven inputs would spoil the rounding of the weights")
    return None if weights.type.is_float else Skip("the weights are integers")


def _scaled(b: Builder, op: Op, weights: Port, factors: Port, *, at_input: bool) -> Port:
    """The weights with each input or output channel multiplied by its factor."""
    shape = _fixed_shape(weights)
    first_is_input = not op.transpose_b if isinstance(op, ops.MatMul) else isinstance(op, ops.ConvolutionTranspose)
    if at_input == first_is_input or factors.type.size == 1:
        return weights * b.along_axis(factors, 0, len(shape))
    # The second axis counts channels within a group, and the first tells the group.
    groups = getattr(op, "groups", 1)
    if groups > 1:
        factors = b.gather(b.reshape(factors, [groups, -1]), np.arange(shape[0]) // (shape[0] // groups))
    return weights * b.reshape(factors, [-1, shape[1], *[1] * (len(shape) - 2)])


def _precise(b: Builder, weights: Port) -> Port:
    return b.constant(weights.constant, precise=True) if weights.constant else weights


def _may_stay_wide(context: Context, weights: Port) -> bool:
    return not context.options.fp16 or math.prod(_fixed_shape(weights)) <= _LARGEST_PRECISE


def _is_rms_normalized(x: Port) -> bool:
    """Whether it is some value over the root of a mean, or times the inverse of that."""
    port = x
    for _ in range(5):
        if isinstance(port.op, ops.ReduceMean):
            return True
        if not isinstance(port.op, _OF_A_NORM):
            return False
        port = [other for other in port.node.inputs if other.constant is None][-1]
    return False


def _is_uneven(b: Builder, factors: Port) -> bool:
    sizes = np.abs(b.known(factors, "the scale"))
    return bool(sizes.max() > _WIDEST_SPREAD * sizes.min(initial=np.inf, where=sizes > 0))


def _gain_behind(port: Port) -> float:
    """By how much the constant scales behind `port` magnify an error in it."""
    gain = 1.0
    while len(port.uses) == 1 and isinstance((node := port.readers[0]).op, _AFFINE):
        constant = next((other for other in node.inputs if other.constant), None)
        if constant and isinstance(node.op, ops.Multiply | ops.Divide):
            gain *= magnitude(constant if isinstance(node.op, ops.Multiply) else 1 / constant)
        port = node.output
    return gain


def _is_input(port: Port) -> bool:
    while isinstance(port.op, _KEEP_VALUES):
        port = port.node.inputs[0]
    return isinstance(port.op, ops.Parameter)


def _is_only_read_by_layers(port: Port) -> bool:
    # Each reader asks this, so the number of them is bounded.
    is_few = len(port.uses) <= _MOST_READERS
    return is_few and all(isinstance(node.op, LAYERS) and at == 0 and node.inputs[1].constant for node, at in port.uses)


def _is_padded(op: Op, weights: Port) -> bool:
    if isinstance(op, ops.Convolution):
        return any(op.pads_begin + op.pads_end) if op.padding == "explicit" else max(_fixed_shape(weights)[2:]) > 1
    # The borders of a transposed convolution see fewer inputs than its middle.
    return isinstance(op, ops.ConvolutionTranspose)


class FoldScaleIntoProducer(MiddleReplacementPattern):
    """Layer(x, w) * scale -> Layer(x, w * scale)."""

    stage = "simplify"
    is_fusing = True
    pattern = p.op(ops.Multiply, p.op(LAYERS, p.any("x"), p.const("weights"), name="layer"), p.const("scale"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.layer.op
        if obstacle := _obstacle(self.context, op, m.weights, at_input=False):
            return obstacle
        if not is_tame(m.scale) or feeds_step(m.root.output):
            return Skip("the scale is extreme, or the result is rounded")
        factors = _per_channel(b, m.scale, m.layer, _channel_axis(op, m.layer))
        return b.apply(op, m.x, _scaled(b, op, m.weights, factors, at_input=False)) if factors else _NOT_PER_CHANNEL


class FoldScaleIntoConsumer(MiddleReplacementPattern):
    """Layer(x * scale, w) -> Layer(x, w * scale). Zero padding stays zero, so it does no harm."""

    stage = "simplify"
    is_fusing = True
    pattern = p.op(
        LAYERS, p.op(ops.Multiply, p.any("x"), p.const("scale"), name="scaled", shared=True), p.const("weights")
    )

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.root.op
        if obstacle := _obstacle(self.context, op, m.weights, at_input=True):
            return obstacle
        if not is_tame(m.scale) or not _is_only_read_by_layers(m.scaled):
            return Skip("the scale is extreme, or something else reads the scaled value")
        factors = _per_channel(b, m.scale, m.x, _channel_axis(op, m.x))
        if factors is None:
            return _NOT_PER_CHANNEL
        if _is_rms_normalized(m.x):
            return Skip("runtimes fuse an RMS norm only with its scale")
        if _is_uneven(b, factors) and not _may_stay_wide(self.context, m.weights):
            return _TOO_LARGE
        weights = _scaled(b, op, m.weights, factors, at_input=True)
        return b.apply(op, m.x, _precise(b, weights) if _is_uneven(b, factors) else weights)


class FoldShiftIntoConsumer(MiddleReplacementPattern):
    """Layer(x + shift, w) -> Layer(x, w) + bias. Never with padding, whose zeros would have to be shifted too."""

    stage = "simplify"
    is_fusing = True
    pattern = p.op(LAYERS, p.op(ops.Add, p.any("x"), p.const("shift")), p.const("weights"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, weights = m.root.op, m.weights
        if obstacle := _obstacle(self.context, op, weights, at_input=True):
            return obstacle
        if _is_padded(op, weights):
            return Skip("the layer pads its input")
        shifts = _per_channel(b, m.shift, m.x, _channel_axis(op, m.x))
        if shifts is None:
            return _NOT_PER_CHANNEL
        axes = [int(op.transpose_b)] if isinstance(op, ops.MatMul) else range(1, weights.rank)
        terms = _scaled(b, op, weights, shifts, at_input=True)
        shift, term = magnitude(shifts), magnitude(terms) * _gain_behind(m.root.output)
        if shift > _LARGEST_SHIFT or term > LARGEST_TERM or m.shift.dtype.itemsize < 4:
            return Skip("the shift is too large to cancel accurately")
        # Nothing tells how little the values of an input differ from their mean.
        if max(shift, term) > _LARGEST_SHIFT_FOR_FP16 or _is_input(m.x):
            if not _may_stay_wide(self.context, weights):
                return _TOO_LARGE
            weights = _precise(b, weights)
        result = b.apply(op, m.x, weights)
        return b.add_bias(result, b.reduce(ops.ReduceSum, terms, axes), _channel_axis(op, result))


class ShiftBeforeScale(MiddleReplacementPattern):
    """Convolution(x * scale + shift) -> Convolution((x + shift / scale) * scale), if the shift itself cannot fold."""

    stage = "simplify"
    _shifted = p.op(ops.Add, p.op(ops.Multiply, p.any("x"), p.const("scale")), p.const("shift"))
    pattern = p.op(ops.Convolution, _shifted, p.const("weights"))
    run_after = ("FoldShiftIntoConsumer",)

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.root.op
        if obstacle := _obstacle(self.context, op, m.weights, at_input=True):
            return obstacle
        if m.scale.dtype.itemsize < 4 or not (is_tame(m.scale) and is_tame(1 / m.scale)):
            return Skip("the scale is extreme or has a zero")
        factors = _per_channel(b, m.scale, m.x, 1)
        if factors is None or m.shift.rank > m.x.rank:
            return _NOT_PER_CHANNEL
        if _is_uneven(b, factors):
            return Skip("the shift of a nearly dead channel would be huge, and its weights tiny")
        return b.apply(op, m.x + m.shift / m.scale, _scaled(b, op, m.weights, factors, at_input=True))


def _channel_order(gather: Port, indices: Port) -> list[int] | None:
    """The order that undoes a Gather which only permutes the channels."""
    x, order = gather.node.inputs[0], indices.type.known
    if gather.op != ops.Gather(axis=1) or order is None or order.ndim != 1 or x.shape[1] != len(order):
        return None
    return list(np.argsort(order).tolist()) if sorted(order.tolist()) == list(range(len(order))) else None


class FoldChannelOrderIntoConvolution(MiddleReplacementPattern):
    """Convolution(x[:, order] + shift, w) -> Convolution(x + shift', w'), with or without the shift."""

    stage = "simplify"
    _permuted = p.op(ops.Gather, p.any("x"), p.const("order"), name="permuted", shared=True)
    pattern = p.op(
        ops.Convolution,
        p.either(_permuted, p.op(ops.Add, _permuted, p.const("shift"), shared=True), name="input"),
        p.const("weights"),
        name="layer",
    )

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, back, x = m.op("layer", ops.Convolution), _channel_order(m.permuted, m.order), m.x
        if back is None or op.groups > 1:
            return Skip("the Gather is no permutation of the channels, or the convolution is grouped")
        if not _is_only_read_by_layers(m.input):
            return Skip("something else reads the permuted channels")
        if is_tied(m.weights, self.context):
            return _TIED
        if shift := m.get("shift"):
            if not keeps_shape(x, shift):
                return _NOT_PER_CHANNEL
            shift = b.to_rank(shift, x.rank)
            x = x + (shift if shift.shape[1] == 1 else b.gather(shift, back, 1))
        return b.apply(op, x, b.gather(m.weights, back, 1))


class FoldTransposeIntoFlattenedWeights(MiddleReplacementPattern):
    """MatMul(flatten(Transpose(x)), w) -> MatMul(flatten(x), w with its rows reordered)."""

    stage = "simplify"
    retires = ("back/FlattenChannelsLast",)
    _moved = p.op(ops.Transpose, p.any("x"), name="moved", shared=True)
    pattern = p.op(
        ops.MatMul, p.op(ops.Reshape, _moved, p.any(), name="flat", shared=True), p.const("weights"), name="layer"
    )

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, order = m.op("layer", ops.MatMul), m.op("moved", ops.Transpose).order
        if op.transpose_a or m.weights.rank != 2 or not _is_only_read_by_layers(m.flat):
            return Skip("the weights are not one matrix, or something else reads the flattened value")
        if is_tied(m.weights, self.context):
            return _TIED
        sample = m.moved.type.with_shape(m.moved.shape[1:]).static_shape
        if order[0] != 0 or sample is None or m.flat.rank != 2 or m.flat.shape[1] != np.prod(sample):
            return Skip("the Reshape does not flatten each sample")
        rows = b.transpose(m.weights, (1, 0)) if op.transpose_b else m.weights
        back = [order.index(axis) - 1 for axis in range(1, len(order))]
        rows = b.reshape(b.transpose(b.reshape(rows, (*sample, -1)), (*back, len(back))), _fixed_shape(rows))
        flat = b.reshape(m.x, (0, int(np.prod(sample))), special_zero=True)
        return b.apply(op, flat, b.transpose(rows, (1, 0)) if op.transpose_b else rows)
