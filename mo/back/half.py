"""Which weights may be stored as FP16, and the cast."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from mo import ops
from mo.graph.graph import Graph, Node, Port
from mo.graph.tensors import Region
from mo.graph.types import F16, SMALL, Array, Ints

# As bits without the sign: the smallest normal FP16 number and FP16's infinity.
_NORMAL, _INFINITY = 0x0400, 0x7C00
# As FP32 bits: 2^-14 and 2^15.
_SMALLEST_NORMAL, _LARGEST_SAFE = 0x38800000, 0x47000000
# Below this, FP16's error is more than four times its usual share of a value.
_FAINT = 2.0**-16

# Small relative errors in their operands become large or discontinuous errors in their results.
_SENSITIVE = (ops.Sin, ops.Cos, ops.Tan, ops.Floor, ops.Ceiling, ops.Round, ops.FloorDivide, ops.FloorMod, ops.Mod)
_TRANSPARENT = (
    ops.Elementwise,
    ops.Reshaping,
    ops.Transpose,
    ops.Concat,
    ops.Slice,
    ops.Split,
    ops.Tile,
    ops.Broadcast,
)


class Weights(NamedTuple):
    """Marks an input that may be stored as FP16 if it is a constant. Nothing else is ever compressed."""

    port: Port
    # Another shape for the same elements.
    shape: Ints | None = None


class Findings(NamedTuple):
    """What the cast does to one block."""

    overflows: bool = False
    tiny: int = 0
    nonzero: int = 0
    peaks: Sequence[Array] = ()


class Damage:
    """What casting a tensor to FP16 does to it, gathered block by block.

    A line is all the elements at one index of one axis: a row, a column, a channel. The values that meet it may be as
    large as it is small, so each line must keep its precision by itself.
    """

    def __init__(self, shape: Ints) -> None:
        self._overflows = False
        self._shape = shape
        self._peaks: list[Array] = []
        self._tiny = self._nonzero = 0

    def add(self, region: Region, found: Findings) -> None:
        self._overflows |= found.overflows
        self._tiny += found.tiny
        self._nonzero += found.nonzero
        if found.peaks and not self._peaks:
            self._peaks = [np.zeros(size, np.float32) for size in self._shape]
        for peaks, part, more in zip(self._peaks, region, found.peaks, strict=False):
            np.fmax(peaks[part], more, out=peaks[part])

    @property
    def is_harmful(self) -> bool:
        """A value overflows, or a whole line or most values lie where FP16 has lost precision."""
        has_faint_line = self._tiny > 0 and any(((peaks > 0) & (peaks < _FAINT)).any() for peaks in self._peaks)
        return self._overflows or has_faint_line or 2 * self._tiny > self._nonzero


def _line_peaks(block: Array) -> list[Array]:
    """For each axis, the largest size in each line. Where that is not faint, any size that shows so."""
    found = []
    for axis in range(block.ndim):
        # The first element clears nearly every line.
        lines = block.swapaxes(0, axis)
        peaks = np.abs(lines.T[(0,) * (block.ndim - 1)])
        if (doubtful := (peaks < _FAINT).nonzero()[0]).size:
            peaks[doubtful] = np.abs(lines[doubtful]).reshape(doubtful.size, -1).max(1)
        found.append(peaks)
    return found


def to_half(block: Array, *, is_whole: bool = False) -> tuple[Array, Findings]:
    """FP32 values as FP16, flattened. `is_whole` says that the tensor has no other block."""
    half, found = _fast_cast(block.ravel())
    if not block.size or (is_whole and not found.tiny):
        return half, found
    return half, found._replace(peaks=_line_peaks(block))


def _fast_cast(values: Array) -> tuple[Array, Findings]:
    """NumPy's cast is slow, so integer arithmetic does the ordinary values."""
    if values.size <= SMALL:
        return _cast(values)
    bits = values.view(np.uint32)
    # Moves the exponent to FP16's bias, less one. What lies below the normal range wraps around to a large number.
    rebased = bits & 0x7FFFFFFF
    rebased -= _SMALLEST_NORMAL
    is_unusual = rebased >= _LARGEST_SAFE - _SMALLEST_NORMAL
    if np.count_nonzero(is_unusual) > values.size // 8:
        return _cast(values)
    # Drops 13 bits, to nearest with ties to even.
    rounded = rebased >> 13
    rounded &= 1
    rounded += rebased
    rounded += 0xFFF + (_NORMAL << 13)
    rounded >>= 13
    signs = np.right_shift(bits, 16, out=rebased)
    signs &= 0x8000
    rounded |= signs
    half, unusual = rounded.astype(np.uint16).view(F16), np.flatnonzero(is_unusual)
    half[unusual], found = _cast(values[unusual])
    return half, found._replace(nonzero=found.nonzero + values.size - unusual.size)


def _cast(values: Array) -> tuple[Array, Findings]:
    with np.errstate(all="ignore"):
        half = values.astype(F16)
    magnitudes = half.view(np.uint16) & 0x7FFF
    overflows = magnitudes.max(initial=0) >= _INFINITY and (np.isfinite(values) & ~np.isfinite(half)).any()
    nonzero = int(np.count_nonzero(values != 0))
    return half, Findings(bool(overflows), nonzero - int(np.count_nonzero(magnitudes >= _NORMAL)), nonzero)


def table_of(x: Port) -> Port | Weights:
    """What a Gather reads. A matrix with long rows is an embedding; a vector or a few columns are exact values."""
    return Weights(x) if x.constant is not None and x.rank > 1 and x.constant.shape[-1] > 8 else x


def exact_nodes(graph: Graph, named: Collection[str]) -> Collection[Node]:
    """Nodes whose weights stay FP32: those that are `named`, and those whose results are angles or become integers."""
    pending = graph.nodes_of(*_SENSITIVE) + [x for x in graph.nodes_of(ops.Convert) if x.output.type.is_integer]
    found: set[Node] = set()
    while pending:
        for port in pending.pop().inputs:
            if port.type.is_float and port.node not in found:
                found.add(port.node)
                if isinstance(port.op, _TRANSPARENT):
                    pending.append(port.node)
    return found | {node for node in graph.ordered() if node.name in named} if named else found
