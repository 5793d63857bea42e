"""Formulas over core ops that the formats, the fork layers and plugins share. It is `mo.plugin.lowerings`."""

from mo.builder import boxes
from mo.front.common.formulas import (
    add_n,
    arg_max,
    atan2,
    channel_shuffle,
    expm1,
    group_norm,
    leaky_relu,
    log1p,
    log_sum_exp,
    selu,
    softsign,
    squeeze_all,
    unstack,
    zeros_like,
)
from mo.ops.detection import base_anchors

__all__ = [
    "add_n", "arg_max", "atan2", "base_anchors", "boxes", "channel_shuffle", "expm1", "group_norm", "leaky_relu",
    "log1p", "log_sum_exp", "selu", "softsign", "squeeze_all", "unstack", "zeros_like",
]  # fmt: skip
