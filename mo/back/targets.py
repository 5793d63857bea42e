"""What a target provides, and how its package is found."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Protocol

from mo.errors import UnsupportedError
from mo.graph.graph import Graph
from mo.graph.op import Constant, Op, Parameter, Result
from mo.graph.types import Array
from mo.options.flags import Options
from mo.rewrite.context import Context
from mo.rewrite.plugins import Plugin
from mo.rewrite.registry import members


class Destination(Protocol):
    """Where a writer's files go. The file that refers to the others is opened last."""

    stem: str

    def open(self, name: str) -> BinaryIO: ...


@dataclass(eq=False)
class Emitter:
    target: str
    ops: tuple[type[Op], ...]
    function: Callable[..., Any]


def emitter(target: str, *ops: type[Op]) -> Callable[[Callable[..., Any]], Emitter]:
    """Declares how a target writes these ops and their subclasses. A later emitter of an op supersedes an earlier."""
    return lambda function: Emitter(target, ops, function)


class Emitters:
    def __init__(self, target: str, found: Iterable[Emitter]) -> None:
        self._target = target
        self._table = {op: item.function for item in found if item.target == target for op in item.ops}

    @property
    def table(self) -> Mapping[type[Op], Callable[..., Any]]:
        return self._table

    def find(self, op: Op) -> Callable[..., Any] | None:
        for kind in type(op).__mro__:
            if kind in self._table:
                return self._table[kind]
        return None

    def check(self, graph: Graph) -> None:
        """Refuse, in one list, all the ops that the target lacks."""
        missing: dict[str, list[str]] = {}
        for node in graph.walk():
            if not isinstance(node.op, Constant | Parameter | Result) and self.find(node.op) is None:
                missing.setdefault(node.op.kind, []).append(node.name)
        if missing:
            lines = "".join(f"\n  {kind} ({len(names)}): {', '.join(names[:10])}" for kind, names in missing.items())
            raise UnsupportedError(f"These ops cannot be written for the target {self._target}:{lines}")


class Interpreter(NamedTuple):
    """How --verify runs a target that has no runtime to install."""

    title: str
    # From the main file and the inputs to the outputs.
    run: Callable[[Path, Sequence[Array]], list[Array]]
    tolerance: Callable[[Options], float]


class Target(NamedTuple):
    """The value of `TARGET` in `mo.back.<name>`. Its emitters are the modules of `mo.back.<name>.emitters`."""

    title: str
    # The suffix of the main file.
    suffix: str
    write: Callable[[Graph, Destination, Emitters, Context], None]
    interpreter: Interpreter | None = None


def load_target(name: str) -> Target:
    target: Target = importlib.import_module(f"mo.back.{name}").TARGET
    return target


def load_emitters(name: str, plugins: Iterable[Plugin]) -> Emitters:
    package = importlib.import_module(f"mo.back.{name}.emitters")
    found = pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    return Emitters(name, members([*(Plugin(importlib.import_module(item.name)) for item in found), *plugins], Emitter))
