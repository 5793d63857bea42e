"""Forms that OpenCV takes for an activation, against NumPy."""

import pytest

from mo.plugin import ops
from mo.testing import RandomBuilder, check_rewrite, check_unchanged
from tests.back.onnx.graphs import check_consumers

SHAPE = (2, 4, 5, 6)


def graph_of(formula, shape=SHAPE):
    b = RandomBuilder()
    b.output(formula(b, b.parameter("x", shape), b.parameter("y", shape)), "result")
    return b.graph


def log_of_sum(b, x, y):
    return b.apply(ops.Log(), b.apply(ops.Exp(), x) + y)


def gate(b, x):
    return b.apply(ops.Tanh(), b.apply(ops.SoftPlus(), x))


def softmax_parts(b, x, source, peak_axes=(1,), axes=(1,)):
    shifted = x - b.reduce(ops.ReduceMax, source, peak_axes, keep_dims=True)
    powers = b.apply(ops.Exp(), shifted)
    return shifted, powers, b.reduce(ops.ReduceSum, powers, axes, keep_dims=True)


def softmax(b, x, source, numerator=None, **axes):
    _, powers, total = softmax_parts(b, x, source, **axes)
    return b.divide(powers if numerator is None else numerator, total)


def log_softmax(b, x, source, minuend=None, **axes):
    shifted, _, total = softmax_parts(b, x, source, **axes)
    return (shifted if minuend is None else minuend) - b.apply(ops.Log(), total)


def prelu(*slope_shape):
    return lambda b, x, y: b.apply(ops.PRelu(), x, b.random(*slope_shape)) + y


LOOKALIKES = [
    ("MarkFalseSoftplus", lambda b, x, y: log_of_sum(b, x, 2) + y),
    ("MarkFalseSoftplus", lambda b, x, y: log_of_sum(b, x, b.apply(ops.Exp(), y))),
    ("MarkFalseMish", lambda b, x, y: gate(b, x) * y),
    ("MarkFalseSoftmax", lambda b, x, y: softmax(b, x, x, 1) + y),
    ("MarkFalseSoftmax", lambda b, x, y: softmax(b, x, x, y)),
    ("MarkFalseSoftmax", lambda b, x, y: softmax(b, x, y, axes=(3,))),
    ("MarkFalseSoftmax", lambda b, x, y: softmax(b, x, x, axes=(3,)) + y),
    ("MarkFalseSoftmax", lambda b, x, y: softmax(b, x, x, peak_axes=(1, 3), axes=(1, 3)) + y),
    ("MarkFalseLogSoftmax", lambda b, x, y: log_softmax(b, x, x, y)),
    ("MarkFalseLogSoftmax", lambda b, x, y: log_softmax(b, x, x, x) + y),
    ("MarkFalseLogSoftmax", lambda b, x, y: log_softmax(b, x, y, peak_axes=(3,), axes=(3,))),
    ("MarkFalseLogSoftmax", lambda b, x, y: log_softmax(b, x, x, axes=(3,)) + y),
    ("RepeatSlopeOverChannels", prelu(6)),
    ("RepeatSlopeOverChannels", prelu(5, 1)),
]
GENUINE = [
    ("MarkFalseSoftplus", lambda b, x, y: b.apply(ops.Log(), b.apply(ops.Abs(), x) + 2) + y),
    ("MarkFalseMish", lambda b, x, y: gate(b, x) * x + y),
    ("MarkFalseSoftmax", lambda b, x, y: softmax(b, x, x) + y),
    ("MarkFalseLogSoftmax", lambda b, x, y: log_softmax(b, x, x) + y),
    ("RepeatSlopeOverChannels", prelu(4, 1, 1)),
    ("RepeatSlopeOverChannels", prelu(5, 6)),
    ("RepeatSlopeOverChannels", prelu(1)),
]


@pytest.mark.parametrize(("id", "formula"), LOOKALIKES)
def test_lookalike_is_told_apart(id, formula):
    check_rewrite(graph_of(formula), id)
    check_consumers(graph_of(formula))


@pytest.mark.parametrize(("id", "formula"), GENUINE)
def test_what_opencv_reads_rightly_is_left(id, formula):
    check_unchanged(graph_of(formula), id)
    check_consumers(graph_of(formula))


def test_slope_along_the_last_axis_of_a_sequence():
    check_consumers(graph_of(prelu(6), (2, 5, 6)))


@pytest.mark.parametrize("channels", [1, None])
def test_slope_is_left_without_channels_to_repeat_it_over(channels):
    check_unchanged(graph_of(prelu(6), (2, channels, 5, 6)), "RepeatSlopeOverChannels")


def test_squeeze_and_excite_gate():
    def excited(b, x, y):
        means = b.reduce(ops.ReduceMean, y, [2, 3], keep_dims=True)
        return x * b.apply(ops.HSigmoid(), b.convolution(means, b.random(4, 4, 1, 1)))

    check_consumers(graph_of(excited))
