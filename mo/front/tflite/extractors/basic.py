"""Quantization, casts and control flow."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.complex_numbers import Complex
from mo.front.common.fake_quantization import fake_quantize
from mo.front.common.structured_flow import WhileLoop, conditional
from mo.front.extractors import Value, extractor
from mo.front.importer import Importer
from mo.front.source import SourceGraph, SourceNode
from mo.front.tflite.reader import FROM_BLOCKS, TO_INTEGERS, TO_REAL, UNREADABLE
from mo.front.tflite.tensors import Quantization
from mo.front.tflite.variables import FIRST_VALUE
from mo.graph.dims import may_equal
from mo.graph.graph import Port
from mo.graph.types import BOOL, F32, I64, DType, Ints


def result_type(node: SourceNode, position: int = 0) -> DType:
    types: Sequence[DType | str] = node.attributes["result_types"]
    dtype = types[position] if position < len(types) else "missing"
    if isinstance(dtype, str):
        raise UnsupportedError(f"{node.op} with a {dtype} result is not supported")
    return dtype


@extractor("tflite", UNREADABLE)
def unreadable(b: Builder, node: SourceNode, *, reason: str) -> Port:
    raise UnsupportedError(reason)


def _scale_and_zero(b: Builder, x: Port, quantization: Quantization) -> tuple[Port, Port]:
    scales, zeros, axis = quantization
    if len(scales) == 1:
        return b.constant(scales[0]), b.constant(zeros[0])
    # Old converters give a depthwise bias the axis of its weights.
    axis = 0 if x.rank == 1 else axis
    if not (0 <= axis < x.rank and may_equal(x.shape[axis], len(scales))):
        raise ModelError(f"{len(scales)} scales do not fit axis {axis} of {x.type}")
    zero = b.constant(zeros[0]) if (zeros == zeros[0]).all() else b.along_axis(b.constant(zeros), axis, x.rank)
    return b.along_axis(b.constant(scales), axis, x.rank), zero


@extractor("tflite", TO_REAL)
def to_real(b: Builder, node: SourceNode, x: Port, *, quantization: Quantization) -> Port:
    scale, zero = _scale_and_zero(b, x, quantization)
    if x.dtype == np.uint8:  # The weights of a hybrid op are signed bytes under this type.
        x = b.convert(x, zero.dtype)
    if x.dtype == I64:  # The bias of an int16 layer, which no target dequantizes.
        return b.convert(x - zero, F32) * scale
    return b.apply(ops.Dequantize(), x, scale, zero)


@extractor("tflite", FROM_BLOCKS)
def from_blocks(b: Builder, node: SourceNode, x: Port, scales: Port, *, block_size: int, block_shape: Ints) -> Port:
    shape = x.type.static_shape
    if shape and block_shape and block_shape != (*[1] * (len(shape) - 1), block_size):
        raise UnsupportedError(f"blocks of the shape {block_shape} are not supported")
    is_divided = shape and block_size > 0 and shape[-1] % block_size == 0
    if not (shape and is_divided and scales.type.is_float and scales.type.size == math.prod(shape) // block_size):
        raise ModelError(f"the scales {scales.type} do not fit {x.type} in blocks of {block_size}")
    factors = b.reshape(b.convert(scales, F32), [-1, 1])
    rows = b.apply(ops.Dequantize(), b.reshape(x, [-1, block_size]), factors, b.constant(0, x.dtype))
    return b.reshape(rows, shape)


@extractor("tflite", TO_INTEGERS)
def to_integers(b: Builder, node: SourceNode, x: Port, *, quantization: Quantization) -> Port:
    if not x.type.is_float:  # Its op had inputs without scales, and so has worked on the integers themselves.
        return b.convert(x, quantization.zero_points.dtype)
    return b.apply(ops.Quantize(half_to_even=False), b.convert(x, F32), *_scale_and_zero(b, x, quantization))


@extractor("tflite", "QUANTIZE", "DENSIFY")
def done_by_the_reader(b: Builder, node: SourceNode, x: Port) -> Port:
    return x


@extractor("tflite", "DEQUANTIZE")
def dequantize(b: Builder, node: SourceNode, x: Port) -> Port:
    """Only float16 is left to do; integers without a scale count as zero."""
    return b.convert(x, result_type(node)) * 0 if x.type.is_integer else b.convert(x, result_type(node))


@extractor("tflite", "FAKE_QUANT")
def fake_quant(
    b: Builder, node: SourceNode, x: Port, *, min: float, max: float, num_bits: int, narrow_range: bool
) -> Port:
    return fake_quantize(b, x, b.constant(min), b.constant(max), num_bits, narrow=narrow_range)


@extractor("tflite", "CAST", ignore=["in_data_type", "out_data_type"])
def cast(b: Builder, node: SourceNode, x: Port | Complex, *, result_types: tuple[Any, ...]) -> Value:
    if "complex64" in map(str, result_types):
        return Complex.of(b, x if isinstance(x, Complex) else b.convert(x, F32))
    return b.convert(x.real if isinstance(x, Complex) else x, result_type(node))


@extractor("tflite", "BITCAST")
def bitcast(b: Builder, node: SourceNode, x: Port) -> Port:
    dtype = result_type(node)
    if dtype != x.dtype and not (x.type.is_integer and dtype.kind in "iu" and dtype.itemsize == x.dtype.itemsize):
        raise UnsupportedError(f"the bits of {x.dtype} cannot be read as {dtype}")
    return b.convert(x, dtype)


def _bodies(node: SourceNode, count: int) -> Sequence[SourceGraph]:
    if len(node.bodies) != count:
        raise ModelError(f"{node.op} names {len(node.bodies)} subgraph(s), but needs {count}")
    return node.bodies


@extractor("tflite", FIRST_VALUE)
def first_value(b: Importer, node: SourceNode, *, variable: str) -> Sequence[Value]:
    for body in node.bodies:
        for output in body.outputs:
            if output.names == (variable,):
                return b.lower(body, {}, [output.tensor])
    raise ModelError(f"the variable '{variable}' is read, but nothing gives it a first value")


@extractor("tflite", "IF")
def if_(b: Importer, node: SourceNode, condition: Port, *inputs: Value) -> Sequence[Value]:
    then, otherwise = _bodies(node, 2)
    return conditional(
        b, b.convert(condition, BOOL), lambda: b.inline(then, inputs), lambda: b.inline(otherwise, inputs)
    )


@extractor("tflite", "WHILE")
def while_(b: Importer, node: SourceNode, *inputs: Value) -> Sequence[Value]:
    test, body = _bodies(node, 2)
    return WhileLoop(b, test, body, inputs).build()


# The attributes are for delegates that have a kernel for the whole; the subgraph already follows them.
@extractor("tflite", "STABLEHLO_COMPOSITE", ignore=["name", "composite_attributes", "attributes_format", "version"])
def composite(b: Importer, node: SourceNode, *inputs: Port) -> Sequence[Value]:
    return b.inline(_bodies(node, 1)[0], inputs)
