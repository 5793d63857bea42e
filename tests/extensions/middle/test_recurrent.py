"""The repacked layers on both runtimes against the NumPy evaluation of the layer as stated."""

import numpy as np
import pytest

from mo import ops
from mo.errors import ModelError
from mo.front.common.recurrent import join_directions, recurrent
from mo.testing import check_unchanged, evaluate_graph, op_types
from tests.support import assert_close, run_graph

ORDERS = {"rnn": "h", "gru": "rzh", "lstm": "icfo"}
HARD = ops.Activation("hard_sigmoid", 0.2, 0.5)
WITH_PARAMETERS = ["affine", "leaky_relu", "thresholded_relu", "scaled_tanh", "hard_sigmoid", "elu"]


def layer(b, kind, parts="", *, batch=None, width=4, **options):
    """Outputs a layer of 4 cells with the optional operands in `parts`, and gives inputs for it."""
    count, rows = 1 + (options.get("direction") == "bidirectional"), 4 * len(ORDERS[kind])
    x, feed = b.parameter("x", (batch, batch and 5, 6)), [b.rng.normal(size=(3, 5, 6)).astype(np.float32)]
    shapes = {"bias": [rows], "recurrent_bias": [rows], "peepholes": [3, 4], "projection": [width, 4]}
    for name in parts.split():
        if name in shapes:
            options[name] = b.random(count, *shapes[name])
        else:
            feed.append(np.int32([5, 0, 3]) if name == "lengths" else b.rng.random((3, count, 4), np.float32))
            options[name] = b.parameter(name, (batch, *feed[-1].shape[1:]), feed[-1].dtype)
    w, r = b.random(count, rows, 6), b.random(count, rows, width)
    for at, port in enumerate(recurrent(b, kind, x, w, r, gates=ORDERS[kind], **options)):
        b.output(port, f"y{at}")
    return feed


def converted_ops(b, feed):
    """The ops of the IR. The same graph then goes on to ONNX."""
    want = evaluate_graph(b.graph, feed)
    assert_close(run_graph(b.graph, feed), want, 1e-4)
    kinds = op_types(b.graph)
    assert_close(run_graph(b.graph, feed, target="onnx"), want, 1e-4)
    return kinds


@pytest.mark.parametrize("kind", ORDERS)
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(("parts", "batch"), [("", None), ("bias recurrent_bias hidden lengths", 3), ("lengths", 3)])
def test_plain_layers_become_one_sequence_op(b, kind, direction, parts, batch):
    kinds = converted_ops(b, layer(b, kind, parts, batch=batch, direction=direction))
    assert kinds.count(f"{kind.upper()}Sequence") == 1
    assert "Loop" not in kinds


@pytest.mark.parametrize("batch", [3, None])
@pytest.mark.parametrize(
    ("kind", "parts", "options"),
    [
        ("gru", "bias recurrent_bias", {"linear_before_reset": True}),
        ("gru", "bias", {"linear_before_reset": True, "clip": 0.7}),
        ("gru", "recurrent_bias", {"clip": 0.7}),
        ("gru", "", {"activations": ["sigmoid", "relu"]}),
        ("rnn", "bias", {"activations": ["relu"], "clip": 0.7}),
        ("rnn", "bias", {"activations": ["sigmoid"]}),
        ("rnn", "hidden", {"activations": ["relu", "tanh"], "direction": "bidirectional"}),
        ("lstm", "bias cell", {"clip": 0.7}),
        ("lstm", "bias", {"activations": ["sigmoid", "relu", "tanh"]}),
    ],
)
def test_attributes_of_sequence_ops(b, kind, parts, options, batch):
    assert f"{kind.upper()}Sequence" in converted_ops(b, layer(b, kind, parts, batch=batch, **options))


@pytest.mark.parametrize(
    ("kind", "parts", "options"),
    [
        ("lstm", "peepholes bias lengths hidden cell", {"direction": "bidirectional"}),
        ("lstm", "projection", {"width": 2, "batch": 3}),
        ("lstm", "bias", {"cell_clip": 0.5, "coupled": True, "direction": "reverse"}),
        ("gru", "bias recurrent_bias", {"activations": [HARD, "softsign"], "linear_before_reset": True}),
        ("gru", "bias recurrent_bias", {"activations": [HARD, "elu"], "clip": 1}),
        ("rnn", "lengths", {"activations": ["affine"]}),
        *(("rnn", "bias", {"activations": [ops.Activation(name, 0.3, 0.6)]}) for name in WITH_PARAMETERS),
        ("rnn", "lengths", {"direction": "reverse"}),  # OpenVINO ignores the lengths of a dynamic input.
        ("gru", "lengths hidden bias recurrent_bias", {"linear_before_reset": True, "direction": "bidirectional"}),
        ("lstm", "lengths hidden cell bias", {"clip": 0.7}),
    ],
)
def test_other_layers_take_a_loop(b, kind, parts, options):
    assert "Loop" in converted_ops(b, layer(b, kind, parts, **options))


def test_transposed_time_major_weights_follow_the_formula(b):
    w, r, x = (b.rng.normal(size=shape).astype(np.float32) for shape in ((6, 4), (4, 4), (5, 3, 6)))
    port = b.parameter("x", x.shape)
    b.output(recurrent(b, "rnn", port, b.constant(w), b.constant(r), transposed=True, time_major=True)[0], "y")
    stacked = recurrent(b, "rnn", port, b.constant(w.T[None]), b.constant(r.T[None]), time_major=True)[0]
    b.output(join_directions(b, stacked), "joined")
    states = [np.zeros((3, 4))]
    for step in x:
        states.append(np.tanh(step @ w + states[-1] @ r))
    assert_close(run_graph(b.graph, [x]), [states[1:]] * 2)


def test_zero_peepholes_need_no_loop(b):
    assert "LSTMSequence" in converted_ops(b, layer(b, "lstm", peepholes=b.constant(np.zeros((1, 3, 4), np.float32))))


def test_a_layer_that_is_not_repacked_is_left_alone(b):
    layer(b, "lstm", "bias hidden cell", direction="bidirectional")
    passes = "TransposeRecurrentWeights SumRecurrentBiases ZeroRecurrentStates DropZeroPeepholes SplitBidirectional"
    check_unchanged(b.graph, *passes.split(), "RecurrentToSequence", "RecurrentToLoop")


def test_weights_that_do_not_fit_are_refused(b):
    with pytest.raises(ModelError, match="operand 'w'"):
        recurrent(b, "gru", b.parameter("x", (3, 5, 6)), b.random(12, 7), b.random(12, 4), gates="zrh")


def test_weights_are_transposed_before_anything_else_is_repacked(b):
    x = b.parameter("x", (3, 5, 6))
    b.output(recurrent(b, "gru", x, b.random(6, 12), b.random(4, 12), gates="rzh", transposed=True)[0], "y")
    check_unchanged(
        b.graph, "ReorderRecurrentGates", "SumRecurrentBiases", "ZeroRecurrentStates", "RecurrentToSequence"
    )


@pytest.mark.parametrize(
    ("parts", "options"),
    [("hidden", {}), ("bias", {}), ("bias recurrent_bias hidden", {}), ("bias hidden", {"direction": "bidirectional"})],
)
@pytest.mark.parametrize(("activation", "rule"), [("tanh", "RecurrentToSequence"), ("elu", "RecurrentToLoop")])
def test_each_missing_step_of_the_repacking_keeps_a_layer(b, parts, options, activation, rule):
    activations = [activation, "relu"] if options else [activation]
    layer(b, "rnn", parts, activations=activations, **options)
    check_unchanged(b.graph, rule)
