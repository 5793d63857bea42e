"""The released flags, exit statuses, last lines and JSON summary."""

import json
import shutil

import pytest

from mo.cli.parser import parse_arguments
from mo.options.flags import FLAGS
from mo.registry import Registry
from mo.rewrite.configs import shipped_configs
from tests.released import surface
from tests.released.commands import ENDING, EXAMPLES, WRITING, WRITTEN, success_lines
from tests.released.recorded import RELEASED


@pytest.fixture
def demo(mo, tmp_path):
    """The command line, beside the demo model."""
    shutil.copytree(EXAMPLES / "demo", tmp_path, dirs_exist_ok=True)
    return mo


@pytest.mark.parametrize("name", RELEASED["flags"])
def test_flag_keeps_its_spellings_and_its_default(name):
    released, current = RELEASED["flags"][name], surface.flags()[name]
    assert current["is_switch"] == released["is_switch"]
    # A flag that was only refused had no default on record.
    assert (current["default"] or "None") == (released["default"] or "None")
    # Plugins are loaded before the other flags are read.
    value = str(EXAMPLES / "merge_matmuls.py") if name == "extensions" else "1"
    for spelling in (f"--{name}", *released["aliases"]):
        assert list(parse_arguments([spelling] if released["is_switch"] else [spelling, value])[0]) == [name]


def test_flags_with_a_default_are_options_in_python():
    assert {name for name, flag in RELEASED["flags"].items() if flag["default"]} <= {*FLAGS, *Registry().flags}


def test_shipped_configs_stay():
    assert set(RELEASED["configs"]) <= shipped_configs().keys()


@pytest.mark.parametrize("name", RELEASED["exit_statuses"])
def test_exit_status(demo, name):
    shutil.copytree(WRITTEN / "onnx", "onnx")
    assert demo(ENDING[name]).status == RELEASED["exit_statuses"][name]


@pytest.mark.parametrize("name", RELEASED["success_lines"])
def test_last_lines(demo, name, tmp_path):
    outcome = demo(WRITING[name])
    assert success_lines(outcome.out, tmp_path) == RELEASED["success_lines"][name]
    assert {path.name for path in outcome.files} == {path.name for path in (WRITTEN / name).iterdir()}


@pytest.mark.parametrize(("name", "has_halves"), [("ir", True), ("ir_fp32", False)])
def test_ir_weights_are_fp16_by_default(demo, name, has_halves):
    assert ('element_type="f16"' in demo(WRITING[name]).files[0].read_text(encoding="utf-8")) == has_halves


def holds(current, released):
    """Whether `current` says all that `released` does."""
    if isinstance(released, dict):
        return all(key in current and holds(current[key], value) for key, value in released.items())
    if isinstance(released, list):
        return len(current) == len(released) and all(map(holds, current, released))
    return current == released


def test_summary_says_what_the_released_one_did(demo, tmp_path):
    (file,) = demo(WRITING["onnx"]).files
    current, released = (json.loads((folder / "summary.json").read_bytes()) for folder in (tmp_path, WRITTEN))
    assert set(RELEASED["summary_keys"]) <= surface.key_paths(current)
    # These name versions and folders, are prose, or depend on the processor.
    del released["mo"], released["files"], released["verification"]["written"], released["verification"]["reference"]
    del released["verification"]["outputs"][0]["error"]
    assert holds(current, released), current
    assert current["files"] == [str(file)]
    assert 0 <= current["verification"]["outputs"][0]["error"] < 1e-5
