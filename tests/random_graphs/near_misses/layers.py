"""Windows, normalizations and quantizers, with what stands around them."""

from mo import ops


def padded_window(d):
    sides = d.pick(([0, 0, 1, 1], [0, 0, 1, 2]), ([1, 0, 1, 1], [0] * 4), ([0, 0, 3, 0], [0, 0, 0, 3]))
    x = d.pad(d.tensor(1, 4, 6, 6), *sides, d.pick(0, 0, 1), d.pick("constant", "constant", "edge"))
    kernel, window = d.window(2)
    forms = [
        lambda: d.convolution(x, d.weights(4, 4, *kernel), **window),
        lambda: d.convolution(x, d.weights(4, 1, *kernel), groups=4, **window),
        lambda: d.avg_pool(x, kernel, count_padding=d.coin(), **window | {"dilations": (1, 1)}),
        lambda: d.max_pool(x, kernel, **window | {"dilations": (1, 1)}),
    ]
    return d.pick(*forms)()


def convolution_in_blocks(d):
    x = d.apply(ops.SpaceToBatch(block=(1, 1, 2, 2)), d.tensor(1, 2, 8, 8), [0, 0, 2, 2], [0, 0, 2, 2])
    (kernel, window), groups = d.window(2), d.int(1, 2)
    y = d.convolution(x, d.weights(2, 2 // groups, *kernel), groups=groups, **d.pick({}, window))
    block = d.pick((1, 1, 2, 2), (1, 1, 2, 2), (1, 1, 4, 1))
    return d.apply(ops.BatchToSpace(block=block), y, [0, 0, d.int(0, 1), 0], [0, 0, 0, d.int(0, 1)])


def late_strides(d):
    x = d.convolution(d.tensor(1, 4, 7, 6), d.weights(4, 4, *d.pick((1, 1), (3, 3))), padding="same_upper")
    y = d.pick(d.relu(x), x + d.spread(x), d.maximum(x, d.tensor(*d.broadcastable([4, 7, 6]))), x * d.relu(x))
    heads = d.pick([y], [y, y], [x, y])
    return [d.convolution(head, d.weights(2, 4, 1, 1), strides=d.ints(1, 3, 2)) for head in heads]


def scaled_layer(d):
    def scaled(x):
        shape = d.pick((), (4, 1, 1), (4,), (4, 1, 1, 1), (4, 4, 1, 1), (1, 4, 1, 1), (4, 4))
        return d.apply(d.pick(ops.Add, ops.Multiply, ops.Subtract, ops.Divide, ops.PRelu)(), x, d.positive(*shape))

    x = d.tensor(4, 4, 4, 4)
    x = d.pick(x, scaled(x))
    forms = [
        lambda: d.convolution(x, d.weights(4, 4, 1, 1)),
        lambda: d.convolution(x, d.weights(4, 2, 1, 1), groups=2),
        lambda: d.convolution_transpose(x, d.weights(4, 2, 1, 1), groups=2),
        lambda: d.matmul(x, d.weights(4, 4)),
        lambda: d.matmul(d.weights(4, 4), x),
    ]
    return scaled(d.pick(*forms)())


def normalization(d):
    def reduced(kind, x):
        return d.reduce(kind, x, d.pick(axes, axes, d.axes(3)), keep_dims=d.int(0, 2) > 0)

    x, axes = d.tensor(3, 3, d.pick(3, 3, 1)), d.pick([2], [2], [1], [0], [1, 2])
    other = d.pick(x, x, d.like(x))
    centred = x - reduced(ops.ReduceMean, other)
    powers = d.apply(ops.Exp(), x - reduced(ops.ReduceMax, other))
    forms = [
        lambda: centred / d.sqrt(reduced(ops.ReduceMean, d.power(centred, 2)) + 0.1),
        lambda: powers / reduced(ops.ReduceSum, powers),
        lambda: other / d.sqrt(d.maximum(reduced(ops.ReduceSum, d.power(x, d.pick(2, 2, 4))), 0.1)),
        lambda: other * d.power(d.sqrt(reduced(ops.ReduceMean, d.power(x, 2)) + 0.1), -1) * d.spread(x),
    ]
    return d.pick(*forms)()


def group_norm(d):
    x = d.reshape(d.tensor(2, 4, 4, 4), d.pick([2, 2, -1], [2, 4, -1], [2, 2, 2, -1], [4, 2, -1], [2, -1, 4]))
    y = d.apply(ops.MVN(axes=d.pick([2], [2], [1], [1, 2]), epsilon=0.1, normalize_variance=d.int(0, 3) > 0), x)
    y = d.reshape(y, d.pick([2, 4, 4, 4], [2, 4, 2, 8], [2, 4, 16], [4, 4, 4, 2]))
    scale, shift = (d.pick(d.along_axis(d.random(4), 1, y.rank), d.spread(y)) for _ in range(2))
    return y * scale + shift


def scaled_quantizer(d):
    def scaled(x):
        channels = d.to_rank(d.along_axis(d.positive(4), 1, x.rank), x.rank)
        return d.apply(d.pick(ops.Add, ops.Multiply, ops.Subtract)(), x, d.pick(channels, d.spread(x)))

    x = d.tensor(2, 4, 4, 4)
    heads = [
        lambda: x,
        lambda: d.convolution(x, d.weights(4, 4, 1, 1)),
        lambda: d.matmul(d.pick(x, d.tensor(2, 4)), d.weights(4, 4)),
        lambda: d.avg_pool(x, (1, 2), padding="same_upper"),
        lambda: d.reduce(ops.ReduceMean, x, [d.pick(2, 3)], keep_dims=d.coin()),
        lambda: d.apply(ops.MVN(axes=(2, 3), epsilon=0.1), x),
    ]
    x = d.pick(*heads)()
    x = d.pick(x, scaled(x), d.relu(scaled(x)), d.clamp(scaled(x), -1, 2))
    limits = d.pick((0, 5.0), (-4.0, 4.1))
    y = d.elementwise(ops.FakeQuantize(levels=d.pick(256, 256, 16, 2)), x, *limits, *limits)
    return d.pick(y, scaled(y), d.concat([y, d.like(y)], 1))


FAMILIES = [
    padded_window,
    convolution_in_blocks,
    late_strides,
    scaled_layer,
    normalization,
    group_norm,
    scaled_quantizer,
]
