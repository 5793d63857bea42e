"""Hash tables with constant integer keys, which become a binary search."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.extractors import Handle, Value, extractor
from mo.front.source import SourceNode
from mo.front.tf.hash_tables import CAPTURED, TABLES
from mo.graph.graph import Port
from mo.graph.tensors import Tensor
from mo.graph.types import I32, I64, Array


@dataclass(eq=False)
class HashTable(Handle):
    """The keys are sorted and distinct."""

    keys: Array
    values: Port


def _table(b: Builder, keys: Port, values: Port) -> HashTable:
    listed = b.known(keys, "a table's keys")
    if listed.ndim != 1 or listed.dtype.kind != "i" or values.rank != 1:
        raise UnsupportedError(f"a table from {keys.type} to {values.type} is not supported")
    if values.shape[0] != len(listed):
        raise ModelError(f"the keys {keys.type} do not fit the values {values.type}")
    distinct, places = np.unique(listed, return_index=True)
    return HashTable(distinct, b.gather(values, places))


@extractor("tf", *TABLES, ignore="container shared_name use_node_name_sharing key_dtype value_dtype".split())
def table(b: Builder, node: SourceNode, keys: Port | None = None, values: Port | None = None) -> Value:
    """The reader has given it the inputs of its initializer."""
    if keys is None or values is None:
        raise UnsupportedError("a table is supported only if one initializer fills it from tensors of keys and values")
    return _table(b, keys, values)


@extractor("tf", CAPTURED)
def captured_table(b: Builder, node: SourceNode, *, keys: Tensor, values: Tensor) -> Value:
    return _table(b, b.constant(keys), b.constant(values))


@extractor("tf", "LookupTableFind", "LookupTableFindV2", ignore=["Tin", "Tout"])
def find(b: Builder, node: SourceNode, table: HashTable, wanted: Port, default: Port) -> Port:
    count = len(table.keys)
    if not count:
        return b.broadcast(default, b.shape_of(wanted))
    keys, flat = b.constant(table.keys), b.reshape(wanted, [-1])
    place = b.fill(b.shape_of(flat), 0, I32)
    for bit in reversed(range((count - 1).bit_length())):
        further = b.minimum(place + (1 << bit), count - 1)
        place = b.select(b.apply(ops.LessEqual(), b.gather(keys, further), flat), further, place)
    place = b.reshape(place, b.shape_of(wanted))
    return b.select(b.apply(ops.Equal(), b.gather(keys, place), wanted), b.gather(table.values, place), default)


@extractor("tf", "LookupTableSize", "LookupTableSizeV2")
def size(b: Builder, node: SourceNode, table: HashTable) -> Port:
    return b.constant(len(table.keys), I64)
