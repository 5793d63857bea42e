"""A saver stores cuDNN's one vector of parameters as separate matrices, and joins those again to restore it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from mo.errors import MoError
from mo.front.source import IDENTITY, SourceNode
from mo.front.tf import variables
from mo.front.tf.checkpoints import Checkpoint
from mo.front.tf.functions import ancestors
from mo.front.tf.outputs import node_name

JOINERS = ("CudnnRNNCanonicalToParams", "CudnnRNNCanonicalToParamsV2")
# Gives the tensors of its attribute "values", which holds None for those that nothing needs.
RESTORED = "tf.Restored"


def restore_joined(nodes: Sequence[SourceNode], checkpoint: Checkpoint) -> None:
    """Makes each such variable pass on what the saver's own nodes compute from the checkpoint."""
    if not any(node.op in JOINERS for node in nodes):
        return
    by_name = {node.name: node for node in nodes}
    joiners: dict[SourceNode, SourceNode] = {}
    for node in nodes:
        if node.op in ("Assign", "AssignVariableOp") and len(node.inputs) == 2:
            variable, source = (by_name.get(node_name(variables.origin(by_name, tensor))) for tensor in node.inputs)
            is_joined = variable and source and variable.op in variables.VARIABLES and source.op in JOINERS
            # The variable's initializer joins matrices too.
            if variable and source and is_joined and _restores(by_name, source):
                joiners[variable] = source
    needed = ancestors(by_name, [joiner.name for joiner in joiners.values()])
    read = {tensor for name in needed for tensor in by_name[name].inputs}
    for node in nodes:
        if node.name in needed and node.op == "RestoreV2":
            _load(by_name, node, read, checkpoint)
    for variable, joiner in joiners.items():
        variable.op, variable.inputs, variable.attributes = IDENTITY, joiner.outputs[:1], {}


def _restores(nodes: Mapping[str, SourceNode], joiner: SourceNode) -> bool:
    return any(nodes[name].op == "RestoreV2" for name in ancestors(nodes, [joiner.name]))


def _load(nodes: Mapping[str, SourceNode], restore: SourceNode, read: set[str], checkpoint: Checkpoint) -> None:
    listed = [variables.strings(nodes, tensor) for tensor in restore.inputs[1:3]]
    entries = zip(restore.outputs, *listed, strict=False) if len(listed) == 2 else ()
    try:
        values = [checkpoint.tensor(key, part) if tensor in read else None for tensor, key, part in entries]
    except MoError as error:
        variables.make_unusable(restore, error)
    else:
        restore.op, restore.inputs, restore.attributes = RESTORED, (), {"values": values}
