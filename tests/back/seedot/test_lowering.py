"""The back passes and the writer, judged by the interpreter against each op's floating-point evaluation."""

import numpy as np
import pytest

from mo import ops
from mo.back.seedot import tree
from mo.errors import UnsupportedError
from mo.graph.graph import Port
from mo.graph.samples import sample_inputs
from mo.graph.text import format_graph
from mo.testing import evaluate_graph
from tests.back.seedot.programs import run_seedot
from tests.ops.drawing import Draw
from tests.support import assert_close, written

IMAGE = (2, 3, 7, 6)


def checked(b, results, feed=None, tolerance=1e-4, **options):
    """The steps of the program, whose numbers must be right."""
    for position, port in enumerate([results] if isinstance(results, Port) else results):
        b.output(port, f"y{position}")
    feed, text = feed or sample_inputs(b.graph, 2), format_graph(b.graph)
    want = evaluate_graph(b.graph, feed)
    try:
        got, steps = run_seedot(b.graph, feed, **options)
        assert_close(got, want, tolerance)
    except Exception as error:
        error.add_note(text)
        raise
    return steps


def image(d, count, channels=None):
    return d.data([d.int(1, 2), channels or d.int(1, 3), *d.ints(7, 9, count)])


def convolution(d):
    count, groups = d.int(1, 3), d.pick(1, 1, 2, 3)
    (kernel, window), depth = d.window(count), d.int(1, 2)
    weights = d.random(groups * d.int(1, 2), depth, *kernel)
    return d.convolution(image(d, count, groups * depth), weights, groups=groups, **window)


def convolution_transpose(d):
    count, groups = d.pick(1, 2, 2, 3), d.pick(1, 1, 2)
    (kernel, window), depth = d.window(count, same=False), groups * d.int(1, 2)
    window["output_padding"] = [d.int(0, stride - 1) for stride in window["strides"]]
    return d.convolution_transpose(
        image(d, count, depth), d.random(depth, d.int(1, 2), *kernel), groups=groups, **window
    )


def max_pool(d):
    kernel, window = d.window(count := d.pick(1, 2, 2, 3))
    x = image(d, count) - 2
    return d.max_pool(d.pick(x, d.relu(x), d.clamp(x, 0, 1)), kernel, ceil=d.coin(), **window)


def avg_pool(d):
    kernel, window = d.window(count := d.pick(1, 2, 2, 3))
    return d.avg_pool(image(d, count), kernel, ceil=d.coin(), count_padding=d.coin(), **window)


def activation(d):
    x = d.data([*d.shape(0, 4), 16])
    kinds = [ops.Relu(), ops.Sigmoid(), ops.Tanh(), ops.HSigmoid(), ops.HSwish(), ops.Swish(beta=1.5), ops.Abs()]
    kinds += [
        ops.Gelu(approximate=True),
        ops.Negative(),
        ops.Clamp(low=-1.0, high=2.5),
        ops.Clamp(low=-np.inf, high=1.0),
    ]
    return [*(d.apply(kind, d.pick(x, x * x)) for kind in kinds), d.power(x, 3), x / 7]


def binary(d):
    x = d.data(shape := d.shape(0, 5))
    kinds = (ops.Add, ops.Subtract, ops.Multiply, ops.Maximum, ops.Minimum, ops.PRelu, ops.SquaredDifference)
    return [d.apply(kind(), x, d.operand(d.values(d.broadcastable(shape)))) for kind in kinds]


def product(d):
    rows, depth, columns = d.ints(1, 4, 3)
    flags = {"transpose_a": d.coin(), "transpose_b": d.coin()}
    left, right = (
        [rows, depth][:: -1 if flags["transpose_a"] else 1],
        [depth, columns][:: -1 if flags["transpose_b"] else 1],
    )
    if d.coin():
        return d.matmul(d.data([*d.shape(0, 2), *left]), d.random(*d.pick(right, [1, *right], [depth])), **flags)
    return d.matmul(d.random(*left), d.data(d.pick([*d.shape(0, 2), *right], [depth])), **flags)


