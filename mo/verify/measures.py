"""How two results are compared, and how far apart they may be."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import networkx as nx
import numpy as np

from mo import ops
from mo.graph.graph import Graph, Node
from mo.graph.samples import relative_error
from mo.graph.types import F16, Array
from mo.inspection.evaluation import MISFITS, Evaluation
from mo.verify.results import Comparison

FULL, HALF, QUANTIZED = 1e-4, 1e-2, 3e-2
_ROUNDING = (ops.Quantize, ops.FakeQuantize)
_DETECTING = (ops.NonMaxSuppression, ops.DetectionOutput, ops.Proposal)
_MAX_ROWS = 5000


def _contains(node: Node, kinds: tuple[type, ...]) -> bool:
    inner = (item for body in node.op.bodies for item in body.walk())
    return any(isinstance(item.op, kinds) for item in (node, *inner))


class Measure:
    """The rules for one model, from its unoptimized graph."""

    def __init__(self, graph: Graph, *, fp16: bool, given: float | None) -> None:
        self._graph = graph
        self._given = given
        nodes = graph.ordered()
        self.is_quantized = any(_contains(node, (*_ROUNDING, ops.Dequantize)) for node in nodes)
        halves = any(port.dtype == F16 for node in nodes if node.inputs for port in node.outputs)
        self.tolerance = QUANTIZED if self.is_quantized else HALF if fp16 or halves else FULL
        self.tolerance = self.tolerance if given is None else given
        detectors = [node for node in nodes if _contains(node, _DETECTING)]
        behind = {node for layer in nx.bfs_layers(graph, detectors) for node in layer}
        self._are_rows = [node in behind for node in graph.results]

    def outputs(self, got: Sequence[Array], want: Sequence[Array], inputs: Sequence[Array]) -> list[Comparison]:
        """`inputs` are the source's."""
        found = [
            Comparison(node.name, theirs.shape, self.error(ours, theirs, rows=rows), self.tolerance)
            for node, rows, ours, theirs in zip(self._graph.results, self._are_rows, got, want, strict=True)
        ]
        if self.is_quantized and self._given is None and not all(item.passed for item in found):
            noise = self._rounding_noise(inputs)
            found = [item._replace(tolerance=max(item.tolerance, noise.get(at, 0))) for at, item in enumerate(found)]
        return found

    def error(self, got: Array, want: Array, *, rows: bool = False) -> float:
        are_indices = want.dtype.kind in "iub" and not (self.is_quantized and want.dtype.itemsize <= 2)
        if are_indices and got.shape == want.shape:
            error = float(np.mean(got != want)) if want.size else 0.0
        else:
            error = relative_error(got, want)
        return min(error, _unordered_error(got, want)) if rows and error > self.tolerance else error

    def _rounding_noise(self, inputs: Sequence[Array]) -> Mapping[int, float]:
        """How far each output moves when the graph's roundings fall differently, as they do from kernel to kernel."""
        try:
            runs = [_Dithered(self._graph, inputs, seed).outputs() for seed in range(3)]
            plain = Evaluation(self._graph, inputs).outputs()
        except MISFITS:
            return {}
        return {
            at: max(self.error(run[at], want, rows=self._are_rows[at]) for run in runs)  # type: ignore[arg-type]
            for at, want in enumerate(plain)
            if want is not None and all(np.shape(run[at]) == want.shape for run in runs)  # type: ignore[arg-type]
        }


class _Dithered(Evaluation):
    """Moves each value by up to half a step before it is quantized."""

    def __init__(self, graph: Graph, inputs: Sequence[Array], seed: int) -> None:
        super().__init__(graph, inputs)
        self._rng = np.random.default_rng(seed)

    def compute(self, node: Node, arrays: list[Array]) -> list[Array]:
        if isinstance(node.op, _ROUNDING) and node.inputs[0].constant is None:
            x, *rest = arrays
            step = rest[0] if isinstance(node.op, ops.Quantize) else (rest[1] - rest[0]) / (node.op.levels - 1)
            arrays = [x + (step * self._rng.uniform(-0.5, 0.5, x.shape)).astype(x.dtype), *rest]
        return super().compute(node, arrays)


def _rows(array: Array, width: int) -> Array:
    """The rows of a detection list without its padding: zeros, -1s, and all that follows an end mark."""
    rows = array.astype(np.float64).reshape(-1, width)
    if width == 7 and (rows[:, 0] == -1).any():
        rows = rows[: np.argmax(rows[:, 0] == -1)]
    padding = (rows == 0).all(1) | (rows == -1).all(1) | ((rows[:, 0] == -1) & (width == 6))
    return np.asarray(rows[~padding])


def _unordered_error(got: Array, want: Array) -> float:
    """Each row is compared with the nearest of the other list."""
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
    distance = np.array([np.abs(theirs - row).max(1) for row in ours])
    return float(max(distance.min(0).max(), distance.min(1).max()) / np.abs(theirs).max())
