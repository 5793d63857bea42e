"""Each entry is a part of the message, and then the nodes that must be refused with it."""

from mo.front.cntk.dictionary import Axis
from tests.front.lowering import node, x

ROWS, STEPS, IMAGE = x(None, 3), x(None, None, 3), x(None, 2, 4, 4)
ONE, TWO = {"dynamic": (1,)}, {"dynamic": (0, 1)}
WINDOW = TWO | {"strides": (1,), "auto_padding": (False,)}
POOL = ONE | {"pooling_type": 0, "pooling_window_shape": (2, 2), "strides": (2, 2), "auto_padding": (False,)}
UNPOOL = {
    "dynamic": (1, 1),
    "pooling_type": 0,
    "unpooling_window_shape": (2, 2),
    "strides": (2, 2),
    "auto_padding": (False,),
}
SLICE = ONE | {"axis_vec": (Axis(0),), "begin_index_vec": (0,), "end_index_vec": (1,)}
FILTERS = x(2, 2, 2, 2)

MISFITS = [
    (
        "cannot be multiplied",
        node("Times", x(3), ROWS, output_rank=2, **TWO),
        node("Times", x(3), ROWS, output_rank=-1, **TWO),
        node("Times", x(2, 2), ROWS, **TWO),
    ),
    ("is no matrix", node("TransposeTimes", x(1, 1, 3), ROWS, **TWO), node("EyeLikeOp", x(3))),
    (
        "needs a whole sequence",
        node("Times", x(3, 2), ROWS, infer_input_rank_to_map=-2, **TWO),
        node("PastValue", ROWS, x(), dynamic=(1, 0), offset=1),
        node("GatherPacked", ROWS, STEPS, dynamic=(1, 2)),
        node("ScatterPacked", STEPS, STEPS, ROWS, dynamic=(2, 2, 1)),
        node("ToSequenceLike", STEPS, ROWS, dynamic=(2, 1)),
        node("UnpackSequence", ROWS, **ONE),
        node("Where", ROWS, **ONE),
    ),
    (
        "runs along one axis",
        node("ReduceElements", IMAGE, reduction_op_name="Argmax", **ONE),
        node("ReduceElements", IMAGE, reduction_op_name="Argmax", axis_vec=(Axis(0), Axis(1)), **ONE),
    ),
    (
        "range of axes do not fit",
        node("Reshape", ROWS, new_shape=(0,), **ONE),
        node("Reshape", ROWS, new_shape=(3,), end_axis=Axis(2), **ONE),
        node("Reshape", IMAGE, new_shape=(1,), begin_axis=Axis(2), end_axis=Axis(1), **ONE),
    ),
    ("have size 1 is unknown", node("Squeeze", x(None, None, 1), **ONE), node("Squeeze", x(None, 1, None), **ONE)),
    (
        "do not belong together",
        node("Slice", ROWS, **SLICE | {"end_index_vec": ()}),
        node("Slice", ROWS, slice_strides=0, **SLICE),
    ),
    ("its own offsets", node("Crop", IMAGE, IMAGE), node("Crop", IMAGE, IMAGE, offset=(1, 1, 1))),
    ("table with dynamic axes", node("Gather", x(2), ROWS, **TWO)),
    ("the axis 2 does not fit", node("OneHot", ROWS, num_class=2, onehot_axis=Axis(2), **ONE)),
    ("a delay of 0", node("PastValue", STEPS, x(), dynamic=(2, 0), offset=0)),
    ("take a dynamic axis away", node("ReconcileDynamicAxis", STEPS, ROWS, dynamic=(2, 1))),
    ("batch of 1", node("Where", x(2, 3), dynamic=(2,))),
    ("more entries than", node("Pooling", IMAGE, **POOL | {"strides": (1, 1, 1, 1)})),
    (
        "are impossible",
        node("Pooling", IMAGE, **POOL | {"pooling_window_shape": (0, 2)}),
        node("Pooling", IMAGE, lower_pad=(-1,), **POOL),
        node("Pooling", IMAGE, upper_pad=(-1,), **POOL),
        node("Convolution", FILTERS, IMAGE, dilation=(0,), **WINDOW),
    ),
    (
        "strides must be positive",
        node("Pooling", IMAGE, **POOL | {"strides": (1, 0)}),
        node("Pooling", IMAGE, ceil_out_dim=True, **POOL | {"strides": (1, 0)}),
    ),
    (
        "wholly outside",
        node("Pooling", IMAGE, ceil_out_dim=True, **POOL | {"auto_padding": (True,)}),
        node("Pooling", x(None, 2, None, 4), ceil_out_dim=True, **POOL | {"strides": (3, 2)}),
    ),
    ("pads its channels", node("Convolution", x(2, 1, 2, 2), IMAGE, groups=2, **WINDOW | {"auto_padding": (True,)})),
    (
        "slides along all",
        node("Convolution", x(1, 1, 1, 1, 1), x(None, 2, 2, 2, 2), **WINDOW),
        node("Convolution", x(2, 1), ROWS, groups=2, **WINDOW),
    ),
    (
        "slides along the channels",
        *(
            node("Convolution", FILTERS, IMAGE, transpose=True, output_shape=shape, **WINDOW)
            for shape in ((2, 5), (3, 5, 5))
        ),
        node("Convolution", FILTERS, IMAGE, transpose=True, lower_pad=(1, 0, 0), **WINDOW),
    ),
    (
        "needs the size of",
        node("Convolution", FILTERS, x(None, 2, None, 4), transpose=True, output_shape=(2, 5, 5), **WINDOW),
    ),
    (
        "weights that vary",
        node("Convolution", FILTERS, IMAGE, sharing=(True, False), **WINDOW),
        node("Convolution", FILTERS, IMAGE, **WINDOW | {"dynamic": (1, 1)}),
        node("Convolution", FILTERS, IMAGE, transpose=True, groups=2, **WINDOW),
    ),
    (
        "the weights float32",
        node("Convolution", x(2, None, 2, 2), IMAGE, **WINDOW),
        node("Convolution", x(1, 2, 2, 2, 2), IMAGE, **WINDOW),
        node("Convolution", x(2), x(None), **WINDOW),
    ),
    (
        "without overlap",
        node("Unpooling", IMAGE, IMAGE, **UNPOOL | {"dynamic": (0, 1)}),
        node("Unpooling", IMAGE, IMAGE, **UNPOOL | {"strides": (2, 1)}),
        node("Unpooling", IMAGE, x(None, 4, 4), **UNPOOL),
        node(
            "Unpooling",
            IMAGE,
            x(None, 1, 2, 4, 4),
            **UNPOOL | {"unpooling_window_shape": (2, 2, 2), "strides": (2, 2, 2)},
        ),
    ),
    (
        "same dynamic axes",
        node("ROIPooling", IMAGE, x(2, 4), dynamic=(1, 0), pooling_type=0, roi_output_shape=(2, 2), spatial_scale=1.0),
    ),
]
