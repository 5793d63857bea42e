"""The graph before, and the summary of the options."""

import re

import pytest

from tests.report.pages import FIXTURES, MOBILENET, PREPROCESSED, boxes_of, facts, stored_weights


def source_of(mo, case):
    assert mo("--report r.html -m", FIXTURES / case / "model.tflite").status == 0
    return facts()["sides"][0]


def test_the_decoding_of_weights_is_folded_into_their_reader(mo):
    before = source_of(mo, "tflite/fp16_weights")
    assert dict(before["counts"])["DEQUANTIZE"]
    assert not boxes_of(before, "DEQUANTIZE")
    convolution = boxes_of(before, "CONV_2D")[0]
    assert stored_weights(convolution)[0].startswith("float16[")
    assert dict(convolution["attributes"])["padding"] in ("SAME", "VALID")


def test_a_quantized_op_has_the_integers_of_its_file(mo):
    before = source_of(mo, "tflite/int8_per_channel")
    assert not [op for op, _ in before["counts"] if op.startswith("tflite.")]
    (result,) = boxes_of(before, "CONV_2D")[0]["outputs"]
    assert result["dtype"] == "int8"
    assert "zero point" in result["note"]


@pytest.mark.parametrize("case", ["tflite/gru_while", "tflite/int8_per_channel", "tflite/detection_postprocess"])
def test_no_attribute_is_a_repr_and_each_tensor_has_a_shape(mo, case):
    for box in source_of(mo, case)["boxes"]:
        assert not re.search(r"[<(']|True|False|None", " ".join(text for _, text in box["attributes"]))
        assert all(tensor["shape"] for tensor in (*box["inputs"], *box["outputs"]))


def test_an_element_type_has_its_name(mo):
    mo.on("(float[2] x) => (int32[2] y) { y = Cast<to=6>(x) }", "--target onnx --report r.html")
    assert [boxes_of(side, "Cast")[0]["attributes"] for side in facts()["sides"]] == [[["to", "int32"]]] * 2


def test_options_are_spelled_as_flags_without_folders(mo, tmp_path):
    (plugin := tmp_path / "plugin.py").write_text("")
    text = "(float[n,2,2,3] x) => (float[n,2,2,3] y) { inner = Relu(x) y = Neg(inner) }"
    flags = "--input x[1..4,2,2,3] --output inner --layout x(nhwc->nchw) -ms x[1,2,3] --report r.html --extensions"
    assert mo.on(text, flags, plugin).status == 0
    assert {item["flag"]: item["value"] for item in facts()["settings"]} == {
        "--input": "x[1..4,2,2,3]",
        "--output": "inner",
        "--layout": "x(NHWC->NCHW)",
        "--mean_values": "x[1, 2, 3]",
        "--compress_to_fp16": "",
        "--extensions": "plugin.py",
    }


def test_a_node_is_in_the_block_of_its_scope(mo):
    layers = " ".join(f'["net/layer{i // 5}/op{i}"] t{i + 1} = Sin(t{i})' for i in range(15))
    mo.on(f"(float[2] t0) => (float[2] t15) {{ {layers} }}", "--report r.html")
    for side in facts()["sides"]:
        scopes = [side["blocks"][box["block"]]["scope"] for box in boxes_of(side, "Sin")]
        assert scopes == [f"net/layer{i // 5}" for i in range(15)]


def test_a_scope_that_is_left_and_entered_again_is_two_blocks(mo):
    layers = " ".join(f'["{"aba"[i // 4]}/op{i}"] t{i + 1} = Sin(t{i})' for i in range(12))
    mo.on(f"(float[2] t0) => (float[2] t12) {{ {layers} }}", "--report r.html")
    assert sorted((x["scope"], x["size"]) for x in facts()["sides"][0]["blocks"]) == [("a", 4), ("a", 4), ("b", 4)]


def test_weights_are_told_apart_from_the_file(mo):
    mo(f"{PREPROCESSED} --report r.html -m", MOBILENET)
    before = facts()["sides"][0]
    assert before["files"] == [["frozen.pb", MOBILENET.stat().st_size]]
    assert before["totals"]["weights"] == 4 * before["totals"]["parameters"] < MOBILENET.stat().st_size
