"""One verification: holds the written model against the source, and says what that proves."""

from __future__ import annotations

import dataclasses
import functools
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from mo.errors import VerificationError, first_few
from mo.options.flags import Options
from mo.verify.diagnosis import Diagnosis, Finding
from mo.verify.examination import Examination, Outcome
from mo.verify.judge import VAGUE, Trial
from mo.verify.layers import Layers
from mo.verify.measures import says_little
from mo.verify.results import Comparison, Verification
from mo.verify.written import READ_BACK, UNWRITTEN, Written, custom_ops, run_written, write_variant

# Inner tensors are judged without the room that twins give, so only a plain fault counts.
_INNER_ROOM, _INNER_FLOOR = 10, 1e-2


@contextmanager
def workplace() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="mo-verify-") as name, np.errstate(all="ignore"):
        yield Path(name)


def verify(
    options: Options, write: Callable[[Path], Written], progress: Callable[[str], None], *, by_layer: bool = False
) -> Verification:
    """`write` gives the written model, for which it may use a folder."""
    with workplace() as folder:
        if options.compress_weights:
            # The room that rounded weights need would hide other faults, so those are looked for without them.
            exact = dataclasses.replace(options, compress_weights=None)
            if not (found := verify(exact, functools.partial(write_variant, exact, keeps_noise=True), progress)).passed:
                return dataclasses.replace(found, written=f"Even without --compress_weights, {found.written}")
        written = write(folder)
        return Session(Examination(options, folder, written, progress), written).verification(by_layer=by_layer)