def reduction(d):
    x = d.data(d.shape(1, 5))
    kinds = (ops.ReduceSum, ops.ReduceMean, ops.ReduceMax, ops.ReduceMin)
    found = d.apply(ops.ArgMax(axis=d.int(0, x.rank - 1), largest=d.coin()), x)
    return [*(d.reduce(kind, x, d.axes(x.rank), keep_dims=d.coin()) for kind in kinds), found]


def movement(d):
    x = d.data(d.ints(3, 6, d.int(1, 5)))
    axis, pads = d.int(0, x.rank - 1), [d.ints(0, 2, x.rank) for _ in range(2)]
    return [
        d.transpose(x, d.rng.permutation(x.rank).tolist()),
        *d.split(x, axis, [1, -1, 1]),
        d.concat([x, -x, x], axis),
        d.pad(x, *pads, d.pick(0, 1.5), d.pick("constant", "constant", "edge", "reflect", "symmetric")),
        d.slice(x, [axis], [1], [ops.END], [d.pick(1, 2, 3)]),
        d.reverse(x, d.axes(x.rank)),
        d.gather(x, d.pick(-1, [2, 0, 0, 1]), axis),
        d.tile(x, d.ints(1, 2, x.rank)),
        d.broadcast(d.slice(x, [axis], [0], [1]), x.shape),
    ]


def resizing(d):
    x, mode = d.data([1, 4, 4, 6]), d.pick("nearest", "linear", "cubic")
    op = ops.Interpolate(axes=(2, 3), mode=mode, coordinates=d.pick("half_pixel", "asymmetric", "align_corners"))
    blocks = [d.apply(kind(block=2, blocks_first=d.coin()), x) for kind in (ops.DepthToSpace, ops.SpaceToDepth)]
    return [d.apply(op, x, d.pick([8, 12], [3, 7], [5, 100])), *blocks]


FAMILIES = [
    convolution,
    convolution_transpose,
    max_pool,
    avg_pool,
    activation,
    binary,
    product,
    reduction,
    movement,
    resizing,
]


@pytest.mark.parametrize("family", FAMILIES)
def test_random_attributes(family, rounds):
    for seed in range(12 * rounds):
        d = Draw([seed, *family.__name__.encode()], dynamic=False)
        checked(d, family(d), d.feed)


def test_a_cnn_changes_its_layout_once_and_flattens_for_free(b):
    x = b.convolution(b.parameter("x", IMAGE), b.random(4, 3, 3, 3), pads_end=(1, 1))
    x = b.max_pool(b.relu(b.add_bias(x, b.random(4))), (2, 2), strides=(2, 2), ceil=True)
    steps = checked(b, b.matmul(b.reshape(x, [2, -1]), b.random(5, 36), transpose_b=True))
    assert steps == ["Transpose", "CONV", "ADD", "MaxPool", "RELU", "Reshape", "MUL"]


def test_a_relu_with_a_second_reader_stays_in_front_and_apart(b):
    positive = b.relu(b.convolution(b.parameter("x", IMAGE), b.random(4, 3, 1, 1)))
    steps = checked(b, b.max_pool(positive, (3, 3), pads_begin=(1, 1), pads_end=(1, 1)) + positive)
    assert steps[2:5] == ["RELU", "Reshape", "MaxPool"]


@pytest.mark.parametrize(("low", "repeats_edge"), [(0, False), (-1, True)])
def test_zeros_pad_a_max_pool_only_over_values_that_are_not_negative(b, low, repeats_edge):
    steps = checked(b, b.max_pool(b.clamp(b.parameter("x", IMAGE) - 2, low, 6), (2, 2), pads_end=(1, 1)))
    assert ("Concat2T" in steps) == repeats_edge


