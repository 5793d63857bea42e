"""Generators of the ops that sample, select boxes, transform signals or run over sequences."""

import numpy as np

from mo import ops
from tests.ops.drawing import F32, I32, generates


@generates(ops.BitShift)
def _(d, kind):
    shape = d.shape()
    return d.apply(kind(left=d.coin()), d.data(shape, np.uint32, 0, 999), d.operand(d.values(shape, np.uint32, 0, 9)))


@generates(ops.RoiAlign)
def _(d, kind):
    x, count = d.data(d.shape(4, 4)), d.int(1, 3)
    corners = d.values([count, 2], F32, 0, 3)
    # Lists of boxes are padded with zeros.
    boxes = np.concatenate([corners, corners + d.values([count, 2], F32, 0.5, 4)], 1) * d.values([count, 1], bool)
    op = kind(size=d.ints(1, 3, 2), scale=d.pick(1.0, 0.5), sampling_ratio=d.pick(0, 2), aligned=d.coin())
    return d.apply(op, x, d.given(boxes, [0, 1]), np.zeros(count, np.int64))


@generates(ops.GridSample)
def _(d, kind):
    shape = d.shape(4, 4)
    mode, padding = d.pick("bilinear", "nearest", "bicubic"), d.pick("zeros", "border", "reflection")
    grid = d.given(d.values([shape[0], *d.ints(1, 3, 2), 2], F32, -1.2, 1.2), [3])
    return d.apply(kind(mode=mode, padding=padding, align_corners=d.coin()), d.data(shape), grid)


@generates(ops.NonMaxSuppression)
def _(d, kind):
    batch, classes, count = d.shape(3, 3)
    scores, boxes = d.data([batch, classes, count]), d.given(d.values([batch, count, 4], F32, 0, 1), [2])
    return d.apply_all(kind(centred=d.coin()), boxes, scores, d.operand(d.int(0, 3)), 0.3, d.pick(0.1, -9.0))


@generates(ops.DFT)
def _(d, kind):
    shape, inverse, real = d.shape(1, 3), d.coin(), d.coin()
    x = d.data(shape) if real and not inverse else d.data([*shape, 2], fixed=[len(shape)])
    return d.apply(kind(axis=d.int(0, len(shape) - 1), inverse=inverse, real=real), x, d.operand(d.int(2, 7)))


@generates(ops.Recurrent)
def _(d, kind):
    (batch, time, depth), size = d.shape(3, 3), d.int(1, 4)
    cell, gates, functions = d.pick(
        ("rnn", "h", ["tanh"]), ("gru", "zrh", ["sigmoid", "tanh"]), ("lstm", "iofc", ["sigmoid", "tanh", "tanh"])
    )
    direction = d.pick("forward", "reverse", "bidirectional")
    count, rows = 2 if direction == "bidirectional" else 1, len(gates) * size
    given = {
        "x": d.data([batch, time, depth], fixed=[2]),
        "w": d.values([count, rows, depth], F32, -1, 1),
        "r": d.values([count, rows, size], F32, -1, 1),
        "bias": d.random(count, rows),
    }
    if d.coin():
        given["hidden"] = d.data([batch, count, size], F32, -1, 1, fixed=[1, 2])
    if d.coin():
        given["lengths"] = d.data([batch], I32, 1, time)
    op = kind(
        cell=cell,
        operands=list(given),
        gates=gates,
        activations=[ops.Activation(name) for name in functions] * count,
        direction=direction,
        linear_before_reset=cell == "gru" and d.coin(),
    )
    return d.apply_all(op, *given.values())
