"""Single nodes against NumPy, in forms that the present frameworks cannot write or run."""

import numpy as np
import pytest

from mo.front.cntk.axes import ALL, ALL_STATIC, DYNAMIC
from mo.front.cntk.dictionary import Axis
from mo.graph.interpreter import evaluate_graph
from tests.front.lowering import aten, integers, lower_node, node, x
from tests.support import assert_close

ONE, STEPS = {"dynamic": (1,)}, {"dynamic": (2,)}
SUM = {"reduction_op_name": "Sum"}
WINDOW = {"dynamic": (0, 1), "strides": (1,), "auto_padding": (False,)}
GAINS, SHIFTS, SMALL = np.float32([2, 3]), np.float32([1, -1]), np.float32([1e-5, 3e-5])
TAPS = np.float32([[1, 2], [3, -1]])


def whole_image(kind, *shape):
    window = {"pooling_window_shape": (-2,), "strides": (1,), "auto_padding": (False,)}
    return node("Pooling", x(2, *shape), pooling_type=kind, **ONE, **window)


def lrn(a, size):
    """ONNX's formula, with an alpha of 30."""
    sums = [(a[:, max(c - (size - 1) // 2, 0) : c + size // 2 + 1] ** 2).sum(1) for c in range(a.shape[1])]
    return a / (1 + np.stack(sums, 1) * 30 / size) ** 0.75


def rounded(levels, bits):
    return np.clip(np.rint(levels * (2 ** (bits - 1) - 1)), -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


CASES = {
    "caffe": [
        (
            node("BN", x(3, 2), GAINS, SHIFTS, SHIFTS, SMALL),
            lambda a: (a - SHIFTS) / np.sqrt(SMALL + 1e-5) * GAINS + SHIFTS,
        ),
        (
            node("BN", x(3, 2), GAINS, SHIFTS, SHIFTS, SMALL, eps=1.0),
            lambda a: (a - SHIFTS) / np.sqrt(SMALL + 1) * GAINS + SHIFTS,
        ),
        (node("BatchNorm", x(3), [2.0], [4.0], [2.0], eps=1.0), lambda a: (a - 1) / np.sqrt(3)),
        (node("BatchNorm", x(3, 1), [2.0], [4.0], [0.0], eps=4.0), lambda a: a / 2),
        (node("Dropout", x(3), scale_train=False), lambda a: a / 2),
        (node("Swish", x(3)), lambda a: a / (1 + np.exp(-a))),
        (node("Normalize", x(1, 2, 2), [3.0]), lambda a: 3 * a / np.sqrt((a * a).sum())),
        (node("Upsample", x(1, 1, 2, 2)), lambda a: a.repeat(2, 2).repeat(2, 3)),
        (node("ShuffleChannel", x(1, 6, 1, 1)), lambda a: a),
    ],
    "cntk": [
        (node("Splice", x(2, 3), axis=Axis(0), **ONE), lambda a: a),
        (whole_image(0, 2, 3, 4), lambda a: a.max((2, 3), keepdims=True)),
        (whole_image(1, 2, 3, 4), lambda a: a.mean((2, 3), keepdims=True)),
        (whole_image(1, 3, 4), lambda a: a.mean((1, 2), keepdims=True)),
        (node("LogPlus", x(2, 3), x(), dynamic=(1, 0)), np.logaddexp),
        (
            node("Clip", x(2, 3), -0.5, x(), dynamic=(1, 0, 0)),
            lambda a, high: np.where(a < -0.5, -0.5, np.minimum(a, high)),
        ),
        (node("Clip", x(2, 3), x(), 0.5, dynamic=(1, 0, 0)), lambda a, low: np.where(a < low, low, np.minimum(a, 0.5))),
        (node("ReduceElements", x(2, 3, 4), axis=Axis(0), **SUM, **ONE), lambda a: a.sum(2, keepdims=True)),
        (node("ReduceElements", x(2, 3), axis=Axis(1), **SUM, **ONE), lambda a: a),
        (node("ReduceElements", x(2, 3, 4), axis=Axis(ALL_STATIC), **SUM, **ONE), lambda a: a.sum((1, 2))),
        (node("ReduceElements", x(2, 3, 4), axis=Axis(ALL), **SUM, **ONE), np.sum),
        (
            node("ReduceElements", x(2, 3, 4), axis_vec=(Axis(ALL_STATIC), Axis(0)), **SUM, **ONE),
            lambda a: a.sum((1, 2)),
        ),
        (node("ReduceElements", x(2, 3, 4), axis=Axis(DYNAMIC, "steps", True), **SUM, **STEPS), lambda a: a.sum(1)),
        (node("Slice", x(2, 4), axis=Axis(0), **ONE), lambda a: a),
        (node("Times", x(3, 2), x(4, 3), dynamic=(0, 1)), lambda weights, a: a @ weights),
        (node("TransposeTimes", x(2, 3), x(4, 3), dynamic=(0, 1)), lambda weights, a: a @ weights.T),
        (node("TransposeAxes", x(2, 3), axis1=Axis(1), **ONE), lambda a: a[..., None]),
        (
            node("Pad", x(2, 3), padding_head=(1,), padding_foot=(0,), padding_mode=0, **ONE),
            lambda a: np.pad(a, [(0, 0), (1, 0)]),
        ),
        (
            node("Convolution", TAPS[None], x(2, 2, 5), dilation=(1, 3), **WINDOW),
            lambda a: (a[..., :2] * TAPS[:, :1] + a[..., 3:] * TAPS[:, 1:]).sum(1, keepdims=True),
        ),
        (
            node("Convolution", TAPS[:, None], x(2, 2, 3), groups=2, **WINDOW),
            lambda a: a[..., :2] * TAPS[:, :1] + a[..., 1:] * TAPS[:, 1:],
        ),
        (
            node(
                "Pooling",
                x(2, 2, 3),
                pooling_type=1,
                pooling_window_shape=(2,),
                strides=(2,),
                auto_padding=(False,),
                lower_pad=(0, 1),
                **ONE,
            ),
            lambda a: np.stack([a[..., 0], a[..., 1:].mean(2)], 2),
        ),
        (
            node(
                "Pooling",
                x(2, 2, 3),
                pooling_type=0,
                pooling_window_shape=(2,),
                strides=(2,),
                auto_padding=(False,),
                **ONE,
            ),
            lambda a: a[..., :2].max(2, keepdims=True),
        ),
        (node("Where", [[1.0, 0.0, 2.0, 0.5, 0.5]], **STEPS), lambda: [[0, 2, 2, 3]]),
        (
            node("Where", [[2.0, 2.0]] * 2, new_sequence_axis_length_scaling_factor=2, **STEPS),
            lambda: [[0, 0, 1, 1]] * 2,
        ),
        (
            node("ScatterPacked", x(1, 2, 2), [[2.0, 0.0]], x(1, 3, 1), dynamic=(2, 2, 2)),
            lambda a, _: np.stack([a[:, 1], a[:, 0] * 0, a[:, 0]], 1),
        ),
    ],
    "ir": [
        (node("TopK", x(3), 5, axis=0, mode="min", sort="value"), np.sort),
        (node("Reshape", x(2, 0), [0, 3]), lambda a: a.reshape(0, 3)),
        (node("Squeeze", x(None, 2), [0]), lambda a: a[0]),
        (node("OneHot", [-1, 1], 2, 1.0, 0.0, axis=1), lambda: [[0, 0], [0, 1]]),
        (
            node("DeformableConvolution", x(1, 2, 1, 1), np.zeros((1, 2, 1, 1)), TAPS[..., None, None]),
            lambda a: (TAPS @ a.ravel()).reshape(a.shape),
        ),
        (node("DeformableConvolution", x(1, 1, 1, 1), np.full((1, 2, 1, 1), -0.5), [[[[1.0]]]]), lambda a: a * 0),
        (node("Col2Im", x(2, 2), [1, 3], [1, 2]), lambda a: [[[a[0, 0], a[0, 1] + a[1, 0], a[1, 1]]]]),
        (
            node("ROIPooling", x(1, 1, 2, 2), [[0.0, 0, 0, 1, 1]], spatial_scale=1.0, output_size=[1, 2]),
            lambda a: a.max(2, keepdims=True),
        ),
        (
            node("PSROIPooling", x(1, 1, 2, 2), [[0.0, 0, 0, 1, 1]], spatial_scale=1.0, output_dim=1),
            lambda a: a.mean(keepdims=True),
        ),
    ],
    "mxnet": [
        (node("Activation", x(3), act_type="log_sigmoid"), lambda a: -np.logaddexp(0, -a)),
        (node("smooth_l1", x(9)), lambda a: np.where(abs(a) > 1, abs(a) - 0.5, a * a / 2)),
        (node("_zeros", shape=(2,)), lambda: [0, 0]),
        (
            node("Pooling", x(1, 1, 3), kernel=(2,), stride=(2,), pooling_convention="same"),
            lambda a: np.maximum(a[..., ::2], a[..., 1:]),
        ),
    ],
    "onnx": [
        *((node("LRN", x(1, 7, 2), size=size, alpha=30.0), lambda a, size=size: lrn(a, size)) for size in (2, 4, 5, 6)),
        (node("PRelu", x(2, 2, 2), GAINS)._replace(version=6), lambda a: np.where(a > 0, a, a * GAINS[:, None])),
        (node("PRelu", x(2, 2, 2), GAINS)._replace(version=7), lambda a: np.where(a > 0, a, a * GAINS)),
        (node("Concat", x(2, 1), x(2, 1))._replace(version=3), lambda *parts: np.hstack(parts)),
        (node("Reshape", x(2, 3), shape=[6])._replace(version=4), np.ravel),
        (node("Upsample", x(1, 1, 2, 2), height_scale=2.0)._replace(version=6), lambda a: a.repeat(2, 2)),
        (node("Upsample", x(1, 1, 2, 2), width_scale=2.0)._replace(version=6), lambda a: a.repeat(2, 3)),
        (node("Tile", x(2, 3), 2, 1), lambda a: np.tile(a, 2)),
        (node("Gemm", x(3), x(3, 2), transA=1), np.matmul),
        *(
            (
                node(op, np.uint8([[[5, 7], [3, 9]]]), np.uint8([[1, 2], [3, 4]]), *scales, np.uint8([1, 2])),
                lambda: [[[4, 6], [1, 7]]] @ np.array([[1, 2], [3, 4]]),
            )
            for op, scales in (("MatMulInteger", ()), ("com.microsoft.MatMulIntegerToFloat", (1.0, 1.0)))
        ),
    ],
    "paddle": [
        (node("dropout", x(3), None, 0.0, is_test=False), lambda a: a),
        (node("dropout", x(3), None, 0.25), lambda a: a * 0.75),
        (node("hardswish", x(9), threshold=2.0, scale=5.0, offset=1.0), lambda a: a * np.clip(a + 1, 0, 2) / 5),
        (node("relu6", [-1.0, 5.0, 9.0]), lambda: [0, 5, 6]),
        (node("swish", x(3)), lambda a: a / (1 + np.exp(-a))),
        (node("thresholded_relu", x(9)), lambda a: a * (a > 1)),
        (node("round", [0.5, 1.5, 2.5])._replace(version=3_000_000), lambda: [1, 2, 3]),
        (node("round", [0.5, 1.5, 2.5])._replace(version=3_001_000), lambda: [0, 2, 2]),
        (node("fmax", x(2, 2), x(2)), np.fmax),
        (node("pow", x(3)), lambda a: a),
        (node("add", x(2, 2, 2), x(2), axis=-2), lambda a, b: a + b[:, None]),
        (node("add", x(2, 2), x(2, 1), axis=1), lambda a, b: a + b[:, 0]),
        (node("cumprod", x(3), dim=0), np.cumprod),
        (node("norm", x(2, 3, 2)), lambda a: a / np.sqrt((a * a).sum(1, keepdims=True))),
        (node("repeat_interleave", x(2, 2), repeats=2), lambda a: a.repeat(2, 0)),
        (node("linear_v2", x(2, 2), x(2, 2), x(2)), lambda a, weights, bias: a @ weights + bias),
        (
            node("linear_v2", x(2, 2), x(2, 2), x(2), transpose_weight=True),
            lambda a, weights, bias: a @ weights.T + bias,
        ),
        (
            node("max_pool2d_with_index", x(1, 1, 1, 3), kernel_size=[1, 2], strides=[1, 2]),
            lambda a: a[..., :2].max(keepdims=True),
        ),
        (node("roi_align", x(1, 1, 2, 2), [[0.0, 0, 1, 1]], sampling_ratio=1), lambda a: a.mean(keepdims=True)),
        *(
            (
                node(
                    "quantize_linear",
                    x(9),
                    1.0,
                    quant_axis=-1,
                    bit_length=bits,
                    qmin=-(2 ** (bits - 1)),
                    qmax=2 ** (bits - 1) - 1,
                ),
                lambda a, bits=bits: rounded(a, bits),
            )
            for bits in (4, 8)
        ),
    ],
    "pytorch": [
        (aten("one_hot", integers(2, 2), stated_rank=3), lambda a: np.eye(a.max() + 1)[a]),
        (aten("_grouped_mm", x(2, 2, 3), mat2=x(2, 3, 2)), lambda matrices, a: a @ matrices),
        (aten("transpose", x(2, 3, 4)), lambda a: a.swapaxes(1, 2)),
        (aten("fill_diagonal", x(5, 2), fill_value=0), lambda a: a * (1 - np.eye(5, 2))),
    ],
    "tflite": [
        (
            node(
                "DEPTHWISE_CONV_2D",
                x(1, 1, 1, None),
                [[[[2.0, 3.0]]]],
                depth_multiplier=2,
                padding=1,
                stride_h=1,
                stride_w=1,
                dilation_h=1,
                dilation_w=1,
                activation=0,
            ),
            lambda a: a * GAINS,
        ),
        (node("LEAKY_RELU", x(5)), lambda a: np.maximum(a, 0)),
        (node("CUMSUM", x(3), 0), np.cumsum),
        (node("SUM", x(2, 3), [1]), lambda a: a.sum(1)),
        (node("BATCH_MATMUL", x(2, 2), x(2, 2)), np.matmul),
        (node("GATHER", x(2, 2), [[1], [0]]), lambda a: a[[[1], [0]]]),
        (node("CONCATENATION", x(1, 2), x(1, 2)), lambda *parts: np.concatenate(parts)),
        (node("PACK", x(2), x(2)), lambda *parts: np.stack(parts)),
        (node("MIRROR_PAD", x(3), [[1, 1]]), lambda a: np.pad(a, 1, "reflect")),
        (node("ONE_HOT", [2, 0], 3, 1.0, 0.0), lambda: np.eye(3)[[2, 0]].T),
    ],
}


def sample(rng, port):
    """A dynamic size is 1."""
    shape = [size if isinstance(size, int) else 1 for size in port.shape]
    return (rng.normal(size=shape) * 1.5 if port.type.is_float else rng.integers(0, 4, shape)).astype(port.dtype)


@pytest.mark.parametrize(
    ("format", "probed", "formula"),
    [pytest.param(format, *case, id=f"{format}/{case[0].op}") for format, cases in CASES.items() for case in cases],
)
def test_a_node_follows_its_formula(format, probed, formula):
    graph, rng = lower_node(format, *probed), np.random.default_rng(0)
    inputs = [sample(rng, port) for port in graph.inputs]
    assert_close(evaluate_graph(graph, inputs), [formula(*inputs)])
