"""GluonNLP's fused attention. Operands are [time, batch, heads * parts * depth], with the parts of a head adjacent."""

from __future__ import annotations

from mo.builder import Builder
from mo.errors import ModelError
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port


def _part(b: Builder, x: Port, heads: int, index: int, count: int) -> Port:
    """[batch * heads, time, depth]"""
    if x.rank != 3 or heads < 1 or (isinstance(x.shape[2], int) and x.shape[2] % (heads * count)):
        raise ModelError(f"{x.type} does not hold {count} projection(s) for each of {heads} heads")
    parts = b.reshape(x, [0, b.size_of(x, 1) * heads, count, b.size_of(x, 2) // (heads * count)], special_zero=True)
    return b.transpose(b.gather(parts, index, 2), (1, 0, 2))


def _scores(b: Builder, queries: Port, keys: Port) -> Port:
    return b.matmul(queries, keys, transpose_b=True) / b.sqrt(b.convert(b.size_of(queries, 2), queries.dtype))


@extractor("mxnet", "_contrib_interleaved_matmul_selfatt_qk")
def self_scores(b: Builder, node: SourceNode, x: Port, *, heads: int) -> Port:
    return _scores(b, _part(b, x, heads, 0, 3), _part(b, x, heads, 1, 3))


@extractor("mxnet", "_contrib_interleaved_matmul_encdec_qk")
def cross_scores(b: Builder, node: SourceNode, queries: Port, memory: Port, *, heads: int) -> Port:
    return _scores(b, _part(b, queries, heads, 0, 1), _part(b, memory, heads, 0, 2))


@extractor("mxnet", "_contrib_interleaved_matmul_selfatt_valatt", "_contrib_interleaved_matmul_encdec_valatt")
def weighted_values(b: Builder, node: SourceNode, x: Port, weights: Port, *, heads: int) -> Port:
    count = 3 if "selfatt" in node.op else 2
    mixed = b.transpose(b.matmul(weights, _part(b, x, heads, count - 1, count)), (1, 0, 2))
    return b.reshape(mixed, [0, b.size_of(x, 1), b.size_of(x, 2) // count], special_zero=True)
