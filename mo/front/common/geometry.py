"""Coordinates, which must keep all their digits."""

from __future__ import annotations

from mo.builder import Builder
from mo.graph.graph import Port
from mo.graph.types import F32


def unrounded(b: Builder, x: Port) -> Port:
    """x, which is never stored as FP16 if it is a constant."""
    return b.constant(x.constant, precise=True) if x.constant else x


def counting(b: Builder, count: Port) -> Port:
    """0.0, 1.0, ... below an integer."""
    return unrounded(b, b.convert(b.range(0, count), F32))
