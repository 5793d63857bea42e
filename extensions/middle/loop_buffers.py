"""Finds the buffers that a loop fills row by row. TFLite, which has no lists, spells them with slices."""

from __future__ import annotations

import numpy as np

from mo.plugin import Array, Builder, MiddleReplacementPattern, Node, Port, ops

_MAX_ROWS, _MAX_DEPTH = 4096, 12


def _value(port: Port, iteration: Port, number: int, depth: int = _MAX_DEPTH) -> Array | None:
    """What `port` holds in one iteration, if it depends on nothing else."""
    if port is iteration:
        return np.array(number, port.dtype)
    if port.constant is not None:
        return port.type.known
    if not depth or len(port.node.outputs) > 1 or port.op.bodies or not port.op.is_evaluable:
        return None
    operands = [found for x in port.node.inputs if (found := _value(x, iteration, number, depth - 1)) is not None]
    return np.asarray(port.op.evaluate(*operands), port.dtype) if len(operands) == len(port.node.inputs) else None


def _takes(part: Port, shape: tuple[int, ...], rows: range, iteration: Port, number: int) -> bool:
    """Whether a Slice of the buffer takes just these rows, whole."""
    bounds = [found for x in part.node.inputs[1:] if (found := _value(x, iteration, number)) is not None]
    if len(bounds) < 3 or not isinstance(part.op, ops.Slice):
        return False
    cuts = dict(zip(part.op.axes, map(slice, *bounds), strict=True))
    taken = [range(size)[cuts.get(axis, slice(None))] for axis, size in enumerate(shape)]
    return taken == [rows, *map(range, shape[1:])]


def _written_row(buffer: Port, following: Port, iteration: Port, shape: tuple[int, ...], count: int) -> Port | None:
    """The row, if each iteration replaces that of its number, or the only one, and nothing else reads the buffer."""
    if following.op != ops.Concat(axis=0) or len(following.node.inputs) != 3 or len(following.uses) > 1:
        return None
    before, row, after = following.node.inputs
    if set(buffer.uses) != {(before.node, 0), (after.node, 0)} or len(before.uses) + len(after.uses) > 2:
        return None
    fits = row.shape == (1, *shape[1:]) and all(
        _takes(before, shape, range(number % shape[0]), iteration, number)
        and _takes(after, shape, range(number % shape[0] + 1, shape[0]), iteration, number)
        for number in range(count)
    )
    return row if fits else None


class BufferToStackedOutput(MiddleReplacementPattern):
    """A Loop that carries `concat(buffer[:i], row, buffer[i + 1:])` -> one that stacks the rows."""

    stage = "prepare"
    run_before = ("LoopToRecurrent",)

    def run(self, b: Builder) -> None:
        for node in b.graph.nodes_of(ops.Loop):
            b.scope = node.name
            for position in reversed(range(node.op.attributes["carried"])):
                node = self._without_buffer(b, node, position)

    def _without_buffer(self, b: Builder, node: Node, position: int) -> Node:
        loop = node.op
        assert isinstance(loop, ops.Loop)
        body, shape = loop.body, node.inputs[2 + position].type.static_shape
        controls = [port.constant and port.type.known for port in (*node.inputs[:2], body.outputs[0])]
        if not shape or not all(controls) or not 0 < (count := b.known_int(node.inputs[0], "a count")) <= _MAX_ROWS:
            return node
        parameter, result = body.parameters[1 + position], body.results[1 + position]
        row = shape[0] in (1, count) and _written_row(parameter.output, result.inputs[0], body.inputs[0], shape, count)
        if not row:
            return node
        inner = Builder(body)
        inner.scope = row.node.name
        is_widened = isinstance(row.op, ops.Reshaping) and row.node.inputs[0].type.dims == shape[1:]
        inner.output(row.node.inputs[0] if is_widened else inner.squeeze(row, [0]))
        body.remove_terminal(result)
        body.remove_terminal(parameter)
        operands = [port for at, port in enumerate(node.inputs) if at != 2 + position]
        *others, rows = b.apply_all(loop.replace(carried=loop.carried - 1), *operands)
        others.insert(position, rows if shape[0] == count else b.unsqueeze(b.gather(rows, -1), [0]))
        for old, new in zip(node.outputs, others, strict=True):
            b.graph.replace(old, new)
        return rows.node
