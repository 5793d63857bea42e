"""Loops that spell out a recurrent cell, or fill a buffer."""

import numpy as np
import pytest

from mo import ops
from mo.testing import check_rewrite, check_unchanged, op_types

STEPS, BATCH, SIZE = 5, 2, 4


def gates(b, x, hidden, count, size=SIZE):
    total = b.matmul(b.concat([x, hidden], 1), b.random(3 + SIZE, count * size)) + b.random(count * size)
    return b.split(total, 1, count)


def sigmoid(b, x):
    return b.apply(ops.Sigmoid(), x)


def tanh(b, x):
    return b.apply(ops.Tanh(), x)


def rnn(b, x, hidden, cell):
    return b.relu(b.matmul(x, b.random(3, SIZE)) + b.matmul(hidden, b.random(SIZE, SIZE), transpose_b=True)), cell


def lstm(b, x, hidden, cell, peephole=False):
    i, c, f, o = gates(b, x, hidden, 4)
    cell = sigmoid(b, f + 1) * cell + tanh(b, c) * sigmoid(b, i + cell * b.random(SIZE) if peephole else i)
    return tanh(b, cell) * sigmoid(b, o), cell


def gru(b, x, hidden, cell, swapped=False):
    reset, update = (sigmoid(b, gate) for gate in gates(b, x, hidden, 2))
    candidate = tanh(b, gates(b, x, reset * hidden, 1)[0])
    kept, added = (candidate, hidden) if swapped else (hidden, candidate)
    return update * kept + (1 - update) * added, cell


def gru_reset_after(b, x, hidden, cell):
    fed = b.split(b.matmul(x, b.random(3, 3 * SIZE)) + b.random(1, 3 * SIZE), 1, 3)
    back = b.split(b.matmul(hidden, b.random(SIZE, 3 * SIZE)) + b.random(3 * SIZE), 1, 3)
    update, reset = sigmoid(b, fed[0] + back[0]), sigmoid(b, fed[1] + back[1])
    return (1 - update) * tanh(b, fed[2] + reset * back[2]) + hidden * update, cell


def sliced_lstm(b, x, hidden, cell, rows=(0, ops.END)):
    """The activation comes before the gates are parted."""
    total = gates(b, x, hidden, 1, 4 * SIZE)[0]
    opened = sigmoid(b, total)
    i, f, o = (b.slice(opened, [0, 1], [rows[0], at * SIZE], [rows[1], (at + 1) * SIZE]) for at in range(3))
    cell = cell * f + i * b.relu(b.slice(total, [1], [3 * SIZE], [ops.END]))
    return o * tanh(b, cell), cell


def masked(step, mask):
    """With Keras's dropout masks."""

    def masked_step(b, x, hidden, cell):
        return step(b, x * b.fill([BATCH, 3], mask), hidden * b.fill([BATCH, SIZE], mask), cell)

    return masked_step


def masked_by_a_computed_fill(b, x, hidden, cell):
    return rnn(b, x, hidden * b.fill(b.shape_of(hidden), 1.0), cell)


def mixed_gates(b, x, hidden, cell):
    i, c, f, o = gates(b, x, hidden, 4)
    cell = sigmoid(b, f) * cell + sigmoid(b, i) * tanh(b, c)
    return tanh(b, cell) * b.relu(o), cell


def leaky_gru(b, x, hidden, cell):
    reset, update = (sigmoid(b, gate) for gate in gates(b, x, hidden, 2))
    return update * hidden + (2 - update) * tanh(b, gates(b, x, reset * hidden, 1)[0]), cell


def summed(b, x, hidden, *more):
    return tanh(b, sum(more, b.matmul(x, b.random(3, SIZE)) + b.matmul(hidden, b.random(SIZE, SIZE))))


def stepping(b, step, *, count=STEPS, backwards=False, stacks_cell=False, goes_on=True, states=BATCH):
    x = b.parameter("x", (STEPS, BATCH, 3))

    def body(iteration, states):
        states = step(b, b.gather(x, STEPS - 1 - iteration if backwards else iteration), *states)
        return goes_on, states, [states[stacks_cell]]

    hidden, _, stacked = b.loop(count, True, [b.parameter(name, (states, SIZE)) for name in ("h", "c")], body)
    b.output(hidden, "last")
    b.output(stacked, "all")
    return b.graph


@pytest.mark.parametrize(
    "step", [rnn, lstm, gru, gru_reset_after, sliced_lstm, masked(rnn, 1.0), masked_by_a_computed_fill]
)
@pytest.mark.parametrize("count", [STEPS, 3])
def test_a_cell_becomes_a_layer(b, step, count):
    kinds = op_types(check_rewrite(stepping(b, step, count=count), "LoopToRecurrent"))
    assert "Recurrent" in kinds
    assert "Loop" not in kinds


