"""Converts once more while watching, and gathers all that the page shows."""

from __future__ import annotations

import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mo.back.destinations import write_files
from mo.collector import resting_collector
from mo.graph.files import Sources
from mo.graph.graph import Graph
from mo.inspection.listings import purpose
from mo.options.flags import Options
from mo.pipeline import Conversion
from mo.report import costs, links
from mo.report.history import History
from mo.report.nets.core import core_net
from mo.report.nets.model import Net
from mo.report.nets.source import source_net
from mo.report.settings import settings
from mo.report.side import Side
from mo.rewrite.context import Context
from mo.version import __version__

if TYPE_CHECKING:
    from mo.verify.results import Verification


def gather(options: Options, verification: Verification | None) -> dict[str, Any]:
    history, sources = History(), Sources()
    context = Context(options, observers=[history], quiet=True)
    with resting_collector(), sources.recording():
        conversion = Conversion(context)
        graph = conversion.run()
    source_files = _sizes(sorted(sources.paths))
    with tempfile.TemporaryDirectory(prefix="mo-report-") as folder:
        files = write_files(Path(folder), options.stem, lambda destination: conversion.write(graph, destination))
        written, written_files = _written_net(conversion, files, history), _sizes(files)
    before = Side(source_net(history.source, conversion.format.name, history.source_types))
    after = Side(core_net(graph) if written is None else written)
    first, second = _linked(before, after, graph, history)
    first |= {"title": conversion.format.title, "files": source_files}
    second |= {"title": conversion.target.title, "files": written_files, "isCoreGraph": written is None}
    first["totals"]["flops"], second["totals"]["flops"] = history.source_flops, costs.flops(graph)
    passes = conversion.schedule.passes
    return {
        "name": options.stem,
        "version": __version__,
        "settings": settings(options),
        "warnings": context.warnings,
        "sides": [first, second],
        "stages": [{"name": name, "passes": list(changes.items())} for name, changes in history.stages],
        "purposes": {id: purpose(passes[id]) for stage in history.stages for id in stage.changes},
        "repairs": _repairs(options, after),
        "verification": verification and verification.as_json() | {"text": str(verification)},
    }


def _sizes(paths: Collection[Path]) -> list[tuple[str, int]]:
    return [(path.name, path.stat().st_size) for path in paths]


def _written_net(conversion: Conversion, files: list[Path], history: History) -> Net | None:
    """None for a target whose files only its own writer knows."""
    write = conversion.target.origin.resolve(conversion.target.write)
    match getattr(write, "__module__", ""):
        case "mo.back.ir.writer":
            from mo.report.nets.ir_file import ir_net

            return ir_net(files[0], history.written_nodes)
        case "mo.back.onnx.writer":
            from mo.report.nets.onnx_file import onnx_net

            return onnx_net(files[0], history.written_nodes, history.written_types)
    return None


def _linked(before: Side, after: Side, graph: Graph, history: History) -> tuple[dict[str, Any], dict[str, Any]]:
    first, second = before.as_json(), after.as_json()
    links.claim_terminals(after, graph, second["boxes"])
    for side, found in (
        (first, links.source_links(before, history)),
        (second, links.written_links(before, after, history)),
    ):
        for box, more in zip(side["boxes"], found, strict=True):
            box |= more
    return first, second


def _repairs(options: Options, after: Side) -> dict[str, Any]:
    """What was changed, in all and at each box."""
    repairs = options.repairs
    lines: dict[str, list[str]] = {}
    for field, entries in repairs._asdict().items():
        for single in (type(repairs)(**{field: (entry,)}) for entry in entries):
            for name in single.nodes():
                lines.setdefault(name, []).extend(single.lines())
    boxes = []
    for at, step in enumerate(after.steps):
        names = [getattr(node, "name", "") for node in step.nodes]
        boxes += [(at, line) for name in names for line in lines.get(name, ())]
    return {"lines": repairs.lines() or (["Nothing was changed."] if options.repair else []), "boxes": boxes}
