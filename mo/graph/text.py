"""A graph as text, one node a line."""

from __future__ import annotations

from mo.graph.graph import Graph, Port
from mo.graph.op import Assign, Constant, Parameter, Result

_SHOWN_VALUES = 8


def format_graph(graph: Graph, *, names: bool = True) -> str:
    """Constants appear where they are read. Without `names`, equal graphs give equal text."""
    labels: dict[Port, str] = {}
    lines: list[str] = []
    for node in graph.ordered():
        op = node.op
        if isinstance(op, Constant):
            shown = op.tensor.numpy().ravel().tolist() if op.tensor.size <= _SHOWN_VALUES else []
            labels[node.output] = f"{op.tensor}{{{', '.join(f'{value:.6g}' for value in shown) or '...'}}}"
            continue
        operands = ", ".join(labels[port] for port in node.inputs)
        for port in node.outputs:
            labels[port] = f"%{len(lines)}" + (f".{port.index}" if len(node.outputs) > 1 else "")
        defined = ", ".join(f"{labels[port]}: {port.type}" for port in node.outputs)
        if isinstance(op, Assign):
            lines.append(f"assign {operands} {op.variable!r}")
        elif isinstance(op, Parameter | Result):
            lines.append(" ".join([f"output {operands}" if operands else f"input {defined}", *map(repr, op.names)]))
        else:
            lines.append(f"{defined} = {op}({operands})" + (f"  # {node.name!r}" if names else ""))
        for body in op.bodies:
            lines[-1] += "\n  {\n    " + format_graph(body, names=names).replace("\n", "\n    ") + "\n  }"
    return "\n".join(lines)
