"""Suppression, sampling and Fourier transforms."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.emitting import emitter
from mo.back.ir.layer import Input, IrWriter, Layer, Output, ints
from mo.graph.graph import Port
from mo.graph.types import I64, TensorType


def _just_above(threshold: Port) -> Input:
    """OpenVINO drops a box whose IoU equals the threshold. The sum keeps a threshold of zero from being denormal."""
    limits = np.finfo(threshold.dtype)
    factor, least = np.array(1 + limits.eps, threshold.dtype), np.array(limits.tiny, threshold.dtype)
    if threshold.constant is not None:
        return np.asarray(np.nextafter(threshold.constant.numpy(), limits.max) + least)
    scaled = Layer("Multiply", 1, [threshold, factor], [threshold.type], auto_broadcast="numpy")
    return Layer("Add", 1, [scaled, least], [threshold.type], auto_broadcast="numpy")


@emitter("ir", ops.NonMaxSuppression)
def non_max_suppression(w: IrWriter, op: ops.NonMaxSuppression, *inputs: Port) -> Layer:
    (boxes, scores, limit, overlap, floor), (rows, kept) = inputs, w.node.outputs
    operands: list[Input] = [boxes, scores, limit, _just_above(overlap), floor]
    if boxes.type.static_shape is None:  # OpenVINO may have lost track of the last size, which it insists on.
        operands[0] = Layer("Reshape", 1, [boxes, ints([0, 0, 4])], [boxes.type], special_zero=True)
    if op.sigma:
        operands[3:] = [np.array(2, overlap.dtype), floor, np.array(op.sigma, overlap.dtype)]
    outputs: list[Port | TensorType] = [rows, rows.type.with_dtype(kept.dtype), TensorType(I64, [1])]
    data = {"box_encoding": "center" if op.centred else "corner", "sort_result_descending": False, "output_type": I64}
    layer = Layer("NonMaxSuppression", 9, operands, outputs, **data)
    return Layer("Gather", 1, [Output(layer, 1), ints(2), ints(1)], [kept]) if kept.uses else layer


@emitter("ir", ops.RoiAlign)
def roi_align(w: IrWriter, op: ops.RoiAlign, *inputs: Port) -> Layer:
    height, width = op.size
    data = {"pooled_h": height, "pooled_w": width, "sampling_ratio": op.sampling_ratio, "spatial_scale": op.scale}
    if op.aligned:
        return Layer("ROIAlign", 9, inputs, mode=op.mode, aligned_mode="half_pixel_for_nn", **data)
    return Layer("ROIAlign", 3, inputs, mode=op.mode, **data)


@emitter("ir", ops.GridSample)
def grid_sample(w: IrWriter, op: ops.GridSample, *inputs: Port) -> Layer:
    return Layer("GridSample", 9, inputs, align_corners=op.align_corners, mode=op.mode, padding_mode=op.padding)


@emitter("ir", ops.DFT)
def dft(w: IrWriter, op: ops.DFT, x: Port, length: Port) -> Layer:
    sizes: Input = Layer("Unsqueeze", 1, [length, ints([0])], [length.type.with_shape([1])])
    if length.constant is not None:
        sizes = length.constant.numpy().reshape(1)
    return Layer("I" * op.inverse + "R" * op.real + "DFT", 9 if op.real else 7, [x, ints([op.axis]), sizes])
