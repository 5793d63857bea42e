"""Products, inverses, dequantization, lists and XLA's ops against TensorFlow."""

import importlib

import numpy as np
import pytest

from tests.front.tf.live import agree, assert_matches, combinations, normal, traced

pytestmark = pytest.mark.frameworks

X = normal(3, 5, 4)


@pytest.mark.parametrize("dynamic", [False, True])
def test_cumprod(tf, dynamic):
    cases = combinations(axis=[0, -1], exclusive=[False, True], reverse=[False, True])

    def function(x):
        yield [tf.math.cumprod(x, **case) for case in cases]
        yield tf.math.cumprod(tf.cast(x * 3, tf.int32), 1), tf.math.cumprod(x[0, 0], exclusive=True)

    agree(tf, function, X, dynamic=dynamic)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (2, 3, 4, 4), (2, 12, 12)])
def test_inverse(tf, dynamic, shape):
    # The large entries lie off the diagonal, which starts with a zero, so rows must be swapped.
    matrices = normal(*shape) + 6 * np.eye(shape[-1], dtype=np.float32)[::-1]
    if shape[-1] > 1:
        matrices[..., 0, 0] = 0
    agree(tf, lambda x: [tf.linalg.inv(x), tf.linalg.inv(x, adjoint=True)], matrices, dynamic=dynamic)


@pytest.mark.parametrize("kind", ["quint8", "qint8", "quint16", "qint16", "qint32"])
def test_dequantize(tf, kind):
    dtype = tf.as_dtype(kind)
    ends = np.iinfo(kind[1:])
    stored = np.random.default_rng(0).integers(ends.min, ends.max, (3, 4), endpoint=True).astype(kind[1:])
    proto = tf.make_tensor_proto(stored)
    proto.dtype = dtype.as_datatype_enum

    def function(low, high):
        constant = tf.compat.v1.get_default_graph().create_op(
            "Const",
            [],
            [dtype],
            attrs={"value": tf.compat.v1.AttrValue(tensor=proto), "dtype": tf.compat.v1.AttrValue(type=proto.dtype)},
        )
        for case in combinations(mode=["MIN_COMBINED", "MIN_FIRST", "SCALED"], narrow_range=[False, True]):
            for limits in ((low[0], high[0]), (-3.3, 1.2), (-1.0, 1.0), (-6.0, 6.0), (0.4, 2.0)):
                yield tf.quantization.dequantize(constant.outputs[0], *limits, **case)
            if case["mode"] != "MIN_FIRST":
                yield tf.quantization.dequantize(constant.outputs[0], low, high, axis=0, **case)

    agree(tf, function, np.float32([-1.13, -4, -0.2]), np.float32([2.3, 1, 6]))


@pytest.mark.parametrize("dynamic", [False, [[None, 5, 4], [3]]])
@pytest.mark.parametrize("classic", [False, True])
def test_splitting_into_a_list(tf, dynamic, classic, monkeypatch):
    switch = importlib.import_module("tensorflow.python.ops.control_flow_util")
    monkeypatch.setattr(switch, "EnableControlFlowV2", lambda graph: not classic)

    def function(x, lengths):
        even = tf.TensorArray(tf.float32, size=3, clear_after_read=False).split(x, [1, 1, 1])
        uneven = tf.TensorArray(tf.float32, size=3, infer_shape=False, clear_after_read=False).split(x, lengths)
        return (
            even.stack(),
            even.read(1),
            uneven.read(0),
            uneven.read(1),
            uneven.read(2),
            uneven.concat(),
            uneven.size(),
        )

    agree(tf, function, X, np.int64([2, 0, 1]), dynamic=dynamic)


def test_parallel_stack(tf):
    agree(tf, lambda x: [tf.parallel_stack([x, x * 2, -x])], X)


@pytest.fixture
def xla(tf):
    return importlib.import_module("tensorflow.compiler.tf2xla.python.xla")


@pytest.fixture
def messages(tf):
    return importlib.import_module("tensorflow.compiler.xla.xla_data_pb2")


def agree_with_xla(tf, function, *inputs):
    want = tf.function(lambda *xs: list(function(*xs)), jit_compile=True, autograph=False)(*inputs)
    assert_matches(traced(tf, function, inputs), inputs, [y.numpy() for y in want])


def test_xla_dot(tf, xla, messages):
    def axes(summed, batch=((), ())):
        return messages.DotDimensionNumbers(
            lhs_contracting_dimensions=summed[0],
            rhs_contracting_dimensions=summed[1],
            lhs_batch_dimensions=batch[0],
            rhs_batch_dimensions=batch[1],
        )

    def function(x, y):
        for numbers in (axes([[2], [0]]), axes([[2], [0]], [[0], [2]]), axes([[2, 0], [0, 2]]), axes([[], []])):
            yield xla.dot_general(x, y, numbers, use_v2=True)
        yield xla.dot_general(x, y, axes([[0], [2]]))
        x, y = tf.cast(x * 30, tf.int8), tf.cast(y * 30, tf.int8)
        yield xla.dot_general(x, y, axes([[2], [0]]), preferred_element_type=np.int32)

    agree_with_xla(tf, function, X, normal(4, 2, 3))


def test_xla_convolution(tf, xla, messages):
    numbers = messages.ConvolutionDimensionNumbers(
        input_batch_dimension=0,
        input_feature_dimension=3,
        input_spatial_dimensions=[1, 2],
        kernel_input_feature_dimension=2,
        kernel_output_feature_dimension=0,
        kernel_spatial_dimensions=[3, 1],
        output_batch_dimension=2,
        output_feature_dimension=0,
        output_spatial_dimensions=[1, 3],
    )

    def function(x):
        weights, ones = normal(6, 2, 4, 3), [1, 1]
        yield xla.conv(x, weights, ones, [[0, 0], [0, 0]], ones, ones, numbers)
        yield xla.conv(x, weights, [2, 1], [[1, 2], [-1, 3]], [2, 3], [1, 2], numbers, use_v2=True)
        yield xla.conv(x, weights[:, :, :2], [1, 2], [[1, -1], [0, 1]], ones, [2, 1], numbers, 2, use_v2=True)
        x, weights = tf.cast(x * 20, tf.int8), np.int8(weights * 30)
        yield xla.conv(x, weights, ones, [[1, 1], [1, 0]], ones, ones, numbers, preferred_element_type=np.int32)

    agree_with_xla(tf, function, normal(2, 7, 6, 4))