class Session:
    def __init__(self, examination: Examination, written: Written) -> None:
        self._examination = examination
        self._name = written.path.name
        self._custom_ops = custom_ops(written.graph)
        self._weak = self._weak_outputs()
        if self._weak:
            examination.add_faint()
        examination.progress("verifying: running the written model")
        self.outcome = self._run(written)
        self.finding: Finding | None = None

    def _run(self, written: Written) -> Outcome:
        examination = self._examination
        if examination.reference.noise.nodes:
            # The file itself gives other numbers each time, but it must run.
            runs = run_written(
                examination.reference.target, written, examination.calls(written, examination.trials[:1])
            )
            if not runs.values:
                return Outcome(str(runs.title), [], [], [], runs.problem)
            written = write_variant(examination.options, examination.folder)
        outcome = examination.hold(written)
        if not outcome.problem and not outcome.passed() and self._add_own_spread():
            return examination.hold(written)
        return outcome

    def _add_own_spread(self) -> bool:
        """Whether the source differs from itself when its framework optimizes it. That then counts as rounding."""
        examination, reference = self._examination, self._examination.reference
        if examination.is_recorded or not reference.format.optimizes:
            return False
        differs = False
        for at, values in reference.run_framework(examination.trials, reference.outputs, optimized=True).values.items():
            trial, other = examination.trials[at], reference.outputs_among(values)
            if not all(item.passed for item in examination.judge.compare(trial, other, strictly=True)):
                examination.judge.add_spread(trial, other)
                differs = True
        return differs

    def _weak_outputs(self) -> dict[str, str]:
        trials = self._examination.trials
        found = {name: says_little([trial.want[name] for trial in trials]) for name in trials[0].want}
        return {name: why for name, why in found.items() if why}

    @functools.cached_property
    def _worst(self) -> Trial:
        """The first trial that fails, or else the first."""
        fails = (at for at, items in enumerate(self.outcome.plain) if not all(item.passed for item in items))
        return self._examination.trials[next(fails, 0)]

    @functools.cached_property
    def _layers(self) -> Layers:
        return Layers(self._examination, self._examination.trials[0] if self._worst.continues else self._worst)

    def verification(self, *, by_layer: bool = False) -> Verification:
        """The verdict, with the table of inner tensors if that is asked for or explains a mismatch."""
        if self.verdict.passed and not by_layer:
            return self.verdict
        layers = self._layers
        return dataclasses.replace(self.verdict, layers=tuple(layers.compared), layers_reference=layers.title)

    @functools.cached_property
    def verdict(self) -> Verification:
        """It also sets `finding`."""
        examination, outcome = self._examination, self.outcome
        if outcome.problem:
            raise VerificationError(f"{outcome.runtime} cannot run '{self._name}': {outcome.problem}")
        outputs, optimized = (
            tuple(item for trial in side for item in trial) for side in (outcome.plain, outcome.optimized)
        )
        layers = self._layers
        result = Verification(f"{self._name} on {outcome.runtime}", examination.title, outputs, optimized=optimized)
        if result.passed and self._weak and not examination.is_recorded:
            result = dataclasses.replace(result, inner=self._decisive(layers))
        result = dataclasses.replace(result, unproved=tuple(self._doubts(result)))
        inner = next((item.name for item in result.inner if not item.passed), None)
        diagnosis = Diagnosis(examination, layers, inner)
        if inner or not all(item.passed for item in outputs):
            self.finding = Finding("runtime") if self._worst.continues else diagnosis.find()
        elif not result.passed:
            self.finding = Finding("optimizations")
        elif not examination.judge.is_quantized and any(self._is_unstable(item) for item in outputs):
            self.finding = diagnosis.faulty_pass(diagnosis.strays)
        if self.finding is None:
            return result
        first = next((item.name for item in (*outputs, *optimized) if not item.passed), None)
        cause, culprit, tensor, _ = self.finding
        return dataclasses.replace(result, cause=cause, culprit=culprit, first_difference=tensor or first)

    def _decisive(self, layers: Layers) -> tuple[Comparison, ...]:
        judge, ports = self._examination.judge, self._examination.reference.inner_tensors()
        tolerance = max(_INNER_ROOM * judge.tolerance, _INNER_FLOOR)
        return tuple(
            item._replace(tolerance=tolerance)
            for item in layers.compared
            if item.name in layers.kept and ports[item.name].type.is_float
            if ports[item.name].node not in judge.behind_detectors and layers.is_steady(item, tolerance)
        )

    def _is_unstable(self, item: Comparison) -> bool:
        return item.passed and item.error > self._examination.judge.tolerance

    def _doubts(self, result: Verification) -> Iterator[str]:
        yield from self._examination.unproved
        still = self._weak_outputs()
        advice = "" if self._examination.options.verify_data else " Give real inputs with --verify_data."
        for name, why in still.items():
            inside = f", though {len(result.inner)} inner tensor(s) were compared" if result.inner else ""
            yield f"the values of '{name}', which is {why} here{inside}.{advice}"
        yield from _vague(result, self._examination.judge.tolerance, self._examination.judge.is_quantized, still)
        if self.outcome.saturates:
            yield (
                "the runtime's integer kernels. They give other results here, but this processor has no VNNI, so that "
                "its sums of bytes saturate. On such processors, set LP_TRANSFORMS_MODE to NO."
            )
        if self.outcome.runtime == UNWRITTEN:
            kinds = ", ".join(self._custom_ops)
            yield f"the written file, since the runtime lacks {kinds}. Name its library with --verify_library."
        if self.outcome.runtime == READ_BACK:
            yield "that a runtime loads the file and computes the same, since none is installed."


def _vague(result: Verification, usual: float, is_quantized: bool, weak: Collection[str]) -> Iterator[str]:
    widest: dict[str, Comparison] = {}
    for item in sorted((*result.outputs, *result.optimized), key=lambda item: item.tolerance):
        widest[item.name] = item
    passed = [item for name, item in widest.items() if name not in weak and item.passed]
    unstable = [
        x for x in passed if x.tolerance > usual and (x.error > usual or x.tolerance > VAGUE) and not is_quantized
    ]
    coarse = [x for x in passed if x.tolerance > VAGUE and x not in unstable]
    reasons = (
        "The model is ill-conditioned there: the source itself moves that far when it is rounded differently.",
        "The rounding of its weights or values needs that much room.",
    )
    for items, reason in zip((unstable, coarse), reasons, strict=True):
        if items:
            names = first_few([f"'{item.name}'" for item in items], 1)
            yield f"{names} to better than {max(item.tolerance for item in items):.1e}. {reason}"