@pytest.mark.parametrize("count_padding", [False, True])
def test_an_average_is_corrected_only_if_it_leaves_its_padding_out(b, count_padding):
    pooled = b.avg_pool(b.parameter("x", IMAGE), (2, 2), pads_end=(1, 1), count_padding=count_padding)
    assert ("ElemWiseMul" in checked(b, pooled)) != count_padding


@pytest.mark.parametrize(("axes", "steps"), [((1, 2), ["AvgPool"]), ((2, 3), ["Reshape", "Reduce"])])
def test_only_a_mean_over_the_last_axes_is_a_reduce(b, axes, steps):
    assert checked(b, b.reduce(ops.ReduceMean, b.parameter("x", IMAGE), axes)) == steps


@pytest.mark.parametrize(("factor", "products"), [(1 / 255, 2), (1 / 256, 1), (0.3, 1)])
def test_a_small_factor_keeps_its_digits(b, factor, products):
    steps = checked(b, b.parameter("x", [3]) * factor, [np.float32([255, 17, 90])], 5e-4, seedot_scale=12)
    assert steps == ["ElemWiseMul"] * products


def test_an_input_scale_is_not_folded_into_the_weights(b):
    y = b.convolution(b.parameter("x", IMAGE) / 255, b.random(4, 3, 3, 3) * 0.1)
    checked(b, y, [b.rng.uniform(0, 255, IMAGE).astype(np.float32)], 2e-3, seedot_scale=12)


def test_outputs_that_are_inputs_operands_constants_or_repeats(b):
    x = b.parameter("x", [2, 3])
    square = x * x
    checked(b, [x, square, square + 1, b.reshape(square, [6]), -x, b.random(2)] * 2)


@pytest.mark.parametrize(("bits", "routines"), [(64, {"Concat25T", "Concat6T"}), (32, {"Concat2T"})])
def test_long_joins_use_the_routines_of_the_library(b, bits, routines):
    x = b.parameter("x", (1, 2, 2, 1))
    steps = checked(b, b.concat([x + at for at in range(30)], 3), None, 1e-3, seedot_scale=10, seedot_bits=bits)
    assert {step for step in steps if step.startswith("Concat")} == routines


def test_quantized_weights_and_integer_inputs(b):
    x = b.apply(ops.Dequantize(), b.parameter("x", IMAGE, np.uint8), np.float32(0.02), np.uint8(100))
    weights = b.apply(
        ops.Dequantize(), b.rng.integers(-9, 9, (4, 3, 2, 2), np.int8), b.positive(4, 1, 1, 1), np.int8(1)
    )
    checked(b, b.convolution(x, weights), [b.rng.integers(0, 256, IMAGE, np.uint8)])


def test_a_softmax_goes_only_under_an_arg_max_of_its_axis(b):
    x = b.parameter("x", (3, 5))
    assert checked(b, b.apply(ops.ArgMax(axis=1), b.softmax(x, 1))) == ["ArgMax"]


CUT_OFF_EARLY = [1, 2, 7, 14, 15, 21, 22, 23, 27, 28, 29, 30, 31]


@pytest.mark.parametrize("scale", [scale for scale in range(1, 32) if scale not in CUT_OFF_EARLY])
@pytest.mark.parametrize(
    ("op", "formula", "units"), [(ops.Sigmoid(), lambda x: (1 + np.tanh(x / 2)) / 2, 4), (ops.Tanh(), np.tanh, 8)]
)
def test_a_sigmoid_is_right_for_values_of_any_size(b, scale, op, formula, units):
    sizes = np.append(np.arange(200) / 8, 2.0 ** np.arange(5, min(30, 61 - 2 * scale)))
    x = np.append(sizes, -sizes)
    b.output(b.apply(op, b.parameter("x", x.shape, np.float64)), "y")
    (got,), _ = run_seedot(b.graph, [x], seedot_scale=scale)
    assert np.abs(got - formula(x)).max() <= units / 2**scale


