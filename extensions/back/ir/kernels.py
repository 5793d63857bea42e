"""Ops whose kernels in OpenVINO are wrong, or crash, for some shapes, attributes or values."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mo.plugin import Builder, Dim, Match, Node, Port, Skip, ops, p

from .. import formulas
from ..regions import position_sensitive_means
from .catalogue import RUNS_RIGHT, Correction, Workaround, fenced

if TYPE_CHECKING:
    from mo.testing import RandomBuilder


class AddIdleChannel(Workaround):
    """OpenVINO garbles a strided convolution of a single channel if its result has a single column. With AVX2 it
    leaves cells unwritten in one of a single channel and filter whose padding is as wide as its kernel."""

    isa = "AVX512_CORE"
    is_local = True
    pattern = p.op(ops.Convolution, p.any("x"), p.any("weights"), name="layer")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op, columns = m.op("layer", ops.Convolution), m.layer.shape[-1]
        filters, channels, *_, width = m.weights.shape
        is_narrow = op.strides[-1] > 1 and not (isinstance(columns, int) and columns > 1)
        is_wide = filters == 1 and isinstance(width, int) and max(op.pads_begin[-1], op.pads_end[-1]) >= width
        if op.groups * channels != 1 or not (is_narrow or is_wide):
            return RUNS_RIGHT
        none, one = [0] * m.x.rank, [0, 1, *[0] * (m.x.rank - 2)]
        return b.apply(op, b.pad(m.x, none, one), b.pad(m.weights, none, one))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.convolution(b.parameter("x", (2, 1, 4, 2)), b.random(4, 1, 3, 3), strides=(1, 2), padding="same_upper")


class PadDilatedAverage(Workaround):
    """OpenVINO miscounts the cells of a dilated AvgPool that leaves its padding out."""

    stage = "lower"
    pattern = p.op(ops.AvgPool, p.any("x"), name="pooled")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("pooled", ops.AvgPool)
        is_padded = op.padding != "explicit" or any(op.pads_begin + op.pads_end)
        if not is_padded or max(op.dilations) == 1 or op.count_padding:
            return RUNS_RIGHT
        return formulas.padded_outside(b, op, m.x)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.avg_pool(b.parameter("x", (1, 1, 7, 7)), (3, 3), dilations=(2, 2), pads_begin=(1, 2), pads_end=(2, 1))


class WidenPReluSlope(Workaround):
    """OpenVINO lays a vector of slopes along the channels whenever its length fits them."""

    pattern = p.op(ops.PRelu, p.any("x"), p.any("slope"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        # A slope that is computed may come to be the larger once the model is reshaped.
        if m.root.output.type.dims != m.x.type.dims or (
            m.slope.constant is None and m.slope.type.size != 1 and m.slope.op != ops.Dequantize()
        ):
            return formulas.elementwise(b, m.root.op, m.x, m.slope)
        if m.slope.type.size == 1 or m.slope.rank == m.x.rank:
            return Skip("the slope is unambiguous")
        return b.apply(m.root.op, m.x, b.to_rank(m.slope, m.x.rank))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.PRelu(), b.parameter("x", (2, 3, 3)), b.random(3))


class WholeLRNBias(Workaround):
    """OpenVINO truncates LRN's bias to an integer, so a fractional one is taken out as a factor."""

    pattern = p.op(ops.LRN, p.any("x"), name="normalized")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("normalized", ops.LRN)
        # It also lacks kernels for windows along dynamic axes.
        if op.bias < 0 or not all(isinstance(m.x.shape[axis], int) for axis in (1, *op.axes)):
            return formulas.lrn(b, op, m.x)
        if float(op.bias).is_integer():
            return RUNS_RIGHT
        return b.apply(op.replace(alpha=op.alpha / op.bias, bias=1.0), m.x) * float(op.bias**-op.beta)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.LRN(axes=(1,), size=3, alpha=0.3, beta=0.75, bias=2.5), b.parameter("x", (1, 5, 2, 2)))


