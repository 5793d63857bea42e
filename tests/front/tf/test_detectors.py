"""Exports of the Object Detection API and of keras-retinanet, against the outputs that TensorFlow recorded."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openvino as ov
import pytest

from tests.command import DEMO
from tests.front.tf.live import agree, normal
from tests.support import FIXTURES, assert_close, compiled, names_of

CONFIG = "--tensorflow_object_detection_api_pipeline_config pipeline.config"
SHAPE = "--input_shape [1,48,64,3]"
INFO = np.float32([[48, 64, 1]])
LISTS = "detection_boxes,detection_scores,detection_classes,num_detections"


def unpack(name):
    """Into the current folder. Gives the flags that name the model, and TensorFlow's arrays for two images."""
    with zipfile.ZipFile(FIXTURES / "detectors" / f"{name}.zip") as archive:
        archive.extractall()
    with np.load("tensorflow.npz") as arrays:
        recorded = dict(arrays)
    model = "saved_model" if name.startswith("tf2") else "frozen_inference_graph.pb"
    return f"-m {model} -o out --compress_to_fp16=False", recorded


def rows_of(recorded, images=(0,)):
    rows = [
        [number, recorded["detection_classes"][image, at], recorded["detection_scores"][image, at], x1, y1, x2, y2]
        for number, image in enumerate(images)
        for at, (y1, x1, y2, x2) in enumerate(recorded["detection_boxes"][image])
        if at < recorded["num_detections"][image]
    ]
    return filled(rows, len(images) * recorded["detection_scores"].shape[1])


def filled(rows, size):
    return np.array([*rows, [-1, 0, 0, 0, 0, 0, 0], *[[0] * 7] * size])[None, None, :size]


def kinds_of(outcome):
    return [op.get_type_name() for op in outcome.model.get_ops()]


def assert_own_outputs(outcome, recorded, images=slice(1)):
    results = outcome.run(recorded["images"][images])
    assert len(results) >= 4
    for names, got in zip(names_of(outcome.files[0])[1], results, strict=True):
        (key,) = {name.removesuffix(":0") for name in names} & recorded.keys()
        assert_close([got], [recorded[key][images]], 1e-4)


def edit_config(old, new):
    text = Path("pipeline.config").read_text()
    assert old in text
    Path("pipeline.config").write_text(text.replace(old, new))


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("2018_ssd", "ir"),
        ("2018_faster_rcnn", "onnx"),
        ("2019_static_ssd", "onnx"),
        ("2019_rfcn", "onnx"),
        ("tf1_sparse_ssd", "ir"),
        ("tf1_soft_ssd", "onnx"),
        ("tf1_combined_ssd", "onnx"),
        ("tf2_padded_ssd", "ir"),
        ("tf2_faster_rcnn", "onnx"),
    ],
)
def test_the_rows_are_tensorflows_detections(mo, name, target):
    model, recorded = unpack(name)
    outcome = mo(f"{model} {CONFIG} {SHAPE} --target {target}")
    assert_close(outcome.run(recorded["images"][:1], *[INFO] * ("ssd" not in name)), [rows_of(recorded)], 1e-4)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("2018_ssd", "onnx"),
        ("2019_static_ssd", "ir"),
        ("2019_static_faster_rcnn", "onnx"),
        ("tf1_ssd", "ir"),
        ("tf1_logits_ssd", "onnx"),
        ("tf1_agnostic_ssd", "ir"),
        ("tf2_padded_ssd", "onnx"),
    ],
)
def test_without_the_config_the_outputs_stay_and_have_fixed_shapes(mo, name, target):
    model, recorded = unpack(name)
    outcome = mo(f"{model} {SHAPE} --target {target}")
    assert_own_outputs(outcome, recorded)
    if target == "ir":
        assert all(output.partial_shape.is_static for output in outcome.model.outputs)
        assert not {"Loop", "If"} & set(kinds_of(outcome))
        # The second only looks for a higher threshold.
        assert kinds_of(outcome).count("NonMaxSuppression") <= 2


def test_an_open_batch_keeps_its_loop(mo):
    model, recorded = unpack("tf1_ssd")
    assert_own_outputs(mo(model), recorded, slice(2))


def test_a_batch_lists_all_images_before_the_end_mark(mo):
    model, recorded = unpack("tf1_sparse_ssd")
    assert 0 < recorded["num_detections"][0] < 30
    assert_close(mo(f"{model} {CONFIG} --batch 2").run(recorded["images"]), [rows_of(recorded, (0, 1))], 1e-4)


