"""Detectors from the Object Detection API. Their code is imported only for a graph that needs it."""

from __future__ import annotations

from mo.plugin import FrontReplacementPattern, OptionError, SourceGraph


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
        self.context.warn("--transformations_config is no longer needed: the pipeline config is enough.")


class CheckPipelineConfig(FrontReplacementPattern):
    """Refuses an Object Detection API config that differs from the graph, and says in what."""

    run_after = ("BatchSuppressions",)

    def run(self, graph: SourceGraph) -> None:
        if self.context.options.tensorflow_object_detection_api_pipeline_config:
            from mo.front.tf.detectors.belonging import check_config

            check_config(graph)


class AddImageInfo(FrontReplacementPattern):
    """A two-stage detector with its config -> the same with the input `image_info`, which its applications feed."""

    def run(self, graph: SourceGraph) -> None:
        if self.context.options.tensorflow_object_detection_api_pipeline_config:
            from mo.front.tf.detectors.interface import add_image_info

            add_image_info(graph)
