"""Compares the tensors inside the written model with the source's."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator

from mo.builder import Builder
from mo.errors import MoError
from mo.graph.graph import Graph, Port
from mo.graph.types import Array
from mo.verify.examination import Examination
from mo.verify.judge import Trial
from mo.verify.processes import Runs
from mo.verify.reference import OWN_EVALUATION
from mo.verify.results import Comparison
from mo.verify.twins import twin_values
from mo.verify.written import run_written, write_variant

_MARK = "inner:"
_MAX_PERMUTED_RANK = 5


class Layers:
    """For one trial. Each side is run when it is first needed."""

    def __init__(self, examination: Examination, trial: Trial) -> None:
        self._examination = examination
        self._reference = reference = examination.reference
        self.trial = trial
        self.tensors = list(reference.inner_tensors())
        # The tensors that the written model still has under their own names, and so with equal values.
        self.kept: set[str] = set()

    @functools.cached_property
    def own(self) -> dict[str, Array]:
        return self._reference.run_own([self.trial], self.tensors).values.get(0, {})

    @functools.cached_property
    def _framework(self) -> Runs:
        return self._reference.run_framework([self.trial], self.tensors)

    @property
    def theirs(self) -> dict[str, Array]:
        return self._framework.values.get(0, {})

    @property
    def title(self) -> str:
        """What the tensors are compared with. Recorded data holds only outputs, so it is never that."""
        return f"the source on {self._framework.title}" if self.theirs else OWN_EVALUATION

    @functools.cached_property
    def compared(self) -> list[Comparison]:
        """In running order."""
        examination, judge = self._examination, self._examination.judge
        examination.progress("verifying: comparing inner tensors")
        expected = self.theirs or self.own
        try:
            variant = write_variant(examination.options, examination.folder, change=self._expose)
        except MoError:
            return []
        runs = run_written(self._reference.target, variant, examination.calls(variant, [self.trial]))
        found = []
        for name in self.tensors:
            ours, want = runs.values.get(0, {}).get(_MARK + name), expected.get(name)
            if ours is not None and want is not None and ours.size == want.size and ours.dtype.kind == want.dtype.kind:
                views = [ours] if name in self.kept else _layouts(ours, want)
                error = min((judge.plain_error(view, want) for view in views), default=math.inf)
                found.append(Comparison(name, want.shape, error, judge.tolerance))
        return found

    def is_steady(self, item: Comparison, tolerance: float) -> bool:
        """False for a tensor that differs, but is so sensitive that rounding alone explains it."""
        if item.error <= tolerance:
            return True
        graph, judge = self._reference.graph, self._examination.judge
        port, own = self._reference.inner_tensors()[item.name], self.own.get(item.name)
        twins = twin_values(
            graph, self.trial.inputs, [port], half_weights=self._examination.options.fp16, dither=judge.is_quantized
        )
        errors = [judge.plain_error(x, own) for (x,) in twins if x is not None and own is not None]
        return bool(errors) and max(errors) < tolerance / 2

    def _expose(self, graph: Graph) -> None:
        named = {name: port for node in graph.ordered() if node.inputs for port in node.outputs for name in port.names}
        # Of the nodes that came from one source node, the last holds its value, though perhaps in another layout.
        namesakes = {node.name: node.output for node in graph.ordered() if node.inputs and len(node.outputs) == 1}
        b = Builder(graph)
        for name in self.tensors:
            source = self._reference.source.producer(name)
            port: Port | None = named.get(name)
            if port is not None:
                self.kept.add(name)
            elif source and source.outputs[0] == name:
                port = namesakes.get(source.name)
            if port is not None and port.type.dims is not None:
                b.output(port, _MARK + name)


def _layouts(ours: Array, want: Array) -> Iterator[Array]:
    """Each way in which `ours` may hold the elements of `want`."""
    yield ours.reshape(want.shape)
    for order in itertools.permutations(range(ours.ndim)) if ours.ndim <= _MAX_PERMUTED_RANK else ():
        if ours.transpose(order).squeeze().shape == want.squeeze().shape:
            yield ours.transpose(order).reshape(want.shape)
