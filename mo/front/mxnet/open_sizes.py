"""A size of 0 in `zeros`, `ones` or `full` is open: MXNet infers it backwards, from what the tensor is combined with.

Here each open size is followed through the ops that tie sizes together, up to a tensor that can be computed first.
"""

from __future__ import annotations

import collections
from collections.abc import Collection
from typing import Any

import networkx as nx

from mo.front.mxnet.size_ties import Size, tied_sizes
from mo.front.source import SourceGraph, SourceNode

FILLS = ("_zeros", "_ones", "_full", "_zeros_without_dtype")
# A fill whose inputs tell its open sizes, as the attribute `sizes` says.
SIZED_FILL = "mo.SizedFill"
# A file could make the searches take very long. What is still open after so many steps is refused.
_MAX_STEPS = 2_000_000


def close_open_sizes(graph: SourceGraph, fed: Collection[str]) -> None:
    """Fills that are `fed` become inputs later, and stay as they are."""
    pending = [node for node in graph if node.op in FILLS and not node.inputs and node.name not in fed]
    pending = [node for node in pending if _open_sizes(node)]
    steps = 0
    while pending and steps < _MAX_STEPS:
        search = _Search(graph, pending, _MAX_STEPS - steps)
        found = {node: [search.known(size) for size in _open_sizes(node)] for node in pending}
        steps += len(graph) + search.steps
        pending = [node for node, sizes in found.items() if None in sizes]
        if len(pending) == len(found):
            return
        for node, sizes in found.items():
            if None not in sizes:
                _close(graph, node, [size for size in sizes if size is not None])


def _stated_shape(fill: SourceNode) -> tuple[Any, ...]:
    shape = fill.attributes.get("shape")
    if shape is None:
        return ()
    return shape if isinstance(shape, tuple) else (shape,)


def _open_sizes(fill: SourceNode) -> list[Size]:
    if not (shape := _stated_shape(fill)):
        return [Size(fill.outputs[0], None, None)]
    if not all(isinstance(size, int) and size >= -1 for size in shape):
        return []
    return [Size.of(fill.outputs[0], shape, axis) for axis, size in enumerate(shape) if size < 1]


def _close(graph: SourceGraph, fill: SourceNode, sizes: list[Size]) -> None:
    value = 1.0 if fill.op == "_ones" else fill.attributes.get("value", 0.0)
    attributes = {**fill.attributes, "shape": _stated_shape(fill), "value": value, "sizes": tuple(sizes)}
    graph.replace(fill, SourceNode(SIZED_FILL, [size.tensor for size in sizes if size.tensor], attributes))


class _Search:
    def __init__(self, graph: SourceGraph, fills: Collection[SourceNode], limit: int) -> None:
        self.steps = 0
        self._graph = graph
        self._limit = limit
        self._waiting = {node for layer in nx.bfs_layers(graph, list(fills)) for node in layer}

    def known(self, start: Size) -> Size | None:
        """The nearest size that is tied to `start`, and whose tensor needs no open fill."""
        queue, seen = collections.deque([start]), {(start.tensor, start.axis)}
        while queue and self.steps < self._limit:
            size = queue.popleft()
            producer = self._graph.producer(size.tensor)
            if producer is None or producer not in self._waiting:
                return size
            for node in (producer, *dict.fromkeys(reader for reader, _ in self._graph.uses(size.tensor))):
                self.steps += len(node.inputs) + len(node.outputs)
                for other in tied_sizes(node, size):
                    if (other.tensor, other.axis) not in seen:
                        seen.add((other.tensor, other.axis))
                        queue.append(other)
        return None
