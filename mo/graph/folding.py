"""Inference of one op, with whatever can be computed of its results: values, or whole constants."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mo.errors import PluginError
from mo.graph.dims import Symbol
from mo.graph.interpreter import evaluate_op
from mo.graph.low_bit import LowBitType, PackedTensor
from mo.graph.op import Op
from mo.graph.tensors import (
    BLOCK,
    MAX_UNSTORED,
    ArrayTensor,
    FileTensor,
    LazyTensor,
    Region,
    Tensor,
    checked_shape,
    whole,
)
from mo.graph.types import SMALL, Array, Ints, TensorType

_MAX_SYMBOLIC = 64
# Bounds the recursion, and the repeated work, of reading one deferred constant.
_MAX_STEPS = 64
_MAX_GROWTH = 4
# About a second.
_MAX_WORK = 1 << 28
_OBJECT = np.dtype(object)


class DeferredTensor(Tensor):
    """The result of an op on constants, computed when and where it is read."""

    __slots__ = ("_all", "_index", "_inputs", "_op", "_roots", "_single", "_steps")

    def __init__(self, op: Op, inputs: Sequence[Tensor], types: Sequence[TensorType], index: int, shape: Ints) -> None:
        super().__init__(types[index].dtype, shape)
        self._op = op
        self._inputs = inputs
        self._single = len(types) == 1
        self._index = index
        self._steps = 1 + sum(tensor.steps for tensor in inputs)
        self._roots = _roots(inputs)

        def make() -> Array:
            if op.reduces and (total := op.evaluate_region(whole(shape), shape, *inputs)) is not None:
                return total
            return evaluate_op(op, [tensor.numpy() for tensor in inputs], [type.dtype for type in types])[index]

        self._all = LazyTensor(self.dtype, shape, make)

    @property
    def steps(self) -> int:
        return self._steps

    @property
    def roots(self) -> frozenset[Tensor]:
        return self._roots

    @property
    def packing(self) -> LowBitType | None:
        return self._inputs[0].packing if self._op.only_reshapes or self._op.only_moves else None

    @property
    def transposed_from(self) -> Tensor | None:
        return self._inputs[0] if self._op.only_moves and self._op.attributes.get("order") == (1, 0) else None

    def read(self, region: Region) -> Array:
        # A summary of a large tensor is kept, or each block of what it scales would go through all of that again.
        is_summary = self._op.reduces and self.size <= BLOCK
        return self._all.read(region) if is_summary or (part := self._part(region)) is None else part

    def _part(self, region: Region) -> Array | None:
        if not self.size or not (self._single or self._op.only_moves):
            return None
        which = {} if self._single else {"index": self._index}
        with np.errstate(all="ignore"):
            part = self._op.evaluate_region(region, self.shape, *self._inputs, **which)
        return None if part is None else np.asarray(part, self.dtype)

    def release(self) -> None:
        for tensor in (self._all, *self._inputs):
            tensor.release()


class _Computed(ArrayTensor):
    """A deferred tensor whose steps were too many to repeat."""

    __slots__ = ("_roots",)

    def __init__(self, deferred: DeferredTensor) -> None:
        super().__init__(deferred.numpy())
        self._roots = deferred.roots

    @property
    def roots(self) -> frozenset[Tensor]:
        return self._roots


def _roots(tensors: Sequence[Tensor]) -> frozenset[Tensor]:
    return frozenset[Tensor]().union(*(tensor.roots for tensor in tensors))


def infer(op: Op, inputs: Sequence[TensorType]) -> list[TensorType]:
    """The result types of `op`, holding their values where the operands' values settle them."""
    inferred = _infer_foreign(op, inputs) if op.is_foreign else op.infer(*inputs)
    types = [inferred] if isinstance(inferred, TensorType) else list(inferred)
    for operand in inputs:
        if operand.value is not None:
            break
    else:
        return types
    for type in types:
        if (shape := type.static_shape) is None or math.prod(shape) > SMALL:
            return types
        if 0 in shape:
            # An empty tensor is small, yet its other axes may be more than NumPy can hold.
            checked_shape(shape, stored=True)
    if not can_evaluate(op) or _is_costly(op, inputs):
        return types
    known = [array for operand in inputs if (array := operand.known) is not None]
    if len(known) == len(inputs):
        values = evaluate_op(op, known, [type.dtype for type in types])
    elif not (values := _evaluate_symbolically(op, inputs, types)):
        return types
    return [TensorType(type.dtype, value.shape, value) for type, value in zip(types, values, strict=True)]


