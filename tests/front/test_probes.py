"""Thousands of single calls, each against what its real framework computed. See generators/probes.py.

Only the reader and the extractors run, and then the NumPy evaluation of the core graph.
"""

import functools
import itertools
import json
import math
import zipfile

import numpy as np
import pytest

from mo.collector import resting_collector
from mo.errors import ModelError, MoError, UnsupportedError
from mo.front.source import CONSTANT, SourceNode
from mo.graph.dims import may_equal
from mo.graph.interpreter import evaluate_graph
from mo.graph.samples import relative_error
from mo.graph.tensors import ArrayTensor
from tests.fixtures.generators.probes import FOLDER, families
from tests.front.defaults import leave_out_defaults, wrong_defaults
from tests.front.lowering import conversion_of
from tests.support import run_graph

FAMILIES = {
    f"{path.stem.rstrip('23')}/{path.stem}/{family}": (FOLDER / path.stem / f"{family}.zip", probes)
    for path in sorted(FOLDER.glob("*.txt"))
    for family, probes in families(path.stem).items()
}
# Two kinds of family need a written model. Random numbers have no NumPy evaluation, and only the writer compresses.
EVALUATORS = {
    "draws": functools.partial(run_graph, target="onnx"),
    "fp16": functools.partial(run_graph, compress_to_fp16=True),
}
TOLERANCE, FLOAT16_TOLERANCE = 2e-5, 2e-3


class Recording:
    def __init__(self, path, probes, folder):
        with zipfile.ZipFile(path) as archive:
            archive.extractall(folder)
        index = json.loads((folder / "index.json").read_text(encoding="utf-8"))
        assert [text for text, _ in index["probes"]] == [probe.expression for probe in probes], "record it again"
        with (folder / "arrays.bin").open("rb") as file:
            arrays = [np.fromfile(file, dtype, math.prod(shape)).reshape(shape) for dtype, shape in index["arrays"]]
        self.evaluate = EVALUATORS.get(path.stem, evaluate_graph)
        self.inputs = dict(zip(index["inputs"], arrays, strict=False))
        self.conversion = conversion_of(input_model=folder / index["model"])
        self.source = self.conversion.read()
        owners = [probe for probe, (_, count) in zip(probes, index["probes"], strict=True) for _ in range(count)]
        assert {probe.line for probe in owners} == {probe.line for probe in probes}, "the framework rejects a line"
        self.outputs = list(zip(owners, self.source.outputs, arrays[len(self.inputs) :], strict=True))

    def input_of(self, endpoint):
        return self.inputs[endpoint.names[0].removesuffix(":0")]

    def lower(self, outputs):
        self.source.outputs = [endpoint for _, endpoint, _ in outputs]
        return self.conversion.lower(self.source)

    def freeze_inputs(self):
        for endpoint in self.source.inputs:
            value = ArrayTensor(self.input_of(endpoint))
            self.source.replace(self.source.producer(endpoint.tensor), SourceNode(CONSTANT, (), {"value": value}))
        self.source.inputs = []

    def leave_out_defaults(self):
        """Returns the defaults that are wrong, since the numbers of a probe need not show each."""
        format, faults = self.conversion.format.name, set()
        for node in self.source.walk():
            faults.update(wrong_defaults(format, node.op, node.version))
            leave_out_defaults(format, node)
        return sorted(faults)

    def wrong_results(self, outputs=None):
        outputs = outputs or [output for output in self.outputs if not output[0].refusal]
        try:
            graph = self.lower(outputs)
        except MoError as error:
            if len(outputs) == 1:
                return [f"{outputs[0][0].expression}: {error}"]
            middle = len(outputs) // 2
            return self.wrong_results(outputs[:middle]) or self.wrong_results(outputs[middle:]) or [str(error)]
        ports = list(graph.outputs)
        results = self.evaluate(graph, [self.input_of(endpoint) for endpoint in self.source.inputs])
        return [
            f"{probe.expression}: {fault}"
            for (probe, _, want), port, got in zip(outputs, ports, results, strict=True)
            if (fault := difference(port, got, want))
        ]

    def wrong_refusals(self):
        faults = []
        for probe, outputs in itertools.groupby(self.outputs, lambda output: output[0]):
            if probe.refusal:
                try:
                    self.lower(list(outputs))
                    faults.append(f"{probe.expression}: it is not refused")
                except (ModelError, UnsupportedError) as error:
                    if probe.refusal not in error.message or not error.node:
                        faults.append(f"{probe.expression}: {error}")
        return faults


def difference(port, got, want):
    """In words, or "" if there is none. Integers must be equal."""
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"{got.dtype}{list(got.shape)} is not {want.dtype}{list(want.shape)}"
    if port.rank != want.ndim or not all(map(may_equal, port.shape, want.shape)):
        return f"{port.type} was inferred for {list(want.shape)}"
    if want.dtype.kind != "f":
        is_same = np.array_equal(got, want)
    else:
        is_same = relative_error(got, want) <= (FLOAT16_TOLERANCE if want.dtype == np.float16 else TOLERANCE)
    if is_same:
        return ""
    at = np.argmax(np.abs(got.astype(np.float64) - want))
    return f"element {at} is {got.flat[at]}, not {want.flat[at]}"


@pytest.mark.parametrize("family", FAMILIES)
def test_probes_give_the_recorded_outputs(family, tmp_path):
    with resting_collector(), np.errstate(all="ignore"):
        recording = Recording(*FAMILIES[family], tmp_path)
        faults = recording.wrong_results() + recording.wrong_refusals()
        faults += recording.leave_out_defaults()
        # There the frozen inputs would be weights, and be rounded.
        if not family.endswith("fp16"):
            recording.freeze_inputs()
            faults += [f"on constants and without defaults, {fault}" for fault in recording.wrong_results()]
    assert not faults, "\n".join(faults)
