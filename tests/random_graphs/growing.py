"""Grows a graph step by step, and keeps only the steps whose results any right runtime must agree on."""

import numpy as np

from mo import ops
from mo.errors import MoError
from mo.graph.dims import unknown
from mo.graph.graph import Port
from mo.graph.interpreter import evaluate_op
from mo.graph.samples import relative_error
from mo.graph.types import TensorType
from tests.ops.drawing import F32, Draw

NHWC, NCHW = (0, 2, 3, 1), (0, 3, 1, 2)
# (function, the kinds of element that it takes, whether a body may use it), once for each unit of weight.
STEPS = []

# Each value is also computed twice with rounding errors about a hundred times too large, in opposite directions.
_NOISE, _LARGEST_DRIFT = 1e-5, 1e-3
_EXACT = (
    ops.Reshaping, ops.Transpose, ops.Concat, ops.Split, ops.Slice, ops.Pad, ops.Tile, ops.Broadcast, ops.Gather,
    ops.Select, ops.Relu, ops.Abs, ops.Negative, ops.Maximum, ops.Minimum, ops.Clamp, ops.ReduceMax, ops.ReduceMin,
    ops.MaxPool, ops.Floor, ops.Ceiling, ops.Round, ops.Sign, ops.TopK,
)  # fmt: skip
# Their errors are in proportion to each result. Those of other ops are in proportion to the largest.
_RELATIVE = (ops.Multiply, ops.Divide, ops.Sqrt, ops.Exp, ops.Convert, ops.Dequantize, ops.SoftPlus, ops.Parameter)
_MISFITS = (MoError, ValueError, IndexError, ZeroDivisionError)


def step(weight, kinds="f", *, smooth=False):
    """A step takes the generator and a value, and gives new values or None. A `smooth` one may be used in a body."""

    def register(function):
        STEPS.extend([(function, kinds, smooth)] * weight)
        return function

    return register


