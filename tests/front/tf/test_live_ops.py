"""Maths, indexing and signal ops against TensorFlow's kernels."""

import numpy as np
import pytest

import mo
from mo.errors import UnsupportedError
from tests.front.tf.live import agree, combinations, normal, traced

pytestmark = pytest.mark.frameworks

X = normal(3, 4, 5)
SIZES = pytest.mark.parametrize("dynamic", [False, True], ids=["fixed", "dynamic"])


def test_unary_maths(tf):
    anywhere = (
        "Abs Asinh Atan Ceil Cos Cosh Erf Erfc Exp Expm1 Floor IsFinite IsInf IsNan Neg OnesLike Reciprocal Rint Round "
        "Sigmoid Sign Sin Sinh Square Tan Tanh ZerosLike"
    )
    activations = "Elu LeakyRelu Relu Relu6 Selu Softplus Softsign"

    def function(x):
        yield [getattr(tf.raw_ops, name)(x=x) for name in anywhere.split()]
        yield [getattr(tf.raw_ops, name)(features=x * 4) for name in activations.split()]
        yield [getattr(tf.raw_ops, name)(x=tf.abs(x) + 1) for name in "Acosh Log Log1p Rsqrt Sqrt".split()]
        yield [getattr(tf.raw_ops, name)(x=x / 4) for name in "Acos Asin Atanh".split()]
        yield tf.nn.softmax(x), tf.nn.log_softmax(x, 1), tf.nn.l2_loss(x), tf.nn.leaky_relu(x, -1.5), tf.nn.silu(x)
        yield tf.nn.gelu(x), tf.nn.gelu(x, True), tf.math.log1p(x * 1e-6), tf.round(tf.round(x * 4) / 2)

    agree(tf, function, X)


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.int64])
def test_binary_maths(tf, dtype):
    names = (
        "AddV2 Sub Mul Div FloorDiv FloorMod TruncateDiv TruncateMod Maximum Minimum SquaredDifference Equal NotEqual "
        "Less LessEqual Greater GreaterEqual "
    )
    names += "Atan2 DivNoNan MulNoNan Xdivy" if dtype == np.float32 else "BitwiseAnd BitwiseOr BitwiseXor"

    def function(x, y):
        yield [getattr(tf.raw_ops, name)(x=x, y=y) for name in names.split()]
        yield tf.pow(x, 3), tf.clip_by_value(x, -4, tf.abs(y)), tf.where(x > y, x, y), tf.add_n([x, x, x * y])
        yield tf.compat.v1.where(x[:, 0, 0] > 0, x, -x), tf.cast(x, tf.bool), tf.cast(x, tf.int32)
        if dtype != np.float32:
            counts = tf.broadcast_to(tf.abs(y), x.shape)
            yield tf.bitwise.left_shift(x, counts), tf.bitwise.right_shift(x, counts), tf.bitwise.invert(x)

    inputs = (X * 9).astype(dtype), np.array([3, -2, 7, -5, 1], dtype)
    # ONNX has the bitwise ops from opset 18.
    agree(tf, function, *inputs, opset=18)


@SIZES
def test_reductions(tf, dynamic):
    kinds = (tf.reduce_sum, tf.reduce_prod, tf.reduce_mean, tf.reduce_max, tf.reduce_min, tf.math.reduce_euclidean_norm)

    def function(x):
        for c in combinations(axis=[None, -1, [0, 2]], keepdims=[False, True]):
            yield [kind(x, **c) for kind in kinds], tf.reduce_all(x > -1, **c), tf.reduce_any(x > 1, **c)
        yield [tf.cumsum(x, 1, **c) for c in combinations(exclusive=[False, True], reverse=[False, True])]
        ties = tf.round(x)
        yield tf.argmax(ties, 1), tf.argmin(ties, -1, tf.int32), tf.math.top_k(ties, 3), tf.argsort(x, 1)
        yield tf.reduce_mean(tf.cast(x * 9, tf.int32), 1)

    agree(tf, function, X, dynamic=dynamic)


