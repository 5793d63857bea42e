"""Turns a program, whose ops may write into tensors and their views, into a source graph without writes.

Tensors that share memory form a tree under their base. A write makes a new version of the base, and a view that is
read afterwards is taken again from that version. Where a view lies in its base is found by taking the same view of
a tensor of positions, so every kind of view is followed in one way.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mo.errors import ModelError, UnsupportedError
from mo.front.pytorch.aliasing import Sharing, shared_argument, without_write
from mo.front.pytorch.calls import STATED, Input, Stated
from mo.front.pytorch.metadata import Meta
from mo.front.pytorch.program import Node, Program, Reference, flattened
from mo.front.pytorch.synonyms import SYNONYMS
from mo.front.source import IDENTITY, SourceGraph, SourceNode
from mo.graph.tensors import ArrayTensor
from mo.graph.types import TensorType

POSITIONS, WRITE_BACK, UNKNOWN_VIEW = "mo.Positions", "mo.WriteBack", "mo.UnknownView"
_CHECKS = ("aten._assert", "aten.sym_constrain_range", "aten._print", "profiler.")
_MAX_REPEATED_VIEWS = 1_000_000


@dataclass(eq=False)
class _Memory:
    """`tensor` holds the base's values after `version` writes."""

    tensor: str
    version: int = 0


class _Step(NamedTuple):
    """How a view comes from its parent: as one result of a node."""

    parent: Variable
    node: SourceNode
    position: int
    sharing: Sharing


@dataclass(eq=False)
class Variable:
    """A value of the program. `tensor` holds its values as they were at `version` of its memory."""

    name: str
    tensor: str
    memory: _Memory
    version: int = 0
    step: _Step | None = None

    @classmethod
    def fresh(cls, tensor: str) -> Variable:
        return cls(tensor, tensor, _Memory(tensor))

    @property
    def is_written(self) -> bool:
        return self.memory.version > 0


