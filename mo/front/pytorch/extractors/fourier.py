"""Fourier transforms, and the ops that lead into and out of complex numbers."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import UnsupportedError
from mo.front.common import complex_functions, formulas
from mo.front.common.complex_numbers import Complex
from mo.front.common.reshaping import merge_axes
from mo.front.common.selection import segments
from mo.front.importer import Importer
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import Size, Sizes, broadcast_together, typed, wide
from mo.graph.graph import Port
from mo.graph.types import I64, DType, Ints, normalize_axis

_NORMS = {None: 0, "backward": 0, "ortho": 1, "forward": 2}
_Norm = Literal["backward", "ortho", "forward"] | None


@aten("view_as_complex")
def view_as_complex(b: Builder, call: Call, *, x: Port) -> Complex:
    return Complex.from_pairs(b, x)


@aten("view_as_real")
def view_as_real(b: Builder, call: Call, *, x: Complex) -> Port:
    return x.pairs(b)


@aten("real", "imag")
def part(b: Builder, call: Call, *, x: Port | Complex) -> Port:
    return Complex.of(b, x).real if call.op == "real" else Complex.of(b, x).imaginary


@aten("conj")
def conjugate(b: Builder, call: Call, *, x: Port | Complex) -> Port | Complex:
    return complex_functions.conjugate(x) if isinstance(x, Complex) else x


@aten("angle")
def angle(b: Builder, call: Call, *, x: Port | Complex) -> Port:
    z = x if isinstance(x, Complex) else Complex.of(b, b.convert(x, call.dtype))
    return formulas.atan2(b, z.imaginary, z.real)


@aten("complex")
def from_parts(b: Builder, call: Call, *, real: Port, imag: Port) -> Complex:
    return Complex(*broadcast_together(b, [real, imag]))


@aten("polar")
def polar(b: Builder, call: Call, *, abs_: Port, angle: Port) -> Complex:
    return Complex(abs_ * b.apply(ops.Cos(), angle), abs_ * b.apply(ops.Sin(), angle))


def _transformed(
    b: Builder, x: Port | Complex, lengths: dict[int, Port], scaling: int, *, inverse: bool = False, real: bool = False
) -> Port | Complex:
    """Along each axis of `lengths`, of which the last is the real one. The result is divided by n ** (scaling / 2)."""
    if not lengths or (real and not inverse and isinstance(x, Complex)):
        raise UnsupportedError("the transform has no axes, or a complex input where it needs a real one")
    x = x if isinstance(x, Complex) else wide(b, x)
    signal = x if isinstance(x, Port) and real and not inverse else Complex.of(b, x).pairs(b)
    axes = list(lengths)
    for axis in axes if inverse else axes[::-1]:
        signal = b.apply(ops.DFT(axis=axis, inverse=inverse, real=real and axis == axes[-1]), signal, lengths[axis])
    # The core op divides an inverse by n.
    if exponent := int(inverse) - scaling / 2:
        signal = signal * b.power(b.convert(functools.reduce(b.multiply, lengths.values()), signal.dtype), exponent)
    return signal if real and inverse else Complex.from_pairs(b, signal)


def _sizes(b: Builder, x: Port | Complex, dim: Sequence[int]) -> dict[int, Port]:
    shaped = x.real if isinstance(x, Complex) else x
    return {normalize_axis(axis, shaped.rank): b.size_of(shaped, axis) for axis in dim}


@aten("_fft_r2c", "_fft_c2c", "_fft_c2r")
def core_transform(
    b: Builder,
    call: Call,
    *,
    x: Port | Complex,
    dim: Ints,
    normalization: Literal[0, 1, 2],
    onesided: bool = False,
    forward: bool = True,
    last_dim_size: Size | None = None,
) -> Port | Complex:
    lengths = _sizes(b, x, dim)
    if last_dim_size is None or not lengths:
        return _transformed(b, x, lengths, normalization, inverse=not forward, real=onesided)
    lengths[list(lengths)[-1]] = typed(b, last_dim_size, I64)
    return _transformed(b, x, lengths, normalization, inverse=True, real=True)


@aten(*(f"fft_{kind}{suffix}" for kind in ("fft", "ifft", "rfft", "irfft") for suffix in ("", "2", "n")))
def transform(
    b: Builder,
    call: Call,
    *,
    x: Port | Complex,
    n: Sizes | None = None,
    s: Sizes | None = None,
    dim: Ints | None = None,
    norm: _Norm = None,
) -> Port | Complex:
    name, wanted = call.op.removeprefix("fft_"), n or s or ()
    inverse, real = name.startswith("i"), "rfft" in name
    if dim is None:
        dim = tuple(range(-{"t": 1, "2": 2}.get(name[-1], len(wanted) or call.result.rank), 0))
    lengths = _sizes(b, x, dim)
    if real and inverse and lengths:
        last = list(lengths)[-1]
        lengths[last] = (lengths[last] - 1) * 2
    lengths |= {axis: typed(b, size, I64) for axis, size in zip(lengths, wanted, strict=False) if size != -1}
    return _transformed(b, x, lengths, 2 - _NORMS[norm] if inverse else _NORMS[norm], inverse=inverse, real=real)


@aten("stft")
def short_time_transform(
    b: Builder,
    call: Call,
    *,
    x: Port,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Port | None = None,
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: Literal[False] | None = None,
) -> Port | Complex:
    """`torch.stft` pads for `center` before it calls this op."""
    window = _frame_window(b, window, n_fft, win_length, x.dtype)
    starts = b.range(0, b.size_of(x, -1) - n_fft + 1, hop_length or n_fft // 4)
    frames = b.gather(x, b.unsqueeze(starts, [1]) + b.range(0, n_fft), -1) * window
    spectra = _transformed(b, frames, {x.rank: b.constant(n_fft)}, int(normalized), real=onesided is not False)
    pairs = b.move_axis(Complex.of(b, spectra).pairs(b), -2, -3)
    return Complex.from_pairs(b, pairs) if return_complex else pairs


def _frame_window(b: Builder, window: Port | None, n_fft: int, win_length: int | None, dtype: DType) -> Port:
    width = win_length or n_fft
    before = (n_fft - width) // 2
    return b.pad(b.fill([width], 1, dtype) if window is None else window, [before], [n_fft - width - before])


@aten("istft")
def inverse_short_time_transform(
    b: Importer,
    call: Call,
    *,
    x: Complex,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Port | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: Literal[False] = False,
) -> Port:
    """The frames are added where they overlap, and divided by what the window gives there."""
    window, hop = _frame_window(b, window, n_fft, win_length, call.dtype), hop_length or n_fft // 4
    # Whether one side is given or both, only the first is read.
    spectra = Complex(*(b.slice(b.to_rank(part, 3), [1], [0], [n_fft // 2 + 1]) for part in (x.real, x.imaginary)))
    frames = b.port(_transformed(b, spectra, {1: b.constant(n_fft)}, 1 if normalized else 2, inverse=True, real=True))
    count = b.size_of(frames, 2)
    positions = b.reshape(b.unsqueeze(b.range(0, n_fft), [1]) + b.range(0, count) * hop, [-1])
    total, column = (count - 1) * hop + n_fft, b.unsqueeze(window, [1])

    def overlaid(values: Port) -> Port:
        rows = b.transpose(merge_axes(b, values, 1), (1, 0))
        return b.transpose(segments(b, rows, positions, total, "sum"), (1, 0))

    start = n_fft // 2 if center else 0
    stop = total - start if length is None else start + length
    signal, envelope = overlaid(frames * column), overlaid(b.broadcast(column * column, [1, n_fft, count]))
    signal = b.slice(signal, [1], [start], [stop]) / b.slice(envelope, [1], [start], [stop])
    if length is not None:
        signal = b.pad(signal, [0, 0], [0, length - b.size_of(signal, 1)])
    return signal if x.real.rank == 3 else b.squeeze(signal, [0])
