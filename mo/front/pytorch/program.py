"""The JSON of a graph as typed values. Nothing in it is evaluated."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from mo.front.pytorch.metadata import Meta, element_name, expect

_SYMBOLIC = {"sym_int": "int64", "sym_float": "float64", "sym_bool": "bool"}
_NOT_FINITE = ("Infinity", "-Infinity", "NaN")


@dataclass(frozen=True)
class Reference:
    """An argument that another node computes: a tensor, or a number such as a dynamic size."""

    name: str


@dataclass(frozen=True)
class Opaque:
    """An argument of a kind that no extractor takes."""

    kind: str


class Node(NamedTuple):
    # Without the overload: "aten.add", "higher_order.cond", "operator.mul".
    op: str
    # The module's path, then the node's own name.
    name: str
    # By the names of the op's schema, with "x" for its `self` or `input`. Unnamed ones are "0", "1" and so on.
    arguments: dict[str, Any]
    # "" stands for None.
    outputs: tuple[str, ...]


@dataclass(eq=False)
class Program:
    inputs: tuple[Any, ...]
    outputs: tuple[Any, ...]
    nodes: list[Node]
    values: dict[str, Meta]


def decode_graph(graph: Any) -> Program:
    values = {name: Meta.decode(entry) for name, entry in graph["tensor_values"].items()}
    for kind, element in _SYMBOLIC.items():
        values |= dict.fromkeys(graph.get(f"{kind}_values", ()), Meta(element))
    inputs, outputs = (tuple(map(decode_argument, graph[side])) for side in ("inputs", "outputs"))
    return Program(inputs, outputs, [_decode_node(node) for node in graph["nodes"]], values)


def decode_argument(argument: Any) -> Any:
    ((kind, value),) = argument.items()
    kind = kind.removeprefix("as_")
    if kind in _DECODERS:
        return _DECODERS[kind](value)
    if kind.removesuffix("s") in _DECODERS:
        return tuple(map(_DECODERS[kind.removesuffix("s")], expect(value, list)))
    return Opaque(kind)


def flattened(value: Any) -> tuple[Any, ...]:
    return tuple(leaf for item in value for leaf in flattened(item)) if isinstance(value, tuple) else (value,)


def _float(value: Any) -> float:
    return float(value if value in _NOT_FINITE or type(value) is int else expect(value, float))


_DECODERS: dict[str, Callable[[Any], Any]] = {
    "none": lambda value: None,
    "tensor": lambda value: Reference(expect(value["name"], str)),
    "name": lambda value: Reference(expect(value, str)),
    "int": lambda value: int(value) if isinstance(value, bool) else expect(value, int),
    "float": _float,
    "complex": lambda value: complex(_float(value["real"]), _float(value["imag"])),
    "bool": lambda value: expect(value, bool),
    "string": lambda value: expect(value, str),
    "scalar_type": element_name,
    "memory_format": lambda value: expect(value, int),
    "graph": lambda value: decode_graph(value["graph"]),
    **dict.fromkeys(["optional_tensor", *_SYMBOLIC], decode_argument),
}


def _decode_node(node: Any) -> Node:
    arguments = {}
    for position, entry in enumerate(node["inputs"]):
        name = expect(entry["name"], str) or str(position)
        arguments["x" if name in ("self", "input") else name] = decode_argument(entry["arg"])
    results = flattened(tuple(map(decode_argument, node["outputs"])))
    outputs = tuple(result.name if isinstance(result, Reference) else "" for result in results)
    op = _op_name(expect(node["target"], str))
    own = expect(node.get("name") or next(filter(None, outputs), op), str)
    # Entries are "key,path,class", from the outermost module inward.
    innermost = node["metadata"].get("nn_module_stack", "").rpartition(";")[2].split(",")
    path = innermost[1] if len(innermost) == 3 else ""
    return Node(op, f"{path}/{own}" if path else own, arguments, outputs)


def _op_name(target: str) -> str:
    if target.startswith("torch.ops."):
        return ".".join(target.split(".")[2:4])
    module, _, function = target.rpartition(".")
    return f"operator.{function}" if module in ("_operator", "math", "torch", "builtins") else target
