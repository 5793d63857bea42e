"""Follows source nodes through the rewrites of the core graph."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from mo import ops
from mo.graph.graph import Node, Port

# Channels-last ops are built between Transposes, so where one ends up says little about its source node.
_INCIDENTAL = (ops.Transpose,)


@dataclass
class Trace:
    """The history of one core node. A source is a source node, or the name of the flag that asked for the node."""

    sources: set[Hashable] = field(default_factory=set)
    # Sources that lost a node here. That counts only for one that has no node left.
    absorbed: set[Hashable] = field(default_factory=set)
    passes: set[str] = field(default_factory=set)

    def inherit(self, other: Trace) -> None:
        self.sources |= other.sources
        self.absorbed |= other.absorbed
        self.passes |= other.passes

    def absorb(self, other: Trace) -> None:
        self.absorbed |= other.sources | other.absorbed


class Lineage:
    def __init__(self) -> None:
        self.traces: dict[Node, Trace] = {}
        # For each source, the passes that replaced or removed one of its nodes.
        self.rewritten_by: defaultdict[Hashable, set[str]] = defaultdict(set)

    def untraced(self, ports: Iterable[Port]) -> list[Node]:
        """The new nodes that these ports come from, and those in their bodies."""
        found: dict[Node, None] = {}
        pending = list(ports)
        while pending:
            port = pending.pop()
            if port.constant is None and port.node not in self.traces and port.node not in found:
                found[port.node] = None
                pending += port.node.inputs
        inner = [inner for node in found for inner in _in_bodies(node) if inner not in self.traces]
        return [*found, *inner]

    def replaced(self, rule: str, root: Node, made: Sequence[Node], replacements: Sequence[Port]) -> None:
        """A pattern's rule has put the nodes `made` in the place of `root`."""
        made = [node for node in made if _is_alive(node)]
        beside = [node for node in made if node.graph is root.graph]
        gone = _gone_with(root)
        kept = {body for node in beside for body in node.op.bodies}
        inner = [x for node in gone if kept.isdisjoint(node.op.bodies) for x in _in_bodies(node)]
        namesakes, own = self._start(rule, made), self.traces.get(root, Trace())
        for old in (*gone, *inner):
            trace = self._end(rule, old)
            if old.graph is not root.graph and old.name != root.name and old.name in namesakes:
                self._inherit(namesakes[old.name], trace)
            elif beside and (old is root or not isinstance(old.op, _INCIDENTAL)):
                self._inherit(_alike(old, beside) or beside, trace)
            else:
                self._absorb(replacements, trace)
        self._inherit([x for x in made if x.inputs and x.outputs and not self.traces[x].sources], own)

    def rebuilt(self, rule: str, before: Mapping[Node, Sequence[Port]], after: Mapping[Node, Sequence[Port]]) -> None:
        """A whole-graph pass has run. Both graphs give each node's inputs, in running order."""
        made = [node for node in after if node not in before]
        namesakes = self._start(rule, made)
        readers = {port: (node, at) for node, inputs in before.items() for at, port in enumerate(inputs)}
        owners = {body: node for node in before for body in node.op.bodies}
        heirs: dict[Node, Sequence[Port]] = {}
        gone = [node for node in reversed(list(before)) if node not in after]
        # Readers come first, and owners before their bodies, since a node may go where those went.
        depths = {graph: at for at, graph in enumerate(dict.fromkeys(node.graph for node in before))}
        for old in sorted(gone, key=lambda node: depths[node.graph]):
            trace = self._end(rule, old)
            candidates = namesakes.get(old.name, [])
            if successors := _alike(old, candidates) or ([] if isinstance(old.op, _INCIDENTAL) else candidates):
                self._inherit(successors, trace)
                # The layer itself, rather than the reshapes around it.
                heirs[old] = max(reversed(successors), key=lambda node: len(node.inputs)).outputs[:1]
                continue
            reader, position = next((readers[port] for port in old.outputs if port in readers), (None, 0))
            if reader is not None and reader in after:
                heirs[old] = after[reader][position : position + 1]
            else:
                heirs[old] = heirs.get(reader or owners.get(old.graph, old), ())
            self._absorb(heirs[old], trace)
        self._adopt([node for node in made if not self.traces[node].sources], after)

    def _adopt(self, orphans: Sequence[Node], others: Iterable[Node]) -> None:
        """A node that replaces none is named after the one that it serves, as x or as x/Transpose."""
        named = {}
        for node in others if orphans else ():
            if sources := {x for x in self.traces.get(node, Trace()).sources if not isinstance(x, str)}:
                named[node.name] = sources
        for node in orphans:
            self.traces[node].sources |= named.get(node.name) or named.get(node.name.rpartition("/")[0], set())

    def _start(self, rule: str, made: Iterable[Node]) -> dict[str, list[Node]]:
        namesakes: dict[str, list[Node]] = {}
        for node in made:
            self.traces[node] = Trace(passes={rule})
            namesakes.setdefault(node.name, []).append(node)
        return namesakes

    def _end(self, rule: str, node: Node) -> Trace:
        """A rule may wrap its root, which then stays."""
        trace = self.traces.get(node, Trace()) if _is_alive(node) else self.traces.pop(node, Trace())
        for source in trace.sources:
            self.rewritten_by[source].add(rule)
        return trace

    def _inherit(self, heirs: Iterable[Node], trace: Trace) -> None:
        for node in heirs:
            self.traces[node].inherit(trace)

    def _absorb(self, ports: Iterable[Port], trace: Trace) -> None:
        for port in ports:
            if port.constant is None and port.node in self.traces:
                self.traces[port.node].absorb(trace)


def _alike(old: Node, candidates: Iterable[Node]) -> list[Node]:
    """Where a pass rebuilds a layer and its bias, each keeps its own history."""
    return [node for node in candidates if node.op.kind == old.op.kind]


def _is_alive(node: Node) -> bool:
    return node in node.graph


def _in_bodies(owner: Node) -> list[Node]:
    return [node for body in owner.op.bodies for node in body.walk() if not isinstance(node.op, ops.Constant)]


def _gone_with(root: Node) -> list[Node]:
    """`root`, and what only it read."""
    found, pending = {root: None}, [root]
    while pending:
        for port in pending.pop().inputs:
            if port.constant is None and not _is_alive(port.node) and port.node not in found:
                found[port.node] = None
                pending.append(port.node)
    return list(found)
