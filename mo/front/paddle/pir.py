"""Reads PIR, the JSON form of Paddle 3."""

from __future__ import annotations

import json
import operator
from typing import Any

from mo.errors import ModelError, UnsupportedError
from mo.front.paddle.program import REBIND, Block, Operation, Program, release, tensor_type
from mo.graph.files import MappedFile
from mo.graph.types import TensorType

# The first release that writes each version of the form.
_RELEASES = {0: release(3, 0), 1: release(3, 0), 2: release(3, 1), 3: release(3, 2), 4: release(3, 3)}
_DIALECTS = {"0": "builtin.", "1": "", "2": "cf."}
_ELEMENTS = {
    "0.t_bool": "bool", "0.t_i8": "int8", "0.t_ui8": "uint8", "0.t_i16": "int16", "0.t_i32": "int32",
    "0.t_i64": "int64", "0.t_f16": "float16", "0.t_f32": "float32", "0.t_f64": "float64",
}  # fmt: skip
# An op with a final underscore overwrites its first operand with its first result, except for these.
_OVERWRITTEN = {"assign_out": 1, "where": 1, "batch_norm": None, "rnn": None}
_SYNONYMS = {"sync_batch_norm": "batch_norm", "assign_array": "assign"}


def read_program(file: MappedFile) -> Program:
    try:
        document = json.loads(file.text())
        version = operator.index(document["base_code"]["version"])
        if version not in _RELEASES:
            raise UnsupportedError(f"'{file.name}' has version {version} of PIR; those up to {max(_RELEASES)} are read")
        return _Reader(_RELEASES[version]).read(document["program"])
    except json.JSONDecodeError as error:
        raise ModelError(f"'{file.name}' is damaged or cut short: {error}") from None
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise ModelError(f"'{file.name}' is not a valid Paddle program ({type(error).__name__}: {error})") from None


class _Reader:
    def __init__(self, version: int) -> None:
        self._program = Program(version)
        # The variable of each value's number. The number 0 is an operand that is left out.
        self._variables = {0: ""}
        self._fetched: list[tuple[int, str, str]] = []

    def read(self, program: Any) -> Program:
        (region,) = program["regions"]
        self._program.main = self._block(region)
        self._program.outputs = {name: variable for _, name, variable in sorted(self._fetched)}
        return self._program

    def _block(self, region: Any) -> Block:
        (source,) = region["blocks"]
        block = Block()
        block.arguments = [self._define(block, item["#"], f"argument{item['#']}", item) for item in source["args"]]
        for item in source["ops"]:
            if item["#"] == "p":
                self._parameter(item)
            else:
                self._operation(item, block)
        return block

    def _define(self, block: Block, number: int, variable: str, value: Any) -> str:
        if not operator.index(number):
            return ""
        self._variables[number] = variable
        block.own.add(variable)
        if type := _type(value):
            self._program.types[variable] = type
        return variable

    def _parameter(self, item: Any) -> None:
        name, result = _text(item["A"][3]), item["O"]
        # The others are scratch space, such as the state of a recurrent layer's dropout.
        is_stored = item["OA"][0] if "OA" in item else not name.endswith("__non_persistable")
        self._variables[result["%"]] = name if is_stored else ""
        if is_stored:
            self._program.parameters[name] = _type(result)

    def _operation(self, item: Any, block: Block) -> None:
        dialect, _, spelled = item["#"].partition(".")
        op = _DIALECTS.get(dialect, f"{dialect}.") + spelled.removesuffix("_")
        op = _SYNONYMS.get(op, op)
        inputs, results = [self._variables[operand["%"]] for operand in item["I"]], item["O"]
        attributes = {_text(entry["N"]): _value(entry["AT"]) for entry in item["A"]}
        if str(attributes.get("dtype")).startswith("Undefined"):
            del attributes["dtype"]
        if op in ("data", "feed"):
            self._program.inputs.append(self._define(block, results[0]["%"], _text(attributes["name"]), results[0]))
        elif op == "fetch":
            self._fetched.append((operator.index(attributes["col"]), _text(attributes["name"]), inputs[0]))
        elif op == "cf.yield":
            block.results = inputs
        else:
            blocks = [self._block(region) for region in item.get("regions", ())]
            number = results[0]["%"] if results else f"at_{len(self._variables)}"
            name = f"{attributes.get('struct_name', '')}{spelled.removesuffix('_')}_{number}"
            outputs = [self._define(block, value["%"], f"{name}:{at}", value) for at, value in enumerate(results)]
            block.operations.append(Operation(op, inputs, outputs, attributes, name, blocks))
            position = _OVERWRITTEN.get(op, 0) if spelled.endswith("_") or op == "array_pop" else None
            if position is not None:
                self._variables[results[0]["%"]] = inputs[position]
                block.operations.append(Operation(REBIND, outputs[:1], [inputs[position]]))


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r:.40} is no name")
    return value.encode().decode()  # JSON can spell halves of characters, which no file could then hold.


def _type(value: Any) -> TensorType | None:
    described = value.get("TT") or {}
    if described.get("#") != "0.t_dtensor":
        return None
    element, dims, *_ = described["D"]
    return tensor_type(_ELEMENTS.get(element["#"], ""), map(operator.index, dims))


def _value(attribute: Any) -> Any:
    if "VD" in attribute:
        return float(attribute["VD"])
    if attribute["#"] == "0.a_array":
        return [_value(item) for item in attribute["D"]]
    if attribute["#"] == "1.a_scalar":
        return attribute["D"][-1]
    return attribute.get("D")
