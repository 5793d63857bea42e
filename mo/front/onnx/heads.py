"""What the attention ops of ONNX Runtime share. Heads are [batch, heads, time, depth]."""

from __future__ import annotations

from collections.abc import Callable

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.graph.graph import Port
from mo.graph.types import F32


def split_heads(b: Builder, x: Port, count: int) -> Port:
    """From [batch, time, heads * depth]."""
    if x.rank != 3 or count < 1 or (isinstance(x.shape[2], int) and x.shape[2] % count):
        raise ModelError(f"{x.type} does not split into {count} heads")
    depth = x.shape[2] // count if isinstance(x.shape[2], int) else -1
    return b.transpose(b.reshape(x, [0, 0, count, depth], special_zero=True), (0, 2, 1, 3))


def join_heads(b: Builder, x: Port) -> Port:
    width = x.shape[1] * x.shape[3]
    return b.reshape(b.transpose(x, (0, 2, 1, 3)), [0, 0, width if isinstance(width, int) else -1], special_zero=True)


def scaled_scores(b: Builder, queries: Port, keys: Port, scale: float) -> Port:
    """In float32, as ONNX Runtime computes them. A scale of 0 stands for one over the root of the depth."""
    scores = b.matmul(b.convert(queries, F32), b.convert(keys, F32), transpose_b=True)
    if scale:
        return scores * scale
    if isinstance(depth := queries.shape[3], int) and depth:
        return scores * float(depth**-0.5)
    return scores / b.sqrt(b.convert(b.size_of(queries, 3), F32))


def weighted_values(b: Builder, weights: Port, values: Port) -> Port:
    """[batch, time, heads * depth]"""
    return b.convert(join_heads(b, b.matmul(weights, b.convert(values, F32))), values.dtype)


def rotated(b: Builder, x: Port, positions: Port, cosines: Port, sines: Port, *, interleaved: bool) -> Port:
    """Turns pairs of features by the tables' angles for `positions` [batch or 1, time]. Further features stay."""
    if cosines.rank != 2 or not cosines.type.may_equal(sines.type) or positions.rank != 2:
        raise ModelError(f"the tables {cosines.type} and {sines.type} do not fit the positions {positions.type}")
    pairs = cosines.type.fixed(1)
    cos, sin = (b.gather(table, positions) for table in (cosines, sines))
    return turned(b, x, cos, sin, pairs, interleaved=interleaved)


def turned(b: Builder, x: Port, cos: Port, sin: Port, pairs: int, *, interleaved: bool) -> Port:
    """By the angles [batch or 1, time, pairs]."""
    if isinstance(depth := x.shape[3], int) and depth < 2 * pairs:
        raise ModelError(f"{pairs} angles are too many for the heads {x.type}")
    part = x if depth == 2 * pairs else b.slice(x, [3], [0], [2 * pairs])
    cos, sin = b.unsqueeze(cos, [1]), b.unsqueeze(sin, [1])
    if interleaved:
        real, imaginary = (b.slice(part, [3], [start], [ops.END], [2]) for start in (0, 1))
        parts = [real * cos - imaginary * sin, imaginary * cos + real * sin]
        result = b.reshape(b.stack(parts, 4), [0, 0, 0, 2 * pairs], special_zero=True)
    else:
        # As the transformers library writes it, which is what OpenVINO fuses.
        real, imaginary = b.slice(part, [3], [0], [pairs]), b.slice(part, [3], [pairs], [ops.END])
        result = part * b.concat([cos, cos], 3) + b.concat([-imaginary, real], 3) * b.concat([sin, sin], 3)
    return result if part is x else b.concat([result, b.slice(x, [3], [2 * pairs], [ops.END])], 3)


def for_each_head(b: Builder, x: Port, heads: int) -> Port:
    """Neighbouring heads of queries share one head of keys or values."""
    own = x.type.fixed(1)
    if not own or heads % own:
        raise ModelError(f"{heads} heads cannot share those of {x.type}")
    if own == heads:
        return x
    copies = b.broadcast(b.unsqueeze(x, [2]), [1, 1, heads // own, 1, 1])
    depth = x.shape[3] if isinstance(x.shape[3], int) else b.size_of(x, 3)
    return b.reshape(copies, [0, heads, -1, depth], special_zero=True)


def by_groups(b: Builder, x: Port, shared: Port, product: Callable[[Port, Port], Port]) -> Port:
    """The product of each head of `x` with the head of `shared` that it uses."""
    if isinstance(heads := x.shape[1], int):
        return product(x, for_each_head(b, shared, heads))
    # Repeating a cache by an unknown factor would copy it even where that is 1. So a group's rows are stacked instead.
    batch, count, time, depth = (b.size_of(x, axis) for axis in range(4))
    groups = shared.type.fixed(1)
    stacked = product(b.reshape(x, [batch, groups, count // groups * time, depth]), shared)
    return b.reshape(stacked, [batch, count, time, b.size_of(stacked, 3)])
