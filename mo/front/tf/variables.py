"""Makes constants of variables, and finds the reads for which that would be wrong."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from mo.errors import ModelError, MoError, UnsupportedError
from mo.front.source import CONSTANT, IDENTITY, SourceNode
from mo.front.tf.attributes import OpaqueTensor, ShapeValue
from mo.front.tf.checkpoints import Checkpoint
from mo.front.tf.outputs import node_name
from mo.graph.tensors import Tensor
from mo.graph.types import TensorType

VARIABLES = ("Variable", "VariableV2", "VarHandleOp")
# Raises its attribute "error", if the model needs its result.
UNUSABLE = "tf.Unusable"
# Ops that change the variable that is their first input.
_WRITER = re.compile(
    r"Assign(Add|Sub)?(VariableOp)?|(Resource)?((Sparse)?Apply\w+|StridedSliceAssign|CountUpTo)|ResourceScatter\w+|"
    r"Scatter(Nd)?(Update|Add|Sub|Mul|Div|Min|Max)|RngReadAndSkip|LookupTable(Insert|Remove|Import)(V2)?"
)
_PASSING = frozenset("Identity RefIdentity Enter RefEnter Switch RefSwitch".split())


def is_writer(op: str) -> bool:
    return _WRITER.fullmatch(op) is not None


def passes_on(op: str) -> bool:
    return op in _PASSING or op in (IDENTITY, "IdentityN")


def storage(node: SourceNode) -> tuple[object, object]:
    """Nodes with the same container and shared name are one variable, or one table."""
    return node.attributes.get("container") or "", node.attributes.get("shared_name") or node.name


def make_unusable(node: SourceNode, error: MoError) -> None:
    node.op, node.inputs, node.attributes, node.bodies = UNUSABLE, (), {"error": error}, ()


def origin(nodes: Mapping[str, SourceNode], tensor: str) -> str:
    """The tensor that this one only passes on."""
    for _ in nodes:
        name, _, port = tensor.rpartition(":")
        node = nodes.get(name)
        position = int(port) if node and node.op in (IDENTITY, "IdentityN") else 0
        if node is None or not passes_on(node.op) or position >= len(node.inputs):
            break
        tensor = node.inputs[position]
    return tensor


def strings(nodes: Mapping[str, SourceNode], tensor: str) -> list[str]:
    node = nodes.get(node_name(origin(nodes, tensor)))
    value = node.attributes.get("value") if node else None
    return [text.decode(errors="replace") for text in value.strings] if isinstance(value, OpaqueTensor) else []


def saved_names(saver: Iterable[SourceNode]) -> dict[str, tuple[str, str]]:
    """The checkpoint's key and slice for each variable, as the saver's own nodes restore it."""
    nodes = {node.name: node for node in saver}
    listed = {
        name: [strings(nodes, tensor) for tensor in node.inputs[1:3]]
        for name, node in nodes.items()
        if node.op in ("Restore", "RestoreSlice", "RestoreV2") and len(node.inputs) > 1
    }
    found = {}
    for node in nodes.values():
        if node.op in ("Assign", "AssignVariableOp") and len(node.inputs) == 2:
            name, _, port = origin(nodes, node.inputs[1]).rpartition(":")
            if name in listed and (at := int(port)) < len(keys := listed[name][0]):
                parts = listed[name][1][at : at + 1] if len(listed[name]) > 1 else []
                found[node_name(origin(nodes, node.inputs[0]))] = keys[at], "".join(parts)
    return found


def restore(nodes: Iterable[SourceNode], checkpoint: Checkpoint | str, names: Mapping[str, tuple[str, str]]) -> None:
    """Each variable becomes its saved value. In place of a checkpoint, a string says why there is none."""
    for node in nodes:
        if node.op in VARIABLES:
            try:
                if isinstance(checkpoint, str):
                    raise ModelError(f"the variable has no value: {checkpoint}")
                set_value(node, checkpoint.tensor(*names.get(node.name, (node.name, ""))))
            except MoError as error:
                make_unusable(node, error)


def set_value(node: SourceNode, value: Tensor) -> None:
    shape, dtype = node.attributes.get("shape"), node.attributes.get("dtype")
    # The first Variable op writes an unknown shape as a scalar's.
    dims = shape.dims if isinstance(shape, ShapeValue) and (shape.dims or node.op != "Variable") else None
    if node.op in VARIABLES and (
        dtype != value.dtype or not TensorType(value.dtype, dims).may_equal(TensorType(value.dtype, value.shape))
    ):
        raise ModelError(f"the variable is {dtype}{list(dims or ())}, but the checkpoint's value is {value}")
    node.op, node.inputs, node.attributes = CONSTANT, (), {"value": value}


def refuse_stale_reads(
    nodes: Sequence[SourceNode], writes: Mapping[SourceNode, Collection[int]], *, repeats: bool
) -> set[str]:
    """Makes each node unusable that reads a variable after another has changed it. Returns the changed variables.

    `writes` tells which inputs each node changes. In a graph that `repeats`, every read follows the write.
    """
    by_name = {node.name: node for node in nodes}
    later: dict[str, list[SourceNode]] = {}
    for node in nodes if writes else ():
        for name in (*map(node_name, node.inputs), *node.controls):
            later.setdefault(name, []).append(node)
    writers: dict[str, list[SourceNode]] = {}
    for node, positions in writes.items():
        for tensor in (node.inputs[at] for at in positions if at < len(node.inputs)):
            writers.setdefault(origin(by_name, tensor), []).append(node)
    stale = {}
    for variable, own in writers.items():
        after = set(nodes) if repeats else set()
        pending = list(own)
        while pending:
            fresh = [node for node in later.get(pending.pop().name, ()) if node not in after]
            after.update(fresh)
            pending += fresh
        for node in after:
            only_passes = node.op in (IDENTITY, "IdentityN") or (repeats and node.op in _PASSING)
            if not only_passes and any(origin(by_name, tensor) == variable for tensor in node.inputs):
                stale[node] = f"it reads the variable '{node_name(variable)}' after '{own[0].name}' has changed it"
    for node, problem in stale.items():
        make_unusable(node, UnsupportedError(f"{problem}, which is not supported; pass the state as an input"))
    return set(writers)
