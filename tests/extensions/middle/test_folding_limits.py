"""Each limit on folding scales and shifts, from both sides."""

import numpy as np
import pytest

from mo import ops
from mo.testing import check_rewrite, check_unchanged, op_types

HALF = np.float16


def image(b, dtype=np.float32):
    return b.parameter("x", (2, 4, 3, 3), dtype)


def layer(b, x, weights=None):
    return b.convolution(x, b.constant(np.full((2, 4, 1, 1), 0.5) if weights is None else weights, x.dtype))


def per_channel(*values):
    return np.reshape(values, (-1, 1, 1))


def floor(b, x):
    return b.apply(ops.Floor(), x)


def quantized_by(b, scale):
    return b.apply(ops.Quantize(), b.constant(np.float32(7)), scale, b.constant(0, np.int8))


def twice_read(b, x):
    b.output(x, "other")
    return x


def shared_weights(b, rows):
    weights, x = b.random(rows, 512), b.parameter("x", (1, rows))
    b.output(b.matmul(-x, weights), "other")
    return b.matmul(x, weights) * 2


def permuted(b):
    return b.gather(image(b), [1, 2, 3, 0], 1)


def flattened(b):
    return b.reshape(b.transpose(image(b), (0, 2, 3, 1)), [2, 36])


# For each pass, graphs that it rewrites.
FOLDED = {
    "FoldScaleIntoProducer": {
        "halves": lambda b: layer(b, image(b, HALF)) * 32,
        "small shared weights": lambda b: shared_weights(b, 8),
        "a large scale": lambda b: layer(b, image(b)) * 2.0**39,
    },
    "FoldScaleIntoConsumer": {
        "two layers": lambda b: layer(b, x := image(b) * 2) + layer(b, x, np.ones((2, 4, 1, 1))),
    },
    "FoldShiftIntoConsumer": {
        "the largest shift": lambda b: layer(b, image(b) + 256, np.full((2, 4, 1, 1), 0.25)),
        "a window of one cell": lambda b: b.convolution(image(b) + 1, b.random(2, 4, 1, 1), padding="same_upper"),
        "a gain that shrinks": lambda b: layer(b, image(b) + 100) / 8,
    },
    "MergeShifts": {
        "a large shift behind a layer": lambda b: layer(b, image(b)) + 100 + 1,
        "the largest term": lambda b: image(b) + 64 + 1,
    },
    "DivideToMultiply": {"a cast to floats": lambda b: b.convert(image(b) / 4, np.float64)},
    "MinMaxToClamp": {"equal bounds": lambda b: b.minimum(b.maximum(image(b), np.ones((1, 1, 1, 1))), 1)},
}
# For each pass, graphs that it must leave.
KEPT = {
    "FoldScaleIntoProducer": {
        "integers": lambda b: b.matmul(b.parameter("x", (2, 2), np.int32), [[1, 2], [3, 4]]) * 2,
        "a stack of matrices": lambda b: b.matmul(image(b), b.random(4, 3, 3)) * 2,
        "large shared weights": lambda b: shared_weights(b, 9),
        "a huge scale": lambda b: layer(b, image(b)) * 2.0**40,
        "a tiny scale": lambda b: layer(b, image(b)) * 2.0**-40,
        "a large scale of halves": lambda b: layer(b, image(b, HALF)) * 64,
        "NaN": lambda b: layer(b, image(b)) * per_channel(1, np.nan),
        "rounding": lambda b: floor(b, layer(b, image(b)) * 3),
    },
    "FoldScaleIntoConsumer": {
        "a huge scale": lambda b: layer(b, image(b) * 1e30),
        "another reader": lambda b: layer(b, twice_read(b, image(b) * 2)),
        "a layer with computed weights": lambda b: (
            layer(b, x := image(b) * 2) + b.convolution(x, b.parameter("w", (2, 4, 1, 1)))
        ),
    },
    "FoldShiftIntoConsumer": {
        "a large shift": lambda b: layer(b, image(b) + 257, np.full((2, 4, 1, 1), 0.125)),
        "large weights": lambda b: layer(b, image(b) + 1, np.full((2, 4, 1, 1), 65)),
        "a gain behind": lambda b: (layer(b, image(b) + 100) + 1) * 8,
        "a divisor behind": lambda b: layer(b, image(b) + 100) / 0.125,
        "halves": lambda b: layer(b, image(b, HALF) + 1),
        "a window of two rows": lambda b: b.convolution(image(b) + 1, b.random(2, 4, 2, 1), padding="same_upper"),
    },
    "ShiftBeforeScale": {
        "halves": lambda b: layer(b, image(b, HALF) * 2 + 1),
        "a huge scale": lambda b: layer(b, image(b) * per_channel(1, 1, 1, 1e30) + 1),
        "a nearly dead channel": lambda b: layer(b, image(b) * per_channel(1, 1, 1, 1 / 65) + 1),
        "a scale for each column": lambda b: layer(b, image(b) * b.positive(3) + 1),
        "a shift of higher rank": lambda b: layer(
            b, b.parameter("x", (4, 4, 3)) * b.positive(4, 1) + b.random(1, 4, 1, 1)
        ),
    },
    "FoldChannelOrderIntoConvolution": {
        "another reader": lambda b: layer(b, twice_read(b, permuted(b))),
        "a shift that widens": lambda b: layer(
            b, b.gather(b.parameter("x", (2, 4, 1, 1)), [1, 2, 3, 0], 1) + b.random(3)
        ),
        "fewer channels": lambda b: layer(b, b.gather(b.parameter("x", (2, 5, 3, 3)), [1, 2, 3, 0], 1)),
    },
    "FoldTransposeIntoFlattenedWeights": {
        "another reader": lambda b: b.matmul(twice_read(b, flattened(b)), b.random(36, 2)),
        "a vector": lambda b: b.matmul(flattened(b), b.random(36)),
    },
    "MergeScales": {
        "a huge first scale": lambda b: image(b) * 1e20 * 1e-10,
        "a huge second scale": lambda b: image(b) * 1e-10 * 1e20,
        "a huge product": lambda b: image(b) * 1e10 * 1e10,
        "rounding": lambda b: floor(b, image(b) * 3 * 7),
    },
    "MergeShifts": {
        "a large term": lambda b: image(b) + 65 + 1,
        "a huge second shift": lambda b: image(b) + 1 + 1e6,
        "halves": lambda b: image(b, HALF) + 1 + 2,
        "shifts along two axes": lambda b: image(b) + b.random(3) + b.random(3, 1),
        "rounding": lambda b: floor(b, image(b) + 0.1 + 0.2),
    },
    "ScaleBeforeShift": {
        "a huge shift": lambda b: (layer(b, image(b)) + 1e6) * 2,
        "a huge scale": lambda b: (layer(b, image(b)) + 1) * 1e30,
        "constants along two axes": lambda b: (layer(b, image(b)) + b.random(3)) * b.random(3, 1),
        "a large term": lambda b: (image(b) * 2 + 40) * 2,
        "rounding": lambda b: floor(b, (image(b) * 2 + 1) * 3),
    },
    "DivideToMultiply": {
        "a huge divisor": lambda b: image(b) / per_channel(1, 1, 1, 1e30),
        "rounding three steps later": lambda b: floor(b, (image(b) / 3 + 1) * 2 - 1),
        "rounding behind one of two readers": lambda b: floor(b, twice_read(b, image(b) / 3) + 1),
        "the scale of a quantizer": lambda b: quantized_by(b, b.parameter("x", ()) / 3),
    },
    "MinMaxToClamp": {"integers": lambda b: b.minimum(b.maximum(image(b, np.int32), 0), 1)},
}


