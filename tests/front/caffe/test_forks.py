"""More forms of the forks' layers, against their formulas, and parameters that do not fit."""

import numpy as np
import pytest

import mo
from mo.wire import encode_field
from tests.front.caffe import test_caffe
from tests.front.caffe.test_caffe import A, B, X, declared, layer, sigmoid
from tests.support import assert_close, run

convert = test_caffe.convert

RNG = np.random.default_rng(1)
LIKE = np.zeros((1, 1, 5, 7), np.float32)


def aligned(x, height, width):
    """Linear interpolation that keeps the corners."""
    for axis, size in (2, height), (3, width):
        old = np.arange(x.shape[axis])
        x = np.apply_along_axis(
            lambda row, old=old, size=size: np.interp(np.linspace(0, old[-1], size), old, row), axis, x
        )
    return x


def tents(old, new):
    ratio = old / new
    weights = np.maximum(1 - abs((np.arange(new)[:, None] + 0.5) * ratio - 0.5 - np.arange(old)) / max(ratio, 1), 0)
    return weights / weights.sum(1, keepdims=True)


def nearest(x, height, width, offset=0.0):
    rows, columns = (
        ((np.arange(new) + offset) * old / new).astype(int)
        for old, new in zip(x.shape[2:], (height, width), strict=True)
    )
    return x[:, :, rows][..., columns]


def standardized(x, epsilon):
    return (x - x.mean((0, 2, 3), keepdims=True)) / np.sqrt(x.var((0, 2, 3), keepdims=True) + epsilon)


def region(x, count):
    x = x.reshape(1, count, -1, *x.shape[2:])
    classes = np.exp(x[:, :, 5:]) / np.exp(x[:, :, 5:]).sum(2, keepdims=True)
    return np.concatenate([sigmoid(x[:, :, :2]), x[:, :, 2:4], sigmoid(x[:, :, 4:5]), classes], 2).reshape(1, -1)


