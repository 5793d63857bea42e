"""The layers of object detectors."""

from __future__ import annotations

from mo import ops
from mo.back.emitting import emitter
from mo.back.ir.layer import IrWriter, Layer
from mo.graph.graph import Port


@emitter("ir", ops.RegionYolo)
def region_yolo(w: IrWriter, op: ops.RegionYolo, *inputs: Port) -> Layer:
    return Layer("RegionYolo", 1, inputs, **op.attributes)


@emitter("ir", ops.DetectionOutput)
def detection_output(w: IrWriter, op: ops.DetectionOutput, *inputs: Port) -> Layer:
    data = op.attributes | {"code_type": f"caffe.PriorBoxParameter.{op.code_type}"}
    unused = {"decrease_label_id": False, "input_height": 1, "input_width": 1, "objectness_score": 0}
    return Layer("DetectionOutput", 1, inputs, normalized=True, **data, **unused)


@emitter("ir", ops.Proposal)
def proposal(w: IrWriter, op: ops.Proposal, *inputs: Port) -> Layer:
    return Layer(
        "Proposal",
        4,
        inputs,
        base_size=op.base_size,
        feat_stride=op.feat_stride,
        ratio=op.ratios,
        scale=op.scales,
        min_size=op.min_size,
        pre_nms_topn=op.pre_nms_topn,
        post_nms_topn=op.post_nms_topn,
        nms_thresh=op.nms_threshold,
        clip_before_nms=True,
        clip_after_nms=False,
        normalize=False,
        box_size_scale=1,
        box_coordinate_scale=1,
        framework="",
    )


@emitter("ir", ops.ROIPooling)
def roi_pooling(w: IrWriter, op: ops.ROIPooling, *inputs: Port) -> Layer:
    sizes = {"output_size": op.size, "pooled_h": op.size[0], "pooled_w": op.size[1]}
    return Layer("ROIPooling", 2, inputs, spatial_scale=op.spatial_scale, method="max", **sizes)


@emitter("ir", ops.PSROIPooling)
def ps_roi_pooling(w: IrWriter, op: ops.PSROIPooling, *inputs: Port) -> Layer:
    return Layer("PSROIPooling", 1, inputs, mode="average", spatial_bins_x=1, spatial_bins_y=1, **op.attributes)
