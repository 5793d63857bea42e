"""Scales and shifts must meet the right axis of the weights. All sizes are equal here, so only the numbers tell."""

import pytest

from mo import ops
from mo.testing import check_rewrite, check_unchanged

AT_INPUT = {"FoldScaleIntoConsumer": ops.Multiply(), "FoldShiftIntoConsumer": ops.Add()}


@pytest.mark.parametrize("transpose_b", [False, True])
@pytest.mark.parametrize("rule", AT_INPUT)
def test_a_transposed_input_has_its_channels_on_another_axis(b, rule, transpose_b):
    x = b.apply(AT_INPUT[rule], b.parameter("x", (4, 4)), b.positive(4))
    b.output(b.matmul(x, b.random(4, 4), transpose_a=True, transpose_b=transpose_b), "y")
    check_unchanged(b.graph, rule)


@pytest.mark.parametrize("transpose_b", [False, True])
def test_a_transposed_input_does_not_keep_a_scale_behind_it_from_folding(b, transpose_b):
    product = b.matmul(b.parameter("x", (4, 4)), b.random(4, 4), transpose_a=True, transpose_b=transpose_b)
    b.output(product * b.positive(4), "y")
    check_rewrite(b.graph, "FoldScaleIntoProducer")


def test_a_flattened_input_that_is_transposed_keeps_its_order(b):
    flat = b.reshape(b.transpose(b.parameter("x", (4, 2, 2)), (0, 2, 1)), [4, 4])
    b.output(b.matmul(flat, b.random(4, 4), transpose_a=True), "y")
    check_unchanged(b.graph, "FoldTransposeIntoFlattenedWeights")
