"""Seeded inputs for a graph, and the measure by which two results are compared."""

from __future__ import annotations

import math

import numpy as np

from mo.errors import OptionError
from mo.graph.dims import Dim
from mo.graph.graph import Graph
from mo.graph.types import Array, TensorType


def sample_inputs(graph: Graph, dynamic_size: int, seed: int = 0, *, batch: int | None = None) -> list[Array]:
    """One array for each input. Dynamic axes take `dynamic_size` (first ones `batch`), or the nearest allowed."""
    rng = np.random.default_rng(seed)
    for port in graph.inputs:
        if port.type.dims is None:
            raise OptionError(f"The input '{port.node.name}' has no known rank; give its shape with --input_shape")
    first = {port.shape[0]: batch for port in graph.inputs if port.shape and batch}
    shapes = [[allowed_size(dim, first.get(dim, dynamic_size)) for dim in port.shape] for port in graph.inputs]
    return [_sample(port.type, shape, rng) for port, shape in zip(graph.inputs, shapes, strict=True)]


def allowed_size(dim: Dim, wanted: int) -> int:
    if isinstance(dim, int):
        return dim
    if (bounds := dim.unknown) is None:
        return wanted
    return max(bounds.low, wanted if bounds.high is None else min(wanted, bounds.high))


def _sample(type: TensorType, shape: list[int], rng: np.random.Generator) -> Array:
    if type.is_float:
        return np.asarray(rng.normal(size=shape), type.dtype)
    if type.is_integer and type.dtype.itemsize == 1:
        return np.asarray(rng.integers(np.iinfo(type.dtype).min, np.iinfo(type.dtype).max + 1, shape), type.dtype)
    # Wider integers are mostly indices, masks and lengths, for all of which 0 and 1 are valid.
    return np.asarray(rng.integers(0, 2, shape), type.dtype)


def relative_error(got: Array, want: Array) -> float:
    """max|got - want| / max|want|. Infinite where the shapes differ, or the places of NaN and infinity."""
    if got.shape != want.shape:
        return math.inf
    got, want = got.astype(np.float64), want.astype(np.float64)
    finite = np.isfinite(want)
    if not np.array_equal(got[~finite], want[~finite], equal_nan=True) or not np.isfinite(got[finite]).all():
        return math.inf
    difference = np.abs(got[finite] - want[finite]).max(initial=0)
    return float(difference / (np.abs(want[finite]).max(initial=0) or 1))
