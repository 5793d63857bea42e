"""Splits and Concats that OpenVINO takes for other ops, or whose parts it mixes up."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mo.plugin import Builder, Match, Port, Skip, ops, p

from .catalogue import MOVERS, RUNS_RIGHT, Fencing, Workaround, fenced, sources

if TYPE_CHECKING:
    from mo.testing import RandomBuilder


def _part_behind(port: Port) -> Port | None:
    """The result of a Split that `port` is. OpenVINO removes the movers that change nothing."""
    return next((found for found in sources(port, MOVERS) if isinstance(found.op, ops.Split)), None)


class FenceRepeatedParts(Workaround):
    """OpenVINO turns a Split whose parts a Concat repeats into a resize, which takes only some element types."""

    stage = "finish"
    pattern = p.op(ops.Concat, p.op(ops.Split, name="part", shared=True), p.any("part"), ...)

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if m.part.type.is_float:
            return RUNS_RIGHT
        return b.apply(m.root.op, fenced(b, m.part), *m.root.inputs[1:])

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        first, second = b.split(b.parameter("x", (2, 1, 4, 2), bool), 3, 2)
        return b.concat([first, first, second, second], 3)


class FenceThirdsJoinedElsewhere(Fencing):
    """OpenVINO takes three parts of a Split that a Concat joins for colours in another order, whatever the two axes."""

    pattern = p.op(ops.Concat, p.any("fenced"), p.any(), p.any(), name="joined")

    def is_affected(self, b: Builder, m: Match) -> bool:
        split = part.op if (part := _part_behind(m.fenced)) else None
        return isinstance(split, ops.Split) and split.count == 3 and split.axis != m.op("joined", ops.Concat).axis

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.convolution(b.concat(b.split(b.parameter("x", (3, 1, 4, 4)), 0, 3), 1), b.random(2, 3, 1, 1))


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
