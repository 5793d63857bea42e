"""How --verify does on seeded faults in the fixtures, and on right models.

python -m benchmarks.planted faults [COUNT]
python -m benchmarks.planted alarms FOLDER [mo flags]
"""

import json
import os
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np

import mo
from mo.cli.parser import parse_arguments
from mo.verify.diagnosis import Diagnosis, Finding
from mo.verify.processes import Runs
from mo.verify.reference import Reference
from tests.support import FIXTURES

_PLUGIN = """
import random
import numpy as np
from mo.plugin import *

SWAPS = {ops.Add: ops.Subtract, ops.Multiply: ops.Add, ops.Sigmoid: ops.Tanh, ops.Tanh: ops.Sigmoid, ops.Relu: ops.Abs,
         ops.Maximum: ops.Minimum, ops.Exp: ops.Abs, ops.ReduceMean: ops.ReduceMax, ops.ReduceSum: ops.ReduceMean,
         ops.Softmax: ops.LogSoftmax}

def faults(b, node):
    op, inputs = node.op, node.inputs
    if type(op) in SWAPS:
        yield "op", lambda: b.apply(SWAPS[type(op)](**op.attributes), *inputs)
    for name, value in op.attributes.items():
        if type(value) is float and name != "epsilon" and np.isfinite(value):
            yield name, lambda name=name, value=value: b.apply(op.replace(**{name: value / 2 + 0.25}), *inputs)
    if isinstance(op, ops.Window) and op.pads_begin != op.pads_end:
        yield "pads", lambda: b.apply(op.replace(pads_begin=op.pads_end, pads_end=op.pads_begin), *inputs)
    if isinstance(op, ops.Convolution | ops.MatMul) and inputs[1].constant:
        def row():
            weights = inputs[1].constant.numpy().copy()
            weights[random.Random(SEED).randrange(len(weights))] *= -1
            return b.apply(op, inputs[0], weights)
        yield "weight row", row

class Planted(MiddleReplacementPattern):
    stage = "finish"
    def run(self, b):
        nodes = [x for x in b.graph.ordered() if len(x.outputs) == 1 and x.inputs and x.output.type.is_float]
        choices = [(node, *fault) for node in nodes for fault in faults(b, node)]
        if choices and self.context.is_main(b.graph):
            node, what, build = random.Random(SEED).choice(choices)
            b.scope = node.name
            b.graph.replace(node.output, build())
            self.context.warn(f"Planted {what} in {node.op.kind} {node.name}")
"""


def _converted(path, flags=(), **options):
    os.chdir(path.parent)
    return mo.convert_model(**parse_arguments([*json.loads(path.read_text())["args"], *flags])[0], **options)


def _verdict(model):
    try:
        found = model.verify()
    except mo.VerificationError as error:
        return "fails", str(error)
    except mo.MoError as error:
        return "cannot verify", str(error)
    # That the framework is missing has no bearing on a fault in a pass.
    doubts = [line for line in found.unproved if not line.startswith(("that the source was read", "other sizes"))]
    return "fails" if not found.passed else "not proved" if doubts else "passes", str(found)


# Most of the time would go to starting frameworks and to naming the cause, and a verdict on a pass needs neither.
@mock.patch.object(Reference, "run_framework", lambda *_, **__: Runs(None, {}, "it is left out"))
@mock.patch.object(Diagnosis, "find", lambda _: Finding("pass"))
def faults(count):
    cases, counts, seed = sorted(FIXTURES.resolve().glob("*/*/case.json")), Counter(), 0
    with tempfile.TemporaryDirectory() as folder, np.errstate(all="ignore"):
        while counts.total() < count:
            seed += 1
            path = random.Random(seed).choice(cases)
            # Under one name, Python's bytecode cache would serve an earlier seed.
            (plugin := Path(folder, f"planted_{seed}.py")).write_text(f"SEED = {seed}\n{_PLUGIN}")
            try:
                model = _converted(path, [f"--compress_to_fp16={seed % 2 == 0}"], extensions=plugin)
            except mo.MoError:
                continue
            if planted := [line for line in model.warnings if line.startswith("Planted")]:
                counts[verdict := _verdict(model)[0]] += 1
                if verdict not in ("fails", "not proved"):
                    print(seed, path.parent.name, planted[0], verdict, flush=True)
    print(dict(counts))


def alarms(folder, flags):
    counts = Counter()
    for path in sorted(folder.resolve().rglob("case.json")):
        verdict, text = _verdict(_converted(path, flags))
        counts[verdict] += 1
        if verdict != "passes":
            print(f"== {path.parent.parent.name}/{path.parent.name}: {verdict}\n{text}", flush=True)
    print(dict(counts))


if __name__ == "__main__":
    if sys.argv[1] == "faults":
        faults(int((*sys.argv[2:], 200)[0]))
    else:
        alarms(Path(sys.argv[2]), sys.argv[3:])
