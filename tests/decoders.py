"""A small language model with a cache, in the form that exporters give one."""

import numpy as np
import onnx

from tests.command import noise

WORDS, WIDTH, HEADS, KEY_HEADS, DEPTH = 96, 64, 4, 2, 16
PASTS = ["past_key_values.0.key", "past_key_values.0.value"]

_TEXT = """
<ir_version: 10, opset_import: ["" : 23]>
llama (int64[batch,tokens] input_ids, int64[batch,total] attention_mask, int64[batch,tokens] position_ids,
       float[batch,2,past,16] "past_key_values.0.key", float[batch,2,past,16] "past_key_values.0.value")
   => (float[batch,tokens,96] logits, float[batch,2,total,16] "present.0.key",
       float[batch,2,total,16] "present.0.value")
<int64[4] heads = {0, 0, -1, 16}, int64[3] joined = {0, 0, 64}, int64[2] middle = {1, 2}, int64[1] last = {1},
 int64 zero = {0}, int64 one = {1}>
{
    x = Gather(table, input_ids)
    normal = RMSNormalization<epsilon = 1e-5>(x, gain)
    q0 = MatMul(normal, wq)  q1 = Reshape(q0, heads)  q2 = Transpose<perm = [0, 2, 1, 3]>(q1)
    k0 = MatMul(normal, wk)  k1 = Reshape(k0, heads)  k2 = Transpose<perm = [0, 2, 1, 3]>(k1)
    v0 = MatMul(normal, wv)  v1 = Reshape(v0, heads)  v = Transpose<perm = [0, 2, 1, 3]>(v1)
    q = RotaryEmbedding(q2, cosines, sines, position_ids)
    k = RotaryEmbedding(k2, cosines, sines, position_ids)
    "present.0.key" = Concat<axis = 2>("past_key_values.0.key", k)
    "present.0.value" = Concat<axis = 2>("past_key_values.0.value", v)
    sizes = Shape(attention_mask)  total = Gather(sizes, one)  columns = Range(zero, total, one)
    rows0 = Unsqueeze(position_ids, last)  rows1 = Unsqueeze(rows0, last)  rows = Transpose<perm = [0, 1, 3, 2]>(rows1)
    earlier = LessOrEqual(columns, rows)
    real0 = Cast<to = 9>(attention_mask)  real = Unsqueeze(real0, middle)  mask = And(earlier, real)
    a0 = Attention(q, "present.0.key", "present.0.value", mask)
    a1 = Transpose<perm = [0, 2, 1, 3]>(a0)  a2 = Reshape(a1, joined)  a = MatMul(a2, wo)
    y = Add(x, a)
    final = RMSNormalization<epsilon = 1e-5>(y, gain)
    tied = Transpose(table)
    logits = MatMul(final, tied)
}
"""


def llama():
    model = onnx.parser.parse_model(_TEXT)
    angles = np.arange(64)[:, None] * 100.0 ** -np.linspace(0, 1, DEPTH // 2)
    sizes = {"table": (WORDS, WIDTH), "wq": (WIDTH, WIDTH), "wk": (WIDTH, 32), "wv": (WIDTH, 32), "wo": (WIDTH, WIDTH)}
    weights = {name: noise(*shape, seed=seed) / 6 for seed, (name, shape) in enumerate(sizes.items())}
    weights |= {"gain": 1 + noise(WIDTH) / 10, "cosines": np.cos(angles), "sines": np.sin(angles)}
    model.graph.initializer.extend(onnx.numpy_helper.from_array(np.float32(x), name) for name, x in weights.items())
    return model


def step(tokens, past):
    """The inputs beside the cache, for `tokens` that follow `past` others."""
    tokens = np.array(tokens, np.int64)
    batch, count = tokens.shape
    positions = np.tile(np.arange(past, past + count), (batch, 1))
    return {"input_ids": tokens, "attention_mask": np.ones((batch, past + count), np.int64), "position_ids": positions}


def empty_cache(batch):
    return dict.fromkeys(PASTS, np.zeros((batch, KEY_HEADS, 0, DEPTH), np.float32))
