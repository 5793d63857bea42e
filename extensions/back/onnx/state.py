"""ONNX has no state, so the caller carries it."""

from __future__ import annotations

from mo.plugin import BackReplacementPattern, Builder, Node, Port, Tensor, ops


def _filling(initial: Port) -> float | None:
    """The one value that a first state is full of."""
    tensor = (initial.node.inputs[0] if isinstance(initial.op, ops.Broadcast) else initial).constant
    if tensor is None:
        return None
    values = tensor.numpy().ravel()
    if not values.size:
        return 0
    return values[0].item() if (values == values[0]).all() else None


def _start(initial: Port) -> tuple[str, Tensor | None]:
    """What to feed in the first call, and the input's default if it needs one."""
    if 0 in (initial.type.dims or ()):
        return f"an empty tensor, {initial.type}", None
    if (value := _filling(initial)) is not None:
        return "zeros" if value == 0 else f"all {value:g}", None
    if initial.constant:
        return "nothing, since the model holds its first value", initial.constant
    return f"the source's '{(*initial.names, initial.node.name)[0]}'", None


class StateToInputAndOutput(BackReplacementPattern):
    """ReadValue and Assign -> an input and an output."""

    preserves_values = False

    def run(self, b: Builder) -> None:
        assigns = {node.op.attributes["variable"]: node for node in b.graph.assigns}
        for node in b.graph.nodes_of(ops.ReadValue):
            self._expose(b, node, assigns.pop(node.op.attributes["variable"], None))
        for unread in assigns.values():
            b.graph.remove_terminal(unread)

    def _expose(self, b: Builder, read: Node, assign: Node | None) -> None:
        variable = read.op.attributes["variable"]
        names, (advice, default) = (f"{variable}/in", f"{variable}/out"), _start(read.inputs[0])
        type = read.output.type
        fed = b.graph.add(ops.Parameter(type=type, names=names[:1], default=default), (), [type], names[0]).output
        b.graph.replace(read.output, fed)
        b.output(assign.inputs[0] if assign else fed, names[1])
        if assign:
            b.graph.remove_terminal(assign)
        self.context.exposed[names[0]] = names[1], read.inputs[0]
        self.context.warn(
            f"ONNX has no state: feed the output '{names[1]}' of each call to the input '{names[0]}' of the next. "
            f"In the first call, feed {advice}."
        )
