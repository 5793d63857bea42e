"""The source graph: a model as its file has it. It is untyped, and may hold unknown ops and cycles."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mo.errors import ModelError
from mo.graph.network import NO_DATA, Network, post_order
from mo.graph.tensors import Tensor
from mo.graph.types import Array, TensorType

# Ops of every format. An input has the attribute "type" and a constant "value"; an identity passes on its inputs.
INPUT, CONSTANT, IDENTITY = "mo.Input", "mo.Constant", "mo.Identity"
# Both have the attribute "variable". A state has a "type" too, and may read its first value, which is otherwise zero.
STATE, ASSIGN = "mo.State", "mo.Assign"
IDENTITIES = ("Identity", IDENTITY)

# Nested calls and loops can multiply a small file's nodes without bound.
FREE_NODES, _NODES_PER_NODE = 50_000, 100


def most_nodes(in_file: int) -> int:
    """How many nodes those of a file may expand to."""
    return FREE_NODES + _NODES_PER_NODE * in_file


@dataclass(eq=False, slots=True)
class SourceNode:
    """Inputs and outputs are tensor names, with "" for one that is left out. Change them through the graph."""

    op: str
    inputs: Sequence[str] = ()
    # Plain Python values, tensors and source graphs. A reader may decode them on demand.
    attributes: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""
    outputs: Sequence[str] = ()
    # The version of the op's definition, for formats that have one.
    version: int = 0
    # Nested graphs, and the tensors around the node that they read by name.
    bodies: Sequence[SourceGraph] = ()
    captures: Sequence[str] = ()
    # Nodes that only have to run first. They keep nothing alive.
    controls: Sequence[str] = ()

    @property
    def reads(self) -> Sequence[str]:
        return (*self.inputs, *self.captures) if self.captures else self.inputs


class Endpoint(NamedTuple):
    """An input or output of a graph."""

    tensor: str
    # What the written model calls it.
    names: tuple[str, ...]
    # Further spellings that flags may use.
    aliases: tuple[str, ...] = ()
    # What the file calls an output's axes.
    axis_names: tuple[str, ...] = ()


class SourceGraph(Network[SourceNode]):
    """Nodes may be added in any order: an edge appears once both its ends are there."""

    def __init__(self) -> None:
        super().__init__()
        self.inputs: list[Endpoint] = []
        self.outputs: list[Endpoint] = []
        self.metadata: dict[tuple[str, ...], str] = {}
        # Types that the file states for inner tensors, used where a cut cannot infer one.
        self.declared: dict[str, TensorType] = {}
        # Tensors whose names the reader made up, which the written model leaves out.
        self.unnamed: set[str] = set()
        # Layouts that the file states, by the main name of an input or output.
        self.layouts: dict[str, str] = {}
        # An image that the flags ask to subtract from the one input, as [channels, height, width].
        self.mean_image: Array | None = None
        # What the flags have cut, for a framework to do the same: frozen tensors with their values, and
        # (node, input position, new tensor) for each port that was cut on its own.
        self.frozen_values: dict[str, Array] = {}
        self.rewired: list[tuple[str, int, str]] = []
        self.is_cut_inside = False
        # How many nodes lie in functions that are read only when they are called.
        self.nodes_in_functions = 0
        self._assigns: dict[SourceNode, None] = {}
        self._producers: dict[str, SourceNode] = {}
        self._uses: dict[str, dict[tuple[SourceNode, int], None]] = {}

    def __iter__(self) -> Iterator[SourceNode]:
        """The nodes in the order of their addition. The graph may be changed meanwhile."""
        return iter(list(self._node))

    def walk(self) -> Iterator[SourceNode]:
        """The nodes of this graph and of all those nested in it."""
        graphs, seen = [self], {self}
        while graphs:
            for node in graphs.pop():
                yield node
                graphs += [body for body in dict.fromkeys(node.bodies) if body not in seen]
                seen.update(node.bodies)

    def producer(self, tensor: str) -> SourceNode | None:
        return self._producers.get(tensor)

    def uses(self, tensor: str) -> list[tuple[SourceNode, int]]:
        """Each (reader, input position)."""
        return list(self._uses.get(tensor, ()))

    def is_read(self, tensor: str) -> bool:
        return bool(self._uses.get(tensor))

    def constant(self, tensor: str) -> Tensor | None:
        """The value of a tensor that a constant node gives, directly or through identities."""
        node, seen = self._producers.get(tensor), set()
        while node and node.op in IDENTITIES and len(node.inputs) == 1 and node not in seen:
            seen.add(node)
            node = self._producers.get(node.inputs[0])
        value = node.attributes.get("value") if node and not node.inputs else None
        return value if isinstance(value, Tensor) else None

    def unique_name(self, stem: str) -> str:
        """A tensor name that is not in use."""
        name, number = stem, 0
        while name in self._producers or name in self._uses:
            number += 1
            name = f"{stem}_{number}"
        return name

    def add(self, node: SourceNode) -> SourceNode:
        self._node[node] = NO_DATA
        if node.op == ASSIGN:
            self._assigns[node] = None
        for position, tensor in enumerate(node.reads):
            self._connect(tensor, node, position)
        for tensor in filter(None, node.outputs):
            if tensor in self._producers:
                raise ModelError(f"the name '{tensor}' is defined twice", node.name)
            self._producers[tensor] = node
        if self.touched is not None:
            self.touched += [node, *(reader for reader, _ in self._edges_out(node))]
        return node

    def add_input(self, tensor: str, type: TensorType, name: str | None = None) -> None:
        """An input node, listed last among the graph's inputs under its tensor's name."""
        self.add(SourceNode(INPUT, (), {"type": type}, name or tensor, (tensor,)))
        self.inputs.append(Endpoint(tensor, (tensor,)))

    def add_constant(self, tensor: str, value: Tensor) -> str:
        self.add(SourceNode(CONSTANT, (), {"value": value}, tensor, (tensor,)))
        return tensor

    def add_output(self, tensor: str, name: str | None = None) -> None:
        self.outputs.append(Endpoint(tensor, (name or tensor,)))

    def remove(self, node: SourceNode) -> None:
        """Its readers keep the names of its outputs, for whichever node defines them next."""
        for position, tensor in enumerate(node.reads):
            self._disconnect(tensor, node, position)
        for tensor in filter(None, node.outputs):
            del self._producers[tensor]
        del self._node[node]
        self._assigns.pop(node, None)

    def replace(self, old: SourceNode, new: SourceNode) -> SourceNode:
        """`new` takes the name and the outputs of `old`, unless it has its own."""
        new.name, new.outputs = new.name or old.name, new.outputs or old.outputs
        self.remove(old)
        return self.add(new)

    def set_input(self, node: SourceNode, position: int, tensor: str) -> None:
        self._disconnect(node.inputs[position], node, position)
        node.inputs = (*node.inputs[:position], tensor, *node.inputs[position + 1 :])
        self._connect(tensor, node, position)
        if self.touched is not None:
            self.touched.append(node)

    def detach(self, tensor: str) -> None:
        """Leave `tensor` without a producer, so that another node can define it."""
        node = self._producers[tensor]
        self.remove(node)
        node.outputs = [self.unique_name(f"{name}/replaced") if name == tensor else name for name in node.outputs]
        self.add(node)

    def upstream(self, tensors: Iterable[str]) -> set[SourceNode]:
        """The producers of these tensors and all that they depend on."""
        return set(post_order(self._producers_of(tensors), self._sources))

    def wanted(self) -> list[str]:
        """The outputs, and the results of those assigns that the outputs of later calls depend on."""
        tensors, waiting = [output.tensor for output in self.outputs], list(self._assigns)
        while waiting:
            read = {node.attributes["variable"] for node in self.upstream(tensors) if node.op == STATE}
            if not (due := [node for node in waiting if node.attributes["variable"] in read]):
                break
            tensors += [node.outputs[0] for node in due]
            waiting = [node for node in waiting if node not in due]
        return tensors

    def prune(self) -> None:
        """Remove every node that is neither a listed input nor needed by an output."""
        needed = self.upstream([*(endpoint.tensor for endpoint in self.inputs), *self.wanted()])
        for node in self:
            if node not in needed:
                self.remove(node)

    def ordered(self, tensors: Iterable[str]) -> list[SourceNode]:
        """What these tensors need, each node after its inputs."""
        return list(post_order(self._producers_of(tensors), self._sources, _refuse_cycle))

    def text(self) -> str:
        lines = [f"{', '.join(node.outputs)} = {node.op}({', '.join(node.reads)})  # {node.name!r}" for node in self]
        return "\n".join([*lines, *(f"output {output.tensor} {output.names[0]!r}" for output in self.outputs)])

    def _connect(self, tensor: str, node: SourceNode, position: int) -> None:
        if tensor:
            self._uses.setdefault(tensor, {})[node, position] = None

    def _disconnect(self, tensor: str, node: SourceNode, position: int) -> None:
        if tensor:
            del (uses := self._uses[tensor])[node, position]
            if self.touched is not None and len(uses) <= 2:
                self.touched += [reader for reader, _ in uses]

    def _producers_of(self, tensors: Iterable[str]) -> list[SourceNode]:
        return [self._producers[tensor] for tensor in tensors if tensor in self._producers]

    def _sources(self, node: SourceNode) -> Sequence[SourceNode]:
        return self._producers_of(node.reads) if node.inputs or node.captures else ()

    def _edges_in(self, node: SourceNode) -> Iterable[tuple[SourceNode, int]]:
        return ((self._producers[tensor], at) for at, tensor in enumerate(node.reads) if tensor in self._producers)

    def _edges_out(self, node: SourceNode) -> Iterable[tuple[SourceNode, int]]:
        return (use for tensor in node.outputs for use in self._uses.get(tensor, ()))


def _refuse_cycle(cycle: list[SourceNode]) -> None:
    raise ModelError(f"the graph has a cycle through {', '.join(node.name for node in cycle[:8])}", cycle[0].name)
