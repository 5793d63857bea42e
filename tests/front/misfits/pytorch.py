"""Each entry is a part of the message, and then the nodes that must be refused with it."""

from mo.front.pytorch.metadata import Meta
from tests.front.lowering import aten, integers, x

VECTOR, MATRIX, IMAGE = x(2), x(2, 2), x(1, 1, 4, 4)
LAYERS = {"hx": (x(1, 1, 2),), "params": (MATRIX, MATRIX), "has_biases": False, "num_layers": 1, "dropout": 0.0}
LAYERS |= {"train": False, "bidirectional": False, "batch_first": False}
HEADS = {"query": x(1, 4, 2, 2), "enable_gqa": True}
DEFORMED = dict.fromkeys(["weight", "offset", "mask", "bias"], IMAGE) | {"pad_h": 0, "pad_w": 0, "use_mask": False}
POSITIVE = dict.fromkeys(["stride_h", "stride_w", "dilation_h", "dilation_w", "groups", "offset_groups"], 1)

MISFITS = [
    ("training mode", aten("dropout", VECTOR, p=0.5, train=None)),
    ("lacks its fill_value", aten("full", size=(2,))),
    ("values is not supported", aten("kaiser_window", window_length=-1)),
    (
        "classes cannot be drawn",
        aten("multinomial", x(), num_samples=1),
        aten("multinomial", x(1, 1, 2), num_samples=1),
    ),
    (
        "has no axes",
        aten("_fft_r2c", VECTOR, dim=(), normalization=0),
        aten("_fft_c2r", VECTOR, dim=(), normalization=0, last_dim_size=2),
        aten("fft_irfftn", VECTOR, dim=()),
    ),
    ("cannot index", aten("gather", MATRIX, dim=0, index=integers(2))),
    ("does not fit the indices", aten("scatter", MATRIX, dim=0, index=integers(2, 2), src=VECTOR)),
    (
        "the indices do not fit",
        aten("index", VECTOR, indices=(None,)),
        aten("index", VECTOR, indices=(integers(1),) * 2),
    ),
    ("a product with the arguments", aten("mm", MATRIX, weight=MATRIX), aten("mm", MATRIX, mat2=MATRIX, other=MATRIX)),
    (
        "only groups of rows",
        aten("_grouped_mm", MATRIX),
        aten("_grouped_mm", MATRIX, mat2=MATRIX, offs=integers(2)),
        aten("_grouped_mm", MATRIX, mat2=x(2, 2, 2)),
        aten("_grouped_mm", x(2, 2, 2), mat2=x(2, 2, 2), offs=integers(2)),
    ),
    (
        "the axes do not fit",
        aten("tensordot", MATRIX, other=MATRIX, dims_self=(0,), dims_other=()),
        aten("tensordot", x(*[1] * 27), other=MATRIX, dims_self=(), dims_other=()),
    ),
    (
        "heads cannot share",
        *(aten("scaled_dot_product_attention", key=x(1, n, 2, 2), value=x(1, n, 2, 2), **HEADS) for n in (0, 3)),
    ),
    ("lacks its matrix", aten("inverse")),
    ("pads do not fit", aten("pad", MATRIX, pad=(1,)), aten("pad", VECTOR, pad=(1, 1, 1, 1))),
    ("past the limit", aten("diff", VECTOR, n=1 << 20)),
    ("quantizing to", aten("quantized_decomposed.quantize_per_tensor", VECTOR, quant_min=0, quant_max=9)),
    ("there cannot be", aten("histc", VECTOR, bins=0), aten("histc", VECTOR, min=1, max=0)),
    (
        "states do not fit",
        aten("lstm", x(1, 1, 2), **LAYERS),
        aten("rnn_tanh", x(1, 1, 2), **LAYERS | {"params": (MATRIX,)}),
        aten("rnn_tanh", x(1, 1, 2), **LAYERS | {"num_layers": 0, "params": ()}),
    ),
    ("state(s)", aten("lstm_cell", MATRIX, hx=(MATRIX,), w_ih=MATRIX, w_hh=MATRIX)),
    ("matrix norm of order", aten("linalg_matrix_norm", MATRIX, ord=1, dim=(0,))),
    (
        "scales do not fit",
        aten("upsample_nearest2d", IMAGE, output_size=(2,)),
        aten("upsample_nearest2d", MATRIX),
        aten("upsample_nearest2d", IMAGE, output_size=(2, 2), scales_h=2.0),
    ),
    ("the scales are", *(aten("upsample_nearest2d", IMAGE, scale_factors=(1.0, factor)) for factor in (0.0, 2.0**31))),
    ("depend on data", aten("sym_is_contiguous", VECTOR, stated=Meta("float32", (2,), (2,), (None,)))),
    ("offset of a view", aten("sym_storage_offset", VECTOR, stated=Meta("float32", (2,), (2,), (1,), 1))),
    ("when the model was exported", aten("squeeze", VECTOR, stated=Meta("float32", (1, 2)))),
    ("cannot move to", aten("movedim", MATRIX, source=(0, 1), destination=(0,))),
    (
        "strides do not fit",
        aten("as_strided", VECTOR, size=(1,), stride=()),
        aten("as_strided", VECTOR, size=(1,), stride=(1,), stated=Meta("float32", (1, 2))),
    ),
    (
        "not all positive",
        aten("max_pool2d", IMAGE, kernel_size=(2,), stride=(0,)),
        aten("max_pool2d", IMAGE, kernel_size=(2,), dilation=(0,)),
        *(aten("torchvision.deform_conv2d", IMAGE, **DEFORMED | POSITIVE | {name: 0}) for name in POSITIVE),
    ),
    ("the weights are", aten("convolution", MATRIX, weight=MATRIX)),
    (
        "output sizes do not fit",
        aten("adaptive_avg_pool2d", IMAGE, output_size=(1, 1, 1)),
        aten("adaptive_avg_pool2d", MATRIX, output_size=(1,)),
    ),
]
