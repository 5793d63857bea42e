"""One conversion, from the options to a core graph that is ready to write."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from contextlib import closing
from typing import TypeVar

import numpy as np

from mo.adapters import plan_adapters, set_batch
from mo.back.targets import Destination, Emitters, load_emitters, load_target
from mo.errors import FrameworkError, ModelError, MoError
from mo.front.cutting import cut
from mo.front.detection import detect_format
from mo.front.extractors import Extractor
from mo.front.formats import built_in_extractors, load_format
from mo.front.importer import Importer, index_extractors
from mo.front.passes import FrontReplacementPattern, SourceSite
from mo.front.source import SourceGraph
from mo.graph.graph import Graph, Port
from mo.graph.types import TensorType
from mo.options.legacy import notices
from mo.rewrite.configs import load_configs
from mo.rewrite.context import Context
from mo.rewrite.core import CoreSite
from mo.rewrite.driver import Driver
from mo.rewrite.passes import STAGES, BackReplacementPattern, CorePass, MiddleReplacementPattern, Pass
from mo.rewrite.registry import Registry, members

PassT = TypeVar("PassT", bound=Pass)


class Conversion:
    """The steps are separate so that a caller can stop after any of them."""

    def __init__(self, context: Context) -> None:
        options = context.options
        self.context = context
        self.format_name = detect_format(options)
        self.format = load_format(self.format_name)
        self.registry = Registry(options.extensions, self.format_name, options.target)
        self.registry.check_ids(options.disable_passes, "--disable_passes")
        self.registry.check_ids(options.explain_pass, "--explain_pass")
        found = built_in_extractors(self.format_name) + members(self.registry.plugins, Extractor)
        self.extractors = index_extractors(found, self.format_name)

    def run(self) -> Graph:
        # A number that overflows its type becomes infinite, as in the frameworks, and NumPy need not print that.
        with np.errstate(all="ignore"):
            graph = self.lower(self.read())
            # The passes can use the memory that the source graph takes.
            self.context.source = None
            optimize(graph, self.registry, self.context)
        self.emitters.check(graph)
        return graph

    def write(self, graph: Graph, destination: Destination) -> None:
        load_target(self.context.options.target).write(graph, destination, self.emitters, self.context)

    @functools.cached_property
    def emitters(self) -> Emitters:
        return load_emitters(self.context.options.target, self.registry.plugins)

    def read(self) -> SourceGraph:
        """The source graph, cut and ready for the extractors."""
        context, options = self.context, self.context.options
        try:
            source = context.source = self.format.read(context)
        except ModelError as error:
            if self.format_name in ("caffe", "mxnet"):
                raise FrameworkError(error.message, error.node) from None
            raise
        for notice in notices(dict(options.old_flags)):
            context.warn(notice)
        if options.transformations_config:
            context.configs = load_configs(options.transformations_config, self.registry)
        self._front_stage(source, "load")
        cut(source, options, lambda tensors: self._infer(source, tensors))
        set_batch(source, options)
        self._front_stage(source, "replace")
        return source

    def lower(self, source: SourceGraph) -> Graph:
        """The core graph as the extractors build it, without preprocessing."""
        graph = self._importer().build(source)
        plan_adapters(source, graph, self.context)
        for observer in self.context.observers:
            observer.core_graph_built(graph)
        return graph

    def _front_stage(self, source: SourceGraph, stage: str) -> None:
        # Cutting changes the outputs, which no mark records, so each front stage starts afresh.
        with closing(Driver(self.context, SourceSite)) as driver:
            driver.run_stage(source, _passes(FrontReplacementPattern, stage, self.registry, self.context))
        for observer in self.context.observers:
            observer.stage_finished("front", stage, source)

    def _importer(self) -> Importer:
        return Importer(self.extractors, self.format.ignored_attributes, self.context)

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


def optimize(graph: Graph, registry: Registry, context: Context) -> None:
    """Run the middle passes, then the target's back passes."""
    with closing(Driver(context, CoreSite)) as driver:
        for base in (MiddleReplacementPattern, BackReplacementPattern):
            for stage in STAGES[base.phase]:
                passes: list[CorePass] = _passes(base, stage, registry, context)
                driver.run_stage(graph, passes)
                for observer in context.observers:
                    observer.stage_finished(base.phase, stage, graph)


def _passes(base: type[PassT], stage: str, registry: Registry, context: Context) -> list[PassT]:
    return [kind(context) for kind in registry.schedule(base, stage, context.configs, context.options.disable_passes)]