OTHER_LOOPS = {
    "peephole": (lambda *arguments: lstm(*arguments, peephole=True), {}),
    "update gate reversed": (lambda *arguments: gru(*arguments, swapped=True), {}),
    "decay": (lambda b, *states: [x * 0.9 for x in lstm(b, *states)], {}),
    "other order of steps": (lstm, {"backwards": True}),
    "every cell state is read": (lstm, {"stacks_cell": True}),
    "a mask that scales": (masked(rnn, 0.5), {}),
    "gates with different activations": (mixed_gates, {}),
    "shares that do not add up to one": (leaky_gru, {}),
    "gates of the first sample alone": (lambda *arguments: sliced_lstm(*arguments, rows=(0, 1)), {}),
    "a bias for each sample": (lambda b, x, h, c: (summed(b, x, h, b.random(BATCH, SIZE)), c), {}),
    "the state is read twice": (lambda b, x, h, c: (summed(b, x, h, b.matmul(h, b.random(SIZE, SIZE))), c), {}),
    "a second state feeds the gate": (lambda b, x, h, c: (summed(b, x, h, b.matmul(c, b.random(SIZE, SIZE))), c), {}),
    "no recurrence": (lambda b, x, h, c: (tanh(b, b.matmul(x, b.random(3, SIZE))), c), {}),
    "no steps": (lstm, {"count": 0}),
    "a condition": (lstm, {"goes_on": False}),
    "one initial state for all samples": (rnn, {"states": 1}),
}


@pytest.mark.parametrize("name", OTHER_LOOPS)
def test_anything_else_stays_a_loop(b, name):
    step, options = OTHER_LOOPS[name]
    check_unchanged(stepping(b, step, **options), "LoopToRecurrent")


def test_a_single_step_and_the_last_of_the_stacked_cell_states(b):
    x = b.parameter("x", (STEPS, BATCH, 3))

    def body(iteration, states):
        states = lstm(b, b.gather(x, b.convert(iteration, np.int32)), *states)
        return True, states, states

    *_, cell, _, cells = b.loop(1, True, [b.parameter(name, (BATCH, SIZE)) for name in ("h", "c")], body)
    b.output(cell, "carried")
    b.output(b.gather(cells, -1), "stacked")
    assert "Loop" not in op_types(check_rewrite(b.graph, "LoopToRecurrent"))


def test_weights_that_the_body_computes_move_in_front_of_the_layer(b):
    w = b.parameter("w", (3, SIZE))

    def step(b, x, hidden, cell):
        return tanh(b, b.matmul(x, b.relu(w) * 2) + b.matmul(hidden, b.random(SIZE, SIZE))), cell

    assert "Loop" not in op_types(check_rewrite(stepping(b, step), "LoopToRecurrent"))


def test_a_reset_gate_that_scales_no_state_keeps_the_loop(b):
    def step(b, x, hidden, cell):
        reset, update = (sigmoid(b, gate) for gate in gates(b, x, hidden, 2))
        return update * hidden + (1 - update) * tanh(b, gates(b, x, reset * cell, 1)[0]), cell

    check_unchanged(stepping(b, step), "LoopToRecurrent")


def filling(b, *, rows=STEPS, place=lambda iteration: iteration, reads_buffer=False):
    def body(iteration, states):
        (buffer, total), at = states, place(iteration)
        total = tanh(b, total) + (b.gather(buffer, 0) if reads_buffer else 1)
        parts = b.slice(buffer, [0], [0], [at]), b.unsqueeze(total, [0]), b.slice(buffer, [0], [at + 1], [ops.END])
        return True, [b.concat(parts, 0), total], []

    for at, port in enumerate(b.loop(STEPS, True, [b.random(rows, 3), b.parameter("x", [3])], body)):
        b.output(port, f"y{at}")
    return b.graph


@pytest.mark.parametrize("options", [{}, {"rows": 1, "place": lambda _: 0}])
def test_a_buffer_becomes_a_stacked_output(b, options):
    graph = check_rewrite(filling(b, **options), "BufferToStackedOutput", inputs=[np.float32([1, -2, 3])])
    assert "Concat" not in {node.op.kind for node in graph.walk()}


@pytest.mark.parametrize("options", [{"rows": STEPS + 1}, {"place": lambda i: STEPS - 1 - i}, {"reads_buffer": True}])
def test_a_buffer_that_is_read_or_not_filled_in_order_stays(b, options):
    check_unchanged(filling(b, **options), "BufferToStackedOutput")
