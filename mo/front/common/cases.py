"""A choice among numbered branches."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.errors import ModelError
from mo.front.common.structured_flow import conditional
from mo.front.extractors import Value
from mo.front.importer import Importer
from mo.front.source import SourceGraph
from mo.graph.graph import Port


def numbered_branch(
    b: Importer, index: Port, bodies: Sequence[SourceGraph], values: Sequence[Value]
) -> Sequence[Value]:
    """An index that is out of range picks the last body."""
    if not bodies:
        raise ModelError("it has no branches")

    def among(first: int, last: int) -> Sequence[Value]:
        if first == last:
            return b.inline(bodies[first], values)
        middle = (first + last) // 2
        is_low = b.apply(
            ops.LogicalAnd(),
            b.elementwise(ops.GreaterEqual(), index, first),
            b.elementwise(ops.LessEqual(), index, middle),
        )
        return conditional(b, is_low, lambda: among(first, middle), lambda: among(middle + 1, last))

    return among(0, len(bodies) - 1)
