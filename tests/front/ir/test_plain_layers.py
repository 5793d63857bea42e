"""The simpler layers and the rarer forms of the others, against what OpenVINO computes for them."""

import numpy as np
import pytest

import mo
from tests.front.ir.nets import Net
from tests.front.ir.nets import layer as op
from tests.support import assert_close, run, run_openvino

f32, i32 = np.float32, np.int32
STILL = {"strides": [1, 1], "dilations": [1, 1], "pads_begin": [0, 0], "pads_end": [0, 0]}


def functions(n):
    x, small = n.x(2, 3, 4), n.given(n.rng.uniform(-0.9, 0.9, 7))
    yield from (op(name, small) for name in "Acos-1 Asin-1 Atanh-4 Tan-1".split())
    yield from (op(name, x) for name in "Asinh-4 Atan-1 Ceiling-1 Cosh-1 Sinh-1 Relu-1 Identity-16".split())
    yield from (op(name, n.given([1.0, 1.5, 7])) for name in "Acosh-4 Log-1 Sqrt-1".split())
    yield op("Clamp-1", x, min=-0.5, max=0.2)
    yield op("Elu-1", x, alpha=0.3)
    yield op("Gelu-7", x, approximation_mode="tanh")
    yield op("Swish-4", x, 0.7)
    yield op("LogSoftmax-5", x, axis=-1)
    yield op("PRelu-1", x, n.random(4))
    yield op("PRelu-1", n.x(3, 3), n.random(3))
    yield op("Power-1", n.given([0.5, 2, 3]), n.x(3))
    for low, high in (-1000.0, 1000.0), (-2.5, 1000.0), (-1000.0, 7.5):
        yield op("Clamp-1", n.given(np.int8([-128, -3, 127])), min=low, max=high)


def logic(n):
    x, y = n.given([[0.0], [1], [2]]), n.given([1.0, 2])
    yield from (op(name, x, y) for name in "Greater-1 GreaterEqual-1 LessEqual-1 NotEqual-1 Minimum-1".split())
    p, q = n.given([[True], [False]]), n.given([True, False])
    yield from (op(name, p, q) for name in "LogicalOr-1 LogicalXor-1 Xor-1 BitwiseAnd-13".split())
    yield from (op(name, p) for name in ("LogicalNot-1", "BitwiseNot-13"))
    flags = n.given([[True, True], [True, False], [False, False]])
    yield from (op(name, flags, [1], keep_dims=True) for name in ("ReduceLogicalAnd-1", "ReduceLogicalOr-1"))
    odd = n.given([np.nan, np.inf, -np.inf, 0.5, -2])
    yield op("IsNaN-10", odd)
    yield op("IsFinite-10", odd)
    for negative, positive in (True, True), (True, False), (False, False):
        yield op("IsInf-10", odd, detect_negative=negative, detect_positive=positive)


def bits(n):
    x, y = n.given(np.uint8([5, 12, 200])), n.given(np.uint8([1, 2, 3]))
    yield from (op(name, x, y) for name in "BitwiseAnd-13 BitwiseOr-13 BitwiseRightShift-15".split())
    yield op("BitwiseLeftShift-15", y, y)
    yield op("BitwiseNot-13", x)


def rearranging(n):
    x = n.x(2, 8, 4, 6)
    for mode in ("blocks_first", "depth_first"):
        yield from (op(name, x, mode=mode, block_size=2) for name in ("DepthToSpace-1", "SpaceToDepth-1"))
    yield op("SpaceToBatch-2", x, [1, 1, 2, 3], [0, 0, 1, 0], [0, 0, 1, 3])
    yield op("BatchToSpace-2", x, [1, 1, 2, 1], [0, 0, 1, 0], [0, 0, 0, 2])
    yield op("Squeeze-1", n.x(1, 3, 1), [-1])
    yield op("Unsqueeze-1", n.x(3), [0, 2])
    yield op("Pad-1", x, [0, 0, 1, 0], [0, 1, 0, 2], 1.5, pad_mode="constant")
    yield op("Pad-12", x, n.given([0, 0, 1, -1]), n.given([0, -2, 0, 2]), 1.5, pad_mode="constant")
    yield op("Reverse-1", x, [1, 3], mode="index")
    yield op("StridedSlice-1", x, [1, 2], [2, 7], begin_mask=[0, 1], end_mask=[1, 0])


