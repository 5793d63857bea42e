"""Runs a framework or a runtime in another process, where it may be old, be noisy, or crash."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mo.back.targets import Target
from mo.errors import OptionError
from mo.front.formats import Format
from mo.graph.types import Array

_HERE = Path(__file__).parent


class Call(NamedTuple):
    feed: Mapping[str, Array]
    # It goes on from the state that the call before it has left.
    continues: bool = False
    # With the optimizations that the engine has by default. A runner gives nothing if that makes no difference.
    optimized: bool = False


class Runs(NamedTuple):
    """What one engine made of several sets of inputs."""

    # None if the engine is not installed.
    title: str | None
    # Tensors by name, for the position of each set of inputs that ran.
    values: dict[int, dict[str, Array]]
    # Why the engine is missing, or the first set of inputs failed.
    problem: str = ""


def run_in_subprocess(
    owner: Format | Target,
    model: Mapping[str, Any],
    calls: Sequence[Call],
    wanted: Sequence[str],
    *,
    enough: int | None = None,
    python: Path | None = None,
) -> Runs:
    """With the runner of a format or a target. It stops once `enough` sets of inputs have run."""
    if owner.runner is None:
        return Runs(None, {}, "its plugin has no runner")
    with tempfile.TemporaryDirectory(prefix="mo-verify-") as name:
        folder = Path(name)
        described = [
            {"inputs": list(call.feed), "settings": {"continues": call.continues, "optimized": call.optimized}}
            for call in calls
        ]
        job = {"model": model, "calls": described, "wanted": wanted, "enough": enough}
        (folder / "job.json").write_text(json.dumps(job), encoding="utf-8")
        for number, call in enumerate(calls):
            np.savez(folder / f"in_{number}.npz", *call.feed.values())
        command = [python or sys.executable, _HERE / "worker.py", owner.origin.file_of(owner.runner), folder]
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        except OSError as error:
            raise OptionError(f"--verify_python: cannot run '{python}': {error.strerror}") from None
        if not (folder / "answer.json").exists():
            return Runs(owner.title, {}, f"it stopped with status {done.returncode}: {_gist(done.stderr, -1)}")
        answer = json.loads((folder / "answer.json").read_text(encoding="utf-8"))
        values = {}
        for number, run in enumerate(answer["runs"]):
            if "names" in run:
                with np.load(folder / f"out_{number}.npz") as file:
                    values[number] = {name: file[f"arr_{at}"] for at, name in enumerate(run["names"])}
        errors = [run["error"] for run in answer["runs"] if "error" in run]
        return Runs(answer["title"], values, answer.get("missing") or _gist(" ".join(" ".join(errors[:1]).split()), 0))


def _gist(text: str, line: int) -> str:
    lines = [item for item in text.splitlines() if item.strip() and not item.startswith(("***", " "))]
    return (lines or [""])[line][:400]
