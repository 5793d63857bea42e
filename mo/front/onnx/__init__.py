"""ONNX."""

from mo.front.detection import LeadingFields
from mo.front.formats import Format
from mo.graph.files import MappedFile


def _recognize(file: MappedFile) -> float:
    start = LeadingFields.of(file)
    if start.is_versioned:
        return 0.9 * bool(start.nested.keys() - {2})
    # Field 7 is the graph.
    return 0.5 * (7 in start.nested and 1 not in start.nested)


FORMAT = Format(
    "onnx",
    title="ONNX",
    recognize=_recognize,
    suffixes=[".onnx"],
    packages=["onnx", "onnx_ml_pb2"],
    read=".reader:read",
    extractors=".extractors",
    runner=".runner",
    optimizes=True,
    # A hint of the first op sets that an op may work in place.
    ignored_attributes={"consumed_inputs"},
    commutative={"Add", "Mul", "Max", "Min"},
)
