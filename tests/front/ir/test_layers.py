"""Each layer, as OpenVINO writes it, against what OpenVINO computes for it."""

import numpy as np
import pytest

import mo
from tests.front.ir.nets import Net
from tests.front.ir.nets import layer as op

f32, i32 = np.float32, np.int32
WINDOW = {"strides": [2, 1], "dilations": [1, 2], "pads_begin": [1, 0], "pads_end": [2, 1]}
POOL = {"kernel": [3, 2], "strides": [2, 2], "pads_begin": [1, 0], "pads_end": [1, 0]}
UNPADDED = {"strides": [2, 2], "dilations": [1, 1], "pads_begin": [0, 0], "pads_end": [0, 0]}


def arithmetic(n):
    x, y, whole = n.x(2, 3, 3), n.x(3), n.given(i32([-7, -1, 5, 9]))
    for name in "Abs-1 Erf-1 Floor-1 Sign-1 HSwish-4 Mish-4 SoftPlus-4 HSigmoid-5 SoftSign-9 Gelu-2 Swish-4".split():
        yield op(name, x)
    for name in "Mod-1 FloorMod-1 Less-1 SquaredDifference-1 PRelu-1".split():
        yield op(name, x, y)
    yield from (op("Divide-1", whole, i32(2), m_pythondiv=python) for python in (True, False))
    yield op("Clamp-1", whole, min=-1.5, max=5.5)
    yield op("Swish-4", x, n.given(0.7))
    yield op("Selu-1", x, [1.5], [0.8])
    yield op("HardSigmoid-1", x, 0.3, 0.4)
    yield op("Round-5", n.given([0.5, -2.5, 1.4]), mode="half_away_from_zero")
    yield op("IsInf-10", n.given([np.inf, -np.inf, 1]), detect_negative=False, detect_positive=True)
    yield op("BitwiseXor-13", n.given([True, False]), [True, True])
    yield op("ConvertLike-1", whole, x)
    yield op("Range-4", 1, n.given(i32(7)), 2, output_type="f32")
    yield op("Eye-9", n.given(i32(3)), i32(4), i32(1), i32([2]), output_type="f32")


def movement(n):
    x = n.x(2, 6, 1, 4)
    yield op("Squeeze-1", x)
    yield op("Transpose-1", x, np.zeros(0, np.int64))
    yield op("Broadcast-3", n.x(2, 4), [2, 3, 4], [0, 2], mode="explicit")
    yield op("Broadcast-3", x, [3, 1], mode="bidirectional")
    yield op("VariadicSplit-1", x, -3, [1, -1, 2])
    yield op("Tile-1", x, [2, 1])
    yield op("Tile-1", n.x(3), [2, 2])
    yield op("Slice-8", x, [1, -1], [2, -9], [1, -2])
    yield op("SliceScatter-15", x, n.x(2, 3, 1, 4), [-1], [-9], [-2], [1])
    masks = {"begin_mask": [0, 0, 0, 1], "end_mask": [0] * 4}
    masks |= {"new_axis_mask": [0, 1, 0, 0], "shrink_axis_mask": [1, 0, 0, 0]}
    yield op("StridedSlice-1", x, [1, 0, 0, 0], [2, 0, 0, 0], [1, 1, 1, -1], ellipsis_mask=[0, 0, 1, 0], **masks)
    for mode in ("constant", "edge", "reflect", "symmetric"):
        yield op("Pad-12", x, [0, -1, 0, 2], [0, 2, 0, -1], pad_mode=mode)
    yield op("Roll-7", x, [3, -1], [1, -1])
    yield op("Reverse-1", x, [True, False, False, True], mode="mask")
    yield op("ReverseSequence-1", x, [3, 6], batch_axis=0, seq_axis=-3)
    yield op("ShuffleChannels-3", x, axis=1, group=2)


