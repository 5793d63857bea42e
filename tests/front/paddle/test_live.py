"""Against the real Paddle. MO_PADDLE2_PYTHON and MO_PADDLE3_PYTHON name a Python that has each release."""

import os
import shutil
import subprocess

import cv2
import numpy as np
import pytest

from benchmarks.paddle_models import ocr
from tests import test_fixtures
from tests.front.paddle.test_files import INNER
from tests.support import FIXTURES, assert_close

pytestmark = pytest.mark.slow
PREDICT = """
import numpy, paddle.inference
config = paddle.inference.Config("inference.pdmodel", "inference.pdiparams")
config.switch_ir_optim(False)
predictor = paddle.inference.create_predictor(config)
predictor.get_input_handle("x").copy_from_cpu(numpy.load("x.npy"))
predictor.run()
numpy.save("y.npy", predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu())
"""


@pytest.fixture(params=[2, 3])
def release(request):
    return request.param


@pytest.fixture
def python(release):
    return os.environ.get(f"MO_PADDLE{release}_PYTHON") or pytest.skip(f"MO_PADDLE{release}_PYTHON is not set")


def assert_verified(outcome):
    assert outcome.status == 0, outcome.err
    assert "matches the source on PaddlePaddle" in outcome.out


def test_sweeps_and_architectures(python, tmp_path, monkeypatch):
    subprocess.run([python, "-B", FIXTURES / "generators/make_paddle.py", tmp_path / "paddle", "--all"], check=True)
    folders, failures = sorted((tmp_path / "paddle").iterdir()), []
    assert folders
    for folder in folders:
        for target in ("ir", "onnx"):
            try:
                test_fixtures.test_fixture_gives_the_recorded_outputs(folder, target, tmp_path, monkeypatch)
            except AssertionError as error:
                failures.append(f"{folder.name} as {target}: {error!s:.100}")
    assert failures == []
    shutil.rmtree(tmp_path / "paddle")


def test_verify_whole_and_cut(mo, python, release):
    fixture = "network" if release == 2 else "network_pir"
    before, after = INNER[fixture]
    for flags in ("", f"--input {before}[1,4,2,2] --output {after}"):
        assert_verified(mo(f"{flags} --verify --verify_python", python, "-m", FIXTURES / "paddle" / fixture))


@pytest.mark.parametrize(
    ("name", "size"), [("detector", (320, 480)), ("recognizer", (48, 320)), ("classifier", (48, 192))]
)
def test_paddle_ocr(mo, python, tmp_path, name, size):
    # In noise the detector finds nothing, and its map is then all rounding.
    image = cv2.putText(np.full((*size, 3), 255, np.uint8), "Paddle 42", (8, 34), cv2.FONT_HERSHEY_SIMPLEX, 1, 0, 2)
    np.save("x.npy", x := np.ascontiguousarray(image.transpose(2, 0, 1)[None] / 127.5 - 1, np.float32))
    model = ocr(name, tmp_path)
    subprocess.run([python, "-c", PREDICT], check=True)
    for target in ("ir", "onnx"):
        converted = mo(f"--target {target} --compress_to_fp16=False -m", model)
        assert_close(converted.run(x), [np.load("y.npy")], 1e-4)
