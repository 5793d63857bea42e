"""Complex tensors between a Fourier transform and the ops that make them real again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.extractors import Composite, Value
from mo.graph.graph import Port

# Ops that act on the two parts separately, named in lower case and without underscores.
_BY_PARTS = frozenset(
    "add addn addv2 broadcastto concat concatenation concatv2 expanddims gather gathernd gatherv2 mean mirrorpad neg "
    "pack pad reshape reversev2 roll slice split splitv squeeze stridedslice sub sum tile transpose unpack "
    "zeroslike cumsum padv2 select selectv2".split()
)


@dataclass(eq=False)
class Complex(Composite):
    real: Port
    imaginary: Port

    @classmethod
    def of(cls, b: Builder, x: Port | Complex) -> Complex:
        return x if isinstance(x, Complex) else cls(x, b.fill(b.shape_of(x), 0, x.dtype))

    @classmethod
    def from_pairs(cls, b: Builder, pairs: Port) -> Complex:
        return cls(b.gather(pairs, 0, -1), b.gather(pairs, 1, -1))

    def pairs(self, b: Builder) -> Port:
        return b.stack([self.real, self.imaginary], -1)

    def magnitude(self, b: Builder) -> Port:
        return b.sqrt(self.real * self.real + self.imaginary * self.imaginary)

    def lower(
        self, op: str, inputs: Sequence[Value | None], extract: Callable[[list[Value | None]], Sequence[Value | None]]
    ) -> Sequence[Value | None] | None:
        name = op.lower().replace("_", "")
        if name in ("mul", "div", "realdiv") and len(inputs) == 2:
            x, y = inputs
            return (
                [_product(x, y if name == "mul" else _inverse(y))]
                if isinstance(x, Complex) and isinstance(y, Complex)
                else None
            )
        if name not in _BY_PARTS and name not in ("shape", "size", "rank"):
            return None
        real = extract([value.real if isinstance(value, Complex) else value for value in inputs])
        if name not in _BY_PARTS:
            return real
        imaginary = extract([value.imaginary if isinstance(value, Complex) else value for value in inputs])
        pairs = zip(real, imaginary, strict=True)
        return [Complex(x, y) if isinstance(x, Port) and isinstance(y, Port) else None for x, y in pairs]


def _product(x: Complex, y: Complex) -> Complex:
    return Complex(x.real * y.real - x.imaginary * y.imaginary, x.real * y.imaginary + x.imaginary * y.real)


def _inverse(x: Complex) -> Complex:
    norm = x.real * x.real + x.imaginary * x.imaginary
    return Complex(x.real / norm, -x.imaginary / norm)


def fourier(b: Builder, x: Port | Complex, count: int, lengths: Port | None, *, inverse: bool) -> Port | Complex:
    """A transform of the last `count` axes. With `lengths`, the signal is real."""
    if isinstance(x, Port) != (lengths is not None and not inverse):
        raise ModelError("its input is real where it must be complex, or the reverse")
    signal, rank = (x, x.rank) if isinstance(x, Port) else (x.pairs(b), x.real.rank)
    if rank < count:
        raise ModelError(f"a tensor of rank {rank} has no {count} axes to transform")
    # The real side of a transform is on the last axis, which so comes first, or last for the inverse.
    for at in range(count) if inverse else reversed(range(count)):
        axis = rank - count + at
        length = b.size_of(signal, axis) if lengths is None else b.gather(lengths, at)
        signal = b.apply(
            ops.DFT(axis=axis, inverse=inverse, real=lengths is not None and at == count - 1), signal, length
        )
    return signal if lengths is not None and inverse else Complex.from_pairs(b, signal)
