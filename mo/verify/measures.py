"""How far apart two tensors are."""

from __future__ import annotations

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mo.graph.types import Array

# A line's scale is this many times its largest value, within these shares of the whole tensor's.
_ROOM, _FAINTEST = 4, 1e-4
# A line of fewer values may be small by chance, so it counts as large as its neighbours on one side.
_THIN, _NEIGHBOURS = 4, 8
# Values from 2^10 up that lie 2^7 above all others are marks, such as a mask's -1e9.
_MARK_BITS, _GAP_BITS = 10, 7
_MAX_ROWS = 5000


def sizes_of(x: Array) -> Array:
    return np.nan_to_num(np.abs(np.asarray(x, np.float64)), nan=0, posinf=0)


def differences(got: Array, want: Array) -> Array | None:
    """None where the shapes differ, or the places of NaN and infinity."""
    if got.shape != want.shape:
        return None
    got, want = got.astype(np.float64), want.astype(np.float64)
    finite = np.isfinite(want)
    if not np.array_equal(got[~finite], want[~finite], equal_nan=True) or not np.isfinite(got[finite]).all():
        return None
    return sizes_of(got - want)


def line_peaks(sizes: Array) -> Array:
    """For each element, the largest size in the faintest of its lines: its row, its column, its channel."""
    found = np.full(sizes.shape, sizes.max(initial=0))
    for axis, count in enumerate(sizes.shape if sizes.size else ()):
        peaks = sizes.max(tuple(other for other in range(sizes.ndim) if other != axis), keepdims=True)
        if sizes.size // count < _THIN:
            windows = sliding_window_view(np.pad(peaks.ravel(), _NEIGHBOURS - 1), _NEIGHBOURS).max(1)
            peaks = np.minimum(windows[:count], windows[-count:]).reshape(peaks.shape)
        found = np.minimum(found, peaks)
    return found


def _marks(sizes: Array) -> Array:
    exponents = np.frexp(sizes)[1]
    present = np.unique(exponents)
    starts = present[1:][(np.diff(present) >= _GAP_BITS) & (present[1:] > _MARK_BITS)]
    return np.asarray(exponents >= starts[0] if starts.size else np.zeros(sizes.shape, bool))


def peak_of(want: Array) -> float:
    """The largest size that is not a mark, or 1 if all are zero."""
    sizes = sizes_of(want)
    return float(sizes[~_marks(sizes)].max(initial=0) or 1)


def scales_of(want: Array, *, by_line: bool) -> Array:
    """What each element's error is a share of."""
    sizes = sizes_of(want)
    marks = _marks(sizes)
    ordinary = np.where(marks, 0, sizes)
    peak = ordinary.max(initial=0)
    scales = np.clip(_ROOM * line_peaks(ordinary), _FAINTEST * peak, peak) if by_line and peak else peak or 1
    return np.where(marks, sizes, scales)


def error_of(got: Array, want: Array, scales: Array) -> float:
    apart = differences(got, want)
    return math.inf if apart is None else float((apart / scales).max(initial=0))


def share_that_differs(got: Array, want: Array) -> float:
    if got.shape != want.shape:
        return math.inf
    return float(np.mean(got != want)) if want.size else 0.0


def _rows(array: Array, width: int) -> Array:
    """The rows of a detection list without its padding: zeros, -1s, and all that follows an end mark."""
    rows = array.astype(np.float64).reshape(-1, width)
    if width == 7 and (rows[:, 0] == -1).any():
        rows = rows[: np.argmax(rows[:, 0] == -1)]
    padding = (rows == 0).all(1) | (rows == -1).all(1) | ((rows[:, 0] == -1) & (width == 6))
    return np.asarray(rows[~padding])


def unordered_error(got: Array, want: Array) -> float:
    """Each row is compared with the nearest of the other list, and each column on its own scale."""
    if not (got.ndim and want.ndim):
        return math.inf
    # Scores and classes come as [count] or [1, count], with one number to a row.
    width = want.shape[-1] if want.ndim > 2 or (want.ndim == 2 and len(want) != 1) else 1
    if width == 0 or (width > 1 and got.shape[-1] != width):
        return math.inf
    ours, theirs = _rows(got, width), _rows(want, width)
    if len(ours) != len(theirs) or len(ours) > _MAX_ROWS or not np.isfinite([ours, theirs]).all():
        return math.inf
    if not len(ours):
        return 0.0
    peaks = np.abs(theirs).max(0)
    scales = np.minimum(np.maximum(_ROOM * peaks, 1), peaks.max())
    distance = np.array([(np.abs(theirs - row) / scales).max(1) for row in ours])
    return float(max(distance.min(0).max(), distance.min(1).max()))


def says_little(arrays: list[Array]) -> str | None:
    """Why an output's values, over all trials, could be right by accident."""
    values = np.concatenate([np.asarray(array, np.float64).ravel() for array in arrays])
    values = values[np.isfinite(values)]
    if not values.any():
        return "empty, zero or NaN"
    levels, counts = np.unique(np.rint(values / peak_of(values) * 1e3), return_counts=True)
    if len(levels) == 1 and (values.size > 1 or abs(values[0]) == 1):
        return "constant"
    is_saturated = arrays[0].dtype.kind == "f" and values.size > 2 and counts[np.abs(levels) == 1e3].sum() > 1
    return "saturated" if is_saturated and np.sort(counts)[-2:].sum() > 0.95 * values.size else None
