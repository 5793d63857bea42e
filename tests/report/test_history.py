"""Where each written node came from, and what is said of passes, checks and repairs."""

from pathlib import Path

import numpy as np
import pytest

from tests.command import noise
from tests.report.pages import (
    FIXTURES,
    MOBILENET,
    NESTED,
    NESTED_WEIGHTS,
    PREPROCESSED,
    ROUNDED,
    ROUNDED_WEIGHTS,
    boxes_of,
    facts,
    source_names,
)


def listed_passes(data):
    return [id for stage in data["stages"] for id, _ in stage["passes"]]


def test_a_fusion_links_both_ways(mo):
    text = "(float[1,3,6,6] x) => (float[1,4,4,4] y) { [convolve] c = Conv(x, w) [scale] y = Mul(c, k) }"
    mo.on(text, "--report r.html", w=noise(4, 3, 3, 3), k=noise(4, 1, 1))
    data = facts()
    before, after = data["sides"]
    assert [source_names(data, box) for box in after["boxes"]] == [["x"], ["convolve", "scale"], ["y"]]
    assert listed_passes(data) == after["boxes"][1]["passes"] == ["FoldScaleIntoProducer"]
    assert [box["name"] for box in before["boxes"] if box["passes"]] == ["convolve", "scale"]


def test_a_pass_is_listed_if_leaving_it_out_changes_the_file(mo):
    def written(flags):
        return mo(f"--input_shape [1,65,48,3] {flags} -m", MOBILENET).files[0].read_bytes()

    whole = written("--report r.html")
    listed = listed_passes(facts())
    for id in ("SinkTransposes", "FoldScaleIntoProducer", "LoopToRecurrent", "MergeCommonSubexpressions"):
        assert (id in listed) == (written(f"--disable_passes {id}") != whole)


def test_the_mean_and_the_scale_are_traced(mo):
    mo(f"{PREPROCESSED} --report r.html -m", MOBILENET)
    data = facts()
    traced = {flag: box for box in data["sides"][1]["boxes"] if box["op"] != "Transpose" for flag in box["flags"]}
    assert (traced["mean"]["op"], traced["mean"]["inputs"][1]["values"]) == ("Add", "[-123, -117, -104]")
    assert traced["scale"]["op"] == "Convolution"
    assert source_names(data, traced["scale"]) == ["Conv2D", "FusedBatchNorm"]
    assert all(box["sources"] or box["flags"] for box in data["sides"][1]["boxes"])


def test_a_written_name_that_is_another_source_nodes_does_not_mislead(mo):
    """Softsign takes several nodes, which are written as b, b_1 and so on."""
    text = "(float[2] x) => (float[2] y) { [b] t = Softsign(x) [b_1] y = Sin(t) }"
    mo.on(text, "--target onnx --report r.html")
    data = facts()
    named = {box["name"]: box for box in data["sides"][1]["boxes"]}
    assert source_names(data, boxes_of(data["sides"][1], "Sin")[0]) == ["b_1"]
    assert source_names(data, named["b_1"]) == ["b"]


@pytest.mark.parametrize("target", ["ir", "onnx"])
def test_nodes_in_bodies_are_traced(mo, target):
    mo.on(NESTED, f"--target {target} --report r.html", **NESTED_WEIGHTS)
    data = facts()
    for op, name in (("Loop", "repeat"), ("If", "choose"), ("Sin", "wave"), ("Add", "shift")):
        assert source_names(data, boxes_of(data["sides"][1], op)[0]) == [name]


def test_a_loop_that_became_a_layer_is_its_source(mo):
    mo("--report r.html -m", FIXTURES / "tflite/gru_while/model.tflite")
    before, after = facts()["sides"]
    (layer,) = boxes_of(after, "GRUSequence")
    assert {"WHILE", "FULLY_CONNECTED", "TANH"} <= {before["boxes"][at]["op"] for at in layer["sources"]}
    assert "LoopToRecurrent" in layer["passes"]


def test_recorded_outputs_and_layers_name_their_references(mo):
    x = noise(4, 64)
    np.savez("wrong.npz", x=x, y=x)
    assert mo.on(ROUNDED, "--verify_data wrong.npz --report r.html", **ROUNDED_WEIGHTS).status == 3
    found = facts()["verification"]
    assert found["reference"] == "the outputs recorded in wrong.npz"
    assert found["layers_reference"].startswith("the source on ONNX Runtime")


def test_a_repair_is_at_its_node(mo):
    Path("record.json").write_text('{"version": 1, "exact": ["rounded"]}')
    mo.on(ROUNDED, "--repairs record.json --report r.html", **ROUNDED_WEIGHTS)
    data = facts()
    ((at, line),) = data["repairs"]["boxes"]
    after = data["sides"][1]
    assert (after["boxes"][at]["op"], [line]) == ("MatMul", data["repairs"]["lines"])
    assert "f16" not in dict(after["weightTypes"])
