"""Turns each cycle of a source graph into one node, whose body is a single step along the sequence."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import networkx as nx

from mo.errors import ModelError
from mo.front.source import IDENTITY, SourceGraph, SourceNode
from mo.graph.types import Ints

RECURRENCE = "Recurrence"
_DELAYS = ("PastValue", "FutureValue")
_AFFINE = ("Plus", "Slice", "Times", IDENTITY)


class Cycle(NamedTuple):
    """The attribute `cycle` of a Recurrence. Tensors have the names that they had outside."""

    inputs: Sequence[str]
    outputs: Sequence[str]
    delays: Sequence[SourceNode]
    # The nodes other than the delays.
    step: SourceGraph
    # The file states one shape on each cycle. This graph starts from those, to find the shapes of the delayed values.
    probe: SourceGraph
    stated: Mapping[str, Ints]


def cycles(graph: SourceGraph) -> list[list[SourceNode]]:
    order = {node: at for at, node in enumerate(graph)}
    groups = [sorted(group, key=order.__getitem__) for group in nx.strongly_connected_components(graph)]
    return [group for group in groups if len(group) > 1 or graph.has_edge(group[0], group[0])]


def close_cycles(graph: SourceGraph, shapes: Mapping[str, Ints], kept: Collection[str]) -> None:
    """The tensors in `kept` stay outside the bodies where they can, so that the graph can be cut there."""
    groups = cycles(graph)
    cyclic = {node for group in groups for node in group}
    for group in groups:
        members = [*_input_projections(graph, group, cyclic, kept), *group]
        for node in members:
            graph.remove(node)
        graph.add(_recurrence(members, shapes))


def _input_projections(
    graph: SourceGraph, group: Sequence[SourceNode], cyclic: Collection[SourceNode], kept: Collection[str]
) -> list[SourceNode]:
    """A cell's `x @ W + b` is not on the cycle, but the cell is recognized only if it is in the body."""
    inside, pending = dict.fromkeys(group), list(group)
    while pending:
        reader = pending.pop()
        for tensor in reader.inputs if reader.op in _AFFINE and reader.op != "Times" else ():
            node = graph.producer(tensor)
            if node is None or node in inside or node in cyclic or node.op not in _AFFINE or tensor in kept:
                continue
            is_private = all(user in inside for output in node.outputs for user, _ in graph.uses(output))
            if is_private and 2 in node.attributes["dynamic"]:
                inside[node] = None
                pending.append(node)
    return list(inside)[len(group) :]


def _recurrence(members: Sequence[SourceNode], shapes: Mapping[str, Ints]) -> SourceNode:
    delays = [node for node in members if node.op in _DELAYS]
    if not delays:
        raise ModelError("it is on a cycle that has no PastValue or FutureValue", members[-1].name)
    own = dict.fromkeys(tensor for node in members for tensor in node.outputs)
    read = (pair for node in members for pair in zip(node.inputs, node.attributes["dynamic"], strict=True))
    outer = {tensor: count for tensor, count in read if tensor not in own}
    stated = {f"{tensor}/stated": shapes[tensor] for tensor in own if tensor in shapes}
    step, probe = SourceGraph(), SourceGraph()
    for node in members:
        in_step = {"dynamic": tuple(min(count, 1) for count in node.attributes["dynamic"])}
        if node not in delays:
            step.add(dataclasses.replace(node, attributes={**node.attributes, **in_step}))
        inputs = [f"{tensor}/stated" if f"{tensor}/stated" in stated else tensor for tensor in node.inputs]
        # A delayed value has the shape to which its operand and its initial state broadcast.
        op, attributes = ("Plus", {}) if node in delays else (node.op, node.attributes)
        probe.add(dataclasses.replace(node, op=op, inputs=inputs, attributes={**attributes, **in_step}))
    cycle = Cycle(list(outer), list(own), delays, step, probe, stated)
    attributes = {"cycle": cycle, "dynamic": tuple(outer.values())}
    return SourceNode(RECURRENCE, list(outer), attributes, delays[0].name, list(own), bodies=[step])
