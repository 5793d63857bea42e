"""Converts once more while watching, and puts what it saw into one page."""

from __future__ import annotations

import json
import tempfile
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any

from mo.back.destinations import write_files
from mo.graph.files import Sources
from mo.graph.graph import Graph
from mo.inspection.listings import purpose
from mo.options.flags import Options
from mo.pipeline import Conversion, optimize
from mo.report import costs
from mo.report.boxes import Box, core_boxes, source_boxes
from mo.report.history import History
from mo.report.layout import lay_out
from mo.rewrite.context import Context
from mo.version import __version__

if TYPE_CHECKING:
    from mo.verify.results import Verification


def render_report(options: Options, verification: Verification | None) -> str:
    data = _gather(options) | {"verification": verification and verification.as_json() | {"text": str(verification)}}
    assets = {kind: files(__package__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")}
    # The script builds the page with textContent alone, so this is the one place where a name could become markup.
    return Template(assets["html"]).substitute(assets, data=json.dumps(data).replace("<", "\\u003c"))


def _gather(options: Options) -> dict[str, Any]:
    history, sources = History(), Sources()
    context = Context(options, observers=[history], quiet=True)
    with sources.recording():
        conversion = Conversion(context)
        source = conversion.read()
        graph = conversion.lower(source)
    before = _side(conversion.format.title, source_boxes(source, graph), graph, list(sources.paths))
    optimize(graph, conversion.schedule, context)
    with tempfile.TemporaryDirectory(prefix="mo-report-") as folder:
        written = write_files(Path(folder), options.stem, lambda destination: conversion.write(graph, destination))
        after = _side(conversion.target.title, core_boxes(graph, history.merged), graph, written)
    purposes = {id: purpose(item) for id, item in conversion.schedule.passes.items()}
    return {
        "name": options.stem,
        "version": __version__,
        "warnings": context.warnings,
        "sides": [before, after],
        "stages": [
            {"name": name, "size": size, "passes": [(id, purposes[id], nodes) for id, nodes in rewrites.items()]}
            for name, rewrites, size in history.stages
            if rewrites
        ],
    }


def _side(title: str, boxes: Sequence[Box], graph: Graph, paths: Sequence[Path]) -> dict[str, Any]:
    counts = Counter(box.op for box in boxes if box.op not in ("Input", "Output"))
    layout = lay_out(boxes)
    return layout | {
        "title": title,
        "boxes": [box._asdict() for box in boxes[: len(layout["places"])]],
        "undrawn": len(boxes) - len(layout["places"]),
        "counts": counts.most_common(),
        "totals": {
            "Ops": counts.total(),
            "Parameters": costs.parameters(graph),
            "FLOPs": costs.flops(graph),
            "Bytes": sum(path.stat().st_size for path in paths) or None,
        },
    }
