"""Integer arithmetic on OpenVINO against Python's, over all 32 bits."""

import itertools
import math

import numpy as np
import pytest

from mo import UnsupportedError, ops
from tests.support import run_graph, written

LOW, HIGH = -(2**31), 2**31 - 1
EDGES = [0, 1, 2, 3, 97, 255, 2**24 - 1, 2**24, 2**24 + 1, 2**30 - 1, 2**30, 2**30 + 1, HIGH - 64, HIGH - 1, HIGH]


def truncated(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


DIVISIONS = {
    ops.Divide: truncated,
    ops.FloorDivide: lambda x, y: x // y,
    ops.Mod: lambda x, y: x - y * truncated(x, y),
    ops.FloorMod: lambda x, y: x % y,
}


def pairs():
    rng = np.random.default_rng(0)
    edges = [LOW, *EDGES, *(-value for value in EDGES)]
    drawn = [(int(rng.integers(LOW, HIGH)), int(rng.integers(LOW, HIGH)) >> int(rng.integers(31))) for _ in range(3000)]
    near_multiples = [(x - x % y + off, y) for x, y in drawn if y for off in (-1, 0)]
    found = [*itertools.product(edges, edges), *drawn, *near_multiples]
    return [(x, y) for x, y in found if y and LOW <= x <= HIGH and (x, y) != (LOW, -1)]


@pytest.mark.parametrize("size", ["fixed", "dynamic"])
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("kind", DIVISIONS, ids=lambda kind: kind.__name__)
def test_division_is_exact(b, kind, dtype, size):
    given = pairs()
    shape = (len(given) if size == "fixed" else None,)
    b.output(b.apply(kind(), b.parameter("x", shape, dtype), b.parameter("y", shape, dtype)), "z")
    (got,) = run_graph(b.graph, list(np.array(given, dtype).T))
    assert got.tolist() == [DIVISIONS[kind](x, y) for x, y in given]


@pytest.mark.parametrize("divisor", [1, -3, 60, 97, 2**24 + 1, HIGH])
@pytest.mark.parametrize("kind", DIVISIONS, ids=lambda kind: kind.__name__)
def test_division_by_a_constant_is_exact(b, kind, divisor):
    values = [x for x, _ in pairs()]
    b.output(b.elementwise(kind(), b.parameter("x", (None,), np.int64), divisor), "z")
    assert run_graph(b.graph, [np.array(values)])[0].tolist() == [DIVISIONS[kind](x, divisor) for x in values]


REDUCTIONS = {
    ops.ReduceSum: sum,
    ops.ReduceMax: max,
    ops.ReduceMin: min,
    ops.ReduceMean: lambda values: truncated(sum(values), len(values)),
}


@pytest.mark.parametrize("shape", [(2, 5), (None, None)])
@pytest.mark.parametrize("kind", REDUCTIONS, ids=lambda kind: kind.__name__)
def test_reductions_are_exact(b, kind, shape):
    b.output(b.reduce(kind, b.parameter("x", shape, np.int64), [1]), "y")
    rows = [[2**28 + step for step in (3, 1, 7, 5, 2)], [-(2**28) - step for step in (3, 1, 7, 5, 2)]]
    assert run_graph(b.graph, [np.array(rows)])[0].tolist() == list(map(REDUCTIONS[kind], rows))


def test_a_mean_is_exact_where_the_sum_overflows(b):
    b.output(b.reduce(ops.ReduceMean, b.parameter("x", (50, 7), np.int64), [1]), "y")
    x = b.rng.integers(LOW, HIGH, (50, 7))
    assert run_graph(b.graph, [x])[0].tolist() == [truncated(sum(row), 7) for row in x.tolist()]


def test_a_short_product_is_exact(b):
    b.output(b.reduce(ops.ReduceProd, b.parameter("x", (3,), np.int32)), "y")
    assert run_graph(b.graph, [np.int32([1201, -1213, 1217])])[0] == math.prod([1201, -1213, 1217])


def test_powers_are_exact(b):
    given = [(3, 19), (-3, 19), (2, 30), (-2, 31), (10, 9), (46340, 2), (0, 0), (0, 64), (-1, 2**30 + 1), (1, HIGH)]
    negative = {(2, -1): 0, (-1, -3): -1, (1, -2): 1}
    b.output(b.power(b.parameter("x", (None,), np.int64), b.parameter("n", (None,), np.int64)), "y")
    (got,) = run_graph(b.graph, list(np.array([*given, *negative]).T))
    assert got.tolist() == [*(x**n for x, n in given), *negative.values()]


PRODUCTS = [((3, 4), (4, 2)), ((2, 1, 3, 4), (3, 4, 2)), ((4,), (2, 4, 3)), ((3, 4), (4,))]


@pytest.mark.parametrize(("left", "right"), PRODUCTS)
def test_products_of_matrices_are_exact(b, left, right):
    b.output(b.matmul(b.parameter("x", left, np.int32), b.parameter("y", right, np.int32)), "z")
    x, y = (b.rng.integers(10_000, 20_000, shape, np.int32) for shape in (left, right))
    np.testing.assert_array_equal(run_graph(b.graph, [x, y])[0], x @ y)


def test_an_einsum_is_exact(b):
    b.output(b.einsum("ij,kj->ki", b.parameter("x", (3, 4), np.int32), b.parameter("y", (2, 4), np.int32)), "z")
    x, y = (b.rng.integers(10_000, 20_000, shape, np.int32) for shape in ((3, 4), (2, 4)))
    np.testing.assert_array_equal(run_graph(b.graph, [x, y])[0], y @ x.T)


INEXACT = {
    "a long product": lambda b: b.reduce(ops.ReduceProd, b.parameter("x", (None,), np.int32)),
    "a diagonal": lambda b: b.einsum("ii->", b.parameter("x", (3, 3), np.int32)),
    "large matrices": lambda b: b.matmul(x := b.parameter("x", (512, 512), np.int32), x),
}


@pytest.mark.parametrize("name", INEXACT)
def test_what_stays_inexact_gives_a_warning(b, name, caplog):
    b.scope = "culprit"
    b.output(INEXACT[name](b), "y")
    written(b.graph)
    assert "Node 'culprit'" in caplog.text
    assert "past 2^24" in caplog.text


WIDE = 1_750_000_000_000
REFUSED = {
    "a comparison": lambda b, x: b.elementwise(ops.Greater(), x, WIDE),
    "a difference": lambda b, x: x - WIDE,
    "a product with the limit": lambda b, x: x * (2**63 - 1),
    "an output from a table": lambda b, x: b.gather(b.constant([1, WIDE]), x),
    "a table as floats": lambda b, x: b.convert(b.gather(b.constant([1, WIDE]), x), np.float32),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_constant_past_32_bits_is_refused(b, name):
    b.output(REFUSED[name](b, b.parameter("x", (2,), np.int64)), "y")
    with pytest.raises(UnsupportedError, match="32 signed bits"):
        written(b.graph)


def test_a_constant_that_only_means_no_limit_is_kept(b):
    x = b.parameter("x", (2,), np.int64)
    b.output(b.minimum(x, 2**63 - 1), "bounded")
    b.output(b.minimum(b.shape_of(x), 2**32), "size")
    assert [y.tolist() for y in run_graph(b.graph, [np.array([5, HIGH])])] == [[5, HIGH], [2]]


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_a_constant_of_higher_rank_widens_the_result(b, dtype):
    x = np.arange(24, dtype=dtype).reshape(4, 3, 2)
    b.output(b.reduce(ops.ReduceMax, b.parameter("x", x.shape, dtype), [0]) - np.full((1, 1, 1), 3, dtype), "y")
    assert run_graph(b.graph, [x])[0].tolist() == [(x.max(0) - 3).tolist()]
