"""The mutation score: `python -m tests.strength.score`. See docs/testing.md.

It copies the tree, runs all tests there once, and then for each mutant those tests that run its line.
"""

import argparse
import contextlib
import importlib
import json
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.strength.instrumenting import ROOT
from tests.strength.mutations import Mutant, all_mutants
from tests.strength.statements import Statements, lines_that_run

KILLED, SURVIVED, NOT_RUN = "killed", "survived", "not run by any test"
_ALL_TESTS = ("-q", "-m", "not slow and not browser")
# Imported once, before the forks. The project's own modules must not be, since they change.
_SLOW_IMPORTS = ("networkx", "onnx", "onnxruntime", "openvino", "tensorflow", "ai_edge_litert.interpreter")
_BASELINE = Path("baseline.json")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="draw from the files whose path contains this")
    parser.add_argument("--seconds", type=float, default=20, help="a mutant that outlives so much testing survives")
    parser.add_argument("--folder", type=Path, default=ROOT / "build/mutants", help="for the copy and the results")
    parser.add_argument("--reuse", action="store_true", help="keep the copy and its baseline from the last run")
    parser.add_argument("--survivors-of", type=Path, help="try again what this file of results has as not killed")
    return parser.parse_args()


def main():
    options = parse_arguments()
    tree = options.folder.resolve() / "tree"
    if tree == ROOT:
        return score(options)
    if not options.reuse:
        copy_tree(tree)
    paths = ["--folder", tree.parent] + (
        ["--survivors-of", options.survivors_of.resolve()] if options.survivors_of else []
    )
    # Python would take a mutant of the same size, written in the same second, for the file that it has compiled.
    environment = os.environ | {"PYTHONPATH": str(tree), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-m", "tests.strength.score", *sys.argv[1:], *paths]
    return subprocess.call(command, cwd=tree, env=environment)


def copy_tree(tree):
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree(ROOT, tree, ignore=shutil.ignore_patterns(".*", "build", "dist", "__pycache__"))
    subprocess.run([sys.executable, "-m", "compileall", "-q", "--invalidation-mode=checked-hash", tree], check=True)


def score(options):
    for name in _SLOW_IMPORTS:
        importlib.import_module(name)
    if not _BASELINE.exists():
        run_forked(lambda: pytest.main([*_ALL_TESTS, "--tb=no"], [Statements(_BASELINE)]), None)
    if not _BASELINE.exists():
        sys.exit("The tests did not run to their end without a mutant")
    tests = json.loads(_BASELINE.read_text(encoding="utf-8"))
    results = []
    output = options.folder / ("survivors.json" if options.survivors_of else f"seed-{options.seed}.json")
    for mutant in chosen_mutants(options):
        verdict = judge(mutant, tests, options.seconds)
        results.append(mutant._asdict() | {"verdict": verdict})
        output.write_text(json.dumps(results, indent=1), encoding="utf-8")
        if verdict != KILLED:
            print(f"{verdict}: {mutant}", flush=True)
    killed = sum(result["verdict"] == KILLED for result in results)
    print(f"{killed} of {len(results)} mutants killed. The results are in {output}")


def chosen_mutants(options):
    mutants = [mutant for mutant in all_mutants(ROOT) if options.only in mutant.file]
    if not options.survivors_of:
        print(f"Drawing {options.count} of {len(mutants)} mutants", flush=True)
        return random.Random(options.seed).sample(mutants, min(options.count, len(mutants)))
    found = []
    for result in json.loads(options.survivors_of.read_text(encoding="utf-8")):
        if result.pop("verdict") == KILLED:
            continue
        old = Mutant(**result)
        # Its line may have moved since.
        same = [mutant for mutant in mutants if mutant._replace(line=old.line) == old]
        if same:
            found.append(min(same, key=lambda mutant: abs(mutant.line - old.line)))
        else:
            print(f"no longer in the code: {old}")
    return found


def judge(mutant, tests, seconds):
    path = ROOT / mutant.file
    source = path.read_text(encoding="utf-8")
    chosen = tests_of(mutant, source, tests, seconds)
    if not chosen:
        return NOT_RUN
    lines = source.splitlines()
    lines[mutant.line - 1] = mutant.after
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    try:
        # Past this, the mutant loops for ever.
        status = run_forked(lambda: run_quietly(chosen), 120 + 10 * seconds)
    finally:
        path.write_text(source, encoding="utf-8")
    if status in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.NO_TESTS_COLLECTED, pytest.ExitCode.INTERNAL_ERROR):
        raise RuntimeError(f"pytest ended with status {status} on {mutant}")
    return SURVIVED if status == pytest.ExitCode.OK else KILLED


def tests_of(mutant, source, tests, seconds):
    """Those that run the line and fit in the time: first the ones in the file's own test folder, and the quick ones."""
    lines = set(lines_that_run(source, mutant.line))
    area = "middle" if "/middle/" in mutant.file else Path(mutant.file).parts[2]
    running = [name for name, test in tests.items() if not lines.isdisjoint(test["lines"].get(mutant.file, ()))]
    running.sort(key=lambda name: (f"/{area}/" not in name.replace("[", "/"), tests[name]["seconds"]))
    chosen = []
    for name in running:
        chosen.append(name)
        seconds -= tests[name]["seconds"]
        if seconds < 0:
            break
    return chosen


class Selection:
    """A pytest plugin that keeps these tests, in this order."""

    def __init__(self, names):
        self._names = names

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        by_name = {item.nodeid: item for item in items}
        items[:] = [by_name[name] for name in self._names if name in by_name]


def run_quietly(names):
    files = dict.fromkeys(name.partition("::")[0] for name in names)
    with Path("last-mutant.log").open("w") as log, contextlib.redirect_stdout(log):
        return pytest.main([*_ALL_TESTS, "--exitfirst", "--assert=plain", "--tb=line", *files], [Selection(names)])


def run_forked(function, timeout):
    """The status that `function` returns. It is negative after a crash, or if the time runs out."""
    process = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(int(function())))
    process.start()
    process.join(timeout)
    process.kill()
    process.join()
    return process.exitcode


if __name__ == "__main__":
    sys.exit(main())
