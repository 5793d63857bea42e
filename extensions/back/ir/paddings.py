"""Pads and blocks of cells that OpenVINO folds wrongly into the op behind them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mo.plugin import Builder, Match, Port, ops, p

from .catalogue import MOVERS, Fencing, readers, sources

if TYPE_CHECKING:
    from mo.testing import RandomBuilder


class FencePadBeforeTransposedConvolution(Fencing):
    """OpenVINO folds a Pad into a transposed convolution, and gets the size wrong."""

    pattern = p.op(ops.ConvolutionTranspose, p.op(ops.Pad, name="fenced", shared=True), p.any())

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x = b.pad(b.parameter("x", (1, 3, 3, 8)), [0] * 4, [0, 0, 1, 0])
        return b.convolution_transpose(x, b.random(3, 4, 3, 3), strides=(2, 2), pads_end=(1, 1))


class FencePadBeforeSamePool(Fencing):
    """OpenVINO folds a Pad into an AvgPool or a convolution that works out its own padding, and so loses one."""

    pattern = p.op((ops.AvgPool, ops.Convolution), p.op(ops.Pad, name="fenced", shared=True), ..., name="layer")

    def is_affected(self, b: Builder, m: Match) -> bool:
        return m.op("layer", ops.Window).padding != "explicit"

    @staticmethod
    def example(b: RandomBuilder) -> list[Port]:
        x, y = (b.pad(b.parameter(name, (None, 5, None, None)), [0, 0, 1, 1], [0, 0, 1, 0]) for name in "xy")
        return [
            b.avg_pool(x, (3, 3), strides=(2, 1), padding="same_upper", count_padding=True),
            b.convolution(y, b.random(2, 5, 3, 3), padding="same_upper"),
        ]


class FenceBlocksBeforeConvolution(Fencing):
    """OpenVINO takes any convolution between SpaceToBatch and BatchToSpace for a dilated one, whatever its strides,
    dilations and padding, and even if the blocks differ."""

    pattern = p.op(ops.Convolution, p.any("fenced"), p.any())

    def is_affected(self, b: Builder, m: Match) -> bool:
        if ops.SpaceToBatch not in b.graph.kinds:
            return False
        is_in_blocks = any(isinstance(port.op, ops.SpaceToBatch) for port in sources(m.fenced, MOVERS))
        return is_in_blocks and any(isinstance(node.op, ops.BatchToSpace) for node in readers(m.root.output, MOVERS))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        block, none = (1, 1, 2, 2), [0] * 4
        x = b.apply(ops.SpaceToBatch(block=block), b.parameter("x", (1, 2, 8, 8)), none, none)
        y = b.convolution(x, b.random(2, 2, 1, 1), strides=(2, 2))
        return b.apply(ops.BatchToSpace(block=block), y, none, none)


class FencePadBeforeSpaceToDepth(Fencing):
    """OpenVINO takes a Pad and a SpaceToDepth between two Transposes for a SpaceToBatch, whatever the first order."""

    _padded = p.op(ops.Pad, p.op((ops.Transpose, ops.Reshaping), shared=True), ..., name="fenced", shared=True)
    pattern = p.op(ops.SpaceToDepth, _padded)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x = b.pad(b.transpose(b.parameter("x", (2, 2, 4, 4)), (0, 1, 3, 2)), [0, 0, 1, 1], [0, 0, 1, 1])
        return b.transpose(b.apply(ops.SpaceToDepth(block=2), x), (1, 0, 2, 3))
