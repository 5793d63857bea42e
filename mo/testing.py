"""Checks for passes. The built-in passes are tested with these too."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from mo.builder import Builder
from mo.graph.dims import Dim, unknown
from mo.graph.graph import Graph, Port
from mo.graph.interpreter import evaluate_graph
from mo.graph.op import Constant, Parameter, Result
from mo.graph.samples import relative_error, sample_inputs
from mo.graph.text import format_graph
from mo.graph.types import Array, TensorType
from mo.rewrite.context import Context
from mo.rewrite.core import CoreSite
from mo.rewrite.driver import Driver
from mo.rewrite.passes import CorePass, Pass
from mo.rewrite.registry import Registry

__all__ = ["RandomBuilder", "check_rewrite", "check_unchanged", "evaluate_graph", "load_passes", "op_types"]

_TRIAL_SIZES = (2, 3)


class RandomBuilder(Builder):
    """A builder of test graphs, with seeded random weights."""

    def __init__(self, seed: int = 0) -> None:
        super().__init__()
        self.rng = np.random.default_rng(seed)

    def parameter(self, name: str, shape: Sequence[Dim | None], dtype: npt.DTypeLike = np.float32) -> Port:
        """An input. None stands for a dynamic axis."""
        return self.input(TensorType(np.dtype(dtype), [unknown() if dim is None else dim for dim in shape]), name)

    def random(self, *shape: int) -> Port:
        return self.constant(self.rng.normal(size=shape), np.float32)

    def positive(self, *shape: int) -> Port:
        return self.constant(self.rng.uniform(0.5, 2, shape), np.float32)


def load_passes(*extensions: str | os.PathLike[str]) -> Mapping[str, type[Pass]]:
    """The built-in passes and those of these plugin folders or files, by id."""
    registry = Registry([Path(path) for path in extensions])
    return {old: registry.passes[new] for old, new in registry.retired.items()} | registry.passes


def op_types(graph: Graph) -> list[str]:
    """The kinds of the graph's ops in running order, without inputs, outputs and constants."""
    return [node.op.kind for node in graph.ordered() if not isinstance(node.op, Constant | Parameter | Result)]


def check_rewrite(
    graph: Graph, *passes: type[Pass] | str, inputs: Sequence[Array] | None = None, tolerance: float = 1e-5
) -> Graph:
    """Run passes, given as classes or built-in ids, on `graph` in place.

    Asserts that they change it, that its interface and its numbers stay, and that a second run changes nothing.
    """
    feeds = [sample_inputs(graph, size) for size in _TRIAL_SIZES] if inputs is None else [inputs]
    before, interface = format_graph(graph), _interface(graph)
    wanted = [evaluate_graph(graph, feed) for feed in feeds]
    after = _run(graph, passes)
    assert after != before, f"the passes changed nothing in:\n{before}"
    assert _interface(graph) == interface, f"the inputs or outputs changed:\n{before}\n\nbecame\n\n{after}"
    for feed, outputs in zip(feeds, wanted, strict=True):
        for got, want in zip(evaluate_graph(graph, feed), outputs, strict=True):
            error = relative_error(got, want)
            assert error <= tolerance, f"an output is off by {error:.2g}:\n{before}\n\nbecame\n\n{after}"
    again = _run(graph, passes)
    assert again == after, f"a second run changed the graph again:\n{after}\n\nbecame\n\n{again}"
    return graph


def check_unchanged(graph: Graph, *passes: type[Pass] | str) -> None:
    """Asserts that the passes leave `graph` as it is."""
    before = format_graph(graph)
    after = _run(graph, passes)
    assert after == before, f"the passes fired:\n{before}\n\nbecame\n\n{after}"


def _run(graph: Graph, passes: Sequence[type[Pass] | str]) -> str:
    context = Context()
    known = load_passes() if any(isinstance(item, str) for item in passes) else {}
    made = [(known[item] if isinstance(item, str) else item)(context) for item in passes]
    core = [item for item in made if isinstance(item, CorePass)]
    assert len(core) == len(made), "test a front pass through mo.convert_model, since it needs a source graph"
    graph.remove_dead()
    with closing(Driver(context, CoreSite)) as driver:
        driver.run_stage(graph, core)
    return format_graph(graph)


def _interface(graph: Graph) -> list[Any]:
    terminals = zip((*graph.parameters, *graph.results), (*graph.inputs, *graph.outputs), strict=True)
    return [(node.op.attributes["names"], port.dtype) for node, port in terminals]
