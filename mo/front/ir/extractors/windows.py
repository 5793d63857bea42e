"""Convolution and pooling."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from mo import ops
from mo.builder import Builder
from mo.builder.windows import WindowOptions, rounded_up, window_attributes
from mo.errors import ModelError, UnsupportedError
from mo.front.common.columns import columns_to_image
from mo.front.common.padding import pad_or_crop
from mo.front.common.reshaping import element_count
from mo.front.common.window_cells import (
    deformed_convolution,
    fixed_sizes,
    max_positions,
    patches,
    with_explicit_pads,
)
from mo.front.extractors import extractor
from mo.front.ir.values import element_type
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import I64, Ints, normalize_axis

_AutoPad: TypeAlias = Literal["explicit", "notset", "valid", "same_upper", "same_lower"]
_Rounding: TypeAlias = Literal["floor", "ceil", "ceil_torch"]


def _window(
    x: Port, strides: Ints, dilations: Ints, pads_begin: Ints, pads_end: Ints, auto_pad: _AutoPad
) -> WindowOptions:
    count, is_explicit = x.rank - 2, auto_pad in ("explicit", "notset")
    window = WindowOptions(
        strides=strides or (1,) * count,
        dilations=dilations or (1,) * count,
        pads_begin=(is_explicit and pads_begin) or (0,) * count,
        pads_end=(is_explicit and pads_end) or (0,) * count,
        padding=auto_pad if auto_pad == "same_upper" or auto_pad == "same_lower" else "explicit",
    )
    if {len(window["strides"]), len(window["dilations"]), len(window["pads_begin"]), len(window["pads_end"])} != {
        count
    }:
        raise ModelError(f"the strides, dilations or pads do not fit {x.type}")
    return window


def _ungrouped(b: Builder, node: SourceNode, weights: Port) -> tuple[Port, int]:
    """The weights without an axis for the groups, and their number."""
    if not node.op.startswith("Group"):
        return weights, 1
    shape = weights.type.static_shape
    if shape is None or len(shape) < 4:
        raise UnsupportedError(f"grouped weights need a fixed shape of at least 4 axes, but are {weights.type}")
    joined = (shape[0] * shape[1], *shape[2:])
    if isinstance(weights.op, ops.Reshape) and weights.node.inputs[0].type.dims == joined:
        return weights.node.inputs[0], shape[0]
    return b.reshape(weights, joined), shape[0]


@extractor("ir", "Convolution", "GroupConvolution", ignore=["output_padding"])
def convolution(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    *,
    strides: Ints = (),
    dilations: Ints = (),
    pads_begin: Ints = (),
    pads_end: Ints = (),
    auto_pad: _AutoPad = "explicit",
) -> Port:
    weights, groups = _ungrouped(b, node, weights)
    window = _window(x, strides, dilations, pads_begin, pads_end, auto_pad)
    before, after = window["pads_begin"], window["pads_end"]
    if min((*before, *after), default=0) < 0:
        x = pad_or_crop(b, x, b.vector([0, 0, *before]), b.vector([0, 0, *after]), 0, "constant")
        window |= WindowOptions(pads_begin=(), pads_end=())
    return b.convolution(x, weights, groups=groups, **window)


@extractor("ir", "ConvolutionBackpropData", "GroupConvolutionBackpropData")
def convolution_transpose(
    b: Builder,
    node: SourceNode,
    x: Port,
    weights: Port,
    sizes: Port | None = None,
    *,
    strides: Ints = (),
    dilations: Ints = (),
    pads_begin: Ints = (),
    pads_end: Ints = (),
    auto_pad: _AutoPad = "explicit",
    output_padding: Ints = (),
) -> Port:
    """Automatic padding is none unless the output's sizes are given."""
    weights, groups = _ungrouped(b, node, weights)
    window = _window(x, strides, dilations, pads_begin, pads_end, auto_pad) | WindowOptions(padding="explicit")
    extra = output_padding or (0,) * (x.rank - 2)
    if sizes is None:
        return b.convolution_transpose(x, weights, groups=groups, output_padding=extra, **window)
    if len(extra) != x.rank - 2 or weights.rank != x.rank or len(sizes.type.entries()) != len(extra):
        raise ModelError(f"the weights {weights.type} or the output's sizes {sizes.type} do not fit {x.type}")
    spatial, sizes = range(2, x.rank), b.convert(sizes, I64)
    spans = (b.shape_of(weights, spatial) - 1) * window["dilations"] + 1
    surplus = (b.shape_of(x, spatial) - 1) * window["strides"] + spans - sizes
    total = b.relu(surplus + extra)
    before = {"same_lower": total // 2, "same_upper": total - total // 2}.get(auto_pad) or b.vector(
        window["pads_begin"]
    )
    after = surplus - before
    if after.type.known is not None and (sizes.constant or b.flexible(after).known is not None):
        ends = after.type.known
        window |= WindowOptions(pads_begin=b.known_ints(before, "the pads"), pads_end=np.maximum(ends, 0).tolist())
        return b.convolution_transpose(
            x, weights, groups=groups, output_padding=np.maximum(-ends, 0).tolist(), **window
        )
    full = b.convolution_transpose(x, weights, groups=groups, **window | WindowOptions(pads_begin=(), pads_end=()))
    full = b.pad(full, [0] * x.rank, [0, 0, b.relu(-after)])
    return b.reshape(b.slice(full, spatial, before, before + sizes), [0, 0, sizes], special_zero=True)


