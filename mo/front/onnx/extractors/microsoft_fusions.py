"""The simpler fusions that ONNX Runtime's optimizers write."""

from __future__ import annotations

from typing import Literal, TypeAlias

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common import formulas
from mo.front.extractors import extractor
from mo.front.onnx.extractors import maths, normalization, windows
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32, I32, Floats

_Activation: TypeAlias = Literal[
    "", "Relu", "Tanh", "Sigmoid", "Softplus", "Softsign", "HardSwish", "LeakyRelu", "Elu", "ThresholdedRelu", "Clip",
    "HardSigmoid", "Selu", "ScaledTanh", "ParametricSoftplus",
]  # fmt: skip
_PLAIN = {"Relu": ops.Relu, "Tanh": ops.Tanh, "Sigmoid": ops.Sigmoid, "Softplus": ops.SoftPlus, "HardSwish": ops.HSwish}


def _activated(b: Builder, x: Port, name: _Activation, parameters: Floats) -> Port:
    match name, *parameters:
        case "", *_:
            return x
        case _ if name in _PLAIN:
            return b.apply(_PLAIN[name](), x)
        case "Softsign", *_:
            return formulas.softsign(b, x)
        case "LeakyRelu", float(alpha):
            return formulas.leaky_relu(b, x, alpha)
        case "Elu", float(alpha):
            return b.apply(ops.Elu(alpha=alpha), x)
        case "ThresholdedRelu", float(alpha):
            return b.select(b.elementwise(ops.Greater(), x, alpha), x, 0)
        case "Clip", float(low), float(high):
            return b.clamp(x, low, high)
        case "HardSigmoid", float(alpha), float(beta):
            return b.clamp(x * alpha + beta, 0, 1)
        case "Selu", float(alpha), float(gamma):
            return formulas.selu(b, x, alpha, gamma)
        case "ScaledTanh", float(alpha), float(beta):
            return b.apply(ops.Tanh(), x * beta) * alpha
        case "ParametricSoftplus", float(alpha), float(beta):
            return b.apply(ops.SoftPlus(), x * beta) * alpha
    raise ModelError(f"the activation {name} does not take the parameters {list(parameters)}")


@extractor("onnx", "com.microsoft.FusedConv")
def fused_convolution(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    bias: Port | None = None,
    residual: Port | None = None,
    *,
    activation: _Activation = "",
    activation_params: Floats = (),
    **_: object,
) -> Port:
    window = windows.convolution.bind_attributes(node, ("activation", "activation_params"))
    y = windows.convolution(b, node, x, weights, bias, **window)
    return _activated(b, y if residual is None else y + residual, activation, activation_params)


@extractor("onnx", "com.microsoft.FusedGemm")
def fused_gemm(
    b: Builder,
    node: SourceNode,
    left: Port,
    right: Port,
    bias: Port | None = None,
    *,
    activation: _Activation = "",
    activation_alpha: float | None = None,
    activation_beta: float | None = None,
    activation_gamma: float | None = None,
    **_: object,
) -> Port:
    own = ("activation", "activation_alpha", "activation_beta", "activation_gamma")
    y = maths.gemm(b, node, left, right, bias, **maths.gemm.bind_attributes(node, own))
    parameters = tuple(x for x in (activation_alpha, activation_beta, activation_gamma) if x is not None)
    return _activated(b, y, activation, parameters)


@extractor("onnx", "com.microsoft.FusedMatMul", "com.microsoft.TransposeMatMul")
def fused_matmul(
    b: Builder,
    node: SourceNode,
    left: Port,
    right: Port,
    *,
    alpha: float = 1.0,
    transA: bool = False,  # noqa: N803
    transB: bool = False,  # noqa: N803
    transBatchA: bool = False,  # noqa: N803
    transBatchB: bool = False,  # noqa: N803
) -> Port:
    left = b.move_axis(left, 0, -2) if transBatchA else left
    right = b.move_axis(right, 0, -2) if transBatchB else right
    product = b.matmul(left, right, transpose_a=transA and left.rank > 1, transpose_b=transB and right.rank > 1)
    return product if alpha == 1 else product * alpha


@extractor("onnx", "com.microsoft.BiasGelu", "com.microsoft.FastGelu")
def bias_gelu(b: Builder, node: SourceNode, x: Port, bias: Port | None = None) -> Port:
    return b.apply(ops.Gelu(approximate=node.op.endswith("FastGelu")), b.add_bias(x, bias, -1))


@extractor("onnx", "com.microsoft.QuickGelu")
def quick_gelu(b: Builder, node: SourceNode, x: Port, *, alpha: float = 1.702) -> Port:
    return b.apply(ops.Swish(beta=alpha), x)


@extractor("onnx", "com.microsoft.SkipLayerNormalization")
def skip_layer_normalization(
    b: Builder,
    node: SourceNode,
    x: Port,
    skip: Port,
    scale: Port,
    shift: Port | None = None,
    bias: Port | None = None,
    *,
    epsilon: float = 1e-12,
) -> list[Port | None]:
    total = b.add_bias(x + skip, bias, -1)
    result, *statistics = normalization.layer_normalization(b, node, total, scale, shift, epsilon=epsilon)
    return [result, *(statistics or [None, None]), total]


@extractor("onnx", "com.microsoft.SkipSimplifiedLayerNormalization")
def skip_rms_normalization(
    b: Builder, node: SourceNode, x: Port, skip: Port, scale: Port, bias: Port | None = None, *, epsilon: float = 1e-12
) -> list[Port | None]:
    total = b.add_bias(x + skip, bias, -1)
    result = normalization.rms_normalization(b, node, total, scale, epsilon=epsilon)
    if not any(node.outputs[1:3]):
        return [result, None, None, total]
    squares = b.reduce(ops.ReduceMean, b.power(b.convert(total, F32), 2), [-1], keep_dims=True)
    return [result, formulas.zeros_like(b, squares), 1 / b.sqrt(squares + epsilon), total]


@extractor("onnx", "com.microsoft.EmbedLayerNormalization", ignore=["mask_index_type"])
def embed_layer_normalization(
    b: Builder,
    node: SourceNode,
    ids: Port,
    segment_ids: Port | None,
    words: Port,
    places: Port,
    segments: Port | None,
    scale: Port,
    shift: Port | None = None,
    mask: Port | None = None,
    positions: Port | None = None,
    *,
    epsilon: float = 1e-12,
) -> list[Port]:
    """The second result counts each sample's tokens."""
    if ids.rank != 2 or (segments is None) != (segment_ids is None):
        raise ModelError("it needs a matrix of ids, and segment ids together with their table")
    total = b.gather(words, ids) + b.gather(places, positions or b.range(0, b.size_of(ids, 1)))
    if segments and segment_ids:
        total = total + b.gather(segments, segment_ids)
    if mask is None:
        lengths = b.fill(b.shape_of(ids, [0]), 0, I32)
    else:
        lengths = b.reduce(ops.ReduceSum, b.convert(b.elementwise(ops.Equal(), mask, 1), I32), [1])
    return [normalization.layer_normalization(b, node, total, scale, shift, epsilon=epsilon)[0], lengths, total]
