"""A TensorFlow node that another format carries as a serialized NodeDef."""

from __future__ import annotations

from collections.abc import Sequence

from mo.errors import UnsupportedError
from mo.front.common.foreign import SERIALIZED_NODE
from mo.front.extractors import Value, extractor
from mo.front.importer import Importer
from mo.front.source import SourceNode
from mo.front.tf.attributes import Attributes, FunctionName
from mo.front.tf.schema import SCHEMA
from mo.graph.files import MappedFile


@extractor("tf", SERIALIZED_NODE)
def serialized_node(
    b: Importer, node: SourceNode, *inputs: Value | None, op: str, definition: bytes
) -> Sequence[Value | None]:
    file = MappedFile(definition)
    attributes = Attributes(SCHEMA.parse("Node", file).attr, file)
    if "branches" in attributes or any(isinstance(value, FunctionName) for value in attributes.values()):
        raise UnsupportedError(f"{op} calls a function, which the file does not hold")
    return b.extract_as("tf", SourceNode(op, node.inputs, attributes, node.name, node.outputs), inputs)
