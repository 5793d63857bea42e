"""Lists of tensors: those of a fixed length that operands come in, and arrays that grow."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from mo.builder import Builder
from mo.errors import ModelError
from mo.front.common.tensor_lists import TensorList
from mo.front.extractors import extractor
from mo.front.paddle.operands import Integers, Items, integers, item_at, items_between
from mo.front.paddle.program import COMBINE, UNPACK
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32, I32, I64, normalize_axis


@extractor("paddle", COMBINE)
def combine(b: Builder, node: SourceNode, *ports: Port) -> Items:
    if not ports:
        raise ModelError("the list of operands is empty")
    return Items(ports)


@extractor("paddle", UNPACK)
def unpack(b: Builder, node: SourceNode, items: Items) -> Sequence[Port]:
    if len(node.outputs) != len(items.ports) and any(node.outputs):
        raise ModelError(f"{len(items.ports)} tensors do not fit {len(node.outputs)} results")
    return items.ports


@extractor("paddle", "builtin.slice")
def pick(b: Builder, node: SourceNode, items: Items, *, index: int) -> Port:
    return items.ports[normalize_axis(index, len(items.ports))]


@extractor("paddle", "create_array", ignore=["dtype"])
def create_array(b: Builder, node: SourceNode) -> TensorList:
    return TensorList(F32, reserved=b.constant(0, I64), grows=True, takes_any_type=True)


@extractor("paddle", "array_write")
def array_write(b: Builder, node: SourceNode, array: TensorList, item: Port, index: Port | None = None) -> TensorList:
    return array.with_item(b, index, item)


@extractor("paddle", "array_read", "slice_array_dense")
def array_read(b: Builder, node: SourceNode, array: TensorList, index: Integers) -> Port:
    return item_at(b, array, integers(b, index))


@extractor("paddle", "slice_array")
def slice_array(b: Builder, node: SourceNode, array: TensorList, starts: Integers, ends: Integers) -> TensorList:
    return items_between(b, array, starts, ends)


@extractor("paddle", "array_length")
def array_length(b: Builder, node: SourceNode, array: TensorList) -> Port:
    array.is_read = True
    return b.vector(array.length(b))


@extractor("paddle", "array_to_tensor")
def array_to_tensor(
    b: Builder, node: SourceNode, array: TensorList, *, axis: int = 0, use_stack: bool = False
) -> list[Port | None]:
    """The second result is each item's size along the axis."""
    items = array.stacked(b)
    if use_stack:
        return [b.move_axis(items, 0, axis), None]
    axis = normalize_axis(axis, items.rank - 1)
    # Items that can be joined have one size on the other axes, so those hold no padding.
    order = [axis, *(other for other in range(items.rank - 1) if other != axis)]
    turned = replace(
        array,
        items=b.move_axis(items, axis + 1, 1),
        shapes=array.shapes and b.gather(array.shapes, order, 1),
        uneven=frozenset({0} if axis in array.uneven else ()),
    )
    joined, sizes = turned.joined(b)
    return [b.move_axis(joined, 0, axis), b.convert(sizes, I32)]
