"""--check_passes: finds the first pass that changes the numbers."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mo import ops
from mo.errors import MoError, OptionError, PluginError
from mo.graph.graph import Graph, Node, Port
from mo.graph.samples import relative_error
from mo.graph.types import Array
from mo.inspection.evaluation import MISFITS, Evaluation, trial_inputs
from mo.pipeline import Conversion
from mo.rewrite.context import Context, Observer
from mo.rewrite.passes import Pass

TOLERANCE = 1e-3
_QUANTIZING = (ops.Quantize, ops.Dequantize, ops.FakeQuantize)
# The share of values that may lie so near a quantization step's edge that an equal formula rounds them the other way.
_TIES = 0.01

Values = Sequence[Array | None]


class ChangedNumbers(PluginError):
    """`culprit` is the id of the pass."""

    culprit = ""


def _changed(rule: Pass, error: float, node: str | None) -> ChangedNumbers:
    size = "their shape or their NaNs differ" if math.isinf(error) else f"by {error:.2g} of the largest value"
    found = ChangedNumbers(f"pass {rule.id} ({rule.origin}) changes the numbers: {size}", node)
    found.culprit = rule.id
    return found


def _error(got: Values, want: Values) -> float:
    if len(got) != len(want):
        return math.inf
    pairs = [(a, b) for a, b in zip(got, want, strict=True) if a is not None and b is not None]
    return max((relative_error(a, b) for a, b in pairs), default=0.0)


def _are_ties(got: Array | None, want: Array | None) -> bool:
    if got is None or want is None or got.shape != want.shape:
        return False
    return bool(np.mean(~np.isclose(got, want, rtol=TOLERANCE)) < _TIES and relative_error(got, want) < 0.1)


def fitting_evaluation(graph: Graph) -> Evaluation:
    """An evaluation on the first trial inputs that the graph accepts."""
    for inputs in trial_inputs(graph):
        evaluation = Evaluation(graph, inputs)
        try:
            evaluation.outputs()
        except MISFITS:
            continue
        return evaluation
    raise OptionError("--check_passes found no inputs that the model accepts; give their shapes with --input_shape")


class PassChecker(Observer):
    """A rule is checked at the node that it replaces, and any other change at the model's outputs."""

    def __init__(
        self, context: Context, start: Callable[[Graph], Evaluation] = fitting_evaluation, tolerance: float = TOLERANCE
    ) -> None:
        self._tolerance = tolerance
        self._context = context
        self._start = start
        self._front: dict[str, Pass] = {}
        self._evaluation: Evaluation | None = None
        self._expected: Values = ()
        self._checked_in_place = False
        self._last: Pass | None = None

    def core_graph_built(self, graph: Graph) -> None:
        self._restart(self._start(graph))
        if any(value is None for value in self._expected):
            self._context.warn("Passes are not checked behind ops that are random or have no NumPy evaluation")
        for rule in self._front.values():
            self._check_front(rule)

    def rewriting(self, rule: Pass, node: Node, replacements: Sequence[Port]) -> None:
        evaluation = self._evaluation
        if evaluation is None or node.graph is not evaluation.graph or not rule.preserves_values:
            return
        self._checked_in_place = True
        for old, new in zip(node.outputs, replacements, strict=True):
            try:
                got = evaluation[new]
            except MISFITS as error:
                raise _changed(rule, math.inf, node.name) from error
            error_size = _error([got], [evaluation[old]])
            if error_size > self._tolerance and not (
                isinstance(node.op, _QUANTIZING) and _are_ties(got, evaluation[old])
            ):
                raise _changed(rule, error_size, node.name)

    def applied(self, rule: Pass, node: str | None) -> None:
        if self._evaluation is None:
            if rule.preserves_values:
                self._front[rule.id] = rule
        elif self._checked_in_place:
            self._checked_in_place, self._last = False, rule
        elif rule.preserves_values:
            self._compare(self._evaluation.inputs, self._expected, rule, node)
        else:
            self.intended_change(rule, self._evaluation)

    def stage_finished(self, phase: str, stage: str, graph: Any) -> None:
        # Rounding differences add up, so each whole-graph pass is compared with the graph just before it.
        if self._evaluation is not None and self._last is not None:
            self._restart(Evaluation(graph, self._evaluation.inputs))

    def intended_change(self, rule: Pass, evaluation: Evaluation) -> None:
        """Called after a pass whose purpose is to change what the model computes."""
        self._restart(self._start(evaluation.graph))

    def _restart(self, evaluation: Evaluation) -> None:
        self._evaluation, self._expected, self._last = evaluation, evaluation.outputs(), None

    def _compare(self, inputs: Sequence[Array], expected: Values, rule: Pass, node: str | None) -> None:
        assert self._evaluation is not None
        try:
            self._restart(Evaluation(self._evaluation.graph, inputs))
        except MISFITS as error:
            raise _changed(rule, math.inf, node) from error
        if (error_size := _error(self._expected, expected)) > self._tolerance:
            raise _changed(rule, error_size, node)

    def _check_front(self, rule: Pass) -> None:
        """A source graph cannot be evaluated, so the model is built again without the pass, if it can be."""
        assert self._evaluation is not None
        options = self._context.options
        context = Context(dataclasses.replace(options, disable_passes=(*options.disable_passes, rule.id)), quiet=True)
        try:
            conversion = Conversion(context)
            graph = conversion.lower(conversion.read())
        except MoError:
            return
        if _names(graph) == _names(self._evaluation.graph):
            error = _error(self._expected, Evaluation(graph, self._evaluation.inputs).outputs())
            if error > self._tolerance:
                raise _changed(rule, error, None)


def _names(graph: Graph) -> list[str]:
    return [node.name for node in (*graph.parameters, *graph.results)]
