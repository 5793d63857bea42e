"""Variables that no checkpoint holds, since each run gives them a value before it reads them."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Mapping, Sequence

from mo.front.source import IDENTITY, SourceNode
from mo.front.tf.functions import ancestors
from mo.front.tf.variables import origin, passes_on

_FORMULAS = {"AssignVariableOp": IDENTITY, "AssignAddVariableOp": "AddV2", "AssignSubVariableOp": "Sub"}
_READERS = ("ReadVariableOp", "ResourceGather", "ResourceGatherNd")
_BYSTANDERS = ("DestroyResourceOp", "VarIsInitializedOp")
# Finding the order takes a walk over the graph for each use.
_MOST_STEPS = 20_000_000


def pass_values_directly(nodes: Sequence[SourceNode], handles: Collection[str]) -> None:
    """Each assignment to one of these handles becomes its new value, which the reads after it take."""
    by_name = {node.name: node for node in nodes}
    uses: dict[str, list[SourceNode]] = {}
    for node in nodes if handles else ():
        if not passes_on(node.op) and node.op not in _BYSTANDERS:
            for handle in {origin(by_name, tensor) for tensor in node.inputs}:
                if handle in handles:
                    uses.setdefault(handle, []).append(node)
    assigned = [own for own in uses.values() if any(node.op in _FORMULAS for node in own)]
    if sum(map(len, assigned)) * len(nodes) <= _MOST_STEPS:
        for own in assigned:
            _rewire(by_name, own)


def _rewire(nodes: Mapping[str, SourceNode], uses: Sequence[SourceNode]) -> None:
    """Changes nothing unless the uses have a fixed order that starts with a plain assignment."""
    if not all(node.op in _READERS or (node.op in _FORMULAS and len(node.inputs) == 2) for node in uses):
        return
    earlier = {node: ancestors(nodes, [node.name]) for node in uses}
    writers = sorted((node for node in uses if node.op in _FORMULAS), key=lambda node: len(earlier[node]))
    pairs = itertools.product(writers, uses)
    is_ordered = all(writer.name in earlier[use] or use.name in earlier[writer] for writer, use in pairs)
    if (
        not is_ordered
        or writers[0].op != "AssignVariableOp"
        or any(writers[0].name not in earlier[use] for use in uses)
    ):
        return
    for node in uses:
        before = [writer for writer in writers if writer is not node and writer.name in earlier[node]]
        value = [] if node.op == "AssignVariableOp" else [f"{before[-1].name}:0"]
        node.inputs = [*value, *node.inputs[1:]]
    for writer in writers:
        writer.op, writer.attributes, writer.outputs = _FORMULAS[writer.op], {}, [f"{writer.name}:0"]
