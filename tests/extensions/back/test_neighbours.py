"""Further members of the kinds that the work-arounds' examples stand for, on the real runtimes."""

import numpy as np
import pytest

from mo import ops
from mo.graph.types import TensorType
from mo.testing import evaluate_graph
from tests.back.onnx.test_region_maxima import pooling, regions_around
from tests.command import noise
from tests.support import assert_close, run_files, written


def check(b, result, shape, target="ir"):
    b.output(result, "y")
    want = evaluate_graph(b.graph, feed := [noise(*shape)])
    assert_close(run_files(written(b.graph, target), feed), want)


@pytest.mark.parametrize(
    "product",
    [
        lambda b, x: b.matmul(x, b.random(3, 1)),
        lambda b, x: b.matmul(x, b.apply(ops.Dequantize(), np.int8([[3], [-2], [5]]), 0.1, np.int8(0))),
        lambda b, x: b.apply(ops.Einsum(equation="abc,cd->abd"), x, b.random(3, 1)),
    ],
)
def test_a_single_column_keeps_both_of_its_shifts(b, product):
    biased = 1.5 - product(b, b.parameter("x", (4, 2, 3)))
    check(b, b.gather(biased, [1, 0]) + 0.7, (4, 2, 3))


@pytest.mark.parametrize("shape", [(2, 3, 3, 4), (2, 3, 2, 2, 4)])
def test_a_scale_for_each_channel_follows_a_dynamic_product(b, shape):
    product = b.relu(b.matmul(b.parameter("x", (None, *shape[1:])), b.random(4, 3)))
    check(b, product * b.random(3, *[1] * (len(shape) - 2)), shape)


@pytest.mark.parametrize("shape", [(3, 3, 1), (2, 3, 3, 1)])
def test_mish_follows_attention(b, shape):
    x = b.parameter("x", shape)
    weights = b.softmax(b.matmul(b.relu(x), -x, transpose_b=True), -1)
    check(b, b.apply(ops.Mish(), b.matmul(weights, x) * -1.5), shape)


def test_a_quantized_pointwise_convolution_reads_a_transposed_part(b):
    _, part = b.split(b.parameter("x", (4, 1, 7, 7)), 2, [1, 6])
    weights = b.apply(ops.Dequantize(), np.arange(49, dtype=np.int8).reshape(7, 7, 1, 1), 0.01, np.int8(5))
    check(b, b.convolution(b.transpose(part, (0, 3, 1, 2)), weights), (4, 1, 7, 7))


def test_a_scale_follows_a_product_with_snapped_weights_of_higher_rank(b):
    weights = b.apply(
        ops.FakeQuantize(levels=255),
        b.random(1, 24, 3),
        *[np.full((1, 1, 1), end, np.float32) for end in (-1, 1, -1, 1)],
    )
    check(b, b.matmul(b.parameter("x", (3, 24)), weights) * b.random(3), (3, 24))


@pytest.mark.parametrize("target", ["ir", "onnx"])
@pytest.mark.parametrize("size", [3, None])
@pytest.mark.parametrize("scales", [[2, 1.25], [1.25, 1.1]], ids=["another axis grows", "none does"])
def test_an_axis_that_keeps_its_size_is_resized_with_the_channels(b, target, size, scales):
    x = b.parameter("x", (2, 3, size, size))
    check(b, b.apply(ops.Interpolate(axes=(1, 3), mode="linear"), x, np.float32(scales)), (2, 3, 3, 3), target)


def test_strides_follow_a_long_chain_of_pointwise_convolutions(b):
    weights = b.apply(ops.Dequantize(), np.arange(16, dtype=np.int8).reshape(4, 4, 1, 1), 0.01, np.int8(5))
    x = b.convolution(b.transpose(b.parameter("x", (1, 6, 4, 4)), (0, 3, 1, 2)), weights)
    for _ in range(4):
        x = b.convolution(b.apply(ops.Tanh(), x + b.random(4, 1, 1)), b.random(4, 4, 1, 1))
    check(b, b.convolution(b.relu(x), b.random(4, 4, 1, 1), strides=(2, 2)), (1, 6, 4, 4))


def test_an_lstm_with_dynamic_axes_starts_from_states_of_one_sample(b):
    layer = ops.Recurrent(
        cell="lstm",
        operands=("x", "w", "r", "hidden", "cell"),
        gates=ops.GATES["lstm"],
        activations=tuple(map(ops.Activation, ("sigmoid", "tanh", "tanh"))),
    )
    weights, states = (b.random(1, 8, 3), b.random(1, 8, 2)), (b.random(1, 1, 2), b.random(1, 1, 2))
    check(b, b.apply_all(layer, b.parameter("x", (None, None, 3)), *weights, *states)[0], (1, 4, 3))


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize(("cell", "names"), [("gru", ("sigmoid", "relu")), ("lstm", ("sigmoid", "relu", "tanh"))])
def test_a_scale_follows_the_last_state_of_a_layer_with_unusual_activations(b, cell, names, size):
    gates = ops.GATES[cell]
    layer = ops.Recurrent(
        cell=cell, operands=("x", "w", "r"), gates=gates, activations=tuple(map(ops.Activation, names))
    )
    weights = b.random(1, len(gates) * size, 3), b.random(1, len(gates) * size, size)
    check(b, b.apply_all(layer, b.parameter("x", (2, 3, 3)), *weights)[1] * 0.5, (2, 3, 3))


