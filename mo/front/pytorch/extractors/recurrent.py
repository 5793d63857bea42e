"""RNN, GRU and LSTM layers, and their single cells."""

from __future__ import annotations

from typing import Any

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.recurrent import join_directions, recurrent
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import Ports
from mo.graph.graph import Port

# The kind of cell, the order of its gates, and its activations where they are not the usual ones.
_CELLS: dict[str, tuple[ops.CellKind, str, tuple[str, ...]]] = {
    "lstm": ("lstm", "ifco", ()),
    "gru": ("gru", "rzh", ()),
    "rnn_tanh": ("rnn", "h", ()),
    "rnn_relu": ("rnn", "h", ("relu",)),
}


@aten(*_CELLS)
def layers(
    b: Builder,
    call: Call,
    *,
    x: Port,
    hx: Ports,
    params: Ports,
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
    batch_first: bool,
) -> list[Port]:
    """For each layer and direction, `params` has two weights, perhaps two biases, and perhaps a projection."""
    if train and dropout and num_layers > 1:
        raise UnsupportedError("it has dropout in training mode; call eval() before exporting")
    kind, gates, activations = _CELLS[call.op]
    directions = 2 if bidirectional else 1
    names = ["w", "r", "bias", "recurrent_bias"] if has_biases else ["w", "r"]
    if len(params) > len(names) * num_layers * directions:
        names.append("projection")
    if num_layers < 1 or len(params) != len(names) * num_layers * directions or len(hx) != _state_count(kind):
        raise ModelError(f"{len(params)} weights and {len(hx)} states do not fit {num_layers} layer(s)")
    x = x if batch_first else b.transpose(x, (1, 0, 2))
    starts = [b.split(b.transpose(state, (1, 0, 2)), 1, num_layers) for state in hx]
    finals, step = [], len(names) * directions
    for layer in range(num_layers):
        own = params[layer * step : (layer + 1) * step]
        operands: dict[str, Any] = {name: b.stack(own[at :: len(names)], 0) for at, name in enumerate(names)}
        operands |= {name: states[layer] for name, states in zip(("hidden", "cell"), starts, strict=False)}
        y, *states = recurrent(
            b,
            kind,
            x,
            gates=gates,
            direction="bidirectional" if bidirectional else "forward",
            activations=activations,
            linear_before_reset=True,
            **operands,
        )
        x = join_directions(b, y)
        finals.append(states)
    last = [b.transpose(b.concat(states, 1), (1, 0, 2)) for states in zip(*finals, strict=True)]
    return [x if batch_first else b.transpose(x, (1, 0, 2)), *last]


@aten(*(f"{name}_cell" for name in _CELLS))
def cell(
    b: Builder,
    call: Call,
    *,
    x: Port,
    hx: Ports,
    w_ih: Port,
    w_hh: Port,
    b_ih: Port | None = None,
    b_hh: Port | None = None,
) -> list[Port]:
    kind, gates, activations = _CELLS[call.op.removesuffix("_cell")]
    if len(hx) != _state_count(kind):
        raise ModelError(f"it has {len(hx)} state(s)")
    _, *states = recurrent(
        b,
        kind,
        b.unsqueeze(x, [1]),
        w_ih,
        w_hh,
        gates=gates,
        bias=b_ih,
        recurrent_bias=b_hh,
        hidden=hx[0],
        cell=hx[1] if kind == "lstm" else None,
        activations=activations,
        linear_before_reset=True,
    )
    return states


def _state_count(kind: ops.CellKind) -> int:
    return 2 if kind == "lstm" else 1