class SelectFill(Workaround):
    """OpenVINO's Pad fills in 0 for a value that comes at run time, and rounds an integer to float32."""

    pattern = p.op(ops.Pad, p.any("x"), p.any("before"), p.any("after"), p.any("fill"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        fill = m.fill.constant.numpy().item() if m.fill.constant else None
        if m.root.op != ops.Pad() or isinstance(fill, float) or (fill is not None and int(np.float32(fill)) == fill):
            return RUNS_RIGHT
        return formulas.pad_by_select(b, *m.root.inputs)

    @staticmethod
    def example(b: RandomBuilder) -> list[Port]:
        x, ids = b.parameter("x", (2,)), b.parameter("ids", (2,), np.int32)
        return [b.pad(x, [0], [1], b.parameter("fill", ())), b.pad(ids, [0], [1], 2**29 + 1)]


class StopBackwardRange(Correction):
    """OpenVINO counts |stop - start| steps even where the step leads away from the stop, instead of none."""

    pattern = p.op(ops.Range)

    def corrected(self, b: Builder, node: Node) -> Port | None:
        start, stop, step = node.inputs
        if self._heads_for_stop(b, start, stop, step):
            return None
        forward = b.elementwise(ops.Greater(), step, 0)
        if forward.constant:
            bounded = (b.maximum if forward.constant.numpy() else b.minimum)(stop, start)
        else:
            bounded = b.select(forward, b.maximum(stop, start), b.minimum(stop, start))
        return b.apply(node.op, start, bounded, step)

    def _heads_for_stop(self, b: Builder, *bounds: Port) -> bool:
        if not bounds[0].type.is_integer:
            return False
        (start,), (stop,), (step,) = (b.flexible(port).entries() for port in bounds)
        if not (isinstance(start, int) and isinstance(step, int)):
            return False
        if isinstance(stop, int):
            return (stop - start) * step >= 0
        return start <= 0 < step and stop.unknown is not None and not stop.signed

    feed = (5,)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.range(b.parameter("start", (), np.int64), 2)


class StopBackwardSlice(Correction):
    """Going backwards, OpenVINO moves a start that lies before the axis onto it, where the slice should be empty."""

    pattern = p.op(ops.Slice)

    def corrected(self, b: Builder, node: Node) -> Port | None:
        op, (x, starts, stops, steps) = node.op, node.inputs
        assert isinstance(op, ops.Slice)
        bounds = zip(op.axes, starts.type.entries(), steps.type.entries(), strict=True)
        if not any(_may_start_early(x.shape[axis], start, step) for axis, start, step in bounds):
            return None
        sizes = b.convert(b.shape_of(x, op.axes), starts.dtype)
        tests = b.elementwise(ops.Less(), steps, 0), b.apply(ops.Less(), starts, -sizes)
        return b.apply(op, x, starts, b.select(b.apply(ops.LogicalAnd(), *tests), 0, stops), steps)

    feed = ([1, 2, 3], [-9])

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.slice(b.parameter("x", (3,)), [0], [-5], b.parameter("stop", (1,), np.int64), [-1])


def _may_start_early(size: Dim, start: Dim, step: Dim) -> bool:
    forward = isinstance(step, int) and step > 0
    return not forward and not (isinstance(start, int) and start >= (-size if isinstance(size, int) else -1))


class TileByGather(Workaround):
    """OpenVINO garbles a Tile of three axes with counts that come at run time, and some of dynamic images."""

    pattern = p.op(ops.Tile, p.any("x"), p.any("repeats"))

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        counts = b.flexible(m.repeats).value
        axes = [axis for axis in range(m.x.rank) if counts is None or counts[axis] != 1]
        is_dynamic_image = m.x.rank > 3 and m.x.type.static_shape is None
        if not axes or (not is_dynamic_image and (m.repeats.constant or len(axes) < 3)):
            return RUNS_RIGHT
        return formulas.tile_by_gather(b, m.x, m.repeats, axes)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.tile(b.parameter("x", (None, 1, 2, 3)), [1, 2, 1, 2])


class BatchedGatherAsGatherND(Workaround):
    """OpenVINO crashes on a Gather along the axis that follows its batch axes, if the batch is 1."""

    stage = "lower"
    pattern = p.op(ops.Gather, p.any("x"), p.any("indices"), name="gathered")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("gathered", ops.Gather)
        return formulas.batched_gather(b, op, m.x, m.indices) if 0 < op.batch_dims == op.axis else RUNS_RIGHT

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.gather(b.parameter("x", (1, 3)), b.parameter("indices", (1,), np.int32), 1, batch_dims=1)


class CropGatherElements(Correction):
    """OpenVINO wants the data no larger than the indices along every axis but the indexed one, and removes a Slice in
    front unless a fence hides it."""

    pattern = p.op(ops.GatherElements)

    def corrected(self, b: Builder, node: Node) -> Port | None:
        op, (x, indices) = node.op, node.inputs
        assert isinstance(op, ops.GatherElements)
        sizes = zip(b.flexible(x).shape, b.flexible(indices).shape, strict=True)
        axes = [axis for axis, (own, wanted) in enumerate(sizes) if axis != op.axis and own != wanted]
        if axes:
            x = b.slice(x, axes, [0] * len(axes), b.shape_of(indices, axes))
        return b.apply(op, fenced(b, x), indices) if isinstance(x.op, ops.Slice) else None

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.GatherElements(axis=1), b.parameter("x", (5, 6)), b.parameter("indices", (3, 2), np.int64))


class WidenScalarOneHot(Workaround):
    """OpenVINO does not compile OneHot of a scalar."""

    pattern = p.op(ops.OneHot)

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        indices, *others = m.root.inputs
        if indices.rank:
            return RUNS_RIGHT
        return b.squeeze(b.apply(ops.OneHot(axis=1), b.unsqueeze(indices, [0]), *others), [0])

    feed = (1, 3)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        index, depth = b.parameter("index", (), np.int64), b.parameter("depth", (), np.int64)
        return b.apply(ops.OneHot(axis=0), index, depth, 1.0, 0.0)


class ResizeOuterAxesAlone(Workaround):
    """OpenVINO resizes the batch and the channels only in some shapes, so those axes take the place of the width."""

    pattern = p.op(ops.Interpolate, p.any("x"), p.any("target"), name="resized")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        op = m.op("resized", ops.Interpolate)
        is_channels_last = op.axes == tuple(range(1, m.x.rank - 1)) and m.x.rank == 4
        if min(op.axes) >= 2 or is_channels_last:
            return RUNS_RIGHT
        return formulas.resize_by_rows(b, op, m.x, m.target)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.Interpolate(axes=(0, 2, 3), mode="linear"), b.parameter("x", (2, 3, 4, 5)), [7, 7, 7])


