"""State that OpenVINO's CPU device can hold."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mo.plugin import Builder, Port, TensorType, ops

from .catalogue import Workaround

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
