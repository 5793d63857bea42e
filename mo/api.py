"""The Python API."""

from __future__ import annotations

import dataclasses
import itertools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mo.back.destinations import InMemory, write_file, write_files
from mo.back.targets import Destination
from mo.errors import OptionError, VerificationError, unreadable
from mo.extras import import_extra
from mo.graph.graph import Node, declared_axes
from mo.job import Job, repaired
from mo.options import syntax
from mo.options.flags import parse_options
from mo.registry import Registry

if TYPE_CHECKING:
    from mo.verify.results import Verification


class TensorInfo(NamedTuple):
    """An input or output of a converted model."""

    name: str
    # NumPy's name for the element type.
    dtype: str
    # A dynamic axis is its name, or None if it has none. The whole shape is None if the rank is unknown.
    shape: tuple[int | str | None, ...] | None


def describe(terminals: Sequence[Node]) -> tuple[TensorInfo, ...]:
    described = []
    for node in terminals:
        type = (node.inputs or node.outputs)[0].type
        sizes = [
            dim if isinstance(dim, int) else own or (dim.unknown and dim.unknown.name) or None
            for dim, own in itertools.zip_longest(type.dims or (), declared_axes(node))
        ]
        described.append(TensorInfo(node.public_name, type.dtype.name, None if type.dims is None else tuple(sizes)))
    return tuple(described)


class _Written(NamedTuple):
    """The files of a model that came from another process, by suffix."""

    files: dict[str, bytes]

    def __call__(self, destination: Destination) -> None:
        for suffix, data in self.files.items():
            destination.open(destination.stem + suffix).write(data)


class Model:
    """What `convert_model` returns. It reads the source's weights when it is written, so keep those files in place."""

    def __init__(self, job: Job) -> None:
        self.target: str = job.options.target
        self.inputs: tuple[TensorInfo, ...] = describe(job.graph.parameters)
        self.outputs: tuple[TensorInfo, ...] = describe(job.graph.results)
        self.warnings: tuple[str, ...] = tuple(job.context.warnings)
        # The lines that `explain_pass` asks for.
        self.explanations: tuple[str, ...] = tuple(job.explanations)
        # What `repair` changed, in the form that `repairs` takes.
        self.repairs: dict[str, Any] = job.options.repairs.as_json()
        # The result of the last `verify`.
        self.verification: Verification | None = None
        self._job: Job | None = job
        self._write: Callable[[Destination], None] = job.write
        self._sources = job.sources
        self._stem = job.options.stem
        self._suffix = job.target.suffix

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(item.name for item in side) for side in (self.inputs, self.outputs))
        return f"<mo.Model for {self.target}: ({inputs}) -> ({outputs})>"

    def save(self, path: str | os.PathLike[str]) -> list[Path]:
        """Write the model and return the paths of its files, the main one first.

        `path` is the main file, with or without its suffix, or an existing folder.
        """
        file, suffix = syntax.path(path), self._suffix
        if file.is_dir():
            return write_files(file, self._stem, self._write, self._sources)
        if file.suffix.lower() in {".xml", ".bin", ".onnx"} - {suffix}:
            raise OptionError(f"A model for the target {self.target} is saved as {suffix}, not as '{file.name}'")
        stem = file.stem if file.suffix.lower() == suffix else file.name
        return write_files(file.parent, stem, self._write, self._sources)

    def to_openvino(self) -> Any:
        """An `openvino.Model`."""
        if self.target not in ("ir", "onnx"):
            raise OptionError(f"OpenVINO does not read the target {self.target}")
        files = self._in_memory()
        core = import_extra("openvino", "to_openvino()").Core()
        return core.read_model(files[".xml"], files[".bin"]) if self.target == "ir" else core.read_model(files[".onnx"])

    def to_onnx(self) -> Any:
        """An `onnx.ModelProto`."""
        if self.target != "onnx":
            raise OptionError('to_onnx() needs a model that was converted with target="onnx"')
        return import_extra("onnx", "to_onnx()").load_from_string(self._in_memory()[".onnx"])

    def verify(
        self,
        *,
        python: str | os.PathLike[str] | None = None,
        data: str | os.PathLike[str] | None = None,
        tolerance: float | None = None,
        library: Any = None,
        by_layer: bool = False,
    ) -> Verification:
        """Compare the written model with the source. The arguments are as the flags --verify_python and so on.

        Inner tensors are compared too after a mismatch, or with `by_layer`.
        """
        job = self._local_job()
        values = {"python": python, "data": data, "tolerance": tolerance, "library": library}
        given = parse_options({f"verify_{name}": value for name, value in values.items()}).given()
        self.verification = job.verify(dataclasses.replace(job.options, **given), by_layer=by_layer)
        return self.verification

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write the HTML report, with the last verification in it if there was one."""
        return write_file(syntax.path(path), self._local_job().report(self.verification), self._sources)

    def __getstate__(self) -> dict[str, Any]:
        """A model crosses to another process as its written files."""
        return vars(self) | {"_job": None, "_write": _Written(self._in_memory())}

    def _local_job(self) -> Job:
        if self._job is None:
            raise OptionError("This model was converted in another process; verify it and report on it there")
        return self._job

    def _in_memory(self) -> dict[str, bytes]:
        self._write(memory := InMemory(self._stem))
        if self.target != "ir" and len(memory.files) > 1:
            raise OptionError("This model is several files that name each other; save() it where it was converted")
        return {name.removeprefix(self._stem): file.getvalue() for name, file in memory.files.items()}


def convert_model(input_model: Any = None, **options: Any) -> Model:
    """Convert a model, given as a path, as bytes or as a framework's object.

    The options are the long flags of `mo --help`, as strings or as Python values. Raises a `MoError`.
    """
    report = options.pop("report", None)
    try:
        registry = Registry.for_options(options)
        parsed = registry.parse({"input_model": input_model, **options})
        parsed, verification = repaired(parsed, by_layer=report is not None)
        model = Model(Job(parsed, registry))
    except OSError as error:
        raise unreadable(error) from None
    model.verification = verification
    if parsed.verifies and verification is None:
        verification = model.verify(by_layer=report is not None)
    if report is not None:
        model.report(report)
    if verification and not verification.passed:
        raise VerificationError(str(verification))
    return model
