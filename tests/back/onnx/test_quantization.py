"""Quantized models on ONNX Runtime with its optimizations, against NumPy."""

import numpy as np
import onnx
import pytest

import mo
from mo.back.onnx import messages
from mo.plugin import ops
from mo.testing import check_rewrite, check_unchanged, evaluate_graph, op_types
from tests.back.onnx.consumers import run_optimized, run_precise
from tests.back.onnx.graphs import as_onnx
from tests.command import noise, onnx_model
from tests.support import assert_close, run_onnxruntime, written

WIDTH, LAYERS = 64, 4
# Otherwise ONNX Runtime quantizes the floats that meet int8 weights.
FLOAT_PRODUCTS = {"qdq_matmulnbits_accuracy_level": "1"}


def snapped(b, x, scale, zero=0, dtype=np.int8):
    parameters = np.array(scale, np.float32), np.array(zero, dtype)
    return b.apply(ops.Dequantize(), b.apply(ops.Quantize(), x, *parameters), *parameters)


def layers(b, sharing, per_channel, activations):
    """Dense layers side by side, whose zero points and biases are all equal."""
    shape = (WIDTH,) if per_channel else ()
    x = b.parameter("x", (3, WIDTH))
    x = snapped(b, x, 0.03) if activations == "int8" else x
    matrices = b.rng.integers(-127, 128, (LAYERS, WIDTH, WIDTH), np.int8)
    integers, offsets = b.constant(matrices[0]), b.rng.integers(-999, 999, WIDTH, np.int32)
    for at in range(LAYERS):
        if at == 0 or sharing != "dequantized":
            scale = np.full(shape, 0.001 * (at + 1), np.float32)
            stored = {"zeros": matrices[at], "equal": matrices[0].copy()}.get(sharing, integers)
            weights = b.apply(ops.Dequantize(), stored, scale, np.zeros(shape, np.int8))
        bias = b.apply(ops.Dequantize(), offsets, scale * np.float32(0.03), np.zeros(shape, np.int32))
        y = b.matmul(b.slice(x, [0], [at % 3], [3]) if at < 3 else snapped(b, b.relu(x), 0.03), weights) + bias
        # No sum falls on a tie between two levels of this scale.
        b.output(snapped(b, y, 0.0151237 * (at + 1)) if activations == "int8" else y, f"y{at}")
    return b.graph


@pytest.mark.parametrize("activations", ["int8", "float"])
@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("sharing", ["zeros", "equal", "integers", "dequantized"])
def test_shared_parts_of_int8_weights_load_with_precise_kernels(b, sharing, per_channel, activations):
    graph, x = layers(b, sharing, per_channel, activations), noise(3, WIDTH)
    want = evaluate_graph(graph, [x])
    model = as_onnx(graph)
    assert_close(run_precise(model, {"x": x}, **FLOAT_PRODUCTS), want)
    assert_close(run_onnxruntime(model.SerializeToString(), [x]), want)
    matrices = [tensor for tensor in model.graph.initializer if tensor.dims == [WIDTH, WIDTH]]
    assert len(matrices) == (LAYERS if sharing == "zeros" else 1)


def test_shared_weights_in_a_data_file(b, tmp_path, monkeypatch):
    monkeypatch.setattr(messages, "MAX_BYTES", 0)
    graph, x = layers(b, "integers", True, "int8"), noise(3, WIDTH)
    want = evaluate_graph(graph, [x])
    for name, content in written(graph, "onnx").items():
        (tmp_path / name).write_bytes(content)
    assert (tmp_path / "model.onnx.data").stat().st_size == WIDTH * WIDTH
    assert_close(run_precise(onnx.load(tmp_path / "model.onnx"), {"x": x}), want)


@pytest.mark.parametrize("condition", [False, True])
def test_weights_that_are_an_output_and_are_read_in_branches(condition):
    integers = np.random.default_rng(0).integers(-127, 128, (8, 8), np.int8)
    text = """(float[2, 8] x, bool c) => (float[2, 8] y, float[8, 8] w) {
        w = DequantizeLinear(q, scale, zero)
        h = MatMul(x, w)
        y = If(c) <then_branch = a () => (float[2, 8] t) { t = MatMul(h, w) },
                   else_branch = b () => (float[2, 8] e) { e = MatMul(x, w) }>
    }"""
    source = onnx_model(text, q=integers, scale=np.float32(0.01), zero=np.int8(3))
    x, weights = noise(2, 8), (integers.astype(np.float32) - 3) * 0.01
    got = run_precise(mo.convert_model(source, target="onnx").to_onnx(), {"x": x, "c": condition})
    assert_close(got, [x @ weights @ weights if condition else x @ weights, weights])


def two_pairs(b, first, second):
    b.output(snapped(b, snapped(b, b.parameter("x", (50, 2)), *first), *second), "y")
    return b.graph


@pytest.mark.parametrize(("second", "dtype"), [((0.084, -57), np.int8), ((0.004, 0), np.int8), ((0.05, 9), np.uint8)])
def test_two_roundings_in_a_row_both_stay(b, second, dtype):
    graph, x = two_pairs(b, (0.0079, 1, dtype), (*second, dtype)), noise(50, 2)
    want = evaluate_graph(graph, [x])
    assert "Clamp" in op_types(check_rewrite(graph, "KeepBothRoundings", tolerance=0))
    assert_close(run_optimized(as_onnx(graph), {"x": x}), want)


@pytest.mark.parametrize("second", [(0.02, 1), (0.05, 1, np.uint8), ([0.05, 0.07], [1, 1])])
def test_roundings_that_onnx_runtime_keeps_are_left(b, second):
    graph, x = two_pairs(b, (0.02, 1), second), noise(50, 2)
    want = evaluate_graph(graph, [x])
    check_unchanged(graph, "KeepBothRoundings")
    assert_close(run_optimized(as_onnx(graph), {"x": x}), want)
