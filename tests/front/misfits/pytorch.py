"""Each entry is a part of the message, and then the nodes that must be refused with it."""

import numpy as np

from mo.front.pytorch.calls import STATED, Input, Stated
from mo.front.pytorch.metadata import Meta
from mo.graph.types import TensorType
from tests.front.lowering import Node, integers, x


def call(op, first=None, *, stated=None, **arguments):
    """`first` is the argument x. The file states its type for the result too, unless `stated` gives another for x."""
    operands = []

    def placed(value):
        if isinstance(value, TensorType):
            operands.append(value)
            return Input(len(operands) - 1)
        return tuple(map(placed, value)) if isinstance(value, tuple) else value

    attributes = {name: placed(value) for name, value in (arguments | ({"x": first} if first else {})).items()}
    shape = first.shape if first else (1,)
    strides = tuple(int(np.prod(shape[at + 1 :])) for at in range(len(shape)))
    meta = Meta("float32", shape, shape, strides)
    attributes[STATED] = Stated({}, (meta,), stated or meta)
    return Node(op if "." in op else f"aten.{op}", operands, attributes)


VECTOR, MATRIX, IMAGE = x(2), x(2, 2), x(1, 1, 4, 4)
LAYERS = {"hx": (x(1, 1, 2),), "params": (MATRIX, MATRIX), "has_biases": False, "num_layers": 1, "dropout": 0.0}
LAYERS |= {"train": False, "bidirectional": False, "batch_first": False}
HEADS = {"query": x(1, 4, 2, 2), "enable_gqa": True}
DEFORMED = dict.fromkeys(["weight", "offset", "mask", "bias"], IMAGE) | {"pad_h": 0, "pad_w": 0, "use_mask": False}
POSITIVE = dict.fromkeys(["stride_h", "stride_w", "dilation_h", "dilation_w", "groups", "offset_groups"], 1)

MISFITS = [
    ("training mode", call("dropout", VECTOR, p=0.5, train=None)),
    ("lacks its fill_value", call("full", size=(2,))),
    ("values is not supported", call("kaiser_window", window_length=-1)),
    (
        "classes cannot be drawn",
        call("multinomial", x(), num_samples=1),
        call("multinomial", x(1, 1, 2), num_samples=1),
    ),
    (
        "has no axes",
        call("_fft_r2c", VECTOR, dim=(), normalization=0),
        call("_fft_c2r", VECTOR, dim=(), normalization=0, last_dim_size=2),
        call("fft_irfftn", VECTOR, dim=()),
    ),
    ("cannot index", call("gather", MATRIX, dim=0, index=integers(2))),
    ("does not fit the indices", call("scatter", MATRIX, dim=0, index=integers(2, 2), src=VECTOR)),
    (
        "the indices do not fit",
        call("index", VECTOR, indices=(None,)),
        call("index", VECTOR, indices=(integers(1),) * 2),
    ),
    ("a product with the arguments", call("mm", MATRIX, weight=MATRIX), call("mm", MATRIX, mat2=MATRIX, other=MATRIX)),
    (
        "only groups of rows",
        call("_grouped_mm", MATRIX),
        call("_grouped_mm", MATRIX, mat2=MATRIX, offs=integers(2)),
        call("_grouped_mm", MATRIX, mat2=x(2, 2, 2)),
        call("_grouped_mm", x(2, 2, 2), mat2=x(2, 2, 2), offs=integers(2)),
    ),
    (
        "the axes do not fit",
        call("tensordot", MATRIX, other=MATRIX, dims_self=(0,), dims_other=()),
        call("tensordot", x(*[1] * 27), other=MATRIX, dims_self=(), dims_other=()),
    ),
    (
        "heads cannot share",
        *(call("scaled_dot_product_attention", key=x(1, n, 2, 2), value=x(1, n, 2, 2), **HEADS) for n in (0, 3)),
    ),
    ("lacks its matrix", call("inverse")),
    ("pads do not fit", call("pad", MATRIX, pad=(1,)), call("pad", VECTOR, pad=(1, 1, 1, 1))),
    ("past the limit", call("diff", VECTOR, n=1 << 20)),
    ("quantizing to", call("quantized_decomposed.quantize_per_tensor", VECTOR, quant_min=0, quant_max=9)),
    ("there cannot be", call("histc", VECTOR, bins=0), call("histc", VECTOR, min=1, max=0)),
    (
        "states do not fit",
        call("lstm", x(1, 1, 2), **LAYERS),
        call("rnn_tanh", x(1, 1, 2), **LAYERS | {"params": (MATRIX,)}),
        call("rnn_tanh", x(1, 1, 2), **LAYERS | {"num_layers": 0, "params": ()}),
    ),
    ("state(s)", call("lstm_cell", MATRIX, hx=(MATRIX,), w_ih=MATRIX, w_hh=MATRIX)),
    ("matrix norm of order", call("linalg_matrix_norm", MATRIX, ord=1, dim=(0,))),
    (
        "scales do not fit",
        call("upsample_nearest2d", IMAGE, output_size=(2,)),
        call("upsample_nearest2d", MATRIX),
        call("upsample_nearest2d", IMAGE, output_size=(2, 2), scales_h=2.0),
    ),
    ("the scales are", *(call("upsample_nearest2d", IMAGE, scale_factors=(1.0, factor)) for factor in (0.0, 2.0**31))),
    ("depend on data", call("sym_is_contiguous", VECTOR, stated=Meta("float32", (2,), (2,), (None,)))),
    ("offset of a view", call("sym_storage_offset", VECTOR, stated=Meta("float32", (2,), (2,), (1,), 1))),
    ("when the model was exported", call("squeeze", VECTOR, stated=Meta("float32", (1, 2)))),
    ("cannot move to", call("movedim", MATRIX, source=(0, 1), destination=(0,))),
    (
        "strides do not fit",
        call("as_strided", VECTOR, size=(1,), stride=()),
        call("as_strided", VECTOR, size=(1,), stride=(1,), stated=Meta("float32", (1, 2))),
    ),
    (
        "not all positive",
        call("max_pool2d", IMAGE, kernel_size=(2,), stride=(0,)),
        call("max_pool2d", IMAGE, kernel_size=(2,), dilation=(0,)),
        *(call("torchvision.deform_conv2d", IMAGE, **DEFORMED | POSITIVE | {name: 0}) for name in POSITIVE),
    ),
    ("the weights are", call("convolution", MATRIX, weight=MATRIX)),
    (
        "output sizes do not fit",
        call("adaptive_avg_pool2d", IMAGE, output_size=(1, 1, 1)),
        call("adaptive_avg_pool2d", MATRIX, output_size=(1,)),
    ),
]
