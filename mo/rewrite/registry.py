"""Everything that the plugins of one conversion define, and the order of its passes."""

from __future__ import annotations

import heapq
import inspect
import weakref
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from mo.errors import MoError, OptionError, PluginError, nearest
from mo.rewrite import plugins
from mo.rewrite.passes import STAGES, Pass
from mo.rewrite.plugins import Plugin

T = TypeVar("T")
PassT = TypeVar("PassT", bound=Pass)

ENTRY_POINT_GROUP = "mo.extensions"


def members(loaded: Iterable[Plugin], kind: type[T]) -> list[T]:
    """The objects of a kind that modules hold, directly or in a list, in the order of their definition."""
    found: dict[int, T] = {}
    for plugin in loaded:
        for value in vars(plugin.module).values():
            found |= {id(item): item for item in (value if type(value) is list else [value]) if isinstance(item, kind)}
    return list(found.values())


class Registry:
    """The built-in plugins, then installed ones, then those of `paths`. A format or target of None loads them all."""

    def __init__(self, paths: Sequence[Path] = (), format: str | None = None, target: str | None = None) -> None:
        self._scopes = {"front": format, "back": target}
        self.plugins = plugins.load(plugins.built_in_folder(), plugins.BUILT_IN, format, target)
        for path in (*_installed(), *dict.fromkeys(paths)):
            package = plugins.private_name()
            weakref.finalize(self, plugins.forget, package)
            self.plugins += plugins.load(path, package, format, target)
        # The format or target that each pass is limited to.
        self.scope: dict[type[Pass], str | None] = {}
        self.passes: dict[str, type[Pass]] = {}
        self._absent: set[str] = set()
        for plugin in self.plugins:
            for item in _pass_classes(plugin):
                self._add(item, getattr(item, "format", None) or getattr(item, "target", None) or plugin.scope)
        self.retired = {old: item.id for item in self.passes.values() for old in item.retires}
        self._aliases = {self.current(item.replaces): item.id for item in self.passes.values() if item.replaces}
        for item in self.passes.values():
            others = (*item.run_after, *item.run_before, *item.disables, *filter(None, [item.replaces]))
            self.check_ids(others, f"Pass {item.id} ({inspect.getfile(item)})", PluginError)

    def _add(self, item: type[Pass], scope: str | None) -> None:
        where = f"Pass {item.id} ({inspect.getfile(item)})"
        if self._scopes.get(item.phase) not in (None, scope) and scope is not None:
            self._absent.add(item.id)
            return
        if item.id in self.passes:
            other = inspect.getfile(self.passes[item.id])
            raise PluginError(f"{where} has the id of a pass in {other}; rename it, and set `replaces` to supersede it")
        if not set(item.stages()) <= set(STAGES[item.phase]):
            raise PluginError(f"{where} has an unknown stage; {item.phase} stages are {', '.join(STAGES[item.phase])}")
        if item.pattern is not None and not item.pattern.root_kinds:
            raise PluginError(f"{where} needs an op at the root of its pattern")
        if any(isinstance(ids, str) for ids in (item.run_after, item.run_before, item.disables)):
            raise PluginError(f"{where}: run_after, run_before and disables take a tuple of ids")
        self.passes[item.id] = item
        self.scope[item] = scope

    def current(self, id: str) -> str:
        """The id of the pass that now does the work of `id`."""
        return id if id in self.passes else self.retired.get(id, id)

    def check_ids(self, ids: Iterable[str], who: str, error: type[MoError] = OptionError) -> None:
        for id in map(self.current, ids):
            if id not in self.passes and id not in self._absent and id not in self._other_built_in_ids():
                raise error(f"{who} names the unknown pass '{id}'.{nearest(id, self.passes)}")

    def _other_built_in_ids(self) -> set[str]:
        """Passes for other formats and targets are loaded only to tell them from misspellings."""
        everything = plugins.load(plugins.built_in_folder(), plugins.BUILT_IN, None, None)
        return {id for plugin in everything for item in _pass_classes(plugin) for id in (item.id, *item.retires)}

    def schedule(
        self, base: type[PassT], stage: str, enabled: Iterable[str] = (), disabled: Iterable[str] = ()
    ) -> list[type[PassT]]:
        """The passes of one stage in running order: as defined, unless `run_after` or `run_before` says otherwise."""
        wanted = [item for item in self.passes.values() if item.enabled or item.id in enabled]
        off = {*map(self.current, disabled)}
        off |= {
            self.current(id) for item in wanted if item.id not in off for id in (item.replaces, *item.disables) if id
        }
        rank = {id: at for at, id in enumerate(self.passes)}
        chosen = [item for item in wanted if issubclass(item, base) and stage in item.stages() and item.id not in off]
        chosen.sort(
            key=lambda item: (item.is_joint(), rank.get(self.current(item.replaces or item.id), len(rank)))
        )
        return self._sorted(chosen)

    def _constraints(self, item: type[Pass]) -> Iterator[tuple[str, str]]:
        """Pairs of ids (earlier, later). A replacement inherits those of the pass that it replaces."""
        replaced = self.passes.get(self.current(item.replaces or ""))
        for source in filter(None, (item, replaced)):
            yield from ((self._aliases.get(id, id), item.id) for id in map(self.current, source.run_after))
            yield from ((item.id, self._aliases.get(id, id)) for id in map(self.current, source.run_before))

    def _sorted(self, chosen: Sequence[type[PassT]]) -> list[type[PassT]]:
        position = {item.id: at for at, item in enumerate(chosen)}
        waits: list[set[int]] = [set() for _ in chosen]
        for item in chosen:
            for earlier, later in self._constraints(item):
                if earlier in position and later in position:
                    waits[position[later]].add(position[earlier])
                elif {earlier, later} <= self.passes.keys():
                    _check_stage_order(self.passes[earlier], self.passes[later])
        ready = [at for at, others in enumerate(waits) if not others]
        order = []
        while ready:
            order.append(done := heapq.heappop(ready))
            for at, others in enumerate(waits):
                if others == {done}:
                    heapq.heappush(ready, at)
                others.discard(done)
        if stuck := [item.id for item, others in zip(chosen, waits, strict=True) if others]:
            raise PluginError(f"run_after and run_before form a cycle among {', '.join(stuck)}")
        return [chosen[at] for at in order]


