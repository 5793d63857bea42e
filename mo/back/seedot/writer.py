"""Writes a core graph as a SeeDot program, its weights file and a manifest."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from mo.back.emitting import Emitters
from mo.back.seedot import tree
from mo.back.seedot.interpreter import MAX_RANK
from mo.back.seedot.manifest import MANIFEST, PROGRAM, FixedPoint, Manifest, Terminal, as_text
from mo.back.targets import Destination
from mo.errors import MoError, UnsupportedError
from mo.graph.graph import Graph, Node, Port
from mo.graph.op import Constant, Parameter
from mo.graph.tensors import Tensor
from mo.graph.types import Ints
from mo.rewrite.context import Context

# Athos recurses once for each step.
_SAFE_LENGTH = 1000
_COARSE_ROUNDING = 0.01


class Variable(NamedTuple):
    """A name of the program. It holds a port's elements in row-major order, but perhaps in another shape."""

    name: str
    shape: Ints
    is_position: bool = False


def write(graph: Graph, destination: Destination, emitters: Emitters, context: Context) -> None:
    format = FixedPoint(context.options.seedot_scale, context.options.seedot_bits)
    weights = f"{destination.stem}_input_weights_fixedpt_scale_{format.scale}.inp"
    program = SeeDotWriter(format, destination.open(weights), context).program(graph, emitters)
    if len(program) > _SAFE_LENGTH:
        context.warn(f"The program has {len(program)} steps, so Athos may need a larger stack (ulimit -s).")
    inputs, outputs = (list(map(_terminal, side)) for side in (graph.parameters, graph.results))
    destination.open(MANIFEST).write(Manifest(format, weights, inputs, outputs).text().encode())
    destination.open(PROGRAM).write(tree.dumps(program))


def _terminal(node: Node) -> Terminal:
    port = (node.inputs or node.outputs)[0]
    return Terminal(node.public_name, port.dtype.name, shape_of(port))


def shape_of(port: Port) -> Ints:
    if (shape := port.type.static_shape) is None or 0 in shape:
        raise UnsupportedError(f"SeeDot needs fixed shapes that are not empty, but a value is {port.type}")
    return shape


