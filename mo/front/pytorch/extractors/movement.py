"""Ops that copy values into a new arrangement."""

from __future__ import annotations

from typing import Literal

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common import formulas
from mo.front.common.padding import pad_or_crop
from mo.front.common.reshaping import merge_axes, sizes_of
from mo.front.common.slicing import rolled
from mo.front.pytorch.calls import Call, aten
from mo.front.pytorch.operands import Ports, Scalar, Size, Sizes, broadcast_together, compared, typed, with_rank
from mo.graph.graph import Port
from mo.graph.types import BOOL, I64, SMALL, Ints, normalize_axis

_PAD_MODES: dict[str, ops.PadMode | Literal["wrap"]] = {
    "constant": "constant", "reflect": "reflect", "reflection": "reflect", "replicate": "edge", "replication": "edge",
    "circular": "wrap",
}  # fmt: skip


@aten("cat", "concat", "concatenate", by_parts=True)
def concat(b: Builder, call: Call, *, tensors: Ports, dim: int = 0) -> Port:
    # An empty vector may be joined to a tensor of any rank.
    parts = [b.convert(x, call.dtype) for x in tensors if x.rank == call.result.rank or x.shape != (0,)]
    return parts[0] if all(x.shape == (0,) for x in parts) and parts else b.concat(parts, dim)


@aten("stack", by_parts=True)
def stack(b: Builder, call: Call, *, tensors: Ports, dim: int = 0) -> Port:
    return b.stack([b.convert(x, call.dtype) for x in tensors], dim)


@aten("hstack", "vstack", "dstack")
def stack_sideways(b: Builder, call: Call, *, tensors: Ports) -> Port:
    rank = call.result.rank
    axis = {"vstack": 0, "hstack": min(1, rank - 1), "dstack": 2}[call.op]
    return b.concat([with_rank(b, b.convert(x, call.dtype), min(rank, 3)) for x in tensors], axis)


@aten("column_stack")
def stack_columns(b: Builder, call: Call, *, tensors: Ports) -> Port:
    return b.concat([b.convert(x if x.rank > 1 else b.reshape(x, [-1, 1]), call.dtype) for x in tensors], 1)


@aten("cartesian_prod")
def all_tuples(b: Builder, call: Call, *, tensors: Ports) -> Port:
    if len(tensors) == 1:
        return tensors[0]
    grids = broadcast_together(b, [b.along_axis(x, axis, len(tensors)) for axis, x in enumerate(tensors)])
    return b.stack([b.reshape(grid, [-1]) for grid in grids], 1)


@aten("repeat", "tile", by_parts=True)
def repeat(b: Builder, call: Call, *, x: Port, repeats: Sizes = (), dims: Sizes = ()) -> Port:
    counts = repeats or dims
    return b.tile(b.to_rank(x, len(counts)), [*[1] * (x.rank - len(counts)), *counts]) if counts else x


@aten("repeat_interleave", ignore=["output_size"])
def repeat_interleave(b: Builder, call: Call, *, repeats: Size, x: Port | None = None, dim: int | None = None) -> Port:
    counts = typed(b, repeats, I64)
    if x is None:
        x = b.range(0, b.size_of(counts, 0))
    x, axis = (b.reshape(x, [-1]), 0) if dim is None else (x, normalize_axis(dim, x.rank))
    if counts.type.size == 1:
        copies = b.broadcast(b.unsqueeze(x, [axis + 1]), [counts, *[1] * (x.rank - axis - 1)])
        return merge_axes(b, copies, axis, axis + 2)
    ends = b.apply(ops.CumSum(axis=0), b.broadcast(counts, b.shape_of(x, [axis])))
    passed = compared(b, ops.GreaterEqual, b.unsqueeze(b.range(0, b.gather(ends, -1)), [1]), ends)
    return b.gather(x, b.reduce(ops.ReduceSum, b.convert(passed, I64), [1]), axis)


@aten("fliplr", "flipud")
def mirror(b: Builder, call: Call, *, x: Port) -> Port:
    return b.reverse(x, [1 if call.op == "fliplr" else 0])


@aten("rot90")
def rotate(b: Builder, call: Call, *, x: Port, k: int = 1, dims: tuple[int, int] = (0, 1)) -> Port:
    first, second = (normalize_axis(axis, x.rank) for axis in dims)
    x = b.reverse(x, [[], [second], [first, second], [first]][k % 4])
    return b.transpose(x, [{first: second, second: first}.get(axis, axis) for axis in range(x.rank)]) if k % 2 else x


