"""Runs the passes of a stage, on a source graph or a core graph."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from mo.errors import MoError, PluginError
from mo.graph.network import Network
from mo.rewrite.blame import blame
from mo.rewrite.context import Context
from mo.rewrite.marks import Marks
from mo.rewrite.passes import Pass, Skip
from mo.rewrite.patterns import Bindings, Pattern, Subject

NodeT = TypeVar("NodeT", bound=Hashable)

_REWRITES_PER_NODE = 50


def blame_pass(error: Exception, culprit: Pass, node: str | None = None) -> MoError:
    return blame(error, f"pass {culprit.id}", culprit.origin.file, node)


class Site(Subject, ABC, Generic[NodeT]):
    """One graph, as the driver works on it during one step."""

    graph: Network[NodeT]
    # Whether a root that is still there after a rewrite is one that the rule's result reads.
    wraps = False

    @abstractmethod
    def nodes(self, pattern: Pattern | None = None) -> list[NodeT]:
        """Where rules are tried, in order. With a pattern, nodes that cannot be its root may be left out."""

    @abstractmethod
    def nested(self) -> Iterable[Any]:
        """The graphs that this one's nodes own."""

    @abstractmethod
    def readers(self, nodes: Iterable[NodeT]) -> Iterable[NodeT]:
        """The nodes that a pattern sees one level above these."""

    @abstractmethod
    def kinds(self, node: NodeT) -> Hashable:
        """All that `admits` needs to know of a node."""

    @abstractmethod
    def admits(self, pattern: Pattern, kinds: Any, *, by_root_alone: bool) -> bool:
        """False where the pattern cannot match a node of these `kinds`."""

    @abstractmethod
    def matches(self, pattern: Pattern, node: NodeT) -> list[Bindings]: ...

    @abstractmethod
    def rewrite(self, rule: Any, node: NodeT, bindings: Bindings) -> Skip | None:
        """Call the rule, and put its result in the place of `node`."""

    @abstractmethod
    def run(self, whole: Any) -> None:
        """Call a whole-graph pass."""


class Driver:
    """It remembers what each rule has seen of each graph, so use one for all the stages of a graph."""

    def __init__(self, context: Context, site_of: Callable[[Any], Site[Any]]) -> None:
        self._context = context
        self._site_of = site_of
        self._marks: dict[Network[Any], Marks[Any]] = {}

    def run_stage(self, graph: Network[Any], passes: Sequence[Pass]) -> None:
        """Run passes, in the given order, on a graph and those nested in it."""
        for step in _steps(passes):
            if step[0].pattern is None:
                for observer in self._context.observers:
                    observer.running(step[0], graph)
            graphs, seen = [graph], {graph}
            while graphs:
                site = self._site_of(graphs.pop())
                self._run_step(site, step)
                graphs += (nested := [body for body in dict.fromkeys(site.nested()) if body not in seen])
                seen.update(nested)
            if step[0].pattern is None:
                for observer in self._context.observers:
                    observer.applied(step[0], None)

    def _run_step(self, site: Site[Any], step: Sequence[Pass]) -> None:
        if site.graph not in self._marks:
            self._marks[site.graph] = Marks(site.graph)
        if step[0].pattern is None:
            site.run(step[0])
        elif step[0].once:
            _Rules(site, step, self._marks[site.graph], self._context).sweep()
        else:
            _Rules(site, step, self._marks[site.graph], self._context).run_to_fixed_point()

    def close(self) -> None:
        for graph in self._marks:
            graph.touched = None
        self._marks.clear()


def _steps(passes: Sequence[Pass]) -> Iterator[list[Pass]]:
    for are_joint, run in itertools.groupby(passes, lambda item: item.is_joint()):
        yield from [list(run)] if are_joint else ([item] for item in run)


class _Rules(Generic[NodeT]):
    """The rules of one step at work on one graph."""

    def __init__(self, site: Site[NodeT], rules: Sequence[Pass], marks: Marks[NodeT], context: Context) -> None:
        self._site = site
        self._graph = site.graph
        self._marks = marks
        self._observers = context.observers
        self._rules = [(marks.bit(rule), rule) for rule in rules]
        self._all = sum({bit for bit, _ in self._rules})
        self._by_kinds: dict[Hashable, list[tuple[int, Pass]]] = {}
        self._rewrites_left = _REWRITES_PER_NODE * (len(site.graph) + 20)
        self._recent: deque[str] = deque(maxlen=100)

    def sweep(self) -> None:
        """Offer one rule each node that is there now."""
        ((_, rule),) = self._rules
        for node in self._site.nodes(rule.pattern):
            if node in self._graph and self._candidates(node):
                self._apply(rule, node)

    def run_to_fixed_point(self) -> None:
        self._marks.note_edits(self._site.readers)
        while self._round():
            pass

    def _round(self) -> bool:
        """Whether an edit has reopened a node that had been passed already."""
        marks, stack = self._marks, self._site.nodes()[::-1]
        queued = set(stack)
        marks.reopened.clear()
        while stack:
            node = stack.pop()
            queued.remove(node)
            if (asking := self._all & ~marks.seen.get(node, 0)) and self._visit(node, asking):
                fresh = [other for other in marks.note_edits(self._site.readers) if other not in queued]
                stack += reversed(fresh)
                queued.update(fresh)
        return any(self._all & ~marks.seen.get(node, 0) for node in marks.reopened if node in self._graph)

    def _visit(self, node: NodeT, asking: int) -> bool:
        """Try the rules whose bits are in `asking`, until one rewrites the node."""
        marks = self._marks
        for bit, rule in self._candidates(node):
            if bit & asking and node in self._graph and (node, bit) not in marks.wrapped:
                outcome = self._apply(rule, node)
                if outcome is True:
                    if self._site.wraps and node in self._graph:
                        marks.wrapped.add((node, bit))
                    return True
                if outcome and not rule.is_local:
                    marks.declined.append((node, bit))
        marks.seen[node] = marks.seen.get(node, 0) | asking
        return False

    def _candidates(self, node: NodeT) -> list[tuple[int, Pass]]:
        kinds = self._site.kinds(node)
        if (found := self._by_kinds.get(kinds)) is None:
            found = self._by_kinds[kinds] = [
                (bit, rule)
                for bit, rule in self._rules
                if rule.pattern and self._site.admits(rule.pattern, kinds, by_root_alone=self._explains(rule))
            ]
        return found

    def _explains(self, rule: Pass) -> bool:
        return any(observer.wants_reasons(rule) for observer in self._observers)

    def _apply(self, rule: Pass, node: Any) -> Skip | bool:
        """True if the rule rewrote the node, and False if its pattern did not match."""
        assert rule.pattern is not None
        site, skip = self._site, None
        site.reasons = [] if self._observers and self._explains(rule) else None
        for bindings in site.matches(rule.pattern, node):
            if (skip := site.rewrite(rule, node, bindings)) is None:
                self._count(rule, node.name)
                return True
        if site.reasons is not None and (skip or site.reasons):
            for observer in self._observers:
                observer.declined(rule, node.name, skip.reason if skip else "; or ".join(dict.fromkeys(site.reasons)))
        return skip or False

    def _count(self, rule: Pass, node: str) -> None:
        self._recent.append(rule.id)
        self._rewrites_left -= 1
        if self._rewrites_left < 0:
            raise PluginError(f"these passes never stop rewriting: {', '.join(Counter(self._recent))}", node)
        for observer in self._observers:
            observer.applied(rule, node)
