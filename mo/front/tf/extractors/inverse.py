"""The inverse of a matrix."""

from __future__ import annotations

from mo.builder import Builder
from mo.front.common import matrices
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port


@extractor("tf", "MatrixInverse")
def inverse(b: Builder, node: SourceNode, x: Port, *, adjoint: bool = False) -> Port:
    return matrices.inverse(b, x, adjoint=adjoint)
