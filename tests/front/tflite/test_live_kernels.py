"""Kernels that take no notice of a scale, a zero point or a type, against LiteRT."""

import numpy as np
import pytest

pytestmark = pytest.mark.frameworks

WINDOW = {"filterHeight": 2, "filterWidth": 2, "strideH": 1, "strideW": 1}
ONE = np.array(1, np.int32)


class Quantized:
    """Gives each tensor of one integer type another scale and zero point."""

    def __init__(self, lite, dtype):
        self.lite, self.dtype = lite, dtype

    def parameters(self, scale, zero):
        if self.dtype == np.int16:
            return {"scale": scale / 200, "zero": 0}
        return {"scale": scale, "zero": zero + 128 if self.dtype == np.uint8 else zero}

    def values(self, shape):
        limits = np.iinfo(self.dtype)
        return np.asarray(self.lite.rng.integers(limits.min + 1, limits.max, shape, self.dtype))

    def input(self, *shape, scale=0.05, zero=3):
        return self.lite.input(self.values(shape), **self.parameters(scale, zero))

    def constant(self, *shape, scale=0.11, zero=-7):
        return self.lite.constant(self.values(shape), **self.parameters(scale, zero))

    def result(self, scale=0.08, zero=10):
        return self.lite.tensor([], self.dtype, **self.parameters(scale, zero))

    def op(self, name, inputs, table=None, **options):
        self.lite.op(name, inputs, table, **{"results": [self.result()], **options})


@pytest.fixture(params=[np.int8, np.uint8, np.int16])
def q(lite, request):
    return Quantized(lite, request.param)


def test_ops_that_copy_integers(lite, q):
    x, matrix, other = q.input(2, 4, 4, 4), q.input(4, 4), q.input(4, 4, scale=0.11, zero=-7)
    chosen, pads = lite.input(lite.normal(4, 4) > 0), [[1, 1], [0, 2]]
    q.op("RESHAPE", [x, [8, 16]])
    q.op("SQUEEZE", [q.input(1, 9)], "Squeeze")
    q.op("TRANSPOSE", [x, [0, 2, 1, 3]])
    q.op("REVERSE_V2", [x, [1]])
    q.op("TILE", [matrix, [1, 2]])
    q.op("GATHER", [x, [1, 0]], "Gather")
    q.op("GATHER_ND", [x, [[1, 0]]])
    q.op("EMBEDDING_LOOKUP", [lite.input(np.int32([2, 0])), q.constant(3, 8)])
    q.op("SLICE", [matrix, [0, 1], [3, 2]])
    q.op("STRIDED_SLICE", [x, [0], [1], [1]], "StridedSlice")
    q.op("SPLIT", [ONE, x], "Split", numSplits=2, results=[q.result(), q.result(0.02, -1)])
    q.op("SPLIT_V", [x, [1, 3], ONE], "SplitV", numSplits=2, results=[q.result(), q.result()])
    q.op("PAD", [matrix, pads])
    q.op("PADV2", [matrix, pads, q.constant(1, scale=0.08, zero=10)])
    q.op("RESIZE_NEAREST_NEIGHBOR", [x, [7, 6]], "ResizeNearestNeighbor")
    q.op("MAX_POOL_2D", [x], "Pool2D", fusedActivationFunction=3, **WINDOW)
    q.op("TOPK_V2", [q.input(5), ONE], results=[q.result(), np.int32])
    q.op("MATRIX_DIAG", [matrix])
    q.op("MATRIX_SET_DIAG", [matrix, q.constant(4)])
    q.op("DYNAMIC_UPDATE_SLICE", [matrix, q.constant(2, 2), [1, 1]])
    for name in ("SELECT", "SELECT_V2"):
        q.op(name, [chosen, matrix, other])
    for name in ("MAXIMUM", "MINIMUM"):
        q.op(name, [matrix, other])
    if q.dtype != np.int16:
        q.op("DEPTH_TO_SPACE", [x], "DepthToSpace", blockSize=2)
        q.op("SPACE_TO_DEPTH", [x], "SpaceToDepth", blockSize=2)
        q.op("SCATTER_ND", [[[0], [5], [2], [3]], matrix, [6, 4]])
    if q.dtype != np.uint8:
        q.op("NEG", [matrix])
        q.op("FLOOR_MOD", [matrix, lite.constant(np.array([7], q.dtype), scale=0.3)])
    lite.agree(0)


def test_ops_that_average_integers(lite, q):
    x = q.input(2, 4, 4, 4)
    q.op("AVERAGE_POOL_2D", [x], "Pool2D", fusedActivationFunction=1, **WINDOW)
    q.op("RESIZE_BILINEAR", [x, [8, 8]], "ResizeBilinear")
    lite.agree(steps=1)


