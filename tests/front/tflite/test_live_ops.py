"""Float ops over combinations of their options, against LiteRT's reference kernels."""

import importlib
import itertools
import struct

import numpy as np
import pytest

import mo
from mo.errors import UnsupportedError
from mo.front.tflite import schema
from tests.support import layer_types

pytestmark = pytest.mark.frameworks

I32, I64, F32 = np.int32, np.int64, np.float32
PADDINGS, CLAMPS = (0, 1), (0, 1, 2, 3)


def test_schema_has_the_numbers_of_litert(lite):
    def names(enum):
        return {number: name for name, number in vars(enum).items() if not name.startswith("_")}

    assert dict(enumerate(schema.OPERATORS)).items() <= names(lite.schema.BuiltinOperator).items()
    assert dict(enumerate(map(str.upper, schema.TYPES))).items() <= names(lite.schema.TensorType).items()
    tables = names(lite.schema.BuiltinOptions)
    for number, fields in schema.OPTIONS.items():
        theirs = vars(getattr(lite.schema, f"{tables[number]}T")()).values()
        ours = [[*field.split(":"), 0][2] for field in fields.split() if field != "-"]
        assert list(map(int, ours)) == [int(value or 0) for value in theirs][: len(ours)], tables[number]


def test_convolutions(lite):
    x, volume = lite.input(lite.normal(2, 11, 8, 4)), lite.input(lite.normal(1, 6, 7, 8, 2))
    steps = [(1, 1, 1, 1), (2, 3, 1, 1), (1, 1, 3, 2)]
    for at, (padding, step) in enumerate(itertools.product(PADDINGS, steps)):
        window = dict(zip(("strideH", "strideW", "dilationHFactor", "dilationWFactor"), step, strict=True))
        window |= {"padding": padding, "fusedActivationFunction": at % 4}
        for depth in (4, 2):
            lite.op("CONV_2D", [x, lite.normal(6, 2, 3, depth), lite.normal(6)], "Conv2D", **window)
        weights = [lite.normal(1, 3, 2, 8), lite.normal(8)]
        lite.op("DEPTHWISE_CONV_2D", [x, *weights], "DepthwiseConv2D", depthMultiplier=2, **window)
        lite.op("CONV_3D", [volume, lite.normal(3, 2, 2, 2, 3), lite.normal(3)], "Conv3D", strideD=2, **window)
    lite.agree()


def test_transposed_convolutions(lite):
    x = lite.input(lite.normal(1, 4, 5, 3))
    for padding, (height, width), spare in itertools.product(PADDINGS, [(1, 2), (4, 3)], (0, 1)):
        shape = [1, 8 - spare + (height - 1) * padding, 15 - spare + (width - 1) * padding, 2]
        inputs = [shape, lite.normal(2, height, width, 3), x, lite.normal(2) if spare else None]
        options = {"padding": padding, "strideH": 2, "strideW": 3, "fusedActivationFunction": spare}
        lite.op("TRANSPOSE_CONV", inputs if spare else inputs[:3], "TransposeConv", **options)
    lite.agree()


def test_pools_and_resizing(lite):
    x = lite.input(lite.normal(2, 10, 8, 4) - 1)
    for name, padding in itertools.product(("MAX_POOL_2D", "AVERAGE_POOL_2D", "L2_POOL_2D"), PADDINGS):
        window = {
            "strideH": 3,
            "strideW": 2,
            "filterHeight": 2,
            "filterWidth": 3,
            "fusedActivationFunction": 2 * padding,
        }
        lite.op(name, [x], "Pool2D", padding=padding, **window)
    for size, mode in itertools.product(
        [[20, 16], [7, 13], [1, 3]], [{}, {"alignCorners": 1}, {"halfPixelCenters": 1}]
    ):
        lite.op("RESIZE_BILINEAR", [x, size], "ResizeBilinear", **mode)
        lite.op("RESIZE_NEAREST_NEIGHBOR", [x, size], "ResizeNearestNeighbor", **mode)
    lite.op("DEPTH_TO_SPACE", [x], "DepthToSpace", blockSize=2)
    lite.op("SPACE_TO_DEPTH", [x], "SpaceToDepth", blockSize=2)
    lite.op("SPACE_TO_BATCH_ND", [x, [3, 2], [[2, 0], [1, 1]]])
    lite.op("BATCH_TO_SPACE_ND", [x, [1, 2], [[1, 0], [2, 1]]])
    lite.agree()


