"""The layout sweep: moves transposes through the graph until they meet and cancel."""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Iterable, Iterator

from mo.plugin import Builder, Ints, MiddleReplacementPattern, ModelError, Moved, Node, Port, invert_order, ops

# A Transpose that has arrived at an input of a node: (node, position, order).
_Arrival = tuple[Node, int, Ints]
_FEW_READERS = 16


def _is_identity(order: Ints) -> bool:
    return order == tuple(range(len(order)))


def _passage(node: Node, order: Ints) -> Moved | None:
    """How `node` passes on a Transpose, if it can."""
    with contextlib.suppress(ModelError):  # A rank is unknown.
        moved = node.op.before_transpose(order, *(port.type for port in node.inputs))
        if moved and all(node.inputs[at].rank <= len(order) for at in moved.data):
            return moved
    return None


def _is_weight(port: Port) -> bool:
    if isinstance(port.op, ops.Dequantize | ops.FakeQuantize):
        return all(source.constant for source in port.node.inputs)
    return port.constant is not None


def _is_free_to_transpose(port: Port) -> bool:
    """Weights are transposed now, a Transpose merges with another, and a vector per sample moves no data."""
    if _is_weight(port) or (isinstance(port.op, ops.Transpose) and len(port.uses) == 1):
        return True
    return sum(size != 1 for size in port.shape[1:]) <= 1 and (port.rank != 2 or 1 in port.shape)


def _is_flatten_for_weights(node: Node, order: Ints) -> bool:
    if not isinstance(node.op, ops.Reshape) or order[0] != 0 or len(node.output.type.dims or ()) != 2:
        return False
    return any(isinstance(reader.op, ops.MatMul | ops.Multiply | ops.Quantize) for reader in node.output.readers)


def _joins_a_product(node: Node, position: int) -> bool:
    """Whether the other operand is a layer's product. To pass, a Transpose would leave one more behind it."""
    if not isinstance(node.op, ops.Binary) or _is_free_to_transpose(other := node.inputs[1 - position]):
        return False
    while isinstance(other.op, ops.Binary) and other.node.inputs[1].constant:
        other = other.node.inputs[0]
    return isinstance(other.op, ops.MatMul)


def _largest(ports: Iterable[Port]) -> int:
    """A measure of size in which a dynamic axis counts as a moderate one."""
    shapes = [port.type.dims or () for port in ports]
    return max(math.prod(size if isinstance(size, int) else 32 for size in shape) for shape in shapes)


def _arrivals(port: Port, order: Ints) -> Iterator[_Arrival]:
    """ShapeOf reads no data, so it never holds a Transpose back."""
    return ((node, position, order) for node, position in port.uses if not isinstance(node.op, ops.ShapeOf))


def apply_before_transpose(b: Builder, node: Node, moved: Moved, order: Ints) -> list[Port]:
    """The results of `node` computed on inputs from which the Transpose `order` is taken back."""
    inputs, back = list(node.inputs), invert_order(order)
    for at in moved.data:
        port = inputs[at]
        if port.rank and not (port.constant and port.type.size == 1):
            inputs[at] = b.transpose(b.to_rank(port, len(order)), back)
    for at in moved.per_axis:
        inputs[at] = b.gather(inputs[at], back)
    return list(b.apply_all(moved.op, *inputs))


