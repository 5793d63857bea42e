"""Each work-around makes OpenVINO right on its example, and leaves the example's harmless relatives alone."""

import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import openvino as ov
import pytest

from mo import ops
from mo.graph.graph import Port
from mo.testing import check_unchanged, load_passes
from tests.workarounds import RIGHT, WORKAROUNDS

I32, I64 = np.int32, np.int64


@pytest.mark.parametrize("isa", ["AVX2", *(pytest.param(isa, marks=pytest.mark.repeated) for isa in ("ALL", "SSE41"))])
def test_openvino_is_right_with_each_workaround(isa):
    command = [sys.executable, "-m", "tests.workarounds", "--json", isa]
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": isa, "OV_CPU_MAX_ISA": isa}
    done = subprocess.run(command, env=environment, cwd=Path(__file__).parents[3], capture_output=True, check=True)
    outcomes = json.loads(done.stdout)
    assert {id: mended for id, (mended, _) in outcomes.items()} == dict.fromkeys(WORKAROUNDS, RIGHT)
    print(*(f"without {id}: {plain}" for id, (_, plain) in outcomes.items() if plain), sep="\n")
    if idle := [id for id, (_, plain) in outcomes.items() if plain == RIGHT]:
        warnings.warn(f"OpenVINO {ov.__version__} is right on {isa} without {', '.join(idle)}", stacklevel=1)


def test_each_pass_for_ir_is_in_the_catalogue_or_is_no_workaround():
    own = {id for id, item in load_passes().items() if ".back.ir." in item.__module__ and id == item.id}
    lowerings = {"FuseAttention", "QuantizePairToFakeQuantize", "LowerQuantize", "SignWeights", "UseOldTopK"}
    others = {"IntegerInputToFakeQuantize", "RefuseWideIntegers", "SpellOutForOpenVino"}
    assert own - set(WORKAROUNDS) == lowerings | others


def image(b, channels=4):
    return b.parameter("x", (2, channels, 4, 4))