def test_local_response_normalization(lite):
    """LiteRT's reference kernel leaves out the window's last channel; the kernel that it runs by default does not."""
    x = lite.input(lite.normal(2, 3, 4, 6))
    lite.op("LOCAL_RESPONSE_NORMALIZATION", [x], "LocalResponseNormalization", radius=1, bias=2, alpha=0.3, beta=0.7)
    lite.agree(kernels="BUILTIN_WITHOUT_DEFAULT_DELEGATES")


def test_maths(lite):
    values = lite.normal(3, 4, 5) * 3
    x, positive, y = lite.input(values), lite.input(np.abs(values) + 0.1), lite.input(lite.normal(4, 1))
    for name in (
        "ABS CEIL COS ELU EXP FLOOR HARD_SWISH LOGISTIC LOG_SOFTMAX NEG RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 ROUND SIGN "
        "SIN SQUARE TANH ZEROS_LIKE"
    ).split():
        lite.op(name, [x])
    for name in ("LOG", "SQRT", "RSQRT"):
        lite.op(name, [positive])
    for name, activation in itertools.product(("Add", "Sub", "Mul", "Div"), CLAMPS):
        lite.op(name.upper(), [x, y], name, fusedActivationFunction=activation)
    for name in "MAXIMUM MINIMUM FLOOR_DIV FLOOR_MOD PRELU SQUARED_DIFFERENCE".split():
        lite.op(name, [x, y])
    for name in "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL".split():
        lite.op(name, [x, values[0]], results=[bool])
    for name in ("ADD", "MULTIPLY", "MAXIMUM", "MINIMUM"):
        lite.op(f"STABLEHLO_{name}", [x, positive])
    lite.op("POW", [positive, y])
    lite.op("ATAN2", [x, values[::-1]])
    lite.op("ADD_N", [x, positive, x])
    lite.op("LEAKY_RELU", [x], "LeakyRelu", alpha=1.5)
    lite.op("SOFTMAX", [x], "Softmax", beta=0.4)
    lite.op("L2_NORMALIZATION", [x], "L2Norm")
    lite.op("FAKE_QUANT", [x], "FakeQuant", min=-2.1, max=3.3, numBits=4)
    for flag in (False, True):
        lite.op("GELU", [x], "Gelu", approximate=flag)
        lite.op("CUMSUM", [x, I32(-2)], "Cumsum", exclusive=flag, reverse=not flag)
        lite.op("BATCH_MATMUL", [x, positive], "BatchMatMul", adjX=flag, adjY=not flag)
        lite.op("FULLY_CONNECTED", [x, lite.normal(2, 5), lite.normal(2)], "FullyConnected", keepNumDims=flag)
        for name in "SUM MEAN REDUCE_PROD REDUCE_MAX REDUCE_MIN".split():
            lite.op(name, [x, [0, -1, 2]], "Reducer", keepDims=flag)
    lite.op("FULLY_CONNECTED", [x, lite.normal(2, 10), None], "FullyConnected", fusedActivationFunction=1)
    lite.op("ARG_MAX", [x, [1]], "ArgMax", results=[I64], outputType=4)
    lite.op("ARG_MIN", [x, [-1]], "ArgMin", results=[I32], outputType=2)
    lite.agree()


