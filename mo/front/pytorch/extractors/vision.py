"""The ops that torchvision adds."""

from __future__ import annotations

from mo import ops
from mo.builder import Builder
from mo.builder.windows import WindowOptions
from mo.errors import ModelError
from mo.front.common import boxes
from mo.front.common.window_cells import deformed_convolution
from mo.front.pytorch.calls import Call, aten
from mo.graph.graph import Port
from mo.graph.types import I64


@aten("torchvision.nms")
def non_max_suppression(b: Builder, call: Call, *, dets: Port, scores: Port, iou_threshold: float) -> Port:
    """A box whose corners are in the wrong order overlaps nothing, where the core op would swap them."""
    low, high = b.split(dets, 1, 2)
    corners = b.concat([low, b.maximum(low, high)], 1)
    overlap = b.constant(iou_threshold, precise=True)
    return boxes.suppress(b, corners, scores, b.size_of(dets, 0), overlap, boxes.LOWEST)[0]


@aten("torchvision.roi_align")
def roi_align(
    b: Builder,
    call: Call,
    *,
    x: Port,
    rois: Port,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    sampling_ratio: int,
    aligned: bool,
) -> Port:
    """Each row of `rois` is the number of an image, and then a box."""
    size = pooled_height, pooled_width
    op = ops.RoiAlign(size=size, scale=spatial_scale, sampling_ratio=max(sampling_ratio, 0), aligned=aligned)
    return b.apply(op, x, b.slice(rois, [1], [1], [5]), b.convert(b.gather(rois, 0, 1), I64))


@aten("torchvision.deform_conv2d")
def deformable_convolution(
    b: Builder,
    call: Call,
    *,
    x: Port,
    weight: Port,
    offset: Port,
    mask: Port,
    bias: Port,
    stride_h: int,
    stride_w: int,
    pad_h: int,
    pad_w: int,
    dilation_h: int,
    dilation_w: int,
    groups: int,
    offset_groups: int,
    use_mask: bool,
) -> Port:
    strides, pads, dilations = (stride_h, stride_w), (pad_h, pad_w), (dilation_h, dilation_w)
    if min(*strides, *dilations, groups, offset_groups) < 1:
        raise ModelError("its strides, dilations and groups are not all positive")
    window = WindowOptions(strides=strides, dilations=dilations, pads_begin=pads, pads_end=pads, padding="explicit")
    result = deformed_convolution(b, x, weight, offset, mask if use_mask else None, window, groups, offset_groups)
    return b.add_bias(result, bias)
