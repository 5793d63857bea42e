"""How the driver matches and rewrites the core graph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from mo.builder import Builder
from mo.errors import PluginError, UnknownRankError
from mo.graph.graph import Graph, Node, Port
from mo.graph.op import Constant, Op, Result
from mo.graph.tensors import Tensor
from mo.rewrite.context import Context
from mo.rewrite.driver import Driver, Site, blame_pass
from mo.rewrite.passes import CorePass, Match, Skip
from mo.rewrite.patterns import INDEXED_OPERANDS, Bindings, Kind, Pattern


def core_driver(context: Context) -> Driver:
    return Driver(context, lambda graph: CoreSite(graph, context))


class CoreSite(Site[Node]):
    graph: Graph
    wraps = True

    def __init__(self, graph: Graph, context: Context) -> None:
        self.graph = graph
        self._b = Builder(graph, static_shape=context.options.static_shape)
        self._context = context
        self._skipped = frozenset(context.options.repairs.skipped)

    def is_kind(self, value: Port, kinds: tuple[Kind, ...]) -> bool:
        return isinstance(value.node.op, kinds)  # type: ignore[arg-type]

    def operand_orders(self, value: Port) -> Sequence[Sequence[Port]]:
        inputs = value.node.inputs
        return (inputs, inputs[::-1]) if value.node.op.commutative and inputs[0] is not inputs[1] else (inputs,)

    def has_one_reader(self, value: Port) -> bool:
        return len(value.uses) == 1 or (len(value.uses) == 2 and len(value.readers) == 1)

    def constant(self, value: Port) -> Tensor | None:
        return value.constant

    def describe(self, value: Port) -> str:
        return f"{value.op.kind} '{value.node.name}'"

    def nodes(self, pattern: Pattern | None = None) -> list[Node]:
        found = self.graph.nodes_of(*pattern.root_kinds) if pattern else self.graph.ordered()  # type: ignore[arg-type]
        return [node for node in found if node.inputs]

    def nested(self) -> Iterable[Graph]:
        return self.graph.bodies

    def readers(self, nodes: Iterable[Node]) -> Iterable[Node]:
        return [reader for node in nodes for port in node.outputs for reader, _ in port.uses]

    def kinds(self, node: Node) -> tuple[Any, ...]:
        kinds: list[type[Op]] = [type(node.op)]
        for port in node.inputs[:INDEXED_OPERANDS]:
            kinds.append(type(port.node.op) if port.constant is None else Constant)
        return tuple(kinds)

    def admits(self, pattern: Pattern, kinds: tuple[type[Op], ...], *, by_root_alone: bool) -> bool:
        root, *operands = kinds
        return (
            bool(operands)
            and not issubclass(root, Result)
            and pattern.admits(root, None if by_root_alone else operands)
        )

    def matches(self, pattern: Pattern, node: Node) -> list[Bindings]:
        return pattern.match(self, node.outputs[0], {}, True)

    def run(self, whole: CorePass) -> None:
        try:
            whole.run(self._b)
        except Exception as error:
            raise blame_pass(error, whole, self._b.scope or None) from error
        self.graph.remove_dead()

    def rewrite(self, rule: CorePass, node: Node, bindings: Bindings) -> Skip | None:
        touched = self.graph.touched
        assert touched is not None
        start, readers = len(touched), [len(port.uses) for port in node.outputs]
        outcome = self._call(rule, Match(node, bindings))
        if isinstance(outcome, Skip) and len(touched) == start:
            return outcome
        made = touched[start:]
        if not isinstance(outcome, Skip):
            self._replace(rule, node, outcome, readers)
        for leftover in made:
            self.graph.remove_if_dead(leftover)
        if isinstance(outcome, Skip):
            # The graph is as it was.
            del touched[start:]
            return outcome
        return None

    def _call(self, rule: CorePass, m: Match) -> Sequence[Port] | Skip:
        root = m.root
        self._b.scope = root.name
        if rule.is_fusing and self._context.options.spares(x.node.name for x in (root.output, *root.inputs)):
            return Skip("fusing is disabled here")
        if self._skipped and (rule.id, root.name) in self._skipped:
            return Skip("a repair leaves the pass out here")
        try:
            outcome = rule.rewrite(self._b, m)
            if isinstance(outcome, Skip):
                return outcome
            ports = (outcome,) if isinstance(outcome, Port) else _checked_ports(outcome)
            old, new = [port.type for port in root.outputs], [port.type for port in ports]
            if len(old) != len(new) or not all([a.may_equal(b) for a, b in zip(old, new, strict=True)]):  # noqa: C419
                raise PluginError(f"{new} cannot replace {old}")
        except UnknownRankError as error:
            return Skip(error.message)
        except Exception as error:
            raise blame_pass(error, rule, root.name) from error
        return Skip("the rewrite gave back the same values") if ports == root.outputs else ports

    def _replace(self, rule: CorePass, node: Node, ports: Sequence[Port], readers: Sequence[int]) -> None:
        """`readers` counts the uses that each result had before the rule ran. Those that the rule added stay."""
        for observer in self._context.observers:
            observer.rewriting(rule, node, ports)
        for old, new, count in zip(node.outputs, ports, readers, strict=True):
            self.graph.replace(old, new, list(old.uses)[:count])
        self.graph.remove_if_dead(node)


def _checked_ports(outcome: object) -> tuple[Port, ...]:
    if not isinstance(outcome, Sequence) or not all(isinstance(port, Port) for port in outcome):
        raise PluginError(f"a rewrite returns ports or a Skip, not {outcome!r}")
    return tuple(outcome)
