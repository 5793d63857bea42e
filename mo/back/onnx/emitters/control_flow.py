"""If and Loop."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.emitting import emitter
from mo.back.onnx.writer import OnnxWriter, Value
from mo.graph.graph import Port


@emitter("onnx", ops.If)
def if_(w: OnnxWriter, op: ops.If, condition: Port, *captured: Port) -> list[Value]:
    then, otherwise = (w.body(body, captured) for body in op.bodies)
    return w.op_all("If", len(w.node.outputs), condition, then_branch=then, else_branch=otherwise)


@emitter("onnx", ops.Loop)
def loop(w: OnnxWriter, op: ops.Loop, trip_count: Port, condition: Port, *values: Port) -> list[Value]:
    limit = w.typed(trip_count)
    if (known := trip_count.type.known) is None:
        endless = w.op("Less", limit, np.array(0, np.int64))
        limit = w.op("Where", endless, np.array(np.iinfo(np.int64).max), limit)
    elif known < 0:
        limit = None
    body = w.body(op.body, values[op.carried :], condition=True)
    return w.op_all("Loop", len(w.node.outputs), limit, condition, *values[: op.carried], body=body)