def indexing(n):
    x, picks = n.x(2, 3, 4), np.array([[[0, 0, 2]], [[1, 3, 1]]])
    yield op("Gather-8", x, [[0, -1], [2, 1]], -1, batch_dims=-1)
    yield from (op(name, x, np.ones((2, 3, 1), i32), batch_dims=2) for name in ("GatherND-5", "GatherND-8"))
    yield op("ScatterUpdate-3", x, [[3], [0]], n.x(2, 3, 2, 1), -1)
    yield op("ScatterNDUpdate-15", x, [[1, 2]], n.x(1, 4), reduction="sub")
    updates = n.x(2, 1, 3)
    for reduction in ("sum", "prod", "min", "mean"):
        for kept in (True, False):
            yield op("ScatterElementsUpdate-12", x, picks, updates, 2, reduction=reduction, use_init_val=kept)
    yield op("OneHot-16", n.given([1, -1]), 3, 2.0, 0.5, axis=0, negative_indices_mode="normalize")
    values = n.given([[0.0, 1, 1.5], [2, 9, 1]])
    yield from (op("Bucketize-3", values, [1.0, 2], output_type="i32", with_right_bound=r) for r in (True, False))
    yield op("SearchSorted-15", [[0.0, 1], [1, 2]], values, right_mode=True)
    yield op("Unique-10", n.given([3.0, 1, 3, 2]), sorted=False, index_element_type="i32", count_element_type="i64")
    table, rows = n.x(5, 2), n.given([0, 2, 3, 4])
    yield op("EmbeddingBagPackedSum-3", table, [[0, 2], [1, 4]], n.x(2, 2))
    yield op("EmbeddingBagOffsetsSum-3", table, rows, [0, 2, 2], 1, n.x(4))
    yield op("EmbeddingBagOffsets-15", table, rows, [0, 3, 3], reduction="mean")
    yield op("EmbeddingSegmentsSum-3", table, rows, [0, 0, 2, 2], 4, 3)


def reductions(n):
    x = n.x(2, 4, 3, 5)
    yield from (op(name, x, [-1, 1], keep_dims=False) for name in ("ReduceL1-4", "ReduceL2-4", "ReduceMin-1"))
    yield op("CumSum-3", x, -1, exclusive=True, reverse=True)
    yield from (op("TopK-3", x, 3, axis=-1, mode="min", sort=sort) for sort in ("value", "index"))
    yield from (op("MVN-2", x, eps=0.5, across_channels=a, normalize_variance=True) for a in (True, False))
    yield op("MVN-6", x, [-1], eps=0.5, normalize_variance=True, eps_mode="outside_sqrt")
    yield op("NormalizeL2-1", x, [1], eps=3.0, eps_mode="max")
    yield op("GRN-1", x, bias=0.5)
    yield op("LRN-1", x, [1], alpha=0.3, beta=0.75, bias=2.0, size=3)
    gamma, beta, mean, variance = n.random(4), n.random(4), n.random(4), n.random(4) ** 2
    yield op("BatchNormInference-5", x, gamma, beta, mean, variance, epsilon=0.1)
    yield op("BatchNormInference-1", gamma, beta, x, mean, variance, epsilon=0.1)
    yield op("GroupNormalization-12", x, gamma, beta, num_groups=2, epsilon=0.1)


def attention(n):
    q, k, v = n.x(1, 2, 3, 4), n.x(1, 2, 5, 4), n.x(1, 2, 5, 4)
    yield op("ScaledDotProductAttention-13", q, k, v, causal=True)
    yield op("ScaledDotProductAttention-13", q, k, v, n.given(np.tri(3, 5, 1, bool)), causal=False)
    yield op("ScaledDotProductAttention-13", q, k, v, n.x(1, 1, 3, 5), 0.3, causal=False)
    yield op("ScaledDotProductAttention-13", q, k, v, n.x(1, 1, 3, 5), 0.3, n.x(1, 2, 1, 1), causal=False)
    yield op("Einsum-7", q, k, equation="...Ab,...ab->...aA")


def convolutions(n):
    x, weights, grouped = n.x(1, 4, 7, 6), n.random(4, 4, 3, 3), n.random(2, 2, 2, 3, 3)
    for auto_pad in ("explicit", "valid", "same_upper", "same_lower"):
        yield op("GroupConvolution-1", x, grouped, auto_pad=auto_pad, **WINDOW)
        yield op("ConvolutionBackpropData-1", x, weights, auto_pad=auto_pad, output_padding=[1, 0], **WINDOW)
    for auto_pad in ("same_upper", "same_lower"):
        yield op("GroupConvolutionBackpropData-1", x, grouped, [14, 12], auto_pad=auto_pad, **UNPADDED)
    yield op("ConvolutionBackpropData-1", x, weights, [16, 14], auto_pad="valid", **UNPADDED)
    doubled = op("Multiply-1", op("Gather-8", op("ShapeOf-1", x), [2, 3], 0), 2)
    yield op("ConvolutionBackpropData-1", x, weights, doubled, auto_pad="same_lower", **UNPADDED)
    more = {"deformable_group": 2, "group": 1, "bilinear_interpolation_pad": True, "auto_pad": "same_upper"}
    yield op("DeformableConvolution-8", x, n.x(1, 36, 4, 3), weights, n.x(1, 18, 4, 3), **UNPADDED, **more)
    yield op("ExtractImagePatches-3", x, sizes=[2, 3], strides=[2, 2], rates=[1, 2], auto_pad="same_lower")


