"""--repair: finds the smallest change to a conversion that makes its model match."""

from __future__ import annotations

import bisect
import dataclasses
import functools
import shutil
from collections.abc import Callable, Iterator, Sequence

from mo.errors import MoError
from mo.graph.graph import Graph, Node
from mo.options.flags import Options
from mo.options.repairs import Repairs
from mo.verify.diagnosis import Finding, Rewrites
from mo.verify.examination import Examination
from mo.verify.results import Verification
from mo.verify.session import Session, workplace
from mo.verify.written import Written, write_variant

_ROUNDS = 5
# Past this many conversions, a search settles for what it has.
_PROBES = 60
# Weights are kept exact until this share of the tolerance is met, so that other inputs fit too.
_MARGIN = 0.7


def repair(options: Options, progress: Callable[[str], None], *, by_layer: bool) -> tuple[Repairs, Verification]:
    """If nothing helps, the repairs are those that were given."""
    if options.compress_weights:
        # The room that rounded weights need would hide other faults, so those are mended first.
        first_repairs, found = repair(dataclasses.replace(options, compress_weights=None), progress, by_layer=by_layer)
        if not found.passed:
            return first_repairs, found
        options = dataclasses.replace(options, repairs=first_repairs)
    with workplace() as folder:
        written = write_variant(options, folder, keeps_noise=True)
        examination = Examination(options, folder, written, progress)
        first = session = Session(examination, written)
        for round in range(1, _ROUNDS + 1):
            if not session.outcome.problem and session.verdict.passed:
                return examination.options.repairs, session.verification(by_layer=by_layer)
            if (repairs := _Search(examination, session.finding or Finding("runtime")).run()) is None:
                break
            examination.options = examination.with_options(repairs=repairs)
            examination.add_fresh(round)
            session = Session(examination, write_variant(examination.options, folder, keeps_noise=True))
        examination.options = options
        return options.repairs, first.verification(by_layer=by_layer)


def _all_of(changes: Sequence[Repairs]) -> Repairs:
    return Repairs(*(tuple(entry for part in parts for entry in part) for parts in zip(*changes, strict=True)))


def _weights_size(node: Node) -> int:
    """How many floats an op reads as its weights."""
    return sum(x.constant.size for x in node.inputs if x.constant and x.type.is_float and x.rank > 1)


