"""Writes core graphs as SeeDot and runs them."""

import tempfile
from pathlib import Path

from mo import seedot
from mo.back.seedot import tree
from tests.support import written

# So fine that only a fault, and no rounding, can exceed a tolerance of 1e-4.
FINE = 24


def steps_of(data):
    """Each step's operator, routine or class, without the inputs and outputs."""
    nodes = [step.value for step in tree.loads(data, "test") if step.value.kind not in ("Input", "Output")]
    return [
        x["op"].name if x.kind in ("BOp", "Func") else x.fields.get("poolType", x.fields.get("funcName", x.kind))
        for x in nodes
    ]


def run_seedot(graph, inputs, **options):
    """The outputs and the steps. The graph is changed in place."""
    files = written(graph, "seedot", **{"seedot_scale": FINE} | options)
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        return seedot.run(folder, inputs).outputs, steps_of(files["astOutput.pkl"])
