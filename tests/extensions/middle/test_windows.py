import numpy as np
import pytest

from mo import ops
from mo.testing import check_rewrite, check_unchanged, evaluate_graph, op_types
from tests.support import assert_close, run_graph


@pytest.fixture
def x(b):
    return b.parameter("x", (1, 2, 8, 8))


def test_zero_padding_joins_the_convolution_s_own(b, x):
    padded = b.pad(x, [0, 0, 1, 0], [0, 0, 2, 3])
    b.output(b.convolution(padded, b.random(3, 2, 3, 3), strides=(2, 1), pads_begin=(1, 1)), "y")
    assert op_types(check_rewrite(b.graph, "FoldPadIntoConvolution")) == ["Convolution"]


def test_zero_padding_joins_a_one_dimensional_convolution(b):
    padded = b.pad(b.parameter("x", (1, 2, 8)), [0, 0, 2], [0, 0, 0])
    b.output(b.convolution(b.unsqueeze(padded, [2]), b.random(3, 2, 1, 3)), "y")
    assert op_types(check_rewrite(b.graph, "FoldPadIntoConvolution")) == ["Unsqueeze", "Convolution"]


@pytest.mark.parametrize(
    ("pads", "more", "window"),
    [
        ([0, 0, 1, 1], {"fill": 1.0}, {}),
        ([0, 0, 1, 1], {"mode": "reflect"}, {}),
        ([1, 0, 1, 1], {}, {}),
        ([0, 0, 1, 1], {}, {"padding": "same_upper"}),
    ],
)
def test_other_padding_stays(b, x, pads, more, window):
    b.output(b.convolution(b.pad(x, pads, pads, **more), b.random(3, 2, 3, 3), **window), "y")
    check_unchanged(b.graph, "FoldPadIntoConvolution")


def test_padding_joins_a_max_pool_behind_a_relu(b, x):
    b.output(b.max_pool(b.pad(b.relu(x), [0, 0, 1, 1], [0, 0, 1, 1]), (3, 3), strides=(2, 2)), "y")
    assert op_types(check_rewrite(b.graph, "FoldPadIntoMaxPool")) == ["Relu", "MaxPool"]


def test_padding_that_could_win_the_maximum_stays(b, x):
    b.output(b.max_pool(b.pad(x, [0, 0, 1, 1], [0, 0, 1, 1]), (3, 3)), "negative")
    b.output(b.max_pool(b.pad(b.relu(x), [0, 0, 2, 2], [0, 0, 0, 0]), (2, 2)), "only padding")
    check_unchanged(b.graph, "FoldPadIntoMaxPool")


def spread_convolution(b, x, last_block=(1, 1, 2, 3), **window):
    spread = b.apply(ops.SpaceToBatch(block=(1, 1, 2, 3)), x, [0, 0, 2, 3], [0, 0, 2, 4])
    convolved = b.convolution(spread, b.random(3, 2, 3, 3), **window)
    return b.apply(ops.BatchToSpace(block=last_block), convolved, [0, 0, 0, 0], [0, 0, 0, 1])


def test_space_to_batch_around_a_convolution_is_dilation(b, x):
    b.output(spread_convolution(b, x), "y")
    assert op_types(check_rewrite(b.graph, "DilateConvolution")) == ["Convolution"]


@pytest.mark.parametrize("change", [{"last_block": (1, 1, 3, 2)}, {"strides": (2, 1)}, {"pads_begin": (1, 0)}])
def test_space_to_batch_around_anything_else_stays(b, x, change):
    b.output(spread_convolution(b, x, **change), "y")
    check_unchanged(b.graph, "DilateConvolution")


def test_padding_joins_a_max_pool_behind_a_clamp_at_zero(b, x):
    b.output(b.max_pool(b.pad(b.clamp(x, 0, 6), [0, 0, 1, 0], [0, 0, 0, 1]), (2, 2)), "y")
    assert op_types(check_rewrite(b.graph, "FoldPadIntoMaxPool")) == ["Clamp", "MaxPool"]


@pytest.mark.parametrize(
    ("low", "fill", "window"),
    [(-0.5, 0, {}), (0, 1, {}), (0, 0, {"dilations": (2, 1)}), (0, 0, {"pads_end": (0, 1)})],
    ids=["a clamp that lets negatives through", "ones", "dilation", "pads of its own"],
)
def test_padding_before_other_max_pools_stays(b, x, low, fill, window):
    b.output(b.max_pool(b.pad(b.clamp(x, low, 6), [0, 0, 1, 1], [0, 0, 1, 1], fill), (2, 2), **window), "y")
    check_unchanged(b.graph, "FoldPadIntoMaxPool")


@pytest.mark.parametrize("after", [1, 2])
def test_a_pool_that_rounds_up_keeps_its_last_window(b, x, after):
    b.output(b.max_pool(b.pad(b.relu(x), [0] * 4, [0, 0, after, after]), (3, 3), strides=(4, 4), ceil=True), "y")
    feed = [b.rng.normal(size=x.shape).astype(np.float32)]
    want = evaluate_graph(b.graph, feed)
    assert_close(run_graph(b.graph, feed, target="onnx"), want)


@pytest.mark.parametrize(("before", "after"), [([0, 1, 0, 0], [0] * 4), ([0] * 4, [0, 1, 0, 0])])
def test_padded_channels_stay(b, x, before, after):
    b.output(b.convolution(b.pad(x, before, after), b.random(3, 3, 3, 3)), "y")
    check_unchanged(b.graph, "FoldPadIntoConvolution")


def test_crops_beyond_the_pads_are_no_dilation(b, x):
    block = (1, 1, 2, 2)
    convolved = b.convolution(b.apply(ops.SpaceToBatch(block=block), x, [0] * 4, [0] * 4), b.random(3, 2, 2, 2))
    b.output(b.apply(ops.BatchToSpace(block=block), convolved, [0] * 4, [0, 0, 1, 0]), "y")
    check_unchanged(b.graph, "DilateConvolution")


def spread_along_one_axis(b, added, removed):
    spread = b.apply(ops.SpaceToBatch(block=(1, 1, 3)), b.parameter("x", (1, 1, 8)), [0, 0, 3], [0, 0, 4])
    convolved = b.squeeze(b.convolution(b.unsqueeze(spread, [added]), b.random(1, 1, 1, 2)), [removed])
    b.output(b.apply(ops.BatchToSpace(block=(1, 1, 3)), convolved, [0] * 3, [0, 0, 1]), "y")
    return b.graph


def test_dilation_of_a_one_dimensional_convolution(b):
    kinds = op_types(check_rewrite(spread_along_one_axis(b, 2, 2), "DilateConvolution"))
    assert kinds == ["Unsqueeze", "Convolution", "Squeeze"]


@pytest.mark.parametrize(("added", "removed"), [(2, 1), (1, 1)])
def test_an_added_axis_must_be_spatial_and_be_removed_again(b, added, removed):
    check_unchanged(spread_along_one_axis(b, added, removed), "DilateConvolution")
