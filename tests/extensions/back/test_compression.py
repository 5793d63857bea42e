"""--compress_weights against the formula of rounding, and the forms that the runtimes keep narrow."""

from collections import Counter

import numpy as np
import onnx
import onnxruntime as ort
import pytest

import mo
from tests import decoders
from tests.command import noise, onnx_model
from tests.support import assert_close, run


def rounded(weights, axis, size, bits):
    groups = np.moveaxis(weights, axis, -1).reshape(-1, size)
    low, high = np.minimum(groups.min(1, keepdims=True), 0), np.maximum(groups.max(1, keepdims=True), 0)
    scale = ((high - low) / np.float32(2**bits - 1) + np.float32(2**-24)).astype(np.float16).astype(np.float32)
    zero = np.rint(-low / scale)
    values = (np.clip(np.rint(groups / scale) + zero, 0, 2**bits - 1) - zero) * scale
    return np.moveaxis(values.reshape(np.moveaxis(weights, axis, -1).shape), -1, axis)


LAYERS = """(int64[5] ids) => (float[5,40] y) {
    e = Gather(table, ids)  a = MatMul(e, plain)  r = Relu(a)  g = Gemm<transB = 1>(r, turned)  y = MatMul(g, last) }"""
# `plain` is larger than a block, so that groups meet the edges of blocks.
WEIGHTS = {"table": noise(30, 576), "plain": noise(576, 704), "turned": noise(96, 704), "last": noise(96, 40)}


@pytest.mark.parametrize("target", ["ir", "onnx"])
@pytest.mark.parametrize(
    ("options", "bits", "sizes"),
    [
        ({"compress_weights": "int8"}, 8, (576, 704)),
        ({"compress_weights": "INT4"}, 4, (64, 64)),
        ({"compress_weights": "int4", "group_size": -1}, 4, (576, 704)),
        ({"compress_weights": "int8", "group_size": 32}, 8, (32, 32)),
    ],
)
def test_weights_are_rounded_by_rows_or_groups(tmp_path, target, options, bits, sizes):
    model, ids = mo.convert_model(onnx_model(LAYERS, **WEIGHTS), target=target, **options), np.arange(5) * 6
    hidden = rounded(WEIGHTS["table"], 1, 576, 8)[ids] @ rounded(WEIGHTS["plain"], 0, sizes[0], bits)
    want = np.maximum(hidden, 0) @ rounded(WEIGHTS["turned"], 1, sizes[1], bits).T @ rounded(WEIGHTS["last"], 0, 96, 8)
    # A runtime may apply FP16 scales in FP16.
    assert_close(run(model, [ids]), [want], 1e-3)
    inner, outer = WEIGHTS["plain"].size + WEIGHTS["turned"].size, WEIGHTS["table"].size + WEIGHTS["last"].size
    levels = inner / min(sizes) * (5 if target == "onnx" else 3)
    assert max(path.stat().st_size for path in model.save(tmp_path)) < inner * bits / 8 + levels + outer + 4000


def test_what_cannot_be_grouped_or_rounded():
    source = onnx_model(LAYERS, **WEIGHTS)
    assert "576 weights" in mo.convert_model(source, compress_weights="int4", group_size=128).warnings[0]
    with pytest.raises(mo.MoError, match="needs --compress_weights"):
        mo.convert_model(source, group_size=32)
    with pytest.raises(mo.MoError, match="power of two"):
        mo.convert_model(source, compress_weights="int4", group_size=48)
    with pytest.raises(mo.MoError, match="infinite"):
        mo.convert_model(onnx_model(LAYERS, **WEIGHTS | {"last": WEIGHTS["last"] / 0}), compress_weights="int8")


@pytest.mark.parametrize("mode", ["int8", "int4"])
def test_onnx_runtime_reads_all_of_a_decoders_weights_in_place(tmp_path, mode):
    settings = ort.SessionOptions()
    settings.optimized_model_filepath, settings.log_severity_level = str(tmp_path / "o.onnx"), 3
    model = mo.convert_model(decoders.llama(), target="onnx", opset=23, compress_weights=mode).to_onnx()
    assert sum(item.dims[:] in ([96, 64], [64, 96]) for item in model.graph.initializer) == 1
    ort.InferenceSession(model.SerializeToString(), settings)
    kinds = Counter(node.op_type for node in onnx.load(tmp_path / "o.onnx").graph.node)
    assert (kinds["MatMulNBits"], kinds["DequantizeLinear"]) == (5, 0)


def test_a_convolution_gets_a_scale_for_each_filter():
    source = onnx_model("(float[1,8,3,3] x) => (float[1,20,1,1] y) { y = Conv(x, w) }", w=(w := noise(20, 8, 3, 3)))
    want = rounded(w.reshape(20, -1), 1, 72, 8) @ noise(1, 8, 3, 3).ravel()
    for target in ("ir", "onnx"):
        got = run(mo.convert_model(source, target=target, compress_weights="int4"), [noise(1, 8, 3, 3)])
        assert_close([got[0].ravel()], [want], 1e-3)
