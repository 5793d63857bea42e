"""Finds the loops that step an LSTM, a GRU or a plain RNN cell along a sequence, however the cell is spelled.

Each gate's input is worked out as a sum of matrix products and a bias. Whether the source joins, splits or slices its
operands and weights then makes no difference.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mo.plugin import Builder, MiddleReplacementPattern, Node, Op, Port, ops

_ACTIVATIONS = {ops.Sigmoid: "sigmoid", ops.Tanh: "tanh", ops.Relu: "relu"}
_MAX_DEPTH = 10


class _NoCellError(Exception):
    pass


class _Affine(NamedTuple):
    """The sum of `value @ matrix` over the terms, plus the bias. The matrices and the bias lie outside the loop."""

    terms: dict[Port, Port]
    bias: Port


class _Cell(NamedTuple):
    kind: ops.CellKind
    # The parameters of the body for the hidden state and, in an LSTM, the cell state.
    states: list[Port]
    # In the order of `ops.GATES`.
    gates: list[_Affine]
    activations: list[str]
    # In a GRU whose reset gate scales `hidden @ r + bias`, that bias.
    reset_bias: Port | None = None


def _require(condition: object) -> None:
    if not condition:
        raise _NoCellError


def _either_order(port: Port, kind: type[Op]) -> list[tuple[Port, Port]]:
    if not isinstance(port.op, kind):
        return []
    left, right = port.node.inputs
    return [(left, right), (right, left)]


def _activated(port: Port) -> tuple[str, Port]:
    _require(type(port.op) in _ACTIVATIONS)
    return _ACTIVATIONS[type(port.op)], port.node.inputs[0]  # type: ignore[index]


def _is_one(port: Port) -> bool:
    return port.constant is not None and port.constant.size == 1 and bool(port.constant.numpy() == 1)


class _Body:
    def __init__(self, b: Builder, node: Node, loop: ops.Loop) -> None:
        self.b = b
        self.iteration, *parameters = loop.body.inputs
        self.initial = dict(zip(parameters[: loop.carried], node.inputs[2:], strict=False))
        self.next = dict(zip(self.initial, loop.body.outputs[1:], strict=False))
        self.scanned = loop.body.outputs[1 + loop.carried :]
        self._outside = dict(zip(parameters[loop.carried :], node.inputs[2 + loop.carried :], strict=True))
        self._varying = {self.iteration, *self.initial}
        for inner in loop.body.ordered():
            if inner.inputs and (
                not inner.op.deterministic or inner.op.bodies or self._varying.intersection(inner.inputs)
            ):
                self._varying.update(inner.outputs)

    def outside(self, port: Port, depth: int = 0) -> Port:
        """The same value, computed in front of the loop."""
        _require(port not in self._varying and depth < _MAX_DEPTH)
        if port not in self._outside:
            if isinstance(port.op, ops.Constant):
                return self.b.constant(port.op.tensor, precise=port.op.precise)
            results = self.b.apply_all(port.op, *(self.outside(x, depth + 1) for x in port.node.inputs))
            self._outside.update(zip(port.node.outputs, results, strict=True))
        return self._outside[port]

    def _unmasked(self, port: Port) -> Port:
        """Outside training, Keras's dropout masks are ones."""
        for x, mask in _either_order(port, ops.Multiply):
            mask = mask.node.inputs[0] if isinstance(mask.op, ops.Broadcast) else mask
            if mask not in self._varying and x.shape[1:] == port.shape[1:] and x.rank == 2:
                mask = self.outside(mask)
                mask = mask.node.inputs[0] if isinstance(mask.op, ops.Broadcast) else mask
                if mask.constant and (mask.constant.numpy() == 1).all():
                    return x
        return port

    def affine(self, port: Port, depth: int = 0) -> _Affine:
        b, op, inputs = self.b, port.op, port.node.inputs
        _require(depth < _MAX_DEPTH and port.type.dims is not None and port.rank == 2)
        _require(isinstance(width := port.shape[1], int))
        if isinstance(op, ops.Add):
            varying, other = sorted(inputs, key=lambda x: x not in self._varying)
            _require(varying.shape[1:] == (width,))
            return self._sum(self.affine(varying, depth + 1), other, depth + 1)
        if isinstance(op, ops.MatMul) and not op.transpose_a and inputs[0].rank == inputs[1].rank == 2:
            matrix = self.outside(inputs[1])
            terms = self._product(inputs[0], b.transpose(matrix, (1, 0)) if op.transpose_b else matrix)
            return _Affine(terms, b.constant(np.zeros(matrix.type.static_shape[not op.transpose_b]), port.dtype))  # type: ignore[index]
        columns = self._columns(port)
        whole = self.affine(inputs[0], depth + 1)
        return _Affine({x: b.gather(w, columns, 1) for x, w in whole.terms.items()}, b.gather(whole.bias, columns))

    def _sum(self, first: _Affine, other: Port, depth: int) -> _Affine:
        if other not in self._varying:
            _require(other.shape in ((), (1,), first.bias.shape, (1, *first.bias.shape)))
            return first._replace(bias=first.bias + self.b.reshape(self.outside(other), [-1]))
        second = self.affine(other, depth)
        _require(second.bias.shape == first.bias.shape and not first.terms.keys() & second.terms.keys())
        return _Affine(first.terms | second.terms, first.bias + second.bias)

    def _product(self, x: Port, matrix: Port) -> dict[Port, Port]:
        _require(matrix.type.static_shape)
        if not isinstance(x.op, ops.Concat):
            return {self._unmasked(x): matrix}
        sizes = [size for part in x.node.inputs if isinstance(size := part.shape[1], int)]
        _require(x.op.axis == 1 and len(sizes) == len(set(x.node.inputs)) == len(x.node.inputs))
        return dict(zip(x.node.inputs, self.b.split(matrix, 0, sizes), strict=True))

    def _columns(self, port: Port) -> range:
        """Which columns of its input a Split or a Slice takes."""
        op, inputs = port.op, port.node.inputs
        if isinstance(op, ops.Split) and op.axis == 1:
            widths = [size for part in port.node.outputs if isinstance(size := part.shape[1], int)]
            _require(len(widths) == op.count)
            return range(sum(widths[: port.index]), sum(widths[: port.index + 1]))
        if not isinstance(op, ops.Slice) or not all(x.constant for x in inputs[1:]):
            raise _NoCellError
        bounds = dict(
            zip(op.axes, zip(*(self.b.known_ints(x, "a bound") for x in inputs[1:]), strict=True), strict=True)
        )
        width = inputs[0].shape[1]
        if not isinstance(width, int) or 1 not in bounds or bounds.get(0, (0, ops.END, 1)) != (0, ops.END, 1):
            raise _NoCellError
        return range(width)[slice(*bounds[1])]

    def _gates(self, *ports: Port) -> tuple[str, list[_Affine]]:
        """Gates that share an activation, which may come before the Split that parts them."""
        names, forms = set(), []
        for port in ports:
            if isinstance(port.op, ops.Split | ops.Slice):
                (name, total), columns = _activated(port.node.inputs[0]), self._columns(port)
                whole = self.affine(total)
                terms = {x: self.b.gather(w, columns, 1) for x, w in whole.terms.items()}
                forms.append(_Affine(terms, self.b.gather(whole.bias, columns)))
            else:
                name, total = _activated(port)
                forms.append(self.affine(total))
            names.add(name)
        _require(len(names) == 1)
        return names.pop(), forms

    def cells(self) -> Iterator[_Cell]:
        """Each reading of the body that fits. The two factors of a product may come in either order."""
        for hidden, new in self.next.items():
            readings = [
                *((self._lstm, pair) for pair in _either_order(new, ops.Multiply)),
                *((self._gru, pair) for pair in _either_order(new, ops.Add)),
                (self._rnn, (new, new)),
            ]
            for read, pair in readings:
                try:
                    yield read(hidden, *pair)
                except _NoCellError:
                    continue

    def _rnn(self, hidden: Port, new: Port, _: Port) -> _Cell:
        name, forms = self._gates(new)
        return _Cell("rnn", [hidden], forms, [name])

    def _lstm(self, hidden: Port, show: Port, squashed: Port) -> _Cell:
        last, new = _activated(squashed)
        for kept, added in _either_order(new, ops.Add):
            for cell, forget in _either_order(kept, ops.Multiply):
                if self.next.get(cell) is new and (factors := _either_order(added, ops.Multiply)):
                    admit, candidate = next((pair for pair in factors if pair[0].op == forget.op), factors[0])
                    gate, (f, i, o) = self._gates(forget, admit, show)
                    inner, (c,) = self._gates(candidate)
                    return _Cell("lstm", [hidden, cell], [f, i, c, o], [gate, inner, last])
        raise _NoCellError

    def _gru(self, hidden: Port, kept: Port, added: Port) -> _Cell:
        for update in [x for x, state in _either_order(kept, ops.Multiply) if hidden in (state, self._unmasked(state))]:
            for rest, candidate in _either_order(added, ops.Multiply):
                if isinstance(rest.op, ops.Subtract) and _is_one(rest.node.inputs[0]) and rest.node.inputs[1] is update:
                    name, total = _activated(candidate)
                    reset, form, reset_bias = self._reset_after(hidden, total) or self._reset_before(hidden, total)
                    gate, forms = self._gates(update, reset)
                    return _Cell("gru", [hidden], [*forms, form], [gate, name], reset_bias)
        raise _NoCellError

    def _reset_after(self, hidden: Port, total: Port) -> tuple[Port, _Affine, Port] | None:
        for fed, scaled in _either_order(total, ops.Add):
            for reset, memory in _either_order(scaled, ops.Multiply):
                try:
                    outer, inner = self.affine(fed), self.affine(memory)
                except _NoCellError:
                    continue
                if list(inner.terms) == [hidden] and hidden not in outer.terms:
                    return reset, _Affine(outer.terms | inner.terms, outer.bias), inner.bias
        return None

    def _reset_before(self, hidden: Port, total: Port) -> tuple[Port, _Affine, None]:
        form = self.affine(total)
        for term in list(form.terms):
            for reset, state in _either_order(term, ops.Multiply):
                if self._unmasked(state) is hidden and hidden not in form.terms:
                    form.terms[hidden] = form.terms.pop(term)
                    return reset, form, None
        raise _NoCellError

    def sequence(self, cell: _Cell) -> tuple[Port, Port]:
        """The one value besides the hidden state that feeds the gates, and the tensor whose rows it goes through."""
        others = {x for gate in cell.gates for x in gate.terms} - {cell.states[0]}
        size = cell.states[0].shape[1:]
        _require(len(others) == 1 and all(len(gate.terms) == 2 and gate.bias.shape == size for gate in cell.gates))
        (step,) = others
        _require(step.op == ops.Gather(axis=0))
        rows, index = step.node.inputs
        is_wide = isinstance(index.op, ops.Convert) and index.dtype in (np.int32, np.int64)
        _require((index.node.inputs[0] if is_wide else index) is self.iteration)
        # A state that merely broadcasts against the batch would be too small for a sequence op.
        starts = [self.initial[state] for state in cell.states]
        _require(all(x.shape[1:] == size and (x.shape[0] != 1 or step.shape[0] == 1) for x in starts))
        return step, self.outside(rows)


