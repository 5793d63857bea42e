"""For --repair: the forms that mend OpenVINO's kernels, without the guards that tell where they are needed."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mo.plugin import Builder, Node, Port, ops

from ..repairs import SpellingOut
from . import control_flow, floats, integers, kernels
from .attention import Attention

_EXACT_INTEGERS = (
    integers.ExactIntegerDivision, integers.ExactIntegerReduction, integers.ExactIntegerProduct,
    integers.ExactIntegerPower,
)  # fmt: skip
_CORRECTIONS = (
    kernels.StopBackwardRange, kernels.StopBackwardSlice, kernels.CropGatherElements, kernels.ZeroEmptyBoxes,
    kernels.ResizeAxisThatKeepsItsSize, kernels.CropResizedByScale, kernels.SuppressAllByScore, floats.SoftPlusTail,
    floats.InfiniteDivisor, floats.InfiniteDoubles, control_flow.RunBranchInLoop, control_flow.ReadGrowingValues,
)  # fmt: skip


class SpellOutForOpenVino(SpellingOut):
    """For --repairs: an op that OpenVINO miscomputes -> a form that is known to suit its kernels."""

    run_before = ("SpellOutForRepair",)

    def spelled_out(self, b: Builder, node: Node) -> Port | Sequence[Port] | None:
        if node.output.type.is_integer:
            for exact in _EXACT_INTEGERS:
                if exact.takes(node):
                    return exact(self.context).in_signed_integers(b, node)
        for kind in _CORRECTIONS:
            if kind.takes(node) and (results := kind(self.context).corrected(b, node)):
                return results
        return _exact_floats(b, node) if node.inputs[0].type.is_float else None


def _exact_floats(b: Builder, node: Node) -> Port | None:
    op, (x, *others) = node.op, node.inputs
    match op:
        case ops.Divide():
            return floats.whole_quotient(b, x, *others)
        case ops.FloorDivide():
            return b.apply(ops.Floor(), floats.whole_quotient(b, x, *others))
        case ops.ReduceMax() | ops.ReduceMin():
            return floats.extreme_with_infinity(b, op, x)
        case ops.LogSoftmax():
            return floats.exact_log_softmax(b, x, op.axis)
        case ops.Convert() if op.dtype == np.float16:
            return floats.rounded_to_half(b, x)
        case Attention():
            keys, values, mask = others
            return b.matmul(b.softmax(b.matmul(x, keys, transpose_b=True) * op.scale + mask, -1), values)
    return None