def test_an_old_ssd_script(mo):
    model, recorded = unpack("tf1_ssd")
    Path("pipeline.config").write_bytes(b"\xef\xbb\xbf" + Path("pipeline.config").read_bytes().replace(b"\n", b"\r\n"))
    old = "--transformations_config /gone/front/tf/ssd_v2_support.json --reverse_input_channels"
    outcome = mo(f"{model} {CONFIG} {old} --output detection_scores,detection_boxes,num_detections")
    written = outcome.model
    assert "no longer needed" in outcome.err
    assert (list(written.input().shape), written.input().element_type) == ([1, 48, 64, 3], ov.Type.u8)
    assert {"detection_boxes:0", "DetectionOutput"} <= written.output().names
    assert_close(outcome.run(recorded["images"][:1, :, :, ::-1].copy()), [rows_of(recorded)], 1e-4)
    # The loop over the images is gone, so a larger batch must not pass.
    with pytest.raises(RuntimeError):
        written.reshape([2, 48, 64, 3])
        compiled(written)([recorded["images"]])


def test_an_old_mask_rcnn_script(mo):
    model, recorded = unpack("tf1_mask_rcnn")
    steps = [
        {"id": "ObjectDetectionAPIPreprocessorReplacement", "instances": [".*Preprocessor/"]},
        {"id": "ObjectDetectionAPIProposalReplacement", "custom_attributes": {"clip_after_nms": True}},
    ]
    Path("own.json").write_text(json.dumps(steps))
    flags = f"--transformations_config own.json --input image_tensor --layout nhwc --output {LISTS}"
    outcome = mo(f"{model} {CONFIG} {SHAPE} {flags}")
    written = outcome.model
    assert list(written.input("image_info").shape) == [1, 3]
    shapes = [list(written.output(name).shape) for name in ("detection_output", "masks", "reshape_do_2d")]
    assert shapes == [[1, 1, 10, 7], [10, 2, 5, 5], [10, 7]]
    assert not {"Loop", "If"} & set(kinds_of(outcome))
    rows, masks, matrix = outcome.run(recorded["images"][:1], INFO)
    own_class = masks[np.arange(10), recorded["detection_classes"][0].astype(int) - 1]
    want = [rows_of(recorded), rows_of(recorded)[0, 0], recorded["detection_masks"][0]]
    assert_close([rows, matrix, own_class], want, 1e-4)


def test_a_kept_aspect_ratio_can_be_reshaped_from_square_to_wide(mo):
    model, recorded = unpack("tf2_padded_ssd")
    written = mo(f"{model} {CONFIG}").model
    assert list(written.input().shape) == [1, 64, 64, 3]
    # OpenVINO must be able to fold the resizer's arithmetic, or the whole network would have open sizes.
    layers = ov.Core().compile_model(written, "CPU").get_runtime_model().get_ops()
    convolutions = [layer for layer in layers if layer.get_rt_info()["layerType"].astype(str) == "Convolution"]
    assert {layer.output(0).partial_shape.is_static for layer in convolutions} == {True}
    written.reshape([1, 48, 64, 3])
    assert_close(compiled(written)([recorded["images"][:1]]), [rows_of(recorded)], 1e-4)


@pytest.mark.parametrize(
    ("name", "edits", "words"),
    [
        (
            "tf1_sparse_ssd",
            [
                ("num_classes: 3", "num_classes: 90"),
                ("height: 48", "height: 300"),
                ("iou_threshold: 0.5", "iou_threshold: 0.6"),
                ("max_total_detections: 30", "max_total_detections: 20"),
                ("SIGMOID", "SOFTMAX"),
                ("faster_rcnn_box_coder {", "faster_rcnn_box_coder { y_scale: 7"),
            ],
            [
                "num_classes is 90, but the graph has 3",
                "is 300x64, but the graph resizes to 48x64",
                "iou_threshold is 0.6, but the graph has 0.5",
                "max_total_detections is 20, but the graph has 30",
                "score_converter is SOFTMAX, but the graph has SIGMOID",
                "y_scale is 7",
            ],
        ),
        (
            "2018_faster_rcnn",
            [("max_proposals: 12", "max_proposals: 300"), ("min_dimension: 48", "min_dimension: 50")],
            ["first_stage_max_proposals is 300, but the graph has 12", "min_dimension is 50"],
        ),
        ("2018_faster_rcnn", [("faster_rcnn {", "ssd {")], ["the graph has two stages"]),
        ("tf1_combined_ssd", [("ssd {", "faster_rcnn {")], ["the graph has one stage"]),
        ("tf1_combined_ssd", [("fixed_shape", "keep_aspect_ratio")], ["resizes every image to 48x64"]),
        ("tf1_mask_rcnn", [("predict_instance_masks: true", "")], ["the graph has masks"]),
    ],
)
def test_a_config_of_another_graph_is_refused(mo, name, edits, words):
    model, _ = unpack(name)
    for edit in edits:
        edit_config(*edit)
    mo(f"{model} {CONFIG}").assert_refused("does not belong", *words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("model { ssd { num_classes: 3 } }", "no output 'detection_boxes'"),
        ("model { ssd { num_classes: 3 }", "line 1"),
        ("train_config {}", "describes no model"),
        ("model: 3", "model must be one block"),
        ("model { center_net {} }", "center_net"),
        ("model { ssd { num_classes: 'many' } }", "model.ssd.num_classes must be an integer"),
        ("model { ssd { num_classes: 1 image_resizer { fixed_shape_resizer { width: -1 } } } }", "width must be a pos"),
    ],
)
def test_bad_configs(mo, text, words):
    Path("pipeline.config").write_text(text)
    mo(f"{CONFIG} -m", DEMO).assert_refused(words)


