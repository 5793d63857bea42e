"""Turns the ops of the protobuf form into those of PIR, so that both share their extractors."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mo.errors import ModelError
from mo.front.paddle.program import COMBINE, TYPE_NAMES, UNPACK, Block, Operation, Program, release
from mo.front.paddle.signatures import Signature, signature_of
from mo.front.source import CONSTANT
from mo.graph.tensors import ArrayTensor
from mo.graph.types import I64

# The ranges that quantization tools note on ops, and the scales that only oneDNN's integer kernels read.
_NOTES = re.compile(
    r"(?i:scale_(?:x|y|in|in_eltwise|out|weights))|[A-Z]\w*_threshold|Input_scale|quantization_type|\w+_bits"
    r"|fuse_(?:alpha|beta)"
)
# Fusions are made while a model is loaded. One that is switched on in a file is left for the extractor to refuse.
_SWITCHES = re.compile(r"fused?_\w+|force_fp32_output")
_VALUE_LISTS = ("bool_values", "int32_values", "int64_values", "fp16_values", "fp32_values", "fp64_values")
# Before Paddle 2.5 there was no rank 0, and these gave the shape [1] in its place.
_DROPS_AXES = re.compile(
    r"reduce_\w+|arg_m..|(?:strided_)?slice|squeeze2?|mean|size|p_norm|matmul(?:_v2)?|dot|logsumexp"
)


@dataclass
class Variables:
    """The value of an attribute that is computed."""

    names: list[str]


@dataclass
class FluidOp:
    """The variables of each filled slot, by the slot's name."""

    type: str
    inputs: dict[str, list[str]]
    outputs: dict[str, list[str]]
    attributes: dict[str, Any]

    @property
    def name(self) -> str:
        """Ops have no names, and a result's own name must stay free to mean the tensor."""
        signature = signature_of(self.type)
        main = self.outputs.get(signature.results[0].rstrip("*")) if signature else None
        return f"{(main or next(iter(self.outputs.values()), ['']))[0]}/{self.type}"


class Translator:
    def __init__(self, program: Program) -> None:
        self._program = program

    def add(self, op: FluidOp, block: Block) -> None:
        """Appends the operations that stand for `op`."""
        _tidy(op)
        signature = signature_of(op.type)
        if signature is None:
            # Under its bare name it could be taken for an op of PIR with another meaning.
            return _add_unknown(f"fluid.{op.type}", op, block)
        known = {choice.rstrip("*") for choices in signature.operands for choice in choices}
        if unknown := sorted(op.inputs.keys() - known):
            return _add_unknown(f"fluid.{op.type} with {unknown[0]}", op, block)
        inputs = [self._operand(op, choices, block) for choices in signature.operands]
        attributes = {
            signature.renamed.get(name, name): value
            for name, value in op.attributes.items()
            if f"@{name}" not in known and signature.renamed.get(name) != ""
        }
        if isinstance(code := attributes.get("dtype"), int):
            del attributes["dtype"]
            if code >= 0:
                attributes["dtype"] = TYPE_NAMES.get(code, f"type {code}")
        outputs, following = self._results(op, signature, block)
        block.operations += [Operation(signature.op, inputs, outputs, attributes, op.name), *following]
        return None

    def _variable(self, op: FluidOp, part: str, block: Block) -> str:
        name = f"{op.name}/{part}"
        self._program.made_up.add(name)
        block.own.add(name)
        return name

    def _operand(self, op: FluidOp, choices: Sequence[str], block: Block) -> str:
        for choice in choices:
            key = choice.strip("@*")
            value = op.attributes.get(key) if choice.startswith("@") else None
            names = value.names if isinstance(value, Variables) else op.inputs.get(choice.rstrip("*"))
            if names and len(names) == 1 and not choice.endswith("*"):
                return names[0]
            if names:
                variable = self._variable(op, key, block)
                block.operations.append(Operation(COMBINE, names, [variable], name=variable))
                return variable
            if value is not None:
                return self._constant(op, key, value, block)
        return ""

    def _constant(self, op: FluidOp, key: str, value: Any, block: Block) -> str:
        array = np.asarray(value, I64 if value == [] else None)
        if array.dtype.kind not in "bif":
            raise ModelError(f"the attribute '{key}' holds no numbers", op.name)
        variable = self._variable(op, key, block)
        block.operations.append(Operation(CONSTANT, (), [variable], {"value": ArrayTensor(array)}, variable))
        return variable

    def _results(self, op: FluidOp, signature: Signature, block: Block) -> tuple[list[str], list[Operation]]:
        """The outputs of the operation, and the operations that make the op's own of them."""
        outputs, following = [], []
        for slot in signature.results:
            names = op.outputs.get(slot.rstrip("*"), [""])
            if slot.endswith("*"):
                outputs.append(self._variable(op, slot.rstrip("*"), block))
                following.append(Operation(UNPACK, outputs[-1:], names, name=outputs[-1]))
            elif self._stands_for_scalar(op, names[0]):
                outputs.append(self._variable(op, slot, block))
                shape = self._constant(op, "rank_1", [1], block)
                following.append(Operation("reshape", [outputs[-1], shape], names[:1], name=outputs[-1]))
            else:
                outputs.append(names[0])
        # What else it gives, such as training statistics, is an error only if it is read.
        listed = {slot.rstrip("*") for slot in signature.results}
        read = {name for names in op.inputs.values() for name in names}
        outputs += [
            name for slot, names in op.outputs.items() if slot not in listed for name in names if name not in read
        ]
        return outputs, following

    def _stands_for_scalar(self, op: FluidOp, variable: str) -> bool:
        type = self._program.types.get(variable)
        is_old = self._program.version < release(2, 5)
        return is_old and type is not None and type.dims == (1,) and bool(_DROPS_AXES.fullmatch(op.type))


def _add_unknown(name: str, op: FluidOp, block: Block) -> None:
    inputs, outputs = ([item for slot in sorted(side) for item in side[slot]] for side in (op.inputs, op.outputs))
    block.operations.append(Operation(name, inputs, outputs, op.attributes, op.name))


def _tidy(op: FluidOp) -> None:
    """Settles what the table of signatures cannot say."""
    op.attributes = attributes = {
        name: value
        for name, value in op.attributes.items()
        if not (_NOTES.fullmatch(name) or (_SWITCHES.fullmatch(name) and not value))
    }
    for name in _VALUE_LISTS:
        if values := attributes.pop(name, None):
            attributes["values"] = values
    if text := attributes.pop("str_value", None):
        attributes["value"] = _number(str(text), op)
    if op.type == "fill_zeros_like":
        attributes["value"] = 0
    elif op.type == "set_value" and "ValueTensor" in op.inputs:
        op.type = "set_value_with_tensor"
    elif op.type == "write_to_array":
        op.inputs["Array"] = op.outputs.get("Out", [""])


def _number(text: str, op: FluidOp) -> float:
    """An integer keeps all of its digits."""
    try:
        return int(text) if re.fullmatch(r"-?[0-9]{1,19}", text) and abs(int(text)) < 2**63 else float(text)
    except ValueError:
        raise ModelError(f"its value '{text:.40}' is not a number", op.name) from None
