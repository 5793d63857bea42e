"""The written model's side of a verification."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from mo.back.destinations import write_files
from mo.back.targets import Interpreter, Target
from mo.builder import Builder
from mo.errors import OptionError
from mo.graph.graph import Graph
from mo.graph.types import Array
from mo.inspection.evaluation import MISFITS, Evaluation
from mo.options.flags import Options
from mo.pipeline import Conversion
from mo.rewrite.context import Context
from mo.verify.processes import Runs, run_in_process

READ_BACK = "mo's NumPy evaluation"


def interpreter_of(target: Target) -> Interpreter | None:
    found: Interpreter | None = target.origin.resolve(target.interpreter)
    return found


def run_written(target: Target, path: Path, graph: Graph, feeds: Sequence[Sequence[Array]]) -> Runs:
    """Run the file that `graph` was written to: on its runtime, or else as mo reads it back."""
    inputs, outputs = ([node.public_name for node in side] for side in (graph.parameters, graph.results))
    if own := interpreter_of(target):
        results = [dict(zip(outputs, own.run(path, feed), strict=True)) for feed in feeds]
        return Runs(own.title, dict(enumerate(results)))
    if target.runner is None:
        raise OptionError(f"--verify cannot run the target {target.name}, which has no runner and no interpreter")
    named = [dict(zip(inputs, feed, strict=True)) for feed in feeds]
    runs = run_in_process(target, {"input_model": str(path)}, named, outputs)
    if runs.title is not None:
        return runs
    conversion = Conversion(Context(Options(input_model=path), quiet=True))
    read_back, values = conversion.lower(conversion.read()), {}
    for number, feed in enumerate(feeds):
        try:
            found = zip(outputs, Evaluation(read_back, feed).outputs(), strict=True)
        except MISFITS as error:
            return Runs(READ_BACK, {}, str(error))
        values[number] = {name: value for name, value in found if value is not None}
    return Runs(READ_BACK, values)


def run_variant(options: Options, folder: Path, feed: Sequence[Array], nodes: Sequence[str] = ()) -> dict[str, Array]:
    """Convert again and run. The results of the named source nodes come too, each under "node:" and its name."""
    conversion = Conversion(Context(options, quiet=True))
    graph = conversion.run()
    # Of the nodes that came from one source node, the last holds its value, though perhaps in another layout.
    namesakes = {node.name: node.output for node in graph.ordered() if node.inputs and len(node.outputs) == 1}
    b = Builder(graph)
    for name in nodes:
        if name in namesakes and namesakes[name].type.dims is not None:
            b.output(namesakes[name], f"node:{name}")
    files = write_files(folder, "variant", lambda destination: conversion.write(graph, destination))
    return run_written(conversion.target, files[0], graph, [feed]).values.get(0, {})