@SIZES
def test_slicing(tf, dynamic):
    def function(x, at):
        yield (
            x[1],
            x[-1, ::-1],
            x[..., 1:-1:2],
            x[None, :, None, -2],
            x[:, 3:0:-2, ...],
            x[-9:9, 2:2],
            x[::-1, ..., None],
        )
        yield x[at], x[:, at:], x[:, :, ::-at], x[-at, : at + 1]
        yield tf.slice(x, [1, 0, at], [-1, 2, 2]), tf.split(x, [1, -1, 2], -1), tf.split(x, 2, 1), tf.unstack(x, 4, 1)

    agree(tf, function, X, np.int32(2), dynamic=dynamic)


@SIZES
def test_movement(tf, dynamic):
    def function(x, lengths):
        yield [tf.pad(x, [[0, 1], [2, 3], [1, 0]], mode, 1.5) for mode in ("CONSTANT", "REFLECT", "SYMMETRIC")]
        yield tf.tile(x, [2, 1, 3]), tf.reverse(x, [0, -1]), tf.roll(x, [2, -7], [1, 2]), tf.transpose(x, [2, 0, 1])
        yield tf.stack([x, -x], -2), tf.concat([x, x[:, :1]], -2), tf.reverse_sequence(x, lengths, 2, 0)
        yield tf.linalg.band_part(x, 1, -1), tf.linalg.band_part(x, 0, 2), tf.linalg.diag(x), tf.linalg.diag_part(x)
        yield tf.linalg.set_diag(x, x[..., 0]), tf.broadcast_to(x[:, :1], [2, 3, 6, 5]), tf.squeeze(x[:, :1], 1)
        yield tf.shape(x), tf.size(x), tf.rank(x), tf.fill(tf.shape(x)[1:], x[0, 0, 0]), tf.range(lengths[0], 0, -2)

    agree(tf, function, X, np.int32([5, 1, 3]), dynamic=dynamic)


@pytest.mark.parametrize("dynamic", [False, [[None] * 3, [None, 2]]], ids=["fixed", "dynamic"])
def test_gathering_and_scattering(tf, dynamic):
    def function(x, ids):
        rows, updates = ids[:, :1], x[::-1]
        yield tf.gather(x, ids, axis=-1), tf.gather(x, ids, batch_dims=1), tf.gather(x, ids, axis=2, batch_dims=1)
        yield tf.gather(x[:1], ids[:1], batch_dims=1)
        yield tf.gather_nd(x, ids), tf.scatter_nd(rows, updates, [4, 4, 5]), tf.where(x > 1), tf.boolean_mask(x, x > 0)
        kinds = (tf.tensor_scatter_nd_add, tf.tensor_scatter_nd_sub, tf.tensor_scatter_nd_min, tf.tensor_scatter_nd_max)
        yield [kind(x, rows, updates) for kind in kinds], tf.tensor_scatter_nd_update(x, ids, x[:, 0])
        yield [tf.one_hot(ids - 1, 2, 3.0, -1.0, axis) for axis in (0, 1, -1)]
        flat = tf.reshape(ids, [-1])
        yield tf.unique_with_counts(flat), tf.searchsorted(tf.sort(x), x[..., :2], "right")
        yield tf.dynamic_partition(x, ids[:, 0], 3), tf.dynamic_stitch([[0, 2, 3], [1, 2, 4]], [x, updates])
        for name in ("sum", "prod", "min", "max"):
            yield getattr(tf.math, f"unsorted_segment_{name}")(x, ids[:, 0] - 1, 2)[1]
        for name in ("sum", "prod", "min", "max", "mean"):
            yield getattr(tf.math, f"segment_{name}")(x, tf.sort(ids[:, 0]))
        yield (
            tf.sparse.segment_sqrt_n(x, [0, 2, 1], tf.sort(ids[:, 0])),
            tf.raw_ops.Bucketize(input=x, boundaries=[-1, 0.5]),
        )

    agree(tf, function, X, np.int32([[2, 3], [0, 1], [2, 0]]), dynamic=dynamic, opset=18)


