"""How many of OpenVINO's known faults --repair mends by itself: python -m benchmarks.repairs [FOLDER OF CASES]."""

import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import mo
from mo.cli.parser import parse_arguments
from tests.workarounds import WORKAROUNDS, example

PLUGIN = Path(__file__).parents[1] / "tests/verify/example_format.py"


def outcome(**options):
    try:
        model = mo.convert_model(**options, repair=True, disable_passes=list(WORKAROUNDS))
    except mo.VerificationError:
        return "NOT MENDED"
    except mo.MoError as error:
        return f"REFUSED: {error}"
    kinds = [kind for kind, entries in model.repairs.items() if entries and kind != "version"]
    return f"mended: {', '.join(kinds)}" if kinds else "no fault shows"


def of_examples(folder):
    for id, workaround in WORKAROUNDS.items():
        (path := folder / f"{id}.example").write_text(id)
        fed = {
            x.node.name: np.asarray(value, x.dtype)
            for x, value in zip(example(workaround).inputs, workaround.feed, strict=False)
        }
        np.savez(data := folder / "data.npz", **fed)
        yield id, outcome(input_model=path, extensions=PLUGIN, verify_data=data if fed else None)


def of_cases(cases, folder):
    for path in sorted(cases.resolve().rglob("case.json")):
        case = json.loads(path.read_text())
        os.chdir(path.parent)
        with np.load("io.npz") as stored:
            sides = (("in", case["inputs"]), ("out", case["outputs"]))
            arrays = {name: stored[f"{side}_{at}"] for side, names in sides for at, name in enumerate(names)}
        np.savez(data := folder / "data.npz", **arrays)
        options = parse_arguments(case["args"])[0]
        yield path.parent.name, outcome(**options, verify_data=data, verify_tolerance=case["tol"])


def main():
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for name, found in of_cases(Path(sys.argv[1]), Path(folder)) if sys.argv[1:] else of_examples(Path(folder)):
            print(f"{name:45} {found}", flush=True)
            counts[found.partition(":")[0]] += 1
    print(dict(counts))


if __name__ == "__main__":
    main()
