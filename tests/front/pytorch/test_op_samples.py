"""Each op on PyTorch's own samples of its arguments. What is refused or differs is listed, with the reason."""

import functools
import re

import pytest

from tests.front.pytorch import sweep
from tests.front.pytorch.live import torch

pytest.importorskip("expecttest")
pytestmark = pytest.mark.slow

ELEMENTWISE = """
__rdiv__ __rmod__ __rpow__ abs acos acosh add addcdiv addcmul angle asin asinh atan atan2 atanh bool ceil clamp
clamp_max clamp_min complex copysign cos cosh deg2rad div.floor_rounding div.no_rounding_mode div.trunc_rounding eq erf
erfc exp exp2 expm1 float_power floor floor_divide fmax fmin fmod frac ge gt heaviside hypot int isclose isfinite isin
isinf isnan isneginf isposinf ldexp le lerp log log10 log1p log2 logaddexp logical_and logical_not logical_or
logical_xor logit long lt masked_fill max.binary maximum minimum mul nan_to_num ne neg polar pow rad2deg reciprocal
remainder round round.decimals_3 round.decimals_neg_3 rsqrt rsub sigmoid sign signbit sin sinc sinh special.ndtr sqrt
square sub tan tanh trunc where xlogy
""".split()
LAYERS = [
    f"nn.functional.{name}"
    for name in """
adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d
avg_pool1d avg_pool2d avg_pool3d batch_norm bilinear binary_cross_entropy binary_cross_entropy_with_logits celu
channel_shuffle conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d cosine_similarity cross_entropy
elu embedding embedding_bag gelu glu grid_sample group_norm hardshrink hardsigmoid hardswish hardtanh huber_loss
instance_norm interpolate.area interpolate.bicubic interpolate.bilinear interpolate.linear interpolate.nearest
interpolate.nearest-exact interpolate.trilinear kl_div l1_loss layer_norm leaky_relu linear local_response_norm
logsigmoid max_pool1d max_pool2d max_pool3d max_unpool1d max_unpool2d mish mse_loss nll_loss normalize pad.circular
pad.constant pad.reflect pad.replicate pad.replicate_negative pairwise_distance pdist pixel_shuffle pixel_unshuffle
prelu relu6 rms_norm scaled_dot_product_attention selu silu smooth_l1_loss softmin softplus softshrink softsign
threshold unfold
""".split()
]
OTHERS = """
H T __getitem__ _unsafe_masked_index _upsample_bilinear2d_aa addbmm addmm addmv addr all amax amin aminmax any arange
argmax argmin argsort argwhere as_strided as_strided_scatter atleast_3d baddbmm block_diag bmm broadcast_tensors
bucketize cartesian_prod cat cdist chunk column_stack constant_pad_nd count_nonzero cross cummax cummin cumprod cumsum
diag diag_embed diagflat diagonal diagonal_scatter diff dist dot dsplit dstack einsum expand eye fft.fft fft.fftn
fft.fftshift fft.ifft2 fft.ifftshift fft.irfft fft.irfftn fft.rfft fft.rfft2 fill flatten flip fliplr full full_like
gather grid_sampler_3d histc hsplit hstack index_add index_copy index_fill index_put index_reduce.amax index_reduce.mean
index_reduce.prod index_select inner kron kthvalue linalg.cross linalg.inv linalg.matrix_norm linalg.norm linalg.vecdot
linalg.vector_norm linspace log_softmax logcumsumexp logspace logsumexp mH masked_scatter masked_select matmul
max.reduction_no_dim max.reduction_with_dim mean median meshgrid.list_of_tensors min.reduction_with_dim movedim msort
nanmean nansum narrow native_batch_norm native_group_norm native_layer_norm new_full nonzero nonzero_static norm
norm.fro outer permute prod renorm repeat repeat_interleave reshape roll rot90 scatter scatter_add scatter_reduce.amax
scatter_reduce.amin scatter_reduce.mean scatter_reduce.prod scatter_reduce.sum searchsorted select select_scatter slice
slice_scatter softmax softmax.with_dtype sort split split_with_sizes squeeze squeeze.multiple stack std
std_mean.unbiased stft sum take take_along_dim tensor_split tensordot tile topk torch.ops.aten._safe_softmax.default
trace transpose tril triu unbind unflatten unfold unique unique_consecutive unsqueeze var var_mean view vstack
""".split()
ON_INTEGERS = """
abs add amax arange argmax bincount bitwise_and bitwise_left_shift bitwise_not bitwise_right_shift bitwise_xor clamp
cumsum div.floor_rounding div.no_rounding_mode div.trunc_rounding floor_divide fmod index_put linspace lt matmul
max.reduction_with_dim nn.functional.hardtanh nn.functional.one_hot pow remainder scatter_reduce.mean sign sort sqrt sum
tril_indices triu_indices
""".split()
ON_BOOLEANS = """
add amax any bitwise_or cat eq flip gather index_put masked_fill maximum mul sum tril where
""".split()
# These become other ops in run_decompositions().
DECOMPOSED = """
addmv cdist diag_embed einsum fft.irfft fft.rfft index_add index_fill linalg.vector_norm linspace logsumexp
masked_scatter nn.functional.adaptive_avg_pool2d nn.functional.cross_entropy nn.functional.embedding_bag
nn.functional.grid_sample nn.functional.group_norm nn.functional.instance_norm nn.functional.interpolate.bicubic
nn.functional.interpolate.linear nn.functional.interpolate.nearest-exact nn.functional.max_pool1d
nn.functional.max_unpool2d nn.functional.pad.circular nn.functional.pad.reflect nn.functional.pixel_shuffle
nn.functional.rms_norm nn.functional.scaled_dot_product_attention nn.functional.unfold roll std tril unfold var_mean
""".split()
ON_BYTES = "abs add bitwise_left_shift cumsum mul neg sub".split()
SWEEPS = [
    *((name, "float32", False) for name in ELEMENTWISE + LAYERS + OTHERS),
    *((name, "int64", False) for name in ON_INTEGERS),
    *((name, "uint8", False) for name in ON_BYTES),
    *((name, "bool", False) for name in ON_BOOLEANS),
    *((name, "float32", True) for name in DECOMPOSED),
]
# The only reasons for which some samples of these ops may be refused.
REFUSALS = {
    "nn.functional.batch_norm": "training mode",
    "native_batch_norm": "training mode",
    "nn.functional.instance_norm": "training mode|_native_batch_norm_legit_functional",
    "nn.functional.scaled_dot_product_attention": "dropout",
    "nn.functional.embedding": "embedding_renorm",
    "nn.functional.embedding_bag": "embedding_renorm",
    "_upsample_bilinear2d_aa": "antialiasing with align_corners|resize to a size alone",
    "linalg.norm": "order -?2|'nuc'",
    "linalg.matrix_norm": "order -?2|'nuc'",
    # For a negative axis, the exporter states a rank that the op does not give.
    "unique_consecutive": "when the model was exported",
}
# Where a runtime is known to differ.
DIFFERENCES = {
    # ONNX Runtime's Sigmoid is off in the last digits, which shows where the only value is near zero.
    "sigmoid": r"onnx: the error is 0.0001\d for .*size=\(\)",
    "nn.functional.silu": r"onnx: the error is 0.0001\d for .*size=\(\)",
    # So is OpenVINO's Mish.
    "nn.functional.mish": r"ir: the error is 0.0001\d for .*size=\(\)",
    # An IR leaves out a last cast to float64, with a warning.
    "bincount": r"ir: float32\[\d+\] is not float64",
}
op_infos = functools.cache(sweep.op_infos)


def unexplained(messages, pattern):
    return [message for message in messages if not (pattern and re.search(pattern, message))]


@pytest.mark.parametrize(("name", "dtype", "decomposed"), SWEEPS)
def test_every_sample_gives_pytorch_s_numbers(name, dtype, decomposed):
    outcome = sweep.sweep(op_infos()[name], getattr(torch, dtype), decomposed=decomposed)
    assert unexplained(outcome.wrong, DIFFERENCES.get(name)) == []
    assert unexplained(outcome.refused, REFUSALS.get(name)) == []
    assert outcome.passed
