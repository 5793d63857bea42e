"""What OpenVINO 2022.3, the last release for Myriad devices, needs."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from mo.plugin import BackReplacementPattern, Builder, IrWriter, Layer, Match, Port, Skip, emitter, ops, p

from .catalogue import Workaround

if TYPE_CHECKING:
    from mo.testing import RandomBuilder


class GatherPartsForConcat(Workaround):
    """2022.3 misreads a part of a Split in a Concat along an earlier, inner axis, so that part is gathered instead."""

    stage = "finish"
    seen_on = ("2022.3",)
    pattern = p.op(ops.Concat, name="joined")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        axis = m.op("joined", ops.Concat).axis
        parts = [
            _gathered(b, port, port.op.axis) if isinstance(port.op, ops.Split) and 0 < axis < port.op.axis else port
            for port in m.root.inputs
        ]
        return (
            Skip("no part comes from a Split along a later axis") if parts == m.root.inputs else b.concat(parts, axis)
        )

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.concat(b.split(b.parameter("x", (1, 2, 4)), 2, 2), 1)


def _gathered(b: Builder, part: Port, axis: int) -> Port:
    *before, size = (b.size_of(port, axis) for port in part.node.outputs[: part.index + 1])
    return b.gather(part.node.inputs[0], functools.reduce(b.add, before, b.range(0, size)), axis)


class UnstableTopK(ops.TopK):
    """Equal values come in any order."""


@emitter("ir", UnstableTopK)
def unstable_top_k(w: IrWriter, op: UnstableTopK, *inputs: Port) -> Layer:
    mode = "max" if op.largest else "min"
    return Layer("TopK", 3, inputs, axis=op.axis, mode=mode, sort="value", index_element_type=op.dtype)


class UseOldTopK(BackReplacementPattern):
    """TopK, ArgMax -> the layer of op set 3, if --max_ir_opset rules out the one that keeps the order of ties."""

    stage = "finish"
    pattern = p.op((ops.TopK, ops.ArgMax))

    def rewrite(self, b: Builder, m: Match) -> Sequence[Port] | Skip:
        op, (x, *k) = m.root.op, m.root.inputs
        if self.context.options.allows_ir_opset(11) or isinstance(op, UnstableTopK):
            return Skip("op set 11 is allowed, or this is the old layer")
        self.context.warn(f"Node '{m.root.name}': before op set 11, TopK picks among equal values in any order")
        results = b.apply_all(UnstableTopK(**op.attributes), x, *(k or [b.constant(1)]))
        return results if k else results[1:]
