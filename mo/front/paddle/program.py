"""What both forms of a file are read into: operations in running order, on variables that may be assigned again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mo.graph.dims import unknown
from mo.graph.types import TensorType

# Makes its output variable stand for its input's value, without a node.
REBIND = "mo.Rebind"
# The value of a variable on a path that never assigns it.
UNASSIGNED = "mo.Unassigned"
COMBINE, UNPACK = "builtin.combine", "builtin.split"
# The element types by their numbers in protobuf files and in weights.
TYPE_NAMES = {
    0: "bool", 1: "int16", 2: "int32", 3: "int64", 4: "float16", 5: "float32", 6: "float64", 20: "uint8", 21: "int8",
    22: "bfloat16", 23: "complex64", 24: "complex128",
}  # fmt: skip
NUMPY_TYPES = {name: np.dtype(name) for number, name in TYPE_NAMES.items() if number < 22}


def release(major: int, minor: int) -> int:
    """A release of Paddle as protobuf files number it. Each node's `version` is that of the release that wrote it."""
    return major * 1_000_000 + minor * 1000


@dataclass
class Operation:
    """Inputs and outputs are variables, with "" for one that is left out."""

    op: str
    inputs: Sequence[str]
    outputs: Sequence[str]
    attributes: dict[str, Any] = field(default_factory=dict)
    name: str = ""
    blocks: Sequence[Block] = ()


@dataclass
class Block:
    operations: list[Operation] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    # The variables that end with the block. It may assign others, of the blocks around it.
    own: set[str] = field(default_factory=set)

    def outer_writes(self) -> list[str]:
        names: list[str] = []
        for operation in self.operations:
            names += operation.outputs
            names += [name for block in operation.blocks for name in block.outer_writes()]
        return [name for name in dict.fromkeys(names) if name and name not in self.own]


@dataclass
class Program:
    version: int
    main: Block = field(default_factory=Block)
    inputs: list[str] = field(default_factory=list)
    # The variable of each output, by the output's name.
    outputs: dict[str, str] = field(default_factory=dict)
    # The stored variables. None is a type that is not supported.
    parameters: dict[str, TensorType | None] = field(default_factory=dict)
    types: dict[str, TensorType] = field(default_factory=dict)
    # Variables that the reader has added.
    made_up: set[str] = field(default_factory=set)


def tensor_type(element: str, dims: Iterable[int]) -> TensorType | None:
    if element not in NUMPY_TYPES:
        return None
    return TensorType(NUMPY_TYPES[element], [size if size >= 0 else unknown() for size in dims])
