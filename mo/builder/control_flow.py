"""Builder methods for If and Loop."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from mo import ops
from mo.builder.core import Captures
from mo.builder.windows import WindowBuilder
from mo.errors import ModelError
from mo.graph.dims import Dim, unknown
from mo.graph.graph import Graph, Operand, Port
from mo.graph.types import I64, TensorType

# (iteration, carried values) -> (whether to go on, the next carried values, values to stack)
LoopBody = Callable[[Port, Sequence[Port]], tuple[Operand, Sequence[Port], Sequence[Port]]]


class ControlFlowBuilder(WindowBuilder):
    def if_(
        self, condition: Port, then: Callable[[], Sequence[Port]], otherwise: Callable[[], Sequence[Port]]
    ) -> Sequence[Port]:
        """A constant condition builds only the branch that it picks."""
        if condition.constant:
            return then() if self.known_int(condition, "the condition") else otherwise()
        scope = self.scope
        branches: list[tuple[Graph, Captures]] = [(Graph(), {}), (Graph(), {})]
        for (body, captures), build in zip(branches, (then, otherwise), strict=True):
            with self.inside(body, captures):
                for port in build():
                    self.output(port)
            body.remove_dead()
        captured = [port for _, captures in branches for port, parameter in captures.items() if parameter.uses]
        captured = list(dict.fromkeys(captured))
        for body, captures in branches:
            with self.inside(body, captures):
                _keep_parameters(body, [self._local(port) for port in captured])
        self.scope = scope
        op = ops.If(then_body=branches[0][0], else_body=branches[1][0])
        return self.apply_all(op, self.scalar(condition), *captured)

    def loop(self, trip_count: Operand, condition: Operand, initial: Sequence[Port], step: LoopBody) -> Sequence[Port]:
        """The final carried values, then the stacked ones. A trip count of -1 sets no limit.

        `step` is called again whenever it changes the shape of a carried value, until the shapes are stable.
        """
        scope = self.scope
        types = self._first_guess([port.type.plain() for port in initial])
        while True:
            body = Graph()
            captures: Captures = {}
            with self.inside(body, captures):
                iteration, *state = [self.input(type) for type in (TensorType(I64, ()), *types)]
                again, carried, scanned = step(iteration, state)
                if len(carried) != len(initial):
                    raise ModelError(f"a loop body takes {len(initial)} values but gives {len(carried)}")
                for port in (self.scalar(again), *carried, *scanned):
                    self.output(port)
            self.scope = scope
            pairs = list(zip(types, initial, [port.type for port in carried], strict=True))
            if all(_holds(assumed, first.type, last) for assumed, first, last in pairs):
                break
            types = [
                old if _holds(old, first.type, new) else _widened(old, first.type, new) for old, first, new in pairs
            ]
        self._settled[scope] = [(port.type, type) for port, type in zip(initial, types, strict=True)]
        if not self._nesting:
            self._settled.clear()
        body.remove_dead()
        captured = [port for port, parameter in captures.items() if parameter.uses]
        _keep_parameters(body, [iteration, *state, *(captures[port] for port in captured)])
        controls = self.convert(self.scalar(trip_count), I64), self.scalar(condition)
        return self.apply_all(ops.Loop(body=body, carried=len(initial)), *controls, *initial, *captured)

    def _first_guess(self, firsts: list[TensorType]) -> list[TensorType]:
        """A loop that an outer one builds again widens at once what it widened before, or each level would double the
        work."""
        earlier = self._settled.get(self.scope, [])
        if [(x.dtype, len(x.dims or ())) for x, _ in earlier] != [(x.dtype, len(x.dims or ())) for x in firsts]:
            return firsts
        return [_widened_like(first, *pair) for first, pair in zip(firsts, earlier, strict=True)]


def _widened_like(first: TensorType, old_first: TensorType, old: TensorType) -> TensorType:
    if first.dims is None or old_first.dims is None or old.dims is None:
        return first.with_shape(None) if old.dims is None and old_first.dims is not None else first
    axes = zip(first.dims, old_first.dims, old.dims, strict=True)
    return first.with_shape(size if start == settled else unknown() for size, start, settled in axes)


def _keep_parameters(body: Graph, ports: Sequence[Port]) -> None:
    for port in set(body.inputs) - set(ports):
        body.remove_terminal(port.node)
    body.reorder_parameters(port.node for port in ports)


def _axis_holds(assumed: Dim, first: Dim, last: Dim) -> bool:
    """An axis that was widened differs from its first size, and takes any size from then on."""
    return assumed != first or assumed == last


def _holds(assumed: TensorType, first: TensorType, last: TensorType) -> bool:
    if assumed.dtype != last.dtype or assumed.dims is None:
        return assumed.dtype == last.dtype
    return (
        last.dims is not None
        and last.rank == assumed.rank
        and all(map(_axis_holds, assumed.dims, first.shape, last.dims))
    )


def _widened(assumed: TensorType, first: TensorType, last: TensorType) -> TensorType:
    union = assumed.union(last)
    if union.dims is None:
        return union
    axes = zip(assumed.shape, first.shape, last.shape, union.dims, strict=True)
    return union.with_shape(old if _axis_holds(old, start, new) else wide for old, start, new, wide in axes)
