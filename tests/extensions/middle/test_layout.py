"""The layout sweep, and the local rules that dissolve a Transpose."""

import numpy as np
import pytest

from mo import ops
from mo.graph.types import TensorType
from mo.testing import check_rewrite, check_unchanged, evaluate_graph, op_types
from tests.support import assert_close, run_graph

NHWC, NCHW = (0, 2, 3, 1), (0, 3, 1, 2)


def convolution(b, x):
    return b.transpose(b.convolution(b.transpose(x, NCHW), b.random(4, x.shape[3], 1, 1)), NHWC)


def quantized(b, x):
    scale, zero = b.constant([0.11, 0.13, 0.17, 0.19]), b.constant([1, 2, 3, 4], np.int8)
    return b.apply(ops.Dequantize(), b.apply(ops.Quantize(), x, scale, zero), scale, zero)


BETWEEN = {
    "bias": lambda b, x: b.relu(x + b.random(4)),
    "broadcast over rows": lambda b, x: x * b.random(4, 1, 1),
    "residual": lambda b, x: x + convolution(b, b.relu(x)),
    "concat": lambda b, x: b.concat([x, convolution(b, x)], 3),
    "split": lambda b, x: b.multiply(*b.split(x, 3, 2)),
    "pad": lambda b, x: b.pad(x, [0, 1, 0, 2], [0, 0, 3, 0], 1.0),
    "slice": lambda b, x: b.slice(x, [1, 3], [1, 0], [4, 2]),
    "softmax": lambda b, x: b.softmax(x, 3),
    "excitation": lambda b, x: x * convolution(b, b.reduce(ops.ReduceMean, x, [1, 2], keep_dims=True)),
    "quantize pair": quantized,
}


@pytest.mark.parametrize("name", BETWEEN)
def test_transposes_between_two_layers_cancel(b, name):
    b.output(convolution(b, BETWEEN[name](b, convolution(b, b.parameter("x", (None, 4, 4, 4))))), "y")
    kinds = op_types(check_rewrite(b.graph, "SinkTransposes"))
    assert (kinds[0], kinds[-1], kinds.count("Transpose")) == ("Transpose", "Transpose", 2)


def test_a_transpose_vanishes_in_a_global_pool(b):
    b.output(b.reduce(ops.ReduceMean, convolution(b, b.parameter("x", (2, 4, 4, 4))), [1, 2]), "y")
    assert op_types(check_rewrite(b.graph, "SinkTransposes")) == ["Transpose", "Convolution", "ReduceMean"]


def test_a_transpose_is_not_multiplied(b):
    x = b.transpose(b.parameter("x", (2, 4, 4, 4)), NHWC)
    first, second = b.split(x, 3, 2)
    b.output(first, "first")
    b.output(second, "second")
    b.output(b.transpose(b.parameter("u", (2, 4, 4, 4)), NHWC) + b.parameter("v", (2, 4, 4, 4)), "sum")
    check_unchanged(b.graph, "SinkTransposes")


def test_a_transpose_stays_out_of_a_transformer_s_residual_stream(b):
    x = b.transpose(b.parameter("patches", (2, 4, 5)), (0, 2, 1))
    for _ in range(3):
        x = x + (b.matmul(b.apply(ops.MVN(axes=(2,), epsilon=1e-5), x), b.random(4, 4)) + b.random(4))
    b.output(b.reduce(ops.ReduceMean, x, [1]), "y")
    check_unchanged(b.graph, "SinkTransposes")


def test_a_transpose_passes_an_unsqueeze(b):
    b.output(b.transpose(b.unsqueeze(b.parameter("x", (3, 3)), [1]), (1, 0, 2)), "y")
    assert op_types(check_rewrite(b.graph, "TransposeBeforeUnsqueeze")) == ["Unsqueeze"]


def test_a_transpose_of_ones_joins_a_reshape_on_either_side(b):
    x = b.transpose(b.reshape(b.parameter("x", (None, 4)), [-1, 1, 1, 4]), NCHW)
    b.output(x, "earlier")
    b.output(b.reshape(b.transpose(b.reduce(ops.ReduceSum, x, [2, 3], keep_dims=True), NHWC), [-1, 4]), "later")
    assert "Transpose" not in op_types(
        check_rewrite(b.graph, "TransposeIntoEarlierReshape", "TransposeIntoLaterReshape")
    )