def test_movement_and_indexing(lite):
    x, ids = lite.input(lite.normal(3, 4, 5)), lite.input(I32([[2, 3], [0, 1], [2, 0]]))
    row, pads = lite.input(I32([0, 2, 2])), [[0, 1], [2, 3], [1, 0]]
    for masks in [{}, {"beginMask": 5, "endMask": 2}, {"shrinkAxisMask": 1}, {"newAxisMask": 2}, {"ellipsisMask": 2}]:
        lite.op("STRIDED_SLICE", [x, [1, -1, 0], [3, 0, 4], [1, -2, 3]], "StridedSlice", **masks)
    lite.op("STRIDED_SLICE", [x, [1, 1, 2], [2, 1, 3], [1, 1, 1]], "StridedSlice", offset=True)
    lite.op("SLICE", [x, [1, 0, 2], [-1, 2, 2]])
    lite.op("PAD", [x, pads])
    lite.op("PADV2", [x, pads, F32([1.5])])
    for mode in (0, 1):
        lite.op("MIRROR_PAD", [x, pads], "MirrorPad", mode=mode)
        lite.op("GATHER", [x, ids], "Gather", axis=-1, batchDims=mode)
        lite.op("ONE_HOT", [ids, I32(3), F32(2), F32(-1)], "OneHot", axis=-mode)
    lite.op("RESHAPE", [x], "Reshape", newShape=[-1, 6])
    lite.op("TRANSPOSE", [x, [2, 0, 1]])
    lite.op("TILE", [x, [2, 1, 3]])
    lite.op("REVERSE_V2", [x, [1]])
    lite.op("REVERSE_SEQUENCE", [x, [5, 1, 3]], "ReverseSequence", seqDim=2, batchDim=0)
    lite.op("CONCATENATION", [x, lite.normal(3, 1, 5)], "Concatenation", axis=-2)
    lite.op("PACK", [x, lite.normal(3, 4, 5)], "Pack", valuesCount=2, axis=-1)
    lite.op("UNPACK", [x], "Unpack", results=[F32] * 4, num=4, axis=1)
    lite.op("SPLIT", [I32(1), x], "Split", results=[F32] * 2, numSplits=2)
    lite.op("SPLIT_V", [x, [1, -1, 2], I32(-1)], "SplitV", results=[F32] * 3, numSplits=3)
    lite.op("TOPK_V2", [x, I32(2)], results=[F32, I32])
    lite.op("GATHER_ND", [x, ids])
    lite.op("SCATTER_ND", [[[1], [3], [1]], x, [4, 4, 5]])
    lite.op("EMBEDDING_LOOKUP", [row, x])
    lite.op("UNIQUE", [row], "Unique", results=[I32, I32])
    lite.op("SEGMENT_SUM", [x, [0, 1, 1]])
    lite.op("UNSORTED_SEGMENT_PROD", [x, row, [4]])
    lite.op("DYNAMIC_UPDATE_SLICE", [x, lite.normal(2, 3, 2), row])
    lite.op("MATRIX_DIAG", [x])
    lite.op("DILATE", [x, [2, 1, 3], F32(1.5)])
    lite.op("BROADCAST_TO", [x, [2, 3, 4, 5]], version=2)
    lite.op("BUCKETIZE", [x], "Bucketize", results=[I32], boundaries=[-1, 0.5])
    lite.agree()


def lstm_weights(lite, coupled=False, peepholes=False, projection=False):
    width = 2 if projection else 4

    def gates(*shape):
        return [None if coupled else lite.normal(*shape), *(lite.normal(*shape) for _ in range(3))]

    projected = [lite.normal(2, 4), lite.normal(2)] if projection else [None] * 2
    return [*gates(4, 3), *gates(4, width), *(gates(4)[:3] if peepholes else [None] * 3), *gates(4), *projected], width


