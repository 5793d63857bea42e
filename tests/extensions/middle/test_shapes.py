import numpy as np
import pytest

from mo.testing import check_rewrite, check_unchanged, op_types

FOLDED = {
    "copied sizes": (lambda n, t, d: [n, t, 2, 3], [0, 0, 2, 3]),
    "one free size": (lambda n, t, d: [n * t, 6], [-1, 6]),
    "a copy beside the source's own -1": (lambda n, t, d: [n, -1], [0, -1]),
}
KEPT = {
    "swapped sizes": lambda n, t, d: [t, n, 6],
    "a free size beside a copy that may be 0": lambda n, t, d: [n, t * d],
    "a second free size": lambda n, t, d: [t, -1],
}


def reshaped(b, shape, sizes):
    x = b.parameter("x", sizes)
    b.output(b.reshape(x, shape(*(b.size_of(x, axis) for axis in range(3)))), "y")
    return b.graph


@pytest.mark.parametrize("name", FOLDED)
def test_shape_arithmetic_becomes_a_constant(b, name):
    shape, constant = FOLDED[name]
    after = check_rewrite(reshaped(b, shape, (None, None, 6)), "FoldShapeIntoReshape")
    assert op_types(after) == ["Reshape"]
    assert after.outputs[0].node.inputs[1].type.entries() == constant


@pytest.mark.parametrize("name", KEPT)
def test_sizes_that_are_equal_only_now_are_still_computed(b, name):
    check_unchanged(reshaped(b, KEPT[name], (3, 3, 6)), "FoldShapeIntoReshape", "FoldFixedSizes")


def test_a_size_that_the_weights_settle_is_folded(b):
    y = b.matmul(b.parameter("x", (2, 3)), b.random(3, 5))
    b.output(b.size_of(y, 1), "width")
    b.output(b.size_of(y, 0), "batch")
    width, batch = check_rewrite(b.graph, "FoldFixedSizes").outputs
    assert width.constant is not None
    assert batch.constant is None


def test_neighbouring_sizes_are_gathered_at_once(b):
    shape = b.shape_of(b.parameter("x", (None, None, 4)))
    b.output(b.vector([b.gather(shape, 1), b.gather(shape, 0), 7]), "y")
    assert op_types(check_rewrite(b.graph, "GatherSizeAsVector", "JoinGatheredSizes")) == [
        "ShapeOf",
        "Gather",
        "Concat",
    ]


def test_sizes_of_two_tensors_or_at_a_computed_axis_stay_apart(b):
    x, y = b.parameter("x", (None, 3)), b.parameter("y", (None, 3))
    computed = b.gather(b.shape_of(x), b.parameter("axis", (), np.int64))
    b.output(b.vector([b.shape_of(x, [0]), b.shape_of(y, [0]), computed]), "sizes")
    check_unchanged(b.graph, "GatherSizeAsVector", "JoinGatheredSizes")


def test_a_real_size_of_zero_is_not_turned_into_a_copy(b):
    x = b.parameter("x", (None, 3, 0))
    b.output(b.reshape(x, [b.size_of(x, 0), 0, 3]), "y")
    check_unchanged(b.graph, "FoldShapeIntoReshape")


def test_a_zero_that_copies_a_size_stays_one(b):
    x = b.parameter("x", (None, None, 6))
    b.output(b.reshape(x, [b.size_of(x, 0), 0, 2, 3], special_zero=True), "y")
    assert op_types(check_rewrite(b.graph, "FoldShapeIntoReshape")) == ["Reshape"]


def test_a_constant_shape_is_left(b):
    b.output(b.reshape(b.parameter("x", (None, 6)), [-1, 3]), "y")
    check_unchanged(b.graph, "FoldShapeIntoReshape")


def test_sizes_that_become_a_matrix_keep_their_unsqueeze(b):
    b.output(b.unsqueeze(b.shape_of(b.parameter("x", (None, None, 3)), [0, 1]), [0]), "y")
    check_unchanged(b.graph, "GatherSizeAsVector")


def test_sizes_stay_apart_if_one_has_another_reader_or_they_are_no_sizes(b):
    shape, numbers = b.shape_of(b.parameter("x", (None, None))), b.parameter("numbers", (3,), np.int64)
    b.output(first := b.gather(shape, [0]), "first")
    b.output(b.concat([b.gather(shape, [1]), first, b.gather(numbers, [0]), b.gather(numbers, [2])], 0), "y")
    check_unchanged(b.graph, "JoinGatheredSizes")
