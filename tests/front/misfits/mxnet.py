"""Each entry is a part of the message, and then the nodes that must be refused with it."""

from tests.front.lowering import node, x

MATRIX, LINE, IMAGE = x(2, 2), x(1, 1, 4), x(1, 1, 4, 4)
FILTERS = {"kernel": (4, 4), "num_filter": 1, "no_bias": True}

MISFITS = [
    (
        "make no priors",
        *(
            node("MultiBoxPrior", IMAGE, **{name: value})
            for name, value in (
                ("sizes", ()),
                ("ratios", ()),
                ("ratios", (1.0, 0.0)),
                ("steps", (1.0,)),
                ("offsets", (1.0,)),
            )
        ),
    ),
    (
        "must be positive",
        *(
            node("Proposal", IMAGE, IMAGE, x(1, 3), **{name: value})
            for name, value in (
                ("scales", ()),
                ("ratios", ()),
                ("ratios", (0.0,)),
                ("feature_stride", 0),
                ("rpn_post_nms_top_n", 0),
            )
        ),
    ),
    (
        "a group_size of",
        node("_contrib_PSROIPooling", IMAGE, x(1, 5), spatial_scale=1.0, output_dim=1, pooled_size=2, group_size=1),
    ),
    ("lacks its slopes", node("LeakyReLU", MATRIX, act_type="prelu")),
    ("random at inference", node("Dropout", MATRIX, mode="always", p=0.1)),
    (
        "does not fit float32[2,2]",
        *(
            node("reshape", MATRIX, shape=codes)
            for codes in ((-5,), (-4, 2), (-4, -1, -1), (-4, 0, 2), (0, -3), (-2, 0), (-2, -4, 1, 1))
        ),
    ),
    ("has no shape", node("reshape", MATRIX)),
    (
        "differ in length",
        node("slice", MATRIX, begin=(0,), end=(1, 1)),
        node("slice", MATRIX, begin=(0, 0), end=(1, 1), step=(1,)),
    ),
    ("a part of size", node("slice_like", MATRIX, x(2, 3))),
    ("sizes do not fit the axes", node("broadcast_to", MATRIX, shape=(2,))),
    ("does not fit int8", *(node("_full", shape=(1,), value=value, dtype="int8") for value in (-129, 128))),
    ("is left open", node("_zeros", shape=(0, 2)), node("_zeros")),
    ("it runs from", node("_arange", start=1, step=0), node("_arange", start=2**31), node("_arange", start=-(2**31))),
    ("no lengths", node("softmax", MATRIX, use_length=True)),
    (
        "two spatial axes",
        node("_contrib_DeformableConvolution", IMAGE, IMAGE, **FILTERS),
        node("_contrib_ModulatedDeformableConvolution", IMAGE, IMAGE, **FILTERS),
        node("_contrib_DeformableConvolution", *[IMAGE] * 5, **FILTERS),
        node("_contrib_DeformableConvolution", *[IMAGE] * 3, stride=(1,), **FILTERS),
    ),
    (
        "the full result",
        *(node("Deconvolution", IMAGE, IMAGE, target_shape=shape, **FILTERS) for shape in ((7,), (7, 8))),
    ),
    ("needs a p_value", node("Pooling", LINE, kernel=(2,), pool_type="lp")),
    (
        "the kernel (2,",
        node("Pooling", IMAGE, kernel=(2,)),
        node("Pooling", LINE, kernel=(2,), stride=(1, 1)),
        node("Pooling", LINE, kernel=(2,), pad=(0, 0)),
    ),
    (
        "1-D max pooling",
        node("Pooling", IMAGE, kernel=(2, 2), pooling_convention="same"),
        node("Pooling", LINE, kernel=(2,), pad=(1,), pooling_convention="same"),
        node("Pooling", LINE, kernel=(2,), pool_type="avg", pooling_convention="same"),
    ),
    (
        "the output_size",
        node("_contrib_AdaptiveAvgPooling2D", LINE),
        *(node("_contrib_AdaptiveAvgPooling2D", IMAGE, output_size=size) for size in ((1, 1, 1), (2, 0))),
    ),
    ("one input and its kernel", node("UpSampling", IMAGE, scale=2, sample_type="bilinear")),
    ("channels of the kernel", node("UpSampling", IMAGE, x(None, 1, 4, 4), scale=2, sample_type="bilinear")),
    ("needs both", node("_contrib_BilinearResize2D", IMAGE, scale_height=2.0)),
    ("a second input", node("_contrib_BilinearResize2D", IMAGE, mode="like")),
    (
        "an affine grid cannot",
        *(node("GridGenerator", x(1, 6), transform_type="affine", target_shape=shape) for shape in ((2,), (2, 1))),
        node("GridGenerator", x(1, 6), transform_type="affine"),
    ),
]