@extractor("ir", "DeformableConvolution")
def deformable_convolution(
    b: Builder,
    node: SourceNode,
    x: Port,
    offsets: Port,
    weights: Port,
    mask: Port | None = None,
    *,
    strides: Ints = (),
    dilations: Ints = (),
    pads_begin: Ints = (),
    pads_end: Ints = (),
    auto_pad: _AutoPad = "explicit",
    group: int = 1,
    deformable_group: int = 1,
    bilinear_interpolation_pad: bool = False,
) -> Port:
    window = _window(x, strides, dilations, pads_begin, pads_end, auto_pad)
    window = with_explicit_pads(x, fixed_sizes(weights, node.op), window, node.op)
    return deformed_convolution(
        b, x, weights, offsets, mask, window, group, deformable_group, fades=bilinear_interpolation_pad
    )


def _rounds_up(x: Port, kernel: Ints, window: WindowOptions, rounding: _Rounding) -> bool:
    """Plain "ceil" also keeps a last window that starts beyond the input, whose value no specification gives."""
    pool = ops.MaxPool(kernel=kernel, **window_attributes(len(kernel), window))
    if rounding == "ceil" and window["padding"] == "explicit":
        pool.check(x.type, kernel)
        full = pool.replace(pads_end=(np.add(pool.pads_end, pool.strides) - 1).tolist())
        if not full.infer(x.type).may_equal(rounded_up(pool).infer(x.type)):
            raise UnsupportedError(f"rounding up gives a last window that lies wholly beyond {x.type}")
    return rounding != "floor"


@extractor("ir", "MaxPool", ignore=["exclude_pad"])
def max_pool(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    kernel: Ints,
    strides: Ints = (),
    dilations: Ints = (),
    pads_begin: Ints = (),
    pads_end: Ints = (),
    auto_pad: _AutoPad = "explicit",
    rounding_type: _Rounding = "floor",
    index_element_type: Literal["i32", "i64"] = "i64",
    axis: int = 0,
) -> list[Port]:
    window = _window(x, strides, dilations, pads_begin, pads_end, auto_pad)
    pooled = b.max_pool(x, kernel, ceil=_rounds_up(x, kernel, window, rounding_type), **window)
    # The layer always has the second output, which is refused only if something needs it.
    if len(node.outputs) < 2 or (
        window["padding"] != "explicit" and x.type.with_shape(x.shape[2:]).static_shape is None
    ):
        return [pooled]
    window = with_explicit_pads(x, kernel, window, "MaxPool with indices")
    positions = max_positions(b, x, pooled, kernel, window, column_major=False)
    if axis := normalize_axis(axis, x.rank):
        positions = b.apply(ops.FloorMod(), positions, element_count(b, x, range(axis, x.rank)))
    return [pooled, b.convert(positions, element_type(index_element_type))]


@extractor("ir", "AvgPool")
def avg_pool(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    kernel: Ints,
    exclude_pad: bool,
    strides: Ints = (),
    dilations: Ints = (),
    pads_begin: Ints = (),
    pads_end: Ints = (),
    auto_pad: _AutoPad = "explicit",
    rounding_type: _Rounding = "floor",
) -> Port:
    window = _window(x, strides, dilations, pads_begin, pads_end, auto_pad)
    ceil = _rounds_up(x, kernel, window, rounding_type)
    if exclude_pad or not (ceil and any((*window["pads_begin"], *window["pads_end"]))):
        return b.avg_pool(x, kernel, ceil=ceil, count_padding=not exclude_pad, **window)
    # Where there is padding that counts, OpenVINO also counts the cells that rounding up adds.
    return b.apply(
        rounded_up(ops.AvgPool(kernel=kernel, count_padding=True, **window_attributes(len(kernel), window))), x
    )


@extractor("ir", "Col2Im")
def col_to_image(
    b: Builder,
    node: SourceNode,
    x: Port,
    image: Port,
    kernel: Port,
    *,
    strides: Ints = (1, 1),
    dilations: Ints = (1, 1),
    pads_begin: Ints = (0, 0),
    pads_end: Ints = (0, 0),
) -> Port:
    """The batch axis is optional."""
    if {len(strides), len(dilations), len(pads_begin), len(pads_end)} != {2}:
        raise ModelError("the strides, dilations and pads must be pairs")
    window = WindowOptions(strides=strides, dilations=dilations, pads_begin=pads_begin, pads_end=pads_end)
    result = columns_to_image(b, b.to_rank(x, 3), image, kernel, window)
    return result if x.rank == 3 else b.squeeze(result, [0])


@extractor("ir", "ExtractImagePatches")
def image_patches(
    b: Builder,
    node: SourceNode,
    x: Port,
    *,
    sizes: Ints,
    strides: Ints,
    rates: Ints,
    auto_pad: Literal["valid", "same_upper", "same_lower"],
) -> Port:
    if x.rank != 4 or len(sizes) != 2:
        raise ModelError(f"patches of the sizes {list(sizes)} do not fit {x.type}")
    padding = _window(x, strides, rates, (), (), auto_pad)["padding"]
    return b.move_axis(patches(b, b.move_axis(x, 1, 3), sizes, strides, rates, padding), 3, 1)
