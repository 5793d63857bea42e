"""Steps that spell a layer out as exporters do, with the slight changes that fool a pattern."""

import math

import numpy as np

from mo import ops
from tests.ops.drawing import F32, I64
from tests.random_graphs.growing import step


def _mean(d, x, axes):
    return d.reduce(ops.ReduceMean, x, axes, keep_dims=True)


def _number(d, x, value):
    """Mostly the number that the formula has."""
    return value if d.int(0, 5) else d.pick(value * 1.1, d.spread(x, value * 0.9, value * 1.1))


def _some_axes(d, x):
    return d.pick([x.rank - 1], [x.rank - 1], [d.axis(x)], d.axes(x.rank), list(range(min(2, x.rank - 1), x.rank)))


@step(3, smooth=True)
def gate(d, x):
    def unary(kind, value):
        return d.apply(kind(), value)

    def number(value):
        return _number(d, x, value)

    forms = [
        lambda: x * unary(ops.Sigmoid, d.pick(x, x * number(1.702))),
        lambda: x / (1 + unary(ops.Exp, -x)),
        lambda: x * d.clamp(x + number(3), 0, 6) / number(6),
        lambda: d.minimum(d.relu(x + number(3)), number(6)) * number(1 / 6),
        lambda: number(0.5) * x * (1 + unary(ops.Erf, x / number(2**0.5))),
        lambda: x * (number(0.5) * (1 + unary(ops.Tanh, (x + d.power(x, 3) * number(0.044715)) * 0.7978846))),
        lambda: x * unary(ops.Tanh, unary(ops.Log, unary(ops.Exp, x) + number(1))),
        lambda: unary(ops.Log, unary(ops.Exp, x) + number(1)),
        lambda: x * unary(d.pick(ops.Sigmoid, ops.HSigmoid), _mean(d, x, _some_axes(d, x))),
    ]
    return d.pick(*forms)()


@step(3, smooth=True)
def rectifier(d, x):
    slope = d.spread(x, *d.pick((0, 0.5), (-2, 2)))
    forms = [
        lambda: d.relu(x) - slope * d.relu(-x),
        lambda: d.relu(x) + -slope * d.relu(-x),
        lambda: d.relu(x) + slope * d.relu(x * -1),
        lambda: d.relu(x) + slope * -d.relu(-x),
        lambda: d.relu(x) + slope * (x - d.apply(ops.Abs(), x)) * 0.5,
        lambda: d.relu(x) + slope * d.minimum(x, 0),
        lambda: d.maximum(x, x * slope),
        lambda: d.select(d.elementwise(ops.Greater(), x, 0), x, x * slope),
    ]
    return d.pick(*forms)()


@step(4, smooth=True)
def normalization(d, x):
    axes, epsilon = _some_axes(d, x), d.pick(0.1, 0.01)
    centred = x - _mean(d, x, axes)
    squares = d.pick(centred * centred, d.power(centred, 2), d.apply(ops.SquaredDifference(), x, _mean(d, x, axes)))
    variance = _mean(d, squares, axes)
    total = d.reduce(ops.ReduceSum, d.power(x, 2), axes, keep_dims=True)
    forms = [
        lambda: centred / d.sqrt(variance + epsilon),
        lambda: centred / (d.sqrt(variance) + epsilon),
        lambda: centred * d.power(variance + epsilon, -0.5),
        lambda: x * d.power(d.sqrt(_mean(d, d.power(x, 2), axes) + epsilon), -1),
        lambda: x / d.sqrt(_mean(d, d.power(x, 2), axes) + epsilon),
        lambda: x / d.sqrt(d.pick(d.maximum, d.add)(total, epsilon)),
        lambda: x / d.maximum(d.sqrt(total), epsilon),
    ]
    y = d.pick(*forms)()
    return d.pick(y, y * d.spread(x), y * d.spread(x) + d.spread(x))


@step(1, smooth=True)
def group_norm(d, x):
    channels = x.type.fixed(1)
    groups = d.pick(*(count for count in (1, 2, 3, 4, channels) if channels % count == 0))
    rows = d.reshape(x, [0, groups, -1], special_zero=True)
    y = d.reshape(d.apply(ops.MVN(axes=[2], epsilon=0.01), rows), d.shape_of(x))
    scale, shift = (d.pick(d.along_axis(d.random(channels), 1, x.rank), d.spread(x)) for _ in range(2))
    return y * scale + shift


