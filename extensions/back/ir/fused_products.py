"""Constants that OpenVINO fuses wrongly into the matrix product in front of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mo.plugin import Builder, Match, Node, Port, Skip, ops, p

from .catalogue import RUNS_RIGHT, Workaround, fenced, sources

if TYPE_CHECKING:
    from mo.testing import RandomBuilder


class FenceProductBeforeChannels(Workaround):
    """OpenVINO fuses constants that vary along axis 1 into a product of rank 4 or more, and lays them along its last
    axis."""

    stage = "finish"
    pattern = p.op((ops.Binary, ops.FakeQuantize))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        rank, operands = len(m.root.output.type.dims or ()), m.root.inputs
        if rank < 4 or not any(_is_per_channel(port, rank) for port in operands):
            return RUNS_RIGHT
        guarded = [fenced(b, port) if _follows_weights(port) else port for port in operands]
        return RUNS_RIGHT if guarded == operands else b.apply(m.root.op, *guarded)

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
        operands = m.root.inputs
        if not any(self._is_vector(port) for port in operands) or len(m.root.output.type.dims or ()) < 5:
            return RUNS_RIGHT
        guarded = [fenced(b, port) if any(map(self._is_general, _products(port))) else port for port in operands]
        return RUNS_RIGHT if guarded == operands else b.apply(m.root.op, *guarded)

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


def _is_stored(port: Port) -> bool:
    is_decoded = isinstance(port.op, ops.Dequantize | ops.FakeQuantize)
    return (port.node.inputs[0] if is_decoded else port).constant is not None


def _is_per_channel(port: Port, rank: int) -> bool:
    return _is_stored(port) and port.rank >= rank - 1 and 1 != port.type.size == port.shape[1 - rank]


def _products(port: Port) -> list[Node]:
    """Those that an op on `port` may be fused into."""
    found = sources(port, (ops.Elementwise, ops.FakeQuantize))
    return [x.node for x in found if isinstance(x.op, ops.MatMul | ops.Einsum)]


def _follows_weights(port: Port) -> bool:
    return any(_is_stored(operand) for product in _products(port) for operand in product.inputs)
