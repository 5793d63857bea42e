"""Removes work that changes nothing, is done twice, or can be done now. These passes run in most stages."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from mo.plugin import Builder, Match, MiddleReplacementPattern, Node, Op, Port, Skip, ops, p

_STAGES = ("canonicalize", "layout", "fuse", "simplify", "finish")
_NOT_A_NO_OP = Skip("it changes its input")


def is_all(port: Port, value: float) -> bool:
    """Whether `port` is a small constant with only this value in it."""
    known = port.type.known
    if known is None or port.constant is None or (known.size and known.item(0) != value):
        return False
    return bool((known == value).all())


def keeps_shape(x: Port, constant: Port) -> bool:
    """Whether broadcasting against a constant leaves the shape of x as it is."""
    if not constant.rank:
        return True
    return constant.rank <= x.rank and all(
        c in (1, size) for c, size in zip(constant.shape[::-1], x.shape[::-1], strict=False)
    )


class MergeCommonSubexpressions(MiddleReplacementPattern):
    """f(x), f(x) -> one f(x)."""

    stage = ("canonicalize", "fuse", "finish")

    def run(self, b: Builder) -> None:
        seen: dict[Hashable, Node] = {}

        def first_like(node: Node) -> Node:
            return seen.setdefault((node.op, *map(_identity, node.inputs)), node) if node.op.deterministic else node

        for node in b.graph.ordered():
            # The only reader of a value has no twin, and most nodes are that.
            if not node.inputs or any(len(port.uses) < 2 and port.constant is None for port in node.inputs):
                continue
            for old, new in zip(node.outputs, first_like(node).outputs, strict=True):
                if old is not new and len(new.uses) == 1:
                    first_like(new.readers[0])
                b.graph.replace(old, new)


def _identity(port: Port) -> Hashable:
    if not isinstance(port.op, ops.Constant):
        return port
    value = port.type.known
    return port.op.tensor if value is None else (value.dtype, value.shape, value.tobytes(), port.op.precise)


class FoldConstants(MiddleReplacementPattern):
    """f(constants) -> a constant. The builder folds as it builds; this is for operands that became constant later."""

    stage = _STAGES
    retires = ("back/FoldLoweredConstants",)
    is_local = True
    pattern = p.either(p.op(Op, p.const()), p.op(Op, p.const(), p.const(), ...))

    def rewrite(self, b: Builder, m: Match) -> Sequence[Port] | Skip:
        if not m.root.op.foldable or any(port.constant is None for port in m.root.inputs):
            return Skip("an operand is not constant, or the op never folds")
        results = b.apply_all(m.root.op, *m.root.inputs)
        return results if results[0].constant else Skip("the result would be much larger than the operands")


class RemoveNeutralOperand(MiddleReplacementPattern):
    """x + 0, x - 0, x * 1, x / 1, x ** 1 -> x."""

    stage = _STAGES
    retires = ("back/RemoveLoweredNeutralOperand",)
    is_local = True
    pattern = p.op((ops.Add, ops.Subtract, ops.Multiply, ops.Divide, ops.Power), p.any("x"), p.const("c"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        neutral = 0 if isinstance(m.root.op, ops.Add | ops.Subtract) else 1
        return m.x if is_all(m.c, neutral) and keeps_shape(m.x, m.c) else _NOT_A_NO_OP


class RemoveConstantSelect(MiddleReplacementPattern):
    """Select(true, x, y) -> x."""

    stage = _STAGES
    pattern = p.op(ops.Select, p.const("condition"), p.any("then"), p.any("otherwise"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        for value, chosen in ((True, m.then), (False, m.otherwise)):
            if is_all(m.condition, value) and b.flexible(chosen).shape == b.flexible(m.root.output).shape:
                return chosen
        return Skip("it picks from both sides, or broadcasts")


class RemoveNoOps(MiddleReplacementPattern):
    """A cast, reshape, slice, pad, tile, broadcast, transpose or pool that leaves its input as it is -> the input."""

    stage = _STAGES
    retires = ("back/RemoveLoweredNoOps",)
    pattern = p.op((ops.Convert, ops.Reshape, ops.Slice, ops.Pad, ops.Tile, ops.Broadcast, ops.Transpose, ops.Pool))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, (x, *others), result = m.root.op, m.root.inputs, m.root.output
        if x.dtype != result.dtype or x.type.dims != result.type.dims:
            return _NOT_A_NO_OP
        match op:
            case ops.Convert():
                idle = True
            case ops.Transpose():
                idle = op.order == tuple(range(x.rank))
            case ops.Pool():
                idle = set(op.kernel + op.strides) == {1} and not any(op.pads_begin + op.pads_end)
            case ops.Reshape() if others[0].constant:
                # Without a -1 it fits no other number of elements, and would only stop the model from being reshaped.
                idle = -1 not in others[0].type.entries() or b.flexible(x).shape == b.flexible(result).shape
            case _:
                forward = not isinstance(op, ops.Slice) or is_all(others[2], 1)
                idle = forward and b.flexible(x).shape == b.flexible(result).shape
        return x if idle else _NOT_A_NO_OP


class MergeTransposes(MiddleReplacementPattern):
    """Transpose(Transpose(x)) -> one Transpose, or x."""

    stage = _STAGES
    retires = ("back/MergeLoweredTransposes",)
    pattern = p.op(ops.Transpose, p.op(ops.Transpose, name="inner", shared=True), name="outer")

    def rewrite(self, b: Builder, m: Match) -> Port:
        return b.transpose(m.inner, m.op("outer", ops.Transpose).order)


class MergeReshapes(MiddleReplacementPattern):
    """Reshape(Reshape(x), shape) -> Reshape(x, shape), and the same for an inner Squeeze or Unsqueeze."""

    stage = _STAGES
    is_local = True
    pattern = p.op(ops.Reshape, p.op(ops.Reshaping, name="inner"), p.any("shape"), name="outer")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("outer", ops.Reshape)
        if op.special_zero and (m.shape.constant is None or 0 in m.shape.type.entries()):
            return Skip("the shape copies sizes from the inner result")
        return b.apply(op, m.inner.node.inputs[0], m.shape)


class CancelSqueezes(MiddleReplacementPattern):
    """Squeeze(Unsqueeze(x)), Unsqueeze(Squeeze(x)) on the same axes -> x."""

    stage = _STAGES
    is_local = True
    pattern = p.either(
        p.op(ops.Squeeze, p.op(ops.Unsqueeze, p.any("x"), name="inner", shared=True)),
        p.op(ops.Unsqueeze, p.op(ops.Squeeze, p.any("x"), name="inner", shared=True)),
    )

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        return m.x if m.inner.op.attributes == m.root.op.attributes else Skip("the axes differ")


class DropEmptyParts(MiddleReplacementPattern):
    """Concat(x, empty constant) -> x."""

    stage = _STAGES
    is_local = True
    pattern = p.op(ops.Concat, name="joined")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        axis = m.op("joined", ops.Concat).axis
        parts = [port for port in m.root.inputs if port.constant is None or port.shape[axis] != 0]
        return b.concat(parts, axis) if 0 < len(parts) < len(m.root.inputs) else Skip("no part is empty")


class MergeGathers(MiddleReplacementPattern):
    """x[outer][inner] with constant indices on one axis -> x[outer[inner]]."""

    stage = _STAGES
    is_local = True
    pattern = p.op(
        ops.Gather,
        p.op(ops.Gather, p.any("x"), p.const("rows"), name="first", shared=True),
        p.const("picks"),
        name="second",
    )

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("first", ops.Gather)
        if op != m.op("second", ops.Gather) or op.batch_dims or m.rows.rank != 1:
            return Skip("the axes differ, or the first indices are not a vector")
        return b.apply(op, m.x, b.gather(m.rows, m.picks))


class KeepReducedAxes(MiddleReplacementPattern):
    """Unsqueeze(Reduce(x)) on the same axes -> Reduce(x) that keeps them."""

    stage = _STAGES
    is_local = True
    pattern = p.op(ops.Unsqueeze, p.op(ops.Reduce, p.any("x"), name="reduced"), name="widened")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("reduced", ops.Reduce)
        if op.keep_dims or op.axes != m.op("widened", ops.Unsqueeze).axes:
            return Skip("the new axes are not those that were dropped")
        return b.apply(op.replace(keep_dims=True), m.x)
