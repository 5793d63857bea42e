"""--repair makes the smallest change, and --repairs makes it again."""

import json
from pathlib import Path

import numpy as np
import pytest

import mo as package
from benchmarks.repairs import PLUGIN
from mo.back import half
from mo.graph.samples import sample_inputs
from mo.plugin import ops
from mo.testing import RandomBuilder, evaluate_graph, load_passes
from tests.command import noise
from tests.support import assert_close
from tests.verify.plants import SIGMOID_TO_TANH, summary

pytestmark = pytest.mark.usefixtures("quick")

CHAIN = """(float[2,8] x) => (float[2,8] y) {
    [one] a = Sigmoid(x)  c = Neg(a)  [bad] d = Sigmoid(c)  e = Neg(d)  [two] y = Sigmoid(e) }"""
BAD_KERNEL = """
@emitter("{}", ops.Sigmoid)
def sigmoid(w, op, x):
    kind = "Tanh" if w.node.name == "bad" else "Sigmoid"
    return Layer(kind, 1, [x]) if isinstance(w, IrWriter) else w.op(kind, x)
"""


def changes(found):
    return {kind: entries for kind, entries in found["repairs"].items() if entries and kind != "version"}


def written():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


def test_a_pass_is_left_out_at_one_node_and_the_record_gives_the_same_bytes(mo):
    assert changes(summary(mo, CHAIN, "--repair", SIGMOID_TO_TANH)) == {"skipped": [["Planted", "bad"]]}
    first = written()
    Path("s.json").rename("record.json")
    outcome = mo.on(CHAIN, "--repairs record.json --extensions fault.py")
    assert "[ REPAIR ] Left out the pass Planted at 'bad'." in outcome.out
    assert written() == first


@pytest.mark.parametrize("target", ["ir", "onnx"])
def test_an_op_that_the_runtime_miscomputes_is_spelled_out(mo, target):
    found = summary(mo, CHAIN, f"--repair --target {target}", BAD_KERNEL.format(target))
    assert changes(found) == {"spelled_out": [["bad", "Sigmoid"]]}


def test_a_faulty_fusion_gets_one_fence(tmp_path):
    id = "KeepSpatialScaleOutOfWeights"
    (path := tmp_path / "m.example").write_text(id)
    model = package.convert_model(path, extensions=PLUGIN, disable_passes=id, repair=True)
    assert [entry[1:] for entry in model.repairs["fences"]] == [["Convolution", 0]]


def test_only_the_harmed_weights_stay_exact(mo, monkeypatch):
    monkeypatch.setattr(half.Damage, "is_harmful", False)
    text = """(float[2,64] x) => (float[2,64] y) {
        [first] a = MatMul(x, u)  r = Abs(a)  [faint] c = MatMul(r, v)  s = Abs(c)  [last] y = MatMul(s, w) }"""
    weights = {"u": noise(64, 64), "v": noise(64, 64, seed=1) * 1e-7, "w": noise(64, 64, seed=2)}
    assert changes(summary(mo, text, "--repair", weights=weights)) == {"exact": ["faint"]}
    assert len(written()["m.bin"]) == 64 * 64 * (2 + 4 + 2)


def test_compression_hides_no_fault_and_is_mended_too(mo):
    text = """(float[2,64] x) => (float[2,64] y) {
        [first] a = MatMul(x, u)  [last] c = MatMul(a, v)  [bad] s = Sigmoid(c)  y = Add(c, s) }"""
    # The fault is then a tenth of the output: more than FP16 may lose, and less than int4 may.
    weights = {"u": noise(64, 64), "v": noise(64, 64, seed=1) / 16}
    found = summary(mo, text, "--verify --compress_weights int4", SIGMOID_TO_TANH, 3, weights)["verification"]
    assert found["culprit"] == "Planted"
    found = summary(mo, text, "--repair --compress_weights int4 --verify_tolerance 0.03", weights=weights)
    assert changes(found) == {"exact": ["first"]}


def test_a_right_model_is_not_changed_and_a_hopeless_one_fails(mo):
    assert "[ REPAIR ] Nothing was changed." in mo.on(CHAIN, "--repair").out
    fault = '@extractor("onnx", "Neg", replace=True)\ndef neg(b, node, x):\n    return x * -2'
    assert changes(summary(mo, CHAIN, "--repair", fault, status=3)) == {}


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ("{", "not JSON"),
        ({"mo": "1"}, "no record of repairs"),
        ({"version": 2}, "version 2"),
        ({"version": 1, "fences": [["bad", "Sigmoid"]]}, "'fences' is damaged"),
        ({"version": 1, "exact": ["gone"]}, "'gone', which this model lacks"),
        ({"version": 1, "skipped": [["Gone", "bad"]]}, "unknown pass"),
    ],
)
def test_a_record_that_does_not_fit(mo, record, words):
    Path("r.json").write_text(record if isinstance(record, str) else json.dumps(record), encoding="utf-8-sig")
    mo.on(CHAIN, "--repairs r.json").assert_refused("--repairs", words)


SPELLED = [
    *(
        lambda b, x, op=op: b.apply(op, x * 30)
        for op in (
            *(ops.Relu(), ops.Abs(), ops.Negative(), ops.Sigmoid(), ops.Tanh(), ops.HSigmoid(), ops.SoftPlus()),
            *(ops.Clamp(low=-1.0, high=2.0), ops.Elu(alpha=0.7), ops.Softmax(axis=1), ops.LogSoftmax(axis=2)),
            *(ops.ReduceMean(axes=(0, 2), keep_dims=True), ops.ReduceMax(axes=(1,), keep_dims=False), ops.HSwish()),
        )
    ),
    lambda b, x: x + b.random(5),
    lambda b, x: x - b.random(5),
    lambda b, x: b.sqrt(x * x),
    lambda b, x: b.apply(ops.IsNaN(), b.sqrt(x)),
    lambda b, x: b.apply(ops.IsInf(), 1 / b.relu(x)),
    lambda b, x: b.matmul(x, b.random(5, 2)),
    lambda b, x: b.matmul(x, b.random(2, 4), transpose_a=True, transpose_b=True),
    lambda b, x: b.matmul(x, b.random(5)),
    lambda b, x: b.matmul(b.random(4), x),
    lambda b, x: b.convolution(x, b.random(2, 3, 2, 3), strides=(2, 3), padding="same_upper"),
    lambda b, x: b.avg_pool(x, (2, 3), strides=(2, 1), pads_begin=(1, 1)),
    lambda b, x: b.tile(x, [1, 2, 1, 3]),
    lambda b, x: b.pad(x, [0, 1, 0, 2], [0] * 4, 7),
]


@pytest.mark.parametrize("build", SPELLED)
def test_each_spelling_keeps_the_numbers(build):
    b = RandomBuilder()
    b.output(y := build(b, b.parameter("x", (2, 3, 4, 5))), "y")
    feed = sample_inputs(b.graph, 1)
    want = evaluate_graph(b.graph, feed)
    b.graph.replace(y, load_passes()["SpellOutForRepair"].spelled_out(None, b, y.node), list(y.uses)[:1])
    assert b.graph.outputs[0] is not y
    assert_close(evaluate_graph(b.graph, feed), want)
    assert np.isfinite(want[0]).all()
