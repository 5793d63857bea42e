"""Builder methods for convolution and pooling."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypedDict, Unpack

from mo import ops
from mo.builder.movement import MovementBuilder
from mo.graph.graph import Port


class WindowOptions(TypedDict, total=False):
    """One entry per spatial axis. What is left out, or empty, is neutral."""

    strides: Sequence[int]
    dilations: Sequence[int]
    pads_begin: Sequence[int]
    pads_end: Sequence[int]
    padding: ops.Padding


def window_attributes(count: int, window: WindowOptions) -> dict[str, Any]:
    padding = window.get("padding", "explicit")
    explicit = padding == "explicit"
    return {
        "strides": tuple(window.get("strides") or (1,) * count),
        "dilations": tuple(window.get("dilations") or (1,) * count),
        "pads_begin": tuple((explicit and window.get("pads_begin")) or (0,) * count),
        "pads_end": tuple((explicit and window.get("pads_end")) or (0,) * count),
        "padding": padding,
    }


def _rounding_up(pool: ops.Pool) -> list[int]:
    """The extra pads at the end with which rounding down gives what rounding up would, at every input size."""
    if pool.padding != "explicit":
        return [0] * len(pool.kernel)
    axes = zip(pool.kernel, pool.dilations, pool.strides, pool.pads_end, strict=False)
    return [max(0, min(stride - 1, (size - 1) * dilation - pad)) for size, dilation, stride, pad in axes]


def rounded_up(pool: ops.Pool) -> ops.Pool:
    """The pool whose output size rounds up, by more padding."""
    return pool.replace(pads_end=list(map(sum, zip(pool.pads_end, _rounding_up(pool), strict=False))))


class WindowBuilder(MovementBuilder):
    def convolution(self, x: Port, weights: Port, *, groups: int = 1, **window: Unpack[WindowOptions]) -> Port:
        """Channels first. The weights are [out, in / groups, *kernel]."""
        return self.apply(ops.Convolution(groups=groups, **window_attributes(weights.rank - 2, window)), x, weights)

    def convolution_transpose(
        self,
        x: Port,
        weights: Port,
        *,
        groups: int = 1,
        output_padding: Sequence[int] = (),
        **window: Unpack[WindowOptions],
    ) -> Port:
        """Channels first. The weights are [in, out / groups, *kernel]."""
        count = weights.rank - 2
        extra = tuple(output_padding) or (0,) * count
        op = ops.ConvolutionTranspose(groups=groups, output_padding=extra, **window_attributes(count, window))
        return self.apply(op, x, weights)

    def add_bias(self, x: Port, bias: Port | None, axis: int = 1) -> Port:
        """Add a vector along an axis, if there is one."""
        return x if bias is None else x + self.along_axis(bias, axis, x.rank)

    def max_pool(self, x: Port, kernel: Sequence[int], *, ceil: bool = False, **window: Unpack[WindowOptions]) -> Port:
        """With `ceil` the output size rounds up, but no window starts beyond the input."""
        pool = ops.MaxPool(kernel=tuple(kernel), **window_attributes(len(kernel), window))
        return self.apply(rounded_up(pool) if ceil else pool, x)

    def avg_pool(
        self,
        x: Port,
        kernel: Sequence[int],
        *,
        ceil: bool = False,
        count_padding: bool = False,
        **window: Unpack[WindowOptions],
    ) -> Port:
        """`ceil` is as for `max_pool`. Cells that only rounding up brings into a window never count."""
        pool = ops.AvgPool(kernel=tuple(kernel), count_padding=count_padding, **window_attributes(len(kernel), window))
        if ceil and any(extra := _rounding_up(pool)):
            if count_padding and any(pool.pads_begin + pool.pads_end):
                x = self.pad(x, (0, 0, *pool.pads_begin), (0, 0, *pool.pads_end))
                pool = pool.replace(pads_begin=[0] * len(kernel), pads_end=[0] * len(kernel))
            pool = pool.replace(pads_end=list(map(sum, zip(pool.pads_end, extra, strict=False))), count_padding=False)
        return self.apply(pool, x)
