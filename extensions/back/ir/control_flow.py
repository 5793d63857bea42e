"""If and Loop in the forms that OpenVINO runs rightly."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mo.plugin import Builder, Node, Port, ops, p

from .catalogue import MOVERS, Correction, Workaround, fenced, sources

if TYPE_CHECKING:
    from mo.testing import RandomBuilder


class RunBranchInLoop(Correction):
    """OpenVINO gives the memory of an If's dynamic result to a later layer, which may resize it before it is read.

    A fence only moves the clash. The results of a Loop are safe, so the If runs in a Loop of one trip.
    """

    pattern = p.op(ops.If)

    def corrected(self, b: Builder, node: Node) -> list[Port] | None:
        dynamic = [port for port in node.outputs if port.type.static_shape is None]
        if all(isinstance(reader.op, ops.Result) for port in dynamic for reader in port.readers):
            return None
        stacked = b.loop(1, True, [], lambda *_: (True, [], b.apply_all(node.op, *node.inputs)))
        return [b.squeeze(port, [0]) for port in stacked]

    feed = (np.arange(60, dtype=np.float32).reshape(2, 1, 6, 5), True)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x = b.parameter("x", (None, 1, 6, 5))
        (y,) = b.if_(b.parameter("flag", (), bool), lambda: [b.relu(x)], lambda: [b.apply(ops.Tanh(), x)])
        return b.convolution(y, b.random(4, 1, 3, 3))


class ReadGrowingValues(Correction):
    """OpenVINO takes a carried value to keep its first shape unless its last is read, so another result comes to
    depend on that."""

    pattern = p.op(ops.Loop)

    def corrected(self, b: Builder, node: Node) -> list[Port] | None:
        op = node.op
        assert isinstance(op, ops.Loop)
        first, carried = node.inputs[2:], op.body.inputs[1:]
        unread = [at for at in range(op.carried) if not node.outputs[at].uses]
        growing = [at for at in unread if carried[at].type.dims != first[at].type.dims]
        if not growing:
            return None
        results = list(b.apply_all(op, *node.inputs))
        sizes = fenced(b, b.vector([b.shape_of(results[at]) for at in growing]))
        is_true = b.elementwise(ops.GreaterEqual(), b.gather(sizes, 0), 0)
        read = next(port.index for port in node.outputs if port.uses)
        results[read] = b.select(is_true, results[read], results[read])
        return results

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x = b.parameter("x", (1,))
        return b.loop(3, True, [x, x], lambda _, state: (True, [b.concat([state[0], x], 0), state[1] + x], []))[1]


class CopyValuesThatChangePlaces(Workaround):
    """OpenVINO hands a Loop's carried values on one after another, so it loses one that another takes over as it is.
    It fails on one that takes over a value from outside."""

    stage = "finish"

    def run(self, b: Builder) -> None:
        for loop in b.graph.nodes_of(ops.Loop):
            op = loop.op
            assert isinstance(op, ops.Loop)
            inside = Builder(op.body)
            for own, result in zip(op.body.inputs[1:], op.body.results[1 : 1 + op.carried], strict=False):
                (port,) = result.inputs
                if port is not own and any(isinstance(found.op, ops.Parameter) for found in sources(port, MOVERS)):
                    inside.scope = result.name
                    op.body.set_input(result, 0, fenced(inside, port))

    @staticmethod
    def example(b: RandomBuilder) -> Sequence[Port]:
        first = [b.parameter("x", (2,)), b.parameter("y", (2,))]
        return b.loop(3, True, first, lambda _, state: (True, [state[0] + state[1], state[0]], []))
