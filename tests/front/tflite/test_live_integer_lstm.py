"""The integer LSTM and SVDF against LiteRT, with scales at which gates, cells and results saturate."""

import numpy as np
import pytest

import mo
from mo.errors import UnsupportedError

pytestmark = pytest.mark.frameworks

CELLS, DEPTH, BATCH, STEPS = 8, 5, 2, 14
DATA_STEP, STATE_STEP = 0.04, 1 / 150


def weights(lite, scale, *shape, dtype=np.int8):
    limit = np.iinfo(dtype).max
    return lite.constant(lite.rng.integers(-limit, limit, shape, dtype), scale=scale)


def bias(lite, scale, size, centre=0.0):
    return lite.constant(np.int32((lite.normal(size) * 0.5 + centre) / scale), scale=scale)


def add_lstm(lite, name, shape, features, *, intermediates=5, **options):
    """The forget gate is mostly open, so that the cell state grows to its limit of 2."""
    width = 4 if "projection" in features else CELLS
    w_step = 0.03 if "large" in features else 0.005
    r_step = 0.02 if "large" in features else 0.004
    norm_step = 2.0**-15

    def gates(make, wanted=True):
        listed = [make(at) if wanted else None for at in range(4)]
        return [None, *listed[1:]] if "coupled" in features else listed

    bias_step = norm_step / 1024 if "norm" in features else w_step * DATA_STEP
    inputs = [lite.input(lite.rng.integers(-128, 127, shape, np.int8), scale=DATA_STEP, zero=6)]
    inputs += gates(lambda _: weights(lite, w_step, CELLS, DEPTH))
    inputs += gates(lambda _: weights(lite, r_step, CELLS, width))
    inputs += gates(lambda _: weights(lite, 2.0**-15, CELLS, dtype=np.int16), "peepholes" in features)[:3]
    inputs += gates(lambda at: bias(lite, bias_step, CELLS, (1, 3, 1, 0)[at]))
    if "projection" in features:
        inputs += [weights(lite, 0.003, width, CELLS), bias(lite, 0.003 / 170, width)]
    else:
        inputs += [None, None]
    inputs.append(lite.tensor([BATCH, width], np.int8, scale=STATE_STEP, zero=-5, variable=True))
    inputs.append(lite.tensor([BATCH, CELLS], np.int16, scale=2.0**-14, variable=True))
    inputs += gates(lambda _: weights(lite, norm_step, CELLS, dtype=np.int16), "norm" in features)
    result = lite.tensor([], np.int8, scale=STATE_STEP * 1.2, zero=3)
    table = "LSTM" if name == "LSTM" else "UnidirectionalSequenceLSTM"
    lite.op(name, inputs, table, results=[result], **{"fusedActivationFunction": 4, **options})
    inner = [lite.tensor([0], np.int16, scale=2.0**-13) for _ in range(intermediates - 1)]
    lite.graph.operators[-1].intermediates = [*inner, lite.tensor([0], np.int8, scale=1 / 170, zero=9)]


FEATURES = ["", "large", "coupled", "peepholes", "norm", "projection", "coupled peepholes norm projection"]


@pytest.mark.parametrize("features", FEATURES)
def test_sequences_and_single_steps(lite, features):
    add_lstm(lite, "UNIDIRECTIONAL_SEQUENCE_LSTM", (BATCH, STEPS, DEPTH), features, cellClip=10.0)
    add_lstm(lite, "UNIDIRECTIONAL_SEQUENCE_LSTM", (STEPS, BATCH, DEPTH), features, timeMajor=True)
    add_lstm(lite, "LSTM", (BATCH, DEPTH), features)
    lite.agree(steps=2)


def test_clips_and_an_activation_that_the_kernel_passes_over(lite):
    options = {"cellClip": 0.7, "projClip": 0.4, "fusedActivationFunction": 1}
    add_lstm(lite, "UNIDIRECTIONAL_SEQUENCE_LSTM", (BATCH, STEPS, DEPTH), "projection", **options)
    lite.agree(steps=2)


def test_the_kernel_with_eight_bit_gates_is_refused(lite):
    add_lstm(lite, "LSTM", (BATCH, DEPTH), "coupled norm projection", intermediates=12)
    with pytest.raises(UnsupportedError, match=r"/LSTM'.*12 intermediate"):
        mo.convert_model(lite.flat())


def test_svdf(lite):
    x = lite.input(lite.rng.integers(-128, 127, (6, DEPTH), np.int8), scale=DATA_STEP, zero=6)
    memory = weights(lite, 2.0**-15, 8, 3, dtype=np.int16)
    state = lite.tensor([6, 24], np.int16, scale=2.0**-14, variable=True)
    inputs = [x, weights(lite, 0.005, 8, DEPTH), memory, bias(lite, 2.0**-29, 4), state]
    result = lite.tensor([], np.int8, scale=0.03, zero=4)
    lite.op("SVDF", inputs, "SVDF", rank=2, fusedActivationFunction=1, results=[result])
    lite.agree(steps=1)


def test_a_state_that_two_ops_change_is_refused(lite):
    x, state = lite.input(lite.normal(2, 3)), lite.state(2, 4)
    for _ in range(2):
        lite.op("RNN", [x, lite.normal(4, 3), lite.normal(4, 4), lite.normal(4), state], "RNN")
    with pytest.raises(UnsupportedError, match=r"'t1'.*changes this state"):
        mo.convert_model(lite.flat())
