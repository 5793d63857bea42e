"""The formats, targets and plugins that one conversion knows. Making a registry imports no reader and no writer."""

from __future__ import annotations

import dataclasses
import importlib
import pkgutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from mo import back, front
from mo.back.targets import Target
from mo.declarations import declared, imported
from mo.errors import OptionError, PluginError
from mo.front.formats import Format
from mo.options.flags import FLAGS, Flag, Options, parse_options
from mo.options.legacy import OLD_FLAGS, UNREAD_FRAMEWORKS
from mo.rewrite import plugins
from mo.rewrite.plugins import Plugin, PluginFile

if TYPE_CHECKING:
    from mo.back.emitting import Emitters
    from mo.front.extractor_table import ExtractorTable
    from mo.rewrite.schedule import Schedule

T = TypeVar("T")


class Registry:
    """What is built in, then what is installed, then the plugins at `paths`.

    A plugin's files in front/<format>/ and back/<target>/ wait until that format or target is asked for.
    """

    def __init__(self, paths: Sequence[Path] = ()) -> None:
        self.formats: dict[str, Format] = {}
        self.targets: dict[str, Target] = {}
        # Those of the formats and the targets.
        self.flags: dict[str, Flag] = {}
        self._extractors: dict[str, ExtractorTable] = {}
        for package in (front, back):
            for item in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
                if item.ispkg:
                    self._take(importlib.import_module(item.name))
        files = plugins.installed_files()
        installed = {file.path for file in files}
        for path in dict.fromkeys(paths):
            if not installed & {str(path.resolve()), str(path.resolve() / "__init__.py")}:
                files += [file for file in plugins.private_files(path, self) if file.path not in installed]
        self._files = list({file.module: file for file in files}.values())
        for file in self._files:
            if self._scope(file) is None:
                self._take(file.load())

    @classmethod
    def for_options(cls, values: Mapping[str, Any]) -> Registry:
        """With the plugins that these unparsed options name."""
        return cls(parse_options({"extensions": values.get("extensions")}).extensions)

    def _take(self, module: Any) -> None:
        tables: list[tuple[type[Format | Target], dict[str, Any]]] = [(Format, self.formats), (Target, self.targets)]
        for kind, table in tables:
            for item in declared(module, kind):
                if (earlier := table.setdefault(item.name, item)) is not item:
                    raise PluginError(f"'{item.name}' ({item.origin}) is declared already ({earlier.origin})")
                for flag in item.flags:
                    if not isinstance(flag, Flag) or flag.name in FLAGS.keys() | OLD_FLAGS.keys():
                        raise PluginError(f"'{item.name}' ({item.origin}) needs Flags with names that mo lacks")
                    self.flags.setdefault(flag.name, flag)

    def _scope(self, file: PluginFile) -> str | None:
        phase, name = file.folder or ("", "")
        is_known = name in self.targets if phase == "back" else name in self.formats or name in UNREAD_FRAMEWORKS
        return name if is_known else None

    def owners(self, flag: str) -> list[Format | Target]:
        """The formats and targets that a flag is for."""
        found: list[Format | Target] = [*self.formats.values(), *self.targets.values()]
        return [item for item in found if any(own.name == flag for own in item.flags)]

    def parse(self, values: Mapping[str, Any]) -> Options:
        """From flag names to strings or natural Python values. None leaves an option at its default."""
        options = parse_options(values, self.flags)
        spellings = {alias: item.name for item in self.formats.values() for alias in (item.name, *item.aliases)}
        if options.framework and options.framework not in spellings.keys() | UNREAD_FRAMEWORKS.keys():
            raise OptionError(f"--framework: '{values['framework']}' is not one of {', '.join(self.formats)}")
        if options.target not in self.targets:
            raise OptionError(f"--target: '{values['target']}' is not one of {', '.join(self.targets)}")
        for name in options.given().keys() & self.flags.keys():
            owners = self.owners(name)
            if all(isinstance(item, Target) and item.name != options.target for item in owners):
                raise OptionError(f"--{name} needs --target {owners[0].name}")
        return dataclasses.replace(options, framework=spellings.get(options.framework or "", options.framework))

    def plugins(self, format: str | None, target: str | None, *, built_in: bool) -> list[Plugin]:
        """The built-in plugins or the others, as far as they serve this format and target. None stands for all."""
        wanted, found = {"front": format, "back": target}, []
        for file in plugins.built_in_files() if built_in else self._files:
            if (scope := self._scope(file)) is None or (file.folder and wanted[file.folder[0]] in (None, scope)):
                found.append(Plugin(file.load(), scope))
        return found

    def schedule(self, format: str | None = None, target: str | None = None) -> Schedule:
        """The passes for a format and a target. None takes those of all, and disables none."""
        from mo.rewrite.schedule import Schedule

        def load(format: str | None, target: str | None) -> list[Plugin]:
            return [item for built_in in (True, False) for item in self.plugins(format, target, built_in=built_in)]

        chosen = [item for item in (self.formats.get(format or ""), self.targets.get(target or "")) if item]
        schedule = Schedule(load(format, target), format, target, lambda: self.plugins(None, None, built_in=True))
        for item in chosen:
            # A built-in format may name another target's passes, which are not worth loading to check that.
            if not item.origin.package.startswith("mo."):
                schedule.check_ids(item.disables, f"'{item.name}' ({item.origin})", PluginError)
            schedule.disable(item.disables)
        for item in self.targets.values() if target is None else [self.targets[target]]:
            schedule.repeat(item.repeats, f"'{item.name}' ({item.origin})")
        return schedule

    def extractors(self, format: str) -> ExtractorTable:
        from mo.front.extractor_table import ExtractorTable
        from mo.front.extractors import Extractor

        if format in self._extractors:
            return self._extractors[format]
        table = ExtractorTable(self.formats[format])
        table.add(_declared(self.plugins(format, "", built_in=True), Extractor), are_built_in=True)
        foreign = _declared_or_imported(self.plugins(format, "", built_in=False), Extractor)
        for item in foreign:
            _check_spelling(item.format, [*self.formats, *UNREAD_FRAMEWORKS], f"The extractor at {item.origin}")
            item.check()
        table.add(foreign)
        return self._extractors.setdefault(format, table)

    def emitters(self, target: str) -> Emitters:
        from mo.back.emitting import Emitter, Emitters

        own, found = self.targets[target], []
        if own.emitters:
            package = own.origin.resolve(own.emitters)
            for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
                found += declared(importlib.import_module(module.name), Emitter)
        found += _declared(self.plugins("", target, built_in=True), Emitter)
        foreign = _declared_or_imported(self.plugins("", target, built_in=False), Emitter)
        for item in foreign:
            _check_spelling(item.target, self.targets, f"The emitter at {item.origin}")
            item.check()
        return Emitters(target, found + foreign)


def _declared(loaded: Iterable[Plugin], kind: type[T]) -> list[T]:
    return [item for plugin in loaded for item in declared(plugin.module, kind)]


def _declared_or_imported(loaded: Iterable[Plugin], kind: type[T]) -> list[T]:
    return list(dict.fromkeys(x for one in loaded for find in (declared, imported) for x in find(one.module, kind)))


def _check_spelling(name: str, known: Iterable[str], who: str) -> None:
    """A name that is like no known one may be that of a plugin which is not installed."""
    import difflib

    names = {word: word for word in known} | {"tensorflow": "tf", "openvino": "ir"}
    if names.get(name) != name and (close := difflib.get_close_matches(name.lower(), names, 1, 0.7)):
        raise PluginError(f"{who} is for '{name}', which mo does not know. Write '{names[close[0]]}'")
