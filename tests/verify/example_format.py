"""A plugin that reads a work-around's example as a model. The file holds the work-around's id."""

from mo.plugin import Format, SourceGraph, SourceNode, extractor, open_model, ops
from tests.workarounds import WORKAROUNDS, example


def read(context):
    core, graph = example(WORKAROUNDS[bytes(open_model(context.options).data).decode()]), SourceGraph()
    names = {}
    for at, node in enumerate(core.ordered()):
        names |= {port: f"t{at}_{port.index}" if node.inputs or port.constant else node.name for port in node.outputs}
        inputs, outputs = ([names[port] for port in side] for side in (node.inputs, node.outputs))
        if isinstance(node.op, ops.Parameter):
            graph.add_input(node.name, node.output.type)
        elif isinstance(node.op, ops.Result):
            graph.add_output(inputs[0], node.name)
        else:
            graph.add(SourceNode("Core", inputs, {"op": node.op}, f"n{at}", outputs))
    return graph


Format("example", read=read, suffixes=[".example"])


@extractor("example", "Core")
def core(b, node, *inputs, op):
    return b.apply_all(op, *inputs)
