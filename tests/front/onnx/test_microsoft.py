"""The ops of the domain com.microsoft, against ONNX Runtime, which defines them."""

import numpy as np
import pytest

import mo
from tests.front.onnx.models import check, normal, parsed
from tests.support import run, run_onnxruntime

RNG = np.random.default_rng(0)
BYTES = RNG.integers(0, 256, (2, 4, 5, 6), np.uint8)
NUMBERS = {
    "s": np.float32(0.05), "z": np.uint8(120), "t": np.float32(0.03), "u": np.uint8(100), "fine": np.float32(1 / 256),
    "other": RNG.integers(0, 256, (2, 4, 5, 6), np.uint8), "w": RNG.integers(0, 256, (6, 6), np.uint8),
    "columns": RNG.uniform(0.001, 0.003, 6).astype(np.float32), "centres": RNG.integers(120, 136, 6, np.uint8),
    "sums": RNG.integers(-5000, 5000, 6, np.int32), "shape": [-1, 6], "turned": [6, -1], "mask": BYTES > 99,
}  # fmt: skip
POOL = "kernel_shape = [3, 2], strides = [2, 2], pads = [1, 0, 1, 0]"
QUANTIZED = [
    "y = com.microsoft.QLinearAdd(x, s, z, other, t, u, s, u)",
    "y = com.microsoft.QLinearMul(x, s, z, other, t, u, s, u)",
    "y = com.microsoft.QLinearSigmoid(x, s, z, fine, u)",
    "y = com.microsoft.QLinearLeakyRelu(x, s, z, fine, u)",
    "y = com.microsoft.QLinearLeakyRelu<alpha = 0.3>(x, s, z, t, u)",
    "y = com.microsoft.QLinearSoftmax<opset = 13>(x, s, z, fine, u)",
    "y = com.microsoft.QLinearSoftmax<axis = 1, opset = 13>(x, s, z, t, u)",
    "y = com.microsoft.QLinearSoftmax<axis = 2, opset = 11>(x, s, z, fine, u)",
    f"y = com.microsoft.QLinearAveragePool<{POOL}>(x, s, z, t, u)",
    f"y = com.microsoft.QLinearAveragePool<{POOL}, channels_last = 1, count_include_pad = 1>(x, s, z, t, u)",
    f"y = com.microsoft.QLinearAveragePool<{POOL}, channels_last = 1, ceil_mode = 1>(x, s, z, t, u)",
    "y = com.microsoft.QLinearAveragePool<kernel_shape = [2, 2], strides = [2, 2]>(x, s, z, t, u)",
    "y = com.microsoft.QLinearGlobalAveragePool(x, s, z, t, u)",
    "y = com.microsoft.QLinearGlobalAveragePool<channels_last = 1>(x, s, z, t, u)",
    "y = com.microsoft.QLinearConcat<axis = 1>(s, u, x, s, z, other, t, u)",
    "y = com.microsoft.QLinearWhere(mask, x, s, z, other, t, u, s, u)",
    "r = com.microsoft.DequantizeLinear(x, s, z) y = com.microsoft.QuantizeLinear(r, t, u)",
    "r = Reshape(x, shape) y = com.microsoft.QGemm(r, s, z, w, columns, centres, sums, t, u)",
    "r = Reshape(x, shape) y = com.microsoft.QGemm<alpha = 0.5, transB = 1>(r, s, z, w, columns, centres, , t, u)",
    "r = Reshape(x, turned) y = com.microsoft.QGemm<transA = 1>(r, s, z, w, fine, z, sums, s, u)",
]


@pytest.mark.parametrize("body", QUANTIZED)
def test_quantized_op(body):
    rank = "A, B" if "QGemm" in body else "A, B, C, D"
    model = parsed(f"(uint8[2, 4, 5, 6] x) => (uint8[{rank}] y) {{ {body} }}", **NUMBERS)
    (want,) = run_onnxruntime(model.SerializeToString(), [BYTES])
    for target in ("ir", "onnx"):
        (got,) = run(mo.convert_model(model, target=target, compress_to_fp16=False), [BYTES])
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        # A value that lies between two steps may round either way.
        assert np.abs(got.astype(int) - want).max() <= 1


def test_a_quantized_product_with_a_float_result():
    body = "y = com.microsoft.QGemm<alpha = 0.5>(x, s, z, w, columns, centres, sums)"
    check(parsed(f"(uint8[5, 6] x) => (float[5, 6] y) {{ {body} }}", **NUMBERS), [BYTES[0, 0]])


@pytest.mark.parametrize(
    "body",
    [
        "y = com.microsoft.Gelu(x)",
        "y = com.microsoft.BiasGelu(x, v)",
        "y = com.microsoft.FastGelu(x, v)",
        "y = com.microsoft.QuickGelu(x)",
        "y = com.microsoft.QuickGelu<alpha = 0.5>(x)",
        "y = com.microsoft.SkipLayerNormalization<epsilon = 0.1>(x, skip, v)",
        "n, , , sum = com.microsoft.SkipLayerNormalization(x, skip, v, w, u) y = Mul(n, sum)",
    ],
)
def test_fused_op(body):
    weights = dict(zip("uvw", normal(3, 6), strict=True), skip=normal(2, 5, 6)[::-1])
    check(parsed(f"(float[2, 5, 6] x) => (float[2, 5, 6] y) {{ {body} }}", **weights))


@pytest.mark.parametrize("bits", [None, 2, 8])
@pytest.mark.parametrize(("size", "more"), [(32, ""), (40, ", zeros, , bias")])
def test_a_product_with_packed_weights(bits, size, more):
    rng, blocks, width = np.random.default_rng(size), -(-size // 16), bits or 4
    weights = {
        "w": rng.integers(0, 256, (3, blocks, 2 * width), np.uint8),
        "scales": normal(3 * blocks),
        "zeros": rng.integers(0, 256, (3, -(-blocks * width // 8)), np.uint8),
        "bias": normal(3),
    }
    attributes = f"K = {size}, N = 3, block_size = 16" + (f", bits = {bits}" if bits else "")
    body = f"y = com.microsoft.MatMulNBits<{attributes}>(x, w, scales{more})"
    check(parsed(f"(float[2, 5, {size}] x) => (float[2, 5, 3] y) {{ {body} }}", **weights))
