"""Random draws."""

from __future__ import annotations

import math

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common import noise
from mo.front.extractors import extractor
from mo.front.importer import Importer
from mo.front.onnx.elements import NUMBERS, element_type
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32, I32, DType, Ints


def _seeds(seed: float | None) -> Ints:
    """The first is never zero, since 0 is a seed like any other in ONNX."""
    if seed is not None and not math.isfinite(seed):
        raise ModelError(f"the seed is {seed}")
    return (0, 0) if seed is None else (1, int(seed))


def _shape_and_type(
    b: Builder, node: SourceNode, like: Port | None, shape: Ints | None, dtype: int | None
) -> tuple[Port, DType]:
    if like is not None:
        return b.shape_of(like), like.dtype if dtype is None else element_type(dtype)
    if shape is None:
        raise ModelError(f"{node.op} has neither an input nor the attribute 'shape'")
    return b.vector(shape), F32 if dtype is None else element_type(dtype)


@extractor("onnx", "RandomUniform", "RandomUniformLike")
def random_uniform(
    b: Builder,
    node: SourceNode,
    like: Port | None = None,
    *,
    dtype: int | None = None,
    high: float = 1.0,
    low: float = 0.0,
    seed: float | None = None,
    shape: Ints | None = None,
) -> Port:
    return noise.uniform(b, *_shape_and_type(b, node, like, shape, dtype), _seeds(seed), low, high)


@extractor("onnx", "RandomNormal", "RandomNormalLike")
def random_normal(
    b: Builder,
    node: SourceNode,
    like: Port | None = None,
    *,
    dtype: int | None = None,
    mean: float = 0.0,
    scale: float = 1.0,
    seed: float | None = None,
    shape: Ints | None = None,
) -> Port:
    return noise.normal(b, *_shape_and_type(b, node, like, shape, dtype), _seeds(seed), mean, scale)


@extractor("onnx", "Multinomial")
def multinomial(
    b: Builder,
    node: SourceNode,
    logits: Port,
    *,
    dtype: int = NUMBERS[I32],
    sample_size: int = 1,
    seed: float | None = None,
) -> Port:
    return noise.multinomial(b, logits, sample_size, element_type(dtype), _seeds(seed))


@extractor("onnx", "Bernoulli")
def bernoulli(b: Importer, node: SourceNode, x: Port, *, dtype: int | None = None, seed: float | None = None) -> Port:
    b.context.warn(
        "Bernoulli gives 1 with the probability 1 - p, as ONNX's formula and ONNX Runtime do; ONNX's text says p"
    )
    draws = noise.uniform(b, b.shape_of(x), F32, _seeds(seed))
    is_one = b.apply(ops.GreaterEqual(), draws, b.convert(x, F32))
    return b.convert(is_one, x.dtype if dtype is None else element_type(dtype))