def _layer(b: Builder, body: _Body, cell: _Cell, count: Port) -> Sequence[Port]:
    """All outputs as [time, batch, size], and the last states."""
    step, x = body.sequence(cell)
    if b.flexible(count).entries()[0] != b.flexible(x).shape[0]:
        x = b.slice(x, [0], [0], [count])
    weights = {
        "w": b.concat([gate.terms[step] for gate in cell.gates], 1),
        "r": b.concat([gate.terms[cell.states[0]] for gate in cell.gates], 1),
        "bias": b.concat([gate.bias for gate in cell.gates], 0),
    }
    if cell.reset_bias is not None:
        weights["recurrent_bias"] = b.pad(cell.reset_bias, [b.size_of(cell.reset_bias, 0) * 2], [0])
    operands = {"x": b.transpose(x, (1, 0, 2))} | {name: b.unsqueeze(port, [0]) for name, port in weights.items()}
    for name, state in zip(("hidden", "cell"), cell.states, strict=False):
        operands[name] = b.unsqueeze(body.initial[state], [1])
    op = ops.Recurrent(
        cell=cell.kind,
        operands=tuple(operands),
        gates=ops.GATES[cell.kind],
        activations=tuple(map(ops.Activation, cell.activations)),
        transposed=True,
        linear_before_reset=cell.reset_bias is not None,
    )
    y, *states = (b.squeeze(port, [1]) for port in b.apply_all(op, *operands.values()))
    return b.transpose(y, (1, 0, 2)), *states


