"""The graph after, held against the written file as its own library reads it."""

from collections import Counter

import numpy as np
import onnx
import pytest

from mo import convert_model
from tests.command import noise, onnx_model
from tests.report.pages import (
    FIXTURES,
    MOBILENET,
    NESTED,
    NESTED_WEIGHTS,
    PREPROCESSED,
    boxes_of,
    facts,
    stored_weights,
)

LSTM = FIXTURES / "onnx/lstm_stacked_bidirectional/model.onnx"


def onnx_nodes(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from onnx_nodes(attribute.g)


def test_ir_layers_are_those_that_openvino_reads(mo):
    outcome = mo(f"{PREPROCESSED} --report r.html -m", MOBILENET)
    after = facts()["sides"][1]
    layers = {layer.get_friendly_name(): layer for layer in outcome.model.get_ordered_ops()}
    kinds = Counter(layer.get_type_name().lower() for layer in layers.values())
    assert {op.lower(): count for op, count in after["counts"]} == {
        kind: count for kind, count in kinds.items() if kind not in ("parameter", "result", "constant")
    }
    for box in after["boxes"]:
        shapes = [str(port.get_partial_shape()) for port in layers[box["name"]].outputs()]
        assert box["role"] == "output" or [tensor["shape"] for tensor in box["outputs"]] == shapes
    assert stored_weights(boxes_of(after, "GroupConvolution")[0]) == ["f16[8,1,1,3,3]"]
    assert not boxes_of(after, "Convert")
    assert after["totals"]["weights"] == outcome.files[1].stat().st_size
    assert after["files"] == [[file.name, file.stat().st_size] for file in outcome.files]


def test_onnx_nodes_are_those_that_onnx_reads(mo):
    graph = onnx.load(mo("--target onnx --compress_to_fp16 --report r.html -m", LSTM).files[0]).graph
    after = facts()["sides"][1]
    assert dict(after["counts"]) == Counter(node.op_type for node in graph.node)
    arrays = [onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer]
    assert after["totals"]["parameters"] == sum(array.size for array in arrays)
    assert dict(after["weightTypes"])["float16"] == sum(x.nbytes for x in arrays if x.dtype == np.float16) > 0
    assert dict(boxes_of(after, "LSTM")[0]["attributes"])["direction"] == "bidirectional"
    assert all(tensor["dtype"] and tensor["shape"] for box in after["boxes"] for tensor in box["outputs"])


def test_bodies_are_counted_labelled_and_typed(mo):
    written = mo.on(NESTED, "--target onnx --report r.html", **NESTED_WEIGHTS).files[0]
    for side, path in zip(facts()["sides"], ("m.onnx", written), strict=True):
        assert dict(side["counts"]) == Counter(node.op_type for node in onnx_nodes(onnx.load(path).graph))
        (loop,), (branch,), (wave,) = (boxes_of(side, op) for op in ("Loop", "If", "Sin"))
        assert (dict(loop["bodies"])["body"], dict(branch["bodies"])["then_branch"]) == (branch["graph"], wave["graph"])
        assert wave["outputs"][0]["shape"] == "[2,3]"


def test_the_branches_of_tensorflow_have_their_own_labels(mo):
    assert mo("--report r.html --saved_model_dir", FIXTURES / "tf/saved_model_signature_if/saved_model").status == 0
    before = facts()["sides"][0]
    bodies = dict(boxes_of(before, "If")[0]["bodies"])
    for label, word in (("then", "_true_"), ("else", "_false_")):
        assert all(word in box["name"] for box in boxes_of(before, "Output") if box["graph"] == bodies[label])


def test_another_target_says_that_it_shows_the_core_graph(mo):
    text = "(float[1,3,6,6] x) => (float[1,4,4,4] y) { y = Conv(x, w) }"
    assert mo.on(text, "--target seedot --report r.html", w=noise(4, 3, 3, 3)).status == 0
    after = facts()["sides"][1]
    assert after["isCoreGraph"]
    assert after["totals"]["flops"] == 2 * 64 * 27


def test_a_model_in_memory(tmp_path):
    model = convert_model(onnx_model("(float[2] x) => (float[2] y) { y = Neg(x) }"), target="onnx")
    before, after = facts(model.report(tmp_path / "r.html"))["sides"]
    assert (before["files"], after["counts"]) == ([], [["Neg", 1]])


@pytest.mark.parametrize("target", ["ir", "onnx"])
class TestFlops:
    def flops(self):
        return [side["totals"]["flops"] for side in facts()["sides"]]

    def test_convolution(self, mo, target):
        text = "(float[1,3,6,6] x) => (float[1,4,4,4] y) { c = Conv(x, w, b) y = Mul(c, k) }"
        mo.on(text, f"--target {target} --report r.html", w=noise(4, 3, 3, 3), b=noise(4), k=noise(4, 1, 1))
        assert self.flops() == [2 * 64 * 27 + 64 + 64, 2 * 64 * 27 + 64]

    def test_recurrent_layer(self, mo, target):
        text = "(float[6,2,4] x) => (float[6,1,2,7] y) { y = GRU<hidden_size=7>(x, w, r) }"
        mo.on(text, f"--target {target} --report r.html", w=noise(1, 21, 4), r=noise(1, 21, 7))
        assert self.flops() == [2 * 6 * 2 * 21 * (4 + 7)] * 2

    def test_each_round_of_a_loop_takes_its_dearer_branch(self, mo, target):
        mo.on(NESTED, f"--target {target} --report r.html", **NESTED_WEIGHTS)
        assert self.flops() == [5 * (2 * 6 * 3 + 6)] * 2
