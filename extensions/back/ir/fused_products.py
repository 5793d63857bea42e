"""Constants that OpenVINO fuses wrongly into the matrix product, convolution or reduction in front of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mo.plugin import Builder, Match, Node, Port, Skip, ops, p

from .catalogue import MOVERS, RUNS_RIGHT, Fence, Fencing, Workaround, fence_operands, nearby, sources, stored

if TYPE_CHECKING:
    from mo.testing import RandomBuilder

_TAKE_CHANNEL_CONSTANTS = (ops.Reduce, ops.MVN, ops.NormalizeL2, ops.Interpolate)


class FenceProductBeforeChannels(Workaround):
    """OpenVINO fuses constants that vary along axis 1 into a product of rank 4 or more, and lays them along its last
    axis."""

    stage = "finish"
    pattern = p.op((ops.Binary, ops.FakeQuantize))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if not _has_channel_constants(m.root, lowest_rank=4):
            return RUNS_RIGHT
        return fence_operands(b, m.root, _follows_weights)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.PRelu(), b.matmul(b.parameter("x", (2, 3, 3, 4)), b.random(4, 3)), b.random(3, 1, 1))


class FenceDeepProduct(Workaround):
    """Without AVX-512, OpenVINO fails or gives garbage when it fuses a vector of constants into a product of rank 5 or
    more, unless the right side is one matrix of weights."""

    stage = "finish"
    isa = "AVX2"
    pattern = p.op((ops.Binary, ops.FakeQuantize))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if not any(map(self._is_vector, m.root.inputs)) or len(m.root.output.type.dims or ()) < 5:
            return RUNS_RIGHT
        return fence_operands(b, m.root, lambda port: any(map(self._is_general, _products(port))))

    def _is_vector(self, port: Port) -> bool:
        return _is_stored(port) and port.rank > 0 and 1 != port.type.size == port.shape[-1]

    def _is_general(self, product: Node) -> bool:
        return product.inputs[-1].rank > 2 or not _is_stored(product.inputs[-1])

    @staticmethod
    def example(b: RandomBuilder) -> list[Port]:
        return [
            b.relu(b.matmul(b.parameter("x", (3,) * 5), b.parameter("y", (3,) * 5))) * b.random(3),
            b.matmul(b.parameter("u", (3, 5, 1, 5, 5)), b.parameter("v", (5, 5, 5, 5))) * b.random(5),
        ]


class FenceProductOfOpenWidth(Workaround):
    """OpenVINO fails to fuse a vector of constants into a product whose last size is dynamic, or into an Einsum that
    moves it there past a size of 1."""

    stage = "finish"
    pattern = p.op((ops.Binary, ops.FakeQuantize))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if not any(_is_stored(port) and port.type.size != 1 for port in m.root.inputs):
            return RUNS_RIGHT
        return fence_operands(b, m.root, lambda port: any(map(self._is_at_risk, _chain(port))))

    def _is_at_risk(self, port: Port) -> bool:
        if not isinstance(port.op, ops.MatMul | ops.Einsum) or port.rank < 2:
            return False
        return not isinstance(port.shape[-1], int) or (isinstance(port.op, ops.Einsum) and port.shape[-2] == 1)

    feed = (np.ones((2, 3, 3)), np.ones((2, 3, 4)))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.einsum("abc,abd->acd", b.parameter("x", (2, 3, 3)), b.parameter("y", (2, 3, None))) + b.random(4)


class FenceSumBehindConvolution(Workaround):
    """OpenVINO fuses a sum and constants for each channel into a convolution. That is wrong for a grouped one whose
    dynamic sizes come to one pixel, and on SSE4.1 for one in one or three dimensions."""

    stage = "finish"
    pattern = p.op((ops.Binary, ops.FakeQuantize))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if not _has_channel_constants(m.root, lowest_rank=3):
            return RUNS_RIGHT
        return fence_operands(b, m.root, lambda port: any(map(self._is_fused_sum, _chain(port))))

    def _is_fused_sum(self, port: Port) -> bool:
        if not isinstance(port.op, ops.Add) or any(map(_is_stored, port.node.inputs)):
            return False
        return any(self._is_at_risk(found) for term in port.node.inputs for found in _chain(term))

    def _is_at_risk(self, port: Port) -> bool:
        if not isinstance(port.op, ops.Convolution):
            return False
        if self.context.options.lacks_avx and port.rank != 4:
            return True
        may_be_one_pixel = all(size == 1 or not isinstance(size, int) for size in port.shape[2:])
        return port.op.groups > 1 and may_be_one_pixel and port.type.static_shape is None

    feed = (np.ones((1, 8, 1, 1)), np.ones((1, 8, 1, 1)))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x, y = (b.parameter(name, (1, 8, None, None)) for name in "xy")
        return (b.convolution(x, b.random(8, 1, 3, 3), groups=8, padding="same_upper") + y) * b.random(8, 1, 1)


class FenceConvolutionBeforeMaxPool(Fencing):
    """OpenVINO moves the activation behind a MaxPool into the convolution in front, even one that does not rise
    everywhere, such as Swish."""

    pattern = p.op(ops.MaxPool, p.any("fenced"))

    def is_affected(self, b: Builder, m: Match) -> bool:
        behind = [node for node in m.root.output.readers if isinstance(node.op, ops.Elementwise)]
        # OpenVINO makes such an activation of its formula, which reads its operand twice.
        is_formula = len(behind) > 1 and any(isinstance(node.op, ops.Multiply | ops.Divide) for node in behind)
        if not is_formula and not any(map(self._may_fall, behind)):
            return False
        return any(isinstance(port.op, ops.Convolution) for port in sources(m.fenced, (ops.Elementwise, *MOVERS)))

    def _may_fall(self, node: Node) -> bool:
        if isinstance(node.op, ops.PRelu):
            slope = node.inputs[1].constant
            return slope is not None and slope.size == 1 and slope.numpy().item() < 0
        return isinstance(node.op, ops.Swish | ops.HSwish | ops.Gelu | ops.Mish | ops.Abs)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x = b.convolution(b.parameter("x", (2, 4, 4, 4)), b.random(4, 4, 1, 1))
        return b.apply(ops.Gelu(), b.max_pool(x, (1, 2)))


class FenceDynamicChannels(Workaround):
    """OpenVINO fuses a constant for each channel into a reduction, a normalization or a resize. If the number of
    channels is dynamic and comes to be 1, it fills only the first channel of the result."""

    stage = "finish"
    pattern = p.op(ops.Binary)

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        result = m.root.output
        if not result.type.dims or not any(port.constant and port.type.size != 1 for port in m.root.inputs):
            return RUNS_RIGHT
        channels = min(1, result.rank - 1)

        def is_at_risk(port: Port) -> bool:
            if port.rank != result.rank or port.shape[channels] == result.shape[channels]:
                return False
            is_fused = any(isinstance(found.op, _TAKE_CHANNEL_CONSTANTS) for found in _chain(port))
            return is_fused and not isinstance(port.shape[channels], int)

        return fence_operands(b, m.root, is_at_risk)

    feed = (np.ones((2, 1, 3)),)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.reduce(ops.ReduceSum, b.parameter("x", (2, None, 3)), [2]) * b.random(5)


def _chain(port: Port) -> list[Port]:
    """`port` and the values that element-wise ops make it from, as long as each has one reader, as a fusion needs."""

    def operands(one: Port) -> list[Port]:
        return [x for x in one.node.inputs if len(x.uses) == 1] if isinstance(one.op, ops.Elementwise) else []

    return list(nearby(port, operands)) if len(port.uses) == 1 else []


def _is_stored(port: Port) -> bool:
    return stored(port.node.inputs[0] if isinstance(port.op, Fence) else port) is not None


def _has_channel_constants(node: Node, lowest_rank: int) -> bool:
    """Whether `node` has at least this rank, and a stored operand that varies along axis 1 alone."""
    rank = len(node.output.type.dims or ())
    constants = filter(_is_stored, node.inputs)
    return rank >= lowest_rank and any(x.rank >= rank - 1 and 1 != x.type.size == x.shape[1 - rank] for x in constants)


def _products(port: Port) -> list[Node]:
    """Those that an op on `port` may be fused into."""
    found = sources(port, (ops.Elementwise, ops.FakeQuantize))
    return [x.node for x in found if isinstance(x.op, ops.MatMul | ops.Einsum)]


def _follows_weights(port: Port) -> bool:
    """Quantized operands bring constants of their own."""
    operands = [operand for product in _products(port) for operand in product.inputs]
    return any(_is_stored(operand) or isinstance(operand.op, ops.FakeQuantize) for operand in operands)
