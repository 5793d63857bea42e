"""Each recorded fixture, on each target's runtime, against the outputs of the real framework."""

import numpy as np
import pytest

from mo.cli import main
from tests.support import FIXTURES, assert_close, load_case, names_of, run_onnxruntime, run_openvino

FOLDERS = sorted(path.parent for path in FIXTURES.glob("*/*/case.json"))


def detections(array):
    """The rows of a detection list in a fixed order, without the padding, which each runtime spells its own way."""
    rows = np.asarray(array, np.float64).reshape(-1, array.shape[-1] if array.ndim > 1 else 1)
    if rows.shape[1] == 7:
        rows = rows[np.cumsum(rows[:, 0] == -1) == 0]
    if rows.shape[1] == 6:
        rows = rows[rows[:, 0] != -1]
    return rows[~((rows == 0).all(1) | (rows == -1).all(1))]


def assert_same_detections(got, want, tolerance):
    got, want = detections(got), detections(want)
    assert got.shape == want.shape
    if len(want):
        distances = np.abs(got[:, None] - want).max(2)
        assert_close([got[distances.argmin(0)], got], [want, want[distances.argmin(1)]], tolerance)


def position(name, names):
    return next(at for at, known in enumerate(names) if known & {name, f"{name}:0", name.removesuffix(":0")})


@pytest.mark.parametrize("target", ["ir", "onnx"])
@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def test_fixture_gives_the_recorded_outputs(folder, target, tmp_path, monkeypatch):
    case, inputs, outputs = load_case(folder)
    monkeypatch.chdir(folder)
    where = ["--output_dir", str(tmp_path), "--model_name", "m"]
    fp16 = target == "ir" and case.get("fp16", False)
    status = main([*case["args"], *where, "--target", target, f"--compress_to_fp16={fp16}"])
    assert status == (1 if target in case.get("refused", ()) else 0)
    if status:
        return
    path, run = (tmp_path / "m.xml", run_openvino) if target == "ir" else (tmp_path / "m.onnx", run_onnxruntime)
    input_names, output_names = names_of(path)
    feed = {position(name, input_names): x for name, x in zip(case["inputs"], inputs, strict=True)}
    results = run(path, [feed[at] for at in range(len(input_names))])
    for name, want in zip(case["outputs"], outputs, strict=True):
        got = results[position(name, output_names)]
        if case.get("compare") == "rows":
            assert_same_detections(got, want, case["tol"])
        else:
            assert_close([got], [want], max(case["tol"], 1e-2) if fp16 else case["tol"])
