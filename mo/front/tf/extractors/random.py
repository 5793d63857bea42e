"""Random numbers. Only a stateless op with a known seed and shape gives TensorFlow's own."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common import noise
from mo.front.extractors import Handle, Value, extractor
from mo.front.importer import Importer
from mo.front.source import SourceNode
from mo.front.tf.attributes import is_bfloat16
from mo.front.tf.philox import TRUNCATION, Stream
from mo.graph.graph import Port
from mo.graph.tensors import ArrayTensor, LazyTensor, checked_shape
from mo.graph.types import F32, I32, I64, SMALL, Array, DType, Ints

_PHILOX, _AUTOMATIC = 1, 3
_UNSEEDED = (0, 0)
_U64 = np.dtype(np.uint64)
# All of this many normal values lie beyond the truncation once in 10^8 times.
_ATTEMPTS = 6
# A float32 draw has 23 random bits, so that fewer integers than this come about equally often.
_WIDEST_DRAW = 1 << 15
# The values of a stateless op are made in memory.
_MOST_VALUES = 1 << 24


class RuntimeSeed(Handle):
    """The key or the counter for a seed that is not known while converting."""


def _truncated_normal(b: Builder, shape: Port, dtype: DType, seeds: Ints) -> Port:
    draws = noise.normal(b, [_ATTEMPTS, shape], F32, seeds)
    result = b.constant(0, F32)
    for attempt in range(_ATTEMPTS):
        draw = b.gather(draws, attempt)
        result = b.select(b.elementwise(ops.Less(), b.apply(ops.Abs(), draw), TRUNCATION), draw, result)
    return b.convert(result, dtype)


def _floats(b: Builder, op: str, shape: Port, dtype: DType, seeds: Ints) -> Port:
    if "Truncated" in op:
        return _truncated_normal(b, shape, dtype, seeds)
    return noise.normal(b, shape, dtype, seeds) if "Normal" in op else noise.uniform(b, shape, dtype, seeds)


def _integers(b: Builder, shape: Port, low: Port, high: Port, seeds: Ints) -> Port:
    """From `low` up to, but without, `high`."""
    span = high - low
    if span.type.known is not None and not (0 < span.type.known < 2**31).all():
        raise UnsupportedError("random integers need a range that is not empty and holds fewer than 2^31 values")
    draws = noise.uniform(b, [2, shape], F32, seeds)
    coarse, fine = b.gather(draws, 0), b.gather(draws, 1)
    # A wide range is cut into equal steps, of which one draw picks one, and the other a place within it.
    step = (span - 1) // _WIDEST_DRAW + 1
    steps = (span - 1) // step + 1
    picked = b.convert(coarse * b.convert(steps, F32), low.dtype)
    start = b.minimum(picked, steps - 1) * step
    room = b.minimum(step, span - start)
    return low + start + b.minimum(b.convert(fine * b.convert(room, F32), low.dtype), room - 1)


@extractor("tf", "RandomUniform", "RandomStandardNormal", "TruncatedNormal")
def floats(b: Builder, node: SourceNode, shape: Port, *, dtype: DType, seed: int = 0, seed2: int = 0) -> Port:
    return _floats(b, node.op, shape, dtype, (seed, seed2))


@extractor("tf", "RandomUniformInt", ignore=["Tout"])
def integers(
    b: Builder, node: SourceNode, shape: Port, low: Port, high: Port, *, seed: int = 0, seed2: int = 0
) -> Port:
    return _integers(b, shape, b.scalar(low), b.scalar(high), (seed, seed2))


@extractor("tf", "Multinomial")
def multinomial(
    b: Builder, node: SourceNode, logits: Port, count: Port, *, output_dtype: DType = I64, seed: int = 0, seed2: int = 0
) -> Port:
    return noise.multinomial(b, logits, count, output_dtype, (seed, seed2))


def _shuffled(b: Builder, x: Port, seeds: Ints) -> Port:
    if not x.rank:
        return x
    count = b.size_of(x, 0)
    _, order = b.apply_all(ops.TopK(axis=0), noise.uniform(b, [count], F32, seeds), count)
    return b.gather(x, order)


@extractor("tf", "RandomShuffle")
def shuffle(b: Builder, node: SourceNode, x: Port, *, seed: int = 0, seed2: int = 0) -> Port:
    return _shuffled(b, x, (seed, seed2))


def _seeded(seed: Port) -> Stream | None:
    if not (seed.type.is_integer and seed.type.may_equal(seed.type.with_shape([2]))):
        raise ModelError(f"a seed is two integers, not {seed.type}")
    known = seed.constant.numpy() if seed.constant else seed.type.known
    return None if known is None else Stream.from_seed(*known.tolist())


def _keyed(b: Builder, key: Value, counter: Value, algorithm: Port) -> Stream | None:
    if b.known_int(algorithm, "the algorithm") not in (_PHILOX, _AUTOMATIC):
        raise UnsupportedError("of the algorithms for random numbers, only Philox is supported")
    if not (isinstance(key, Port) and isinstance(counter, Port) and key.constant and counter.constant):
        return None
    keys, counts = b.known_ints(key, "the key"), b.known_ints(counter, "the counter")
    if len(keys) != 1 or len(counts) < 2:
        raise ModelError(f"the key {key.type} and the counter {counter.type} do not fit Philox")
    return Stream(*(number % 2**64 for number in (*keys, *counts[:2])))


@extractor("tf", "StatelessRandomGetKeyCounter", "StatelessRandomGetKeyCounterAlg", ignore=["Tseed"])
def key_and_counter(b: Builder, node: SourceNode, seed: Port) -> Sequence[Value]:
    algorithm = b.constant(_PHILOX, I32)
    if (stream := _seeded(seed)) is None:
        return [RuntimeSeed(), RuntimeSeed(), algorithm]
    return [b.constant([stream.key], np.uint64), b.constant([stream.low, stream.high], np.uint64), algorithm]


@extractor("tf", "StatelessRandomGetAlg")
def algorithm(b: Builder, node: SourceNode) -> Port:
    return b.constant(_PHILOX, I32)


def _warn_of_other_numbers(b: Importer) -> None:
    b.warn("its random numbers have TensorFlow's distribution, but do not follow from the seed, and differ in each run")


def _stored(b: Builder, shape: Port, dtype: DType, make: Callable[[int], Array]) -> Port | None:
    """The values as a constant, if the shape is known. Giving the written model other sizes is then an error."""
    if shape.type.known is None:
        return None
    count = math.prod(checked_shape(b.known_ints(shape, "the shape"), stored=False))
    if count > _MOST_VALUES:
        return None
    values = ArrayTensor(make(count)) if count <= SMALL else LazyTensor(dtype, [count], lambda: make(count))
    return b.reshape(b.constant(values), shape)


def _stateless_floats(b: Importer, node: SourceNode, shape: Port, stream: Stream | None, dtype: DType) -> Port:
    if dtype.kind != "f":
        raise ModelError(f"the random numbers must be floats, not {dtype}")

    def make(count: int) -> Array:
        assert stream is not None
        if "Truncated" in node.op:
            return stream.truncated_normal(count, dtype)
        if "Normal" in node.op:
            return stream.normal(count, dtype)
        return stream.uniform(count, dtype, 7 if is_bfloat16(node, "dtype") else np.finfo(dtype).nmant)

    if stream and (values := _stored(b, shape, dtype, make)):
        return values
    _warn_of_other_numbers(b)
    return _floats(b, node.op, shape, dtype, _UNSEEDED)


def _stateless_integers(b: Importer, shape: Port, stream: Stream | None, low: Port, high: Port) -> Port:
    low, high = b.scalar(low), b.scalar(high)
    if stream and low.type.known is not None and high.type.known is not None:
        first, stop, dtype = int(low.type.known), int(high.type.known), low.dtype
        if first >= stop:
            raise ModelError(f"there are no integers from {first} up to {stop}")

        def make(count: int) -> Array:
            return np.asarray((stream.integers(count, dtype) % (stop - first)).astype(dtype) + dtype.type(first))

        if values := _stored(b, shape, dtype, make):
            return values
    _warn_of_other_numbers(b)
    return _integers(b, shape, low, high, _UNSEEDED)


_STATELESS_FLOATS = ("StatelessRandomUniform", "StatelessRandomNormal", "StatelessTruncatedNormal")


@extractor("tf", *_STATELESS_FLOATS, ignore=["Tseed"])
def seeded_floats(b: Importer, node: SourceNode, shape: Port, seed: Port, *, dtype: DType = F32) -> Port:
    return _stateless_floats(b, node, shape, _seeded(seed), dtype)


@extractor("tf", *(f"{name}V2" for name in _STATELESS_FLOATS))
def keyed_floats(
    b: Importer, node: SourceNode, shape: Port, key: Value, counter: Value, algorithm: Port, *, dtype: DType = F32
) -> Port:
    return _stateless_floats(b, node, shape, _keyed(b, key, counter, algorithm), dtype)


@extractor("tf", "StatelessRandomUniformInt", ignore=["Tseed", "dtype"])
def seeded_integers(b: Importer, node: SourceNode, shape: Port, seed: Port, low: Port, high: Port) -> Port:
    return _stateless_integers(b, shape, _seeded(seed), low, high)


@extractor("tf", "StatelessRandomUniformIntV2", ignore=["dtype"])
def keyed_integers(
    b: Importer, node: SourceNode, shape: Port, key: Value, counter: Value, algorithm: Port, low: Port, high: Port
) -> Port:
    return _stateless_integers(b, shape, _keyed(b, key, counter, algorithm), low, high)


def _full_integers(b: Builder, shape: Port, stream: Stream | None, dtype: DType) -> Port:
    """They mostly serve to split a seed into several."""
    if dtype.kind not in "iu" or dtype.itemsize < 4:
        raise ModelError(f"it gives integers of 32 or 64 bits, not {dtype}")
    if stream and (values := _stored(b, shape, dtype, lambda count: stream.integers(count, dtype).astype(dtype))):
        return values
    raise UnsupportedError("integers of the full range need a seed and a shape that are known while converting")


@extractor("tf", "StatelessRandomUniformFullInt", ignore=["Tseed"])
def seeded_full_integers(b: Builder, node: SourceNode, shape: Port, seed: Port, *, dtype: DType = _U64) -> Port:
    return _full_integers(b, shape, _seeded(seed), dtype)


@extractor("tf", "StatelessRandomUniformFullIntV2")
def keyed_full_integers(
    b: Builder, node: SourceNode, shape: Port, key: Value, counter: Value, algorithm: Port, *, dtype: DType = _U64
) -> Port:
    return _full_integers(b, shape, _keyed(b, key, counter, algorithm), dtype)


@extractor("tf", "StatelessShuffle")
def keyed_shuffle(b: Importer, node: SourceNode, x: Port, key: Value, counter: Value, algorithm: Port) -> Port:
    _warn_of_other_numbers(b)
    return _shuffled(b, x, _UNSEEDED)


@extractor("tf", "StatelessMultinomial", ignore=["Tseed"])
def seeded_multinomial(
    b: Importer, node: SourceNode, logits: Port, count: Port, seed: Port, *, output_dtype: DType = I64
) -> Port:
    """TensorFlow's own numbers depend on how it shares the rows among its threads."""
    _warn_of_other_numbers(b)
    return noise.multinomial(b, logits, count, output_dtype, _UNSEEDED)
