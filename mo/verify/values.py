"""What each input is likely to hold, going by what the graph does with it."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import networkx as nx
import numpy as np

from mo import ops
from mo.graph.graph import Graph, Node, Port
from mo.graph.interpreter import evaluate_op
from mo.graph.types import Array, Ints, invert_order

# Draws the values of one input.
Draw: TypeAlias = Callable[[np.random.Generator, Ints], Array]

_KEEPING_VALUES = (ops.Convert, ops.Reshaping, ops.Transpose, ops.Slice, ops.Split, ops.Clamp, ops.Maximum, ops.Minimum)
_ARITHMETIC = (ops.Add, ops.Subtract, ops.Multiply, ops.Divide, ops.FloorDivide, ops.Mod, ops.FloorMod, ops.Result)
_AFFINE = (ops.Add, ops.Subtract, ops.Multiply, ops.Divide, ops.BatchNorm, ops.Transpose, ops.Convert)


def normal(centre: float | Array = 0, spread: float | Array = 1) -> Draw:
    return lambda rng, shape: np.asarray(centre + spread * rng.normal(size=shape))


def uniform(low: float, high: float) -> Draw:
    return lambda rng, shape: np.asarray(rng.uniform(low, high, shape))


def integers(low: int, high: int) -> Draw:
    return lambda rng, shape: np.asarray(rng.integers(low, high + 1, shape))


def filled(value: float | Array) -> Draw:
    return lambda rng, shape: np.broadcast_to(value, shape)


def drawn(port: Port, draw: Draw, shape: Ints, seed: int) -> Array:
    rng = np.random.default_rng([seed, zlib.crc32(port.node.name.encode(errors="replace"))])
    return np.array(draw(rng, shape), order="C").astype(port.dtype)


def likely(port: Port, graph: Graph, shapes: Sequence[Ints]) -> Draw:
    """`shapes` are those of all the graph's inputs."""
    name, shape = port.node.name.lower(), shapes[graph.inputs.index(port)]
    if port.dtype.itemsize > 1 and (rows := _table_rows(port)):
        return integers(0, rows - 1)
    if "mask" in name and not port.type.is_float:
        # A decoder's mask also tells how long its cache is.
        has_cache = any("past" in node.name for node in graph.parameters)
        return filled(1) if has_cache or not shape or shape[-1] < 3 else _all_but_last
    if port.type.is_integer and port.dtype.itemsize == 1:
        return integers(np.iinfo(port.dtype).min, np.iinfo(port.dtype).max)
    if not port.type.is_float:
        # Other integers are mostly indices, masks and lengths, for all of which 0 and 1 are valid.
        return integers(0, 99 if port.type.is_integer and _is_only_computed_with(port, graph) else 1)
    image = next((other for other in shapes if len(other) == 4), None)
    if image and "info" in name and len(shape) == 2 and shape[1] in (3, 4):
        # Faster R-CNN's height, width and scale. The image may be a feature map, whose stride is mostly 16.
        size = np.array(image[2:]) * (1 if min(image[2:]) > 32 else 16)
        return filled(np.array([*size, 1, 1][: shape[1]]))
    # A few numbers are mostly thresholds, rates and factors.
    return _before_normalization(port, shape) or (
        uniform(0.5, 0.9) if len(shape) < 2 and np.prod(shape) <= 4 else normal()
    )


def _all_but_last(rng: np.random.Generator, shape: Ints) -> Array:
    return np.broadcast_to(np.arange(shape[-1]) < shape[-1] - 1, shape)


def _is_only_computed_with(port: Port, graph: Graph) -> bool:
    return all(isinstance(node.op, _ARITHMETIC) for node in nx.descendants(graph, port.node))


def _table_rows(port: Port) -> int | None:
    """How many rows the smallest table has that this input indexes, as tokens do an embedding."""
    sizes, pending, seen = [], [port], {port}
    while pending:
        for node, position in pending.pop().uses:
            if isinstance(node.op, ops.Gather) and position == 1 and node.inputs[0].type.static_shape:
                sizes.append(node.inputs[0].type.static_shape[node.op.axis])
            elif isinstance(node.op, ops.OneHot) and position == 0 and (depth := node.inputs[1].type.known) is not None:
                sizes.append(depth.item())
            elif isinstance(node.op, _KEEPING_VALUES) and position == 0:
                pending += [output for output in node.outputs if output not in seen]
                seen.update(node.outputs)
    return min(sizes, default=None)


def _leading_steps(port: Port) -> Iterator[Node]:
    """The scales and shifts by constants that all of an input goes through first."""
    while len(readers := [node for node in port.readers if not isinstance(node.op, ops.ShapeOf)]) == 1:
        (node,) = readers
        is_affine = isinstance(node.op, _AFFINE) and [x for x in node.inputs if x.constant is None] == [port]
        if (
            not is_affine
            or not node.output.type.is_float
            or (isinstance(node.op, ops.Divide) and node.inputs[1] is port)
        ):
            return
        yield node
        port = node.output


def _before_normalization(port: Port, shape: Ints) -> Draw | None:
    """Values that the graph's leading normalization turns into standard normal ones."""
    probes, order = [np.zeros(shape), np.ones(shape)], tuple(range(len(shape)))
    for node in _leading_steps(port):
        if isinstance(node.op, ops.Transpose):
            order = tuple(order[axis] for axis in node.op.order)
        operands = [[x.constant.numpy() if x.constant else probe for x in node.inputs] for probe in probes]
        results = [evaluate_op(node.op, arrays, [np.dtype(np.float64)])[0] for arrays in operands]
        if results[0].size != probes[0].size or results[0].ndim != len(shape):
            return None
        probes = results
    shift, one = (probe.transpose(invert_order(order)) for probe in probes)
    scale = np.where(one == shift, 1, one - shift)
    # A factor above 1 alone is a gain or a frequency, and tells nothing of the input.
    if not np.isfinite([shift, scale]).all() or (not shift.any() and (np.abs(scale) >= 1).all()):
        return None
    return normal(-shift / scale, 1 / np.abs(scale))
