"""Ops that read or write a slice."""

from __future__ import annotations

from dataclasses import dataclass

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common.slicing import entry, sized_slice
from mo.front.common.tensor_lists import TensorList
from mo.front.extractors import Value, extractor
from mo.front.paddle.operands import Integers, holds, integers, item_at, items_between, literal
from mo.front.paddle.program import release
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import Ints, normalize_axes, normalize_axis


@dataclass
class _Bounds:
    start: int | Port
    stop: int | Port
    step: int | Port


def _old_stop(b: Builder, node: SourceNode, stop: Port, step: Port, size: Port) -> Port:
    """Going backward, -1 stood for the place before the first element, and no other end let a read reach that."""
    lowest = b.maximum(stop, -size) if node.op == "strided_slice" and not holds(stop, -1) else stop
    backward = b.select(b.elementwise(ops.Equal(), stop, -1), -ops.END, lowest)
    return b.select(b.elementwise(ops.Less(), step, 0), backward, stop)


def _bounds(b: Builder, node: SourceNode, x: Port, axes: Ints, *operands: Integers) -> dict[int, _Bounds]:
    """The bounds of each axis, as Python means them."""
    vectors = [integers(b, operand) for operand in operands]
    if any(len(vector.type.entries()) != len(axes) for vector in vectors):
        raise ModelError(f"the bounds do not fit the axes {list(axes)}")
    found = {}
    for at, axis in enumerate(axes):
        start, stop, step = (entry(b, vector, at) for vector in vectors)
        if node.version < release(3, 0) and not (isinstance(step, int) and step > 0):
            stop = _old_stop(b, node, b.constant(stop), b.constant(step), b.size_of(x, axis))
        found[normalize_axis(axis, x.rank)] = _Bounds(start, stop, step)
    return found


def _sliced(b: Builder, x: Port, bounds: dict[int, _Bounds], dropped: Ints) -> Port:
    """An axis that is dropped has one index, whose end is 0 if that index is -1."""
    dropped = normalize_axes(dropped, x.rank)
    kept = {axis: item for axis, item in bounds.items() if axis not in dropped}
    items = kept.values()
    x = b.slice(x, list(kept), [i.start for i in items], [i.stop for i in items], [i.step for i in items])
    for axis in reversed(dropped):
        x = b.gather(x, bounds[axis].start, axis) if axis in bounds else b.squeeze(x, [axis])
    return x


@extractor("paddle", "slice", ignore=["infer_flags"])
def plain_slice(
    b: Builder,
    node: SourceNode,
    x: Port | TensorList,
    starts: Integers,
    ends: Integers,
    *,
    axes: Ints,
    decrease_axis: Ints = (),
) -> Value:
    if isinstance(x, TensorList):
        return item_at(b, x, integers(b, starts)) if decrease_axis else items_between(b, x, starts, ends)
    return _sliced(b, x, _bounds(b, node, x, axes, starts, ends, b.vector([1] * len(axes))), decrease_axis)


@extractor("paddle", "strided_slice", ignore=["infer_flags"])
def strided_slice(
    b: Builder,
    node: SourceNode,
    x: Port,
    starts: Integers,
    ends: Integers,
    steps: Integers,
    *,
    axes: Ints,
    decrease_axis: Ints = (),
) -> Port:
    return _sliced(b, x, _bounds(b, node, x, axes, starts, ends, steps), decrease_axis)


def _with_block(b: Builder, x: Port, places: list[tuple[int, Port]], values: Port) -> Port:
    """x with the values in the place of what lies at these positions of these axes."""
    if not places:
        return b.broadcast(values, b.shape_of(x))
    (axis, positions), *rest = places
    inner = _with_block(b, b.gather(x, positions, axis), rest, values)
    rows = b.apply(ops.ScatterND(), b.move_axis(x, axis, 0), b.unsqueeze(positions, [1]), b.move_axis(inner, axis, 0))
    return b.move_axis(rows, 0, axis)


@extractor("paddle", "set_value_with_tensor")
def set_slice(
    b: Builder,
    node: SourceNode,
    x: Port,
    values: Port,
    starts: Integers,
    ends: Integers,
    steps: Integers,
    *,
    axes: Ints,
    decrease_axes: Ints = (),
    none_axes: Ints = (),
) -> Port:
    return _assigned(b, x, values, _bounds(b, node, x, axes, starts, ends, steps), decrease_axes, none_axes)


def _assigned(b: Builder, x: Port, values: Port, bounds: dict[int, _Bounds], dropped: Ints, none_axes: Ints) -> Port:
    """The values broadcast to the slice as Python shapes it: without the single indices, and with the new axes."""
    dropped = normalize_axes(dropped, x.rank)
    places = [(axis, _sliced(b, b.range(0, b.size_of(x, axis)), {0: item}, ())) for axis, item in bounds.items()]
    # The axis of x that each axis of the slice stands for, or None for a new one.
    origins: list[int | None] = []
    for axis in range(x.rank):
        origins += [None] * none_axes.count(axis)
        if axis not in dropped:
            origins.append(axis)
    origins += [None for axis in none_axes if axis >= x.rank]
    values = b.to_rank(b.squeeze(values, range(values.rank - len(origins))), len(origins))
    values = b.unsqueeze(b.squeeze(values, [at for at, axis in enumerate(origins) if axis is None]), dropped)
    return _with_block(b, x, places, b.convert(values, x.dtype))


@extractor("paddle", "set_value")
def fill_slice(
    b: Builder,
    node: SourceNode,
    x: Port,
    starts: Integers,
    ends: Integers,
    steps: Integers,
    *,
    axes: Ints,
    shape: Ints,
    values: tuple[int | float, ...],
    decrease_axes: Ints = (),
    none_axes: Ints = (),
) -> Port:
    block = b.reshape(literal(b, values, x.dtype), shape)
    return _assigned(b, x, block, _bounds(b, node, x, axes, starts, ends, steps), decrease_axes, none_axes)


@extractor("paddle", "crop")
def crop(b: Builder, node: SourceNode, x: Port, shape: Integers, offsets: Integers) -> Port:
    return sized_slice(b, x, integers(b, offsets), integers(b, shape))