def test_a_transpose_of_ones_becomes_a_reshape(b):
    pooled = b.reduce(ops.ReduceSum, b.parameter("x", (None, 4, 2, 2)), [2, 3], keep_dims=True)
    b.output(b.transpose(pooled, NHWC), "y")
    assert op_types(check_rewrite(b.graph, "TransposeToReshape")) == ["ReduceSum", "Reshape"]


@pytest.mark.parametrize("size", [1, 2])
def test_a_transpose_that_moves_data_or_would_after_a_reshape_stays(b, size):
    moved = b.transpose(b.parameter("x", (1, 4, size, size)), NHWC)
    b.output(b.reshape(moved, [-1, 4]), "later")
    b.output(b.transpose(b.reshape(moved, [1, -1, 2]), (0, 2, 1)), "earlier")
    check_unchanged(b.graph, "TransposeIntoEarlierReshape", "TransposeIntoLaterReshape", "TransposeToReshape")


def test_a_shape_is_read_in_front_of_a_transpose(b):
    b.output(b.shape_of(b.transpose(b.parameter("x", (None, 4, 5, 6)), NHWC)), "y")
    assert op_types(check_rewrite(b.graph, "TransposeIntoShapeOf")) == ["ShapeOf", "Gather"]


def test_only_a_swap_of_the_last_axes_joins_a_matmul(b):
    x = b.parameter("x", (3, 3, 3))
    b.output(b.matmul(b.transpose(x, (1, 0, 2)), b.transpose(x, (0, 2, 1)), transpose_b=True), "y")
    assert op_types(check_rewrite(b.graph, "TransposeIntoMatMul")) == ["Transpose", "MatMul"]


def pooled(b, shape=(None, 4, 2, 2)):
    """[N, C, 1, 1], whatever is fed."""
    return b.reduce(ops.ReduceSum, b.parameter("x", shape), [2, 3], keep_dims=True)


def test_a_transpose_stays_behind_a_reshape_that_copies_a_size_that_moves(b):
    b.output(b.transpose(b.reshape(b.parameter("x", (None, 4)), [-1, 0, 1, 1], special_zero=True), NHWC), "y")
    check_unchanged(b.graph, "TransposeIntoEarlierReshape")


def test_a_transpose_stays_before_a_reshape_that_copies_a_size_that_moves(b):
    b.output(b.reshape(b.transpose(pooled(b), NHWC), [0, 0, -1], special_zero=True), "y")
    check_unchanged(b.graph, "TransposeIntoLaterReshape")


def test_a_size_of_one_is_not_taken_for_a_copy(b):
    b.output(b.reshape(b.transpose(pooled(b), NHWC), [0, 1, 4], special_zero=True), "y")
    assert "Transpose" not in op_types(check_rewrite(b.graph, "TransposeIntoLaterReshape"))


def test_a_transpose_joins_reshapes_that_copy_only_the_batch(b):
    x = b.reshape(b.transpose(pooled(b), NHWC), [0, 4], special_zero=True)
    b.output(b.transpose(b.reshape(x, [0, 1, 4], special_zero=True), (0, 2, 1)), "y")
    graph = check_rewrite(b.graph, "TransposeIntoEarlierReshape", "TransposeIntoLaterReshape")
    assert "Transpose" not in op_types(graph)


@pytest.mark.parametrize("shape", [[1, 4], [0, 4]])
def test_a_shape_that_fits_no_other_input_takes_in_a_transpose_of_ones(b, shape):
    b.output(b.reshape(b.transpose(b.parameter("x", (1, 4, 1, 1)), NHWC), shape, special_zero=True), "y")
    assert op_types(check_rewrite(b.graph, "TransposeIntoLaterReshape")) == ["Reshape"]


def test_a_transpose_that_moves_two_dynamic_axes_is_no_reshape(b):
    b.output(b.transpose(pooled(b, (None, None, 2, 2)), (2, 3, 0, 1)), "y")
    check_unchanged(b.graph, "TransposeToReshape")


def test_the_shape_of_a_transpose_needs_a_known_rank(b):
    x = b.input(TensorType(np.dtype(np.float32), None), "x")
    b.output(b.shape_of(b.apply(ops.Transpose(order=(1, 0)), x)), "y")
    check_unchanged(b.graph, "TransposeIntoShapeOf")


