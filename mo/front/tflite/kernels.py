"""What LiteRT's kernels make of a tensor's integers. Many take no notice of its scale and zero point."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from mo.front.tflite.flex import FLEX
from mo.front.tflite.tensors import Quantization, TensorEntry


class Reading(Enum):
    # Each tensor's own scale and zero point apply.
    REAL = auto()
    # The op works on the stored integers, whatever those stand for.
    STORED = auto()
    # The integers reach the result unchanged, so the result's scale and zero point apply to the inputs too.
    AS_RESULT = auto()
    # A float op with 8-bit weights. They are signed and symmetric, even if their type is uint8.
    HYBRID = auto()
    # The op gets the stored integers and their `Scales`, since it saturates values that are no tensor of the graph.
    WITH_SCALES = auto()


class Scales(NamedTuple):
    """The quantization of each tensor of an op, or None where there is none."""

    inputs: Sequence[Quantization | None]
    outputs: Sequence[Quantization | None]
    intermediates: Sequence[Quantization | None]


RECURRENT = frozenset(
    """BIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_RNN LSTM RNN SVDF UNIDIRECTIONAL_SEQUENCE_LSTM
    UNIDIRECTIONAL_SEQUENCE_RNN""".split()
)
_SATURATING = frozenset("LSTM SVDF UNIDIRECTIONAL_SEQUENCE_LSTM".split())
_HYBRID = RECURRENT | frozenset(
    "BATCH_MATMUL CONV_2D DEPTHWISE_CONV_2D EMBEDDING_LOOKUP FULLY_CONNECTED TRANSPOSE_CONV".split()
)
_ON_INTEGERS = frozenset(
    """BITCAST BITWISE_XOR CAST DENSIFY FLOOR_DIV FLOOR_MOD IF MATRIX_DIAG NEG RANK READ_VARIABLE RIGHT_SHIFT SCATTER_ND
    SHAPE STABLEHLO_ADD STABLEHLO_COMPOSITE STABLEHLO_MULTIPLY WHERE WHILE REDUCE_WINDOW STABLEHLO_AND STABLEHLO_CASE
    STABLEHLO_GATHER STABLEHLO_PAD STABLEHLO_REDUCE_WINDOW STABLEHLO_SCATTER STABLEHLO_SHIFT_LEFT""".split()
)
# These copy, pick or average integers. They pad with the result's zero point.
_NOT_RESCALING = frozenset(
    """AVERAGE_POOL_2D BATCH_TO_SPACE_ND BROADCAST_TO CONCATENATION DEPTH_TO_SPACE DILATE DYNAMIC_UPDATE_SLICE
    EMBEDDING_LOOKUP EXPAND_DIMS FILL GATHER GATHER_ND MATRIX_SET_DIAG MAX_POOL_2D MAXIMUM MINIMUM MIRROR_PAD ONE_HOT
    PACK PAD PADV2 REDUCE_MAX REDUCE_MIN RESHAPE RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR REVERSE_SEQUENCE REVERSE_V2
    SELECT SELECT_V2 SLICE SPACE_TO_BATCH_ND SPACE_TO_DEPTH SPARSE_TO_DENSE SPLIT SPLIT_V SQUEEZE STABLEHLO_MAXIMUM
    STABLEHLO_MINIMUM STRIDED_SLICE TILE TOPK_V2 TRANSPOSE UNIQUE UNPACK""".split()
)
_ORDER_COMPARISONS = frozenset("GREATER GREATER_EQUAL LESS LESS_EQUAL".split())


def reading(op: str, inputs: Sequence[TensorEntry], outputs: Sequence[TensorEntry]) -> Reading:
    if op in _ON_INTEGERS or op == FLEX:
        return Reading.STORED
    if not (inputs and outputs) or op in ("QUANTIZE", "DEQUANTIZE"):
        return Reading.REAL
    types, result = {entry.type_name for entry in inputs}, outputs[0]
    if types <= {"int32", "int64"} or (op in _ORDER_COMPARISONS and types == {"int16"}):
        return Reading.STORED
    if not result.is_integer:
        return Reading.HYBRID if op in _HYBRID else Reading.REAL
    if op in _SATURATING:
        return Reading.WITH_SCALES
    if op not in _NOT_RESCALING or (op == "CONCATENATION" and result.type_name == "uint8"):
        return Reading.REAL
    # Real numbers are preferred, as the runtimes then see one quantized network.
    return Reading.AS_RESULT if _has_one_scale(inputs, outputs) else Reading.STORED


def _has_one_scale(inputs: Sequence[TensorEntry], outputs: Sequence[TensorEntry]) -> bool:
    """Whether the first result's scale can stand for all the data, with no loss in float32."""
    result, shared = outputs[0], outputs[0].quantization
    if shared is None or len(shared.scales) > 1 or shared.zero_points.itemsize > 2:
        return False
    data = [entry.quantization for entry in inputs if entry.dtype == result.dtype]
    results = [entry.quantization for entry in outputs if entry.dtype == result.dtype]
    return None not in data and all(map(shared.equals, results))
