"""Imports some of the project's modules with probes in them. That costs far less than tracing."""

import ast
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The keys of the probes that the running test has passed.
HITS = set()
_editors = {}


def relative(path):
    return Path(path).relative_to(ROOT).as_posix()


def probed(expression, key):
    """`expression`, which now also records `key`."""
    return ast.copy_location(ast.BoolOp(ast.Or(), [probe(key, expression), expression]), expression)


def probe(key, place):
    """An expression that records `key`, and is None."""
    add = ast.Attribute(ast.Name("__hits__", ast.Load()), "add", ast.Load())
    return ast.copy_location(ast.Call(add, [ast.Constant(key)], []), place)


def instrument(files, add_probes):
    """When one of `files` is imported, `add_probes(tree, file)` edits its syntax tree first."""
    if not _editors:
        sys.meta_path.insert(0, _Finder)
    for path in files:
        _editors.setdefault(str(path), []).append(add_probes)


class _Finder:
    @staticmethod
    def find_spec(name, path, target=None):
        spec = PathFinder.find_spec(name, path) if name.startswith("mo.") else None
        if spec is None or spec.origin not in _editors:
            return None
        spec.loader = _Loader(name, spec.origin)
        return spec


class _Loader(SourceFileLoader):
    def get_code(self, name):
        """Never from a .pyc file, nor into one."""
        tree = ast.parse(self.get_data(self.path))
        for add_probes in _editors[self.path]:
            add_probes(tree, relative(self.path))
        return compile(ast.fix_missing_locations(tree), self.path, "exec", dont_inherit=True)

    def exec_module(self, module):
        module.__hits__ = HITS
        super().exec_module(module)
