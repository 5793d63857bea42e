"""How large an integer value can get, as far as the graph shows."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from mo.plugin import Builder, Dim, Port, ops

from .catalogue import MOVERS, Fence

# What a dynamic size, or an index along such an axis, is taken to stay under.
_SIZE = 2**16
_DEEPEST = 24
_INDICES = (ops.ShapeOf, ops.NonZero, ops.ArgMax, ops.NonMaxSuppression)
_NO_LARGER = (
    *MOVERS, ops.Gather, ops.GatherElements, ops.GatherND, ops.Split, ops.Tile, ops.Abs, ops.Negative, ops.Divide,
    ops.FloorDivide, ops.ReduceMax, ops.ReduceMin, ops.ReduceMean, ops.Convert, ops.TopK, Fence,
)  # fmt: skip


def count(sizes: Iterable[Dim]) -> int:
    """The most elements that axes of these sizes are taken to hold."""
    listed = list(sizes)
    fixed = [size for size in listed if isinstance(size, int)]
    return math.prod(fixed) * (1 if len(fixed) == len(listed) else _SIZE)


class Bounds:
    def __init__(self, b: Builder) -> None:
        self._b = b
        self._found: dict[Port, float] = {}

    def of(self, port: Port, depth: int = _DEEPEST) -> float:
        """The largest absolute value. Infinite if nothing bounds it."""
        if port not in self._found:
            bound = self._derived(port, depth) if depth else math.inf
            if port.dtype.itemsize <= 2:
                bound = min(bound, 1 if port.dtype == bool else 256**port.dtype.itemsize - 1)
            self._found[port] = bound
        return self._found[port]

    def is_size(self, port: Port) -> bool:
        """Whether the value is computed from shapes and constants alone."""
        value = self._b.flexible(port).value
        return value is not None and not any(getattr(entry, "signed", False) for entry in value.flat)

    def _derived(self, port: Port, depth: int) -> float:
        op, inputs = port.op, port.node.inputs
        if (tensor := port.constant) is not None:
            return max(float(np.abs(tensor.read(block), dtype=float).max(initial=0)) for block in tensor.blocks())
        if isinstance(op, ops.Clamp):
            return max(abs(op.low), abs(op.high))
        if not port.type.is_integer:
            return math.inf
        if self.is_size(port):
            known = port.type.known
            return max(_SIZE, 0 if known is None else float(np.abs(known, dtype=float).max(initial=0)))
        if isinstance(op, _INDICES) or (isinstance(op, ops.TopK) and port.index):
            return _SIZE
        if isinstance(op, _NO_LARGER):
            return self.of(inputs[0], depth - 1)
        bounds = [self.of(source, depth - 1) for source in inputs]
        match op:
            case ops.Add() | ops.Subtract():
                return sum(bounds)
            case ops.Multiply():
                return math.prod(bounds) if all(bounds) else 0
            case ops.Mod() | ops.FloorMod():
                return bounds[1]
            case ops.Sign():
                return 1
            case ops.Concat() | ops.Select() | ops.Maximum() | ops.Minimum() | ops.Pad() | ops.Range():
                return max(bounds)
            case ops.ReduceSum():
                return bounds[0] * (count(inputs[0].shape[axis] for axis in op.axes) or 1)
            case ops.CumSum():
                return bounds[0] * (count([inputs[0].shape[op.axis]]) or 1)
        return math.inf
