"""Ops that CNTK's Python API no longer writes, against their formulas, and operands that do not fit."""

import numpy as np
import pytest

import mo
from tests.front.cntk.test_cntk import SEQUENCE, convert, model
from tests.support import assert_close, layer_types, run

X = np.float32([[[-1.5, 0, 0.5], [2, -0.25, 1]], [[0.5, 1, 3], [-2, 0, 1]]])
# The numbers of CNTK's PrimitiveOpType.
SIGMOID, SLICE, RESHAPE, POOLING, SUM_ALL, PLUS, TIMES_ELEMENTS, LESS = 1, 14, 16, 17, 18, 19, 21, 24
TIMES, TRANSPOSE_TIMES, CONVOLUTION, PAST_VALUE, FUTURE_VALUE, SELECT, RECONCILE = 31, 32, 33, 37, 38, 42, 50
LOG_SOFTMAX, PASS, TO_SEQUENCE, GATHER, CROP, EYE_LIKE, STRAIGHT_THROUGH = 51, 56, 70, 74, 84, 92, 94


@pytest.mark.parametrize("target", ["ir", "onnx"])
@pytest.mark.parametrize(
    ("op", "want"),
    [
        (SIGMOID, 1 / (1 + np.exp(-X))),
        (SUM_ALL, X.sum()),
        (LOG_SOFTMAX, X - np.log(np.exp(X).sum((1, 2), keepdims=True))),
        (PASS, X),
        (STRAIGHT_THROUGH, np.where(X > 0, 1, -1)),
    ],
)
def test_op(op, want, target):
    assert_close(run(convert(model([(op, ["x"], {})], (2, 3)), target=target), [X]), [want])


@pytest.mark.parametrize(("shape", "is_fused"), [((), True), ((1, 1, 1), False)])
def test_a_select_is_a_prelu_unless_its_zero_has_axes(shape, is_fused):
    functions = [(LESS, ["x", "zero"], {}), (TIMES_ELEMENTS, ["slope", "x"], {})]
    functions.append((SELECT, ["f0_Output_0", "f1_Output_0", "x"], {}))
    converted = convert(model(functions, (2, 3), zero=np.zeros(shape), slope=np.array(0.25)))
    want = np.where(X < 0, X / 4, X)
    assert_close(run(converted, [X]), [want if is_fused else want[:, None]])
    assert ("PRelu" in layer_types(converted)) == is_fused


WINDOW = {"strides": (1,), "autoPadding": [False]}


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ((RESHAPE, ["x"], {"newShape": (0, 6)}), "do not fit"),
        ((SLICE, ["x"], {"beginIndexVec": [0]}), "do not belong together"),
        ((TIMES, ["w", "x"], {}), "cannot be multiplied"),
        ((GATHER, ["w", "x"], {}), "a table with dynamic axes"),
        ((CROP, ["x", "x"], {}), "works out its own offsets"),
        ((EYE_LIKE, ["x"], {}), "is no matrix"),
        ((PAST_VALUE, ["x", "w"], {"offset": 0}), "a delay of 0 steps"),
        ((CONVOLUTION, ["x", "x"], WINDOW), "vary with the place or the sample"),
        ((CONVOLUTION, ["w", "x"], WINDOW | {"transpose": True, "groups": 2}), "transposed groups"),
        ((CONVOLUTION, ["w", "x"], WINDOW | {"strides": (1, 1, 1)}), "more entries than a sample has axes"),
        ((CONVOLUTION, ["w", "x"], WINDOW | {"dilation": (0,)}), "are impossible"),
        (
            (POOLING, ["x"], WINDOW | {"poolingType": 0, "poolingWindowShape": (2,), "strides": (0,)}),
            "must be positive",
        ),
    ],
)
def test_what_does_not_fit_is_refused(function, message):
    with pytest.raises(mo.MoError, match=f"'f0'.*{message}"):
        convert(model([function], (2, 3), SEQUENCE, w=np.ones((2, 2))), input_shape=[1, 4, 2, 3])


@pytest.mark.parametrize(
    ("functions", "shapes", "message"),
    [
        ([(TIMES, ["w", "x"], {})], {"w": (4, 2)}, "cannot be multiplied"),
        ([(TRANSPOSE_TIMES, ["w", "x"], {})], {"w": (2, 2, 3)}, "is no matrix"),
        ([(RECONCILE, ["x", "w"], {})], {"w": (3,)}, "cannot take a dynamic axis away"),
        ([(TO_SEQUENCE, ["x", "x"], {})], {}, "lengths of their own"),
        ([(CONVOLUTION, ["w", "x"], WINDOW)], {"w": (1, 1, 2, 2)}, "the weights .* do not fit"),
        (
            [(CONVOLUTION, ["w", "x"], WINDOW | {"groups": 2, "autoPadding": [True]})],
            {"w": (2, 1, 2)},
            "pads its channels",
        ),
        (
            [(CONVOLUTION, ["w", "x"], WINDOW | {"transpose": True, "outputShape": (5, 4)})],
            {"w": (2, 2, 2)},
            "along the channels",
        ),
        (
            [(PAST_VALUE, ["f1_Output_0", "w"], {"offset": 300}), (PLUS, ["x", "f0_Output_0"], {})],
            {"w": (2, 3)},
            "offset past 256",
        ),
        ([(PAST_VALUE, ["f1_Output_0", "w"], {}), (PLUS, ["x", "f0_Output_0"], {})], {"w": (2, 3)}, "needs an operand"),
        (
            [
                (PAST_VALUE, ["f3_Output_0", "w"], {"offset": 1}),
                (FUTURE_VALUE, ["f3_Output_0", "w"], {"offset": 1}),
                (PLUS, ["f0_Output_0", "f1_Output_0"], {}),
                (PLUS, ["x", "f2_Output_0"], {}),
            ],
            {"w": (2, 3)},
            "both a PastValue and a FutureValue",
        ),
    ],
)
def test_operands_that_do_not_fit_are_refused(functions, shapes, message):
    weights = {name: np.ones(shape) for name, shape in shapes.items()}
    with pytest.raises(mo.MoError, match=message):
        convert(model(functions, (2, 3), SEQUENCE, **weights), input_shape=[1, 4, 2, 3])
