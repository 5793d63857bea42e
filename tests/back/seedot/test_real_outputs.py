"""Against what Athos's cleartext target printed for programs that the first release wrote."""

import re

import numpy as np
import pytest

import mo
from mo import seedot
from mo.back.seedot.manifest import Manifest
from mo.back.seedot.sigmoid import sigmoid
from mo.errors import UnsupportedError
from tests.support import FIXTURES

ROOT = FIXTURES / "athos"
NAMES = sorted(path.parent.name for path in ROOT.glob("*/real_output.txt"))
WRONG_ON_ATHOS = ["sigmoid_scale14", "sigmoid_scale15", "swish_cnn_scale15"]
WORST_ERRORS = re.findall(r"scale (\d+) worst (\S+) .* at (\S+);", (ROOT / "sigmoid_by_scale.txt").read_text())


def inputs_of(name):
    with np.load(ROOT / name / "io.npz") as arrays:
        return [arrays[key] for key in sorted(arrays) if key.startswith("in_")]


def assert_gives_what_athos_printed(program, name):
    printed = seedot.decode(ROOT / name, (ROOT / name / "real_output.txt").read_text())
    for got, want in zip(seedot.run(program, inputs_of(name)).outputs, printed, strict=True):
        np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("name", NAMES)
def test_the_interpreter_gives_the_same_integers(name):
    assert seedot.encode(ROOT / name, inputs_of(name)).split() == (ROOT / name / "client.inp").read_text().split()
    assert_gives_what_athos_printed(ROOT / name, name)


@pytest.mark.parametrize("name", [name for name in NAMES if name not in WRONG_ON_ATHOS])
def test_todays_program_gives_the_same_integers(name, tmp_path):
    program = mo.convert_model(ROOT / name / "model.onnx", target="seedot").save(tmp_path)[0]
    assert_gives_what_athos_printed(program, name)


@pytest.mark.parametrize("name", WRONG_ON_ATHOS)
def test_what_athos_got_wrong_is_refused_and_the_advice_works(name, tmp_path):
    model, scale = ROOT / name / "model.onnx", Manifest.read(ROOT / name).format.scale
    with pytest.raises(UnsupportedError, match=r"Node .*sigmoid.*--seedot_scale 13 or 16"):
        mo.convert_model(model, target="seedot", seedot_scale=scale).save(tmp_path)
    assert mo.convert_model(model, target="seedot", seedot_scale=16).verify().outputs[0].error < 1e-3


@pytest.mark.parametrize(("scale", "error", "position"), WORST_ERRORS)
def test_the_sigmoid_errs_as_athos_does_at_each_scale(scale, error, position):
    one = 2 ** int(scale)
    x = np.append(np.arange(-256, 257) / 16, float(position))
    x = x[np.abs(x) * one < 2**31]
    errors = np.abs(sigmoid((x * one).astype(np.int64), int(scale)) / one - 1 / (1 + np.exp(-x)))
    assert f"{errors.max():.3g}" == f"{errors[-1]:.3g}" == error
