from mo.plugin import Builder, FrontReplacementPattern, Port, Skip, SourceGraph, SourceMatch, SourceNode, extractor, p

from ...ops.soft_sign import SoftSign


class FindSoftSign(FrontReplacementPattern):
    """x / (|x| + 1) -> MySoftSign(x)."""

    pattern = p.op("RealDiv", p.any("x"), p.op(("Add", "AddV2"), p.op("Abs", p.any("x")), p.scalar(1, "one")))

    def rewrite(self, graph: SourceGraph, m: SourceMatch) -> SourceNode | Skip:
        return Skip("the constant adds axes") if m.constant("one").shape else SourceNode("MySoftSign", [m.x])


@extractor("tf", "MySoftSign")
def soft_sign(b: Builder, node: SourceNode, x: Port) -> Port:
    return b.apply(SoftSign(), x)
