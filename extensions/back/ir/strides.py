"""1x1 convolutions whose strides or padding OpenVINO moves or loses."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mo.plugin import Builder, Match, Node, Port, Skip, ops, p

from .catalogue import (
    MOVERS,
    PASSED_BY_TRANSPOSE,
    RUNS_RIGHT,
    Workaround,
    fenced,
    readers,
    sources,
)

if TYPE_CHECKING:
    from mo.testing import RandomBuilder


def _is_pointwise(layer: Node) -> bool:
    return set(layer.inputs[1].shape[2:]) == {1}


def _makers(x: Port) -> list[Node]:
    """What makes x, and what OpenVINO may move into that place: a Transpose that we left for another reader."""
    moved = [port for port in sources(x, PASSED_BY_TRANSPOSE) if isinstance(port.op, ops.Transpose)]
    return [port.node for port in (x, *moved)]


def _subsampled(b: Builder, op: ops.Convolution, x: Port, weights: Port) -> Port:
    """A 1x1 convolution with neither padding nor strides of its own."""
    count = weights.rank - 2
    if any(op.pads_begin + op.pads_end):
        x = b.pad(x, [0, 0, *op.pads_begin], [0, 0, *op.pads_end])
    if max(op.strides) > 1:
        x = b.slice(x, range(2, 2 + count), [0] * count, [ops.END] * count, op.strides)
    else:
        # OpenVINO would fold the Pad in again.
        x = fenced(b, x)
    return b.convolution(x, weights, groups=op.groups)


class SubsampleBeforePointwise(Workaround):
    """OpenVINO's strided 1x1 convolution ignores padding, and beside a Transpose or a Reshape one with quantized
    weights becomes a MatMul without strides or padding. So a Pad and a Slice do those parts."""

    pattern = p.op(ops.Convolution, p.any("x"), p.any("weights"), name="layer")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("layer", ops.Convolution)
        has_pads, has_strides = any(op.pads_begin + op.pads_end), max(op.strides) > 1
        if not _is_pointwise(m.root) or not (has_pads or has_strides):
            return RUNS_RIGHT
        neighbours = [*_makers(m.x), *readers(m.layer, PASSED_BY_TRANSPOSE)]
        is_moved = any(isinstance(node.op, ops.Transpose | ops.Reshaping) for node in neighbours)
        is_padded = has_pads or isinstance(m.x.op, ops.Pad)
        if not (has_strides and is_padded) and not (is_moved and isinstance(m.weights.op, ops.Dequantize)):
            return RUNS_RIGHT
        return _subsampled(b, op, m.x, m.weights)

    @staticmethod
    def example(b: RandomBuilder) -> list[Port]:
        padded = b.pad(b.parameter("x", (3, 5, 3, 3)) + 1.0, [0, 0, 1, 0], [0] * 4)
        moved = b.transpose(b.parameter("y", (1, 6, 6, 4)), (0, 3, 1, 2))
        quantized = b.apply(ops.Dequantize(), np.ones((5, 4, 1, 1), np.int8), 0.5, np.int8(0))
        return [
            b.convolution(padded, b.random(5, 5, 1, 1), strides=(3, 1), padding="same_upper"),
            b.convolution(moved, quantized, strides=(2, 2)),
        ]


class KeepStridesInPlace(Workaround):
    """OpenVINO moves the strides of a 1x1 convolution towards the inputs. It mixes up the results of a Split that they
    reach, and loses them at a 1x1 convolution with quantized weights behind a Transpose. So a Slice does them."""

    pattern = p.op(ops.Convolution, p.any("x"), p.any("weights"), name="layer")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("layer", ops.Convolution)
        if max(op.strides) == 1 or not _is_pointwise(m.root) or not self._meets_fault(m.x):
            return RUNS_RIGHT
        return _subsampled(b, op, m.x, m.weights)

    def _meets_fault(self, port: Port) -> bool:
        waiting, seen = [port.node], set()
        while waiting:
            if (node := waiting.pop()) in seen:
                continue
            seen.add(node)
            if len(node.outputs) > 1:
                return True
            if isinstance(node.op, ops.Unary | ops.Binary | ops.Convert):
                waiting += [operand.node for operand in node.inputs]
            # OpenVINO removes the movers that change nothing.
            elif isinstance(node.op, MOVERS):
                waiting.append(node.inputs[0].node)
            elif isinstance(node.op, ops.Convolution) and _is_pointwise(node) and max(node.op.strides) == 1:
                x, weights = node.inputs
                if isinstance(weights.op, ops.Dequantize) and isinstance(x.op, ops.Transpose | ops.Reshaping):
                    return True
                waiting.append(x.node)
        return False

    @staticmethod
    def example(b: RandomBuilder) -> list[Port]:
        moved = b.transpose(b.parameter("x", (1, 6, 4, 4)), (0, 3, 1, 2))
        quantized = b.apply(ops.Dequantize(), np.ones((4, 4, 1, 1), np.int8), 0.5, np.int8(0))
        heads = (b.convolution(moved, quantized), b.split(b.parameter("y", (1, 8, 6, 6)), 1, 2)[1])
        return [b.convolution(b.relu(x), b.random(4, 4, 1, 1), strides=(2, 2)) for x in heads]
