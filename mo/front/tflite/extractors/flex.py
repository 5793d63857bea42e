"""TensorFlow's ops inside a TFLite file."""

from __future__ import annotations

from collections.abc import Sequence

from mo.errors import ModelError
from mo.front.common.foreign import SERIALIZED_NODE
from mo.front.extractors import Value, extractor
from mo.front.importer import Importer
from mo.front.source import SourceNode
from mo.front.tflite.flatbuffer import flexible_strings
from mo.front.tflite.flex import FLEX


@extractor("tflite", FLEX)
def flex(b: Importer, node: SourceNode, *inputs: Value, op: str, options: bytes) -> Sequence[Value | None]:
    """The options are the op's name and its NodeDef."""
    strings = flexible_strings(options)
    if len(strings) != 2 or strings[0] != op.encode():
        raise ModelError(f"its options do not describe a {op}")
    attributes = {"op": op, "definition": strings[1]}
    return b.extract_as("tf", SourceNode(SERIALIZED_NODE, node.inputs, attributes, node.name, node.outputs), inputs)
