"""The source's side of a verification."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mo.front.formats import open_model
from mo.front.source import CONSTANT, INPUT, SourceNode
from mo.graph.graph import Port
from mo.graph.types import Array, DType
from mo.inspection.evaluation import MISFITS, Evaluation
from mo.options.flags import Options
from mo.pipeline import Conversion
from mo.rewrite.context import Context
from mo.verify import feeds
from mo.verify.judge import Trial
from mo.verify.noise import FixedNoise
from mo.verify.processes import Call, Runs, run_in_subprocess
from mo.verify.values import Draw
from mo.verify.worker import carried_over

OWN_EVALUATION = "mo's NumPy evaluation of the unoptimized graph"


def _take_fed_type(node: SourceNode | None) -> DType:
    """The type that --input gives an input. The source itself reads its own."""
    assert node is not None
    node.attributes = attributes = dict(node.attributes)
    fed: DType = attributes.pop("fed_as", attributes["type"].dtype)
    return fed


class Reference:
    """The source, cut as the flags say, and the core graph that the extractors make of it."""

    def __init__(self, options: Options, folder: Path, carried: Mapping[str, str]) -> None:
        """`carried` is as in the context of the conversion that is checked."""
        self.options = options
        self.carried = carried
        self.noise = FixedNoise()
        self.context = Context(options, observers=[self.noise], quiet=True)
        conversion = Conversion(self.context)
        self.format, self.target, self.title = conversion.format, conversion.target, conversion.format.title
        # It keeps the plugins' modules alive too.
        self._conversion = conversion
        self.source = conversion.read()
        self._fed_types = [_take_fed_type(self.source.producer(endpoint.tensor)) for endpoint in self.source.inputs]
        self.graph = conversion.lower(self.source)
        self.outputs = [endpoint.tensor for endpoint in self.source.outputs]
        self._folder = folder

    def replaced(self, id: str) -> str | None:
        """The pass whose place this one takes."""
        return self._conversion.schedule.passes[id].replaces

    def settled_draws(self) -> dict[Port, Draw]:
        return feeds.settled_draws(self.graph, self._fed_types, self.context)

    def trial(self, inputs: Sequence[Array], *, continues: bool = False) -> Trial:
        """One in which the source's graph gets about these inputs."""
        return self.trial_fed(feeds.fed_inputs(inputs, self._fed_types, self.context), continues=continues)

    def trial_fed(self, fed: list[Array], *, continues: bool = False) -> Trial:
        return Trial(fed, feeds.source_inputs(fed, self.graph, self.context), continues=continues)

    def as_written(self, outputs: Sequence[Array | None]) -> dict[str, Array]:
        return feeds.written_outputs(outputs, self.graph, self.context)

    def outputs_among(self, values: Mapping[str, Array]) -> dict[str, Array]:
        return self.as_written([values.get(name) for name in self.outputs])

    def inner_tensors(self) -> dict[str, Port]:
        """The source's computed tensors in running order."""
        found: dict[str, Port] = {}
        for node in self.graph.ordered():
            if node.inputs:
                found |= {name: port for port in node.outputs for name in port.names if name not in found}
        return found | dict(zip(self.outputs, self.graph.outputs, strict=True))

    def run_framework(
        self, trials: Sequence[Trial], wanted: Sequence[str], enough: int | None = None, *, optimized: bool = False
    ) -> Runs:
        model = self._describe(is_changed=list(wanted) != self.outputs)
        if model is None:
            return Runs(None, {}, "a framework's object is not handed to another process; verify its saved file")
        names = [endpoint.tensor for endpoint in self.source.inputs]
        calls = []
        for trial in trials:
            if (noise := self._noise_for(trial)) is None:
                return Runs(None, {}, "its random numbers cannot be replaced in the framework")
            feed = dict(zip(names, trial.inputs, strict=True)) | self.source.frozen_values | noise
            calls.append(Call(feed, trial.continues, optimized))
        runs = run_in_subprocess(self.format, model, calls, wanted, enough=enough, python=self.options.verify_python)
        lacking = [name for values in runs.values.values() for name in self.outputs if name not in values]
        return Runs(runs.title, {}, f"it has no tensor '{lacking[0]}'") if lacking else runs

    def _noise_for(self, trial: Trial) -> dict[str, Array] | None:
        """The results of the random nodes, for the framework to take as inputs."""
        if not self.noise.nodes:
            return {}
        nodes, ports = [node for node in self.source if node.name in self.noise.nodes], self.inner_tensors()
        if {node.name for node in nodes} != {*self.noise.nodes}:
            return None
        evaluation = Evaluation(self.graph, trial.inputs)
        try:
            found = {name: evaluation[ports[name]] for node in nodes for name in node.outputs if name in ports}
        except MISFITS:
            return None
        return {name: x for name, x in found.items() if x is not None} or None

    def run_own(self, trials: Sequence[Trial], wanted: Sequence[str], enough: int | None = None) -> Runs:
        ports, values, problem = self.inner_tensors(), dict[int, dict[str, Array]](), ""
        names, evaluation, last = [endpoint.tensor for endpoint in self.source.inputs], None, dict[str, Array]()
        for number, trial in enumerate(trials):
            feed = dict(zip(names, trial.inputs, strict=True))
            try:
                feed = carried_over(feed, last, self._carried_tensors()) if trial.continues else feed
                evaluation = Evaluation(self.graph, list(feed.values()), evaluation if trial.continues else None)
                found = {name: value for name in wanted if (value := evaluation[ports[name]]) is not None}
            except (*MISFITS, KeyError) as error:
                problem = problem or str(error)
                continue
            if not found.keys() >= {*self.outputs}:
                return Runs(OWN_EVALUATION, {}, "an op has no NumPy evaluation")
            values[number], last = found, feed | found
            if len(values) == enough:
                break
        return Runs(OWN_EVALUATION, values, problem)

    def _carried_tensors(self) -> dict[str, str]:
        inputs, outputs = (
            {end.names[0]: end.tensor for end in ends} for ends in (self.source.inputs, self.source.outputs)
        )
        return {inputs[name]: outputs.get(output, "") for name, output in self.carried.items()}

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
        is_cut = bool(options.output or self.source.frozen_values or self.source.is_cut_inside or self.noise.nodes)
        nodes = [node for node in self.source.ordered(self.outputs) if node.op not in (INPUT, CONSTANT)]
        return described | {
            "is_source": True,
            "is_cut": is_cut,
            "is_changed": is_changed or is_cut or bool(given.keys() & {"input", "input_shape", "batch", "signature"}),
            "rewired": self.source.rewired,
            "libraries": [
                str(path.absolute()) for path in options.verify_library if self.format.name == options.target
            ],
            "carried": self._carried_tensors(),
            "outputs": self.outputs,
            "nodes": [(node.name, list(node.inputs), list(node.outputs)) for node in nodes],
        }
