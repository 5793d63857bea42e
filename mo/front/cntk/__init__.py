"""CNTK v2."""

from mo.front.detection import LeadingFields
from mo.front.formats import Format, starts_with
from mo.graph.files import MappedFile


def _recognize(file: MappedFile) -> float:
    if starts_with(rb"B\0C\0N\0", file):
        return True
    start = LeadingFields.of(file)
    if not start.is_versioned or start.nested.keys() - {2}:
        return False
    return 0.9 if start.starts_with_key(2) else 0.3


FORMAT = Format(
    "cntk",
    title="CNTK",
    recognize=_recognize,
    suffixes=[".model", ".cntk", ".dnn"],
    read=".reader:read",
    extractors=".extractors",
    runner=".runner",
    ignored_attributes={"dynamic", "rng_seed", "rng_offset", "custom_attributes"},
    commutative={"Plus", "ElementTimes"},
)
