"""Branches that cannot run, and carried values that change their rank."""

import numpy as np
import pytest

import mo
from mo.errors import ModelError, UnknownRankError, UnsupportedError
from tests.front.onnx.models import check, normal, parsed
from tests.support import run

WEIGHTS = {"wide": normal(8, 3), "narrow": normal(4, 3)}
AXES = {"one": np.int64(1), "second": np.int64([1]), "last": np.int64([-1])}


def either(then, otherwise):
    branches = (
        f"then_branch = t () => (float[] a) {{ a = {then} }}, else_branch = e () => (float[] b) {{ b = {otherwise} }}"
    )
    return f"If <{branches}> (c)"


def chooser(then, otherwise):
    return parsed(f"(float[1, 8] x, bool c) => (float[1, 3] y) {{ y = {either(then, otherwise)} }}", **WEIGHTS)


@pytest.mark.parametrize("target", ["ir", "onnx"])
@pytest.mark.parametrize("live", [True, False])
def test_a_branch_that_misfits_is_dead(target, live):
    branches = ["MatMul(x, wide)", "MatMul(x, narrow)"]
    model = mo.convert_model(chooser(*branches[:: 1 if live else -1]), target=target, compress_to_fp16=False)
    x = normal(1, 8)
    assert f"{'else' if live else 'then'}_branch is left out" in model.warnings[0]
    np.testing.assert_allclose(run(model, [x, np.array(live)])[0], x @ WEIGHTS["wide"], atol=1e-5)
    assert np.isnan(run(model, [x, np.array(not live)])[0]).all()


def test_one_branch_must_fit():
    with pytest.raises(ModelError, match="cannot be multiplied"):
        mo.convert_model(chooser("MatMul(x, narrow)", "MatMul(x, narrow)"))


def test_a_branch_that_is_only_unsupported_is_not_dead():
    with pytest.raises(UnsupportedError, match="Unheard"):
        mo.convert_model(chooser("MatMul(x, wide)", "Unheard(x)"))


def squeezed(rest, rank=3):
    start = f"s = Shape(x) d = Gather(s, one) c = Equal(d, one) z = {either('Squeeze(x, second)', 'Identity(x)')}"
    return parsed(f"(float[N, C, 4] x) => (float[{','.join('?' * rank)}] y) {{ {start} {rest} }}", **AXES)


def test_later_nodes_rule_out_a_branch():
    check(squeezed("u = Unsqueeze(z, last) y = Transpose <perm = [0, 2, 1]> (u)"), [normal(2, 1, 4)])
    check(squeezed("y = Transpose <perm = [0, 2, 1]> (z)"), [normal(2, 3, 4)])


def test_the_advice_works_where_both_ranks_fit():
    model = squeezed("y = Softmax(z)", rank=2)
    with pytest.raises(UnknownRankError, match="Give a shape for 'x'"):
        mo.convert_model(model)
    (y,) = run(mo.convert_model(model, input_shape=[2, 1, 4]), [np.zeros((2, 1, 4), np.float32)])
    np.testing.assert_allclose(y, np.full((2, 4), 0.25))


def test_the_advice_works_beside_an_input_that_needs_no_shape():
    model = parsed("(float[N, 4] x, float k) => (float[?] y) { s = Squeeze(x) y = Mul(s, k) }")
    with pytest.raises(UnknownRankError, match="for 'x' with --input \"NAME"):
        mo.convert_model(model)
    (y,) = run(mo.convert_model(model, input="x[1,4]"), [normal(1, 4), np.float32(2)])
    np.testing.assert_allclose(y, 2 * normal(1, 4)[0])


def looping(step, start):
    body = f"b (int64 i, bool go, float[] v) => (bool on, float[] w) {{ on = Identity(go) {step} }}"
    graph = f"(float[2, 4] x, int64 n) => (float[?, ?] y) {{ z = Loop <body = {body}> (n, yes, start) y = Softmax(z) }}"
    return parsed(graph, yes=np.array(True), start=start)


@pytest.mark.parametrize(
    ("step", "start"),
    [
        ("w = Neg(x)", normal()),
        ("w = Neg(x)", normal(1, 2, 3)),
        ("w = Add(v, x)", normal()),
        ("w = Mul(v, x)", normal(4)),
    ],
)
def test_a_start_of_another_rank(step, start):
    feeds = ([normal(2, 4), np.array(count)] for count in (1, 3))
    assert "changes its rank" in check(looping(step, start), *feeds).warnings[0]


def test_a_start_whose_rank_is_read_keeps_it():
    with pytest.raises(UnknownRankError):
        mo.convert_model(looping("s = Shape(v) r = Size(s) f = Cast <to = 1> (r) w = Add(x, f)", normal()))
