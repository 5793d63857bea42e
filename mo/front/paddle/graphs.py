"""Makes a source graph of a program: each assignment gets a tensor of its own, and each block a nested graph."""

from __future__ import annotations

from collections import ChainMap, Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from mo.errors import ModelError, UnsupportedError
from mo.front.paddle.program import REBIND, UNASSIGNED, Block, Operation, Program
from mo.front.source import INPUT, Endpoint, SourceGraph, SourceNode
from mo.graph.tensors import Tensor

_MAX_DEPTH = 32
_PLACEHOLDER = 1.77113e27


def source_graph(program: Program, weights: Mapping[str, Tensor]) -> SourceGraph:
    scope = _Scope(_Names(program), ChainMap())
    graph = scope.graph
    for name, tensor in weights.items():
        scope.values[name] = graph.add_constant(name, tensor)
    for name in program.inputs:
        if name not in program.types:
            raise UnsupportedError(f"the input '{name}' is no tensor of a supported type")
        graph.add_input(name, program.types[name])
        scope.values[name] = name
    scope.run(program.main)
    scope.close()
    for name, variable in program.outputs.items():
        graph.add_output(scope.read(variable), name)
    graph.declared = {name: type for name, type in program.types.items() if graph.producer(name)}
    graph.unnamed = program.made_up | scope.names.numbered
    return graph


class _Names:
    """Names tensors. Of a variable that is assigned more than once, the final value has its name."""

    def __init__(self, program: Program) -> None:
        self.version = program.version
        self.numbered: set[str] = set()
        self._taken = {*program.inputs, *program.parameters}
        self._counts = Counter[str]()
        self._left = Counter(name for operation in program.main.operations for name in _assigned(operation))

    def final(self, variable: str, *, is_outermost: bool) -> str:
        """The tensor for an assignment."""
        if is_outermost:
            self._left[variable] -= 1
        if self._left[variable] > 0 or variable in self._taken:
            return self.passing(variable)
        self._taken.add(variable)
        return variable

    def passing(self, variable: str) -> str:
        self._counts[variable] += 1
        self.numbered.add(name := f"{variable}@{self._counts[variable]}")
        return name


def _assigned(operation: Operation) -> list[str]:
    """The variables that get a new tensor. An operation of PIR that works in place has a result of its own."""
    if operation.op == REBIND:
        return []
    inner = [name for block in operation.blocks for name in block.outer_writes()] if not operation.outputs else []
    return [*operation.outputs, *inner]


def _is_placeholder(operation: Operation) -> bool:
    """Whether it makes what Paddle's exporter puts in a variable that control flow assigns later, with another type."""
    values = operation.attributes.get("values") if operation.op == "assign_value" else None
    return values in ([_PLACEHOLDER], [float(np.float32(_PLACEHOLDER))])


@dataclass
class _Choice:
    """An If in the making. In the protobuf form its branches are ops of their own, and later ops pick its results."""

    name: str
    condition: str
    # For the condition being false, and true.
    branches: list[_Scope]
    outputs: list[str] = field(default_factory=list)


