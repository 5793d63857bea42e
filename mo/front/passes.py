"""Passes on the source graph, and how the driver matches and rewrites it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import ClassVar

from mo.errors import PluginError
from mo.front.source import IDENTITIES, IDENTITY, SourceGraph, SourceNode
from mo.graph.tensors import Tensor
from mo.rewrite.driver import Site, blame_pass
from mo.rewrite.passes import Pass, Skip, placeholder
from mo.rewrite.patterns import Bindings, Kind, Pattern


class SourceMatch:
    """What a pattern's names stand for: `m.x` or `m["x"]` is a tensor name, and `m.root` the matched node."""

    def __init__(self, graph: SourceGraph, root: SourceNode, bindings: Mapping[str, str]) -> None:
        self.root = root
        self._graph = graph
        self._bindings = bindings

    def __getitem__(self, name: str) -> str:
        return self._bindings[name]

    def __getattr__(self, name: str) -> str:
        if name not in self._bindings:
            raise AttributeError(f"the pattern binds no '{name}'")
        return self._bindings[name]

    def get(self, name: str) -> str | None:
        """For a name that only some alternatives bind."""
        return self._bindings.get(name)

    def node(self, name: str) -> SourceNode:
        """The node that produces a named tensor."""
        node = self._graph.producer(self[name])
        assert node is not None, f"'{name}' comes from outside the graph"
        return node

    def constant(self, name: str) -> Tensor:
        tensor = self._graph.constant(self[name])
        assert tensor is not None, f"'{name}' is not a constant"
        return tensor


class FrontReplacementPattern(Pass):
    """A pass on the source graph. Stage "load" runs before --input and --output cut it, and "replace" after."""

    phase = "front"
    stage: ClassVar[str | tuple[str, ...]] = "replace"
    # None takes the format from the pass's folder, front/<format>/; outside one it means every format.
    format: ClassVar[str | None] = None

    @placeholder
    def rewrite(self, graph: SourceGraph, m: SourceMatch) -> SourceNode | str | Skip:
        """A new node that takes the root's name and outputs, or the name of a tensor that equals its output."""
        raise NotImplementedError

    @placeholder
    def run(self, graph: SourceGraph) -> None:
        """Change the graph. Called for the model, then for each nested graph."""
        raise NotImplementedError


class SourceSite(Site[SourceNode]):
    graph: SourceGraph

    def __init__(self, graph: SourceGraph, commutative: Collection[str]) -> None:
        self.graph = graph
        self._commutative = commutative

    def is_kind(self, value: str, kinds: tuple[Kind, ...]) -> bool:
        node = self.graph.producer(value)
        return node is not None and node.op in kinds

    def operand_orders(self, value: str) -> Sequence[Sequence[str]]:
        node = self.graph.producer(value)
        assert node is not None
        return (node.inputs, node.inputs[::-1]) if node.op in self._commutative else (node.inputs,)

    def has_one_reader(self, value: str) -> bool:
        is_output = any(output.tensor == value for output in self.graph.outputs)
        return not is_output and len({node for node, _ in self.graph.uses(value)}) == 1

    def constant(self, value: str) -> Tensor | None:
        return self.graph.constant(value)

    def describe(self, value: str) -> str:
        node = self.graph.producer(value)
        return f"{node.op} '{node.name}'" if node else f"'{value}'"

    def nodes(self, pattern: Pattern | None = None) -> list[SourceNode]:
        return list(self.graph)

    def nested(self) -> Iterable[SourceGraph]:
        return [body for node in self.graph for body in node.bodies]

    def readers(self, nodes: Iterable[SourceNode]) -> Iterable[SourceNode]:
        """A constant is seen through any number of identities."""
        found: set[SourceNode] = set()
        pending = list(nodes)
        while pending:
            fresh = set(self.graph.successors(pending.pop())) - found
            found |= fresh
            pending += [node for node in fresh if node.op in IDENTITIES]
        return found

    def kinds(self, node: SourceNode) -> str:
        return node.op

    def admits(self, pattern: Pattern, kinds: str, *, by_root_alone: bool) -> bool:
        return kinds in pattern.root_kinds

    def matches(self, pattern: Pattern, node: SourceNode) -> list[Bindings]:
        return pattern.match(self, next(filter(None, node.outputs)), {}, root=True) if any(node.outputs) else []

    def run(self, whole: FrontReplacementPattern) -> None:
        try:
            whole.run(self.graph)
        except Exception as error:
            raise blame_pass(error, whole) from error

    def rewrite(self, rule: FrontReplacementPattern, node: SourceNode, bindings: Bindings) -> Skip | None:
        try:
            outcome = rule.rewrite(self.graph, SourceMatch(self.graph, node, bindings))
            if isinstance(outcome, Skip):
                return outcome
            if not isinstance(outcome, SourceNode | str):
                raise PluginError(f"a rewrite returns a SourceNode, a tensor name or a Skip, not {outcome!r}")
            self.graph.replace(node, SourceNode(IDENTITY, (outcome,)) if isinstance(outcome, str) else outcome)
        except Exception as error:
            raise blame_pass(error, rule, node.name) from error
        return None