class GraphReader:
    def __init__(self) -> None:
        self.graph = SourceGraph()
        self._made_up = 0

    def run(self, program: Program, inputs: Sequence[Variable | None], prefix: str = "") -> list[Variable | None]:
        """Adds the program's nodes, with `prefix` before the names of their results, and returns its outputs."""
        pairs = zip(program.inputs, inputs, strict=True)
        scope = {item.name: variable for item, variable in pairs if variable and isinstance(item, Reference)}
        for node in program.nodes:
            if node.op.startswith("higher_order.wrap_with_"):
                results = self._inline(node, scope, prefix)
            elif not node.op.startswith(_CHECKS):
                results = self._add(node, program.values, scope, prefix)
            else:
                continue
            scope |= {name: result for name, result in zip(node.outputs, results, strict=False) if name and result}
        return [self._variable(item, scope) for item in flattened(program.outputs)]

    def current(self, variable: Variable) -> str:
        """The tensor that holds the variable's values after all the writes so far."""
        stale, memory = [], variable.memory
        ancestor = variable
        while ancestor.version != memory.version and ancestor.step:
            stale.append((ancestor, ancestor.step))
            ancestor = ancestor.step.parent
        if ancestor.version != memory.version:
            self._update(ancestor, memory.tensor)
        for view, step in reversed(stale):
            self._update(view, self._repeat(step, step.parent.tensor))
        return variable.tensor

    def _update(self, variable: Variable, values: str) -> None:
        # The name tells a runner which tensor this is a later state of.
        variable.tensor = self._new_name(f"{variable.name}/updated")
        variable.version = variable.memory.version
        self.graph.add(SourceNode(IDENTITY, (values,), {}, variable.tensor, (variable.tensor,)))

    def _variable(self, item: Any, scope: Mapping[str, Variable]) -> Variable | None:
        if isinstance(item, bool | int | float):
            return Variable.fresh(self.graph.add_constant(self._new_name("constant"), ArrayTensor(np.array(item))))
        if isinstance(item, Reference) and item.name not in scope:
            raise ModelError(f"the tensor '{item.name}' is needed, but no earlier node gives it")
        return None if item is None or isinstance(item, str) else scope[item.name]

    def _new_name(self, stem: str) -> str:
        self._made_up += 1
        if self._made_up > _MAX_REPEATED_VIEWS:
            raise UnsupportedError(f"following the model's writes takes more than {_MAX_REPEATED_VIEWS} nodes")
        name = f"{stem}_{self._made_up}"
        self.graph.unnamed.add(name)
        return name

    def _inline(self, node: Node, scope: Mapping[str, Variable], prefix: str) -> list[Variable | None]:
        """The body of `torch.no_grad()` or `torch.autocast()` may write into the tensors around it."""
        arguments = list(node.arguments.values())
        at = next(at for at, argument in enumerate(arguments) if isinstance(argument, Program))
        if node.op != "higher_order.wrap_with_set_grad_enabled" and not _is_idle_autocast(node, arguments):
            raise UnsupportedError(f"{node.op} is not supported here; export the model without autocast", node.name)
        operands = [self._variable(item, scope) for item in flattened(tuple(arguments[at + 1 :]))]
        results = self.run(arguments[at], operands, f"{prefix}{node.name.rpartition('/')[2]}/")
        return [
            self._renamed(result, prefix + name) if result and name else None
            for name, result in zip(node.outputs, results, strict=False)
        ]

    def _renamed(self, variable: Variable, name: str) -> Variable:
        node = self.graph.add(SourceNode(IDENTITY, (self.current(variable),), {}, name, (name,)))
        return Variable(name, name, variable.memory, variable.version, _Step(variable, node, 0, Sharing.SAME))

    def _add(
        self, node: Node, values: Mapping[str, Meta], scope: Mapping[str, Variable], prefix: str
    ) -> list[Variable | None]:
        node, target = without_write(node)
        if not any(node.outputs) or (target is not None and not isinstance(target, Reference)):
            raise UnsupportedError(f"{node.op} may write into its arguments, which is not supported", node.name)
        added = self.graph.add(self._source_node(node, values, scope, prefix))
        if target is not None:
            return [self._write(scope[target.name], added)]
        results: list[Variable | None] = []
        for position, tensor in enumerate(added.outputs):
            if tensor and (shared := shared_argument(node, position, values)):
                parent = scope[shared[0]]
                step = _Step(parent, added, position, shared[1])
                results.append(Variable(tensor, tensor, parent.memory, parent.version, step))
            else:
                results.append(Variable.fresh(tensor) if tensor else None)
        return results

    def _source_node(
        self, node: Node, values: Mapping[str, Meta], scope: Mapping[str, Variable], prefix: str
    ) -> SourceNode:
        inputs: list[str] = []
        bodies: list[SourceGraph] = []

        def placed(argument: Any) -> Any:
            if isinstance(argument, Reference) and (variable := self._variable(argument, scope)):
                inputs.append(self.current(variable))
                return Input(len(inputs) - 1)
            if isinstance(argument, Program):
                bodies.append(_read_body(argument, node))
                return bodies[-1]
            return tuple(map(placed, argument)) if isinstance(argument, tuple) else argument

        operands: dict[str, Any] = {}
        attributes: dict[str, Any] = {}
        for name, argument in node.arguments.items():
            value = placed(argument)
            is_operand = {type(item) for item in flattened(value)} == {Input}
            (operands if is_operand else attributes)[name] = value
        x = node.arguments.get("x")
        results = tuple(values[name] if name else None for name in node.outputs)
        attributes[STATED] = Stated(operands, results, values[x.name] if isinstance(x, Reference) else None)
        outputs = [prefix + name if name else "" for name in node.outputs]
        return SourceNode(SYNONYMS.get(node.op, node.op), inputs, attributes, node.name, outputs, bodies=bodies)

    def _write(self, target: Variable, writer: SourceNode) -> Variable:
        """The variable for the result of `writer`, which is `target` from now on."""
        memory, values = target.memory, writer.outputs[0]
        steps, ancestor = [], target
        while ancestor.step:
            if ancestor.step.sharing != Sharing.SAME:
                steps.append(ancestor.step)
            ancestor = ancestor.step.parent
        if steps:
            positions = self._helper(POSITIONS, [memory.tensor], writer)
            for step in reversed(steps):
                positions = self._repeat(step, positions, of_positions=True)
            memory.tensor = self._helper(WRITE_BACK, [memory.tensor, positions, values], writer)
        else:
            memory.tensor = values
        memory.version += 1
        return Variable(values, values, memory, memory.version, target.step)

    def _helper(self, op: str, inputs: Sequence[str], origin: SourceNode) -> str:
        name = self._new_name(f"{origin.name}/{op.removeprefix('mo.').lower()}")
        self.graph.add(SourceNode(op, inputs, {}, name, (name,)))
        return name

    def _repeat(self, step: _Step, source: str, *, of_positions: bool = False) -> str:
        """The same view of another tensor."""
        node = step.node
        if step.sharing == Sharing.SAME:
            return source
        if step.sharing == Sharing.UNKNOWN:
            return self._helper(UNKNOWN_VIEW, [source], node)
        stated: Stated = node.attributes[STATED]
        if of_positions:
            stated = stated._replace(results=tuple(meta and meta._replace(element="int64") for meta in stated.results))
        inputs, outputs = list(node.inputs), [""] * len(node.outputs)
        inputs[stated.operands["x"].position] = source
        name = outputs[step.position] = self._new_name(f"{node.name}/again")
        self.graph.add(SourceNode(node.op, inputs, {**node.attributes, STATED: stated}, name, outputs))
        return name


def _is_idle_autocast(node: Node, arguments: Sequence[Any]) -> bool:
    """The arguments start with the device, the type and whether it is enabled."""
    return node.op == "higher_order.wrap_with_autocast" and (not arguments[2] or arguments[1] == "float32")


def _read_body(program: Program, owner: Node) -> SourceGraph:
    reader, inputs = GraphReader(), []
    for position, item in enumerate(program.inputs):
        name = item.name if isinstance(item, Reference) else f"input/{position}"
        reader.graph.add_input(name, TensorType(np.dtype(np.float32), None))
        inputs.append(Variable.fresh(name))
    for result in filter(None, reader.run(program, inputs)):
        reader.graph.add_output(reader.current(result))
    if any(variable.is_written for variable in inputs):
        raise UnsupportedError(f"a body of {owner.op} writes into its operands, which is not supported", owner.name)
    return reader.graph
