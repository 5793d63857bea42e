"""What the extractors share: lists of tensors, layouts, and operands that stand for sizes, axes and numbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import numpy.typing as npt

from mo import ops
from mo.builder import Builder
from mo.builder.movement import Vector
from mo.builder.windows import WindowOptions
from mo.errors import ModelError, UnsupportedError
from mo.front.common.tensor_lists import TensorList
from mo.front.extractors import Handle
from mo.front.paddle.program import NUMPY_TYPES
from mo.graph.graph import Port
from mo.graph.types import F32, I64, DType, Ints


@dataclass
class Items(Handle):
    """A list of tensors whose length is fixed."""

    ports: Sequence[Port]


Integers: TypeAlias = Port | Items
PaddingRule: TypeAlias = Literal["EXPLICIT", "SAME", "VALID"]
Layout: TypeAlias = Literal["AnyLayout", "NC", "NCL", "NCW", "NCHW", "NCDHW", "NLC", "NWC", "NHWC", "NDHWC"]


def element_type(name: str) -> DType:
    if name not in NUMPY_TYPES:
        raise UnsupportedError(f"the element type {name} is not supported")
    return NUMPY_TYPES[name]


def integers(b: Builder, value: Integers) -> Port:
    """One int64 vector. Paddle takes any mix of scalars and vectors, in either integer type."""
    parts = [b.convert(port, I64) for port in ([value] if isinstance(value, Port) else value.ports)]
    return b.vector([port if port.rank < 2 else b.reshape(port, [-1]) for port in parts])


def known_integers(b: Builder, value: Integers, what: str) -> Ints:
    return b.known_ints(integers(b, value), what)


def number(b: Builder, value: Port, dtype: DType) -> Port:
    """A tensor of one element as a scalar of this type."""
    scalar = b.scalar(value)
    return literal(b, scalar.constant.numpy(), dtype) if scalar.constant else b.convert(scalar, dtype)


def literal(b: Builder, values: npt.ArrayLike, dtype: DType) -> Port:
    """Numbers of an attribute in an element type. Paddle writes most as doubles, even the limits of an integer type."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise ModelError(f"{values!r:.80} does not fit {dtype.name}")
    with np.errstate(all="ignore"):
        result = array.astype(dtype)
    if array.dtype.kind == "f" and dtype.kind in "iu":
        limits = np.iinfo(dtype)
        result[array >= limits.max], result[array <= limits.min] = limits.max, limits.min
    return b.constant(result, precise=True)


def floating(b: Builder, x: Port) -> Port:
    """Functions of real numbers take integers too, and give float32 for them."""
    return x if x.type.is_float else b.convert(x, F32)


def owners(b: Builder, counts: Port) -> Port:
    """The number of each group, as often as its count says: [2, 0, 1] -> [0, 0, 2]."""
    counts = b.convert(counts, I64)
    members = b.unsqueeze(b.range(0, b.reduce(ops.ReduceSum, counts)), [1])
    has_passed = b.apply(ops.GreaterEqual(), members, b.apply(ops.CumSum(axis=0), counts))
    return b.reduce(ops.ReduceSum, b.convert(has_passed, I64), [1])


def item_at(b: Builder, array: TensorList, index: Port) -> Port:
    return array.item(b, b.scalar(index))


def items_between(b: Builder, array: TensorList, starts: Integers, ends: Integers) -> TensorList:
    array.is_read = True
    return array.with_ports(b.slice(port, [0], integers(b, starts), integers(b, ends)) for port in array.ports)


def window_of(count: int, strides: Ints, paddings: Ints, rule: PaddingRule, dilations: Ints = ()) -> WindowOptions:
    """`paddings` has a number for each of the `count` axes, or a pair for each. SAME also turns dilation off."""
    if rule != "EXPLICIT" or not paddings:
        paddings = (0,) * count
    before, after = (paddings, paddings) if len(paddings) == count else (paddings[::2], paddings[1::2])
    strides, dilations = strides or (1,) * count, dilations if dilations and rule != "SAME" else (1,) * count
    if {len(before), len(after), len(strides), len(dilations)} != {count} or min(strides, default=0) < 1:
        raise ModelError(f"the strides {list(strides)} and paddings {list(paddings)} do not fit {count} spatial axes")
    padding: ops.Padding = "same_upper" if rule == "SAME" else "explicit"
    return WindowOptions(strides=strides, dilations=dilations, pads_begin=before, pads_end=after, padding=padding)


def holds(port: Port, value: float) -> bool:
    """Whether a scalar is this constant."""
    return port.constant is not None and bool(port.type.known == value)


def is_channels_last(layout: Layout) -> bool:
    return layout != "NC" and layout.endswith("C")


def channels_first(b: Builder, x: Port, layout: Layout, function: Callable[[Port], Port]) -> Port:
    """Applies a function of channels-first tensors to x in its own layout."""
    if not is_channels_last(layout):
        return function(x)
    return b.move_axis(function(b.move_axis(x, -1, 1)), 1, -1)


def same_pads(b: Builder, sizes: Port, kernel: Vector, strides: Sequence[int]) -> tuple[Port, Port]:
    """The SAME padding before and after axes of these sizes."""
    total = b.maximum((sizes - 1) // strides * strides + b.vector(kernel) - sizes, 0)
    return total // 2, total - total // 2
