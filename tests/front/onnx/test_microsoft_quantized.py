"""The QLinear ops of the domain com.microsoft, against ONNX Runtime. An output may be off by one step."""

import itertools

import numpy as np
import onnx
import pytest

import mo
from tests.support import run, run_onnxruntime

pytestmark = pytest.mark.parametrize("dtype", [np.uint8, np.int8])

UNARY = ["x", "x_scale", "x_zero", "scale", "zero"]
BINARY = ["x", "x_scale", "x_zero", "other", "other_scale", "x_zero", "scale", "zero"]


def agree(dtype, shape, layers, *, scale=0.02, zero=100, **constants):
    """Each of `layers` is an op, its inputs and its attributes. `zero` counts from the lowest integer."""
    rng, limits, helper = np.random.default_rng(0), np.iinfo(dtype), onnx.helper
    x, other = rng.integers(limits.min, limits.max, (2, *shape), dtype)
    constants |= {"x_scale": np.float32(0.03), "other_scale": np.float32(0.01), "scale": np.float32(scale)}
    constants |= {"x_zero": dtype(limits.min + 120), "zero": dtype(limits.min + zero), "other": other}
    element = helper.np_dtype_to_tensor_dtype(x.dtype)
    nodes = [
        helper.make_node(op, inputs, [f"y{at}"], domain="com.microsoft", **attributes)
        for at, (op, inputs, attributes) in enumerate(layers)
    ]
    graph = helper.make_graph(
        nodes,
        "quantized",
        [helper.make_tensor_value_info("x", element, shape)],
        [helper.make_tensor_value_info(node.output[0], element, [None] * len(shape)) for node in nodes],
        [onnx.numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    imports = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=imports, ir_version=10)
    want = run_onnxruntime(model.SerializeToString(), [x])
    for target in ("ir", "onnx"):
        got = run(mo.convert_model(model, target=target), [x])
        for layer, ours, theirs in zip(layers, got, want, strict=True):
            assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), (target, layer)
            assert np.abs(ours.astype(int) - theirs).max() <= 1, (target, layer)


@pytest.mark.parametrize("shape", [(2, 7, 6), (1, 6, 7, 5), (1, 4, 5, 6, 4)])
def test_average_pools(dtype, shape):
    count = len(shape) - 2
    paddings = [{}, {"pads": [1] * 2 * count}, {"pads": [0] * count + [2] * count}]
    paddings += [{"auto_pad": mode} for mode in ("SAME_UPPER", "SAME_LOWER", "VALID")]
    layers = [("QLinearGlobalAveragePool", UNARY, options) for options in ({}, {"channels_last": 1})]
    for padding, ceil, include, last in itertools.product(paddings, (0, 1), (0, 1), (0, 1)):
        options = {"ceil_mode": ceil, "count_include_pad": include, "channels_last": last}
        window = {"kernel_shape": [3] * count, "strides": [2] * count, **padding}
        layers.append(("QLinearAveragePool", UNARY, window | {name: 1 for name, on in options.items() if on}))
    agree(dtype, shape, layers)


@pytest.mark.parametrize("scale", [1 / 256, 1 / 255, 0.0101])
def test_softmax(dtype, scale):
    choices = itertools.product((11, 13), ({}, {"axis": 0}, {"axis": 1}, {"axis": -2}))
    layers = [("QLinearSoftmax", UNARY, {"opset": opset, **axis}) for opset, axis in choices]
    agree(dtype, (2, 3, 4), layers, scale=scale, zero=0)


def test_element_wise_ops_with_and_without_zero_points(dtype):
    layers = [("QLinearLeakyRelu", UNARY, {"alpha": 0.3})]
    for op in ("QLinearSigmoid", "QLinearLeakyRelu"):
        layers += [(op, UNARY, {}), (op, ["x", "x_scale", "", "scale", ""], {})]
    layers += [(op, BINARY, {}) for op in ("QLinearAdd", "QLinearMul")]
    layers.append(("QLinearConcat", [*BINARY[6:], *BINARY[:6]], {"axis": -1}))
    layers.append(("QLinearWhere", ["chosen", *BINARY], {}))
    agree(dtype, (8, 30), layers, chosen=np.arange(30) % 3 == 0)


def test_gemm(dtype):
    inputs = [*BINARY[:4], "column_scales", "column_zeros", "bias", "scale", "zero"]
    choices = [{}, {"transA": 1}, {"transB": 1, "alpha": 0.5}]
    constants = {"column_scales": np.float32(np.arange(1, 7) / 999), "bias": np.int32(np.arange(6) * 900)}
    constants["column_zeros"] = np.arange(6, dtype=dtype)
    for options in choices:
        agree(dtype, (6, 6), [("QGemm", inputs, options)], **constants)
