"""One conversion, from the options to a core graph that is ready to write."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from mo.adapters import plan_adapters, set_batch, warn_of_fixed_batch
from mo.back.emitting import Emitters
from mo.back.targets import Destination
from mo.errors import ModelError, MoError, OptionError, PluginError
from mo.front.cutting import cut
from mo.front.detection import detect_format
from mo.front.formats import Format
from mo.front.importer import Importer
from mo.front.passes import SourceSite
from mo.front.source import SourceGraph
from mo.graph.graph import Graph, Port
from mo.graph.types import TensorType
from mo.options.legacy import notices
from mo.registry import Registry
from mo.rewrite.blame import blame
from mo.rewrite.configs import load_configs
from mo.rewrite.context import Context
from mo.rewrite.core import core_driver
from mo.rewrite.driver import Driver
from mo.rewrite.passes import Place
from mo.rewrite.schedule import TIMELINE, Schedule


class Conversion:
    """The steps are separate so that a caller can stop after any of them."""

    def __init__(self, context: Context, registry: Registry | None = None, format: Format | None = None) -> None:
        options = context.options
        self.context = context
        self.registry = context.registry = registry or Registry(options.extensions)
        self.format = format or detect_format(options, self.registry.formats)
        self.target = self.registry.targets[options.target]
        self.schedule = self.registry.schedule(self.format.name, options.target)
        self.schedule.check_ids(options.disable_passes, "--disable_passes")
        self.schedule.check_ids(options.explain_pass, "--explain_pass")
        self.extractors = self.registry.extractors(self.format.name)
        for warning in self.schedule.warnings:
            context.warn(warning)

    def run(self) -> Graph:
        # A number that overflows its type becomes infinite, as in the frameworks, and NumPy need not print that.
        with np.errstate(all="ignore"):
            graph = self.lower(self.read())
            # The passes can use the memory that the source graph takes.
            self.context.source = None
            optimize(graph, self.schedule, self.context)
        self.emitters.check(graph)
        return graph

    def write(self, graph: Graph, destination: Destination) -> None:
        write = self.target.origin.resolve(self.target.write)
        with _blaming(f"the writer of {self.target.name}", write):
            write(graph, destination, self.emitters, self.context)

    @functools.cached_property
    def emitters(self) -> Emitters:
        return self.registry.emitters(self.target.name)

    def read(self) -> SourceGraph:
        """The source graph, cut and ready for the extractors."""
        context, options = self.context, self.context.options
        read = self.format.origin.resolve(self.format.read)
        try:
            with _blaming(f"the reader of {self.format.name}", read):
                source = context.source = read(context)
        except ModelError as error:
            if isinstance(error, self.format.error):
                raise
            raise self.format.error(error.message, error.node) from None
        if not isinstance(source, SourceGraph):
            raise PluginError(f"The reader of {self.format.name} ({self.format.origin}) must return a SourceGraph")
        for notice in notices(dict(options.old_flags)):
            context.warn(notice)
        if options.transformations_config:
            context.configs = load_configs(options.transformations_config, self.schedule)
        self._front_stage(source, "load")
        cut(source, options, lambda tensors: self._infer(source, tensors))
        set_batch(source, options)
        self._front_stage(source, "replace")
        return source

    def lower(self, source: SourceGraph) -> Graph:
        """The core graph as the extractors build it, without preprocessing."""
        graph = self._importer().build(source)
        plan_adapters(source, graph, self.context)
        warn_of_fixed_batch(graph, self.context)
        self._check_repairs(graph)
        for observer in self.context.observers:
            observer.core_graph_built(graph)
        return graph

    def _check_repairs(self, graph: Graph) -> None:
        repairs = self.context.options.repairs
        if wanted := repairs.nodes():
            self.schedule.check_ids([id for id, _ in repairs.skipped], "--repairs")
            names = {node.name for node in graph.walk()}
            # A pass may name what it adds after a node, as x/preprocessing.
            for name in (name for name in wanted if not names & {name, name.rpartition("/")[0]}):
                raise OptionError(f"--repairs names the node '{name}', which this model lacks. Run --repair again.")

    def _front_stage(self, source: SourceGraph, stage: str) -> None:
        # Cutting changes the outputs, which no mark records, so each front stage starts afresh.
        with closing(self.front_driver()) as driver:
            _run_stage(driver, source, ("front", stage), self.schedule, self.context)

    def front_driver(self) -> Driver:
        return Driver(self.context, lambda graph: SourceSite(graph, self.format.commutative))

    def _importer(self) -> Importer:
        return Importer(self.extractors, self.context)

    def _infer(self, source: SourceGraph, tensors: Sequence[str]) -> list[TensorType | None]:
        """Lowers what lies in front of a cut, only to learn the types there. That part may well be unsupported."""
        if not tensors:
            return []
        importer = self._importer()
        try:
            given = {item.tensor: importer.parameter(source, item) for item in source.inputs}
            values = importer.lower(source, dict(given), tensors)
        except MoError:
            return [None] * len(tensors)
        return [value.type.plain() if isinstance(value, Port) else None for value in values]


def optimize(graph: Graph, schedule: Schedule, context: Context) -> None:
    """Run the middle passes, then the target's back passes."""
    with closing(core_driver(context)) as driver:
        for place in TIMELINE:
            if place[0] != "front":
                _run_stage(driver, graph, place, schedule, context)


def _run_stage(driver: Driver, graph: Graph | SourceGraph, place: Place, schedule: Schedule, context: Context) -> None:
    kinds = schedule.stage(place, context.configs, context.options.disable_passes)
    kinds = [kind for kind in kinds if (kind.id, None) not in context.options.repairs.skipped]
    driver.run_stage(graph, [kind(context) for kind in kinds])
    for observer in context.observers:
        observer.stage_finished(*place, graph)


@contextmanager
def _blaming(what: str, function: Any) -> Iterator[None]:
    """A plugin's reader or writer fails with one message. mo's own leave that to the fuzzer to find."""
    try:
        yield
    except (MoError, MemoryError, OSError):
        raise
    except Exception as error:
        if getattr(function, "__module__", "").startswith("mo."):
            raise
        raise blame(error, what, inspect.getfile(function)) from error
