"""Constants of element types that NumPy lacks, widened as they are read."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mo.graph.tensors import ArrayTensor, Region, Tensor, region_shape
from mo.graph.types import F32, Array


class LowBitType(NamedTuple):
    """A type of at most 8 bits that NumPy lacks. `values` holds the value of each bit pattern, in a wider type."""

    name: str
    values: Array

    @property
    def bits(self) -> int:
        return len(self.values).bit_length() - 1


def integer_type(bits: int, *, signed: bool) -> LowBitType:
    codes = np.arange(1 << bits, dtype=np.uint8)
    values = (codes << 8 - bits).view(np.int8) >> 8 - bits if signed else codes
    return LowBitType(f"{'int' if signed else 'uint'}{bits}", values)


def float_type(name: str, exponent_bits: int, fraction_bits: int, bias: int, special: dict[int, float]) -> LowBitType:
    exponent, fraction = np.divmod(np.arange(1 << exponent_bits + fraction_bits), 1 << fraction_bits)
    positive = np.ldexp((exponent > 0) + fraction / (1 << fraction_bits), np.maximum(exponent, 1) - bias)
    values = np.concatenate([positive, -positive]).astype(F32)
    values[list(special)] = list(special.values())
    return LowBitType(name, values)


_E5M2_SPECIAL = {124: np.inf, 252: -np.inf} | dict.fromkeys((125, 126, 127, 253, 254, 255), np.nan)
FLOAT8_E4M3 = float_type("float8e4m3fn", 4, 3, 7, {127: np.nan, 255: np.nan})
FLOAT8_E5M2 = float_type("float8e5m2", 5, 2, 15, _E5M2_SPECIAL)
FLOAT8_E8M0 = LowBitType("float8e8m0", np.append(np.ldexp(1.0, np.arange(255) - 127), np.nan).astype(F32))
FLOAT4_E2M1 = float_type("float4e2m1", 2, 1, 1, {})
# The quantiles of the normal distribution that QLoRA's NormalFloat takes as its levels.
NORMAL_FLOAT4 = LowBitType("nf4", np.array([
    -1.0, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453, -0.28444138169288635, -0.18477343022823334,
    -0.09105003625154495, 0.0, 0.07958029955625534, 0.16093020141124725, 0.24611230194568634, 0.33791524171829224,
    0.44070982933044434, 0.5626170039176941, 0.7229568362236023, 1.0,
], F32))  # fmt: skip


class PackedTensor(Tensor):
    """Low-bit values in a vector of bytes, the first of each byte in its low bits."""

    __slots__ = ("_type", "bytes")

    def __init__(self, packed: Tensor, type: LowBitType, shape: Sequence[int]) -> None:
        super().__init__(type.values.dtype, tuple(shape))
        self.bytes = packed
        self._type = type

    @property
    def packing(self) -> LowBitType:
        return self._type

    def release(self) -> None:
        self.bytes.release()

    def read(self, region: Region) -> Array:
        if 0 in region_shape(region):
            return np.empty(region_shape(region), self.dtype)
        if self.shape and region_shape(region)[1:] == self.shape[1:]:
            row = self.size // self.shape[0]
            return self._stretch(region[0].start * row, region[0].stop * row).reshape(region_shape(region))
        flat = np.zeros((), np.int64)
        for part, size in zip(region, self.shape, strict=True):
            flat = flat[..., None] * size + np.arange(part.start, part.stop)
        byte, bit = np.divmod(flat * self._type.bits, 8)
        first = int(byte.flat[0])
        codes = self.bytes.read((slice(first, int(byte.flat[-1]) + 1),))[byte - first] >> bit
        return np.asarray(self._type.values[codes % len(self._type.values)])

    def _stretch(self, start: int, stop: int) -> Array:
        bits = self._type.bits
        data = self.bytes.read((slice(start * bits // 8, -(-stop * bits // 8)),))
        codes = np.stack([data >> at & len(self._type.values) - 1 for at in range(0, 8, bits)], 1).ravel()
        return np.asarray(self._type.values[codes[start % (8 // bits) :][: stop - start]])


class PackedBytes(Tensor):
    """The bytes that hold a vector of values, each of which `type` has."""

    __slots__ = ("_type", "_values")

    def __init__(self, values: Tensor, type: LowBitType) -> None:
        super().__init__(np.dtype(np.uint8), (-(-values.size * type.bits // 8),))
        self._values = values
        self._type = type

    def release(self) -> None:
        self._values.release()

    def read(self, region: Region) -> Array:
        bits, (part,) = self._type.bits, region
        count = 8 // bits
        codes = self._codes(self._values.read((slice(part.start * count, min(part.stop * count, self._values.size)),)))
        columns = (np.pad(codes, (0, -len(codes) % count)) if len(codes) % count else codes).reshape(-1, count)
        return np.asarray(functools.reduce(np.bitwise_or, [columns[:, at] << at * bits for at in range(count)]))

    def _codes(self, values: Array) -> Array:
        table = self._type.values
        if table.dtype.kind != "f":
            return values.astype(np.uint8) & len(table) - 1
        # By their bits, so that NaN and -0 find their codes too.
        order = np.argsort(table.view(np.uint32))
        return np.asarray(order[np.searchsorted(table.view(np.uint32)[order], values.view(np.uint32))], np.uint8)


def packed_like(values: Array, other: Tensor) -> Tensor | None:
    """`values` in the low-bit type of `other`, if that holds them."""
    if other.packing is None or not np.isin(values, other.packing.values).all():
        return None
    return PackedTensor(PackedBytes(ArrayTensor(values.ravel()), other.packing), other.packing, values.shape)
