"""LSTM and RNN. Both are time-major, and a second bottom [time, batch] is 0 where a new sequence starts."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.errors import ModelError
from mo.front.caffe.parameters import learned
from mo.front.common.masked_ctc import decode_by_mask
from mo.front.common.recurrent import recurrent
from mo.front.common.reshaping import merge_axes
from mo.front.extractors import extractor
from mo.front.importer import Importer
from mo.front.source import SourceNode
from mo.graph.graph import Port


@extractor("caffe", "LSTM", "RNN", ignore=["weight_filler", "bias_filler", "debug_info"])
def recurrent_layer(
    b: Importer,
    node: SourceNode,
    x: Port,
    continues: Port,
    *operands: Port,
    bottoms: int,
    num_output: int,
    expose_hidden: bool = False,
) -> list[Port]:
    """Further bottoms: an input that is the same at every step, then the initial states."""
    is_lstm = node.op == "LSTM"
    width, state_count = (4 * num_output, 2) if is_lstm else (num_output, 1)
    static_count = bottoms - 2 - state_count * expose_hidden
    blobs = list(operands[bottoms - 2 :])
    if static_count not in (0, 1) or x.rank < 2 or continues.rank != 2:
        raise ModelError(f"{bottoms} bottoms that start with {x.type} and {continues.type} do not fit {node.op}")
    if len(blobs) != (wanted := static_count + (3 if is_lstm else 5)):
        raise ModelError(f"the caffemodel has {len(blobs)} blob(s) for this layer, which needs {wanted}")
    x = merge_axes(b, x, 2)
    w, bias = learned(b, blobs.pop(0), [width, x.shape[2]]), learned(b, blobs.pop(0), [width])
    if static_count:
        static = merge_axes(b, operands[0], 1)
        bias += b.matmul(static, learned(b, blobs.pop(0), [width, static.shape[1]]), transpose_b=True)
    r = learned(b, blobs.pop(0), [width, num_output])
    initial = [b.squeeze(state, [0]) for state in operands[static_count : bottoms - 2]]

    flags = continues.constant.numpy() if continues.constant else None
    if flags is not None and (flags[1:] == 1).all() and not static_count and not expose_hidden:
        kind: ops.CellKind = "lstm" if is_lstm else "rnn"
        y, *states = recurrent(b, kind, x, w, r, gates="ifoc" if is_lstm else "h", time_major=True, bias=bias)
    else:
        initial = initial or [b.fill([b.size_of(x, 1), num_output], 0, x.dtype)] * state_count
        *states, y = _loop(b, b.matmul(x, w, transpose_b=True) + bias, continues, r, initial)
    if not is_lstm:
        y = b.matmul(y, learned(b, blobs[0], [width, width]), transpose_b=True) + learned(b, blobs[1], [width])
        y = b.apply(ops.Tanh(), y)
    return [y, *(b.unsqueeze(state, [0]) for state in states if expose_hidden)]


def _loop(b: Importer, fed: Port, continues: Port, r: Port, initial: Sequence[Port]) -> Sequence[Port]:
    """No sequence op can reset its state in mid-sequence. Gives the last states, then every hidden state."""
    masks = b.unsqueeze(continues, [2])

    def step(time: Port, states: Sequence[Port]) -> tuple[bool, Sequence[Port], Sequence[Port]]:
        mask = b.gather(masks, time)
        total = b.gather(fed, time) + b.matmul(states[0] * mask, r, transpose_b=True)
        if len(states) == 1:
            hidden = b.apply(ops.Tanh(), total)
            return True, [hidden], [hidden]
        *gates, candidate = b.split(total, 1, 4)
        write, forget, show = (b.apply(ops.Sigmoid(), gate) for gate in gates)
        cell = mask * forget * states[1] + write * b.apply(ops.Tanh(), candidate)
        hidden = show * b.apply(ops.Tanh(), cell)
        return True, [hidden, cell], [hidden]

    return b.loop(b.size_of(fed, 0), True, initial, step)


@extractor("caffe", "CTCGreedyDecoder")
def greedy_decoder(
    b: Importer, node: SourceNode, scores: Port, cont: Port, *, blank_index: int = -1, ctc_merge_repeated: bool = True
) -> Port:
    """As for the recurrent layers, `cont` may be 0 at the first step. A later 0 ends the sequence."""
    if cont.rank != 2:
        raise ModelError(f"the sequence indicators {cont.type} must be [time, batch]")
    mask = b.pad(b.slice(cont, [0], [1], [ops.END]), [1, 0], [0, 0], 1)
    return decode_by_mask(b, scores, mask, blank_index, merge_repeated=ctc_merge_repeated)
