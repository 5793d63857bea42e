"""The trials of one verification with the source's answers, against which any number of written models are held."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mo import ops
from mo.errors import OptionError, first_few
from mo.graph.types import Array
from mo.options.flags import Options
from mo.verify import feeds, values
from mo.verify.calls import successive_inputs
from mo.verify.inputs import Chooser, unreached
from mo.verify.judge import Judge, Trial
from mo.verify.processes import Call
from mo.verify.reference import Reference
from mo.verify.results import Comparison
from mo.verify.written import Written, interpreter_of, run_written

_SIZES = 2
_JITTER = 0.02
_SATURATES = "mo:saturates"


class Outcome(NamedTuple):
    """How a written model did. Each list has an entry for each trial."""

    runtime: str
    got: list[dict[str, Array]]
    plain: list[list[Comparison]]
    optimized: list[list[Comparison]]
    # Why it did not run.
    problem: str = ""
    # The optimized runs differ, but do not count, since this processor's kernels for bytes saturate.
    saturates: bool = False

    def passed(self, margin: float = 1) -> bool:
        items = [item for trial in (*self.plain, *self.optimized) for item in trial]
        return not self.problem and all(item.error <= margin * item.tolerance for item in items)


class Examination:
    """`written` only tells the interface: which inputs became state, and their names."""

    def __init__(self, options: Options, folder: Path, written: Written, progress: Callable[[str], None]) -> None:
        self.options = options
        self.folder = folder
        self.progress = progress
        self.reference = reference = Reference(options, folder, written.context.carried)
        own, tolerance = interpreter_of(reference.target), options.verify_tolerance
        if own and own.tolerance and tolerance is None:
            tolerance = own.tolerance(options)
        self.judge = Judge(reference.graph, options, tolerance, reference.as_written)
        self.trials: list[Trial] = []
        self.title = ""
        self.unproved: list[str] = []
        self.is_recorded = False
        self._interface = written
        self._has_calls = bool(reference.carried or reference.graph.assigns)
        progress("verifying: choosing inputs")
        if options.verify_data:
            self._add_given(options.verify_data)
        else:
            self._add_chosen(seed=0)
        self._note_limits()

    def _add_given(self, path: Path) -> None:
        graph, reference, exposed = self._interface.graph, self.reference, self._interface.carried
        names = [node.public_name for node in reference.graph.parameters]
        parameters = [node for node in graph.parameters if node.public_name in names]
        fed, recorded = feeds.load_data(path, parameters, [x for x in graph.results if x.name not in exposed.values()])
        batch = next((len(x) for x in fed.values() if x.ndim), 1)
        for port in reference.graph.inputs:
            # What became state starts as zeros, or empty.
            sizes = [
                dim if isinstance(dim, int) else batch * (not axis) for axis, dim in enumerate(port.type.dims or ())
            ]
            fed.setdefault(port.node.public_name, np.zeros(sizes, port.dtype))
        trial = reference.trial_fed([fed[name] for name in names])
        if recorded:
            trial.want, self.title, self.is_recorded = recorded, f"the outputs recorded in {path.name}", True
            self.trials.append(trial)
        else:
            self._answer([trial])

    def _chooser(self, seed: int) -> Chooser:
        fixed = self.reference.settled_draws()
        if self.options.transform and self.options.transform.low_latency:
            # A first state that is an input gives way to zeros.
            ignored = [
                x.node.name
                for x in self._interface.graph.inputs
                if all(isinstance(node.op, ops.ShapeOf) for node in x.readers)
            ]
            fixed |= {port: values.filled(0) for port in self.reference.graph.inputs if port.node.name in ignored}
        return Chooser(self.reference.graph, fixed, seed)

    def _add_chosen(self, seed: int) -> None:
        reference, chooser = self.reference, self._chooser(seed)
        if self._has_calls:
            calls = successive_inputs(reference.graph, chooser, reference.carried)
            self._answer([reference.trial(inputs, continues=at > 0) for at, inputs in enumerate(calls)])
            return
        sized = [chooser.inputs(shapes) for shapes in chooser.shapes]
        first = [*sized[:_SIZES], *chooser.for_other_branches(sized[:_SIZES])]
        self._answer([reference.trial(inputs) for inputs in (*first, *sized[_SIZES:])], enough=len(first))

    def add_fresh(self, seed: int) -> None:
        """Inputs that no search has seen. Given ones are moved a little, since others would be less real."""
        if not self.options.verify_data:
            self._add_chosen(seed)
            return
        rng, inputs = np.random.default_rng(seed), self.trials[0].inputs
        moved = [
            x + _JITTER * x.std() * rng.normal(size=x.shape) if x.dtype.kind == "f" and x.size > 4 else x
            for x in inputs
        ]
        self._answer([self.reference.trial(moved)], is_optional=True)

    def add_faint(self) -> None:
        """Inputs near the middle of the usual ones, for a model that those saturate."""
        inputs = self.trials[0].inputs
        faint = [x.mean() + (x - x.mean()) / 100 if x.dtype.kind == "f" and x.size > 4 else x for x in inputs]
        if not (self.options.verify_data or self._has_calls) and any(
            a is not b for a, b in zip(faint, inputs, strict=True)
        ):
            self._answer([self.reference.trial(faint)], is_optional=True)

    def _answer(self, trials: Sequence[Trial], enough: int | None = None, *, is_optional: bool = False) -> None:
        """Adds those of the trials that the source runs."""
        reference = self.reference
        self.progress(f"verifying: running the source on {reference.title}")
        runs = reference.run_framework(trials, reference.outputs, enough)
        title, doubt = f"the source on {runs.title}", None
        if not runs.values:
            why = f"{runs.title} could not run the source" if runs.title else f"{reference.title} is not at hand"
            if self.options.verify_python and not runs.title and not reference.noise.nodes:
                raise OptionError(
                    f"--verify_python: '{self.options.verify_python}' lacks {reference.title}: {runs.problem}"
                )
            doubt = f"that the source was read rightly, since {why} ({runs.problem})."
            runs = reference.run_own(trials, reference.outputs, enough)
            title = str(runs.title)
            if not runs.values and not is_optional:
                raise OptionError(
                    f"--verify has nothing to compare with: {why}, and {title} failed ({runs.problem}). "
                    "Give inputs that the model accepts, and perhaps its outputs, with --verify_data."
                )
        if not self.title:
            self.title = title
            self.unproved += [doubt] if doubt else []
        for at, found in runs.values.items():
            if trials[at].continues and at - 1 not in runs.values:
                break
            wanted = reference.outputs_among(found).items()
            trials[at].want = {name: x for name, x in wanted if name not in reference.carried.values()}
            self.trials.append(trials[at])

    def _note_limits(self) -> None:
        graph, trials, noise = self.reference.graph, self.trials, self.reference.noise.nodes
        sizes = {tuple(x.shape for x in trial.inputs) for trial in trials}
        if len(sizes) < _SIZES and not self.is_recorded and any(x.type.static_shape is None for x in graph.inputs):
            self.unproved.append("other sizes of the dynamic axes than these.")
        if not self._has_calls and (missed := list(unreached(graph, [trial.inputs for trial in trials]).values())):
            self.unproved.append(f"{first_few(missed, 3)}, which these inputs never ran.")
        if noise:
            self.unproved.append(f"the random numbers of '{noise[0]}', which were replaced alike on both sides.")
        has_state = self._interface.graph.assigns or self._interface.context.exposed
        if has_state and not any(trial.continues for trial in trials):
            self.unproved.append("what the state does in later calls.")

    def calls(self, written: Written, trials: Sequence[Trial], *, optimized: bool = False) -> list[Call]:
        names = [node.public_name for node in self.reference.graph.parameters]
        return [Call(written.feed(dict(zip(names, x.fed, strict=True))), x.continues, optimized) for x in trials]

    def hold(self, written: Written, *, also_optimized: bool = True) -> Outcome:
        """Runs a written model on all trials."""
        count, names = len(self.trials), self.trials[0].want.keys()
        calls = self.calls(written, self.trials)
        calls += [call._replace(optimized=True) for call in calls if also_optimized]
        runs = run_written(self.reference.target, written, calls)
        got = [runs.values.get(at, {}) for at in range(len(calls))]
        if any(not found.keys() >= names for found in got[:count]):
            return Outcome(str(runs.title), [], [], [], runs.problem or "an output is missing")
        if runs.problem:
            return Outcome(str(runs.title), [], [], [], f"with its default optimizations, {runs.problem}")
        self.progress("verifying: comparing")
        plain = [self.judge.compare(*pair) for pair in zip(self.trials, got, strict=False)]
        again = zip(self.trials, got[count:], strict=False)
        optimized = [self.judge.compare(trial, found) for trial, found in again if found]
        if any(_SATURATES in found for found in got) and not all(item.passed for x in optimized for item in x):
            return Outcome(str(runs.title), got[:count], plain, [], saturates=True)
        return Outcome(str(runs.title), got[:count], plain, optimized)

    def with_options(self, **changes: object) -> Options:
        return dataclasses.replace(self.options, **changes)  # type: ignore[arg-type]
