"""TensorFlow's lists of tensors, kept as one tensor whose first axis counts the items."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.selection import true_positions
from mo.front.extractors import Handle
from mo.graph.graph import Port
from mo.graph.types import I64, DType


class Write(NamedTuple):
    """How a list came from the one before it. `position` is None for an item that was appended."""

    previous: TensorList
    position: Port | None
    item: Port


@dataclass(eq=False)
class TensorList(Handle):
    """Until the first write there are no `items`, since their shape is unknown. Unwritten items are zero."""

    dtype: DType
    items: Port | None = None
    # The length and the items' declared shape, while there are no items.
    reserved: Port | None = None
    element_shape: Port | None = None
    # Whether a write past the end makes the list longer.
    grows: bool = False
    # Whether the first write settles the element type, in place of `dtype`.
    takes_any_type: bool = False
    # A list that always has one item is replaced whole by each write.
    single: bool = False
    # Along these axes the items may differ in size. They are then padded, and `shapes` [length, rank] tells their own.
    uneven: frozenset[int] = frozenset()
    shapes: Port | None = None
    # From these two, a loop learns that it only collects a value from each iteration.
    write: Write | None = field(default=None, init=False)
    is_read: bool = field(default=False, init=False)

    @classmethod
    def empty(cls, b: Builder, dtype: DType, size: Port, shape: Port | None, *, grows: bool = False) -> TensorList:
        size = b.convert(b.scalar(size), I64)
        single = not grows and size.constant is not None and b.known_int(size, "the size") == 1
        return cls(dtype, reserved=size, element_shape=shape, grows=grows, single=single)

    @property
    def ports(self) -> list[Port]:
        return [port for port in (self.items, self.shapes) if port is not None]

    def with_ports(self, ports: Iterator[Port]) -> TensorList:
        return replace(self, items=self.items and next(ports), shapes=self.shapes and next(ports))

    def can_hold(self, other: TensorList) -> bool:
        """Whether the ports of `other` may stand for those of this list."""
        return (
            (self.items is not None or other.items is None)
            and self.uneven >= other.uneven
            and self.single <= other.single
        )

    def widened(self, b: Builder, other: TensorList) -> TensorList:
        """The same list in a form that can hold `other` too."""
        items, shapes = self.items, self.shapes
        if items is None and other.items is not None:
            sizes = [size if isinstance(size, int) else 0 for size in other.items.shape[1:]]
            items = b.fill([self.length(b), *sizes], 0, other.items.dtype)
        if items is not None and shapes is None and other.uneven:
            shapes = _same_shapes(b, items)
        single = self.single and other.single
        return replace(self, items=items, shapes=shapes, uneven=self.uneven | other.uneven, single=single)

    def length(self, b: Builder) -> Port:
        size = self.reserved if self.items is None else b.size_of(self.items, 0)
        assert size is not None
        return size

    def stacked(self, b: Builder, element_shape: Port | None = None) -> Port:
        self.is_read = True
        if self.items is not None:
            return self.items
        for shape in (self.element_shape, element_shape):
            if shape is not None and shape.rank == 1 and (shape.type.known is None or (shape.type.known >= 0).all()):
                return b.fill([self.length(b), shape], 0, self.dtype)
        raise UnsupportedError("a list is read before it is written, and the shape of its items is unknown")

    def item(self, b: Builder, index: Port, element_shape: Port | None = None) -> Port:
        item, axes = b.gather(self.stacked(b, element_shape), index), sorted(self.uneven)
        if self.shapes is None:
            return item
        return b.slice(item, axes, [0] * len(axes), b.gather(b.gather(self.shapes, index), axes))

    def trimmed(self, b: Builder, picked: Port, indices: Port) -> Port:
        """The items at these indices, which have one size, without the padding that larger items brought."""
        if self.shapes is None:
            return picked
        axes, sizes = sorted(self.uneven), b.pad(b.gather(self.shapes, indices), [0, 0], [1, 0])
        stops = b.gather(b.reduce(ops.ReduceMax, sizes, [0]), axes)
        return b.slice(picked, [axis + 1 for axis in axes], [0] * len(axes), stops)

    def joined(self, b: Builder) -> tuple[Port, Port]:
        """The items joined along their first axis, and the size of each along it."""
        items = self.stacked(b)
        rows = b.gather(self.shapes or _same_shapes(b, items), 0, 1)
        if 0 not in self.uneven:
            return b.reshape(
                items, [b.size_of(items, 0) * b.size_of(items, 1), b.shape_of(items, range(2, items.rank))]
            ), rows
        filled = b.apply(ops.Less(), b.range(0, b.size_of(items, 1)), b.unsqueeze(rows, [1]))
        return b.apply(ops.GatherND(), items, true_positions(b, filled)), rows

    def resized(self, b: Builder, size: Port) -> TensorList:
        size = b.convert(size, I64)
        if self.items is None:
            return replace(self, reserved=size, single=False)
        missing = b.maximum(size - self.length(b), 0)
        ports = (b.slice(_extended(b, port, {0: missing}), [0], [0], [size]) for port in self.ports)
        return replace(self.with_ports(ports), single=False)

    def with_item(self, b: Builder, index: Port | None, item: Port, *, grows: bool = False) -> TensorList:
        """With no `index`, the item is appended. With `grows`, this write may lie past the end."""
        if self.items is None:
            fits = self.takes_any_type or item.dtype == self.dtype
        else:
            fits = item.dtype == self.items.dtype and item.rank == self.items.rank - 1
        if not fits:
            raise ModelError(f"{item.type} does not fit a list of {self.items.type if self.items else self.dtype}")
        if self.single and index is not None and not grows:
            result = replace(self, items=b.unsqueeze(item, [0]))
        else:
            position = self.length(b) if index is None else b.convert(b.scalar(index), I64)
            grows = grows or self.grows or index is None
            roomy = self.resized(b, b.maximum(self.length(b), position + 1)) if grows else self
            result = roomy._written(b, b.reshape(position, [1, 1]), item)
        result.write = Write(self, index, item)
        return result

    def _written(self, b: Builder, position: Port, item: Port) -> TensorList:
        items = self.items or b.fill([self.length(b), b.shape_of(item)], 0, item.dtype)
        differing = {axis for axis, size in enumerate(item.shape) if self.items and size != items.shape[axis + 1]}
        uneven, shapes, row = self.uneven | differing, None, b.unsqueeze(item, [0])
        if uneven:
            before = self.shapes or _same_shapes(b, items)
            shapes = b.apply(ops.ScatterND(), before, position, b.unsqueeze(b.shape_of(item), [0]))
            gaps = {axis + 1: b.size_of(item, axis) - b.size_of(items, axis + 1) for axis in sorted(uneven)}
            items = _extended(b, items, {axis: b.maximum(gap, 0) for axis, gap in gaps.items()})
            row = _extended(b, row, {axis: b.maximum(-gap, 0) for axis, gap in gaps.items()})
        return replace(self, items=b.apply(ops.ScatterND(), items, position, row), shapes=shapes, uneven=uneven)


def _same_shapes(b: Builder, items: Port) -> Port:
    return b.broadcast(b.shape_of(items, range(1, items.rank)), [b.size_of(items, 0), items.rank - 1])


def _extended(b: Builder, x: Port, amounts: dict[int, Port]) -> Port:
    return b.pad(x, [0] * x.rank, [amounts.get(axis, 0) for axis in range(x.rank)])
