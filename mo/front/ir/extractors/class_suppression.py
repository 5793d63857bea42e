"""MatrixNms and MulticlassNms, which come from PaddlePaddle's detectors."""

from __future__ import annotations

from typing import Literal

import numpy as np

from mo import ops
from mo.builder import Builder, boxes
from mo.errors import UnsupportedError
from mo.front.common.class_suppression import Order, decayed, listed, of_own_boxes, of_shared_boxes
from mo.front.extractors import extractor
from mo.front.ir.values import element_type
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.types import F32


@extractor("ir", "MulticlassNms")
def multiclass_suppression(
    b: Builder,
    node: SourceNode,
    corners: Port,
    scores: Port,
    counts: Port | None = None,
    *,
    background_class: int = -1,
    iou_threshold: float = 0.0,
    keep_top_k: int = -1,
    nms_eta: float = 1.0,
    nms_top_k: int = -1,
    normalized: bool = True,
    output_type: Literal["i32", "i64"] = "i64",
    score_threshold: float = 0.0,
    sort_result_across_batch: bool = False,
    sort_result_type: Order = "none",
) -> list[Port]:
    """A score that equals its threshold counts, and so does an overlap."""
    if nms_eta < 1 and iou_threshold > 0.5:
        raise UnsupportedError("adaptive suppression (nms_eta below 1) is not supported")
    dtype, corners, scores = corners.dtype, b.convert(corners, F32), b.convert(scores, F32)
    eligible = b.apply(ops.GreaterEqual(), scores, boxes.exact(b, score_threshold))
    if counts is not None and scores.rank == 2:
        found = of_own_boxes(b, corners, scores, eligible, counts, nms_top_k, background_class)
    else:
        found = of_shared_boxes(b, corners, scores, eligible, nms_top_k, background_class)
    width = b.size_of(found.scores, 2)
    extents = b.reshape(found.corners if normalized else found.corners + [0, 0, 1, 1], [-1, width, 4])
    threshold = float(np.nextafter(np.float32(iou_threshold), np.float32(0)))
    # Even boxes that are far apart reach a threshold of 0.
    most = -1 if iou_threshold > 0 else 1
    kept = boxes.survivors(b, extents, b.reshape(found.kept, [-1, 1, width]), min(threshold, 1), most)
    found = found._replace(kept=b.reshape(kept, b.shape_of(found.scores)))
    rows, *rest = listed(b, found, keep_top_k, sort_result_type, sort_result_across_batch, element_type(output_type))
    return [b.convert(rows, dtype), *rest]


@extractor("ir", "MatrixNms")
def matrix_suppression(
    b: Builder,
    node: SourceNode,
    corners: Port,
    scores: Port,
    *,
    background_class: int = -1,
    decay_function: Literal["linear", "gaussian"] = "linear",
    gaussian_sigma: float = 2.0,
    keep_top_k: int = -1,
    nms_top_k: int = -1,
    normalized: bool = True,
    output_type: Literal["i32", "i64"] = "i64",
    post_threshold: float = 0.0,
    score_threshold: float = 0.0,
    sort_result_across_batch: bool = False,
    sort_result_type: Order = "none",
) -> list[Port]:
    dtype, corners, scores = corners.dtype, b.convert(corners, F32), b.convert(scores, F32)
    eligible = b.apply(ops.Greater(), scores, boxes.exact(b, score_threshold))
    found = of_shared_boxes(b, corners, scores, eligible, nms_top_k, background_class)
    sigma = gaussian_sigma if decay_function == "gaussian" else None
    found = decayed(b, found, sigma, post_threshold, normalized=normalized)
    # OpenVINO sorts by class only across the batch.
    order = sort_result_type if sort_result_across_batch else "score"
    rows, *rest = listed(b, found, keep_top_k, order, sort_result_across_batch, element_type(output_type))
    return [b.convert(rows, dtype), *rest]
