"""Ops that OpenVINO computes rightly alone, but that its graph rewrites and fusions get wrong beside certain others."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mo.plugin import Builder, Match, Node, Port, Skip, ops, p

from ...middle.linear import cancels, magnitude
from .attention import Attention
from .catalogue import (
    MOVERS,
    RUNS_RIGHT,
    Fencing,
    Workaround,
    fenced,
    readers,
    sources,
)

if TYPE_CHECKING:
    from mo.testing import RandomBuilder

_VIEWS = (ops.Reshaping, ops.Concat, ops.Gather, ops.Split, ops.Transpose)
_CONVOLUTIONS = (ops.Convolution, ops.ConvolutionTranspose)


class KeepSpatialScaleOutOfWeights(Fencing):
    """OpenVINO folds a scale over the rows or columns of the input into a kernel that happens to have their size."""

    stage = ("legalize", "finish")
    _scaled = p.op((ops.Multiply, ops.Divide), p.any(), p.const("scale"), name="fenced", shared=True)
    pattern = p.op(_CONVOLUTIONS, _scaled, p.any("weights"))

    def is_affected(self, b: Builder, m: Match) -> bool:
        pairs = zip(reversed(m.scale.shape), reversed(m.weights.shape[2:]), strict=False)
        return any(size == cells != 1 for size, cells in pairs)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.convolution(b.parameter("x", (1, 4, 2, 4)) * b.random(4), b.random(4, 4, 2, 4), pads_begin=(1, 3))


class FenceUnsqueezeBeforeReduction(Fencing):
    """OpenVINO misplaces the new axes when it moves an Unsqueeze, or such a Reshape, behind a reduction that keeps
    its axes."""

    stage = ("legalize", "finish")
    retires = ("ReduceBeforeUnsqueeze",)
    pattern = p.op(ops.Reduce, p.op((ops.Unsqueeze, ops.Reshape), name="fenced", shared=True), name="reduced")

    def is_affected(self, b: Builder, m: Match) -> bool:
        op, x = m.op("reduced", ops.Reduce), m.fenced.node.inputs[0]
        if isinstance(m.fenced.op, ops.Unsqueeze):
            return op.keep_dims
        old, new = ([size for size in port.shape if size != 1] for port in (x, m.fenced))
        return op.keep_dims and old == new and m.fenced.rank > x.rank

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.reduce(ops.ReduceSum, b.unsqueeze(b.parameter("x", (2, 4, 4, 1)), [3]), [0, 1], keep_dims=True)


class FenceNewAxisBeforeGather(Fencing):
    """OpenVINO removes an Unsqueeze and a Gather along the new axis, whatever the indices are."""

    pattern = p.op(ops.Gather, p.any("fenced"), p.any(), name="gathered")

    def is_affected(self, b: Builder, m: Match) -> bool:
        axis = m.op("gathered", ops.Gather).axis
        if m.fenced.shape[axis] != 1:
            return False
        # OpenVINO removes a Concat with nothing, and the movers that change nothing.
        found = [port for port in sources(m.fenced, (ops.Concat, *MOVERS)) if isinstance(port.op, ops.Unsqueeze)]
        return any(port.rank == m.fenced.rank and axis in port.op.attributes["axes"] for port in found)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.gather(b.unsqueeze(b.parameter("x", (None, None, 4)), [1]), [0], 1)


class FenceIdleGather(Fencing):
    """OpenVINO fails when it moves a Transpose across a Gather of an axis's only cell, with dynamic sizes."""

    pattern = p.op(ops.Transpose, p.op(ops.Gather, p.any("x"), p.any("indices"), name="fenced", shared=True))

    def is_affected(self, b: Builder, m: Match) -> bool:
        is_idle = m.x.shape[m.op("fenced", ops.Gather).axis] == 1 and m.indices.shape == (1,)
        return is_idle and m.x.type.static_shape is None

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.unsqueeze(b.transpose(b.gather(b.parameter("x", (1, None, 3)), [0]), (0, 2, 1)), [2])


class FenceNearlyGelu(Fencing):
    """OpenVINO takes a formula for Gelu's approximation although its cube has a factor that is up to 2% off."""

    pattern = p.op(ops.Multiply, p.op(ops.Power, name="fenced", shared=True), p.const("factor"))

    def is_affected(self, b: Builder, m: Match) -> bool:
        return m.factor.type.size == 1 and 1e-4 < abs(b.known(m.factor, "the factor").item() - 0.044715) < 2e-3

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x = b.parameter("x", (99,))
        return x * (0.5 * (1 + b.apply(ops.Tanh(), (x + b.power(x, 3) * 0.0457) * 0.7978846)))


