"""Detectors from the Object Detection API. Their code is imported only for a graph that needs it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from mo.plugin import FrontReplacementPattern, OptionError, SourceGraph, UnsupportedError

# Attributes that told the old tool how to imitate the graph's own post-processing, which mo keeps.
_HINTS = "clip_before_nms clip_after_nms code_type pad_mode resize_mode instances"
_API_HINTS = (
    f"{_HINTS} operation_to_add outputs replacements start_nodes end_nodes background_label_id masks_node_prefix_name "
    "disable_prior_boxes_layers_generator swap_proposals do_not_swap_proposals coordinates_swap_method"
)
_RETINANET_HINTS = f"{_HINTS} variance top_k"
# The old file's values, which are also what keras-retinanet exports with.
_RETINANET_LIMITS = {"confidence_threshold": 0.05, "keep_top_k": 300}


def _refuse_others(attributes: Mapping[str, Any], hints: str) -> None:
    if others := sorted(attributes.keys() - hints.split()):
        raise UnsupportedError(
            f"--transformations_config sets '{others[0]}', but the detections are the graph's own. "
            "To change a setting, export the graph again."
        )


def _suppresses(graph: SourceGraph) -> bool:
    return any("NonMaxSuppression" in node.op for node in graph.walk())


class FlattenDetectorFlow(FrontReplacementPattern):
    """A detector's loop over one image -> its body; a conditional that picks a size -> Select."""

    run_before = ("BatchSuppressions",)

    def run(self, graph: SourceGraph) -> None:
        has_config = self.context.options.tensorflow_object_detection_api_pipeline_config
        if self.context.is_main(graph) and (has_config or _suppresses(graph)):
            from mo.front.tf.detectors.flow import mark_flow

            mark_flow(graph)


class BatchSuppressions(FrontReplacementPattern):
    """The Object Detection API's suppression for each class -> one for all, with results of fixed sizes."""

    def run(self, graph: SourceGraph) -> None:
        if _suppresses(graph):
            from mo.front.tf.detectors.batching import batch_suppressions

            batch_suppressions(graph)


class ObjectDetectionAPI(FrontReplacementPattern):
    """Stands for the old tool's JSON files, which only tell where the parts of one exporter version's graph are."""

    enabled = False
    stage = "load"

    def run(self, graph: SourceGraph) -> None:
        if not self.context.options.tensorflow_object_detection_api_pipeline_config:
            raise OptionError(
                "This --transformations_config needs --tensorflow_object_detection_api_pipeline_config. "
                "Without both, the graph keeps TensorFlow's own outputs."
            )
        _refuse_others(self.config, _API_HINTS)
        self.context.warn("--transformations_config is no longer needed: the pipeline config is enough.")


class CheckPipelineConfig(FrontReplacementPattern):
    """Refuses an Object Detection API config that differs from the graph, and says in what."""

    run_after = ("BatchSuppressions",)

    def run(self, graph: SourceGraph) -> None:
        if self.context.options.tensorflow_object_detection_api_pipeline_config:
            from mo.front.tf.detectors.belonging import check_config

            check_config(graph)


class CompleteTwoStages(FrontReplacementPattern):
    """A two-stage detector with its config -> the same with the input `image_info`, and with its masks."""

    def run(self, graph: SourceGraph) -> None:
        if self.context.options.tensorflow_object_detection_api_pipeline_config:
            from mo.front.tf.detectors.interface import complete_two_stages

            complete_two_stages(graph)


class RetinaNetFilteredDetectionsReplacement(FrontReplacementPattern):
    """keras-retinanet's boxes, scores and labels -> one list of detections."""

    enabled = False
    preserves_values = False

    def run(self, graph: SourceGraph) -> None:
        if self.context.is_main(graph):
            from mo.front.tf.detectors.interface import list_retinanet_detections

            changed = {name: x for name, x in self.config.items() if (name, x) not in _RETINANET_LIMITS.items()}
            _refuse_others(changed, _RETINANET_HINTS)
            list_retinanet_detections(graph)
