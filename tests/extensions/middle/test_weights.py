import pytest

from mo.testing import check_rewrite, check_unchanged, op_types

FOLDS = ("FoldScaleIntoProducer", "FoldScaleIntoConsumer", "FoldShiftIntoConsumer")
# Every axis has size 4, so that a constant along the wrong one would still fit.
LAYERS = {
    "convolution": lambda b, x: b.convolution(x, b.random(4, 4, 1, 1)),
    "grouped": lambda b, x: b.convolution(x, b.random(4, 2, 1, 1), groups=2),
    "depthwise": lambda b, x: b.convolution(x, b.random(4, 1, 1, 1), groups=4),
    "transposed": lambda b, x: b.convolution_transpose(x, b.random(4, 4, 1, 1)),
    "grouped transposed": lambda b, x: b.convolution_transpose(x, b.random(4, 2, 1, 1), groups=2),
    "matmul": lambda b, x: b.matmul(x, b.random(4, 4)),
    "matmul transposed": lambda b, x: b.matmul(x, b.random(4, 4), transpose_b=True),
}


def channels(b, layer):
    return b.random(4) if "matmul" in layer else b.random(4, 1, 1)


@pytest.fixture
def x(b):
    return b.parameter("x", (4, 4, 4, 4))


@pytest.mark.parametrize("layer", LAYERS)
def test_scales_fold_from_both_sides(b, x, layer):
    b.output(LAYERS[layer](b, x * channels(b, layer)) * channels(b, layer), "y")
    assert len(op_types(check_rewrite(b.graph, *FOLDS))) == 1


@pytest.mark.parametrize("layer", LAYERS)
def test_constants_along_another_axis_stay(b, x, layer):
    b.output(LAYERS[layer](b, x * b.random(4, 1)) * b.random(4, 1), "scaled")
    b.output(LAYERS[layer](b, x + b.random(4, 1)), "shifted")
    check_unchanged(b.graph, *FOLDS)


@pytest.mark.parametrize("layer", ["convolution", "grouped", "depthwise", "matmul", "matmul transposed"])
def test_a_shift_becomes_a_bias(b, x, layer):
    b.output(LAYERS[layer](b, x + channels(b, layer)), "y")
    assert op_types(check_rewrite(b.graph, *FOLDS))[1:] == ["Add"]


@pytest.mark.parametrize("window", [{"padding": "same_upper"}, {"pads_begin": (0, 1)}, {"pads_end": (1, 0)}])
def test_a_shift_stays_in_front_of_padding(b, x, window):
    b.output(b.convolution(x + b.random(4, 1, 1), b.random(2, 4, 3, 3), **window), "y")
    check_unchanged(b.graph, *FOLDS)


def test_a_shift_stays_in_front_of_a_transposed_convolution(b, x):
    b.output(b.convolution_transpose(x + 1.0, b.random(4, 2, 3, 3)), "y")
    check_unchanged(b.graph, *FOLDS)


def test_a_scale_passes_a_shift_that_cannot_fold(b, x):
    b.output(b.convolution(x * b.positive(4, 1, 1) + 1.0, b.random(2, 4, 3, 3), padding="same_upper"), "y")
    assert op_types(check_rewrite(b.graph, "ShiftBeforeScale")) == ["Add", "Convolution"]


def test_a_scale_with_a_zero_does_not_pass_a_shift(b, x):
    scale = b.constant([[[1.0]], [[0.0]], [[2.0]], [[3.0]]])
    b.output(b.convolution(x * scale + 1.0, b.random(2, 4, 3, 3), padding="same_upper"), "y")
    check_unchanged(b.graph, "ShiftBeforeScale")


def test_shared_weights_are_not_changed_for_their_other_reader(b, x):
    weights = b.random(4, 4, 1, 1)
    b.output(b.convolution(b.convolution(x, weights) * b.random(4, 1, 1), weights), "y")
    assert op_types(check_rewrite(b.graph, *FOLDS)) == ["Convolution"] * 2


def test_a_layer_with_a_second_reader_keeps_its_scale(b, x):
    y = b.convolution(x, b.random(4, 4, 1, 1))
    b.output(y, "raw")
    b.output(y * 2.0, "scaled")
    check_unchanged(b.graph, *FOLDS)


def test_a_scale_that_widens_the_result_stays(b, x):
    b.output(b.convolution(x, b.random(1, 4, 1, 1)) * b.random(4, 1, 1), "y")
    check_unchanged(b.graph, *FOLDS)


def test_a_channel_order_folds_through_a_shift(b, x):
    shifted = b.gather(x, [1, 2, 3, 0], 1) + b.random(4, 1, 1)
    b.output(b.convolution(shifted, b.random(2, 4, 3, 3), padding="same_upper"), "y")
    assert op_types(check_rewrite(b.graph, "FoldChannelOrderIntoConvolution")) == ["Add", "Convolution"]


