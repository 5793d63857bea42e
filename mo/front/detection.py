"""Tells a model's format from its content, or says what the file is instead."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from mo.errors import ModelError, OptionError, UnsupportedError
from mo.front.formats import TEXT_START, Format
from mo.graph.files import MappedFile
from mo.options.flags import Options
from mo.options.legacy import UNREAD_FRAMEWORKS
from mo.wire import LENGTH_DELIMITED, VARINT, WireError, fields

_PYTORCH = (
    "a PyTorch checkpoint or TorchScript file, which mo does not read. Build the model, and export it:\n"
    '    torch.export.save(torch.export.export(model.eval(), (example_input,)), "model.pt2")\n'
    "Then convert model.pt2"
)
_IMPOSTORS = [
    (TEXT_START + rb"version https://git-lfs", "a Git LFS pointer, not the model. Run `git lfs pull`"),
    (TEXT_START + rb"(?i:<!doctype html|<html)", "a web page, not the model. Download it again from the direct link"),
    (rb"PK\x03\x04.{26}[^\0]{0,200}?(?:data\.pkl|/\.?data/|/byteorder|/version)", _PYTORCH),
    (
        rb"PK\x03\x04|\x1f\x8b\x08[\0\x08]|BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!|.{257}ustar",
        "an archive. Unpack it first",
    ),
    (rb".{4}\0{4}\{\"", "a safetensors file, which has weights but no graph. Export the model to ONNX"),
]
# Raw weights may well start like these.
_SHORT_IMPOSTORS = [(rb"\x80[\x02-\x05]", _PYTORCH), (rb"\xff\xfe|\xfe\xff", "UTF-16 text. Save it as UTF-8")]


def detect_format(options: Options, formats: Mapping[str, Format]) -> Format:
    takers = {
        name: [item.name for item in formats.values() if any(flag.name == name for flag in item.flags)]
        for name in options.given()
    }
    by_flags = next((names[0] for names in takers.values() if len(names) == 1), None)
    model = options.input_model
    if model is None and by_flags is None:
        raise OptionError("No model is given. Name one with --input_model; see --help.")
    format = options.framework or by_flags
    if format is not None and format not in formats:
        if isinstance(model, Path):
            MappedFile.open(model)
        raise UnsupportedError(f"{format} models are not read; export to ONNX with {UNREAD_FRAMEWORKS[format]}")
    if model is not None:
        seen = _format_of(model, format, formats)
        if options.framework and seen != options.framework:
            raise OptionError(f"--framework is {options.framework}, but '{model}' is a {seen} model")
        format = seen
    assert format is not None
    for name, names in takers.items():
        if names and format not in names:
            raise OptionError(f"--{name} is for {' and '.join(names)} models, but this is a {format} model")
    return formats[format]


def _format_of(model: object, expected: str | None, formats: Mapping[str, Format]) -> str:
    if isinstance(model, Path) and model.is_dir():
        for format in formats.values():
            if any(file.is_file() for pattern in format.folder_files for file in model.glob(pattern)):
                return format.name
        known = [name for format in formats.values() for name in itertools.islice(format.folder_files, 1)]
        raise ModelError(f"'{model}' is a folder without a {' or '.join(known)}; name the model's file")
    if isinstance(model, Path | bytes):
        file = MappedFile.open(model) if isinstance(model, Path) else MappedFile(model)
        return _format_of_file(file, expected, formats)
    first = model[0] if isinstance(model, tuple | list) and model else model
    for kind in type(first).__mro__:
        for format in formats.values():
            if kind.__module__.partition(".")[0] in format.packages:
                return format.name
    raise OptionError(f"A {type(first).__name__} is not a model that mo reads.")


def check_not_impostor(file: MappedFile) -> None:
    """Refuse a file that is plainly something other than model data. Readers call this for companion files too."""
    if not len(file):
        raise ModelError(f"'{file.name}' is empty")
    _refuse(file, _IMPOSTORS + _SHORT_IMPOSTORS)


def open_raw_weights(model: MappedFile, name: str) -> MappedFile:
    """A companion that has no header, so that an error page in its place would otherwise pass for numbers."""
    _refuse(file := model.open_companion(name), _IMPOSTORS)
    return file


def _refuse(file: MappedFile, impostors: list[tuple[bytes, str]]) -> None:
    for signature, what in impostors:
        if re.match(signature, file.data[:512], re.DOTALL):
            raise ModelError(f"'{file.name}' is {what}.")


def _format_of_file(file: MappedFile, expected: str | None, formats: Mapping[str, Format]) -> str:
    if file.data[:4] == b"\x89HDF" and (expected == "caffe" or ".caffemodel" in Path(file.name).suffixes):
        raise UnsupportedError(
            f"'{file.name}' holds Caffe weights in HDF5, which are not read. Have Caffe write a binary caffemodel: "
            "caffe.Net(prototxt, caffe.TEST, weights=path).save('net.caffemodel')"
        )
    suffix = file.path.suffix.lower() if file.path else None
    hints = [*filter(None, [expected]), *(name for name, format in formats.items() if suffix in format.suffixes)]
    scores: dict[str, float] = {}
    for name in dict.fromkeys([*hints, *formats]):
        scores[name] = formats[name].recognize(file)
        if scores[name] >= 1:
            return name
    check_not_impostor(file)
    likeliest = max(scores, key=scores.__getitem__)
    # Damage is for the reader to report, under the format that the file's name or the flags suggest.
    for hint in hints:
        if scores[hint] or not scores[likeliest]:
            return hint
    if not scores[likeliest]:
        raise ModelError(f"'{file.name}' is in none of the formats that mo reads ({', '.join(formats)})")
    return likeliest


class LeadingFields(NamedTuple):
    """The first top-level fields of a protobuf file, which are all that tells such formats apart."""

    # Whether field 1 is a number.
    is_versioned: bool
    # How each nested or text field starts, by its number.
    nested: dict[int, bytes]

    @classmethod
    def of(cls, file: MappedFile) -> LeadingFields:
        is_versioned, nested = False, dict[int, bytes]()
        try:
            for number, wire_type, _, start, end in itertools.islice(fields(file.data, 0, len(file)), 16):
                is_versioned |= (number, wire_type) == (1, VARINT)
                if wire_type == LENGTH_DELIMITED:
                    nested.setdefault(number, file.data[start : min(end, start + 64)])
        except WireError:
            return cls(False, {})
        return cls(is_versioned, nested)

    def is_text(self, number: int) -> bool:
        return re.fullmatch(rb"[ -~]*", self.nested.get(number, b"")) is not None

    def starts_with_key(self, number: int) -> bool:
        """Whether the field is an entry of a map with names as keys."""
        return re.match(rb"\n.[A-Za-z_]+\x12", self.nested.get(number, b""), re.DOTALL) is not None
