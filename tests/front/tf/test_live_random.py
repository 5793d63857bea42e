"""Random ops: TensorFlow's own numbers where they are known, and otherwise its distributions."""

import numpy as np
import pytest

import mo
from mo.errors import UnsupportedError
from tests.front.tf.live import agree, normal, traced
from tests.support import run

pytestmark = pytest.mark.frameworks

COUNT = 20_000
LOGITS = np.float32([[0.5, -1, -np.inf, 2]])


@pytest.mark.parametrize("seed", [np.int32([1, -2]), np.int64([2**40 + 3, 7])])
def test_stateless_ops_give_tensorflows_numbers(tf, seed):
    def function(x):
        shape, raw = tf.shape(x), tf.raw_ops
        for dtype in (tf.float32, tf.float64):
            for draw in (tf.random.stateless_uniform, tf.random.stateless_normal, tf.random.stateless_truncated_normal):
                yield draw(shape, seed, dtype=dtype)
        for draw in (raw.StatelessRandomUniform, raw.StatelessRandomNormal, raw.StatelessTruncatedNormal):
            yield x + draw(shape=shape, seed=seed)
        for dtype in (tf.float16, tf.bfloat16):
            yield raw.StatelessRandomUniform(shape=shape, seed=seed, dtype=dtype) > 0.5
        for dtype in (np.int32, np.int64):
            yield tf.random.stateless_uniform(shape, seed, dtype(-5), dtype(1000), dtype)
            yield raw.StatelessRandomUniformInt(shape=shape, seed=seed, minval=dtype(3), maxval=dtype(10))
        yield tf.random.stateless_normal(shape, tf.random.experimental.stateless_split(seed, 3)[2])
        yield tf.random.stateless_normal(shape, raw.StatelessRandomUniformFullInt(shape=[2], seed=seed, dtype=tf.int64))
        key, counter, algorithm = raw.StatelessRandomGetKeyCounterAlg(seed=seed)
        yield raw.StatelessRandomNormalV2(shape=shape, key=key, counter=counter, alg=algorithm)
        # The low half of the counter overflows.
        key, counter = np.uint64([5]), np.uint64([2**64 - 2, 9])
        yield raw.StatelessRandomUniformV2(shape=shape, key=key, counter=counter, alg=raw.StatelessRandomGetAlg())

    assert not [text for text in agree(tf, function, normal(7, 19)).warnings if "distribution" in text]


DRAWS = {
    "uniform": lambda tf, shape, seed: tf.random.uniform(shape, -1, 3),
    "half": lambda tf, shape, seed: tf.random.uniform(shape, dtype=tf.float16),
    "normal": lambda tf, shape, seed: tf.random.normal(shape, 1, 2, seed=4),
    "double": lambda tf, shape, seed: tf.random.normal(shape, 1, 3, tf.float64),
    "truncated": lambda tf, shape, seed: tf.random.truncated_normal(shape),
    "integers": lambda tf, shape, seed: tf.random.uniform(shape, -2, seed[1], tf.int32),
    "wide integers": lambda tf, shape, seed: tf.random.uniform(shape, 0, 2**31 - 1, tf.int64),
    "difference": lambda tf, shape, seed: tf.random.normal(shape) - tf.random.normal(shape),
    "classes": lambda tf, shape, seed: tf.random.categorical(LOGITS, shape[0], tf.int32)[0],
    "stateless normal": lambda tf, shape, seed: tf.random.stateless_normal(shape, seed),
    "stateless open shape": lambda tf, shape, seed: tf.random.stateless_truncated_normal(shape, [1, 2]),
    "stateless integers": lambda tf, shape, seed: tf.random.stateless_uniform(shape, seed, 0, 7, tf.int32),
    "stateless classes": lambda tf, shape, seed: tf.random.stateless_categorical(LOGITS, shape[0], seed)[0],
}


@pytest.mark.parametrize("target", ["ir", "onnx"])
@pytest.mark.parametrize("name", DRAWS)
def test_draws_have_tensorflows_distribution(tf, name, target):
    inputs = [np.int32([COUNT]), np.int32([3, 4])]
    function = traced(tf, lambda shape, seed: [DRAWS[name](tf, shape, seed)], inputs)
    model = mo.convert_model(function, target=target)
    (got,), want = run(model, inputs), function(*map(tf.constant, inputs))[0].numpy()
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    assert any("distribution" in warning for warning in model.warnings) == name.startswith("stateless")
    # Kolmogorov and Smirnov's test, which samples of one distribution fail once in 10^8 times.
    points = np.concatenate([got, want])
    ours, theirs = (np.searchsorted(np.sort(sample), points, "right") / COUNT for sample in (got, want))
    assert np.abs(ours - theirs).max() < (np.log(2e8) / COUNT) ** 0.5
    if len(np.unique(want)) < 10:
        assert set(got) == set(want)


@pytest.mark.parametrize("target", ["ir", "onnx"])
@pytest.mark.parametrize("stateless", [False, True])
def test_a_shuffle_reorders_whole_rows(tf, target, stateless):
    def function(x):
        return [tf.random.experimental.stateless_shuffle(x, [1, 2]) if stateless else tf.random.shuffle(x)]

    rows = np.arange(400, dtype=np.float32).reshape(-1, 2)
    (got,) = run(mo.convert_model(traced(tf, function, [rows]), target=target), [rows])
    np.testing.assert_array_equal(got[np.argsort(got[:, 0])], rows)
    assert (got == rows).mean() < 0.2


def test_threefry_is_refused(tf):
    function = traced(tf, lambda x: [x + tf.random.stateless_normal([3], [1, 2], alg="threefry")], [normal(3)])
    with pytest.raises(UnsupportedError, match="Philox"):
        mo.convert_model(function)
