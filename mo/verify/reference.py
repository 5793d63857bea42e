"""The source's side of a verification."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mo.front.formats import open_model
from mo.front.source import CONSTANT, INPUT
from mo.graph.graph import Port
from mo.graph.types import Array
from mo.inspection.evaluation import MISFITS, Evaluation
from mo.options.flags import Options
from mo.pipeline import Conversion
from mo.rewrite.context import Context
from mo.verify.processes import Runs, run_in_process

OWN_EVALUATION = "mo's NumPy evaluation of the unoptimized graph"


class Reference:
    """The source, cut as the flags say, and the core graph that the extractors make of it."""

    def __init__(self, options: Options, folder: Path) -> None:
        self.options = options
        self.context = Context(options, quiet=True)
        conversion = Conversion(self.context)
        self.format, self.target, self.title = conversion.format, conversion.target, conversion.format.title
        # It keeps the plugins' modules alive.
        self._registry = conversion.registry
        self.source = conversion.read()
        self.graph = conversion.lower(self.source)
        self.outputs = [endpoint.tensor for endpoint in self.source.outputs]
        self._folder = folder

    def inner_tensors(self) -> dict[str, Port]:
        """The source's computed tensors in running order."""
        found: dict[str, Port] = {}
        for node in self.graph.ordered():
            if node.inputs:
                found |= {name: port for port in node.outputs for name in port.names if name not in found}
        return found | dict(zip(self.outputs, self.graph.outputs, strict=True))

    def run_framework(self, feeds: Sequence[Sequence[Array]], wanted: Sequence[str], enough: int | None = None) -> Runs:
        model = self._describe(is_changed=list(wanted) != self.outputs)
        if model is None:
            return Runs(None, {}, "a framework's object is not handed to another process; verify its saved file")
        names = [endpoint.tensor for endpoint in self.source.inputs]
        named = [dict(zip(names, feed, strict=True)) | self.source.frozen_values for feed in feeds]
        runs = run_in_process(self.format, model, named, wanted, enough=enough, python=self.options.verify_python)
        lacking = [name for values in runs.values.values() for name in self.outputs if name not in values]
        return Runs(runs.title, {}, f"it has no tensor '{lacking[0]}'") if lacking else runs

    def run_own(self, feeds: Sequence[Sequence[Array]], wanted: Sequence[str], enough: int | None = None) -> Runs:
        ports, values, problem = self.inner_tensors(), dict[int, dict[str, Array]](), ""
        for number, feed in enumerate(feeds):
            evaluation = Evaluation(self.graph, feed)
            try:
                found = {name: value for name in wanted if (value := evaluation[ports[name]]) is not None}
            except MISFITS as error:
                problem = problem or str(error)
                continue
            if not found.keys() >= {*self.outputs}:
                return Runs(OWN_EVALUATION, {}, "an op is random, or has no NumPy evaluation")
            values[number] = found
            if len(values) == enough:
                break
        return Runs(OWN_EVALUATION, values, problem)

    def _describe(self, *, is_changed: bool) -> dict[str, Any] | None:
        """What a runner is told: the flags that name files, and what the cuts have left."""
        options, model = self.options, self.options.input_model
        if model is not None and not isinstance(model, Path):
            if not isinstance(model, bytes) and not hasattr(model, "SerializeToString"):
                return None
            (path := self._folder / f"source.{self.format.name}").write_bytes(open_model(options).data)
            options = dataclasses.replace(options, input_model=path)
        given = options.given()
        described: dict[str, Any] = {
            name: str(value.absolute()) for name, value in given.items() if isinstance(value, Path)
        }
        described |= {name: value for name, value in options.own_flags if name not in described}
        is_cut = bool(options.output or self.source.frozen_values or self.source.is_cut_inside)
        nodes = [node for node in self.source.ordered(self.outputs) if node.op not in (INPUT, CONSTANT)]
        return described | {
            "is_source": True,
            "is_cut": is_cut,
            "is_changed": is_changed or is_cut or bool(given.keys() & {"input", "input_shape", "batch", "signature"}),
            "rewired": self.source.rewired,
            "outputs": self.outputs,
            "nodes": [(node.name, list(node.inputs), list(node.outputs)) for node in nodes],
        }
