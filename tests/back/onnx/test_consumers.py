"""Each recorded case, on optimized ONNX Runtime and on OpenCV, against the outputs of the real framework.

ONNX_CONSUMER_CASES lists folders of cases, separated as in PATH, to run in place of the fixtures.
"""

import json
import os
from pathlib import Path

import cv2
import onnx
import pytest

from mo.cli import main
from tests.back.onnx.consumers import consumers_of, run_opencv, run_optimized, run_precise
from tests.support import FIXTURES, assert_close, load_case
from tests.test_fixtures import assert_same_detections, position


def cases_under(root):
    paths = sorted(Path(root).resolve().rglob("case.json"))
    assert paths, f"{root} holds no cases"
    return [path.parent for path in paths if "onnx" in json.loads(path.read_bytes()).get("targets", ["onnx"])]


# OpenCV 5.1 raises an error on a negative score threshold, and on a scatter with more indices than data.
REJECTED_BY_OPENCV = {FIXTURES / "pytorch/vision", FIXTURES / "pytorch/windows"}
ROOTS = os.environ.get("ONNX_CONSUMER_CASES", str(FIXTURES)).split(os.pathsep)
FOLDERS = [folder for root in ROOTS for folder in cases_under(root)]


@pytest.mark.repeated
@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def test_consumers_give_the_recorded_outputs(folder, tmp_path, monkeypatch, record_property):
    case, inputs, outputs = load_case(folder)
    monkeypatch.chdir(folder)
    where = ["--output_dir", str(tmp_path), "--model_name", "m"]
    status = main([*case["args"], *where, "--target", "onnx", "--compress_to_fp16=False"])
    assert status == 0 or (status == 1 and case.get("may_refuse"))
    if status:
        return
    model = onnx.load(tmp_path / "m.onnx")
    input_names, output_names = ([{item.name} for item in side] for side in (model.graph.input, model.graph.output))
    feed = {
        model.graph.input[position(name, input_names)].name: x for name, x in zip(case["inputs"], inputs, strict=True)
    }
    for run in consumers_of(model):
        record_property("consumer", run.__name__)
        if run is run_precise:
            # Without the setting the numbers depend on the processor, but the model must run.
            assert len(run_optimized(model, feed)) == len(output_names)
        if run is run_opencv and folder in REJECTED_BY_OPENCV:
            with pytest.raises(cv2.error):
                run(model, feed)
            continue
        results = run(model, feed)
        for name, want in zip(case["outputs"], outputs, strict=True):
            got = results[position(name, output_names)]
            if case.get("compare") == "rows":
                assert_same_detections(got, want, case["tol"])
            else:
                assert_close([got], [want], case["tol"])
