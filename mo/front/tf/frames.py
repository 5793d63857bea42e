"""Rebuilds loops and conditionals from TensorFlow 1's Enter, Switch, Merge and Exit nodes.

A tensor's guard is the set of conditions under which it is computed. It tells which branch a node belongs to.
"""

from __future__ import annotations

import graphlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from mo.errors import ModelError
from mo.front.importer import MAX_DEPTH
from mo.front.source import CONSTANT, IDENTITY, Endpoint, SourceGraph, SourceNode
from mo.front.tf.outputs import node_name
from mo.graph.tensors import ArrayTensor

# Its one input picks a body by number, False being 0. The bodies read the tensors around it by name.
BRANCH = "tf.Branch"
FLOW_OPS = frozenset("Enter Exit Merge NextIteration Switch _SwitchN".split())
# (a predicate, the output of its Switch that is taken), or (a loop's name, -1).
Guard: TypeAlias = frozenset[tuple[str, int]]


def _kind(node: SourceNode | None) -> str:
    if node is None:
        return ""
    return "Switch" if node.op == "_SwitchN" else node.op.removeprefix("Ref")


def has_flow(nodes: Iterable[SourceNode]) -> bool:
    return any(node.op.removeprefix("Ref") in FLOW_OPS for node in nodes)


class Frames:
    def __init__(self, nodes: Sequence[SourceNode]) -> None:
        self._nodes = {node.name: node for node in nodes}
        self._guards: dict[str, Guard] = {}
        self._frames: dict[str, list[SourceNode]] = {}
        self._replacements: dict[SourceNode, SourceNode] = {}
        self._depth = 0
        for node in nodes:
            needed = {"Switch": 2, "Merge": 1, "Enter": 1, "Exit": 1, "NextIteration": 1, "LoopCond": 1}.get(
                _kind(node), 0
            )
            if len(node.inputs) < needed or (needed and not node.outputs):
                raise ModelError(f"{node.op} lacks an input", node.name)
        for node in self._in_order():
            self._guards[node.name] = guard = self._guard_of_node(node)
            if len(guard) > MAX_DEPTH:
                raise ModelError(f"control flow is nested more than {MAX_DEPTH} deep", node.name)
            if frame := self._frame(node):
                self._frames.setdefault(frame, []).append(node)
        self._groups = self._grouped_merges()

    def is_nested(self, node: SourceNode) -> bool:
        """Whether the node is inside a loop or a branch."""
        return bool(self._guards[node.name]) or _kind(node) == "Switch"

    def structured(self) -> list[SourceNode]:
        """The same nodes, with a While for the Exits of each loop and a Branch for the Merges of each conditional."""
        return list(dict.fromkeys(map(self._replacement, self._nodes.values())))

    def _source(self, tensor: str) -> SourceNode | None:
        return self._nodes.get(node_name(tensor))

    def _in_order(self) -> list[SourceNode]:
        earlier = {
            name: [
                other
                for other in (*map(node_name, node.inputs), *node.controls)
                if other in self._nodes and _kind(self._nodes[other]) != "NextIteration"
            ]
            for name, node in self._nodes.items()
        }
        try:
            return [self._nodes[name] for name in graphlib.TopologicalSorter(earlier).static_order()]
        except graphlib.CycleError as error:
            raise ModelError(f"the graph has a cycle through {', '.join(error.args[1][:8])}") from None

    def _frame(self, node: SourceNode | None) -> str:
        """The loop whose Enter, Merge, Switch or Exit this is."""
        for kind in ("Exit", "Switch"):
            if node and _kind(node) == kind:
                if kind == "Switch" and _kind(self._source(self._predicate(node))) != "LoopCond":
                    return ""
                node = self._source(self._origin(node.inputs[0], ()))
        if node and _kind(node) == "Merge" and self._loop_input(node, "NextIteration"):
            node = self._loop_input(node, "Enter")
        return f"frame {node.attributes.get('frame_name')}" if node and _kind(node) == "Enter" else ""

    def _loop_input(self, merge: SourceNode, kind: str) -> SourceNode | None:
        return next((node for node in map(self._source, merge.inputs) if _kind(node) == kind), None)

    def _origin(self, tensor: str, through: Sequence[str]) -> str:
        for _ in self._nodes:
            node = self._source(tensor)
            if node is None or not node.inputs or _kind(node) not in ("Identity", *through):
                break
            if _kind(node) == "Switch" and _kind(self._source(node.inputs[1])) == "LoopCond":
                break
            tensor = node.inputs[0]
        return tensor

    def _predicate(self, switch: SourceNode) -> str:
        return self._origin(switch.inputs[1], ["Switch"])

    def _condition(self, tensor: str) -> Guard:
        """What the Switch that gives this tensor adds to the guard."""
        node = self._source(tensor)
        if node is None or _kind(node) != "Switch" or self._frame(node):
            return frozenset()
        return frozenset([(self._predicate(node), int(tensor.rpartition(":")[2]))])

    def _guard(self, tensor: str) -> Guard:
        return self._guards.get(node_name(tensor), frozenset()) | self._condition(tensor)

    def _possible(self, merge: SourceNode) -> list[str]:
        """The inputs that are not behind both sides of one predicate."""
        inputs = [tensor for tensor in merge.inputs if _kind(self._source(tensor)) != "NextIteration"]
        return [tensor for tensor in inputs if len(dict(guard := self._guard(tensor))) == len(guard)] or inputs[:1]

    def _guard_of_node(self, node: SourceNode) -> Guard:
        kind, nothing = _kind(node), frozenset[tuple[str, int]]()
        if kind == "Merge":
            return frozenset.intersection(*[self._guard(tensor) for tensor in self._possible(node)] or [nothing])
        guard = nothing.union(*map(self._guard, node.inputs), *(self._guards.get(n, nothing) for n in node.controls))
        if kind in ("Enter", "Exit"):
            frame = {(self._frame(node), -1)}
            return guard | frame if kind == "Enter" else guard - frame
        return guard

    def _sides(self, merge: SourceNode) -> tuple[str, list[str]] | None:
        """The predicate that picks among the inputs of a Merge, and the input for each of its values."""
        inputs = self._possible(merge)
        guards = [dict(self._guard(tensor)) for tensor in inputs]
        for predicate in sorted(guards[0]) if len(inputs) > 1 else ():
            by_side = {guard.get(predicate, -1): tensor for guard, tensor in zip(guards, inputs, strict=True)}
            if sorted(by_side) == list(range(len(inputs))):
                return predicate, [by_side[side] for side in range(len(inputs))]
        return None

    def _grouped_merges(self) -> dict[SourceNode, list[SourceNode]]:
        """Merges whose branches share work become one node."""
        groups: dict[SourceNode, list[SourceNode]] = {}
        owners: dict[tuple[str, Guard, str], SourceNode] = {}
        for merge in self._nodes.values():
            if _kind(merge) != "Merge" or self._frame(merge) or not (sides := self._sides(merge)):
                continue
            groups[merge], pending, outer = [merge], list(sides[1]), self._guards[merge.name]
            while pending:
                node = self._source(pending.pop())
                if node is None or not node.inputs or sides[0] not in dict(self._guards[node.name]):
                    continue
                key = sides[0], outer, node.name
                if key not in owners:
                    owners[key] = merge
                    pending += node.inputs
                elif (theirs := groups[owners[key]]) is not groups[merge]:
                    theirs += groups[merge]
                    groups |= dict.fromkeys(groups[merge], theirs)
        return groups

    def _replacement(self, node: SourceNode) -> SourceNode:
        if node not in self._replacements:
            if _kind(node) == "Exit" and (frame := self._frame(node)):
                self._add_loop(self._frames[frame])
            elif node in self._groups:
                self._add_branch(self._groups[node])
            elif _kind(node) == "Merge" and not self._frame(node) and len(live := self._possible(node)) == 1:
                self._replacements[node] = SourceNode(IDENTITY, live, name=node.name, outputs=node.outputs)
        return self._replacements.get(node, node)

    def _body(
        self, results: Sequence[str], is_inside: Callable[[str], bool], is_passed: Callable[[str], bool]
    ) -> tuple[SourceGraph, list[str]]:
        """The graph that computes `results`, and what it reads from outside. A Switch that `is_passed` is left out."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ModelError(f"control flow is nested more than {MAX_DEPTH} deep, or a loop feeds itself")
        graph, pending = SourceGraph(), list(results)
        outside: dict[str, None] = {}
        while pending:
            tensor = pending.pop()
            node = self._source(tensor)
            if graph.producer(tensor):
                continue
            if node is None or not is_inside(tensor):
                outside[tensor] = None
            elif _kind(node) == "Switch" and is_passed(tensor):
                pending += graph.add(SourceNode(IDENTITY, node.inputs[:1], name=node.name, outputs=[tensor])).inputs
            else:
                pending += graph.add(replace(self._replacement(node))).reads
        graph.outputs = [Endpoint(tensor, (tensor,)) for tensor in results]
        self._depth -= 1
        return graph, list(outside)

    def _add_branch(self, merges: Sequence[SourceNode]) -> None:
        sides = [found for merge in merges if (found := self._sides(merge))]
        predicate, outer = sides[0][0], self._guards[merges[0].name]
        if len({len(inputs) for _, inputs in sides}) > 1:
            raise ModelError("the Merges of one conditional differ in their number of inputs", merges[0].name)
        bodies = []
        captures: dict[str, None] = {}
        for side, results in enumerate(zip(*(inputs for _, inputs in sides), strict=True)):
            body, outside = self._branch_body(results, (predicate, side), outer)
            for merge, tensor in zip(merges, results, strict=True):
                for name in merge.outputs[1:]:
                    position = ArrayTensor(np.array(merge.inputs.index(tensor), np.int32))
                    body.add(SourceNode(CONSTANT, (), {"value": position}, merge.name, [name]))
                    body.add_output(name)
            bodies.append(body)
            captures |= dict.fromkeys(outside)
        outputs = [merge.outputs[0] for merge in merges] + [name for merge in merges for name in merge.outputs[1:]]
        branch = SourceNode(BRANCH, [predicate], {}, merges[0].name, outputs, bodies=bodies, captures=list(captures))
        self._replacements |= dict.fromkeys(merges, branch)

    def _branch_body(
        self, results: Sequence[str], taken: tuple[str, int], outer: Guard
    ) -> tuple[SourceGraph, list[str]]:
        return self._body(results, lambda x: taken in self._guard(x), lambda x: self._condition(x) <= outer | {taken})

    def _add_loop(self, members: Sequence[SourceNode]) -> None:
        by_kind = {kind: [node for node in members if _kind(node) == kind] for kind in FLOW_OPS}
        merges, exits, switches = by_kind["Merge"], by_kind["Exit"], by_kind["Switch"]
        starts = [node for merge in merges if (node := self._loop_input(merge, "Enter"))]
        steps = [node.inputs[0] for merge in merges if (node := self._loop_input(merge, "NextIteration"))]
        fixed = [node for node in by_kind["Enter"] if node not in starts]
        test = self._source(self._predicate(switches[0])) if switches else None
        if test is None or not merges:
            raise ModelError("its loop has no condition", exits[0].name)
        state = [node.outputs[0] for node in (*merges, *fixed)]
        given, bodies = set(state), []
        captures: dict[str, None] = {}
        for results in (test.inputs[:1], [*steps, *state[len(merges) :]]):
            body, outside = self._body(results, lambda x: x not in given, lambda x: self._source(x) in switches)
            body.inputs = [Endpoint(tensor, (tensor,)) for tensor in state]
            bodies.append(body)
            captures |= dict.fromkeys(tensor for tensor in outside if tensor not in given)
        name = f"{test.name.rpartition('/')[0] or test.name}/While"
        outputs = [f"{tensor}/final" for tensor in state]
        inputs = [node.inputs[0] for node in (*starts, *fixed)]
        loop = SourceNode("While", inputs, {}, name, outputs, bodies=bodies, captures=list(captures))
        for node in exits:
            switch = self._source(self._origin(node.inputs[0], ()))
            value = self._origin(switch.inputs[0], ()) if switch in switches else ""
            if value not in given:
                raise ModelError("it is not the end of a loop's variable", node.name)
            outputs[state.index(value)] = node.outputs[0]
        self._replacements |= dict.fromkeys(exits, loop)
