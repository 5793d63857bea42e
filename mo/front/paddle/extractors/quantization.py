"""Quantization. A scale is the real value of the highest level, and the levels are held as floats."""

from __future__ import annotations

from typing import Literal

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import UnsupportedError
from mo.front.common.geometry import unrounded
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port


def _step(b: Builder, x: Port, scale: Port, zero_point: Port | None, axis: int, highest: int) -> Port:
    """The distance between levels, shaped to broadcast against x."""
    if zero_point and b.known(zero_point, "the zero point").any():
        raise UnsupportedError("a zero point other than 0 is not supported")
    return unrounded(b, (b.scalar(scale) if axis < 0 else b.along_axis(scale, axis, x.rank)) / highest)


def _highest(bit_length: int, qmax: int | None) -> int:
    if not 2 <= bit_length <= 16:
        raise UnsupportedError(f"levels of {bit_length} bits are not supported")
    if qmax not in (None, highest := (1 << bit_length - 1) - 1):
        raise UnsupportedError(f"a highest level of {qmax} with {bit_length} bits is not supported")
    return highest


def _zero_like(b: Builder, step: Port) -> Port:
    return b.fill(b.shape_of(step), 0, np.int8)


@extractor("paddle", "quantize_linear")
def quantize(
    b: Builder,
    node: SourceNode,
    x: Port,
    scale: Port,
    zero_point: Port | None = None,
    *training_state: Port | None,
    quant_axis: int = 0,
    bit_length: int = 8,
    qmin: int | None = None,
    qmax: int | None = None,
    round_type: Literal[0, 1] = 0,
    only_observer: bool = False,
    is_test: Literal[True] = True,
) -> Port:
    """Type 0 rounds halves to even. Type 1 rounds them away from zero, and leaves out the lowest level."""
    if only_observer:
        return x
    highest = _highest(bit_length, qmax)
    if qmin not in (None, -highest - 1):
        raise UnsupportedError(f"a lowest level of {qmin} with {bit_length} bits is not supported")
    step = _step(b, x, scale, zero_point, quant_axis, highest)
    if (bit_length, round_type) == (8, 0) and step.constant:
        return b.convert(b.apply(ops.Quantize(), x, step, _zero_like(b, step)), x.dtype)
    levels = b.apply(ops.Round(half_to_even=round_type == 0), x / step)
    return b.clamp(levels, -highest if round_type else -highest - 1, highest)


def _as_bytes(b: Builder, levels: Port) -> Port | None:
    """The levels as int8, where that loses nothing. Runtimes can then compute with integers."""
    source = levels.node.inputs[0] if isinstance(levels.op, ops.Convert) else levels
    if source.dtype == np.int8:
        return source
    if levels.constant and np.array_equal(values := levels.constant.numpy(), np.clip(values.round(), -128, 127)):
        return b.convert(levels, np.int8)
    return None


@extractor("paddle", "dequantize_linear", ignore=["round_type", "qmin"])
def dequantize(
    b: Builder,
    node: SourceNode,
    x: Port,
    scale: Port,
    zero_point: Port | None = None,
    *training_state: Port | None,
    quant_axis: int = 0,
    bit_length: int = 8,
    qmax: int | None = None,
    only_observer: bool = False,
) -> Port:
    if only_observer:
        return x
    step = _step(b, x, scale, zero_point, quant_axis, _highest(bit_length, qmax))
    if step.constant and (levels := _as_bytes(b, x)):
        return b.apply(ops.Dequantize(), levels, step, _zero_like(b, step))
    return b.convert(x, step.dtype) * step
