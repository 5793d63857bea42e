"""Operands and options that do not fit their op, and the padding behind a short list of detections."""

import importlib

import numpy as np
import pytest

import mo
from tests.front.tflite.live import run_litert
from tests.front.tflite.test_live_ops import lstm_weights
from tests.support import assert_close, run

pytestmark = pytest.mark.frameworks

I32, F32 = np.int32, np.float32
SETTINGS = {"max_detections": 6, "max_classes_per_detection": 1, "num_classes": 2, "nms_iou_threshold": 0.4}
SETTINGS |= {"nms_score_threshold": 0.4, "y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0}


def detect(lite, shape=(1, 5, 3), **changes):
    options = {name: value for name, value in (SETTINGS | changes).items() if value is not None}
    inputs = [lite.input(lite.normal(1, 5, 4)), lite.input(lite.rng.random(shape, F32)), np.abs(lite.normal(5, 4))]
    packed = list(importlib.import_module("flatbuffers.flexbuffers").Dumps(options))
    lite.op("TFLite_Detection_PostProcess", inputs, results=[F32] * 4, custom=packed)


def lstm(lite, x, *more, state=(2, 4)):
    inputs = [x, *lstm_weights(lite)[0], lite.state(*state), lite.state(*state), *more]
    lite.op("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, "UnidirectionalSequenceLSTM", fusedActivationFunction=4)


def cell(lite):
    return [lite.normal(4, 3), lite.normal(4, 4), lite.normal(4), lite.state(2, 4)]


def both_ways(lite, *inputs):
    lite.op("BIDIRECTIONAL_SEQUENCE_RNN", inputs, "BidirectionalSequenceRNN", results=[F32] * 2)


def svdf(lite, state, rank):
    inputs = [lite.input(lite.normal(2, 3)), lite.normal(4, 3), lite.normal(4, 5), None, state]
    lite.op("SVDF", inputs, "SVDF", rank=rank)


MISFITS = [
    (lambda lite, x: lite.op("CAST", [x], results=["string"]), "a string result"),
    (lambda lite, x: lite.op("TOPK_V2", [x, I32(1)]), "a missing result"),
    (lambda lite, x: lite.op("BITCAST", [x], results=[I32]), "cannot be read as int32"),
    (lambda lite, x: lite.op("BITCAST", [lite.input(I32([1]))], results=[F32]), "cannot be read as float32"),
    (lambda lite, x: lite.op("BITCAST", [lite.input(I32([1]))], results=[np.int8]), "cannot be read as int8"),
    (lambda lite, x: lite.op("DEQUANTIZE", [lite.constant(np.int8([[1, 2]]), scale=[1, 2, 3])]), "3 scales do not fit"),
    (
        lambda lite, x: lite.op("DEQUANTIZE", [lite.constant(np.int8([[1, 2]]), scale=[1, 2], axis=2)]),
        "do not fit axis 2",
    ),
    (lambda lite, x: lite.op("FULLY_CONNECTED", [x, lite.normal(3)]), "not a matrix"),
    (lambda lite, x: lite.op("FULLY_CONNECTED", [x, lite.normal(2, 3), I32([1, 0])]), "have no scale"),
    (lambda lite, x: lite.op("DILATE", [x, [1, 1], F32(0)]), "the dilations"),
    (lambda lite, x: lite.op("DILATE", [x, [1, 0, 1], F32(0)]), "the dilations"),
    (lambda lite, x: lite.op("Convolution2DTransposeBias", [x, x, x], custom=[1, 0, 0, 0]), "a padding and 2"),
    (lambda lite, x: lite.op("Convolution2DTransposeBias", [x, x, x], custom=[3] + [0] * 11), "a padding and 2"),
    (lambda lite, x: lite.op("NON_MAX_SUPPRESSION_V5", [x, x, I32(1), F32(0.5), F32(0), F32(1)]), "soft suppression"),
    (lambda lite, x: detect(lite, num_classes=None), "lack num_classes"),
    (lambda lite, x: detect(lite, y_scale=float("nan")), "lack y_scale"),
    (lambda lite, x: detect(lite, max_detections=0), "is not positive"),
    (lambda lite, x: detect(lite, detections_per_class=0), "is not positive"),
    (lambda lite, x: detect(lite, (5, 3)), "its inputs are"),
    (lambda lite, x: detect(lite, (1, 5, 4)), "not those of 2 classes"),
    (lambda lite, x: lstm(lite, lite.input(lite.normal(2, 3))), "not a batch of sequences"),
    (lambda lite, x: lstm(lite, x, state=(8,)), "not a matrix"),
    (lambda lite, x: lstm(lite, x, *[x] * 5), "takes at most 23"),
    (lambda lite, x: both_ways(lite, x, *cell(lite), *cell(lite), x, lite.normal(4, 3), None), "auxiliary input"),
    *(
        (
            lambda lite, x, at=at: both_ways(lite, x, *cell(lite)[:at], None, *cell(lite)[at + 1 :], *cell(lite)),
            "is missing",
        )
        for at in range(4)
    ),
    (lambda lite, x: svdf(lite, lite.state(2, 20), 0), "a positive rank"),
    (lambda lite, x: svdf(lite, lite.normal(2, 20), 1), "starts as zeros"),
]


@pytest.mark.parametrize(("build", "message"), MISFITS, ids=[message for _, message in MISFITS])
def test_refusal(lite, build, message):
    build(lite, lite.input(lite.normal(2, 5, 3)))
    with pytest.raises(mo.MoError, match=message):
        mo.convert_model(lite.flat())


@pytest.mark.parametrize("columns", [2, 3])
def test_a_short_list_of_detections_is_filled_up_with_zeros(lite, columns):
    """LiteRT leaves the rest of its buffers as they were, so only the rows that it counts are compared."""
    detect(lite, (1, 5, columns))
    *wanted, (count,) = run_litert(lite.flat(), lite.feed)
    assert 0 < count < SETTINGS["max_detections"]
    for rows in wanted:
        rows[:, int(count) :] = 0
    assert_close(run(mo.convert_model(lite.flat(), compress_to_fp16=False), lite.feed), [*wanted, [count]])
