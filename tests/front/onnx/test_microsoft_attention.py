"""The attention ops of com.microsoft, against ONNX Runtime."""

import numpy as np
import pytest

import mo
from mo.errors import MoError
from tests.front.onnx.models import check, normal, one_node
from tests.support import assert_close, run, run_onnxruntime

i32 = np.int32
X, W, BIAS = normal(2, 3, 8), normal(8, 24) / 2, normal(24)
COS, SIN = np.cos(normal(12, 8)), np.sin(normal(12, 8))
MASKS = [None, i32([3, 0]), i32([3, 2, 1, 0]), i32([[1, 1, 0], [0, 1, 1]]), i32(normal(2, 3, 3) > -0.5)]


def check_op(op, *inputs, tolerance=1e-5, **more):
    check(*one_node(f"com.microsoft.{op}", *inputs, **more), tolerance=tolerance)


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("unidirectional", [0, 1])
def test_attention_masks(mask, unidirectional):
    attributes = {"num_heads": 2, "unidirectional": unidirectional, "mask_filter_value": -3.0}
    check_op("Attention", X, W, BIAS, mask, fixed=[1, 2], **attributes)


def test_attention_with_a_past_and_a_bias():
    inputs = X, W, BIAS, i32([5, 4]), normal(2, 2, 2, 2, 4)
    check_op("Attention", *inputs, fixed=[1, 2], outputs=2, num_heads=2, unidirectional=1, scale=0.3)
    inputs = X, W, BIAS, None, None, normal(1, 2, 3, 3)
    check_op("Attention", *inputs, fixed=[1, 2], num_heads=2, qkv_hidden_sizes=[6, 6, 12])


def test_quantized_attention():
    inputs = np.uint8(X * 20 + 100), np.int8(W * 30), BIAS, np.float32(0.05), abs(BIAS) / 50, i32([3, 2]), np.uint8(99)
    check_op("QAttention", *inputs, fixed=[1, 2, 3, 4, 6], num_heads=2, types=[np.float32])


@pytest.mark.parametrize(
    ("others", "attributes"),
    [
        ((normal(2, 5, 8), normal(2, 5, 4), normal(20), i32([5, 2])), {"scale": 0.2}),
        ((normal(2, 5, 8), normal(2, 5, 4), None, None, normal(2, 1, 3, 5)), {}),
        ((normal(2, 2, 5, 4), -normal(2, 2, 5, 4), BIAS), {}),
        ((X / 2, -X, BIAS, MASKS[4]), {"unidirectional": 1}),
        ((X / 2, -X, BIAS, None, None, normal(2, 2, 4, 4), -normal(2, 2, 4, 4)), {"unidirectional": 1, "outputs": 3}),
    ],
)
def test_multi_head_attention(others, attributes):
    check_op("MultiHeadAttention", X, *others, num_heads=2, **attributes)


@pytest.mark.parametrize("count", [2, 3])
def test_packed_operands_mean_the_same_as_separate_ones(count):
    """ONNX Runtime runs the packed forms only on a GPU."""
    parts = [X, X / 2, -X]
    op, packed = "com.microsoft.MultiHeadAttention", np.stack([x.reshape(2, 3, 2, 4) for x in parts[-count:]], 3)
    separate, feed = one_node(op, *parts, num_heads=2)
    model, packed_feed = one_node(op, *parts[:-count], packed, num_heads=2, ranks=[3])
    assert_close(run(mo.convert_model(model), packed_feed), run_onnxruntime(separate.SerializeToString(), feed))


@pytest.mark.parametrize(
    ("x", "positions", "attributes"),
    [
        (normal(2, 3, 32), np.int64([[0, 5, 2], [7, 8, 9]]), {"interleaved": 1, "scale": 2.0}),
        (normal(2, 2, 3, 16), np.int64([4]), {}),
        (normal(2, 3, 40), np.int64([4]), {"num_heads": 2, "rotary_embedding_dim": 16}),
        (normal(2, 2, 3, 20), np.int64([1]), {"num_heads": 2, "rotary_embedding_dim": 16, "interleaved": 1}),
    ],
)
def test_rotary_embedding(x, positions, attributes):
    check_op("RotaryEmbedding", x, positions, COS, SIN, fixed=[2, 3], **attributes)


def grouped(steps, stored, ends, *more, depth=16, **attributes):
    count = len(ends)
    new = normal(count, steps, 4 * depth), normal(count, steps, 2 * depth), normal(count, steps, 2 * depth)[..., ::-1]
    past = [normal(count, 2, stored, depth) * sign if stored is not None else None for sign in (1, -1)]
    inputs = *new, *past, i32(ends) - 1, i32(max(ends)), *more
    attributes |= {"num_heads": 4, "kv_num_heads": 2, "outputs": 3, "ranks": [3, 4, 4]}
    return one_node("com.microsoft.GroupQueryAttention", *inputs, fixed=[7, 8], **attributes)


@pytest.mark.parametrize(
    "case",
    [
        grouped(3, None, [3, 3]),
        grouped(3, 0, [3, 3], COS, SIN, do_rotary=1),
        grouped(1, 4, [5, 3], COS, SIN, do_rotary=1, rotary_interleaved=1),
        grouped(1, 8, [5, 3], scale=0.1, softcap=0.5),
        grouped(3, 4, [7], COS, SIN, do_rotary=1, depth=32, local_window_size=2),
        grouped(1, 4, [5, 5], COS, SIN, np.int64([[9], [2]]), do_rotary=1, smooth_softmax=1),
        grouped(3, 0, [3, 3], COS, SIN, np.int64([[2, 3, 7], [1, 0, 5]]), do_rotary=1),
        grouped(2, 6, [5], None, None, None, normal(1, 4, 2, 5), normal(4), softcap=2.0),
        grouped(3, 2, [5], causal=0),
        grouped(3, 0, [3, 2], COS, SIN, do_rotary=1),
    ],
)
def test_group_query_attention(case):
    check(*case)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (grouped(1, 4, [5], qk_output=1), "qk_output = 1"),
        (grouped(1, 4, [5], *[None] * 7, normal(16), normal(16)), "norm weights"),
        (grouped(1, 4, [5], do_rotary=1), "needs the tables"),
        (one_node("com.microsoft.Attention", X, W, BIAS, num_heads=2, do_rotary=1), "do_rotary = 1"),
        (one_node("com.microsoft.Attention", X, W, BIAS, fixed=[1], num_heads=3), "split into 3 heads"),
        (one_node("com.microsoft.MultiHeadAttention", X, X, X, *[None] * 5, i32(1), num_heads=2), "past_sequence"),
    ],
)
def test_refusals(case, words):
    with pytest.raises(MoError, match=words):
        mo.convert_model(case[0])
