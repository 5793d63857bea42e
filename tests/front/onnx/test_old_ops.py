"""Op sets 1 to 6 and the ops on trial, against their formulas; and rare modes, against ONNX Runtime."""

import numpy as np
import pytest

import mo
from tests.front.onnx.models import check, normal, one_node
from tests.support import assert_close, run, run_onnxruntime

X = normal(2, 3, 4, 5)
both_targets = pytest.mark.parametrize("target", ["ir", "onnx"])


@both_targets
@pytest.mark.parametrize(
    ("op", "others", "attributes", "want"),
    [
        ("Affine", [], {"alpha": 2.0, "beta": -1.0}, 2 * X - 1),
        ("ImageScaler", [], {"scale": 0.5, "bias": [1.0, 2.0, 3.0]}, X / 2 + np.reshape([1, 2, 3], (3, 1, 1))),
        ("Crop", [], {"border": [2, 1, 0, 1]}, X[..., 1:3, 2:]),
        ("Crop", [], {"border": [1, 0, 0, 0], "scale": [3, 2]}, X[..., :3, 1:3]),
        ("Cast", [], {"to": "INT32"}, X.astype(np.int32)),
        ("Concat", [-X], {}, np.concatenate([X, -X], 1)),
        ("Tile", [np.float32(2), np.float32(3)], {"fixed": [1, 2]}, np.tile(X, 2)),
        ("Upsample", [], {"height_scale": 2.0, "width_scale": 3.0}, X.repeat(2, 2).repeat(3, 3)),
        ("Reshape", [], {"shape": [0, -1], "consumed_inputs": [0]}, X.reshape(2, -1)),
        ("Add", [normal(3)], {"broadcast": 1, "axis": 1}, X + normal(3)[:, None, None]),
        ("Split", [np.float32([3])], {"axis": 1, "fixed": [1]}, X),
    ],
)
def test_first_op_set(target, op, others, attributes, want):
    model, feed = one_node(op, X, *others, opset=1, **attributes)
    assert_close(run(mo.convert_model(model, target=target, compress_to_fp16=False), feed), [want])


@pytest.mark.parametrize("ratio", [0, 2])
@pytest.mark.parametrize("coordinates", ["half_pixel", "output_half_pixel"])
def test_roi_align_in_max_mode(ratio, coordinates):
    boxes = np.float32([[0.3, 0.5, 9.1, 7.2], [-5, -4.1, 3, 13], [2.2, 2.2, 2.2, 2.3], [4, 1, 6.7, 4.9]])
    attributes = {"output_height": 2, "output_width": 3, "spatial_scale": 0.5, "sampling_ratio": ratio}
    inputs = X - 1, boxes, np.int64([1, 0, 0, 1])
    check(*one_node("RoiAlign", *inputs, mode="max", coordinate_transformation_mode=coordinates, **attributes))


@both_targets
@pytest.mark.parametrize(
    ("dtype", "scale", "antialias", "share"),
    [
        (np.uint8, 2, 0, 0),
        (np.int8, 2, 0, 0),
        (np.uint8, 1.7, 0, 0.02),
        (np.int8, 1.7, 0, 0.02),
        (np.uint8, 0.6, 1, 0.3),
    ],
)
def test_linear_resize_of_bytes(target, dtype, scale, antialias, share):
    """A blend that is nearly whole may fall on either side, and ONNX Runtime rounds each axis when it antialiases."""
    x = np.random.default_rng(0).integers(0, 256, (1, 3, 10, 10)).astype(dtype)
    scales = np.float32([1, 1, scale, scale])
    model, feed = one_node("Resize", x, None, scales, fixed=[2], opset=18, mode="linear", antialias=antialias)
    (got,), (want,) = (
        run(mo.convert_model(model, target=target), feed),
        run_onnxruntime(model.SerializeToString(), feed),
    )
    assert got.dtype == dtype
    assert abs(got.astype(int) - want).max() <= 1
    assert (got != want).mean() <= share


def test_antialiasing_of_signed_bytes_is_refused():
    scales = np.float32([1, 1, 0.5, 0.5])
    model, _ = one_node("Resize", np.int8(X), None, scales, fixed=[2], opset=18, mode="linear", antialias=1)
    with pytest.raises(mo.UnsupportedError, match="resize of integers"):
        mo.convert_model(model)
