import math

import numpy as np
import pytest

from mo import ops
from mo.testing import check_rewrite, check_unchanged, op_types

PASSES = ("FuseHSigmoid", "FuseGelu", "FuseSwish", "FuseHSwish", "FuseMish", "CancelActivationScales")


def f(kind, x):
    return x.node.graph.builder.apply(getattr(ops, kind)(), x)


def cubic(b, x, factor=0.044715):
    return (x + b.power(x, 3) * factor) * math.sqrt(2 / math.pi)


FUSED = {
    "gelu, halved last": (lambda b, x: x * (f("Erf", x / 1.4142135) + 1) * 0.5, ops.Gelu()),
    "gelu, halved first": (lambda b, x: (1 + f("Erf", x * 0.70710678)) * (x * 0.5), ops.Gelu()),
    "gelu by erfc": (lambda b, x: 0.5 * x * (1 - f("Erf", -x * 0.70710678)), ops.Gelu()),
    "gelu by tanh": (lambda b, x: 0.5 * x * (1 + f("Tanh", cubic(b, x))), ops.Gelu(approximate=True)),
    "swish": (lambda b, x: f("Sigmoid", x) * x, ops.Swish()),
    "swish with beta": (lambda b, x: x * f("Sigmoid", x * 1.5), ops.Swish(beta=1.5)),
    "hard sigmoid by relu6": (lambda b, x: b.clamp(x + 3, 0, 6) / 6, ops.HSigmoid()),
    "hard sigmoid by slope": (lambda b, x: b.clamp(x * (1 / 6) + 0.5, 0, 1), ops.HSigmoid()),
    "hard swish": (lambda b, x: x * b.clamp(x + 3, 0, 6) / 6, ops.HSwish()),
    "mish": (lambda b, x: x * f("Tanh", f("SoftPlus", x)), ops.Mish()),
    "mish by log": (lambda b, x: x * f("Tanh", f("Log", f("Exp", x) + 1)), ops.Mish()),
    "swish of a difference": (lambda b, x: x * f("Sigmoid", x * 3 - x / 2), ops.Swish(beta=2.5)),
    "swish of a sum with a shift that cancels": (lambda b, x: x * f("Sigmoid", (x + 2) + (x - 2)), ops.Swish(beta=2)),
    "swish with signs that cancel": (lambda b, x: -x * -f("Sigmoid", x), ops.Swish()),
    "gelu by a square": (
        lambda b, x: x / 2 * (1 + f("Tanh", x * (1 + 0.044715 * b.power(x, 2)) * math.sqrt(2 / math.pi))),
        ops.Gelu(approximate=True),
    ),
    "hard sigmoid by a difference": (lambda b, x: b.clamp((x - -3) / 6, 0, 1), ops.HSigmoid()),
}
SCALED = {
    "gelu": (lambda b, x: 3 * x * (f("Erf", x * 0.70710678) + 1), "Gelu"),
    "swish": (lambda b, x: (x * 3) * (f("Sigmoid", x) / 2), "Swish"),
    "hard sigmoid": (lambda b, x: b.clamp(x / 3 + 1, 0, 2), "HSigmoid"),
    "hard swish": (lambda b, x: (x * 3) * (f("HSigmoid", x) * 2), "HSwish"),
    "mish": (lambda b, x: (x * 3) * (f("Tanh", f("SoftPlus", x)) * 2), "Mish"),
}
KEPT = {
    "erf of another slope": lambda b, x: x * (f("Erf", x * 0.71) + 1) * 0.5,
    "erf with another shift": lambda b, x: x * (f("Erf", x * 0.70710678) + 2),
    "another cubic": lambda b, x: 0.5 * x * (1 + f("Tanh", cubic(b, x, 0.05))),
    "a gate on another tensor": lambda b, x: x * f("Sigmoid", b.parameter("other", (2, 5))),
    "a shifted gate": lambda b, x: x * f("Sigmoid", x + 1),
    "a beta for each channel": lambda b, x: x * f("Sigmoid", x * b.random(5)),
    "a beta that adds axes": lambda b, x: x * f("Sigmoid", x * np.full((1, 1, 1), 2)),
    "the slope of Keras 2": lambda b, x: x * b.clamp(x * 0.2 + 0.5, 0, 1),
    "a ramp that is rounded": lambda b, x: f("Floor", b.clamp(x + 3, 0, 6)),
    "log(2 + exp(x))": lambda b, x: x * f("Tanh", f("Log", f("Exp", x) + 2)),
    "doubles": lambda b, x: (wide := b.convert(x, np.float64)) * f("Sigmoid", wide),
    "factors that do not cancel": lambda b, x: f("Gelu", x) * 2 * 0.4,
    "factors that cancel around a shift": lambda b, x: (f("Gelu", x) * 2 + 1) * 0.5,
    "factors that cancel behind another op": lambda b, x: f("Sin", x) * 2 * 0.5,
    "a ramp of doubles": lambda b, x: b.clamp(b.convert(x, np.float64) + 3, 0, 6),
    "a ramp from below zero": lambda b, x: b.clamp(x + 3, -1, 6),
    "a ramp with another centre": lambda b, x: b.clamp(x + 2, 0, 6),
    "a ramp of an inverse": lambda b, x: b.clamp(6 / x + 0.5, 0, 1),
    "a shifted value": lambda b, x: (x + 1) * f("Sigmoid", x),
    "a sigmoid plus one": lambda b, x: x * (f("Sigmoid", x) + 1),
    "a sigmoid of a square": lambda b, x: x * f("Sigmoid", x * x),
    "a sigmoid of a quotient": lambda b, x: x * f("Sigmoid", x / (x + 2)),
    "a hard sigmoid plus one": lambda b, x: x * (f("HSigmoid", x) + 1),
    "a hard sigmoid of a multiple": lambda b, x: x * f("HSigmoid", x * 2),
    "mish's gate plus one": lambda b, x: x * (f("Tanh", f("SoftPlus", x)) + 1),
    "mish's gate of a multiple": lambda b, x: x * f("Tanh", f("SoftPlus", x * 2)),
    "log(1 + sin(x))": lambda b, x: x * f("Tanh", f("Log", f("Sin", x) + 1)),
    "tanh without the cube": lambda b, x: x * (1 + f("Tanh", x * math.sqrt(2 / math.pi))),
    "erf a little too steep": lambda b, x: x * (f("Erf", x * 0.70714) + 1),
}


