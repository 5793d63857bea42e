"""The usual form of a node becomes the one op that runtimes have a kernel for, and not its general formula."""

import numpy as np
import pytest

from mo.testing import op_types
from tests.front.lowering import aten, integers, lower_node, node, x

ONE, WINDOW = {"dynamic": (1,)}, {"dynamic": (0, 1), "strides": (1,), "auto_padding": (False,)}
GAINS, TAPS = np.float32([2, 3]), np.float32([[1, 2], [3, -1]])
KERNELS = [
    ("caffe", node("ReLU", x(2)), "Relu"),
    ("caffe", node("Power", x(2), shift=2.0), "Add"),
    ("cntk", node("Clip", x(2, 3), -1.0, 1.0, dynamic=(1, 0, 0)), "Clamp"),
    ("cntk", node("LogPlus", x(2, 3), 0.0, dynamic=(1, 0)), "SoftPlus"),
    ("cntk", node("LogPlus", 0.0, x(2, 3), dynamic=(0, 1)), "SoftPlus"),
    ("cntk", node("Pow", x(2, 3), [0.0, 2.0, 3.0], dynamic=(1, 0)), "Power"),
    ("cntk", node("Softmax", x(2, 3), **ONE), "Softmax"),
    ("cntk", node("Times", x(3, 2), x(4, 3), dynamic=(0, 1)), "MatMul"),
    ("cntk", node("BatchNormalization", x(3, 2), *[GAINS] * 4, spatial=False, epsilon=0.1, **ONE), "BatchNorm"),
    (
        "cntk",
        node(
            "Convolution",
            TAPS[None, None],
            x(2, 1, None, None),
            **WINDOW | {"strides": (2,), "auto_padding": (True, True, False)},
        ),
        "Convolution",
    ),
    ("ir", node("Swish", x(2), 2.0), "Swish"),
    ("mxnet", node("dot", x(2, 2), x(2, 2), transpose_a=True), "MatMul"),
    ("mxnet", node("Pooling", x(1, 1, 4), kernel=(2,), pad=(1,)), "MaxPool"),
    ("mxnet", node("Pooling", x(1, 1, 4), kernel=(2,), pad=(1,), pool_type="avg"), "AvgPool"),
    ("mxnet", node("_contrib_AdaptiveAvgPooling2D", x(1, 1, 4, 4)), "ReduceMean"),
    ("onnx", node("HardSigmoid", x(2), alpha=0.166667), "HSigmoid"),
    ("onnx", node("PRelu", x(2), GAINS), "PRelu"),
    ("onnx", node("Gemm", x(2, 2), x(2, 2)), "MatMul"),
    ("onnx", node("IsInf", x(2)), "IsInf"),
    ("onnx", node("LRN", x(1, 3, 2, 2), size=3), "LRN"),
    ("onnx", node("Softmax", x(2, 3))._replace(version=11), "Softmax"),
    ("paddle", node("hardsigmoid", x(2), slope=0.1666667), "HSigmoid"),
    ("paddle", node("hardswish", x(2)), "HSwish"),
    ("paddle", node("mish", x(2)), "Mish"),
    ("paddle", node("softplus", x(2)), "SoftPlus"),
    ("paddle", node("clip", x(2), 0.0, 1.0), "Clamp"),
    ("paddle", node("scale", x(2), 1.0, bias=2.0), "Add"),
    ("paddle", node("matmul", x(2, 2), x(2, 2)), "MatMul"),
    ("paddle", node("embedding", integers(2), x(3, 2)), "Gather"),
    ("paddle", node("pool2d", x(1, 1, 4, 4), [1, 1], pooling_type="avg", adaptive=True), "ReduceMean"),
    ("paddle", node("pool2d", x(1, 1, 4, 4), [2, 2], pooling_type="avg", paddings=[0, 1, 0, 1]), "AvgPool"),
    ("paddle", node("pool2d", x(1, 1, 4, 4), [2, 2], pooling_type="avg", paddings=[1, 1], exclusive=False), "AvgPool"),
    (
        "paddle",
        node("nearest_interp", x(1, 1, 4, 4), interp_method="nearest", scale=[2.0, 2.0], align_corners=False),
        "Interpolate",
    ),
    ("pytorch", aten("elu", x(2)), "Elu"),
    ("pytorch", aten("softplus", x(2)), "SoftPlus"),
    ("pytorch", aten("clamp", x(2), min=0, max=1), "Clamp"),
    ("pytorch", aten("pixel_shuffle", x(1, 4, 1, 1), upscale_factor=2), "DepthToSpace"),
    ("pytorch", aten("index", x(3, 2), indices=(integers(2),)), "Gather"),
    ("pytorch", aten("upsample_nearest2d", x(1, 1, 2, 2), scale_factors=(2.0, 32.0)), "Interpolate"),
    ("pytorch", aten("adaptive_avg_pool2d", x(1, 1, 4, 4), output_size=(1, 1)), "ReduceMean"),
]


@pytest.mark.parametrize(
    ("format", "probed", "kind"), [pytest.param(*case, id=f"{case[0]}/{case[1].op}") for case in KERNELS]
)
def test_the_usual_form_is_one_op(format, probed, kind):
    assert op_types(lower_node(format, *probed)) == [kind]
