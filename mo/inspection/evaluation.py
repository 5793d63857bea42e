"""Values of a graph that is being rewritten, computed on demand."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from mo.errors import MoError
from mo.graph.graph import Graph, Node, Port
from mo.graph.interpreter import evaluate_op
from mo.graph.op import Constant, Parameter, ReadValue
from mo.graph.samples import sample_inputs
from mo.graph.types import Array

# Sizes to try for a dynamic first axis and for other dynamic axes. Networks with strides need multiples of 32.
TRIAL_SIZES = ((2, 32), (3, 64), (1, 32), (1, 64), (1, 224), (1, 256), (2, 2), (3, 3), (1, 1))
# What NumPy raises when sizes or indices that were chosen for a dynamic graph do not fit it.
MISFITS = (MoError, ValueError, IndexError, ZeroDivisionError)


def trial_inputs(graph: Graph) -> Iterator[list[Array]]:
    """Seeded inputs of different shapes. The caller takes as many as it needs of those that the model accepts."""
    seen = set()
    for batch, size in TRIAL_SIZES:
        inputs = sample_inputs(graph, size, batch=batch)
        if (shapes := tuple(array.shape for array in inputs)) not in seen:
            seen.add(shapes)
            yield inputs


class Evaluation:
    """A port's value is None if it depends on an op that is random or has no NumPy evaluation."""

    def __init__(self, graph: Graph, inputs: Sequence[Array], earlier: Evaluation | None = None) -> None:
        """`earlier` is the call whose state this one goes on from."""
        self.graph = graph
        self._state = {} if earlier is None else earlier._next_state()
        self.inputs = inputs
        self._values: dict[Port, Array | None] = {
            port: np.asarray(array, port.dtype) for port, array in zip(graph.inputs, inputs, strict=True)
        }

    def outputs(self) -> list[Array | None]:
        return [self[port] for port in self.graph.outputs]

    def __getitem__(self, wanted: Port) -> Array | None:
        pending = [wanted]
        while pending:
            node = pending[-1].node
            if missing := [port for port in node.inputs if self._is_missing(port)]:
                pending += missing
            elif self._is_missing(pending.pop()):
                arrays = [array for port in node.inputs if (array := self._value(port)) is not None]
                results: Sequence[Array | None] = [None] * len(node.outputs)
                if len(arrays) == len(node.inputs) and node.op.is_evaluable and not isinstance(node.op, Parameter):
                    results = self.compute(node, arrays)
                self._values.update(zip(node.outputs, results, strict=True))
        return self._value(wanted)

    def compute(self, node: Node, arrays: list[Array]) -> list[Array]:
        if isinstance(node.op, ReadValue) and (kept := self._state.get(node.op.variable)) is not None:
            return [kept]
        return evaluate_op(node.op, arrays, [port.dtype for port in node.outputs])

    def _next_state(self) -> dict[str, Array | None]:
        return {node.op.attributes["variable"]: self[node.inputs[0]] for node in self.graph.assigns}

    def _is_missing(self, port: Port) -> bool:
        return port not in self._values and not isinstance(port.op, Constant)

    def _value(self, port: Port) -> Array | None:
        """Weights are read anew each time, so that they are never all in memory."""
        return port.op.tensor.numpy() if isinstance(port.op, Constant) else self._values[port]