def _takes_last_row(reader: Node) -> bool:
    index = reader.inputs[-1]
    return (
        reader.op == ops.Gather(axis=0) and index.constant is not None and index.shape == () and index.type.known == -1
    )


def _replacements(b: Builder, node: Node, body: _Body, cell: _Cell) -> dict[Port, Port]:
    y, *finals = _layer(b, body, cell, node.inputs[0])
    last = {body.next[state]: final for state, final in zip(cell.states, finals, strict=True)}
    found = {}
    for at, (result, value) in enumerate(zip(node.outputs, [*body.next.values(), *body.scanned], strict=True)):
        if not result.uses:
            continue
        if at >= len(body.next) and value is body.next[cell.states[0]]:
            found[result] = y
        elif at >= len(body.next):
            _require(value in last and all(map(_takes_last_row, result.readers)))
            found |= {reader.output: last[value] for reader in result.readers}
        elif isinstance(value.op, ops.Unsqueeze) and value.node.inputs[0] in last:
            found[result] = b.apply(value.op, last[value.node.inputs[0]])
        else:
            _require(value in last)
            found[result] = last[value]
    return found


class LoopToRecurrent(MiddleReplacementPattern):
    """A counted Loop whose body is a recurrent cell -> Recurrent. Masks, peepholes and other extras keep the Loop."""

    stage = "prepare"

    def run(self, b: Builder) -> None:
        for node in b.graph.nodes_of(ops.Loop):
            if isinstance(node.op, ops.Loop) and _is_counted(node, node.op):
                b.scope, body = node.name, _Body(b, node, node.op)
                for cell in body.cells():
                    try:
                        replacements = _replacements(b, node, body, cell)
                    except _NoCellError:
                        continue
                    for old, new in replacements.items():
                        b.graph.replace(old, new)
                    break


def _is_counted(node: Node, loop: ops.Loop) -> bool:
    (count,), flags = node.inputs[0].type.entries(), (node.inputs[1], loop.body.outputs[0])
    ranked = all(port.type.dims is not None for inner in loop.body.ordered() for port in inner.outputs)
    return (
        ranked
        and all(flag.constant and flag.type.known for flag in flags)
        and not (isinstance(count, int) and count < 1)
    )
