"""State that OpenVINO's CPU device can hold."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mo.plugin import Builder, Port, TensorType, ops

from .catalogue import MOVERS, Workaround, fenced, sources, stored

if TYPE_CHECKING:
    from mo.testing import RandomBuilder

# The types in which OpenVINO computes these anyway.
_HELD_AS = {"float64": "float32", **dict.fromkeys(["int64", "uint64", "uint32", "int16", "uint16"], "int32")}


class HoldStateIn32Bits(Workaround):
    """OpenVINO leaves the outputs unwritten if a state has a type that it converts, such as int64."""

    stage = "legalize"

    def run(self, b: Builder) -> None:
        for node in b.graph.nodes_of(ops.ReadValue):
            if held := _HELD_AS.get(node.output.dtype.name):
                b.scope, type = node.name, TensorType(np.dtype(held), node.output.type.dims)
                state = b.read_state(node.op.attributes["variable"], b.convert(node.inputs[0], type.dtype), type)
                b.graph.replace(node.output, b.convert(state, node.output.dtype))
                b.graph.remove_if_dead(node)
        for node in b.graph.assigns:
            if held := _HELD_AS.get(node.inputs[0].dtype.name):
                b.scope = node.name
                b.graph.set_input(node, 0, b.convert(node.inputs[0], np.dtype(held)))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x, count = b.parameter("x", (2,)), b.maximum(b.read_state("count", b.constant([3, 5])), 4)
        b.write_state("count", count)
        return x * b.convert(count, x.dtype)


class CopyInputIntoState(Workaround):
    """If a state is set to an input as it is, OpenVINO lets the input's other readers read the state's memory."""

    stage = "finish"

    def run(self, b: Builder) -> None:
        for node in b.graph.assigns:
            (port,) = node.inputs
            if any(isinstance(found.op, ops.Parameter) for found in sources(port, (*MOVERS, ops.Convert))):
                b.scope = node.name
                b.graph.set_input(node, 0, fenced(b, port))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        x = b.parameter("x", (3,))
        b.write_state("last", x)
        return x * b.read_state("last", b.random(3))


class SetConstantStateAtRunTime(Workaround):
    """OpenVINO never sets a state to a constant. So the constant is cut out of a tensor that also holds the state."""

    stage = "finish"

    def run(self, b: Builder) -> None:
        states = {node.op.attributes["variable"]: node.output for node in b.graph.nodes_of(ops.ReadValue)}
        for node in b.graph.assigns:
            (port,), state = node.inputs, states.get(node.op.attributes["variable"])
            if state is None or (stored(port) is None and port.type.known is None):
                continue
            b.scope, shape = node.name, b.shape_of(port)
            both = fenced(b, b.concat([b.reshape(port, [-1]), b.reshape(state, [-1])], 0))
            b.graph.set_input(node, 0, b.reshape(b.slice(both, [0], [0], [b.reduce(ops.ReduceProd, shape)]), shape))

    @staticmethod
    def example(b: RandomBuilder) -> Port:
        is_first = b.read_state("is_first", b.constant([1.0]))
        b.write_state("is_first", b.constant([0.0]))
        return b.parameter("x", (2,)) + is_first
