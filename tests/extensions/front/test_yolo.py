import json
from pathlib import Path

import numpy as np
import pytest

from tests.command import noise
from tests.support import FIXTURES, assert_close, load_case


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def region(x, regions, softmax):
    """Darknet's: the centre and the objectness are squashed, the size is not, and the classes are either."""
    x = x.reshape(len(x), regions, -1, *x.shape[2:])
    classes = np.exp(x[:, :, 5:]) / np.exp(x[:, :, 5:]).sum(2, keepdims=True) if softmax else sigmoid(x[:, :, 5:])
    return np.concatenate([sigmoid(x[:, :, :2]), x[:, :, 2:4], sigmoid(x[:, :, 4:5]), classes], 2)


@pytest.mark.parametrize(
    "path", ["/opt/intel/extensions/front/tf/yolo_v2_voc.json", r"C:\mo\front\tf\YOLO_v2_voc.json"]
)
def test_yolo_v2_is_found_by_its_old_name(mo, path):
    x = noise(1, 2, 3, 125)
    outcome = mo.on("(float[1,2,3,125] x) => (float[1,2,3,125] y) { y = Neg(x) }", "--transformations_config", path)
    assert 'type="RegionYolo"' in outcome.files[0].read_text()
    assert_close(outcome.run(x), [region(-x.transpose(0, 3, 1, 2), 5, True).reshape(1, -1)])


def test_yolo_v3_replaces_the_decoding(mo):
    text = """(float[1,14,2,3] x) => (float[1,14,2,3] y) {
        a = Neg(x)  b = Abs(x)  [first] c = Odd(a)  [second] d = Odd(b)  y = Add(c, d) }"""
    attributes = {"classes": 2, "num": 4, "masks": [[2, 3], [0, 1]], "entry_points": ["first", "second"]}
    Path("c.json").write_text(json.dumps([{"id": "TFYOLOV3", "custom_attributes": attributes}]))
    x = noise(1, 14, 2, 3)
    want = [region(head, 2, False).reshape(x.shape) for head in (-x, abs(x))]
    assert_close(mo.on(text, "--transformations_config c.json").run(x), want)
    mo.on(text, "--transformations_config yolo_v3.json").assert_refused("detector/yolo-v3/Reshape")


def test_a_config_for_another_number_of_classes_is_refused(mo):
    text = "(float[1,2,3,125] x) => (float[1,2,3,125] y) { y = Neg(x) }"
    mo.on(text, "--transformations_config yolo_v2.json").assert_refused("RegionYolo")


@pytest.mark.parametrize(
    ("fixture", "position", "channel_axis"),
    [
        ("caffe/fork_flownet_accum", 0, 1),
        ("cntk/with_loss", 1, 1),
        ("ir/v11_quantized_fp16", 0, 1),
        ("mxnet/pooling_v1", 0, 1),
        ("onnx/fold_grouped_deconv", 0, 1),
        ("tf/depthwise_multiplier", 0, 3),
        ("tflite/flags_reverse_mean_scale", 0, 3),
    ],
)
def test_a_model_of_any_format_can_end_in_a_region(mo, tmp_path, monkeypatch, fixture, position, channel_axis):
    """With two coordinates and no softmax, every channel is squashed."""
    case, inputs, outputs = load_case(FIXTURES / fixture)
    recorded = np.moveaxis(outputs[position], channel_axis, 1)
    attributes = {"coords": 2, "classes": recorded.shape[1] - 3, "num": 1, "do_softmax": False}
    (config := tmp_path / "c.json").write_text(json.dumps([{"id": "TFYOLO", "custom_attributes": attributes}]))
    monkeypatch.chdir(FIXTURES / fixture)
    flags = ["--output", case["outputs"][position], "--transformations_config", config, "--output_dir", tmp_path]
    arguments = case["args"][: case["args"].index("--output")] if "--output" in case["args"] else case["args"]
    outcome = mo("--compress_to_fp16=False", *arguments, *flags)
    assert_close(outcome.run(*inputs), [sigmoid(recorded)], max(case["tol"], 1e-4))


def test_channels_that_could_lie_on_either_axis_are_refused(mo):
    text = "(float[1,125,3,125] x) => (float[1,125,3,125] y) { y = Neg(x) }"
    mo.on(text, "--transformations_config yolo_v2_voc.json").assert_refused("either of two axes")


def test_the_flat_vector_of_yolo_v1_is_left_as_it_is(mo):
    x = noise(1, 1470)
    outcome = mo.on(
        "(float[1,1470] x) => (float[1,1470] y) { y = Neg(x) }", "--transformations_config yolo_v1_tiny.json"
    )
    assert "nothing for RegionYolo to do" in outcome.out + outcome.err
    assert_close(outcome.run(x), [-x])


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ({"entry_points": []}, "`entry_points` must list"),
        ({"entry_points": "y_node"}, "`entry_points` must list"),
        ({"entry_points": ["y_node"], "masks": [[0], [1]]}, "one list for each"),
    ],
)
def test_entry_points_that_do_not_fit_are_refused(mo, attributes, words):
    Path("c.json").write_text(
        json.dumps([{"id": "TFYOLOV3", "custom_attributes": {"classes": 2, "num": 2} | attributes}])
    )
    text = "(float[1,7,2,3] x) => (float[1,7,2,3] y) { y = Neg(x) }"
    mo.on(text, "--transformations_config c.json").assert_refused(words)
