"""XLA's padding, which may also lie between the elements, and may be negative at the edges."""

from __future__ import annotations

from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common.padding import pad_or_crop
from mo.front.common.reshaping import replace_axes
from mo.graph.graph import Operand, Port
from mo.graph.types import Ints


def dilated(b: Builder, x: Port, steps: Ints, fill: Operand) -> Port:
    """x with its elements `steps` apart along each axis."""
    if len(steps) != x.rank or min(steps, default=1) < 1:
        raise ModelError(f"the dilations {steps} do not fit {x.type}")
    for axis, step in enumerate(steps):
        if step > 1:
            cells = b.unsqueeze(x, [axis + 1])
            after = [step - 1 if at == axis + 1 else 0 for at in range(cells.rank)]
            cells = b.pad(cells, [0] * cells.rank, after, fill)
            x = b.slice(replace_axes(b, cells, axis, axis + 2, [-1]), [axis], [0], [1 - step])
    return x


def dilated_and_padded(b: Builder, x: Port, steps: Ints, before: Ints, after: Ints, fill: Operand) -> Port:
    if not len(before) == len(after) == x.rank:
        raise ModelError(f"the pads {before} and {after} do not fit {x.type}")
    x = dilated(b, x, steps, fill)
    if not any(before + after):
        return x
    return pad_or_crop(b, x, b.vector(before), b.vector(after), fill, "constant")
