"""Ops that ONNX had on trial before op set 10, and that converters from Core ML and Caffe wrote."""

from __future__ import annotations

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import Floats, Ints


@extractor("onnx", "Affine")
def affine(b: Builder, node: SourceNode, x: Port, *, alpha: float = 1.0, beta: float = 0.0) -> Port:
    return x * alpha + beta


@extractor("onnx", "ImageScaler")
def image_scaler(b: Builder, node: SourceNode, x: Port, *, bias: Floats = (), scale: float = 1.0) -> Port:
    return b.add_bias(x * scale, b.constant(bias, x.dtype) if bias else None)


@extractor("onnx", "Crop")
def crop(b: Builder, node: SourceNode, x: Port, *, border: Ints, scale: Ints = ()) -> Port:
    """`scale` is the height and the width that are kept, and overrules the right and the bottom border."""
    if x.rank != 4 or len(border) != 4 or len(scale) not in (0, 2) or min(border + scale) < 0:
        raise ModelError(f"the border {list(border)} and the size {list(scale)} do not fit {x.type}")
    left, top, right, bottom = border
    stops = [top + scale[0], left + scale[1]] if scale else [-bottom or ops.END, -right or ops.END]
    return b.slice(x, [2, 3], [top, left], stops)