class RandomGraph(Draw):
    """`runs[port]` has, for each trial size, the value and its two noisy twins."""

    def __init__(self, seed, dynamic):
        super().__init__(seed, dynamic=False)
        self.stored, self.runs, self.offered = [], {}, None
        self.noise = np.random.default_rng(seed)
        self.grow(dynamic)

    def grow(self, dynamic):
        # Equal sizes hide nothing from a pass that tells axes apart by their sizes, and everything from its tests.
        side = self.int(3, 5)
        self.sizes = self.pick((4, 7), (side, 6), (2, 5), (6, 1)) if dynamic else (4,)
        dims = [self.pick(side, side, 1, self.int(2, 6), 8) for _ in range(self.pick(1, 2, 2, 3, 3, 4, 4, 4, 4, 4, 5))]
        for axis in self.axes(len(dims))[:3] if dynamic else ():
            dims[axis] = unknown()
        self.pool = [self.fresh(dims) for _ in range(self.pick(1, 1, 2))]
        for number in range(self.int(3, 14)):
            self.scope = f"n{number}"
            x = self.pool[-1] if self.int(0, 3) else self.pick(*self.pool)
            self.take_step(x)
        ends = [port for port in self.pool[:-1] if port.node.inputs and (not port.uses or not self.int(0, 9))]
        for at, port in enumerate([self.pool[-1], *ends[:3]]):
            self.output(port, f"y{at}")

    def take_step(self, x):
        self.attempt(self.pick(*(function for function, kinds, _ in STEPS if x.dtype.kind in kinds)), x)

    def fresh(self, dims, dtype=F32, low=-2.5, high=2.5):
        """A new input. Each dynamic axis must be one that an input has already, or a new one."""
        shapes = [[dim if isinstance(dim, int) else size for dim in dims] for size in self.sizes]
        return self.fed(dims, [self.values(shape, dtype, low, high) for shape in shapes])

    def fed(self, dims, arrays):
        port = self.input(TensorType(arrays[0].dtype, dims), f"x{len(self.graph.parameters)}")
        self.runs[port] = [self._with_noise(port.op, [array] * 3) for array in arrays]
        return port

    def like(self, x, dtype=F32, low=-2.5, high=2.5):
        """A new input with the shape of x."""
        dims = [dim if isinstance(dim, int) or dim.unknown else unknown() for dim in x.shape]
        return self.fed(dims, [self.values(run[0].shape, dtype, low, high) for run in self.evaluated(x)])

    def given(self, values, fixed=()):
        return self.fed(values.shape, [values] * len(self.sizes))

    def shape(self, lowest_rank=1, highest_rank=4):
        """While a value is `offered` to the generator of one op, that op is built to fit it where it can be."""
        if self.offered is not None and lowest_rank <= self.offered.rank <= highest_rank:
            return list(self.runs[self.offered][0][0].shape)
        return super().shape(lowest_rank, highest_rank)

    def data(self, shape, dtype=F32, low=-4, high=4, fixed=()):
        x = self.offered
        if x is None or tuple(shape) != self.runs[x][0][0].shape or x.dtype != dtype or (fixed and len(self.sizes) > 1):
            return super().data(shape, dtype, low, high)
        self.offered = None
        if all(low <= run[0].min() and run[0].max() <= high for run in self.runs[x]):
            return x
        return self.clamp(x, low, high)

    def evaluated(self, wanted):
        if wanted.constant is not None:
            return [[wanted.constant.numpy()] * 3] * len(self.sizes)
        if wanted not in self.runs:
            node = wanted.node
            operands, dtypes = list(map(self.evaluated, node.inputs)), [port.dtype for port in node.outputs]
            # Not every evaluation checks the sizes that were dynamic.
            for size in range(len(self.sizes)) if len(self.sizes) > 1 and not node.op.bodies else ():
                node.op.infer(*(TensorType(runs[size][0].dtype, runs[size][0].shape) for runs in operands))
            if isinstance(node.op, ops.Quantize):
                operands[0] = [_off_level(run, scale[0]) for run, scale in zip(*operands[:2], strict=True)]
            results = [
                [evaluate_op(node.op, [runs[size][twin] for runs in operands], dtypes) for twin in range(3)]
                for size in range(len(self.sizes))
            ]
            # A runtime may check the shapes of a branch that is not taken.
            for size in range(len(self.sizes)) if isinstance(node.op, ops.If) else ():
                flag, *captured = (runs[size][0] for runs in operands)
                evaluate_op(node.op, [~flag, *captured], dtypes)
            for port in node.outputs:
                self.runs[port] = [self._with_noise(node.op, [twin[port.index] for twin in run]) for run in results]
                if port.type.is_integer and any(np.abs(run[0]).max(initial=0) >= 2**31 for run in self.runs[port]):
                    raise ValueError("IR computes integers in 32 bits")
        return self.runs[wanted]

    def _with_noise(self, op, twins):
        plain, first, second = twins
        if not plain.shape == first.shape == second.shape:
            raise ValueError("a size hangs on a tie")
        if plain.dtype.kind != "f" or isinstance(op, _EXACT):
            return twins
        size = np.where(np.isfinite(plain), np.abs(plain), 0)
        if ((size > 0) & (size < np.finfo(F32).tiny)).any():
            raise ValueError("a runtime may flush denormal numbers to zero")
        if not isinstance(op, _RELATIVE):
            size = size + 0.1 * size.max(initial=0) + 0.01
        error = _NOISE * size * self.noise.choice([-1, 1], plain.shape)
        return [plain, np.asarray(first + error, plain.dtype), np.asarray(second - error, plain.dtype)]

    def attempt(self, function, *operands):
        try:
            results = function(self, *operands) or ()
            for y in [results] if isinstance(results, Port) else results:
                if y.constant is None and y.rank < 6 and all(map(_can_be_compared, self.evaluated(y))):
                    self.pool.append(y)
        except _MISFITS:
            pass
        self.offered = None

    def smoothly(self, x):
        """x after a few steps that need no values, as a body is built."""
        for _ in range(self.int(1, 3)):
            y = self.pick(*(function for function, _, smooth in STEPS if smooth))(self, x)
            x = y if y is not None and y.type.dims == x.type.dims else x
        return x

    def weights(self, *shape):
        """Floats, often the very constant that another layer has, or else quantized ones."""
        fitting = [port for port in self.stored if port.shape == shape and port.node.graph is self.graph]
        if fitting and self.coin():
            return self.pick(*fitting)
        self.stored.append(self.constant(self.values(shape, low=-1, high=1)) if self.int(0, 3) else self._bytes(shape))
        return self.stored[-1]

    def _bytes(self, shape):
        axis, dtype = self.pick(0, len(shape) - 1), self.pick(np.int8, np.uint8)
        along = self.pick([], [size if at == axis else 1 for at, size in enumerate(shape)])
        scale = self.values(along, F32, 0.004, 0.008)
        if not self.int(0, 2):
            limits = [np.asarray(scale * side, F32) for side in (-127, 127)]
            return self.apply(ops.FakeQuantize(levels=255), self._levels(shape, scale), *limits, *limits)
        zero = self.values(self.pick([], along), dtype, *((0, self.pick(0, 9)) if dtype is np.int8 else (110, 140)))
        return self.apply(ops.Dequantize(), self.values(shape, dtype, -127, np.iinfo(dtype).max), scale, zero)

    def _levels(self, shape, scale):
        """Values that are far from the ties between two levels."""
        return np.asarray((self.values(shape, np.int32, -140, 140) + self.values(shape, F32, -0.4, 0.4)) * scale, F32)

    def spread(self, x, low=-2, high=2):
        """A constant that broadcasts against x: a scalar, along one axis, along several, or widening it."""
        sizes = [size if isinstance(size, int) else 1 for size in x.shape]
        axis = self.int(0, max(0, x.rank - 1))
        along = sizes[axis : axis + 1] + [1] * (x.rank - axis - 1)
        widening = [2 if dim == 1 else size for size, dim in zip(sizes, x.shape, strict=True)]
        odd = self.pick(widening, [1, *sizes], [1] * (x.rank + 1), [1] * x.rank)
        shape = self.pick([], [], along, along, sizes[-1:], self.broadcastable(sizes), odd)
        return self.constant(self.values(shape, x.dtype, low, high))

    def axis(self, x):
        return self.int(0, x.rank - 1)

    def other(self, x):
        """Another value of the same element type, or x."""
        return self.pick(x, *(port for port in self.pool if port.dtype == x.dtype))

    def around(self, x, layer):
        """A window op, as a channels-last format builds it, or plainly."""
        if x.rank == 3 and self.coin():
            return self.squeeze(self.around(self.unsqueeze(x, [1]), layer), [1])
        if x.rank < 3:
            return None
        return self.move_axis(layer(self.move_axis(x, -1, 1)), 1, -1) if self.coin() else layer(x)


def _off_level(run, scale):
    """A runtime may count the levels from the lowest, and float32 holds a count near 256 only to 3e-5."""
    plain, first, second = run
    return [plain, first + 1e-4 * scale, second - 1e-4 * scale]


def _can_be_compared(run):
    plain, *twins = run
    if not 0 < plain.size < 5000:
        return False
    if plain.dtype.kind != "f":
        return all(np.array_equal(twin, plain) for twin in twins)
    return 0.02 < np.abs(plain).max() < 200 and all(relative_error(twin, plain) < _LARGEST_DRIFT for twin in twins)