@pytest.mark.parametrize("time_major", [False, True])
@pytest.mark.parametrize("features", ["", "coupled peepholes", "projection"])
def test_lstm(lite, time_major, features):
    x = lite.input(lite.normal(5, 2, 3) if time_major else lite.normal(2, 5, 3))
    (forward, width), (backward, _) = (lstm_weights(lite, **dict.fromkeys(features.split(), True)) for _ in range(2))
    options = {
        "fusedActivationFunction": 4,
        "timeMajor": time_major,
        "cellClip": 0.8 if features else 10,
        "projClip": 1,
    }

    def states():
        return [lite.state(2, width), lite.state(2, 4)]

    lite.op("UNIDIRECTIONAL_SEQUENCE_LSTM", [x, *forward, *states()], "UnidirectionalSequenceLSTM", **options)
    inputs = [x, *forward, *backward, *states(), *states(), *[None] * 9]
    # With merged outputs and the batch first, LiteRT's result is off for every sample but the first.
    options |= {"mergeOutputs": time_major, "results": [F32] * (2 - time_major)}
    lite.op("BIDIRECTIONAL_SEQUENCE_LSTM", inputs, "BidirectionalSequenceLSTM", **options)
    assert ("Loop" in layer_types(lite.agree(1e-4))) == bool(features)


def test_single_steps_and_plain_rnns(lite):
    x, step = lite.input(lite.normal(2, 5, 3)), lite.input(lite.normal(2, 3))

    def cell():
        return [lite.normal(4, 3), lite.normal(4, 4), lite.normal(4), lite.state(2, 4)]

    norms = [lite.normal(4) for _ in range(4)]
    inputs = [step, *lstm_weights(lite)[0], lite.state(2, 4), lite.state(2, 4), *norms]
    lite.op("LSTM", inputs, "LSTM", fusedActivationFunction=4)
    lite.op("RNN", [step, *cell()], "RNN", fusedActivationFunction=3)
    inputs = [step, lite.normal(8, 3), lite.normal(8, 5), lite.normal(4), lite.state(2, 40)]
    lite.op("SVDF", inputs, "SVDF", rank=2, fusedActivationFunction=1)
    for activation in (1, 4):
        lite.op("UNIDIRECTIONAL_SEQUENCE_RNN", [x, *cell()], "SequenceRNN", fusedActivationFunction=activation)
        inputs, options = [x, *cell(), *cell(), *[None] * 3], {"fusedActivationFunction": activation}
        lite.op("BIDIRECTIONAL_SEQUENCE_RNN", inputs, "BidirectionalSequenceRNN", results=[F32] * 2, **options)
    inputs = [x, *cell(), *cell(), *[None] * 3]
    lite.op("BIDIRECTIONAL_SEQUENCE_RNN", inputs, "BidirectionalSequenceRNN", mergeOutputs=True, **options)
    lite.agree(1e-4)


@pytest.mark.parametrize("regular", [False, True])
def test_detection_post_process(lite, regular):
    anchors = np.abs(lite.normal(40, 4)) * 0.2 + 0.2
    inputs = [lite.input(lite.normal(1, 40, 4)), lite.input(lite.rng.random((1, 40, 4), F32)), anchors]
    options = {"max_detections": 5, "max_classes_per_detection": 1, "num_classes": 3, "use_regular_nms": regular}
    options |= {"nms_score_threshold": 0.3, "nms_iou_threshold": 0.4, "detections_per_class": 2}
    options |= {"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0}
    packed = list(importlib.import_module("flatbuffers.flexbuffers").Dumps(options))
    lite.op("TFLite_Detection_PostProcess", inputs, results=[F32] * 4, custom=packed)
    lite.agree()


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda lite, x: lite.op("ADD", [x, x], "Add", fusedActivationFunction=5), "activation = 5"),
        (lambda lite, x: lite.op("FULLY_CONNECTED", [x, x], "FullyConnected", weightsFormat=1), "weights_format"),
        (lambda lite, x: lite.op("FlexQr", [x], custom=[0]), "FlexQr"),
        (lambda lite, x: lite.op("RELU", [x], custom=[0]), "custom RELU"),
        (lambda lite, x: lite.op("MaxUnpooling2D", [x, x], custom=list(struct.pack("<6i", 1, 1, 1, 2, 2, 0))), "tile"),
    ],
)
def test_refusals_name_the_node(lite, build, words):
    build(lite, lite.input(lite.normal(2, 2)))
    with pytest.raises(UnsupportedError, match=words) as caught:
        mo.convert_model(lite.flat())
    assert "t1/" in str(caught.value)