class SeeDotWriter:
    """Emitters call `read` and `let`; `node` is the core node that is being written.

    A change of shape becomes a step only when a reader needs that shape.
    """

    node: Node

    def __init__(self, format: FixedPoint, weights: BinaryIO, context: Context) -> None:
        self.format = format
        self._weights = weights
        self._context = context
        self._inputs: list[tree.Let] = []
        self._steps: list[tree.Let] = []
        self._values: dict[Port, Variable] = {}
        self._shaped: dict[tuple[str | Tensor, Ints], Variable] = {}
        self._shared: set[str] = set()

    def program(self, graph: Graph, emitters: Emitters) -> list[tree.Let]:
        outputs = []
        for self.node in graph.ordered():
            try:
                if self.node.outputs:
                    self._emit(emitters)
                else:
                    outputs.append(self._output(self.node.inputs[0], graph))
            except MoError as error:
                error.node = error.node or self.node.name
                raise
        for value in outputs:
            self.let("Output", value.shape, expr=tree.reference(value.name), outputToParty=tree.CLIENT)
        return self._inputs + self._steps

    def value(self, source: Port | Variable) -> Variable:
        """`source` in whichever shape it has been computed."""
        if isinstance(source, Variable):
            return source
        return self._values[source] if source.constant is None else self._constant(source, shape_of(source) or (1,))

    def read(self, source: Port | Variable, shape: Sequence[int] | None = None) -> tree.Node:
        """An operand that holds `source`, in its own shape or in this one."""
        if shape is None:
            shape = source.shape if isinstance(source, Variable) else shape_of(source)
        wanted = tuple(shape) or (1,)
        value = self._constant(source, wanted) if isinstance(source, Port) and source.constant else self.value(source)
        if value.is_position:
            raise UnsupportedError("in SeeDot the result of ArgMax can only be one output of the model")
        if value.shape != wanted:
            if (value.name, wanted) not in self._shaped:
                self._shaped[value.name, wanted] = self.copy(value, wanted)
            value = self._shaped[value.name, wanted]
        self._shared.add(value.name)
        return tree.reference(value.name)

    def number(self, value: float) -> Variable:
        """A constant of the server's that is not in the graph."""
        self._weights.write(as_text(self.format.integers(np.array([value]))).encode())
        return self._input((1,), tree.SERVER)

    def copy(self, value: Variable, shape: Ints | None = None) -> Variable:
        shape = shape or value.shape
        return self.let("Reshape", shape, expr=self.read(value), shape=shape, order=None)

    def let(self, kind: str, result: Sequence[int], /, **fields: Any) -> Variable:
        """Add a step whose result has the given shape."""
        if len(result) > MAX_RANK:
            raise UnsupportedError(f"SeeDot has tensors up to rank {MAX_RANK}, but this needs rank {len(result)}")
        # Athos pastes these into comments of the code that it writes.
        metadata = {"TFOpName": kind, "TFNodeName": re.sub(r"[^A-Za-z0-9_/.:-]", "_", self.node.name)}
        step = tree.Let(f"J{len(self._inputs) + len(self._steps)}", tree.Node(kind, {"metadata": metadata, **fields}))
        (self._inputs if kind == "Input" else self._steps).append(step)
        return Variable(step.name, tuple(result))

    @property
    def follows_relu(self) -> bool:
        return bool(self._steps) and self._steps[-1].value.fields.get("op") == tree.operator("RELU")

    def check_factor(self, port: Port) -> None:
        """Warn of weights that the scale leaves too few digits."""
        if port.constant is not None:
            largest = max(float(np.abs(port.constant.read(region)).max()) for region in port.constant.blocks())
            steps = largest * 2**self.format.scale
            if 0 < steps < 0.5 / _COARSE_ROUNDING and steps != round(steps):
                self._context.warn(
                    f"Node '{self.node.name}': its weights are at most {largest:.2g}, which scale {self.format.scale} "
                    "rounds coarsely. Raise --seedot_scale, and check with --verify."
                )

    def _emit(self, emitters: Emitters) -> None:
        node = self.node
        if isinstance(node.op, Parameter):
            self._values[node.output] = self._input(shape_of(node.output) or (1,), tree.CLIENT)
        elif not isinstance(node.op, Constant):
            function = emitters.find(node.op)
            assert function is not None
            results = function(self, node.op, *node.inputs)
            self._values.update(zip(node.outputs, results if isinstance(results, list) else [results], strict=True))

    def _output(self, port: Port, graph: Graph) -> Variable:
        """Athos frees or rescales an output that has another reader, so such a one is copied."""
        value = self.value(port)
        if not (port.type.is_float or value.is_position):
            raise UnsupportedError(f"the only {port.dtype.name} output that SeeDot has is that of ArgMax")
        is_repeated = [self._values.get(other) for other in graph.outputs].count(value) > 1
        return self.copy(value) if is_repeated or value.name in self._shared else value

    def _input(self, shape: Ints, party: tree.Member) -> Variable:
        value = self.let("Input", shape, shape=shape, dataType="float32", isSecret=True, inputByParty=party)
        self._shared.add(value.name)
        return value

    def _constant(self, port: Port, shape: Ints) -> Variable:
        tensor = port.constant
        assert tensor is not None
        if (tensor, shape) not in self._shaped:
            for block in map(tensor.read, tensor.blocks()):
                if problem := self.format.misfit(block):
                    raise UnsupportedError(f"a constant {problem}")
                self._weights.write(as_text(self.format.integers(block)).encode())
            tensor.release()
            self._shaped[tensor, shape] = self._input(shape, tree.SERVER)
        return self._shaped[tensor, shape]
