"""Shifts, which ONNX Runtime has for unsigned integers alone."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.emitting import emitter
from mo.back.onnx.writer import Input, OnnxWriter, Value
from mo.graph.graph import Port


@emitter("onnx", ops.BitShift)
def bit_shift(w: OnnxWriter, op: ops.BitShift, x: Port, amount: Port) -> Value:
    def shifted(value: Input) -> Value:
        operands = w.op("Cast", value, to=np.dtype(np.uint64)), w.typed(amount, np.uint64)
        return w.op("Cast", w.op("BitShift", *operands, direction="LEFT" if op.left else "RIGHT"), to=x.dtype)

    if op.left or x.dtype.kind == "u":
        return shifted(x)
    # Ones come in from the left of a negative number: it is complemented, shifted and complemented again.
    ones = np.array(-1, x.dtype)
    negative = w.op("Sub", ones, shifted(w.op("Sub", ones, x)))
    return w.op("Where", w.op("Less", x, np.array(0, x.dtype)), negative, shifted(x))