@pytest.mark.parametrize("scale", CUT_OFF_EARLY)
@pytest.mark.parametrize("op", [ops.Sigmoid(), ops.Tanh(), ops.Swish(), ops.Gelu(approximate=True)])
def test_a_sigmoid_is_refused_at_a_scale_that_cuts_it_off(b, scale, op):
    x = b.parameter("x", [3])
    b.scope = "culprit"
    b.output(b.apply(op, x), "y")
    with pytest.raises(UnsupportedError, match=r"culprit.*--seedot_scale"):
        written(b.graph, "seedot", seedot_scale=scale)


@pytest.mark.parametrize(("bits", "relus"), [(41, 0), (64, 2)])
def test_a_sigmoid_is_clamped_only_if_the_ring_has_room_for_harmful_values(b, bits, relus):
    steps = checked(b, b.apply(ops.Sigmoid(), b.parameter("x", [9])), seedot_scale=18, seedot_bits=bits)
    assert steps.count("RELU") == relus


@pytest.mark.parametrize("kind", ["convolution", "convolution_transpose"])
def test_a_3d_convolution_is_a_2d_one_for_each_layer_of_its_filters(b, kind):
    window = {"strides": (2, 1, 2), "pads_begin": (1, 0, 1), "pads_end": (0, 1, 1), "groups": 2}
    steps = checked(b, getattr(b, kind)(b.parameter("x", (2, 4, 5, 4, 4)), b.random(4, 2, 3, 2, 2), **window))
    assert steps.count("CONV") == 3
    program = tree.loads(written(b.graph, "seedot")["astOutput.pkl"], "test")
    assert not any("FD" in (step.value.fields.get("options") or ()) for step in program)


REFUSED = {
    "Softmax": lambda b, x: b.apply(ops.ArgMax(axis=0), b.softmax(x, 1)),
    "Sqrt": lambda b, x: b.sqrt(x),
    "Divide": lambda b, x: 1 / x,
    "Power": lambda b, x: b.power(x, 2.5),
    "no attention": lambda b, x: b.matmul(x, x, transpose_b=True),
    "constant filters": lambda b, x: b.convolution(x, x),
    "cannot cast": lambda b, x: b.convert(b.convert(x, np.int32), np.float32),
    "result of ArgMax": lambda b, x: b.concat([found := b.apply(ops.ArgMax(axis=3), x), found], 3),
    "FakeQuantize": lambda b, x: b.elementwise(ops.FakeQuantize(levels=4), x, 0, 1, 0, 1),
    "only padding": lambda b, x: b.max_pool(x, (2, 2), pads_begin=(2, 2)),
    "Maximum": lambda b, x: b.maximum(b.parameter("whole", [3], np.int32), 1),
    "ReduceMax": lambda b, x: b.reduce(ops.ReduceMax, b.parameter("whole", [3], np.int32)),
    "Gather": lambda b, x: b.gather(x, [[0], [2]], 1, batch_dims=1),
    "one constant matrix": lambda b, x: b.matmul(x, b.random(2, 3, 6, 2)),
    "fixed shapes": lambda b, x: b.apply(ops.NonZero(), x),
    "has no If": lambda b, x: b.if_(
        b.elementwise(ops.Less(), b.reduce(ops.ReduceSum, x), 0), lambda: [x], lambda: [-x]
    )[0],
    "rank 6": lambda b, x: b.unsqueeze(x, [0, 1]) + b.random(2, 2, 1, 1, 1, 1),
    "has room below": lambda b, x: x + 1e12,
    "holds nan": lambda b, x: x * np.nan,
}


@pytest.mark.parametrize("words", REFUSED)
def test_refusals_name_the_node(b, words):
    x = b.parameter("x", IMAGE)
    b.scope = "culprit"
    b.output(REFUSED[words](b, x), "y")
    with pytest.raises(UnsupportedError, match=words) as caught:
        written(b.graph, "seedot")
    assert "culprit" in str(caught.value)
