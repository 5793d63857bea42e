from mo.plugin import Builder, Match, MiddleReplacementPattern, Port, Skip, ops, p


class MergeMatMuls(MiddleReplacementPattern):
    """(x @ first) @ second -> x @ (first @ second)."""

    stage = "simplify"
    pattern = p.op(ops.MatMul, p.op(ops.MatMul, p.any("x"), p.const("first"), name="inner"), p.const("second"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if not (m.root.op == m.inner.op == ops.MatMul() and m.first.rank == m.second.rank == 2):
            return Skip("the weights are not plain matrices")
        merged = b.matmul(m.first, m.second)
        if merged.type.size > m.first.type.size + m.second.type.size:
            return Skip("one matrix would be larger than the two")
        return b.matmul(m.x, merged)
