"""Reads the API's pipeline.config. Fields that it leaves out have the API's defaults."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from mo.errors import ModelError, OptionError, UnsupportedError
from mo.front import prototxt
from mo.graph.files import MappedFile

FLAG = "--tensorflow_object_detection_api_pipeline_config"
T = TypeVar("T", int, float, bool, str)


class Section:
    """A message of the file, with the path that errors call it by."""

    def __init__(self, file: str, path: str, fields: prototxt.Message) -> None:
        self._file, self._path, self._fields = file, path, fields

    def __contains__(self, name: str) -> bool:
        return name in self._fields

    def section(self, name: str) -> Section:
        fields = self._fields.get(name, {})
        if not isinstance(fields, dict):
            raise self._misfit(name, "one block in braces")
        return Section(self._file, f"{self._path}{name}.", fields)

    def get(self, name: str, default: T) -> T:
        value: Any = self._fields.get(name, default)
        kinds = {float: (float, int), bool: (bool, int), str: (str, int)}.get(type(default), (int,))
        if type(value) not in kinds:
            wanted = {float: "a number", bool: "true or false", str: "a name"}.get(type(default), "an integer")
            raise self._misfit(name, wanted)
        return type(default)(value)

    def size(self, name: str, default: int) -> int:
        if not 0 < (value := self.get(name, default)) < 2**31:
            raise self._misfit(name, "a positive integer")
        return value

    def choice(self) -> str | None:
        """The name of the first block in it."""
        return next((name for name, value in self._fields.items() if isinstance(value, dict)), None)

    def _misfit(self, name: str, wanted: str) -> OptionError:
        return OptionError(f"'{self._file}': {self._path}{name} must be {wanted}")


class Stage(NamedTuple):
    """The settings of one suppression. None stands for one that cannot be read off a graph."""

    classes: int | None
    per_class: int | None
    total: int | None
    overlap: float | None
    floor: float | None
    sigma: float | None


class Resizer(NamedTuple):
    kind: str
    # Height and width, or the least and the most for a resizer that keeps the aspect ratio.
    sizes: tuple[int, int] | None = None
    # A size of image that it leaves as it is.
    image: tuple[int, int] | None = None


class Config(NamedTuple):
    file: str
    architecture: str
    resizer: Resizer
    proposals: Stage | None
    detections: Stage
    score_converter: str
    box_scales: dict[str, float]
    predicts_masks: bool
    has_mask_stage: bool


FIXED_SHAPE, KEEP_ASPECT_RATIO = "fixed_shape_resizer", "keep_aspect_ratio_resizer"
_BOX_SCALES = {"y_scale": 10.0, "x_scale": 10.0, "height_scale": 5.0, "width_scale": 5.0}
_CONVERTERS = {"0": "IDENTITY", "1": "SIGMOID", "2": "SOFTMAX"}


def read_config(path: Path) -> Config:
    try:
        file = MappedFile.open(path)
        models = Section(file.name, "", prototxt.parse(file)).section("model")
    except ModelError as error:
        raise OptionError(f"{FLAG}: {error.message}") from None
    architecture = models.choice()
    if architecture is None:
        raise OptionError(
            f"{FLAG}: '{file.name}' describes no model. Give the pipeline.config that the exporter wrote."
        )
    if architecture not in ("ssd", "faster_rcnn"):
        raise UnsupportedError(
            f"{FLAG}: '{file.name}' describes a {architecture} model, but only ssd and faster_rcnn are read. "
            "Without the flag, the graph keeps TensorFlow's own outputs."
        )
    model, is_ssd = models.section(architecture), architecture == "ssd"
    last = model.section("post_processing" if is_ssd else "second_stage_post_processing")
    converter = last.get("score_converter", "IDENTITY")
    coders = model.section("box_coder")
    coder = coders.section("faster_rcnn_box_coder")
    predictor = model.section("second_stage_box_predictor").section("mask_rcnn_box_predictor")
    classes = model.size("num_classes", 0) - int(model.get("explicit_background_class", False))
    return Config(
        file.name,
        architecture,
        _resizer(model.section("image_resizer")),
        None if is_ssd else _proposals(model),
        _detections(last.section("batch_non_max_suppression"), classes),
        _CONVERTERS.get(converter, converter),
        {name: coder.get(name, x) for name, x in _BOX_SCALES.items() if "faster_rcnn_box_coder" in coders},
        predictor.get("predict_instance_masks", False),
        model.get("number_of_stages", 2) == 3,
    )


def _resizer(resizers: Section) -> Resizer:
    kind = resizers.choice() or "image_resizer"
    resizer = resizers.section(kind)
    if kind == FIXED_SHAPE:
        sizes = resizer.size("height", 300), resizer.size("width", 300)
        return Resizer(kind, sizes, sizes)
    if kind == KEEP_ASPECT_RATIO:
        sizes = resizer.size("min_dimension", 600), resizer.size("max_dimension", 1024)
        side = max(sizes) if resizer.get("pad_to_max_dimension", False) else min(sizes)
        return Resizer(kind, sizes, (side, side))
    return Resizer(kind)


def _proposals(model: Section) -> Stage:
    most = model.size("first_stage_max_proposals", 300)
    overlap = model.get("first_stage_nms_iou_threshold", 0.7)
    return Stage(None, None, most, overlap, model.get("first_stage_nms_score_threshold", 0.0), None)


def _detections(suppression: Section, classes: int) -> Stage:
    return Stage(
        classes,
        suppression.get("max_detections_per_class", 100),
        suppression.size("max_total_detections", 100),
        suppression.get("iou_threshold", 0.6),
        suppression.get("score_threshold", 0.0),
        suppression.get("soft_nms_sigma", 0.0),
    )
