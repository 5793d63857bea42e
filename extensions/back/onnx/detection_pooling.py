"""Pooling over regions as standard ONNX ops."""

from __future__ import annotations

import numpy as np

from mo.plugin import (
    Array,
    BackReplacementPattern,
    Builder,
    Match,
    OnnxWriter,
    Op,
    Port,
    TensorType,
    Value,
    emitter,
    ops,
    p,
)

from ..regions import before_end, position_sensitive_means


class MaxRoiPool(Op):
    """ONNX's op. It is ROIPooling, except that no region may have the image -1."""

    pooling: ops.ROIPooling

    def infer(self, x: TensorType, regions: TensorType) -> TensorType:
        return self.pooling.infer(x, regions)

    def evaluate(self, x: Array, regions: Array) -> Array:
        return self.pooling.evaluate(x, regions)


@emitter("onnx", MaxRoiPool)
def max_roi_pool(w: OnnxWriter, op: MaxRoiPool, x: Port, regions: Port) -> Value:
    return w.op("MaxRoiPool", x, regions, pooled_shape=op.pooling.size, spatial_scale=float(op.pooling.spatial_scale))


class ROIPoolingToMaxRoiPool(BackReplacementPattern):
    """ROIPooling -> MaxRoiPool, with zeros for the regions past the end."""

    pattern = p.op(ops.ROIPooling, p.any("x"), p.any("regions"), name="pooled")

    def rewrite(self, b: Builder, m: Match) -> Port:
        x, regions = b.convert(m.x, np.float32), b.convert(m.regions, np.float32)
        is_real = before_end(b, regions)
        pooled = b.apply(MaxRoiPool(pooling=m.op("pooled", ops.ROIPooling)), x, b.select(is_real, regions, 0))
        return b.convert(b.select(b.unsqueeze(is_real, [2, 3]), pooled, 0), m.x.dtype)


class ExpandPSROIPooling(BackReplacementPattern):
    """PSROIPooling -> two matrix products, which average over each bin's rows and then its columns."""

    pattern = p.op(ops.PSROIPooling, p.any("x"), p.any("regions"), name="pooled")

    def rewrite(self, b: Builder, m: Match) -> Port:
        return position_sensitive_means(b, m.op("pooled", ops.PSROIPooling), m.x, m.regions)
