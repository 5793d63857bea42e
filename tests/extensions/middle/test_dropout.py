import numpy as np
import pytest

from mo import ops
from mo.testing import check_unchanged, op_types
from tests.support import assert_close, run_graph, written

MASKS = {
    "floor": lambda b, x, noise, rate: x * b.apply(ops.Floor(), noise + (1 - rate)),
    "cast": lambda b, x, noise, rate: b.convert(b.elementwise(ops.GreaterEqual(), noise, rate), x.dtype) * x,
    "select": lambda b, x, noise, rate: b.select(b.elementwise(ops.GreaterEqual(), noise, rate), x, 0),
}


def dropout(b, form, rate, *, shape=(2, 3), kind=ops.RandomUniform):
    x = b.parameter("x", (2, 3))
    noise = b.apply(kind(dtype=x.dtype, seeds=(1, 2)), list(shape))
    b.output(MASKS[form](b, x, noise, rate), "y")
    return b.graph


@pytest.mark.parametrize("form", MASKS)
def test_a_rate_of_zero_leaves_the_input(b, form):
    x = b.rng.normal(size=(2, 3)).astype(np.float32)
    assert_close(run_graph(dropout(b, form, 0), [x]), [x], 0)
    assert op_types(b.graph) == []


@pytest.mark.parametrize("form", MASKS)
@pytest.mark.parametrize(("rate", "options"), [(0.1, {}), (0, {"shape": (4, 2, 3)}), (0, {"kind": ops.RandomNormal})])
def test_a_mask_that_drops_or_widens_stays(b, form, rate, options):
    check_unchanged(dropout(b, form, rate, **options), "RemoveIdleDropout")


@pytest.mark.parametrize(
    ("spread", "is_idle"),
    [(lambda u: 0.25 + u * 1 + 0.75, True), (lambda u: u * 2 + 1, False), (lambda u: u + np.float32([1, 1, 0]), False)],
)
def test_the_noise_must_run_from_one_to_two(b, spread, is_idle):
    x = b.parameter("x", (2, 3))
    b.output(x * b.apply(ops.Floor(), spread(b.apply(ops.RandomUniform(dtype=x.dtype, seeds=(1, 2)), [2, 3]))), "y")
    if is_idle:
        written(b.graph)
        assert op_types(b.graph) == []
    else:
        check_unchanged(b.graph, "RemoveIdleDropout")
