"""Ops that TensorFlow's converter rarely leaves in a model, and options that are left out, against LiteRT."""

import struct

import numpy as np
import pytest

import mo
from tests.front.tflite.live import LiteModel, run_litert
from tests.front.tflite.test_live_ops import lstm_weights
from tests.support import assert_close, run

pytestmark = pytest.mark.frameworks

I32, I64, F32 = np.int32, np.int64, np.float32


def test_logic_and_bits(lite):
    p, q = lite.input(np.array([[True], [False], [True]])), lite.input(np.array([True, False]))
    x, whole = lite.input(lite.normal(3, 2)), lite.input(I32([-9, 5, 64]))
    for name, inputs in ("LOGICAL_AND", [p, q]), ("LOGICAL_OR", [p, q]), ("LOGICAL_NOT", [p]):
        lite.op(name, inputs, results=[bool])
    for name in ("REDUCE_ALL", "REDUCE_ANY"):
        lite.op(name, [q, [0]], "Reducer", results=[bool], keepDims=True)
    lite.op("SELECT", [lite.input(np.array([True, False, False])), x, lite.normal(3, 2)])
    lite.op("SELECT_V2", [q, x, lite.normal(3, 1)])
    lite.op("WHERE", [p], results=[I64])
    lite.op("BITWISE_XOR", [whole, [3, 6, 1]], results=[I32])
    lite.op("RIGHT_SHIFT", [whole, [1, 2, 40]], results=[I32])
    lite.op("BITCAST", [lite.input(np.int8([-3, 100]))], results=[np.uint8])
    lite.op("CAST", [x], results=[I32])
    lite.op("CAST", [whole])
    lite.agree(opset=18)


def test_shapes_and_scattering(lite):
    x, ids, count = lite.input(lite.normal(3, 1, 4)), lite.input(I32([2, 1, 2])), lite.input(np.array(4, I32))
    lite.op("SHAPE", [x], "Shape", results=[I64], outType=4)
    lite.op("RANK", [x], results=[I32])
    lite.op("EXPAND_DIMS", [x, I32(-2)])
    lite.op("SQUEEZE", [x], "Squeeze", squeezeDims=[-2])
    lite.op("SQUEEZE", [x], "Squeeze")
    lite.op("FILL", [ids, F32(1.5)])
    lite.op("FILL", [[2, 3], count], results=[I32])
    lite.op("RANGE", [I32(-3), count, I32(2)], results=[I32])
    lite.op("BROADCAST_ARGS", [lite.input(I32([4, 1])), [2, 1, 3]], results=[I32])
    lite.op("MATRIX_SET_DIAG", [x, lite.normal(3, 1)])
    lite.op("SPARSE_TO_DENSE", [[[0, 1], [2, 0]], [3, 2], lite.input(lite.normal(2)), F32(7)], "SparseToDense")
    for how in ("SUM", "MIN", "MAX"):
        lite.op(f"UNSORTED_SEGMENT_{how}", [x, lite.input(I32([1, 0, 1])), [2]])
    lite.agree(opset=18)


def test_a_node_without_options_has_their_defaults(lite):
    x, y, ids = lite.input(lite.normal(3, 3, 3)), lite.input(lite.normal(3, 3, 3)), lite.input(I32([[2, 0]] * 3))
    for name in ("ADD", "CONCATENATION", "BATCH_MATMUL"):
        lite.op(name, [x, y])
    for name in ("LEAKY_RELU", "GELU", "SQUEEZE"):
        lite.op(name, [x])
    lite.op("PACK", [x, y], "Pack", valuesCount=2)
    lite.op("SUM", [x, [1]])
    lite.op("CUMSUM", [x, I32(1)])
    lite.op("GATHER", [x, ids])
    lite.op("ONE_HOT", [ids, I32(3), F32(2), F32(-1)])
    lite.op("STRIDED_SLICE", [x, [1, 1, 0], [2, 3, 2], [1, 1, 1]])
    lite.op("FULLY_CONNECTED", [x, lite.normal(2, 3), None])
    for name in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"):
        lite.op(name, [lite.input(lite.normal(1, 3, 4, 2)), [5, 7]])
    lite.agree()


@pytest.mark.parametrize("padding", [0, 1])
def test_a_transposed_convolution_of_a_volume(lite, padding):
    x = lite.input(lite.normal(1, 3, 4, 2, 2))
    shape = [1, 7, 5, 6, 3] if padding else [1, 6, 4, 6, 3]
    options = {"padding": padding, "strideD": 2, "strideH": 1, "strideW": 3, "fusedActivationFunction": 1}
    lite.op("CONV_3D_TRANSPOSE", [shape, lite.normal(3, 2, 3, 3, 2), x, lite.normal(3)], "Conv3D", **options)
    lite.agree()


def test_real_numbers_cast_to_complex_ones(lite):
    number = lite.tensor([], np.complex64)
    lite.op("CAST", [lite.input(lite.normal(2, 3))], results=[number])
    lite.graph.outputs.clear()
    for name in ("REAL", "IMAG", "CAST"):
        lite.op(name, [number])
    lite.agree()


def test_a_spectrum(lite):
    spectrum = lite.tensor([], np.complex64)
    lite.op("RFFT2D", [lite.input(lite.normal(2, 4, 6)), [4, 8]], results=[spectrum])
    lite.graph.outputs.clear()
    for name in ("REAL", "IMAG", "COMPLEX_ABS"):
        lite.op(name, [spectrum])
    lite.agree()


