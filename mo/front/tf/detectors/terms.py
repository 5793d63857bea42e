"""What each tensor of a source graph computes, as a term that is the same for every way to spell it.

Equal terms are one object. So a formula is recognized by building it, and asking which tensors have that term.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from mo.front.source import CONSTANT, IDENTITIES, IDENTITY, SourceGraph, SourceNode
from mo.front.tf.detectors.names import SIZE_CHOICE
from mo.front.tf.frames import BRANCH
from mo.graph.tensors import ArrayTensor, Tensor
from mo.graph.types import F32, I32

# Vectors up to this length are tuples. Longer ones matter only if all their entries are equal.
_SHORT, _LONGEST = 8, 4096
_SYNONYMS = {"AddV2": "Add", "SelectV2": "Select"}
# Ops that are told apart by their inputs alone.
_PLAIN = frozenset(
    "Add Sub Mul RealDiv Minimum Maximum Greater GreaterEqual Less Select Where Range Reshape Slice Pad Gather "
    "ZerosLike".split()
)
_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask")


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    op: str
    args: tuple[Value, ...] = ()


# A small constant is a number, and a tuple stands for its entries stacked on a new first axis.
Value: TypeAlias = "Term | int | float | str | tuple[Value, ...]"


class Terms:
    def __init__(self, graph: SourceGraph) -> None:
        self.graph = graph
        self._known: dict[object, Term] = {}
        self._readers: dict[Value, list[Term]] = {}
        self._tensors: dict[Term, list[str]] = {}
        self._values: dict[str, Value] = {}
        for node in graph.ordered(output.tensor for output in graph.outputs):
            self._read(node, self._values)
            for tensor in node.outputs:
                if isinstance(value := self._values[tensor], Term):
                    self._tensors.setdefault(value, []).append(tensor)

    def __call__(self, op: str, *args: Value) -> Term:
        # Python takes 1 and 1.0 for equal.
        key = op, args, tuple(map(type, args))
        if key not in self._known:
            term = self._known[key] = Term(op, args)
            for arg in dict.fromkeys(args):
                if isinstance(arg, Term):
                    self._readers.setdefault(arg, []).append(term)
        return self._known[key]

    def of(self, tensor: str) -> Value:
        return self._values[tensor] if tensor in self._values else self("Tensor", tensor)

    def has(self, value: Value) -> bool:
        """Whether the graph computes it."""
        return value in self._tensors

    def find(self, op: str) -> list[Term]:
        return [term for term in self._tensors if term.op == op]

    def readers(self, value: Value, op: str) -> list[Term]:
        return [term for term in self._readers.get(value, ()) if term.op == op and self.has(term)]

    def tensor(self, value: Value) -> str:
        """The first tensor that has this term, or a new constant."""
        if isinstance(value, Term):
            return self._tensors[value][0]
        array = np.array(value, F32 if isinstance(value, float) else I32)
        return self.graph.add_constant(self.graph.unique_name("constant"), ArrayTensor(array))

    def replace(self, term: Term, source: str) -> None:
        """The tensors that have this term keep their names, and become copies of `source`."""
        for tensor in self._tensors.get(term, ()):
            node = self.graph.producer(tensor)
            assert node is not None
            self.graph.detach(tensor)
            self.graph.add(SourceNode(IDENTITY, [source], name=node.name, outputs=[tensor]))

    def item(self, x: Value, index: int) -> Value:
        match x:
            case tuple() if 0 <= index < len(x):
                return x[index]
            case Term("Shape", (tensor,)):
                return self("Size", tensor, index)
        return self("Item", x, index)

    def fill(self, shape: Value, value: Value) -> Value:
        match shape:
            case Term("Reshape", (length, (-1,))):
                return self.fill((length,), value)
            case (int(length),) if 0 <= length <= _SHORT:
                return (value,) * length
        return self("Fill", shape, value)

    def concat(self, axis: Value, parts: Sequence[Value]) -> Value:
        return parts[0] if len(parts) == 1 else self("Concat", axis, *parts)

    def minimum(self, left: Value, right: Value) -> Value:
        if isinstance(left, int) and isinstance(right, int):
            return min(left, right)
        return self("Minimum", left, right)

    def _read(self, node: SourceNode, values: dict[str, Value]) -> None:
        args = [values[name] if name in values else self("Tensor", name) for name in node.inputs]
        is_branch = node.op in (BRANCH, SIZE_CHOICE) and not any(body.inputs for body in node.bodies)
        results = self._branch(node, args, values) if is_branch else self._results(node, args)
        for position, tensor in enumerate(node.outputs):
            values[tensor] = results[position] if position < len(results) else self("Tensor", tensor)

    def _branch(self, node: SourceNode, args: list[Value], values: dict[str, Value]) -> Sequence[Value]:
        """Cond(predicate, value if false, value if true)."""
        sides = []
        for body in node.bodies:
            inner = {name: values[name] for name in node.captures if name in values}
            for step in body.ordered(output.tensor for output in body.outputs):
                self._read(step, inner)
            sides.append([inner.get(output.tensor, self("Tensor", output.tensor)) for output in body.outputs])
        return [self("Cond", *args, *choices) for choices in zip(*sides, strict=True)]

    def _results(self, node: SourceNode, args: list[Value]) -> Sequence[Value]:
        """Nothing for a node that no formula has. Its tensors are then equal only to themselves."""
        op, get = _SYNONYMS.get(node.op, node.op), node.attributes.get
        outputs = range(len(node.outputs))
        match op, args:
            case _, [x] if op in IDENTITIES:
                return [x]
            case _, [] if op in ("Const", CONSTANT):
                return self._constant(get("value"))
            case "Minimum", [left, right]:
                return [self.minimum(left, right)]
            case _ if op in _PLAIN:
                return [self(op, *args)]
            case "GatherV2", [x, indices, 0] if not get("batch_dims"):
                return [self("Gather", x, indices)]
            case "Fill", [shape, value]:
                return [self.fill(shape, value)]
            case "ConcatV2", [*parts, axis] if parts:
                return [self.concat(axis, parts)]
            case "Pack", _:
                return [self("Pack", str(get("axis")), *args) if get("axis") else tuple(args)]
            case "ExpandDims", [x, 0]:
                return [(x,)]
            case "Shape", [x] if get("out_type", I32) == I32:
                return [self("Shape", x)]
            case "StridedSlice", [x, (int(at),), _, (1,)] if get("shrink_axis_mask") == 1 and not any(map(get, _MASKS)):
                return [self.item(x, at)]
            case "Unpack", [x] if not get("axis"):
                return [self.item(x, at) for at in outputs]
            case "Unpack", [x] if get("axis") == 1:
                return [self("Column", x, at, len(outputs)) for at in outputs]
            case "Split", [1, x] if len(outputs) == 4:
                return [self("Quarter", x, at) for at in outputs]
            case "Squeeze", [x] if get("squeeze_dims") == (1,):
                return [self("Squeeze", x)]
            case "Cast", [x]:
                return [self("Cast", x, str(get("DstT")))]
            case "Sum", [x, (0,)] if not get("keep_dims"):
                return [self("Sum", x)]
            case "TopKV2", [x, count] if get("sorted", True):
                return [self("Best", x, count), self("Order", x, count)]
            case _, [_, _, _, *_] if op.startswith("NonMaxSuppression") and get("T", F32) == F32:
                return self._suppression(node, args)
        return []

    def _constant(self, value: object) -> Sequence[Value]:
        if not isinstance(value, Tensor) or value.dtype not in (F32, I32) or len(value.shape) > 1:
            return []
        if value.size > _LONGEST:
            return []
        numbers: Any = value.numpy().tolist()
        if value.size <= _SHORT:
            return [tuple(numbers) if value.shape else numbers]
        return [self.fill((value.size,), numbers[0])] if len(set(numbers)) == 1 else []

    def _suppression(self, node: SourceNode, args: list[Value]) -> Sequence[Value]:
        """Chosen(boxes, scores, limit, overlap, floor, sigma, is padded), and its scores and its count."""
        if node.op == "NonMaxSuppressionWithOverlaps" or len(args) > 6:
            return []
        defaults = [float(node.attributes.get("iou_threshold", 0.5)), -np.inf, 0.0]
        is_padded = bool(node.attributes.get("pad_to_max_output_size"))
        chosen = self("Chosen", *args, *defaults[len(args) - 3 :], is_padded)
        scores = [self("ChosenScores", chosen)] if node.op.endswith("V5") else []
        return [chosen, *scores, self("ChosenCount", chosen)]
