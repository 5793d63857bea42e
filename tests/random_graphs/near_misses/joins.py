"""Splits, joins, slices and other movement, and the loops that carry values."""

import numpy as np

from mo import ops


def rejoined_parts(d):
    axis, count = d.int(0, 3), d.pick(2, 4)
    parts = d.split(d.tensor(4, 4, 4, 4), axis, count)
    picks = d.pick(np.repeat(range(count), 2), np.repeat(d.order(count), 3), [*range(count)] * 2, d.order(count))
    return d.concat([parts[at] for at in picks], d.pick(axis, d.int(0, 3)))


def grouped_convolutions(d):
    axis, count = d.pick(1, 1, 1, 0, 2), d.pick(2, 4)
    parts = d.split(d.tensor(4, 4, 4, 4), axis, count)
    windows = [{"pads_begin": (1, 1), "pads_end": (1, 1)}] * 4 + [{"pads_begin": (2, 2)}, {"padding": "same_upper"}]
    layers = [d.convolution(part, d.random(2, d.sizes_of(part)[1], 3, 3), **d.pick(*windows)) for part in parts]
    return d.concat(d.pick(layers, layers[::-1]), d.pick(1, 1, 0, 2))


def reordered_colours(d):
    x, axis, order = d.tensor(1, 3, 3, 3), d.pick(1, 1, 3), d.pick([2, 1, 0], [1, 2, 0], [0, 0, 1], [-1, 1, 0])
    parts = d.split(x, axis, 3)
    x = d.pick(d.gather(x, order, axis), d.concat([parts[at] for at in order], axis))
    between = [
        lambda: x,
        lambda: x * d.spread(x) + d.spread(x),
        lambda: d.pad(x, [0, d.int(0, 1), 1, 1], [0, d.int(0, 2), 1, 1]),
        lambda: d.apply(ops.PRelu(), x, d.random(3, 1, 1)),
        lambda: d.relu(x) - d.random(3, 1, 1) * d.relu(-x),
        lambda: d.transpose(x, (0, 3, 1, 2)),
        lambda: d.convolution(x, d.weights(d.pick(3, 6), 1, 2, 2), groups=3),
    ]
    y = d.pick(*between)()
    return d.convolution(y, d.weights(2, d.sizes_of(y)[1], 1, 1))


def slices(d):
    def sliced(x):
        bounds = d.pick((0, 3, 1), (1, ops.END, 2), (-3, -1, 1), (3, 6, 1), (-1, -ops.END, -1), (4, 1, -2))
        return d.slice(x, [d.int(0, 1)], *([bound] for bound in bounds))

    x = d.pick(d.computed(6, 6, 2), d.concat([d.tensor(3, 3, 2), d.tensor(3, 3, 2)], d.int(0, 1)))
    return d.pick([sliced(sliced(x))], [sliced(x), sliced(x)])


def sliced_before_gather(d):
    axis = d.int(0, 1)
    x = d.slice(d.tensor(5, 5, 3), [d.int(0, 1)], [0], d.operand(np.array([3])))
    _, best = d.apply_all(ops.TopK(axis=axis), x, 2)
    return d.apply(ops.GatherElements(axis=axis), x, d.pick(best, best - 2))


def views(d):
    steps = [
        lambda x: d.squeeze(x, [d.sizes_of(x).index(1)]),
        lambda x: d.unsqueeze(x, [d.int(0, x.rank)]),
        lambda x: d.reshape(x, d.pick([0, -1], [0, 0, -1], [-1, 1, 0]), special_zero=True),
        lambda x: d.gather(x, d.pick(0, [0]), d.axis(x)),
        lambda x: d.move_axis(x, d.axis(x), -1),
        lambda x: d.reduce(ops.ReduceSum, x, [d.axis(x)], keep_dims=d.coin()),
    ]
    x = d.tensor(*d.pick((1, 3, 1), (1, 1, 4, 1), (3, 1, 4), (2, 3, 1, 1)))
    for _ in range(3):
        x = d.pick(*steps)(x)
    return x


def cells_into_batch(d):
    orders = (1, 0, 2, 3), (0, 1, 3, 2), (0, 1, 2, 3)
    x = d.transpose(d.tensor(4, 4, 4, 4), d.pick(*orders))
    deep = d.apply(ops.SpaceToDepth(block=2, blocks_first=d.coin()), d.pad(x, [0, 0, 1, 1], [0, 0, 1, 1], d.int(0, 1)))
    wide = d.slice(
        d.apply(ops.DepthToSpace(block=2, blocks_first=d.coin()), x), [2, 3], [1, 0], [5, 6], d.ints(1, 2, 2)
    )
    return d.transpose(d.pick(deep, wide), d.pick(*orders))


def places_of_nonzero(d):
    x = d.tensor(3, 4, low=0)
    return d.apply(ops.NonZero(), d.convert(x, d.pick(np.int32, np.int64, np.uint8, bool)))


def carried_values(d):
    x, outside, weights, axis = d.tensor(3, 3, 3), d.tensor(3, 3), d.random(3, 3), d.int(0, 2)
    scans = d.coin()

    def body(iteration, state):
        first, second = state
        term = d.pick(d.gather(x, iteration, axis), outside, second)
        new = d.apply(ops.Tanh(), d.pick(first, d.matmul(first, weights)) + term)
        carried = d.pick([new, second], [new, first], [second, first], [term, first + second], [new, new])
        return True, carried, [carried[0], first] if scans else []

    return d.loop(d.operand(np.array(d.pick(1, 3))), True, [d.tensor(3, 3), d.pick(d.random(3, 3), outside)], body)


FAMILIES = [
    rejoined_parts, grouped_convolutions, reordered_colours, slices, sliced_before_gather, views, cells_into_batch,
    places_of_nonzero, carried_values,
]  # fmt: skip
