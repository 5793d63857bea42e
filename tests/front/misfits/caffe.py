"""Each entry is a part of the message, and then the nodes that must be refused with it."""

import numpy as np

from tests.front.lowering import node, x

VECTOR, MATRIX, IMAGE, STEPS = x(2), x(2, 2), x(1, 2, 4, 4), x(2, 1, 2)
BLOB = np.ones(2)
DETECTION = x(1, 8), x(1, 4), x(1, 2, 8)
SIZE = {"height": 2, "width": 2}


def prior(**attributes):
    return node("PriorBox", IMAGE, IMAGE, **attributes)


MISFITS = [
    ("the base is", *(node("Log", VECTOR, base=base) for base in (0, 1, -2))),
    ("differ in shape", node("Eltwise", VECTOR, VECTOR, x(1))),
    (
        "coefficient(s) do not fit",
        node("Eltwise", VECTOR, VECTOR, coeff=[1.0]),
        node("Eltwise", VECTOR, VECTOR, coeff=[1.0, 1.0], operation="PROD"),
    ),
    (
        "on do not fit",
        *(node("Scale", MATRIX, BLOB, bottoms=1, num_axes=count) for count in (-2, 2)),
        *(node("Reshape", MATRIX, axis=axis, num_axes=count) for axis, count in ((-4, -1), (3, -1), (1, 2), (1, -2))),
    ),
    ("from axis 1 on", node("Bias", IMAGE, x(2, 3), bottoms=2)),
    ("do not rise", node("Slice", IMAGE, slice_point=[1])),
    ("comes after axis", node("Flatten", IMAGE, axis=2, end_axis=1)),
    (
        "cannot be cropped",
        node("Crop", IMAGE, MATRIX, axis=2),
        *(node("Crop", IMAGE, x(1, 2, 3, 3), offset=at) for at in ([0, 0, 0], [0, -1], [0, 2])),
    ),
    ("shapes and fillers", node("DummyData", num=[1]), node("DummyData", shape=[{"dim": 1}], data_filler=[{}, {}])),
    (
        "filler is random",
        *(
            node("DummyData", shape=[{"dim": 1}], data_filler=[filler])
            for filler in ({"type": "gaussian"}, {"value": "x"})
        ),
    ),
    ("scale_bias: false", node("BatchNorm", MATRIX, BLOB, BLOB, [1.0], BLOB, BLOB, scale_bias=False)),
    ("top_k is", node("ArgMax", MATRIX, top_k=0)),
    (
        "bottoms that start with",
        *(
            node("RNN", data, flags, bottoms=count, num_output=2)
            for data, flags, count in ((VECTOR, MATRIX, 2), (STEPS, VECTOR, 2), (STEPS, MATRIX, 4), (STEPS, MATRIX, 1))
        ),
    ),
    ("which needs 3", node("LSTM", STEPS, MATRIX, BLOB, bottoms=2, num_output=2)),
    ("sequence indicators", node("CTCGreedyDecoder", STEPS, VECTOR)),
    (
        "group(s) do not fit",
        node("Convolution", bottoms=0),
        node("Convolution", IMAGE, *[BLOB] * 3, bottoms=1),
        node("Convolution", IMAGE, bottoms=1, group=0),
    ),
    ("smaller than the window", *(node("Pooling", IMAGE, kernel_size=2, pad=[0, pad]) for pad in (-1, 2))),
    ("last window lies outside", node("Pooling", IMAGE, kernel_size=1, stride=2)),
    ("takes no padding", node("Pooling", IMAGE, pool="STOCHASTIC", kernel_size=2, pad=[0, 1])),
    ("depend on the image's size", node("SPP", x(1, 1, None, 4), pyramid_height=1)),
    ("a pyramid of height", *(node("SPP", IMAGE, pyramid_height=height) for height in (0, 5))),
    ("too small for 8 bins", node("SPP", IMAGE, pyramid_height=4)),
    ("names with numbers", node("Proposal", IMAGE, IMAGE, x(1, 3), param_str="a: b")),
    ("cropping", node("DataAugmentation", IMAGE, crop_height=4), node("DataAugmentation", IMAGE, crop_width=4)),
    (
        "has no means",
        *(node("DataAugmentation", IMAGE, None, *means, recompute_mean=1) for means in ((BLOB,), (None, BLOB))),
    ),
    ("needs 2 or 4", node("BN", IMAGE, BLOB), node("BN", IMAGE, *[BLOB] * 3)),
    ("needs a second bottom", node("Interp", IMAGE, use_blob_size=True, **SIZE)),
    (
        "it needs a size",
        node("Interp", IMAGE),
        node("Interp", IMAGE, height=2),
        node("Interp", IMAGE, width=2),
        *(
            node("Interp", IMAGE, **SIZE, **{name: value})
            for name, value in (("pad_beg", 1), ("pad_end", 1), ("zoom_factor", 0), ("shrink_factor", 0))
        ),
    ),
    ("the forks disagree", node("Upsample", IMAGE, stride=2, scale=2)),
    (
        "does not fit channel_shared",
        node("Normalize", IMAGE, BLOB),
        node("Normalize", IMAGE, [1.0], channel_shared=False),
    ),
    (
        "make no priors",
        prior(),
        prior(min_size=[0.0]),
        prior(min_size=[1.0], aspect_ratio=[0.0]),
        prior(min_size=[1.0], max_size=[2.0, 3.0]),
    ),
    (
        "1 or 4 variances",
        prior(min_size=[1.0], variance=[0.1, 0.1]),
        prior(width=[1.0]),
        prior(width=[1.0], height=[1.0], min_size=[1.0]),
    ),
    (
        "only nms_threshold and top_k",
        *(
            node("DetectionOutput", *DETECTION, num_classes=2, nms_param=given)
            for given in ({"eta": 0.9}, {"other": 1}, {"top_k": 0.5}, {"nms_threshold": "x"})
        ),
    ),
    (
        "a second stage",
        node("DetectionOutput", *DETECTION, x(1, 4), x(1, 8), num_classes=2),
        node(
            "DetectionOutput",
            *DETECTION,
            x(1, 4),
            x(1, 8),
            num_classes=2,
            code_type="CENTER_SIZE",
            variance_encoded_in_target=True,
        ),
    ),
]
