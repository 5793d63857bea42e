"""Ties the boxes of the written model to those of the source, and both to the passes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from mo.front.source import SourceNode
from mo.graph.graph import Graph, Node
from mo.report.history import History
from mo.report.lineage import Trace
from mo.report.side import Side


def claim_terminals(after: Side, graph: Graph, boxes: Sequence[dict[str, Any]]) -> None:
    """No emitter writes inputs and outputs, but they keep their order."""
    for role, nodes in (("input", graph.parameters), ("output", graph.results)):
        own = [step for step, box in zip(after.steps, boxes, strict=True) if step.role == role and not box["graph"]]
        for step, node in zip(own, nodes, strict=False):
            step.nodes = [node]


def source_links(before: Side, history: History) -> list[dict[str, Any]]:
    """For each box, the passes that rewrote it."""
    order, links = _pass_order(history), []
    for step in before.steps:
        passes: set[str] = set()
        for node in step.nodes:
            passes |= history.lineage.rewritten_by.get(node, set())
            if isinstance(node, SourceNode):
                passes |= history.front_passes.get(node.name, set())
        links.append({"passes": [id for id in order if id in passes]})
    return links


def written_links(before: Side, after: Side, history: History) -> list[dict[str, Any]]:
    """For each box, the source's boxes and the flags that it came from, and the passes that made it."""
    traces = [_joined(step.nodes, history) for step in after.steps]
    placed = {before.box_of.get(source, source) for trace in traces for source in trace.sources}
    order, links = _pass_order(history), []
    for step, trace in zip(after.steps, traces, strict=True):
        orphans = {source for source in trace.absorbed if before.box_of.get(source, source) not in placed}
        sources = trace.sources | orphans
        passes = trace.passes | _joined(after.folded_nodes(step), history).passes
        links.append(
            {
                "sources": sorted({before.box_of[source] for source in sources if source in before.box_of}),
                "flags": sorted(source for source in sources if isinstance(source, str)),
                "passes": [id for id in order if id in passes],
            }
        )
    return links


def _joined(nodes: Iterable[Hashable], history: History) -> Trace:
    joined = Trace()
    for node in nodes:
        if isinstance(node, Node) and node in history.lineage.traces:
            joined.inherit(history.lineage.traces[node])
    return joined


def _pass_order(history: History) -> list[str]:
    return list(dict.fromkeys(id for stage in history.stages for id in stage.changes))
