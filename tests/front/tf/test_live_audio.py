"""Spectrograms, complex functions and CTC decoding against TensorFlow."""

import numpy as np
import pytest

import mo
from mo.errors import ModelError
from tests.front.tf.live import agree, assert_matches, combinations, normal, traced

pytestmark = pytest.mark.frameworks

SOUND = normal(1000, 2) * 0.2


def spectrogram(tf, x, size=200, stride=90, squared=True):
    return tf.raw_ops.AudioSpectrogram(input=x, window_size=size, stride=stride, magnitude_squared=squared)


@pytest.mark.parametrize("dynamic", [False, True])
def test_spectrogram(tf, dynamic):
    cases = combinations(size=[2, 64, 201, 1000], stride=[37, 300], squared=[False, True])
    agree(tf, lambda x: [spectrogram(tf, x, **case) for case in cases], SOUND, dynamic=dynamic)


@pytest.mark.parametrize("dynamic", [False, [[None, 2], []]])
def test_mfcc(tf, dynamic):
    cases = [
        {},
        {"upper_frequency_limit": 7600, "lower_frequency_limit": 125, "filterbank_channel_count": 20},
        # So many bands that some hold no bin.
        {"lower_frequency_limit": 0, "filterbank_channel_count": 64, "dct_coefficient_count": 64},
    ]

    def function(x, rate):
        powers = spectrogram(tf, x)
        return [tf.raw_ops.Mfcc(spectrogram=powers, sample_rate=r, **case) for case in cases for r in (16000, rate)]

    agree(tf, function, SOUND, np.int32(22050), dynamic=dynamic, tolerance=1e-4)


def test_bands_above_half_the_rate_are_an_error(tf):
    function = traced(tf, lambda x: [tf.raw_ops.Mfcc(spectrogram=spectrogram(tf, x), sample_rate=4000)], [SOUND])
    with pytest.raises(ModelError, match="half the sample rate"):
        mo.convert_model(function)


def test_a_keyword_spotter_takes_the_decoded_samples(tf):
    wav = tf.audio.encode_wav(SOUND[:, :1], 16000).numpy()
    with tf.Graph().as_default() as graph, tf.compat.v1.Session() as session:
        file = tf.compat.v1.placeholder(tf.string, [], "wav_data")
        decoded = tf.audio.decode_wav(file, desired_channels=1, desired_samples=1000, name="decoded")
        features = tf.raw_ops.Mfcc(spectrogram=spectrogram(tf, decoded.audio), sample_rate=decoded.sample_rate)
        *inputs, want = session.run([*decoded, features], {file: wav})
    model = assert_matches(graph.as_graph_def(), inputs, [want], 1e-4)
    assert [item.name for item in model.inputs] == ["decoded:0", "decoded:1"]


def test_complex_functions(tf):
    def function(real, imaginary):
        z, other = tf.complex(real, imaginary), tf.complex(imaginary, real * 0.5)
        with_zeros = tf.where(real > 0, z, tf.zeros_like(z))
        results = [f(z) for f in (tf.exp, tf.math.log, tf.sqrt, tf.math.rsqrt, tf.square, tf.sin, tf.cos)]
        results += [
            tf.math.reciprocal(z),
            tf.sign(with_zeros),
            tf.raw_ops.Sign(x=with_zeros),
            z**other,
            with_zeros**2,
            tf.cumsum(z, 1),
        ]
        results += [tf.matmul(z, other, adjoint_b=True), tf.matmul(z, other, adjoint_a=True)]
        results += [
            tf.matmul(z[0], other[1], transpose_a=True),
            tf.pad(z, [[0, 0], [1, 0], [0, 2]], constant_values=2j),
        ]
        return [(tf.math.real(y), tf.math.imag(y)) for y in results]

    agree(tf, function, normal(2, 3, 4), normal(2, 3, 4, seed=1))


def test_cosine_transforms(tf):
    def function(x):
        yield tf.signal.mfccs_from_log_mel_spectrograms(x)
        yield [tf.signal.dct(x, kind, norm=None if kind == 1 else "ortho") for kind in (1, 2, 3, 4)]

    agree(tf, function, normal(2, 3, 10))


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("lengths", [[12, 5, 0], [0, 0, 0]])
def test_greedy_decoder(tf, dynamic, lengths):
    def function(x, lengths):
        for case in combinations(merge_repeated=[False, True], blank_index=[-1, 0, -2]):
            yield tuple(tf.raw_ops.CTCGreedyDecoder(inputs=x, sequence_length=lengths, **case))

    agree(tf, function, np.round(normal(12, 3, 4) * 2), np.int32(lengths), dynamic=dynamic)
