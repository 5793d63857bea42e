"""Fuses layer, instance and L2 normalization that the source spells out as formulas."""

from __future__ import annotations

import functools
import itertools
from typing import NamedTuple

import numpy as np

from mo.plugin import Builder, Ints, Match, MiddleReplacementPattern, Op, Port, Skip, ops, p

from .scalars import number

_TINY = float(np.finfo(np.float32).tiny)
# The ops that a norm or its inverse may end with.
_OTHER = p.op(
    (ops.Sqrt, ops.Power, ops.Add, ops.Maximum, ops.Multiply, ops.Divide, ops.Broadcast), name="other", shared=True
)


class _Norm(NamedTuple):
    """`sqrt(reduction + epsilon)`. With `is_floor` epsilon is a lower bound; with `is_outside` it comes last."""

    reduction: Port
    epsilon: float
    is_floor: bool
    is_outside: bool


def _raised(port: Port, exponent: float) -> Port | None:
    """x, if `port` is x ** exponent."""
    inputs = port.node.inputs
    match port.op, exponent:
        case ops.Power(), _:
            return inputs[0] if number(inputs[1], inputs[0]) == exponent else None
        case ops.Sqrt(), 0.5:
            return inputs[0]
        case ops.Multiply(), 2:
            return inputs[0] if inputs[0] is inputs[1] else None
        case ops.Divide(), -1:
            return inputs[1] if number(inputs[0], inputs[1]) == 1 else None
    return None


def _guarded(port: Port) -> tuple[Port, float, bool] | None:
    """x, epsilon and whether it is a floor, if `port` is x + epsilon or max(x, epsilon)."""
    if isinstance(port.op, ops.Add | ops.Maximum):
        for x, other in itertools.permutations(port.node.inputs):
            if (epsilon := number(other, x)) and epsilon > 0:
                return x, epsilon, isinstance(port.op, ops.Maximum)
    return None


def _under_root(port: Port | None) -> _Norm | None:
    return _Norm(*guarded, is_outside=False) if port and (guarded := _guarded(port)) else None


def _norm(port: Port) -> _Norm | None:
    if (guarded := _guarded(port)) and (reduction := _raised(guarded[0], 0.5)):
        return _Norm(reduction, *guarded[1:], is_outside=True)
    return _under_root(_raised(port, 0.5))


def _inverse_norm(port: Port) -> tuple[_Norm | None, list[Port]]:
    """The norm that `port` is the inverse of, and the constant factor that may be part of it."""
    if isinstance(port.op, ops.Multiply):
        for inverse, factor in itertools.permutations(port.node.inputs):
            if factor.constant and not isinstance(inverse.op, ops.Multiply):
                return _inverse_norm(inverse)[0], [factor]
    if divisor := _raised(port, -1):
        return _norm(divisor), []
    return _under_root(_raised(port, -0.5)), []


def _reduced(port: Port, kind: type[ops.Reduce]) -> tuple[Port, Ints] | None:
    op = port.op
    return (port.node.inputs[0], op.axes) if isinstance(op, kind) and op.keep_dims else None


def _difference_squared(port: Port) -> set[Port]:
    """{a, b}, if `port` is (a - b) ** 2."""
    if isinstance(port.op, ops.SquaredDifference):
        return set(port.node.inputs)
    base = _raised(port, 2)
    return set(base.node.inputs) if base and isinstance(base.op, ops.Subtract) else set()


def _standardizer(norm: _Norm | None, x: Port, mean: Port) -> Op | None:
    """The MVN that is `(x - mean) / norm`, if there is one."""
    variance = norm and _reduced(norm.reduction, ops.ReduceMean)
    if not norm or not variance or norm.is_floor or x.dtype != np.float32:
        return None
    squares, axes = variance
    if _difference_squared(squares) != {x, mean} or _reduced(mean, ops.ReduceMean) != (x, axes):
        return None
    return ops.MVN(axes=axes, epsilon=norm.epsilon, epsilon_inside_sqrt=not norm.is_outside)


