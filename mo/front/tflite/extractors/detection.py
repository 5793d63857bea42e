"""Non-maximum suppression, and the post-processing of SSD models."""

from __future__ import annotations

from collections.abc import Sequence

from mo.builder import Builder
from mo.errors import UnsupportedError
from mo.front.common import boxes as common
from mo.front.common.ssd_post_process import just_below, post_process
from mo.front.extractors import extractor
from mo.front.source import SourceNode
from mo.front.tflite.flatbuffer import flexible_map
from mo.graph.graph import Port


@extractor("tflite", "NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5")
def non_max_suppression(
    b: Builder,
    node: SourceNode,
    boxes: Port,
    scores: Port,
    limit: Port,
    overlap: Port,
    floor: Port,
    sigma: Port | None = None,
) -> Sequence[Port]:
    softness = float(b.known(b.scalar(sigma), "sigma")) if sigma else 0
    if softness and b.known(b.scalar(overlap), "the IoU threshold of soft suppression") < 1:
        raise UnsupportedError("soft suppression with an IoU threshold below 1 is not supported")
    overlap = b.scalar(overlap)
    below = overlap * (1 - 2**-24) if overlap.constant is None else just_below(float(b.known(overlap, "the threshold")))
    chosen, kept = common.suppress(b, boxes, scores, limit, below, floor, softness)
    lists = [chosen, kept] if sigma else [chosen]
    return [*(common.padded_to(b, x, limit) for x in lists), common.count_of(b, chosen)]


@extractor("tflite", "TFLite_Detection_PostProcess")
def detection_post_process(
    b: Builder, node: SourceNode, offsets: Port, scores: Port, anchors: Port, *, options: bytes
) -> Sequence[Port]:
    return post_process(b, offsets, scores, anchors, flexible_map(options))
