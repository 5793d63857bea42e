"""The StableHLO ops that LiteRT has kernels for, and the two of its own that converters pair with them."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common import tables
from mo.front.common.cases import numbered_branch
from mo.front.common.dilation import dilated, dilated_and_padded
from mo.front.extractors import Value, extractor
from mo.front.importer import Importer
from mo.front.source import INPUT, SourceNode
from mo.graph.graph import Port
from mo.graph.tensors import checked_shape
from mo.graph.types import Ints

# The op that combines two values, and its reduction, in the order in which REDUCE_WINDOW numbers them from 1.
_COMBINERS: dict[str, tuple[ops.Op, type[ops.Reduce]]] = {
    "ADD": (ops.Add(), ops.ReduceSum),
    "MUL": (ops.Multiply(), ops.ReduceProd),
    "MINIMUM": (ops.Minimum(), ops.ReduceMin),
    "MAXIMUM": (ops.Maximum(), ops.ReduceMax),
    "LOGICAL_AND": (ops.LogicalAnd(), ops.ReduceAll),
    "LOGICAL_OR": (ops.LogicalOr(), ops.ReduceAny),
}
_SPELLINGS = {"MULTIPLY": "MUL", "AND": "LOGICAL_AND", "OR": "LOGICAL_OR"}
_ON_BOOLEANS = {"ADD": "LOGICAL_OR", "MUL": "LOGICAL_AND", "MINIMUM": "LOGICAL_AND", "MAXIMUM": "LOGICAL_OR"}

_binary = functools.partial(tables.binary, "tflite")


def _and(b: Builder, x: Port, y: Port) -> Port:
    return b.apply(ops.LogicalAnd() if x.dtype.kind == "b" else ops.BitwiseAnd(), x, y)


def _shift_left(b: Builder, x: Port, bits: Port) -> Port:
    """A count that is negative, or reaches the width of the type, shifts everything out."""
    within = b.clamp(bits, 0, 8 * x.dtype.itemsize - 1)
    return b.select(b.apply(ops.Equal(), within, bits), b.apply(ops.BitShift(left=True), x, within), 0)


TABLE = [
    *(_binary(f"STABLEHLO_{name.upper()}", getattr(ops, name)()) for name in ("Add", "Multiply", "Maximum", "Minimum")),
    _binary("STABLEHLO_AND", _and),
    _binary("STABLEHLO_SHIFT_LEFT", _shift_left),
]


def combiner_of(node: SourceNode) -> str | None:
    """The one op of a node's body, which takes the body's two inputs; None if the body gives back the second."""
    if len(node.bodies) != 1 or len(node.bodies[0].inputs) != 2 or len(node.bodies[0].outputs) != 1:
        raise ModelError("its body does not make one value of two")
    body = node.bodies[0]
    operands, result = [item.tensor for item in body.inputs], body.outputs[0].tensor
    if result == operands[1]:
        return None
    last = body.producer(result)
    if last is None or last.op == INPUT or sorted(last.inputs) != sorted(operands) or last.attributes.get("activation"):
        raise UnsupportedError("its body must be one op on its two inputs")
    name = last.op.removeprefix("STABLEHLO_")
    name = _SPELLINGS.get(name, name)
    if name not in _COMBINERS:
        raise UnsupportedError(f"a body that is a {last.op} is not supported")
    return name


@extractor("tflite", "DILATE")
def dilate(b: Builder, node: SourceNode, x: Port, dilations: Port, fill: Port) -> Port:
    return dilated(b, x, b.known_ints(dilations, "the dilations"), fill)


@extractor("tflite", "STABLEHLO_PAD")
def pad(b: Builder, node: SourceNode, x: Port, fill: Port, *, low: Ints, high: Ints, interior: Ints) -> Port:
    return dilated_and_padded(b, x, tuple(gap + 1 for gap in interior), low, high, fill)


def _reduced_windows(b: Builder, x: Port, start: Port, combiner: str, window: Ints, steps: Ints, gaps: Ints) -> Port:
    if not len(window) == len(steps) == len(gaps) == x.rank or min(window + steps + gaps, default=1) < 1:
        raise ModelError(f"the window {window} with the strides {steps} and dilations {gaps} does not fit {x.type}")
    if x.dtype.kind == "b":
        combiner = _ON_BOOLEANS.get(combiner, combiner)
    combine, reduction = _COMBINERS[combiner]
    for axis, (size, step, gap) in enumerate(zip(checked_shape(window, stored=False), steps, gaps, strict=True)):
        if (size, step) != (1, 1):
            starts = b.range(0, b.relu(b.size_of(x, axis) - (size - 1) * gap), step)
            cells = b.unsqueeze(starts, [1]) + b.range(0, size) * gap
            x = b.reduce(reduction, b.gather(x, cells, axis), [axis + 1])
    return b.apply(combine, x, b.scalar(start))


@extractor("tflite", "STABLEHLO_REDUCE_WINDOW")
def reduce_padded_windows(
    b: Builder,
    node: SourceNode,
    x: Port,
    start: Port,
    *,
    window: Ints,
    strides: Ints,
    base_dilations: Ints,
    dilations: Ints,
    padding: Ints,
) -> Port:
    """The padding, and the gaps between dilated elements, hold the starting value."""
    if (combiner := combiner_of(node)) is None:
        raise UnsupportedError("a body that combines nothing is not supported")
    ones, padding = (1,) * x.rank, padding or (0, 0) * x.rank
    x = dilated_and_padded(b, x, base_dilations or ones, padding[::2], padding[1::2], start)
    return _reduced_windows(b, x, start, combiner, window, strides or ones, dilations or ones)


@extractor("tflite", "REDUCE_WINDOW")
def reduce_windows(
    b: Builder,
    node: SourceNode,
    x: Port,
    start: Port,
    window: Port,
    strides: Port,
    dilations: Port,
    *,
    function: Literal[1, 2, 3, 4, 5, 6],
) -> Port:
    sizes, steps, gaps = (b.known_ints(port, "the window") for port in (window, strides, dilations))
    return _reduced_windows(b, x, start, list(_COMBINERS)[function - 1], sizes, steps, gaps)


@extractor("tflite", "STABLEHLO_CASE")
def case(b: Importer, node: SourceNode, index: Port, *inputs: Value) -> Sequence[Value]:
    return numbered_branch(b, b.scalar(index), node.bodies, inputs)
