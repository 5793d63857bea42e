"""Layers of preprocessing, text recognition and PaddlePaddle's detectors, against OpenVINO."""

import numpy as np
import pytest

import mo
from tests.front.ir.nets import Net
from tests.front.ir.nets import layer as op
from tests.support import run, run_openvino

i32 = np.int32


def adaptive_pools(n):
    x, ties = n.given(n.random(2, 2, 7, 5), [-1, 2, -1, 5]), n.given(n.random(1, 2, 4, 5, 6).round())
    for sizes in (
        i32([3, 1]),
        i32([9, 5]),
        n.given(i32([4, 2])),
        op("Gather-8", op("ShapeOf-3", x, output_type="i64"), [2, 1], 0),
    ):
        yield op("AdaptiveAvgPool-8", x, sizes)
        # OpenVINO itself cannot run this with i64.
        yield op("AdaptiveMaxPool-8", x, sizes, index_element_type="i32")
    yield op("AdaptiveMaxPool-8", ties, i32([3, 2, 4]), index_element_type="i32")


def columns(n):
    window = {"strides": [2, 1], "dilations": [1, 2], "pads_begin": [1, 0], "pads_end": [1, 1]}
    yield op("Col2Im-15", n.x(2, 12, 12), i32([5, 5]), i32([3, 2]), **window)
    yield op("Col2Im-15", n.x(12, 12), i32([5, 5]), i32([3, 2]), **window)


def decoders(n):
    scores, mask = n.x(7, 3, 3), np.ones((7, 3))
    mask[4, 0] = mask[0, 1] = 0
    for merge in (True, False):
        yield op("CTCGreedyDecoder-1", scores, n.given(mask), ctc_merge_repeated=merge)
        types = {"classes_index_type": "i64", "sequence_length_type": "i32", "merge_repeated": merge}
        yield op("CTCGreedyDecoderSeqLen-6", n.x(2, 7, 3), n.given(i32([7, 3])), *[i32(0)][:merge], **types)


def abrupt_deformation(n):
    window = {"strides": [1, 1], "dilations": [1, 1], "pads_begin": [1, 0], "pads_end": [1, 0]}
    operands = n.x(1, 2, 4, 5), n.x(1, 12, 4, 4), n.random(3, 2, 3, 2)
    yield op(
        "DeformableConvolution-8", *operands, bilinear_interpolation_pad=False, group=1, deformable_group=1, **window
    )


def colours(n, dtype=np.float32):
    def plane(*shape):
        return n.given(n.rng.integers(0, 256, (2, *shape)).astype(dtype))

    for order in ("RGB", "BGR"):
        yield op(f"NV12to{order}-8", plane(9, 10, 1))
        yield op(f"I420to{order}-8", plane(9, 10, 1))
    yield op("NV12toRGB-8", plane(4, 6, 1), plane(2, 3, 2))
    yield op("I420toBGR-8", plane(4, 6, 1), plane(2, 3, 1), plane(2, 3, 1))


@pytest.mark.parametrize("build", [adaptive_pools, columns, decoders, abrupt_deformation, colours])
def test_layers(tmp_path, build):
    n = Net()
    n.check(tmp_path, *build(n))


def byte_resizes(n, dtype):
    x = n.given(n.rng.integers(0, 256, (1, 3, 9, 11)).astype(dtype))
    pads = {"pads_begin": [0] * 4, "pads_end": [0] * 4}
    for mode in ("linear", "linear_onnx", "cubic"):
        yield op("Interpolate-11", x, [7, 13], [2, 3], mode=mode, shape_calculation_mode="sizes", **pads)


@pytest.mark.parametrize("target", ["ir", "onnx"])
@pytest.mark.parametrize("build", [colours, byte_resizes])
def test_bytes_differ_only_at_ties(tmp_path, build, target):
    n = Net()
    path = n.save(tmp_path, *build(n, np.uint8))
    for got, want in zip(run(mo.convert_model(path, target=target), n.feed), run_openvino(path, n.feed), strict=True):
        assert got.dtype == np.uint8
        assert abs(got.astype(int) - want).max() <= 1
        assert (got != want).mean() < 0.02


def detections(n, *shape):
    low = n.rng.uniform(0, 6, (*shape, 2))
    return n.given(np.concatenate([low, low + n.rng.uniform(2, 6, low.shape)], -1))


@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize("order", ["score", "classid"])
def test_suppression_by_class(tmp_path, order, across):
    n = Net()
    operands = detections(n, 2, 12), n.given(n.rng.uniform(0, 1, (2, 3, 12)))
    own = detections(n, 3, 12), n.given(n.rng.uniform(0, 1, (3, 12))), n.given(i32([5, 0, 7]))
    every = {"sort_result_type": order, "sort_result_across_batch": across, "score_threshold": 0.2}
    some = every | {"nms_top_k": 6, "keep_top_k": 7, "background_class": 1, "normalized": False, "output_type": "i32"}
    n.check(
        tmp_path,
        op("MatrixNms-8", *operands, post_threshold=0.3, **every),
        op("MatrixNms-8", *operands, decay_function="gaussian", gaussian_sigma=1.5, **some),
        op("MulticlassNms-8", *operands, iou_threshold=0.3, **every),
        op("MulticlassNms-9", *operands, iou_threshold=0.4, **some),
        op("MulticlassNms-9", *own, iou_threshold=0.3, **some),
    )


def test_suppression_of_all_or_all_but_one(tmp_path):
    n = Net()
    operands = detections(n, 1, 12), n.given(n.rng.uniform(0, 1, (1, 2, 12)))
    layers = [op(kind, *operands, score_threshold=2.0) for kind in ("MatrixNms-8", "MulticlassNms-9")]
    n.check(tmp_path, *layers, op("MulticlassNms-9", *operands, sort_result_type="score"))


def test_adaptive_suppression_is_refused(tmp_path):
    n = Net()
    path = n.save(tmp_path, op("MulticlassNms-9", detections(n, 1, 4), n.x(1, 2, 4), iou_threshold=0.7, nms_eta=0.9))
    with pytest.raises(mo.UnsupportedError, match="nms_eta"):
        mo.convert_model(path)
