"""Finds a model's graph file, and reads it in whichever form it has."""

from __future__ import annotations

from pathlib import Path

from mo.errors import ModelError, OptionError
from mo.front.formats import open_model, starts_with
from mo.front.paddle import JSON_START
from mo.front.paddle.graphs import source_graph
from mo.front.paddle.weights import read_weights
from mo.front.source import SourceGraph
from mo.graph.files import MappedFile
from mo.options.flags import Options
from mo.rewrite.context import Context


def read(context: Context) -> SourceGraph:
    file = _open_graph(context.options)
    # Only the protobuf form pays for loading the protobuf library.
    if starts_with(JSON_START, file):
        from mo.front.paddle.pir import read_program
    else:
        from mo.front.paddle.fluid import read_program
    program = read_program(file)
    return source_graph(program, read_weights(file, program.parameters))


def _open_graph(options: Options) -> MappedFile:
    path = options.input_model
    if not isinstance(path, Path):
        return open_model(options)
    if path.is_dir():
        return MappedFile.open(_only_graph(path))
    if path.suffix == ".pdparams":
        raise ModelError(f"'{path}' is a checkpoint, which has no graph. Export the model with paddle.jit.save")
    if path.suffix == ".pdiparams":
        beside = [graph for suffix in (".json", ".pdmodel") if (graph := path.with_suffix(suffix)).exists()]
        if not beside:
            raise ModelError(f"'{path}' holds only weights, and there is no {path.stem}.json or {path.stem}.pdmodel")
        return MappedFile.open(beside[0])
    return MappedFile.open(path)


def _only_graph(folder: Path) -> Path:
    graphs = [*folder.glob("__model__"), *sorted(folder.glob("*.pdmodel"))]
    graphs += [path for path in sorted(folder.glob("*.json")) if starts_with(JSON_START, MappedFile.open(path))]
    # Where one model is there in both forms, the newer is taken.
    found = list({path.stem: path for path in graphs}.values())
    if not found:
        raise ModelError(f"'{folder}' has no Paddle graph: a .pdmodel, a .json of Paddle 3, or a __model__")
    if len(found) > 1:
        raise OptionError(f"'{folder}' has {len(found)} models; name one with --input_model, as '{found[0]}'")
    return found[0]
