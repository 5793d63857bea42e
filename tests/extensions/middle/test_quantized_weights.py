import numpy as np
import pytest

from mo import ops
from mo.testing import check_rewrite, check_unchanged, op_types

PASSES = ("TransposeQuantizedWeights", "ReshapeQuantizedWeights")
MOVES = {
    "transpose": lambda b, w: b.transpose(w, (2, 0, 1)),
    "unsqueeze": lambda b, w: b.unsqueeze(w, [0, 2]),
    "split another axis": lambda b, w: b.reshape(w, [2, 4, 2, 3]),
}


def weights(b, scale_shape, values=None):
    values = values or b.constant(b.rng.integers(-100, 100, (2, 4, 6)), np.int8)
    zero = b.constant(b.rng.integers(-5, 5, scale_shape), np.int8)
    return b.apply(ops.Dequantize(), values, b.positive(*scale_shape), zero)


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("scale_shape", [(), (4, 1)])
def test_the_integers_move_instead(b, move, scale_shape):
    b.output(MOVES[move](b, weights(b, scale_shape)), "y")
    assert op_types(check_rewrite(b.graph, *PASSES)) == ["Dequantize"]


@pytest.mark.parametrize("shape", [[8, 6], [2, 2, 2, 6], [4, 2, 6]])
def test_a_reshape_that_breaks_up_the_axis_of_the_scales_stays(b, shape):
    b.output(b.reshape(weights(b, (4, 1)), shape), "y")
    check_unchanged(b.graph, *PASSES)


@pytest.mark.parametrize("move", MOVES)
def test_activations_are_left_to_the_layout_sweep(b, move):
    b.output(MOVES[move](b, weights(b, (), b.parameter("x", (2, 4, 6), np.int8))), "y")
    check_unchanged(b.graph, *PASSES)


def test_large_shared_weights_are_not_transposed(b):
    table = b.apply(ops.Dequantize(), np.ones((70, 64), np.int8), 0.5, np.int8(0))
    b.output(b.matmul(b.matmul(b.parameter("x", (2, 70)), table), b.transpose(table, (1, 0))), "y")
    check_unchanged(b.graph, "TransposeQuantizedWeights")
