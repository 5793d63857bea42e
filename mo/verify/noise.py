"""Random ops, replaced by the same numbers on both sides."""

from __future__ import annotations

import zlib

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.graph.graph import Graph, Node, Port
from mo.rewrite.context import Observer

# A prime, so that the numbers do not repeat from row to row.
_TABLE = 4093


class FixedNoise(Observer):
    """Changes the core graph as soon as it is built. `nodes` are the names of those that it has replaced."""

    def __init__(self) -> None:
        self.nodes: list[str] = []

    def core_graph_built(self, graph: Graph) -> None:
        for node in [node for node in graph.walk() if isinstance(node.op, ops.Random)]:
            self.nodes.append(node.name)
            node.graph.replace(node.output, _from_table(node, len(self.nodes)))
            node.graph.remove_if_dead(node)


def _from_table(node: Node, number: int) -> Port:
    b, (shape,) = Builder(node.graph), node.inputs
    b.scope = node.name
    rng = np.random.default_rng([number, zlib.crc32(node.name.encode(errors="replace"))])
    table = rng.normal(size=_TABLE) if isinstance(node.op, ops.RandomNormal) else rng.uniform(0.001, 0.999, _TABLE)
    count = b.reduce(ops.ReduceProd, b.convert(shape, np.int64))
    repeated = b.tile(b.constant(table, node.output.dtype, precise=True), [count // _TABLE + 1])
    return b.reshape(b.slice(repeated, [0], [0], [count]), shape)