@pytest.mark.parametrize("name", FUSED)
def test_a_formula_becomes_its_activation(b, name):
    formula, op = FUSED[name]
    b.output(formula(b, b.parameter("x", (None, 9))), "y")
    after = check_rewrite(b.graph, *PASSES, inputs=[np.linspace(-6, 6, 18, dtype=np.float32).reshape(2, 9)])
    assert (op_types(after), after.outputs[0].op) == ([op.kind], op)


@pytest.mark.parametrize("name", SCALED)
def test_factors_stay_behind_the_activation(b, name):
    formula, kind = SCALED[name]
    b.output(formula(b, b.parameter("x", (None, 9))), "y")
    assert op_types(check_rewrite(b.graph, *PASSES)) == [kind, "Multiply"]


def test_halves_are_fused_within_their_own_rounding(b):
    x = b.parameter("x", (9,), np.float16)
    b.output(x * (f("Erf", x * 0.70710678) + 1) * 0.5, "y")
    assert op_types(check_rewrite(b.graph, *PASSES, tolerance=2e-3)) == ["Gelu"]


@pytest.mark.parametrize("name", KEPT)
def test_a_near_miss_is_kept(b, name):
    b.output(KEPT[name](b, b.parameter("x", (2, 5))), "y")
    check_unchanged(b.graph, *PASSES)


def test_a_gate_with_a_second_reader_is_kept(b):
    x = b.parameter("x", (2, 5))
    b.output(gate := f("Sigmoid", x), "gate")
    b.output(x * gate, "y")
    check_unchanged(b.graph, *PASSES)