@pytest.mark.parametrize("flags", [(False, False), (True, False), (False, True)])
@pytest.mark.parametrize("swapped", [0, 1])
def test_either_operand_s_transpose_flips_its_flag(b, flags, swapped):
    operands = [b.parameter(name, (2, 3, 3)) for name in "xy"]
    operands[swapped] = b.transpose(operands[swapped], (0, 2, 1))
    b.output(b.matmul(*operands, transpose_a=flags[0], transpose_b=flags[1]), "z")
    assert op_types(check_rewrite(b.graph, "TransposeIntoMatMul")) == ["MatMul"]


def sources_of_transposes(b):
    graph = check_rewrite(b.graph, "SinkTransposes")
    return sorted(node.inputs[0].op.kind for node in graph.ordered() if isinstance(node.op, ops.Transpose))


def channels_last(b, name="x"):
    return b.transpose(b.parameter(name, (2, 4, 5, 6)), NHWC)


def test_two_transposes_become_one_behind_a_sum(b):
    b.output(channels_last(b, "x") + channels_last(b, "y"), "z")
    assert sources_of_transposes(b) == ["Add"]


def test_a_transpose_moves_to_less_data_but_not_to_more(b):
    b.output(b.slice(channels_last(b, "x"), [1], [0], [2]), "less")
    b.output(b.pad(channels_last(b, "y"), [0, 1, 1, 0], [0] * 4), "more")
    assert sources_of_transposes(b) == ["Parameter", "Slice"]


def test_a_transpose_that_another_reader_needs_is_not_doubled(b):
    b.output(x := channels_last(b), "plain")
    b.output(b.relu(x), "y")
    check_unchanged(b.graph, "SinkTransposes")


def test_a_reader_of_the_shape_does_not_hold_a_transpose_back(b):
    x = channels_last(b)
    b.output(b.shape_of(x), "shape")
    b.output(b.relu(x), "y")
    assert "Relu" in sources_of_transposes(b)


@pytest.mark.parametrize("readers", [3, 20])
def test_a_transpose_passes_all_its_readers_if_it_cancels_behind_each(b, readers):
    x = channels_last(b)
    for at in range(readers):
        b.output(b.transpose(b.relu(x + at), NCHW), f"y{at}")
    assert sources_of_transposes(b) == []


@pytest.mark.parametrize("shape", [(2, 1, 1, 4), (4,)])
def test_a_vector_for_each_sample_is_free_to_transpose(b, shape):
    b.output(b.transpose(b.relu(channels_last(b) * b.parameter("gate", shape)), NCHW), "y")
    assert "Relu" not in sources_of_transposes(b)


def test_a_transpose_is_lifted_over_what_can_fold_into_the_convolution(b):
    x = b.pad(b.parameter("x", (2, 5, 6, 4)) * b.random(4) + b.random(4), [0, 1, 1, 0], [0] * 4)
    b.output(b.shape_of(x), "shape")
    b.output(b.convolution(b.transpose(x, NCHW), b.random(3, 4, 2, 2)), "y")
    feed = [b.rng.normal(size=(2, 5, 6, 4)).astype(np.float32)]
    want = evaluate_graph(b.graph, feed)
    assert_close(run_graph(b.graph, feed, target="onnx"), want)
    assert op_types(b.graph)[0] == "Transpose"


@pytest.mark.parametrize("form", ["two variables", "another reader", "an activation", "a lower rank"])
def test_a_transpose_is_not_lifted_over_anything_else(b, form):
    x = b.parameter("x", (4,) if form == "a lower rank" else (2, 5, 6, 4))
    x = x * (b.parameter("y", x.shape) if form == "two variables" else b.random(2, 5, 6, 4))
    if form == "another reader":
        b.output(x, "scaled")
    x = b.relu(x) if form == "an activation" else x
    b.output(b.convolution(b.transpose(x, NCHW), b.random(3, 4, 2, 2)), "z")
    check_unchanged(b.graph, "SinkTransposes")


def test_a_transpose_is_not_lifted_over_a_gather_that_drops_an_axis(b):
    x = b.transpose(b.gather(b.parameter("x", (4, 4, 4, 2)), 0, 3), (0, 2, 1))
    b.output(b.convolution(x, b.random(3, 4, 2)), "z")
    check_unchanged(b.graph, "SinkTransposes")
