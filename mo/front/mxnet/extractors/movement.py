"""Shapes and data movement."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.formulas import squeeze_all
from mo.front.common.reshaping import element_count, merge_axes, replace_axes, sizes_of
from mo.front.extractors import extractor
from mo.front.mxnet.open_sizes import FILLS, SIZED_FILL
from mo.front.mxnet.operands import TypeName, Unread, element_type
from mo.front.mxnet.size_ties import Size
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.tensors import checked_shape
from mo.graph.types import I64, Ints, normalize_axis

_COPY, _INFER, _REST, _MERGE, _SPLIT = 0, -1, -2, -3, -4
Bounds = tuple[int | None, ...]


def at_least_vector(b: Builder, x: Port) -> Port:
    """MXNet has no scalars."""
    return x if x.rank else b.reshape(x, [1])


def _decoded_shape(b: Builder, x: Port, codes: Ints, *, reverse: bool) -> list[int | Port]:
    """With 0 for a size that stays on its axis. `reverse` reads both the codes and the input from the right."""
    axes = list(range(x.rank))[:: -1 if reverse else 1]
    pending = list(codes[:: 1 if reverse else -1])
    # A number, or the input's axes whose sizes multiply, with a divisor.
    sizes: list[int | tuple[list[int], int]] = []
    while pending:
        code = pending.pop()
        count = {_REST: len(axes), _MERGE: 2}.get(code, 1)
        read, axes = axes[:count], axes[count:]
        parts = [pending.pop() for _ in pending[:2]] if code == _SPLIT else [1, 1]
        is_valid = len(parts) == 2 and parts != [-1, -1] and all(part > 0 or part == -1 for part in parts)
        if code < _SPLIT or not is_valid or (len(read) < count and code in (_COPY, _MERGE, _SPLIT)):
            raise ModelError(f"the shape {codes} does not fit {x.type}")
        if code == _SPLIT:
            sizes += [(read, max(parts)) if part == -1 else part for part in parts]
        elif code == _REST:
            sizes += [([axis], 1) for axis in read]
        else:
            sizes.append((read, 1) if code in (_COPY, _MERGE) else code)
    result: list[int | Port] = []
    may_infer = _INFER not in sizes
    for at, size in enumerate(sizes[:: -1 if reverse else 1]):
        if isinstance(size, int) or size == ([at], 1):
            result.append(size if isinstance(size, int) else 0)
        elif may_infer and (len(size[0]) > 1 or size[1] > 1):
            result.append(_INFER)
            may_infer = False
        else:
            length = math.prod((b.size_of(x, axis) for axis in size[0][1:]), start=b.size_of(x, size[0][0]))
            result.append(length if size[1] == 1 else length // size[1])
    return result


@extractor("mxnet", "Reshape", "reshape")
def reshape(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    shape: Ints = (),
    reverse: bool = False,
    target_shape: Ints = (),
    keep_highest: bool = False,
) -> Port:
    """In the older `target_shape`, 0 is the size to infer."""
    if not shape and not target_shape:
        raise ModelError("it has no shape")
    if not shape:
        shape, reverse = (*[0][:keep_highest], *(size or -1 for size in target_shape[keep_highest:])), False
    is_plain = min(shape) >= _INFER and not (reverse and _COPY in shape)
    return b.reshape(x, shape if is_plain else _decoded_shape(b, x, shape, reverse=reverse), special_zero=True)


@extractor("mxnet", "reshape_like")
def reshape_like(
    b: Builder,
    node: SourceNode,
    x: Port,
    like: Port,
    *,
    lhs_begin: int | None = None,
    lhs_end: int | None = None,
    rhs_begin: int | None = None,
    rhs_end: int | None = None,
) -> Port:
    old, new = range(x.rank)[lhs_begin:lhs_end], range(like.rank)[rhs_begin:rhs_end]
    return replace_axes(b, x, old.start, old.stop, sizes_of(b, like, new))


@extractor("mxnet", "Flatten", "flatten")
def flatten(b: Builder, node: SourceNode, x: Port, **_: Unread) -> Port:
    return merge_axes(b, x, 1)


@extractor("mxnet", "expand_dims")
def expand_dims(b: Builder, node: SourceNode, x: Port, *, axis: int) -> Port:
    return b.unsqueeze(x, [axis])


@extractor("mxnet", "squeeze")
def squeeze(b: Builder, node: SourceNode, x: Port, *, axis: Ints | None = None) -> Port:
    return at_least_vector(b, squeeze_all(b, x) if axis is None else b.squeeze(x, axis))


@extractor("mxnet", "transpose")
def transpose(b: Builder, node: SourceNode, x: Port, *, axes: Ints | None = ()) -> Port:
    return b.transpose(x, axes or reversed(range(x.rank)))


@extractor("mxnet", "SwapAxis", "swapaxes")
def swap_axes(b: Builder, node: SourceNode, x: Port, *, dim1: int = 0, dim2: int = 0) -> Port:
    first, second = normalize_axis(dim1, x.rank), normalize_axis(dim2, x.rank)
    return b.transpose(x, [{first: second, second: first}.get(axis, axis) for axis in range(x.rank)])


@extractor("mxnet", "Concat", "concat", "_rnn_param_concat")
def concat(b: Builder, node: SourceNode, *parts: Port, dim: int = 1) -> Port:
    return b.concat(parts, dim)


@extractor("mxnet", "stack")
def stack(b: Builder, node: SourceNode, *parts: Port, axis: int = 0) -> Port:
    return b.stack(parts, axis)


def _squeezed(b: Builder, parts: Sequence[Port], axis: int, squeeze_axis: bool) -> list[Port]:
    return [at_least_vector(b, b.squeeze(part, [axis])) if squeeze_axis else part for part in parts]


@extractor("mxnet", "SliceChannel", "split")
def split(
    b: Builder, node: SourceNode, x: Port, *, num_outputs: int, axis: int = 1, squeeze_axis: bool = False
) -> list[Port]:
    return _squeezed(b, b.split(x, axis, num_outputs), axis, squeeze_axis)


@extractor("mxnet", "_split_v2")
def split_at(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    indices: Ints,
    axis: int = 1,
    squeeze_axis: bool = False,
    sections: int = 0,
) -> list[Port]:
    """`indices` are where the parts start."""
    spans = itertools.pairwise((*indices, ops.END))
    parts = b.split(x, axis, sections) if sections else [b.slice(x, [axis], [start], [stop]) for start, stop in spans]
    return _squeezed(b, parts, axis, squeeze_axis)


@extractor("mxnet", "slice", "crop")
def slice_(b: Builder, node: SourceNode, x: Port, *, begin: Bounds, end: Bounds, step: Bounds = ()) -> Port:
    if len(begin) != len(end) or len(step) not in (0, len(begin)):
        raise ModelError(f"begin {begin}, end {end} and step {step} differ in length")
    ranges = {}
    for axis, (start, stop, stride) in enumerate(itertools.zip_longest(begin, end, step)):
        stride = stride or 1
        first, last = (0, ops.END) if stride > 0 else (-1, -ops.END)
        bounds = first if start is None else start, last if stop is None else stop, stride
        if bounds != (0, ops.END, 1):
            ranges[axis] = bounds
    return b.slice(x, list(ranges), *zip(*ranges.values(), strict=True)) if ranges else x


@extractor("mxnet", "slice_axis")
def slice_axis(b: Builder, node: SourceNode, x: Port, *, axis: int, begin: int, end: int | None = None) -> Port:
    """Early releases wrote an open end as 0."""
    return b.slice(x, [axis], [begin], [end or ops.END])


def _window(b: Builder, x: Port, axes: Sequence[int], starts: Port, sizes: Port) -> Port:
    y = b.slice(x, axes, starts, starts + sizes)
    for axis, wanted in zip(axes, sizes.type.entries(), strict=True):
        if isinstance(wanted, int) and isinstance(y.shape[axis], int) and y.shape[axis] != wanted:
            raise ModelError(f"a part of size {wanted} does not fit axis {axis} of {x.type}")
    return y


@extractor("mxnet", "slice_like")
def slice_like(b: Builder, node: SourceNode, x: Port, like: Port, *, axes: Ints = ()) -> Port:
    chosen = [normalize_axis(axis, x.rank) for axis in axes or range(x.rank)]
    return _window(b, x, chosen, b.vector([0] * len(chosen)), b.shape_of(like, chosen))


@extractor("mxnet", "Crop")
def crop(
    b: Builder,
    node: SourceNode,
    x: Port,
    like: Port | None = None,
    *,
    offset: Ints = (0, 0),
    h_w: Ints = (0, 0),
    center_crop: bool = False,
) -> Port:
    sizes = b.shape_of(like, [2, 3]) if like else b.vector(h_w)
    return _window(b, x, [2, 3], (b.shape_of(x, [2, 3]) - sizes) // 2 if center_crop else b.vector(offset), sizes)


@extractor("mxnet", "Pad", "pad")
def pad(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    mode: Literal["constant", "edge", "reflect"],
    pad_width: Ints,
    constant_value: float = 0.0,
) -> Port:
    return b.pad(x, pad_width[::2], pad_width[1::2], constant_value, mode)


@extractor("mxnet", "tile")
def tile(b: Builder, node: SourceNode, x: Port, *, reps: Ints) -> Port:
    return b.tile(b.to_rank(x, len(reps)), (1,) * (x.rank - len(reps)) + reps)


def repeat_along(b: Builder, x: Port, axis: int, count: int) -> Port:
    if count == 1:
        return x
    tiled = b.tile(b.unsqueeze(x, [axis + 1]), [count if at == axis + 1 else 1 for at in range(x.rank + 1)])
    return merge_axes(b, tiled, axis, axis + 2)


@extractor("mxnet", "repeat")
def repeat(b: Builder, node: SourceNode, x: Port, *, repeats: int, axis: int | None = None) -> Port:
    x = b.reshape(x, [-1]) if axis is None else x
    return repeat_along(b, x, normalize_axis(axis or 0, x.rank), repeats)


@extractor("mxnet", "reverse", "flip")
def reverse(b: Builder, node: SourceNode, x: Port, *, axis: Ints) -> Port:
    return b.reverse(x, axis)


@extractor("mxnet", "depth_to_space", "space_to_depth")
def blocks(b: Builder, node: SourceNode, x: Port, *, block_size: int) -> Port:
    return b.apply((ops.DepthToSpace if node.op == "depth_to_space" else ops.SpaceToDepth)(block=block_size), x)


def _broadcast(b: Builder, x: Port, axes: Sequence[int], sizes: Sequence[int | Port]) -> Port:
    if len(axes) != len(sizes):
        raise ModelError(f"{len(sizes)} sizes do not fit the axes {tuple(axes)}")
    by_axis = {normalize_axis(axis, x.rank): size for axis, size in zip(axes, sizes, strict=True)}
    return b.broadcast(x, [by_axis.get(axis) or 1 for axis in range(x.rank)])


@extractor("mxnet", "broadcast_to")
def broadcast_to(b: Builder, node: SourceNode, x: Port, *, shape: Ints) -> Port:
    return _broadcast(b, x, range(x.rank), shape)


@extractor("mxnet", "broadcast_axis", "broadcast_axes")
def broadcast_axis(b: Builder, node: SourceNode, x: Port, *, axis: Ints = (), size: Ints = ()) -> Port:
    return _broadcast(b, x, axis, size)


@extractor("mxnet", "broadcast_like")
def broadcast_like(
    b: Builder, node: SourceNode, x: Port, like: Port, *, lhs_axes: Ints | None = None, rhs_axes: Ints | None = None
) -> Port:
    if lhs_axes is None or rhs_axes is None:
        return b.broadcast(x, b.shape_of(like))
    return _broadcast(b, x, lhs_axes, [b.size_of(like, axis) for axis in rhs_axes])


@extractor("mxnet", "shape_array")
def shape_array(b: Builder, node: SourceNode, x: Port, **_: Unread) -> Port:
    return b.shape_of(x)


@extractor("mxnet", "size_array")
def size_array(b: Builder, node: SourceNode, x: Port, **_: Unread) -> Port:
    return b.reshape(element_count(b, x, range(x.rank)), [1])


def _fill(b: Builder, shape: Sequence[int | Port], value: float, dtype: TypeName | Literal[-1]) -> Port:
    kind = element_type("float32" if dtype == -1 else dtype)
    if kind.kind in "iu" and not np.iinfo(kind).min <= value <= np.iinfo(kind).max:
        raise ModelError(f"its value {value} does not fit {kind.name}")
    return b.fill(shape, value, kind)


@extractor("mxnet", *FILLS)
def filled(
    b: Builder, node: SourceNode, *, shape: Ints = (), dtype: TypeName | Literal[-1] = "float32", value: float = 0.0
) -> Port:
    if min(shape, default=0) < 1:
        raise UnsupportedError(
            f"its shape {shape} is left open, and its readers do not tell it. "
            "Write the sizes into the symbol, or feed it with --input"
        )
    return _fill(b, checked_shape(shape, stored=False), 1 if node.op == "_ones" else value, dtype)


@extractor("mxnet", SIZED_FILL)
def sized_fill(
    b: Builder,
    node: SourceNode,
    *sources: Port,
    shape: Ints,
    sizes: tuple[Size, ...],
    value: float,
    dtype: TypeName | Literal[-1] = "float32",
) -> Port:
    """`sizes` has an entry for each open size of `shape`, and `sources` the tensors of those that name one."""
    if not shape:
        return _fill(b, [b.shape_of(sources[0])], value, dtype)
    checked_shape([max(size, 1) for size in shape], stored=False)
    tensors = iter(sources)
    found = (_length(b, size, next(tensors) if size.tensor else None) for size in sizes)
    return _fill(b, [size if size > 0 else next(found) for size in shape], value, dtype)


def _length(b: Builder, size: Size, source: Port | None) -> int | Port:
    divisor = math.lcm(size.factor.denominator, size.offset.denominator)
    factor, offset = int(size.factor * divisor), int(size.offset * divisor)
    if max(factor, abs(offset), divisor) >= 2**31 or (source is None and (offset < 1 or offset % divisor)):
        raise ModelError("no size fits what its readers need")
    if source is None:
        return offset // divisor
    length = b.size_of(source, size.axis or 0)
    return length if (factor, offset, divisor) == (1, 0, 1) else (length * factor + offset) // divisor


@extractor("mxnet", "_arange")
def arange(
    b: Builder,
    node: SourceNode,
    *,
    start: float,
    stop: float | None = None,
    step: float = 1.0,
    repeat: int = 1,
    infer_range: Literal[False] = False,
    dtype: TypeName = "float32",
) -> Port:
    start, stop = (0.0, start) if stop is None else (start, stop)
    if not step or not abs(span := (stop - start) / step) < 2**31:
        raise ModelError(f"it runs from {start} to {stop} by {step}")
    values = _counted(b, b.constant(math.ceil(span), I64), start, step, 1)
    return repeat_along(b, b.convert(values, element_type(dtype)), 0, repeat)


def _counted(b: Builder, count: Port, start: float, step: float, repeat: int) -> Port:
    first, stride = (b.constant(value, "float32", precise=True) for value in (start, step))
    return b.convert(b.range(0, count) // repeat, first.dtype) * stride + first


@extractor("mxnet", "_contrib_arange_like")
def arange_like(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    start: float = 0.0,
    step: float = 1.0,
    repeat: int = 1,
    axis: int | None = None,
) -> Port:
    count = element_count(b, x, range(x.rank)) if axis is None else b.size_of(x, axis)
    values = b.convert(_counted(b, count, start, step, repeat), x.dtype)
    return b.reshape(values, b.shape_of(x)) if axis is None else values
