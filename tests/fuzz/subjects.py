"""What is fuzzed: for each parser, small valid inputs, and a way to convert a damaged one."""

import functools
import json
import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from mo import MoError, PluginError, convert_model
from mo.back.destinations import InMemory
from mo.cli.parser import parse_arguments
from mo.job import Job
from mo.registry import Registry
from tests.front.pytorch.programs import members_of, packed

FIXTURES = Path(__file__).parents[1] / "fixtures"
# Each parser's files among the fixtures.
PATTERNS = {
    "tf": "tf/*/**/*.pb tf/*/*.meta tf/*/*.pbtxt",
    "checkpoint": "tf/*/**/*.index tf/checkpoint_v1/*.ckpt",
    "onnx": "onnx/*/*.onnx",
    "tflite": "tflite/*/*.tflite",
    "prototxt": "caffe/*/*.prototxt",
    "caffemodel": "caffe/*/*.caffemodel",
    "symbol": "mxnet/*/*.json",
    "params": "mxnet/*/*.params",
    "cntk": "cntk/*/*.model cntk/*/*.cntk cntk/*/*.dnn",
    "pdmodel": "paddle/*/*.pdmodel",
    "pir": "paddle/[abnw]*/m.json paddle/l[io]*/m.json",
    "pdiparams": "paddle/network*/*.pdiparams",
    "ir": "ir/*/*.xml",
    "pt2": "pytorch/small/*.pt2 pytorch/storages/*.pt2",
}
PARSERS = [*PATTERNS, "pt2_json", "flags"]
_LARGEST = 70_000
# Most archives have a list of weights that is empty.
_SMALLEST_JSON = 100
_FLAG_MODEL = Path(__file__).parents[2] / "examples/demo/frozen.pb"
_FLAGS = {
    "input": ["image[1,32,32,3]{u8}", "0:stem/Conv2D[1 8 ? 3]", "head/Conv2D:0[1,2,2,16]{f32}->1.5,image[..8,32,32,3]"],
    "input_shape": ["[1..4,32,-1,3]", "(2, 16, 16, 3)"],
    "output": ["scores,0:Mean,stem/Conv2D:0"],
    "mean_values": ["image[1,2.5,-3e1]", "(1 2 3)"],
    "scale_values": ["[255]"],
    "layout": ["image([n,h,w,c]->nchw),scores(n?)", "...c"],
    "freeze_placeholder_with_value": ["image->[1 2 3]", "image->True"],
}
_NUMBERS = [b"0", b"1", b"-1", b"2", b"3", b"7", b"-5", b"1000000", b"4294967296", b"0.5", b"1e99", b"nan", b""]


class Subject(NamedTuple):
    data: bytes
    # A fixture's folder and the file in it; or None and a flag's name.
    folder: Path | None
    name: str
    # The member that `data` is, if the file is an archive. Its checksum would give any change away.
    member: str = ""

    def attempt(self, data, scratch):
        """Convert with `data` in the place of the valid input. Raises only for what a user must never see."""
        try:
            if self.folder is None:
                convert_model(_FLAG_MODEL, **{self.name: data.decode(errors="surrogateescape")})
            else:
                self._convert(data, scratch / self.folder.name / Path(self.name).name)
        except PluginError:
            raise
        except MoError:
            pass

    def _convert(self, data, copy):
        if not copy.exists():
            shutil.copytree(self.folder, copy, ignore=shutil.ignore_patterns("io.npz"))
        file = packed(members_of(self.folder.name) | {self.member: data}) if self.member else data
        (copy / self.name).write_bytes(file)
        os.chdir(copy)
        target = "onnx" if sum(data[-64:]) % 3 == 0 else "ir"
        registry = Registry()
        Job(registry.parse(_flags(self.folder) | {"target": target}), registry).write(InMemory("m"))


@functools.cache
def _flags(folder):
    return parse_arguments(json.loads((folder / "case.json").read_text(encoding="utf-8"))["args"])[0]


def subjects(parser):
    if parser == "flags":
        return [Subject(value.encode(), None, name) for name, values in _FLAGS.items() for value in values]
    if parser == "pt2_json":
        return [
            Subject(data, case.parent, "model.pt2", member)
            for case in sorted(FIXTURES.glob("pytorch/*/case.json"))
            for member, data in members_of(case.parent.name).items()
            if member.endswith(".json") and _SMALLEST_JSON < len(data) < _LARGEST
        ]
    files = [path for pattern in PATTERNS[parser].split() for path in sorted(FIXTURES.glob(pattern))]
    parts = [path.relative_to(FIXTURES).parts for path in files if path.stat().st_size < _LARGEST]
    return [
        Subject(FIXTURES.joinpath(*part).read_bytes(), FIXTURES.joinpath(*part[:2]), "/".join(part[2:]))
        for part in parts
        if part[-1] != "case.json"
    ]


def mutate(data, random):
    """One small change. Most keep the length, since binary formats are full of lengths and offsets."""
    if not data:
        return data
    at, kind = random.randrange(len(data)), random.randrange(10)
    if data.isascii() and b"\0" not in data and kind < 8:
        tokens = list(re.finditer(rb"-?[0-9][0-9.]*" if kind < 4 else rb"[A-Za-z_]\w*" if kind < 7 else rb".*\n", data))
        if tokens:
            old = random.choice(tokens)
            new = random.choice(_NUMBERS) if kind < 4 else random.choice([b"", random.choice(tokens)[0]])
            return data[: old.start()] + new + data[old.end() :]
    if kind == 9:
        return data[:at] + data[at + random.choice([1, 16, len(data)]) :]
    # Weights look random, and structure is mostly small numbers.
    at = next((spot for spot in range(at, min(at + 200, len(data))) if data[spot] < 16), at)
    byte = random.choice([0, 1, 2, 3, 127, 255, (data[at] + 1) % 256, (data[at] - 1) % 256, random.randrange(256)])
    return data[:at] + bytes([byte]) + data[at + 1 :]
