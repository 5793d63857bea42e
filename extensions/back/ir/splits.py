"""Splits and Concats that OpenVINO takes for other ops, or whose parts it mixes up."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mo.plugin import Builder, Match, Node, Port, Skip, ops, p

from .catalogue import MOVERS, RUNS_RIGHT, Correction, Fencing, Workaround, downstream, fenced, sources

if TYPE_CHECKING:
    from mo.testing import RandomBuilder


def _part_behind(port: Port) -> Port | None:
    """The result of a Split that `port` is. OpenVINO removes the movers that change nothing."""
    return next((found for found in sources(port, MOVERS) if isinstance(found.op, ops.Split)), None)


class FenceRepeatedParts(Workaround):
    """OpenVINO turns a Split whose parts a Concat repeats into a resize. That takes only some element types,
    ignores the Concat's axis, and takes dynamic parts to have one cell."""

    stage = "finish"
    pattern = p.op(ops.Concat, p.op(ops.Split, name="part", shared=True), p.any("part"), ..., name="joined")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        axis = m.op("part", ops.Split).axis
        if m.part.type.is_float and axis == m.op("joined", ops.Concat).axis and isinstance(m.part.shape[axis], int):
            return RUNS_RIGHT
        return b.apply(m.root.op, fenced(b, m.part), *m.root.inputs[1:])

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        first, second = b.split(b.parameter("x", (2, 1, 4, 2), bool), 3, 2)
        return b.concat([first, first, second, second], 3)


class FenceRejoinedThirds(Fencing):
    """OpenVINO takes any Concat of the three parts of a Split for a reversal of the colours, and folds that into the
    next convolution."""

    pattern = p.op(ops.Concat, p.any("fenced"), p.any(), p.any())

    def is_affected(self, b: Builder, m: Match) -> bool:
        splits = {part.node if (part := _part_behind(port)) else None for port in m.root.inputs}
        return len(splits) == 1 and None not in splits and _reaches_convolution(m.root.output)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        red, green, blue = b.split(b.parameter("x", (1, 3, 4, 4)), 1, 3)
        return b.convolution(b.concat([green, blue, red], 1), b.random(2, 3, 1, 1))


class FenceReorderedChannels(Correction):
    """OpenVINO folds a Gather that reorders the channels into the next convolution. It leaves the slopes of a PRelu on
    the way as they are, and does not mind a Pad that adds channels."""

    pattern = p.op(ops.Gather)

    def corrected(self, b: Builder, node: Node) -> Port | None:
        x, indices = node.inputs
        if indices.constant is None or x.type.dims != node.output.type.dims:
            return None
        on_the_way = [found for found in downstream(node.outputs, _keeps_channel_order) if _minds_channel_order(found)]
        if not any(_reaches_convolution(found.output) for found in on_the_way):
            return None
        return fenced(b, b.apply(node.op, x, indices))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        rectified = b.apply(ops.PRelu(), b.gather(b.parameter("x", (1, 3, 4, 4)), [-1, 1, 0], 1), b.random(3, 1, 1))
        return b.convolution(rectified, b.random(2, 3, 1, 1))


def _keeps_channel_order(node: Node) -> bool:
    is_grouped = isinstance(node.op, ops.Convolution) and node.op.groups > 1
    return is_grouped or isinstance(node.op, (ops.Elementwise, ops.Pad, *MOVERS))


def _minds_channel_order(node: Node) -> bool:
    if isinstance(node.op, ops.Pad):
        return node.output.rank > 1 and node.output.shape[1] != node.inputs[0].shape[1]
    return isinstance(node.op, ops.PRelu) and node.inputs[1].type.size != 1


def _reaches_convolution(port: Port) -> bool:
    return any(isinstance(node.op, ops.Convolution) for node in downstream([port], _keeps_channel_order))


class FenceSharedBooleanPart(Workaround):
    """OpenVINO gives the first part of a Split for an output that is a later one, if boolean and read twice."""

    stage = "finish"

    def run(self, b: Builder) -> None:
        for node in b.graph.results:
            (port,) = node.inputs
            if port.dtype == bool and len(port.node.outputs) > 1 and len(port.uses) > 1:
                b.scope = node.name
                b.graph.set_input(node, 0, fenced(b, port))

    @staticmethod
    def example(b: RandomBuilder) -> list[Port]:
        return [b.split(b.parameter("x", (6, 4), bool), 0, 2)[1]] * 2


class FenceConcatBeforeAbs(Fencing):
    """OpenVINO moves Abs in front of a Concat of vectors, and so changes what the Concat's other readers get."""

    pattern = p.op(ops.Abs, p.op(ops.Concat, name="fenced", shared=True))

    def is_affected(self, b: Builder, m: Match) -> bool:
        return m.fenced.rank == 1 and len(m.fenced.uses) > 1

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        joined = b.concat([b.parameter("x", (4,)), b.parameter("y", (5,))], 0)
        return b.apply(ops.Abs(), joined) + joined


class FenceRegroupedConvolutions(Fencing):
    """OpenVINO makes one grouped convolution of those between a Split and a Concat, whatever the Concat's axis and
    order."""

    _first = p.op(ops.Convolution, name="fenced", shared=True)
    pattern = p.op(ops.Concat, _first, p.op(ops.Convolution, shared=True), ..., name="joined")

    def is_affected(self, b: Builder, m: Match) -> bool:
        layers = [port.node for port in m.root.inputs if isinstance(port.op, ops.Convolution)]
        parts = [part for layer in layers if (part := _part_behind(layer.inputs[0]))]
        if len(parts) < len(m.root.inputs):
            return False
        return m.op("joined", ops.Concat).axis != 1 or parts != list(parts[0].node.outputs)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        halves = b.split(b.parameter("x", (1, 4, 3, 3)), 1, 2)
        return b.concat([b.convolution(half, b.random(2, 2, 1, 1)) for half in halves[::-1]], 1)


class FenceGatesOfCell(Fencing):
    """OpenVINO takes whatever resembles TensorFlow's LSTM or GRU cell for one, and checks neither the order of the
    gates nor the other operands."""

    pattern = p.op(ops.Split, p.op((ops.Add, ops.Relu, ops.Sigmoid, ops.Tanh), name="fenced", shared=True))

    def is_affected(self, b: Builder, m: Match) -> bool:
        found = sources(m.fenced, (ops.Add, ops.Relu, ops.Sigmoid, ops.Tanh))
        products = [port.node for port in found if isinstance(port.op, ops.MatMul)]
        has_gates = m.fenced.rank == 2 and len(m.root.outputs) in (2, 4)
        return has_gates and any(isinstance(node.inputs[0].op, ops.Concat) for node in products)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x, hidden = b.parameter("x", (2, 3)), b.parameter("hidden", (2, 3))
        gates = b.matmul(b.concat([hidden, x], 1), b.random(6, 6), transpose_b=True)
        reset, update = b.split(b.apply(ops.Sigmoid(), gates), 1, 2)
        new = b.apply(ops.Tanh(), b.matmul(b.concat([x, reset * hidden], 1), b.random(3, 6), transpose_b=True))
        return update * hidden + (1 - update) * new
