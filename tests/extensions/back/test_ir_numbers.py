import numpy as np
import pytest

from mo import UnsupportedError, ops
from mo.testing import RandomBuilder
from tests.support import run_graph, written

SPECIAL = np.float32([np.nan, np.inf, -np.inf, 0.5, 2])


def test_a_cast_to_float64_at_an_output_keeps_its_infinities(b):
    x = b.parameter("x", (5,))
    b.output(b.convert(-x, np.float64), "widened")
    b.output(b.convert(b.parameter("n", (1,), np.int32), np.float64), "counted")
    widened, counted = run_graph(b.graph, [SPECIAL, np.int32([3])])
    np.testing.assert_array_equal(widened, -SPECIAL)
    assert (counted.dtype, counted.tolist()) == (np.float64, [3])


@pytest.mark.parametrize(("op", "function"), [(ops.Greater(), np.greater), (ops.GreaterEqual(), np.greater_equal)])
def test_nan_is_not_greater(b, op, function):
    b.output(b.select(b.elementwise(op, b.parameter("x", (5,)), 0.5), 1.0, 0.0), "y")
    np.testing.assert_array_equal(run_graph(b.graph, [SPECIAL])[0], function(SPECIAL, 0.5))


@pytest.mark.parametrize(("kind", "function"), [("IsNaN", np.isnan), ("IsInf", np.isinf), ("IsFinite", np.isfinite)])
def test_a_predicate_leaves_its_computed_operand_whole(b, kind, function):
    value = b.parameter("x", (5,)) * 3
    b.output(b.select(b.apply(getattr(ops, kind)(), value), -1.0, value), "y")
    np.testing.assert_array_equal(run_graph(b.graph, [SPECIAL])[0], np.where(function(SPECIAL), -1, SPECIAL * 3))


@pytest.mark.parametrize("size", ["fixed", "dynamic"])
def test_a_cast_to_half_and_back_rounds_as_numpy_does(b, size):
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = halves[:-1] / 2 + halves[1:] / 2
    x = np.concatenate([halves, ties, np.nextafter(ties, 0), np.nextafter(ties, 9e9), np.float32([65519, 65520, 3e38])])
    x = np.concatenate([x, -x, SPECIAL])
    narrow = b.convert(b.parameter("x", (len(x) if size == "fixed" else None,)), np.float16)
    b.output(b.convert(narrow, np.float32), "y")
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(run_graph(b.graph, [x])[0], x.astype(np.float16))


def test_softplus_keeps_its_digits_everywhere(b):
    x = np.linspace(-80, 200, 2801, dtype=np.float32)
    b.output(b.apply(ops.SoftPlus(), b.parameter("x", x.shape)), "y")
    np.testing.assert_allclose(run_graph(b.graph, [x])[0], np.logaddexp(0, x.astype(float)), rtol=2e-5)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_the_zero_level_of_a_quantize_pair_is_zero(b, dtype):
    scales, zeros = b.rng.uniform(0.01, 0.2, 40).astype(np.float32), b.rng.integers(1, 100, 40).astype(dtype)
    x = b.parameter("x", (3,))
    for at, pair in enumerate(zip(scales, zeros, strict=True)):
        b.output(b.apply(ops.Sign(), b.apply(ops.Dequantize(), b.apply(ops.Quantize(), x, *pair), *pair)), f"y{at}")
    assert [y.tolist() for y in run_graph(b.graph, [np.float32([-1, 0.001, 1])])] == [[-1, 0, 1]] * 40


@pytest.mark.parametrize("target", ["ir", "onnx"])
def test_branches_of_different_ranks_are_refused(b, target):
    x, b.scope = b.parameter("x", (3, 1)), "choice"
    b.output(b.if_(b.parameter("flag", (), bool), lambda: [b.squeeze(x, [1])], lambda: [x])[0], "y")
    with pytest.raises(UnsupportedError, match=r"'choice'.*different ranks"):
        written(b.graph, target)


def test_onnx_takes_branches_of_different_ranks_inside_a_model(b):
    x = b.parameter("x", (3, 1))
    (y,) = b.if_(b.parameter("flag", (), bool), lambda: [b.squeeze(x, [1])], lambda: [x])
    b.output(b.reshape(y, [3]), "y")
    assert run_graph(b.graph, [np.float32([[1], [2], [3]]), np.array(True)], target="onnx")[0].tolist() == [1, 2, 3]


def test_forms_for_sse41_are_asked_for_by_a_flag_or_by_the_runtimes_variable(monkeypatch):
    def layers(**options):
        b = RandomBuilder()
        b.output(b.apply(ops.MVN(axes=(1,), epsilon=0.01), b.parameter("x", (2, 5))), "y")
        return written(b.graph, **options)["model.xml"].count(b'type="MVN"')

    monkeypatch.delenv("ONEDNN_MAX_CPU_ISA", raising=False)
    assert (layers(), layers(for_sse41=True)) == (1, 0)
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "sse41")
    assert (layers(), layers(for_sse41=False)) == (0, 1)


def test_what_has_no_form_for_sse41_is_refused(b):
    op = ops.RoiAlign(size=(2, 2), mode="max")
    b.output(b.apply(op, b.parameter("x", (1, 1, 4, 4)), b.parameter("boxes", (1, 4)), [0]), "y")
    with pytest.raises(UnsupportedError, match="RoiAlign"):
        written(b.graph, for_sse41=True)


def test_forms_for_sse41_leave_other_kernels_alone(b):
    x = b.matmul(b.parameter("x", (2, 4)), b.random(4, 4))
    b.output(b.apply(ops.DFT(axis=1, real=True), x, 4), "y")
    xml = written(b.graph, for_sse41=True)["model.xml"]
    assert (xml.count(b'type="RDFT"'), xml.count(b'type="Roll"')) == (1, 0)
