"""--verify neither passes a fault that hides, nor raises an alarm over a right model."""

import numpy as np
import onnx
import pytest

import mo as package
from tests import decoders
from tests.command import noise, onnx_model
from tests.verify.plants import SIGMOID_TO_TANH, blame, summary

pytestmark = pytest.mark.usefixtures("quick")

HIDING = {
    "beside_boxes": """(float[1,20,2] x) => (float[1,20,4] y) <float k = {3000}> {
        [bad] s = Sigmoid(x)  boxes = Mul(x, k)  y = Concat<axis = 2>(boxes, s) }""",
    "in_one_row": """(float[1,4] x) => (float[1,8] y) <float k = {900}> {
        [bad] s = Sigmoid(x)  boxes = Mul(x, k)  y = Concat<axis = 1>(boxes, s) }""",
    "among_masks": """(float[6,6] x) => (float[6,6] y) <float zero = {0}, float mark = {-1e9}> {
        [bad] s = Sigmoid(x)  keep = Less(x, zero)  y = Where(keep, s, mark) }""",
    "in_a_rare_branch": """(float[2,3] x) => (float[2,3] y) <float limit = {100}> {
        total = ReduceSum<keepdims = 0>(x)  is_large = Greater(total, limit)
        y = If(is_large) <then_branch = a () => (s) { d = Div(x, total) [bad] s = Sigmoid(d) },
                          else_branch = c () => (r) { r = Relu(x) }> }""",
    "behind_saturation": """(float[4,5] x) => (float[4,5] y) <float lift = {30}> {
        [bad] s = Sigmoid(x)  a = Add(s, lift)  y = Tanh(a) }""",
}


@pytest.mark.parametrize("name", HIDING)
def test_a_hiding_fault_is_caught(mo, name):
    assert summary(mo, HIDING[name], "--verify")["verification"]["passed"]
    found = summary(mo, HIDING[name], "--verify", SIGMOID_TO_TANH, status=3)["verification"]
    assert blame(found)[:2] == ("pass", "Planted")


def test_inputs_have_the_scale_that_a_leading_normalization_expects(mo):
    """The fault only shows near the mean. Elsewhere both functions give 1."""
    text = """(float[8,3] x) => (float[8,3] y) {
        c = Sub(x, mean)  z = Div(c, spread)  n = Neg(z)  t = Abs(n)  [bad] s = Sigmoid(t)  y = Add(s, z) }"""
    weights = {"mean": np.float32([5e4, -9e3, 7e5]), "spread": np.float32([100, 20, 3000])}
    assert not summary(mo, text, "--verify", SIGMOID_TO_TANH, 3, weights)["verification"]["passed"]


