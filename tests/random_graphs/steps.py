"""Steps of one op or two: layers, arithmetic, movement, integers, quantization and control flow."""

import numpy as np

from mo import ops
from tests.ops import computing_ops, moving_ops, sampling_ops  # noqa: F401
from tests.ops.drawing import F32, GENERATORS, I32, I64
from tests.random_graphs.growing import NCHW, NHWC, step

ANY = "fiub"


@step(14, ANY)
def any_core_op(d, x):
    d.offered = x
    return GENERATORS[d.pick(*GENERATORS)](d)


@step(4, ANY)
def transpose(d, x):
    return d.transpose(x, d.pick(NHWC, NCHW) if x.rank == 4 and d.coin() else d.rng.permutation(x.rank).tolist())


@step(8, smooth=True)
def with_constant(d, x):
    kind = d.pick(ops.Add, ops.Add, ops.Multiply, ops.Multiply, ops.Subtract, ops.Divide, ops.Maximum, ops.Minimum)
    c = d.spread(x, 0.5 if kind is ops.Divide else -2)
    return d.apply(kind(), *((x, c) if kind is ops.Divide or d.int(0, 2) else (c, x)))


@step(4, "fi", smooth=True)
def with_other(d, x):
    if x.dtype.itemsize < 4:
        return None
    return d.apply(d.pick(ops.Add, ops.Multiply, ops.Subtract, ops.Maximum)(), x, d.other(x))