def _scaled_sizes(b: Builder, x: Port, axes: Sequence[int], scales: Port) -> Port:
    return b.convert(b.convert(b.shape_of(x, axes), np.float32) * b.convert(scales, np.float32), np.int64)


class ResizeAxisThatKeepsItsSize(Correction):
    """OpenVINO skips an axis whose scale is too small to change its size. So it is padded, then cropped."""

    pattern = p.op(ops.Interpolate)

    def corrected(self, b: Builder, node: Node) -> Port | None:
        op, (x, scales) = node.op, node.inputs
        assert isinstance(op, ops.Interpolate)
        if not scales.type.is_float or op.coordinates == "align_corners" or len(op.axes) == 1:
            return None
        if not any(formulas.may_keep_size(x.shape[axis], b.gather(scales, [at])) for at, axis in enumerate(op.axes)):
            return None
        scales, sizes = b.convert(scales, np.float32), b.shape_of(x, op.axes)
        wanted = _scaled_sizes(b, x, op.axes, scales)
        keeps = b.apply(ops.Equal(), wanted, sizes)
        # Where no size changes at all, the runtimes agree to copy.
        others_change = b.apply(ops.LogicalNot(), b.reduce(ops.ReduceAll, keeps))
        is_skipped = functools.reduce(
            functools.partial(b.apply, ops.LogicalAnd()),
            [keeps, others_change, b.elementwise(ops.Greater(), scales, 1)],
        )
        extra = b.select(is_skipped, b.convert(1 / b.maximum(scales - 1, 1e-4), np.int64) + 1, 0)
        after = [b.gather(extra, op.axes.index(axis)) if axis in op.axes else 0 for axis in range(x.rank)]
        grown = b.apply(op, b.pad(x, [0] * x.rank, after, mode="edge"), scales)
        return b.slice(grown, op.axes, [0] * len(op.axes), wanted)

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.Interpolate(axes=(2, 3), mode="linear"), b.parameter("x", (1, 1, 3, 12)), [1.25, 1.25])


class CropResizedByScale(Correction):
    """OpenVINO adds 1e-6 to a scale before it rounds the size down, so a result may have a cell too many."""

    pattern = p.op(ops.Interpolate)

    def corrected(self, b: Builder, node: Node) -> Port | None:
        op, (x, scales) = node.op, node.inputs
        assert isinstance(op, ops.Interpolate)
        if not scales.type.is_float or not self._may_overshoot(op, node):
            return None
        wanted = _scaled_sizes(b, x, op.axes, scales)
        if op.coordinates == "align_corners":
            return b.apply(op, x, wanted)
        return b.slice(b.apply(op, x, scales), op.axes, [0] * len(op.axes), wanted)

    def _may_overshoot(self, op: ops.Interpolate, node: Node) -> bool:
        x, scales = node.inputs
        if scales.type.known is None:
            return True
        for axis, scale in zip(op.axes, scales.type.known.tolist(), strict=True):
            if isinstance(size := x.shape[axis], int):
                if int(size * (scale + 2e-6)) != node.output.shape[axis]:
                    return True
            # A multiple of 1/64 leaves no size that near a whole number.
            elif not float(scale * 64).is_integer():
                return True
        return False

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.apply(ops.Interpolate(axes=(2, 3), mode="linear"), b.parameter("x", (1, 1, 7, 7)), [31 / 7, 31 / 7])


