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


@generates(ops.RegionYolo)
def _(d, kind):
    op = kind(
        classes=d.int(1, 3), **d.pick({"num": 2, "axis": d.int(1, 2)}, {"do_softmax": False, "mask": (0, 2), "num": 6})
    )
    return d.apply(op, d.data([d.int(1, 2), 2 * (5 + op.classes), *d.ints(1, 4, 2)], fixed=[1, 2, 3]))


@generates(ops.ROIPooling, ops.PSROIPooling)
def _(d, kind):
    op = kind(
        spatial_scale=0.5, **{"size": d.ints(1, 3, 2)} if kind is ops.ROIPooling else {"output_dim": 2, "group_size": 2}
    )
    corners = np.sort(d.values([d.int(1, 4), 2, 2], F32, -2, 16), 1).reshape(-1, 4)
    boxes = np.column_stack([d.values([len(corners)], I32, 0, 1), corners]).astype(F32)
    return d.apply(op, d.data([2, 8, *d.ints(4, 8, 2)], fixed=[0, 1]), d.given(boxes, [0, 1]))


def _until_end(d, rows):
    """Zeros for what follows the end marker, which OpenVINO leaves undefined."""
    rows = d.reshape(rows, [-1, rows.shape[-1]])
    is_marker = d.convert(d.elementwise(ops.Equal(), d.gather(rows, [0], 1), -1), F32)
    return d.select(d.elementwise(ops.Equal(), d.apply(ops.CumSum(axis=0), is_marker), 0), rows, 0)


@generates(ops.DetectionOutput)
def _(d, kind):
    code = d.pick("CORNER", "CENTER_SIZE")
    op = kind(num_classes=3, nms_threshold=0.3, confidence_threshold=0.5, keep_top_k=d.pick(4, 20), code_type=code)
    low = d.values([1, 6, 2], F32, 0, 0.6)
    corners = np.concatenate([low, low + d.values(low.shape, F32, 0.2, 0.4)], 2).reshape(1, 1, -1)
    offsets, scores = d.given(d.values([1, 24], F32, -0.1, 0.1), [0, 1]), d.given(d.values([1, 18], F32, 0, 1), [0, 1])
    return _until_end(d, d.apply(op, offsets, scores, np.concatenate([corners, corners * 0 + 0.5], 1)))


@generates(ops.Proposal)
def _(d, kind):
    sizes = {"base_size": 8, "feat_stride": 8, "ratios": (0.5, 2.0), "scales": (2.0,), "min_size": 2}
    op = kind(pre_nms_topn=d.pick(8, 30), post_nms_topn=d.pick(5, 20), nms_threshold=0.5, **sizes)
    scores, offsets = (d.given(d.values([1, n, 3, 4], F32, low, 0.4), range(4)) for n, low in ((4, 0), (8, -0.4)))
    return _until_end(d, d.apply_all(op, scores, offsets, np.float32([24, 32, 1]))[0])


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