class _Sweep:
    """Visits each node once, in order, and moves a Transpose behind it where their number does not grow."""

    def __init__(self, b: Builder) -> None:
        self.b = b
        self._cancels: dict[_Arrival, bool] = {}
        self._all_cancel: dict[Port, bool] = {}
        # Asked once for each input, of which a Concat may have thousands.
        self._passage = functools.cache(_passage)

    def _moved(self, node: Node, position: int, order: Ints) -> Moved | None:
        moved = self._passage(node, order)
        return moved if moved and position in moved.data else None

    def run(self) -> None:
        for node in self.b.graph.ordered():
            if node not in self.b.graph:
                continue
            self.b.scope = node.name
            if isinstance(node.op, ops.Transpose):
                if isinstance(node.inputs[0].op, ops.Transpose):
                    self._replace(node, [self.b.transpose(node.inputs[0], node.op.order)])
                continue
            orders = {port.op.order: at for at, port in enumerate(node.inputs) if isinstance(port.op, ops.Transpose)}
            for order, position in orders.items():
                if (moved := self._moved(node, position, order)) and self._pays(node, moved, order):
                    results = apply_before_transpose(self.b, node, moved, order)
                    self.b.scope = f"{node.name}/Transpose"
                    self._replace(node, [self.b.transpose(port, moved.order) for port in results])
                    break

    def _replace(self, node: Node, ports: list[Port]) -> None:
        for old, new in zip(node.outputs, ports, strict=True):
            self.b.graph.replace(old, new)
        for spent in (node, *(port.node for port in ports)):
            self.b.graph.remove_if_dead(spent)

    def _pays(self, node: Node, moved: Moved, order: Ints) -> bool:
        change = 0
        inputs = dict.fromkeys(node.inputs[at] for at in moved.data)
        for port in inputs:
            if isinstance(port.op, ops.Transpose) and port.op.order == order:
                change -= self._would_go(port, node, order)
            else:
                change += not _is_free_to_transpose(port)
        if not _is_identity(moved.order):
            for port in node.outputs:
                fates = {self._will_cancel(arrival) for arrival in _arrivals(port, moved.order)}
                change += (False in fates) - (True in fates)
        # For the same number of transposes, prefer those of less data.
        return change < 0 or (change == 0 and _largest(node.outputs) <= _largest(inputs))

    def _would_go(self, port: Port, node: Node, order: Ints) -> bool:
        """Whether every reader of a Transpose but `node` will be rid of it too."""
        if len(port.uses) <= _FEW_READERS:
            return all(arrival[0] is node or self._will_cancel(arrival) for arrival in _arrivals(port, order))
        # Asked once for each of thousands of readers, so the answer is kept.
        if port not in self._all_cancel:
            self._all_cancel[port] = all(map(self._will_cancel, _arrivals(port, order)))
        return self._all_cancel[port]

    def _will_cancel(self, start: _Arrival) -> bool:
        """Whether a Transpose that arrives here can travel on to a place where it merges or vanishes."""
        pending: list[tuple[_Arrival, list[_Arrival] | None]] = [(start, None)]
        while pending:
            arrival, onward = pending.pop()
            node, position, order = arrival
            if onward is not None:
                self._cancels[arrival] = any(self._cancels[step] for step in onward)
            elif arrival in self._cancels:
                continue
            elif isinstance(node.op, ops.Transpose) or _is_flatten_for_weights(node, order):
                self._cancels[arrival] = True
            elif _joins_a_product(node, position):
                self._cancels[arrival] = False
            elif (moved := self._moved(node, position, order)) is None or _is_identity(moved.order):
                self._cancels[arrival] = moved is not None
            else:
                onward = [step for port in node.outputs for step in _arrivals(port, moved.order)]
                pending += [(arrival, onward), *((step, None) for step in onward)]
        return self._cancels[start]


def _hoist(b: Builder, node: Node) -> None:
    """Lift the Transpose in front of a window op over scales, shifts and pads, which can then fold into that op."""
    while isinstance(node.op, ops.Transpose):
        order, (port,) = node.op.order, node.inputs
        source = port.node
        liftable = isinstance(source.op, ops.Add | ops.Subtract | ops.Multiply | ops.Divide | ops.Pad | ops.Gather)
        variables = [at for at, operand in enumerate(source.inputs) if operand.constant is None]
        if not (isinstance(source.op, ops.SpaceToBatch) or (liftable and len(variables) == 1)):
            return
        back, position = invert_order(order), variables[0] if liftable else 0
        if len(source.inputs[position].type.dims or ()) != len(order):
            return
        moved = _passage(source, back)
        if len(list(_arrivals(port, order))) > 1 or moved is None or position not in moved.data or moved.order != back:
            return
        b.scope = source.name
        (result,) = apply_before_transpose(b, source, moved, back)
        for reader in port.readers:
            if isinstance(reader.op, ops.ShapeOf):
                b.graph.replace(reader.output, b.gather(b.apply(reader.op, result), back))
                b.graph.remove_if_dead(reader)
        b.graph.replace(node.output, result)
        b.graph.remove_if_dead(node)
        node = result.node.inputs[position].node if result.node.inputs else result.node


class SinkTransposes(MiddleReplacementPattern):
    """op(Transpose(x)) -> Transpose(op'(x)), over the whole graph, wherever that does not add transposes."""

    stage = "layout"

    def run(self, b: Builder) -> None:
        if not b.graph.nodes_of(ops.Transpose):
            return
        _Sweep(b).run()
        for node in b.graph.nodes_of(ops.Window):
            if node in b.graph:
                source = node.inputs[0].node
                _hoist(b, source.inputs[0].node if isinstance(source.op, ops.Unsqueeze) else source)
