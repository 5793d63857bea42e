"""One of the two graphs, as the page gets it: a flat list of boxes, with weights folded into their readers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from mo.report.blocks import find_blocks
from mo.report.nets.model import Net, Step, Value

# These give no constant, even of constant operands.
_VARYING = re.compile(r"random|multinomial|bernoulli|state|readvalue|assign", re.IGNORECASE)
# Each reader lists what is folded into it, so longer computations are drawn.
_MOST_FOLDED = 128


class _Folded(NamedTuple):
    """A tensor that is computed from constants alone."""

    weights: list[Value]
    steps: list[Step]


class Side:
    def __init__(self, net: Net) -> None:
        self._nets = {inner: at for at, inner in enumerate(net.walk())}
        self._all = [step for inner in self._nets for step in inner.steps]
        self._folded: dict[Value, _Folded] = {}
        read = {value for step in self._all for value in step.inputs}
        self.steps = [step for step in self._all if not self._fold(step, read)]
        self._positions = {step: at for at, step in enumerate(self.steps)}
        self._makers = {value: at for at, step in enumerate(self.steps) for value in step.outputs}
        # The box that shows each node. That of a folded node is its first reader.
        self.box_of: dict[Hashable, int] = {node: at for at, step in enumerate(self.steps) for node in step.nodes}
        for at, step in enumerate(self.steps):
            for node in self.folded_nodes(step):
                self.box_of.setdefault(node, at)

    def _fold(self, step: Step, read: set[Value]) -> bool:
        if not step.inputs or step.bodies or _VARYING.search(step.op) or read.isdisjoint(step.outputs):
            return False
        if not all(value.stored or value in self._folded for value in step.inputs):
            return False
        parts = [self._folded.get(value) or _Folded([value], []) for value in step.inputs]
        weights = list(dict.fromkeys(value for part in parts for value in part.weights))
        steps = list(dict.fromkeys(inner for part in parts for inner in part.steps))
        if len(weights) + len(steps) > _MOST_FOLDED:
            return False
        self._folded |= dict.fromkeys(step.outputs, _Folded(weights, [*steps, step]))
        return True

    def folded_nodes(self, step: Step) -> list[Hashable]:
        folded = [self._folded[value] for value in step.inputs if value in self._folded]
        return [node for part in folded for inner in part.steps for node in inner.nodes]

    def as_json(self) -> dict[str, Any]:
        boxes = [self._box(step) for step in self.steps]
        counts = Counter(step.op for step in self._all if step.role == "op")
        weights = {value.stored.key: value for step in self._all for value in step.inputs if value.stored}
        stored = [(value.dtype, value.stored) for value in weights.values() if value.stored]
        by_type: Counter[str] = Counter()
        for dtype, item in stored:
            by_type[dtype] += item.bytes
        return {
            "boxes": boxes,
            "blocks": self._blocks(boxes),
            "counts": counts.most_common(),
            "weightTypes": by_type.most_common(),
            "totals": {
                "ops": counts.total(),
                "parameters": sum(item.elements for _, item in stored),
                "weights": by_type.total(),
            },
        }

    def _box(self, step: Step) -> dict[str, Any]:
        return {
            "op": step.op,
            "name": step.name,
            "role": step.role,
            "attributes": list(step.attributes.items()),
            "inputs": [self._operand(value) for value in step.inputs],
            "outputs": [_tensor(value) for value in step.outputs],
            "bodies": [(label, self._nets[body]) for label, body in step.bodies],
        }

    def _operand(self, value: Value) -> dict[str, Any]:
        if value in self._makers:
            return _tensor(value) | {"from": self._makers[value]}
        if folded := self._folded.get(value):
            steps = [(step.op, step.name) for step in folded.steps]
            return _tensor(value) | {"weights": list(map(_tensor, folded.weights)), "through": steps}
        return _tensor(value)

    def _blocks(self, boxes: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Also tells each box its graph, of which 0 is the main one, and its innermost block."""
        blocks: list[dict[str, Any]] = []
        for net, number in self._nets.items():
            own = [self._positions[step] for step in net.steps if step in self._positions]
            for at in own:
                boxes[at] |= {"graph": number, "block": None}
            names = {at: self.steps[at].name for at in own if self.steps[at].role == "op"}
            for scope, members in find_blocks(names, {at: self._reads(self.steps[at]) for at in own}):
                blocks.append({"scope": scope, "parent": boxes[members[0]]["block"], "size": len(members)})
                for at in members:
                    boxes[at]["block"] = len(blocks) - 1
            for at in own:
                boxes[at]["reads"] = [x for x in self._reads(self.steps[at]) if own[0] <= x < at]
        return blocks

    def _reads(self, step: Step) -> list[int]:
        """The boxes that it reads, and those that its bodies do."""
        inner: Iterable[Step] = (x for _, body in step.bodies for net in body.walk() for x in net.steps)
        values = [value for reader in (step, *inner) for value in reader.inputs]
        return list(dict.fromkeys(self._makers[value] for value in values if value in self._makers))


def _tensor(value: Value) -> dict[str, Any]:
    described: dict[str, Any] = {"name": value.name, "dtype": value.dtype, "shape": value.shape}
    if value.aliases:
        described["aliases"] = value.aliases
    if value.note:
        described["note"] = value.note
    if value.stored:
        described["values"] = value.stored.text
    return described
