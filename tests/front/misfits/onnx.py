"""Each entry is a part of the message, and then the nodes that must be refused with it."""

import numpy as np

from tests.front.lowering import integers, node, x

VECTOR, MATRIX, IMAGE, STEPS = x(2), x(2, 2), x(1, 1, 4, 4), x(1, 2, 4)
BYTES, PACKED = x(2, 4, dtype=np.uint8), np.zeros((2, 8), np.uint8)
CELL = x(2, 1, 2), x(1, 2, 2), x(1, 2, 2)
ENDS, HEADS = (integers(1), integers()), {"num_heads": 2, "kv_num_heads": 1}


def at(version, item):
    return item._replace(version=version)


def ms(op, *operands, **attributes):
    return node(f"com.microsoft.{op}", *operands, **attributes)


MISFITS = [
    (
        "the border",
        node("Crop", STEPS, border=[0] * 4),
        node("Crop", IMAGE, border=[0] * 3),
        node("Crop", IMAGE, border=[0, 0, 0, -1]),
        node("Crop", IMAGE, border=[0] * 4, scale=[1]),
    ),
    ("cannot index", node("GatherElements", MATRIX, integers(2))),
    ("Gemm of integers", *(node("Gemm", integers(2, 2), integers(2, 2), **{name: 0.5}) for name in ("alpha", "beta"))),
    ("lacks the attribute 'axis'", at(4, node("Concat", MATRIX))),
    ("num_outputs is", node("Split", MATRIX, num_outputs=2)),
    ("starts or its ends", node("Slice", MATRIX, starts=[0]), node("Slice", MATRIX, ends=[0])),
    ("the seed is", node("RandomUniform", shape=[1], seed=np.inf)),
    ("neither an input nor", node("RandomNormal")),
    ("does not fit axis", node("DequantizeLinear", BYTES, x(3))),
    (
        "do not fit blocks",
        *(
            node("DequantizeLinear", BYTES, scale, block_size=size)
            for scale, size in ((MATRIX, -2), (VECTOR, 2), (MATRIX, 4), (MATRIX, 1))
        ),
    ),
    ("is not supported", node("RNN", *CELL, activations=["Swish"])),
    ("lacks its alpha", node("RNN", *CELL, activations=["ScaledTanh"], activation_alpha=[1.0])),
    (
        "a hidden_size of",
        node("RNN", *CELL, hidden_size=3),
        node("RNN", CELL[0], MATRIX, CELL[2]),
        node("RNN", *CELL[:2], MATRIX),
    ),
    ("lacks its k", node("TopK", VECTOR)),
    ("neither scales nor sizes", at(11, node("Resize", IMAGE, [0.0])), at(10, node("Resize", IMAGE))),
    ("lacks its input 1", at(5, node("Reshape", VECTOR))),
    ("does not fit float32[2,2]", node("Flatten", MATRIX, axis=3), node("Flatten", MATRIX, axis=-3)),
    ("lacks its axes", node("Unsqueeze", VECTOR)),
    ("of a complex signal", node("DFT", x(1, 4, 2), onesided=1)),
    ("there is no RotaryEmbedding", at(22, node("RotaryEmbedding", IMAGE, x(1, 4, 2), x(1, 4, 2)))),
    (
        "the tables",
        *(at(23, node("RotaryEmbedding", IMAGE, *tables)) for tables in ((x(4, 2), x(4, 2)), (x(1, 4, 2), x(1, 4, 1)))),
        at(23, node("RotaryEmbedding", IMAGE, x(1, 4, 1), x(1, 4, 1), rotary_embedding_dim=3)),
    ),
    (
        "spatial axes",
        node("Conv", MATRIX, MATRIX),
        *(node("Conv", IMAGE, IMAGE, **{name: value}) for name in ("strides", "dilations") for value in ([1], [1, 0])),
        node("Conv", IMAGE, IMAGE, pads=[0, 0]),
    ),
    ("kernel_shape is", node("Conv", IMAGE, IMAGE, kernel_shape=[4, 3])),
    (
        "or the weights do not fit",
        node("ConvTranspose", IMAGE, IMAGE, output_padding=[0]),
        node("ConvTranspose", STEPS, IMAGE),
        *(node("ConvTranspose", IMAGE, IMAGE, output_shape=[7] * count) for count in (1, 3)),
    ),
    ("p is 0", node("GlobalLpPool", IMAGE, p=0)),
    ("needs a scale and a zero", ms("QLinearConcat", 1.0, np.uint8(0), BYTES, 1.0, axis=0)),
    ("a mask of the type", ms("Attention", STEPS, x(4, 12), None, integers(1, 1, 2, 2), num_heads=2)),
    ("qkv_hidden_sizes is", ms("Attention", STEPS, x(4, 12), num_heads=2, qkv_hidden_sizes=[6, 6])),
    (
        "packed operands",
        ms("MultiHeadAttention", STEPS, num_heads=2),
        ms("MultiHeadAttention", STEPS, STEPS, num_heads=2),
    ),
    ("past_sequence_length", ms("MultiHeadAttention", *[STEPS] * 3, *[None] * 6, integers(), num_heads=2)),
    ("only one of past_key", ms("MultiHeadAttention", *[STEPS] * 3, *[None] * 3, IMAGE, num_heads=2)),
    (
        "the table float32",
        *(
            ms("RotaryEmbedding", data, [0], table, table)
            for data, table in ((MATRIX, MATRIX), (STEPS, VECTOR), (STEPS, x(2, 0)))
        ),
    ),
    ("one column for each pair", ms("RotaryEmbedding", IMAGE, [0], x(4, 1), x(4, 1))),
    ("cache scales", ms("GroupQueryAttention", STEPS, *[None] * 4, *ENDS, *[None] * 6, x(), **HEADS)),
    (
        "heads cannot share",
        *(
            ms("GroupQueryAttention", STEPS, *[None] * 4, *ENDS, num_heads=own, kv_num_heads=shared)
            for own, shared in ((2, 0), (0, 2), (3, 2), (1 << 20, 1))
        ),
    ),
    (
        "keys without values",
        ms("GroupQueryAttention", STEPS, STEPS, *[None] * 3, *ENDS, **HEADS),
        ms("GroupQueryAttention", STEPS, None, None, IMAGE, None, *ENDS, **HEADS),
    ),
    ("without new keys", ms("GroupQueryAttention", STEPS, x(1, 0, 2), x(1, 0, 2), None, None, *ENDS, **HEADS)),
    (
        "needs the tables",
        *(
            ms("GroupQueryAttention", STEPS, *[None] * 4, *ENDS, *tables, do_rotary=1, **HEADS)
            for tables in ((MATRIX,), (None, MATRIX))
        ),
    ),
    ("does not take the parameters", ms("FusedGemm", MATRIX, MATRIX, activation="Elu")),
    (
        "a matrix of ids",
        ms("EmbedLayerNormalization", integers(2), None, MATRIX, MATRIX, None, VECTOR),
        ms("EmbedLayerNormalization", integers(1, 2), None, MATRIX, MATRIX, MATRIX, VECTOR),
    ),
    (
        "must be constant bytes",
        *(
            ms("MatMulNBits", x(1, 16), weights, VECTOR, K=16, N=2, block_size=16)
            for weights in (BYTES, PACKED.astype(np.int8))
        ),
    ),
    ("with g_idx", ms("MatMulNBits", x(1, 16), PACKED, VECTOR, None, integers(16), K=16, N=2, block_size=16)),
    ("4-bit floats", ms("GatherBlockQuantized", MATRIX, integers(1), MATRIX)),
    ("along their last axis", ms("GatherBlockQuantized", PACKED, integers(1), MATRIX, quantize_axis=0)),
    ("block_size is 0", ms("GatherBlockQuantized", PACKED, integers(1), MATRIX, block_size=0)),
    (
        "the zero point",
        *(
            ms("DynamicQuantizeLSTM", CELL[0], codes, codes, *[None] * 5, scale, zero, scale, zero)
            for codes, scale, zero in ((BYTES, VECTOR, VECTOR), (STEPS, x(), VECTOR), (STEPS, VECTOR, STEPS))
        ),
    ),
]
