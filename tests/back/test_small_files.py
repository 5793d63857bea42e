"""What the source stores once, or in few bits, is written so too."""

from collections import Counter

import numpy as np
import onnx
import openvino as ov
import openvino.opset13 as layers
import pytest

import mo
from tests import decoders
from tests.command import noise, onnx_model
from tests.support import assert_close, compiled, run, run_onnxruntime, runtime_kinds

TABLE = noise(300, 64)
TIED = {
    "embedding": """(int64[2,3] x) => (float[2,3,300] y) { e = Gather(w, x)  n = LayerNormalization(e, gain, gain)
        t = Transpose(w)  p = MatMul(n, t)  y = Mul(p, half) }""",
    "autoencoder": """(float[2,3,300] x) => (float[2,3,300] y) {
        e = MatMul(x, w)  r = Relu(e)  t = Transpose(w)  y = MatMul(r, t) }""",
    "branches": """(float[2,3,64] x) => (float[2,3,300] y) { s = ReduceSum<keepdims = 0>(x)  c = Less(s, half)
        t = Transpose(w)  y = If(c) <then_branch = a () => (p) { m = MatMul(x, t) p = Mul(m, half) },
                                     else_branch = b () => (q) { g = Mul(x, gain) q = MatMul(g, t) }> }""",
}


def stored_bytes(model, folder):
    return sum(path.stat().st_size for path in model.save(folder) if path.suffix != ".xml")


@pytest.mark.parametrize("target", ["ir", "onnx"])
@pytest.mark.parametrize("name", TIED)
def test_tied_weights_are_stored_once(tmp_path, name, target):
    source = onnx_model(TIED[name], w=TABLE, gain=noise(64), half=np.float32(0.5))
    model = mo.convert_model(source, target=target, compress_to_fp16=target == "ir")
    (input,) = model.inputs
    x = np.arange(6).reshape(2, 3) if input.dtype == "int64" else noise(*input.shape)
    assert_close(run(model, [x]), run_onnxruntime(source.SerializeToString(), [x]), 2e-3)
    assert stored_bytes(model, tmp_path) < 1.05 * TABLE.size * (2 if target == "ir" else 4)


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"u": noise(256) + 1e3 * (np.arange(256) == 0)}, "s = Mul(x, u)"),
        ({"u": noise(256)}, "s = Add(x, u)"),
    ],
)
def test_no_fold_keeps_a_large_layer_from_fp16(tmp_path, options, text):
    weights = {"u": np.float32(options["u"]), "w": noise(256, 256)}
    source = onnx_model(f"(float[1,256] x) => (float[1,256] y) {{ {text} y = MatMul(s, w) }}", **weights)
    assert stored_bytes(mo.convert_model(source, compress_to_fp16=True), tmp_path) < 1.05 * 2 * 256 * 256


@pytest.mark.parametrize("kind", ["u4", "i4", "nf4", "f4e2m1", "f8e4m3", "f8e5m2"])
def test_low_bit_weights_of_an_ir_stay_packed(tmp_path, kind):
    type, x = getattr(ov.Type, kind), layers.parameter([2, 128], np.float32, name="x")
    data = ov.Tensor(type, [96, 4, 32])
    # Without the codes of infinity and NaN.
    data.data[:] = (
        (np.random.default_rng(0).integers(0, 256, data.data.shape) & (0xBF if "8" in kind else 0xFF))
        .astype(np.uint8)
        .view(data.data.dtype)
    )
    real = layers.multiply(layers.convert(layers.constant(data), np.float16), np.float16(np.abs(noise(96, 4, 1))))
    matrix = layers.convert(layers.reshape(real, [96, 128], False), np.float32)
    ov.save_model(ov.Model([layers.matmul(x, matrix, False, True)], [x]), path := tmp_path / "m.xml", False)
    want = compiled(path)([noise(2, 128)])
    for target in ("ir", "onnx"):
        model = mo.convert_model(path, target=target)
        assert_close(run(model, [noise(2, 128)]), want, 2e-3)
        if target == "ir" or kind not in ("nf4", "f4e2m1"):
            assert stored_bytes(model, tmp_path / "out") < path.with_suffix(".bin").stat().st_size + 1000


