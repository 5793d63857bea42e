import numpy as np
import pytest

from mo import ops
from mo.testing import check_rewrite, check_unchanged, op_types


def test_equal_work_is_done_once(b):
    x = b.parameter("x", (2, 3))
    b.output(b.relu(x * 2.0) + b.relu(x * 2.0), "y")
    assert op_types(check_rewrite(b.graph, "MergeCommonSubexpressions")) == ["Multiply", "Relu", "Add"]


def test_work_with_other_constants_or_attributes_is_kept(b):
    x = b.parameter("x", (2, 3))
    b.output(x * 2.0 + x * 3.0 + b.softmax(x, 0) + b.softmax(x, 1), "y")
    check_unchanged(b.graph, "MergeCommonSubexpressions")


def test_operands_that_became_constant_fold(b):
    x = b.parameter("x", (3,))
    b.output(x + b.relu(b.select(b.constant(True), b.random(3), x)), "y")
    assert op_types(check_rewrite(b.graph, "RemoveConstantSelect", "FoldConstants")) == ["Add"]


def test_a_large_fill_is_not_folded(b):
    b.output(b.parameter("x", (1,)) + b.fill([1000, 1000], 1.0), "y")
    check_unchanged(b.graph, "FoldConstants")


def test_a_select_that_broadcasts_or_mixes_is_kept(b):
    x, y = b.parameter("x", (3,)), b.parameter("y", (2, 3))
    b.output(b.select(b.constant(True), x, y), "widened")
    b.output(b.select(b.constant([True, False, True]), x, -x), "mixed")
    check_unchanged(b.graph, "RemoveConstantSelect")


@pytest.mark.parametrize("form", [lambda x: x + 0, lambda x: x - 0, lambda x: 1 * x, lambda x: x / 1])
def test_neutral_operands_go(b, form):
    b.output(b.relu(form(b.parameter("x", (2, 3)))), "y")
    assert op_types(check_rewrite(b.graph, "RemoveNeutralOperand")) == ["Relu"]


@pytest.mark.parametrize("form", [lambda x: 0 - x, lambda x: 1 / x, lambda x: x + 1, lambda x: x + np.zeros((2, 3))])
def test_operands_that_only_look_neutral_stay(b, form):
    b.output(form(b.parameter("x", (1, 3))), "y")
    check_unchanged(b.graph, "RemoveNeutralOperand")


NO_OPS = {
    "reshape": lambda b, x: b.reshape(x, [1, 2, 3, 3]),
    "slice": lambda b, x: b.slice(x, [2], [0], [ops.END]),
    "pad": lambda b, x: b.pad(x, [0] * 4, [0] * 4),
    "tile": lambda b, x: b.tile(x, [1] * 4),
    "pool": lambda b, x: b.max_pool(x, [1, 1]),
}
SAME_SHAPE = {
    "reverse": lambda b, x: b.reverse(x, [2]),
    "transpose": lambda b, x: b.transpose(x, [0, 1, 3, 2]),
    "pool": lambda b, x: b.max_pool(x, [3, 3], padding="same_upper"),
    "slice that matters at a larger size": lambda b, x: b.slice(x, [2], [0], [3]),
}


@pytest.mark.parametrize("name", NO_OPS)
def test_no_ops_go(b, name):
    b.output(b.relu(NO_OPS[name](b, b.parameter("x", (1, 2, 3, 3)))), "y")
    assert op_types(check_rewrite(b.graph, "RemoveNoOps")) == ["Relu"]


@pytest.mark.parametrize("name", SAME_SHAPE)
def test_ops_that_only_keep_the_shape_stay(b, name):
    b.output(SAME_SHAPE[name](b, b.parameter("x", (1, 2, 3, 3))), "y")
    check_unchanged(b.graph, "RemoveNoOps")


@pytest.mark.parametrize(("second", "left"), [((2, 0, 1), ["Relu"]), ((1, 2, 0), ["Transpose", "Relu"])])
def test_transposes_merge(b, second, left):
    x = b.transpose(b.parameter("x", (3, 3, 3)), (1, 2, 0))
    b.output(b.relu(b.apply(ops.Transpose(order=second), x)), "y")
    assert op_types(check_rewrite(b.graph, "MergeTransposes")) == left


