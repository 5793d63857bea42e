"""The typed, acyclic graph that passes work on. A few methods of `Graph` do all mutation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from mo.graph.dims import Shape
from mo.graph.network import NO_DATA, Network, post_order
from mo.graph.op import Assign, Constant, Op, Parameter, Result
from mo.graph.tensors import Tensor
from mo.graph.types import Array, DType, TensorType

Operand: TypeAlias = "Port | Tensor | Array | np.generic | float | Sequence[Any]"
_TERMINALS = (Parameter, Result)


class Arithmetic(Protocol):
    """What Python's operators on ports call."""

    def add(self, left: Operand, right: Operand) -> Port: ...
    def subtract(self, left: Operand, right: Operand) -> Port: ...
    def multiply(self, left: Operand, right: Operand) -> Port: ...
    def divide(self, left: Operand, right: Operand) -> Port: ...
    def floor_divide(self, left: Operand, right: Operand) -> Port: ...
    def negative(self, x: Port) -> Port: ...


class Port:
    """One output of a node: a value, with its type, its readers and the source tensors that it equals."""

    __slots__ = ("constant", "graph", "index", "names", "node", "type", "uses")
    # Makes `array * port` come to `__rmul__` instead of NumPy's own loop.
    __array_ufunc__ = None

    def __init__(self, node: Node, index: int, type: TensorType) -> None:
        self.node = node
        self.graph = node.graph
        self.constant: Tensor | None = node.op.tensor if isinstance(node.op, Constant) else None
        self.index = index
        self.type = type
        self.names: tuple[str, ...] = ()
        # An ordered set of (reader, input position).
        self.uses: dict[tuple[Node, int], None] = {}

    @property
    def op(self) -> Op:
        return self.node.op

    @property
    def dtype(self) -> DType:
        return self.type.dtype

    @property
    def shape(self) -> Shape:
        return self.type.shape

    @property
    def rank(self) -> int:
        return self.type.rank

    @property
    def readers(self) -> list[Node]:
        return list(dict.fromkeys(node for node, _ in self.uses))

    def __repr__(self) -> str:
        return f"<{self.node.name}:{self.index} {self.op.kind} {self.type}>"

    def __add__(self, other: Operand) -> Port:
        return self.graph.builder.add(self, other)

    def __radd__(self, other: Operand) -> Port:
        return self.graph.builder.add(other, self)

    def __sub__(self, other: Operand) -> Port:
        return self.graph.builder.subtract(self, other)

    def __rsub__(self, other: Operand) -> Port:
        return self.graph.builder.subtract(other, self)

    def __mul__(self, other: Operand) -> Port:
        return self.graph.builder.multiply(self, other)

    def __rmul__(self, other: Operand) -> Port:
        return self.graph.builder.multiply(other, self)

    def __truediv__(self, other: Operand) -> Port:
        return self.graph.builder.divide(self, other)

    def __rtruediv__(self, other: Operand) -> Port:
        return self.graph.builder.divide(other, self)

    def __floordiv__(self, other: Operand) -> Port:
        return self.graph.builder.floor_divide(self, other)

    def __neg__(self) -> Port:
        return self.graph.builder.negative(self)


class ConstantPort(Port):
    """It gets its node when something asks for that, so the steps of a formula on constants make none."""

    __slots__ = ("_node", "precise", "scope")
    constant: Tensor

    def __init__(self, graph: Graph, tensor: Tensor, type: TensorType, scope: str, precise: bool) -> None:
        self.graph = graph
        self.constant = tensor
        self.index = 0
        self.type = type
        self.names = ()
        self.uses = {}
        self.scope = scope
        self.precise = precise
        self._node: Node | None = None

    @property
    def node(self) -> Node:  # type: ignore[override]
        if self._node is None:
            self._node = Node(self.graph, Constant(tensor=self.constant, precise=self.precise), (), (), self.scope)
            self._node.outputs = (self,)
        return self._node


class Node:
    """An op applied to ports. `name` is the source node that it came from, and need not be unique."""

    __slots__ = ("graph", "inputs", "name", "op", "outputs")

    def __init__(self, graph: Graph, op: Op, inputs: Sequence[Port], types: Iterable[TensorType], name: str) -> None:
        self.graph = graph
        self.op = op
        self.inputs = list(inputs)
        self.outputs = tuple([Port(self, index, type) for index, type in enumerate(types)])
        self.name = name

    @property
    def output(self) -> Port:
        return self.outputs[0]

    @property
    def public_name(self) -> str:
        """What the written model calls this parameter or result."""
        assert isinstance(self.op, Parameter | Result)
        return self.op.names[0]

    def __repr__(self) -> str:
        return f"<{self.name} {self.op}>"