def test_products(tf):
    def function(x):
        yield [tf.matmul(y, y, transpose_a=flag, transpose_b=not flag) for y in (x, x[0]) for flag in (False, True)]
        yield (
            x @ normal(5, 2),
            tf.constant(normal(2, 1, 6, 4)) @ x,
            tf.tensordot(x, tf.constant(normal(5, 4)), [[1, 2], [1, 0]]),
        )
        yield [tf.einsum(equation, x, x) for equation in ("bij,bkj->bik", "...j,...j->...", "abc,dec->ebda")]

    agree(tf, function, X)


def test_fake_quantization(tf):
    def function(x):
        for c in combinations(num_bits=[2, 8], narrow_range=[False, True]):
            for low, high in [(-1.03, 0.97), (0.3, 2.1), (-2.1, -0.3)]:
                yield tf.quantization.fake_quant_with_min_max_args(x, low, high, **c)
            low, high = -np.abs(normal(5)), np.abs(normal(5, seed=1))
            yield tf.quantization.fake_quant_with_min_max_vars(x, low[0], high[0], **c)
            yield tf.quantization.fake_quant_with_min_max_vars_per_channel(x, low, high, **c)

    agree(tf, function, X)


def test_quantize_and_dequantize(tf):
    def function(x):
        for c in combinations(signed_input=[False, True], narrow_range=[False, True], range_given=[False, True]):
            yield tf.quantization.quantize_and_dequantize_v2(x, -1.03, 1.71, num_bits=5, **c)
            yield tf.raw_ops.QuantizeAndDequantizeV2(input=x, input_min=-2, input_max=0.9, round_mode="HALF_UP", **c)

    agree(tf, function, X)


def test_losses_and_accuracy(tf):
    def function(x, labels):
        yield (
            tf.nn.sparse_softmax_cross_entropy_with_logits(labels, x),
            tf.nn.softmax_cross_entropy_with_logits(x * x, x),
        )
        yield [tf.math.in_top_k(labels + 1, tf.round(x), k) for k in (1, 3)]
        yield tf.raw_ops.ApproximateEqual(x=x, y=x * x, tolerance=0.5), tf.raw_ops.Reverse(tensor=x, dims=[False, True])

    agree(tf, function, X[0], np.int32([0, 4, 2, 1]))


def test_fourier_transforms(tf):
    def function(x):
        z = tf.complex(x, x[::-1])
        spectra = [tf.signal.rfft(x), tf.signal.rfft(x, [8]), tf.signal.rfft2d(x, [3, 6]), tf.signal.fft(z)]
        spectra += [tf.signal.ifft2d(z), tf.signal.fft3d(z), tf.math.conj(z) * z[0], tf.signal.stft(x, 4, 1)]
        yield [(tf.math.real(y), tf.math.imag(y)) for y in spectra], tf.abs(z), tf.math.angle(z)
        yield tf.signal.irfft(z), tf.signal.irfft(spectra[0], [5]), tf.signal.irfft2d(z, [4, 6])

    agree(tf, function, X, tolerance=1e-4)


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda tf, x: tf.nn.max_pool2d(x[None], [1, 1, 1, 5], [1, 1, 1, 5], "VALID", name="odd"), "channels"),
        (lambda tf, x: tf.linalg.diag_part(x, k=1, name="odd"), "main diagonal"),
        (lambda tf, x: tf.linalg.det(x[..., :4], name="odd"), "MatrixDeterminant"),
        (lambda tf, x: x + tf.random.gamma([5], 2.0, name="odd"), "RandomGamma"),
    ],
)
def test_refusals_name_the_node(tf, build, words):
    with pytest.raises(UnsupportedError, match=words) as caught:
        mo.convert_model(traced(tf, lambda x: [build(tf, x)], [X]))
    assert "odd" in str(caught.value)
