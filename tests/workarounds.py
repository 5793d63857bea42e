"""Runs each work-around's example on OpenVINO, with and without it: python -m tests.workarounds [--json ISA]."""

import json
import sys

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.graph.graph import Port
from mo.graph.samples import relative_error, sample_inputs
from mo.testing import RandomBuilder, evaluate_graph, load_passes
from tests.isolation import Crash, isolated
from tests.support import load_runtime, run_each, written

WORKAROUNDS = {item.id: item for item in load_passes().values() if hasattr(item, "seen_on")}
RIGHT = "right"


def example(workaround):
    b = RandomBuilder()
    results = workaround.example(b)
    for at, port in enumerate([results] if isinstance(results, Port) else results):
        b.output(port, f"y{at}")
    b.graph.remove_dead()
    return b.graph


def _calls(graph, feeds):
    """NumPy's outputs, call after call. Each state starts from what the last call assigned."""
    states = {node.op.variable: node for node in graph.nodes_of(ops.ReadValue)}
    for feed in feeds:
        values = {}
        yield from evaluate_graph(graph, feed, values.__setitem__)
        for node in graph.assigns:
            (port,) = node.inputs
            graph.set_input(states[node.op.variable], 0, Builder(graph).constant(port.constant or values[port]))


def _outcome(workaround, disabled):
    graph = example(workaround)
    feed = [np.asarray(x, port.dtype) for x, port in zip(workaround.feed, graph.inputs, strict=False)]
    # Some faults show only once the inputs have shrunk.
    feeds = [feed] if feed else [sample_inputs(graph, 5, batch=2), sample_inputs(graph, 1, seed=1)]
    wanted = list(_calls(example(workaround), feeds))
    try:
        files = written(graph, disable_passes=disabled)
        runs = run_each(files, feeds, integer_kernels=workaround.needs_integer_kernels)
    except RuntimeError:
        return "does not run"
    for got, want in zip([got for outputs in runs for got in outputs], wanted, strict=True):
        if relative_error(got, want) > (1e-5 if want.dtype.kind == "f" else 0):
            return "wrong"
    return RIGHT


def outcome(workaround, disabled=()):
    try:
        return isolated(_outcome, workaround, disabled)
    except Crash:
        return "crashes"


def main():
    # Loads the passes and the runtime once, for all the processes.
    load_runtime()
    written(example(WORKAROUNDS["SoftPlusTail"]))
    if "--json" in sys.argv:
        # Each fault is looked for under one setting alone, which halves the time.
        due = [id for id, x in WORKAROUNDS.items() if (x.isa or "AVX2") == sys.argv[-1] and x.seen_on != ("2022.3",)]
        print(json.dumps({id: (outcome(x), id in due and outcome(x, (id,))) for id, x in WORKAROUNDS.items()}))
        return
    found = {id: (outcome(item), outcome(item, (id,))) for id, item in WORKAROUNDS.items()}
    for id, (mended, plain) in found.items():
        print(f"{id:40} seen on {', '.join(WORKAROUNDS[id].seen_on):8} with it: {mended:14} without: {plain}")


if __name__ == "__main__":
    main()
