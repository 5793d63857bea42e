"""Activations and other element-wise layers."""

from __future__ import annotations

import functools
import math
from typing import Literal

from mo import ops
from mo.errors import ModelError
from mo.front.caffe.parameters import learned, optional_bias
from mo.front.common.formulas import leaky_relu, selu
from mo.front.extractors import extractor
from mo.front.importer import Importer
from mo.front.prototxt import Message
from mo.front.source import SourceNode
from mo.graph.dims import Shape, may_equal
from mo.graph.graph import Port
from mo.graph.types import F32, Floats, normalize_axis

_PLAIN = {"AbsVal": ops.Abs, "BNLL": ops.SoftPlus, "Mish": ops.Mish, "Sigmoid": ops.Sigmoid, "TanH": ops.Tanh}


@extractor("caffe", *_PLAIN)
def plain(b: Importer, node: SourceNode, x: Port) -> Port:
    return b.apply(_PLAIN[node.op](), x)


@extractor("caffe", "mo.Float")
def to_float(b: Importer, node: SourceNode, blob: Port) -> Port:
    return b.convert(blob, F32)


@extractor("caffe", "ReLU")
def relu(b: Importer, node: SourceNode, x: Port, *, negative_slope: float = 0) -> Port:
    return leaky_relu(b, x, negative_slope) if negative_slope else b.relu(x)


@extractor("caffe", "PReLU")
def prelu(
    b: Importer,
    node: SourceNode,
    x: Port,
    slope: Port | None = None,
    *,
    channel_shared: bool = False,
    filler: Message | None = None,
) -> Port:
    slope = learned(b, slope, [1 if channel_shared else x.shape[normalize_axis(1, x.rank)]], filler)
    return b.apply(ops.PRelu(), x, slope if channel_shared else b.along_axis(slope, 1, x.rank))


@extractor("caffe", "ELU")
def elu(b: Importer, node: SourceNode, x: Port, *, alpha: float = 1) -> Port:
    return b.apply(ops.Elu(alpha=float(alpha)), x)


@extractor("caffe", "SeLu", "SeLU", "SELU")
def scaled_elu(
    b: Importer, node: SourceNode, x: Port, *, alpha: float = 1.67326324, lambda_: float = 1.05070099
) -> Port:
    return selu(b, x, alpha, lambda_)


@extractor("caffe", "Swish")
def swish(b: Importer, node: SourceNode, x: Port, *, beta: float = 1) -> Port:
    return b.apply(ops.Swish(beta=float(beta)), x)


@extractor("caffe", "Clip")
def clip(b: Importer, node: SourceNode, x: Port, *, min: float, max: float) -> Port:
    return b.clamp(x, min, max)


@extractor("caffe", "Threshold")
def step(b: Importer, node: SourceNode, x: Port, *, threshold: float = 0) -> Port:
    return b.convert(b.elementwise(ops.Greater(), x, threshold), x.dtype)


@extractor("caffe", "Dropout")
def dropout(b: Importer, node: SourceNode, x: Port, *, dropout_ratio: float = 0.5, scale_train: bool = True) -> Port:
    """Faster R-CNN's fork can scale at test time instead."""
    return x if scale_train else x * (1 - dropout_ratio)


def _affine(x: Port, scale: float, shift: float = 0) -> Port:
    x = x if scale == 1 else x * scale
    return x + shift if shift else x


def _log_of_base(base: float) -> float:
    if base != -1 and not (base > 0 and base != 1):
        raise ModelError(f"the base is {base}")
    return 1 if base == -1 else math.log(base)


@extractor("caffe", "Power")
def raised(b: Importer, node: SourceNode, x: Port, *, power: float = 1, scale: float = 1, shift: float = 0) -> Port:
    x = _affine(x, scale, shift)
    return x if power == 1 else b.power(x, power)


@extractor("caffe", "Exp")
def exp(b: Importer, node: SourceNode, x: Port, *, base: float = -1, scale: float = 1, shift: float = 0) -> Port:
    return b.apply(ops.Exp(), _affine(x, scale * _log_of_base(base), shift * _log_of_base(base)))


@extractor("caffe", "Log")
def log(b: Importer, node: SourceNode, x: Port, *, base: float = -1, scale: float = 1, shift: float = 0) -> Port:
    return _affine(b.apply(ops.Log(), _affine(x, scale, shift)), 1 / _log_of_base(base))


@extractor("caffe", "Eltwise", ignore=["stable_prod_grad"])
def eltwise(
    b: Importer,
    node: SourceNode,
    first: Port,
    *others: Port,
    operation: Literal["PROD", "SUM", "MAX"] = "SUM",
    coeff: Floats = (),
) -> Port:
    terms = [first, *others]
    if not all(first.type.may_equal(term.type) for term in others):
        raise ModelError(f"its bottoms differ in shape: {', '.join(str(term.type) for term in terms)}")
    if coeff and (len(coeff) != len(terms) or operation == "PROD"):
        raise ModelError(f"{len(coeff)} coefficient(s) do not fit the {operation} of {len(terms)} bottoms")
    if coeff and operation == "SUM":
        terms = list(map(_affine, terms, coeff))
    return functools.reduce({"PROD": b.multiply, "SUM": b.add, "MAX": b.maximum}[operation], terms)


def _covered(x: Port, axis: int, count: int) -> Shape:
    """The sizes of `count` axes from `axis` on; -1 takes all the rest."""
    start = normalize_axis(axis, x.rank) if count else 0
    if not -1 <= count <= x.rank - start:
        raise ModelError(f"{count} axes from axis {axis} on do not fit {x.type}")
    return x.shape[start:] if count == -1 else x.shape[start : start + count]


def _aligned(b: Importer, operand: Port, x: Port, axis: int) -> Port:
    if not all(map(may_equal, operand.shape, _covered(x, axis, operand.rank))):
        raise ModelError(f"{operand.type} does not fit {x.type} from axis {axis} on")
    return b.unsqueeze(operand, range(operand.rank, x.rank - normalize_axis(axis, x.rank))) if operand.rank else operand


@extractor("caffe", "Scale", "Bias")
def scale_or_bias(
    b: Importer,
    node: SourceNode,
    x: Port,
    operand: Port | None = None,
    stored_bias: Port | None = None,
    *,
    bottoms: int,
    axis: int = 1,
    num_axes: int = 1,
    bias_term: bool = False,
    filler: Message | None = None,
    bias_filler: Message | None = None,
) -> Port:
    """The operand is a second bottom or a blob."""
    if bottoms == 1 or operand is None:
        operand = learned(b, operand, _covered(x, axis, num_axes), filler)
    bias = optional_bias(b, stored_bias, bias_term, operand.shape, bias_filler)
    y = (b.multiply if node.op == "Scale" else b.add)(x, _aligned(b, operand, x, axis))
    return y if bias is None else y + _aligned(b, bias, x, axis)
