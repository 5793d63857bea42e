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
from mo.front.source import SourceGraph
from mo.graph.dims import Dim, unknown
from mo.graph.graph import Graph, Port
from mo.graph.interpreter import evaluate_graph
from mo.graph.op import Constant, Parameter, Result
from mo.graph.samples import relative_error, sample_inputs
from mo.graph.text import format_graph
from mo.graph.types import Array, TensorType
from mo.pipeline import Conversion
from mo.registry import Registry
from mo.rewrite.context import Context
from mo.rewrite.core import core_driver
from mo.rewrite.passes import Pass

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
    schedule = Registry([Path(path) for path in extensions]).schedule()
    return {old: schedule.passes[new] for old, new in schedule.retired.items()} | schedule.passes


def op_types(graph: Graph) -> list[str]:
    """The kinds of the graph's ops in running order, without inputs, outputs and constants."""
    return [node.op.kind for node in graph.ordered() if not isinstance(node.op, Constant | Parameter | Result)]


def check_rewrite(
    graph: Graph | Any,
    *passes: type[Pass] | str,
    inputs: Sequence[Array] | None = None,
    tolerance: float = 1e-5,
    outputs: Sequence[Array] | None = None,
    **options: Any,
) -> Graph:
    """Run passes, given as classes or built-in ids, on `graph` in place.

    Asserts that they change it, that its interface and its numbers stay, and that a second run changes nothing.

    Front passes take a model or a `SourceGraph` instead, with options as for `convert_model`, and the core graph that
    the extractors then build is returned. Where the model has an op that only the pass can convert, give `inputs` and
    the right `outputs`.
    """
    trial = _trial(graph, passes, options)
    before = trial.text()
    original = trial.core() if outputs is None else None
    if original is None:
        assert inputs is not None and outputs is not None, "`outputs` need `inputs`"
        feeds, wanted = [inputs], [outputs]
    else:
        feeds = [sample_inputs(original, size) for size in _TRIAL_SIZES] if inputs is None else [inputs]
        wanted = [evaluate_graph(original, feed) for feed in feeds]
    interface = None if original is None else _interface(original)
    after = trial.run()
    assert after != before, f"the passes changed nothing in:\n{before}"
    result, change = trial.core(), f"{before}\n\nbecame\n\n{after}"
    assert interface in (None, _interface(result)), f"the inputs or outputs changed:\n{change}"
    for feed, arrays in zip(feeds, wanted, strict=True):
        for got, want in zip(evaluate_graph(result, feed), arrays, strict=True):
            assert (error := relative_error(got, want)) <= tolerance, f"an output is off by {error:.2g}:\n{change}"
    again = trial.run()
    assert again == after, f"a second run changed the graph again:\n{after}\n\nbecame\n\n{again}"
    return result


def check_unchanged(graph: Graph | Any, *passes: type[Pass] | str, **options: Any) -> None:
    """Asserts that the passes leave `graph`, or for front passes the model, as it is."""
    trial = _trial(graph, passes, options)
    before, after = trial.text(), trial.run()
    assert after == before, f"the passes fired:\n{before}\n\nbecame\n\n{after}"


def _trial(graph: Any, passes: Sequence[type[Pass] | str], options: Mapping[str, Any]) -> _CoreTrial | _FrontTrial:
    registry = Registry.for_options(options)
    known = load_passes(*registry.parse(options).extensions) if any(isinstance(item, str) for item in passes) else {}
    kinds = [known[item] if isinstance(item, str) else item for item in passes]
    for kind in kinds:
        assert not kind.problem(), f"{kind.id} {kind.problem()}"
        is_front = kind.phase == "front"
        assert is_front != isinstance(graph, Graph), f"{kind.id} needs a {'model' if is_front else 'core graph'}"
    if isinstance(graph, Graph):
        return _CoreTrial(graph, kinds, Context(registry.parse(options)))
    return _FrontTrial(graph, kinds, registry, options)


class _CoreTrial:
    def __init__(self, graph: Graph, passes: Sequence[type[Pass]], context: Context) -> None:
        self._graph = graph
        self._passes = passes
        self._context = context

    def text(self) -> str:
        return format_graph(self._graph)

    def core(self) -> Graph:
        return self._graph

    def run(self) -> str:
        self._graph.remove_dead()
        with closing(core_driver(self._context)) as driver:
            driver.run_stage(self._graph, [kind(self._context) for kind in self._passes])
        return self.text()


class _FrontTrial:
    """The model is read and cut as usual, with all front passes but those on trial."""

    def __init__(
        self, model: Any, passes: Sequence[type[Pass]], registry: Registry, options: Mapping[str, Any]
    ) -> None:
        is_read = isinstance(model, SourceGraph)
        assert not is_read or "framework" in options, "name the format of a SourceGraph, as in framework='onnx'"
        context = Context(registry.parse({"input_model": None if is_read else model, **options}))
        self._conversion = Conversion(context, registry, registry.formats[options["framework"]] if is_read else None)
        self._conversion.schedule.disable([kind.id for kind in passes])
        self._source = context.source = model if is_read else self._conversion.read()
        self._passes = passes

    def text(self) -> str:
        return "\n".join([self._source.text(), *(f"{node.op} {dict(node.attributes)}" for node in self._source.walk())])

    def core(self) -> Graph:
        return self._conversion.lower(self._source)

    def run(self) -> str:
        with closing(self._conversion.front_driver()) as driver:
            driver.run_stage(self._source, [kind(self._conversion.context) for kind in self._passes])
        return self.text()


def _interface(graph: Graph) -> list[Any]:
    terminals = zip((*graph.parameters, *graph.results), (*graph.inputs, *graph.outputs), strict=True)
    return [(node.op.attributes["names"], port.dtype) for node, port in terminals]