BOTH = np.concatenate([aligned(X, 5, 7), LIKE], 1)
TINY = layer("Power", "power_param { scale: 1e-6 }", name="t")
WIDE = np.tile(X[:, :1], (1, 25, 1, 1))
# Each is the layers, the blobs of the last one, and its result.
FORMULAS = {
    "a crop at the start": (
        layer("Interp", "interp_param { zoom_factor: 2 pad_beg: -1 }"),
        [],
        aligned(X[..., 1:, 1:], 3, 5),
    ),
    "a crop at the end": (
        layer("Interp", "interp_param { zoom_factor: 3 pad_end: -1 }"),
        [],
        aligned(X[..., :2, :3], 4, 7),
    ),
    "a size": (layer("Interp", "interp_param { height: 2 width: 6 }"), [], aligned(X, 2, 6)),
    "a size beside idle factors": (
        layer("Interp", "interp_param { height: 2 width: 6 zoom_factor: 1 }"),
        [],
        aligned(X, 2, 6),
    ),
    "factors win over a size": (
        layer("Interp", "interp_param { height: 2 width: 6 zoom_factor: 2 }"),
        [],
        aligned(X, 5, 7),
    ),
    "the size of a bottom": (layer("Interp", bottoms="x like"), [], aligned(X, 5, 7)),
    "the largest size": (layer("Accum", bottoms="x like"), [], BOTH),
    "a size that is too small": (layer("Accum", "accum_param { top_height: 4 top_width: 9 }", "x like"), [], BOTH),
    "a top size": (layer("Accum", "accum_param { top_height: 4 top_width: 9 }"), [], aligned(X, 4, 9)),
    "a divisible size": (layer("Accum", "accum_param { size_divisible_by: 5 }"), [], aligned(X, 5, 5)),
    "a size that divides already": (layer("Accum", "accum_param { size_divisible_by: 2 }"), [], X),
    "a reference": (layer("Accum", "accum_param { have_reference: true }", "x like"), [], aligned(X, 5, 7)),
    "antialiasing": (layer("Resample", "resample_param { height: 2 width: 7 }"), [], tents(3, 2) @ X @ tents(4, 7).T),
    "antialiasing by a factor": (
        layer("Resample", "resample_param { factor: 0.7 }"),
        [],
        tents(3, 2) @ X @ tents(4, 2).T,
    ),
    "resampling like a bottom": (layer("Resample", bottoms="x like"), [], tents(3, 5) @ X @ tents(4, 7).T),
    "the nearest centre": (layer("Resample", "resample_param { type: NEAREST }", "x like"), [], nearest(X, 5, 7, 0.5)),
    "doubling": (layer("Upsample"), [], nearest(X, 6, 8)),
    "a stride": (layer("Upsample", "upsample_param { stride: 3 scale: 1 }"), [], nearest(X, 9, 12)),
    "two scales": (layer("Upsample", "upsample_param { scale_h: 3 scale_w: 2 pad_out_w: true }"), [], nearest(X, 9, 7)),
    "swish": (layer("Swish"), [], X * sigmoid(X)),
    "dropout that scales late": (layer("Dropout", "dropout_param { scale_train: false }"), [], X / 2),
    "rounding down": (
        layer("Pooling", "pooling_param { kernel_size: 2 stride: 2 round_mode: FLOOR }"),
        [],
        X[..., :2, :].reshape(1, 4, 1, 2, 2, 2).max((3, 5)),
    ),
    "statistics of the batch": (TINY + layer("BN", bottoms="t"), [A, B * 0], standardized(X * 1e-6, 1e-9) * A),
    "an epsilon": (layer("BN", "bn_param { eps: 3 }"), [A, B], standardized(X, 3) * A + B),
    "the whole sample's length": (
        TINY + layer("Normalize", bottoms="t"),
        [np.float32([2])],
        2 * X / np.sqrt((X * X).sum() + 100),
    ),
    "no shuffle": (layer("ShuffleChannel"), [], X),
    "no reorganization": (layer("Reorg"), [], X),
    "twenty classes": (
        layer("Slice", 'top: "rest" slice_param { slice_point: 1 }', name="s")
        + layer("Tile", "tile_param { tiles: 25 }", "s", "t")
        + layer("RegionYolo", bottoms="t"),
        [],
        region(WIDE, 1),
    ),
    "a mean for each pixel": (
        layer("DataAugmentation", "augmentation_param { recompute_mean: 9 }"),
        [np.ones(1), X / 4, A],
        X * 0.75,
    ),
    "no mean": (layer("DataAugmentation", "augmentation_param { crop_height: 3 crop_width: 4 }"), [], X),
    "a correlation in place": (
        layer("Correlation", "correlation_param { kernel_size: 1 max_displacement: 0 }", "x x"),
        [],
        (X * X).mean(1, keepdims=True),
    ),
}


@pytest.mark.parametrize("target", ["ir", "onnx"])
@pytest.mark.parametrize("name", FORMULAS)
def test_fork_layer(convert, name, target):
    text, blobs, wanted = FORMULAS[name]
    model = convert(declared(x=X, like=LIKE) + text, *blobs, output="y", target=target)
    assert_close(run(model, [{"x": X, "like": LIKE}[item.name] for item in model.inputs]), [wanted], 2e-5)


def test_bytes_are_read_as_floats(convert):
    pixels = RNG.integers(0, 256, X.shape, np.uint8)
    model = convert(declared(x=X) + layer("Power", "power_param { scale: 0.5 }"), input="x{u8}")
    assert_close(run(model, [pixels]), [pixels / 2])


def test_blobs_of_doubles_are_read_as_floats(tmp_path):
    doubles = encode_field(7, encode_field(1, bytes([4]))) + encode_field(8, A.astype("<f8").tobytes())
    (tmp_path / "m.caffemodel").write_bytes(encode_field(100, encode_field(1, b"y") + encode_field(7, doubles)))
    (tmp_path / "m.prototxt").write_text(declared(x=X) + layer("Scale"))
    (y,) = run(mo.convert_model(tmp_path / "m.caffemodel", compress_to_fp16=False), [X])
    assert y.dtype == np.float32
    assert_close([y], [X * A])


PRIORS = np.float32([[[0.1, 0.2, 0.4, 0.6, 0.5, 0.5, 0.9, 0.7], [0.1, 0.1, 0.2, 0.3] * 2]])
SCORES = np.float32([[0.2, 0.8, 0.4, 0.6]])
OFFSETS, FIRST_OFFSETS = RNG.normal(size=(2, 1, 8)).astype(np.float32) / 2


