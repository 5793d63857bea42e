"""A small file gets a result or a refusal, and not unbounded work."""

import numpy as np
import onnx
import pytest

import mo
from tests.command import noise, onnx_model
from tests.support import assert_close, layer_types, run, run_onnxruntime


def test_a_huge_window_on_a_constant_is_left_to_the_runtime():
    window = "kernel_shape = [2000, 2000], pads = [1999, 1999, 1999, 1999], strides = [2000, 2000]"
    text = f"(float[1] x) => (float[1,1,2,2] y) {{ p = MaxPool<{window}>(c) y = Add(x, p) }}"
    assert "MaxPool" in layer_types(mo.convert_model(onnx_model(text, c=noise(1, 1, 2, 2))))


def test_a_huge_sum_of_constants_is_left_to_the_runtime():
    text = '(float[1] x) => (float[1] y) { s = Einsum<equation = "a,b,c,d->">(v, v, v, v) y = Add(x, s) }'
    assert "Einsum" in layer_types(mo.convert_model(onnx_model(text, v=noise(999))))


def nested_loops(depth):
    body = "o0 = Concat<axis = 0>(s1, x)"
    for level in range(1, depth + 1):
        start = "x" if level == depth else f"s{level + 1}"
        ends = f"(int64 i{level}, bool k{level}, float[] s{level}) => (bool n{level}, float[] o{level - 1})"
        body = f"o{level} = Loop(m, , {start}) <body = b {ends} {{ n{level} = Identity(k{level}) {body} }}>"
    return onnx_model(f"(float[2] x, int64 m) => (float[n] o{depth}) {{ {body} }}")


def test_nested_loops_that_grow_a_value():
    assert mo.convert_model(nested_loops(20), target="onnx").outputs[0].shape == ("n",)
    feed = [noise(2), np.array(2)]
    assert_close(run(mo.convert_model(nested_loops(3), target="onnx"), feed), [np.tile(noise(2), 9)])


def test_functions_that_double():
    model = onnx_model("(float[1] x) => (float[1] y) { y = own.f20(x) }")
    model.opset_import.add(domain="own", version=1)
    for level in range(21):
        body = f"t = own.f{level - 1}(a) b = own.f{level - 1}(t)" if level else "b = Tanh(a)"
        text = f'<domain: "own", opset_import: ["" : 17, "own" : 1]> f{level} (a) => (b) {{ {body} }}'
        model.functions.append(onnx.parser.parse_function(text))
    with pytest.raises(mo.MoError, match="expands to more than"):
        mo.convert_model(model)


def test_a_sparse_constant_that_would_fill_a_disk(tmp_path):
    model = onnx_model("(float[1,16000] x) => (float[1,16000] y) { y = MatMul(x, s) }")
    parts = onnx.numpy_helper.from_array(noise(1), "s"), onnx.numpy_helper.from_array(np.int64([5]))
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(*parts, [16000, 16000]))
    onnx.save(model, tmp_path / "m.onnx")
    for source in (tmp_path / "m.onnx", model.SerializeToString(), model):
        with pytest.raises(mo.MoError, match=r"float32\[16000,16000\]"):
            mo.convert_model(source)


def test_a_huge_pool_for_seedot(tmp_path):
    text = """(float[1,1,20000,20000] x) => (float[1,1,20000,20000] y) {
        y = AveragePool<kernel_shape = [3, 3], pads = [1, 1, 1, 1]>(x) }"""
    assert sum(path.stat().st_size for path in mo.convert_model(onnx_model(text), target="seedot").save(tmp_path)) < 1e6


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.int64, np.float16, np.bool_])
def test_integers_of_varying_width_are_decoded(dtype):
    rng = np.random.default_rng(0)
    values = (
        (rng.integers(-(2**31), 2**31, 70_000) >> rng.integers(0, 31, 70_000))
        .astype(np.int16 if dtype == np.float16 else dtype)
        .astype(dtype)
    )
    model = onnx_model("(float[1] x) => (float[70000] y) { f = Cast<to = 1>(w) y = Mul(x, f) }")
    model.graph.initializer.append(
        onnx.helper.make_tensor("w", onnx.helper.np_dtype_to_tensor_dtype(values.dtype), [70_000], values)
    )
    assert_close(run(mo.convert_model(model), [np.ones(1, np.float32)]), [values.astype(np.float32)], 0)


def test_large_weights_are_split_and_normalized_in_blocks():
    text = """(float[1,700] x) => (float[1,600] y) <int64[2] parts = {250, 350}> { a, c = Split<axis = 1>(w, parts)
        j = Concat<axis = 1>(c, a)  n = ReduceL2<axes = [0]>(j)  u = Div(j, n)  y = MatMul(x, u) }"""
    model = onnx_model(text, w=noise(700, 600))
    assert_close(
        run(mo.convert_model(model), [noise(1, 700)]), run_onnxruntime(model.SerializeToString(), [noise(1, 700)])
    )
