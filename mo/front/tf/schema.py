"""The fields of TensorFlow's files that conversion needs."""

from mo.front.protobuf import Field, Schema

TYPE_NAMES = (
    "invalid float double int32 uint8 int16 int8 string complex64 int64 bool qint8 quint8 qint32 bfloat16 qint16 "
    "quint16 uint16 complex128 half resource variant uint32 uint64"
).split()
# A reference to a variable has its type's number plus this.
REFERENCE = 100
BFLOAT16 = TYPE_NAMES.index("bfloat16")

_TYPES = {f"DT_{name.upper()}": number for number, name in enumerate(TYPE_NAMES)}
_TYPES |= {f"{name}_REF": number + REFERENCE for name, number in _TYPES.items() if number}

SCHEMA = Schema(
    {
        "SavedModel": {"meta_graphs": Field(2, "MetaGraph[]")},
        "MetaGraph": {
            "meta_info_def": Field(1, "MetaInfo"),
            "graph_def": Field(2, "GraphDef"),
            "saver_def": Field(3, "Saver"),
            "collection_def": Field(4, "NamedCollection[]"),
            "signature_def": Field(5, "NamedSignature[]"),
            "object_graph_def": Field(7, "ObjectGraph"),
        },
        "ObjectGraph": {"nodes": Field(1, "Object[]"), "concrete_functions": Field(2, "NamedCaptures[]")},
        "Object": {"children": Field(1, "Child[]"), "variable": Field(7, "ObjectVariable")},
        "Child": {"node_id": Field(1, "int32"), "local_name": Field(2, "string")},
        "ObjectVariable": {"shape": Field(2, "Shape")},
        "NamedCaptures": {"key": Field(1, "string"), "value": Field(2, "Captures")},
        "Captures": {"bound_inputs": Field(2, "int32[]")},
        "NamedCollection": {"key": Field(1, "string"), "value": Field(2, "Collection")},
        "Collection": {"node_list": Field(1, "NodeList")},
        "NodeList": {"value": Field(1, "string[]")},
        "MetaInfo": {"stripped_op_list": Field(2, "OpList"), "tags": Field(4, "string[]")},
        "OpList": {"op": Field(1, "OpDefinition[]")},
        "Saver": {"restore_op_name": Field(3, "string")},
        "NamedSignature": {"key": Field(1, "string"), "value": Field(2, "Signature")},
        "Signature": {"inputs": Field(1, "NamedTensorInfo[]"), "outputs": Field(2, "NamedTensorInfo[]")},
        "NamedTensorInfo": {"key": Field(1, "string"), "value": Field(2, "TensorInfo")},
        "TensorInfo": {"name": Field(1, "string"), "dtype": Field(2, "Type"), "tensor_shape": Field(3, "Shape")},
        "GraphDef": {"node": Field(1, "Node[]"), "library": Field(2, "Library"), "versions": Field(4, "Versions")},
        "Versions": {"producer": Field(1, "int32")},
        "Library": {"function": Field(1, "Function[]")},
        "Function": {
            "signature": Field(1, "OpDefinition"),
            "node_def": Field(3, "Node[]"),
            "ret": Field(4, "NamedText[]"),
            "control_ret": Field(6, "NamedText[]"),
        },
        "NamedText": {"key": Field(1, "string"), "value": Field(2, "string")},
        "OpDefinition": {
            "name": Field(1, "string"),
            "input_arg": Field(2, "Named[]"),
            "output_arg": Field(3, "Named[]"),
        },
        "Named": {"name": Field(1, "string")},
        "Node": {
            "name": Field(1, "string"),
            "op": Field(2, "string"),
            "input": Field(3, "string[]"),
            "attr": Field(5, "NamedAttribute[]"),
        },
        "NamedAttribute": {"key": Field(1, "string"), "value": Field(2, "Attribute")},
        "Attribute": {
            "list": Field(1, "AttributeList"),
            "s": Field(2, "bytes"),
            "i": Field(3, "int64"),
            "f": Field(4, "float"),
            "b": Field(5, "bool"),
            "type": Field(6, "Type"),
            "shape": Field(7, "Shape"),
            "tensor": Field(8, "Tensor"),
            "func": Field(10, "Named"),
        },
        "AttributeList": {
            "s": Field(2, "bytes[]"),
            "i": Field(3, "int64[]"),
            "f": Field(4, "float[]"),
            "b": Field(5, "bool[]"),
            "type": Field(6, "Type[]"),
            "shape": Field(7, "Shape[]"),
            "tensor": Field(8, "Tensor[]"),
            "func": Field(9, "Named[]"),
        },
        "Shape": {"dim": Field(2, "Dimension[]"), "unknown_rank": Field(3, "bool")},
        "Dimension": {"size": Field(1, "int64")},
        "Tensor": {
            "dtype": Field(1, "Type"),
            "tensor_shape": Field(2, "Shape"),
            "tensor_content": Field(4, "bytes", bulk=True),
            "float_val": Field(5, "float[]", bulk=True),
            "double_val": Field(6, "double[]"),
            "int_val": Field(7, "int32[]"),
            "string_val": Field(8, "bytes[]"),
            "scomplex_val": Field(9, "float[]"),
            "int64_val": Field(10, "int64[]"),
            "bool_val": Field(11, "bool[]"),
            "half_val": Field(13, "int32[]"),
            "uint32_val": Field(16, "uint32[]"),
            "uint64_val": Field(17, "uint64[]"),
        },
        # Checkpoints with an index and data shards.
        "BundleHeader": {"num_shards": Field(1, "int32"), "endianness": Field(2, "int32")},
        "BundleEntry": {
            "dtype": Field(1, "Type"),
            "shape": Field(2, "Shape"),
            "shard_id": Field(3, "int32"),
            "offset": Field(4, "int64"),
            "size": Field(5, "int64"),
            "crc32c": Field(6, "fixed32"),
            "slices": Field(7, "Slice[]"),
        },
        "Slice": {"extent": Field(1, "Extent[]")},
        "Extent": {"start": Field(1, "int64"), "length": Field(2, "int64")},
        "SavedObjects": {"nodes": Field(1, "SavedObject[]")},
        "SavedObject": {"children": Field(1, "Child[]"), "attributes": Field(2, "SavedAttribute[]")},
        "SavedAttribute": {"name": Field(1, "string"), "checkpoint_key": Field(3, "string")},
        # The older checkpoints, whose table holds the data too.
        "SavedSlices": {"meta": Field(1, "SavedTensors"), "data": Field(2, "SavedSlice")},
        "SavedTensors": {"tensor": Field(1, "SavedTensor[]")},
        "SavedTensor": {"name": Field(1, "string"), "shape": Field(2, "Shape"), "type": Field(3, "Type")},
        "SavedSlice": {"name": Field(1, "string"), "slice": Field(2, "Slice"), "data": Field(3, "Tensor")},
        "CheckpointState": {"model_checkpoint_path": Field(1, "string")},
        # The attribute dimension_numbers of XLA's ops.
        "DotAxes": {
            "left_summed": Field(1, "int64[]"),
            "right_summed": Field(2, "int64[]"),
            "left_batch": Field(3, "int64[]"),
            "right_batch": Field(4, "int64[]"),
        },
        "ConvolutionAxes": {
            "kernel_input": Field(3, "int64"),
            "kernel_output": Field(4, "int64"),
            "kernel_spatial": Field(6, "int64[]"),
            "input_batch": Field(7, "int64"),
            "input_feature": Field(8, "int64"),
            "output_batch": Field(9, "int64"),
            "output_feature": Field(10, "int64"),
            "input_spatial": Field(11, "int64[]"),
            "output_spatial": Field(12, "int64[]"),
        },
    },
    {"Type": _TYPES},
)