def _infer_foreign(op: Op, inputs: Sequence[TensorType]) -> list[TensorType]:
    """`return x` means x's type, without its values, which would make the op vanish on a constant."""
    if type(op).infer is Op.infer:
        raise PluginError(f"the op {op.kind} ({op.origin}) must define infer(self, x), which returns a TensorType")
    inferred = op.infer(*inputs)
    types: list[Any] = list(inferred) if isinstance(inferred, list | tuple) else [inferred]
    if not all(isinstance(item, TensorType) for item in types):
        raise PluginError(
            f"`infer` of {op.kind} ({op.origin}) returns {inferred!r:.80}; "
            "write `return x.with_shape(sizes)`, or a list of such types"
        )
    operands = [operand.value for operand in inputs]
    return [item.plain() if any(item.value is x for x in operands) else item for item in types]


def fold(op: Op, inputs: Sequence[Tensor], types: Sequence[TensorType]) -> list[Tensor] | None:
    """The results of `op` on constants, or None where the op should stay in the graph."""
    known = [array for type in types if (array := type.known) is not None]
    if len(known) == len(types) and op.foldable:
        return [ArrayTensor(array) for array in known]
    if not can_evaluate(op) or _is_costly(op, [TensorType(x.dtype, x.shape) for x in inputs]):
        return None
    shapes = [shape for type in types if (shape := type.static_shape) is not None]
    if len(shapes) < len(types):
        # The sizes depend on the data, as for NonZero.
        if not op.data_dependent or any(tensor.size > SMALL for tensor in inputs):
            return None
        arrays = evaluate_op(op, [tensor.numpy() for tensor in inputs], [type.dtype for type in types])
        return [ArrayTensor(array) for array in arrays]
    if op.only_reshapes and isinstance(stored := inputs[0], FileTensor) and stored.size > SMALL:
        return [FileTensor(stored.file, stored.offset, stored.size * stored.dtype.itemsize, stored.dtype, shapes[0])]
    if op.only_reshapes and isinstance(packed := inputs[0], PackedTensor):
        return [PackedTensor(packed.bytes, packed.packing, shapes[0])]
    # Growth is measured from what is stored, or a chain of doublings would make a huge constant of a small file.
    limit = min(MAX_UNSTORED, max(SMALL, _MAX_GROWTH * sum(tensor.size for tensor in _roots(inputs))))
    if any(isinstance(size := _size(type), int) and size > limit for type in types):
        return None
    deferred = [DeferredTensor(op, inputs, types, index, shape) for index, shape in enumerate(shapes)]
    return [_settled(tensor) for tensor in deferred]


def _settled(tensor: DeferredTensor) -> Tensor:
    if tensor.size <= SMALL:
        return ArrayTensor(tensor.numpy())
    return _Computed(tensor) if tensor.steps > _MAX_STEPS else tensor


def _is_costly(op: Op, inputs: Sequence[TensorType]) -> bool:
    may_be = not op.is_foreign and type(op).work is not Op.work and all(x.static_shape is not None for x in inputs)
    return may_be and op.work(*inputs) > _MAX_WORK


def can_evaluate(op: Op) -> bool:
    return op.foldable and op.deterministic and type(op).evaluate is not Op.evaluate


def symbolic_value(entries: Array, type: TensorType) -> Array:
    """An object array of dimensions as a type's `value`: plain numbers if no symbol is among them."""
    return entries if any(isinstance(entry, Symbol) for entry in entries.flat) else _wrap(entries, type)


def _wrap(entries: Array, type: TensorType) -> Array:
    """Python's integers are unbounded; the tensor's wrap around."""
    return np.array([int(entry) % 2**64 for entry in entries.flat], np.uint64).astype(type.dtype).reshape(entries.shape)


def _size(type: TensorType) -> object:
    return None if type.static_shape is None else type.size


def _evaluate_symbolically(op: Op, inputs: Sequence[TensorType], types: Sequence[TensorType]) -> list[Array]:
    if not all(type.dtype.kind == "i" and type.dtype.itemsize >= 4 for type in types):
        return []
    symbolic = range(len(inputs))[op.symbolic_inputs]
    arrays = []
    for position, operand in enumerate(inputs):
        size = _size(operand)
        if position not in symbolic:
            array = operand.known
        elif not operand.is_integer or not isinstance(size, int) or size > _MAX_SYMBOLIC:
            array = None
        elif operand.value is not None:
            array = operand.value.astype(object)
        else:
            array = np.array(operand.with_shape([size]).entries(), object).reshape(operand.static_shape or ())
        if array is None:
            return []
        arrays.append(array)
    results = evaluate_op(op, arrays, [_OBJECT] * len(types))
    return [symbolic_value(result, type) for result, type in zip(results, types, strict=True)]
