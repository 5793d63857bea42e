"""cond, while_loop, map and scan. Their arguments have no names, so they go by position."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mo.errors import ModelError
from mo.front.importer import Importer
from mo.front.pytorch.calls import Call, aten
from mo.front.source import SourceGraph
from mo.graph.graph import Port
from mo.graph.types import BOOL


def _ports(b: Importer, values: Sequence[Any]) -> list[Port]:
    return [b.constant(value) if isinstance(value, int | float) else b.port(value) for value in values]


def _run(b: Importer, body: SourceGraph, operands: Sequence[Any]) -> list[Port]:
    return _ports(b, b.inline(body, _ports(b, operands)))


@aten("higher_order.cond")
def cond(b: Importer, call: Call, **arguments: Any) -> Sequence[Port]:
    match list(map(arguments.get, sorted(arguments))):
        case [predicate, SourceGraph() as then, SourceGraph() as otherwise, tuple() as operands]:
            condition = b.convert(_ports(b, [predicate])[0], BOOL)
            return b.if_(condition, lambda: _run(b, then, operands), lambda: _run(b, otherwise, operands))
    raise ModelError("cond takes a predicate, two graphs and a list of operands")


@aten("higher_order.while_loop")
def while_loop(b: Importer, call: Call, **arguments: Any) -> Sequence[Port]:
    match list(map(arguments.get, sorted(arguments))):
        case [SourceGraph() as condition, SourceGraph() as body, tuple() as carried, tuple() as extra]:
            if len(condition.outputs) == 1:
                return _loop(b, condition, body, _ports(b, carried), extra)
    raise ModelError("while_loop takes a condition, a body, the carried values and further operands")


def _loop(
    b: Importer, condition: SourceGraph, body: SourceGraph, initial: Sequence[Port], extra: Sequence[Any]
) -> Sequence[Port]:
    def holds(state: Sequence[Port]) -> Port:
        return b.convert(_run(b, condition, [*state, *extra])[0], BOOL)

    def step(iteration: Port, state: Sequence[Port]) -> tuple[Port, Sequence[Port], Sequence[Port]]:
        following = _run(b, body, [*state, *extra])
        return holds(following), following, []

    return b.loop(-1, holds(initial), initial, step)


@aten("higher_order.map_impl")
def map_rows(b: Importer, call: Call, **arguments: Any) -> Sequence[Port]:
    match list(map(arguments.get, sorted(arguments))):
        case [SourceGraph() as body, tuple() as rows, tuple() as extra] if rows:
            return _scan(b, body, [], _ports(b, rows), extra)
    raise ModelError("map takes a body, the tensors to map over and further operands")


@aten("higher_order.scan")
def scan(b: Importer, call: Call, **arguments: Any) -> Sequence[Port]:
    match list(map(arguments.get, sorted(arguments))):
        case [SourceGraph() as body, tuple() as carried, tuple() as rows, tuple() as extra] if rows:
            return _scan(b, body, _ports(b, carried), _ports(b, rows), extra)
    raise ModelError("scan takes a body, the carried values, the tensors to scan and further operands")


def _scan(
    b: Importer, body: SourceGraph, initial: Sequence[Port], rows: Sequence[Port], extra: Sequence[Any]
) -> Sequence[Port]:
    def step(iteration: Port, state: Sequence[Port]) -> tuple[bool, Sequence[Port], Sequence[Port]]:
        results = _run(b, body, [*state, *(b.gather(x, iteration) for x in rows), *extra])
        return True, results[: len(state)], results[len(state) :]

    return b.loop(b.size_of(rows[0], 0), True, initial, step)
