"""The attention ops that ONNX Runtime's optimizer for transformers writes."""

from __future__ import annotations

from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.boxes import LOWEST
from mo.front.common.formulas import unstack
from mo.front.extractors import extractor
from mo.front.onnx.extractors.quantization import dequantized
from mo.front.onnx.heads import scaled_scores, split_heads, weighted_values
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32, I64, Ints


def _unmasked(b: Builder, mask: Port, keys: Port) -> Port:
    """Boolean [batch, 1, time or 1, keys]. A vector holds each sample's end, and perhaps then each one's start."""
    if mask.rank in (2, 3):
        return b.unsqueeze(b.elementwise(ops.Greater(), mask, 0), [1, 2] if mask.rank == 2 else [1])
    if mask.rank != 1:
        raise UnsupportedError(f"a mask of the type {mask.type} is not supported")
    bounds = b.reshape(b.convert(mask, I64), [-1, 1, 1, 1])
    batch, places = b.size_of(keys, 0), b.range(0, b.size_of(keys, 2))
    if mask.shape[0] == keys.shape[0]:
        return b.apply(ops.Less(), places, bounds)
    samples, has_starts = b.range(0, batch), b.apply(ops.Equal(), b.size_of(mask, 0), batch * 2)
    starts = b.select(has_starts, b.gather(bounds, samples + b.select(has_starts, batch, 0)), 0)
    before_end = b.apply(ops.Less(), places, b.gather(bounds, samples))
    return b.apply(ops.LogicalAnd(), before_end, b.apply(ops.GreaterEqual(), places, starts))


def _attended(
    b: Builder,
    heads: list[Port],
    past: list[Port],
    mask: Port | None,
    bias: Port | None,
    *,
    scale: float,
    penalty: float,
    causal: bool,
) -> list[Port]:
    """From the queries, keys and values, and the keys and values of the past, to the result and all keys and values."""
    queries, keys, values = heads
    if past:
        keys, values = b.concat([past[0], keys], 2), b.concat([past[1], values], 2)
    offsets = None if mask is None else b.select(_unmasked(b, mask, keys), 0.0, penalty)
    if causal:
        steps, places = b.size_of(queries, 2), b.range(0, b.size_of(keys, 2))
        own = b.range(0, steps) + (b.size_of(past[0], 2) if past else 0)
        # A single query sees all keys, however many are new.
        last = b.select(b.elementwise(ops.Equal(), steps, 1), b.size_of(keys, 2), own)
        offsets = b.select(b.apply(ops.LessEqual(), places, b.unsqueeze(last, [1])), offsets or 0.0, LOWEST)
    if bias is not None:
        offsets = b.convert(bias, F32) if offsets is None else offsets + b.convert(bias, F32)
    scores = scaled_scores(b, queries, keys, scale)
    return [weighted_values(b, b.softmax(scores if offsets is None else scores + offsets, 3), values), keys, values]


@extractor("onnx", "com.microsoft.Attention", ignore=["rotary_embedding_dim"])
def attention(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    bias: Port | None = None,
    mask: Port | None = None,
    past: Port | None = None,
    score_bias: Port | None = None,
    *,
    num_heads: int,
    do_rotary: Literal[0] = 0,
    mask_filter_value: float = -10000.0,
    past_present_share_buffer: Literal[0] = 0,
    qkv_hidden_sizes: Ints = (),
    scale: float = 0.0,
    unidirectional: bool = False,
) -> list[Port]:
    if len(qkv_hidden_sizes) not in (0, 3):
        raise ModelError(f"qkv_hidden_sizes is {list(qkv_hidden_sizes)}")
    parts = b.split(b.add_bias(b.matmul(x, weights), bias, -1), -1, qkv_hidden_sizes or 3)
    heads = [split_heads(b, part, num_heads) for part in parts]
    earlier = unstack(b, past, 0, 2) if past else []
    result, *present = _attended(
        b, heads, earlier, mask, score_bias, scale=scale, penalty=mask_filter_value, causal=unidirectional
    )
    return [result, b.stack(present, 0)] if any(node.outputs[1:]) else [result]


@extractor("onnx", "com.microsoft.QAttention")
def quantized_attention(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    bias: Port,
    x_scale: Port,
    weights_scale: Port,
    mask: Port | None = None,
    x_zero: Port | None = None,
    weights_zero: Port | None = None,
    past: Port | None = None,
    **_: object,
) -> list[Port]:
    operands = dequantized(b, x, x_scale, x_zero), dequantized(b, weights, weights_scale, weights_zero)
    results: list[Port] = attention(b, node, *operands, bias, mask, past, **attention.bind_attributes(node, ()))
    return results


def _unpacked(b: Builder, packed: Port, count: int) -> list[Port]:
    """[batch, time, heads, count, depth] -> `count` of [batch, time, heads * depth]"""
    if packed.rank != 5:
        raise ModelError(f"{packed.type} does not hold {count} packed operands")
    return [b.reshape(part, [0, 0, -1], special_zero=True) for part in b.split(packed, 3, count)]


@extractor("onnx", "com.microsoft.MultiHeadAttention")
def multi_head_attention(
    b: Builder,
    node: SourceNode,
    query: Port,
    key: Port | None = None,
    value: Port | None = None,
    bias: Port | None = None,
    mask: Port | None = None,
    score_bias: Port | None = None,
    past_key: Port | None = None,
    past_value: Port | None = None,
    *shared_buffer: Port | None,
    num_heads: int,
    mask_filter_value: float = -10000.0,
    scale: float = 0.0,
    unidirectional: bool = False,
) -> list[Port]:
    if any(shared_buffer):
        raise UnsupportedError("MultiHeadAttention with past_sequence_length or cache_indirection is not supported")
    if key is None:
        parts = _unpacked(b, query, 3)
    elif value is None:
        parts = [query, *_unpacked(b, key, 2)]
    else:
        parts = [query, key, value]
    if bias is not None:
        width = b.size_of(parts[0], -1)
        shifts = b.split(bias, 0, [width, width, b.size_of(bias, 0) - width * 2])
        # Keys and values that come as heads are an earlier step's, and have their bias already.
        parts = [part if part.rank == 4 else part + shift for part, shift in zip(parts, shifts, strict=True)]
    heads = [part if part.rank == 4 else split_heads(b, part, num_heads) for part in parts]
    past = [port for port in (past_key, past_value) if port]
    if len(past) == 1:
        raise ModelError("it has only one of past_key and past_value")
    return _attended(b, heads, past, mask, score_bias, scale=scale, penalty=mask_filter_value, causal=unidirectional)
