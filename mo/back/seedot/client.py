"""What a user does with a written program. `program` is its folder, or any one of its files."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from mo.back.seedot import tree
from mo.back.seedot.interpreter import Machine
from mo.back.seedot.manifest import PROGRAM, Manifest, as_text, read_bytes
from mo.back.targets import Interpreter
from mo.errors import ModelError, OptionError
from mo.graph.types import Array, format_shape

Location: TypeAlias = str | os.PathLike[str]
# In the order of the model's inputs, or by their names.
Inputs: TypeAlias = Sequence[npt.ArrayLike] | Mapping[str, npt.ArrayLike]


class Run(NamedTuple):
    outputs: list[Array]
    # The smallest bit length at which this run would not have overflowed.
    bits_needed: int


def encode(program: Location, inputs: Inputs) -> str:
    """The text of the client's input file."""
    return as_text(_client_numbers(Manifest.read(_folder(program)), inputs))


def decode(program: Location, printed: str) -> list[Array]:
    """The model's outputs, from what the compiled program has printed. Lines that are not one integer are skipped."""
    manifest = Manifest.read(_folder(program))
    # A two-party program prints the elements of its ring, which have no sign.
    half = 2 ** (manifest.format.bits - 1)
    numbers = [(int(text) + half) % (2 * half) - half for text in re.findall(r"(?m)^[ \t]*(-?\d{1,20})\s*?$", printed)]
    return _outputs(manifest, np.array(numbers, np.int64))


def run(program: Location, inputs: Inputs) -> Run:
    """Compute what the compiled program would. An overflow raises `VerificationError`, naming the node."""
    folder = _folder(program)
    manifest = Manifest.read(folder)
    steps = tree.loads(read_bytes(folder / PROGRAM), str(folder / PROGRAM))
    machine = Machine(manifest.format, _client_numbers(manifest, inputs), read_numbers(folder / manifest.weights))
    return Run(_outputs(manifest, np.concatenate([x.ravel() for x in machine.run(steps)])), machine.bits_needed)


def read_numbers(path: Path) -> Array:
    try:
        return np.fromstring(read_bytes(path).strip(), np.int64, sep=" ")
    except ValueError:
        raise ModelError(f"'{path}' holds something other than integers") from None


def _folder(program: Location) -> Path:
    path = Path(program)
    return path.parent if path.is_file() else path


def _client_numbers(manifest: Manifest, inputs: Inputs) -> Array:
    names = [item.name for item in manifest.inputs]
    if len(inputs) != len(names) or (isinstance(inputs, Mapping) and set(inputs) != set(names)):
        raise OptionError(f"The program takes a list or a dict of these inputs: {', '.join(names)}")
    parts = [np.zeros(0, np.int64)]
    for at, (name, _, shape) in enumerate(manifest.inputs):
        x = np.asarray(inputs[name] if isinstance(inputs, Mapping) else inputs[at])
        if x.shape != shape or x.dtype.kind not in "fiub":
            raise OptionError(
                f"The input '{name}' is {x.dtype}{format_shape(x.shape)}, not {format_shape(shape)} numbers"
            )
        if problem := manifest.format.misfit(x):
            raise OptionError(f"The input '{name}' {problem}")
        parts.append(manifest.format.integers(x).ravel())
    return np.concatenate(parts)


def _outputs(manifest: Manifest, numbers: Array) -> list[Array]:
    sizes = [math.prod(item.shape) for item in manifest.outputs]
    if len(numbers) != sum(sizes):
        raise OptionError(f"The program's outputs have {sum(sizes)} numbers, but {len(numbers)} were found")
    return [
        (np.ldexp(part, -manifest.format.scale) if np.dtype(dtype).kind == "f" else part).astype(dtype).reshape(shape)
        for (_, dtype, shape), part in zip(manifest.outputs, np.split(numbers, np.cumsum(sizes)[:-1]), strict=True)
    ]


INTERPRETER = Interpreter(
    "mo's fixed-point interpreter",
    lambda path, inputs: run(path, inputs).outputs,
    lambda options: max(1e-4, 64 / 2**options.seedot_scale),
)
