"""The layers of Faster R-CNN and R-FCN."""

from __future__ import annotations

import re
from collections.abc import Sequence

from mo.plugin import (
    Builder,
    Floats,
    FrontReplacementPattern,
    Importer,
    Port,
    Skip,
    SourceGraph,
    SourceMatch,
    SourceNode,
    UnsupportedError,
    extractor,
    ops,
    p,
)

_ROWS, _LEAST_SCORE = 300, 1e-30
_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
_ENTRY = re.compile(
    rf"""[\s,]*+['"]?(\w++)['"]?\s*+:\s*+(?:!!python/(?:tuple|list)\s*+)?({_NUMBER}|[\[(](?:[\s,]*+{_NUMBER})*+[\s,]*+[\])])"""
)


def parse_param_str(text: str) -> dict[str, float | Floats]:
    """Names with numbers or lists of numbers, written as YAML or as a Python dictionary. Nothing is evaluated."""
    text, at, found = text.strip().removeprefix("{").removesuffix("}").rstrip(", \t\r\n"), 0, {}
    while at < len(text):
        if not (entry := _ENTRY.match(text, at)):
            raise UnsupportedError(f"param_str may hold only names with numbers, but has {text[at:].strip()!r:.60}")
        numbers = tuple(map(float, re.findall(_NUMBER, entry[2])))
        found[entry[1]], at = numbers if entry[2][0] in "[(" else numbers[0], entry.end()
    return found


class PythonProposal(FrontReplacementPattern):
    """Python(layer: "ProposalLayer", param_str) -> Proposal."""

    stage = "load"
    pattern = p.op("Python")

    def rewrite(self, graph: SourceGraph, m: SourceMatch) -> SourceNode | Skip:
        if m.root.attributes.get("layer") != "ProposalLayer":
            return Skip("it is another Python layer")
        return SourceNode("Proposal", m.root.inputs, {"param_str": m.root.attributes.get("param_str", "")})


@extractor("caffe", "Proposal")
def proposal(
    b: Importer,
    node: SourceNode,
    scores: Port,
    deltas: Port,
    image: Port,
    *,
    param_str: str | None = None,
    feat_stride: int = 16,
    base_size: int = 16,
    min_size: int = 16,
    ratio: Floats = (),
    ratios: Floats = (),
    scale: Floats = (),
    scales: Floats = (),
    pre_nms_topn: int = 6000,
    post_nms_topn: int = _ROWS,
    nms_thresh: float = 0.7,
) -> Sequence[Port]:
    """The defaults are py-faster-rcnn's test settings.

    Its Python layer, which has the `param_str`, drops a box under `min_size`. The forks' C++ layer scores it 0.
    """
    if param_str is not None:
        settings = proposal.bind_attributes(SourceNode(node.op, attributes=parse_param_str(param_str)), ())
        # A score of 0 must mark the small boxes alone, so the others are lifted above it.
        lift = b.relu(-b.reduce(ops.ReduceMin, scores))
        lifted = b.maximum(scores + lift, b.constant(_LEAST_SCORE, scores.dtype, precise=True))
        regions, best = proposal(b, node, lifted, deltas, b.slice(image, [-1], [0], [3]), **settings)
        return _without_unscored(b, regions, best, lift, settings.get("post_nms_topn", _ROWS))
    for name, plural, singular in (("ratio", ratios, ratio), ("scale", scales, scale)):
        if plural and singular:
            b.warn(f"both '{name}s' and '{name}' are given; '{name}s' is used")
    op = ops.Proposal(
        base_size=base_size,
        feat_stride=feat_stride,
        ratios=ratios or ratio or (0.5, 1.0, 2.0),
        scales=scales or scale or (8.0, 16.0, 32.0),
        min_size=min_size,
        pre_nms_topn=pre_nms_topn,
        post_nms_topn=post_nms_topn,
        nms_threshold=nms_thresh,
    )
    # The first image's description serves the whole batch, as in the fork.
    first = b.reshape(b.gather(image, 0), [-1]) if image.rank > 1 else image
    regions, best = b.apply_all(
        op, scores, deltas, first if first.shape in ((3,), (4,)) else b.gather(first, [0, 1, 2])
    )
    return regions, b.unsqueeze(best, [1])


def _without_unscored(b: Builder, regions: Port, scores: Port, lift: Port, rows: int) -> Sequence[Port]:
    """Ends each image's list at its first score of 0. Such boxes come last, so they have suppressed no others."""
    # OpenVINO leaves any numbers in the scores behind the end of a list, so its marker counts too.
    images, positions = b.slice(regions, [1], [0], [1]), b.range(0, rows)
    stops = b.apply(ops.LogicalOr(), b.elementwise(ops.Less(), images, 0), b.elementwise(ops.LessEqual(), scores, 0))
    count = b.reduce(ops.ReduceMin, b.select(b.reshape(stops, [-1, rows]), positions, rows), [1], keep_dims=True)
    is_real, is_end = (b.reshape(b.apply(kind(), positions, count), [-1, 1]) for kind in (ops.Less, ops.Equal))
    padding = b.select(is_end, b.constant([-1, 0, 0, 0, 0], regions.dtype), 0)
    return b.select(is_real, regions, padding), b.select(is_real, scores - lift, 0)


def _regions(b: Builder, regions: Port) -> Port:
    return regions if regions.rank == 2 else b.reshape(regions, [-1, 5])


@extractor("caffe", "ROIPooling")
def roi_pooling(
    b: Builder, node: SourceNode, x: Port, regions: Port, *, pooled_h: int, pooled_w: int, spatial_scale: float = 1.0
) -> Port:
    return b.apply(ops.ROIPooling(size=(pooled_h, pooled_w), spatial_scale=spatial_scale), x, _regions(b, regions))


@extractor("caffe", "PSROIPooling")
def ps_roi_pooling(
    b: Builder, node: SourceNode, x: Port, regions: Port, *, spatial_scale: float, output_dim: int, group_size: int
) -> Port:
    op = ops.PSROIPooling(spatial_scale=spatial_scale, output_dim=output_dim, group_size=group_size)
    return b.apply(op, x, _regions(b, regions))
