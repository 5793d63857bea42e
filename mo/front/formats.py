"""What a source format declares. Declaring is cheap: a format's code is imported only when it is chosen."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mo.declarations import check_name, declare
from mo.errors import ModelError
from mo.graph.files import MappedFile
from mo.options.flags import Flag, Options

if TYPE_CHECKING:
    from mo.front.source import SourceGraph
    from mo.rewrite.context import Context

# What may come before the first word of a text file.
TEXT_START = rb"(?:\xef\xbb\xbf)?\s*"
SIGNATURE = Flag(
    "--signature", str, "The signature of a SavedModel or a TFLite file; by default serving_default.", metavar="KEY"
)


class Format:
    """A kind of model file. Making one registers it.

    `read` gives the `SourceGraph` for a `Context`. It, `extractors` and `runner` may be named as "module:name" and
    "module", relative to the declaring package too.
    """

    def __init__(
        self,
        name: str,
        *,
        read: str | Callable[[Context], SourceGraph],
        title: str | None = None,
        recognize: Callable[[MappedFile], float] = lambda file: False,
        suffixes: Collection[str] = (),
        folder_files: Collection[str] = (),
        packages: Collection[str] = (),
        aliases: Collection[str] = (),
        flags: Sequence[Flag] = (),
        extractors: str | None = None,
        runner: str | None = None,
        optimizes: bool = False,
        ignored_attributes: Collection[str] = (),
        commutative: Collection[str] = (),
        disables: Collection[str] = (),
        error: type[ModelError] = ModelError,
    ) -> None:
        check_name("format", name)
        self.name = name
        self.title = title or name
        self.read = read
        # True if the content is surely of this format. A number below 1 lets the file's name and the flags decide.
        self.recognize = recognize
        self.suffixes = suffixes
        # A folder that has one of these files is a model of this format.
        self.folder_files = folder_files
        # The Python packages whose objects the reader takes.
        self.packages = packages
        self.aliases = aliases
        self.flags = flags
        # A package of modules with extractors, each imported when a model has one of its ops.
        self.extractors = extractors
        # A module that runs the model in its framework, for --verify.
        self.runner = runner
        # Whether the runner heeds `model["optimized"]`, by running with the framework's own optimizations.
        self.optimizes = optimizes
        # Attributes that cannot change the result of any op.
        self.ignored_attributes = ignored_attributes
        # Ops whose two operands patterns may swap.
        self.commutative = commutative
        self.disables = disables
        # What a damaged file is reported as.
        self.error = error
        self.origin = declare(self)


def starts_with(pattern: bytes, file: MappedFile) -> bool:
    """Whether a regular expression matches the first bytes of a file."""
    return re.match(pattern, file.data[:4096], re.DOTALL) is not None


def open_model(options: Options) -> MappedFile:
    """`input_model`, whether it is a path, bytes or a protobuf message."""
    model = options.input_model
    if isinstance(model, Path):
        return MappedFile.open(model)
    return MappedFile(model if isinstance(model, bytes) else model.SerializeToString())
