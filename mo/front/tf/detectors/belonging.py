"""Holds a pipeline config against the graph. What the graph does not show plainly is not compared."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mo.errors import OptionError
from mo.front.source import SourceGraph, SourceNode
from mo.front.tf.detectors.config import FIXED_SHAPE, KEEP_ASPECT_RATIO, Config, Resizer, Stage
from mo.front.tf.detectors.names import ROWS, SUPPRESSION
from mo.graph.network import post_order

_CONVOLUTIONS = ("Conv2D", "DepthwiseConv2dNative")
_PRODUCTS = ("MatMul", "BatchMatMul", "BatchMatMulV2", "Einsum")
# The config's names for the fields of a Stage.
_PROPOSAL_FIELDS = {
    "total": "first_stage_max_proposals",
    "overlap": "first_stage_nms_iou_threshold",
    "floor": "first_stage_nms_score_threshold",
}
_DETECTION_FIELDS = {
    "classes": "num_classes",
    "per_class": "max_detections_per_class",
    "total": "max_total_detections",
    "overlap": "iou_threshold",
    "floor": "score_threshold",
    "sigma": "soft_nms_sigma",
}


def check_config(graph: SourceGraph) -> None:
    for node in graph:
        if node.op == ROWS and (found := list(_differences(graph, node))):
            raise OptionError(
                f"'{node.attributes['config'].file}' does not belong to this graph:\n  " + "\n  ".join(found) + "\n"
                "Give the config that it was exported with. To change a setting, export the graph again."
            )


def _differences(graph: SourceGraph, rows: SourceNode) -> Iterator[str]:
    config: Config = rows.attributes["config"]
    nodes = graph.ordered(rows.inputs[:2])
    stages = list(dict.fromkeys(stage for pair in _nested(graph, nodes) if (stage := _stage(*pair))))
    kinds = {node.op for _, node in _nested(graph, nodes)}
    has_two_stages = len(stages) > 1 or "CropAndResize" in kinds
    if has_two_stages and not config.proposals:
        yield "it describes an ssd model, but the graph has two stages, as a faster_rcnn has"
        return
    if config.proposals and not has_two_stages and kinds.isdisjoint(_PRODUCTS):
        yield "it describes a faster_rcnn model, but the graph has one stage, as an ssd has"
        return
    if not graph.is_cut_inside:
        yield from _resizer_differences(graph, nodes, config.resizer, rows.attributes["exported_size"])
    if config.proposals and len(stages) == 2:
        yield from _stage_differences(config.proposals, stages[0], _PROPOSAL_FIELDS)
    # If only one of two suppressions shows, it is the last if it has several classes.
    if stages and (not config.proposals or len(stages) == 2 or (stages[-1].classes or 1) > 1):
        yield from _stage_differences(config.detections, stages[-1], _DETECTION_FIELDS)
    yield from _decoding_differences(graph, rows, config)
    has_masks = len(rows.inputs) > 4
    if has_masks and not config.predicts_masks:
        yield "predict_instance_masks is false, but the graph has masks"
    if config.predicts_masks and config.has_mask_stage and not has_masks:
        yield "predict_instance_masks is true, but the graph has no masks"


def _nested(graph: SourceGraph, nodes: Iterable[SourceNode]) -> Iterator[tuple[SourceGraph, SourceNode]]:
    """These nodes and those in their bodies, each with its graph."""
    for node in nodes:
        yield graph, node
        for body in node.bodies:
            yield from _nested(body, body)


def _numbers(graph: SourceGraph, tensor: str) -> list[Any]:
    """The entries of a constant that has one or two."""
    value = graph.constant(tensor)
    return [] if value is None or value.size > 2 else list(value.numpy().ravel().tolist())


def _number(graph: SourceGraph, tensor: str) -> Any:
    numbers = _numbers(graph, tensor)
    return numbers[0] if len(numbers) == 1 else None


def _stage(graph: SourceGraph, node: SourceNode) -> Stage | None:
    if node.op == SUPPRESSION:
        return Stage(*node.attributes["plan"].limits)
    if "NonMaxSuppression" not in node.op:
        return None
    numbers = [*(_number(graph, tensor) for tensor in node.inputs[2:]), None, None, None, None]
    if node.op == "CombinedNonMaxSuppression":
        return Stage(None, numbers[0], numbers[1], numbers[2], numbers[3], None)
    # Exports up to 2018 filter by score in front of the op.
    return Stage(None, None, None, numbers[1], None if numbers[2] == -math.inf else numbers[2], None)


def _stage_differences(stated: Stage, found: Stage, names: dict[str, str]) -> Iterator[str]:
    # A list of static shape is no longer than what all the classes can give.
    if found.classes and found.per_class and found.total == found.classes * found.per_class <= (stated.total or 0):
        found = found._replace(total=None) if stated.per_class else found
    for field, name in names.items():
        ours, theirs = getattr(stated, field), getattr(found, field)
        if theirs is not None and not _is_close(ours, theirs):
            yield f"{name} is {ours:g}, but the graph has {theirs:g}"


def _is_close(first: float, second: float) -> bool:
    """Up to the rounding to float32."""
    return math.isclose(first, second, rel_tol=1e-6, abs_tol=1e-37)


def _resizer_differences(
    graph: SourceGraph, nodes: Sequence[SourceNode], resizer: Resizer, exported: tuple[int, ...] | None
) -> Iterator[str]:
    first = next((node for node in nodes if node.op in _CONVOLUTIONS), None)
    if first is None:
        return
    front = list(_nested(graph, graph.ordered(first.inputs[:1])))
    resizes = [(home, node) for home, node in front if node.op.startswith("Resize") and len(node.inputs) == 2]
    # TensorFlow leaves out a resize to the size that the image has.
    size = _constant_size(resizes[0][0], resizes[0][1].inputs[1]) if resizes else exported
    if resizer.kind == FIXED_SHAPE and size != resizer.sizes:
        found = "{}x{}".format(*size) if size else "no fixed size"
        yield "{} is {}x{}, but the graph resizes to {}".format(FIXED_SHAPE, *resizer.sizes or (), found)
    elif resizer.kind != FIXED_SHAPE and size and not exported:
        yield "it has a {}, but the graph resizes every image to {}x{}".format(resizer.kind, *size)
    elif resizer.kind == KEEP_ASPECT_RATIO and not exported:
        numbers = {x for home, node in front for tensor in node.outputs for x in _numbers(home, tensor)}
        for name, side in zip(("min_dimension", "max_dimension"), resizer.sizes or (), strict=True):
            if side not in numbers:
                yield f"{name} is {side}, which the graph's resizer does not use"


def _constant_size(graph: SourceGraph, tensor: str) -> tuple[int, ...] | None:
    node = graph.producer(tensor)
    sizes = [_number(graph, part) for part in node.inputs] if node and node.op == "Pack" else _numbers(graph, tensor)
    return tuple(sizes) if len(sizes) == 2 and None not in sizes else None


def _decoding_differences(graph: SourceGraph, rows: SourceNode, config: Config) -> Iterator[str]:
    def sources(node: SourceNode) -> list[SourceNode]:
        if node.op in (*_CONVOLUTIONS, *_PRODUCTS, "Shape"):
            return []
        return [source for tensor in node.reads if (source := graph.producer(tensor))]

    after_network = list(post_order([rows], sources))
    converters = {node.op.upper() for node in after_network} & {"SIGMOID", "SOFTMAX"}
    # A first stage always has a Softmax, and masks have a Sigmoid.
    is_unexpected = config.score_converter == "IDENTITY" and converters and not config.proposals
    if config.score_converter not in ("IDENTITY", *converters) or is_unexpected:
        found = " and ".join(sorted(converters)) or "IDENTITY"
        yield f"score_converter is {config.score_converter}, but the graph has {found}"
    divisors = [_number(graph, node.inputs[-1]) for node in after_network if node.op == "RealDiv" and node.inputs]
    scales = [divisor for divisor in divisors if divisor is not None]
    # An optimizer may have turned the divisions into products. The box coder has at least four.
    for name, scale in config.box_scales.items() if len(scales) >= 4 else ():
        if not any(_is_close(scale, other) for other in scales):
            yield f"{name} is {scale:g}, which the graph's box coder does not use"
