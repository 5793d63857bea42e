"""Sequences and optionals inside a model, against ONNX Runtime. ONNX's own cases feed them, which mo refuses."""

import numpy as np
import pytest

import mo
from tests.front.onnx.models import check, normal, parsed

NUMBERS = {"one": 1, "two": 2, "three": 3, "first": 0, "last": -1, "third_last": -3, "sizes": [1, 3, 2]}
LISTED = "a = Neg(x) c = Abs(x) s = SequenceConstruct(x, a, c)"
JOINED = "y = ConcatFromSequence<axis = 0>(t)"
COUNTED = "n = SequenceLength(s) f = Cast<to = 1>(n) y = Mul(x, f)"


def model_of(body):
    return parsed(f"(float[4, 6] x, int64 at) => (float[A, B] y) {{ {body} }}", **NUMBERS)


@pytest.mark.parametrize(
    "body",
    [
        *(f"{LISTED} y = SequenceAt(s, {place})" for place in ("first", "two", "third_last", "at")),
        *(f"{LISTED} t = SequenceErase(s{place}) {JOINED}" for place in ("", ", first", ", last")),
        *(f"{LISTED} e = Exp(x) t = SequenceInsert(s, e{place}) {JOINED}" for place in ("", ", three", ", last")),
        f"{LISTED} {COUNTED}",
        f"s = SplitToSequence<axis = 1>(x, two) {COUNTED}",
        "s = SplitToSequence<axis = 1>(x, sizes) y = SequenceAt(s, at)",
        "s = SplitToSequence(x, three) y = SequenceAt(s, last)",
        "s = SplitToSequence(x) y = SequenceAt(s, at)",
        "s = SplitToSequence<keepdims = 0>(x) y = ConcatFromSequence<axis = 1, new_axis = 1>(s)",
        "s = SplitToSequence<keepdims = 0>(x) t = SequenceErase(s) y = ConcatFromSequence<axis = 1, new_axis = 1>(t)",
        "s = SplitToSequence<axis = 1>(x, two) y = ConcatFromSequence<axis = 0>(s)",
        f"""{LISTED} t = SequenceMap<body = each (float[4, 6] p, float[4, 6] q, float[4, 6] r) => (float[4, 6] z) {{
            m = Mul(p, q) z = Sub(m, r) }}>(s, s, c) {JOINED}""",
        "o = Optional(x) has = OptionalHasElement(o) v = OptionalGetElement(o) n = Neg(v) y = Where(has, n, v)",
    ],
)
def test_sequence_op(body):
    check(model_of(body), *([normal(4, 6), np.int64(at)] for at in (1, -1)))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (f"{LISTED} y = SequenceAt(s, three)", "outside a sequence of 3"),
        ("s = SequenceConstruct(x) y = SequenceAt(s, third_last)", "outside a sequence of 1"),
        ("t = Transpose(x) s = SequenceConstruct(x, t) y = SequenceAt(s, at)", "must be known"),
        ("o = Optional() y = OptionalGetElement(o)", "is empty"),
    ],
)
def test_refusals(body, message):
    with pytest.raises(mo.MoError, match=message):
        mo.convert_model(model_of(body))
