"""LSTM, RNN and SVDF layers. Their states are variables, which start as zeros in each run of the written model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.recurrent import recurrent
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.front.tflite import integer_layers
from mo.front.tflite.extractors.maths import Fused, activate
from mo.front.tflite.kernels import Scales
from mo.graph.graph import Port

Optional = Port | None
_NAMED_ACTIVATIONS = {0: "affine", 1: "relu", 4: "tanh"}


class _Lstm(NamedTuple):
    """One direction. The gates are input, forget, cell and output; without the first, it is one minus the second."""

    w: Sequence[Optional]
    r: Sequence[Optional]
    # For the input, forget and output gates.
    peepholes: Sequence[Optional]
    biases: Sequence[Optional]
    projection: Optional
    projection_bias: Optional
    norms: Sequence[Optional]
    hidden: Port
    cell: Port
    activation: Fused
    cell_clip: float
    projection_clip: float

    @classmethod
    def of(
        cls,
        weights: Sequence[Optional],
        states: Sequence[Optional],
        norms: Sequence[Optional],
        activation: Fused,
        cell_clip: float,
        projection_clip: float,
    ) -> _Lstm:
        w, r, peepholes, biases = weights[:4], weights[4:8], weights[8:11], weights[11:15]
        hidden, cell = states
        if None in (*w[1:], *r[1:], *biases[1:]) or (w[0] and None in (r[0], biases[0])) or not (hidden and cell):
            raise ModelError("a weight, a bias or a state is missing")
        return cls(
            w,
            r,
            peepholes,
            biases,
            weights[15],
            weights[16],
            norms,
            hidden,
            cell,
            activation,
            cell_clip,
            projection_clip,
        )

    def step(self, b: Builder, x: Port, hidden: Port, cell: Port) -> tuple[Port, Port]:
        def gate(at: int, peephole: Optional = None, seen: Port = cell) -> Port:
            w, r, bias, norm = self.w[at], self.r[at], self.biases[at], self.norms[at]
            assert w and r and bias
            total = _products(b, x, w, hidden, r)
            total = total + seen * peephole if peephole else total
            return (b.apply(ops.MVN(axes=(1,), epsilon=1e-8), total) * norm if norm else total) + bias

        forget = b.apply(ops.Sigmoid(), gate(1, self.peepholes[1]))
        admit = b.apply(ops.Sigmoid(), gate(0, self.peepholes[0])) if self.w[0] else 1 - forget
        cell = _clipped(b, forget * cell + admit * activate(b, gate(2), self.activation), self.cell_clip)
        hidden = b.apply(ops.Sigmoid(), gate(3, self.peepholes[2], cell)) * activate(b, cell, self.activation)
        if self.projection:
            hidden = b.add_bias(b.matmul(hidden, self.projection, transpose_b=True), self.projection_bias)
            hidden = _clipped(b, hidden, self.projection_clip)
        return hidden, cell

    def run(self, b: Builder, x: Port, *, time_major: bool, reverse: bool = False) -> Port:
        if x.rank != 3:
            raise ModelError(f"its input is {x.type}, not a batch of sequences")
        time = 0 if time_major else 1
        hidden, cell = (_initial(b, state, x, 1 - time) for state in (self.hidden, self.cell))
        is_plain = self.w[0] and not any((*self.peepholes, *self.norms, self.projection))
        if is_plain and self.activation in _NAMED_ACTIVATIONS:
            w, r, bias = (b.concat([port for port in gates if port], 0) for gates in (self.w, self.r, self.biases))
            function = _NAMED_ACTIVATIONS[self.activation]
            # With tanh, each step moves the cell state by less than 1, so a short sequence never reaches the clip.
            steps, starts_at_zero = x.shape[time], _is_zero(self.cell)
            unreached = function == "tanh" and starts_at_zero and isinstance(steps, int) and steps <= self.cell_clip
            return recurrent(
                b, "lstm", x, w, r, gates="ifco", time_major=time_major, direction="reverse" if reverse else "forward",
                bias=bias, hidden=hidden, cell=cell, activations=("sigmoid", function, function),
                cell_clip=0 if unreached else max(self.cell_clip, 0),
            )[0]  # fmt: skip
        x = b.reverse(x, [time] * reverse)

        def body(iteration: Port, states: Sequence[Port]) -> tuple[bool, Sequence[Port], Sequence[Port]]:
            following = self.step(b, b.gather(x, iteration, time), *states)
            return True, following, following[:1]

        y = b.loop(b.size_of(x, time), True, [hidden, cell], body)[2]
        return b.move_axis(b.reverse(y, [0] * reverse), 0, time)


def _products(b: Builder, x: Port, w: Port, state: Port, r: Port) -> Port:
    """A state of zeros is left out, since OpenVINO fails on the product of a constant and quantized weights."""
    fed = b.matmul(x, w, transpose_b=True)
    return fed if _is_zero(state) else fed + b.matmul(state, r, transpose_b=True)


def _clipped(b: Builder, x: Port, bound: float) -> Port:
    return b.clamp(x, -bound, bound) if bound > 0 else x


def _is_zero(state: Port) -> bool:
    return state.constant is not None and not state.constant.numpy().any()


def _initial(b: Builder, state: Port, x: Port, batch_axis: int) -> Port:
    """The file fixes the batch of a state, but zeros suit any."""
    if state.rank != 2:
        raise ModelError(f"a state is {state.type}, not a matrix")
    return b.fill([b.size_of(x, batch_axis), b.size_of(state, 1)], 0, x.dtype) if _is_zero(state) else state


def _all(inputs: Sequence[Optional], count: int) -> list[Optional]:
    if len(inputs) > count:
        raise ModelError(f"it has {len(inputs)} inputs besides the data, but takes at most {count}")
    return [*inputs, *[None] * (count - len(inputs))]


@extractor("tflite", "UNIDIRECTIONAL_SEQUENCE_LSTM", "LSTM")
def lstm(
    b: Builder,
    node: SourceNode,
    x: Port,
    *inputs: Optional,
    activation: Fused,
    cell_clip: float,
    proj_clip: float,
    time_major: bool = False,
    kernel_type: Literal[0] = 0,
    diagonal_recurrent_tensors: Literal[False] = False,
    scales: Scales | None = None,
) -> Port:
    given = _all(inputs, 23)
    if scales:
        kernel = integer_layers.IntegerLstm(b, [x, *given], scales, cell_clip, proj_clip)
        return kernel.single_step() if node.op == "LSTM" else kernel.sequence(time_major=time_major)
    layer = _Lstm.of(given[:17], given[17:19], given[19:], activation, cell_clip, proj_clip)
    if node.op == "LSTM":
        return layer.step(b, x, layer.hidden, layer.cell)[0]
    return layer.run(b, x, time_major=time_major)


def _backward_input(x: Port, other: Optional, weights: Sequence[Optional]) -> Port:
    """A second input without weights of its own is the backward result of the layer before."""
    if any(weight and weight.type.size != 0 for weight in weights):
        raise UnsupportedError("weights for an auxiliary input are not supported")
    return other if other and other.type.size != 0 else x


@extractor("tflite", "BIDIRECTIONAL_SEQUENCE_LSTM")
def bidirectional_lstm(
    b: Builder,
    node: SourceNode,
    x: Port,
    *inputs: Optional,
    activation: Fused,
    cell_clip: float,
    proj_clip: float,
    merge_outputs: bool,
    time_major: bool,
) -> Sequence[Port]:
    given = _all(inputs, 47)
    results = []
    for side, source in enumerate((x, _backward_input(x, given[38], given[39:]))):
        layer = _Lstm.of(
            given[17 * side :][:17], given[34 + 2 * side :][:2], [None] * 4, activation, cell_clip, proj_clip
        )
        results.append(layer.run(b, source, time_major=time_major, reverse=bool(side)))
    return [b.concat(results, 2)] if merge_outputs else results


def _rnn(b: Builder, x: Port, weights: Sequence[Optional], activation: int, time_major: bool, reverse: bool) -> Port:
    w, r, bias, state = weights
    if not (w and r and bias and state):
        raise ModelError("a weight, the bias or the state is missing")
    return recurrent(
        b, "rnn", x, w, r, time_major=time_major, direction="reverse" if reverse else "forward", bias=bias,
        hidden=_initial(b, state, x, int(time_major)), activations=[_NAMED_ACTIVATIONS[activation]],
    )[0]  # fmt: skip


@extractor("tflite", "UNIDIRECTIONAL_SEQUENCE_RNN")
def sequence_rnn(
    b: Builder, node: SourceNode, x: Port, *inputs: Port, activation: Literal[0, 1, 4], time_major: bool
) -> Port:
    return _rnn(b, x, _all(inputs, 4), activation, time_major, False)


@extractor("tflite", "BIDIRECTIONAL_SEQUENCE_RNN")
def bidirectional_rnn(
    b: Builder,
    node: SourceNode,
    x: Port,
    *inputs: Optional,
    activation: Literal[0, 1, 4],
    time_major: bool,
    merge_outputs: bool,
) -> Sequence[Port]:
    given = _all(inputs, 11)
    forward = _rnn(b, x, given[:4], activation, time_major, False)
    backward = _rnn(b, _backward_input(x, given[8], given[9:]), given[4:8], activation, time_major, True)
    return [b.concat([forward, backward], 2)] if merge_outputs else [forward, backward]


@extractor("tflite", "RNN")
def rnn(b: Builder, node: SourceNode, x: Port, w: Port, r: Port, bias: Port, state: Port, *, activation: Fused) -> Port:
    return activate(b, _products(b, x, w, state, r) + bias, activation)


@extractor("tflite", "SVDF")
def svdf(
    b: Builder,
    node: SourceNode,
    x: Port,
    features: Port,
    memory: Port,
    bias: Optional,
    state: Port,
    *,
    rank: int,
    activation: Fused,
    scales: Scales | None = None,
) -> Port:
    """One step. The earlier ones are zeros, so only the newest column of the weights over time counts."""
    if not _is_zero(state) or rank < 1:
        raise UnsupportedError("only a positive rank and a state that starts as zeros are supported")
    if scales:
        return integer_layers.svdf(b, [x, features, memory, bias, state], scales, rank)
    filtered = b.matmul(x, features, transpose_b=True) * b.gather(memory, -1, 1)
    units = b.reduce(ops.ReduceSum, b.reshape(filtered, [0, -1, rank], special_zero=True), [2])
    return activate(b, b.add_bias(units, bias), activation)
