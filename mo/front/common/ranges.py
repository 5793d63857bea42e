"""Ranges of floats, whose length depends on the type in which it is worked out. The core op uses float64."""

from __future__ import annotations

import itertools

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.graph.graph import Port
from mo.graph.types import F32, I64


def range_in_own_type(b: Builder, start: Port, stop: Port, step: Port) -> Port:
    """In float32, 1.2 / 0.1 is 12; the same two numbers in float64 give a little more, and so 13 elements."""
    if not start.type.is_float:
        return b.range(start, stop, step)
    start, stop, step = (_precise(b, b.scalar(port)) for port in (start, stop, step))
    count = b.apply(ops.Ceiling(), _quotient(b, stop - start, step))
    if count.type.known is not None and not np.abs(count.type.known.astype(float)) < 2**62:
        raise ModelError("the range has no end: its step is zero, or a bound is not finite")
    return start + b.convert(b.range(0, b.convert(b.relu(count), I64)), start.dtype) * step


def range_in_float64(b: Builder, start: Port, stop: Port, step: Port) -> Port:
    """As the core op, but also on OpenVINO, which counts in float32 if a bound comes at run time."""
    bounds = [_precise(b, b.scalar(port)) for port in (start, stop, step)]
    start, stop, step = bounds
    if step.dtype != F32 or _is_power_of_two(step) or all(port.constant for port in bounds):
        return b.range(start, stop, step)
    whole, rest = _whole_and_rest(b, stop - start, step)
    count = b.convert(whole, I64) + b.convert(b.elementwise(ops.Greater(), rest / step, 0), I64)
    return start + b.convert(b.range(0, b.relu(count)), F32) * step


def exact_ratio(b: Builder, dividend: Port, divisor: Port) -> Port:
    """The float32 quotient as a division rounds it, also where a runtime multiplies by the reciprocal."""
    rough = dividend / divisor
    return rough if rough.constant else rough + _rest(b, dividend, divisor, rough) / divisor


def _whole_and_rest(b: Builder, span: Port, step: Port) -> tuple[Port, Port]:
    """The nearest whole number of steps, and exactly what that leaves of the span."""
    whole = b.apply(ops.Round(), span / step)
    return whole, _rest(b, span, step, whole)


def _rest(b: Builder, span: Port, step: Port, count: Port) -> Port:
    """span - count * step, without the rounding of the product."""
    for first, second in itertools.product(_halves(b, count), _halves(b, step)):
        span = span - first * second
    return span


def _quotient(b: Builder, span: Port, step: Port) -> Port:
    """span / step, correctly rounded near whole numbers. OpenVINO multiplies by 1 / step, which can be a bit off."""
    rough = span / step
    if rough.constant or step.dtype != F32 or _is_power_of_two(step):
        return rough
    whole, rest = _whole_and_rest(b, span, step)
    return whole + rest / step


def _halves(b: Builder, x: Port) -> tuple[Port, Port]:
    """Two terms of 12 bits each, so that their products are exact (Veltkamp's splitting)."""
    scaled = x * b.constant(2**12 + 1, F32, precise=True)
    high = scaled - (scaled - x)
    return high, x - high


def _is_power_of_two(x: Port) -> bool:
    return x.constant is not None and bool(np.frexp(np.abs(x.constant.numpy()))[0] == 0.5)


def _precise(b: Builder, port: Port) -> Port:
    return b.constant(port.constant, precise=True) if port.constant else port
