"""The bases of the work-arounds: passes that replace a form which OpenVINO gets wrong by one that it gets right."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from mo.plugin import (
    BackReplacementPattern,
    Builder,
    Match,
    Node,
    Op,
    Port,
    Skip,
    Tensor,
    ops,
)

from ..repairs import Fence as Fence
from ..repairs import fenced as fenced

if TYPE_CHECKING:
    from mo.testing import RandomBuilder

RUNS_RIGHT = Skip("OpenVINO computes this form rightly")
# These only move the values of their first operand.
MOVERS = (ops.Reshaping, ops.Transpose, ops.Slice, ops.Broadcast)
# OpenVINO moves a Transpose through these, or looks past them for one.
PASSED_BY_TRANSPOSE = (ops.Binary, ops.Convert, ops.Unary, ops.FakeQuantize)

Kinds = tuple[type[Op], ...]

_REACH = 6


class Workaround(BackReplacementPattern):
    """The docstring names the fault and `example` shows it. The tests run each example with and without its pass."""

    # A later stage may build the faulty form again.
    stage: ClassVar[str | tuple[str, ...]] = ("legalize", "finish")
    seen_on: ClassVar[tuple[str, ...]] = ("2026.5",)
    # The value of ONEDNN_MAX_CPU_ISA that the fault needs, if it does not show on every processor.
    isa: ClassVar[str | None] = None
    # Whether the fault needs OpenVINO's integer kernels, which the tests otherwise turn off.
    needs_integer_kernels: ClassVar[bool] = False
    # The example's inputs, where random ones would not show the fault.
    feed: ClassVar[Sequence[Any]] = ()

    @staticmethod
    def example(b: RandomBuilder) -> Port | Sequence[Port]:
        """Builds a smallest graph with the fault, and gives its outputs."""
        raise NotImplementedError


class Fencing(Workaround):
    """Puts a fence between the root of the pattern and its operand "fenced", where `is_affected`."""

    stage: ClassVar[str | tuple[str, ...]] = "finish"

    def is_affected(self, b: Builder, m: Match) -> bool:
        return True

    def rewrite(self, b: Builder, m: Match) -> Sequence[Port] | Skip:
        if isinstance(m.fenced.op, Fence) or not self.is_affected(b, m):
            return RUNS_RIGHT
        fence = fenced(b, m.fenced)
        return b.apply_all(m.root.op, *(fence if port is m.fenced else port for port in m.root.inputs))


class Correction(Workaround, ABC):
    """Keeps an op, and mends its operands or its results."""

    stage: ClassVar[str | tuple[str, ...]] = "finish"
    # What it builds has the op again.
    once = True

    def rewrite(self, b: Builder, m: Match) -> Port | Sequence[Port] | Skip:
        return self.corrected(b, m.root) or RUNS_RIGHT

    @classmethod
    def takes(cls, node: Node) -> bool:
        assert cls.pattern is not None
        return cls.pattern.admits(type(node.op), None)

    @abstractmethod
    def corrected(self, b: Builder, node: Node) -> Port | Sequence[Port] | None:
        """New values for the results of `node`, or None if OpenVINO computes it rightly."""


def fence_operands(b: Builder, node: Node, is_at_risk: Callable[[Port], bool]) -> Port | Skip:
    """`node` again, with a fence in front of each operand that is at risk."""
    operands = [fenced(b, port) if is_at_risk(port) else port for port in node.inputs]
    return RUNS_RIGHT if operands == node.inputs else b.apply(node.op, *operands)


def never_empty(b: Builder, x: Port, axis: int, neutral: int) -> Port:
    if isinstance(size := x.shape[axis], int) and size > 0:
        return x
    return b.pad(x, [0] * x.rank, [int(at == axis) for at in range(x.rank)], neutral)


def stored(weights: Port) -> Tensor | None:
    """The constant that `weights` is, or is decoded from."""
    is_quantized = isinstance(weights.op, ops.Dequantize | ops.FakeQuantize)
    return weights.node.inputs[0].constant if is_quantized else weights.constant


def nearby(port: Port, neighbours: Callable[[Port], Sequence[Port]]) -> Iterator[Port]:
    """`port` and what lies a few steps from it."""
    level = [port]
    for _ in range(_REACH):
        yield from level
        level = list(dict.fromkeys(other for one in level for other in neighbours(one)))


def readers(port: Port, through: Kinds) -> Iterator[Node]:
    """What reads `port`, directly or behind a few ops of these kinds."""

    def behind(one: Port) -> list[Port]:
        return [result for node in one.readers if isinstance(node.op, through) for result in node.outputs]

    for found in nearby(port, behind):
        yield from found.readers


def downstream(ports: Sequence[Port], is_passed: Callable[[Node], bool]) -> Iterator[Node]:
    """What reads these ports, directly or behind any number of nodes that are passed."""
    waiting, seen = [node for port in ports for node in port.readers], set()
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            yield node
            if is_passed(node):
                waiting += [reader for result in node.outputs for reader in result.readers]


def sources(port: Port, through: Kinds) -> Iterator[Port]:
    """`port`, and what a few ops of these kinds make it from."""
    return nearby(port, lambda one: one.node.inputs if isinstance(one.op, through) else [])
