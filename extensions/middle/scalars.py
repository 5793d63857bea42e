"""Reads arithmetic with single numbers, so that a fusion need not list every order in which exporters write it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mo.plugin import Port, ops

# The ops that `affine_forms` sees through.
AFFINE = (ops.Negative, ops.Add, ops.Subtract, ops.Multiply, ops.Divide)
_LONGEST_CHAIN = 4
_DEEPEST_POLYNOMIAL = 6
# Exporters write 1.4142 for the root of two.
_TOLERANCE = 3e-5


class Affine(NamedTuple):
    """`base * scale + shift`."""

    base: Port
    scale: float
    shift: float


def number(port: Port, like: Port) -> float | None:
    """The value of a finite constant of one element that adds no axes to `like`."""
    if port.constant is None or port.constant.size != 1 or (port.rank and port.rank > like.rank):
        return None
    value = float(port.constant.numpy().item())
    return value if math.isfinite(value) else None


def are_close(found: Sequence[float], wanted: Sequence[float], like: Port) -> bool:
    tolerance = max(_TOLERANCE, float(np.finfo(like.dtype).eps))
    pairs = zip(found, wanted, strict=False)
    return len(found) == len(wanted) and all(math.isclose(*pair, rel_tol=tolerance) for pair in pairs)


def _last_step(port: Port) -> Affine | None:
    op, inputs = port.op, port.node.inputs
    if isinstance(op, ops.Negative):
        return Affine(inputs[0], -1, 0)
    if not isinstance(op, ops.Add | ops.Subtract | ops.Multiply | ops.Divide):
        return None
    is_swapped = inputs[0].constant is not None
    x, other = inputs[::-1] if is_swapped else inputs
    if not (value := number(other, x)):
        return None
    match op:
        case ops.Add():
            return Affine(x, 1, value)
        case ops.Subtract():
            return Affine(x, -1, value) if is_swapped else Affine(x, 1, -value)
        case ops.Multiply():
            return Affine(x, value, 0)
    return None if is_swapped else Affine(x, 1 / value, 0)


def affine_forms(port: Port) -> Iterator[Affine]:
    """`port` in terms of itself, and then of each earlier value that only single numbers have scaled or shifted."""
    form = Affine(port, 1, 0)
    yield form
    for _ in range(_LONGEST_CHAIN):
        if (step := _last_step(form.base)) is None:
            return
        form = Affine(step.base, form.scale * step.scale, form.scale * step.shift + form.shift)
        yield form


def polynomial(port: Port, x: Port, depth: int = _DEEPEST_POLYNOMIAL) -> list[float] | None:
    """The coefficients of `port` as a polynomial in x, the constant one first."""
    if port is x:
        return [0, 1]
    if port.constant is not None:
        return None if (value := number(port, x)) is None else [value]
    if not depth or not isinstance(
        port.op, ops.Add | ops.Subtract | ops.Multiply | ops.Divide | ops.Power | ops.Negative
    ):
        return None
    operands = [found for source in port.node.inputs if (found := polynomial(source, x, depth - 1))]
    if len(operands) < len(port.node.inputs):
        return None
    left, right = operands[0], operands[-1]
    match port.op:
        case ops.Negative():
            return [-value for value in left]
        case ops.Add() | ops.Subtract():
            size, sign = max(len(left), len(right)), 1 if isinstance(port.op, ops.Add) else -1
            return [sum(left[at : at + 1]) + sign * sum(right[at : at + 1]) for at in range(size)]
        case ops.Multiply():
            return list(np.convolve(left, right))
        case ops.Divide() if len(right) == 1 and right[0]:
            return [value / right[0] for value in left]
        case ops.Power() if right in ([2], [3]):
            square = np.convolve(left, left)
            return list(square if right == [2] else np.convolve(square, left))
    return None
