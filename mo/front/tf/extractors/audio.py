"""The front end of speech models, and the decoder at their end."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnknownRankError
from mo.front.common import ctc, selection
from mo.front.common.complex_numbers import Complex
from mo.front.common.geometry import unrounded
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32, F64, Array

_LEAST_ENERGY = 1e-12
# The constants of a window or a filter bank are made in memory.
_LARGEST_TABLE = 1 << 24


@extractor("tf", "AudioSpectrogram")
def spectrogram(
    b: Builder, node: SourceNode, x: Port, *, window_size: int, stride: int, magnitude_squared: bool = False
) -> Port:
    """[samples, channels] -> [channels, frames, bins]"""
    if x.rank != 2 or not 2 <= window_size <= _LARGEST_TABLE or stride < 1:
        raise ModelError(f"windows of {window_size} samples at steps of {stride} do not fit {x.type}")
    cells = np.arange(window_size)
    starts = b.range(0, b.relu(b.size_of(x, 0) - (window_size - 1)), stride)
    frames = b.gather(b.transpose(x, (1, 0)), b.unsqueeze(starts, [1]) + cells, 1)
    hann = b.constant(0.5 - 0.5 * np.cos(2 * np.pi * cells / window_size), F32, precise=True)
    length = 1 << (window_size - 1).bit_length()
    bins = Complex.from_pairs(b, b.apply(ops.DFT(axis=2, real=True), frames * hann, length))
    return bins.real * bins.real + bins.imaginary * bins.imaginary if magnitude_squared else bins.magnitude(b)


def _filter_bank(b: Builder, rate: Port, bins: int, channels: int, lower: float, upper: float) -> Port:
    """[bins, channels]: triangles that are evenly spaced in mels, of which each ends at its neighbours' peaks."""
    dtype = F64 if rate.constant else F32

    def exact(values: float | Array) -> Port:
        return b.constant(values, dtype, precise=True)

    low, high = (math.log1p(limit / 700) for limit in (lower, upper))
    bin_width = b.convert(rate, dtype) / exact(2 * (bins - 1))
    numbers = exact(np.arange(bins)[:, None])
    peaks_passed = (b.apply(ops.Log(), numbers * bin_width / 700 + 1) - exact(low)) * exact(
        (channels + 1) / (high - low)
    )
    weights = b.relu(1 - b.apply(ops.Abs(), peaks_passed - exact(np.arange(1, channels + 1))))
    first = b.apply(ops.Floor(), exact(lower) / bin_width + 1.5)
    is_used = b.apply(
        ops.LogicalAnd(),
        b.apply(ops.GreaterEqual(), numbers, first),
        b.apply(ops.Less(), numbers * bin_width, exact(upper)),
    )
    return unrounded(b, b.convert(b.select(is_used, weights, 0), F32))


@extractor("tf", "Mfcc")
def mfcc(
    b: Builder,
    node: SourceNode,
    x: Port,
    rate: Port,
    *,
    upper_frequency_limit: float = 4000,
    lower_frequency_limit: float = 20,
    filterbank_channel_count: int = 40,
    dct_coefficient_count: int = 13,
) -> Port:
    lower, upper, channels = lower_frequency_limit, upper_frequency_limit, filterbank_channel_count
    if x.rank != 3 or not 0 <= lower < upper < math.inf or not 0 < dct_coefficient_count <= channels:
        raise ModelError(f"{dct_coefficient_count} of {channels} bands from {lower} to {upper} Hz do not fit {x.type}")
    if not isinstance(bins := x.shape[2], int):
        raise UnknownRankError("Mfcc needs a fixed number of frequency bins")
    if bins < 2 or max(bins, dct_coefficient_count) * channels > _LARGEST_TABLE:
        raise ModelError(f"a filter bank cannot make {channels} bands of {bins} bins")
    rate = b.scalar(rate)
    if rate.constant and upper * 2 * (bins - 1) >= bins * b.known_int(rate, "the sample rate"):
        raise ModelError(f"the upper limit of {upper} Hz lies above half the sample rate")
    energies = b.matmul(b.sqrt(x), _filter_bank(b, rate, bins, channels, lower, upper))
    logarithms = b.apply(ops.Log(), b.maximum(energies, b.constant(_LEAST_ENERGY, F32, precise=True)))
    angles = np.outer(np.arange(channels) + 0.5, np.arange(dct_coefficient_count)) * np.pi / channels
    return b.matmul(logarithms, b.constant(np.cos(angles) * math.sqrt(2 / channels), F32, precise=True))


@extractor("tf", "CTCGreedyDecoder")
def greedy_decoder(
    b: Builder, node: SourceNode, x: Port, lengths: Port, *, merge_repeated: bool = False, blank_index: int = -1
) -> Sequence[Port]:
    """The labels as a sparse tensor's indices, values and shape, then the negated sum of the best scores."""
    scores = b.transpose(x, (1, 0, 2))
    if isinstance(classes := scores.shape[2], int) and not -classes <= blank_index < classes:
        raise ModelError(f"blank_index = {blank_index} is not among {classes} classes")
    blank = b.size_of(scores, 2) + blank_index if blank_index < 0 else blank_index
    labels, counts = ctc.greedy_decode(b, scores, lengths, blank, merge_repeated=merge_repeated)
    indices = selection.true_positions(b, b.elementwise(ops.GreaterEqual(), labels, 0))
    shape = b.vector([b.size_of(scores, 0), b.reduce(ops.ReduceMax, counts)])
    best = b.select(ctc.steps_within(b, scores, lengths), b.reduce(ops.ReduceMax, scores, [2]), 0)
    return [
        indices,
        b.apply(ops.GatherND(), labels, indices),
        shape,
        -b.reduce(ops.ReduceSum, best, [1], keep_dims=True),
    ]
