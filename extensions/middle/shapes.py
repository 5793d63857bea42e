"""Shortens shape arithmetic. Every rule holds for any size that the written model may be given later."""

from __future__ import annotations

import itertools

from mo.plugin import Builder, Match, MiddleReplacementPattern, Port, Skip, ops, p

_STAGES = ("fuse", "simplify")


class FoldFixedSizes(MiddleReplacementPattern):
    """A size that no input can change, such as a layer's number of channels -> a constant."""

    stage = _STAGES
    pattern = p.op((ops.ShapeOf, ops.Gather, ops.Slice), name="sizes")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if m.sizes.type.known is None or (value := b.flexible(m.sizes).known) is None:
            return Skip("the values depend on the input")
        return b.constant(value)


class FoldShapeIntoReshape(MiddleReplacementPattern):
    """Reshape(x, [size of x's axis 0, a * b, 64]) -> Reshape(x, a constant), with 0 to copy a size, -1 to infer it."""

    stage = _STAGES
    pattern = p.op(ops.Reshape, p.any("x"), p.any("shape"), name="shaped")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if m.shape.constant is not None:
            return Skip("the shape is constant")
        entries, sizes = b.flexible(m.shape).entries(), b.flexible(m.x).shape
        if 0 in entries and not m.op("shaped", ops.Reshape).special_zero:
            return Skip("the shape has a real size of 0")
        marks = [0 if sizes[axis : axis + 1] == (entry,) else -1 for axis, entry in enumerate(entries)]
        shape = [entry if isinstance(entry, int) else mark for entry, mark in zip(entries, marks, strict=True)]
        # A copied size may be 0 when the model runs, and a -1 beside it then stands for any size.
        if shape.count(-1) > 1 or (0 in shape and -1 in shape and -1 not in entries):
            return Skip("too many sizes are neither fixed nor copied from the same axis")
        return b.reshape(m.x, shape, special_zero=0 in shape)


class GatherSizeAsVector(MiddleReplacementPattern):
    """Unsqueeze(shape[i]) -> shape[[i]]."""

    stage = _STAGES
    _shape = p.op(ops.ShapeOf, name="shape", shared=True)
    pattern = p.op(ops.Unsqueeze, p.op(ops.Gather, _shape, p.const("axis")), name="vector")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        return b.gather(m.shape, b.vector(m.axis)) if m.vector.rank == 1 else Skip("the result is no vector")


def _shape_read_by(part: Port) -> Port | None:
    """The ShapeOf that `part` picks fixed axes from, if nothing else needs `part`."""
    if not isinstance(part.op, ops.Gather) or len(part.uses) > 1:
        return None
    shape, axes = part.node.inputs
    return shape if isinstance(shape.op, ops.ShapeOf) and axes.constant and axes.rank == 1 else None


class JoinGatheredSizes(MiddleReplacementPattern):
    """Concat(shape[[0]], shape[[1]], rest) -> Concat(shape[[0, 1]], rest)."""

    stage = _STAGES
    pattern = p.op(ops.Concat, name="joined")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        runs = [(shape, list(run)) for shape, run in itertools.groupby(m.root.inputs, _shape_read_by)]
        if not any(shape and len(run) > 1 for shape, run in runs):
            return Skip("no neighbours come from one shape")
        parts = []
        for shape, run in runs:
            parts += [b.gather(shape, b.vector([part.node.inputs[1] for part in run]))] if shape else run
        return b.concat(parts, 0)
