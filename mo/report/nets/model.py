"""A graph as the report sees it."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mo.graph.types import format_shape

# Longer constants are shown by their type alone.
SHOWN_VALUES = 8


class Stored(NamedTuple):
    """The numbers of a constant. Constants that share them have one `key`."""

    key: Hashable
    elements: int
    bytes: int
    text: str = ""


@dataclass(eq=False)
class Value:
    """A tensor. Its type is empty where nothing tells it."""

    name: str
    dtype: str = ""
    shape: str = ""
    aliases: tuple[str, ...] = ()
    note: str = ""
    stored: Stored | None = None

    @property
    def type(self) -> str:
        return self.dtype + self.shape


@dataclass(eq=False)
class Step:
    """A node that is no constant."""

    op: str
    name: str
    inputs: list[Value]
    outputs: list[Value]
    attributes: dict[str, str] = field(default_factory=dict)
    role: Literal["input", "output", "op"] = "op"
    # Each with its label. Several steps may call one function.
    bodies: list[tuple[str, Net]] = field(default_factory=list)
    # The nodes of the source graph or of the core graph that it stands for.
    nodes: list[Hashable] = field(default_factory=list)


@dataclass(eq=False)
class Net:
    """Each step comes after those that it reads."""

    steps: list[Step] = field(default_factory=list)

    def walk(self) -> Iterator[Net]:
        """This net and those nested in it, each once and after the one that owns it."""
        found, seen = [self], {self}
        for net in found:
            yield net
            for _, body in (pair for step in net.steps for pair in step.bodies):
                if body not in seen:
                    seen.add(body)
                    found.append(body)


def constant(name: str, dtype: str, shape: Sequence[int], bits: int, key: Hashable, text: str = "") -> Value:
    elements = math.prod(shape)
    return Value(name, dtype, format_shape(shape), stored=Stored(key, elements, (elements * bits + 7) // 8, text))
