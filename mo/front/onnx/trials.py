"""Lowers parts of a model on trial, to learn which paths can run and what ranks they give."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence

from mo.errors import ModelError, MoError, UnknownRankError
from mo.front.extractors import Value
from mo.front.importer import Failed, Importer
from mo.front.onnx.graphs import Attributes
from mo.front.source import INPUT, SourceGraph, SourceNode
from mo.graph.graph import Graph


@contextlib.contextmanager
def on_trial(b: Importer) -> Iterator[None]:
    """What is built meanwhile is thrown away, with its warnings."""
    context = b.context
    b.context = dataclasses.replace(context, warnings=[], quiet=True)
    try:
        with b.inside(Graph(), {}):
            yield
    finally:
        b.context = context


def is_misfit(error: MoError) -> bool:
    """Whether no runtime could run the node either, as opposed to mo lacking an op or a rank."""
    return isinstance(error, ModelError) and not isinstance(error, UnknownRankError)


def first_misfit(values: Sequence[Value]) -> MoError | None:
    return next((value.error for value in values if isinstance(value, Failed) and is_misfit(value.error)), None)


def misfit_behind(b: Importer, node: SourceNode, branch: SourceGraph) -> MoError | None:
    """Why the rest of its graph cannot run if the If `node` takes `branch`, where that is certain."""
    graph = getattr(node.attributes, "graph", None)
    if graph is None:
        return None
    with on_trial(b):
        given = dict(zip(node.outputs, b.inline(branch, ()), strict=False))
        rest = _not_yet_lowered(b, graph, node)
        needed = [tensor for later in rest for tensor in later.outputs if rest.is_read(tensor)]
        return first_misfit(b.lower(rest, given, needed + [output.tensor for output in graph.outputs]))


def _not_yet_lowered(b: Importer, graph: SourceGraph, current: SourceNode) -> SourceGraph:
    rest, seen = SourceGraph(), {current}
    pending = [output.tensor for output in graph.outputs]
    while pending:
        tensor = pending.pop()
        node = graph.producer(tensor)
        if node is None or node in seen or node.op == INPUT:
            continue
        seen.add(node)
        if isinstance(b.lower(SourceGraph(), {}, [tensor])[0], Failed):
            # Without their graph, later Ifs make no trials of their own, whose number would double with each.
            is_if = node.op == "If" and isinstance(node.attributes, Attributes)
            rest.add(dataclasses.replace(node, attributes=dict(node.attributes)) if is_if else node)
            pending += node.reads
    return rest
