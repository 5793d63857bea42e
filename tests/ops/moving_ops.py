"""Generators of the ops that move, pick or quantize values, and of control flow."""

import numpy as np

from mo import ops
from tests.ops.drawing import F32, I32, I64, generates


@generates(ops.ShapeOf, ops.NonZero)
def _(d, kind):
    return d.apply(kind(dtype=d.pick(I32, I64)), d.data(d.shape(), d.dtype("fiub"), -1, 1))


@generates(ops.Range)
def _(d, kind):
    dtype = d.pick(F32, I32, I64)
    start, stop, step = (np.array(x, dtype) for x in (d.int(-5, 5), d.int(-9, 9), d.pick(-2, -1, 1, 1.5, 3)))
    return d.range(d.given(start), d.operand(stop), d.operand(step))


@generates(ops.Broadcast, ops.Tile)
def _(d, kind):
    shape = d.shape()
    if kind is ops.Tile:
        return d.tile(d.data(shape, d.dtype("fiub")), d.operand(d.ints(1, 3, len(shape))))
    return d.broadcast(d.data(d.broadcastable(shape), d.dtype("fiub")), d.operand([1, *d.broadcastable(shape)]))


@generates(ops.Reshape)
def _(d, kind):
    shape, special = d.shape(2), d.coin()
    target = [0 if special else shape[0], *d.rng.permutation(shape[1:]).tolist(), 1]
    target[d.int(1, len(target) - 1)] = -1
    return d.reshape(d.data(shape), d.operand(target), special_zero=special)


@generates(ops.Squeeze, ops.Unsqueeze)
def _(d, kind):
    shape = d.shape()
    axes = d.axes(len(shape))
    x = d.data([1 if at in axes else size for at, size in enumerate(shape)])
    return d.apply(kind(axes=axes), x)


@generates(ops.Transpose)
def _(d, kind):
    x = d.data(d.shape(1, 6), d.dtype("fiub"))
    return d.apply(kind(order=d.rng.permutation(x.rank).tolist()), x)


@generates(ops.Concat, ops.Split)
def _(d, kind):
    shape, dtype, sizes = d.shape(), d.dtype("fiub"), d.ints(0, 3, d.int(1, 3)) + [2]
    axis = d.int(0, len(shape) - 1)

    def part(size):
        return d.data([*shape[:axis], size, *shape[axis + 1 :]], dtype)

    if kind is ops.Concat:
        return d.concat([part(size) for size in sizes], axis)
    if d.coin():
        return d.split(part(2 * len(sizes)), axis, len(sizes))
    return d.split(part(sum(sizes)), axis, d.operand([*sizes[:-1], d.pick(-1, 2)]))


@generates(ops.Slice)
def _(d, kind):
    x = d.data(d.shape(), d.dtype("fiub"))
    axes = d.rng.permutation(d.axes(x.rank)).tolist()
    starts, stops = ([d.pick(d.int(-6, 6), d.int(-2, 2), ops.END, -ops.END) for _ in axes] for _ in range(2))
    return d.slice(x, axes, d.operand(starts), d.operand(stops), [d.pick(1, 1, 2, -1, -2) for _ in axes])


@generates(ops.Pad)
def _(d, kind):
    shape, mode = d.shape(), d.pick("constant", "edge", "reflect", "symmetric")
    before, after = ([d.int(0, size - (mode == "reflect")) for size in shape] for _ in range(2))
    x = d.data(shape, d.dtype("fiub"))
    return d.pad(x, d.operand(before), d.operand(after), d.operand(np.array(d.pick(0, 1), x.dtype)), mode)


@generates(ops.ReverseSequence)
def _(d, kind):
    shape = d.shape(2)
    batch, sequence = d.rng.permutation(len(shape))[:2].tolist()
    lengths = d.operand(d.values(shape[batch], d.pick(I32, I64), 0, shape[sequence]))
    return d.apply(kind(batch_axis=batch, sequence_axis=sequence), d.data(shape, d.pick(F32, I32)), lengths)


@generates(ops.SpaceToDepth, ops.DepthToSpace)
def _(d, kind):
    block, (batch, channels, *sizes) = d.int(1, 3), d.ints(1, 3, d.pick(3, 4, 4, 5))
    wide, deep = [channels, *(size * block for size in sizes)], [channels * block ** len(sizes), *sizes]
    x = d.data([batch, *(wide if kind is ops.SpaceToDepth else deep)], d.pick(F32, F32, I32))
    return d.apply(kind(block=block, blocks_first=d.coin()), x)


@generates(ops.SpaceToBatch, ops.BatchToSpace)
def _(d, kind):
    rank = d.int(2, 5)
    block, sizes = np.array([1, *d.ints(1, 3, rank - 1)]), np.array(d.ints(3, 4, rank))
    before, after = (np.array([0, *d.ints(0, 1, rank - 1)]) for _ in range(2))
    shape = sizes * block - before - after if kind is ops.SpaceToBatch else [block.prod(), *sizes[1:]]
    return d.apply(kind(block=block.tolist()), d.data(shape), d.operand(before), d.operand(after))


