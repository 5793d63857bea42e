"""Pools that are given the sizes of their result. Each bin covers the cells that its share of an axis touches."""

from __future__ import annotations

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common.reshaping import element_count
from mo.front.common.window_cells import bin_means
from mo.graph.graph import Port
from mo.graph.types import I64


def _counts(b: Builder, x: Port, sizes: Port) -> dict[int, int | Port]:
    """The number of bins of each spatial axis: a number where no reshaping of the model changes it."""
    entries = sizes.type.entries()
    if len(entries) != x.rank - 2 or any(isinstance(size, int) and size < 1 for size in entries):
        raise ModelError(f"the sizes {entries} do not fit {x.type}")
    lasting = b.flexible(sizes).value
    return {
        at + 2: size if isinstance(size, int) else b.convert(b.gather(sizes, at), I64)
        for at, size in enumerate([None] * len(entries) if lasting is None else lasting.tolist())
    }


def adaptive_means(b: Builder, x: Port, sizes: Port) -> Port:
    counts, lasting = _counts(b, x, sizes), b.flexible(sizes).value
    x = b.reduce(ops.ReduceMean, x, [axis for axis, count in counts.items() if count == 1], keep_dims=True)
    for axis, count in counts.items():
        is_kept = lasting is not None and lasting[axis - 2] == b.flexible(x).shape[axis]
        if count != 1 and not is_kept:
            means = b.convert(bin_means(b, b.size_of(x, axis), count), x.dtype)
            x = b.move_axis(b.matmul(b.move_axis(x, axis, -1), means, transpose_b=True), -1, axis)
    return x


def _bin_cells(b: Builder, size: Port, count: int | Port) -> Port:
    """[count, most cells]: the cells of each bin. A narrower bin repeats its last."""
    bins = b.unsqueeze(b.range(0, count), [1])
    first, last = bins * size // count, ((bins + 1) * size - 1) // count
    return b.minimum(first + b.range(0, b.minimum((size - 1) // count + 2, size)), last)


def adaptive_maxima(b: Builder, x: Port, sizes: Port) -> tuple[Port, Port]:
    """The second result tells where in its plane each bin first holds its maximum."""
    counts = _counts(b, x, sizes)
    plane = element_count(b, x, list(counts))
    places = b.reshape(b.range(0, plane), [1, 1, b.shape_of(x, counts)])
    for axis, count in counts.items():
        cells = _bin_cells(b, b.size_of(x, axis), count)
        values = b.gather(x, cells, axis)
        x = b.reduce(ops.ReduceMax, values, [axis + 1])
        wins = b.apply(ops.Equal(), values, b.unsqueeze(x, [axis + 1]))
        places = b.reduce(ops.ReduceMin, b.select(wins, b.gather(places, cells, axis), plane - 1), [axis + 1])
    return x, places
