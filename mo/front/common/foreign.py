"""Lowers a node with the extractors of another format, which is found by its name and loaded only then."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence

from mo.errors import UnsupportedError
from mo.front.extractors import Composite, Extractor, Handle, Value
from mo.front.formats import built_in_extractors, load_format
from mo.front.importer import Importer
from mo.front.source import SourceNode
from mo.graph.graph import Port

# TensorFlow's extractor of this op decodes the attribute "definition", a NodeDef, and lowers it as the attribute "op".
SERIALIZED_NODE = "tf.SerializedNode"


@functools.cache
def extractors_of(format: str) -> Mapping[str, Extractor]:
    return {op: item for item in built_in_extractors(format) for op in item.ops}


def extract_as(format: str, b: Importer, node: SourceNode, inputs: Sequence[Value | None]) -> Sequence[Value | None]:
    extractor = extractors_of(format).get(node.op)
    if extractor is None:
        raise UnsupportedError(f"{node.op} is not supported")
    composite = next((value for value in inputs if isinstance(value, Composite)), None)
    if composite and (whole := composite.lower(node.op, inputs, lambda parts: extract_as(format, b, node, parts))):
        return whole
    attributes = extractor.bind_attributes(node, load_format(format).ignored_attributes)
    results = extractor.function(b, node, *extractor.bind_inputs(node, list(inputs)), **attributes)
    return [results] if isinstance(results, Port | Handle) else list(results)