class EndReversalAtLimit(Workaround):
    """Unless a backward Slice stops at the lowest 32-bit integer, OpenVINO takes the stop for a bound on the size of a
    dynamic axis, and arithmetic on that size overflows."""

    stage = "finish"
    pattern = p.op(ops.Slice, p.any("x"), p.any("starts"), p.const("stops"), p.any("steps"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        stops = b.known(m.stops, "the stops")
        if m.x.type.static_shape is not None or -ops.END not in stops:
            return RUNS_RIGHT
        return b.apply(m.root.op, m.x, m.starts, np.where(stops == -ops.END, stops - 1, stops), m.steps)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.tile(b.reverse(b.parameter("x", (None, None, None, 3)), [1]), [1, 2, 2, 1])


def _slope_of(b: Builder, port: Port, x: Port) -> Port | None:
    """The constant by which min(x, 0) is multiplied to give `port`."""
    op, inputs = port.op, port.node.inputs
    if isinstance(op, ops.Subtract) and inputs[0] is x and isinstance(inputs[1].op, ops.Abs):
        return b.constant(2, x.dtype) if inputs[1].node.inputs[0] is x else None
    if isinstance(op, ops.Relu):
        rest, factor = _unscaled(b, inputs[0])
        return factor if rest is x and (b.known(factor, "the factor") < 0).all() else None
    rest, factor = _unscaled(b, port)
    slope = None if rest is port else _slope_of(b, rest, x)
    return slope and slope * factor


def _unscaled(b: Builder, port: Port) -> tuple[Port, Port]:
    """The value that `port` is a constant multiple of, and the factor."""
    inputs = port.node.inputs
    if isinstance(port.op, ops.Negative):
        return inputs[0], b.constant(-1, port.dtype)
    if isinstance(port.op, ops.Multiply) and (inputs[0].constant or inputs[1].constant):
        return (inputs[1], inputs[0]) if inputs[0].constant else (inputs[0], inputs[1])
    return port, b.constant(1, port.dtype)


class FuseSpelledOutPRelu(Workaround):
    """OpenVINO fuses relu(x) - slope * relu(-x) and its like, but lays the slope along axis 1. So it is fused here."""

    _positive = p.op(ops.Relu, p.any("x"), shared=True)
    pattern = p.op((ops.Add, ops.Subtract), _positive, p.op(ops.Multiply, name="rest", shared=True))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        slope = _slope_of(b, m.rest, m.x)
        if slope is None or slope.constant is None:
            return RUNS_RIGHT
        return b.apply(ops.PRelu(), m.x, -slope if isinstance(m.root.op, ops.Subtract) else slope)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x = b.parameter("x", (1, 8, 5, 8))
        return b.relu(x) - b.random(8) * b.relu(-x)


class WidenBeforeBroadcast(Workaround):
    """OpenVINO errs when it fuses an operand of a higher rank into the ops in front, or moves it past them."""

    stage = "finish"
    pattern = p.op((ops.Binary, ops.Select, ops.MatMul))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        result = m.root.output
        narrow = [port for port in m.root.inputs if not port.constant and port.rank < result.rank]
        is_widened_by_constant = any(port.constant and port.rank == result.rank for port in m.root.inputs)
        if isinstance(m.root.op, ops.MatMul) or not is_widened_by_constant:
            narrow = [port for port in narrow if port.type.is_float and _follows_product(port)]
        if not narrow:
            return RUNS_RIGHT

        def widened(port: Port) -> Port:
            # Only floats are fused. Integers may be sizes, which a fence would hide from the runtime.
            wide = b.to_rank(port, result.rank)
            return fenced(b, wide) if port.type.is_float else wide

        return b.apply(m.root.op, *(widened(port) if port in narrow else port for port in m.root.inputs))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.minimum(b.maximum(b.parameter("x", (2, 3)), -0.5), np.full((1, 1, 1), 0.5))


def _follows_product(port: Port) -> bool:
    return any(
        isinstance(found.op, ops.MatMul | Attention | ops.Softmax) for found in sources(port, (ops.Elementwise,))
    )


class FenceShiftBeforeScale(Fencing):
    """OpenVINO multiplies (x + shift) * scale out, and adds up shifts, which loses digits if x and the shift cancel."""

    _shifted = p.op((ops.Add, ops.Subtract), p.any("x"), p.const("shift"), name="fenced", shared=True)
    pattern = p.op((ops.Multiply, ops.Divide, ops.Add, ops.Subtract), _shifted, p.const("other"))

    def is_affected(self, b: Builder, m: Match) -> bool:
        if not m.x.type.is_float:
            return False
        match m.root.op:
            case ops.Multiply():
                return cancels(m.x, magnitude(m.shift * m.other))
            case ops.Divide():
                return cancels(m.x, magnitude(m.shift / m.other))
        return cancels(m.x, magnitude(m.shift))

    feed = ([1000.02, 999.95, 1000.07],)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return (b.parameter("x", (3,)) - [1000.01, 999.97, 1000.03]) / [0.03, 0.07, 0.09]


def _has_more_axes(port: Port, other: Port) -> bool:
    return len(port.type.dims or ()) > len(other.type.dims or ())


def _views(node: Node, x: Port) -> bool:
    """OpenVINO also reshapes the operands of a product, and those that lack axes."""
    is_widened = isinstance(node.op, ops.Elementwise) and _has_more_axes(node.output, x)
    return is_widened or isinstance(node.op, (*_VIEWS, ops.MatMul))


class CopyBeforeSharedTranspose(Workaround):
    """OpenVINO lets a window op read a channels-last tensor in place, and loses it if another op views it too."""

    stage = "finish"
    run_after = ("WidenBeforeBroadcast", "FenceReductionBeforeFakeQuantize")

    def run(self, b: Builder) -> None:
        read = (port for layer in b.graph.nodes_of(ops.Window) for port in sources(layer.inputs[0], (ops.Reshaping,)))
        for node in dict.fromkeys(port.node for port in read):
            if not isinstance(node.op, ops.Transpose) or not (x := node.inputs[0]).node.inputs:
                continue
            if any(_views(reader, x) for reader in x.readers if reader is not node):
                b.scope = node.name
                b.graph.set_input(node, 0, fenced(b, x))

    @staticmethod
    def example(b: RandomBuilder) -> list[Port]:
        x = b.relu(b.parameter("x", (1, 8, 8, 8)))
        return [b.reshape(x, [1, -1]), b.convolution(b.transpose(x, (0, 3, 1, 2)), b.random(8, 8, 3, 3))]


class FenceShiftedReduction(Workaround):
    """OpenVINO fuses a softmax or a normalization as if each reduction kept its axes. One that drops an inner axis is
    broadcast along other axes."""

    stage = "finish"

    def run(self, b: Builder) -> None:
        for node in b.graph.nodes_of(ops.Reduce):
            op, result = node.op, node.output
            assert isinstance(op, ops.Reduce)
            if op.keep_dims or not result.type.is_float or max(op.axes, default=-1) < len(op.axes):
                continue
            behind = [reader for reader in readers(result, (ops.Elementwise,)) if isinstance(reader.op, ops.Binary)]
            if any(_has_more_axes(reader.output, result) for reader in behind):
                b.scope, uses = node.name, list(result.uses)
                b.graph.replace(result, fenced(b, result), uses)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x = b.parameter("x", (3, 3))
        return x / b.sqrt(b.maximum(b.reduce(ops.ReduceSum, b.power(x, 2), [1]), 0.1))


class FenceNormBeforeWideningScale(Fencing):
    """OpenVINO fuses an RMS norm with its scale, and keeps the norm's shape where the scale has a larger one."""

    _normalized = p.op((ops.Multiply, ops.Divide), name="fenced", shared=True)
    pattern = p.op(ops.Multiply, _normalized, p.const())

    def is_affected(self, b: Builder, m: Match) -> bool:
        if m.root.output.type.dims == m.fenced.type.dims or any(port.constant for port in m.fenced.node.inputs):
            return False
        return any(isinstance(port.op, ops.ReduceMean) for port in sources(m.fenced, (ops.Elementwise,)))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x = b.parameter("x", (4, 3, 1))
        mean = b.reduce(ops.ReduceMean, b.power(x, 2), [2], keep_dims=True)
        return x * b.power(b.sqrt(mean + 0.01), -1) * b.random(2)


class FenceTruncationBeforeNonZero(Fencing):
    """OpenVINO drops a cast in front of NonZero, although a cast to integers makes zeros of fractions."""

    pattern = p.op(ops.NonZero, p.op(ops.Convert, p.any("x"), name="fenced", shared=True))

    def is_affected(self, b: Builder, m: Match) -> bool:
        return m.x.type.is_float and m.fenced.type.is_integer

    feed = ([0.5, 1.5, 0],)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.NonZero(), b.convert(b.parameter("x", (3,)), np.int32))


def _widens(reduction: ops.Reduce, port: Port) -> bool:
    """Whether `port` has a reduced axis at its full size again, as in a normalization, so that nothing is merged."""
    sizes = [port.shape[axis] for axis in reduction.axes if reduction.keep_dims and port.rank == 3]
    return any(isinstance(size, int) and size > 1 for size in sizes)


class WidenReduction(Workaround):
    """OpenVINO merges element-wise ops into a reduction of rank 3 along the wrong axis, so it is done at rank 4."""

    stage = "finish"
    pattern = p.op(ops.Reduce, p.any("x"), name="reduced")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("reduced", ops.Reduce)
        if m.x.rank != 3 or len(op.axes) == 3:
            return RUNS_RIGHT
        behind = readers(m.reduced, (ops.Elementwise, ops.Reshaping))
        merged = [node for node in behind if isinstance(node.op, ops.Elementwise) and not _widens(op, node.output)]
        if m.x.type.is_float:
            has_vectors = any(port.constant and port.constant.size > 1 for node in merged for port in node.inputs)
            is_affected = has_vectors and op.axes in ((0,), (2,))
        else:
            is_affected = m.x.type.is_integer and bool(merged)
        if not is_affected:
            return RUNS_RIGHT
        # Unless the new axis is reduced too, OpenVINO takes it away again.
        wide = b.apply(op.replace(axes=(*op.axes, 3)), b.unsqueeze(m.x, [3]))
        return b.squeeze(wide, [3]) if op.keep_dims else wide

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.relu(b.reduce(ops.ReduceMean, b.parameter("x", (4, 4, 4)), [0]) * b.random(4, 1) + b.random(4, 1))
