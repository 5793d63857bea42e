"""The passes of one conversion, and their order."""

from __future__ import annotations

import graphlib
import heapq
import inspect
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from mo.declarations import declared
from mo.errors import MoError, OptionError, PluginError, nearest
from mo.rewrite.passes import STAGES, Pass, Place
from mo.rewrite.plugins import Plugin

TIMELINE: list[Place] = [(phase, stage) for phase, stages in STAGES.items() for stage in stages]


class Schedule:
    """A format or target of None takes the passes of all. `others` loads the built-in plugins that were left out."""

    def __init__(
        self, plugins: Iterable[Plugin], format: str | None, target: str | None, others: Callable[[], list[Plugin]]
    ) -> None:
        self._wanted = {"front": format, "back": target}
        self._others = others
        self.passes: dict[str, type[Pass]] = {}
        # The format or target that each pass is limited to.
        self.scope: dict[type[Pass], str | None] = {}
        self.warnings: list[str] = []
        self._absent: set[str] = set()
        self._disabled: list[str] = []
        for plugin in plugins:
            for item in self._passes_of(plugin):
                self._add(item, getattr(item, "format", None) or getattr(item, "target", None) or plugin.scope)
        self._places = {id: item.places() for id, item in self.passes.items()}
        # An id that was retired from one phase, as "back/Id", switches its successor off only there.
        self._retired_from = {
            old.rpartition("/")[2]: old.rpartition("/")[0] for item in self.passes.values() for old in item.retires
        }
        self.retired = {old: item.id for item in self.passes.values() for old in item.former_ids()}
        self._aliases = {self.current(item.replaces): item.id for item in self.passes.values() if item.replaces}
        for item in self.passes.values():
            if others_named := (*item.run_after, *item.run_before, *item.disables, *filter(None, [item.replaces])):
                self.check_ids(others_named, _where(item), PluginError)

    def _passes_of(self, plugin: Plugin) -> Iterator[type[Pass]]:
        found: dict[str, type[Pass]] = {}
        for item in declared(plugin.module, type):
            if not issubclass(item, Pass) or item.__name__.startswith("_") or inspect.isabstract(item):
                continue
            if item.pattern is not None or item.defines("run"):
                if item.id in found and found[item.id].__name__ != item.__name__:
                    raise PluginError(f"{_where(item)} has the id of the pass at {found[item.id].origin}")
                if item.id in found:
                    self.warnings.append(f"{_where(item)} hides an earlier class of its name; give each its own `id`")
                found[item.id] = item
            elif not item.__subclasses__():
                self.warnings.append(f"{_where(item)} never runs: give it a `pattern` and `rewrite`, or `run`")
        return iter(found.values())

    def _add(self, item: type[Pass], scope: str | None) -> None:
        if self._wanted.get(item.phase) not in (None, scope) and scope is not None:
            self._absent.add(item.id)
            return
        if item.id in self.passes:
            raise PluginError(
                f"{_where(item)} has the id of the pass at {self.passes[item.id].origin}; "
                "rename it, and set `replaces` to supersede it"
            )
        if problem := item.problem():
            raise PluginError(f"{_where(item)} {problem}")
        self.passes[item.id] = item
        self.scope[item] = scope

    def disable(self, ids: Collection[str]) -> None:
        self._disabled += ids

    def repeat(self, repeats: Mapping[str, Collection[str]], who: str) -> None:
        """Run middle passes, or those that replace them, in these back stages too."""
        for stage, ids in repeats.items():
            self.check_ids(ids, who, PluginError)
            if ("back", stage) not in TIMELINE:
                raise PluginError(f"{who} repeats passes in '{stage}', which is not one of {', '.join(STAGES['back'])}")
            for id in map(self.current, ids):
                for each in {id, self._aliases.get(id, id)} & self._places.keys():
                    self._places[each] += (("back", stage),)

    def current(self, id: str) -> str:
        """The id of the pass that now does the work of `id`."""
        return id if id in self.passes else self.retired.get(id, id)

    def check_ids(self, ids: Iterable[str], who: str, error: type[MoError] = OptionError) -> None:
        for id in map(self.current, ids):
            if id not in self.passes and id not in self._absent and id not in self._other_built_in_ids():
                raise error(f"{who} names the unknown pass '{id}'.{nearest(id, self.passes)}")

    def _other_built_in_ids(self) -> set[str]:
        """Passes for other formats and targets are loaded only to tell them from misspellings."""
        return {id for plugin in self._others() for item in self._passes_of(plugin) for id in item.all_ids()}

    def places(self, item: type[Pass]) -> tuple[Place, ...]:
        return self._places[item.id]

    def left_out(self, phase: str, enabled: Collection[str] = (), disabled: Iterable[str] = ()) -> set[str]:
        """The ids that the flags, the format, the target or other passes keep out of a phase."""

        def in_phase(ids: Iterable[str | None]) -> set[str]:
            applying = [id for id in ids if id and (id in self.passes or self._retired_from.get(id) in ("", phase))]
            return set(map(self.current, applying))

        off = in_phase([*disabled, *self._disabled])
        wanted = [item for item in self.passes.values() if (item.enabled or item.id in enabled) and item.id not in off]
        return off | in_phase([id for item in wanted for id in (item.replaces, *item.disables) if id])

    def stage(self, place: Place, enabled: Collection[str] = (), disabled: Iterable[str] = ()) -> list[type[Pass]]:
        """The passes of one stage in running order: as defined, unless `run_after` or `run_before` says otherwise."""
        off = self.left_out(place[0], enabled, disabled)
        chosen = [item for id, item in self.passes.items() if place in self._places[id] and id not in off]
        return self.ordered([item for item in chosen if item.enabled or item.id in enabled])

    def ordered(self, chosen: Sequence[type[Pass]]) -> list[type[Pass]]:
        rank = {id: at for at, id in enumerate(self.passes)}
        chosen = sorted(chosen, key=lambda x: (x.is_joint(), rank.get(self.current(x.replaces or x.id), len(rank))))
        position = {item.id: at for at, item in enumerate(chosen)}
        sorter = graphlib.TopologicalSorter[int](dict.fromkeys(position.values(), ()))
        for earlier, later in (pair for item in chosen for pair in self._constraints(item)):
            if earlier in position and later in position:
                sorter.add(position[later], position[earlier])
            elif {earlier, later} <= self.passes.keys():
                self._check_stage_order(earlier, later)
        try:
            sorter.prepare()
        except graphlib.CycleError as error:
            stuck = ", ".join(chosen[at].id for at in error.args[1][1:])
            raise PluginError(f"run_after and run_before form a cycle among {stuck}") from None
        ready: list[int] = []
        order = []
        while sorter.is_active():
            for at in sorter.get_ready():
                heapq.heappush(ready, at)
            sorter.done(first := heapq.heappop(ready))
            order.append(chosen[first])
        return order

    def _constraints(self, item: type[Pass]) -> Iterator[tuple[str, str]]:
        """Pairs of ids (earlier, later). A replacement inherits those of the pass that it replaces."""
        for source in (item, self.passes.get(self.current(item.replaces))) if item.replaces else (item,):
            for id in map(self.current, source.run_after if source else ()):
                yield self._aliases.get(id, id), item.id
            for id in map(self.current, source.run_before if source else ()):
                yield item.id, self._aliases.get(id, id)

    def _check_stage_order(self, earlier: str, later: str) -> None:
        first, last = min(map(TIMELINE.index, self._places[earlier])), max(map(TIMELINE.index, self._places[later]))
        if first > last:
            raise PluginError(
                f"{earlier} (stage {TIMELINE[first][1]}) cannot run before {later} (stage {TIMELINE[last][1]}); "
                "change the `stage` of one of them"
            )


def _where(item: type[Pass]) -> str:
    return f"Pass {item.id} ({item.origin})"
