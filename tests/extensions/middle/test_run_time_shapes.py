"""A shape that comes at run time may hold a 0, which copies the size of an axis."""

import numpy as np

from mo.testing import check_unchanged


def test_a_transpose_stays_in_front_of_a_reshape_that_may_copy_a_size(b):
    moved = b.transpose(b.unsqueeze(b.parameter("x", (3, 2)), [0]), (1, 0, 2))
    b.output(b.reshape(moved, b.parameter("shape", (2,), np.int64), special_zero=True), "y")
    check_unchanged(b.graph, "TransposeIntoLaterReshape")
