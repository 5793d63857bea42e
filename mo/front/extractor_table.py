"""Finds the extractor of each source op, importing only the modules that a model needs."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from pathlib import Path

from mo.declarations import declared
from mo.errors import PluginError
from mo.front.extractors import Extractor
from mo.front.formats import Format


class ExtractorTable:
    """The extractors of `format`: those of its own package, and over them those that plugins add."""

    def __init__(self, format: Format) -> None:
        self._format = format.name
        self.ignored_attributes = format.ignored_attributes
        self._table: dict[str, Extractor] = {}
        # The source text of each module that has not been imported.
        self._waiting: dict[str, bytes] = {}
        if format.extractors:
            package = format.origin.resolve(format.extractors)
            for file in sorted(Path(package.__path__[0]).glob("[!_]*.py")):
                self._waiting[f"{package.__name__}.{file.stem}"] = file.read_bytes()

    def __contains__(self, op: object) -> bool:
        return isinstance(op, str) and self.get(op) is not None

    def get(self, op: str) -> Extractor | None:
        if op not in self._table and self._waiting:
            # A module that spells the op's name is the likeliest. That only decides the order, never the answer.
            name = op.encode(errors="replace")
            places = {module: (b'"%b"' % name in text, name in text) for module, text in self._waiting.items()}
            for module in sorted(places, key=places.__getitem__, reverse=True):
                self._import(module)
                if op in self._table:
                    break
        return self._table.get(op)

    def all(self) -> dict[str, Extractor]:
        for module in list(self._waiting):
            self._import(module)
        return self._table

    def add(self, extractors: Iterable[Extractor], *, are_built_in: bool = False) -> None:
        for item in extractors:
            for op in item.ops if item.format == self._format else ():
                earlier = self._table.get(op) if are_built_in else self.get(op)
                if earlier not in (None, item) and not item.replace:
                    raise PluginError(
                        f"{op} has an extractor in {earlier and earlier.origin} and in {item.origin}; "
                        "give the second replace=True"
                    )
                self._table[op] = item

    def _import(self, module: str) -> None:
        del self._waiting[module]
        self.add(declared(importlib.import_module(module), Extractor), are_built_in=True)