def picking(n):
    x = n.x(3, 4)
    yield op("GatherElements-6", x, n.given([[3, 0], [1, 1], [2, 0]]), axis=-1)
    yield op("NonZero-3", n.given([[0.0, 2], [1, 0]]), output_type="i32")
    yield op("ScatterNDUpdate-4", x, [1, 2], 7.0)
    yield op("ScatterElementsUpdate-12", n.given([1, 8, 3]), [0, 0, 2], [4, 5, 8], 0, reduction="mean")
    yield op("EmbeddingBagPacked-15", x, [[0, 2], [1, 1]], reduction="mean")
    yield op("EmbeddingBagOffsets-15", x, n.given([0, 2, 1]), [0, 2, 2], -1, reduction="sum")
    yield op("SearchSorted-15", [0.0, 1, 1, 2], n.given([1.0, 1.5]), right_mode=False)
    yield op("Unique-10", n.given([[2.0, 1, 2], [0, 3, 0]]), 1, sorted=True)
    yield op("TopK-11", x, n.given(2), axis=1, mode="min", sort="value")
    yield op("TopK-11", x, 3, axis=0, mode="max", sort="value")
    yield from (op(name, x, [0], keep_dims=True) for name in ("ReduceSum-1", "ReduceProd-1", "ReduceL2-4"))
    yield op("CumSum-3", x, 0)
    yield op("MVN-6", x, [0], eps=0.5, normalize_variance=False, eps_mode="inside_sqrt")
    yield op("NormalizeL2-1", x, [1], eps=3.0, eps_mode="add")


def windows(n):
    x = n.x(1, 2, 6, 7)
    line = {"strides": [2], "dilations": [1], "pads_begin": [1], "pads_end": [0]}
    yield op("GroupConvolution-1", n.x(1, 4, 7), n.random(2, 3, 2, 3), **line)
    spread = STILL | {"strides": [2, 3], "pads_begin": [1, 2]}
    yield op("ConvolutionBackpropData-1", x, n.random(2, 3, 3, 3), [12, 17], auto_pad="explicit", **spread)
    pool = {"kernel": [3, 2], "strides": [2, 2], "pads_begin": [0, 0], "pads_end": [0, 0]}
    yield op("AvgPool-1", x, rounding_type="ceil", **pool, **{"exclude-pad": False})
    yield op("MaxPool-8", x, dilations=[1, 1], auto_pad="same_lower", index_element_type="i32", **pool)
    yield op("AdaptiveAvgPool-8", x, [2, 4])


def products(n):
    x, y = n.x(2, 3, 3), n.x(3, 3)
    yield from (op("MatMul-1", x, y, transpose_a=a, transpose_b=not a) for a in (True, False))
    yield op("ScaledDotProductAttention-13", n.x(1, 3, 4), n.x(1, 5, 4), n.x(1, 5, 2), causal=False)


def signals(n):
    signal = n.x(2, 6, 2)
    yield from (op("DFT-7", signal, [1], n.given([length])) for length in (-1, 4))


def recurrence(n):
    x, lengths = n.x(2, 5, 3), n.given(i32([5, 3]))
    h, c = n.x(2, 1, 4), n.x(2, 1, 4)

    def weights(gates):
        return n.random(1, 4 * gates, 3), n.random(1, 4 * gates, 4), n.random(1, 4 * gates)

    gates = ["sigmoid", "tanh", "tanh"]
    yield op("LSTMSequence-5", x, h, c, lengths, *weights(4), hidden_size=4, direction="reverse", activations=gates)
    yield op("RNNSequence-5", x, h, lengths, *weights(1), hidden_size=4, direction="forward", activations=["relu"])
    yield op("GRUCell-3", n.x(2, 3), n.x(2, 4), *(w[0] for w in weights(3)), hidden_size=4, clip=0.5)


