"""Random draws have their distribution, to within five standard errors."""

import numpy as np
import pytest

import mo
from mo.errors import ModelError
from tests.front.onnx.models import check, parsed
from tests.support import assert_close, run, run_onnxruntime

X = np.zeros((200, 100), np.float32)
both_targets = pytest.mark.parametrize("target", ["ir", "onnx"])


def drawn(graph, target, *feed):
    return run(mo.convert_model(parsed(graph), target=target), list(feed))


def assert_moments(y, mean, deviation):
    y = y.astype(np.float64)
    np.testing.assert_allclose([y.mean(), y.std()], [mean, deviation], atol=5 * deviation / y.size**0.5)


@both_targets
@pytest.mark.parametrize(
    ("call", "mean", "deviation", "within_one_deviation"),
    [
        ("RandomNormalLike <seed = 1.0> (x)", 0, 1, 0.6827),
        ("RandomNormal <shape = [200, 100], mean = 3.0, scale = 0.5, seed = 2.0> ()", 3, 0.5, 0.6827),
        ("RandomUniformLike <low = -2.0, high = 4.0, seed = 0.0> (x)", 1, 6 / 12**0.5, 3**-0.5),
        ("RandomUniform <shape = [200, 100], seed = 4.0> ()", 0.5, 12**-0.5, 3**-0.5),
    ],
)
def test_distributions(target, call, mean, deviation, within_one_deviation):
    (y,) = drawn(f"(float[N, M] x) => (float[N, M] y) {{ r = {call} y = Add(x, r) }}", target, X)
    assert y.shape == X.shape
    assert_moments(y, mean, deviation)
    assert (abs(y - mean) < deviation).mean() == pytest.approx(within_one_deviation, abs=0.018)


@both_targets
def test_float16_draws_stay_below_one(target):
    (y,) = drawn("(float[N, M] x) => (float16[N, M] y) { y = RandomUniformLike <dtype = 10> (x) }", target, X)
    assert y.dtype == np.float16
    assert 0 <= y.min() < 0.01 < 0.99 < y.max() < 1


@both_targets
@pytest.mark.parametrize("op", ["RandomNormalLike", "RandomUniformLike"])
def test_draws_without_seeds_are_independent(target, op):
    a, b = drawn(f"(float[N, M] x) => (float[N, M] a, float[N, M] b) {{ a = {op}(x) b = {op}(x) }}", target, X)
    assert abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]) < 0.1


def test_a_seed_is_kept_for_onnx():
    model = parsed("(float[4] x) => (float[4] y) { y = RandomNormalLike <seed = 7.0, scale = 2.0> (x) }")
    feed = [X[0, :4]]
    assert_close(run(mo.convert_model(model, target="onnx"), feed), run_onnxruntime(model.SerializeToString(), feed))


@both_targets
def test_multinomial(target):
    shares = np.float32([[0, 0.2, 0.5, 0.3, 0], [0.7, 0, 0, 0.1, 0.2]])
    with np.errstate(divide="ignore"):
        logits = np.log(shares) + 100
    graph = (
        "(float[N, 5] x) => (int64[N, 10000] y) { y = Multinomial <sample_size = 10000, dtype = 7, seed = 1.0> (x) }"
    )
    (y,) = drawn(graph, target, logits)
    seen = np.array([np.bincount(row, minlength=5) for row in y]) / 10000
    assert y.dtype == np.int64
    np.testing.assert_allclose(seen, shares, atol=0.025)
    assert not seen[shares == 0].any()


def test_bernoulli_follows_onnx_runtime():
    model = parsed("(float[4] x) => (int32[4] y) { y = Bernoulli <dtype = 6> (x) }")
    assert "1 - p" in check(model, [np.float32([0, 1, 1, 0])]).warnings[0]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("RandomNormalLike <dtype = 6> (x)", "must be floats"),
        ("RandomNormal()", "attribute 'shape'"),
        ("RandomNormalLike <seed = inf> (x)", "the seed is inf"),
        ("Multinomial(x)", "cannot be drawn"),
    ],
)
def test_misfits(call, words):
    with pytest.raises(ModelError, match=words):
        mo.convert_model(parsed(f"(float[4] x) => (float[4] y) {{ y = {call} }}"))
