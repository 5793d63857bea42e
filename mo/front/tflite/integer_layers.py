"""The integer LSTM and SVDF kernels, in floats. They saturate their gates and states, which the float layers do not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.tflite.kernels import Scales
from mo.front.tflite.tensors import Quantization
from mo.graph.graph import Port
from mo.graph.types import F32, DType

_INT16 = np.dtype(np.int16)
# Where each group of an LSTM's inputs starts.
_W, _R, _PEEPHOLES, _BIASES, _PROJECTION, _PROJECTION_BIAS, _OUTPUT, _CELL, _NORMS = 1, 5, 9, 12, 16, 17, 18, 19, 20
_ADMIT, _FORGET, _CANDIDATE, _SHOW = range(4)
_PEEPHOLE_OF = {_ADMIT: _PEEPHOLES, _FORGET: _PEEPHOLES + 1, _SHOW: _PEEPHOLES + 2}
# Layer norm gives its result 10 more bits.
_NORM_STEP = 2.0**-10


class _Grid(NamedTuple):
    """The values that an integer type can hold. A level is such an integer, as a float."""

    step: float
    zero: int
    dtype: DType

    @classmethod
    def of(cls, listed: Sequence[Quantization | None], at: int, what: str) -> _Grid:
        found = listed[at] if at < len(listed) else None
        if found is None or len(found.scales) != 1 or found.scales[0] <= 0:
            raise UnsupportedError(f"its {what} {at} needs one positive scale")
        return cls(float(found.scales[0]), int(found.zero_points[0]), found.zero_points.dtype)

    def levels(self, b: Builder, x: Port) -> Port:
        limits = np.iinfo(self.dtype)
        steps = b.apply(ops.Round(half_to_even=False), x * _exact(b, 1 / self.step))
        return b.clamp(steps + _exact(b, self.zero), limits.min, limits.max)

    def real(self, b: Builder, levels: Port) -> Port:
        return (levels - _exact(b, self.zero)) * _exact(b, self.step)

    def saturated(self, b: Builder, x: Port) -> Port:
        limits = np.iinfo(self.dtype)
        return b.clamp(x, (limits.min - self.zero) * self.step, (limits.max - self.zero) * self.step)


# What a gate's activation takes: -8 to 8.
_GATE = _Grid(2.0**-12, 0, _INT16)


def _exact(b: Builder, number: float) -> Port:
    return b.constant(number, F32, precise=True)


class _Operands:
    """An op's integer inputs as real numbers."""

    def __init__(self, b: Builder, inputs: Sequence[Port | None], scales: Scales) -> None:
        self.b, self.inputs, self.scales = b, inputs, scales

    def has(self, at: int) -> bool:
        return self.inputs[at] is not None

    def stored(self, at: int) -> Port:
        if (port := self.inputs[at]) is None:
            raise ModelError(f"its input {at} is missing")
        return port

    def grid(self, at: int) -> _Grid:
        return _Grid.of(self.scales.inputs, at, "input")

    def data(self) -> Port:
        return self._dequantized(0, self.grid(0).step, self.grid(0).zero)

    def weights(self, at: int) -> Port:
        return self._dequantized(at, self.grid(at).step, 0)

    def bias(self, at: int, step: float) -> Port:
        """The kernels add it to an integer product, whatever scale the file gives it."""
        return self.b.convert(self.stored(at), F32) * _exact(self.b, step)

    def _dequantized(self, at: int, step: float, zero: int) -> Port:
        port = self.stored(at)
        return self.b.apply(ops.Dequantize(), port, _exact(self.b, step), self.b.constant(zero, port.dtype))


