"""The inputs and the outputs of a graph that has no signature to list them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from mo.errors import UnsupportedError
from mo.front.source import INPUT, SourceNode
from mo.front.tf.attributes import ShapeValue
from mo.front.tf.outputs import FEEDERS, node_name
from mo.front.tf.variables import UNUSABLE, VARIABLES, is_writer, origin
from mo.graph.dims import Shape, unknown
from mo.graph.tensors import Tensor
from mo.graph.types import F32, I32, TensorType

PLACEHOLDERS = ("Placeholder", "PlaceholderV2")
_NEVER_OUTPUTS = ("Const", "PlaceholderWithDefault", *PLACEHOLDERS, *FEEDERS, *VARIABLES)
# Savers, summaries and input pipelines.
_LEFTOVER = re.compile(
    r"Save(V2|Slices)?|Restore(V2|Slice)?|MergeV2Checkpoints|\w*Summary\w*|\w*Queue\w*|\w*Iterator\w*|\w*Dataset\w*|"
    r"IsVariableInitialized|VarIsInitializedOp|InitializeTable\w*|LookupTableImport\w*|Stack(Push|Close)\w*"
)


def input_node(tensor: str, dtype: object, dims: Shape | None) -> SourceNode:
    name = tensor.removesuffix(":0")
    if isinstance(dtype, np.dtype):
        return SourceNode(INPUT, (), {"type": TensorType(dtype, dims)}, name, [tensor])
    error = UnsupportedError(f"{dtype} inputs are not supported; name a later tensor with --input")
    return SourceNode(UNUSABLE, (), {"error": error}, name, [tensor])


def with_inputs(nodes: Sequence[SourceNode], ranks: Mapping[str, int | None]) -> list[SourceNode]:
    """Placeholders become input nodes, and so do the results of queues, iterators and the decoder of a fed WAV file.

    `ranks` overrule the shapes of placeholders.
    """
    by_name = {node.name: node for node in nodes}
    result = []
    for node in nodes:
        if node.op in PLACEHOLDERS:
            dims = _dims(node.attributes.get("shape"))
            if node.outputs[0] in ranks:
                rank = ranks[node.outputs[0]]
                dims = None if rank is None else tuple(unknown() for _ in range(rank))
            result.append(input_node(node.outputs[0], node.attributes.get("dtype"), dims))
        elif node.op in FEEDERS:
            types = _listed(node.attributes.get("component_types", node.attributes.get("output_types")))
            shapes = [*_fed_shapes(node, by_name), *[None] * len(types)]
            result += [input_node(*item) for item in zip(node.outputs, types, shapes, strict=False)]
        elif node.op == "DecodeWav" and _reads_placeholder(node, by_name):
            sizes = [node.attributes.get(name) for name in ("desired_samples", "desired_channels")]
            dims = tuple(size if isinstance(size, int) and size > 0 else unknown() for size in sizes)
            result += [input_node(node.outputs[0], F32, dims), input_node(node.outputs[1], I32, ())]
        else:
            result.append(node)
    return result


def _reads_placeholder(node: SourceNode, nodes: Mapping[str, SourceNode]) -> bool:
    source = nodes.get(node_name(origin(nodes, node.inputs[0]))) if node.inputs else None
    return source is not None and source.op in PLACEHOLDERS


def _dims(shape: object) -> Shape | None:
    return shape.dims if isinstance(shape, ShapeValue) else None


def _listed(value: object) -> Sequence[object]:
    return value if type(value) is tuple else ()


def _fed_shapes(node: SourceNode, nodes: Mapping[str, SourceNode]) -> list[Shape | None]:
    if node.op.startswith("Iterator"):
        return [_dims(shape) for shape in _listed(node.attributes.get("output_shapes"))]
    queue, count = [*(nodes.get(node_name(origin(nodes, tensor))) for tensor in node.inputs), None, None][:2]
    shapes = [_dims(shape) for shape in _listed(queue.attributes.get("shapes"))] if queue else []
    if len(node.inputs) < 2:
        return shapes
    size = count.attributes.get("value") if count and "Many" in node.op else None
    is_fixed = isinstance(size, Tensor) and size.shape == () and size.dtype.kind == "i" and size.numpy() >= 0
    batch = int(size.numpy()) if is_fixed and isinstance(size, Tensor) else unknown()
    return [None if dims is None else (batch, *dims) for dims in shapes]


def _is_leftover(node: SourceNode) -> bool:
    return is_writer(node.op) or (node.op not in FEEDERS and _LEFTOVER.fullmatch(node.op) is not None)


def default_outputs(nodes: Sequence[SourceNode], is_nested: Callable[[SourceNode], bool]) -> list[str]:
    """The results that nothing reads, without what only training needs."""
    readers: dict[str, list[SourceNode]] = {}
    for node in nodes:
        for tensor in node.inputs:
            readers.setdefault(node_name(tensor), []).append(node)
    leftover_ops = {node.op for node in {node.op: node for node in nodes}.values() if _is_leftover(node)}
    candidates = [node for node in nodes if node.op not in _NEVER_OUTPUTS and node.op not in leftover_ops]
    if leftover_ops or any(node.op in VARIABLES for node in nodes):
        fed = _fed(nodes, readers, leftover_ops)
        candidates = [node for node in candidates if node in fed]
    ordered_first = {name for node in nodes for name in node.controls}
    sinks = [node for node in candidates if node.name not in readers and node.name not in ordered_first]
    # A loop has an Exit for each of its variables, whether or not the model wants it.
    plain = [node for node in sinks if not is_nested(node) and node.op != "Exit"]
    logged = [node for node in candidates if all(other.op in leftover_ops for other in readers.get(node.name, ()))]
    chosen = plain or [node for node in logged if not is_nested(node)] or sinks
    return [tensor for node in chosen for tensor in node.outputs]


def _fed(nodes: Sequence[SourceNode], readers: Mapping[str, list[SourceNode]], leftovers: set[str]) -> set[SourceNode]:
    """The nodes that depend on an input. A saver's file name is none."""
    pending = [node for node in nodes if node.op in (*PLACEHOLDERS, *FEEDERS) and node.name.find("saver_filename") < 0]
    found = set(pending)
    while pending:
        fresh = [node for node in readers.get(pending.pop().name, ()) if node not in found and node.op not in leftovers]
        found.update(fresh)
        pending += fresh
    return found
