"""Constants, casts, quantization and layers that make a tensor."""

from __future__ import annotations

from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.low_bit import widened_weights
from mo.front.common.ranges import range_in_own_type
from mo.front.extractors import extractor
from mo.front.importer import Importer
from mo.front.ir.values import element_type
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.tensors import Tensor
from mo.graph.types import F32, I64


@extractor("ir", "Const")
def constant(
    b: Builder,
    node: SourceNode,
    *,
    value: Tensor | None = None,
    precise: bool = False,
    widen: bool = False,
    refusal: str = "",
) -> Port:
    if value is None:
        raise UnsupportedError(refusal)
    return b.convert(b.constant(value, precise=precise), F32 if widen else value.dtype)


@extractor("ir", "Identity")
def identity(b: Builder, node: SourceNode, x: Port) -> Port:
    return x


@extractor("ir", "Convert", ignore=["precision"])
def convert(b: Importer, node: SourceNode, x: Port, *, destination_type: str) -> Port:
    if destination_type == "bf16":
        b.context.warn("Values that the source casts to bfloat16 are kept in float32, without that rounding")
    return widened_weights(b, x, element_type(destination_type))


@extractor("ir", "ConvertLike")
def convert_like(b: Builder, node: SourceNode, x: Port, like: Port) -> Port:
    return b.convert(x, like.dtype)


@extractor("ir", "FakeQuantize")
def fake_quantize(
    b: Builder, node: SourceNode, *inputs: Port, levels: int, auto_broadcast: Literal["numpy", "none"] = "numpy"
) -> Port:
    if len(inputs) != 5:
        raise ModelError(f"FakeQuantize takes 5 inputs, but has {len(inputs)}")
    return b.apply(ops.FakeQuantize(levels=levels), *inputs)


@extractor("ir", "ShapeOf")
def shape_of(b: Builder, node: SourceNode, x: Port, *, output_type: Literal["i32", "i64"] = "i64") -> Port:
    dtype = element_type(output_type)
    return b.constant(x.constant.shape, dtype) if x.constant else b.apply(ops.ShapeOf(dtype=dtype), x)


@extractor("ir", "Range")
def range_(b: Builder, node: SourceNode, start: Port, stop: Port, step: Port, *, output_type: str = "") -> Port:
    dtype = element_type(output_type) if output_type else start.dtype
    bounds = start, stop, step
    has_floats = any(port.type.is_float for port in bounds)
    # OpenVINO's constant folding first casts the bounds to the result's type. Its kernel works in float32, and rounds.
    if all(port.type.known is not None for port in bounds) or not has_floats:
        return b.range(*(b.convert(port, dtype) for port in bounds))
    values = range_in_own_type(b, *(b.convert(port, "float32") for port in bounds))
    return b.convert(values if dtype.kind == "f" else b.apply(ops.Round(), values), dtype)


@extractor("ir", "Eye")
def eye(
    b: Builder,
    node: SourceNode,
    rows: Port,
    columns: Port,
    diagonal: Port,
    batch: Port | None = None,
    *,
    output_type: str,
) -> Port:
    down, across = (b.range(0, b.convert(count, I64)) for count in (rows, columns))
    ones = b.apply(ops.Equal(), across - b.unsqueeze(down, [1]), b.convert(b.scalar(diagonal), I64))
    matrix = b.convert(ones, element_type(output_type))
    return matrix if batch is None else b.broadcast(matrix, [batch, 1, 1])


@extractor("ir", "RandomUniform")
def random_uniform(
    b: Builder,
    node: SourceNode,
    shape: Port,
    low: Port,
    high: Port,
    *,
    output_type: Literal["f16", "f32", "f64"],
    global_seed: int = 0,
    op_seed: int = 0,
    alignment: Literal["tensorflow"] = "tensorflow",
) -> Port:
    noise = b.apply(ops.RandomUniform(dtype=element_type(output_type), seeds=(global_seed, op_seed)), shape)
    return noise * b.scalar(high - low) + b.scalar(low)
