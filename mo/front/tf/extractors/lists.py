"""TensorLists and TensorArrays. An array's value travels along its flow tensor, so its handle carries nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.errors import ModelError, UnsupportedError
from mo.front.common.reshaping import sizes_of
from mo.front.common.tensor_lists import TensorList
from mo.front.extractors import Handle, Value, extractor
from mo.front.source import SourceNode
from mo.front.tf.attributes import ShapeValue
from mo.graph.graph import Port
from mo.graph.types import I32, I64, DType

_TYPES = ["element_dtype", "shape_type", "dtype"]


class ArrayHandle(Handle):
    pass


def _counts_from_zero(indices: Port) -> bool:
    if indices.constant:
        return indices.rank == 1 and np.array_equal(indices.constant.numpy(), np.arange(indices.constant.size))
    if not isinstance(indices.op, ops.Range):
        return False
    start, _, step = indices.node.inputs
    return bool(start.constant and step.constant and start.type.known == 0 and step.type.known == 1)


def _scattered(b: Builder, old: TensorList, indices: Port, items: Port, *, grows: bool) -> TensorList:
    if old.uneven:
        raise UnsupportedError("items cannot be scattered into a list whose items differ in size")
    if old.items is None and _counts_from_zero(indices):
        new, length = replace(old, items=items, single=False), old.length(b)
        is_full = b.flexible(length).entries()[0] in (0, b.flexible(items).shape[0])
        return new if is_full else new.resized(b, b.maximum(length, b.size_of(items, 0)))
    indices = b.convert(indices, I64)
    if grows:
        old = old.resized(b, b.reduce(ops.ReduceMax, b.vector([old.length(b), indices + 1])))
    start = old.items or b.fill([old.length(b), b.shape_of(items, range(1, items.rank))], 0, items.dtype)
    return replace(old, items=b.apply(ops.ScatterND(), start, b.unsqueeze(indices, [1]), items), single=False)


def _gathered(b: Builder, source: TensorList, indices: Port, shape: Port | None) -> Port:
    items = source.stacked(b, shape)
    is_all = _counts_from_zero(indices) and b.flexible(indices).shape[0] == b.flexible(items).shape[0]
    return items if is_all else source.trimmed(b, b.gather(items, indices), indices)


def _cut_up(b: Builder, x: Port, lengths: Port) -> TensorList:
    """The pieces of x along its first axis."""
    if not x.rank or lengths.rank != 1:
        raise ModelError(f"{x.type} cannot be cut by the lengths {lengths.type}")
    lengths, others = b.convert(lengths, I64), sizes_of(b, x, range(1, x.rank))
    count = b.size_of(lengths, 0)
    if lengths.constant and len(sizes := set(b.known_ints(lengths, "the lengths"))) == 1:
        return TensorList(x.dtype, b.reshape(x, [count, sizes.pop(), *others]))
    places, column = b.range(0, b.reduce(ops.ReduceMax, b.pad(lengths, [1], [0]))), b.unsqueeze(lengths, [1])
    starts = b.apply(ops.CumSum(axis=0, exclusive=True), column)
    # The padding of the shorter pieces reads a row of zeros after the last.
    rows = b.select(b.apply(ops.Less(), places, column), starts + places, b.size_of(x, 0))
    items = b.gather(b.pad(x, [0] * x.rank, [1] + [0] * (x.rank - 1)), rows)
    shapes = b.concat([column, *(b.broadcast(rest, [count, 1]) for rest in others)], 1)
    return TensorList(x.dtype, items, uneven=frozenset([0]), shapes=shapes)


def _declared(b: Builder, shape: ShapeValue | None) -> Port | None:
    if shape is None or shape.dims is None:
        return None
    return b.constant([size if isinstance(size, int) else -1 for size in shape.dims], I32)


@extractor("tf", "TensorListReserve", "EmptyTensorList", ignore=_TYPES)
def reserve(b: Builder, node: SourceNode, shape: Port, size: Port, *, element_dtype: DType) -> Value:
    """The second input of an empty list is only a bound on its length."""
    return TensorList.empty(b, element_dtype, size if node.op == "TensorListReserve" else b.constant(0), shape)


@extractor("tf", "TensorListFromTensor", ignore=_TYPES)
def from_tensor(b: Builder, node: SourceNode, items: Port, shape: Port) -> Value:
    return TensorList(items.dtype, items)


@extractor("tf", "TensorListStack", ignore=[*_TYPES, "num_elements"])
def stack(b: Builder, node: SourceNode, items: TensorList, shape: Port) -> Port:
    return items.stacked(b, shape)


@extractor("tf", "TensorListGetItem", ignore=_TYPES)
def get_item(b: Builder, node: SourceNode, items: TensorList, index: Port, shape: Port) -> Port:
    return items.item(b, index, shape)


@extractor("tf", "TensorListSetItem", ignore=_TYPES)
def set_item(
    b: Builder,
    node: SourceNode,
    items: TensorList,
    index: Port,
    item: Port,
    *,
    resize_if_index_out_of_bounds: bool = False,
) -> Value:
    return items.with_item(b, index, item, grows=resize_if_index_out_of_bounds)


@extractor("tf", "TensorListPushBack", ignore=_TYPES)
def push_back(b: Builder, node: SourceNode, items: TensorList, item: Port) -> Value:
    return items.with_item(b, None, item)


@extractor("tf", "TensorListPopBack", ignore=_TYPES)
def pop_back(b: Builder, node: SourceNode, items: TensorList, shape: Port) -> Sequence[Value]:
    last = items.length(b) - 1
    return [items.resized(b, last), items.item(b, last, shape)]


@extractor("tf", "TensorListLength")
def length(b: Builder, node: SourceNode, items: TensorList) -> Port:
    return b.convert(items.length(b), I32)


@extractor("tf", "TensorListResize")
def resize(b: Builder, node: SourceNode, items: TensorList, size: Port) -> Value:
    return items.resized(b, size)


@extractor("tf", "TensorListGather", ignore=_TYPES)
def gather(b: Builder, node: SourceNode, items: TensorList, indices: Port, shape: Port) -> Port:
    return _gathered(b, items, indices, shape)


@extractor("tf", "TensorListScatter", "TensorListScatterV2", ignore=_TYPES)
def scatter(b: Builder, node: SourceNode, items: Port, indices: Port, shape: Port, size: Port | None = None) -> Value:
    empty = TensorList.empty(b, items.dtype, b.maximum(size, 0) if size else b.constant(0), shape)
    return _scattered(b, empty, indices, items, grows=True)


@extractor("tf", "TensorListScatterIntoExistingList", ignore=_TYPES)
def scatter_into(b: Builder, node: SourceNode, old: TensorList, items: Port, indices: Port) -> Value:
    return _scattered(b, old, indices, items, grows=True)


@extractor("tf", "TensorListConcat", "TensorListConcatV2", ignore=[*_TYPES, "element_shape"])
def concat(b: Builder, node: SourceNode, items: TensorList, *shapes: Port) -> Sequence[Port]:
    return items.joined(b)


@extractor("tf", "TensorListSplit", ignore=_TYPES)
def split(b: Builder, node: SourceNode, x: Port, shape: Port, lengths: Port) -> Value:
    return _cut_up(b, x, lengths)


@extractor("tf", "TensorArrayV3", ignore=["clear_after_read", "identical_element_shapes", "tensor_array_name"])
def array(
    b: Builder,
    node: SourceNode,
    size: Port,
    *,
    dtype: DType,
    element_shape: ShapeValue | None = None,
    dynamic_size: bool = False,
) -> Sequence[Value]:
    return [ArrayHandle(), TensorList.empty(b, dtype, size, _declared(b, element_shape), grows=dynamic_size)]


@extractor("tf", "TensorArrayReadV3", ignore=_TYPES)
def array_read(b: Builder, node: SourceNode, handle: ArrayHandle, index: Port, items: TensorList) -> Port:
    return items.item(b, index)


@extractor("tf", "TensorArrayWriteV3")
def array_write(b: Builder, node: SourceNode, handle: ArrayHandle, index: Port, item: Port, items: TensorList) -> Value:
    return items.with_item(b, index, item)


@extractor("tf", "TensorArrayScatterV3")
def array_scatter(
    b: Builder, node: SourceNode, handle: ArrayHandle, indices: Port, items: Port, old: TensorList
) -> Value:
    return _scattered(b, old, indices, items, grows=old.grows)


@extractor("tf", "TensorArrayGatherV3", ignore=_TYPES)
def array_gather(
    b: Builder,
    node: SourceNode,
    handle: ArrayHandle,
    indices: Port,
    items: TensorList,
    *,
    element_shape: ShapeValue | None = None,
) -> Port:
    return _gathered(b, items, indices, _declared(b, element_shape))


@extractor("tf", "TensorArraySizeV3")
def array_size(b: Builder, node: SourceNode, handle: ArrayHandle, items: TensorList) -> Port:
    return b.convert(items.length(b), I32)


@extractor("tf", "TensorArrayConcatV3", ignore=[*_TYPES, "element_shape_except0"])
def array_concat(b: Builder, node: SourceNode, handle: ArrayHandle, items: TensorList) -> Sequence[Port]:
    return items.joined(b)


@extractor("tf", "TensorArraySplitV3")
def array_split(b: Builder, node: SourceNode, handle: ArrayHandle, x: Port, lengths: Port, old: TensorList) -> Value:
    """TensorFlow demands that it writes the whole array, and that nothing was written before."""
    return replace(_cut_up(b, x, lengths), grows=old.grows)