def shifted(corners, offsets):
    sizes, moves = corners[:, 2:] - corners[:, :2], offsets.reshape(2, 4) * PRIORS[0, 1, :4]
    centres, halves = corners[:, :2] + sizes / 2 + moves[:, :2] * sizes, np.exp(moves[:, 2:]) * sizes / 2
    return np.hstack([centres - halves, centres + halves])


def detections(convert, settings, **inputs):
    inputs = {"x": OFFSETS, "scores": SCORES, "priors": PRIORS} | inputs
    block = f"detection_output_param {{ num_classes: 2 confidence_threshold: 0.1 {settings} }}"
    (rows,) = run(
        convert(declared(**inputs) + layer("DetectionOutput", block, " ".join(inputs))), list(inputs.values())
    )
    rows = rows.reshape(-1, 7)
    return rows[np.cumsum(rows[:, 0] < 0) == 0]


@pytest.mark.parametrize("is_shared", [True, False])
def test_offsets_in_units_of_the_prior_s_size(convert, is_shared):
    corners = PRIORS[0, 0].reshape(2, 4)
    boxes = corners + OFFSETS.reshape(2, 4) * PRIORS[0, 1, :4] * np.tile(corners[:, 2:] - corners[:, :2], 2)
    offsets = OFFSETS if is_shared else np.hstack([FIRST_OFFSETS.reshape(2, 4), OFFSETS.reshape(2, 4)]).reshape(1, -1)
    rows = detections(convert, f"code_type: CORNER_SIZE share_location: {is_shared}", x=offsets)
    assert_close([rows], [np.hstack([[[0, 1, 0.8], [0, 1, 0.6]], boxes])])


def test_offsets_that_hold_their_variances(convert):
    rows = detections(convert, "variance_encoded_in_target: true", x=OFFSETS / 10)
    assert_close([rows[:, 3:]], [(PRIORS[0, 0] + OFFSETS / 10).reshape(2, 4)])


@pytest.mark.parametrize(("objectness", "count"), [(0.009, 1), (0.011, 2)])
def test_a_second_stage_refines_the_priors_and_drops_the_empty_ones(convert, objectness, count):
    first_scores = np.float32([[0.1, 0.9, 1 - objectness, objectness]])
    rows = detections(convert, "code_type: CENTER_SIZE", first_scores=first_scores, first=FIRST_OFFSETS)
    boxes = shifted(shifted(PRIORS[0, 0].reshape(2, 4), FIRST_OFFSETS), OFFSETS)
    assert_close([rows], [np.hstack([[[0, 1, 0.8], [0, 1, 0.6]], boxes])[:count]])


@pytest.mark.parametrize(
    ("settings", "sizes", "image"),
    [
        ("min_size: 6 aspect_ratio: 4", [(6, 6), (12, 3), (3, 12)], (7, 5)),
        ("width: 2 height: 9 img_size: 12", [(2, 9)], (12, 12)),
        ("width: 2 height: 9 img_h: 6 img_w: 20", [(2, 9)], (20, 6)),
    ],
)
def test_priors(convert, settings, sizes, image):
    model = convert(declared(x=X, like=LIKE) + layer("PriorBox", f"prior_box_param {{ {settings} }}", "x like"))
    centres = (np.indices((3, 4))[::-1].reshape(2, -1, 1).transpose(1, 2, 0) + 0.5) / [4, 3]
    halves = np.array(sizes) / 2 / image
    corners = np.concatenate([centres - halves, centres + halves], -1).ravel()
    assert_close(run(model, [X, LIKE]), [[[corners, np.full_like(corners, 0.1)]]])


BLOCKS = {"PriorBox": "prior_box", "DetectionOutput": "detection_output", "ShuffleChannel": "shuffle_channel"}
BLOCKS |= {"DataAugmentation": "augmentation", "DummyData": "dummy_data"}


