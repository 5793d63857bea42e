"""What no SeeDot program can do, refused with the way around it."""

from __future__ import annotations

from mo.plugin import BackReplacementPattern, Builder, Ints, Node, Port, UnsupportedError, ops

_MOVERS = (ops.Reshaping, ops.Transpose, ops.Convert)


def fixed_shape(port: Port) -> Ints:
    if (shape := port.type.static_shape) is None or 0 in shape:
        raise UnsupportedError(f"SeeDot needs fixed shapes that are not empty, but a value is {port.type}")
    return shape


class RequireFixedShapes(BackReplacementPattern):
    """Every size is part of the program, and every step always runs."""

    def run(self, b: Builder) -> None:
        for node in b.graph.ordered():
            b.scope = node.name
            if node.op.bodies:
                raise UnsupportedError(f"SeeDot has no {node.op.kind}")
            if isinstance(node.op, ops.Parameter) and node.output.type.static_shape is None:
                raise UnsupportedError(
                    f"SeeDot needs fixed shapes, but this input is {node.output.type}; give --input_shape"
                )
            for port in node.outputs if node.inputs else ():
                fixed_shape(port)


def _final_softmax(output: Port) -> Node | None:
    while isinstance(output.op, _MOVERS):
        output = output.node.inputs[0]
    return output.node if isinstance(output.op, ops.Softmax | ops.LogSoftmax) else None


class RefuseFinalSoftmax(BackReplacementPattern):
    """Athos has no Softmax, and dropping one would change the model's results."""

    def run(self, b: Builder) -> None:
        names, culprit = [], None
        for result in b.graph.results:
            if (softmax := _final_softmax(result.inputs[0])) is None:
                names.append(result.public_name)
                continue
            culprit, (scores,) = softmax, softmax.inputs
            if scores not in b.graph.outputs:
                names.append(scores.names[0] if scores.names else f"0:{softmax.name}")
        if culprit:
            raise UnsupportedError(
                f"SeeDot has no Softmax. Cut it off with --output '{','.join(dict.fromkeys(names))}', "
                "and let the client apply it to the scores.",
                culprit.name,
            )
