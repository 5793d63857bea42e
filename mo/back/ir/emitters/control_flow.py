"""If, Loop and state."""

from __future__ import annotations

from typing import Any

from mo import ops
from mo.back.emitting import emitter
from mo.back.ir import xml
from mo.back.ir.layer import Body, IrWriter, Layer
from mo.graph.graph import Port

_JOINED = {"axis": 0, "start": 0, "end": -1, "stride": 1, "part_size": 1}


@emitter("ir", ops.If)
def if_(w: IrWriter, op: ops.If, *inputs: Port) -> Layer:
    operands: list[tuple[int, int, dict[str, Any]]] = [(1 + at, at, {}) for at in range(len(inputs) - 1)]
    outputs: list[tuple[int, int, dict[str, Any]]] = [(at, at, {}) for at in range(len(w.node.outputs))]
    bodies = [
        Body(graph, f"{name}_body", f"{name}_port_map", operands, outputs)
        for name, graph in (("then", op.then_body), ("else", op.else_body))
    ]
    return Layer("If", 8, inputs, None, bodies)


@emitter("ir", ops.Loop)
def loop(w: IrWriter, op: ops.Loop, *inputs: Port) -> Layer:
    count = len(w.node.outputs)
    body = Body(
        op.body,
        "body",
        "port_map",
        inputs=[(-1, 0, {"purpose": "current_iteration"}), *((at, at - 1, {}) for at in range(2, len(inputs)))],
        outputs=[
            (-1, 0, {"purpose": "execution_condition"}),
            *((at, 1 + at, {} if at < op.carried else _JOINED) for at in range(count)),
        ],
        back_edges=[(1 + at, 1 + at) for at in range(op.carried)],
        stacked=range(1 + op.carried, 1 + count),
    )
    return Layer("Loop", 5, inputs, None, [body])


@emitter("ir", ops.ReadValue)
def read_value(w: IrWriter, op: ops.ReadValue, initial: Port) -> Layer:
    shape = xml.partial_shape(op.type.dims)
    return Layer("ReadValue", 6, [initial], variable_id=op.variable, variable_type=op.type.dtype, variable_shape=shape)
