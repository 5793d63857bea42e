"""Losses, which some models return beside their predictions."""

from __future__ import annotations

from typing import Literal, TypeAlias

from mo import ops
from mo.builder import Builder
from mo.front.common import formulas
from mo.front.common.reshaping import element_count
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import compared
from mo.graph.graph import Port

# None, the mean or the sum.
_Reduction: TypeAlias = Literal[0, 1, 2]


def _reduced(b: Builder, losses: Port, reduction: _Reduction) -> Port:
    return b.reduce(ops.ReduceMean if reduction == 1 else ops.ReduceSum, losses) if reduction else losses


@aten("mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss")
def distance(
    b: Builder, call: Call, *, x: Port, target: Port, reduction: _Reduction = 1, beta: float = 1, delta: float = 1
) -> Port:
    gap = b.apply(ops.Abs(), b.convert(x, call.dtype) - b.convert(target, call.dtype))
    if call.op == "mse_loss":
        return _reduced(b, gap * gap, reduction)
    if call.op == "l1_loss" or beta == 0:
        return _reduced(b, gap, reduction)
    knee = delta if call.op == "huber_loss" else beta
    huber = b.select(compared(b, ops.Less, gap, knee), gap * gap * 0.5, (gap - knee / 2) * knee)
    return _reduced(b, huber if call.op == "huber_loss" else huber / beta, reduction)


@aten("binary_cross_entropy_with_logits")
def binary_cross_entropy(
    b: Builder,
    call: Call,
    *,
    x: Port,
    target: Port,
    weight: Port | None = None,
    pos_weight: Port | None = None,
    reduction: _Reduction = 1,
) -> Port:
    target, surprise = b.convert(target, x.dtype), b.apply(ops.SoftPlus(), -x)
    if pos_weight is not None:
        surprise = surprise * ((pos_weight - 1) * target + 1)
    losses = (1 - target) * x + surprise
    return _reduced(b, losses if weight is None else losses * weight, reduction)


@aten("binary_cross_entropy")
def binary_cross_entropy_of_chances(
    b: Builder, call: Call, *, x: Port, target: Port, weight: Port | None = None, reduction: _Reduction = 1
) -> Port:
    """PyTorch keeps each logarithm above -100."""
    hit, miss = (b.maximum(log, -100) for log in (b.apply(ops.Log(), x), formulas.log1p(b, -x)))
    losses = (target - 1) * miss - target * hit
    return _reduced(b, losses if weight is None else losses * weight, reduction)


@aten("kl_div")
def divergence(
    b: Builder, call: Call, *, x: Port, target: Port, reduction: _Reduction = 1, log_target: bool = False
) -> Port:
    if log_target:
        return _reduced(b, b.apply(ops.Exp(), target) * (target - x), reduction)
    own = b.select(compared(b, ops.Equal, target, 0), 0, target * b.apply(ops.Log(), target))
    return _reduced(b, own - target * x, reduction)


@aten("nll_loss", "cross_entropy_loss")
def class_loss(
    b: Builder,
    call: Call,
    *,
    x: Port,
    target: Port,
    weight: Port | None = None,
    reduction: _Reduction = 1,
    ignore_index: int = -100,
    label_smoothing: float = 0,
) -> Port:
    """The target holds class numbers, or a probability for each class."""
    axis = min(1, x.rank - 1)
    if call.op == "cross_entropy_loss":
        x = b.apply(ops.LogSoftmax(axis=axis), x)
    costs = -x if weight is None else -x * b.along_axis(weight, axis, x.rank)
    if target.type.is_float:
        share = label_smoothing / b.convert(element_count(b, x, [axis]), x.dtype)
        return _reduced(b, b.reduce(ops.ReduceSum, costs * (target * (1 - label_smoothing) + share), [axis]), reduction)
    counts = compared(b, ops.NotEqual, target, ignore_index)
    classes = b.select(counts, target, 0)
    losses = b.squeeze(b.apply(ops.GatherElements(axis=axis), costs, b.unsqueeze(classes, [axis])), [axis])
    if label_smoothing:
        losses = losses * (1 - label_smoothing) + b.reduce(ops.ReduceMean, costs, [axis]) * label_smoothing
    losses = b.select(counts, losses, 0)
    if reduction != 1:
        return _reduced(b, losses, reduction)
    weights = formulas.zeros_like(b, losses, 1) if weight is None else b.gather(weight, classes)
    return b.reduce(ops.ReduceSum, losses) / b.reduce(ops.ReduceSum, b.select(counts, weights, 0))
