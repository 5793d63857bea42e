"""The arithmetic of a core graph."""

from __future__ import annotations

import math
from collections.abc import Sequence

from mo import ops
from mo.graph.graph import Graph, Node, Port
from mo.graph.op import Op
from mo.ops.channels_last import ChannelsLast


def flops(graph: Graph) -> int:
    """A multiply-add counts as two, and a dynamic axis as 1."""
    return sum(_flops(node.op, node) for node in graph.ordered() if node.inputs and node.outputs)


def _flops(op: Op, node: Node) -> int:
    x, produced = node.inputs[0], _size(node.output)
    match op:
        case ops.If():
            return max(map(flops, op.bodies))
        case ops.Loop():
            return _rounds(x) * flops(op.body)
        case ChannelsLast(window=ops.Convolution()):
            return 2 * produced * _size(node.inputs[1], slice(-1))
        case ChannelsLast(window=ops.ConvolutionTranspose()):
            return 2 * _size(x) * _size(node.inputs[1], slice(-1))
        case ChannelsLast():
            return _flops(op.window, node)
        case ops.Convolution():
            return 2 * produced * _size(node.inputs[1], slice(1, None))
        case ops.ConvolutionTranspose():
            return 2 * _size(x) * _size(node.inputs[1], slice(1, None))
        case ops.MatMul():
            return 2 * produced * _size(x, slice(-2, -1) if op.transpose_a else slice(-1, None))
        case ops.Einsum():
            return 2 * _einsum_products(op.equation, node.inputs)
        case ops.Recurrent() | ops.RecurrentSequence():
            operands = zip(op.operands, node.inputs, strict=False)
            return 2 * _size(x, slice(-1)) * sum(_size(y) for name, y in operands if name in ("w", "r", "projection"))
        case ops.Pool():
            return produced * math.prod(op.kernel)
        case ops.BatchNorm():
            return 2 * produced
        case ops.Reduce() | ops.Softmax() | ops.MVN() | ops.NormalizeL2() | ops.LRN():
            return _size(x)
        case ops.Elementwise():
            # A cast computes nothing, and neither does decoding weights count as the model's work.
            is_work = not isinstance(op, ops.Convert) and not all(port.constant for port in node.inputs)
            return produced if is_work and node.output.type.is_float else 0
    return _flops_of_target_op(op, node)


def _flops_of_target_op(op: Op, node: Node) -> int:
    """Back passes define these, as plugins do, so they are known by name."""
    x, produced, attributes = node.inputs[0], _size(node.output), op.attributes
    match op.kind:
        case "Attention":
            # Queries times keys, then scores times values.
            return 2 * (_size(x) + produced) * _size(node.inputs[1], slice(-2, -1))
        case "WithBias" if "layer" in attributes:
            return _flops(attributes["layer"], node) + produced
        case "TimeMajor" if "layer" in attributes:
            return _flops(attributes["layer"], node)
        case "AffineMVN":
            return 3 * produced
        case "Kept" if attributes.get("formula") is not None:
            return flops(attributes["formula"])
    return 0


def _rounds(trip_count: Port) -> int:
    """1 for a loop whose length only its data tells. Exporters give such a loop a huge limit."""
    known = trip_count.type.known
    return int(known) if known is not None and 0 <= known < 2**31 - 1 else 1


def _einsum_products(equation: str, inputs: Sequence[Port]) -> int:
    sizes: dict[str, int] = {}
    for term, port in zip(equation.partition("->")[0].split(","), inputs, strict=True):
        for axis, letter in enumerate(term):
            sizes[letter] = max(sizes.get(letter, 1), _size(port, slice(axis, axis + 1)))
    return math.prod(sizes.values())


def _size(port: Port, axes: slice = slice(None)) -> int:
    return math.prod(size for size in (port.type.dims or ())[axes] if isinstance(size, int))
