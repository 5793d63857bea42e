"""How each op of the protobuf form is spelled in PIR, whose names the extractors have.

An entry reads `old names: new name(operands) -> results; renamed attributes`. Without a new name, the old one stays.
An operand is the first that is present of the choices between bars: a slot, a `slot*` with a list of tensors, or an
`@attribute`. `old=new` renames an attribute, and `old=` drops one that cannot change the result.
"""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

_REDUCE = "(X, @dim); keep_dim=keepdim in_dtype= out_dtype=dtype"
_RESIZE = "(X, OutSize, SizeTensor*, Scale); data_layout=data_format"
_BOUNDS = "StartsTensor|StartsTensorList*|@starts, EndsTensor|EndsTensorList*|@ends"
_STEPS = "StartsTensorList*|@starts, EndsTensorList*|@ends, StepsTensorList*|@steps"
_SHAPE = "ShapeTensor|ShapeTensorList*|@shape"
_AXES = "AxesTensor|AxesTensorList*|@axes"
_QUANTIZE = "(X, Scale, ZeroPoint, InAccum, InState) -> Y; moving_rate="

_ENTRIES = f"""
abs acos acosh asin asinh atan atanh ceil cos cosh erf exp expm1 floor log log10 log1p log2 reciprocal round: (X)
rsqrt sign sin sinh sqrt square tan tanh trunc logical_not bitwise_not assign share_data memcpy: (X)
increment: (X); step=value
celu elu gelu logit logsigmoid log_softmax maxout relu relu6 selu sigmoid silu softplus softsign stanh swish: (X)
tanh_shrink thresholded_relu flip cumprod logsumexp p_norm pixel_shuffle pixel_unshuffle channel_shuffle: (X)
shuffle_channel temporal_shift is_empty tril_triu flatten2: (X)
isnan_v2: isnan(X)
isinf_v2: isinf(X)
isfinite_v2: isfinite(X)
brelu: hardtanh(X)
hard_shrink: hardshrink(X)
hard_sigmoid: hardsigmoid(X)
hard_swish: hardswish(X)
leaky_relu: (X); alpha=negative_slope
mish: (X); threshold=lambda
softshrink: (X); lambda=threshold
softmax: (X); data_format=
prelu: (X, Alpha)
pow: (X, FactorTensor|@factor)
scale: (X, ScaleTensor|@scale)
clip: (X, Min|@min, Max|@max)
cast: (X); out_dtype=dtype in_dtype=
dropout: (X, Seed, @dropout_prob); dropout_implementation=mode

elementwise_add: add(X, Y)
elementwise_sub: subtract(X, Y)
elementwise_mul: multiply(X, Y)
elementwise_div: divide(X, Y)
elementwise_floordiv: floor_divide(X, Y)
elementwise_mod: remainder(X, Y)
elementwise_max: maximum(X, Y)
elementwise_min: minimum(X, Y)
elementwise_fmax: fmax(X, Y)
elementwise_fmin: fmin(X, Y)
elementwise_pow equal not_equal less_than less_equal greater_than greater_equal bmm dot equal_all: (X, Y)
logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor: (X, Y)
atan2: (X1, X2)
lerp: (X, Y, Weight)
where: (Condition, X, Y)
sum: add_n(X*)
partial_concat partial_sum: (X*)

matmul_v2: matmul(X, Y); trans_x=transpose_x trans_y=transpose_y
matmul: legacy_matmul(X, Y); transpose_X=transpose_x transpose_Y=transpose_y
mul: matmul_with_flatten(X, Y)
mv: (X, Vec)
addmm: (Input, X, Y); Alpha=alpha Beta=beta
einsum: (Operands*)

reduce_sum: sum{_REDUCE}
reduce_mean: mean{_REDUCE}
reduce_max: max{_REDUCE}
reduce_min: min{_REDUCE}
reduce_amax: amax{_REDUCE}
reduce_amin: amin{_REDUCE}
reduce_prod: prod{_REDUCE}
reduce_all: all{_REDUCE}
reduce_any: any{_REDUCE}
frobenius_norm: (X, @dim); in_dtype= out_dtype=dtype
mean: mean_all(X)
norm: (X) -> Out, Norm
arg_max: argmax(X, @axis)
arg_min: argmin(X, @axis)
cumsum: (X, @axis)
argsort: (X) -> Out, Indices
top_k top_k_v2: topk(X, K|@k) -> Out, Indices
unique: (X) -> Out, Indices, Index, Counts

fill_constant: full_with_tensor(ValueTensor|@value, {_SHAPE})
fill_constant_batch_size_like: full_batch_size_like(Input)
fill_any_like fill_zeros_like: full_like(X, @value)
assign_value: ()
empty: ({_SHAPE})
eye: (@num_rows, @num_columns)
range: arange(Start, End, Step)
linspace: (Start, Stop, Num)
gaussian_random: gaussian({_SHAPE})
uniform_random: uniform({_SHAPE}, @min, @max)
sequence_mask: (X, MaxLenTensor|@maxlen) -> Y; out_dtype=dtype
one_hot_v2: one_hot(X, depth_tensor|@depth)
meshgrid broadcast_tensors: (X*) -> Out*
shape: (Input)
size: numel(Input)

reshape reshape2: reshape(X, ShapeTensor*|Shape|@shape); inplace=
squeeze squeeze2: squeeze(X, @axes)
unsqueeze unsqueeze2: unsqueeze(X, {_AXES})
flatten: flatten2(X)
flatten_contiguous_range: flatten(X)
transpose transpose2: transpose(X); axis=perm data_format=
concat: (X*, AxisTensor|@axis)
stack: (X*) -> Y
split: (X, SectionsTensorList*|@sections, AxisTensor|@axis) -> Out*
unbind: (X) -> Out*
unstack: (X) -> Y*
expand_v2: expand(X, Shape|expand_shapes_tensor*|@shape)
expand_as_v2: expand_as(X, Y)
expand: tile(X, ExpandTimes|expand_times_tensor*|@expand_times)
tile: (X, RepeatTimes|repeat_times_tensor*|@repeat_times)
reverse: (X, @axis)
roll: (X, ShiftsTensor|@shifts)
repeat_interleave: repeat_interleave_with_tensor_index(X, RepeatsTensor|@Repeats); dim=axis
pad: (X, @pad_value)
pad2d: (X, Paddings|@paddings)
pad3d: (X, Paddings|@paddings); value=pad_value

slice: (Input, {_BOUNDS})
strided_slice: (Input, {_BOUNDS}, StridesTensor|StridesTensorList*|@strides)
set_value: (Input, {_STEPS}); dtype=
set_value_with_tensor: (Input, ValueTensor, {_STEPS}); dtype= shape= values=
gather: (X, Index, Axis|@axis); overwrite=
gather_nd index_sample: (X, Index)
index_select: (X, Index); dim=axis
index_add: (X, Index, AddValue)
diagonal: (Input)
searchsorted: (SortedSequence, Values)
crop_tensor: crop(X, ShapeTensor*|Shape|@shape, Offsets|OffsetsTensor*|@offsets)
index_put: (x, indices*, value) -> out
take_along_axis: (Input, Index) -> Result; Axis=axis
put_along_axis: (Input, Index, Value) -> Result; Axis=axis Reduce=reduce Include_self=include_self
scatter: (X, Ids, Updates)
scatter_nd_add: (X, Index, Updates)
masked_select: (X, Mask) -> Y
where_index: nonzero(Condition)
lookup_table: (Ids, W)
lookup_table_v2: embedding(Ids, W)

conv2d conv3d depthwise_conv2d: (Input, Filter) -> Output; fuse_brelu_threshold=
conv2d_transpose conv3d_transpose depthwise_conv2d_transpose: (Input, Filter, @output_size) -> Output
deformable_conv deformable_conv_v1: deformable_conv(Input, Offset, Filter, Mask) -> Output
pool2d pool3d: (X, @ksize)
max_pool2d_with_index max_pool3d_with_index: (X) -> Out, Mask; ksize=kernel_size
unfold: (X) -> Y
batch_norm sync_batch_norm: batch_norm(X, Mean, Variance, Scale, Bias, MomentumTensor) -> Y; data_layout=data_format
layer_norm instance_norm: (X, Scale, Bias) -> Y
group_norm: (X, Scale, Bias) -> Y; data_layout=data_format
affine_channel: (X, Scale, Bias)
lrn: (X)
rnn: (Input, PreState*, WeightList*, SequenceLength) -> Out, DropoutState, State*
quantize_linear dequantize_linear: {_QUANTIZE}

nearest_interp_v2: nearest_interp{_RESIZE}
linear_interp_v2: linear_interp{_RESIZE}
bilinear_interp_v2: bilinear_interp{_RESIZE}
trilinear_interp_v2: trilinear_interp{_RESIZE}
bicubic_interp_v2: bicubic_interp{_RESIZE}
nearest_interp: legacy_nearest_interp{_RESIZE}
bilinear_interp trilinear_interp: legacy_bilinear_interp{_RESIZE}
grid_sampler: grid_sample(X, Grid) -> Output
affine_grid: (Theta, OutputShape|@output_shape) -> Output
roi_align: (X, ROIs, RoisNum)

yolo_box: (X, ImgSize) -> Boxes, Scores
prior_box: (Input, Image) -> Boxes, Variances
box_coder: (PriorBox, PriorBoxVar, TargetBox) -> OutputBox
multiclass_nms multiclass_nms2 multiclass_nms3: multiclass_nms3(BBoxes, Scores, RoisNum) -> Out, Index, NmsRoisNum
matrix_nms: (BBoxes, Scores) -> Out, Index, RoisNum
nms: (Boxes) -> KeepBoxesIdxs; iou_threshold=threshold
generate_proposals_v2: generate_proposals(Scores, BboxDeltas, ImShape, Anchors, Variances) \
-> RpnRois, RpnRoiProbs, RpnRoisNum; pre_nms_topN=pre_nms_top_n post_nms_topN=post_nms_top_n
distribute_fpn_proposals: (FpnRois, RoisNum) -> MultiFpnRois*, MultiLevelRoIsNum*, RestoreIndex

select_input: (Mask, X*)
write_to_array: array_write(Array, X, I)
read_from_array: array_read(X, I)
lod_array_length: array_length(X)
tensor_array_to_tensor: array_to_tensor(X) -> Out, OutIndex
"""
_BY_TYPE = {
    name: spelling
    for names, _, spelling in (line.partition(": ") for line in _ENTRIES.splitlines())
    for name in names.split()
}


class Signature(NamedTuple):
    op: str
    # The choices for each operand.
    operands: list[list[str]]
    results: list[str]
    renamed: dict[str, str]


@functools.cache
def signature_of(type: str) -> Signature | None:
    match = re.fullmatch(r"(\w*)\((.*)\)(?: -> ([^;]+))?(?:; (.+))?", _BY_TYPE.get(type, ""))
    if match is None:
        return None
    op, operands, results, renamed = match.groups("")
    return Signature(
        op or type,
        [operand.split("|") for operand in operands.split(", ") if operand],
        (results or "Out").split(", "),
        dict(pair.split("=") for pair in renamed.split()),
    )
