"""Finds the places where a pass declines a match: each `Skip(...)`, and each use of a constant that holds one."""

import ast
import functools
from collections import Counter

from tests.strength.instrumenting import ROOT, probed

PASS_FILES = sorted((ROOT / "extensions").rglob("*.py"))


def _is_skip(node):
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "Skip"


@functools.cache
def _constants():
    """Of all files, since one may import another's."""
    statements = [statement for path in PASS_FILES for statement in ast.parse(path.read_bytes()).body]
    return {item.targets[0].id for item in statements if isinstance(item, ast.Assign) and _is_skip(item.value)}


class _Prober(ast.NodeTransformer):
    def __init__(self, file):
        self.lines = {}
        self._file = file
        self._scope = []
        self._counts = Counter()

    def visit(self, node):
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            self._scope.append(node.name)
            self.generic_visit(node)
            self._scope.pop()
            return node
        if _is_skip(node) and self._scope:
            return self._probed(node)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in _constants():
            return self._probed(node)
        return self.generic_visit(node)

    def _probed(self, node):
        # Without a line number, so that a record outlives edits elsewhere in the file.
        key = f"{self._file} {'.'.join(self._scope)}: {ast.unparse(node)}"
        self._counts[key] += 1
        if self._counts[key] > 1:
            key += f" (use {self._counts[key]})"
        self.lines[key] = node.lineno
        return probed(node, key)


def probe_skips(tree, file):
    """Puts a probe at each place. Gives their line numbers, by key."""
    prober = _Prober(file)
    prober.visit(tree)
    return prober.lines
