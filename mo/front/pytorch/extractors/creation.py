"""New tensors, copies and casts. The type that the file states for the result covers their dtype argument."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.complex_numbers import Complex
from mo.front.common.ranges import range_in_float64
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import Scalar, Size, Sizes, compared, typed
from mo.graph.graph import Port
from mo.graph.types import F32, F64, I64, DType

_FILLS = {"zeros": 0, "ones": 1, "empty": 0, "zero": 0}
_LONGEST_WINDOW = 1 << 20


@aten(
    "alias", "clone", "contiguous", "detach", "lift_fresh_copy", "to", "_to_copy", "type_as", "resolve_conj",
    "resolve_neg", ignore=["dtype", "copy", "other"], by_parts=True,
)  # fmt: skip
def same_values(b: Builder, call: Call, *, x: Port) -> Port:
    return x


@aten("copy", by_parts=True)
def copy(b: Builder, call: Call, *, x: Port, src: Scalar) -> Port:
    values = typed(b, src, x.dtype)
    return b.broadcast(b.squeeze(values, range(values.rank - x.rank)), b.shape_of(x))


@aten("fill")
def fill(b: Builder, call: Call, *, x: Port, value: Scalar) -> Port:
    return b.broadcast(typed(b, value, x.dtype), b.shape_of(x))


def _value(b: Builder, call: Call, given: Scalar | None) -> Port:
    """An empty tensor may hold anything, so it holds zeros."""
    if given is None:
        given = next((_FILLS[word] for word in call.op.split("_") if word in _FILLS), None)
    if given is None:
        raise ModelError("it lacks its fill_value")
    return typed(b, given, call.dtype)


@aten(
    "zeros", "ones", "full", "empty", "empty_strided", "empty_permuted", "new_zeros", "new_ones", "new_full",
    "new_empty", ignore=["dtype", "x", "stride", "physical_layout"],
)  # fmt: skip
def filled(b: Builder, call: Call, *, size: Sizes, fill_value: Scalar | None = None) -> Port | Complex:
    value = _value(b, call, fill_value)
    result = b.broadcast(value, size) if size else value
    return Complex.of(b, result) if call.result.is_complex else result


@aten("zeros_like", "ones_like", "full_like", "empty_like", "zero", ignore=["dtype"])
def filled_like(b: Builder, call: Call, *, x: Port, fill_value: Scalar | None = None) -> Port:
    return b.broadcast(_value(b, call, fill_value), b.shape_of(x))


@aten("scalar_tensor", ignore=["dtype"])
def scalar_tensor(b: Builder, call: Call, *, s: Scalar) -> Port:
    return typed(b, s, call.dtype)


@aten("arange", ignore=["dtype"])
def arange(b: Builder, call: Call, *, end: Scalar, start: Scalar = 0, step: Scalar = 1) -> Port:
    bounds = start, end, step
    if call.dtype == I64 or all(isinstance(x, int) or (isinstance(x, Port) and x.type.is_integer) for x in bounds):
        return b.range(*(typed(b, bound, I64) for bound in bounds))
    first, last, gap = (typed(b, bound, F64) for bound in bounds)
    if all(port.constant for port in (first, last, gap)):
        steps = b.range(0, b.convert(b.apply(ops.Ceiling(), (last - first) / gap), I64))
        values = b.convert(first + b.convert(steps, F64) * gap, call.dtype)
        return b.constant(values.constant, precise=True) if values.constant else values
    return range_in_float64(b, *(b.convert(port, F32) for port in (first, last, gap)))


@aten("linspace", ignore=["dtype"])
def linspace(b: Builder, call: Call, *, start: Scalar, end: Scalar, steps: Size) -> Port:
    return _spaced(b, start, end, steps, call.dtype)


@aten("logspace", ignore=["dtype"])
def logspace(b: Builder, call: Call, *, start: Scalar, end: Scalar, steps: Size, base: float = 10) -> Port:
    return b.power(base, _spaced(b, start, end, steps, F64))


def _spaced(b: Builder, start: Scalar, end: Scalar, steps: Size, wanted: DType) -> Port:
    """PyTorch counts the second half back from the end, so that both ends are exact."""
    dtype = np.promote_types(wanted, F32) if wanted.kind == "f" else F64
    first, last = (b.convert(typed(b, bound, wanted), dtype) for bound in (start, end))
    count = typed(b, steps, I64)
    at, gap = b.range(0, count), (last - first) / b.convert(b.maximum(count - 1, 1), dtype)
    rising, falling = first + b.convert(at, dtype) * gap, last - b.convert(count - 1 - at, dtype) * gap
    return b.select(compared(b, ops.Less, at, b.maximum(count // 2, 1)), rising, falling)


@aten("eye", ignore=["dtype"])
def eye(b: Builder, call: Call, *, n: Size, m: Size | None = None) -> Port:
    return compared(b, ops.Equal, b.unsqueeze(b.range(0, n), [1]), b.range(0, n if m is None else m))


@aten("tril_indices", "triu_indices", ignore=["dtype"])
def triangle_positions(b: Builder, call: Call, *, row: Size, col: Size, offset: int = 0) -> Port:
    gaps = b.range(0, col) - b.unsqueeze(b.range(0, row), [1])
    return b.apply(ops.NonZero(), compared(b, ops.LessEqual if "tril" in call.op else ops.GreaterEqual, gaps, offset))


@aten("hann_window", "hamming_window", "blackman_window", ignore=["dtype"])
def cosine_window(
    b: Builder, call: Call, *, window_length: int, periodic: bool = True, alpha: float = 0.54, beta: float = 0.46
) -> Port:
    if window_length < 2:
        return b.fill([window_length], 1, call.dtype)
    terms = {"hann_window": (0.5, 0.5, 0), "blackman_window": (0.42, 0.5, 0.08)}.get(call.op, (alpha, beta, 0))
    step = b.constant(2 * np.pi / (window_length if periodic else window_length - 1), F64, precise=True)
    angles = b.convert(b.range(0, window_length), F64) * step
    return terms[0] - terms[1] * b.apply(ops.Cos(), angles) + terms[2] * b.apply(ops.Cos(), angles * 2)


@aten("bartlett_window", "kaiser_window", ignore=["dtype"])
def tabulated_window(b: Builder, call: Call, *, window_length: int, periodic: bool = True, beta: float = 12) -> Port:
    """The targets have no Bessel function, so the values are worked out here."""
    if not 0 <= window_length <= _LONGEST_WINDOW:
        raise UnsupportedError(f"a window of {window_length} values is not supported")
    count = window_length + 1 if periodic and window_length > 1 else window_length
    values = np.kaiser(count, beta) if call.op == "kaiser_window" else np.bartlett(count)
    return b.constant(values[:window_length], call.dtype)


@aten("fft_fftfreq", "fft_rfftfreq", ignore=["dtype"])
def frequencies(b: Builder, call: Call, *, n: Size, d: float = 1) -> Port:
    count = typed(b, n, I64)
    steps = b.range(0, count // 2 + 1 if call.op == "fft_rfftfreq" else count)
    if call.op == "fft_fftfreq":
        steps = b.select(compared(b, ops.Less, steps * 2, count), steps, steps - count)
    return b.convert(steps, call.dtype) / (b.convert(count, call.dtype) * b.constant(d, call.dtype, precise=True))
