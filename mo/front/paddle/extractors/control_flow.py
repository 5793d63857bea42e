"""Conditionals, loops, and the copies that carry their variables."""

from __future__ import annotations

from collections.abc import Sequence

from mo.builder import Builder
from mo.errors import UnsupportedError
from mo.front.common.structured_flow import WhileLoop, conditional
from mo.front.extractors import Value, extractor
from mo.front.importer import Failed, Importer
from mo.front.paddle.operands import Items
from mo.front.paddle.program import UNASSIGNED
from mo.front.source import SourceGraph, SourceNode
from mo.graph.graph import Graph, Port
from mo.graph.types import BOOL


class _Unassigned(Failed):
    """A variable that has no value yet."""


@extractor("paddle", UNASSIGNED)
def unassigned(b: Builder, node: SourceNode) -> Value:
    return _Unassigned(UnsupportedError("a variable is read that is not assigned on every path", node.name))


@extractor("paddle", "assign", "assign_out", "share_data", "memcpy", ignore=["dst_place_type"], lenient=True)
def assign(b: Builder, node: SourceNode, x: Value, overwritten: Value | None = None) -> Value:
    return x


def _tried(b: Importer, body: SourceGraph, inputs: Sequence[Value]) -> Sequence[Value]:
    """The results of a block, for their types alone."""
    with b.inside(Graph(), {}):
        return b.inline(body, [b.input(value.type.plain()) if isinstance(value, Port) else value for value in inputs])


def _zeros(b: Importer, like: Port) -> Port:
    return b.fill([size if isinstance(size, int) else 1 for size in like.shape], 0, like.dtype)


def _or_zeros(b: Importer, value: Value, elsewhere: Value) -> Value:
    """If and Loop need a value on every path, even for a variable that only another path assigns and reads."""
    return _zeros(b, elsewhere) if isinstance(value, _Unassigned) and isinstance(elsewhere, Port) else value


@extractor("paddle", "if")
def if_(
    b: Importer, node: SourceNode, condition: Port, *, then: SourceGraph, otherwise: SourceGraph
) -> Sequence[Value]:
    def branch(own: SourceGraph, other: SourceGraph) -> Sequence[Value]:
        values = b.inline(own, [])
        if condition.constant or not any(isinstance(value, _Unassigned) for value in values):
            return values
        return [_or_zeros(b, *pair) for pair in zip(values, _tried(b, other, []), strict=True)]

    return conditional(b, condition, lambda: branch(then, otherwise), lambda: branch(otherwise, then))


@extractor("paddle", "select_input")
def select_input(b: Importer, node: SourceNode, mask: Port, options: Items) -> Sequence[Value]:
    if len(options.ports) != 2:
        raise UnsupportedError(f"a choice among {len(options.ports)} values is not supported")
    return conditional(b, b.convert(mask, BOOL), lambda: options.ports[1:], lambda: options.ports[:1])


def _first_value(b: Importer, first: Value, later: Value) -> Value:
    """A Loop keeps the type of each value, but a variable that the body only writes may start with any."""
    if not isinstance(first, Port):
        return _or_zeros(b, first, later)
    if not isinstance(later, Port) or (first.dtype, first.rank) == (later.dtype, later.rank):
        return first
    if first.dtype == later.dtype and first.type.size == later.type.size == 1:
        return b.reshape(first, [1] * later.rank)
    return _zeros(b, later)


@extractor("paddle", "while", lenient=True)
def while_(b: Importer, node: SourceNode, *initial: Value, test: SourceGraph, body: SourceGraph) -> Sequence[Value]:
    values = [
        first if body.is_read(endpoint.tensor) and isinstance(first, Port) else _first_value(b, first, later)
        for endpoint, first, later in zip(body.inputs, initial, _tried(b, body, initial), strict=True)
    ]
    return WhileLoop(b, test, body, values).build()
