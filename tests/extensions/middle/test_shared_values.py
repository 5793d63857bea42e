"""Rules that only look through a value still fire when something else reads it too."""

import numpy as np
import pytest

from mo import ops
from mo.testing import check_rewrite

SWAP = (0, 2, 1)


def pooled(b, x):
    return b.reduce(ops.ReduceSum, x, [2], keep_dims=True)


def dequantized(b, x):
    return b.apply(ops.Dequantize(), b.constant(np.int8([[[1, 2, 3]]])), b.constant(0.5), b.constant(0, np.int8))


# For each rule, how the shared value is made from x, and what reads it.
CASES = [
    ("MergeTransposes", lambda b, x: b.transpose(x, SWAP), lambda b, y: b.apply(ops.Transpose(order=(1, 0, 2)), y)),
    ("CancelSqueezes", lambda b, x: b.unsqueeze(x, [1]), lambda b, y: b.squeeze(y, [1])),
    ("MergeGathers", lambda b, x: b.gather(x, [2, 0, 1], 1), lambda b, y: b.gather(y, [1, 1], 1)),
    ("TransposeBeforeUnsqueeze", lambda b, x: b.unsqueeze(x, [0]), lambda b, y: b.transpose(y, (1, 0, 3, 2))),
    ("TransposeIntoEarlierReshape", lambda b, x: b.reshape(x, [2, 1, 12]), lambda b, y: b.transpose(y, SWAP)),
    ("TransposeIntoLaterReshape", lambda b, x: b.transpose(pooled(b, x), SWAP), lambda b, y: b.reshape(y, [-1])),
    ("TransposeIntoShapeOf", lambda b, x: b.transpose(x, SWAP), lambda b, y: b.shape_of(y)),
    ("GatherSizeAsVector", lambda b, x: b.shape_of(x), lambda b, y: b.unsqueeze(b.gather(y, 1), [0])),
    ("TransposeQuantizedWeights", dequantized, lambda b, y: b.transpose(y, SWAP)),
    (
        "FoldPadIntoConvolution",
        lambda b, x: b.pad(x, [0, 0, 1], [0, 0, 2]),
        lambda b, y: b.convolution(y, b.random(2, 3, 2)),
    ),
]


@pytest.mark.parametrize(("rule", "make", "read"), CASES, ids=[case[0] for case in CASES])
def test_a_second_reader_is_no_obstacle(b, rule, make, read):
    shared = make(b, b.parameter("x", (2, 3, 4)))
    b.output(shared, "shared")
    b.output(-read(b, shared), "y")
    check_rewrite(b.graph, rule)
