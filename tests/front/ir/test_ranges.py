"""Range and StridedSlice in IR, against OpenVINO. Its folding and its kernel count a Range in different ways."""

import numpy as np
import openvino as ov
import openvino.opset13 as opset
import pytest

import mo
from tests.support import assert_close, run, run_openvino


def agree(results, parameters, feed, folder):
    path = folder / "source.xml"
    ov.save_model(ov.Model(results, parameters), path, compress_to_fp16=False)
    want = run_openvino(path, feed)
    for target in ("ir", "onnx"):
        assert_close(run(mo.convert_model(path, target=target), feed), want)


@pytest.mark.parametrize("at_run_time", [False, True])
@pytest.mark.parametrize("output_type", ["i32", "i64", "f32"])
def test_float_bounds(output_type, at_run_time, tmp_path):
    listed = [(0, 4.5, 1), (0.5, 4.2, 1), (0.7, 6.9, 1.5), (5.5, -2.2, -1.5)]
    if output_type == "f32":
        listed += [(0, 1.2, 0.1), (0, 0.3, 0.1), (1, -1.1, -0.3)]
    starts, stops, steps = np.float32(listed).T
    parameters = [opset.parameter([], np.float32) for _ in stops]
    ends = parameters if at_run_time else map(opset.constant, stops)
    bounds = zip(map(opset.constant, starts), ends, map(opset.constant, steps), strict=True)
    agree([opset.range(*three, output_type) for three in bounds], parameters, list(stops), tmp_path)


def test_the_begin_mask_applies_to_a_single_index(tmp_path):
    x = opset.parameter([4, 3], np.float32)
    rows = [opset.strided_slice(x, [2], [3], [1], [mask], [0], shrink_axis_mask=[1]) for mask in (0, 1)]
    agree(rows, [x], [np.arange(12, dtype=np.float32).reshape(4, 3)], tmp_path)