def pools(n):
    x = n.x(2, 2, 8, 7)
    for rounding in ("floor", "ceil"):
        yield op("MaxPool-1", x, rounding_type=rounding, **POOL)
        yield from (op("AvgPool-1", x, rounding_type=rounding, **POOL, **{"exclude-pad": e}) for e in (True, False))
    yield op("AvgPool-14", x, rounding_type="ceil_torch", **POOL, **{"exclude-pad": False})
    yield from (op("MaxPool-8", x, axis=axis, dilations=[1, 2], **POOL) for axis in (0, 2))
    yield op("AdaptiveAvgPool-8", x, [3, 1])


def resizing(n):
    x = n.x(1, 2, 6, 8)
    for mode in ("nearest", "linear", "linear_onnx", "cubic"):
        for coordinates in ("half_pixel", "asymmetric", "align_corners"):
            how = {"mode": mode, "coordinate_transformation_mode": coordinates}
            yield op("Interpolate-11", x, [9, 5], [2, 3], shape_calculation_mode="sizes", **how)
    by_scale = {"shape_calculation_mode": "scales", "mode": "nearest"}
    yield op("Interpolate-4", x, [1, 1, 1, 1], [1, 1, 1.7, 0.6], nearest_mode="simple", **by_scale)
    yield op("Interpolate-11", x, [2.0], [3], pads_begin=[0, 0, 1], pads_end=[0, 0, 0, 2], **by_scale)
    for mode in ("bilinear_pillow", "bicubic_pillow"):
        yield op("Interpolate-11", x, [9, 3], [2, 3], mode=mode, shape_calculation_mode="sizes", cube_coeff=-0.5)
    yield op("Interpolate-11", x, [7, 9], [2, 3], mode="linear", shape_calculation_mode="sizes", antialias=True)
    for mode in ("nearest", "linear", "cubic"):
        yield from (op("Interpolate-1", x, [9, 5], axes=[2, 3], mode=mode, align_corners=a) for a in (True, False))


def pillow(n):
    x = n.x(1, 2, 5, 7)
    for mode in ("bilinear_pillow", "bicubic_pillow"):
        by_size, by_scale = ({"mode": mode, "shape_calculation_mode": how} for how in ("sizes", "scales"))
        yield from (op("Interpolate-11", x, sizes, [2, 3], **by_size) for sizes in ([11, 16], [2, 3], [5, 4]))
        for scales in ([1.7, 2.3], [0.5, 0.7], [1.05, 0.3], [2.0, 1.0]):
            yield op("Interpolate-11", x, scales, [2, 3], **by_scale)
        yield op("Interpolate-11", x, [1.0, 1.0, 0.7, 1.5], **by_scale)
        yield op("Interpolate-11", x, [0.6, 1.3], [3, 2], pads_begin=[0, 0, 1, 0], pads_end=[0, 0, 1, 2], **by_scale)
        yield op("Interpolate-11", n.x(1, 1, 2, 5, 7), [1.7, 0.6], [3, 4], **by_scale)
        yield op("Interpolate-11", n.x(1, 5, 7, 3), [1.7, 0.6], [1, 2], **by_scale)
        yield op("Interpolate-11", n.given(n.random(1, 2, 5, 7), [1, 2, -1, -1]), [1.7, 0.6], [2, 3], **by_scale)


def scales_just_short_of_a_size(n):
    x = n.x(1, 2, 3, 9)
    for mode in ("linear_onnx", "cubic", "bilinear_pillow"):
        yield op("Interpolate-11", x, [1.3333331, 0.6666666], [2, 3], mode=mode, shape_calculation_mode="scales")