def svdf(b: Builder, inputs: Sequence[Port | None], scales: Scales, rank: int) -> Port:
    """One step from a state of zeros. The kernel applies no activation."""
    operands = _Operands(b, inputs, scales)
    state = operands.grid(4)._replace(zero=0)
    features = state.levels(b, b.matmul(operands.data(), operands.weights(1), transpose_b=True))
    filtered = state.real(b, features) * b.gather(operands.weights(2), -1, 1)
    units = b.reduce(ops.ReduceSum, b.reshape(filtered, [0, -1, rank], special_zero=True), [2])
    if operands.has(3):
        units = units + operands.bias(3, state.step * operands.grid(2).step)
    result = _Grid.of(scales.outputs, 0, "output")
    return b.convert(result.levels(b, units), result.dtype)


class _Gate(NamedTuple):
    w: Port
    r: Port
    bias: Port
    peephole: Port | None
    norm: Port | None
    # Of the sums before the layer norm.
    grid: _Grid


class IntegerLstm:
    """The kernel with 16-bit gates. Its activation is always tanh, and its result is the integers of its state."""

    def __init__(
        self, b: Builder, inputs: Sequence[Port | None], scales: Scales, cell_clip: float, projection_clip: float
    ) -> None:
        if len(scales.intermediates) != 5:
            raise UnsupportedError(
                f"an integer LSTM with {len(scales.intermediates)} intermediate tensors is not supported, only with 5"
            )
        self.b, self.operands, self.cell_clip = b, _Operands(b, inputs, scales), cell_clip
        operands = self.operands
        self.state_grid, self.cell_grid = operands.grid(_OUTPUT), operands.grid(_CELL)._replace(zero=0)
        self.hidden_grid = _Grid.of(scales.intermediates, 4, "intermediate tensor")
        self.gates = {at: self._gate(at) for at in range(4) if at != _ADMIT or operands.has(_W)}
        self.projection = operands.weights(_PROJECTION) if operands.has(_PROJECTION) else None
        if self.projection:
            # The kernel then subtracts the zero point, which moves the limits.
            self.hidden_grid = self.hidden_grid._replace(zero=-self.hidden_grid.zero)
        self.projection_bias = None
        if self.projection and operands.has(_PROJECTION_BIAS):
            step = operands.grid(_PROJECTION).step * self.hidden_grid.step
            self.projection_bias = operands.bias(_PROJECTION_BIAS, step)
        # The kernel clips the integers, zero point and all.
        result = _Grid.of(scales.outputs, 0, "output")
        self.level_clip = np.floor(min(F32.type(projection_clip / result.step), np.iinfo(result.dtype).max))
        self.result_type = result.dtype

    def _gate(self, at: int) -> _Gate:
        operands, peephole = self.operands, None
        if at in _PEEPHOLE_OF and operands.has(_PEEPHOLE_OF[at]):
            peephole = operands.weights(_PEEPHOLE_OF[at])
        w, r = operands.weights(_W + at), operands.weights(_R + at)
        if not operands.has(_NORMS + _FORGET):
            bias = operands.bias(_BIASES + at, operands.grid(0).step * operands.grid(_W + at).step)
            return _Gate(w, r, bias, peephole, None, _GATE)
        bias = operands.bias(_BIASES + at, operands.grid(_NORMS + at).step * _NORM_STEP)
        step = _Grid.of(operands.scales.intermediates, at, "intermediate tensor").step
        return _Gate(w, r, bias, peephole, operands.weights(_NORMS + at), _Grid(step, 0, _INT16))

    def single_step(self) -> Port:
        x = self.operands.data()
        levels, cell = self._initial(x, 0)
        # OpenVINO fails on the product of a constant and quantized weights.
        output = None if self._starts_at_zero(_OUTPUT, self.state_grid) else self.state_grid.real(self.b, levels)
        levels, _ = self._step(self._fed(x), output, cell, together=True)
        return self.b.convert(levels, self.result_type)

    def sequence(self, *, time_major: bool) -> Port:
        b, x, time = self.b, self.operands.data(), 0 if time_major else 1
        if x.rank != 3:
            raise ModelError(f"its input is {x.type}, not a batch of sequences")
        fed = self._fed(x)

        def body(iteration: Port, states: Sequence[Port]) -> tuple[bool, Sequence[Port], Sequence[Port]]:
            now = {at: b.gather(port, iteration, time) for at, port in fed.items()}
            following = self._step(now, self.state_grid.real(b, states[0]), states[1], together=time_major)
            return True, following, following[:1]

        levels = b.loop(b.size_of(x, time), True, self._initial(x, 1 - time), body)[2]
        return b.convert(b.move_axis(levels, 0, time), self.result_type)

    def _starts_at_zero(self, at: int, grid: _Grid) -> bool:
        stored = self.operands.stored(at).constant
        return stored is not None and bool((stored.numpy() == grid.zero).all())

    def _initial(self, x: Port, batch_axis: int) -> list[Port]:
        """The levels of the output state, and the real cell state. The file fixes their batch, but zeros suit any."""
        b, states = self.b, []
        for at, grid in ((_OUTPUT, self.state_grid), (_CELL, self.cell_grid)):
            state = self.operands.stored(at)
            if state.rank != 2:
                raise ModelError(f"a state is {state.type}, not a matrix")
            if self._starts_at_zero(at, grid):
                states.append(b.fill([b.size_of(x, batch_axis), b.size_of(state, 1)], grid.zero, F32))
            else:
                states.append(b.convert(state, F32))
        return [states[0], self.cell_grid.real(b, states[1])]

    def _fed(self, x: Port) -> dict[int, Port]:
        """The input's share of each gate, which saturates before the state's is added."""
        shares = {}
        for at, gate in self.gates.items():
            product = self.b.matmul(x, gate.w, transpose_b=True)
            shares[at] = gate.grid.saturated(self.b, product if gate.norm else product + gate.bias)
        return shares

    def _step(self, fed: dict[int, Port], output: Port | None, cell: Port, *, together: bool) -> tuple[Port, Port]:
        """The next states. `together` tells whether the kernel takes the whole batch at once."""
        b = self.b

        def activated(at: int, seen: Port) -> Port:
            gate = self.gates[at]
            total = fed[at]
            if output:
                total = gate.grid.saturated(b, total + b.matmul(output, gate.r, transpose_b=True))
            if gate.peephole:
                total = gate.grid.saturated(b, total + self._peeped(seen, gate.peephole, together=together))
            if gate.norm:
                total = _GATE.saturated(b, b.apply(ops.MVN(axes=(1,), epsilon=1e-8), total) * gate.norm + gate.bias)
            return b.apply(ops.Tanh() if at == _CANDIDATE else ops.Sigmoid(), total)

        forget = activated(_FORGET, cell)
        admit = activated(_ADMIT, cell) if _ADMIT in self.gates else 1 - forget
        kept, added = (self.cell_grid.levels(b, x) for x in (forget * cell, admit * activated(_CANDIDATE, cell)))
        cell = self.cell_grid.saturated(b, self.cell_grid.real(b, kept + added))
        if self.cell_clip > 0:
            cell = b.clamp(cell, -self.cell_clip, self.cell_clip)
        levels = self.hidden_grid.levels(b, activated(_SHOW, cell) * b.apply(ops.Tanh(), cell))
        if self.projection:
            projected = b.matmul(self.hidden_grid.real(b, levels), self.projection, transpose_b=True)
            levels = self.state_grid.levels(b, b.add_bias(projected, self.projection_bias))
            if self.level_clip > 0:
                levels = b.clamp(levels, -self.level_clip, self.level_clip)
        return levels, cell

    def _peeped(self, cell: Port, weights: Port, *, together: bool) -> Port:
        """The kernel takes the output's width for the number of cells, so with a projection it leaves some out."""
        b, width = self.b, self.operands.stored(_OUTPUT).type.fixed(1)
        count = weights.type.fixed(0)
        if width > count:
            raise UnsupportedError("peepholes with a projection that is wider than the cell state are not supported")
        if width == count:
            return cell * weights
        samples = b.size_of(cell, 0) if together else b.constant(1)
        used = b.tile(b.slice(weights, [0], [0], [width]), [samples])
        return cell * b.reshape(b.pad(used, [0], [samples * (count - width)]), [-1, count])
