"""Recurrent layers over whole sequences.

A front end builds a `Recurrent` through `mo.front.common.recurrent`. The passes of extensions/middle/recurrent.py
repack it into one of the three sequence ops, or into a Loop where those cannot express it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np

from mo.graph.dims import Dim
from mo.graph.op import Op
from mo.graph.types import Array, TensorType, format_shape
from mo.ops.activations import sigmoid

__all__ = [
    "GATES", "Activation", "CellKind", "Direction", "GRUSequence", "LSTMSequence", "RNNSequence", "Recurrent",
    "RecurrentSequence",
]  # fmt: skip

CellKind: TypeAlias = Literal["rnn", "gru", "lstm"]
Direction: TypeAlias = Literal["forward", "reverse", "bidirectional"]

# The gate order of the sequence ops. GRU: update, reset, candidate. LSTM: forget, input, candidate, output.
GATES: dict[str, str] = {"rnn": "h", "gru": "zrh", "lstm": "fico"}

_FUNCTIONS: dict[str, Callable[[Array, float, float], Array]] = {
    "sigmoid": lambda x, alpha, beta: sigmoid(x),
    "tanh": lambda x, alpha, beta: np.tanh(x),
    "relu": lambda x, alpha, beta: np.maximum(x, 0),
    "affine": lambda x, alpha, beta: alpha * x + beta,
    "leaky_relu": lambda x, alpha, beta: np.where(x >= 0, x, alpha * x),
    "thresholded_relu": lambda x, alpha, beta: np.where(x > alpha, x, 0),
    "scaled_tanh": lambda x, alpha, beta: alpha * np.tanh(beta * x),
    "hard_sigmoid": lambda x, alpha, beta: np.clip(alpha * x + beta, 0, 1),
    "elu": lambda x, alpha, beta: np.where(x > 0, x, alpha * np.expm1(x)),
    "softsign": lambda x, alpha, beta: x / (1 + np.abs(x)),
    "softplus": lambda x, alpha, beta: np.logaddexp(x, 0),
}


class Activation(NamedTuple):
    """One of the functions above. `Activation("affine")` is the identity."""

    name: str
    alpha: float = 1.0
    beta: float = 0.0

    def __call__(self, x: Array) -> Array:
        return _FUNCTIONS[self.name](x, self.alpha, self.beta)


class Recurrent(Op):
    """A layer as its source states it. `operands` names the operands that are present, in their order.

    With D directions, G gates, H cells and an output of size P (which is H unless there is a projection):

        x [batch, time, input]    w [D, G*H, input]    r [D, G*H, P]    (`transposed` swaps the last two axes of both)
        bias, recurrent_bias [D, G*H]    hidden [batch, D, P]    cell [batch, D, H]    lengths [batch]
        peepholes [D, 3, H] for the input, forget and output gates    projection [D, P, H]

    The results are all outputs [batch, D, time, P], the last hidden state and, for an LSTM, the last cell state.
    Past a sample's length its outputs are zero and its states stay.
    """

    cell: CellKind
    operands: tuple[str, ...]
    gates: str
    # For each direction in turn: RNN (f), GRU (gates, candidate), LSTM (gates, candidate, cell to output).
    activations: tuple[Activation, ...]
    direction: Direction = "forward"
    transposed: bool = False
    # Bounds on each gate's input, and on the cell state. Zero sets none.
    clip: float = 0.0
    cell_clip: float = 0.0
    linear_before_reset: bool = False
    # The forget gate is one minus the input gate.
    coupled: bool = False

    @property
    def directions(self) -> int:
        return 2 if self.direction == "bidirectional" else 1

    def activations_of(self, direction: int) -> tuple[Activation, ...]:
        count = len(self.activations) // self.directions
        return self.activations[direction * count :][:count]

    def infer(self, *inputs: TensorType) -> Sequence[TensorType]:
        given = dict(zip(self.operands, inputs, strict=True))
        x, r, count = given["x"], given["r"], self.directions
        self.require(sorted(self.gates) == sorted(GATES[self.cell]), f"'{self.gates}' is no {self.cell} gate order")
        fits = len(self.activations) == count * (1 + list(GATES).index(self.cell))
        fits = fits and all(item.name in _FUNCTIONS for item in self.activations)
        self.require(fits, f"the activations {[item.name for item in self.activations]} do not fit it")
        self.require(self.clip >= 0 and self.cell_clip >= 0, "a clip is negative")
        self.require(x.rank == 3 and x.is_float, f"its input is {x}")
        self.require(r.rank == 3 and r.static_shape and r.size, f"its recurrent weights are {r}")
        rows, width = r.shape[:0:-1] if self.transposed else r.shape[1:]
        batch, time, depth = x.shape
        size = rows // len(self.gates) if "projection" in given else width
        rows = size * len(self.gates)
        shapes: dict[str, tuple[Dim, ...]] = {
            "x": x.shape,
            "w": (count, depth, rows) if self.transposed else (count, rows, depth),
            "r": (count, width, rows) if self.transposed else (count, rows, width),
            "bias": (count, rows),
            "recurrent_bias": (count, rows),
            "hidden": (batch, count, width),
            "lengths": (batch,),
        }
        if self.cell == "lstm":
            shapes |= {"cell": (batch, count, size), "peepholes": (count, 3, size), "projection": (count, width, size)}
        for name, type in given.items():
            self.require(name in shapes, f"a {self.cell} has no {name}")
            dtype = type.dtype if name == "lengths" and type.is_integer else x.dtype
            problem = f"its operand '{name}' is {type}, but {dtype.name}{format_shape(shapes[name])} is needed"
            self.require(type.may_equal(TensorType(dtype, shapes[name])), problem)
        states = [shapes[name] for name in ("hidden", "cell") if name in shapes]
        return [x.with_shape(shape) for shape in ((batch, count, time, width), *states)]

    def evaluate(self, *inputs: Array) -> Sequence[Array]:
        given = dict(zip(self.operands, inputs, strict=True))
        passes = [self._one_direction(given, direction) for direction in range(self.directions)]
        return [np.stack(parts, 1) for parts in zip(*passes, strict=True)]

    def _one_direction(self, given: dict[str, Array], direction: int) -> list[Array]:
        x = given["x"].astype(np.float64)
        batch, time, _ = x.shape
        own = {name: given[name][direction] for name in given.keys() - {"x", "lengths", "hidden", "cell"}}
        w, r = (own[name] if self.transposed else own[name].T for name in "wr")
        sizes = {"hidden": len(r), "cell": r.shape[1] // len(self.gates)}
        hidden, cell = (given[n][:, direction] if n in given else np.zeros((batch, s)) for n, s in sizes.items())
        lengths = given.get("lengths", np.full(batch, time))
        projected, outputs = x @ w + own.get("bias", 0), np.zeros((batch, time, len(r)))
        for step in range(time)[:: -1 if direction or self.direction == "reverse" else 1]:
            new_hidden, new_cell = self._step(projected[:, step], hidden, cell, r, own, self.activations_of(direction))
            live = (step < lengths)[:, None]
            hidden, cell = np.where(live, new_hidden, hidden), np.where(live, new_cell, cell)
            outputs[:, step] = np.where(live, hidden, 0)
        return [outputs, hidden, cell][: 2 + (self.cell == "lstm")]

    def _step(
        self, x: Array, hidden: Array, cell: Array, r: Array, own: dict[str, Array], functions: Sequence[Activation]
    ) -> tuple[Array, Array]:
        def by_gate(joined: Array) -> dict[str, Array]:
            return dict(zip(self.gates, np.split(joined, len(self.gates), -1), strict=True))

        def activate(which: int, value: Array) -> Array:
            return functions[which](_clipped(value, self.clip))

        bias = own.get("recurrent_bias", 0)
        fed, back = by_gate(x), by_gate(hidden @ r + bias)
        if self.cell == "rnn":
            return activate(0, fed["h"] + back["h"]), cell
        if self.cell == "gru":
            update, reset = (activate(0, fed[gate] + back[gate]) for gate in "zr")
            memory = reset * back["h"] if self.linear_before_reset else by_gate((reset * hidden) @ r + bias)["h"]
            return (1 - update) * activate(1, fed["h"] + memory) + update * hidden, cell
        peep = dict(zip("ifo", own.get("peepholes", (0, 0, 0)), strict=True))
        write, forget = (activate(0, fed[gate] + back[gate] + peep[gate] * cell) for gate in "if")
        kept = (1 - write if self.coupled else forget) * cell
        cell = _clipped(kept + write * activate(1, fed["c"] + back["c"]), self.cell_clip)
        hidden = activate(0, fed["o"] + back["o"] + peep["o"] * cell) * functions[2](cell)
        return hidden @ own["projection"].T if "projection" in own else hidden, cell


def _clipped(x: Array, bound: float) -> Array:
    return np.clip(x, -bound, bound) if bound else x


class RecurrentSequence(Op):
    """(x, hidden, [cell,] lengths, w, r, bias), shaped as for `Recurrent`, with the gates in the order of `GATES`.

    The activations are "sigmoid", "tanh" or "relu", and the same for both directions. As in OpenVINO and ONNX
    Runtime, the last states of a sample of length 0 are zero.
    """

    activations: tuple[str, ...]
    direction: Direction = "forward"
    clip: float = 0.0

    cell: ClassVar[CellKind]

    @property
    def operands(self) -> tuple[str, ...]:
        states = ("hidden", "cell") if self.cell == "lstm" else ("hidden",)
        return ("x", *states, "lengths", "w", "r", "bias")

    def general(self) -> Recurrent:
        functions = [Activation(name) for name in self.activations] * (1 + (self.direction == "bidirectional"))
        attributes = self.attributes
        attributes["activations"] = functions
        return Recurrent(cell=self.cell, operands=self.operands, gates=GATES[self.cell], **attributes)

    def infer(self, *inputs: TensorType) -> Sequence[TensorType]:
        return self.general().infer(*inputs)

    def evaluate(self, *inputs: Array) -> Sequence[Array]:
        return self._run(self.general(), *inputs)

    def _run(self, layer: Recurrent, *inputs: Array) -> Sequence[Array]:
        y, *states = layer.evaluate(*inputs)
        has_steps = inputs[self.operands.index("lengths")][:, None, None] > 0
        return [y, *(np.where(has_steps, state, 0) for state in states)]


class RNNSequence(RecurrentSequence):
    """A sequence of plain recurrent cells."""

    cell = "rnn"


class LSTMSequence(RecurrentSequence):
    """A sequence of LSTM cells."""

    cell = "lstm"


class GRUSequence(RecurrentSequence):
    """With `linear_before_reset` the bias has a fourth part: the candidate's recurrent bias, which the reset scales."""

    linear_before_reset: bool = False

    cell = "gru"

    def infer(self, *inputs: TensorType) -> Sequence[TensorType]:
        *others, r, bias = inputs
        if self.linear_before_reset:
            self.require(bias.rank == 2 and bias.shape[1] == 4 * r.shape[-1], f"its bias is {bias}")
            bias = bias.with_shape((bias.shape[0], 3 * r.shape[-1]))
        return super().infer(*others, r, bias)

    def evaluate(self, *inputs: Array) -> Sequence[Array]:
        if not self.linear_before_reset:
            return super().evaluate(*inputs)
        *others, bias = inputs
        size = bias.shape[1] // 4
        layer = self.general().replace(operands=(*self.operands, "recurrent_bias"))
        return self._run(layer, *others, bias[:, : 3 * size], np.pad(bias[:, 3 * size :], [(0, 0), (2 * size, 0)]))
