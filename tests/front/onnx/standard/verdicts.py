"""Converts ONNX's cases, runs them on a target's runtime, and says how each one went."""

import copy
import re
from typing import NamedTuple

import numpy as np
import openvino as ov

from mo.api import describe
from mo.back.destinations import InMemory
from mo.errors import MoError
from mo.options.flags import Options
from mo.pipeline import Conversion
from mo.rewrite.context import Context
from tests.front.onnx.standard.cases import Case
from tests.support import run_files, run_openvino

PASSED, REFUSED, UNRUNNABLE, WRONG = "passed", "refused", "unrunnable", "wrong"
# Beside the case's relative error, this share of an output's largest value is allowed. By bytes of the source's type.
_ROUNDING = {2: 2e-3, 4: 1e-5, 8: 1e-5}
# One huge value in an output must not excuse errors in the others.
_LARGEST_SIZE = 100
_core = ov.Core()
_first_conversions = {}


class Verdict(NamedTuple):
    kind: str
    detail: str = ""


class _Written(NamedTuple):
    case: Case
    files: dict
    feed: list


def judge(cases, target):
    """A verdict for each case, by name."""
    verdicts, written = {}, []
    for case in cases:
        try:
            written.append(_convert(case, target))
        except MoError as error:
            verdicts[case.name] = Verdict(REFUSED, str(error))
    passed = _passed_together(written) if target == "ir" and len(written) > 1 else set()
    for item in written:
        verdicts[item.case.name] = Verdict(PASSED) if item.case.name in passed else _run_alone(item)
    return verdicts


def _conversion(case, target, **options):
    """Finding the passes and extractors takes as long as converting a case, so the cases share what is found."""
    options |= {"framework": "onnx", "input_model": case.model, "target": target, "compress_to_fp16": False}
    context = Context(Options(**options), quiet=True)
    if target not in _first_conversions:
        _first_conversions[target] = Conversion(context)
    conversion = copy.copy(_first_conversions[target])
    context.registry = conversion.registry
    conversion.context, conversion.emitters = context, _first_conversions[target].emitters
    return conversion


def _convert(case, target, **options):
    conversion = _conversion(case, target, **options)
    graph = conversion.run()
    conversion.write(graph, destination := InMemory("model"))
    # Types that NumPy lacks are fed in the wider type that the written model takes.
    feed = [np.asarray(x).astype(info.dtype) for x, info in zip(case.inputs, describe(graph.parameters), strict=True)]
    return _Written(case, {name: file.getvalue() for name, file in destination.files.items()}, feed)


def _computation(item):
    """Equal for two cases that differ only in their names, as an op and its function body often do once converted."""
    text = re.sub(rb' names?="[^"]*"', b"", item.files["model.xml"])
    return text, item.files["model.bin"], *((x.shape, x.tobytes()) for x in item.feed)


def _passed_together(written):
    """OpenVINO takes 20 ms to compile even one layer, so the cases first run side by side in one model."""
    distinct = {_computation(item): item for item in written}
    try:
        models = [_core.read_model(item.files["model.xml"], item.files["model.bin"]) for item in distinct.values()]
        results = [result for model in models for result in model.get_results()]
        parameters = [parameter for model in models for parameter in model.get_parameters()]
        feed = [x for item in distinct.values() for x in item.feed]
        outputs = iter(run_openvino(ov.Model(results, parameters), feed))
    except RuntimeError:
        return set()
    shares = {key: [next(outputs) for _ in model.outputs] for key, model in zip(distinct, models, strict=True)}
    return {item.case.name for item in written if not _difference(shares[_computation(item)], item.case)}


def _run_alone(item):
    try:
        got = run_files(item.files, item.feed)
    except Exception as error:
        return Verdict(UNRUNNABLE, str(error).strip())
    difference = _difference(got, item.case)
    return Verdict(WRONG, difference) if difference else Verdict(PASSED)


def _difference(outputs, case):
    if len(outputs) != len(case.outputs):
        return f"{len(outputs)} outputs, not {len(case.outputs)}"
    for position, (got, want) in enumerate(zip(outputs, map(np.asarray, case.outputs), strict=True)):
        is_widened = want.dtype.type.__module__ != "numpy"
        if got.shape != want.shape or (got.dtype != want.dtype and not is_widened):
            return f"output {position} is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
        off = ~_agree(got, want, case.rtol)
        if off.any():
            return f"output {position} has {got[off][:4]} for {want[off][:4]} ({off.sum()} of {off.size} differ)"
    return None


def _agree(got, want, rtol):
    if got.dtype.kind != "f":
        return np.asarray(got == want.astype(got.dtype))
    rounding = _ROUNDING.get(want.dtype.itemsize, 0)
    if want.dtype.name == "bfloat16":
        # The expected values are rounded to 8 bits after each op, and ours are float32.
        rounding = 2**-6
    got, want = got.astype(np.float64), want.astype(np.float64)
    size = min(_LARGEST_SIZE, np.abs(want[np.isfinite(want)]).max(initial=0))
    return np.asarray(np.isclose(got, want, max(rtol, rounding), rounding * size, equal_nan=True))
