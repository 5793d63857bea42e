"""The fused ops of com.microsoft, and those with quantized weights, against ONNX Runtime."""

import ml_dtypes
import numpy as np
import pytest

from tests.front.onnx.models import normal
from tests.front.onnx.test_microsoft_attention import check_op

f32, i32 = np.float32, np.int32
X = normal(2, 3, 8)


def codes(dtype, *shape, high=256):
    return np.random.default_rng(shape).integers(0, high, shape).astype(np.uint8).astype(dtype)


@pytest.mark.parametrize(
    ("activation", "parameters"),
    [("Relu", None), ("Tanh", None), ("LeakyRelu", [0.2]), ("Clip", [-1.0, 2.0]), ("HardSigmoid", [0.3, 0.4])],
)
def test_fused_convolution(activation, parameters):
    inputs = normal(1, 4, 5, 5), normal(6, 2, 3, 3), normal(6), normal(1, 6, 3, 3)
    window = {"group": 2, "pads": [1] * 4, "strides": [2, 2]}
    check_op("FusedConv", *inputs, fixed=[1, 2], activation=activation, activation_params=parameters, **window)


@pytest.mark.parametrize(
    "case",
    [
        "Sigmoid", "Softplus", "Softsign", "Elu alpha", "ThresholdedRelu alpha", "Selu alpha gamma",
        "ScaledTanh alpha beta", "ParametricSoftplus alpha beta",
    ],
)  # fmt: skip
def test_fused_gemm(case):
    activation, *names = case.split()
    parameters = {f"activation_{name}": value for name, value in zip(names, (0.7, 1.3), strict=False)}
    inputs = X[0], normal(5, 8), normal(5)
    check_op("FusedGemm", *inputs, fixed=[1], transB=1, alpha=0.5, beta=2.0, activation=activation, **parameters)


@pytest.mark.parametrize("op", ["FusedMatMul", "TransposeMatMul"])
def test_fused_matmul(op):
    check_op(op, X, normal(2, 3, 4), transA=1, alpha=0.5)


def test_fused_matmul_of_moved_batches():
    check_op("FusedMatMul", normal(5, 2, 3, 4), normal(6, 2, 3, 4), transBatchA=1, transBatchB=1, transB=1)


@pytest.mark.parametrize(("op", "more"), [("SkipLayerNormalization", 2), ("SkipSimplifiedLayerNormalization", 1)])
def test_all_outputs_of_the_skip_norms(op, more):
    check_op(op, X, normal(1, 3, 8), normal(8), *normal(more, 8), fixed=[2, 3, 4], outputs=4, epsilon=0.1)


@pytest.mark.parametrize("is_full", [False, True])
def test_embed_layer_normalization(is_full):
    ids = i32([[4, 0, 2], [1, 3, 3]])
    inputs = [ids, None, normal(5, 8), normal(6, 8), None, normal(8), -normal(8)]
    if is_full:
        inputs[1], inputs[4] = ids % 2, normal(2, 8)
        inputs += [i32([[1, 1, 0], [1, 0, 0]]), i32([[5, 1, 2]])]
    results = {"outputs": 3, "ranks": [3, 1, 3], "types": [f32, i32, f32]}
    check_op("EmbedLayerNormalization", *inputs, fixed=range(2, 7), epsilon=0.01, **results)


@pytest.mark.parametrize("width", [32, 40])
def test_float_zero_points(width):
    blocks = -(-width // 16)
    inputs = normal(2, width), codes(np.uint8, 5, blocks, 8), normal(5, blocks), normal(5 * blocks) + 8
    check_op("MatMulNBits", *inputs, fixed=[1, 2, 3], K=width, N=5, block_size=16)


@pytest.mark.parametrize("bits", [2, 4, 8])
@pytest.mark.parametrize("has_zeros", [False, True])
def test_gather_from_packed_bytes(bits, has_zeros):
    zeros = codes(np.uint8, 6, -(-3 * bits // 8)) if has_zeros else None
    inputs = codes(np.uint8, 6, 6 * bits), np.int64([[5, -2, 0], [1, 9, -7]]), normal(6, 3), zeros
    check_op("GatherBlockQuantized", *inputs, fixed=[0, 2, 3], bits=bits, block_size=16, ranks=[3], types=[f32])


@pytest.mark.parametrize(("gathered", "blocked"), [(0, 1), (1, 0), (1, 1)])
@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4])
def test_gather_from_four_bit_types(gathered, blocked, dtype):
    blocks = (2, 20) if blocked == 0 else (24, 2)
    inputs = codes(dtype, 24, 20, high=16), i32([[17, -1, 0]]), normal(*blocks), codes(dtype, *blocks, high=16)
    axes = {"gather_axis": gathered, "quantize_axis": blocked}
    check_op("GatherBlockQuantized", *inputs, fixed=[0, 2, 3], block_size=16, ranks=[3], types=[f32], **axes)


@pytest.mark.parametrize("shape", [(), (5,)])
def test_products_with_integer_weights(shape):
    weights, scale, zero = codes(np.uint8, 8, 5), abs(normal(5))[: 5 if shape else 1], codes(np.uint8, *shape or [1])
    check_op("DynamicQuantizeMatMul", X, weights, scale, zero, normal(5), fixed=range(1, 5))
    inputs = codes(np.uint8, 2, 3, 8), weights, f32(0.1), scale, np.uint8(100), zero, normal(5)
    check_op("MatMulIntegerToFloat", *inputs, fixed=[1, 3, 5, 6], types=[f32])


@pytest.mark.parametrize("shape", [(2,), (2, 16)])
def test_dynamic_lstm(shape):
    """The bound is for ONNX Runtime's rounding of the hidden states to 8 bits."""
    w, r = (codes(np.int8, 2, size, 16, high=100) - 50 for size in (8, 4))
    scale, zero = abs(normal(*shape)) / 200 + 0.002, np.zeros(shape, np.int8)
    inputs = X, w, r, normal(2, 32), None, normal(2, 3, 4), None, None, scale, zero, scale * 2, zero
    attributes = {"direction": "bidirectional", "hidden_size": 4, "outputs": 3, "ranks": [4, 3, 3]}
    check_op("DynamicQuantizeLSTM", *inputs, fixed=[1, 2, 3, 8, 9, 10, 11], tolerance=0.01, **attributes)
