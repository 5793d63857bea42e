"""Attributes and forms that ONNX's own cases leave out or barely show, against ONNX Runtime."""

import numpy as np
import onnx
import pytest

import mo
from tests.front.onnx.models import check, normal, parsed
from tests.support import assert_close, layer_types, run

IMAGE = "(float[2, 4, 5, 6] x) => (float[A, B, C, D] y)"
WEIGHTS = {
    "v": normal(4), "row": normal(6), "positive": np.abs(normal(4)) + 0.5, "w": normal(4, 3, 2, 3),
    "big": np.float32(30), "small": np.float32(0.003), "zero": np.float32(0), "two": np.int32(2), "yes": True,
    "regions": np.float32([[0, 1, 0, 9, 6], [1, 2.4, 3, 7, 9]]), "boxes": np.float32([[1, 0, 4, 3], [0.5, 1, 5, 4]]),
    "samples": [1, 0], "grow": np.float32([1, 1, 2, 1.5]), "nothing": np.float32([]), "widths": [1, 2], "inner": [-2],
    "picks": np.int64([[[[3, 0], [1, -1]]]]), "line": [2, 4, 30], "image": [2, 4, 5, 6],
    "cells": normal(4, 5, 6), "spreads": normal(4, 5, 6) ** 2, "minus": -1, "line4": [4, 2, 6, 5],
}  # fmt: skip
BODIES = [
    (17, "y = LeakyRelu(x)"),
    (17, "y = HardSigmoid(x)"),
    (17, "y = HardSigmoid<alpha = 0.3, beta = 0.6>(x)"),
    (17, "y = HardSigmoid<alpha = 0.16666667>(x)"),
    (17, "y = HardSigmoid<alpha = 0.16666667, beta = 0.4>(x)"),
    (17, "y = Celu<alpha = 0.5>(x)"),
    (17, "y = Shrink<bias = 0.2, lambd = 0.7>(x)"),
    (17, "m = Mul(x, big) y = LRN<size = 3>(m)"),
    (17, "y = LRN<size = 3, alpha = 0.7, beta = 0.6, bias = 2.0>(x)"),
    (17, "m = Mul(x, small) y = InstanceNormalization(m, v, positive)"),
    (17, "m = Mul(x, small) y = LayerNormalization<axis = 2>(m, row)"),
    (17, "y = BatchNormalization<epsilon = 0.3>(x, v, v, v, positive)"),
    (17, "y = LpNormalization<p = 1, axis = 1>(x)"),
    (17, "y = GlobalLpPool<p = 3>(x)"),
    (17, "y = MaxRoiPool<pooled_shape = [2, 3], spatial_scale = 0.5>(x, regions)"),
    (10, "y = RoiAlign<output_height = 2, output_width = 3, sampling_ratio = 2>(x, boxes, samples)"),
    (16, "y = RoiAlign(x, boxes, samples)"),
    (9, 'y = Upsample<mode = "linear">(x, grow)'),
    (7, "y = Upsample<scales = [1.0, 1.0, 2.0, 3.0]>(x)"),
    (11, "y = Resize(x, nothing, grow)"),
    (9, "y = Clip<max = 0.5>(x)"),
    (9, "y, mask = Dropout(x)"),
    (17, "y = Dropout(x, zero, yes)"),
    (9, "y, at = TopK<k = 2>(x)"),
    (11, "p, q = Split<axis = 1, split = [1, 3]>(x) y = Mul(p, q)"),
    (11, "y = LogSoftmax<axis = 2>(x)"),
    (12, "y = Softmax(x)"),
    (9, "y = Pad<pads = [0, 0, 1, -2, 0, 0, 0, 1], value = 1.5>(x)"),
    (18, 'y = Pad<mode = "edge">(x, widths, , inner)'),
    (17, "y = Pow(x, two)"),
    (17, "y = Mean(x, row, x)"),
    (17, "y = GatherElements<axis = 2>(x, picks)"),
    (17, "c = Cast<to = 9>(x) y = Cast<to = 1>(c)"),
    (17, "y = ConvTranspose<strides = [2, 3], output_shape = [9, 17]>(x, w)"),
    (17, 'y = ConvTranspose<strides = [1, 2], dilations = [3, 1], auto_pad = "SAME_LOWER">(x, w)'),
    (17, "p, at = MaxPool<kernel_shape = [3, 2], strides = [2, 2]>(x) "
     "y = MaxUnpool<kernel_shape = [3, 2], strides = [2, 2]>(p, at, image)"),
    (7, "y = BatchNormalization<spatial = 0, epsilon = 0.2>(x, cells, cells, cells, spreads)"),
    (17, "s = Shape(x) m = Equal(s, minus) t = Where(m, line4, s) y = Reshape(x, t)"),
    (17, "s = Shape(x) m = Equal(s, image) t = Where(m, line4, s) y = Reshape(x, t)"),
    (18, "y = LpPool<kernel_shape = [2, 2], p = 1>(x)"),
]  # fmt: skip