def test_a_setting_in_the_json_file_is_refused(mo):
    model, _ = unpack("tf1_combined_ssd")
    step = {"id": "ObjectDetectionAPISSDPostprocessorReplacement", "custom_attributes": {"keep_top_k": 5}}
    Path("own.json").write_text(json.dumps([step]))
    mo(f"{model} {CONFIG} --transformations_config own.json").assert_refused("'keep_top_k'")


def test_retinanet(mo):
    model, recorded = unpack("retinanet")
    rows = [
        [0, label, score, *(box / [64, 48, 64, 48])]
        for box, score, label in zip(*(recorded[key][0] for key in ("boxes", "scores", "labels")), strict=True)
        if label >= 0
    ]
    outcome = mo(f"{model} {SHAPE} --transformations_config /gone/retinanet.json")
    assert list(outcome.model.output("DetectionOutput").shape) == [1, 1, 300, 7]
    assert_close(outcome.run(recorded["images"][:1].astype(np.float32)), [filled(rows, 300)], 1e-4)
    mo("--transformations_config retinanet.json -m", DEMO).assert_refused("boxes, scores and labels")


def test_other_models_do_not_import_the_detectors(tmp_path):
    script = "import sys, mo; mo.convert_model(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, DEMO], text=True)
    assert "mo.front.tf.reader" in modules
    assert "mo.front.tf.detectors" not in modules


@pytest.mark.frameworks
@pytest.mark.parametrize(
    ("name", "flags"),
    [("tf1_mask_rcnn", CONFIG), ("retinanet", f"{SHAPE} --transformations_config retinanet.json")],
)
def test_verification_asks_tensorflow(mo, tf, name, flags):
    model, _ = unpack(name)
    outcome = mo(f"{model} {flags} --verify")
    assert outcome.status == 0, outcome.err
    assert "matches the source on TensorFlow" in outcome.out


@pytest.mark.frameworks
@pytest.mark.parametrize(
    ("node", "value"),
    [
        ("non_max_suppression_with_scores_1/iou_threshold", 0.1),
        ("non_max_suppression_with_scores_2/score_threshold", 0.9),
        ("Minimum_1/x", 2),
        ("ClipToWindow/Greater/y", 0.05),
        ("GreaterEqual/y", 0.85),
    ],
)
def test_a_suppression_that_differs_from_the_apis_is_left_alone(mo, tf, node, value):
    model, recorded = unpack("tf1_ssd")
    path = Path("frozen_inference_graph.pb")
    graph = tf.compat.v1.GraphDef.FromString(path.read_bytes())
    (constant,) = [item for item in graph.node if item.name.endswith(f"/MultiClassNonMaxSuppression/{node}")]
    constant.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value))
    path.write_bytes(graph.SerializeToString())
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(graph, name="")
        want = session.run({name: f"{name}:0" for name in LISTS.split(",")}, {"image_tensor:0": recorded["images"]})
    outcome = mo(f"{model} {SHAPE} --output {LISTS}")
    assert kinds_of(outcome).count("NonMaxSuppression") == 3
    assert_own_outputs(outcome, recorded | want)


@pytest.mark.frameworks
def test_other_control_flow_beside_a_suppression_stays(tf):
    def model(image, boxes, scores):
        yield tf.image.non_max_suppression(boxes, scores, 3)
        yield tf.cond(
            scores[0] > 0, lambda: tf.image.resize(image, [3, 3]), lambda: tf.image.resize(image, [3, 3], "nearest")
        )
        items = tf.TensorArray(tf.float32, 1).unstack(image)
        twice = tf.while_loop(lambda at, _: at < 2, lambda at, x: (at + 1, x.write(0, x.read(0) * 3)), [0, items])
        yield twice[1].stack()

    written = agree(tf, model, normal(1, 4, 5, 2), normal(6, 4), normal(6))
    assert {"If", "Loop"} <= {op.get_type_name() for op in written.to_openvino().get_ops()}