def _check_stage_order(earlier: type[Pass], later: type[Pass]) -> None:
    timeline = [(phase, stage) for phase, stages in STAGES.items() for stage in stages]
    first, second = ([timeline.index((item.phase, stage)) for stage in item.stages()] for item in (earlier, later))
    if min(first) > max(second):
        raise PluginError(
            f"{earlier.id} (stage {earlier.stages()[0]}) cannot run before {later.id} (stage {later.stages()[-1]}); "
            "change the `stage` of one of them"
        )


def _pass_classes(plugin: Plugin) -> Iterator[type[Pass]]:
    for name, item in vars(plugin.module).items():
        if isinstance(item, type) and issubclass(item, Pass) and item.__module__ == plugin.module.__name__:
            own: list[Any] = [base for base in item.__mro__ if "run" in vars(base)]
            # The phase's base class declares `run`, so a whole-graph pass has it twice.
            if not name.startswith("_") and not inspect.isabstract(item) and (item.pattern is not None or len(own) > 1):
                yield item


def _installed() -> list[Path]:
    """Plugins of installed packages: each entry point names a package that is laid out like a plugin folder."""
    from importlib.metadata import entry_points
    from importlib.util import find_spec

    paths: list[Path] = []
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            spec = find_spec(entry.module)
        except ImportError:
            spec = None
        if spec is None:
            raise PluginError(f"The installed plugin '{entry.name}' names '{entry.module}', which is not there")
        paths += map(Path, spec.submodule_search_locations or [str(spec.origin)])
    return paths
