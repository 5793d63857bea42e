"""Ops that show the same values in another shape or order, and writes through them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common import formulas
from mo.front.common.complex_numbers import Complex
from mo.front.common.reshaping import element_count, merge_axes, sizes_of
from mo.front.extractors import extractor
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.graphs import POSITIONS, UNKNOWN_VIEW, WRITE_BACK
from mo.front.pytorch.operands import Ports, Size, Sizes, broadcast_together, compared, positions_in, typed, with_rank
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import I64, Ints, normalize_axes, normalize_axis


@aten("view", "reshape", "_unsafe_view", by_parts=True)
def reshape(b: Builder, call: Call, *, x: Port, size: Sizes = (), shape: Sizes = ()) -> Port:
    return b.reshape(x, size or shape)


@aten("view_as", "reshape_as")
def reshape_as(b: Builder, call: Call, *, x: Port, other: Port) -> Port:
    return b.reshape(x, b.shape_of(other))


@aten("flatten", "ravel", by_parts=True)
def flatten(b: Builder, call: Call, *, x: Port, start_dim: int = 0, end_dim: int = -1) -> Port:
    x = b.to_rank(x, 1)
    start, stop = normalize_axis(start_dim, x.rank), normalize_axis(end_dim, x.rank) + 1
    # Beside an empty axis, a size of -1 could be anything.
    if 0 in x.shape:
        merged = element_count(b, x, range(start, stop))
        return b.reshape(x, [*sizes_of(b, x, range(start)), merged, *sizes_of(b, x, range(stop, x.rank))])
    return merge_axes(b, x, start, stop)


@aten("unflatten", by_parts=True)
def unflatten(b: Builder, call: Call, *, x: Port, dim: int, sizes: Sizes) -> Port:
    axis = normalize_axis(dim, x.rank)
    return b.reshape(x, [*sizes_of(b, x, range(axis)), *sizes, *sizes_of(b, x, range(axis + 1, x.rank))])


@aten("squeeze", by_parts=True)
def squeeze(b: Builder, call: Call, *, x: Port, dim: Ints | None = None) -> Port:
    """It goes by the sizes at export, so that a dynamic axis stays even where it is 1."""
    if x.rank != call.x.rank:
        raise UnsupportedError(f"{x.type} had rank {call.x.rank} when the model was exported")
    axes = range(x.rank) if dim is None or x.rank == 0 else normalize_axes(dim, x.rank)
    return b.squeeze(x, [axis for axis in axes if call.x.sizes[axis] == 1])


@aten("unsqueeze", by_parts=True)
def unsqueeze(b: Builder, call: Call, *, x: Port, dim: int) -> Port:
    return b.unsqueeze(x, [dim])


@aten("atleast_1d", "atleast_2d", "atleast_3d")
def at_least(b: Builder, call: Call, *, x: Port | None = None, tensors: Ports = ()) -> list[Port]:
    return [with_rank(b, part, int(call.op[-2])) for part in (tensors if x is None else [x])]


@aten("resize")
def resize(b: Builder, call: Call, *, x: Port, size: Sizes, memory_format: None = None) -> Port:
    """The first values of x."""
    count = math.prod(b.known_ints(b.vector(size), "the new shape"))
    if not call.x.is_contiguous or not isinstance(x.type.size, int) or count > x.type.size:
        raise UnsupportedError(f"it may reach beyond {x.type}, into the memory around it")
    return b.reshape(b.slice(b.reshape(x, [-1]), [0], [0], [count]), size)


@aten("expand", "broadcast_to", ignore=["implicit"], by_parts=True)
def expand(b: Builder, call: Call, *, x: Port, size: Sizes) -> Port:
    return b.broadcast(x, [1 if entry == -1 else entry for entry in size]) if size else x


@aten("expand_as")
def expand_as(b: Builder, call: Call, *, x: Port, other: Port) -> Port:
    return b.broadcast(x, b.shape_of(other))


@aten("broadcast_tensors")
def broadcast_tensors(b: Builder, call: Call, *, tensors: Ports) -> Sequence[Port]:
    return broadcast_together(b, tensors)


@aten("meshgrid")
def meshgrid(b: Builder, call: Call, *, tensors: Ports, indexing: Literal["ij", "xy"] = "ij") -> Sequence[Port]:
    axes = list(range(len(tensors)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    lines = [b.along_axis(b.to_rank(x, 1), axis, len(axes)) for x, axis in zip(tensors, axes, strict=True)]
    return broadcast_together(b, lines)


@aten("permute", by_parts=True)
def permute(b: Builder, call: Call, *, x: Port, dims: Ints) -> Port:
    return b.transpose(x, dims)


@aten("transpose", "swapaxes", "swapdims", "mT", by_parts=True, lifts_scalars=True)
def transpose(
    b: Builder,
    call: Call,
    *,
    x: Port,
    dim0: int = -2,
    dim1: int = -1,
    axis0: int | None = None,
    axis1: int | None = None,
) -> Port:
    pair = (dim0, dim1) if axis0 is None or axis1 is None else (axis0, axis1)
    first, second = (normalize_axis(axis, x.rank) for axis in pair)
    return b.transpose(x, [{first: second, second: first}.get(axis, axis) for axis in range(x.rank)])


@aten("mH", "matrix_H")
def adjoint(b: Builder, call: Call, *, x: Port | Complex) -> Port | Complex:
    def turned(part: Port) -> Port:
        return b.move_axis(part, -1, -2) if part.rank else part

    return Complex(turned(x.real), -turned(x.imaginary)) if isinstance(x, Complex) else turned(x)


@aten("t", "numpy_T", by_parts=True)
def reverse_axes(b: Builder, call: Call, *, x: Port) -> Port:
    return b.transpose(x, range(x.rank)[::-1])


@aten("movedim", "moveaxis", by_parts=True, lifts_scalars=True)
def move_axes(b: Builder, call: Call, *, x: Port, source: Ints, destination: Ints) -> Port:
    return _moved(b, x, source, destination)


def _moved(b: Builder, x: Port, source: Ints, destination: Ints) -> Port:
    if len(source) != len(destination):
        raise ModelError(f"the axes {list(source)} cannot move to {list(destination)}")
    moved = {
        normalize_axis(new, x.rank): normalize_axis(old, x.rank) for old, new in zip(source, destination, strict=True)
    }
    order = [axis for axis in range(x.rank) if axis not in moved.values()]
    for new, old in sorted(moved.items()):
        order.insert(new, old)
    return b.transpose(x, order)


@aten("slice", by_parts=True)
def slice_(
    b: Builder, call: Call, *, x: Port, dim: int = 0, start: Size | None = None, end: Size | None = None, step: Size = 1
) -> Port:
    return _sliced(b, x, dim, start, end, step)


def _sliced(b: Builder, x: Port, dim: int, start: Size | None, end: Size | None, step: Size) -> Port:
    start, end = start or 0, ops.END if end is None else end
    if start == 0 and step == 1 and isinstance(end, int) and end >= ops.END:
        return x
    return b.slice(x, [dim], [start], [end], [step])


@aten("narrow", by_parts=True)
def narrow(b: Builder, call: Call, *, x: Port, dim: int, start: Size, length: Size) -> Port:
    first = typed(b, start, I64)
    if not isinstance(start, int) or start < 0:
        first = b.select(compared(b, ops.Less, first, 0), first + b.size_of(x, dim), first)
    return b.slice(x, [dim], [first], [first + length])


@aten("select", by_parts=True)
def select(b: Builder, call: Call, *, x: Port, dim: int, index: Size) -> Port:
    return b.gather(x, index, dim)


@aten("unbind", by_parts=True)
def unbind(b: Builder, call: Call, *, x: Port, dim: int = 0) -> Sequence[Port]:
    return formulas.unstack(b, x, dim, len(call.stated.results))


@aten("split", "split_with_sizes", "unsafe_split", by_parts=True)
def split(
    b: Builder, call: Call, *, x: Port, split_size: Size | Sizes = (), split_sizes: Sizes = (), dim: int = 0
) -> Sequence[Port]:
    if isinstance(split_size, tuple):
        return b.split(x, dim, split_size or split_sizes)
    return b.split(x, dim, [*[split_size] * (len(call.stated.results) - 1), -1])


@aten("chunk", "unsafe_chunk", by_parts=True)
def chunk(b: Builder, call: Call, *, x: Port, chunks: int, dim: int = 0) -> Sequence[Port]:
    size = (b.size_of(x, dim) + (chunks - 1)) // chunks
    return b.split(x, dim, [*[size] * (len(call.stated.results) - 1), -1])


@aten("tensor_split", "hsplit", "vsplit", "dsplit")
def tensor_split(
    b: Builder,
    call: Call,
    *,
    x: Port,
    sections: int | None = None,
    indices: Sizes = (),
    tensor_indices_or_sections: Port | None = None,
    dim: int = 0,
) -> Sequence[Port]:
    count, given = len(call.stated.results), tensor_indices_or_sections
    if given is not None and given.rank:
        indices = tuple(formulas.unstack(b, given, 0, count - 1))
    elif given is not None:
        sections = count
    dim = {"hsplit": min(1, x.rank - 1), "dsplit": 2}.get(call.op, dim)
    if sections is not None:
        size = b.size_of(x, dim)
        least, longer = size // sections, b.elementwise(ops.FloorMod(), size, sections)
        indices = tuple(least * at + b.minimum(longer, at) for at in range(1, count))
    starts, stops = [0, *indices], [*indices, ops.END]
    return [b.slice(x, [dim], [start], [stop]) for start, stop in zip(starts, stops, strict=True)]


@aten("diagonal")
def diagonal(b: Builder, call: Call, *, x: Port, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Port:
    return _diagonal(b, x, offset, dim1, dim2)


@aten("trace")
def trace(b: Builder, call: Call, *, x: Port) -> Port:
    return b.reduce(ops.ReduceSum, _diagonal(b, b.convert(x, call.numeric), 0, 0, 1))


@aten("diag", "diagflat")
def to_or_from_diagonal(b: Builder, call: Call, *, x: Port, diagonal: int = 0, offset: int = 0) -> Port:
    if call.result.rank == 1:
        return _diagonal(b, x, diagonal, 0, 1)
    return _on_diagonal(b, b.reshape(x, [-1]), diagonal or offset)


@aten("diag_embed")
def embed_diagonal(b: Builder, call: Call, *, x: Port, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Port:
    return _moved(b, _on_diagonal(b, x, offset), (-2, -1), (dim1, dim2))


def _on_diagonal(b: Builder, x: Port, offset: int) -> Port:
    """[..., n] -> square matrices in the last two axes."""
    rows = b.pad(x, [*[0] * (x.rank - 1), max(-offset, 0)], [*[0] * (x.rank - 1), max(offset, 0)])
    steps = b.range(0, b.size_of(rows, -1))
    return b.select(compared(b, ops.Equal, b.unsqueeze(steps, [1]) + offset, steps), b.unsqueeze(rows, [-1]), 0)


def _diagonal(b: Builder, x: Port, offset: int, dim1: int, dim2: int) -> Port:
    pair = [normalize_axis(axis, x.rank) for axis in (dim1, dim2)]
    rows, columns = (b.size_of(x, axis) for axis in pair)
    row, column = max(-offset, 0), max(offset, 0)
    # OpenVINO fails on a Range up to the smaller of the two, if the bounds of the axes tell which that is.
    steps = b.slice(b.range(0, b.relu(rows - row)), [0], [0], [b.relu(columns - column)])
    others = [axis for axis in range(x.rank) if axis not in pair]
    planes = b.reshape(b.transpose(x, others + pair), [*sizes_of(b, x, others), rows * columns])
    return b.gather(planes, (steps + row) * columns + steps + column, -1)


@aten("unfold", lifts_scalars=True)
def unfold(b: Builder, call: Call, *, x: Port, dimension: int, size: Size, step: Size) -> Port:
    axis = normalize_axis(dimension, x.rank)
    starts = b.range(0, b.size_of(x, axis) - size + 1, step)
    windows = b.move_axis(b.gather(x, b.unsqueeze(starts, [1]) + b.range(0, size), axis), axis + 1, -1)
    return windows if call.x.rank else b.squeeze(windows, [0])


@aten("as_strided")
def as_strided(
    b: Builder, call: Call, *, x: Port, size: Sizes, stride: Sizes, storage_offset: Size | None = None
) -> Port:
    return _strided(b, call, x, size, stride, storage_offset)


@aten("as_strided_scatter")
def as_strided_scatter(
    b: Builder, call: Call, *, x: Port, src: Port, size: Sizes, stride: Sizes, storage_offset: Size | None = None
) -> Port:
    return _written(b, x, _strided(b, call, positions_in(b, x), size, stride, storage_offset), src)


def _strided(b: Builder, call: Call, x: Port, size: Sizes, stride: Sizes, storage_offset: Size | None) -> Port:
    """The strides count in the memory of x, which must cover all that they reach."""
    if len(size) != len(stride) or x.rank != call.x.rank:
        raise ModelError(f"the sizes and the strides do not fit each other or {x.type}")
    if storage_offset is not None and call.x.offset != 0:
        raise UnsupportedError("an offset into the memory around a view is not supported")
    last = typed(b, storage_offset or 0, I64)
    positions = last
    for count, step in zip(size, stride, strict=True):
        positions = b.unsqueeze(positions, [-1]) + b.range(0, count) * step
        last = last + (typed(b, count, I64) - 1) * step
    reach, available = last.type.entries()[0], x.type.size
    if isinstance(reach, int) and isinstance(available, int) and reach >= available and 0 not in size:
        raise UnsupportedError(f"the strides reach beyond {x.type}, into the memory around it")
    return b.gather(b.reshape(b.transpose(x, call.x.memory_order()), [-1]), positions)


@aten("slice_scatter")
def slice_scatter(
    b: Builder,
    call: Call,
    *,
    x: Port,
    src: Port,
    dim: int = 0,
    start: Size | None = None,
    end: Size | None = None,
    step: Size = 1,
) -> Port:
    axis, src = normalize_axis(dim, x.rank), b.convert(src, x.dtype)
    chosen = _sliced(b, b.range(0, b.size_of(x, axis)), 0, start, end, step)
    return _replaced(b, x, axis, chosen, src)


@aten("select_scatter")
def select_scatter(b: Builder, call: Call, *, x: Port, src: Port, dim: int, index: Size) -> Port:
    axis = normalize_axis(dim, x.rank)
    return _replaced(b, x, axis, b.vector([index]), b.unsqueeze(b.convert(src, x.dtype), [axis]))


def _replaced(b: Builder, x: Port, axis: int, chosen: Port, values: Port) -> Port:
    indices = b.broadcast(b.along_axis(chosen, axis, x.rank), b.shape_of(values))
    return b.apply(ops.ScatterElements(axis=axis), x, indices, values)


@aten("diagonal_scatter")
def diagonal_scatter(
    b: Builder, call: Call, *, x: Port, src: Port, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Port:
    return _written(b, x, _diagonal(b, positions_in(b, x), offset, dim1, dim2), src)


@extractor("pytorch", POSITIONS)
def positions(b: Builder, node: SourceNode, base: Port) -> Port:
    return positions_in(b, base)


@extractor("pytorch", WRITE_BACK)
def write_back(b: Builder, node: SourceNode, base: Port, positions: Port, values: Port) -> Port:
    return _written(b, base, positions, values)


@extractor("pytorch", UNKNOWN_VIEW)
def unknown_view(b: Builder, node: SourceNode, source: Port) -> Port:
    raise UnsupportedError(
        "its result may share memory with a tensor that is written into, and mo cannot follow that; "
        "clone() it, or save the program after run_decompositions()"
    )


def _written(b: Builder, base: Port, positions: Port, values: Port) -> Port:
    flat = [b.reshape(port, [-1]) for port in (base, positions, b.convert(values, base.dtype))]
    return b.reshape(b.apply(ops.ScatterElements(axis=0), *flat), b.shape_of(base))
