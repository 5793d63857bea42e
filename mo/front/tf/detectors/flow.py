"""Removes a detector's control flow where it can, since no size is known behind a Loop or an If."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mo.builder import Builder
from mo.front.common.tensor_lists import TensorList
from mo.front.extractors import Value
from mo.front.importer import Importer
from mo.front.source import CONSTANT, IDENTITIES, SourceGraph, SourceNode
from mo.front.tf.detectors.names import IMAGE_LOOP, SIZE_CHOICE
from mo.front.tf.frames import BRANCH
from mo.graph.graph import Port
from mo.graph.types import BOOL, I64

# None of these can fail in a branch that is not taken.
_SIZE_ARITHMETIC = "Const Shape StridedSlice Cast RealDiv Minimum Maximum Mul Round Pack Unpack ExpandDims Squeeze"
_HARMLESS = frozenset([CONSTANT, *IDENTITIES, *_SIZE_ARITHMETIC.split()])
_MOST_NODES, _MOST_SIZES = 64, 8


def mark_flow(graph: SourceGraph) -> None:
    """Only the extractors know the sizes that tell whether a marked node can go."""
    for node in graph:
        if node.op in ("While", "StatelessWhile"):
            node.op = IMAGE_LOOP
    for node in graph.walk():
        if node.op in (BRANCH, "If", "StatelessIf") and len(node.bodies) == 2 and all(map(_only_resizes, node.bodies)):
            node.op = SIZE_CHOICE


def run_once(b: Importer, loop: SourceNode, values: Sequence[Value]) -> list[Value] | None:
    """The results of the body, if the loop runs once over lists of one item."""
    test, body = loop.bodies
    lists = [value for value in values if isinstance(value, TensorList)]
    is_of_one = any(item.items for item in lists) and all(item.length(b).type.known == 1 for item in lists)
    if not is_of_one or len(body.outputs) != len(values) or len(test.outputs) != 1 or not _holds(b, test, values):
        return None
    results = b.inline(body, [_of_one_image(b, value) for value in values])
    return results if _holds(b, test, results) is False else None


def _holds(b: Importer, test: SourceGraph, values: Sequence[Value]) -> bool | None:
    """None if the shapes do not settle it."""
    result = b.inline(test, values)[0]
    known = result.type.known if isinstance(result, Port) and result.type.dims == () else None
    return None if known is None else bool(known)


def _of_one_image(b: Importer, value: Value) -> Value:
    if not isinstance(value, TensorList):
        return value
    if value.items is None:
        return replace(value, reserved=b.constant(1, I64), single=not value.grows)
    # The Reshape fails if the written model is given a larger batch, whose other images would be passed over.
    only = b.reshape(b.range(0, value.length(b)), [])
    return replace(value, items=b.gather(value.items, b.unsqueeze(only, [0])))


def select_sizes(b: Importer, node: SourceNode, condition: Value, values: Sequence[Value]) -> list[Port] | None:
    """The work of both branches done once, on sizes that the condition selects. None if they differ in more."""
    if not isinstance(condition, Port) or (condition.dtype, condition.type.dims) != (BOOL, ()) or condition.constant:
        return None
    otherwise, then = ([x for x in b.inline(body, values) if isinstance(x, Port)] for body in node.bodies)
    return _joined(b, condition, then, otherwise) if len(then) == len(otherwise) == len(node.outputs) else None


def _only_resizes(body: SourceGraph) -> bool:
    needed = body.upstream(output.tensor for output in body.outputs)
    return len(needed) <= _MOST_NODES and all(node.op in _HARMLESS or node.op.startswith("Resize") for node in needed)


def _joined(b: Builder, condition: Port, then: Sequence[Port], otherwise: Sequence[Port]) -> list[Port] | None:
    @functools.cache
    def join(first: Port, second: Port) -> Port | None:
        if first is second:
            return first
        shape = first.type.static_shape
        if shape is not None and (first.dtype, shape) == (second.dtype, second.type.static_shape):
            if first.constant and second.constant and np.array_equal(first.constant.numpy(), second.constant.numpy()):
                return first
            if first.type.is_integer and math.prod(shape) <= _MOST_SIZES:
                # A Select would get a fence, which keeps OpenVINO from folding the sizes.
                return second + (first - second) * b.convert(condition, first.dtype)
        ours, theirs = first.node, second.node
        is_alike = ours.op == theirs.op and len(ours.inputs) == len(theirs.inputs) > 0 and len(ours.outputs) == 1
        if not is_alike or not ours.op.deterministic or ours.op.bodies:
            return None
        operands = _all(list(map(join, ours.inputs, theirs.inputs)))
        return b.apply(ours.op, *operands) if operands else None

    return _all(list(map(join, then, otherwise)))


def _all(ports: Sequence[Port | None]) -> list[Port] | None:
    found = [port for port in ports if port is not None]
    return found if len(found) == len(ports) else None