@pytest.mark.parametrize("is_fed", [False, True])
def test_suppression_drops_a_box_at_the_threshold(lite, is_fed):
    """The second box overlaps the first by exactly a half, and the third by a little less."""
    boxes = lite.input(F32([[0, 0, 2, 2], [0, 0, 2, 1], [0, 0, 0.99, 2], [5, 5, 6, 6], [8, 8, 9, 9]]))
    scores, overlap = lite.input(F32([0.9, 0.8, 0.7, 0.6, 0.1])), np.array(0.5, F32)
    inputs = [boxes, scores, I32(4), lite.input(overlap) if is_fed else overlap, F32(0.2)]
    lite.op("NON_MAX_SUPPRESSION_V4", inputs, results=[I32, I32])
    lite.op("NON_MAX_SUPPRESSION_V5", [*inputs, F32(0)], results=[I32, F32, I32])
    lite.op("NON_MAX_SUPPRESSION_V5", [boxes, scores, I32(4), F32(1), F32(0.2), F32(0.5)], results=[I32, F32, I32])
    lite.agree()


def test_a_composite_is_its_decomposition(lite):
    x = lite.input(lite.normal(2, 3))
    outer, inner = lite.graph, lite.schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
    lite.model.subgraphs.append(inner)
    lite.graph = inner
    inner.inputs.append(lite.tensor([2, 3], F32))
    lite.op("SIN", inner.inputs, results=[lite.tensor([2, 3], F32)])
    lite.graph = outer
    lite.op("STABLEHLO_COMPOSITE", [x], results=[lite.tensor([2, 3], F32)])
    operator = outer.operators[-1]
    operator.builtinOptions2Type = lite.schema.BuiltinOptions2.StableHLOCompositeOptions
    operator.builtinOptions2 = lite.schema.StableHLOCompositeOptionsT("sine", 1, [0])
    lite.agree()


@pytest.mark.parametrize(
    ("target", "name", "mean", "deviation"),
    [("ir", "UNIFORM", 0.5, 12**-0.5), ("onnx", "UNIFORM", 0.5, 12**-0.5), ("onnx", "STANDARD_NORMAL", 0, 1)],
)
def test_random_numbers_have_their_distribution(lite, target, name, mean, deviation):
    lite.op(f"RANDOM_{name}", [lite.input(I32([200, 100]))], "Random", seed=1, seed2=2)
    (y,) = run(mo.convert_model(lite.flat(), target=target), lite.feed)
    assert y.shape == (200, 100)
    # Five standard errors.
    np.testing.assert_allclose([y.mean(), y.std()], [mean, deviation], atol=5 * deviation / y.size**0.5)


def assert_gives(lite, want):
    for target in ("ir", "onnx"):
        assert_close(run(mo.convert_model(lite.flat(), target=target, compress_to_fp16=False), lite.feed), want)


@pytest.mark.parametrize("is_same", [True, False])
def test_mediapipe_s_transposed_convolution_is_the_built_in_one(lite, is_same):
    x, weights, bias = lite.normal(1, 4, 5, 3), lite.normal(2, 3, 4, 3), lite.normal(2)
    built_in, shape = LiteModel(), [1, 8, 15, 2] if is_same else [1, 9, 16, 2]
    window = {"padding": int(not is_same), "strideH": 2, "strideW": 3}
    built_in.op("TRANSPOSE_CONV", [shape, weights, built_in.input(x), bias], "TransposeConv", **window)
    options = list(struct.pack("<3i", 1 if is_same else 2, 3, 2))
    lite.op("Convolution2DTransposeBias", [lite.input(x), weights, bias], custom=options)
    assert_gives(lite, run_litert(built_in.flat(), [x]))


def test_mediapipe_s_pooling_with_positions_and_its_inverse(lite):
    x = lite.normal(2, 4, 6, 3)
    options = list(struct.pack("<6i", 1, 3, 2, 3, 2, 0))
    lite.op("MaxPoolingWithArgmax2D", [lite.input(x)], results=[F32, F32], custom=options)
    lite.op("MaxUnpooling2D", list(lite.graph.outputs), custom=options)
    cells = np.stack([x[:, row::2, column::3] for row in range(2) for column in range(3)])
    largest = cells.max(0)
    assert_gives(lite, [largest, cells.argmax(0) + 0.1, x * (x == largest.repeat(2, 1).repeat(3, 2))])


@pytest.mark.parametrize("missing", [2, 6, 13, 5, 12, 18, 19])
def test_an_lstm_without_one_of_its_operands_is_refused(lite, missing):
    inputs = [lite.input(lite.normal(2, 3)), *lstm_weights(lite)[0], lite.state(2, 4), lite.state(2, 4)]
    inputs[missing] = None
    lite.op("LSTM", [*inputs, *[None] * 4], "LSTM", fusedActivationFunction=4)
    with pytest.raises(mo.MoError, match="LSTM': a weight, a bias or a state is missing"):
        mo.convert_model(lite.flat())


def test_a_state_that_two_ops_read_is_refused(lite):
    x, state = lite.input(lite.normal(2, 3)), lite.state(2, 4)
    lite.op("RNN", [x, lite.normal(4, 3), lite.normal(4, 4), lite.normal(4), state], "RNN")
    lite.op("NEG", [state])
    with pytest.raises(mo.MoError, match="read elsewhere too"):
        mo.convert_model(lite.flat())
