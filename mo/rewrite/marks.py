"""What the rules have seen of a graph, so that each meets a node again only when its answer may have changed."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

from mo.graph.network import Network
from mo.rewrite.passes import Pass

NodeT = TypeVar("NodeT", bound=Hashable)


class Marks(Generic[NodeT]):
    """A set of rules is an integer, with one bit for each rule.

    A pattern that does not match stays so until something within its depth is edited. A rule that declines a match
    may have looked anywhere, so unless it `is_local` it is asked again after any edit.
    """

    def __init__(self, graph: Network[NodeT]) -> None:
        self._graph = graph
        self._touched = graph.touched = []
        self._bits: dict[type[Pass], int] = {}
        # Entry n holds the rules whose patterns reach more than n + 1 levels down.
        self._deeper: list[int] = []
        # The rules that have seen each node as it now is.
        self.seen: dict[NodeT, int] = {}
        # Rules that are to see a node again after any edit, and those that never are, since their result reads it.
        self.declined: list[tuple[NodeT, int]] = []
        self.wrapped: set[tuple[NodeT, int]] = set()
        # Nodes that some rule had seen, and now has to see again.
        self.reopened: set[NodeT] = set()

    def bit(self, rule: Pass) -> int:
        if (kind := type(rule)) not in self._bits:
            assert rule.pattern is not None
            self._bits[kind] = 1 << len(self._bits)
            self._deeper += [0] * (rule.pattern.depth - 1 - len(self._deeper))
            for level in range(rule.pattern.depth - 1):
                self._deeper[level] |= self._bits[kind]
        return self._bits[kind]

    def note_edits(self, readers: Callable[[Iterable[NodeT]], Iterable[NodeT]]) -> list[NodeT]:
        """Take in what the graph has noted since the last call, and return the edited nodes."""
        if not self._touched:
            return []
        edited = [node for node in dict.fromkeys(self._touched) if node in self._graph]
        self._touched.clear()
        for node in edited:
            self.seen.pop(node, None)
        if self.seen:
            level = set(edited)
            for rules in self._deeper:
                level = set(readers(level))
                for node in self.seen.keys() & level:
                    self._reopen(node, rules)
        for node, rule in self.declined:
            self._reopen(node, rule)
        self.declined.clear()
        return edited

    def _reopen(self, node: NodeT, rules: int) -> None:
        if self.seen.get(node, 0) & rules:
            self.seen[node] &= ~rules
            self.reopened.add(node)