def four_bit_model():
    text = """(float[3,128] x) => (float[3,80] y) {
        y = com.microsoft.MatMulNBits<K = 128, N = 80, bits = 4, block_size = 32>(x, codes, scales) }"""
    codes = np.random.default_rng(0).integers(0, 256, (80, 4, 16), np.uint8)
    model = onnx_model(text, codes=codes, scales=noise(320))
    model.opset_import.add(domain="com.microsoft", version=1)
    return model


@pytest.mark.parametrize(
    ("options", "is_small"),
    [
        ({}, True),
        ({"target": "onnx"}, True),
        ({"target": "onnx", "opset": "source"}, True),
        ({"target": "onnx", "opset": 17}, False),
    ],
)
def test_four_bit_onnx_weights_stay_packed_where_the_type_is_there(tmp_path, options, is_small):
    source, x = four_bit_model(), noise(3, 128)
    model = mo.convert_model(source, **options)
    assert_close(run(model, [x]), run_onnxruntime(source.SerializeToString(), [x]))
    assert (stored_bytes(model, tmp_path) < 1.06 * source.ByteSize()) == is_small


def kinds(model):
    return Counter(node.op_type for node in model.graph.node)


@pytest.mark.parametrize(("opset", "written"), [(None, 17), (23, 23), (" Source", 23)])
def test_fused_ops_are_kept_where_the_op_set_has_them(opset, written):
    source, feed = decoders.llama(), decoders.step([[1, 2, 3]], 0) | decoders.empty_cache(1)
    feed["attention_mask"][0, 0] = 0
    model = mo.convert_model(source, target="onnx", opset=opset)
    assert model.to_onnx().opset_import[0].version == written
    fused = [kinds(model.to_onnx())[kind] for kind in ("Attention", "RMSNormalization", "RotaryEmbedding")]
    assert fused == ([1, 2, 2] if written == 23 else [0, 0, 0])
    assert_close(run(model, feed), run_onnxruntime(source.SerializeToString(), feed))


def test_dynamic_quantization_is_kept():
    text = """(float[2,8] x) => (int32[2,4] y, float s) {
        q, s, z = DynamicQuantizeLinear(x)  y = MatMulInteger(q, w, z) }"""
    source = onnx_model(text, w=np.arange(32, dtype=np.int8).reshape(8, 4))
    assert kinds(mo.convert_model(source, target="onnx").to_onnx()) == kinds(source)


def test_an_op_of_an_unknown_domain_passes_through_if_its_types_are_stated():
    source = onnx_model(
        '(float[2] x) => (float[2] y) { a = acme.Blur<mode = "soft", sizes = [1, 2]>(x, , w)  y = Relu(a) }', w=noise(3)
    )
    source.opset_import.add(domain="acme", version=4)
    with pytest.raises(mo.MoError, match=r"acme\.Blur"):
        mo.convert_model(source, target="onnx")
    source.graph.value_info.append(onnx.helper.make_tensor_value_info("a", onnx.TensorProto.FLOAT, [2]))
    model = mo.convert_model(source, target="onnx")
    assert "passes it on" in model.warnings[0]
    onnx.checker.check_model(written := model.to_onnx(), full_check=True)
    node = written.graph.node[0]
    assert (node.domain, written.opset_import[1].version, node.input[1]) == ("acme", 4, "")
    assert list(node.attribute) == list(source.graph.node[0].attribute)
    with pytest.raises(mo.MoError, match=r"acme\.Blur"):
        mo.convert_model(source)


def test_openvino_fuses_a_decoders_norms_rotations_and_cache():
    found = runtime_kinds(mo.convert_model(decoders.llama(), stateful=True).to_openvino())
    assert [found[kind] for kind in ("RMS", "RoPE", "ScaledDotProductAttention")] == [2, 2, 1]
