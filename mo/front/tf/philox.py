"""The numbers of TensorFlow's stateless random ops on a CPU: Philox 4x32 with ten rounds (Salmon and others, 2011)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mo.graph.types import F32, F64, Array, DType

_WORD = 0xFFFFFFFF
_MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
_KEY_STEPS = 0x9E3779B9, 0xBB67AE85
# The key under which TensorFlow scrambles a seed.
_SEED_KEY = 0x02461E29_3EC8F720
# Each group of truncated values starts this many blocks per value after the one before.
_BLOCKS_PER_TRUNCATED = 64
# Fewer than four of this many normal values are within the limit once in 10^14 times.
_CANDIDATES = 16
TRUNCATION = 2


class Stream(NamedTuple):
    """A key and a 128-bit counter, as unsigned 64-bit numbers."""

    key: int
    low: int
    high: int

    @classmethod
    def from_seed(cls, first: int, second: int) -> Stream:
        words = cls(_SEED_KEY, first % 2**64, second % 2**64).blocks(np.arange(1))
        key, high = _joined(words).ravel().tolist()
        return cls(key, 0, high)

    def blocks(self, offsets: Array) -> Array:
        """Four 32-bit words, along a new last axis, for each offset from the counter."""
        low = offsets.astype(np.uint64) + np.uint64(self.low)
        high = (low < np.uint64(self.low)).astype(np.uint64) + np.uint64(self.high)
        words, keys = [low & _WORD, low >> 32, high & _WORD, high >> 32], [self.key & _WORD, self.key >> 32]
        for _ in range(10):
            first, second = words[0] * _MULTIPLIERS[0], words[2] * _MULTIPLIERS[1]
            words = [
                (second >> 32) ^ words[1] ^ keys[0],
                second & _WORD,
                (first >> 32) ^ words[3] ^ keys[1],
                first & _WORD,
            ]
            keys = [(key + step) & _WORD for key, step in zip(keys, _KEY_STEPS, strict=True)]
        return np.stack(words, -1)

    def _first_blocks(self, count: int, dtype: DType) -> Array:
        return self.blocks(np.arange(-(-count // _per_block(dtype))))

    def integers(self, count: int, dtype: DType) -> Array:
        """Unsigned, with as many random bits as `dtype` has."""
        words = self._first_blocks(count, dtype)
        return (_joined(words) if dtype.itemsize == 8 else words).ravel()[:count]

    def uniform(self, count: int, dtype: DType, fraction_bits: int) -> Array:
        return _fractions(self._first_blocks(count, dtype), dtype, fraction_bits).ravel()[:count].astype(dtype)

    def normal(self, count: int, dtype: DType) -> Array:
        return _box_muller(self._first_blocks(count, dtype), dtype).ravel()[:count].astype(dtype)

    def truncated_normal(self, count: int, dtype: DType) -> Array:
        group = _per_block(dtype)
        starts = np.arange(0, count, group)[:, None] * _BLOCKS_PER_TRUNCATED
        candidates = _box_muller(self.blocks(starts + np.arange(_CANDIDATES // group)), dtype).reshape(-1, _CANDIDATES)
        kept = np.argsort(np.abs(candidates) >= TRUNCATION, axis=1, kind="stable")[:, :group]
        return np.take_along_axis(candidates, kept, 1).ravel()[:count].astype(dtype)


def _per_block(dtype: DType) -> int:
    return 2 if dtype.itemsize == 8 else 4


def _joined(words: Array) -> Array:
    """Pairs of words as 64-bit numbers, the low one first."""
    return np.asarray(words[..., ::2] | words[..., 1::2] << 32)


def _fractions(words: Array, dtype: DType, bits: int) -> Array:
    if dtype == F64:
        words = words[..., ::2] << 32 | words[..., 1::2]
    return np.asarray((words & (2**bits - 1)) / 2.0**bits)


def _box_muller(words: Array, dtype: DType) -> Array:
    working = F64 if dtype == F64 else F32
    fractions = _fractions(words, working, np.finfo(working).nmant)
    radius = np.sqrt(-2 * np.log(np.maximum(fractions[..., ::2], 1e-7).astype(working)))
    angle = (2 * np.pi * fractions[..., 1::2]).astype(working)
    return np.stack([radius * np.sin(angle), radius * np.cos(angle)], -1)