class Graph(Network[Node]):
    """Nodes are ops and edges are keyed by input position. A constant joins the graph when it is first read."""

    builder: Arithmetic

    def __init__(self) -> None:
        super().__init__()
        self.parameters: list[Node] = []
        self.results: list[Node] = []
        self.assigns: list[Node] = []
        # Text that the source carries beside its graph, by the path of its key.
        self.metadata: dict[tuple[str, ...], str] = {}
        # Most passes change nothing, so the order is kept until one does.
        self._order: list[Node] | None = None
        self._owners: dict[Node, None] = {}
        # Every class of op that has been added, so that a pass learns at no cost that it has nothing to do.
        self.kinds: set[type[Op]] = set()

    def __repr__(self) -> str:
        return "graph"

    __str__ = __repr__

    @property
    def bodies(self) -> list[Graph]:
        """The sub-graphs that this graph's own nodes have."""
        return [body for node in self._owners if node in self._node for body in node.op.bodies]

    @property
    def inputs(self) -> list[Port]:
        return [node.output for node in self.parameters]

    @property
    def outputs(self) -> list[Port]:
        return [node.inputs[0] for node in self.results]

    def add(self, op: Op, inputs: Sequence[Port], types: Iterable[TensorType], name: str) -> Node:
        node = Node(self, op, inputs, types, name)
        self._node[node] = NO_DATA
        self.kinds.add(type(op))
        for position, port in enumerate(inputs):
            self._connect(port, node, position)
        if isinstance(op, _TERMINALS):
            self._terminals_like(node).append(node)
        elif op.bodies:
            self._owners[node] = None
        if not (inputs and node.outputs):
            self._order = None
        if self.touched is not None:
            self.touched.append(node)
        return node

    def set_input(self, node: Node, position: int, port: Port) -> None:
        """Make `node` read `port`, which must have the type of the input that it replaces."""
        old, self._order = node.inputs[position], None
        self._disconnect(old, node, position)
        node.inputs[position] = port
        self._connect(port, node, position)
        if self.touched is not None:
            self.touched.append(node)

    def replace(self, old: Port, new: Port, uses: Iterable[tuple[Node, int]] | None = None) -> None:
        """Give the readers and the names of `old` to `new`, which holds equal values.

        If `new` depends on `old`, list in `uses` the (reader, position) pairs that are to move.
        """
        if old is new:
            return
        for node, position in list(old.uses if uses is None else uses):
            self.set_input(node, position, new)
        # A few are enough to trace a value back, and a long chain of no-ops would otherwise be quadratic.
        new.names, old.names = (old.names + new.names)[:8], ()

    def remove_if_dead(self, node: Node) -> None:
        """Remove `node` if nothing reads it, and then whatever only it read."""
        pending = [node]
        while pending:
            node = pending.pop()
            for port in node.outputs:
                if port.uses:
                    break
            else:
                if node not in self._node or isinstance(node.op, _TERMINALS):
                    continue
                for position, port in enumerate(node.inputs):
                    self._disconnect(port, node, position)
                    pending.append(port.node)
                del self._node[node]

    def remove_dead(self) -> None:
        if len(live := self.ordered()) < len(self._node):
            for node in set(self._node).difference(live):
                self.remove_if_dead(node)

    def remove_terminal(self, node: Node) -> None:
        """Remove a result, or a parameter that nothing reads."""
        self._terminals_like(node).remove(node)
        self._order = None
        for port in node.inputs:
            self._disconnect(port, node, 0)
            self.remove_if_dead(port.node)
        del self._node[node]

    def replace_terminal(self, old: Node, new: Node) -> None:
        """Put the parameter or result `new` in the place of `old`, which is removed."""
        terminals = self._terminals_like(old)
        terminals.remove(new)
        terminals.insert(terminals.index(old), new)
        self.remove_terminal(old)

    def reorder_parameters(self, parameters: Iterable[Node]) -> None:
        self.parameters, self._order = list(parameters), None

    def ordered(self) -> list[Node]:
        """The parameters, then every node that a result needs after its inputs, then the results and the assigns."""
        if self._order is None:
            ends = [*self.results, *self.assigns]
            needed = post_order([*self.parameters, *(node.inputs[0].node for node in ends)], _sources)
            self._order = [*needed, *ends]
        return self._order.copy()

    def nodes_of(self, *kinds: type[Op]) -> list[Node]:
        """The nodes whose ops are of these classes, in order."""
        if not any(issubclass(kind, kinds) for kind in self.kinds):
            return []
        return [node for node in self.ordered() if isinstance(node.op, kinds)]

    def walk(self) -> Iterator[Node]:
        """The nodes of this graph and of all its sub-graphs."""
        pending = [self]
        while pending:
            graph = pending.pop()
            pending += graph.bodies
            yield from graph.ordered()

    def _terminals_like(self, node: Node) -> list[Node]:
        if isinstance(node.op, Assign):
            return self.assigns
        return self.results if node.inputs else self.parameters

    def _connect(self, port: Port, node: Node, position: int) -> None:
        assert port.graph is self, f"{port} belongs to another graph"
        port.uses[node, position] = None
        if (producer := port.node) not in self._node:
            self._node[producer] = NO_DATA
            self.kinds.add(type(producer.op))

    def _disconnect(self, port: Port, node: Node, position: int) -> None:
        del port.uses[node, position]
        if self.touched is not None and 0 < len(port.uses) <= 2 and len(readers := port.readers) == 1:
            self.touched += readers

    def _edges_in(self, node: Node) -> Iterable[tuple[Node, int]]:
        return ((port.node, position) for position, port in enumerate(node.inputs))

    def _edges_out(self, node: Node) -> Iterable[tuple[Node, int]]:
        return (use for port in node.outputs for use in port.uses)


def declared_axes(terminal: Node) -> tuple[str, ...]:
    """What the source calls each axis of an output, if it agrees about the rank. An input's type holds its own."""
    names = terminal.op.axis_names if isinstance(terminal.op, Result) else ()
    return names if names and len(names) == len(terminal.inputs[0].type.dims or ()) else ()


def _sources(node: Node) -> Sequence[Node]:
    return [port.node for port in node.inputs] if node.inputs else ()
