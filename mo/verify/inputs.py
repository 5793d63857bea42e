"""Chooses the source's inputs: within the domains of its ops, and so that each branch runs."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mo import ops
from mo.graph.graph import Graph, Node, Port
from mo.graph.interpreter import noting_runs
from mo.graph.network import post_order
from mo.graph.types import Array, Ints
from mo.inspection.evaluation import MISFITS, Evaluation
from mo.verify import values
from mo.verify.sizes import trial_shapes
from mo.verify.values import Draw

_DIVIDING = (ops.Divide, ops.FloorDivide, ops.Mod, ops.FloorMod)
_PARTIAL = (*_DIVIDING, ops.Log, ops.Sqrt, ops.Power, ops.Acos, ops.Asin, ops.Acosh, ops.Atanh)
_FLOAT_DOMAINS = [values.uniform(*bounds) for bounds in ((0.5, 2), (0.1, 0.9), (2, 4), (-2, -0.5), (20, 40))]
_INTEGER_DOMAINS = [values.integers(1, 9), values.filled(1)]
_TRIES = 40

Changes = Mapping[Port, Draw]


def _upstream(ports: Sequence[Port]) -> list[Node]:
    return list(post_order([port.node for port in ports], lambda node: [port.node for port in node.inputs]))


def _values_behind(ports: Sequence[Port]) -> list[Port]:
    """The inputs whose values, and not only whose shapes, reach these ports."""

    def sources(node: Node) -> list[Node]:
        return [] if isinstance(node.op, ops.ShapeOf) else [port.node for port in node.inputs]

    found = post_order([port.node for port in ports], sources)
    return [node.output for node in found if isinstance(node.op, ops.Parameter)]


def _risky_operands(node: Node) -> list[Port]:
    if isinstance(node.op, ops.Power) and (exponent := node.inputs[1].type.known) is not None:
        return [] if (exponent == np.abs(np.rint(exponent))).all() else node.inputs[:1]
    return node.inputs[1:] if isinstance(node.op, _DIVIDING) else node.inputs


def _is_outside_domain(node: Node, evaluation: Evaluation) -> bool:
    operands, result = [evaluation[port] for port in node.inputs], evaluation[node.output]
    if result is None:
        return False
    if isinstance(node.op, _DIVIDING) and not np.all(operands[1]):
        return True
    return not np.isfinite(result).all() and all(np.isfinite(np.asarray(x)).all() for x in operands)


def _branches(node: Node) -> Iterator[tuple[Graph, str]]:
    for body in node.op.bodies:
        side = "the body" if len(node.op.bodies) == 1 else f"the {('then', 'else')[node.op.bodies.index(body)]} branch"
        yield body, f"{side} of '{node.name}'"


class Chooser:
    """`fixed` are draws that the flags settle."""

    def __init__(self, graph: Graph, fixed: Changes, seed: int) -> None:
        self._graph = graph
        self._seed = seed
        self._fixed = fixed
        self._changes = dict(fixed)
        self.shapes = trial_shapes(graph)
        self._enter_domains()

    def inputs(self, shapes: Sequence[Ints], more: Changes | None = None, *, round: int = 0) -> list[Array]:
        changes, graph = {**self._changes, **(more or {})}, self._graph
        return [
            values.drawn(port, changes.get(port) or values.likely(port, graph, shapes), shape, 16 * self._seed + round)
            for port, shape in zip(graph.inputs, shapes, strict=True)
        ]

    def _enter_domains(self) -> None:
        partial = [node for node in self._graph.nodes_of(*_PARTIAL) if _values_behind(_risky_operands(node))]
        faults, tries = self._faults(partial, {}), _TRIES
        while faults:
            suspects = [x for x in _values_behind(_risky_operands(faults[0])) if x not in self._fixed]
            for change in itertools.islice(self._other_domains(suspects), tries):
                tries -= 1
                if faults[0] not in (left := self._faults(partial, change)) and len(left) <= len(faults):
                    self._changes |= change
                    faults = left
                    break
            else:
                faults = faults[1:] if tries else []

    def _other_domains(self, suspects: Sequence[Port]) -> Iterator[Changes]:
        groups = [suspects, *([port] for port in suspects if len(suspects) > 1)] if suspects else []
        for group in groups:
            for floats, integers in zip(_FLOAT_DOMAINS, itertools.cycle(_INTEGER_DOMAINS)):
                yield {port: floats if port.type.is_float else integers for port in group}

    def _faults(self, nodes: Sequence[Node], change: Changes) -> list[Node]:
        if not nodes:
            return []
        evaluation = Evaluation(self._graph, self.inputs(self.shapes[0], change))
        try:
            return [node for node in nodes if _is_outside_domain(node, evaluation)]
        except MISFITS:
            return list(nodes) if change else []

    def for_other_branches(self, given: Sequence[Sequence[Array]]) -> list[list[Array]]:
        """Further inputs, each of which runs a branch or a loop body that those before it do not."""
        waiting = set(unreached(self._graph, given))
        owners = [node for node in self._graph.ordered() if node.op.bodies]
        found = []
        for owner in owners:
            own = {body for node in _with_nested(owner) for body in node.op.bodies}
            for inputs in itertools.islice(self._variations(owner), _TRIES):
                if not waiting & own:
                    break
                if ran := waiting & _bodies_run(self._graph, inputs):
                    waiting -= ran
                    found.append(inputs)
        return found

    def _variations(self, owner: Node) -> Iterator[list[Array]]:
        nested = _with_nested(owner)
        deciding = owner.inputs if len(nested) > 1 else owner.inputs[: 1 + isinstance(owner.op, ops.Loop)]
        ports = _values_behind(deciding)
        tests = [node for node in (*_upstream(deciding), *_walk(nested)) if isinstance(node.op, ops.Comparison)]
        known = [port.type.known for node in tests for port in node.inputs if port.constant]
        limits = list(dict.fromkeys(float(x.item()) for x in known if x is not None and x.size == 1))[:3]
        draws = [values.normal(centre, 0.5) for centre in (2, -2)]
        draws += [values.filled(x) for x in (0, 1, *limits)]
        draws += [values.normal(limit + side * (2 + abs(limit)), 0.5) for limit in limits for side in (1, -1)]
        draws += [values.normal(0, 0.01), values.normal(0, 100)]
        for group in [*([port] for port in ports), ports] if len(ports) > 1 else [ports] * len(ports):
            yield from (self.inputs(self.shapes[0], dict.fromkeys(group, draw)) for draw in draws)
        yield from map(self.inputs, self.shapes[2:])


def _walk(owners: Sequence[Node]) -> list[Node]:
    return [node for body in owners[0].op.bodies for node in body.walk()]


def _with_nested(owner: Node) -> list[Node]:
    return [owner, *(node for node in _walk([owner]) if node.op.bodies)]


def _bodies_run(graph: Graph, inputs: Sequence[Array]) -> set[Graph]:
    evaluation = Evaluation(graph, inputs)
    try:
        with noting_runs() as ran:
            for node in graph.nodes_of(ops.If, ops.Loop):
                evaluation[node.output]
    except MISFITS:
        return set()
    return ran


def unreached(graph: Graph, trials: Sequence[Sequence[Array]]) -> dict[Graph, str]:
    """The branches and loop bodies that none of these inputs is seen to run, each in words."""
    bodies = dict(branch for node in graph.walk() for branch in _branches(node))
    for inputs in trials:
        for body in _bodies_run(graph, inputs) if bodies else ():
            bodies.pop(body, None)
    return bodies
