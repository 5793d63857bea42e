"""ONNX's operator tests on both targets. Those that do not pass are in exceptions.toml."""

import fnmatch
import os
import re
import tomllib
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.front.onnx.standard.cases import cases_by_op
from tests.front.onnx.standard.verdicts import PASSED, REFUSED, judge

KNOWN = tomllib.loads(Path(__file__).with_name("exceptions.toml").read_text(encoding="utf-8"))
IS_SETTLED_RELEASE = onnx.__version__.startswith(f"{KNOWN['onnx']}.")
TARGETS = ["ir", "onnx"]
ISA = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper()


def has_tensor_operands(case):
    are_tensors = all(isinstance(value, np.ndarray | np.generic) for value in case.inputs)
    return are_tensors and len(case.inputs) > 1 and "_expanded" not in case.name


def pytest_generate_tests(metafunc):
    """Each test takes one of these lists of cases."""
    found = cases_by_op(getattr(metafunc.config, "cache", None))
    groups = {
        "cases": found,
        "cases_with_operands": {op: list(filter(has_tensor_operands, cases)) for op, cases in found.items()},
        "every_case": {"all": [case for cases in found.values() for case in cases]},
    }
    (argument,) = groups.keys() & metafunc.fixturenames
    metafunc.parametrize(argument, [pytest.param(cases, id=name) for name, cases in groups[argument].items() if cases])


def listed(case, target):
    for entry in KNOWN["exception"]:
        is_named = any(fnmatch.fnmatchcase(case.name, pattern) for pattern in entry["cases"])
        if is_named and target in entry.get("targets", TARGETS) and entry.get("isa", ISA) == ISA:
            return entry
    return None


def fits(verdict, entry):
    return verdict.kind == entry["outcome"] and re.search(entry.get("says", ""), verdict.detail)


def is_new_and_refused(case, verdict):
    """A later release may bring ops that mo lacks, or more cases of a known limit. Other numbers are never excused."""
    if IS_SETTLED_RELEASE or verdict.kind != REFUSED:
        return False
    return case.opset > KNOWN["opset"] or any(fits(verdict, entry) for entry in KNOWN["exception"])


def assert_none(faults):
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


@pytest.mark.parametrize("target", TARGETS)
def test_op(cases, target):
    verdicts, faults = judge(cases, target), []
    for case in cases:
        verdict, entry = verdicts[case.name], listed(case, target)
        if entry and verdict.kind == PASSED:
            faults.append(f"{case.name} passes: take it off exceptions.toml")
        elif entry and not fits(verdict, entry):
            faults.append(f"{case.name} is {verdict.kind}, but not as exceptions.toml says: {verdict.detail}")
        elif not entry and verdict.kind != PASSED and not is_new_and_refused(case, verdict):
            faults.append(f"{case.name} is {verdict.kind}: {verdict.detail}")
    assert_none(faults)


def test_op_with_constant_operands(cases_with_operands):
    """Extractors take other paths for known operands. One target shows that, and ONNX Runtime is the quicker."""
    cases = [case.with_constant_operands() for case in cases_with_operands]
    verdicts, faults = judge(cases, "onnx"), []
    for case in cases:
        verdict, entry = verdicts[case.name], listed(case, "onnx")
        # A constant may lift a limit, or meet it at another place.
        is_known = entry and verdict.kind == entry["outcome"]
        if verdict.kind != PASSED and not is_known and not is_new_and_refused(case, verdict):
            faults.append(f"{case.name} is {verdict.kind}: {verdict.detail}")
    assert_none(faults)


def test_every_exception_names_a_case(every_case):
    names = [case.name for case in every_case]
    patterns = [pattern for entry in KNOWN["exception"] for pattern in entry["cases"]]
    unused = [pattern for pattern in patterns if not fnmatch.filter(names, pattern)]
    # Another release may lack some of them, but not most.
    assert len(unused) <= (0 if IS_SETTLED_RELEASE else len(patterns) // 2), unused
