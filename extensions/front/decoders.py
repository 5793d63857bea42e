"""What --stateful makes true of a decoder's inputs."""

from __future__ import annotations

from mo.plugin import FrontReplacementPattern, SourceGraph


class TieBatchOfCache(FrontReplacementPattern):
    """For --stateful: a cache gets the batch size of the tokens, so that the number of heads can be inferred."""

    def run(self, graph: SourceGraph) -> None:
        if not (self.context.options.stateful and self.context.is_main(graph)):
            return
        nodes = {end.names[0]: node for end in graph.inputs if (node := graph.producer(end.tensor))}
        tokens = nodes.get("input_ids") or nodes.get("inputs_embeds")
        if tokens is None or not tokens.attributes["type"].dims:
            return
        for name, node in nodes.items():
            type = node.attributes["type"]
            if name.startswith("past") and type.dims and not isinstance(type.dims[0], int):
                tied = type.with_shape([tokens.attributes["type"].dims[0], *type.dims[1:]])
                node.attributes = {**node.attributes, "type": tied}
