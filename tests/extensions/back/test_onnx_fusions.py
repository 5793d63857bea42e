import numpy as np
import onnx
import pytest

from mo import ops
from mo.testing import check_unchanged, evaluate_graph, op_types
from tests.support import assert_close, run_files, written


def onnx_ops(b, **options):
    """The ops that the graph is written as, once ONNX Runtime has confirmed its numbers."""
    feed = [b.rng.normal(size=port.shape).astype(np.float32) for port in b.graph.inputs]
    want = evaluate_graph(b.graph, feed)
    files = written(b.graph, "onnx", **options)
    assert_close(run_files(files, feed), want)
    return [node.op_type for node in onnx.load_from_string(files["model.onnx"]).graph.node]


@pytest.mark.parametrize(("bias", "kinds"), [((4, 1, 1), ["Conv"]), ((), ["Conv"]), ((4,), ["Conv", "Add"])])
def test_only_a_bias_along_the_channels_goes_inside_a_convolution(b, bias, kinds):
    b.output(b.convolution(b.parameter("x", (1, 4, 4, 4)), b.random(4, 4, 1, 1)) + b.random(*bias), "y")
    assert onnx_ops(b) == kinds


@pytest.mark.parametrize(("shape", "kinds"), [((4, 4), ["Gemm"]), ((4, 4, 4), ["MatMul", "Add"])])
def test_only_a_product_of_matrices_becomes_gemm(b, shape, kinds):
    b.output(b.matmul(b.parameter("x", shape), b.random(4, 4), transpose_b=True) + b.random(4), "y")
    assert onnx_ops(b) == kinds


@pytest.mark.parametrize(
    ("axes", "scale", "kinds"),
    [
        ((3,), (4,), ["LayerNormalization"]),
        ((2, 3), (4, 1, 1), ["InstanceNormalization"]),
        ((3,), (4, 1), ["LayerNormalization", "Mul", "Add"]),
    ],
)
def test_normalization_takes_in_a_scale_and_a_shift_along_its_own_axes(b, axes, scale, kinds):
    normalized = b.apply(ops.MVN(axes=axes, epsilon=0.01), b.parameter("x", (2, 4, 4, 4)))
    b.output(normalized * b.random(*scale) + b.random(*scale), "y")
    assert onnx_ops(b) == kinds


def test_rows_of_a_dynamic_length_are_normalized_as_instances(b):
    b.output(b.apply(ops.MVN(axes=(2,), epsilon=0.01), b.parameter("x", (2, 3, None))) * b.random(3, 1), "y")
    feed = [b.rng.normal(5, size=(2, 3, 7)).astype(np.float32)]
    want, files = evaluate_graph(b.graph, feed), written(b.graph, "onnx")
    assert_close(run_files(files, feed), want)
    assert [node.op_type for node in onnx.load_from_string(files["model.onnx"]).graph.node] == ["InstanceNormalization"]


def test_an_older_op_set_gets_the_formula(b):
    b.output(b.apply(ops.MVN(axes=(1,), epsilon=0.01), b.parameter("x", (2, 4))), "y")
    assert "ReduceMean" in onnx_ops(b, opset=13)


def test_a_squeeze_stays_behind_a_transpose_that_is_no_recurrent_layer_s(b):
    b.output(b.squeeze(b.transpose(b.parameter("x", (2, 3, 1, 4)), (3, 2, 0, 1)), [1]), "y")
    written(b.graph, "onnx", disable_passes=("SinkTransposes",))
    assert op_types(b.graph) == ["Transpose", "Squeeze"]


@pytest.mark.parametrize(
    ("split", "scales", "matrix", "dtype"),
    [
        ((4, 2, 8), (4, 2, 1), (2, 32), np.int8),
        ((4, 2, 8), (4, 1, 8), (4, 16), np.int8),
        ((4, 2, 8), (4, 2, 1), (4, 16), np.int16),
    ],
)
def test_only_groups_of_a_rows_bytes_become_blocks(b, split, scales, matrix, dtype):
    weights = b.apply(ops.Dequantize(), np.ones(split, dtype), b.positive(*scales), dtype(0))
    b.output(b.matmul(b.parameter("x", (3, matrix[0])), b.reshape(weights, matrix)), "y")
    check_unchanged(b.graph, "DequantizeByBlocks", target="onnx", opset=21)


@pytest.mark.parametrize(("scales", "axis"), [((1, 6), 0), ((4, 1), 1)])
def test_only_rows_with_their_own_scale_are_gathered_as_bytes(b, scales, axis):
    table = b.apply(ops.Dequantize(), np.ones((4, 6), np.int8), b.positive(*scales), np.zeros(scales, np.int8))
    b.output(b.gather(table, b.parameter("rows", (2,), np.int64), axis), "y")
    check_unchanged(b.graph, "GatherBeforeDequantize", target="onnx")