def residual(b, shape, groups):
    x = b.parameter("x", shape)
    return b.convolution(x, b.random(4, 4 // groups, 1, 1), groups=groups) + x


def vector(b, dtype=np.float32, name="x"):
    return b.parameter(name, (3,), dtype)


def small(b):
    return b.convert(vector(b, np.int8), I32)


def snapped(b, x, low=-4, high=4):
    return b.elementwise(ops.FakeQuantize(levels=256), x, low, high, low, high)


def quantized(b, *shape, scale=0.5):
    return b.apply(ops.Dequantize(), np.ones(shape, np.int8), scale, np.int8(0))


def pointwise(b):
    return b.convolution(b.transpose(image(b), (0, 3, 1, 2)), quantized(b, 4, 4, 1, 1))


def strided(b, x):
    return b.convolution(x, b.random(4, 4, 1, 1), strides=(2, 2))


def resized(b, x, target, **attributes):
    return b.apply(ops.Interpolate(axes=(2, 3), mode="linear", **attributes), x, target)


def sequence(b, lengths, time=3):
    x, weights = b.parameter("x", (2, time, 2)), (b.random(1, 3, 2), b.random(1, 3, 3), b.random(1, 3))
    return b.apply_all(ops.RNNSequence(activations=("tanh",)), x, b.random(2, 1, 3), lengths, *weights)


def branched(b, shape):
    x = b.parameter("x", shape)
    return b.if_(b.parameter("flag", (), bool), lambda: [-x], lambda: [x])[0]


def looped(b, grow):
    x = vector(b)
    return b.loop(3, True, [x, x], lambda _, state: (True, [grow(state[0], x), state[1] + x], []))


def boxes(b, **attributes):
    return b.apply(ops.RoiAlign(size=(2, 2), **attributes), image(b), b.parameter("boxes", (1, 4)), [0])


def shifted_exponents(b):
    x = vector(b)
    peak = b.reduce(ops.ReduceMax, x)
    return b.apply(ops.Exp(), x - b.select(b.elementwise(ops.Less(), b.apply(ops.Abs(), peak), np.inf), peak, 0))


def rectified(b, negative):
    x = vector(b)
    return b.relu(x) + negative(x) * b.random(3)


def blocks(b, kind, x):
    return b.apply(kind(block=(1, 1, 2, 2)), x, [0] * 4, [0] * 4)


def summed(b):
    b.write_state("sum", total := b.read_state("sum", b.random(3)) + vector(b))
    return total


def selected(b, x, axis):
    return b.gather(x, b.squeeze(b.apply(ops.NonZero(), vector(b, name="is_kept")), [0]), axis)


def turned(b, x):
    first, second = b.split(x, -1, 2)
    return b.concat([-second, first], -1)


# For each work-around, a form for each of its guards.
HARMLESS = {
    "AddIdleChannel": [
        lambda b: b.convolution(image(b, 1), b.random(2, 1, 1, 1), pads_end=(0, 2)),
        lambda b: b.convolution(image(b, 1), b.random(1, 1, 3, 3), pads_end=(0, 2)),
        lambda b: b.convolution(b.parameter("x", (2, 2, 4, 3)), b.random(4, 2, 3, 3), strides=(1, 2)),
        lambda b: b.convolution(b.parameter("x", (2, 1, 4, 3)), b.random(4, 1, 3, 3)),
        lambda b: b.convolution(image(b, 1), b.random(4, 1, 2, 2), strides=(1, 2)),
    ],
    "BatchedGatherAsGatherND": [lambda b: b.gather(image(b), [0], 1)],
    "CopyBeforeSharedTranspose": [
        lambda b: b.convolution(b.transpose(b.relu(image(b)), (0, 3, 1, 2)), b.random(4, 4, 3, 3))
    ],
    "CopyInputToOutput": [vector, lambda b: -b.parameter("x", (None,))],
    "CropGatherElements": [lambda b: b.apply(ops.GatherElements(axis=0), vector(b), [0, 1])],
    "CropResizedByScale": [
        lambda b: resized(b, image(b), [7, 7]),
        lambda b: resized(b, image(b), [1.7, 1.7]),
        lambda b: resized(b, b.parameter("x", (1, 1, None, None)), [2.0, 0.5]),
    ],
    "DropWideningOfOutputs": [lambda b: b.convert(vector(b, I32), np.float64), lambda b: -vector(b)],
    "EmptyOutputsToConstants": [lambda b: -b.parameter("x", (None, 0))],
    "EndReversalAtLimit": [
        lambda b: b.reverse(vector(b), [0]),
        lambda b: b.slice(b.parameter("x", (None,)), [0], [1], [ops.END]),
    ],
    "ExactIntegerDivision": [
        lambda b: vector(b) / 3,
        lambda b: small(b) / 3,
        lambda b: b.size_of(b.parameter("x", (None,)), 0) // 2,
        lambda b: b.apply(ops.ArgMax(axis=0), vector(b)) // 2,
    ],
    "ExactIntegerPower": [lambda b: b.power(small(b), 2), lambda b: b.power(b.shape_of(image(b)), 2)],
    "ExactIntegerProduct": [
        lambda b: b.matmul(small(b), [1, 2, 3]),
        lambda b: b.convert(b.matmul(vector(b, I32), [1, 2, 3]), np.float32),
    ],
    "ExactIntegerReduction": [
        lambda b: b.reduce(ops.ReduceSum, b.convert(vector(b, bool), I64)),
        lambda b: b.reduce(ops.ReduceMax, small(b)),
        lambda b: b.reduce(ops.ReduceProd, b.shape_of(image(b))),
    ],
    "ExactZeroLevel": [
        lambda b: -snapped(b, vector(b), -1, 254),
        lambda b: b.power(snapped(b, vector(b), -1, 254), 2),
        lambda b: b.apply(ops.Less(), vector(b), quantized(b, 3)),
        lambda b: b.apply(ops.Sign(), snapped(b, vector(b))),
    ],
    "ExpandFakeQuantize": [
        lambda b: snapped(b, image(b), high=np.arange(1.0, 5).reshape(4, 1, 1)),
        lambda b: snapped(b, image(b), high=[1, 2, 3, 4]),
        lambda b: b.matmul(vector(b), snapped(b, b.random(3, 2), high=[1, 2])),
    ],
    "FenceAttentionResult": [
        lambda b: b.elementwise(ops.Less(), b.matmul(x := image(b), x), 0),
        lambda b: b.transpose(b.matmul(b.softmax(x := image(b), 3), x), (0, 2, 1, 3)),
    ],
    "FenceProductBeforeFakeQuantize": [
        lambda b: snapped(b, b.matmul(x := image(b), x), high=[1, 2, 3, 4]),
        lambda b: snapped(b, image(b), high=np.arange(1.0, 5).reshape(4, 1, 1)),
    ],
    "FenceConditionOfWideIntegers": [lambda b: b.select(b.elementwise(ops.Less(), vector(b), 0), I32(1), I32(2))],
    "FenceNewAxisBeforeGather": [lambda b: b.gather(b.unsqueeze(vector(b), [0]), [0], 1)],
    "FenceOddQuantizedProduct": [lambda b: b.matmul(b.parameter("x", (2, 3)), quantized(b, 3, 2))],
    "FencePadBeforeSamePool": [lambda b: b.avg_pool(b.pad(image(b), [0] * 4, [0, 0, 1, 1]), (2, 2))],
    "FencePadBeforeTransposedConvolution": [
        lambda b: b.convolution(b.pad(image(b), [0] * 4, [0, 0, 1, 1]), b.random(4, 4, 3, 3))
    ],
    "FenceQuantizedPointwise": [
        lambda b: b.convolution(b.transpose(image(b), (0, 3, 1, 2)), quantized(b, 4, 4, 1, 1)),
        lambda b: b.convolution(b.transpose(image(b), (0, 2, 3, 1)), quantized(b, 4, 4, 3, 3)),
        lambda b: b.convolution(b.transpose(image(b), (0, 2, 3, 1)), b.random(4, 4, 1, 1)),
    ],
    "FenceReductionBeforeFakeQuantize": [
        lambda b: snapped(b, b.reduce(ops.ReduceMean, image(b), [2, 3])),
        lambda b: snapped(b, b.reduce(ops.ReduceMean, image(b), [1], keep_dims=True)),
    ],
    "FenceRepeatedParts": [lambda b: b.concat([b.split(image(b), 3, 2)[0]] * 2, 3)],
    "FenceDynamicChannels": [
        lambda b: b.reduce(ops.ReduceSum, b.parameter("x", (2, 1, 3)), [2]) * b.random(5),
        lambda b: b.reduce(ops.ReduceSum, b.parameter("x", (None, 5, 3)), [2]) * b.random(5),
        lambda b: b.reduce(ops.ReduceSum, b.parameter("x", (2, None, 3)), [2]) * 2,
        lambda b: b.softmax(b.parameter("x", (2, None)), 0) * b.random(5),
    ],
    "FenceSharedBooleanPart": [
        lambda b: [b.split(image(b), 1, 2)[1]] * 2,
        lambda b: b.split(vector(b, bool), 0, 3),
        lambda b: [b.apply(ops.LogicalNot(), vector(b, bool))] * 2,
    ],
    "FenceScaleBeforeFakeQuantize": [
        lambda b: snapped(b, b.matmul(b.parameter("x", (None, 3)), quantized(b, 3, 4)) + b.random(4)),
        lambda b: snapped(b, b.parameter("x", (None, None, 3)) + b.random(3)),
        lambda b: snapped(b, image(b) * b.positive(4, 1, 1)),
        lambda b: snapped(b, b.parameter("x", (1, 4, None, None)) * 3),
        lambda b: snapped(
            b, b.convolution(b.parameter("x", (1, 4, None, 3)), b.random(4, 4, 1, 1)) + b.random(4, 1, 1)
        ),
    ],
    "ExpandDynamicPSROIPooling": [
        lambda b: b.apply(ops.PSROIPooling(spatial_scale=1.0, output_dim=1, group_size=2), image(b), b.random(1, 5))
    ],
    "FenceShiftBeforeScale": [
        lambda b: (vector(b) - 127.5) / 127.5,
        lambda b: (vector(b) + 3) * 2,
        lambda b: (vector(b) + 3) + 2,
        lambda b: (vector(b, I32) + 1000) * 2,
        lambda b: (b.matmul(vector(b), b.random(3, 3)) + 1000) * 2,
    ],
    "FenceUnsqueezeBeforeReduction": [
        lambda b: b.reduce(ops.ReduceSum, b.unsqueeze(image(b), [3]), [0, 1]),
        lambda b: b.reduce(ops.ReduceSum, b.reshape(image(b), [2, 2, 2, 4, 4]), [0], keep_dims=True),
    ],
    "FenceWeightsScaledByInput": [lambda b: b.matmul(vector(b), quantized(b, 3, 2, scale=[0.5, 0.25]))],
    "FuseSpelledOutPRelu": [
        lambda b: rectified(b, lambda x: b.relu(x * 2)),
        lambda b: rectified(b, lambda x: x - b.apply(ops.Abs(), -x)),
        lambda b: rectified(b, lambda x: b.relu(-vector(b, name="other"))),
    ],
    "GatherPartsForConcat": [lambda b: b.concat(b.split(image(b), 2, 2), 3)],
    "InfiniteDivisor": [
        lambda b: b.elementwise(ops.Mod(), vector(b), 2),
        lambda b: b.apply(ops.Mod(), vector(b, I32), vector(b, I32, "y")),
    ],
    "InfiniteDoubles": [lambda b: b.convert(-vector(b, np.float64), np.float32), lambda b: small(b)],
    "InfiniteExtremes": [
        lambda b: b.reduce(ops.ReduceMax, vector(b)),
        lambda b: b.reduce(ops.ReduceMax, vector(b, I32)),
        shifted_exponents,
    ],
    "FenceDeepProduct": [
        lambda b: b.matmul(image(b), b.parameter("y", (4, 4))) * b.random(4),
        lambda b: b.matmul(b.parameter("x", (2,) * 5), b.random(2, 2)) * b.random(2),
        lambda b: b.matmul(b.parameter("x", (2,) * 5), b.parameter("y", (2, 2))) * b.random(2, 1),
        lambda b: b.matmul(b.parameter("x", (2,) * 5), b.parameter("y", (2, 2))) * 0.5,
    ],
    "FenceNegativeScaleBeforeFakeQuantize": [
        lambda b: b.apply(ops.FakeQuantize(levels=256), vector(b) * [0.6, 0.9, 1.5], -1.0, 1.0, -1.0, 1.0),
        lambda b: b.apply(ops.FakeQuantize(levels=256), vector(b) * -0.6, -1.0, 1.0, -1.0, 1.0),
    ],
    "FenceSumBehindConvolution": [
        lambda b: residual(b, (1, 4, 3, 3), groups=4) * b.random(4, 1, 1),
        lambda b: residual(b, (None, 4, 3, 3), groups=4) * b.random(4, 1, 1),
        lambda b: residual(b, (1, 4, None, None), groups=1) * b.random(4, 1, 1),
        lambda b: residual(b, (1, 4, None, None), groups=4) * 0.5,
        lambda b: [y := residual(b, (1, 4, None, None), groups=4), y * b.random(4, 1, 1)],
    ],
    "FenceProductBeforeChannels": [
        lambda b: b.matmul(image(b), b.random(4, 4)) * b.random(4),
        lambda b: b.matmul(image(b), b.random(4, 4)) * b.random(4, 4, 1),
        lambda b: b.matmul(image(b), b.random(4, 4)) * b.random(1, 1, 1),
        lambda b: b.matmul(b.parameter("x", (2, 4, 4)), b.random(4, 4)) * b.random(4, 1),
        lambda b: b.matmul(image(b), b.parameter("y", (4, 4))) * b.random(4, 1, 1),
        lambda b: b.matmul(image(b), b.random(4, 4)) * b.parameter("y", (4, 1, 1)),
    ],
    "KeepShiftsOutOfSingleColumn": [
        lambda b: b.reshape(b.matmul(b.parameter("x", (4, 3)), b.random(3, 2)) + 1.5, [2, 4]) + 0.7,
        lambda b: b.reshape(b.matmul(b.parameter("x", (4, 3)), b.random(3, 1)) + 1.5, [2, 2]) * 0.7,
        lambda b: b.reshape(b.matmul(b.parameter("x", (4, 3)), b.random(3, 1)) + 1.5, [2, 2]) + b.random(2),
        lambda b: b.relu(b.matmul(b.parameter("x", (4, 3)), b.random(3, 1)) + 1.5) + 0.7,
    ],
    "KeepSpatialScaleOutOfWeights": [lambda b: b.convolution(image(b) * b.random(4, 1, 1), b.random(4, 4, 2, 4))],
    "PadDilatedAverage": [
        lambda b: b.avg_pool(image(b), (2, 2), dilations=(2, 2)),
        lambda b: b.avg_pool(image(b), (2, 2), pads_end=(1, 1)),
        lambda b: b.avg_pool(image(b), (2, 2), dilations=(2, 2), pads_end=(1, 1), count_padding=True),
    ],
    "PadRealSignal": [
        lambda b: b.apply(ops.DFT(axis=0), b.parameter("x", (3, 2)), 6),
        lambda b: b.apply(ops.DFT(axis=0, real=True), x := vector(b), b.size_of(x, 0)),
    ],
    "RaggedSequenceToLoop": [lambda b: sequence(b, b.parameter("lengths", (2,), I32))],
    "ReadGrowingValues": [
        lambda b: looped(b, b.add)[1],
        lambda b: looped(b, lambda kept, x: b.concat([kept, x], 0)),
    ],
    "RefineComputedScale": [lambda b: b.apply(ops.Quantize(), vector(b) / 3, 0.5, np.int8(0))],
    "ResizeAxisThatKeepsItsSize": [
        lambda b: resized(b, image(b), [4, 7]),
        lambda b: resized(b, image(b), [1.25, 1.25]),
        lambda b: resized(b, image(b), [1.1, 2.0], coordinates="align_corners"),
        lambda b: resized(b, b.parameter("x", (1, 1, None, None)), [2.0, 0.5]),
    ],
    "ResizeOuterAxesAlone": [lambda b: resized(b, image(b), [7, 7])],
    "RoundToHalf": [
        lambda b: -b.convert(vector(b), np.float16),
        lambda b: b.convert(b.convert(vector(b, np.uint8), np.float16), np.float32),
    ],
    "RunBranchInLoop": [lambda b: -branched(b, (3,)), lambda b: branched(b, (None,))],
    "ScaledStateToLoop": [
        lambda b: sequence(b, b.parameter("lengths", (2,), I32))[1] * b.random(3),
        lambda b: sequence(b, b.parameter("lengths", (2,), I32))[0] * 2,
    ],
    "SelectFill": [
        lambda b: b.pad(vector(b), [1], [1], 0.1),
        lambda b: b.pad(vector(b, I32), [1], [1], -(2**31)),
        lambda b: b.pad(vector(b), [1], [1], b.parameter("fill", ()), "edge"),
    ],
    "SeparateTiedWeights": [lambda b: b.matmul(b.matmul(vector(b), weights := b.random(3, 3)), weights)],
    "SeparateTiedKernels": [
        lambda b: b.convolution_transpose(b.convolution(image(b), b.random(4, 4, 2, 2)), b.random(4, 4, 2, 2))
    ],
    "FenceOddRotation": [
        lambda b: (x := image(b)) * b.random(4, 4) + turned(b, x) * b.random(2, 1, 4, 4),
        lambda b: image(b) + turned(b, b.parameter("y", (2, 4, 4, 4))) * 2,
        lambda b: (x := b.parameter("x", (2, 4))) * 3 + turned(b, x) * 2,
    ],
    "FenceConcatBeforeAbs": [
        lambda b: b.apply(ops.Abs(), b.concat([vector(b)] * 2, 0)),
        lambda b: b.apply(ops.Abs(), joined := b.concat([image(b)] * 2, 0)) + joined,
    ],
    "HoldStateIn32Bits": [lambda b: b.read_state("sum", b.random(3)) + vector(b)],
    "SingleWeightToMultiply": [
        lambda b: b.matmul(b.parameter("x", (4, 1)), b.random(1, 2)),
        lambda b: b.matmul(b.parameter("x", (1, 4)), b.random(1, 1), transpose_a=True),
    ],
    "SmallLosses": [lambda b: b.apply(ops.LogSoftmax(axis=0), vector(b))],
    "SpellOutFloorDivide": [lambda b: b.size_of(image(b), 2) // 2],
    "StopBackwardRange": [lambda b: b.range(0, b.size_of(image(b), 2))],
    "StopBackwardSlice": [lambda b: b.reverse(vector(b), [0])],
    "SubsampleBeforePointwise": [
        lambda b: b.convolution(image(b), b.random(4, 4, 1, 1), strides=(2, 2)),
        lambda b: b.convolution(image(b), b.random(4, 4, 3, 3), strides=(2, 2), pads_end=(1, 1)),
        lambda b: b.convolution(b.pad(image(b), [0] * 4, [0, 0, 1, 1]), b.random(4, 4, 1, 1)),
        lambda b: b.convolution(image(b), quantized(b, 4, 4, 1, 1), strides=(2, 2)),
    ],
    "KeepStridesInPlace": [
        lambda b: b.convolution(pointwise(b), b.random(4, 4, 1, 1)),
        lambda b: b.convolution(pointwise(b), b.random(4, 4, 2, 2), strides=(2, 2)),
        lambda b: strided(b, b.convolution(pointwise(b), b.random(4, 4, 2, 2))),
        lambda b: strided(b, b.softmax(pointwise(b), 1)),
        lambda b: strided(b, b.softmax(b.split(image(b, 8), 1, 2)[1], 1)),
        lambda b: strided(b, b.convolution(image(b), quantized(b, 4, 4, 1, 1))),
        lambda b: strided(b, b.convolution(b.transpose(image(b), (0, 3, 1, 2)), b.random(4, 4, 1, 1))),
    ],
    "SuppressAllByScore": [
        lambda b: b.apply_all(ops.NonMaxSuppression(), b.parameter("x", (1, 3, 4)), b.random(1, 1, 3), 2, 0.5, 0.0)
    ],
    "TakeBatchFromState": [
        lambda b: sequence(b, [3, 3]),
        lambda b: b.apply_all(
            ops.RNNSequence(activations=("tanh",)),
            b.parameter("x", (None, 3, 2)),
            b.parameter("hidden", (None, 1, 3)),
            b.parameter("lengths", (None,), I32),
            *(b.random(1, 3, 2), b.random(1, 3, 3), b.random(1, 3)),
        ),
    ],
    "TileByGather": [lambda b: b.tile(image(b), [1, 2, 1, 2])],
    "WholeLRNBias": [lambda b: b.apply(ops.LRN(axes=(1,), size=3, alpha=0.3, beta=0.75, bias=2.0), image(b))],
    "WholeQuotients": [
        lambda b: vector(b) / 41,
        lambda b: b.apply(ops.Floor(), vector(b) / 4),
        lambda b: b.convert(vector(b, I32) / 41, I64),
    ],
    "WidenBeforeBroadcast": [
        lambda b: b.relu(image(b)) * b.random(1, 4, 1, 1),
        lambda b: image(b) + quantized(b, 4, 1, 1),
        lambda b: vector(b, I32) * b.parameter("y", (2, 1), I32),
    ],
    "WidenByteArithmetic": [lambda b: vector(b, I32) // 2, lambda b: vector(b, np.float16) / 2],
    "WidenPReluSlope": [lambda b: b.apply(ops.PRelu(), image(b), b.random(1))],
    "WidenReduction": [
        lambda b: (x := b.parameter("x", (4, 4, 4))) / b.reduce(ops.ReduceSum, x, [2], keep_dims=True) * b.random(4),
        lambda b: b.reduce(ops.ReduceSum, image(b), [0]) * b.random(4),
        lambda b: b.reduce(ops.ReduceSum, b.parameter("x", (4, 4, 4)), [1]) * b.random(4),
    ],
    "WidenScalarOneHot": [lambda b: b.apply(ops.OneHot(axis=1), vector(b, I64), 3, 1.0, 0.0)],
    "WidenVectorOperand": [lambda b: b.matmul(image(b), b.random(4, 1))],
    "ZeroEmptyBoxes": [lambda b: boxes(b), lambda b: boxes(b, aligned=True, sampling_ratio=2)],
    "WidenBeforeStackedWeights": [
        lambda b: b.matmul(b.parameter("x", (2, None, 4)), b.random(2, 4, 3)),
        lambda b: b.matmul(b.parameter("x", (None, 4)), b.random(1, 4, 3)),
        lambda b: b.matmul(b.parameter("x", (None, 4)), b.random(4, 3)),
        lambda b: b.matmul(b.parameter("x", (None, 4)), b.parameter("y", (2, 4, 3))),
        lambda b: b.matmul(b.parameter("x", (1, 1, None, 4)), b.random(2, 4, 3)),
    ],
    "FenceRegroupedConvolutions": [
        lambda b: b.concat([strided(b, half) for half in b.split(image(b, 8), 1, 2)], 1),
        lambda b: b.concat([strided(b, x := image(b)), strided(b, x)], 0),
        lambda b: b.concat([strided(b, b.relu(half)) for half in b.split(image(b, 8), 1, 2)], 0),
    ],
    "FenceShiftedReduction": [
        lambda b: (x := image(b)) / b.reduce(ops.ReduceSum, x, [3], keep_dims=True),
        lambda b: (x := image(b)) / b.reduce(ops.ReduceSum, x, [0, 1]),
        lambda b: b.reduce(ops.ReduceSum, image(b), [3]) * 2,
        lambda b: (x := b.parameter("x", (3, 3), I32)) - b.reduce(ops.ReduceSum, x, [1]),
    ],
    "FenceSquareAttention": [
        lambda b: b.matmul(b.softmax(x := image(b, 2), 3), x),
        lambda b: b.matmul(b.softmax(x := b.parameter("x", (2, 1, 1, 1)), 3), x),
        lambda b: b.matmul(b.softmax(x := b.parameter("x", (None, 4, 4, 4)), 3), x),
        lambda b: b.matmul(b.softmax(x := b.parameter("x", (4, 4, 4)), 2), x),
        lambda b: b.matmul(x := image(b), x),
    ],
    "FenceRejoinedThirds": [
        lambda b: b.concat(b.split(image(b, 3), 1, 3)[::-1], 1),
        lambda b: strided(b, b.concat(b.split(image(b), 1, 4)[::-1], 1)),
        lambda b: strided(b, b.concat([*b.split(image(b, 2), 1, 2), b.parameter("y", (2, 2, 4, 4))], 1)),
        lambda b: strided(b, b.concat([-part for part in b.split(image(b), 1, [1, 1, 2])], 1)),
    ],
    "FenceReorderedChannels": [
        lambda b: strided(b, b.gather(image(b), [3, 2, 1, 0], 1) * b.random(4, 1, 1)),
        lambda b: b.apply(ops.PRelu(), b.gather(image(b), [3, 2, 1, 0], 1), b.random(4, 1, 1)),
        lambda b: strided(b, b.apply(ops.PRelu(), b.gather(image(b), [3, 2, 1, 0], 1), 0.1)),
        lambda b: strided(b, b.pad(b.gather(image(b), [3, 2, 1, 0], 1), [0] * 4, [0, 0, 1, 1])),
        lambda b: strided(b, b.apply(ops.PRelu(), b.gather(image(b, 5), [3, 2, 1, 0], 1), b.random(4, 1, 1))),
        lambda b: strided(
            b, b.apply(ops.PRelu(), b.gather(image(b), b.parameter("at", (4,), I32), 1), b.random(4, 1, 1))
        ),
    ],
    "FenceGatesOfCell": [
        lambda b: b.split(b.relu(b.matmul(b.parameter("x", (2, 3)), b.random(3, 4))), 1, 4),
        lambda b: b.split(b.relu(b.matmul(b.concat([b.parameter("x", (2, 3))] * 2, 1), b.random(6, 3))), 1, 3),
        lambda b: b.split(b.relu(b.matmul(b.concat([image(b)] * 2, 3), b.random(8, 4))), 3, 4),
    ],
    "FenceNormBeforeWideningScale": [
        lambda b: 1 / b.reduce(ops.ReduceMean, image(b), [3], keep_dims=True) * b.random(4),
        lambda b: (x := image(b)) / b.reduce(ops.ReduceMean, x, [3], keep_dims=True) * b.random(4),
        lambda b: (x := image(b, 1)) / b.relu(x) * b.random(4, 1, 1),
    ],
    "FenceTruncationBeforeNonZero": [
        lambda b: b.apply(ops.NonZero(), b.convert(vector(b), bool)),
        lambda b: b.apply(ops.NonZero(), b.convert(vector(b, bool), I32)),
    ],
    "FenceTableScaledByColumn": [
        lambda b: b.gather(quantized(b, 5, 3, scale=b.positive(5, 1)), vector(b, I32)),
        lambda b: b.gather(quantized(b, 5, 3), vector(b, I32)),
        lambda b: b.gather(quantized(b, 5, scale=b.positive(5)), vector(b, I32)),
        lambda b: b.gather(b.reshape(quantized(b, 5, 2, 3, scale=b.positive(5, 2, 1)), [5, 6]), vector(b, I32)),
    ],
    "FenceOddlyBlockedWeights": [
        lambda b: b.matmul(
            b.parameter("x", (1, 6)),
            b.reshape(quantized(b, 5, 2, 3, scale=b.positive(5, 2, 1)), [5, 6]),
            transpose_b=True,
        ),
        lambda b: b.matmul(
            b.parameter("x", (1, 6)), b.reshape(quantized(b, 2, 3, 5, scale=b.positive(2, 1, 5)), [6, 5])
        ),
        lambda b: b.matmul(b.parameter("x", (1, 6)), b.transpose(b.reshape(quantized(b, 5, 2, 3), [5, 6]), (1, 0))),
        lambda b: b.matmul(vector(b), b.transpose(quantized(b, 2, 3), (1, 0))),
        lambda b: b.matmul(vector(b), b.reshape(b.parameter("y", (6,)), [3, 2])),
    ],
    "FenceScaledLevels": [
        lambda b: snapped(b, b.matmul(b.parameter("x", (2, 4)), b.random(4, 4))) * b.positive(4),
        lambda b: snapped(b, image(b)) * b.positive(4, 1, 1),
        lambda b: snapped(b, b.random(2, 2, 2)) * b.positive(2),
    ],
    "FenceProductOfOpenWidth": [
        lambda b: b.einsum("ab,bc->ac", b.parameter("x", (2, 3)), b.parameter("y", (3, 4))) + b.random(4),
        lambda b: b.einsum("ab,bc->ac", b.parameter("x", (1, 3)), b.parameter("y", (3, None))) + 2,
        lambda b: b.matmul(b.parameter("x", (1, 3)), b.random(3, 4)) + b.random(4),
    ],
    "FenceBlocksBeforeConvolution": [
        lambda b: strided(b, blocks(b, ops.SpaceToBatch, image(b))),
        lambda b: blocks(b, ops.BatchToSpace, strided(b, b.relu(blocks(b, ops.SpaceToBatch, image(b))))),
    ],
    "FencePadBeforeSpaceToDepth": [
        lambda b: b.apply(ops.SpaceToDepth(block=2), b.pad(image(b), [0] * 4, [0, 0, 2, 2])),
    ],
    "CopyValuesThatChangePlaces": [
        lambda b: looped(b, b.add),
        lambda b: looped(b, lambda kept, x: kept),
    ],
    "FenceIntegersBeforePaddedAverage": [
        lambda b: b.avg_pool(snapped(b, image(b)), (3, 3), padding="same_upper"),
        lambda b: b.avg_pool(snapped(b, image(b)), (3, 3), count_padding=True),
        lambda b: b.avg_pool(image(b), (3, 3), padding="same_upper", count_padding=True),
        lambda b: b.avg_pool(image(b) * quantized(b, 4), (3, 3), padding="same_upper", count_padding=True),
    ],
    "FenceIntegersBeforeFill": [
        lambda b: b.pad(snapped(b, image(b)), [0] * 4, [1] * 4),
        lambda b: b.pad(snapped(b, image(b)), [0] * 4, [1] * 4, 0.5, "edge"),
        lambda b: b.pad(b.softmax(snapped(b, image(b)), 1), [0] * 4, [1] * 4, 0.5),
    ],
    "FenceIntegersBeforeTransposedConvolution": [
        lambda b: b.convolution_transpose(snapped(b, image(b)), quantized(b, 4, 4, 2, 2)),
    ],
    "FenceIntegersBeforeNormalization": [
        lambda b: b.apply(ops.MVN(axes=(3,), epsilon=1e-5), snapped(b, image(b))),
    ],
    "NegatedReluToMaximum": [
        lambda b: -b.relu(image(b)),
        lambda b: snapped(b, b.relu(snapped(b, image(b))) * 2 - 1),
    ],
    "FenceIdleGather": [
        lambda b: b.transpose(b.gather(b.parameter("x", (2, None)), [0]), (1, 0)),
        lambda b: b.transpose(b.gather(b.parameter("x", (1, None)), [0, 0]), (1, 0)),
        lambda b: b.transpose(b.gather(b.parameter("x", (1, 3)), [0]), (1, 0)),
    ],
    "FenceNearlyGelu": [
        lambda b: b.power(vector(b), 3) * 0.044715,
        lambda b: b.power(vector(b), 3) * 0.05,
        lambda b: b.power(vector(b), 3) * [0.0457, 1, 1],
    ],
    "CopyInputIntoState": [
        lambda b: summed(b),
    ],
    "SetConstantStateAtRunTime": [
        lambda b: summed(b),
    ],
    "PadEmptySelections": [
        lambda b: b.max_pool(b.parameter("x", (None, 1, 2, 2)), (2, 2)),
        lambda b: b.max_pool(selected(b, image(b), 1), (2, 2)),
        lambda b: b.matmul(selected(b, image(b), 2), b.random(4, 4)),
    ],
    "DivideReductionEvenly": [
        lambda b: small(b) / 4,
        lambda b: b.reduce(ops.ReduceSum, vector(b)) / 4,
        lambda b: b.reduce(ops.ReduceMax, small(b)) / vector(b, I32, "y"),
        lambda b: b.reduce(ops.ReduceProd, b.shape_of(image(b))) / 5,
        lambda b: (peak := b.reduce(ops.ReduceMax, small(b))) / 4 + peak,
    ],
    "FenceConvolutionBeforeMaxPool": [
        lambda b: b.relu(b.max_pool(strided(b, image(b)), (2, 2))),
        lambda b: b.max_pool(strided(b, image(b)), (2, 2)) * b.random(4, 1, 1),
        lambda b: b.apply(ops.PRelu(), b.max_pool(strided(b, image(b)), (2, 2)), 0.1),
        lambda b: b.apply(ops.Gelu(), b.max_pool(image(b), (2, 2))),
    ],
    "FenceLevelsBeforeBroadcast": [
        lambda b: b.broadcast(snapped(b, b.parameter("x", (None, 3))), [2, 1, 1]),
        lambda b: b.broadcast(snapped(b, b.parameter("x", (None, 3)), high=[1, 2, 3]), [1, 3]),
        lambda b: b.broadcast(snapped(b, vector(b), high=[1, 2, 3]), [2, 3]),
    ],
}
# These have no guard but the kind of op.
ALWAYS = {"PredicatesToComparisons", "SoftPlusTail"}
FOR_SSE41 = {id for id, item in WORKAROUNDS.items() if item.isa == "SSE41"}


def test_each_guarded_workaround_has_harmless_forms():
    assert set(HARMLESS) == set(WORKAROUNDS) - ALWAYS - FOR_SSE41


def finished(b, results):
    for at, port in enumerate([results] if isinstance(results, Port) else results):
        b.output(port, f"y{at}")
    b.graph.remove_dead()
    return b.graph


@pytest.mark.parametrize(("id", "at"), [(id, at) for id, forms in HARMLESS.items() for at in range(len(forms))])
def test_a_harmless_form_is_kept(b, id, at):
    check_unchanged(finished(b, HARMLESS[id][at](b)), id)


@pytest.mark.parametrize("id", sorted(FOR_SSE41))
def test_other_processors_keep_their_kernels(b, id, monkeypatch):
    monkeypatch.delenv("ONEDNN_MAX_CPU_ISA", raising=False)
    check_unchanged(finished(b, WORKAROUNDS[id].example(b)), id)


@pytest.mark.parametrize(
    ("id", "form"),
    [
        ("PadTinyEinsumForSse41", lambda b: b.einsum("ab,bc->ac", b.parameter("x", (2, 3)), b.random(3, 2))),
        ("PadTinyEinsumForSse41", lambda b: b.einsum("ab,ac->abc", b.parameter("x", (2, 2)), b.random(2, 2))),
        ("FenceQuotientsForSse41", lambda b: strided(b, b.relu(image(b)))),
        ("FenceQuotientsForSse41", lambda b: strided(b, b.softmax(1 / image(b), 1))),
    ],
)
def test_a_harmless_form_is_kept_for_sse41(b, id, form, monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "SSE41")
    check_unchanged(finished(b, form(b)), id)
