"""The written model's side of a verification."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mo import ops
from mo.back.destinations import write_files
from mo.back.targets import Interpreter, Target
from mo.errors import OptionError
from mo.graph.graph import Graph
from mo.graph.types import Array
from mo.inspection.evaluation import MISFITS, Evaluation
from mo.options.flags import Options
from mo.pipeline import Conversion
from mo.rewrite.context import Context, Observer
from mo.verify.noise import FixedNoise
from mo.verify.processes import Call, Runs, run_in_subprocess
from mo.verify.worker import carried_over

READ_BACK = "mo's NumPy evaluation"
UNWRITTEN = "mo's NumPy evaluation of the optimized graph"


class Written(NamedTuple):
    """A model's main file, with the graph that it was written from and the context of that conversion."""

    path: Path
    graph: Graph
    context: Context

    @property
    def carried(self) -> dict[str, str]:
        return {name: output for name, (output, _) in self.context.exposed.items()}

    def feed(self, given: Mapping[str, Array]) -> dict[str, Array]:
        """All its inputs, from those that the source has too."""
        batch = next((len(x) for name, x in given.items() if name in self.context.carried and x.ndim), 1)
        # The one other new input is beam_idx, which here leaves each beam as it is.
        feed = {
            node.public_name: given.get(node.public_name, np.arange(batch, dtype=np.int32))
            for node in self.graph.parameters
        }
        for name, (_, first) in self.context.exposed.items():
            feed[name] = np.asarray(Evaluation(self.graph, list(feed.values()))[first])
        return feed


def interpreter_of(target: Target) -> Interpreter | None:
    found: Interpreter | None = target.origin.resolve(target.interpreter)
    return found


def write_variant(
    options: Options,
    folder: Path,
    observers: Sequence[Observer] = (),
    *,
    change: Callable[[Graph], None] | None = None,
    keeps_noise: bool = False,
) -> Written:
    """Converts again, with fixed numbers in the place of random ones. `change` gets the graph before it is written."""
    watching = list(observers) if keeps_noise else [FixedNoise(), *observers]
    conversion = Conversion(Context(options, observers=watching, quiet=True))
    graph = conversion.run()
    if change:
        change(graph)
    place = Path(tempfile.mkdtemp(dir=folder))
    files = write_files(place, options.stem, lambda destination: conversion.write(graph, destination))
    return Written(files[0], graph, conversion.context)


def run_written(target: Target, written: Written, calls: Sequence[Call]) -> Runs:
    """On its runtime, or else as mo reads it back."""
    outputs = [node.public_name for node in written.graph.results]
    if own := interpreter_of(target):
        plain = {at: list(call.feed.values()) for at, call in enumerate(calls) if not call.optimized}
        return Runs(
            own.title, {at: dict(zip(outputs, own.run(written.path, x), strict=True)) for at, x in plain.items()}
        )
    if target.runner is None:
        raise OptionError(f"--verify cannot run the target {target.name}, which has no runner and no interpreter")
    libraries = [str(path.absolute()) for path in written.context.options.verify_library]
    model = {"input_model": str(written.path), "carried": written.carried, "libraries": libraries}
    runs = run_in_subprocess(target, model, calls, outputs)
    if not runs.values and not libraries and custom_ops(written.graph):
        return _evaluated(written.graph, UNWRITTEN, written, calls)
    if runs.title is not None:
        return runs
    conversion = Conversion(Context(Options(input_model=written.path), quiet=True))
    return _evaluated(conversion.lower(conversion.read()), READ_BACK, written, calls)


def custom_ops(graph: Graph) -> list[str]:
    """The kinds of op that the runtime needs a library for."""
    return list(dict.fromkeys(node.op.kind for node in graph.walk() if isinstance(node.op, ops.CustomOp)))


def _evaluated(graph: Graph, title: str, written: Written, calls: Sequence[Call]) -> Runs:
    outputs = [node.public_name for node in written.graph.results]
    values, evaluation, last = {}, None, dict[str, Array]()
    for number, call in enumerate(calls):
        if call.optimized:
            continue
        feed = carried_over(call.feed, last, written.carried) if call.continues else dict(call.feed)
        try:
            inputs = [feed[node.public_name] for node in graph.parameters]
            evaluation = Evaluation(graph, inputs, evaluation if call.continues else None)
            found = zip(outputs, evaluation.outputs(), strict=True)
        except MISFITS as error:
            return Runs(title, {}, str(error))
        values[number] = {name: value for name, value in found if value is not None}
        last = feed | values[number]
    return Runs(title, values)
