"""Fourier transforms, and the ops that make and take apart complex numbers."""

from __future__ import annotations

from mo.builder import Builder
from mo.front.common import formulas
from mo.front.common.complex_numbers import Complex, fourier
from mo.front.extractors import Value, extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port

_TRANSFORMS = [f"{kind}FFT{axes}" for kind in ("", "I", "R", "IR") for axes in ("", "2D", "3D")]


@extractor("tf", *_TRANSFORMS, ignore=["Treal", "Tcomplex"])
def transform(b: Builder, node: SourceNode, x: Port | Complex, lengths: Port | None = None) -> Value:
    count = int(node.op[-2]) if node.op.endswith("D") else 1
    return fourier(b, x, count, lengths, inverse=node.op.startswith("I"))


@extractor("tf", "Complex", ignore=["Tout"])
def from_parts(b: Builder, node: SourceNode, real: Port, imaginary: Port) -> Value:
    if b.flexible(real).dims == b.flexible(imaginary).dims:
        return Complex(real, imaginary)
    shape = b.shape_of(real + imaginary)
    return Complex(b.broadcast(real, shape), b.broadcast(imaginary, shape))


@extractor("tf", "Real", "Imag", "ComplexAbs", "Angle", ignore=["Tout"])
def real_number(b: Builder, node: SourceNode, x: Complex) -> Port:
    if node.op == "Angle":
        return formulas.atan2(b, x.imaginary, x.real)
    if node.op == "ComplexAbs":
        return x.magnitude(b)
    return x.real if node.op == "Real" else x.imaginary


@extractor("tf", "Conj")
def conjugate(b: Builder, node: SourceNode, x: Complex) -> Value:
    return Complex(x.real, -x.imaginary)
