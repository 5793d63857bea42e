"""Evaluations that round differently, which show how far two right results may lie apart."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mo import ops
from mo.graph.graph import Graph, Node, Port
from mo.graph.types import F16, Array
from mo.inspection.evaluation import MISFITS, Evaluation

ROUNDING = (ops.Quantize, ops.FakeQuantize)
# Several times the rounding of FP32 and of FP16, since a few twins must cover what any kernel does.
_FULL_NOISE, _HALF_NOISE = 5e-7, 1e-3
_COUNT = 3
# Kernels compute these from a formula around 1, so a result near zero has the error of one near 1.
_APPROXIMATED, _TAIL_NOISE = (ops.Sigmoid, ops.Swish, ops.Mish, ops.Gelu, ops.SoftPlus), 2e-7
_WEIGHTED = (ops.Convolution, ops.ConvolutionTranspose, ops.MatMul, ops.Einsum, ops.Recurrent, ops.Gather)
# Their results are some of their operands' values, and must stay equal to them.
_COPYING = (
    ops.Reshaping, ops.Transpose, ops.Slice, ops.Split, ops.Concat, ops.Gather, ops.Broadcast, ops.Tile, ops.Pad,
    ops.Select, ops.Maximum, ops.Minimum, ops.ReduceMax, ops.ReduceMin, ops.MaxPool, ops.Relu, ops.Clamp, ops.TopK,
    ops.FakeQuantize, ops.Dequantize,
)  # fmt: skip


class _Twin(Evaluation):
    def __init__(self, graph: Graph, inputs: Sequence[Array], seed: int, *, half_weights: bool, dither: bool) -> None:
        self._rng = np.random.default_rng(seed)
        self._half_weights = half_weights
        self._dither = dither
        super().__init__(graph, [self._moved(x, _FULL_NOISE) for x in inputs])

    def compute(self, node: Node, arrays: list[Array]) -> list[Array]:
        op = node.op
        if self._dither and isinstance(op, ROUNDING) and node.inputs[0].constant is None:
            x, *rest = arrays
            step = rest[0] if isinstance(op, ops.Quantize) else (rest[1] - rest[0]) / (op.levels - 1)
            arrays = [x + (step * self._rng.uniform(-0.5, 0.5, x.shape)).astype(x.dtype), *rest]
        if self._half_weights and (isinstance(op, _WEIGHTED) or op.bodies):
            # A loop's weights lie in its body, so what enters it stands in for them.
            pairs = zip(node.inputs, arrays, strict=True)
            arrays = [
                self._moved(x, _HALF_NOISE) if x.ndim > 1 and (port.constant or op.bodies) else x for port, x in pairs
            ]
        results = super().compute(node, arrays)
        if isinstance(op, _APPROXIMATED):
            results = [x + self._rng.uniform(0, _TAIL_NOISE, x.shape).astype(x.dtype) for x in results]
        return results if isinstance(op, _COPYING) else [self._moved(x, _FULL_NOISE) for x in results]

    def _moved(self, x: Array, noise: float) -> Array:
        """Whole numbers are sizes and counts, which no kernel rounds."""
        if x.dtype.kind != "f" or np.array_equal(x, np.rint(x)):
            return x
        noise = _HALF_NOISE if x.dtype == F16 else noise
        return np.asarray(x * (1 + noise * (2 * self._rng.random(x.shape, np.float32) - 1)), x.dtype)


def twin_values(
    graph: Graph, inputs: Sequence[Array], ports: Sequence[Port], *, half_weights: bool = False, dither: bool = False
) -> list[list[Array | None]]:
    """The values of these ports in each twin that runs."""
    found = []
    for seed in range(_COUNT):
        try:
            twin = _Twin(graph, inputs, seed, half_weights=half_weights, dither=dither)
            found.append([twin[port] for port in ports])
        except MISFITS:
            continue
    return found
