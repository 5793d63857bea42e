"""Matrix products, and the attention, recurrent cells and quantized tables that are made of them."""

import numpy as np

from mo import ops


def broadcast_product(d):
    x = d.tensor(*d.pick((), (1,), (2,), (2, 3)), 4, 4)
    x = d.pick(x, x, d.broadcast(x, [d.int(1, 2), 1, 1]))
    weights = d.weights(*d.pick((), (2,), (1,), (1, 1), (2, 3)), 4, 4)
    y = d.matmul(*d.pick((x, weights), (weights, x)), transpose_a=not d.int(0, 3), transpose_b=d.coin())
    constant = d.random(*d.pick((), (4,), (1, 4), (4, 1), (2, 1, 4), (2, 1, 1), (3, 1, 1)))
    return d.pick(y, y + constant, d.relu(y) * constant)


def einsum(d):
    equation = d.pick(
        "ab,bc->ac", "ab,ab->a", "abc,cd->dba", "ab,cb->cab", "abc,abd->acd", "abc,abd->adc", "abb,bc->ac"
    )
    sizes = dict(zip("abcd", d.ints(1, 3, 4), strict=True))
    left, right = ([sizes[letter] for letter in term] for term in equation.partition("->")[0].split(","))
    y = d.einsum(equation, d.tensor(*left), d.pick(d.tensor(*right), d.weights(*right)))
    return d.pick(y, y + d.random(d.sizes_of(y)[-1]))


def attention(d):
    def moved(x):
        return d.transpose(x, d.pick((0, 1, 2, 3), (0, 1, 2, 3), (0, 2, 1, 3), (0, 2, 1, 3), d.order(4)))

    shape = d.pick((4, 4, 4, 4), (1, 4, 4, 8), (2, 3, 4, 4))
    queries, keys, values = (moved(d.computed(*shape)) for _ in range(3))
    scores = d.matmul(d.pick(queries, queries * 0.5), d.pick(keys, keys * 0.5), transpose_b=d.int(0, 2) > 0)
    scores = d.pick(scores, scores * 0.5, scores * d.spread(scores, 0.1, 0.5))
    mask = d.tensor(*d.broadcastable(d.sizes_of(scores)))
    scores = d.pick(scores, scores + mask, d.select(d.elementwise(ops.Less(), mask, 0), -9.0, scores))
    return moved(d.matmul(d.softmax(scores, d.pick(3, 3, 3, 2)), values))


def _gates(d, x, hidden, count):
    joined, transposed = d.concat(d.pick([x, hidden], [x, hidden], [hidden, x]), 1), d.coin()
    weights = d.random(3 * count, 6) if transposed else d.random(6, 3 * count)
    y = d.matmul(joined, weights, transpose_b=transposed)
    return d.pick(y, y + d.random(3 * count), y + d.random(1, 3 * count))


def _activated(d, x, usual):
    return d.apply(d.pick(usual, usual, usual, usual, ops.Sigmoid, ops.Tanh, ops.Relu)(), x)


def lstm_cell(d):
    x, hidden, cell = (d.tensor(3, 3) for _ in range(3))
    parts = d.split(_gates(d, x, hidden, 4), 1, 4)
    entry, new, forget, out = (parts[at] for at in d.pick(range(4), d.order(4)))
    kept = _activated(d, forget + d.pick(1.0, 1.0, d.random(3)), ops.Sigmoid) * cell
    cell = kept + _activated(d, entry, ops.Sigmoid) * _activated(d, new, ops.Tanh)
    return [cell, _activated(d, cell, ops.Tanh) * _activated(d, out, ops.Sigmoid)]


def gru_cell(d):
    x, hidden, other = (d.tensor(3, 3) for _ in range(3))
    reset, update = d.split(_activated(d, _gates(d, x, hidden, 2), ops.Sigmoid), 1, 2)[:: d.pick(1, -1)]
    new = _activated(d, _gates(d, d.pick(x, x, other), reset * hidden, 1), ops.Tanh)
    return update * d.pick(hidden, hidden, other) + (d.pick(1.0, 1.0, 0.9) - update) * new


def _quantized(d, shape):
    """Scales and zero points vary along any axes."""
    dtype = d.pick(np.int8, np.uint8)
    scale = d.values(d.broadcastable(shape), np.float32, 0.01, 0.02)
    zero = d.values(d.pick((), scale.shape, d.broadcastable(shape)), dtype, 0, 9)
    return d.apply(ops.Dequantize(), d.values(shape, dtype, -99, 99), scale, zero)


def quantized_table(d):
    table = d.reshape(_quantized(d, d.pick((4, 4), (4, 4), (4, 2, 2), (2, 2, 4))), [4, 4])
    return d.gather(table, d.tensor(*d.pick((), (3,), (2, 2)), dtype=np.int32, low=-1, high=3), d.int(0, 1))


def blocked_weights(d):
    weights = d.reshape(_quantized(d, d.pick((8, 2, 4), (2, 4, 8), (4, 4, 4), (8, 8))), [8, 8])
    return d.matmul(d.tensor(3, 8), d.pick(weights, d.transpose(weights, (1, 0))), transpose_b=d.coin())


FAMILIES = [broadcast_product, einsum, attention, lstm_cell, gru_cell, quantized_table, blocked_weights]
