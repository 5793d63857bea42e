"""The numbers that TFLite files use for ops, element types and options."""

OPERATORS = """
ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE EMBEDDING_LOOKUP FLOOR
FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION LSTM
MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS
SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER BATCH_TO_SPACE_ND
SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN
EXP TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM ARG_MAX MINIMUM LESS NEG PADV2
GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG
SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT
UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU
SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE
MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5
SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO
RFFT2D CONV_3D IMAG REAL COMPLEX_ABS HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL
CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE
RANDOM_UNIFORM MULTINOMIAL GELU DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX
UNSORTED_SEGMENT_SUM ATAN2 UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT STABLEHLO_LOGISTIC STABLEHLO_ADD
STABLEHLO_DIVIDE STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_RESHAPE STABLEHLO_CLAMP STABLEHLO_CONCATENATE
STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CONVOLUTION STABLEHLO_SLICE STABLEHLO_CUSTOM_CALL STABLEHLO_REDUCE STABLEHLO_ABS
STABLEHLO_AND STABLEHLO_COSINE STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG STABLEHLO_MINIMUM STABLEHLO_NEGATE
STABLEHLO_OR STABLEHLO_POWER STABLEHLO_REMAINDER STABLEHLO_RSQRT STABLEHLO_SELECT STABLEHLO_SUBTRACT STABLEHLO_TANH
STABLEHLO_SCATTER STABLEHLO_COMPARE STABLEHLO_CONVERT STABLEHLO_DYNAMIC_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE
STABLEHLO_PAD STABLEHLO_IOTA STABLEHLO_DOT_GENERAL STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT STABLEHLO_WHILE
STABLEHLO_GATHER STABLEHLO_TRANSPOSE DILATE STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW STABLEHLO_COMPOSITE
STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT STABLEHLO_CASE
""".split()

# NumPy's names, where it has the type.
TYPES = """
float32 float16 int32 uint8 int64 string bool int16 complex64 int8 float64 complex128 uint64 resource variant uint32
uint16 int4 bfloat16 int2 uint4 float8_e4m3fn float8_e5m2
""".split()

# The fields of each options table, in slot order, as name:type or name:type:default. A type is a code of the struct
# module, in brackets for a vector; "s" is a string. The field "-" is retired. Tables without fields are left out.
OPTIONS = {
    1: "padding:b stride_w:i stride_h:i activation:b dilation_w:i:1 dilation_h:i:1 quantized_bias_type:b",
    2: "padding:b stride_w:i stride_h:i depth_multiplier:i activation:b dilation_w:i:1 dilation_h:i:1",
    5: "padding:b stride_w:i stride_h:i filter_width:i filter_height:i activation:b",
    6: "rank:i activation:b asymmetric_quantize_inputs:?",
    7: "activation:b asymmetric_quantize_inputs:?",
    8: "activation:b weights_format:b keep_num_dims:? asymmetric_quantize_inputs:? quantized_bias_type:b",
    9: "beta:f",
    10: "axis:i activation:b",
    11: "activation:b pot_scale_int16:?:1",
    12: "activation:b",
    13: "radius:i bias:f alpha:f beta:f",
    14: "activation:b cell_clip:f proj_clip:f kernel_type:b asymmetric_quantize_inputs:?",
    15: "- - align_corners:? half_pixel_centers:?",
    17: "new_shape:[i]",
    19: "block_size:i",
    21: "activation:b",
    23: "axis:i batch_dims:i",
    27: "keep_dims:?",
    28: "activation:b pot_scale_int16:?:1",
    29: "activation:b",
    30: "squeeze_dims:[i]",
    31: "time_major:? activation:b asymmetric_quantize_inputs:?",
    32: "begin_mask:i end_mask:i ellipsis_mask:i new_axis_mask:i shrink_axis_mask:i offset:?",
    35: "num_splits:i",
    37: "in_data_type:b out_data_type:b",
    40: "output_type:b",
    49: "padding:b stride_w:i stride_h:i activation:b quantized_bias_type:b",
    50: "validate_indices:?",
    55: "output_type:b",
    57: "output_type:b",
    58: "min:f max:f num_bits:i narrow_range:?",
    59: "values_count:i axis:i",
    61: "axis:i",
    64: "num:i axis:i",
    69: "activation:b cell_clip:f proj_clip:f merge_outputs:? time_major:?:1 asymmetric_quantize_inputs:?",
    70: "time_major:? activation:b merge_outputs:? asymmetric_quantize_inputs:?",
    71: "activation:b cell_clip:f proj_clip:f time_major:? asymmetric_quantize_inputs:? diagonal_recurrent_tensors:?",
    74: "align_corners:? half_pixel_centers:?",
    75: "alpha:f",
    77: "mode:b",
    79: "num_splits:i",
    80: "output_type:b:2",
    87: "seq_dim:i batch_dim:i",
    92: "then_subgraph:i else_subgraph:i",
    93: "cond_subgraph:i body_subgraph:i",
    94: "block_size:i",
    101: "adj_x:? adj_y:? asymmetric_quantize_inputs:?",
    102: "exclusive:? reverse:?",
    103: "init_subgraph:i",
    106: "padding:b stride_d:i stride_w:i stride_h:i activation:b dilation_d:i:1 dilation_w:i:1 dilation_h:i:1",
    111: "container:s shared_name:s",
    114: "seed:q seed2:q",
    115: "boundaries:[f]",
    116: "approximate:?",
}

# The same for the second union of options, which newer ops use.
MORE_OPTIONS = {
    7: "indices_are_sorted:? window_dims:[q] inserted_dims:[q] indexed_dims:[q] index_vector_dim:q unique_indices:? "
    "body_subgraph:i",
    10: "low:[q] high:[q] interior:[q]",
    13: "window:[q] strides:[q] base_dilations:[q] dilations:[q] padding:[q] body_subgraph:i",
    16: "offset_dims:[q] collapsed_dims:[q] indexed_dims:[q] index_vector_dim:q slice_sizes:[q] indices_are_sorted:?",
    20: "function:i",
    21: "name:s decomposition_subgraph:i composite_attributes:[B] attributes_format:b version:i",
    23: "branch_subgraphs:[i]",
}