class _Search:
    def __init__(self, examination: Examination, finding: Finding) -> None:
        self._examination = examination
        self._finding = finding
        self._given = examination.options.repairs
        self._margin = 1.0
        self._probes = 0
        self._works = functools.cache(self._probe)

    def run(self) -> Repairs | None:
        if self._finding.cause in ("data", "extractor"):
            return None
        for candidates in self._kinds_of_change():
            if candidates and (chosen := self._fewest(candidates)) is not None:
                return self._given.joined(_all_of(chosen))
        return None

    def _kinds_of_change(self) -> Iterator[list[Repairs]]:
        """Lists of single changes, in each of which the earlier ones are preferred."""
        cause, culprit, _, node = self._finding
        if cause in ("fp16", "compression"):
            weights = self._exact_weights()
            self._margin = _MARGIN
            yield weights
            self._margin = 1
            yield weights
        if cause == "pass" and culprit:
            places = [node, *(at for id, at in self._converted(Repairs())[1] if id == culprit)]
            yield [Repairs(skipped=((culprit, at),)) for at in dict.fromkeys(places) if at is not None]
            yield [Repairs(skipped=((culprit, None),))]
        yield from self._against_the_runtime()

    def _against_the_runtime(self) -> Iterator[list[Repairs]]:
        graph, _ = self._converted(Repairs())
        yield self._fences(graph)
        spelled = [Repairs(spelled_out=(entry,)) for entry in self._spellable(graph)]
        # One spelling may be faulty itself, so the suspects come first and alone.
        for some in dict.fromkeys([tuple(spelled[:1]), tuple(spelled[:4]), tuple(spelled)]):
            try:
                inner = self._fences(self._converted(_all_of(some))[0]) if some else []
            except MoError:
                continue
            yield list(some)
            yield [*some, *inner]

    def _converted(self, more: Repairs, **changes: object) -> tuple[Graph, list[tuple[str, str | None]]]:
        written = self._write(more, rewrites := Rewrites(), **changes)
        shutil.rmtree(written.path.parent)
        return written.graph, rewrites.done

    def _write(self, more: Repairs, *observers: Rewrites, **changes: object) -> Written:
        options = self._examination.with_options(repairs=self._given.joined(more), **changes)
        return write_variant(options, self._examination.folder, observers)

    def _exact_weights(self) -> list[Repairs]:
        sizes: dict[str, int] = {}
        for node in self._converted(Repairs(), compress_weights=None)[0].walk():
            if size := _weights_size(node):
                sizes[node.name] = sizes.get(node.name, 0) + size
        return [
            Repairs(exact=(name,)) for name in sorted(sizes, key=sizes.__getitem__) if name not in self._given.exact
        ]

    def _by_suspicion(self, graph: Graph) -> list[Node]:
        """The nodes, beginning around the first one that differs."""
        nodes = [node for node in graph.walk() if node.inputs]
        source = self._examination.reference.source.producer(self._finding.tensor or "")
        at = next((at for at, node in enumerate(nodes) if source and node.name == source.name), 0)
        return [node for _, node in sorted(enumerate(nodes), key=lambda item: abs(item[0] - at))]

    def _fences(self, graph: Graph) -> list[Repairs]:
        edges = [
            (node.name, node.op.kind, position)
            for node in self._by_suspicion(graph)
            for position, port in enumerate(node.inputs)
            # Sizes must stay in sight, or the runtime infers no shapes.
            if port.constant is None and port.type.value is None and port.type.dims is not None
        ]
        return [Repairs(fences=(edge,)) for edge in dict.fromkeys(edges) if edge not in self._given.fences]

    def _spellable(self, graph: Graph) -> list[tuple[str, str]]:
        """Of all ops, those that the pass has a spelling for, which it shows by rewriting them."""
        order = {node.name: at for at, node in reversed(list(enumerate(self._by_suspicion(graph))))}
        nodes = [x for x in (*graph.walk(), *self._examination.reference.graph.walk()) if x.inputs and x.outputs]
        entries = sorted({(x.name, x.op.kind) for x in nodes} - {*self._given.spelled_out})
        try:
            written = self._write(Repairs(spelled_out=tuple(entries)))
        except MoError:
            return []
        shutil.rmtree(written.path.parent)
        done = [entry for entry in entries if entry in written.context.spelled_out]
        return sorted(done, key=lambda entry: order.get(entry[0], len(order)))

    def _probe(self, changes: tuple[Repairs, ...], margin: float) -> bool:
        self._probes += 1
        self._examination.progress(f"repairing: try {self._probes}, with {len(changes)} change(s)")
        try:
            written = self._write(_all_of(changes))
        except MoError:
            return False
        outcome = self._examination.hold(written)
        shutil.rmtree(written.path.parent)
        return outcome.passed(margin)

    def _fewest(self, candidates: list[Repairs]) -> list[Repairs] | None:
        """The last of the shortest run of candidates that works is needed. The search goes on among those before it."""

        def works(count: int) -> bool:
            return self._works((*needed, *candidates[:count]), self._margin)

        needed: list[Repairs] = []
        # The suspects come first, and may work where all together do not.
        enough = next((count for count in sorted({min(4, len(candidates)), len(candidates)}) if works(count)), None)
        if enough is None:
            return None
        limit = self._probes + _PROBES
        while enough and self._probes < limit and not (needed and works(0)):
            enough = bisect.bisect_left(range(1, enough), True, key=works)
            needed.append(candidates[enough])
        return needed if not enough or works(0) else [*needed, *candidates[:enough]]
