"""Reads the protobuf form, which Paddle calls Fluid."""

from __future__ import annotations

from typing import Any

from mo.errors import ModelError, UnsupportedError
from mo.front.paddle.program import TYPE_NAMES, Block, Operation, Program, tensor_type
from mo.front.paddle.schema import SCHEMA
from mo.front.paddle.translation import FluidOp, Translator, Variables
from mo.graph.files import MappedFile

_TENSOR, _ARRAY = 7, 13
_FIELDS = dict(enumerate(field.name for field in SCHEMA.new("Attribute").DESCRIPTOR.fields[2:]))
_MAX_DEPTH = 32


def read_program(file: MappedFile) -> Program:
    return _Reader(file).read()


class _Reader:
    def __init__(self, file: MappedFile) -> None:
        self._file = file
        message = SCHEMA.parse("ProgramDesc", file)
        # Each block is read once at most, so none can hold itself.
        self._unread = dict(enumerate(message.blocks))
        self._program = Program(message.version.number)
        self._translator = Translator(self._program)
        self._ends: dict[str, list[tuple[int, str]]] = {"feed": [], "fetch": []}

    def read(self) -> Program:
        program = self._program
        program.main = self._block(0, 0)
        program.inputs = [name for _, name in sorted(self._ends["feed"])]
        program.outputs = {name: name for _, name in sorted(self._ends["fetch"])}
        return program

    def _block(self, number: object, depth: int) -> Block:
        if not isinstance(number, int) or number not in self._unread or depth > _MAX_DEPTH:
            raise ModelError(f"'{self._file.name}' is damaged: block {number} is missing, used twice or too deep")
        source, block = self._unread.pop(number), Block()
        for variable in source.variables:
            self._declare(variable, block)
        for item in source.ops:
            inputs, outputs = (_slots(side) for side in (item.inputs, item.outputs))
            op = FluidOp(item.type, inputs, outputs, {entry.name: _value(entry) for entry in item.attributes})
            if op.type in self._ends:
                self._note_end(op)
            elif op.type in ("while", "conditional_block", "conditional_block_infer"):
                block.operations.append(self._control_flow(op, depth))
            else:
                self._translator.add(op, block)
        return block

    def _declare(self, variable: Any, block: Block) -> None:
        name, kind = variable.name, variable.type.kind
        if not variable.persistable:
            block.own.add(name)
        if kind == _ARRAY:
            # No op makes an array: it is there, empty, from the start of its block.
            block.operations.append(Operation("create_array", (), [name], name=f"{name}/create_array"))
        elif kind == _TENSOR:
            tensor = variable.type.dense.tensor
            type = tensor_type(TYPE_NAMES.get(tensor.element, ""), tensor.dims)
            if type:
                self._program.types.setdefault(name, type)
            if variable.persistable:
                self._program.parameters[name] = type

    def _note_end(self, op: FluidOp) -> None:
        names = op.outputs.get("Out") if op.type == "feed" else op.inputs.get("X")
        column = op.attributes.get("col")
        if not names or not isinstance(column, int):
            raise ModelError(f"'{self._file.name}' is damaged: a {op.type} lacks its variable or its column")
        self._ends[op.type].append((column, names[0]))

    def _control_flow(self, op: FluidOp, depth: int) -> Operation:
        is_loop = op.type == "while"
        condition = op.inputs.get("Condition" if is_loop else "Cond", [])
        if len(condition) != 1 or not (is_loop or op.attributes.get("is_scalar_condition")):
            raise UnsupportedError(f"a {op.type} needs one scalar as its condition", op.name)
        number = op.attributes.get("sub_block")
        body = self._block(number, depth + 1)
        body.results = condition if is_loop else []
        kind = "while" if is_loop else "conditional_block"
        return Operation(kind, condition, (), name=f"{kind}_{number}", blocks=[body])


def _slots(slots: Any) -> dict[str, list[str]]:
    return {slot.name: list(slot.variables) for slot in slots if slot.variables}


def _value(attribute: Any) -> Any:
    field = _FIELDS.get(attribute.kind)
    if field is None:
        return None
    value = getattr(attribute, field)
    if field == "variable":
        return Variables([value])
    if field == "variables":
        return Variables(list(value))
    if field == "scalar":
        return _number(value)
    if field == "scalars":
        return [_number(item) for item in value]
    return list(value) if field.endswith("s") else value


def _number(scalar: Any) -> float | None:
    """None for a complex one."""
    return next((value for _, value in scalar.ListFields()), None)
