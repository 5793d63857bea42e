"""Athos's sigmoid, to the bit, and where it is right.

It takes e^-|x| as a product with one factor for each of the four bytes of |x|, and then divides by 1 + e^-|x|. The
tables of the factors are right only for bytes whose lowest bit is worth 1 or less.
"""

from __future__ import annotations

import math

import numpy as np

from mo.graph.types import Array

# Outside these scales its tables have no entries.
SCALES = range(3, 31)
WORD_BITS = 32
_TABLE_SCALE = 30
# What the cut-off may cost, in units of the last place. The tables alone cost up to 3.
_HARMLESS_ERROR = 4


def cut_off(scale: int) -> float:
    """The size of x from which the result is 0 or 1, or x has too many bits."""
    return min(2.0 ** (8 - scale % 8), 2.0 ** (WORD_BITS - 1 - scale))


def safe_size(scale: int) -> float:
    """The size of x from which the result can also be anything between 0 and 1."""
    return min(128 * cut_off(scale), 2.0 ** (WORD_BITS - 1 - scale))


def flat_size(scale: int) -> int:
    """A size of x from which the true sigmoid rounds to 0 or 1."""
    return math.ceil((scale + 1) * math.log(2))


def is_accurate(scale: int) -> bool:
    """Whether the true sigmoid is all but flat where Athos cuts it off."""
    return scale in SCALES and math.exp(-cut_off(scale)) * 2**scale <= _HARMLESS_ERROR


def sigmoid(x: Array, scale: int) -> Array:
    one, size = 1 << scale, np.abs(x)
    factors = [_factors(scale - shift)[(size >> shift) & 255] >> (_TABLE_SCALE - scale) for shift in (0, 8, 16, 24)]
    decay = (factors[0] * factors[1] >> scale) * (factors[2] * factors[3] >> scale) >> scale
    upper_half = _reciprocal(one + np.minimum(decay, one - 1), scale)
    return np.where(x >= 0, upper_half, decay * upper_half >> scale)


def _factors(fraction_bits: int) -> Array:
    """e^-v for each value v of a byte with so many fractional bits."""
    byte = np.arange(256)
    if fraction_bits >= 0:
        values = np.exp(-np.ldexp(byte, -fraction_bits))
    else:
        # Athos reads in front of its table, where those for shorter digits lie. Each starts with 1, and goes on with 0.
        values = np.where(byte % (128 if fraction_bits >= -16 else 64) == 0, 1.0, 0.0)
    return np.ldexp(values, _TABLE_SCALE).astype(np.int64)


def _reciprocal(x: Array, scale: int) -> Array:
    """For 1 <= x < 2: a straight line for each value of the leading bits, and one step of Newton's method."""
    precision = scale if scale <= 18 else (scale + 1) // 2
    leading = (precision - 1) // 2
    trailing, width = scale - leading, 2.0**-leading
    start = (x >> trailing) * width
    ends = start * (start + width)
    slope = np.ldexp(1 / ends, leading + 3).astype(np.int64)
    height = np.ldexp((width / 2 + np.sqrt(ends)) / ends, 2 * leading + 2).astype(np.int64)
    guess = ((height << (trailing + 1)) - slope * (x % (1 << trailing))) >> (leading + 3)
    return np.asarray(guess * ((2 << scale) - (x * guess >> scale)) >> scale)
