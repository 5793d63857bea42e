"""Finds the saved values of variables that a SavedModel's signatures read, but that its saver does not restore.

Keras 3's variables and sharded ones have other handles in the saver. TensorFlow's loader links the two by the tree of
Python objects, which both the model and the checkpoint describe.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from mo.front.source import SourceNode
from mo.front.tf.attributes import FunctionName, ShapeValue, decode_shape
from mo.front.tf.checkpoints import Checkpoint
from mo.front.tf.outputs import CALLS, node_name
from mo.graph.dims import may_equal
from mo.rewrite.context import Context

_VALUE = "VARIABLE_VALUE"


def captured_names(
    nodes: Mapping[str, SourceNode], objects: Any, checkpoint: Checkpoint, known: Collection[str], context: Context
) -> dict[str, tuple[str, str]]:
    """The checkpoint's key, with no slice, for each captured variable that is not `known`."""
    handles = _handles_by_object(nodes, objects, known)
    keys = _checkpoint_keys(objects, checkpoint.object_graph()) if handles else {}
    names = {}
    for number in sorted(handles.keys() & keys.keys()):
        whole = decode_shape(objects.nodes[number].variable.shape)
        for handle in handles[number]:
            names[handle.name] = keys[number], ""
            if _is_shard(handle, whole):
                handle.attributes = {**handle.attributes, "shape": whole}
                context.warn(
                    f"The model reads single shards of '{keys[number].partition('/.')[0]}'. As in tf.saved_model.load, "
                    "each stands for the whole variable, so results may differ from those before saving."
                )
    return names


def _is_shard(handle: SourceNode, whole: ShapeValue) -> bool:
    own = handle.attributes.get("shape")
    if not (isinstance(own, ShapeValue) and own.dims and whole.dims):
        return False
    return own.dims[1:] == whole.dims[1:] and not may_equal(own.dims[0], whole.dims[0])


def _handles_by_object(
    nodes: Mapping[str, SourceNode], objects: Any, known: Collection[str]
) -> dict[int, list[SourceNode]]:
    """A function's last inputs are the objects that it has captured."""
    captured = {entry.key: entry.value.bound_inputs for entry in objects.concrete_functions}
    owners: dict[str, int] = {}
    for node in nodes.values():
        if node.op in CALLS and isinstance(function := node.attributes.get("f"), FunctionName):
            numbers = captured.get(function.name, ())
            owners.update(zip(map(node_name, reversed(node.inputs)), reversed(numbers), strict=False))
    handles: dict[int, list[SourceNode]] = {}
    for name, node in nodes.items():
        if node.op == "VarHandleOp" and name in owners and name not in known:
            handles.setdefault(owners[name], []).append(node)
    return handles


def _checkpoint_keys(objects: Any, saved: Any) -> dict[int, str]:
    """Walks the two trees side by side from their roots, along the children that have the same name."""
    keys, seen, pending = {}, {0}, [(0, 0)]
    while pending:
        ours, theirs = pending.pop()
        if not (0 <= ours < len(objects.nodes) and 0 <= theirs < len(saved.nodes)):
            continue
        for attribute in saved.nodes[theirs].attributes:
            if attribute.name == _VALUE:
                keys[ours] = attribute.checkpoint_key
        children = {child.local_name: child.node_id for child in saved.nodes[theirs].children}
        for child in objects.nodes[ours].children:
            if child.node_id not in seen and child.local_name in children:
                seen.add(child.node_id)
                pending.append((child.node_id, children[child.local_name]))
    return keys