def regions(n):
    x, boxes = n.x(1, 8, 6, 7), n.given([[0.0, 1, 0, 9, 7], [0, 4, 2, 12, 11]])
    yield op("PSROIPooling-2", x, boxes, output_dim=2, group_size=2, spatial_scale=0.5, mode="average")
    yield op("ROIPooling-2", x, boxes, output_size=[2, 3], spatial_scale=0.5, method="max")
    yolo = {"coords": 4, "classes": 2, "num": 2, "axis": 1, "end_axis": 3}
    yield op("RegionYolo-1", n.x(1, 14, 2, 3), do_softmax=True, **yolo)
    yield op("RegionYolo-1", n.x(1, 7, 2, 3), do_softmax=False, mask=[1], **yolo)
    grid, image = n.given([2, 3]), n.given([40, 50])
    shapes = {"width": [9.0, 30], "height": [20.0, 7], "offset": 0.4, "variance": [0.1, 0.2, 0.3, 0.4]}
    yield op("PriorBoxClustered-1", grid, image, step=9.0, clip=True, **shapes)
    yield op("PriorBoxClustered-1", grid, image, step_w=9.0, step_h=13.0, clip=False, **shapes)


def suppression(n):
    corners, scores = n.given(n.rng.uniform(0, 1, (1, 9, 4))), n.given(n.rng.uniform(0, 1, (1, 3, 9)))
    for version in (3, 4):
        yield op(f"NonMaxSuppression-{version}", corners, scores, 2, 0.1, 0.0, sort_result_descending=False)


def detections(n):
    low = n.rng.uniform(-0.1, 0.7, (8, 2))
    priors = f32([[np.hstack([low, low + 0.45]).ravel(), np.tile([0.1, 0.1, 0.2, 0.2], 8)]])
    scores = n.given(n.rng.uniform(0, 1, (1, 24)))
    common = {"nms_threshold": 0.3, "keep_top_k": [5], "normalized": True, "confidence_threshold": 0.2, "top_k": 6}
    centred = {"code_type": "caffe.PriorBoxParameter.CENTER_SIZE"}
    offsets = n.given(n.random(1, 32) / 5)
    yield op("DetectionOutput-8", offsets, scores, priors, background_label_id=1, clip_after_nms=True, **common)
    yield op("DetectionOutput-8", offsets, scores, priors[:, :1], variance_encoded_in_target=True, **common, **centred)
    yield op("DetectionOutput-8", n.x(1, 96), scores, priors, share_location=False, clip_before_nms=True, **common)


@pytest.mark.parametrize(
    "family",
    [
        functions,
        logic,
        bits,
        rearranging,
        picking,
        windows,
        products,
        signals,
        recurrence,
        regions,
        suppression,
        detections,
    ],
)
def test_layers_match_openvino(family, tmp_path):
    net = Net()
    net.check(tmp_path, *family(net))


@pytest.mark.parametrize(("name", "other"), [("ReLU", "Relu"), ("PReLU", "PRelu"), ("SoftMax", "Softmax")])
def test_other_spellings(name, other, tmp_path):
    net = Net()
    x = net.x(2, 3, 4)
    path = net.save(tmp_path, op("Relu-1", x), op("PRelu-1", x, net.random(3)), op("Softmax-8", x, axis=2))
    text = path.read_text(encoding="utf-8")
    assert f'type="{name}"' in text
    path.write_text(text.replace(f'type="{name}"', f'type="{other}"'), encoding="utf-8")
    assert_close(run(mo.convert_model(path, compress_to_fp16=False), net.feed), run_openvino(path, net.feed))


def test_a_cast_to_bfloat16_gets_a_warning(tmp_path):
    net = Net()
    narrow = op("Convert-1", net.x(3), destination_type="bf16")
    model = mo.convert_model(net.save(tmp_path, op("Convert-1", narrow, destination_type="f32")))
    assert "bfloat16" in model.warnings[0]
    assert_close(run(model, net.feed), net.feed, 0)


def test_random_numbers_are_openvino_s_own_sequence(tmp_path):
    net = Net()
    noise = op("RandomUniform-8", net.given([4, 5]), -2.0, 3.0, output_type="f32", global_seed=7, op_seed=11)
    path = net.save(tmp_path, noise)
    assert_close(run(mo.convert_model(path), net.feed), run_openvino(path, net.feed))


def test_casts_that_are_no_dequantization(tmp_path):
    """Wide integers that are fed, and integers that are computed, keep their arithmetic."""
    net = Net()
    wide, computed = net.given(i32([70000, -3])), op("Abs-1", net.given(np.int8([-5, 9])))
    floats = [op("Convert-1", x, destination_type="f32") for x in (wide, computed)]
    net.check(tmp_path, *(op("Multiply-1", op("Subtract-1", x, net.x(2)), 0.5) for x in floats))
