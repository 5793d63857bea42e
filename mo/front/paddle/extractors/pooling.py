"""Pooling."""

from __future__ import annotations

from typing import Literal, TypeAlias

from mo import ops
from mo.builder import Builder
from mo.builder.windows import WindowOptions
from mo.errors import ModelError, UnsupportedError
from mo.front.common.adaptive_pools import adaptive_maxima, adaptive_means
from mo.front.common.boxes import LOWEST
from mo.front.common.window_cells import max_positions_in_planes
from mo.front.extractors import extractor
from mo.front.paddle.operands import (
    Integers,
    Layout,
    PaddingRule,
    channels_first,
    integers,
    literal,
    same_pads,
    window_of,
)
from mo.front.source import SourceNode
from mo.graph.graph import Operand, Port
from mo.graph.types import I32, Ints

_Kind: TypeAlias = Literal["max", "avg"]


def _fitted(x: Port, kernel: Ints, window: WindowOptions) -> Ints:
    """Paddle's division rounds toward zero, so a kernel that is less than a stride too large still has one window."""
    if len(kernel) != len(window["strides"]):
        raise ModelError(f"the kernel {list(kernel)} does not fit {x.type}")
    if window["padding"] != "explicit":
        return kernel
    rooms = [
        size + sum(pads) for size, *pads in zip(x.shape[2:], window["pads_begin"], window["pads_end"], strict=True)
    ]
    return tuple(
        room if isinstance(room, int) and room < size < room + stride else size
        for size, room, stride in zip(kernel, rooms, window["strides"], strict=True)
    )


def _pooled(
    b: Builder, x: Port, kind: _Kind, kernel: Ints, window: WindowOptions, *, ceil: bool, exclusive: bool
) -> Port:
    kernel, strides, is_same = _fitted(x, kernel, window), window["strides"], window["padding"] != "explicit"
    spare = [stride - 1 if ceil else 0 for stride in strides]
    axes = zip(kernel, window["pads_begin"], window["pads_end"], spare, strict=True)
    if all(max(before, after + more) < size for size, before, after, more in axes):
        # Every window holds some of the image.
        if kind == "max":
            return b.max_pool(x, kernel, ceil=ceil, **window)
        if exclusive or (not is_same and window["pads_begin"] == window["pads_end"]):
            return b.avg_pool(x, kernel, ceil=ceil, count_padding=not exclusive, **window)
    sizes = b.shape_of(x, range(2, x.rank))
    before, after = (
        same_pads(b, sizes, kernel, strides) if is_same else map(b.vector, (window["pads_begin"], window["pads_end"]))
    )
    after = after + spare

    def padded(image: Port, leading: Port, trailing: Port, fill: Operand = 0) -> Port:
        return b.pad(image, [0, 0, leading], [0, 0, trailing], fill)

    if kind == "max":
        return b.max_pool(padded(x, before, after, literal(b, LOWEST, x.dtype)), kernel, strides=strides)
    counted = b.fill([1, 1, sizes], 1, x.dtype)
    if exclusive:
        counted = padded(counted, before, after)
    else:
        # At the end of an axis, Paddle counts no more padding than there is at its start.
        more = b.minimum(before, after)
        counted = padded(padded(counted, before, more, 1), before * 0, after - more)
    sums, counts = (b.avg_pool(image, kernel, strides=strides) for image in (padded(x, before, after), counted))
    return sums / counts


@extractor("paddle", "pool2d", "pool3d")
def pool(
    b: Builder,
    node: SourceNode,
    x: Port,
    sizes: Integers | None = None,
    *,
    pooling_type: _Kind,
    kernel_size: Ints = (),
    strides: Ints = (),
    paddings: Ints = (),
    ceil_mode: bool = False,
    exclusive: bool = True,
    global_pooling: bool = False,
    adaptive: bool = False,
    padding_algorithm: PaddingRule = "EXPLICIT",
    data_format: Layout = "NCHW",
) -> Port:
    """With `adaptive`, the sizes are those of the result and not of the kernel."""
    given = integers(b, sizes) if sizes else b.vector(kernel_size)

    def pooled(image: Port) -> Port:
        if adaptive and pooling_type == "max" and not global_pooling:
            raise UnsupportedError("Paddle's kernels disagree on an adaptive maximum; use adaptive_max_pool2d")
        if global_pooling or (adaptive and given.constant and set(given.type.entries()) == {1}):
            kind = ops.ReduceMax if pooling_type == "max" else ops.ReduceMean
            return b.reduce(kind, image, range(2, image.rank), keep_dims=True)
        if adaptive:
            return adaptive_means(b, image, given)
        window, kernel = window_of(x.rank - 2, strides, paddings, padding_algorithm), b.known_ints(given, "the kernel")
        return _pooled(b, image, pooling_type, kernel, window, ceil=ceil_mode, exclusive=exclusive)

    return channels_first(b, x, data_format, pooled)


@extractor("paddle", "max_pool2d_with_index", "max_pool3d_with_index")
def max_pool_with_index(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    kernel_size: Ints,
    strides: Ints = (),
    paddings: Ints = (),
    global_pooling: bool = False,
    adaptive: bool = False,
    ceil_mode: bool = False,
) -> list[Port | None]:
    if adaptive or global_pooling:
        maxima, places = adaptive_maxima(b, x, b.vector([1] * (x.rank - 2) if global_pooling else kernel_size))
        return [maxima, b.convert(places, I32)]
    window = window_of(x.rank - 2, strides, paddings, "EXPLICIT")
    maxima = _pooled(b, x, "max", kernel_size, window, ceil=ceil_mode, exclusive=True)
    is_plain = isinstance(maxima.op, ops.MaxPool) and maxima.node.inputs[0].shape == x.shape
    return [maxima, b.convert(max_positions_in_planes(b, maxima), I32) if is_plain else None]