@pytest.mark.parametrize(
    ("order", "axis", "groups"), [([0, 0, 1, 2], 1, 1), ([3, 2, 1, 0], 2, 1), ([3, 2, 1, 0], 1, 2)]
)
def test_other_gathers_stay(b, x, order, axis, groups):
    b.output(b.convolution(b.gather(x, order, axis), b.random(2, 4 // groups, 1, 1), groups=groups), "y")
    check_unchanged(b.graph, "FoldChannelOrderIntoConvolution")


@pytest.mark.parametrize("transposed", [False, True])
def test_a_transpose_folds_into_the_weights_behind_a_flatten(b, transposed):
    flat = b.reshape(b.transpose(b.parameter("x", (None, 2, 3, 4)), (0, 2, 3, 1)), [-1, 24])
    b.output(b.matmul(flat, b.random(24, 24), transpose_b=transposed), "y")
    assert op_types(check_rewrite(b.graph, "FoldTransposeIntoFlattenedWeights")) == ["Reshape", "MatMul"]


@pytest.mark.parametrize(("order", "width"), [((1, 0, 2, 3), 64), ((0, 2, 3, 1), 16)])
def test_a_transpose_stays_unless_each_sample_is_flattened(b, x, order, width):
    b.output(b.matmul(b.reshape(b.transpose(x, order), [-1, width]), b.random(width, 2)), "y")
    check_unchanged(b.graph, "FoldTransposeIntoFlattenedWeights")


CANCELLING = {
    "a large shift": lambda b, x: b.matmul(x + 1000.0, b.random(4, 4) * 0.01),
    "large weights": lambda b, x: b.matmul(x + 100.0, b.random(4, 4) * 20),
    "a large factor behind": lambda b, x: (b.matmul(x + 10.0, b.random(4, 4)) + 1.0) * 100.0,
    "a small divisor behind": lambda b, x: b.matmul(x + 10.0, b.random(4, 4)) / 0.01,
}


@pytest.mark.parametrize("name", CANCELLING)
def test_a_shift_that_would_cancel_behind_the_layer_stays_in_front(b, x, name):
    b.output(CANCELLING[name](b, x), "y")
    check_unchanged(b.graph, "FoldShiftIntoConsumer")


# The graph, and whether the folded weights must stay FP32.
PRECISION = {
    "a shift of an input": (lambda b, x: b.transpose(x, (0, 2, 1, 3)) + 0.5, True),
    "a large shift of an inner value": (lambda b, x: b.relu(x) + 20.0, True),
    "a small shift of an inner value": (lambda b, x: b.relu(x) + 0.5, False),
    "uneven factors": (lambda b, x: x * [1, 1e-3, 1, 1], True),
    "even factors and a zero": (lambda b, x: x * [1e-3, 2e-3, 0, 1e-3], False),
}


@pytest.mark.parametrize("name", PRECISION)
def test_folded_weights_stay_fp32_where_fp16_would_show(b, x, name):
    build, is_precise = PRECISION[name]
    b.output(b.matmul(build(b, x), b.random(4, 4)), "y")
    (layer,) = (node for node in check_rewrite(b.graph, *FOLDS).ordered() if node.op.kind == "MatMul")
    assert layer.inputs[1].op.precise == is_precise


def test_a_nearly_dead_channel_does_not_pass_a_shift(b, x):
    scale = b.constant([[[1.0]], [[1e-7]], [[2.0]], [[3.0]]])
    b.output(b.convolution(x * scale + 1.0, b.random(2, 4, 3, 3), padding="same_upper"), "y")
    check_unchanged(b.graph, "ShiftBeforeScale")


def test_large_shared_weights_are_not_reordered(b, x):
    filters, rows = b.random(1100, 4, 1, 1), b.random(64, 70)
    b.output(b.convolution(b.gather(x, [3, 2, 1, 0], 1), filters), "reversed")
    b.output(b.convolution(x, filters), "plain")
    b.output(b.matmul(b.reshape(b.transpose(x, (0, 2, 3, 1)), (4, 64)), rows), "transposed")
    b.output(b.matmul(b.reshape(x, (4, 64)), rows), "flat")
    check_unchanged(b.graph, "FoldChannelOrderIntoConvolution", "FoldTransposeIntoFlattenedWeights")


def test_an_inputs_scale_stays_out_of_weights_that_will_be_compressed(b, x):
    b.output(b.matmul(x * b.random(4), b.random(4, 4)), "y")
    check_unchanged(b.graph, "FoldScaleIntoConsumer", compress_weights="int8")
