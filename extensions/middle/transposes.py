"""Local rules that dissolve a Transpose into its neighbour."""

from __future__ import annotations

from collections.abc import Sequence

from mo.plugin import Builder, Dim, Ints, Match, MiddleReplacementPattern, Port, Skip, invert_order, ops, p

_STAGES = ("canonicalize", "layout", "simplify")
_MOVES_DATA = Skip("the Transpose moves data, or would at another input size")


def _moves_only_ones(order: Ints, shape: Sequence[Dim]) -> bool:
    others = [axis for axis in order if shape[axis] != 1]
    return others == sorted(others)


def _is_a_reshape(b: Builder, x: Port, order: Ints) -> bool:
    return _moves_only_ones(order, x.shape) and _moves_only_ones(order, b.flexible(x).shape)


class TransposeBeforeUnsqueeze(MiddleReplacementPattern):
    """Transpose(Unsqueeze(x)) -> Unsqueeze(Transpose(x)), where it may vanish or meet another."""

    stage = _STAGES
    pattern = p.op(ops.Transpose, p.op(ops.Unsqueeze, p.any("x"), name="wide", shared=True), name="moved")

    def rewrite(self, b: Builder, m: Match) -> Port:
        order, added = m.op("moved", ops.Transpose).order, m.op("wide", ops.Unsqueeze).axes
        kept = invert_order(invert_order([axis for axis in order if axis not in added]))
        return b.unsqueeze(b.transpose(m.x, kept), [order.index(axis) for axis in added])


class TransposeIntoEarlierReshape(MiddleReplacementPattern):
    """Transpose(Reshape(x, shape)) -> Reshape(x, reordered shape), if only axes of size 1 move."""

    stage = ("layout", "simplify")
    pattern = p.op(
        ops.Transpose, p.op(ops.Reshape, p.any("x"), p.any("shape"), name="shaped", shared=True), name="moved"
    )

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, order = m.op("shaped", ops.Reshape), m.op("moved", ops.Transpose).order
        if not _is_a_reshape(b, m.shaped, order):
            return _MOVES_DATA
        entries = m.shape.type.entries()
        if op.special_zero and (not m.shape.constant or any(entries[a] == 0 and order[a] != a for a in order)):
            return Skip("the shape copies the size of an axis that moves")
        return b.apply(op, m.x, b.gather(m.shape, order))


class TransposeIntoLaterReshape(MiddleReplacementPattern):
    """Reshape(Transpose(x), shape) -> Reshape(x, shape), if only axes of size 1 move."""

    stage = ("layout", "simplify")
    pattern = p.op(
        ops.Reshape, p.op(ops.Transpose, p.any("x"), name="moved", shared=True), p.any("shape"), name="shaped"
    )

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, order = m.op("shaped", ops.Reshape), m.op("moved", ops.Transpose).order
        entries = m.shape.type.entries()
        if op.special_zero and (not m.shape.constant or any(e == 0 and order[a] != a for a, e in enumerate(entries))):
            return Skip("the shape copies the size of an axis that moves")
        # A shape that fixes the size of a sample fits no other input size anyway.
        is_rigid = m.shape.constant is not None and all(isinstance(size, int) and size > 0 for size in entries[1:])
        is_rigid = is_rigid and entries[:1] != [-1]
        idle = _moves_only_ones(order, m.x.shape) if is_rigid else _is_a_reshape(b, m.x, order)
        return b.apply(op, m.x, m.shape) if idle else _MOVES_DATA


class TransposeIntoShapeOf(MiddleReplacementPattern):
    """ShapeOf(Transpose(x)) -> ShapeOf(x)[order]."""

    stage = ("layout", "simplify")
    pattern = p.op(ops.ShapeOf, p.op(ops.Transpose, p.any("x"), name="moved", shared=True))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if m.x.type.dims is None:
            return Skip("the rank is unknown")
        return b.gather(b.apply(m.root.op, m.x), m.op("moved", ops.Transpose).order)


class TransposeIntoMatMul(MiddleReplacementPattern):
    """MatMul(x, y with its last two axes swapped) -> MatMul(x, y) with the flag set."""

    stage = "simplify"
    pattern = p.op(ops.MatMul, name="product")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("product", ops.MatMul)
        x, y = (port.node.inputs[0] if _swaps_last_axes(port) else port for port in m.root.inputs)
        swapped_x, swapped_y = map(_swaps_last_axes, m.root.inputs)
        if not (swapped_x or swapped_y):
            return Skip("no operand has just its last two axes swapped")
        return b.matmul(x, y, transpose_a=op.transpose_a != swapped_x, transpose_b=op.transpose_b != swapped_y)


def _swaps_last_axes(port: Port) -> bool:
    return isinstance(port.op, ops.Transpose) and port.op.order == (*range(port.rank - 2), port.rank - 1, port.rank - 2)


class TransposeToReshape(MiddleReplacementPattern):
    """A Transpose that only moves axes of size 1 -> Reshape."""

    stage = "finish"
    pattern = p.op(ops.Transpose, p.any("x"), name="moved")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        order = m.op("moved", ops.Transpose).order
        if not _is_a_reshape(b, m.x, order):
            return _MOVES_DATA
        sizes = enumerate(b.flexible(m.moved).shape)
        marks = [0 if source == axis else -1 for axis, source in enumerate(order)]
        shape = [size if isinstance(size, int) else marks[axis] for axis, size in sizes]
        if shape.count(-1) > 1 or 0 in m.x.shape:
            return Skip("several dynamic axes move")
        return b.reshape(m.x, shape, special_zero=True)
