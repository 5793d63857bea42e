"""One conversion with all that the options ask for around it. The command line and the Python API both run this."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mo.back.destinations import write_files
from mo.back.targets import Destination
from mo.collector import resting_collector
from mo.errors import ModelError, MoError
from mo.graph.files import Sources
from mo.graph.op import Constant
from mo.inspection.observers import Dumps, Explanations, Log
from mo.options.flags import Options
from mo.pipeline import Conversion
from mo.registry import Registry
from mo.rewrite.context import Context, Observer

if TYPE_CHECKING:
    from mo.verify.results import Verification

Progress = Callable[[str], None]
_NAMED_FILES = 4
_FREE_BYTES, _GROWTH = 60_000_000, 200


def _silently(activity: str) -> None:
    """The progress of a caller that shows none."""


def _size_in_memory(model: Any) -> int:
    """0 for a framework's object that is no message."""
    if isinstance(model, bytes):
        return len(model)
    return model.ByteSize() if hasattr(model, "ByteSize") else 0


def repaired(
    options: Options, *, by_layer: bool = False, progress: Progress = _silently
) -> tuple[Options, Verification | None]:
    """With --repair, the options with the repairs that the model needs, and how it then compares with the source."""
    if not options.repair:
        return options, None
    from mo.verify.repair import repair

    repairs, verification = repair(options, progress, by_layer=by_layer)
    return dataclasses.replace(options, repairs=repairs), verification


class Job:
    """Making one converts the model. Nothing is written until `write` is called."""

    def __init__(self, options: Options, registry: Registry, observers: Sequence[Observer] = ()) -> None:
        self.options = options
        self.target = registry.targets[options.target]
        self.context = Context(options, observers=list(observers))
        self._files = Sources()
        self.sources = self._files.paths
        explanations = Explanations(options.explain_pass)
        self._watch(explanations)
        try:
            with resting_collector(), self._files.recording(), self._naming_files():
                self._conversion = Conversion(self.context, registry)
                self.graph = self._conversion.run()
                self._check_growth()
        except MoError as error:
            # They often tell why the conversion failed.
            for line in explanations.lines():
                error.add_note(line)
            raise
        self.explanations = explanations.lines()
        # What they have gathered can be large.
        self.context.observers = []

    def _watch(self, explanations: Explanations) -> None:
        options, observers = self.options, self.context.observers
        if options.explain_pass:
            observers.append(explanations)
        if options.dump_graphs:
            observers.append(Dumps(options.dump_graphs))
        if options.log_level in ("INFO", "DEBUG", "NOTSET"):
            observers.append(Log())
        if options.check_passes:
            from mo.inspection.checking import PassChecker

            observers.append(PassChecker(self.context))

    def _check_growth(self) -> None:
        """A file may declare constants that it does not store, such as sparse ones."""
        tensors = {node.op.tensor: node for node in self.graph.walk() if isinstance(node.op, Constant)}
        if (size := sum(tensor.size * tensor.dtype.itemsize for tensor in tensors)) <= _FREE_BYTES:
            return
        model = self.options.input_model
        stored = self._files.size if isinstance(model, Path | None) else _size_in_memory(model)
        if stored and size > _GROWTH * stored:
            largest = max(tensors, key=lambda tensor: tensor.size)
            problem = f"the constants take {size} bytes, more than {_GROWTH} times the source's {stored}"
            raise ModelError(f"{problem}. This one is {largest}", tensors[largest].name)

    def write(self, destination: Destination) -> None:
        self._files.check_unchanged()
        with resting_collector(), self._naming_files():
            self._conversion.write(self.graph, destination)
        self._files.check_unchanged()

    @contextmanager
    def _naming_files(self) -> Iterator[None]:
        """A fault in the graph is found far from the reader, which knows the files."""
        try:
            yield
        except ModelError as error:
            names = sorted(path.name for path in self.sources)
            if names and not any(f"{name}'" in error.message for name in names):
                error.message += f" (in {', '.join(map(repr, names[:_NAMED_FILES]))})"
                error.args = (error.message,)
            raise

    def verify(
        self, options: Options, files: Sequence[Path] = (), *, by_layer: bool = False, progress: Progress = _silently
    ) -> Verification:
        """`files` are those that were written, if they have been."""
        from mo.verify import Written, verify

        def written(folder: Path) -> Written:
            return Written((files or write_files(folder, options.stem, self.write))[0], self.graph, context)

        context = dataclasses.replace(self.context, options=options)

        return verify(options, written, progress, by_layer=by_layer)

    def report(self, verification: Verification | None) -> str:
        from mo.report import render_report

        return render_report(self.options, verification)
