"""Functions of whole matrices."""

from __future__ import annotations

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common import matrices
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import Ports, Scalar, compared, positions_in, typed
from mo.graph.graph import Port


def _matrix(x: Port | None, named_a: Port | None) -> Port:
    """The ops of torch.linalg call their operand A."""
    if (given := x or named_a) is None:
        raise ModelError("it lacks its matrix")
    return given


@aten("inverse", ignore=["check_errors"])
def inverse(b: Builder, call: Call, *, x: Port | None = None, A: Port | None = None) -> Port:  # noqa: N803
    return matrices.inverse(b, _matrix(x, A))


@aten("det", "linalg_det")
def determinant(b: Builder, call: Call, *, x: Port | None = None, A: Port | None = None) -> Port:  # noqa: N803
    return matrices.determinant(b, _matrix(x, A))


@aten("block_diag")
def block_diagonal(b: Builder, call: Call, *, tensors: Ports) -> Port:
    blocks = [b.to_rank(b.convert(x, call.numeric), 2) for x in tensors]
    ends = [b.constant(0)]
    for block in blocks:
        ends.append(ends[-1] + b.size_of(block, 1))
    return b.concat([b.pad(block, [0, ends[at]], [0, ends[-1] - ends[at + 1]]) for at, block in enumerate(blocks)], 0)


@aten("fill_diagonal")
def fill_diagonal(b: Builder, call: Call, *, x: Port, fill_value: Scalar, wrap: bool = False) -> Port:
    """With `wrap`, the diagonal of a tall matrix starts again after a row is left out."""
    width, positions = b.size_of(x, -1), positions_in(b, x)
    step = b.constant(1)
    for _ in range(x.rank - 1):
        step = step * width + 1
    is_filled = compared(b, ops.Equal, b.apply(ops.FloorMod(), positions, step), 0)
    if not wrap:
        is_filled = b.apply(ops.LogicalAnd(), is_filled, compared(b, ops.Less, positions, step * width))
    return b.select(is_filled, typed(b, fill_value, x.dtype), x)