@step(7, smooth=True)
def convolution(d, x):
    def layer(x):
        channels, count = x.type.fixed(1), x.rank - 2
        groups, transposed = d.pick(1, 1, 1, channels), not d.int(0, 4)
        kernel, window = d.window(count, same=not transposed)
        if d.coin():
            kernel = [d.pick(1, 1, 2, 3)] * count
            window = {"strides": [d.pick(1, 1, 2)] * count, "padding": "explicit" if transposed else window["padding"]}
        filters = d.pick(1, 2) if groups > 1 else d.pick(channels, channels, 1, 3, 4)
        if transposed:
            y = d.convolution_transpose(x, d.weights(channels, filters, *kernel), groups=groups, **window)
        else:
            y = d.convolution(x, d.weights(groups * filters, channels // groups, *kernel), groups=groups, **window)
        return d.add_bias(y, d.pick(None, d.random(groups * filters)))

    return d.around(x, layer)


@step(2, smooth=True)
def pool(d, x):
    def layer(x):
        kernel, window = d.window(x.rank - 2)
        window |= {"dilations": [1] * len(kernel), "ceil": not d.int(0, 3)}
        return d.max_pool(x, kernel, **window) if d.coin() else d.avg_pool(x, kernel, count_padding=d.coin(), **window)

    return d.around(x, layer)


@step(2)
def resize(d, x):
    def layer(x):
        axes, mode = range(2, x.rank), d.pick("nearest", "linear", "linear", "cubic")
        coordinates = d.pick("half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners")
        if mode == "nearest":
            coordinates = "asymmetric"
        scales = np.float32([d.pick(2, 2, 0.5, 1, 1.25, 1.5) for _ in axes])
        target = d.pick(scales, d.shape_of(x, axes) * 2, d.ints(2, 8, len(axes)) if mode != "nearest" else scales)
        return d.apply(
            ops.Interpolate(axes=list(axes), mode=mode, coordinates=coordinates, rounding="floor"), x, target
        )

    return d.around(x, layer)


@step(5, smooth=True)
def product(d, x):
    if x.rank > 2 and not d.int(0, 2) and isinstance(size := x.type.with_shape(x.shape[1:]).size, int):
        x = d.reshape(x, [-1, size])
    flag, depth = d.coin(), x.shape[-1]
    if not isinstance(depth, int) or not d.int(0, 5):
        return d.matmul(x, d.other(x), transpose_b=flag)
    width = d.pick(depth, 3, 1) if depth < 9 else 3
    forms = [
        lambda: d.matmul(x, d.weights(depth, width)),
        lambda: d.matmul(x, d.weights(depth, width)) + d.random(width),
        lambda: d.matmul(x, d.weights(width, depth), transpose_b=True),
        lambda: d.matmul(x, d.weights(width, depth), transpose_b=True) + d.random(width),
        lambda: d.matmul(x, d.weights(*d.pick([depth], [1, depth, width]))),
        lambda: d.matmul(d.weights(*d.pick([depth], [width, depth])), x, transpose_b=True),
        lambda: d.matmul(x, d.weights(x.type.fixed(-2), width), transpose_a=True),
    ]
    return d.pick(*forms)()


@step(4, smooth=True)
def activation(d, x):
    plain = ops.Sigmoid(), ops.Tanh(), ops.Abs(), ops.Negative(), ops.SoftPlus(), ops.Gelu(), ops.Elu(alpha=1.0)
    forms = [
        lambda: d.relu(x),
        lambda: d.relu(x),
        lambda: d.apply(d.pick(*plain), x),
        lambda: d.apply(d.pick(*plain), x),
        lambda: d.minimum(d.maximum(x, d.spread(x, -1, 0)), d.spread(x, 0.5, 1)),
        lambda: d.apply(ops.PRelu(), x, d.spread(x)),
        lambda: d.apply(d.pick(ops.Softmax, ops.LogSoftmax)(axis=d.axis(x)), x),
    ]
    return d.pick(*forms)()


@step(1, smooth=True)
def batch_norm(d, x):
    axis = d.axis(x)
    return d.apply(ops.BatchNorm(epsilon=0.01, axis=axis), x, *(d.positive(x.type.fixed(axis)) for _ in range(4)))


@step(3, "fi")
def reduction(d, x):
    kind = d.pick(ops.ReduceMean, ops.ReduceSum, ops.ReduceMax, ops.ReduceMin)
    return d.reduce(kind, x, d.axes(x.rank)[:2], keep_dims=d.coin()) if x.dtype.itemsize >= 4 else None


@step(3, ANY)
def join_or_split(d, x):
    axis = d.axis(x)
    if d.coin():
        return d.concat([x, *(d.pick(x, d.other(x)) for _ in range(d.int(1, 2)))], axis)
    parts = d.split(x, axis, [1, -1] if isinstance(x.shape[axis], int) and x.shape[axis] > 1 else 2)
    return d.pick(parts, parts[:1], parts[1:], [d.concat(parts[::-1], d.pick(axis, d.axis(x)))])


@step(5, ANY)
def move(d, x):
    axis = d.axis(x)
    size = x.shape[axis] if isinstance(x.shape[axis], int) else d.int(1, 2)
    pads = [[d.int(0, 1) * (0 < at < 4 or not d.int(0, 5)) for at in range(x.rank)] for _ in range(2)]
    forms = [
        lambda: d.pad(x, *pads, d.pick(0, 0, 0, 1)),
        lambda: d.pad(x, *([0, 0, *side[2:]][: x.rank] for side in pads)),
        lambda: d.pad(x, *pads, 0, "edge"),
        lambda: d.slice(x, [axis], [d.pick(0, 1, -2)], [d.pick(ops.END, ops.END, -1, 3)], [d.int(1, 2)]),
        lambda: d.reverse(x, [axis]),
        lambda: d.gather(x, d.pick(d.rng.permutation(size), np.arange(size), 0, -1, [0], [0, 0]), axis),
        lambda: d.tile(x, d.ints(1, 2, x.rank)),
        lambda: d.broadcast(x, d.pick([2] + [1] * x.rank, d.shape_of(d.pick(*d.pool)))),
    ]
    return d.pick(*forms)()


@step(4, ANY)
def reshape(d, x):
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    forms = [
        lambda: d.unsqueeze(x, [d.int(0, x.rank)]),
        lambda: d.unsqueeze(x, [d.int(0, x.rank)]),
        lambda: d.squeeze(x, ones[-1:]),
        lambda: d.reshape(x, [0, -1], special_zero=True),
        lambda: d.reshape(x, [-1, *(x.type.fixed(axis) for axis in range(1, x.rank))]),
        lambda: d.reshape(x, [-1, *x.type.with_shape(d.evaluated(x)[0][0].shape).shape[1:]]),
        lambda: d.reshape(x, d.shape_of(x, d.rng.permutation(x.rank).tolist())),
        lambda: d.reshape(x, [d.size_of(x, 0), -1, d.size_of(x, x.rank - 1)]),
        lambda: d.reshape(x, d.shape_of(d.pick(*d.pool))),
    ]
    return d.pick(*forms)()


@step(4)
def quantize(d, x):
    scale = d.pick(d.constant(np.float32(d.rng.uniform(0.02, 0.2))), d.spread(x, 0.02, 0.2))
    zero = d.constant(np.full(scale.shape, d.int(0, 40), d.pick(np.int8, np.uint8)))
    if d.int(0, 3):
        y = d.apply(ops.Dequantize(), d.apply(ops.Quantize(), x, scale, zero), scale, zero)
    else:
        limits = [scale * side for side in d.pick((-20, 235), (0, 255), (-20.3, 234.7))]
        y = d.apply(ops.FakeQuantize(levels=256), x, *limits, *limits)
    return y if d.int(0, 5) else d.select(d.elementwise(d.pick(ops.Greater, ops.Equal)(), y, 0), y + 1, -y)


@step(3, ANY)
def cast(d, x):
    if x.type.is_float:
        forms = [
            lambda: d.convert(x * 3, d.pick(I32, I64)),
            lambda: d.apply(d.pick(ops.Less, ops.Greater, ops.GreaterEqual)(), x, d.pick(d.spread(x), d.other(x))),
            lambda: d.like(x, d.pick(I32, I64), *d.pick((-9, 9), (0, 2**31 - 1), (-(2**29), 2**29))),
            lambda: d.like(x, d.pick(np.uint8, np.int8), -100, 100),
            lambda: d.apply(d.pick(ops.Floor, ops.Ceiling, ops.Round, ops.Sign)(), x),
            lambda: d.apply(ops.ArgMax(axis=d.axis(x), largest=d.coin()), x),
        ]
        return d.pick(*forms)()
    return d.convert(x, d.pick(F32, F32, I32, I64))


@step(10, "b")
def choose(d, x):
    y = d.pick(*(port for port in d.pool if port.type.is_float))
    forms = [
        lambda: d.select(x, y, d.pick(0, d.spread(y), d.other(y))),
        lambda: d.select(x, d.like(x, I32, 2**29, 2**30), 2**29 + 1),
        lambda: d.convert(x, F32) * y,
        lambda: d.apply(ops.LogicalNot(), x),
        lambda: d.apply(d.pick(ops.LogicalAnd, ops.LogicalOr, ops.LogicalXor)(), x, d.other(x)),
        lambda: d.reduce(d.pick(ops.ReduceAll, ops.ReduceAny), x, [d.axis(x)], keep_dims=d.coin()),
    ]
    return d.pick(*forms)()


@step(25, "iu")
def integers(d, x):
    if x.dtype.itemsize < 4:
        zero = d.constant(d.int(0, 9), x.dtype)
        return d.pick(d.apply(ops.Dequantize(), x, np.float32(0.02), zero), (d.convert(x, F32) - 12.5) / 50)
    division = d.pick(ops.Divide, ops.FloorDivide, ops.Mod, ops.FloorMod)()
    forms = [
        lambda: d.elementwise(division, x, d.pick(1, 2, 3, -7, 60, 97, 86400, 2**24 + 1, -(2**30) - 1)),
        lambda: d.apply(division, x, d.like(x, x.dtype, *d.pick((1, 9), (-99, -1), (1, 2**30)))),
        lambda: d.apply(d.pick(ops.Add, ops.Subtract, ops.Multiply, ops.Minimum)(), x, d.spread(x, -3, 3)),
        lambda: d.apply(d.pick(ops.Abs, ops.Negative, ops.Sign)(), x),
        lambda: d.apply(d.pick(ops.Equal, ops.Less)(), x, x + d.like(x, x.dtype, -1, 0)),
        lambda: d.gather(d.random(7, 3), d.elementwise(ops.FloorMod(), x, 7)),
        lambda: d.power(d.elementwise(ops.Mod(), x, 1201), d.pick(2, 3)),
        lambda: d.matmul(d.elementwise(ops.Mod(), x, 9973), d.values([x.type.fixed(-1), 2], x.dtype, -9999, 9999)),
        lambda: d.reduce(ops.ReduceSum, d.elementwise(ops.Divide(), x, 16), [d.axis(x)]),
        lambda: d.apply(ops.OneHot(axis=d.int(0, x.rank)), x, 4, 1.0, 0.0),
    ]
    return d.pick(*forms)()


@step(2)
def branch(d, x):
    flag = d.fed([], [np.array(d.coin()) for _ in d.sizes])
    by_value = d.elementwise(ops.Greater(), d.reduce(ops.ReduceMean, x), 0.1)
    by_size = d.elementwise(ops.Greater(), d.size_of(x, d.axis(x)), 4)
    return d.if_(d.pick(flag, by_value, by_size), lambda: [d.smoothly(x)], lambda: [d.pick(x, d.smoothly(x))])


@step(2)
def loop(d, x):
    scans, stops = d.coin(), d.coin()

    def body(iteration, state):
        value = d.apply(ops.Tanh(), d.smoothly(state[0])) + d.pick(x, d.convert(iteration, F32), 0.5)
        return d.elementwise(ops.Less(), iteration, 2) if stops else True, [value], [value * 2] if scans else []

    trips = d.pick(d.constant(d.int(1, 3)), d.size_of(x, 0), d.given(np.array(2)))
    return d.loop(trips, True, [x], body)