def test_transposes_around_another_op_do_not_merge(b):
    b.output(b.transpose(b.softmax(b.transpose(b.parameter("x", (3, 3)), (1, 0)), 0), (1, 0)), "y")
    check_unchanged(b.graph, "MergeTransposes")


def test_reshapes_merge_unless_sizes_are_copied(b):
    x = b.parameter("x", (None, 12))
    b.output(b.reshape(b.reshape(x, [-1, 3, 4]), [-1, 6]), "plain")
    b.output(b.reshape(b.reshape(x, [-1, 2, 2]), [0, 4], special_zero=True), "copying")
    assert op_types(check_rewrite(b.graph, "MergeReshapes")) == ["Reshape"] * 3


def test_squeezes_cancel_only_on_the_same_axes(b):
    x = b.parameter("x", (1, 3))
    b.output(b.relu(b.squeeze(b.unsqueeze(x, [2]), [2])), "same")
    b.output(b.squeeze(b.unsqueeze(x, [2]), [0]), "other")
    assert sorted(op_types(check_rewrite(b.graph, "CancelSqueezes"))) == ["Relu", "Squeeze", "Unsqueeze"]


def test_empty_constants_leave_a_concat_but_dynamic_parts_stay(b):
    x = b.parameter("x", (None, 3))
    b.output(b.relu(b.concat([b.random(0, 3), x], 0)), "one")
    b.output(b.concat([b.random(1, 3), x], 0), "two")
    assert sorted(op_types(check_rewrite(b.graph, "DropEmptyParts"))) == ["Concat", "Relu"]


def test_gathers_merge_only_on_one_axis(b):
    x = b.gather(b.parameter("x", (4, 4)), [3, 1, 0], 1)
    b.output(b.gather(x, [2, -3], 1), "same")
    check_rewrite(b.graph, "MergeGathers")
    assert op_types(b.graph) == ["Gather"]
    b.output(b.gather(b.graph.outputs[0], [1, 0], 0), "other")
    check_unchanged(b.graph, "MergeGathers")


def test_a_reduction_keeps_the_axes_that_are_put_back(b):
    b.output(b.unsqueeze(b.reduce(ops.ReduceMean, b.parameter("x", (2, 3, 4)), [0, 2]), [0, 2]), "y")
    assert op_types(check_rewrite(b.graph, "KeepReducedAxes")) == ["ReduceMean"]


def test_an_axis_that_is_put_back_elsewhere_is_kept(b):
    b.output(b.unsqueeze(b.reduce(ops.ReduceMean, b.parameter("x", (3, 3)), [1]), [0]), "y")
    check_unchanged(b.graph, "KeepReducedAxes")


@pytest.mark.parametrize("kind", [ops.RandomUniform, ops.RandomNormal])
def test_two_draws_of_random_numbers_stay_two(b, kind):
    x = b.parameter("x", (None, 3))
    shape = b.shape_of(x)
    first, second = (b.apply(kind(dtype=x.dtype, seeds=(0, 0)), shape) for _ in range(2))
    b.output(x + first - second, "y")
    check_unchanged(b.graph, "MergeCommonSubexpressions")


def test_random_numbers_of_a_constant_shape_are_not_folded(b):
    b.output(b.parameter("x", (3,)) + b.apply(ops.RandomUniform(dtype=np.dtype("f"), seeds=(1, 2)), [3]), "y")
    check_unchanged(b.graph, "FoldConstants")
    assert "RandomUniform" in op_types(b.graph)


def test_constants_with_the_same_bytes_are_not_the_same(b):
    x, values = b.parameter("x", (2, 2)), np.float32([1, 2])
    b.output(x * b.constant(values), "row")
    b.output(x * b.constant(values[:, None]), "column")
    b.output(x * b.constant(values, precise=True), "never compressed")
    check_unchanged(b.graph, "MergeCommonSubexpressions")


def test_chains_of_equal_work_merge_in_one_run(b):
    x = b.parameter("x", (2, 3))
    for name in "yz":
        b.output(b.softmax(b.sqrt(b.relu(x)), 1) * b.random(3), name)
    kinds = op_types(check_rewrite(b.graph, "MergeCommonSubexpressions"))
    assert kinds == ["Relu", "Sqrt", "Softmax", "Multiply", "Multiply"]


