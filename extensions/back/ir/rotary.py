"""Rotary embeddings that OpenVINO must not fuse."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mo.plugin import Builder, Match, Port, ops, p

from .catalogue import Fencing

if TYPE_CHECKING:
    from mo.testing import RandomBuilder


class FenceOddRotation(Fencing):
    """OpenVINO fuses x * cos + rotate_half(x) * sin, and reads past the tables unless each has a whole row for x."""

    _turned = p.op(ops.Concat, p.op((ops.Negative, ops.Multiply), ..., shared=True), ..., name="fenced", shared=True)
    pattern = p.op(ops.Multiply, _turned, p.any("sines"))

    def is_affected(self, b: Builder, m: Match) -> bool:
        sums = [node for node in m.root.output.readers if isinstance(node.op, ops.Add)]
        products = [port.node for node in sums for port in node.inputs if isinstance(port.op, ops.Multiply)]
        if len(products) < 2 or m.fenced.rank != 4:
            return False
        return not all(_has_rows_for(m.fenced, port) for node in products for port in node.inputs)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x = b.parameter("x", (3, 4, 5, 6))
        turned = b.concat([-b.slice(x, [3], [3], [ops.END]), b.slice(x, [3], [0], [3])], 3)
        return x * b.parameter("cosines", (3, 4, 5, 6)) + turned * b.random(1, 1)


def _has_rows_for(x: Port, table: Port) -> bool:
    if not 2 <= len(table.type.dims or ()) <= x.rank or table.shape[-1] == 1:
        return False
    sizes = zip(reversed(x.shape), reversed(table.shape), strict=False)
    return not any(own == 1 and isinstance(other, int) and other > 1 for own, other in sizes)
