"""Decides whether results match: strictly at first, and then with the room that rounding is shown to need."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import networkx as nx
import numpy as np

from mo import ops
from mo.graph.graph import Graph, Node
from mo.graph.types import F16, Array
from mo.inspection.evaluation import MISFITS, Evaluation
from mo.options.flags import Options
from mo.verify import measures
from mo.verify.results import Comparison
from mo.verify.twins import ROUNDING, twin_values

FULL, HALF, QUANTIZED = 1e-4, 1e-2, 3e-2
COMPRESSED = {"int8": 0.1, "int4": 0.6}
# A comparison that allows more than this proves little.
VAGUE = 0.1
_DETECTING = (ops.NonMaxSuppression, ops.DetectionOutput, ops.Proposal)
_MARGIN = 2

Outputs = Sequence[Array | None]


def _contains(node: Node, kinds: tuple[type, ...]) -> bool:
    inner = (item for body in node.op.bodies for item in body.walk())
    return any(isinstance(item.op, kinds) for item in (node, *inner))


@dataclass(eq=False)
class Trial:
    """One call. `fed` are the source's inputs as the written model takes them, and `want` is in its layout."""

    fed: list[Array]
    inputs: list[Array]
    want: dict[str, Array] = field(default_factory=dict)
    # It goes on from the state that the trial before it has left.
    continues: bool = False
    # Pairs of results that are both right, each with whether FP16 weights set them apart. They are made on demand.
    spreads: list[tuple[dict[str, Array], dict[str, Array], bool]] | None = None


class Judge:
    """The rules for one model, from its unoptimized graph. `as_written` names a list of its outputs."""

    def __init__(
        self, graph: Graph, options: Options, given: float | None, as_written: Callable[[Outputs], dict[str, Array]]
    ) -> None:
        self._graph = graph
        self._given = given
        self._as_written = as_written
        nodes = graph.ordered()
        self.is_quantized = any(_contains(node, (*ROUNDING, ops.Dequantize)) for node in nodes)
        self._has_half_weights = options.fp16
        halves = options.fp16 or any(port.dtype == F16 for node in nodes if node.inputs for port in node.outputs)
        of_floats = HALF if halves else FULL
        usual = QUANTIZED if self.is_quantized else of_floats
        self.tolerance = COMPRESSED.get(options.compress_weights or "", usual) if given is None else given
        # Fixed-point numbers are as coarse in a faint channel as in a strong one.
        self._by_line = not (self.is_quantized or options.compress_weights or options.target == "seedot")
        detectors = [node for node in nodes if _contains(node, _DETECTING)]
        self.behind_detectors = {node for layer in nx.bfs_layers(graph, detectors) for node in layer}
        self._lists = {node.name for node in graph.results if node in self.behind_detectors}

    def compare(self, trial: Trial, got: dict[str, Array], *, strictly: bool = False) -> list[Comparison]:
        found = [self._comparison(name, got[name], want, []) for name, want in trial.want.items()]
        if strictly or all(item.passed for item in found):
            return found
        if trial.spreads is None:
            trial.spreads = self._spreads(trial)
        return [item if item.passed else self._with_room(item.name, got[item.name], trial) for item in found]

    def add_spread(self, trial: Trial, other: dict[str, Array]) -> None:
        """`other` are outputs that are as right as those that the trial wants."""
        trial.spreads = [*(trial.spreads or self._spreads(trial)), (other, trial.want, False)]

    def plain_error(self, got: Array, want: Array) -> float:
        """On the scale of the whole tensor."""
        return self._error(got, want, measures.scales_of(want, by_line=False), is_list=False)

    def _spreads(self, trial: Trial) -> list[tuple[dict[str, Array], dict[str, Array], bool]]:
        try:
            plain = self._as_written(Evaluation(self._graph, trial.inputs).outputs())
        except MISFITS:
            return []
        twins = functools.partial(twin_values, self._graph, trial.inputs, self._graph.outputs, dither=self.is_quantized)
        kinds = [False, True] if self._has_half_weights else [False]
        return [(self._as_written(twin), plain, is_half) for is_half in kinds for twin in twins(half_weights=is_half)]

    def _with_room(self, name: str, got: Array, trial: Trial) -> Comparison:
        want = trial.want[name]
        spreads = [(a[name], b[name], is_half) for a, b, is_half in trial.spreads or () if name in a and name in b]
        if spreads:
            return self._comparison(name, got, want, spreads)
        # Nothing shows what cancels in a faint line, so only the whole tensor can be judged.
        error = self._error(got, want, measures.scales_of(want, by_line=False), is_list=name in self._lists)
        return Comparison(name, want.shape, error, self.tolerance)

    def _comparison(self, name: str, got: Array, want: Array, spreads: list[tuple[Array, Array, bool]]) -> Comparison:
        scales, tolerance = measures.scales_of(want, by_line=self._by_line), self.tolerance
        is_list = name in self._lists
        if is_list or self._are_indices(want) or self.is_quantized:
            # Ties decide these, so they are allowed to differ as much as right results do.
            for twin, plain, _ in spreads if self._given is None else ():
                apart = self._error(twin, plain, measures.scales_of(plain, by_line=self._by_line), is_list=is_list)
                tolerance = max(tolerance, apart if self.is_quantized else _MARGIN * apart)
        elif spreads:
            room = self._room(want, spreads)
            tolerance = max(tolerance, float((room / measures.scales_of(want, by_line=False)).max(initial=0)))
            scales = np.maximum(scales * self.tolerance, room) / tolerance if tolerance else scales
        return Comparison(name, want.shape, self._error(got, want, scales, is_list=is_list), tolerance)

    def _room(self, want: Array, spreads: list[tuple[Array, Array, bool]]) -> Array:
        """For each element. FP16 weights may blur a faint line, but must keep the whole within the tolerance."""
        room, limit = np.zeros(want.shape), self.tolerance * measures.scales_of(want, by_line=False)
        for twin, plain, is_half in spreads:
            if twin.shape == plain.shape == want.shape:
                apart = _MARGIN * measures.line_peaks(measures.sizes_of(twin.astype(np.float64) - plain))
                room = np.maximum(room, np.minimum(apart, limit) if is_half or self._given is not None else apart)
        return room

    def _are_indices(self, want: Array) -> bool:
        return want.dtype.kind in "iub" and not (self.is_quantized and want.dtype.itemsize <= 2)

    def _error(self, got: Array, want: Array, scales: Array, *, is_list: bool) -> float:
        are_indices = self._are_indices(want)
        error = measures.share_that_differs(got, want) if are_indices else measures.error_of(got, want, scales)
        return min(error, measures.unordered_error(got, want)) if is_list and error > self.tolerance else error