def test_an_op_with_a_computed_third_operand_is_not_folded(b):
    b.output(b.concat([b.random(2), b.random(2), b.parameter("x", (2,))], 0), "y")
    check_unchanged(b.graph, "FoldConstants")


@pytest.mark.parametrize("condition", [True, False])
def test_a_constant_condition_picks_its_side(b, condition):
    x = b.parameter("x", (2, 3))
    b.output(b.select(b.constant([condition]), b.relu(x), -x), "y")
    assert op_types(check_rewrite(b.graph, "RemoveConstantSelect")) == ["Relu" if condition else "Negative"]


@pytest.mark.parametrize("shape", [(1,), (3,), (2, 1), (2, 3)])
def test_a_neutral_operand_goes_in_any_shape_that_fits(b, shape):
    b.output(b.relu(b.power(b.parameter("x", (2, 3)), np.ones(shape))), "y")
    assert op_types(check_rewrite(b.graph, "RemoveNeutralOperand")) == ["Relu"]


@pytest.mark.parametrize("constant", [np.zeros((1, 1, 3)), np.float32([0, 0, 1]), np.float32([1, 0, 0])])
def test_zeros_that_add_an_axis_or_are_not_alone_stay(b, constant):
    b.output(b.parameter("x", (2, 3)) + constant, "y")
    check_unchanged(b.graph, "RemoveNeutralOperand")


def test_a_cast_goes_only_if_the_type_stays(b):
    x = b.parameter("x", (2, 3))
    b.output(b.convert(b.apply(ops.Convert(dtype=x.dtype), x), np.int32), "y")
    assert op_types(check_rewrite(b.graph, "RemoveNoOps")) == ["Convert"]


def test_a_pool_of_single_cells_stays_if_it_strides_over_padding(b):
    x = b.parameter("x", (1, 2, 3, 3))
    b.output(b.avg_pool(x, [1, 1], strides=(2, 2), pads_begin=(1, 1), pads_end=(1, 1)), "y")
    check_unchanged(b.graph, "RemoveNoOps")


def test_reshapes_stay_apart_if_a_computed_shape_may_copy_sizes(b):
    inner = b.reshape(b.parameter("x", (2, 6)), [3, 4])
    b.output(b.reshape(inner, b.parameter("shape", (2,), np.int64), special_zero=True), "y")
    check_unchanged(b.graph, "MergeReshapes")


def test_reshapes_merge_if_no_size_is_copied_after_all(b):
    b.output(b.reshape(b.unsqueeze(b.parameter("x", (2, 6)), [0]), [3, 4], special_zero=True), "y")
    assert op_types(check_rewrite(b.graph, "MergeReshapes")) == ["Reshape"]


def test_a_squeezed_axis_that_is_put_back_is_never_taken(b):
    x = b.parameter("x", (3, 1))
    b.output(narrow := b.squeeze(x, [1]), "narrow")
    b.output(b.relu(b.unsqueeze(narrow, [1])), "y")
    assert sorted(op_types(check_rewrite(b.graph, "CancelSqueezes"))) == ["Relu", "Squeeze"]


def test_gathers_stay_apart_unless_the_first_indices_are_a_vector(b):
    b.output(b.gather(b.gather(b.parameter("x", (4, 4)), 2), [1, 0]), "scalar")
    check_unchanged(b.graph, "MergeGathers")


def test_a_reduction_that_keeps_its_axes_already_is_left(b):
    b.output(b.unsqueeze(b.reduce(ops.ReduceMean, b.parameter("x", (3, 3)), [1], keep_dims=True), [1]), "y")
    check_unchanged(b.graph, "KeepReducedAxes")


def test_a_reshape_that_matters_at_other_sizes_stays(b):
    b.output(b.reshape(b.parameter("x", (2, 6, 4)), [-1, 6, 4]), "y")
    check_unchanged(b.graph, "RemoveNoOps")


def test_a_reshape_to_sizes_that_the_weights_settle_goes(b):
    b.output(b.reshape(b.matmul(b.parameter("x", (2, 6)), b.random(6, 4)), [-1, 4]), "y")
    assert op_types(check_rewrite(b.graph, "RemoveNoOps")) == ["MatMul"]