@aten("fft_fftshift", "fft_ifftshift", by_parts=True)
def shift_spectrum(b: Builder, call: Call, *, x: Port, dim: Ints | None = None) -> Port:
    axes = tuple(range(x.rank)) if dim is None else dim
    if not axes:
        return x
    halves = b.shape_of(x, axes) // 2
    return rolled(b, x, halves if call.op == "fft_fftshift" else -halves, b.vector(axes))


@aten("flip", lifts_scalars=True, by_parts=True)
def flip(b: Builder, call: Call, *, x: Port, dims: Ints) -> Port:
    return b.reverse(x, dims)


@aten("roll", by_parts=True)
def roll(b: Builder, call: Call, *, x: Port, shifts: Sizes, dims: Ints = ()) -> Port:
    if 0 in x.shape or not x.rank:
        return x
    if dims:
        return rolled(b, x, b.vector(shifts), b.vector(dims))
    return b.reshape(rolled(b, b.reshape(x, [-1]), b.vector(shifts), b.vector([0])), b.shape_of(x))


@aten("pad", "constant_pad_nd")
def pad(
    b: Builder,
    call: Call,
    *,
    x: Port,
    pad: Sizes,
    mode: Literal["constant", "reflect", "replicate", "circular"] = "constant",
    value: Scalar | None = None,
) -> Port:
    return _padded(b, x, pad, mode, value or 0)


@aten(*(f"{mode}_pad{count}d" for mode in ("reflection", "replication") for count in (1, 2, 3)))
def pad_from_edges(b: Builder, call: Call, *, x: Port, padding: Sizes) -> Port:
    return _padded(b, x, padding, call.op.partition("_")[0], 0)


def _padded(b: Builder, x: Port, pads: Sizes, mode: str, value: Scalar) -> Port:
    """The pads come in pairs, from the last axis to the first."""
    if len(pads) % 2 or len(pads) > 2 * x.rank:
        raise ModelError(f"{len(pads)} pads do not fit {x.type}")
    if not pads:
        return x
    before, after = (b.vector([*[0] * (x.rank - len(pads) // 2), *pads[side::2][::-1]]) for side in (0, 1))
    if mode in ("constant", "circular") or all(isinstance(size, int) and size >= 0 for size in pads):
        return pad_or_crop(b, x, before, after, typed(b, value, x.dtype), _PAD_MODES[mode])
    # What one side crops may still be mirrored on the other.
    padded = pad_or_crop(b, x, b.relu(before), b.relu(after), 0, _PAD_MODES[mode])
    return pad_or_crop(b, padded, b.minimum(before, 0), b.minimum(after, 0), 0, "constant")


@aten("tril", "triu")
def triangle(b: Builder, call: Call, *, x: Port, diagonal: Size = 0) -> Port:
    rows, columns = b.unsqueeze(b.range(0, b.size_of(x, -2)), [1]), b.range(0, b.size_of(x, -1))
    kept = compared(b, ops.LessEqual if call.op == "tril" else ops.GreaterEqual, columns - rows, diagonal)
    return b.select(kept, x, 0)


@aten("pixel_shuffle")
def pixel_shuffle(b: Builder, call: Call, *, x: Port, upscale_factor: int) -> Port:
    return _on_images(b, x, ops.DepthToSpace(block=upscale_factor, blocks_first=False))


@aten("pixel_unshuffle")
def pixel_unshuffle(b: Builder, call: Call, *, x: Port, downscale_factor: int) -> Port:
    return _on_images(b, x, ops.SpaceToDepth(block=downscale_factor, blocks_first=False))


def _on_images(b: Builder, x: Port, op: ops.Op) -> Port:
    """Any number of axes may stand in front of the channels."""
    if x.rank == 4:
        return b.apply(op, x)
    result = b.apply(op, b.reshape(x, [-1, b.shape_of(x, [-3, -2, -1])]))
    return b.reshape(result, [*sizes_of(b, x, range(x.rank - 3)), b.shape_of(result, [1, 2, 3])])


@aten("channel_shuffle")
def channel_shuffle(b: Builder, call: Call, *, x: Port, groups: int) -> Port:
    return formulas.channel_shuffle(b, x, groups)


@aten("diff")
def difference(
    b: Builder,
    call: Call,
    *,
    x: Port,
    n: int = 1,
    dim: int = -1,
    prepend: Port | None = None,
    append: Port | None = None,
) -> Port:
    if n > SMALL:
        raise UnsupportedError(f"a difference of order {n} is past the limit of {SMALL}")
    if n:
        x = b.concat([b.convert(part, call.dtype) for part in (prepend, x, append) if part is not None], dim)
    op = ops.LogicalXor() if x.dtype == BOOL else ops.Subtract()
    for _ in range(n):
        x = b.apply(op, b.slice(x, [dim], [1], [ops.END]), b.slice(x, [dim], [0], [-1]))
    return x
