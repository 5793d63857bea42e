"""Links each hash table to the keys and the values that its initializer fills it with."""

from __future__ import annotations

from collections.abc import Sequence

from mo.front.source import SourceNode
from mo.front.tf.outputs import node_name
from mo.front.tf.variables import origin, storage

TABLES = ("HashTable", "HashTableV2")
INITIALIZERS = ("InitializeTable", "InitializeTableV2", "LookupTableImport", "LookupTableImportV2")
# A table of a running TensorFlow, with the attributes "keys" and "values".
CAPTURED = "tf.CapturedTable"


def link_initializers(nodes: Sequence[SourceNode]) -> None:
    """A table with one initializer gets that node's keys and values as its inputs."""
    tables = [node for node in nodes if node.op in TABLES]
    if not tables:
        return
    by_name = {node.name: node for node in nodes}
    contents: dict[object, set[tuple[str, ...]]] = {}
    for node in nodes:
        if node.op in INITIALIZERS and len(node.inputs) == 3:
            table, *tensors = (origin(by_name, tensor) for tensor in node.inputs)
            if (handle := by_name.get(node_name(table))) and handle.op in TABLES:
                contents.setdefault(storage(handle), set()).add(tuple(tensors))
    for handle in tables:
        if len(found := contents.get(storage(handle), set())) == 1:
            handle.inputs = next(iter(found))
