"""Recurrent layers and Fourier transforms in the forms that OpenVINO computes rightly."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mo.plugin import Builder, Match, Node, Port, Skip, ops, p

from ...middle.recurrent import is_full_length, one_way_layers, when_empty
from ...middle.recurrent_loop import build_loop
from .catalogue import MOVERS, RUNS_RIGHT, Correction, Workaround, readers

if TYPE_CHECKING:
    from mo.testing import RandomBuilder

# Those of OpenVINO's kernels for an RNN, a GRU and an LSTM.
_FUSED_ACTIVATIONS = (("tanh",), ("relu",), ("sigmoid",), ("sigmoid", "tanh"), ("sigmoid", "tanh", "tanh"))


def _as_loop(b: Builder, op: ops.RecurrentSequence, given: dict[str, Port]) -> list[Port]:
    layer = op.general()
    if layer.linear_before_reset:
        size = given["r"].type.fixed(2)
        given["bias"], scaled = b.split(given["bias"], 1, [3 * size, size])
        given["recurrent_bias"] = b.pad(scaled, [0, 2 * size], [0, 0])
    halves = [build_loop(b, *half) for half in one_way_layers(b, layer, given)]
    y, *states = (b.concat(parts, 1) for parts in zip(*halves, strict=True))
    return [y, *(when_empty(b, given["lengths"], 0, state) for state in states)]


def _layer(b: RandomBuilder, x: Port) -> Sequence[Port]:
    lengths, weights = b.parameter("lengths", (2,), np.int32), (b.random(1, 3, 2), b.random(1, 3, 3), b.random(1, 3))
    return b.apply_all(ops.RNNSequence(activations=("tanh",)), x, b.random(2, 1, 3), lengths, *weights)


class RaggedSequenceToLoop(Workaround):
    """With a dynamic batch or time OpenVINO ignores a sequence op's lengths, so a layer with lengths -> Loop."""

    stage = "lower"
    pattern = p.op(ops.RecurrentSequence, name="layer")

    def rewrite(self, b: Builder, m: Match) -> Sequence[Port] | Skip:
        op = m.op("layer", ops.RecurrentSequence)
        given = dict(zip(op.operands, m.root.inputs, strict=True))
        if given["x"].type.static_shape or is_full_length(b, given["lengths"], given["x"]):
            return Skip("the shape is fixed, or every sample has the full length")
        return _as_loop(b, op, given)

    feed = (np.ones((2, 4, 2), np.float32), [4, 2])

    @staticmethod
    def example(b: RandomBuilder) -> Sequence[Port]:
        return _layer(b, b.parameter("x", (None, None, 2)))


class ScaledStateToLoop(Workaround):
    """OpenVINO runs a sequence op with lengths, a clip or unusual activations as a loop. It garbles the axes of a last
    state if it then moves an op with a single number in front of them, which a fence does not stop. So the layer ->
    Loop."""

    stage = "lower"
    pattern = p.op(ops.RecurrentSequence, name="layer")

    def rewrite(self, b: Builder, m: Match) -> Sequence[Port] | Skip:
        op = m.op("layer", ops.RecurrentSequence)
        given = dict(zip(op.operands, m.root.inputs, strict=True))
        has_kernel = tuple(op.activations) in _FUSED_ACTIVATIONS and not op.clip
        if has_kernel and is_full_length(b, given["lengths"], given["x"]):
            return RUNS_RIGHT
        passed = (*MOVERS, ops.Gather, ops.Select)
        behind = [node for state in m.root.outputs[1:] for node in readers(state, passed)]
        if not any(isinstance(node.op, ops.Binary) and any(x.type.size == 1 for x in node.inputs) for node in behind):
            return RUNS_RIGHT
        return _as_loop(b, op, given)

    feed = (np.ones((2, 3, 2), np.float32), [3, 1])

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return _layer(b, b.parameter("x", (2, 3, 2)))[1] * 0.5


class TakeBatchFromState(Correction):
    """OpenVINO does not compile a sequence op with a dynamic batch and a state of a fixed one, which is the only
    batch that fits. So the input is reshaped to that."""

    pattern = p.op(ops.RecurrentSequence)

    def corrected(self, b: Builder, node: Node) -> Sequence[Port] | None:
        x, *states, lengths, w, r, bias = node.inputs
        fixed = [state for state in states if isinstance(state.shape[0], int)]
        if isinstance(x.shape[0], int) or not fixed:
            return None
        sized = b.reshape(x, b.concat([b.shape_of(fixed[0], [0]), b.shape_of(x, [1, 2])], 0))
        # Only lengths that come from its own input tell OpenVINO that they are full.
        full = b.broadcast(b.convert(b.shape_of(sized, [1]), lengths.dtype), b.shape_of(sized, [0]))
        return b.apply_all(node.op, sized, *states, full if is_full_length(b, lengths, x) else lengths, w, r, bias)

    feed = (np.ones((2, 4, 2), np.float32),)

    @staticmethod
    def example(b: RandomBuilder) -> Sequence[Port]:
        x, weights = b.parameter("x", (None, 4, 2)), (b.random(1, 3, 2), b.random(1, 3, 3), b.random(1, 3))
        lengths = b.broadcast(b.shape_of(x, [1]), b.shape_of(x, [0]))
        return b.apply_all(ops.RNNSequence(activations=("tanh",)), x, b.random(2, 1, 3), lengths, *weights)


class PadRealSignal(Correction):
    """OpenVINO's one-sided transforms fail on, or misread, an input that is shorter than their length asks for."""

    pattern = p.op(ops.DFT)

    def corrected(self, b: Builder, node: Node) -> Port | None:
        op, (x, length) = node.op, node.inputs
        assert isinstance(op, ops.DFT)
        if not op.real:
            return None
        needed = b.convert(length // 2 + 1 if op.inverse else length, "int64")
        if b.flexible(needed).entries() == [b.flexible(x).shape[op.axis]]:
            return None
        lacking = b.relu(needed - b.size_of(x, op.axis))
        after = [lacking if axis == op.axis else 0 for axis in range(x.rank)]
        return b.apply(op, b.pad(x, [0] * x.rank, after), length)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.DFT(axis=1, real=True, inverse=True), b.parameter("x", (2, 2, 2)), 8)
