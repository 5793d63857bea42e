"""--verify passes what is right, and blames each planted fault on its place."""

import numpy as np
import onnx
import pytest

from mo import VerificationError, convert_model
from mo.back import half
from mo.verify import processes, reference, written
from tests.command import DEMO, noise, onnx_model
from tests.verify.plants import blame, summary

MODEL = """(float[n,3,6,6] x) => (float[n,4,4,4] y) {
    [convolve] c = Conv(x, w)  [scale] s = Mul(c, k)  [squash] t = Tanh(s)  [negate] y = Neg(t) }"""
WEIGHTS = {"w": noise(4, 3, 3, 3) / 4, "k": noise(4, 1, 1)}
PREPROCESSING = "--mean_values [1,2,3] --scale_values [2,3,4] --reverse_input_channels"


def verified(mo, flags="", fault=None, status=0, text=MODEL, weights=WEIGHTS):
    return summary(mo, text, f"--verify {flags}", fault, status, weights)["verification"]


@pytest.mark.parametrize(
    "flags",
    [
        f"{PREPROCESSING} --layout 'x(nchw->nhwc),y(nchw->nhwc)'",
        "--target onnx --input scale --output squash --scale 2",
        "--input x{u8} --mean_values [128] --scale 128",
    ],
)
def test_a_right_model_passes_at_two_sizes(mo, flags):
    found = verified(mo, flags)
    assert found["passed"]
    assert found["reference"].startswith("the source on ONNX Runtime")
    assert len({item["shape"][0] for item in found["outputs"]}) == 2


def test_a_fault_in_an_extractor(mo, quick):
    fault = '@extractor("onnx", "Tanh", replace=True)\ndef tanh(b, node, x):\n    return b.clamp(x, -1, 1)'
    assert blame(verified(mo, fault=fault, status=3)) == ("extractor", "Tanh", "t")


def test_a_fault_in_a_pass(mo, quick):
    fault = """
class Shortcut(MiddleReplacementPattern):
    pattern = p.op(ops.Tanh, p.any("x"))
    def rewrite(self, b, m):
        return b.clamp(m.x, -1, 1)
"""
    assert blame(verified(mo, PREPROCESSING, fault, status=3)) == ("pass", "Shortcut", "t")


def test_a_fault_in_the_mean_insertion(mo, quick):
    fault = """
from mo.extensions.middle.adapters import InsertPreprocessing as _Right

class AddsTheMean(_Right):
    replaces = "InsertPreprocessing"
    def run(self, b):
        right = self.context.input_adapters
        self.context.input_adapters = {0: right[0]._replace(mean=-right[0].mean)}
        super().run(b)
        self.context.input_adapters = right
"""
    assert blame(verified(mo, PREPROCESSING, fault, status=3)) == ("pass", "AddsTheMean", "x")


def test_a_fault_in_fp16_compression(mo, quick, monkeypatch):
    monkeypatch.setattr(half.Damage, "is_harmful", False)
    text = "(float[2,64] x) => (float[2,64] y) { [negate] n = Neg(x) [project] p = MatMul(n, w) y = Abs(p) }"
    assert blame(verified(mo, status=3, text=text, weights={"w": noise(64, 64) * 1e-7})) == ("fp16", None, "p")


def test_a_fault_in_the_writer(mo, quick):
    fault = '@emitter("onnx", ops.Tanh)\ndef tanh(w, op, x):\n    return w.op("Sigmoid", x)'
    assert blame(verified(mo, "--target onnx", fault, status=3)) == ("runtime", None, "t")


def test_recorded_outputs_need_no_framework(mo, quick):
    flags = "-ms [123.68,116.78,103.94] --scale_values [58.4,57.1,57.4] --verify_data"
    recorded = DEMO.with_name("recorded.npz")
    assert "matches the outputs recorded" in mo(f"--reverse_input_channels {flags}", recorded, "-m", DEMO).out
    mo(f"--verify_tolerance 1e-4 --data_type FP32 {flags}", recorded, "-m", DEMO).assert_refused("DIFFERS", status=3)


@pytest.mark.parametrize(
    ("arrays", "words"),
    [({"z": noise(1)}, "holds z"), ({"x": noise(1, 3)}, "'x'"), ({"x": np.array([None])}, "d.npz")],
)
def test_data_that_does_not_fit(mo, arrays, words):
    np.savez("d.npz", **arrays)
    mo.on(MODEL, "--verify_data d.npz", **WEIGHTS).assert_refused(words)


@pytest.mark.parametrize(("side", "words"), [(reference, "the source was read rightly"), (written, "a runtime loads")])
def test_what_is_missing_is_named_as_unproved(mo, monkeypatch, side, words):
    monkeypatch.setattr(side, "run_in_subprocess", lambda *_, **__: processes.Runs(None, {}, "not installed"))
    found = verified(mo, PREPROCESSING)
    assert "NumPy evaluation" in found["reference" if side is reference else "written"]
    assert words in found["unproved"][0]


def test_an_interpreter_that_is_not_there(mo):
    mo.on(MODEL, "--verify_python gone", **WEIGHTS).assert_refused("--verify_python", "gone")


def test_the_python_api(tmp_path, quick):
    onnx.save(onnx_model(MODEL, **WEIGHTS), path := tmp_path / "m.onnx")
    found = convert_model(path).verify(by_layer=True)
    assert found.passed
    assert [item.name for item in found.layers] == ["s", "t", "y"]
    with pytest.raises(VerificationError, match="FP16"):
        convert_model(path, compress_to_fp16=True, verify=True, verify_tolerance=1e-5)


@pytest.mark.frameworks
def test_a_tensorflow_graph_is_verified_on_tensorflow(mo):
    outcome = mo("--verify --scale 2 --input block/a/Conv2D --output block/b/Conv2D -m", DEMO)
    assert "matches the source on TensorFlow" in outcome.out
