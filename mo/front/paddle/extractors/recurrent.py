"""Stacked recurrent layers."""

from __future__ import annotations

from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.recurrent import join_directions, recurrent
from mo.front.extractors import Value, extractor
from mo.front.paddle.operands import Items
from mo.front.source import SourceNode
from mo.graph.graph import Port

_CELLS: dict[str, tuple[ops.CellKind, str, tuple[str, ...]]] = {
    "RNN_RELU": ("rnn", "h", ("relu",)),
    "RNN_TANH": ("rnn", "h", ()),
    "GRU": ("gru", "rzh", ()),
    "LSTM": ("lstm", "ifco", ()),
}


# The weights tell the sizes.
@extractor("paddle", "rnn", ignore=["input_size", "hidden_size", "seed"])
def rnn(
    b: Builder,
    node: SourceNode,
    x: Port,
    initial: Items,
    weights: Items,
    lengths: Port | None = None,
    dropout_state: Port | None = None,
    *,
    mode: Literal["RNN_RELU", "RNN_TANH", "GRU", "LSTM"],
    num_layers: int = 1,
    is_bidirec: bool = False,
    dropout_prob: float = 0.0,
    is_test: bool = True,
) -> list[Value | None]:
    """The weights are an input and a hidden matrix for each layer and direction, and then the biases in that order."""
    (kind, gates, activations), per_layer = _CELLS[mode], 4 if is_bidirec else 2
    if len(weights.ports) != 2 * per_layer * num_layers or len(initial.ports) != (2 if kind == "lstm" else 1):
        raise ModelError(f"its weights or its states do not fit {num_layers} {mode} layer(s)")
    if dropout_prob and num_layers > 1 and not is_test:
        raise UnsupportedError("its dropout is in training mode; call eval() before exporting the model")
    groups = [weights.ports[at : at + per_layer] for at in range(0, len(weights.ports), per_layer)]
    states, finals = [b.split(state, 0, num_layers) for state in initial.ports], []
    for layer, (matrices, biases) in enumerate(zip(groups[:num_layers], groups[num_layers:], strict=True)):
        y, *last = recurrent(
            b,
            kind,
            x,
            b.stack(matrices[::2], 0),
            b.stack(matrices[1::2], 0),
            gates=gates,
            time_major=True,
            direction="bidirectional" if is_bidirec else "forward",
            bias=b.stack(biases[::2], 0),
            recurrent_bias=b.stack(biases[1::2], 0),
            hidden=states[0][layer],
            cell=states[1][layer] if kind == "lstm" else None,
            lengths=lengths,
            activations=activations,
            linear_before_reset=True,
        )
        x = join_directions(b, y)
        finals.append(last)
    return [x, None, Items([b.concat(group, 0) for group in zip(*finals, strict=True)])]