@pytest.mark.parametrize(("opset", "body"), BODIES)
def test_op(opset, body):
    check(parsed(f"{IMAGE} {{ {body} }}", opset, **WEIGHTS), tolerance=2e-5)


def lrn(x, size):
    squares = np.pad(x * x, [(0, 0), ((size - 1) // 2, size // 2), (0, 0), (0, 0)])
    sums = np.lib.stride_tricks.sliding_window_view(squares, size, 1).sum(-1)
    return x / (2 + 0.7 / size * sums) ** 0.6


def groups_of_two(x):
    groups = x.reshape(2, 2, -1)
    standard = (groups - groups.mean(2, keepdims=True)) / np.sqrt(groups.var(2, keepdims=True) + 0.1)
    return (standard * [[1], [2]] + [[1], [2]]).reshape(x.shape)


V = WEIGHTS["v"][:, None, None]
# ONNX Runtime or ONNX's checker lacks these forms.
FORMULAS = [
    (17, "y = LRN<size = 2, alpha = 0.7, beta = 0.6, bias = 2.0>(x)", lambda x: lrn(x, 2)),
    (17, "y = LRN<size = 4, alpha = 0.7, beta = 0.6, bias = 2.0>(x)", lambda x: lrn(x, 4)),
    (17, "y = Celu<alpha = -2.0>(x)", lambda x: np.maximum(x, 0) + np.minimum(-2 * np.expm1(x / -2), 0)),
    (6, "y = PRelu(x, v)", lambda x: np.where(x < 0, x * V, x)),
    (6, "y = Sub<broadcast = 1, axis = 1>(x, v)", lambda x: x - V),
    (4, "y = Reshape<shape = [0, 2, -1, 3]>(x)", lambda x: x.reshape(2, 2, -1, 3)),
    (18, "g = Cast<to = 1>(widths) y = GroupNormalization<num_groups = 2, epsilon = 0.1>(x, g, g)", groups_of_two),
    (17, "y = Concat<axis = 1>(nothing, x, x)", lambda x: np.concatenate([x, x], 1)),
    (
        17,
        "y = SimplifiedLayerNormalization<epsilon = 0.1>(x, row)",
        lambda x: x / np.sqrt((x * x).mean(-1, keepdims=True) + 0.1) * WEIGHTS["row"],
    ),
]


@pytest.mark.parametrize("target", ["ir", "onnx"])
@pytest.mark.parametrize(("opset", "body", "formula"), FORMULAS, ids=[body for _, body, _ in FORMULAS])
def test_op_follows_its_formula(opset, body, formula, target):
    model = mo.convert_model(parsed(f"{IMAGE} {{ {body} }}", opset, **WEIGHTS), target=target, compress_to_fp16=False)
    x = normal(2, 4, 5, 6)
    assert_close(run(model, [x]), [formula(x)], 2e-5)


@pytest.mark.parametrize(
    "attributes",
    [
        'activations = ["LeakyRelu", "HardSigmoid", "Elu"], '
        "activation_alpha = [0.1, 0.3, 0.7], activation_beta = [0.6]",
        'activations = ["HardSigmoid", "LeakyRelu", "Softsign"]',
        'activations = ["Sigmoid", "ScaledTanh", "Affine"], '
        "activation_alpha = [0.5, 2.0], activation_beta = [3.0, 0.1]",
        "clip = 0.4, input_forget = 1",
    ],
)
def test_an_lstm_with_other_gates(attributes):
    graph = f"""(float[5, 2, 3] x, int32[2] lengths) => (float[5, 1, 2, 4] y, float[1, 2, 4] h, float[1, 2, 4] c) {{
        y, h, c = LSTM<hidden_size = 4, {attributes}>(x, w, r, bias, lengths, start, start, peepholes) }}"""
    weights = {"w": normal(1, 16, 3), "r": normal(1, 16, 4) / 4, "bias": normal(1, 32), "start": normal(1, 2, 4)}
    model = parsed(graph, peepholes=normal(1, 12) / 4, **weights)
    check(model, *([normal(5, 2, 3), np.int32(lengths)] for lengths in ([5, 2], [0, 3])), tolerance=1e-4)


def test_an_empty_sample_ends_a_gru_with_zeros():
    graph = """(float[5, 2, 3] x, int32[2] lengths) => (float[5, 1, 2, 4] y, float[1, 2, 4] h) {
        y, h = GRU<hidden_size = 4>(x, w, r, bias, lengths, start) }"""
    model = parsed(graph, w=normal(1, 12, 3), r=normal(1, 12, 4) / 4, bias=normal(1, 24), start=normal(1, 2, 4))
    check(model, [normal(5, 2, 3), np.int32([0, 3])], tolerance=1e-4)


@pytest.mark.parametrize(
    "body",
    [
        "y = PRelu(x, slope)",
        "y = Shrink<bias = 1.0, lambd = 2.5>(x)",
        "y = Mod(x, slope)",
        "y = Mod<fmod = 1>(x, slope)",
        "y = ReduceL2<axes = [0]>(x)",
    ],
)
def test_integers(body):
    model = parsed(f"(int32[9] x) => (int32[A] y) {{ {body} }}", slope=np.int32([-3]))
    if "PRelu" in body:
        x = np.arange(-4, 5, dtype=np.int32)
        assert_close(run(mo.convert_model(model), [x]), [np.where(x < 0, x * -3, x)], 0)
    else:
        check(model, [np.arange(-4, 5, dtype=np.int32)], tolerance=0)


@pytest.mark.parametrize("mode", ["linear", "nearest"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("aligned", [0, 1])
def test_samples_of_a_volume_far_outside_it(mode, padding, aligned):
    attributes = f'mode = "{mode}", padding_mode = "{padding}", align_corners = {aligned}'
    ends = "(float[1, 2, 3, 4, 5] x, float[1, 2, 3, 4, 3] grid) => (float[1, 2, 2, 3, 4] y)"
    check(parsed(f"{ends} {{ y = GridSample<{attributes}>(x, grid) }}", 20))


def test_hard_sigmoid_with_a_slope_of_a_sixth_is_one_layer():
    assert layer_types(check(parsed(f"{IMAGE} {{ y = HardSigmoid<alpha = 0.16666667>(x) }}"))) == ["HSigmoid"]


def test_sizes_are_never_minus_one_but_may_be_anything_else():
    body = "s = Shape(x) never = Equal(s, minus) maybe = Equal(s, two) data = Equal(v, minus)"
    graph = f"(float[N, M] x, int64[2] v) => (bool[2] never, bool[2] maybe, bool[2] data) {{ {body} }}"
    model = check(parsed(graph, minus=-1, two=2), [normal(2, 3), np.int64([-1, 1])], [normal(3, 2), np.int64([0, -1])])
    assert layer_types(model).count("Equal") == 2


def test_a_scale_for_each_row_of_a_product():
    ends = "(uint8[2, 3] x) => (int32[2, 2] y)"
    weights = {"w": np.uint8([[1, 200], [3, 4], [50, 6]]), "zero": np.uint8(7), "centres": np.uint8([[2, 90]])}
    model = parsed(f"{ends} {{ y = MatMulInteger(x, w, zero, centres) }}", **weights)
    x = np.uint8([[1, 2, 3], [250, 5, 6]])
    want = (x.astype(int) - 7) @ (weights["w"].astype(int) - weights["centres"])
    assert_close(run(mo.convert_model(model, target="onnx"), [x]), [want], 0)


def test_weights_of_8_bit_floats():
    model = parsed("(float[3] x) => (float[3] y) { r = DequantizeLinear(q, small) y = Mul(x, r) }", 19, **WEIGHTS)
    model.graph.initializer.append(onnx.helper.make_tensor("q", onnx.TensorProto.FLOAT8E4M3FN, [3], [0.5, -3, 448]))
    check(model)


def test_the_largest_trip_count_sets_no_limit():
    graph = """(float[3] x) => (float[3] y) {
        y = Loop(most, yes, x) <body = step (int64 i, bool go, float[3] v) => (bool on, float[3] u) {
            on = Less(i, three) u = Add(v, v) }> }"""
    check(parsed(graph, most=2**63 - 1, yes=True, three=3))


def test_an_if_that_only_the_shapes_settle_gets_a_warning():
    graph = """(float[2, 3] x) => (float[3] y) { n = Size(x) is_row = Equal(n, three) y = If(is_row) <
        then_branch = a () => (float[3] p) { p = Reshape(x, row) },
        else_branch = b () => (float[3] q) { q = Gather(x, first) }> }"""
    model = mo.convert_model(parsed(graph, three=3, row=[3], first=0))
    assert "the input shapes settle this If" in model.warnings[0]
    assert_close(run(model, [normal(2, 3)]), [normal(2, 3)[0]])


@pytest.mark.parametrize("attributes", ["", "<detect_negative = 0>", "<detect_negative = 0, detect_positive = 0>"])
def test_each_sign_of_infinity(attributes):
    check(parsed(f"(float[4] x) => (bool[4] y) {{ y = IsInf{attributes}(x) }}"), [np.float32([-np.inf, -1, 1, np.inf])])


@pytest.mark.parametrize(
    ("opset", "body", "message"),
    [
        (17, "y = Dropout(x, , yes)", "training mode"),
        (9, "y, m, s, a, c = BatchNormalization(x, v, v, v, positive)", "training mode"),
        (17, "y = Conv<kernel_shape = [3, 3]>(x, w)", "kernel_shape is"),
        (17, "y = MaxPool<kernel_shape = [2, 2], pads = [1, 1]>(x)", "do not fit 2 spatial axes"),
        (17, "y = MaxPool<kernel_shape = [2, 2], strides = [1]>(x)", "do not fit 2 spatial axes"),
        (17, "y = MaxPool<kernel_shape = [2, 2], strides = [0, 1]>(x)", "do not fit 2 spatial axes"),
        (17, "y = ConvTranspose<output_padding = [1]>(x, w)", "output_padding"),
        (17, "y = ConvTranspose<output_shape = [1, 9, 9]>(x, w)", "output_shape"),
        (17, "y = GlobalLpPool<p = 0>(x)", "p is 0"),
        (17, "y = Flatten<axis = 5>(x)", "axis 5 does not fit"),
        (17, "y = Flatten<axis = -5>(x)", "axis -5 does not fit"),
        (17, "y = Reshape(x)", "lacks its input 1"),
        (17, "y = Unsqueeze(x)", "lacks its axes"),
        (17, "y = Slice(x, samples)", "lacks its starts or its ends"),
        (17, "y, at = TopK(x)", "lacks its k"),
        (17, "y = Resize(x)", "neither scales nor sizes"),
        (18, "y, z = Split<num_outputs = 3>(x)", "num_outputs is 3"),
        (17, "y = GatherElements(x, samples)", "cannot index"),
        (21, "y = GroupNormalization<num_groups = 3>(x, v, v)", "does not split into 3 groups"),
        (21, "y = GroupNormalization<num_groups = 0>(x, v, v)", "does not split into 0 groups"),
        (17, "y = Det(x)", "square matrices"),
        (17, "y = QuantizeLinear(x, row)", "does not fit axis 1"),
        (21, "y = QuantizeLinear<block_size = 2>(x, w)", "do not fit blocks of 2"),
        (20, "y = AffineGrid(x, line)", "the size is"),
        (17, "y = RNN<hidden_size = 2>(x, w, w)", "do not fit a hidden_size"),
        (17, "i = Cast<to = 6>(x) y = Gemm<alpha = 0.5>(i, i)", "Gemm of integers"),
        (17, "i = Cast<to = 6>(x) y = Gemm<beta = 0.5>(i, i, i)", "Gemm of integers"),
    ],
)
def test_what_does_not_fit_is_refused(opset, body, message):
    with pytest.raises(mo.MoError, match=message):
        mo.convert_model(parsed(f"{IMAGE} {{ {body} }}", opset, **WEIGHTS))
