"""Runs a graph with each op's NumPy evaluation."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from mo.graph.graph import Graph, Port
from mo.graph.op import Op, Parameter, Result
from mo.graph.types import Array, DType

_ran: ContextVar[set[Graph] | None] = ContextVar("ran", default=None)


@contextmanager
def noting_runs() -> Iterator[set[Graph]]:
    """Gathers the graphs that are evaluated meanwhile, at any depth."""
    token = _ran.set(ran := set[Graph]())
    try:
        yield ran
    finally:
        _ran.reset(token)


def evaluate_op(op: Op, arrays: Sequence[Array], dtypes: Sequence[DType]) -> list[Array]:
    with np.errstate(all="ignore"):
        results = op.evaluate(*arrays)
        if not isinstance(results, (list, tuple)):
            return [np.asarray(results, dtypes[0])]
        return [np.asarray(result, dtype) for result, dtype in zip(results, dtypes, strict=True)]


def evaluate_graph(
    graph: Graph, inputs: Sequence[Array], observe: Callable[[Port, Array], None] | None = None
) -> list[Array]:
    """The graph's outputs. `observe` sees every value as it is computed; values are dropped after their last use."""
    if (ran := _ran.get()) is not None:
        ran.add(graph)
    order = graph.ordered()
    values = {port: np.asarray(array, port.dtype) for port, array in zip(graph.inputs, inputs, strict=True)}
    remaining = Counter(port for node in order for port in node.inputs)
    for node in order:
        if isinstance(node.op, Result):
            continue
        if not isinstance(node.op, Parameter):
            results = evaluate_op(node.op, [values[port] for port in node.inputs], [p.dtype for p in node.outputs])
            values.update(zip(node.outputs, results, strict=True))
        if observe:
            for port in node.outputs:
                observe(port, values[port])
        for port in node.inputs:
            remaining[port] -= 1
            if not remaining[port]:
                del values[port]
    return [values[port] for port in graph.outputs]
