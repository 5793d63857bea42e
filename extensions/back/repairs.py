"""Makes the changes that --repair has found against a runtime's faults."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from mo.plugin import (
    Array,
    BackReplacementPattern,
    Builder,
    IrWriter,
    Layer,
    Node,
    OnnxWriter,
    Op,
    Port,
    TensorType,
    Value,
    Weights,
    emitter,
)

from . import spellings


class Fence(Op):
    """Its operand, copied by a layer that the runtime's rewrites and fusions do not see through."""

    foldable = False

    def infer(self, x: TensorType) -> TensorType:
        return x

    def evaluate(self, x: Array) -> Array:
        return x


@emitter("ir", Fence)
def roll_by_zero(w: IrWriter, op: Fence, x: Port) -> Layer:
    zero = np.zeros(1, np.int64)
    if x.type.dims != ():
        return Layer("Roll", 7, [Weights(x), zero, zero])
    vector = x.type.with_shape([1])
    rolled = Layer("Roll", 7, [Layer("Unsqueeze", 1, [x, zero], [vector]), zero, zero], [vector])
    return Layer("Squeeze", 1, [rolled, zero])


@emitter("onnx", Fence)
def join_with_nothing(w: OnnxWriter, op: Fence, x: Port) -> Value:
    if x.type.dims != ():
        return w.op("Concat", x, axis=0)
    vector = w.op("Concat", w.op("Reshape", x, np.ones(1, np.int64)), axis=0)
    return w.op("Reshape", vector, np.ones(0, np.int64))


def fenced(b: Builder, x: Port) -> Port:
    return x if isinstance(x.op, Fence) else b.apply(Fence(), x)


class SpellingOut(BackReplacementPattern, ABC):
    """Spells out the ops that --repairs names, each once."""

    stage = ("lower", "legalize")

    def run(self, b: Builder) -> None:
        wanted, done = frozenset(self.context.options.repairs.spelled_out), self.context.spelled_out
        for node in (
            [node for node in b.graph.ordered() if (node.name, node.op.kind) in wanted - done] if wanted else ()
        ):
            b.scope, uses = node.name, [list(port.uses) for port in node.outputs]
            if node.inputs and node.outputs and (results := self.spelled_out(b, node)):
                for old, new, moving in zip(
                    node.outputs, [results] if isinstance(results, Port) else results, uses, strict=True
                ):
                    b.graph.replace(old, new, moving)
                done.add((node.name, node.op.kind))

    @abstractmethod
    def spelled_out(self, b: Builder, node: Node) -> Port | Sequence[Port] | None: ...


class SpellOutForRepair(SpellingOut):
    """For --repairs: an op that the runtime miscomputes -> simpler ops."""

    def spelled_out(self, b: Builder, node: Node) -> Port | None:
        return spellings.spelled_out(b, node)


class FenceForRepair(BackReplacementPattern):
    """For --repairs: puts a fence on each edge that is named."""

    stage = "repair"

    def run(self, b: Builder) -> None:
        wanted = frozenset(self.context.options.repairs.fences)
        for node in b.graph.ordered() if wanted else ():
            b.scope = f"{node.name}/fence"
            for position, port in enumerate(node.inputs):
                if (node.name, node.op.kind, position) in wanted and port.constant is None:
                    b.graph.set_input(node, position, fenced(b, port))
