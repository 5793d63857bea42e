"""Runs a format's runner in a process of its own: python worker.py RUNNER FOLDER.

The interpreter may be as old as 3.6 and need not have mo, so this file and the runners import only their frameworks.
A runner has `title(model)`, and `run(model, feed, wanted)`, which gives those wanted tensors that it can reach.
"""

import json
import runpy
import sys
from pathlib import Path
from typing import Any, Dict, Mapping


def carried_over(feed: Mapping[str, Any], last: Mapping[str, Any], carried: Mapping[str, str]) -> Dict[str, Any]:
    """The inputs of a later call. `last` has the inputs and the outputs of the one before it."""
    found = dict(feed)
    for name, output in carried.items():
        if not output:
            found[name] = feed[name] == 0 if feed[name].dtype == bool else feed[name] + 1
        else:
            # A merged decoder gives an empty tensor for a cache that stays as it is.
            found[name] = last[output] if last[output].size or name not in last else last[name]
    return found


def main(script: str, folder: Path) -> None:
    import numpy as np

    job = json.loads((folder / "job.json").read_text(encoding="utf-8"))
    answer: Dict[str, Any] = {"title": None, "runs": []}
    try:
        runner = runpy.run_path(script)
        answer["title"] = runner["title"](job["model"])
    except ImportError as error:
        answer["missing"] = str(error)
    last: Dict[str, Any] = {}
    for number, call in enumerate(job["calls"] if answer["title"] else ()):
        if sum("names" in run for run in answer["runs"]) == job["enough"]:
            break
        with np.load(str(folder / f"in_{number}.npz")) as file:
            feed = {name: file[f"arr_{at}"] for at, name in enumerate(call["inputs"])}
        model = {**job["model"], **call["settings"]}
        try:
            if model["continues"]:
                feed = carried_over(feed, last, model.get("carried", {}))
            values = runner["run"](model, feed, job["wanted"])
        except Exception as error:  # Each framework has errors of its own.
            answer["runs"].append({"error": f"{type(error).__name__}: {error}"})
            continue
        values = {name: np.asarray(value) for name, value in values.items()}
        values = {name: value for name, value in values.items() if value.dtype.kind in "fiub"}
        last = {**feed, **values}
        np.savez(str(folder / f"out_{number}.npz"), *values.values())
        answer["runs"].append({"names": list(values)})
    (folder / "answer.json").write_text(json.dumps(answer), encoding="utf-8")


if __name__ == "__main__":
    # This folder's modules must not hide a framework's.
    sys.path = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parent]
    main(sys.argv[1], Path(sys.argv[2]))