@generates(ops.Gather)
def _(d, kind):
    shape = d.shape()
    axis = d.int(0, len(shape) - 1)
    batch = d.int(0, axis)
    indices = d.values([*shape[:batch], *d.shape(0, 2)], d.pick(I32, I64), -shape[axis], shape[axis] - 1)
    return d.gather(d.data(shape, d.dtype("fiub")), d.operand(indices), axis, batch_dims=batch)


@generates(ops.GatherND)
def _(d, kind):
    shape = d.shape()
    batch = d.int(0, len(shape) - 1)
    rows, sizes = [*shape[:batch], *d.shape(0, 2)], shape[batch : d.int(batch + 1, len(shape))]
    indices = np.stack([d.values(rows, I64, -size, size - 1) for size in sizes], -1)
    return d.apply(kind(batch_dims=batch), d.data(shape, d.dtype("fiub")), d.operand(indices))


def _wrapped(d, indices, size):
    return indices - size * d.rng.integers(0, 2, indices.shape)


@generates(ops.GatherElements, ops.ScatterElements)
def _(d, kind):
    shape, dtype = d.shape(), d.pick(F32, I32)
    axis, reduction = d.int(0, len(shape) - 1), d.pick("none", "sum", "prod", "min", "max")
    indices = d.values(shape, I64, 0, shape[axis] - 1)
    indices = indices.argsort(axis) if reduction == "none" else indices
    indices = _wrapped(d, indices[tuple(slice(d.pick(size, d.int(1, size))) for size in shape)], shape[axis])
    if kind is ops.GatherElements:
        return d.apply(kind(axis=axis), d.data(shape, dtype), d.operand(indices))
    operands = d.data(shape, dtype), d.operand(indices), d.data(indices.shape, dtype)
    return d.apply(kind(axis=axis, reduction=reduction), *operands)


@generates(ops.ScatterND)
def _(d, kind):
    shape, dtype, reduction = d.shape(), d.pick(F32, I32), d.pick("none", "sum", "prod", "min", "max")
    sizes = shape[: d.int(1, len(shape))]
    flat = d.rng.choice(np.prod(sizes), d.int(1, min(4, np.prod(sizes))), replace=reduction != "none")
    indices = _wrapped(d, np.stack(np.unravel_index(flat, sizes), -1), np.array(sizes))
    updates = d.data([len(flat), *shape[len(sizes) :]], dtype)
    return d.apply(kind(reduction=reduction), d.data(shape, dtype), d.operand(indices), updates)


@generates(ops.OneHot)
def _(d, kind):
    indices, dtype = d.data(d.shape(0, 3), d.pick(I32, I64), -2, 5), d.dtype("fib")
    on, off = (d.constant(value, dtype) for value in d.pick((1, 0), (3, -1)))
    return d.apply(kind(axis=d.int(0, indices.rank)), indices, d.operand(d.int(1, 5)), on, off)


@generates(ops.Quantize, ops.Dequantize)
def _(d, kind):
    shape, dtype = d.shape(), d.pick(np.int8, np.uint8, np.int16)
    along = d.pick([], [shape[-1]], d.broadcastable(shape))
    scale, zero = d.values(along, F32, 0.01, 0.1), d.values(d.pick([], along), dtype, -99, 99)
    x = d.data(shape) if kind is ops.Quantize else d.data(shape, dtype, -120, 120)
    return d.apply(kind(), x, d.operand(scale), d.operand(zero))


@generates(ops.FakeQuantize)
def _(d, kind):
    shape, levels = d.shape(), d.pick(2, 16, 255, 256, 65536)
    scale = d.values(d.broadcastable(shape), F32, 2, 6) / (levels - 1)
    low = -scale * d.pick(levels // 2, levels // 2 - 0.3)
    limits = [np.asarray(limit, F32) for limit in (low, low + scale * (levels - 1))]
    return d.apply(kind(levels=levels), d.data(shape), *limits, *(limit * F32.type(d.pick(1, 2)) for limit in limits))


@generates(ops.If)
def _(d, kind):
    shape = d.shape()
    x, y, condition = d.data(shape), d.data(shape), d.data([], bool)
    other = d.pick(lambda: [y, x], lambda: [d.concat([x, y], 0), d.random(*shape)], lambda: [-x, -x])
    return d.if_(condition, lambda: [x * y, d.relu(x)], other)


@generates(ops.Loop)
def _(d, kind):
    shape, grows, stops = d.shape(0, 2), d.coin(), d.coin()
    # OpenVINO fails on a loop that never runs if it scans a value or carries one that grows.
    trips = -1 if stops and d.coin() else d.int(int(grows), 4)
    x, y = d.data([1, *shape], fixed=range(3)), d.data([1, *shape], fixed=range(3))

    def step(iteration, state):
        total, swapped = state
        again = d.elementwise(ops.Less(), iteration, 2) if stops else True
        carried = [d.concat([total, y], 0) if grows else total * 0.5 + swapped, swapped + y]
        return again, carried, [y * d.convert(iteration, F32)] * bool(trips)

    return d.loop(d.operand(trips), d.operand(True), [x, y], step)
