"""The part of the builder that knows no particular op."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast

import numpy as np
import numpy.typing as npt

from mo.errors import ModelError, UnsupportedError
from mo.graph.flexible import FlexibleTypes
from mo.graph.folding import fold, infer
from mo.graph.graph import Arithmetic, ConstantPort, Graph, Operand, Port
from mo.graph.op import Assign, Constant, Op, Parameter, ReadValue, Result, constant_type
from mo.graph.tensors import ArrayTensor, Tensor
from mo.graph.types import F32, F64, Array, Ints, TensorType

MAX_NESTING = 32

# For one body: the ports of the graph around it that it reads, and the parameters that stand for them.
Captures = dict[Port, Port]


class CoreBuilder:
    """`static_shape` promises that the written model is never reshaped, so that present sizes may be relied on."""

    def __init__(self, graph: Graph | None = None, *, static_shape: bool = False) -> None:
        self.graph = Graph() if graph is None else graph
        self.graph.builder = cast(Arithmetic, self)
        self.static_shape = static_shape
        # The name that new nodes take.
        self.scope = ""
        self._nesting: list[tuple[Graph, Captures]] = []
        self._flexible = FlexibleTypes()
        # For each inner loop by name, the carried types that it settled on when it was last built.
        self._settled: dict[str, list[tuple[TensorType, TensorType]]] = {}

    def input(self, type: TensorType, *names: str) -> Port:
        """Add an input to the graph."""
        node = self.graph.add(Parameter(type=type, names=names), (), [type], names[0] if names else self.scope)
        return node.output

    def output(self, port: Port, *names: str) -> None:
        """Add an output to the graph."""
        self.graph.add(Result(names=names), [self._local(port)], (), names[0] if names else self.scope)

    def read_state(self, variable: str, initial: Port, type: TensorType | None = None) -> Port:
        """What the last call wrote. Give the `type` if later values differ in shape from the first."""
        if self._nesting:
            raise UnsupportedError(f"the state '{variable}' is used inside a branch or a loop")
        return self.apply(ReadValue(variable=variable, type=type or initial.type.plain()), initial)

    def write_state(self, variable: str, value: Port) -> None:
        """Set what the next call reads."""
        if self._nesting:
            raise UnsupportedError(f"the state '{variable}' is used inside a branch or a loop")
        if any(node.op.attributes["variable"] == variable for node in self.graph.assigns):
            raise ModelError(f"the state '{variable}' is assigned twice")
        self.graph.add(Assign(variable=variable), [value], (), f"{variable}/Assign")

    def constant(self, value: Operand, dtype: npt.DTypeLike | None = None, *, precise: bool = False) -> Port:
        """Python floats become float32 and Python integers int64. A port passes through."""
        if isinstance(value, Port):
            return value
        if not isinstance(value, Tensor):
            try:
                array = np.asarray(value, dtype)
            except OverflowError:
                raise ModelError(f"{value!r:.80} does not fit {np.dtype(dtype).name}") from None
            if dtype is None and array.dtype == F64 and not isinstance(value, np.ndarray | np.generic):
                array = array.astype(F32)
            value = ArrayTensor(array)
        return ConstantPort(self.graph, value, constant_type(value), self.scope, precise)

    def apply(self, op: Op, *operands: Operand) -> Port:
        """Add an op that has one result. On constants it gives a constant, and no node."""
        (result,) = self.apply_all(op, *operands)
        return result

    def apply_all(self, op: Op, *operands: Operand) -> Sequence[Port]:
        """Like `apply`, for an op of any number of results."""
        if isinstance(op, Constant):
            return [self.constant(op.tensor, precise=op.precise)]
        ports = [x if isinstance(x, Port) else self.constant(x) for x in operands]
        types = infer(op, [port.type for port in ports])
        constants = [port for port in ports if isinstance(port, ConstantPort)]
        if ports and len(constants) == len(ports):
            precise = True in [port.precise for port in constants]
            if len(types) == 1 and (array := types[0].known) is not None and op.foldable:
                return [ConstantPort(self.graph, ArrayTensor(array), types[0], self.scope, precise)]
            if (folded := fold(op, [port.constant for port in constants], types)) is not None:
                return [self.constant(tensor, precise=precise) for tensor in folded]
        if self.static_shape and ports and types and all(type.known is not None for type in types):
            return [self.constant(cast(Array, type.known)) for type in types]
        return self.graph.add(op, [self._local(port) for port in ports], types, self.scope).outputs

    def known(self, port: Port, what: str) -> Array:
        """The values of an operand that must be known while converting."""
        value = port.type.known if port.constant is None else port.constant.numpy()
        if value is None:
            raise UnsupportedError(f"{what} must be known while converting, but is computed at run time")
        return value

    def known_ints(self, port: Port, what: str) -> Ints:
        """Like `known`, as a flat tuple."""
        return tuple(map(int, self.known(port, what).ravel().tolist()))

    def known_int(self, port: Port, what: str) -> int:
        """Like `known`, for one number."""
        values = self.known_ints(port, what)
        if len(values) != 1:
            raise UnsupportedError(f"{what} must be one number, but is {port.type}")
        return values[0]

    def flexible(self, port: Port) -> TensorType:
        """What holds of `port` even after the written model is reshaped."""
        return port.type if self.static_shape else self._flexible.of(port)

    @contextmanager
    def inside(self, body: Graph, captures: Captures) -> Iterator[None]:
        """Build into `body` for a while. Outer ports that it reads are noted in `captures`."""
        if len(self._nesting) >= MAX_NESTING:
            raise UnsupportedError(f"control flow is nested more than {MAX_NESTING} deep")
        self._nesting.append((self.graph, captures))
        self.graph, body.builder = body, cast(Arithmetic, self)
        try:
            yield
        finally:
            self.graph, _ = self._nesting.pop()

    def _local(self, port: Port) -> Port:
        """`port` as the current graph sees it."""
        home = port.graph
        if home is self.graph:
            return port
        if isinstance(port, ConstantPort):
            return ConstantPort(self.graph, port.constant, port.type, port.node.name, port.precise)
        graphs = [graph for graph, _ in self._nesting] + [self.graph]
        for depth in range(graphs.index(home), len(self._nesting)):
            captures = self._nesting[depth][1]
            if port not in captures:
                parameter = graphs[depth + 1].add(Parameter(type=port.type), (), [port.type], port.node.name)
                captures[port] = parameter.output
            port = captures[port]
        return port
