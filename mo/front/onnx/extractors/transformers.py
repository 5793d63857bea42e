"""The standard's Attention and RotaryEmbedding, in the forms that runtimes fuse."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from mo import ops
from mo.errors import ModelError
from mo.front.common.boxes import LOWEST
from mo.front.extractors import Value, extractor
from mo.front.importer import Importer
from mo.front.onnx.extractors.functions import standard
from mo.front.onnx.heads import by_groups, join_heads, scaled_scores, split_heads, turned
from mo.front.source import SourceNode
from mo.graph.dims import may_equal
from mo.graph.graph import Port
from mo.graph.types import BOOL, F32

_PLAIN = {"is_causal", "kv_num_heads", "q_num_heads", "scale"}
_IDLE = {
    "qk_matmul_output_mode": 0,
    "softcap": 0,
    "softmax_precision": 1,
    "left_window_size": -1,
    "right_window_size": -1,
}


@extractor("onnx", "Attention")
def attention(b: Importer, node: SourceNode, *inputs: Port | None, **attributes: Any) -> Sequence[Value | None]:
    """The rarer forms follow the standard's own formula."""
    query, key, value, mask, past_key, past_value = (inputs + (None,) * 6)[:6]
    is_plain = all(name in _PLAIN or _IDLE.get(name) == given for name, given in attributes.items())
    if (
        not (query and key and value and is_plain)
        or node.version < 23
        or any(inputs[6:])
        or any(node.outputs[3:])
        or (past_key is None) != (past_value is None)
    ):
        return _by_formula(b, node, inputs)
    if {x.dtype for x in (query, key, value)} != {F32} or {x.rank for x in (query, key, value)} not in ({3}, {4}):
        return _by_formula(b, node, inputs)
    counts = [attributes.get(f"{part}_num_heads", 0) for part in ("q", "kv", "kv")]
    queries, keys, values = (
        x if x.rank == 4 else split_heads(b, x, n) for x, n in zip((query, key, value), counts, strict=True)
    )
    if past_key and past_value:
        keys, values = b.concat([past_key, keys], 2), b.concat([past_value, values], 2)
    # From op set 24 on, a short mask is padded.
    may_be_short = mask and node.version > 23 and mask.shape[-1:] != keys.shape[2:3] and not b.context.options.stateful
    if not all(isinstance(x.shape[1], int) and x.shape[1] for x in (keys, values)) or may_be_short:
        return _by_formula(b, node, inputs)
    scores = by_groups(b, queries, keys, partial(scaled_scores, b, scale=attributes.get("scale", 0)))
    offsets = mask and (b.select(mask, b.constant(0.0), -np.inf) if mask.dtype == BOOL else b.convert(mask, F32))
    if attributes.get("is_causal"):
        rows = b.range(0, b.size_of(queries, 2)) + (b.size_of(past_key, 2) if past_key else 0)
        is_later = b.apply(ops.Less(), b.unsqueeze(rows, [1]), b.range(0, b.size_of(keys, 2)))
        offsets = b.select(is_later, -np.inf, offsets or b.constant(0.0))
    weights = b.softmax(scores + b.maximum(offsets, LOWEST) if offsets else scores, 3)
    result = by_groups(b, weights, values, b.matmul)
    # A query that sees no key gives zeros. In a decoder it is padding, and the paged back end could not run the test.
    if mask and offsets and not b.context.options.stateful:
        is_hidden = b.elementwise(ops.Equal(), b.to_rank(offsets, 1), -np.inf)
        result = b.select(b.reduce(ops.ReduceAll, is_hidden, [-1], keep_dims=True), 0, result)
    return [result if query.rank == 4 else join_heads(b, result), keys, values]


def _by_formula(b: Importer, node: SourceNode, inputs: Sequence[Port | None]) -> Sequence[Value | None]:
    results: Sequence[Value | None] = standard(b, node, *inputs)
    return results


@extractor("onnx", "RotaryEmbedding")
def rotary_embedding(
    b: Importer,
    node: SourceNode,
    x: Port,
    cosines: Port,
    sines: Port,
    positions: Port | None = None,
    *,
    interleaved: bool = False,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
) -> Port:
    if node.version < 23:
        raise ModelError(f"there is no RotaryEmbedding in op set {node.version}")
    heads = x if x.rank == 4 else split_heads(b, x, num_heads)
    cos, sin = (b.gather(table, positions) if positions else table for table in (cosines, sines))
    width = rotary_embedding_dim or heads.type.fixed(3)
    if cos.rank != 3 or width % 2 or not all(may_equal(table.shape[-1], width // 2) for table in (cos, sin)):
        raise ModelError(f"the tables {cosines.type} and {sines.type} do not fit {width} features of {x.type}")
    result = turned(b, heads, cos, sin, width // 2, interleaved=interleaved)
    return result if x.rank == 4 else join_heads(b, result)
