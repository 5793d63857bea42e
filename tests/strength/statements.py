"""A pytest plugin that writes down which tests pass, how long they take, and which statements they run."""

import ast
import json
from collections import defaultdict
from pathlib import Path

import pytest

from tests.strength.instrumenting import HITS, ROOT, instrument, probe, probed
from tests.strength.mutations import mutated_files


class _Prober(ast.NodeTransformer):
    def __init__(self, file):
        self._file = file
        self._depth = 0

    def visit(self, node):
        is_probed = isinstance(node, ast.stmt) and self._depth and not _is_docstring(node)
        self._depth += isinstance(node, ast.FunctionDef)
        self.generic_visit(node)
        self._depth -= isinstance(node, ast.FunctionDef)
        if isinstance(node, ast.Lambda):
            node.body = probed(node.body, (self._file, node.lineno))
        if is_probed:
            return [ast.copy_location(ast.Expr(probe((self._file, node.lineno), node)), node), node]
        return node


def _is_docstring(statement):
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def lines_that_run(source, line):
    """The first lines of the statements, one of which a test must run if `line` is to matter."""
    around = [
        node
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.stmt | ast.Lambda) and node.lineno <= line <= node.end_lineno
    ]
    # ast.walk gives outer nodes first.
    *outer, inner = around
    if isinstance(inner, ast.Lambda) or any(isinstance(node, ast.FunctionDef) for node in outer):
        return [inner.lineno]
    # A default or a pattern matters where its function or class runs, and a constant anywhere in the file.
    if isinstance(around[0], ast.FunctionDef):
        return range(inner.lineno, inner.end_lineno + 1)
    return range(1, source.count("\n") + 1)


class Statements:
    def __init__(self, output):
        self._output = Path(output)
        self._failed = set()
        self._seconds, self._lines = {}, {}
        instrument(mutated_files(ROOT), lambda tree, file: _Prober(file).visit(tree))

    def pytest_runtest_logreport(self, report):
        if not report.passed:
            self._failed.add(report.nodeid)
        if report.when == "call":
            self._seconds[report.nodeid] = report.duration
            self._lines[report.nodeid] = lines = defaultdict(list)
            for file, line in (key for key in HITS if isinstance(key, tuple)):
                lines[file].append(line)

    def pytest_sessionfinish(self, exitstatus):
        if exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            return
        passed = [test for test in self._seconds if test not in self._failed]
        tests = {test: {"seconds": self._seconds[test], "lines": self._lines[test]} for test in passed}
        self._output.write_text(json.dumps(tests), encoding="utf-8")