def _quotient(b: Builder, m: Match) -> tuple[_Norm | None, list[Port]]:
    """For a root that is `value / other` or `value * other`: the norm that it divides by, and a further factor."""
    other = m.other
    if isinstance(other.op, ops.Broadcast) and b.flexible(other).shape == b.flexible(m.value).shape:
        other = other.node.inputs[0]
    return (_norm(other), []) if isinstance(m.root.op, ops.Divide) else _inverse_norm(other)


class FuseMVN(MiddleReplacementPattern):
    """(x - mean(x)) / sqrt(variance(x) + epsilon) -> MVN(x)."""

    _centred = p.op(ops.Subtract, p.any("x"), p.op(ops.ReduceMean, name="mean", shared=True), name="value", shared=True)
    pattern = p.op((ops.Divide, ops.Multiply), _centred, _OTHER)

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        norm, factors = _quotient(b, m)
        if (op := _standardizer(norm, m.x, m.mean)) is None:
            return Skip("the divisor is not the deviation of a float32 x over the axes of the mean")
        return functools.reduce(b.multiply, factors, b.apply(op, m.x))


def _terms(port: Port, sign: int) -> list[tuple[int, Port]]:
    """The two terms of a sum or a difference, or else `port` itself, each with its sign."""
    if not isinstance(port.op, ops.Add | ops.Subtract):
        return [(sign, port)]
    return list(zip((sign, sign if isinstance(port.op, ops.Add) else -sign), port.node.inputs, strict=True))


class FuseDistributedMVN(MiddleReplacementPattern):
    """x * k + (beta - mean(x) * k) with k = gamma / deviation(x), as TensorFlow has it -> MVN(x) * gamma + beta."""

    _factor = p.op((ops.Multiply, ops.Divide, ops.Power), name="factor", shared=True)
    pattern = p.op((ops.Add, ops.Subtract), p.op(ops.Multiply, p.any("x"), _factor), p.any("rest"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        norm, factors = _inverse_norm(m.factor)
        terms = _terms(m.rest, 1 if isinstance(m.root.op, ops.Add) else -1)
        for at, (sign, term) in enumerate(terms):
            if not isinstance(term.op, ops.Multiply) or m.factor not in term.node.inputs:
                continue
            mean = term.node.inputs[1 - term.node.inputs.index(m.factor)]
            if isinstance(mean.op, ops.Negative):
                sign, mean = -sign, mean.node.inputs[0]
            if sign < 0 and (op := _standardizer(norm, m.x, mean)):
                result = functools.reduce(b.multiply, factors, b.apply(op, m.x))
                for other_sign, other in terms[:at] + terms[at + 1 :]:
                    result = result + other if other_sign > 0 else result - other
                return result
        return Skip("the factor is not one over the deviation of a float32 x, or the mean is not taken away")


class FuseNormalizeL2(MiddleReplacementPattern):
    """x / sqrt(sum(x ** 2) + epsilon), or with epsilon as a floor under the sum or the root -> NormalizeL2(x)."""

    pattern = p.op((ops.Divide, ops.Multiply), p.any("value"), _OTHER)

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        norm, factors = _quotient(b, m)
        total = norm and _reduced(norm.reduction, ops.ReduceSum)
        base = total and _raised(total[0], 2)
        if not (norm and total and base) or m.value not in (base, *base.node.inputs * isinstance(base.op, ops.Abs)):
            return Skip("the divisor is not the length of x")
        epsilon = norm.epsilon**2 if norm.is_outside else norm.epsilon
        if m.value.dtype != np.float32 or epsilon < _TINY or (norm.is_outside and not norm.is_floor):
            return Skip("x is not float32, or epsilon cannot move under the root")
        op = ops.NormalizeL2(axes=total[1], epsilon=epsilon, epsilon_is_floor=norm.is_floor)
        return functools.reduce(b.multiply, factors, b.apply(op, m.value))
