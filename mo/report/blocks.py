"""Groups nodes by the scopes in their names, so that the page can draw a scope as one box."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import networkx as nx

_SMALLEST = 4


class Block(NamedTuple):
    scope: str
    members: list[int]


def find_blocks(names: Mapping[int, str], reads: Mapping[int, Sequence[int]]) -> Iterator[Block]:
    """Each block after the one around it. No path leaves a block and comes back, so collapsing one makes no cycle.

    Nodes are numbered in running order. `reads` has all those of one graph, and `names` those that may be grouped.
    """
    # TFLite joins the names of fused ops with semicolons.
    paths = {at: names.get(at, "").partition(";")[0].strip("/").split("/") for at in reads}
    pending = [(_deepest_first(reads), 0)]
    while pending:
        members, depth = pending.pop()
        scopes = {at: paths[at][depth] if len(paths[at]) > depth and at in names else None for at in members}
        for part in _convex_parts(scopes, reads):
            if len(part) < _SMALLEST:
                continue
            shared = depth + 1
            while _share_scope(part, paths, shared):
                shared += 1
            yield Block("/".join(paths[part[0]][:shared]), part)
            pending.append((part, shared))


def _share_scope(members: Sequence[int], paths: Mapping[int, list[str]], depth: int) -> bool:
    first = paths[members[0]][depth : depth + 1]
    return bool(first) and all(paths[at][depth : depth + 1] == first for at in members)


def _deepest_first(reads: Mapping[int, Sequence[int]]) -> list[int]:
    """A running order that puts a side branch next to its reader, where its scope most likely is."""
    depths: dict[int, int] = {}
    for at, sources in reads.items():
        depths[at] = 1 + max((depths.get(source, 0) for source in sources), default=0)
    order: dict[int, None] = {}
    pending = [(at, False) for at in sorted(reads, key=depths.__getitem__)]
    while pending:
        at, is_ready = pending.pop()
        if is_ready:
            order[at] = None
        elif at not in order:
            sources = [source for source in reads[at] if source in reads and source < at]
            pending += [(at, True), *((source, False) for source in sorted(sources, key=depths.__getitem__))]
    return list(order)


def _convex_parts(scopes: Mapping[int, str | None], reads: Mapping[int, Sequence[int]]) -> Iterator[list[int]]:
    """The nodes of each scope. Scopes that feed each other both ways are cut into runs."""
    keys: dict[int, str | int] = {at: at if scope is None else scope for at, scope in scopes.items()}
    graph: nx.DiGraph[str | int] = nx.DiGraph()
    graph.add_nodes_from(keys.values())
    graph.add_edges_from((keys[source], keys[at]) for at in keys for source in reads[at] if source in keys)
    knots = {key: number for number, knot in enumerate(nx.strongly_connected_components(graph)) for key in knot}
    members: dict[int, list[int]] = {}
    for at, key in keys.items():
        members.setdefault(knots[key], []).append(at)
    for knot in members.values():
        yield from (list(run) for key, run in itertools.groupby(knot, keys.__getitem__) if isinstance(key, str))
