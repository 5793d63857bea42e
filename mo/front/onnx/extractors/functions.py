"""Functions: those that a model defines, and the rare standard ops whose definition is a function body."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mo.errors import ModelError, UnsupportedError
from mo.front.extractors import Handle, Value, extractor
from mo.front.importer import Importer
from mo.front.onnx.elements import NUMBERS
from mo.front.onnx.graphs import CALL, Attributes
from mo.front.onnx.schema import SCHEMA
from mo.front.source import SourceNode
from mo.graph.files import MappedFile
from mo.graph.graph import Port

_STANDARD = (
    "BlackmanWindow CausalConvWithState CenterCropPad GeGLU GroupedMatMul HammingWindow HannWindow "
    "LinearAttention LogCumSumExp NegativeLogLikelihoodLoss Pack SoftmaxCrossEntropyLoss SwiGLU "
    "Unpack ai.onnx.preview.FlexAttention"
)


@extractor("onnx", CALL)
def call(
    b: Importer, node: SourceNode, *inputs: Port | Handle | None, function: Any, arguments: Attributes
) -> Sequence[Value | None]:
    body = arguments.reader.called(function, node, arguments)
    results = iter(b.inline(body, [value for value in inputs if value is not None]))
    return [next(results, None) if tensor else None for tensor in node.outputs]


@extractor("onnx", *_STANDARD.split())
def standard(b: Importer, node: SourceNode, *inputs: Port | None, **_: Any) -> Sequence[Value | None]:
    if not isinstance(node.attributes, Attributes):
        raise UnsupportedError(f"a pass cannot make a {node.op} node; build it from simpler ops")
    function = SCHEMA.parse("Function", MappedFile(_standard_body(node, node.attributes, inputs)))
    results: Sequence[Value | None] = call(b, node, *inputs, function=function, arguments=node.attributes)
    return results


def _standard_body(node: SourceNode, attributes: Attributes, inputs: Sequence[Port | None]) -> bytes:
    """The encoded function that defines the op for these attributes and input types."""
    import onnx  # Slow to import, and no other op needs it.

    domain, _, name = node.op.rpartition(".")
    if not onnx.defs.has(name, node.version, domain):
        raise UnsupportedError(
            f"onnx {onnx.__version__} has no {name} in op set {node.version}; try a newer onnx package"
        )
    schema = onnx.defs.get_schema(name, node.version, domain)
    if unknown := sorted(attributes.keys() - schema.attributes.keys()):
        raise UnsupportedError(f"the attribute '{unknown[0]}' of {name} is not supported")
    message = onnx.helper.make_node(name, node.inputs, node.outputs, domain=domain)
    for item in map(onnx.AttributeProto.FromString, attributes.encoded):
        if item.name in attributes:
            bound = onnx.helper.make_attribute(item.name, attributes[item.name]) if item.ref_attr_name else None
            message.attribute.append(bound or item)
    types = [onnx.TypeProto() for _ in node.inputs]
    for type, port in zip(types, inputs, strict=False):
        if port is not None:
            dims = port.type.dims and [dim if isinstance(dim, int) else None for dim in port.type.dims]
            type.CopyFrom(onnx.helper.make_tensor_type_proto(NUMBERS[port.dtype], dims))
    encoded = message.SerializeToString(), [type.SerializeToString() for type in types]
    try:
        if versions := [v for v in schema.context_dependent_function_opset_versions if v <= node.version]:
            body = schema.get_context_dependent_function_with_opset_version(max(versions), *encoded)
        else:
            body = schema.get_function_with_opset_version(node.version)
    except (ValueError, RuntimeError, onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        raise ModelError(f"{name} is invalid: {error!s:.300}") from None
    function = onnx.FunctionProto.FromString(body)
    if not function.node:
        raise UnsupportedError(f"the standard gives no formula for {name} with these attributes and inputs")
    function.attribute_proto.extend(
        item.default_value for item in schema.attributes.values() if item.default_value.name
    )
    return bytes(function.SerializeToString())
