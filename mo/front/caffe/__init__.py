"""Caffe."""

from pathlib import Path
from typing import Any

from mo.errors import FrameworkError, OptionError
from mo.front.detection import LeadingFields
from mo.front.formats import TEXT_START, Format, starts_with
from mo.graph.files import MappedFile
from mo.options import inputs
from mo.options.flags import Flag


def _recognize(file: MappedFile) -> float:
    if starts_with(TEXT_START + rb"(?:#[^\n]*\n\s*)*(?:name\s*:|input\s*:|layers?\s*:?\s*\{)", file):
        return True
    start = LeadingFields.of(file)
    if start.is_versioned:
        return False
    # Layers are field 100, or 2 in old files. Field 1 is the net's name.
    return 0.9 if 100 in start.nested or (2 in start.nested and start.is_text(1)) else 0.3 * (1 in start.nested)


def _offsets(value: Any) -> tuple[int, int]:
    match inputs.shape(value):
        case (int(row), int(column)):
            return row, column
    raise OptionError("expected (row,column)")


FORMAT = Format(
    "caffe",
    title="Caffe",
    recognize=_recognize,
    suffixes=[".caffemodel"],
    read=".reader:read",
    extractors=".extractors",
    runner=".runner",
    flags=[
        Flag(
            "--input_proto",
            Path,
            "The prototxt; by default the one named like the weights.",
            aliases=["-d"],
            names_model=True,
        ),
        Flag("--mean_file", Path, "A mean image (.binaryproto).", aliases=["-mf"], excludes=["mean_values"]),
        Flag(
            "--mean_file_offsets",
            _offsets,
            "Where to crop the mean image; by default at its centre.",
            metavar="(ROW,COLUMN)",
            aliases=["-mo"],
            needs=["mean_file"],
        ),
    ],
    # Every node has "bottoms": how many of its inputs come before its stored blobs.
    ignored_attributes={"bottoms", "engine"},
    error=FrameworkError,
)