@step(2, smooth=True)
def exponentials(d, x):
    axes = _some_axes(d, x)
    peak = d.reduce(ops.ReduceMax, x, d.pick(axes, axes, [d.axis(x)]), keep_dims=True)
    if d.coin():
        peak = d.select(d.apply(ops.IsFinite(), peak), peak, 0)
    powers = d.apply(ops.Exp(), d.pick(x - peak, x - peak, x))
    total = d.reduce(ops.ReduceSum, powers, axes, keep_dims=True)
    logarithm = d.apply(ops.Log(), total)
    return d.pick(powers / total, logarithm + peak, x - peak - logarithm)


@step(2)
def guard(d, x):
    specials = d.rng.choice(np.float32([1.5, -2, 0.5, np.nan, np.inf, -np.inf]), x.type.fixed(-1))
    value = d.pick(x / d.like(x, F32, 0.5, 2), x * 7, x + d.given(specials))
    forms = [
        lambda: d.select(d.apply(ops.IsFinite(), value), value, 1),
        lambda: d.select(d.apply(ops.IsNaN(), value), 0, d.select(d.apply(ops.IsInf(), value), 9, value)),
        lambda: d.apply(d.pick(ops.Mod, ops.FloorMod)(), x * 7, d.pick(d.like(x, F32, 1, 3), d.spread(x, 1, 3))),
        lambda: d.apply(ops.Log(), d.apply(ops.SoftPlus(), x * 8)),
    ]
    return d.pick(*forms)()


@step(3)
def attention(d, x):
    queries, keys, values = (d.pick(x, d.apply(ops.Tanh(), x), x * 0.5, d.other(x)) for _ in range(3))
    scores = d.matmul(queries, keys, transpose_b=True) if d.coin() else d.matmul(queries, d.move_axis(keys, -1, -2))
    scores = d.pick(scores, scores * 0.3, scores / 3, scores * d.spread(scores, 0.1, 0.5))
    rows, columns = (d.range(0, d.size_of(scores, axis)) for axis in (-2, -1))
    is_future = d.apply(ops.Less(), d.unsqueeze(rows, [1]), columns)
    masks = [d.spread(scores), d.select(is_future, -1e9, 0.0), d.like(scores)]
    scores = d.pick(scores, scores + d.pick(*masks), d.select(is_future, -1e9, scores))
    return d.matmul(d.softmax(scores, d.pick(-1, -1, -1, -2)), values)


@step(1)
def rotary(d, x):
    first, second = d.split(x, -1, 2)
    if d.coin():
        half = x.type.fixed(-1) // 2
        first, second = d.slice(x, [-1], [0], [half]), d.slice(x, [-1], [half], [ops.END])
    cosines, sines = (d.pick(d.spread(x), d.like(x)) for _ in range(2))
    return x * cosines + d.concat([d.pick(-second, second * -1), first], -1) * sines


