"""Pools that are given the sizes of their result."""

from __future__ import annotations

from typing import Literal

from mo.builder import Builder
from mo.front.common.adaptive_pools import adaptive_maxima, adaptive_means
from mo.front.extractors import extractor
from mo.front.ir.values import element_type
from mo.front.source import SourceNode
from mo.graph.graph import Port


@extractor("ir", "AdaptiveAvgPool")
def adaptive_avg_pool(b: Builder, node: SourceNode, x: Port, sizes: Port) -> Port:
    return adaptive_means(b, x, sizes)


@extractor("ir", "AdaptiveMaxPool")
def adaptive_max_pool(
    b: Builder, node: SourceNode, x: Port, sizes: Port, *, index_element_type: Literal["i32", "i64"] = "i64"
) -> list[Port]:
    maxima, places = adaptive_maxima(b, x, sizes)
    return [maxima, b.convert(places, element_type(index_element_type))]
