"""The ops of Faster R-CNN, R-FCN and Mask R-CNN."""

from __future__ import annotations

import numpy as np

from mo.plugin import (
    Builder,
    Floats,
    Ints,
    ModelError,
    Port,
    SourceNode,
    UnsupportedError,
    boxes,
    extractor,
    lowerings,
    ops,
)


@extractor("mxnet", "_contrib_Proposal", "_contrib_MultiProposal", "Proposal", ignore=["output_score"])
def proposal(
    b: Builder,
    node: SourceNode,
    probabilities: Port,
    deltas: Port,
    image: Port,
    *,
    rpn_pre_nms_top_n: int = 6000,
    rpn_post_nms_top_n: int = 300,
    threshold: float = 0.7,
    rpn_min_size: int = 16,
    scales: Floats = (4.0, 8.0, 16.0, 32.0),
    ratios: Floats = (0.5, 1.0, 2.0),
    feature_stride: int = 16,
    iou_loss: bool = False,
) -> list[Port]:
    """Regions and their scores. Too few are repeated in turn, and the boxes differ from those of Caffe's layer."""
    if not scales or min(feature_stride, rpn_post_nms_top_n, *ratios or (0,)) <= 0:
        raise ModelError("its stride, ratios, scales and rpn_post_nms_top_n must be positive")
    count, past_end = len(ratios) * len(scales), boxes.exact(b, [0, 0, 1, 1])

    def per_cell(x: Port, *sizes: int) -> Port:
        return b.reshape(b.transpose(x, (0, 2, 3, 1)), [0, -1, *sizes], special_zero=True)

    cells = boxes.cells(b, deltas)
    anchors = cells * boxes.exact(b, feature_stride) + boxes.exact(
        b, lowerings.base_anchors(feature_stride, ratios, scales, has_whole_areas=True)
    )
    moves, scores = per_cell(deltas, count, 4), per_cell(b.split(probabilities, 1, [count, count])[1], count, 1)
    corners = anchors + moves if iou_loss else boxes.shifted(b, anchors + past_end, moves) - past_end
    image = b.reshape(image, [-1, 1, 1, 3])
    extent, least = b.gather(image, [1, 0, 1, 0], 3), b.gather(image, [2], 3) * rpn_min_size
    corners = b.maximum(b.minimum(corners, extent - 1), 0)
    low, high = b.split(corners, 3, 2)
    is_small = b.reduce(ops.ReduceAny, b.apply(ops.Less(), high - low + 1, least), [3], keep_dims=True)
    is_padding = b.apply(ops.GreaterEqual(), cells, b.apply(ops.Floor(), extent / feature_stride))
    is_unfit = b.apply(ops.LogicalOr(), is_small, b.reduce(ops.ReduceAny, is_padding, [3], keep_dims=True))
    corners = b.select(is_small, corners + least * boxes.exact(b, [-0.5, -0.5, 0.5, 0.5]), corners)

    scores = b.reshape(b.select(is_unfit, -1, scores), [0, -1], special_zero=True)
    scores, order = boxes.best_first(b, scores, rpn_pre_nms_top_n)
    corners = b.gather(b.reshape(corners, [0, -1, 4], special_zero=True), order, 1, batch_dims=1)
    everyone = b.fill([b.size_of(scores, 0), 1, b.size_of(scores, 1)], True)
    kept = b.squeeze(boxes.survivors(b, corners + past_end, everyone, threshold, rpn_post_nms_top_n), [1])
    kept, order = boxes.chosen_first(b, kept, rpn_post_nms_top_n)
    found = b.reduce(ops.ReduceSum, b.convert(kept, np.int64), [1], keep_dims=True)
    order = b.gather(order, b.apply(ops.Mod(), b.range(0, rpn_post_nms_top_n), found), 1, batch_dims=1)
    regions = boxes.numbered(b, b.gather(corners, order, 1, batch_dims=1))
    return [b.reshape(regions, [-1, 5]), b.reshape(b.gather(scores, order, 1, batch_dims=1), [-1, 1])]


def _known_images(b: Builder, regions: Port) -> tuple[Port, Port]:
    """The regions without negative image numbers, and a factor that zeroes the results of those that had one."""
    images, corners = b.split(regions, 1, [1, 4])
    is_real = b.convert(b.elementwise(ops.Greater(), images, -1), regions.dtype)
    return b.concat([b.relu(images), corners], 1), b.unsqueeze(is_real, [2, 3])


@extractor("mxnet", "ROIPooling")
def roi_pooling(
    b: Builder, node: SourceNode, x: Port, regions: Port, *, pooled_size: Ints, spatial_scale: float
) -> Port:
    regions, is_real = _known_images(b, regions)
    return b.apply(ops.ROIPooling(size=pooled_size, spatial_scale=spatial_scale), x, regions) * is_real


@extractor("mxnet", "_contrib_PSROIPooling")
def ps_roi_pooling(
    b: Builder,
    node: SourceNode,
    x: Port,
    regions: Port,
    *,
    spatial_scale: float,
    output_dim: int,
    pooled_size: int,
    group_size: int = 0,
) -> Port:
    if group_size not in (0, pooled_size):
        raise UnsupportedError(f"a group_size of {group_size} with a pooled_size of {pooled_size} is not supported")
    return b.apply(
        ops.PSROIPooling(spatial_scale=spatial_scale, output_dim=output_dim, group_size=pooled_size), x, regions
    )


@extractor("mxnet", "_contrib_ROIAlign")
def roi_align(
    b: Builder,
    node: SourceNode,
    x: Port,
    regions: Port,
    *,
    pooled_size: Ints,
    spatial_scale: float,
    sample_ratio: int = -1,
    position_sensitive: bool = False,
    aligned: bool = False,
) -> Port:
    regions, is_real = _known_images(b, regions)
    op = ops.RoiAlign(size=pooled_size, scale=spatial_scale, sampling_ratio=max(sample_ratio, 0), aligned=aligned)
    y = b.apply(op, x, b.slice(regions, [1], [1], [5]), b.convert(b.gather(regions, 0, 1), np.int64))
    if position_sensitive:
        # Each bin has channels of its own: the diagonal of bins by bins.
        bins = pooled_size[0] * pooled_size[1]
        own = b.reshape(b.range(0, bins) * (bins + 1), pooled_size)
        y = b.gather(b.reshape(y, [0, -1, bins * bins], special_zero=True), own, 2)
    return y * is_real
