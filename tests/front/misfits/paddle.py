"""Each entry is a part of the message, and then the nodes that must be refused with it."""

from tests.front.lowering import integers, node, x

IMAGE, SIZES = x(1, 14, 2, 2), integers(1, 2)
PRIORS = {"variances": [0.1] * 4, "min_sizes": [2.0]}
LEVELS = {"refer_level": 3, "refer_scale": 8}
STATE, WEIGHTS = (x(1, 1, 2),), (x(2, 2), x(2, 2), x(2), x(2))
STACK = {"mode": "RNN_TANH", "num_layers": 2, "dropout_prob": 0.5}

MISFITS = [
    (
        "training mode",
        node("dropout", x(2), None, 0.5, is_test=False),
        node("dropout", x(2), None, x(), is_test=False),
        node("rnn", x(1, 1, 2), (x(2, 1, 2),), WEIGHTS * 2, is_test=False, **STACK),
    ),
    (
        "does not fit the anchors",
        node("yolo_box", x(1, 14, 4), SIZES, anchors=[1, 2], class_num=2),
        node("yolo_box", IMAGE, SIZES, anchors=[], class_num=2),
        node("yolo_box", IMAGE, SIZES, anchors=[1, 2, 3], class_num=2),
    ),
    (
        "priors do not fit together",
        node("prior_box", IMAGE, IMAGE, max_sizes=[3.0, 4.0], **PRIORS),
        node("prior_box", IMAGE, IMAGE, **PRIORS | {"min_sizes": []}),
        node("prior_box", IMAGE, IMAGE, aspect_ratios=[0.0], **PRIORS),
    ),
    ("a choice among", node("select_input", integers(), (x(2),)), node("select_input", integers(), (x(2),) * 3)),
    (
        "decimals is not supported",
        node("round", x(2), decimals=31),
        node("round", x(2), decimals=-31),
        node("round", integers(2), decimals=1),
    ),
    ("cannot start at axis", node("add", x(2, 2), x(2), axis=2), node("add", x(2, 2), x(2), axis=-3)),
    (
        "cannot be split at",
        *(
            node("matmul_with_flatten", x(2, 2), x(2, 2), **{name: count})
            for name in ("x_num_col_dims", "y_num_col_dims")
            for count in (0, 2)
        ),
    ),
    ("list of operands is empty", node("builtin.combine")),
    ("tensors do not fit", node("builtin.split", (x(2), x(2)))),
    ("the axes from", node("flatten", x(2, 2), start_axis=1, stop_axis=0)),
    ("does not fit float32[2,2]", node("flatten2", x(2, 2), axis=3), node("flatten2", x(2, 2), axis=-1)),
    ("neither sections nor", node("split", x(2), None, 0)),
    (
        "a share of",
        node("temporal_shift", x(2, 4, 1), seg_num=2),
        *(node("temporal_shift", IMAGE, seg_num=1, shift_ratio=share) for share in (-0.1, 0.6)),
    ),
    ("must be NCHW or NHWC", node("affine_channel", IMAGE, x(14), x(14))),
    ("the kernel [2] does not fit", node("pool2d", IMAGE, [2], pooling_type="max")),
    ("highest level of", node("quantize_linear", x(2), 1.0, qmax=128), node("dequantize_linear", x(2), 1.0, qmax=126)),
    ("lowest level of", node("quantize_linear", x(2), 1.0, qmin=-127), node("quantize_linear", x(2), 1.0, qmin=-129)),
    ("is_test", node("quantize_linear", x(2), 1.0, is_test=False)),
    (
        "weights or its states do not fit",
        node("rnn", x(1, 1, 2), STATE, WEIGHTS[:3], mode="RNN_TANH"),
        node("rnn", x(1, 1, 2), STATE * 2, WEIGHTS, mode="RNN_TANH"),
        node("rnn", x(1, 1, 2), STATE, WEIGHTS, mode="LSTM"),
    ),
    ("no batch of images", *(node("linear_interp", x(*[1] * rank), interp_method="linear") for rank in (2, 6))),
    ("all lie in one image", node("roi_align", x(2, 1, 4, 4), x(1, 4)), node("roi_align", x(None, 1, 4, 4), x(1, 4))),
    (
        "bounds do not fit the axes",
        node("slice", x(4), [0, 0], [1], axes=[0]),
        node("strided_slice", x(4), [0], [1], [1, 1], axes=[0]),
    ),
    ("rois_num", node("multiclass_nms3", x(3, 2, 4), x(3, 2), score_threshold=0.1, nms_top_k=2, keep_top_k=2)),
    (
        "make no pyramid",
        *(node("distribute_fpn_proposals", x(2, 4), min_level=2, max_level=last, **LEVELS) for last in (1, 34)),
    ),
]