@step(3, "fiub")
def shuffle(d, x):
    axis = d.axis(x)
    size = x.type.fixed(axis)
    groups = d.pick(*(count for count in (2, 3, 4, size) if size % count == 0))
    before, after = [0] * axis, [d.shape_of(x, range(axis + 1, x.rank))] if axis + 1 < x.rank else []
    split = d.reshape(x, [*before, groups, size // groups, *after], special_zero=True)
    forms = [
        lambda: d.reshape(d.move_axis(split, axis, axis + 1), d.shape_of(x)),
        lambda: d.reshape(d.transpose(split, d.rng.permutation(split.rank).tolist()), d.shape_of(x)),
        lambda: d.move_axis(split, axis, d.axis(split)),
        lambda: d.stack([d.squeeze(part, [axis]) for part in d.split(x, axis, size)], d.axis(x)),
        lambda: d.concat([part for part in d.split(x, axis, size) for _ in range(2)], axis),
        lambda: d.concat([d.slice(x, [axis], [start], [ops.END], [2]) for start in (0, 1)], d.pick(axis, 0)),
        lambda: d.concat([d.slice(x, [axis], [1], [ops.END]), d.slice(x, [axis], [0], [1])], axis),
    ]
    return d.pick(*forms)()


@step(2, "fiub")
def repeat(d, x):
    axis = d.int(0, x.rank)
    wide = d.unsqueeze(x, [axis])
    counts = [d.int(2, 3) if at == axis else 1 for at in range(wide.rank)]
    y = d.pick(d.tile(wide, counts), d.broadcast(wide, counts), d.gather(wide, [0] * counts[axis], axis))
    if not axis or d.coin():
        return y
    after = [d.shape_of(x, range(axis, x.rank))] if axis < x.rank else []
    return d.reshape(y, [*[0] * (axis - 1), -1, *after], special_zero=True)


@step(2)
def sizes(d, x):
    axis = d.axis(x)
    size = d.size_of(x, axis)
    places = d.along_axis(d.range(0, size), axis, x.rank)
    forms = [
        lambda: x / d.sqrt(d.convert(d.pick(size, d.reduce(ops.ReduceProd, d.shape_of(x))), F32)),
        lambda: x + d.apply(ops.Sin(), d.convert(places, F32) * d.spread(x)),
        lambda: d.slice(x, [axis], [d.pick(0, size // 2)], [d.pick(size, size - 1, (size + 1) // 2)]),
        lambda: d.pad(x, [0] * x.rank, [d.elementwise(ops.FloorMod(), -size, 3)] * x.rank),
        lambda: x * d.fill(d.shape_of(x), 0.5) + d.fill(d.shape_of(x), d.pick(0.0, 1.0)),
        lambda: d.select(d.apply(ops.Less(), places, size // 2), x, 0),
        lambda: d.gather(x, d.range(d.pick(0, 1), size, d.int(1, 2)), axis),
    ]
    return d.pick(*forms)()


@step(1)
def pick_some(d, x):
    axis = d.axis(x)
    scores = d.reduce(ops.ReduceMax, x, [at for at in range(x.rank) if at != axis])
    kept = d.squeeze(d.apply(ops.NonZero(), d.apply(ops.GreaterEqual(), scores, _mean(d, scores, [0]))), [0])
    _, best = d.apply_all(ops.TopK(axis=axis, dtype=I64), x, d.minimum(d.size_of(x, axis), 2))
    return d.pick(d.gather(x, kept, axis), d.apply(ops.GatherElements(axis=axis), d.other(x), best))


@step(2)
def branches(d, x):
    """Strided layers that read one value and are joined, as at the start of a residual block."""

    def layer(x):
        channels, count = x.type.fixed(1), x.rank - 2
        window = {"strides": [2] * count, "padding": "same_upper"}
        x = d.relu(d.convolution(x, d.weights(channels, channels, *[1] * count))) if d.coin() else x
        forms = [
            lambda: d.convolution(x, d.weights(channels, channels, *[1] * count), **window),
            lambda: d.convolution(x, d.weights(channels, channels, *[3] * count), **window) / math.sqrt(3**count),
            lambda: d.convolution(x, d.weights(channels, 1, *[3] * count), groups=channels, **window),
            lambda: d.max_pool(x, [d.pick(1, 3)] * count, **window),
        ]
        first, second = d.pick(*forms)(), d.pick(*forms)()
        return d.pick(first + second, d.concat([first, second], 1))

    return d.around(x, layer)


@step(1)
def standardize(d, x):
    """Features far from zero, or of very different sizes, that the model itself brings to a common scale."""
    depth = x.type.fixed(-1)
    means = np.float32(d.pick(0, 3.3, 100, 1000) * d.rng.uniform(0.9, 1.1, depth))
    spreads = np.float32(10.0 ** d.rng.uniform(-2, d.pick(-1, 7), depth))
    arrays = [np.asarray(run[0] * spreads + means, F32) for run in d.evaluated(x)]
    features = d.fed(d.like(x).shape, arrays)
    # These are given exactly, and so is their difference from the mean.
    d.runs[features] = [[array] * 3 for array in arrays]
    y = d.pick((features - means) / spreads, (features + -means) * (1 / spreads))
    return d.pick(y, d.matmul(y, d.weights(depth, 3)), d.relu(d.matmul(y, d.weights(depth, 3)) + d.random(3)))
