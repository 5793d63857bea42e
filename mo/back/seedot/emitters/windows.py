"""Convolution and pooling."""

from __future__ import annotations

from mo import ops
from mo.back.emitting import emitter
from mo.back.seedot.kernels import Window
from mo.back.seedot.tree import operator
from mo.back.seedot.writer import SeeDotWriter, Variable, shape_of
from mo.graph.graph import Port
from mo.ops.channels_last import ChannelsLast


@emitter("seedot", ChannelsLast)
def window(w: SeeDotWriter, op: ChannelsLast, x: Port, *filters: Port) -> Variable:
    inner, shape, operand = op.window, shape_of(w.node.output), w.read(x)
    kernel = inner.kernel if isinstance(inner, ops.Pool) else shape_of(filters[0])[:-2]
    options = Window(kernel, inner.strides, list(zip(inner.pads_begin, inner.pads_end, strict=True))).options()
    if isinstance(inner, ops.Pool):
        # Athos swaps a RELU with the MaxPool that comes next, whatever reads them.
        if isinstance(inner, ops.MaxPool) and w.follows_relu:
            operand = w.read(w.copy(Variable(operand["name"], shape_of(x))))
        return w.let("Pool", shape, poolType=inner.kind, expr=operand, options=options)
    kind = "CONV"
    if isinstance(inner, ops.ConvolutionTranspose):
        kind, options["outputImgH"], options["outputImgW"] = "CONVTRANSPOSE", shape[1], shape[2]
    elif isinstance(inner, ops.Convolution) and inner.groups > 1:
        options["group"] = inner.groups
    w.check_factor(filters[0])
    return w.let("BOp", shape, expr1=operand, op=operator(kind), expr2=w.read(filters[0]), options=options)
