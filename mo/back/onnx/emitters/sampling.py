"""Suppression, sampling and Fourier transforms."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.emitting import emitter
from mo.back.onnx.writer import OnnxWriter, Value, ints
from mo.errors import UnsupportedError
from mo.graph.graph import Port


@emitter("onnx", ops.NonMaxSuppression)
def non_max_suppression(
    w: OnnxWriter, op: ops.NonMaxSuppression, boxes: Port, scores: Port, limit: Port, *thresholds: Port
) -> list[Value]:
    if op.sigma:
        raise UnsupportedError("ONNX has no soft suppression; let the pass SoftSuppressionToLoop run")
    floats = [w.typed(port, np.float32) for port in (boxes, scores, *thresholds)]
    rows = w.op("NonMaxSuppression", *floats[:2], w.typed(limit), *floats[2:], center_point_box=op.centred)
    return [rows, w.op("GatherND", scores, rows) if w.node.outputs[1].uses else Value()]


@emitter("onnx", ops.RoiAlign)
def roi_align(w: OnnxWriter, op: ops.RoiAlign, x: Port, boxes: Port, samples: Port) -> Value:
    if op.mode == "max":
        raise UnsupportedError("ONNX's RoiAlign in max mode compares weighted corners, and this one whole samples")
    if op.aligned:
        w.require_opset(16, "an aligned RoiAlign")
    coordinates = "half_pixel" if op.aligned else "output_half_pixel"
    return w.op(
        "RoiAlign",
        x,
        boxes,
        w.typed(samples),
        output_height=op.size[0],
        output_width=op.size[1],
        sampling_ratio=op.sampling_ratio,
        spatial_scale=float(op.scale),
        coordinate_transformation_mode=coordinates if w.opset >= 16 else None,
    )


@emitter("onnx", ops.GridSample)
def grid_sample(w: OnnxWriter, op: ops.GridSample, x: Port, grid: Port) -> Value:
    w.require_opset(16, "GridSample")
    mode = op.mode.removeprefix("bi") if w.opset >= 20 else op.mode
    floats = w.typed(x, np.float32), w.typed(grid, np.float32)
    result = w.op("GridSample", *floats, mode=mode, padding_mode=op.padding, align_corners=op.align_corners)
    return result if x.dtype == np.float32 else w.op("Cast", result, to=x.dtype)


@emitter("onnx", ops.DFT)
def dft(w: OnnxWriter, op: ops.DFT, x: Port, length: Port) -> Value:
    w.require_opset(17, "DFT")
    if op.real and op.inverse:
        raise UnsupportedError("few ONNX runtimes invert a one-sided DFT; let the pass MirrorHalfSpectrum run")
    signal = w.op("Unsqueeze", x, ints(x.rank)) if op.real else x
    if w.opset >= 20:
        return w.op("DFT", signal, w.typed(length), np.array(op.axis, np.int64), inverse=op.inverse, onesided=op.real)
    return w.op("DFT", signal, w.typed(length), axis=op.axis, inverse=op.inverse, onesided=op.real)
