import pytest

from mo import ops
from mo.testing import check_rewrite, check_unchanged, op_types

PASSES = ("FuseMVN", "FuseDistributedMVN", "FuseNormalizeL2")


def mean(b, x, axis=-1, keep_dims=True):
    return b.reduce(ops.ReduceMean, x, [axis], keep_dims=keep_dims)


def centred(b, x):
    return x - mean(b, x)


def variance(b, x, **how):
    return mean(b, b.power(x, 2), **how)


def squares(b, x, keep_dims=True):
    return b.reduce(ops.ReduceSum, x * x, [1], keep_dims=keep_dims)


def distributed(b, x, combine, *, negated=False, join=None):
    average = mean(b, x)
    factor = b.power(mean(b, b.apply(ops.SquaredDifference(), x, average)) + 0.1, -0.5) * b.random(4)
    return (join or b.add)(x * factor, combine(b.random(4), (-average if negated else average) * factor))


FUSED = {
    "epsilon under the root": (lambda b, x: (c := centred(b, x)) / b.sqrt(variance(b, c) + 0.1), ["MVN"]),
    "epsilon behind the root": (lambda b, x: (c := centred(b, x)) / (b.sqrt(mean(b, c * c)) + 0.1), ["MVN"]),
    "times the inverse": (lambda b, x: (c := centred(b, x)) * (1 / b.sqrt(0.1 + variance(b, c))), ["MVN"]),
    "as TensorFlow has it": (lambda b, x: distributed(b, x, b.subtract), ["MVN", "Multiply", "Add"]),
    "length plus epsilon": (lambda b, x: x / b.sqrt(squares(b, x) + 0.1), ["NormalizeL2"]),
    "a floor under the sum": (lambda b, x: x * b.power(b.maximum(squares(b, x), 3), -0.5), ["NormalizeL2"]),
    "a floor under the root": (lambda b, x: x / b.maximum(b.sqrt(squares(b, x)), 2), ["NormalizeL2"]),
    "a root as a power": (lambda b, x: x / b.power(squares(b, x) + 0.1, 0.5), ["NormalizeL2"]),
    "an inverse as a power": (lambda b, x: x * b.power(b.sqrt(squares(b, x) + 0.1), -1), ["NormalizeL2"]),
    "a length of absolute values": (
        lambda b, x: x / b.sqrt(squares(b, b.apply(ops.Abs(), x)) + 0.1),
        ["NormalizeL2"],
    ),
    "a length that is spread out first": (
        lambda b, x: x / b.broadcast(b.sqrt(squares(b, x) + 0.1), b.shape_of(x)),
        ["NormalizeL2"],
    ),
    "a gain in the inverse": (
        lambda b, x: (c := centred(b, x)) * (b.random(4) * b.power(variance(b, c) + 0.1, -0.5)),
        ["MVN", "Multiply"],
    ),
    "a negated mean": (lambda b, x: distributed(b, x, b.add, negated=True), ["MVN", "Multiply", "Add"]),
    "an offset that is taken away": (
        lambda b, x: distributed(b, x, b.add, join=b.subtract),
        ["MVN", "Multiply", "Subtract"],
    ),
    "no offset": (lambda b, x: distributed(b, x, lambda _, term: term, join=b.subtract), ["MVN", "Multiply"]),
}
KEPT = {
    "variance over another axis": lambda b, x: (c := centred(b, x)) / b.sqrt(variance(b, c, axis=1) + 0.1),
    "a dropped axis": lambda b, x: (c := centred(b, x)) / b.sqrt(variance(b, c, keep_dims=False) + 0.1),
    "variance about zero": lambda b, x: centred(b, x) / b.sqrt(variance(b, x) + 0.1),
    "the mean of another tensor": lambda b, x: (c := x - mean(b, x * 2)) / b.sqrt(variance(b, c) + 0.1),
    "a floor under the variance": lambda b, x: (c := centred(b, x)) / b.sqrt(b.maximum(variance(b, c), 0.1)),
    "the mean is added": lambda b, x: distributed(b, x, b.add),
    "epsilon behind the length": lambda b, x: x / (b.sqrt(squares(b, x)) + 0.1),
    "an epsilon whose square vanishes": lambda b, x: x / b.maximum(b.sqrt(squares(b, x)), 1e-30),
    "a length without its axis": lambda b, x: x / b.sqrt(squares(b, x, keep_dims=False) + 0.1),
    "the length of another tensor": lambda b, x: x / b.sqrt(squares(b, x + 1) + 0.1),
    "the length over x": lambda b, x: b.sqrt(squares(b, x) + 0.1) / x,
    "a negative epsilon": lambda b, x: x / b.sqrt(squares(b, x) + -0.1),
    "no epsilon": lambda b, x: x / b.sqrt(squares(b, x)),
    "cubes": lambda b, x: x / b.sqrt(b.reduce(ops.ReduceSum, b.power(x, 3), [1], keep_dims=True) + 0.1),
    "products with another tensor": lambda b, x: x / b.sqrt(b.reduce(ops.ReduceSum, x * -x, [1], keep_dims=True) + 9),
    "a mean of squares": lambda b, x: x / b.sqrt(variance(b, x) + 0.1),
    "twice the inverse": lambda b, x: x * (2 / b.sqrt(squares(b, x) + 0.1)),
    "a length that is spread out further": lambda b, x: x / b.broadcast(b.sqrt(squares(b, x) + 0.1), [2, 4, 4, 4]),
    "squares of a sum": lambda b, x: centred(b, x) / b.sqrt(variance(b, x + mean(b, x)) + 0.1),
    "the length of doubles": lambda b, x: (wide := b.convert(x, "d")) / b.sqrt(squares(b, wide) + 0.1),
    "the deviation of doubles": lambda b, x: (c := centred(b, b.convert(x, "d"))) / b.sqrt(variance(b, c) + 0.1),
}


@pytest.mark.parametrize("name", FUSED)
def test_a_formula_becomes_its_normalization(b, name):
    formula, kinds = FUSED[name]
    b.output(formula(b, b.parameter("x", (None, 4, 4))), "y")
    assert op_types(check_rewrite(b.graph, *PASSES)) == kinds


@pytest.mark.parametrize("name", KEPT)
def test_a_near_miss_is_kept(b, name):
    b.output(KEPT[name](b, b.parameter("x", (4, 4, 4))), "y")
    check_unchanged(b.graph, *PASSES)
