"""What a placeholder's empty shape means. In old graphs it stands for any shape, and not for a scalar."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mo.front.source import SourceNode
from mo.front.tf.attributes import ShapeValue
from mo.front.tf.functions import ancestors
from mo.front.tf.variables import origin

_LAST_AMBIGUOUS_VERSION = 21
# The rank that these ops demand of their first input.
_RANKS = {"MatMul": 2, "Conv2D": 4, "DepthwiseConv2dNative": 4, "MaxPool": 4, "AvgPool": 4, "Conv3D": 5}
# Common ops whose conversion does not depend on the rank of their inputs.
_ANY_RANK = frozenset(
    """Abs Add AddN AddV2 Cast Div Elu Equal Exp Floor Greater GreaterEqual Identity LeakyRelu Less LessEqual Log
    Maximum Minimum Mul Neg NoOp Placeholder Pow RealDiv Relu Relu6 Rsqrt Sigmoid Sqrt Square Sub Tanh""".split()
)


def doubtful_ranks(nodes: Sequence[SourceNode], producer_version: int) -> dict[str, int | None]:
    """The rank, or None for an unknown one, of each placeholder tensor whose empty shape is in doubt."""
    if producer_version > _LAST_AMBIGUOUS_VERSION:
        return {}
    placeholders = [node for node in nodes if node.op == "Placeholder"]
    empty = [node for node in placeholders if node.attributes.get("shape") == ShapeValue(())]
    if not empty:
        return {}
    by_name = {node.name: node for node in nodes}
    demanded = {origin(by_name, node.inputs[0]): _RANKS[node.op] for node in nodes if node.op in _RANKS and node.inputs}
    rank_matters = ancestors(by_name, (node.name for node in nodes if node.op not in _ANY_RANK))
    # Freezing drops the version of newer graphs too, whose rates and switches beside the data are true scalars.
    may_be_new, has_other_data = producer_version == 0, len(empty) < len(placeholders)
    ranks: dict[str, int | None] = {}
    for node in empty:
        tensor = node.outputs[0]
        if tensor in demanded:
            ranks[tensor] = demanded[tensor]
        elif not may_be_new:
            ranks[tensor] = None
        elif not _is_switch(node):
            ranks[tensor] = 0 if has_other_data or node.name not in rank_matters else None
    return ranks


def _is_switch(placeholder: SourceNode) -> bool:
    dtype = placeholder.attributes.get("dtype")
    return isinstance(dtype, np.dtype) and dtype.kind == "b"
