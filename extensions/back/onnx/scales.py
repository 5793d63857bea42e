"""A form that ONNX Runtime's default optimizations break when they fuse scales into products."""

from __future__ import annotations

from mo.plugin import BackReplacementPattern, Builder, Match, Port, Skip, ops, p

from ...middle.linear import is_tame


class ScaleFromTheSource(BackReplacementPattern):
    """(x * a) * b -> x * (a * b) if a product also reads x * a, or ONNX Runtime removes a node that it still needs."""

    stage = "finish"
    _inner = p.op(ops.Multiply, p.any("x"), p.const("first"), name="inner", shared=True)
    pattern = p.op(ops.Multiply, _inner, p.const("second"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        are_scalars = m.first.type.size == m.second.type.size == 1
        if not are_scalars or not any(isinstance(node.op, ops.MatMul) for node in m.inner.readers):
            return Skip("the scales are not scalars, or no product reads the first")
        both = m.first * m.second
        if not (is_tame(m.first) and is_tame(m.second) and is_tame(both)):
            return Skip("the product of the scales may leave the range of their type")
        return m.x * both
