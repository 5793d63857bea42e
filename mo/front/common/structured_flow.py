"""TensorFlow's and TFLite's while loops and conditionals, whose values may be lists or may have failed to convert."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from mo import ops
from mo.builder.core import Captures
from mo.errors import ModelError, UnsupportedError
from mo.front.common.tensor_lists import TensorList
from mo.front.extractors import Value
from mo.front.importer import Blocked, Failed, Importer
from mo.front.source import IDENTITY, SourceGraph
from mo.graph.dims import Symbol
from mo.graph.graph import Graph, Port
from mo.graph.types import I64

Branch: TypeAlias = Callable[[], Sequence[Value]]


class _StartAgain(Exception):
    """Building a body has shown that a value must be passed in another form."""


def _ports(value: Value) -> list[Port]:
    if isinstance(value, Port):
        return [value]
    return value.ports if isinstance(value, TensorList) else []


def _rebuilt(like: Value, ports: Iterator[Port]) -> Value:
    if isinstance(like, Port):
        return next(ports)
    return like.with_ports(ports) if isinstance(like, TensorList) else like


def _obstacle(first: Value, second: Value) -> Blocked | None:
    """Why one value of a Loop or an If cannot stand for both of these."""
    for value in (first, second):
        if isinstance(value, Blocked):
            return value
    if type(first) is type(second) and isinstance(first, Port | TensorList):
        return None
    kinds = " or a ".join(dict.fromkeys("tensor" if isinstance(v, Port) else type(v).__name__ for v in (first, second)))
    return Failed(UnsupportedError(f"a value that is a {kinds} cannot pass through control flow"))


def conditional(b: Importer, condition: Port, then: Branch, otherwise: Branch) -> Sequence[Value]:
    if condition.constant:
        return then() if b.known_int(condition, "the condition") else otherwise()
    seen: list[Sequence[Value]] = []

    def tensors_only(branch: Branch) -> Sequence[Port]:
        seen.append(branch())
        if len(seen) == 2 and not all(isinstance(value, Port) for values in seen for value in values):
            raise _StartAgain
        return [value for value in seen[-1] if isinstance(value, Port)]

    try:
        return b.if_(condition, lambda: tensors_only(then), lambda: tensors_only(otherwise))
    except _StartAgain:
        if len(seen[0]) != len(seen[1]):
            raise ModelError(f"its branches give {len(seen[0])} and {len(seen[1])} values") from None
    pairs = list(zip(*seen, strict=True))
    if condition.type.known is not None and any(_obstacle(*pair) for pair in pairs):
        # The shapes settle the condition, and the other branch may be impossible at these shapes.
        return then() if b.known_int(condition, "the condition") else otherwise()
    forms: list[Value] = []

    def in_common_form(branch: Branch, other: int) -> Sequence[Port]:
        forms.clear()
        for value, pair in zip(branch(), pairs, strict=True):
            obstacle, theirs = _obstacle(*pair), pair[other]
            if isinstance(value, TensorList) and isinstance(theirs, TensorList):
                value = value.widened(b, theirs)
            forms.append(obstacle or value)
        return [port for value in forms for port in _ports(value)]

    ports = iter(b.if_(condition, lambda: in_common_form(then, 1), lambda: in_common_form(otherwise, 0)))
    unwritten = Failed(UnsupportedError("a list that neither branch writes cannot pass through control flow"))
    return [unwritten if isinstance(v, TensorList) and not v.ports else _rebuilt(v, ports) for v in forms]


def _passed_on(body: SourceGraph) -> Collection[int]:
    """The positions at which a loop body gives back what it takes."""
    found = set()
    for at, (first, last) in enumerate(zip(body.inputs, body.outputs, strict=False)):
        tensor = last.tensor
        for _ in range(len(body)):
            node = body.producer(tensor)
            if node is None or node.op not in ("Identity", IDENTITY) or len(node.inputs) != 1:
                break
            tensor = node.inputs[0]
        if tensor == first.tensor:
            found.add(at)
    return found


class WhileLoop:
    """`while test(values): values = body(values)`.

    A trial run of the body shows which values count the iterations, and which lists only collect a value from each.
    The former give a trip count, and the latter are stacked by the Loop instead of being carried.
    """

    def __init__(self, b: Importer, test: SourceGraph, body: SourceGraph, initial: Sequence[Value]) -> None:
        if len(body.outputs) != len(initial) or len(test.outputs) != 1:
            raise ModelError(f"its body or its condition does not fit its {len(initial)} values")
        self.b, self._test, self._body, self._initial = b, test, body, list(initial)
        fixed = _passed_on(body)
        self._carried = [at for at, value in enumerate(initial) if at not in fixed and not isinstance(value, Blocked)]
        self._counters: list[int] = []
        self._collected: list[int] = []
        self._trip_count: Port | None = None
        self._trial: Sequence[Value] = ()

    def build(self) -> Sequence[Value]:
        self._try_out()
        while True:
            try:
                return self._build()
            except _StartAgain:
                continue

    def _holds(self, values: Sequence[Value]) -> Port:
        x = self.b.scalar(self.b.port(self.b.inline(self._test, values)[0]))
        return x if x.dtype.kind == "b" else self.b.elementwise(ops.NotEqual(), x, 0)

    def _try_out(self) -> None:
        b = self.b
        while True:
            captures: Captures = {}
            with b.inside(Graph(), captures):
                state = list(self._initial)
                for at in self._carried:
                    state[at] = _rebuilt(state[at], (b.input(port.type.plain()) for port in _ports(state[at])))
                condition, self._trial = self._holds(state), b.inline(self._body, state)
            # What fails is an error only if the model needs it. Accumulators for gradients, for one, are not needed.
            lost = {at: blocked for at in self._carried if (blocked := _obstacle(state[at], self._trial[at]))}
            if not lost:
                break
            self._initial = [lost.get(at, value) for at, value in enumerate(self._initial)]
            self._carried = [at for at in self._carried if at not in lost]
        counters = {state[at]: at for at in self._carried if _is_increment(state[at], self._trial[at])}
        from_zero = [port for port, at in counters.items() if _is_constant(self._initial[at], 0)]
        self._collected = [at for at in self._carried if _collects(state[at], self._trial[at], from_zero)]
        self._trip_count = self._count(condition, counters, {inner: outer for outer, inner in captures.items()})
        self._counters = list(counters.values()) if self._trip_count else []

    def _count(self, condition: Port, counters: dict[Value, int], outer: Captures) -> Port | None:
        """The number of iterations, if the condition only compares counters with limits from outside the loop."""
        b, pending = self.b, [condition]
        counts: dict[object, Port] = {}
        while pending and len(counts) < 8:
            node = pending.pop().node
            if isinstance(node.op, ops.LogicalAnd):
                pending += dict.fromkeys(node.inputs)
                continue
            if not isinstance(node.op, ops.Less) or node.inputs[0] not in counters:
                return None
            start, limit = b.port(self._initial[counters[node.inputs[0]]]), node.inputs[1]
            if limit.rank or not (limit.constant or limit in outer):
                return None
            count = b.convert(outer.get(limit, limit), I64)
            count = count if _is_constant(start, 0) else count - b.convert(start, I64)
            (size,) = count.type.entries()
            if not _is_constant(start, 0) or (size.signed if isinstance(size, Symbol) else size < 0):
                count = b.maximum(count, 0)
            counts[b.flexible(count).entries()[0]] = count
        result = None
        for count in counts.values():
            result = b.minimum(result, count) if result else count
        return None if pending else result

    def _counted(self, at: int, iteration: Port) -> Port:
        start = self.b.port(self._initial[at])
        steps = self.b.convert(iteration, start.dtype)
        return steps if _is_constant(start, 0) else start + steps

    def _build(self) -> Sequence[Value]:
        b, initial = self.b, self._initial
        carried = [at for at in self._carried if at not in (*self._counters, *self._collected)]

        def step(iteration: Port, ports: Sequence[Port]) -> tuple[Port, list[Port], list[Port]]:
            state, given = list(initial), iter(ports)
            for at in self._counters:
                state[at] = self._counted(at, iteration)
            for at in carried:
                state[at] = _rebuilt(initial[at], given)
            results = b.inline(self._body, state)
            again = b.constant(True) if self._trip_count else self._holds(results)
            following = [port for at in carried for port in self._next_ports(at, results[at])]
            return again, following, [self._collected_item(at, results[at]) for at in self._collected]

        for at in carried:
            if isinstance(first := initial[at], TensorList) and isinstance(later := self._trial[at], TensorList):
                initial[at] = first.widened(b, later)
        starts = [port for at in carried for port in _ports(initial[at])]
        results = list(initial)
        if starts or self._collected:
            ports = iter(
                b.loop(self._trip_count or -1, True if self._trip_count else self._holds(initial), starts, step)
            )
            for at in carried:
                results[at] = _rebuilt(initial[at], ports)
            for at in self._collected:
                results[at] = _filled(b, initial[at], next(ports))
        for at in self._counters if self._trip_count else ():
            results[at] = self._counted(at, b.port(self._trip_count))
        return results

    def _next_ports(self, at: int, value: Value) -> list[Port]:
        first = self._initial[at]
        if not (isinstance(first, TensorList) and isinstance(value, TensorList)):
            return [self.b.port(value)]
        if not first.can_hold(value):
            self._trial = [value if position == at else old for position, old in enumerate(self._trial)]
            raise _StartAgain
        return value.widened(self.b, first).ports

    def _collected_item(self, at: int, value: Value) -> Port:
        """A size that depends on the iteration is another symbol in each run of the body, so the trial's differs."""
        trial = self._trial[at]
        if isinstance(value, Failed):
            raise value.error
        assert isinstance(trial, TensorList) and trial.write and isinstance(value, TensorList)
        if value.write is None or value.write.item.type.dims != trial.write.item.type.dims:
            self._collected.remove(at)
            raise _StartAgain
        return value.write.item


def _is_constant(value: Value, number: int) -> bool:
    return isinstance(value, Port) and value.type.dims == () and bool(value.constant) and value.type.known == number


def _is_increment(before: Value, after: Value) -> bool:
    if not (isinstance(after, Port) and isinstance(after.op, ops.Add) and after.type.is_integer):
        return False
    left, right = after.node.inputs
    return after.type.dims == () and any(x is before and _is_constant(y, 1) for x, y in ((left, right), (right, left)))


def _collects(before: Value, after: Value, counters: Collection[Value]) -> bool:
    if not (isinstance(before, TensorList) and isinstance(after, TensorList) and after.write):
        return False
    if before.items or before.is_read or after.is_read or after.write.previous is not before or not before.reserved:
        return False
    return _is_constant(before.reserved, 0) if after.write.position is None else after.write.position in counters


def _filled(b: Importer, empty: Value, items: Port) -> TensorList:
    """A loop that stops early leaves the rest of the list zero."""
    assert isinstance(empty, TensorList)
    result, size = replace(empty, items=items, single=False), empty.length(b)
    if _is_constant(size, 0) or size.type.entries() == [items.shape[0]]:
        return result
    return result.resized(b, b.maximum(size, b.size_of(items, 0)))
