"""cuDNN's layers run only on a GPU, so they are compared with the Keras layers whose weights they are given."""

import importlib

import numpy as np
import pytest

import mo
from mo.errors import UnsupportedError
from tests.front.tf.live import assert_matches, normal, traced

pytestmark = pytest.mark.frameworks

X, UNITS = normal(3, 5, 4), 6
STATES = [normal(3, UNITS, seed=1), normal(3, UNITS, seed=2)]


@pytest.fixture
def layers(tf):
    keras = pytest.importorskip("tf_keras")
    keras.utils.set_random_seed(0)
    return keras.layers


@pytest.mark.parametrize("lengths", [None, np.int32([5, 2, 3])])
@pytest.mark.parametrize("kind", ["LSTM", "GRU"])
def test_what_keras_writes_for_a_gpu(tf, layers, kind, lengths):
    settings = {"return_sequences": True, "return_state": True, "zero_output_for_mask": True}
    layer = getattr(layers, kind)(UNITS, bias_initializer="random_normal", **settings)
    states = STATES if kind == "LSTM" else STATES[:1]
    mask = None if lengths is None else tf.sequence_mask(lengths, 5)
    want = [y.numpy() for y in layer(X, initial_state=list(map(tf.constant, states)), mask=mask)]
    weights = layer.get_weights()
    on_gpu = getattr(importlib.import_module(f"tf_keras.src.layers.rnn.{kind.lower()}"), f"gpu_{kind.lower()}")

    def function(x, *states):
        return on_gpu(x, *states, *map(tf.constant, weights), None, False, False, lengths, True)[1:-1]

    assert_matches(traced(tf, function, [X, *states]), [X, *states], want)


def canonical(layer):
    """The matrices and the biases of one direction of an LSTM, a gate at a time."""
    kernel, recurrent, bias = layer.get_weights()
    return np.split(kernel.T, 4) + np.split(recurrent.T, 4), np.split(bias * 0.25, 4) + np.split(bias * 0.75, 4)


@pytest.mark.parametrize("version", ["", "V2"])
def test_stacked_layers_whose_saver_joins_their_weights(tf, layers, version, tmp_path):
    stack = [
        layers.Bidirectional(layers.LSTM(UNITS, return_sequences=True, bias_initializer="random_normal")) for _ in "ab"
    ]
    want = stack[1](stack[0](X)).numpy().swapaxes(0, 1)
    parts = [canonical(layer) for both in stack for layer in (both.forward_layer, both.backward_layer)]
    values = [array for side in range(2) for part in parts for array in part[side]]
    names, prefix = [f"part_{at}" for at in range(len(values))], str(tmp_path / "model")
    tf.raw_ops.SaveV2(prefix=prefix, tensor_names=names, shape_and_slices=[""] * len(names), tensors=values)

    def joined(arrays):
        sizes = {"num_layers": 2, "num_units": UNITS, "input_size": 4, "direction": "bidirectional"}
        return getattr(tf.raw_ops, f"CudnnRNNCanonicalToParams{version}")(
            weights=arrays[:32], biases=arrays[32:], **sizes
        )

    with tf.Graph().as_default() as graph:
        opaque = tf.raw_ops.VariableV2(shape=None, dtype=tf.float32, name="opaque_kernel")
        tf.raw_ops.Assign(ref=opaque, value=joined([array * 0 for array in values]), validate_shape=False)
        restored = tf.raw_ops.RestoreV2(
            prefix=prefix, tensor_names=names, shape_and_slices=[""] * len(names), dtypes=[tf.float32] * len(names)
        )
        tf.raw_ops.Assign(ref=opaque, value=joined(restored), validate_shape=False)
        x, zeros = tf.compat.v1.placeholder(tf.float32, [5, 3, 4]), tf.zeros([4, 3, UNITS])
        results = getattr(tf.raw_ops, f"CudnnRNN{version}")(
            input=x, input_h=zeros, input_c=zeros, params=opaque, direction="bidirectional", is_training=False
        )
        tf.identity(results[0])
    assert_matches(graph.as_graph_def(), [X.swapaxes(0, 1)], [want], input_checkpoint=prefix)


def test_dropout_while_training_is_refused(tf):
    def function(x):
        zeros, weights = tf.zeros([2, 5, 4]), tf.zeros([2 * (2 * 16 + 8)])
        return tf.raw_ops.CudnnRNN(
            input=x, input_h=zeros, input_c=0.0, params=weights, rnn_mode="rnn_tanh", dropout=0.5
        )[:1]

    with pytest.raises(UnsupportedError, match=r"CudnnRNN.*dropout"):
        mo.convert_model(traced(tf, function, [X]))
