"""If, Loop and Scan."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mo import ops
from mo.errors import ModelError, MoError, UnknownRankError, UnsupportedError
from mo.front.extractors import Value, extractor
from mo.front.importer import Failed, Importer
from mo.front.onnx.lists import GrowingSequence, LoopSequence, TensorSequence
from mo.front.onnx.trials import first_misfit, misfit_behind, on_trial
from mo.front.source import SourceGraph, SourceNode
from mo.graph.graph import Operand, Port
from mo.graph.types import I64, Ints, TensorType

_Step = tuple[Operand, Sequence[Port], Sequence[Port]]


@extractor("onnx", "If")
def if_(
    b: Importer, node: SourceNode, condition: Port, *, then_branch: SourceGraph, else_branch: SourceGraph
) -> Sequence[Value]:
    branches = {"then_branch": then_branch, "else_branch": else_branch}
    misfits: dict[str, MoError] = {}

    def build(name: str) -> Sequence[Port]:
        values = b.inline(branches[name], ())
        if error := first_misfit(values):
            misfits[name] = error
        return [b.port(value) for value in values]

    def both() -> Sequence[Port]:
        return b.if_(condition, *(functools.partial(build, name) for name in branches))

    if condition.type.known is not None:
        if b.flexible(condition).known is None:
            # Only the present input shapes settle it. The other branch is kept if it fits them too.
            with contextlib.suppress(MoError):
                results = both()
                if _have_ranks(results):
                    return results
            b.scope = node.name
            b.warn("the input shapes settle this If; convert again instead of reshaping the written model")
        return b.inline(then_branch if b.known_int(condition, "the condition") else else_branch, ())
    try:
        results = both()
    except MoError:
        if not misfits:
            raise
    else:
        if not _have_ranks(results):
            misfits = {name: error for name, body in branches.items() if (error := misfit_behind(b, node, body))}
        if len(misfits) != 1:
            return results
    ((dead, error),) = misfits.items()
    b.scope, live = node.name, dead == "else_branch"
    kept = _tensors(b, then_branch if live else else_branch, ())
    b.warn(
        f"its {dead} is left out, since the model cannot run that way ({error}). "
        "For inputs that choose it, float results are NaN"
    )
    return [_only_where(b, condition, live, port) for port in kept]


def _have_ranks(ports: Sequence[Port]) -> bool:
    return all(port.type.dims is not None for port in ports)


def _only_where(b: Importer, condition: Port, wanted: bool, x: Port) -> Port:
    """The source fails where the condition is not as wanted, so the written model must not look right there."""
    if not x.type.is_float:
        return x
    factors = [b.constant(value, x.dtype) for value in ((1, np.nan) if wanted else (np.nan, 1))]
    return x * b.select(b.scalar(condition), *factors)


def _tensors(b: Importer, body: SourceGraph, inputs: Sequence[Port]) -> list[Port]:
    return [b.port(value) for value in b.inline(body, inputs)]


def _as_declared(b: Importer, scalar: Port, body: SourceGraph, position: int) -> Port:
    """A body may take the iteration and the condition as vectors of one element."""
    source = body.producer(body.inputs[position].tensor)
    return b.unsqueeze(scalar, [0]) if source and source.attributes["type"].dims == (1,) else scalar


@dataclass
class _Loop:
    """A source Loop. The core Loop carries its tensors; a sequence gets a Loop of its own once it is joined."""

    b: Importer
    body: SourceGraph
    count: Port
    condition: Operand
    initial: Sequence[Port | TensorSequence]
    # What the body reads from around it, for when it is built outside its own scope.
    captured: dict[str, Value]

    @property
    def tensors(self) -> list[Port]:
        return [value for value in self.initial if isinstance(value, Port)]

    def iterate(self, iteration: Port, state: Sequence[Port]) -> tuple[_Step, Sequence[Value]]:
        """One iteration, and all the values that it carries on."""
        b, ports, count = self.b, iter(state), len(self.initial)
        controls = [_as_declared(b, port, self.body, at) for at, port in enumerate((iteration, b.constant(True)))]
        carried = [next(ports) if isinstance(x, Port) else GrowingSequence(at) for at, x in enumerate(self.initial)]
        given = dict(zip((endpoint.tensor for endpoint in self.body.inputs), [*controls, *carried], strict=True))
        again, *results = b.lower(self.body, self.captured | given, [end.tensor for end in self.body.outputs])
        tensors = [b.port(new) for old, new in zip(self.initial, results, strict=False) if isinstance(old, Port)]
        return (b.port(again), tensors, [b.port(value) for value in results[count:]]), results[:count]

    def build(self) -> Sequence[Port]:
        """The final tensors, then the stacked ones."""

        def loop() -> Sequence[Port]:
            return self.b.loop(self.count, self.condition, self.tensors, lambda *inputs: self.iterate(*inputs)[0])

        try:
            results = loop()
        except UnknownRankError:
            if not self._raise_ranks():
                raise
            return loop()
        return loop() if not _have_ranks(results) and self._raise_ranks() else results

    def _raise_ranks(self) -> bool:
        """Gives each start the rank that the body leaves, where the body cannot tell. False if there is none."""
        b, starts = self.b, self.tensors
        if not _have_ranks(starts):
            return False
        with on_trial(b):
            state = [b.input(port.type.plain()) for port in starts]
            (again, carried, scanned), _ = self.iterate(b.input(TensorType(I64, ())), state)
            for port in (again, *carried, *scanned):
                b.output(b.constant(port))
        ranks = {
            at: last.rank
            for at, (first, last) in enumerate(zip(state, carried, strict=True))
            if last.type.dims is not None and last.rank != first.rank and _hides_rank(first, last.rank)
        }
        if not ranks:
            return False
        count, condition = self.count.type.known, b.constant(self.condition).type.known
        if count is None or condition is None or not (count and condition):
            b.warn("a carried value changes its rank; if the Loop never runs, it has the later rank all the same")
        new = iter([_with_rank(b, port, ranks.get(at, port.rank)) for at, port in enumerate(starts)])
        self.initial = [next(new) if isinstance(value, Port) else value for value in self.initial]
        return True

    def join(self, position: int, axis: int, new_axis: bool) -> Port:
        """Carries the appended items end to end, since their sizes along `axis` may differ, and the last shape."""
        b = self.b

        def appended(iteration: Port, state: Sequence[Port]) -> tuple[_Step, Port]:
            step, carried = self.iterate(iteration, state)
            sequence = carried[position]
            if isinstance(sequence, Failed):
                raise sequence.error
            if not (isinstance(sequence, GrowingSequence) and sequence.position == position and sequence.appended):
                raise UnsupportedError("a Loop can only append to a sequence that it carries")
            items = b.stack(sequence.appended, axis) if new_axis else b.concat(sequence.appended, axis)
            return step, b.move_axis(items, axis, 0)

        def collect(iteration: Port, state: Sequence[Port]) -> _Step:
            (again, tensors, _), rows = appended(iteration, state[:-2])
            return again, [*tensors, b.concat([state[-2], b.reshape(rows, [-1])], 0), b.shape_of(rows)], ()

        # One iteration outside the Loop, which nothing reads, tells the element type and the rank.
        sample = appended(b.constant(0), self.tensors)[1]
        sizes = [size if isinstance(size, int) and size else 1 for size in sample.shape]
        empty = [b.constant(np.empty(0, sample.dtype)), b.constant(sizes, I64)]
        flat, shape = b.loop(self.count, self.condition, [*self.tensors, *empty], collect)[-2:]
        return b.move_axis(b.reshape(flat, [-1, b.gather(shape, np.arange(1, sample.rank))]), 0, axis)


def _hides_rank(start: Port, rank: int) -> bool:
    """Whether the body gives the same if `start` has that rank: it is not read, or only broadcast that far."""
    return all(
        isinstance(reader.op, ops.Elementwise) and start.rank < rank <= len(reader.output.type.dims or ())
        for reader in start.readers
    )


def _with_rank(b: Importer, x: Port, rank: int) -> Port:
    if x.rank <= rank:
        return b.to_rank(x, rank)
    if rank:
        return b.reshape(x, [1] * (rank - 1) + [-1])
    # The padding serves an empty dummy.
    return b.gather(b.pad(b.reshape(x, [-1]), [0], [1]), 0)


@extractor("onnx", "Loop")
def loop(
    b: Importer,
    node: SourceNode,
    limit: Port | None = None,
    condition: Port | None = None,
    *initial: Port | TensorSequence,
    body: SourceGraph,
) -> list[Value]:
    if len(body.inputs) != 2 + len(initial) or len(body.outputs) <= len(initial):
        raise ModelError(f"the inputs and outputs of the body do not fit {len(initial)} carried value(s)")
    count = b.constant(-1) if limit is None else b.clamp(b.convert(b.scalar(limit), I64), 0, ops.END)
    if count.constant and count.type.known == ops.END:
        count = b.constant(-1)
    captured = dict(zip(node.captures, b.lower(SourceGraph(), {}, node.captures), strict=True))
    source = _Loop(b, body, count, condition or True, initial, captured)
    results = iter(source.build())
    final = [
        next(results) if isinstance(value, Port) else LoopSequence(functools.partial(source.join, at), value.items)
        for at, value in enumerate(initial)
    ]
    return [*final, *results]


def _scan(
    b: Importer, body: SourceGraph, initial: Sequence[Port], scanned: Sequence[Port], axes: Ints, backward: Ints
) -> Sequence[Port]:
    def step(iteration: Port, state: Sequence[Port]) -> _Step:
        inputs = zip(scanned, axes, backward, strict=True)
        rows = [b.gather(x, -1 - iteration if reverse else iteration, axis) for x, axis, reverse in inputs]
        results = _tensors(b, body, [*state, *rows])
        return True, results[: len(state)], results[len(state) :]

    return b.loop(b.size_of(scanned[0], axes[0]), True, initial, step)


def _one_each(values: Ints, count: int) -> Ints:
    if len(values) not in (0, count):
        raise ModelError(f"the axes or directions {list(values)} do not fit {count} scanned tensor(s)")
    return values or (0,) * count


@extractor("onnx", "Scan")
def scan(
    b: Importer,
    node: SourceNode,
    *inputs: Port | None,
    body: SourceGraph,
    num_scan_inputs: int,
    directions: Ints = (),
    scan_input_axes: Ints = (),
    scan_input_directions: Ints = (),
    scan_output_axes: Ints = (),
    scan_output_directions: Ints = (),
) -> Sequence[Port]:
    is_batched = node.version < 9
    ports = [port for port in inputs if port]
    if is_batched and inputs and inputs[0]:
        raise UnsupportedError("Scan with sequence_lens is not supported")
    if not 0 < num_scan_inputs <= len(ports):
        raise ModelError(f"num_scan_inputs is {num_scan_inputs}, but there are {len(ports)} input(s)")
    states = len(ports) - num_scan_inputs
    axes, backward = (_one_each(x, num_scan_inputs) for x in (scan_input_axes, scan_input_directions or directions))
    if is_batched:

        def sample(index: Port, _: Sequence[Port]) -> _Step:
            own = [b.gather(port, index) for port in ports]
            return True, (), _scan(b, body, own[:states], own[states:], axes, backward)

        return b.loop(b.size_of(ports[0], 0), True, (), sample)
    results = list(_scan(b, body, ports[:states], ports[states:], axes, backward))
    axes, backward = (_one_each(x, len(results) - states) for x in (scan_output_axes, scan_output_directions))
    for at, (axis, reverse) in enumerate(zip(axes, backward, strict=True), states):
        results[at] = b.move_axis(b.reverse(results[at], [0]) if reverse else results[at], 0, axis)
    return results