@pytest.mark.parametrize(
    ("kind", "settings", "bottoms", "message"),
    [
        ("Interp", "zoom_factor: 2 pad_beg: 1", "x", "pads of at most 0"),
        ("Interp", "zoom_factor: 0", "x", "factors of at least 1"),
        ("Interp", "height: 4", "x", "it needs a size"),
        ("Upsample", "stride: 2 scale: 3", "x", "the forks disagree"),
        ("ShuffleChannel", "group: 0", "x", "0 group"),
        ("PriorBox", "max_size: 4", "x like", "make no priors"),
        ("PriorBox", "min_size: 4 aspect_ratio: 0", "x like", "make no priors"),
        ("PriorBox", "min_size: 4 max_size: 5 max_size: 6", "x like", "make no priors"),
        ("PriorBox", "min_size: 4 variance: 1 variance: 2", "x like", "1 or 4 variances"),
        ("PriorBox", "width: 4", "x like", "as many widths as heights"),
        ("PriorBox", "min_size: 4 width: 4 height: 4", "x like", "either min_size"),
        ("DetectionOutput", "num_classes: 2 nms_param { eta: 0.5 }", "x x x", "nms_param"),
        ("DetectionOutput", "num_classes: 2 nms_param { other: 1 }", "x x x", "nms_param"),
        ("DetectionOutput", "num_classes: 2", "x x x x x", "CENTER_SIZE and stored variances"),
        ("Correlation", "kernel_size: 2 max_displacement: 0", "x x", "an odd kernel"),
        ("Correlation", "kernel_size: 1 max_displacement: 0", "x like", "cannot compare"),
        ("Correlation", "kernel_size: 1 max_displacement: 0 stride_2: 0", "x x", "in steps of 0"),
        ("Correlation", "kernel_size: 1 max_displacement: 257", "x x", "outside the limit"),
        ("DataAugmentation", "crop_height: 2 crop_width: 4", "x", "cropping"),
        ("DataAugmentation", "recompute_mean: 1", "x", "no means"),
        ("BN", "eps: 1", "x", "needs 2 or 4"),
        ("Exp", "base: 1", "x", "the base is"),
        ("Log", "base: 0", "x", "the base is"),
        ("Eltwise", "operation: SUM", "x like", "differ in shape"),
        ("Eltwise", "coeff: 1", "x x", "1 coefficient"),
        ("Eltwise", "operation: PROD coeff: 1 coeff: 2", "x x", "2 coefficient"),
        ("Scale", "axis: 2 num_axes: 3", "x", "3 axes from axis 2"),
        ("Bias", "axis: 0", "x like", "from axis 0 on"),
        ("Slice", "slice_point: 1", "x", "do not fit 1 tops"),
        ("Flatten", "axis: 2 end_axis: 1", "x", "comes after"),
        ("Reshape", "axis: 3 num_axes: 2", "x", "2 axes from axis 3"),
        ("Crop", "axis: 2", "x like", "cannot be cropped"),
        ("Crop", "offset: -1", "like x", "cannot be cropped"),
        ("Crop", "offset: 0 offset: 0 offset: 0", "like x", "cannot be cropped"),
        ("DummyData", 'shape { dim: 1 } data_filler { type: "gaussian" }', "", "is random"),
        ("DummyData", "shape { dim: 1 } shape { dim: 1 }", "", "do not fit 1 top"),
        ("ArgMax", "top_k: 0", "x", "top_k is 0"),
        ("Convolution", "num_output: 1 kernel_size: 1 group: 0", "x", "0 group"),
        ("Pooling", "kernel_size: 2 pad: 2", "x", "smaller than the window"),
        ("Pooling", "kernel_size: 1 stride: 2", "x", "lies outside"),
        ("Pooling", "pool: STOCHASTIC kernel_size: 2 pad: 1", "x", "takes no padding"),
        ("SPP", "pyramid_height: 0", "x", "a pyramid of height 0"),
        ("SPP", "pyramid_height: 3", "x", "too small for 4 bins"),
    ],
)
def test_what_does_not_fit_is_refused(convert, kind, settings, bottoms, message):
    block = f"{BLOCKS.get(kind, kind.lower())}_param {{ {settings} }}"
    with pytest.raises(mo.MoError, match=message):
        convert(declared(x=X, like=LIKE) + layer(kind, block, bottoms), output="y")
