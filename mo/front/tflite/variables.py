"""Resource variables. Their ops run in the file's order, so each read sees the last assignment in front of it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mo.errors import ModelError, UnsupportedError
from mo.front.source import ASSIGN, IDENTITY, STATE, SourceGraph, SourceNode
from mo.graph.types import TensorType

OPS = ("VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE", "CALL_ONCE")
FIRST_VALUE = "tflite.FirstValue"


class Variables:
    """Those of one subgraph."""

    def __init__(self, graph: SourceGraph) -> None:
        self._graph = graph
        self._handles: dict[str, str] = {}
        self._states: dict[str, str] = {}
        self._reads: list[SourceNode] = []
        # The tensor that each assigned variable holds by now.
        self.assigned: dict[str, str] = {}
        self.initializer: SourceGraph | None = None

    def add(
        self,
        op: str,
        inputs: Sequence[str],
        outputs: Sequence[str],
        attributes: Mapping[str, Any],
        result_type: Callable[[], TensorType],
    ) -> None:
        wanted = {"VAR_HANDLE": (0, 1), "READ_VARIABLE": (1, 1), "ASSIGN_VARIABLE": (2, 0)}[op]
        if (len(inputs), len(outputs)) != wanted:
            raise ModelError(f"{op} has {len(inputs)} input(s) and {len(outputs)} output(s)")
        if op == "VAR_HANDLE":
            parts = attributes.get("container"), attributes.get("shared_name")
            self._handles[outputs[0]] = "/".join(filter(None, parts))
            return
        if (variable := self._handles.get(inputs[0])) is None:
            raise UnsupportedError(f"{op} is given a variable from another subgraph, which is not supported")
        if op == "ASSIGN_VARIABLE":
            self.assigned[variable] = inputs[1]
        else:
            value = self.assigned.get(variable) or self._state(variable, result_type())
            self._reads.append(self._graph.add(SourceNode(IDENTITY, [value], {}, f"{outputs[0]}/{op}", outputs)))

    def _state(self, variable: str, type: TensorType) -> str:
        if variable not in self._states:
            graph = self._graph
            first, state = (graph.unique_name(f"{variable}/{part}") for part in ("first", "state"))
            bodies = [self.initializer] if self.initializer is not None else []
            graph.add(SourceNode(FIRST_VALUE, (), {"variable": variable}, first, [first], bodies=bodies))
            graph.add(SourceNode(STATE, [first], {"variable": variable, "type": type}, state, [state]))
            self._states[variable] = state
        return self._states[variable]

    def keep_for_next_call(self) -> None:
        """A variable that this subgraph only reads is a constant."""
        graph = self._graph
        for variable, state in self._states.items():
            if variable in self.assigned:
                name = graph.unique_name(f"{variable}/assigned")
                graph.add(SourceNode(ASSIGN, [self.assigned[variable]], {"variable": variable}, name, [name]))
            elif node := graph.producer(state):
                graph.replace(node, SourceNode(IDENTITY, node.inputs))

    def give_as_outputs(self) -> None:
        """For the subgraph that runs once."""
        self._graph.outputs.clear()
        for variable, tensor in self.assigned.items():
            self._graph.add_output(tensor, variable)

    def refuse(self, refusal: SourceNode) -> None:
        """Put a node like this one in the place of whatever reads a variable, so that only a cut model converts."""
        for node in self._reads:
            self._graph.replace(node, dataclasses.replace(refusal))
