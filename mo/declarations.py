"""What a module defines for mo: passes, extractors, emitters, formats and targets.

Each is recorded as its definition runs, in the module that is being imported. Nothing is global, so conversions with
different plugins can run side by side.
"""

from __future__ import annotations

import importlib
import importlib.util
import sys
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, NamedTuple, TypeVar

from mo.errors import PluginError

T = TypeVar("T")

_KEY = "__mo_declared__"


class Origin(NamedTuple):
    """The line of a module that made a declaration."""

    file: str
    line: int
    package: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"

    def resolve(self, reference: Any) -> Any:
        """What "module:name" stands for, where the module may be relative. Anything but a string stands for itself."""
        if not isinstance(reference, str):
            return reference
        module, _, name = reference.partition(":")
        try:
            found = importlib.import_module(module, self.package)
            return getattr(found, name) if name else found
        except (ImportError, AttributeError) as error:
            raise PluginError(f"'{reference}' ({self}) cannot be loaded: {error}") from error

    def file_of(self, module: str) -> Path:
        """Where a module lies, without importing it."""
        spec = importlib.util.find_spec(module, self.package)
        if spec is None or spec.origin is None:
            raise PluginError(f"there is no module '{module}' ({self})")
        return Path(spec.origin)


def declare(item: object) -> Origin:
    frame: FrameType = sys._getframe(1)
    while frame.f_code.co_name != "<module>" and frame.f_back is not None:
        frame = frame.f_back
    # A program's own script is no plugin, and would keep all that it ever defines.
    if frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") != "__main__":
        frame.f_globals.setdefault(_KEY, []).append(item)
    return Origin(frame.f_code.co_filename, frame.f_lineno, frame.f_globals.get("__package__") or "")


def declared(module: ModuleType, kind: type[T]) -> list[T]:
    """In the order of their definition."""
    return [item for item in vars(module).get(_KEY, ()) if isinstance(item, kind)]


def imported(module: ModuleType, kind: type[T]) -> list[T]:
    """What a plugin takes by name from a library of its own, alone or in a list. That counts as declared too."""
    values = [value for name, value in vars(module).items() if name != _KEY]
    return [item for value in values for item in (value if type(value) is list else [value]) if isinstance(item, kind)]


def check_name(kind: str, name: object) -> None:
    if not (isinstance(name, str) and name.isidentifier() and name == name.lower()):
        raise PluginError(f"the name of a {kind} is one word in lower case, not {name!r}")