class ZeroEmptyBoxes(Correction):
    """OpenVINO's RoiAlign divides by the number of samples in a box, which is 0 for an empty one."""

    pattern = p.op(ops.RoiAlign)

    def corrected(self, b: Builder, node: Node) -> Port | None:
        op, (x, boxes, samples) = node.op, node.inputs
        assert isinstance(op, ops.RoiAlign)
        if not op.aligned or op.sampling_ratio:
            return None
        starts, ends = b.split(boxes, 1, 2)
        has_area = b.reduce(ops.ReduceAll, b.apply(ops.Less(), starts, ends), [1], keep_dims=True)
        pooled = b.apply(op, x, b.select(has_area, boxes, [0, 0, 1, 1]), samples)
        return b.select(b.unsqueeze(has_area, [2, 3]), pooled, 0)

    feed = (np.ones((1, 1, 4, 4), np.float32), [[0, 0, 2, 2], [0, 0, 0, 0]])

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        op = ops.RoiAlign(size=(2, 2), aligned=True)
        return b.apply(op, b.parameter("x", (1, 1, 4, 4)), b.parameter("boxes", (2, 4)), [0, 0])


class SuppressAllByScore(Correction):
    """OpenVINO crashes in a NonMaxSuppression that may keep no box. So it may keep one, if its score is infinite."""

    pattern = p.op(ops.NonMaxSuppression)

    def corrected(self, b: Builder, node: Node) -> Sequence[Port] | None:
        boxes, scores, limit, overlap, floor = node.inputs
        if limit.type.known is not None and limit.type.known > 0:
            return None
        floor = b.select(b.elementwise(ops.Greater(), limit, 0), floor, np.inf)
        return b.apply_all(node.op, boxes, scores, b.maximum(limit, 1), overlap, floor)

    @staticmethod
    def example(b: RandomBuilder) -> Sequence[Port]:
        boxes, scores = b.parameter("boxes", (1, 3, 4)), b.parameter("scores", (1, 1, 3))
        return b.apply_all(ops.NonMaxSuppression(), boxes, scores, 0, 0.5, -9.0)


class EmptyOutputsToConstants(Workaround):
    """OpenVINO crashes in several ops on tensors that are empty by their fixed shape, so an empty output skips them."""

    stage = "lower"

    def run(self, b: Builder) -> None:
        for node in b.graph.results if self.context.is_main(b.graph) else ():
            (port,) = node.inputs
            if (shape := port.type.static_shape) and not math.prod(shape) and port.node.inputs:
                self.context.warn(
                    f"The output '{node.name}' is empty at these input shapes, and is written as a constant"
                )
                b.graph.set_input(node, 0, b.reshape(b.constant([], port.dtype), shape))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.gather(b.parameter("x", (0, 4)), [1], 1)


class CopyInputToOutput(Workaround):
    """An output that is a dynamic input under another name holds junk in OpenVINO once the input has shrunk."""

    stage = "finish"

    def run(self, b: Builder) -> None:
        for node in b.graph.results if self.context.is_main(b.graph) else ():
            (port,) = node.inputs
            if isinstance(port.op, ops.Parameter) and port.type.static_shape is None:
                b.scope = node.name
                b.graph.set_input(node, 0, fenced(b, port))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        return b.parameter("x", (None, None))


class ExpandDynamicPSROIPooling(Workaround):
    """OpenVINO runs PSROIPooling only with fixed shapes."""

    pattern = p.op(ops.PSROIPooling, p.any("x"), p.any("regions"), name="pooled")

    def rewrite(self, b: Builder, m: Match) -> Port | Skip:
        if m.x.type.static_shape is not None and m.regions.type.static_shape is not None:
            return RUNS_RIGHT
        return position_sensitive_means(b, m.op("pooled", ops.PSROIPooling), m.x, m.regions)

    feed = (np.arange(64).reshape(1, 4, 4, 4), [[0, 0, 1, 3, 2]])

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        op = ops.PSROIPooling(spatial_scale=1.0, output_dim=1, group_size=2)
        return b.apply(op, b.parameter("x", (1, 4, 4, 4)), b.parameter("regions", (None, 5)))