def test_ops_that_rescale(lite, q):
    x, other = q.input(4, 6), q.input(4, 6, scale=0.11, zero=-7)
    q.op("RELU", [x])
    q.op("LEAKY_RELU", [x], "LeakyRelu", alpha=0.2)
    q.op("SUM", [x, [1]], "Reducer")
    q.op("SUB", [x, other], "Sub")
    # Only the kernel for uint8 rescales its parts. That for int8 demands equal scales.
    if q.dtype != np.int8:
        q.op("CONCATENATION", [x, other], "Concatenation")
    lite.op("LESS", [x, other], results=[bool])
    lite.agree(steps=1)


def test_a_copy_with_a_scale_on_one_side_or_for_each_channel(lite):
    q = Quantized(lite, np.int8)
    q.op("RESHAPE", [q.input(3, 4), [12]], results=[np.int8])
    q.op("PAD", [lite.input(q.values((3, 4))), [[1, 0], [0, 1]]])
    turned = lite.tensor([4, 3], np.int8, scale=[0.1, 0.2, 0.3], axis=1)
    q.op("TRANSPOSE", [lite.input(q.values((3, 4)), scale=[0.5, 0.6, 0.7]), [1, 0]], results=[turned])
    lite.agree(0)


def test_arithmetic_on_32_bits_has_no_scales(lite):
    x, y = (lite.input(np.int32([100, -100, 5]), scale=scale) for scale in (0.05, 0.2))
    for name in ("Add", "Mul"):
        lite.op(name.upper(), [x, y], name, results=[lite.tensor([], np.int32, scale=0.1)])
    lite.agree(0)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
def test_hybrid_weights_are_signed_and_symmetric(lite, dtype):
    """The tolerance is for the activations, which LiteRT quantizes as it runs."""

    def weights(*shape, zero=0):
        return lite.constant(lite.rng.integers(-127, 127, shape, np.int8).view(dtype), scale=0.004, zero=zero)

    def cell():
        return [weights(4, 3), weights(4, 4), lite.normal(4), lite.state(2, 4)]

    def lstm():
        matrices = [weights(4, depth) for depth in (3, 4) for _ in range(4)]
        return [*matrices, *(weights(4) for _ in range(3)), *lite.normal(4, 4), weights(4, 4), lite.normal(4)]

    def states():
        return [lite.state(2, 4), lite.state(2, 4)]

    step, sequence, image = (lite.input(lite.normal(*shape)) for shape in ((2, 3), (2, 5, 3), (1, 5, 5, 3)))
    tanh, two = {"fusedActivationFunction": 4}, {"results": [np.float32] * 2}
    lite.op("CONV_2D", [image, weights(4, 3, 3, 3, zero=90), lite.normal(4)], "Conv2D", strideH=1, strideW=1)
    lite.op("FULLY_CONNECTED", [step, weights(4, 3), lite.normal(4)], "FullyConnected")
    lite.op("EMBEDDING_LOOKUP", [lite.input(np.int32([2, 0])), weights(3, 8)])
    lite.op("SVDF", [step, weights(8, 3), weights(8, 5), lite.normal(4), lite.state(2, 40)], "SVDF", rank=2)
    lite.op("RNN", [step, *cell()], "RNN", **tanh)
    lite.op("UNIDIRECTIONAL_SEQUENCE_RNN", [sequence, *cell()], "SequenceRNN", **tanh)
    inputs = [sequence, *cell(), *cell(), *[None] * 3]
    lite.op("BIDIRECTIONAL_SEQUENCE_RNN", inputs, "BidirectionalSequenceRNN", **tanh, **two)
    lite.op("LSTM", [step, *lstm(), *states()], "LSTM", **tanh)
    lite.op("UNIDIRECTIONAL_SEQUENCE_LSTM", [sequence, *lstm(), *states()], "UnidirectionalSequenceLSTM", **tanh)
    inputs = [sequence, *lstm(), *lstm(), *states(), *states(), *[None] * 9]
    lite.op("BIDIRECTIONAL_SEQUENCE_LSTM", inputs, "BidirectionalSequenceLSTM", timeMajor=False, **tanh, **two)
    lite.agree(0.02)


def test_dequantize_reads_the_same_bytes_as_unsigned(lite):
    shared = lite.constant(lite.rng.integers(0, 255, (3, 8), np.uint8), scale=0.01)
    lite.op("EMBEDDING_LOOKUP", [lite.input(np.int32([2, 0])), shared])
    lite.op("DEQUANTIZE", [shared])
    lite.agree()
