"""Convolution, pooling, matrix products, normalization and resizing."""

from __future__ import annotations

from typing import Any

import numpy as np

from mo import ops
from mo.back.emitting import emitter
from mo.back.ir.layer import Input, IrWriter, Layer, Weights, converted, ints
from mo.errors import UnsupportedError
from mo.graph.graph import Port
from mo.graph.types import F32, I64, TensorType


def _window(op: ops.Window) -> dict[str, Any]:
    return {"strides": op.strides, "pads_begin": op.pads_begin, "pads_end": op.pads_end, "auto_pad": op.padding}


def _grouped(weights: Port, groups: int) -> Input:
    """Grouped layers take the group as an axis of its own."""
    if groups == 1:
        return Weights(weights)
    if (shape := weights.type.static_shape) is None:
        raise UnsupportedError(f"the weights of a grouped convolution need a fixed shape, but are {weights.type}")
    return Weights(weights, (groups, shape[0] // groups, *shape[1:]))


@emitter("ir", ops.Convolution)
def convolution(w: IrWriter, op: ops.Convolution, x: Port, weights: Port) -> Layer:
    kind = "GroupConvolution" if op.groups > 1 else "Convolution"
    return Layer(kind, 1, [x, _grouped(weights, op.groups)], dilations=op.dilations, **_window(op))


@emitter("ir", ops.ConvolutionTranspose)
def convolution_transpose(w: IrWriter, op: ops.ConvolutionTranspose, x: Port, weights: Port) -> Layer:
    kind = "GroupConvolutionBackpropData" if op.groups > 1 else "ConvolutionBackpropData"
    operands = [x, _grouped(weights, op.groups)]
    return Layer(kind, 1, operands, dilations=op.dilations, output_padding=op.output_padding, **_window(op))


@emitter("ir", ops.MaxPool)
def max_pool(w: IrWriter, op: ops.MaxPool, *inputs: Port) -> Layer:
    data = {"kernel": op.kernel, "rounding_type": "floor", **_window(op)}
    if max(op.dilations) == 1:
        return Layer("MaxPool", 1, inputs, **data)
    outputs: list[Port | TensorType] = [w.node.output, w.node.output.type.with_dtype(I64)]
    return Layer("MaxPool", 8, inputs, outputs, dilations=op.dilations, index_element_type=I64, axis=0, **data)


@emitter("ir", ops.AvgPool)
def avg_pool(w: IrWriter, op: ops.AvgPool, *inputs: Port) -> Layer:
    data = {"kernel": op.kernel, "exclude-pad": not op.count_padding, "rounding_type": "floor", **_window(op)}
    if max(op.dilations) == 1:
        return Layer("AvgPool", 1, inputs, **data)
    return Layer("AvgPool", 16, inputs, dilations=op.dilations, **data)


@emitter("ir", ops.MatMul)
def matmul(w: IrWriter, op: ops.MatMul, *inputs: Port) -> Layer:
    return Layer("MatMul", 1, list(map(Weights, inputs)), transpose_a=op.transpose_a, transpose_b=op.transpose_b)


@emitter("ir", ops.Einsum)
def einsum(w: IrWriter, op: ops.Einsum, *inputs: Port) -> Layer:
    return Layer("Einsum", 7, list(map(Weights, inputs)), equation=op.equation)


@emitter("ir", ops.MVN)
def mvn(w: IrWriter, op: ops.MVN, *inputs: Port) -> Layer:
    mode = "INSIDE_SQRT" if op.epsilon_inside_sqrt else "OUTSIDE_SQRT"
    operands: list[Input] = [*inputs, ints(op.axes)]
    return Layer("MVN", 6, operands, eps=op.epsilon, normalize_variance=op.normalize_variance, eps_mode=mode)


@emitter("ir", ops.NormalizeL2)
def normalize_l2(w: IrWriter, op: ops.NormalizeL2, *inputs: Port) -> Layer:
    mode = "max" if op.epsilon_is_floor else "add"
    return Layer("NormalizeL2", 1, [*inputs, ints(op.axes)], eps=op.epsilon, eps_mode=mode)


@emitter("ir", ops.LRN)
def lrn(w: IrWriter, op: ops.LRN, *inputs: Port) -> Layer:
    return Layer("LRN", 1, [*inputs, ints(op.axes)], alpha=op.alpha, beta=op.beta, bias=op.bias, size=op.size)


@emitter("ir", ops.Interpolate)
def interpolate(w: IrWriter, op: ops.Interpolate, x: Port, target: Port) -> Layer:
    # Version 4 takes both sizes and scales, and ignores the one that the mode does not name.
    by_size = target.type.is_integer
    sizes: Input = target if by_size else np.ones(len(op.axes), I64)
    scales: Input = np.ones(len(op.axes), F32) if by_size else target
    if not by_size and target.dtype != F32:
        scales = converted(target, target.type.with_dtype(F32))
    return Layer(
        "Interpolate",
        4,
        [x, sizes, scales, ints(op.axes)],
        mode="linear_onnx" if op.mode == "linear" else op.mode,
        shape_calculation_mode="sizes" if by_size else "scales",
        coordinate_transformation_mode=op.coordinates,
        nearest_mode=op.rounding,
        antialias=False,
        pads_begin=[0] * x.rank,
        pads_end=[0] * x.rank,
        cube_coeff=op.cube_coefficient,
    )
