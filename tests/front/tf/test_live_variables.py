"""SavedModels whose variables the saver alone does not explain, and bfloat16."""

import importlib

import numpy as np
import pytest

import mo
from mo.errors import ModelError
from tests.front.tf.live import agree, assert_matches, normal

pytestmark = pytest.mark.frameworks

X, W = normal(2, 5, 4), normal(5, 4)


@pytest.fixture
def keras(tf):
    package = pytest.importorskip("keras")
    package.utils.set_random_seed(0)
    return package


def network(keras, form, dtype=None):
    k = keras.layers
    stack = [
        k.Conv1D(4, 3, padding="same", dtype=dtype),
        k.BatchNormalization(moving_mean_initializer="random_normal", dtype=dtype),
        k.Dropout(0.5, dtype=dtype),
        k.LSTM(4, recurrent_initializer="random_normal", dtype=dtype),
        k.Dense(4, dtype=dtype),
        k.Dense(4, dtype="float32"),
    ]
    if form == "sequential":
        return keras.Sequential([keras.Input(X.shape[1:]), *stack])
    if form == "functional":
        x = keras.Input(X.shape[1:])
        return keras.Model(x, stack[-1](keras.Sequential(stack)(x)))

    class Subclassed(keras.Model):
        def __init__(self):
            super().__init__()
            self.parts = {"body": keras.Sequential(stack)}
            self.gain = self.add_weight(shape=[4], initializer="random_normal")

        def call(self, x):
            return self.parts["body"](x) * self.gain

    return Subclassed()


@pytest.mark.parametrize("form", ["sequential", "functional", "subclassed"])
def test_a_keras_3_model_saved_by_tensorflow(tf, keras, form, tmp_path):
    model = network(keras, form)
    want = model(X).numpy()
    tf.saved_model.save(model, tmp_path)
    assert_matches(tmp_path, [X], [want])


def test_a_damaged_list_of_objects_is_an_error(tf, keras, tmp_path):
    tf.saved_model.save(keras.Sequential([keras.Input([4]), keras.layers.Dense(2)]), tmp_path)
    (shard,) = tmp_path.glob("variables/*.data-*")
    shard.write_bytes(shard.read_bytes().replace(b"bias", b"bian"))
    with pytest.raises(ModelError, match="damaged"):
        mo.convert_model(tmp_path)


@pytest.mark.parametrize("policy", ["mixed_bfloat16", "bfloat16"])
def test_bfloat16_is_computed_in_float32(tf, keras, policy, tmp_path):
    model, wide = network(keras, "sequential", policy), network(keras, "sequential")
    wide.set_weights([weights.astype(np.float32) for weights in model.get_weights()])
    tf.saved_model.save(model, tmp_path)
    for source in (model, tmp_path):
        # Constants such as an epsilon are rounded in the file.
        converted = assert_matches(source, [X], [wide(X).numpy()], 1e-4)
        assert any("bfloat16" in warning for warning in converted.warnings)


def test_bfloat16_constants(tf):
    def function(x):
        constants = [tf.constant(value, tf.bfloat16) for value in (1.37, W[0].tolist(), normal(300, 4).tolist())]
        return [x * tf.cast(constant, tf.float32) for constant in constants]

    agree(tf, function, W[0])


@pytest.mark.parametrize("is_traced_early", [False, True])
def test_a_sharded_variable_is_read_as_tensorflow_loads_it(tf, is_traced_early, tmp_path):
    sharded = importlib.import_module("tensorflow.python.distribute.sharded_variable")
    module, ids = tf.Module(), np.int32([4, 0, 2, 3])
    module.table = sharded.ShardedVariable([tf.Variable(W[:3]), tf.Variable(W[3:])])
    function = tf.function(
        lambda x: tf.nn.embedding_lookup(module.table, x), input_signature=[tf.TensorSpec([4], tf.int32)]
    )
    module.lookup = function.get_concrete_function() if is_traced_early else function
    tf.saved_model.save(module, tmp_path, module.lookup)
    want = tf.saved_model.load(tmp_path).signatures["serving_default"](x=ids)["output_0"].numpy()
    model = assert_matches(tmp_path, [ids], [want])
    assert any("shards" in warning for warning in model.warnings) == (not np.array_equal(want, W[ids]))


def test_a_variable_that_lives_within_one_call(tf, tmp_path):
    @tf.function(input_signature=[tf.TensorSpec(W.shape)], autograph=False)
    def function(x):
        raw, total = tf.raw_ops, tf.raw_ops.VarHandleOp(dtype=x.dtype, shape=W.shape, shared_name="total")
        raw.AssignVariableOp(resource=total, value=x * 2)
        first = raw.ReadVariableOp(resource=total, dtype=x.dtype)
        raw.AssignAddVariableOp(resource=total, value=tf.tanh(first))
        raw.AssignSubVariableOp(resource=total, value=x)
        last = raw.ReadVariableOp(resource=total, dtype=x.dtype)
        return first, last, raw.ResourceGather(resource=total, indices=[1, 0], dtype=x.dtype)

    module = tf.Module()
    module.function = function
    tf.saved_model.save(module, tmp_path, function)
    want = [W * 2, W + np.tanh(W * 2), (W + np.tanh(W * 2))[[1, 0]]]
    assert not assert_matches(tmp_path, [W], want).warnings
