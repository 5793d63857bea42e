from mo.plugin import Context, Destination, Emitters, Flag, Graph, Target


def write(graph: Graph, destination: Destination, emitters: Emitters, context: Context) -> None:
    prefix = context.options.listing_prefix or ""
    nodes = [node for node in graph.ordered() if node.inputs and node.outputs]
    lines = [f"{prefix}{node.name}: {node.op.kind} -> {node.output.type}\n" for node in nodes]
    destination.open(f"{destination.stem}.txt").write("".join(lines).encode())


Target("listing", write, suffix=".txt", flags=[Flag("--listing_prefix", str, "Starts each line.")])