RIGHT = {
    "log": "(float[4,5] x) => (float[4,5] y) { l = Log(x) y = Sqrt(l) }",
    "divisor": "(int32[9] x, int32[9] d) => (int32[9] y) { y = Div(x, d) }",
    "cache": """(float[b,t,4] x, float[b,p,4] old, float[b,n,1] mask) => (float[b,n,4] y) {
        all = Concat<axis = 1>(old, x)  y = Mul(all, mask) }""",
    "audio": """(float[1,1,n] x) => (float[1,1,m] y) {
        a = AveragePool<kernel_shape = [400], strides = [5]>(x)  y = MaxPool<kernel_shape = [9], strides = [4]>(a) }""",
    "both_branches": """(float[3] x, int64 rate) => (float[3] y) <int64 usual = {16000}> { same = Equal(rate, usual)
        y = If(same) <then_branch = a () => (s) { s = Exp(x) }, else_branch = c () => (r) { r = Relu(x) }> }""",
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_model_is_proved_in_full(mo, name):
    assert summary(mo, RIGHT[name], "--verify --data_type FP32")["verification"]["unproved"] == []


DOUBTFUL = {
    "ill-conditioned": """(float[8,300] x) => (float[8,1] y) {
        m = ReduceMean<axes = [1]>(x)  c = Sub(x, m)  y = ReduceMean<axes = [1]>(c) }""",
    "replaced alike": """(float[n,5] x) => (float[n,5] y) {
        a = RandomNormalLike(x)  u = RandomUniformLike<high = 3.0>(x)  p = Mul(a, u)  y = Add(x, p) }""",
    "never ran": """(float[3] x) => (float[3] y) <float low = {-1}> { a = Abs(x) m = ReduceMin<keepdims = 0>(a)
        c = Less(m, low)
        y = If(c) <then_branch = t () => (s) { s = Exp(x) }, else_branch = e () => (r) { r = Neg(x) }> }""",
    "constant": "(float[3,1] x) => (float[3,1] y) { y = Softmax(x) }",
}


@pytest.mark.parametrize("words", DOUBTFUL)
def test_what_cannot_be_shown_is_said(mo, words):
    found = summary(mo, DOUBTFUL[words], "--verify --data_type FP32")["verification"]
    assert found["reference"].startswith("the source on ONNX Runtime")
    assert words in " ".join(found["unproved"])


def test_a_fault_behind_random_numbers_is_caught(mo):
    text = "(float[2,5] x) => (float[2,5] y) { a = RandomNormalLike(x)  s = Add(a, x)  [bad] y = Sigmoid(s) }"
    assert blame(summary(mo, text, "--verify", SIGMOID_TO_TANH, 3)["verification"]) == ("pass", "Planted", "y")


def test_a_pass_that_moves_a_sensitive_result_is_named_without_an_alarm(mo):
    text = """(float[1,200] x) => (float[1,200] y) <float a = {314.159}, float c = {317.3}> {
        turns = Mul(x, a)  phase = Mul(turns, c)  y = Sin(phase) }"""
    found = summary(mo, text, "--verify --data_type FP32")["verification"]
    assert blame(found) == ("pass", "MergeScales", "phase")
    assert "ill-conditioned" in found["unproved"][0]


def test_data_that_the_framework_disagrees_with_is_the_suspect(mo):
    np.savez("d.npz", x=noise(4), y=noise(4))
    found = summary(mo, "(float[4] x) => (float[4] y) { y = Exp(x) }", "--verify_data d.npz", status=3)
    assert found["verification"]["cause"] == "data"


def test_a_fault_of_the_default_optimizations_is_told_apart(mo):
    """ONNX Runtime merges the two roundings."""
    text = """(float[64] x) => (float[64] y) <float fine = {0.01}, float coarse = {0.9}, int8 zero = {0}> {
        a = QuantizeLinear(x, coarse, zero)  c = DequantizeLinear(a, coarse, zero)
        d = QuantizeLinear(c, fine, zero)  y = DequantizeLinear(d, fine, zero) }"""
    flags = "--target onnx --verify_tolerance 0.03 --verify"
    assert summary(mo, text, flags)["verification"]["optimized"]
    found = summary(mo, text, f"{flags} --disable_passes KeepBothRoundings", status=3)["verification"]
    assert (found["cause"], found["outputs"][0]["error"]) == ("optimizations", 0)


COUNTER = (
    "(float[8] x, float[8] old) => (float[8] y, float[8] new) { s = Add(x, old) [bad] new = Sigmoid(s) y = Neg(s) }"
)


@pytest.mark.parametrize("target", ["ir", "onnx"])
def test_state_is_followed_over_several_calls(mo, target):
    flags = f"--verify --target {target} --transform \"MakeStateful[param_res_names={{'old':'new'}}]\""
    assert len(summary(mo, COUNTER, flags)["verification"]["outputs"]) == 3
    errors = [x["error"] for x in summary(mo, COUNTER, flags, SIGMOID_TO_TANH, 3)["verification"]["outputs"]]
    assert errors[0] < 1e-6 < 0.1 < errors[1]


@pytest.mark.parametrize("target", ["ir", "onnx"])
def test_a_source_with_state_and_a_decoder(tmp_path, target):
    path = package.convert_model(onnx_model(COUNTER), transform="MakeStateful[param_res_names={old:new}]").save(
        tmp_path
    )[0]
    onnx.save(decoders.llama(), decoder := tmp_path / "llama.onnx")
    for source, options in ((path, {}), (decoder, {"stateful": True})):
        found = package.convert_model(source, target=target, verify=True, **options).verification
        assert (len(found.outputs), found.unproved) == (3, ())


def test_the_tail_of_a_sigmoid_is_no_alarm(mo):
    """ONNX Runtime's is right to about 1e-7, which is much for a map that is nearly zero."""
    text = "(float[64,8] x) => (float[64,8] y) { t = MatMul(x, w) u = Mul(t, k) v = Add(u, shift) y = Sigmoid(v) }"
    weights = {"w": noise(8, 8), "k": np.float32(0.3), "shift": np.float32([-16] * 7 + [-7])}
    assert mo.on(text, "--verify --target onnx", **weights).status == 0
