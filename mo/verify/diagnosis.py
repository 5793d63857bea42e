"""Follows one trial through the conversion, to find where a mismatch starts."""

from __future__ import annotations

import bisect
import contextlib
from collections.abc import Callable
from typing import NamedTuple

from mo.errors import MoError
from mo.graph.graph import Graph
from mo.graph.types import Array
from mo.inspection.checking import ChangedNumbers, PassChecker
from mo.inspection.evaluation import MISFITS, Evaluation
from mo.options.flags import Options
from mo.pipeline import Conversion
from mo.rewrite.context import Context, Observer
from mo.rewrite.passes import Pass
from mo.verify.examination import Examination
from mo.verify.judge import FULL
from mo.verify.layers import Layers
from mo.verify.noise import FixedNoise
from mo.verify.written import write_variant

_PREPROCESSING = "InsertPreprocessing"


class Finding(NamedTuple):
    cause: str
    culprit: str | None = None
    tensor: str | None = None
    # Where the pass rewrote.
    node: str | None = None


class _StopError(BaseException):
    """No pass may take it for its own failure."""


class Rewrites(Observer):
    """Notes each rewrite of the core graph as (pass, node), and stops the conversion after `limit` of them."""

    def __init__(self, context: Context | None = None, limit: int | None = None) -> None:
        self.done: list[tuple[str, str | None]] = []
        self.graph: Graph | None = None
        self._context = context
        self._limit = limit

    def core_graph_built(self, graph: Graph) -> None:
        self.graph = graph

    def applied(self, rule: Pass, node: str | None) -> None:
        context = self._context
        # Until then the graph does not take the inputs that are fed.
        waits = context and (context.input_adapters or context.output_adapters) and not self.done
        if self.graph is not None and (not waits or _PREPROCESSING in (rule.id, rule.replaces)):
            self.done.append((rule.id, node))
            if len(self.done) == self._limit:
                raise _StopError


class Diagnosis:
    def __init__(self, examination: Examination, layers: Layers, inner: str | None = None) -> None:
        """`inner` is the tensor that differs, where the outputs do not."""
        self._examination = examination
        self._reference = examination.reference
        self._judge = examination.judge
        self._trial = layers.trial
        self._layers = layers
        self._inner = inner
        self._stateless = examination.with_options(stateful=False, transform=None)

    def find(self) -> Finding:
        examination, options, own = self._examination, self._examination.options, self._layers.own
        examination.progress("verifying: looking for the cause")
        if examination.is_recorded and self._layers.theirs and not self._agree(self._layers.theirs):
            return Finding("data")
        if not self._inner and options.compress_weights and self._matches(compress_weights=None):
            return Finding("compression", None, self._first_difference())
        if not self._inner and options.fp16 and self._matches(compress_to_fp16=False, data_type=None):
            return Finding("fp16", None, self._first_difference())
        if own and not self._agree(own):
            return self._faulty_front_pass() or self._faulty_extractor()
        return self.faulty_pass(self._is_off) or Finding("runtime", None, self._first_difference())

    def _first_difference(self) -> str | None:
        return self._inner or next((item.name for item in self._layers.compared if not item.passed), None)

    def _matches(self, **changes: object) -> bool:
        examination = self._examination
        return examination.hold(write_variant(examination.with_options(**changes), examination.folder)).passed()

    def _agree(self, values: dict[str, Array]) -> bool:
        """`values` are source tensors."""
        if self._inner:
            theirs = self._layers.theirs.get(self._inner)
            return theirs is None or self._judge.plain_error(values[self._inner], theirs) <= self._judge.tolerance
        return all(item.passed for item in self._judge.compare(self._trial, self._reference.outputs_among(values)))

    def _is_off(self, graph: Graph, evaluation: Evaluation) -> bool:
        if self._inner:
            ports = [port for node in graph.ordered() for port in node.outputs if self._inner in port.names]
            got = evaluation[ports[0]] if ports else None
            return (
                got is not None and self._judge.plain_error(got, self._layers.own[self._inner]) > self._judge.tolerance
            )
        got_all = _outputs(graph, evaluation)
        return got_all.keys() >= self._trial.want.keys() and not all(
            x.passed for x in self._judge.compare(self._trial, got_all)
        )

    def strays(self, graph: Graph, evaluation: Evaluation) -> bool:
        """Whether the outputs have moved from the unoptimized graph's by more than FP32 usually does."""
        got, own = _outputs(graph, evaluation), self._reference.outputs_among(self._layers.own)
        return any(self._judge.plain_error(got[name], x) > FULL for name, x in own.items() if name in got)

    def faulty_pass(self, is_off: Callable[[Graph, Evaluation], bool]) -> Finding | None:
        """By bisection, the first rewrite after which the graph is off in NumPy."""
        if not self._layers.own:
            return None
        options = self._examination.with_options(stateful=False, transform=None, compress_weights=None)
        names = [node.public_name for node in self._reference.graph.parameters]
        fed = dict(zip(names, self._trial.fed, strict=True))

        def is_off_in(rewrites: Rewrites) -> bool:
            graph = rewrites.graph
            if graph is None or {node.public_name for node in graph.parameters} - fed.keys():
                return False
            try:
                return is_off(graph, Evaluation(graph, [fed[node.public_name] for node in graph.parameters]))
            except MISFITS:
                return True

        if not is_off_in(whole := _rewritten(options, None)):
            return None
        # Most whole-graph passes change nothing, and cost the search a few steps.
        at = bisect.bisect_left(
            range(1, len(whole.done)), True, key=lambda count: is_off_in(_rewritten(options, count))
        )
        culprit, name = whole.done[at]
        return Finding("pass", culprit, self._tensor_of(culprit, name), name)

    def _tensor_of(self, culprit: str, name: str | None) -> str | None:
        source, adapted = self._reference.source, self._reference.context.input_adapters
        if name is None and adapted and _PREPROCESSING in (culprit, self._reference.replaced(culprit)):
            return source.inputs[next(iter(adapted))].tensor
        node = next((node for node in source if node.name == name and node.outputs), None)
        return node.outputs[0] if node else self._first_difference()

    def _faulty_front_pass(self) -> Finding | None:
        context = Context(self._stateless, observers=[FixedNoise()], quiet=True)
        context.observers.append(PassChecker(context, lambda graph: Evaluation(graph, self._trial.inputs), FULL))
        conversion = Conversion(context)
        try:
            conversion.lower(conversion.read())
        except ChangedNumbers as changed:
            return Finding("pass", changed.culprit)
        return None

    def _faulty_extractor(self) -> Finding:
        """The first tensor that differs clearly, or else the first that differs at all."""
        own, theirs = self._layers.own, self._layers.theirs
        errors = {
            x: self._judge.plain_error(own[x], theirs[x]) for x in self._layers.tensors if x in own and x in theirs
        }
        for limit in (max(self._judge.tolerance, 30 * FULL), FULL):
            for name, error in errors.items():
                if error > limit and (node := self._reference.source.producer(name)):
                    return Finding("extractor", node.op, name)
        return Finding("extractor")


def _outputs(graph: Graph, evaluation: Evaluation) -> dict[str, Array]:
    pairs = zip(graph.results, evaluation.outputs(), strict=True)
    return {node.name: value for node, value in pairs if value is not None}


def _rewritten(options: Options, limit: int | None) -> Rewrites:
    context = Context(options, observers=[FixedNoise()], quiet=True)
    context.observers.append(rewrites := Rewrites(context, limit))
    with contextlib.suppress(_StopError, MoError):
        Conversion(context).run()
    return rewrites
