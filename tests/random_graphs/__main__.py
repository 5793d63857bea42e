"""Checks random graphs on a runtime, and prints each failure shrunk: python -m tests.random_graphs ir 0 5000."""

import argparse
import functools
import sys
from collections import Counter

import numpy as np

from mo.graph.text import format_graph
from tests.isolation import Crash, isolated
from tests.random_graphs.cases import Case
from tests.random_graphs.growing import RandomGraph
from tests.random_graphs.near_misses import NearMiss
from tests.random_graphs.shrinking import REFUSAL, shrunk, verdict
from tests.support import load_runtime, written

# Seeds share a process, since a runtime is slow to start.
_BATCH = 25


def _suspects(seeds, draw):
    found = []
    for seed in seeds:
        try:
            if draw(seed).check():
                found.append(seed)
        except Exception:
            found.append(seed)
    return found


def report(seed, draw):
    case = draw(seed)
    failure = verdict(case)
    if failure is None:
        return None
    if failure.culprit == REFUSAL:
        print(f"seed {seed} is refused: {failure.symptom}")
        return failure
    case, failure = shrunk(case, failure)
    print(f"\nseed {seed}, {failure.culprit} is at fault: {failure.symptom}")
    shapes = " then ".join(str([list(array.shape) for array in feed]) for feed in case.feeds)
    print(f"{'reshaped, ' if case.reshaped else ''}fed {shapes}\n{format_graph(case.graph)}")
    if failure.culprit != "the converter":
        written(graph := case.copy(), **case.options)
        if format_graph(graph) != format_graph(case.graph):
            print(f"became\n{format_graph(graph)}")
    return failure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=["ir", "onnx"])
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int)
    parser.add_argument("--near-misses", action="store_true", help="draw variations on what the runtimes fuse")
    given = parser.parse_args()
    draw = functools.partial(Case.drawn, target=given.target, generator=NearMiss if given.near_misses else RandomGraph)
    np.seterr(all="ignore")
    # Loads the passes and the runtime once, for all the processes.
    load_runtime()
    written(Case.drawn(0, given.target).graph, given.target)
    seeds, culprits = range(given.first, given.first + given.count), Counter()
    for start in range(0, len(seeds), _BATCH):
        batch = seeds[start : start + _BATCH]
        try:
            suspects, crashed = isolated(_suspects, batch, draw), False
        except Crash:
            suspects, crashed = batch, True
        failures = [failure for seed in suspects if (failure := report(seed, draw))]
        culprits.update(failure.culprit for failure in failures)
        if len(failures) < (1 if crashed else len(suspects)):
            print(f"a seed of {batch} fails only at times")
            culprits["chance"] += 1
        sys.stdout.flush()
    refused = culprits.pop(REFUSAL, 0)
    print(f"{len(seeds) - refused - culprits.total()} right, {refused} refused, {culprits.total()} failed")
    return bool(culprits)


if __name__ == "__main__":
    sys.exit(main())
