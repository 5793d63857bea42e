"""Control flow, sequences and rarer ops in forms that mo must refuse."""

import numpy as np
import pytest

import mo
from tests.front.onnx.models import normal, parsed

NUMBERS = {
    "two": 2, "first": 0, "yes": True, "w": normal(1, 2, 3), "r": normal(1, 2, 2), "pair": [2, 2], "image": [4, 4],
    "scale": np.float32(0.1), "zero": np.uint8(0), "packed": np.zeros((2, 1, 8), np.uint8), "scales": normal(2),
}  # fmt: skip
SCAN = "body = step (float[2, 3] a) => (float[2, 3] c) { c = Abs(a) }"
PACKED = "com.microsoft.MatMulNBits<K = 3, N = 2, block_size = 16>"


def filled(step):
    ends = "(int64 i, bool go, seq(float[4, 2, 3]) s) => (bool on, seq(float[4, 2, 3]) t)"
    loop = f"Loop(two, , none) <body = step {ends} {{ on = Identity(go) {step} }}>"
    return f"none = SequenceEmpty() all = {loop} y = ConcatFromSequence<axis = 0>(all)"


@pytest.mark.parametrize(
    ("opset", "body", "message"),
    [
        (17, filled("t = SequenceInsert(s, x, first)"), "can only append"),
        (17, filled("t = Identity(s)"), "can only append"),
        (17, filled("t = SequenceConstruct(x)"), "can only append"),
        (
            17,
            "y = Loop(two, , x) <body = step (int64 i, bool go) => (bool on, bool v) { on = Not(go) v = Not(go) }>",
            "do not fit 1 carried",
        ),
        (
            17,
            "y = Loop(two, , x) <body = step (int64 i, bool go, float[3] v) => (bool on) { on = Not(go) }>",
            "do not fit 1 carried",
        ),
        (17, f"y = Scan<num_scan_inputs = 1, scan_input_axes = [0, 1], {SCAN}>(x)", "do not fit 1 scanned"),
        (17, f"y = Scan<num_scan_inputs = 2, {SCAN}>(x)", "num_scan_inputs is 2"),
        (17, f"y = Scan<num_scan_inputs = 0, {SCAN}>(x)", "num_scan_inputs is 0"),
        (8, f"y = Scan<num_scan_inputs = 1, {SCAN}>(pair, x)", "sequence_lens"),
        (17, "s = SplitToSequence(any) t = SequenceErase(s) y = SequenceAt(t, first)", "length of the sequence"),
        (
            17,
            "s = SequenceConstruct(x) t = SequenceConstruct(x, x) u = SequenceMap<body = each (float[3] p, float[3] q) "
            "=> (float[3] z) { z = Add(p, q) }>(s, t) y = SequenceAt(u, first)",
            "differ in length",
        ),
        (17, 'y = RNN<hidden_size = 2, activations = ["Mish"]>(x, w, r)', "the activation Mish"),
        (17, 'y = RNN<hidden_size = 2, activations = ["ScaledTanh"]>(x, w, r)', "lacks its alpha"),
        (17, "y = RNN<hidden_size = 3>(x, w, r)", "hidden_size of 3"),
        (20, 'y = GridSample<mode = "cubic">(x, x)', "a bicubic GridSample"),
        (20, "y = GridSample(any, any)", "a bilinear GridSample"),
        (20, "y = GridSample(x, any)", "a bilinear GridSample"),
        (17, "z = Transpose<perm = [0, 2, 1]>(x) y = DFT<onesided = 1>(z)", "one-sided transform of a complex"),
        (18, "z = Transpose<perm = [1, 0, 2]>(x) y = Col2Im(z, image, pair)", "does not hold the 9 blocks"),
        (17, "y = Attention(x, x, x)", "has no Attention in op set 17"),
        (17, "y = HannWindow<odd = 1>(two)", "the attribute 'odd'"),
        (17, 'y = Constant<value_strings = ["a"]>()', "not supported"),
        (17, "y = com.microsoft.QLinearConcat<axis = 0>(scale, zero, x, scale)", "needs a scale and a zero point"),
        (17, f"y = {PACKED}(x, scales, scales)", "must be constant bytes"),
        (17, f"q = Cast<to = 2>(x) y = {PACKED}(x, q, scales)", "must be constant bytes"),
        (17, f"y = {PACKED}(x, packed, scales, , pair)", "g_idx"),
    ],
)
def test_refusal(opset, body, message):
    with pytest.raises(mo.MoError, match=message):
        mo.convert_model(parsed(f"(float[4, 2, 3] x, float[N, 3] any) => (float[A] y) {{ {body} }}", opset, **NUMBERS))