@pytest.mark.parametrize(("shape", "lengths"), [((None, 3, 1), {}), ((2, 3, 1), {"lengths": np.int32([2, 3])})])
def test_a_shift_follows_the_last_state_of_a_layer_with_a_given_first_state(b, shape, lengths):
    given = {"x": b.parameter("x", shape), "w": b.random(1, 2, 1), "r": b.random(1, 2, 2), "hidden": b.random(2, 1, 2)}
    given |= lengths
    layer = ops.Recurrent(
        cell="rnn", operands=tuple(given), gates=ops.GATES["rnn"], activations=(ops.Activation("tanh"),)
    )
    check(b, b.apply_all(layer, *given.values())[1] + 0.7, (2, 3, 1))


@pytest.mark.parametrize("size", [(3, 2), (7, 7)])
@pytest.mark.parametrize("declared", [(2, 2, 15, 14), (None, 2, None, None)])
def test_regions_are_pooled_in_a_loop_as_onnx_runtime_pools_them(declared, size):
    feed = [noise(2, 2, 15, 14) - 1, regions_around((2, 2, 15, 14), 90)]
    native = written(pooling(declared, None, size), "onnx")
    files = written(pooling(declared, None, size), for_sse41=True)
    assert b"ROIPooling" not in files["model.xml"]
    assert_close(run_files(files, feed), run_files(native, feed), 0)


@pytest.mark.parametrize(("size", "axis"), [(2, 0), (None, 3)], ids=["along another axis", "of dynamic size"])
def test_repeated_parts_are_no_resize(b, size, axis):
    width = 4 if size is None else size
    first, second = b.split(b.parameter("x", (2, 3, 4, size)), 3, 2)
    check(b, b.concat([first, first, second, second], axis), (2, 3, 4, width))


def test_a_single_filter_is_padded_past_its_kernel(b):
    y = b.convolution(b.parameter("x", (2, 1, 5, 5)), b.random(1, 1, 1, 1), pads_begin=(1, 2), pads_end=(0, 2))
    check(b, y, (2, 1, 5, 5))


def test_the_work_arounds_pass_over_values_of_unknown_rank(b):
    x, anything = b.relu(b.parameter("x", (1, 2, 2, 2))), b.input(TensorType(np.dtype(np.float32), None), "anything")
    places = b.convert(b.apply(ops.NonZero(), x), np.float32)
    b.output(b.max_pool(b.transpose(x, (0, 3, 1, 2)), (2, 2)), "pooled")
    b.output(b.matmul(places, anything) + x * anything + b.reduce(ops.ReduceSum, x, [3]) * anything, "y")
    assert b'type="MatMul"' in written(b.graph)["model.xml"]


def test_a_loop_takes_over_a_value_from_outside(b):
    x = b.parameter("x", (3,))
    check(b, b.add(*b.loop(2, True, [-x, x * 3], lambda _, state: (True, [x, state[0] + state[1]], []))), (3,))


def test_an_lstm_cell_has_its_gates_in_another_order(b):
    x = b.parameter("x", (3, 3))
    out, new, forget, entry = b.split(b.matmul(b.concat([x, -x], 1), b.random(6, 12)) + b.random(12), 1, 4)
    out, forget, entry = (b.apply(ops.Sigmoid(), gate) for gate in (out, forget + 1, entry))
    check(b, b.apply(ops.Tanh(), forget * b.relu(x) + entry * b.apply(ops.Tanh(), new)) * out, (3, 3))


def test_square_attention_has_scaled_keys_with_their_heads_last(b):
    x = b.parameter("x", (4, 4, 4, 4))
    scores = b.matmul(b.relu(x), b.transpose(x, (0, 2, 3, 1)), transpose_b=True) * 0.5
    check(b, b.matmul(b.softmax(scores, 3), -x), (4, 4, 4, 4))


def test_a_padded_quantized_pointwise_convolution_follows_a_transpose(b):
    weights = b.apply(ops.Dequantize(), np.arange(16, dtype=np.int8).reshape(4, 4, 1, 1), 0.01, np.int8(0))
    x = b.transpose(b.parameter("x", (1, 4, 4, 4)), (0, 2, 3, 1))
    check(b, b.convolution(x, weights, pads_begin=(1, 0)), (1, 4, 4, 4))


@pytest.mark.parametrize("shape", [(3, 4), (3, 4, 2, 2)])
def test_a_bias_is_quantized_behind_a_layer_with_another_reader(b, shape):
    x, ones = b.parameter("x", (None, *shape[1:])), [1] * (len(shape) - 2)
    y = (b.convolution if ones else b.matmul)(x, b.random(4, 4, *ones))
    check(b, b.elementwise(ops.FakeQuantize(levels=256), y + b.positive(1, 4, *ones), 0, 5, 0, 5) - y, shape)
