"""Imports plugin folders. The built-in passes are loaded in the same way as a user's."""

from __future__ import annotations

import functools
import importlib
import importlib.machinery
import importlib.util
import itertools
import os
import sys
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from mo.errors import OptionError, PluginError
from mo.rewrite.blame import blame

BUILT_IN = "mo.extensions"
ENTRY_POINT_GROUP = "mo.extensions"

_PHASES = ("ops", "front", "middle", "back")
_NO_PLUGINS = ("setup.py", "conftest.py")
_OLD_MODULES = ("mo.", "extensions", "openvino.tools")
_numbers = itertools.count()
_lock = threading.RLock()


class PluginFile(NamedTuple):
    path: str
    module: str
    # For a file in front/<name>/ or back/<name>/, those two words.
    folder: tuple[str, str] | None = None

    def load(self) -> ModuleType:
        with self.blaming():
            return importlib.import_module(self.module)

    @contextmanager
    def blaming(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, ImportError) and _is_old_api(error.name or ""):
                raise PluginError(
                    f"'{self.path}' imports {error.name}, part of the old Model Optimizer's plugin API. "
                    "Import from mo.plugin instead: docs/extensions.md maps the old names to the new."
                ) from error
            raise blame(error, "the plugin", self.path) from error


class Plugin(NamedTuple):
    module: ModuleType
    # The format or target of its folder, if it lies in one.
    scope: str | None = None


def built_in_folder() -> Path:
    """Inside the package when it is installed, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "extensions" if (package / "extensions").is_dir() else package.parent / "extensions"


@functools.cache
def built_in_files() -> Sequence[PluginFile]:
    _make_package(BUILT_IN, built_in_folder())
    return list(_files(built_in_folder(), BUILT_IN))


def installed_files() -> list[PluginFile]:
    """Each entry point names a module, or a package that is laid out like a plugin folder. It keeps its own name."""
    from importlib.metadata import entry_points

    files: list[PluginFile] = []
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            spec = importlib.util.find_spec(entry.module)
        except ImportError:
            spec = None
        if spec is None:
            raise PluginError(f"The installed plugin '{entry.name}' names '{entry.module}', which is not there")
        if spec.submodule_search_locations is None:
            files.append(PluginFile(os.path.realpath(str(spec.origin)), entry.module))
        for folder in spec.submodule_search_locations or ():
            files += _files(Path(folder).resolve(), entry.module)
    return files


def private_files(path: Path, owner: object) -> list[PluginFile]:
    """A file or a folder of --extensions, under a package name of its own that lasts as long as `owner`."""
    if not path.exists():
        raise OptionError(f"--extensions: '{path}' does not exist")
    if path.is_file() and path.suffix != ".py":
        raise OptionError(f"--extensions: '{path}' is not Python; load a runtime library with ov.Core.add_extension")
    path, package = path.resolve(), f"_mo_plugin_{next(_numbers)}"
    weakref.finalize(owner, _forget, package)
    importlib.invalidate_caches()
    _make_package(package, path if path.is_dir() else path.parent)
    files = list(_files(path, package)) if path.is_dir() else [_file(path, path.parent, package)]
    if not files:
        raise OptionError(f"--extensions: '{path}' has no Python files in it or under {', '.join(_PHASES)}")
    if files[0].module == package:
        _run_init(files[0])
    return files


def _make_package(name: str, folder: Path) -> None:
    with _lock:
        if name not in sys.modules:
            spec = importlib.machinery.ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [str(folder)]
            sys.modules[name] = importlib.util.module_from_spec(spec)


def _run_init(file: PluginFile) -> None:
    loader = importlib.machinery.SourceFileLoader(file.module, file.path)
    sys.modules[file.module].__file__ = file.path
    with file.blaming():
        loader.exec_module(sys.modules[file.module])


def _forget(package: str) -> None:
    for name in [name for name in sys.modules.copy() if name.partition(".")[0] == package]:
        sys.modules.pop(name, None)


def _files(root: Path, package: str) -> Iterator[PluginFile]:
    """The root's own files come first, since they may declare the formats and targets that name the folders."""
    found = sorted(root.glob("*.py"), key=lambda file: (file.stem != "__init__", file))
    found += [file for phase in _PHASES for file in sorted((root / phase).rglob("*.py"))]
    for file in found:
        parts = file.parts[len(root.parts) :]
        is_hidden = any(part.startswith((".", "__", "test_")) and part != "__init__.py" for part in parts)
        if not (is_hidden or file.stem.endswith("_test") or file.name in _NO_PLUGINS):
            yield _file(file, root, package)


def _file(file: Path, root: Path, package: str) -> PluginFile:
    *folders, name = file.parts[len(root.parts) : -1] + (file.stem,)
    if any("." in part for part in (*folders, name)):
        raise OptionError(f"--extensions: Python cannot import '{file}', which has a dot in its name")
    module = ".".join((package, *folders, name)).removesuffix(".__init__")
    is_scoped = len(folders) > 1 and folders[0] in ("front", "back")
    return PluginFile(str(file), module, (folders[0], folders[1]) if is_scoped else None)


def _is_old_api(module: str) -> bool:
    return module == "openvino" or (module.startswith(_OLD_MODULES) and module != "mo.plugin")
