"""Each entry is a part of the message, and then the nodes that must be refused with it."""

from tests.front.lowering import integers, node, x

VECTOR, MATRIX, IMAGE = x(2), x(2, 2), x(1, 1, 4, 4)
SIZES, BOXES = ([2, 2], [9, 9]), (x(1, 3, 4), x(1, 1, 3), 2)


def prior(**attributes):
    return node("PriorBox", *SIZES, offset=0.5, **attributes)


MISFITS = [
    ("takes 5 inputs", node("FakeQuantize", *[VECTOR] * 4, levels=2)),
    ("the IoU threshold is", node("NonMaxSuppression", *BOXES, 1)),
    ("soft suppression", node("NonMaxSuppression", *BOXES, 0.9, 0.0, 0.5)._replace(version=8)),
    ("five inputs", node("DetectionOutput", *[MATRIX] * 5, nms_threshold=0.5, keep_top_k=[1], normalized=True)),
    ("have size 1 is unknown", node("Squeeze", x(None, 1), [0, 1], allow_axis_skip=True)),
    ("lacks its axes", node("Broadcast", VECTOR, [2, 2], mode="explicit")),
    ("not in order", node("Broadcast", MATRIX, [2, 2], [1, 0], mode="explicit")),
    (
        "takes 5 or 6 inputs",
        node("SliceScatter", VECTOR, VECTOR, [0], [2]),
        node("SliceScatter", VECTOR, VECTOR, *[[1]] * 5),
    ),
    ("1 or 4 variances", prior(min_size=[2.0], variance=[0.1, 0.2])),
    ("the densities", *(prior(fixed_size=[2.0], density=density) for density in ([], [0.5], [65.0]))),
    (
        "positive sizes and ratios",
        prior(),
        prior(min_size=[2.0], fixed_size=[2.0]),
        prior(min_size=[0.0]),
        prior(min_size=[1e9]),
        prior(min_size=[2.0], aspect_ratio=[-1.0]),
    ),
    (
        "min_size alone",
        prior(min_size=[2.0], max_size=[3.0], scale_all_sizes=False),
        prior(fixed_size=[2.0], scale_all_sizes=False),
    ),
    ("1 widths and 2 heights", node("PriorBoxClustered", *SIZES, width=[1.0], height=[1.0, 2.0], offset=0.5)),
    ("with mode =", node("Interpolate", IMAGE, [1, 1, 2, 2], mode="area")),
    (
        "lacks its scales",
        *(node("Interpolate", IMAGE, [1, 1, 2, 2], mode="linear")._replace(version=version) for version in (4, 10)),
    ),
    (
        "shrinking with antialias",
        node("Interpolate", IMAGE, [1, 1, 2, 2], mode="linear", antialias=True)._replace(version=11),
    ),
    ("the signal sizes", node("DFT", x(2, 2, 2), [0, 1], [2])),
    (
        "dilations or pads do not fit",
        *(
            node("Convolution", IMAGE, IMAGE, **{name: [1]})
            for name in ("strides", "dilations", "pads_begin", "pads_end")
        ),
    ),
    (
        "at least 4 axes",
        node("GroupConvolution", IMAGE, x(1, 1, 1)),
        node("GroupConvolution", IMAGE, x(None, 1, 1, 1, 1)),
    ),
    (
        "or the output's sizes",
        node("ConvolutionBackpropData", IMAGE, IMAGE, [7]),
        node("ConvolutionBackpropData", IMAGE, x(1, 1, 4), [7, 7]),
        node("ConvolutionBackpropData", IMAGE, IMAGE, [7], output_padding=[0]),
    ),
    ("wholly beyond", node("MaxPool", x(1, 1, 5), kernel=[1], strides=[3], rounding_type="ceil")),
    ("must be pairs", node("Col2Im", x(4, 4), [3, 3], [2, 2], strides=[1])),
    (
        "patches of the sizes",
        *(
            node("ExtractImagePatches", data, sizes=sizes, strides=[1, 1], rates=[1, 1], auto_pad="valid")
            for data, sizes in ((MATRIX, [1, 1]), (IMAGE, [1]))
        ),
    ),
    ("which do not fit it", node("GRUSequence", MATRIX, integers(2), direction="forward")),
    ("inputs is not supported", node("GRUCell", *[MATRIX] * 3), node("GRUCell", *[MATRIX] * 6)),
]
