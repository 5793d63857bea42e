"""The ops that ONNX Runtime's builder of language models writes."""

from __future__ import annotations

from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.boxes import LOWEST
from mo.front.extractors import extractor
from mo.front.importer import Importer
from mo.front.onnx.heads import for_each_head, join_heads, rotated, scaled_scores, split_heads, weighted_values
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import BOOL, F32, I64, SMALL


@extractor("onnx", "com.microsoft.RotaryEmbedding", ignore=["scale"])
def rotary_embedding(
    b: Builder,
    node: SourceNode,
    x: Port,
    positions: Port,
    cosines: Port,
    sines: Port,
    *,
    interleaved: bool = False,
    is_packed_batching: Literal[0] = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
) -> Port:
    """A single position is that of the first step. ONNX Runtime never reads `scale`."""
    if x.rank not in (3, 4) or cosines.rank != 2 or not (turned := 2 * cosines.type.fixed(1)):
        raise ModelError(f"the table {cosines.type} does not fit {x.type}")
    heads = x if x.rank == 4 else split_heads(b, x, num_heads or x.type.fixed(2) // turned)
    if isinstance(wanted := rotary_embedding_dim or heads.shape[3], int) and wanted != turned:
        raise UnsupportedError(f"the table {cosines.type} must have one column for each pair of {wanted} features")
    if positions.rank < 2:
        positions = b.unsqueeze(b.range(0, b.size_of(heads, 2)) + b.convert(b.scalar(positions), I64), [0])
    result = rotated(b, heads, positions, cosines, sines, interleaved=interleaved)
    return result if x.rank == 4 else join_heads(b, result)


def _cached(b: Builder, past: Port | None, new: Port, starts: Port, length: Port) -> Port:
    """A cache of `length` steps. Each sample has its past up to its start, then the new steps, then zeros."""
    steps, places = b.size_of(new, 2), b.range(0, length)
    stored = b.size_of(past, 2) if past else 0
    rows = b.pad(b.concat([past, new], 2) if past else new, [0] * 4, [0, 0, 1, 0])
    sources = b.select(b.apply(ops.Less(), places, starts), places, b.minimum(places - starts, steps) + stored)
    return b.gather(rows, sources, 2, batch_dims=1)


def _softmax_with_sink(b: Builder, scores: Port, sink: Port) -> Port:
    """The sink is one more score of each head, whose share goes to no value."""
    column = b.broadcast(b.reshape(b.convert(sink, F32), [-1, 1, 1]), [b.shape_of(scores, [0, 1, 2]), 1])
    return b.slice(b.softmax(b.concat([scores, column], 3), 3), [3], [0], [-1])


@extractor(
    "onnx",
    "com.microsoft.GroupQueryAttention",
    ignore=["kv_cache_bit_width", "qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon"],
)
def group_query_attention(
    b: Importer,
    node: SourceNode,
    query: Port,
    key: Port | None,
    value: Port | None,
    past_key: Port | None,
    past_value: Port | None,
    last_steps: Port,
    total: Port,
    cosines: Port | None = None,
    sines: Port | None = None,
    positions: Port | None = None,
    score_bias: Port | None = None,
    sink: Port | None = None,
    *others: Port | None,
    num_heads: int,
    kv_num_heads: int,
    causal: bool = True,
    do_rotary: bool = False,
    k_quant_type: Literal["NONE"] = "NONE",
    local_window_size: int = -1,
    qk_output: Literal[0] = 0,
    rotary_interleaved: bool = False,
    scale: float = 0.0,
    sliding_window_cache: Literal[0] = 0,
    smooth_softmax: int = 0,
    softcap: float = 0.0,
    v_quant_type: Literal["NONE"] = "NONE",
) -> list[Port]:
    """Samples are padded at their ends, and the past may be a buffer that is longer than what it holds."""
    if any(others):
        raise UnsupportedError("GroupQueryAttention with cache scales, norm weights or query_seqlens is not supported")
    if not 0 < kv_num_heads <= num_heads <= SMALL or num_heads % kv_num_heads:
        raise ModelError(f"{num_heads} heads cannot share {kv_num_heads} heads of keys")
    if (key is None) != (value is None) or (past_key is None) != (past_value is None):
        raise ModelError("it has keys without values, or values without keys")
    counts = [num_heads, kv_num_heads, kv_num_heads]
    if key and value:
        queries, keys, values = (split_heads(b, x, n) for x, n in zip((query, key, value), counts, strict=True))
        if keys.shape[2] == 0:
            raise UnsupportedError("GroupQueryAttention without new keys is not supported")
    else:
        queries, keys, values = b.split(split_heads(b, query, sum(counts)), 1, counts)
    steps, total = b.size_of(queries, 2), b.convert(b.scalar(total), I64)
    ends = b.reshape(b.convert(last_steps, I64), [-1, 1]) + 1
    starts = b.relu(ends - steps)
    own = starts + b.range(0, steps)
    # With --stateful the cache only grows, and the mask tells which of its steps are padding.
    mask = _mask_input(b) if b.context.options.stateful and past_key else None
    if mask:
        counted = b.apply(ops.CumSum(axis=1), b.convert(mask, I64))
        own = b.relu(b.slice(counted, [1], [-steps], [ops.END]) - 1)
    if do_rotary:
        if cosines is None or sines is None:
            raise ModelError("do_rotary needs the tables of cosines and sines")
        at = own
        if positions is not None:
            at = positions if mask else _given_positions(b, positions, steps, total)
        queries, keys = (rotated(b, x, at, cosines, sines, interleaved=rotary_interleaved) for x in (queries, keys))
    if mask and past_key and past_value:
        keys, values = b.concat([past_key, keys], 2), b.concat([past_value, values], 2)
        length = b.size_of(mask, 1)
        own, ends = b.unsqueeze(b.range(length - steps, length), [0]), b.unsqueeze(length, [0, 1])
    else:
        length = b.maximum(total, b.size_of(past_key, 2)) if past_key else total
        keys, values = _cached(b, past_key, keys, starts, length), _cached(b, past_value, values, starts, length)

    shared = [for_each_head(b, x, num_heads) for x in (keys, values)]
    scores = scaled_scores(b, queries, shared[0], scale)
    if softcap > 0:
        scores = b.apply(ops.Tanh(), scores / softcap) * softcap
    offsets = b.constant(0.0)
    if score_bias is not None:
        bias = b.slice(b.convert(score_bias, F32), [3], [0], [length])
        offsets = b.pad(bias, [0] * 4, [0, 0, 0, length - b.size_of(bias, 3)])
    visible = _visible(b, own if causal else ends, ends, length, local_window_size)
    if mask:
        visible = b.apply(ops.LogicalAnd(), visible, b.unsqueeze(b.convert(mask, BOOL), [1, 2]))
    scores = scores + b.select(visible, offsets, LOWEST)
    has_sink = sink is not None or smooth_softmax == 1
    weights = _softmax_with_sink(b, scores, sink or b.constant(0.0)) if has_sink else b.softmax(scores, 3)
    return [weighted_values(b, weights, shared[1]), keys, values]


def _mask_input(b: Builder) -> Port | None:
    return next((port for port in b.graph.inputs if port.node.name == "attention_mask" and port.rank == 2), None)


def _given_positions(b: Builder, positions: Port, steps: Port, total: Port) -> Port:
    """In a first prompt, ONNX Runtime counts on from the very first entry."""
    positions = b.slice(b.convert(positions, I64), [1], [0], [steps])
    counted = b.slice(positions, [0, 1], [0, 0], [1, 1]) + b.range(0, steps)
    return b.select(b.apply(ops.Equal(), steps, total), counted, positions)


def _visible(b: Builder, newest: Port, ends: Port, length: Port, window: int) -> Port:
    """Boolean [batch, 1, time, length]: the keys of its own sample that each query sees, up to its `newest`."""
    places, newest = b.range(0, length), b.unsqueeze(newest, [1, 3])
    visible = b.apply(ops.LessEqual(), places, b.minimum(newest, b.unsqueeze(ends, [1, 3]) - 1))
    if window < 0:
        return visible
    return b.apply(ops.LogicalAnd(), visible, b.apply(ops.Greater(), places, newest - window))