def sampling(n):
    x, signal, regions = n.x(1, 2, 6, 8), n.x(2, 5, 6, 2), n.given([[1, 0.5, 9, 7], [2, 3, 4, 9]])
    yield op("GridSample-9", x, n.x(1, 3, 2, 2), align_corners=True, mode="bilinear", padding_mode="border")
    bins = {"pooled_h": 2, "pooled_w": 3, "sampling_ratio": 2, "spatial_scale": 0.5, "mode": "avg"}
    for mode in ("asymmetric", "half_pixel_for_nn", "half_pixel"):
        yield op("ROIAlign-9", x, regions, [0, 0], aligned_mode=mode, **bins)
    yield from (op(name, signal, [2, 1]) for name in ("DFT-7", "IRDFT-9"))
    yield op("IDFT-7", signal, [1, -1], [4, -1])
    yield op("RDFT-9", x, [-1, 2], [6, 4])
    yield op("STFT-15", n.x(2, 20), n.x(5), 8, 4, transpose_frames=True)


def recurrence(n):
    x, h, c = n.x(2, 3), n.x(2, 4), n.x(2, 4)
    yield op("LSTMCell-4", x, h, c, n.random(16, 3), n.random(16, 4), n.random(16), hidden_size=4)
    yield op("GRUCell-3", x, h, n.random(12, 3), n.random(12, 4), n.random(16), hidden_size=4, linear_before_reset=True)
    yield op("RNNCell-1", x, h, n.random(4, 3), n.random(4, 4), n.random(4), hidden_size=4, activations=["relu"])
    operands = n.x(2, 5, 3), n.x(2, 2, 4), n.given(i32([5, 3])), n.random(2, 12, 3), n.random(2, 12, 4), n.random(2, 12)
    yield op("GRUSequence-5", *operands, hidden_size=4, direction="bidirectional", activations=["sigmoid", "tanh"])


def suppression(n):
    corners, scores = n.given(n.rng.uniform(0, 1, (2, 9, 4))), n.given(n.rng.uniform(0, 1, (2, 2, 9)))
    for descending in (True, False):
        yield op("NonMaxSuppression-9", corners, scores, 4, 0.1, 0.3, sort_result_descending=descending)
    yield op("NonMaxSuppression-5", corners, scores, 4, n.given(0.2), box_encoding="center", output_type="i32")


def priors(n):
    x, image = (op("Gather-8", op("ShapeOf-1", n.x(1, 1, *sizes)), [2, 3], 0) for sizes in ((2, 3), (40, 50)))
    ssd = {"min_size": [8.0, 20], "aspect_ratio": [2.0, 3], "offset": 0.3, "flip": True}
    for order in (True, False):
        yield op("PriorBox-8", x, image, max_size=[12.0, 30], step=16.0, min_max_aspect_ratios_order=order, **ssd)
    yield op("PriorBox-1", x, image, clip=True, variance=[0.1, 0.2, 0.3, 0.4], **ssd)
    for step in (-1.0, 0.3):
        yield op("PriorBox-1", x, image, **ssd | {"min_size": [0.2, 0.5], "step": step, "scale_all_sizes": False})
    dense = {"fixed_size": [16.0, 30], "density": [2.0, 1], "step": 16.0, "offset": 0.5}
    yield op("PriorBox-1", x, image, fixed_ratio=[2.0], **dense)
    yield op("PriorBox-1", x, image, aspect_ratio=[2.0], **dense)
    yield op("PriorBoxClustered-1", x, image, width=[9.0, 30], height=[20.0, 7], offset=0.4, clip=False)
    yield op("ReorgYolo-2", n.x(1, 8, 4, 6), stride=[2, 2])


FAMILIES = [
    arithmetic, movement, indexing, reductions, attention, convolutions, pools, resizing, sampling, recurrence,
    suppression, priors, pillow, scales_just_short_of_a_size,
]  # fmt: skip


@pytest.mark.parametrize("family", FAMILIES)
def test_layers_match_openvino(family, tmp_path):
    net = Net()
    net.check(tmp_path, *family(net))


@pytest.mark.parametrize(("coefficient", "warnings"), [(-0.5, 0), (-0.75, 1)])
def test_a_cubic_coefficient_that_pillow_lacks_gets_a_warning(coefficient, warnings, tmp_path):
    net, how = Net(), {"mode": "bicubic_pillow", "shape_calculation_mode": "sizes", "cube_coeff": coefficient}
    model = mo.convert_model(net.save(tmp_path, op("Interpolate-11", net.x(1, 1, 4, 4), [6, 3], [2, 3], **how)))
    assert sum("cube_coeff" in text for text in model.warnings) == warnings
