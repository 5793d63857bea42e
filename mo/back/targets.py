"""What a target declares. Declaring is cheap: a target's code is imported only when it is chosen."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, Protocol

from mo.declarations import check_name, declare
from mo.options.flags import Flag, Options

if TYPE_CHECKING:
    from mo.back.emitting import Emitters
    from mo.graph.graph import Graph
    from mo.graph.types import Array
    from mo.rewrite.context import Context


class Destination(Protocol):
    """Where a writer's files go: `open(stem + suffix)`. The file that refers to the others is opened last."""

    stem: str

    def open(self, name: str) -> BinaryIO: ...


class Interpreter(NamedTuple):
    """How --verify runs a target that has no runtime to install."""

    title: str
    # From the main file and the inputs to the outputs.
    run: Callable[[Path, Sequence[Array]], list[Array]]
    tolerance: Callable[[Options], float] | None = None


class Target:
    """A kind of file to write. Making one registers it.

    `write` takes the graph, a `Destination`, the target's `Emitters` and the `Context`. It, `interpreter`, `emitters`
    and `runner` may be named as "module:name" and "module", relative to the declaring package too.
    """

    def __init__(
        self,
        name: str,
        write: str | Callable[[Graph, Destination, Emitters, Context], None],
        *,
        suffix: str | None = None,
        title: str | None = None,
        flags: Sequence[Flag] = (),
        emitters: str | None = None,
        runner: str | None = None,
        interpreter: str | Interpreter | None = None,
        disables: Collection[str] = (),
        repeats: Mapping[str, Collection[str]] | None = None,
    ) -> None:
        check_name("target", name)
        self.name = name
        self.write = write
        # Of the main file.
        self.suffix = suffix or f".{name}"
        self.title = title or name
        self.flags = flags
        # A package of modules with emitters.
        self.emitters = emitters
        # For --verify: a module that runs the file in another process, or an interpreter that does so in this one.
        self.runner = runner
        self.interpreter = interpreter
        self.disables = disables
        # For a back stage, the ids of middle passes that run in it too.
        self.repeats = repeats or {}
        self.origin = declare(self)
