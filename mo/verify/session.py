"""One verification: chooses the inputs and the reference, runs both sides, and says what that proves."""

from __future__ import annotations

import dataclasses
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mo.back.destinations import write_files
from mo.back.targets import Destination
from mo.errors import OptionError, VerificationError
from mo.graph.graph import Graph
from mo.graph.types import Array
from mo.options.flags import Options
from mo.verify import feeds
from mo.verify.diagnosis import Diagnosis
from mo.verify.measures import Measure
from mo.verify.reference import Reference
from mo.verify.results import Verification
from mo.verify.written import READ_BACK, interpreter_of, run_written

_SIZES = 2


class _Expectation(NamedTuple):
    title: str
    # (inputs, outputs) as the written model takes and gives them.
    trials: list[tuple[list[Array], list[Array]]]
    unproved: list[str]


def verify(
    options: Options,
    graph: Graph,
    write: Callable[[Destination], None],
    files: Sequence[Path] = (),
    *,
    by_layer: bool = False,
) -> Verification:
    """`graph` is the optimized graph, and `files` what `write` has made of it, if it has been called."""
    with tempfile.TemporaryDirectory(prefix="mo-verify-") as name:
        folder = Path(name)
        path = (files or write_files(folder, options.stem, write))[0]
        reference = Reference(options, folder)
        expected = _expect(reference, graph)
        runs = run_written(reference.target, path, graph, [fed for fed, _ in expected.trials])
        names = [node.name for node in graph.results]
        if len(runs.values) < len(expected.trials) or any(values.keys() < {*names} for values in runs.values.values()):
            raise VerificationError(f"{runs.title} cannot run '{path.name}': {runs.problem or 'an output is missing'}")
        measure = _measure(reference)
        found = [
            measure.outputs(
                [runs.values[at][name] for name in names], want, feeds.source_inputs(fed, reference.context)
            )
            for at, (fed, want) in enumerate(expected.trials)
        ]
        unproved = [*expected.unproved, *_weak_outputs(names, [want for _, want in expected.trials])]
        if runs.title == READ_BACK:
            unproved.append("that a runtime loads the file and computes the same, since none is installed.")
        outputs = tuple(item for trial in found for item in trial)
        result = Verification(f"{path.name} on {runs.title}", expected.title, outputs, tuple(unproved))
        if result.passed and not by_layer:
            return result
        worst = next((at for at, trial in enumerate(found) if not all(item.passed for item in trial)), 0)
        diagnosis = Diagnosis(reference, folder, *expected.trials[worst])
        result = dataclasses.replace(result, layers=tuple(diagnosis.layers(measure)))
        if result.passed:
            return result
        cause, culprit, tensor = diagnosis.find(measure, result.layers)
        first_output = next(item.name for item in outputs if not item.passed)
        return dataclasses.replace(result, cause=cause, culprit=culprit, first_difference=tensor or first_output)


def _measure(reference: Reference) -> Measure:
    options, own = reference.options, interpreter_of(reference.target)
    tolerance = options.verify_tolerance
    if own and own.tolerance and tolerance is None:
        tolerance = own.tolerance(options)
    return Measure(reference.graph, fp16=options.fp16, given=tolerance)


def _expect(reference: Reference, graph: Graph) -> _Expectation:
    options, context = reference.options, reference.context
    if options.verify_data:
        fed, recorded = feeds.load_data(options.verify_data, graph)
        if recorded is not None:
            return _Expectation(f"the outputs recorded in {options.verify_data.name}", [(fed, recorded)], [])
    candidates = [fed] if options.verify_data else list(feeds.generated(graph, context))
    inputs = [feeds.source_inputs(candidate, context) for candidate in candidates]
    runs, unproved = reference.run_framework(inputs, reference.outputs, _SIZES), []
    title = f"the source on {runs.title}"
    if not runs.values:
        why = f"{runs.title} could not run the source" if runs.title else f"{reference.title} is not at hand"
        if options.verify_python and not runs.title:
            raise OptionError(f"--verify_python: '{options.verify_python}' lacks {reference.title}: {runs.problem}")
        unproved.append(f"that the source was read rightly, since {why} ({runs.problem}).")
        runs = reference.run_own(inputs, reference.outputs, _SIZES)
        title = str(runs.title)
        if not runs.values:
            raise OptionError(
                f"--verify has nothing to compare with: {why}, and {title} failed ({runs.problem}). "
                "Give inputs that the model accepts, and perhaps its outputs, with --verify_data."
            )
    if len(runs.values) < _SIZES and any(port.type.static_shape is None for port in graph.inputs):
        unproved.append("other sizes of the dynamic axes than these.")
    trials = [
        (candidates[at], feeds.written_outputs([values[name] for name in reference.outputs], context))
        for at, values in runs.values.items()
    ]
    return _Expectation(title, trials, unproved)


def _weak_outputs(names: Sequence[str], trials: Sequence[Sequence[Array]]) -> Iterator[str]:
    for name, arrays in zip(names, zip(*trials, strict=True), strict=True):
        if not any(np.any(np.isfinite(array) & (array != 0)) for array in arrays):
            yield f"the values of '{name}', which is empty, zero or NaN here. Give real inputs with --verify_data."