class _Scope:
    """One graph, and the tensor that each variable stands for at present."""

    def __init__(self, names: _Names, values: ChainMap[str, str]) -> None:
        self.names = names
        self.values = values
        self.graph = SourceGraph()
        self._choices: list[_Choice] = []

    def read(self, variable: str) -> str:
        """A variable that nothing has assigned is an error only if an output needs it."""
        return variable and self.values.get(variable, f"{variable} (never assigned)")

    def run(self, block: Block) -> None:
        operations = block.operations
        merged = -1
        for at, operation in enumerate(operations):
            if operation.op == REBIND:
                self.values[operation.outputs[0]] = self.read(operation.inputs[0])
            elif operation.op == "while":
                self._loop(operation)
            elif operation.op == "if":
                self._if(operation)
            elif operation.op == "conditional_block":
                if at != merged:
                    merged = at + 2 if self._guarded(operation, operations[at + 1 : at + 3]) else -1
            elif not (operation.op == "select_input" and self._selected(operation)):
                self._add(operation)

    def close(self) -> None:
        """Adds the Ifs, now that all of their results are known."""
        for choice in self._choices:
            otherwise, then = (branch.graph for branch in choice.branches)
            attributes = {"then": then, "otherwise": otherwise}
            self._add_nested("if", choice.name, [choice.condition], choice.outputs, attributes)
        self._choices.clear()

    def _assign(self, variable: str) -> str:
        if variable:
            self.values[variable] = self.names.final(variable, is_outermost=len(self.values.maps) == 1)
        return self.read(variable)

    def _add(self, operation: Operation) -> None:
        inputs = [self.read(name) for name in operation.inputs]
        if operation.op == "array_write" and len(inputs) == 3 and self._source(inputs[2], "array_length") == inputs[0]:
            # It appends, which a Loop can do without carrying the array.
            del inputs[2]
        outputs = [self._assign(name) for name in operation.outputs]
        if _is_placeholder(operation):
            operation = Operation(UNASSIGNED, (), operation.outputs, name=operation.name)
            inputs = []
        node = SourceNode(operation.op, inputs, operation.attributes, operation.name, outputs, self.names.version)
        self.graph.add(node)

    def _source(self, tensor: str, op: str) -> str | None:
        """The operand of the node that gives `tensor`, if that is an `op`."""
        node = self.graph.producer(tensor)
        return node.inputs[0] if node and node.op == op and node.inputs else None

    def _nested(self) -> _Scope:
        if len(self.values.maps) > _MAX_DEPTH:
            raise ModelError(f"blocks are nested more than {_MAX_DEPTH} deep")
        return _Scope(self.names, self.values.new_child())

    def _add_nested(
        self, op: str, name: str, inputs: Sequence[str], outputs: Sequence[str], bodies: Mapping[str, SourceGraph]
    ) -> None:
        captures: dict[str, None] = {}
        for body in bodies.values():
            read = [*(tensor for node in body for tensor in node.reads), *(end.tensor for end in body.outputs)]
            captures |= dict.fromkeys(tensor for tensor in read if tensor and not body.producer(tensor))
        node = SourceNode(op, inputs, bodies, name, outputs, bodies=list(bodies.values()), captures=list(captures))
        self.graph.add(node)

    def _value_or_unassigned(self, variable: str) -> str:
        if variable in self.values:
            return self.values[variable]
        tensor = self.names.passing(variable)
        self.graph.add(SourceNode(UNASSIGNED, name=tensor, outputs=[tensor]))
        return tensor

    def _loop(self, operation: Operation) -> None:
        """The Loop carries the condition, the block's arguments, and the outer variables that the block assigns."""
        blocks = operation.blocks
        if len(blocks) != 1 or not len(operation.inputs) == len(blocks[0].results) == len(blocks[0].arguments) + 1:
            raise ModelError("the block does not fit the operands of the loop", operation.name)
        block, inner = blocks[0], self._nested()
        written = block.outer_writes()
        initial = [self._value_or_unassigned(name) for name in (*operation.inputs, *written)]
        for variable in (operation.name, *block.arguments, *written):
            inner.values[variable] = tensor = self.names.passing(variable)
            inner.graph.add(SourceNode(INPUT, name=tensor, outputs=[tensor]))
            inner.graph.inputs.append(Endpoint(tensor, (tensor,)))
        inner.run(block)
        inner.close()
        for variable in (*block.results, *written):
            inner.graph.add_output(inner.read(variable))
        outputs = ["", *map(self._assign, (*operation.outputs, *written))]
        test = SourceGraph()
        for endpoint in inner.graph.inputs:
            test.add(SourceNode(INPUT, name=endpoint.tensor, outputs=[endpoint.tensor]))
        test.inputs, test.outputs = list(inner.graph.inputs), inner.graph.inputs[:1]
        self._add_nested("while", operation.name, initial, outputs, {"test": test, "body": inner.graph})

    def _choose(self, name: str, condition: str, blocks: Sequence[Block], outputs: Sequence[str] = ()) -> None:
        """`blocks` are for the condition being false, and true."""
        choice = _Choice(name, condition, [self._nested(), self._nested()])
        written = list(dict.fromkeys(variable for block in blocks for variable in block.outer_writes()))
        for branch, block in zip(choice.branches, blocks, strict=True):
            branch.run(block)
            branch.close()
            for variable in (*block.results, *written):
                branch.graph.add_output(branch._value_or_unassigned(variable))
        choice.outputs = [self._assign(variable) for variable in (*outputs, *written)]
        self._choices.append(choice)

    def _if(self, operation: Operation) -> None:
        counts = [len(block.results) for block in operation.blocks]
        if len(operation.inputs) != 1 or counts != [len(operation.outputs)] * 2:
            raise ModelError("the blocks do not fit the results of the if", operation.name)
        self._choose(operation.name, self.read(operation.inputs[0]), operation.blocks[::-1], operation.outputs)

    def _guarded(self, operation: Operation, following: Sequence[Operation]) -> bool:
        """A block that runs on a condition. True if the one for the opposite follows, and has been taken along."""
        has_else = (
            [item.op for item in following] == ["logical_not", "conditional_block"]
            and following[0].inputs == operation.inputs
            and following[1].inputs == following[0].outputs
            and operation.inputs[0] not in operation.blocks[0].outer_writes()
        )
        otherwise = following[1].blocks[0] if has_else else Block()
        self._choose(operation.name, self.read(operation.inputs[0]), [otherwise, operation.blocks[0]])
        return has_else

    def _selected(self, operation: Operation) -> bool:
        """Makes a choice by the condition of the last If into one more result of that, unless it needs its results."""
        mask, options = map(self.read, operation.inputs)
        choice, listed = self._choices[-1] if self._choices else None, self.graph.producer(options)
        condition = self._source(mask, "cast")
        if not (choice and condition and listed and len(listed.inputs) == 2):
            return False
        is_negated = self._source(choice.condition, "logical_not") == condition
        read = {tensor for node in self.graph.upstream(listed.inputs) for tensor in node.reads}
        if not (is_negated or choice.condition == condition) or read.intersection(choice.outputs):
            return False
        for branch, tensor in zip(choice.branches, listed.inputs[:: -1 if is_negated else 1], strict=True):
            is_result = tensor in choice.outputs
            branch.graph.add_output(branch.graph.outputs[choice.outputs.index(tensor)].tensor if is_result else tensor)
        choice.outputs.append(self._assign(operation.outputs[0]))
        return True
