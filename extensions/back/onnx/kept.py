"""Nodes that go from ONNX to ONNX as they stand."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mo.plugin import Array, Graph, OnnxWriter, Op, Port, TensorType, Value, emitter, evaluate_graph


class Kept(Op):
    """A node of the source. Its operands are those of the node's inputs that are `present`."""

    op: str
    version: int
    settings: tuple[tuple[str, Any], ...]
    present: tuple[bool, ...]
    # Which of the node's outputs are there, and their types.
    types: tuple[TensorType | None, ...]
    # What it computes, from the operands at these positions; None for an op that mo does not know.
    formula: Graph | None = None
    positions: tuple[int, ...] = ()

    foldable = False

    @property
    def is_evaluable(self) -> bool:
        inner = self.formula.walk() if self.formula is not None else ()
        return self.formula is not None and all(x.op.is_evaluable for x in inner if x.inputs and x.outputs)

    def infer(self, *inputs: TensorType) -> Sequence[TensorType]:
        return [type for type in self.types if type]

    def evaluate(self, *inputs: Array) -> Sequence[Array]:
        assert self.formula is not None
        return evaluate_graph(self.formula, [inputs[at] for at in self.positions])


@emitter("onnx", Kept)
def as_it_stands(w: OnnxWriter, op: Kept, *inputs: Port) -> list[Value]:
    domain, _, kind = op.op.rpartition(".")
    if domain:
        w.import_domain(domain, op.version)
    given = iter(inputs)
    operands = [next(given) if is_there else None for is_there in op.present]
    return w.op_as_given(domain, kind, operands, [type is not None for type in op.types], dict(op.settings))
