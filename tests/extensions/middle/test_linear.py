import numpy as np
import pytest

from mo import ops
from mo.testing import check_rewrite, check_unchanged, op_types

CHAINS = ("SubtractToAdd", "DivideToMultiply", "MergeScales", "MergeShifts", "ScaleBeforeShift")


@pytest.mark.parametrize("axis", [1, 2, 3])
def test_batch_norm_becomes_a_scale_and_a_shift(b, axis):
    statistics = b.random(3), b.random(3), b.random(3), b.positive(3)
    b.output(b.apply(ops.BatchNorm(epsilon=0.1, axis=axis), b.parameter("x", (2, 3, 3, 3)), *statistics), "y")
    assert op_types(check_rewrite(b.graph, "BatchNormToMulAdd")) == ["Multiply", "Add"]


def test_a_chain_becomes_one_scale_and_one_shift(b):
    x = b.parameter("x", (None, 3, 4))
    b.output(((x * b.random(3, 1) - b.random(3, 1)) / b.positive(3, 1) + 2.0) * 0.5 - 1.0, "y")
    assert op_types(check_rewrite(b.graph, *CHAINS)) == ["Multiply", "Add"]


KEPT = {
    "constant on the left": lambda b, x: 2.0 / (1.0 - x),
    "rounding by a large shift": lambda b, x: x + 12582912.0 + -12582912.0,
    "scales that would overflow": lambda b, x: x * 1e30 * 1e30,
    "a divisor with a zero": lambda b, x: x / np.array([1, 0, 2]),
    "a division that is rounded": lambda b, x: b.apply(ops.Floor(), x / 3.0),
    "a division that becomes an integer": lambda b, x: b.convert(x / 3.0 + 1.0, np.int32),
    "integers": lambda b, x: (b.convert(x, np.int32) - 1) / 2,
    "constants whose product is large": lambda b, x: x * b.random(3, 1) * b.random(3),
    "a shift with nothing to take the scale": lambda b, x: (b.relu(x) + 1.0) * 2.0,
    "a step with a second reader": lambda b, x: (y := x * 2.0) * 3.0 + y,
}


@pytest.mark.parametrize("name", KEPT)
def test_chains_that_would_change_are_kept(b, name):
    b.output(KEPT[name](b, b.parameter("x", (3, 3))), "y")
    check_unchanged(b.graph, *CHAINS)


@pytest.mark.parametrize(
    "form",
    [
        lambda b, x: b.minimum(b.maximum(x, -0.5), 0.25),
        lambda b, x: b.maximum(b.minimum(x, 0.25), -0.5),
        lambda b, x: b.minimum(b.relu(x), 0.25),
    ],
)
def test_bounds_become_a_clamp(b, form):
    b.output(form(b, b.parameter("x", (5, 5))), "y")
    assert op_types(check_rewrite(b.graph, "MinMaxToClamp")) == ["Clamp"]


@pytest.mark.parametrize("low", [2.0, np.zeros(5), np.zeros((1, 1, 1))])
def test_crossed_or_shaped_bounds_stay(b, low):
    b.output(b.minimum(b.maximum(b.parameter("x", (5, 5)), low), 1.0), "y")
    check_unchanged(b.graph, "MinMaxToClamp")


def test_a_mean_far_from_zero_is_subtracted_before_the_scale(b):
    statistics = [np.full(3, value, np.float32) for value in (1, 0.5, 1000, 0.0025)]
    b.output(b.apply(ops.BatchNorm(epsilon=1e-9, axis=1), b.parameter("x", (9, 3)), *statistics), "y")
    feed = [b.rng.normal(1000, 0.05, (9, 3)).astype(np.float32)]
    assert op_types(check_rewrite(b.graph, "BatchNormToMulAdd", inputs=feed)) == ["Subtract", "Multiply", "Add"]


def test_a_shift_that_cancels_keeps_its_place(b):
    x = b.parameter("x", (3,))
    b.output(x + -1000.0 + 0.001, "shifted")
    b.output((x * 2.0 + -50.0) * 20.0, "scaled")
    check_unchanged(b.graph, "MergeShifts", "ScaleBeforeShift")


def test_a_large_bias_of_a_layer_still_merges(b):
    b.output(b.matmul(b.parameter("x", (2, 3)), b.random(3, 3)) + 1000.0 + 0.5, "y")
    assert op_types(check_rewrite(b.graph, "MergeShifts")) == ["MatMul", "Add"]
