"""What an IR emitter is given, and what it returns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mo.back.half import Weights as Weights
from mo.back.weights import Packed as Packed
from mo.graph.graph import Graph, Node, Port
from mo.graph.types import Array, TensorType


class IrWriter(NamedTuple):
    """An emitter's `w`. `node` is the core node that is being written."""

    node: Node
    # Whether --max_ir_opset allows the layers of an op set.
    allows_opset: Callable[[int], bool]


class Body(NamedTuple):
    """A sub-graph of a layer. Port maps give parameters and results by their positions in the graph."""

    graph: Graph
    tag: str
    map_tag: str
    # (layer input or -1, parameter, further attributes), and the same for (layer output or -1, result).
    inputs: Sequence[tuple[int, int, dict[str, Any]]]
    outputs: Sequence[tuple[int, int, dict[str, Any]]]
    # (result, parameter)
    back_edges: Sequence[tuple[int, int]] | None = None
    # Results that gain a leading axis of size 1, along which the layer joins them.
    stacked: Sequence[int] = ()


class Layer:
    """One IR layer. `data` are its attributes.

    An input is a port, an array that becomes a constant, or another Layer, whose first output is then read.
    `outputs` lists the ports of the node that the layer gives, and the type of each output that is not one of them.
    The outermost layer gives all the node's outputs by default.
    """

    def __init__(
        self,
        kind: str,
        opset: int | str,
        inputs: Sequence[Input],
        outputs: Sequence[Port | TensorType] | None = None,
        bodies: Sequence[Body] = (),
        /,
        **data: Any,
    ) -> None:
        self.kind = kind
        self.version = opset if isinstance(opset, str) else f"opset{opset}"
        self.inputs = inputs
        self.outputs = outputs
        self.bodies = bodies
        self.data = data


class Output(NamedTuple):
    """As an input: an output of another Layer that is not its first."""

    layer: Layer
    position: int


Input: TypeAlias = Port | Weights | Packed | Layer | Output | Array


def ints(values: int | Sequence[int]) -> Array:
    return np.array(values, np.int64)


def converted(x: Input, type: TensorType) -> Layer:
    """`x` cast to the element type of `type`, which also has its shape."""
    return Layer("Convert", 1, [x], [type], destination_type=type.dtype)
