"""How many results each op has, and what a function's body calls them."""

from __future__ import annotations

from mo.front.source import SourceNode

_BATCH_NORM = "y batch_mean batch_variance reserve_space_1 reserve_space_2"
_LSTM = "i cs f o ci co h"
# The ops with more than one named result.
RESULT_NAMES = {
    op: tuple(names.split())
    for ops, names in {
        "FusedBatchNorm FusedBatchNormV2": _BATCH_NORM,
        "FusedBatchNormV3": f"{_BATCH_NORM} reserve_space_3",
        "BlockLSTM BlockLSTMV2 LSTMBlockCell": _LSTM,
        "GRUBlockCell": "r u c h",
        "TopK TopKV2": "values indices",
        "Unique": "y idx",
        "UniqueWithCounts": "y idx count",
        "ListDiff": "out idx",
        "MaxPoolWithArgmax": "output argmax",
        "NonMaxSuppressionV4": "selected_indices valid_outputs",
        "NonMaxSuppressionV5": "selected_indices selected_scores valid_outputs",
        "CombinedNonMaxSuppression": "nmsed_boxes nmsed_scores nmsed_classes valid_detections",
        "SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits": "loss backprop",
        "DecodeWav": "audio sample_rate",
        "CTCGreedyDecoder": "decoded_indices decoded_values decoded_shape log_probability",
        "SparseFillEmptyRows": "output_indices output_values empty_row_indicator reverse_index_map",
        "SparseReshape": "output_indices output_shape",
        "CudnnRNN": "output output_h output_c reserve_space",
        "CudnnRNNV2 CudnnRNNV3": "output output_h output_c reserve_space host_reserved",
        "StatelessRandomGetKeyCounter": "key counter",
        "StatelessRandomGetKeyCounterAlg": "key counter alg",
        "Switch RefSwitch": "output_false output_true",
        "Merge RefMerge": "output value_index",
        "TensorArrayV3": "handle flow",
        "TensorArrayConcatV3": "value lengths",
        "TensorListPopBack": "output_handle tensor",
        "TensorListConcat TensorListConcatV2": "tensor lengths",
    }.items()
    for op in ops.split()
}

CALLS = ("PartitionedCall", "StatefulPartitionedCall")
FEEDERS = (
    "IteratorGetNext", "IteratorGetNextSync", "QueueDequeue", "QueueDequeueV2", "QueueDequeueMany",
    "QueueDequeueManyV2", "QueueDequeueUpTo", "QueueDequeueUpToV2",
)  # fmt: skip

# A number, or the attribute that tells. Results past that number serve training or may be absent, so that only a
# reader brings them in.
_COUNTS: dict[str, int | str] = {
    **{op: len(names) for op, names in RESULT_NAMES.items()},
    **dict.fromkeys(("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3", "Merge", "RefMerge"), 1),
    **dict.fromkeys(("CudnnRNN", "CudnnRNNV2", "CudnnRNNV3"), 2),
    **dict.fromkeys(("NoOp", "Assert", "PrintV2"), 0),
    **dict.fromkeys(("Split", "SplitV"), "num_split"),
    **dict.fromkeys(("IdentityN", "While", "StatelessWhile"), "T"),
    **dict.fromkeys((*CALLS, "If", "StatelessIf", "Case", "StatelessCase"), "Tout"),
    **{op: "component_types" if op.startswith("Queue") else "output_types" for op in FEEDERS},
    "TFLite_Detection_PostProcess": 4,
    "Unpack": "num",
    "ShapeN": "N",
    "DynamicPartition": "num_partitions",
    "_SwitchN": "num_outs",
}


def output_count(node: SourceNode) -> int:
    """An op that is not listed has one, or as many as are read."""
    count = _COUNTS.get(node.op, 1)
    value = node.attributes.get(count, 1) if isinstance(count, str) else count
    if isinstance(value, tuple):
        return len(value)
    return value if isinstance(value, int) else 1


def node_name(tensor: str) -> str:
    return tensor.rpartition(":")[0]


def tensor_name(name: str) -> str:
    """`node` stands for `node:0`."""
    _, colon, port = name.rpartition(":")
    return name if colon and port.isascii() and port.isdigit() and len(port) < 10 else f"{name}:0"
