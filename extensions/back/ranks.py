"""Refuses values whose rank is settled only when the model runs, where the target cannot hold them."""

from __future__ import annotations

from mo.plugin import BackReplacementPattern, Builder, Node, UnsupportedError, ops


def _has_open_rank(node: Node) -> bool:
    """Whether it is an If whose branches give a value different ranks."""
    if not isinstance(node.op, ops.If):
        return False
    triples = zip(node.outputs, node.op.then_body.outputs, node.op.else_body.outputs, strict=True)
    return any(port.type.dims is None and None not in (a.type.dims, b.type.dims) for port, a, b in triples)


class RefuseOpenRanks(BackReplacementPattern):
    """Refuses an If whose branches differ in rank: OpenVINO cannot run it, and an ONNX output must have a rank."""

    def run(self, b: Builder) -> None:
        has_open_output = self.context.is_main(b.graph) and any(port.type.dims is None for port in b.graph.outputs)
        if self.context.options.target == "ir" or has_open_output:
            for node in filter(_has_open_rank, b.graph.nodes_of(ops.If)):
                raise UnsupportedError(
                    "the branches of this If give values of different ranks; if the sizes of the inputs settle its "
                    "condition, fix them with --input_shape",
                    node.name,
                )
