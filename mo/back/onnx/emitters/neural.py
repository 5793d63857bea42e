"""Convolution, pooling, matrix products, normalization and resizing."""

from __future__ import annotations

from typing import Any

import numpy as np

from mo import ops
from mo.back.emitting import emitter
from mo.back.half import Weights
from mo.back.onnx.writer import Input, OnnxWriter, Value, ints
from mo.errors import UnsupportedError
from mo.graph.graph import Port


def _window(op: ops.Window) -> dict[str, Any]:
    pads = {"pads": op.pads_begin + op.pads_end} if op.padding == "explicit" else {"auto_pad": op.padding.upper()}
    return {"strides": op.strides, "dilations": op.dilations if max(op.dilations) > 1 else None, **pads}


@emitter("onnx", ops.Convolution, ops.ConvolutionTranspose)
def convolution(
    w: OnnxWriter, op: ops.Convolution | ops.ConvolutionTranspose, x: Port, weights: Port, bias: Port | None = None
) -> Value:
    kernel = weights.type.with_shape(weights.shape[2:]).static_shape
    attributes = {"group": op.groups, "kernel_shape": kernel, **_window(op)}
    if isinstance(op, ops.Convolution):
        return w.op("Conv", x, Weights(weights), bias, **attributes)
    return w.op("ConvTranspose", x, Weights(weights), bias, output_padding=op.output_padding, **attributes)


@emitter("onnx", ops.MaxPool)
def max_pool(w: OnnxWriter, op: ops.MaxPool, x: Port) -> Value:
    if not x.type.is_float:
        w.require_opset(12, "a MaxPool of bytes")
    return w.op("MaxPool", x, kernel_shape=op.kernel, **_window(op))


@emitter("onnx", ops.AvgPool)
def avg_pool(w: OnnxWriter, op: ops.AvgPool, x: Port) -> Value:
    return w.op("AveragePool", x, kernel_shape=op.kernel, count_include_pad=op.count_padding, **_window(op))


@emitter("onnx", ops.MatMul)
def matmul(w: OnnxWriter, op: ops.MatMul, a: Port, b: Port, bias: Port | None = None) -> Value:
    if bias or op.transpose_a or op.transpose_b:
        return w.op("Gemm", Weights(a), Weights(b), bias, transA=op.transpose_a, transB=op.transpose_b)
    return w.op("MatMul", Weights(a), Weights(b))


@emitter("onnx", ops.Einsum)
def einsum(w: OnnxWriter, op: ops.Einsum, *inputs: Port) -> Value:
    w.require_opset(12, "Einsum")
    # Older runtimes know only small letters.
    letters = sorted(set(filter(str.isalpha, op.equation)))
    small = dict(zip(letters, "abcdefghijklmnopqrstuvwxyz", strict=False)) if len(letters) <= 26 else {}
    return w.op("Einsum", *map(Weights, inputs), equation="".join(small.get(sign, sign) for sign in op.equation))


@emitter("onnx", ops.LRN)
def lrn(w: OnnxWriter, op: ops.LRN, x: Port) -> Value:
    return w.op("LRN", x, alpha=float(op.alpha), beta=float(op.beta), bias=float(op.bias), size=op.size)


@emitter("onnx", ops.Interpolate)
def interpolate(w: OnnxWriter, op: ops.Interpolate, x: Port, target: Port) -> Value:
    if op.coordinates == "tf_half_pixel_for_nn":
        if (op.mode, op.rounding) != ("nearest", "floor"):
            raise UnsupportedError("ONNX has tf_half_pixel_for_nn only for a nearest resize that rounds down")
        op = op.replace(coordinates="half_pixel", rounding="round_prefer_ceil")
    per_axis = _per_axis(w, op, x, target)
    return w.op(
        "Resize",
        x,
        None,
        *([None, per_axis] if target.type.is_integer else [per_axis]),
        mode=op.mode,
        coordinate_transformation_mode=op.coordinates,
        nearest_mode=op.rounding if op.mode == "nearest" else None,
        cubic_coeff_a=float(op.cube_coefficient) if op.mode == "cubic" else None,
    )


def _per_axis(w: OnnxWriter, op: ops.Interpolate, x: Port, target: Port) -> Input:
    """The sizes or scales with an entry for each axis that is not resized too."""
    dtype = np.int64 if target.type.is_integer else np.float32
    sizes = [1 if axis in op.axes or dtype is np.float32 else size for axis, size in enumerate(x.shape)]
    others = np.array(sizes, dtype) if all(isinstance(size, int) for size in sizes) else None
    if others is not None and target.type.known is not None:
        others[list(op.axes)] = target.type.known
        return others
    base = w.op("Shape", x) if others is None else others
    # Unlike a Gather, this has a length that ONNX can infer inside a loop body.
    return w.op("ScatterElements", base, ints(*op.axes), w.typed(target, dtype))
