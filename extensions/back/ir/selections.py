"""Layers behind a selection that may come out empty, as when a detector finds nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mo.plugin import Builder, Node, Port, ops

from .catalogue import Workaround, downstream, fenced, never_empty

if TYPE_CHECKING:
    from mo.testing import RandomBuilder


class PadEmptySelections(Workaround):
    """OpenVINO skips a pooling of an empty batch, and a product along an empty axis with the ops fused into it, so that
    the last call's results remain. Behind NonZero or NonMaxSuppression, zeros keep those axes from being empty."""

    stage = "finish"

    def run(self, b: Builder) -> None:
        selections = b.graph.nodes_of(ops.NonZero, ops.NonMaxSuppression)
        behind = downstream([port for node in selections for port in node.outputs], lambda _: True)
        for node in [node for node in behind if isinstance(node.op, ops.Pool | ops.MatMul) and node.output.type.dims]:
            b.scope = node.name
            if result := self._pooled(b, node) if isinstance(node.op, ops.Pool) else self._multiplied(b, node):
                b.graph.replace(node.output, result)

    def _pooled(self, b: Builder, node: Node) -> Port | None:
        (x,) = node.inputs
        if isinstance(x.shape[0], int):
            return None
        return b.slice(b.apply(node.op, fenced(b, never_empty(b, x, 0, 0))), [0], [0], [-1])

    def _multiplied(self, b: Builder, node: Node) -> Port | None:
        op, (left, right) = node.op, node.inputs
        assert isinstance(op, ops.MatMul)
        axes = -2 if op.transpose_a else -1, -1 if op.transpose_b else -2
        if any(x.rank < 2 or isinstance(x.shape[axis], int) for x, axis in zip(node.inputs, axes, strict=True)):
            return None
        return b.apply(op, never_empty(b, left, left.rank + axes[0], 0), never_empty(b, right, right.rank + axes[1], 0))

    feed = (np.ones((3, 4)), [0, 0, 0])

    @staticmethod
    def example(b: RandomBuilder) -> list[Port]:
        x, is_kept = b.parameter("x", (3, 4)), b.parameter("is_kept", (3,))
        rows = b.gather(x, b.squeeze(b.apply(ops.NonZero(), is_kept), [0]))
        pooled = b.max_pool(b.reshape(rows, [-1, 1, 2, 2]), (2, 2))
        return [b.concat([pooled, b.random(1, 1, 1, 1)], 0), b.matmul(rows, rows, transpose_a=True) + b.random(4)]