def listed(table):
    return [
        pytest.param(rule, build, id=f"{rule}: {name}")
        for rule, cases in table.items()
        for name, build in cases.items()
    ]


@pytest.mark.parametrize(("rule", "build"), listed(FOLDED))
def test_within_the_limit(b, rule, build):
    b.output(result := build(b), "y")
    check_rewrite(b.graph, rule, tolerance=2e-3 if result.dtype == HALF else 1e-5)


@pytest.mark.parametrize(("rule", "build"), listed(KEPT))
def test_beyond_the_limit(b, rule, build):
    b.output(build(b), "y")
    check_unchanged(b.graph, rule)


@pytest.mark.parametrize(
    ("rule", "build", "is_precise"),
    [
        ("FoldScaleIntoConsumer", lambda b: image(b) * per_channel(1, 0, 1, 1 / 64), False),
        ("FoldScaleIntoConsumer", lambda b: image(b) * per_channel(1, 1, 1, 1 / 65), True),
        ("FoldShiftIntoConsumer", lambda b: b.relu(image(b)) + 4, False),
        ("FoldShiftIntoConsumer", lambda b: b.relu(image(b)) + 4.5, True),
        ("FoldShiftIntoConsumer", lambda b: b.transpose(image(b), (0, 1, 3, 2)) + 1, True),
    ],
)
def test_weights_that_fp16_would_harm_are_marked(b, rule, build, is_precise):
    b.output(layer(b, build(b)), "y")
    (node,) = (node for node in check_rewrite(b.graph, rule).ordered() if isinstance(node.op, ops.Convolution))
    assert node.inputs[1].op.precise == is_precise


@pytest.mark.parametrize(("mean", "kinds"), [(60, ["Multiply", "Add"]), (70, ["Subtract", "Multiply", "Add"])])
def test_a_large_mean_is_taken_away_before_the_scale(b, mean, kinds):
    statistics = (b.constant(np.full(4, value), np.float32) for value in (1, 0.5, mean, 0.9))
    b.output(b.apply(ops.BatchNorm(epsilon=0.1), image(b), *statistics), "y")
    assert op_types(check_rewrite(b.graph, "BatchNormToMulAdd")) == kinds
