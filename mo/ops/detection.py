"""The layers of object detectors. A box is (x1, y1, x2, y2), and a region is a box after the index of its image."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from mo.graph.dims import may_equal
from mo.graph.op import Op
from mo.graph.types import Array, Floats, Ints, TensorType, product
from mo.ops.activations import Softmax, sigmoid

__all__ = ["DetectionOutput", "PSROIPooling", "Proposal", "ROIPooling", "RegionYolo"]


def _round(x: Array | float) -> Array:
    """Halves go away from zero, as in C."""
    return np.asarray(np.sign(x) * np.floor(np.abs(np.asarray(x, np.float64)) + 0.5))


def _suppress(boxes: Array, threshold: float, limit: int) -> list[int]:
    """The positions of the boxes, given best first, that no better one overlaps by more than `threshold`."""
    areas = np.maximum(boxes[:, 2:] - boxes[:, :2], 0).prod(1)
    alive, kept = np.ones(len(boxes), bool), list[int]()
    for at, box in enumerate(boxes):
        if alive[at] and len(kept) < limit:
            kept.append(at)
            shared = np.maximum(np.minimum(box[2:], boxes[:, 2:]) - np.maximum(box[:2], boxes[:, :2]), 0).prod(1)
            alive &= shared <= threshold * (areas[at] + areas - shared)
    return kept


def _shifted(boxes: Array, deltas: Array) -> Array:
    """Boxes moved by fractions of their sizes and scaled by exponentials."""
    sizes = boxes[..., 2:] - boxes[..., :2]
    centres, halves = boxes[..., :2] + sizes * (deltas[..., :2] + 0.5), np.exp(deltas[..., 2:]) * sizes / 2
    return np.concatenate([centres - halves, centres + halves], -1)


class RegionYolo(Op):
    """YOLO's last activations on [batch, regions * (coords + 1 + classes), height, width].

    A sigmoid is applied to each region's x, y and objectness. With `do_softmax` (YOLOv2) there are `num` regions, the
    classes get a softmax, and the axes from `axis` to `end_axis` are flattened. Without it (YOLOv3) there is one region
    for each entry of `mask`, the classes get a sigmoid, and the shape stays. `anchors` is only for the application.
    """

    coords: int = 4
    classes: int
    num: int
    do_softmax: bool = True
    mask: Ints = ()
    anchors: Floats = ()
    axis: int = 1
    end_axis: int = 3

    @property
    def regions(self) -> int:
        return self.num if self.do_softmax else len(self.mask)

    def infer(self, x: TensorType) -> TensorType:
        channels = self.regions * (self.coords + 1 + self.classes)
        fits = x.rank == 4 and x.is_float and self.coords >= 2 and min(self.classes, self.regions) > 0
        self.require(
            fits and may_equal(x.shape[1], channels),
            f"{self.regions} region(s) of {self.coords} coordinates and {self.classes} classes do not fit {x}",
        )
        shape = (x.shape[0], channels, *x.shape[2:])
        if not self.do_softmax:
            return x.with_shape(shape)
        first, last = self.axis % 4, self.end_axis % 4
        fits = {self.axis, self.end_axis} <= set(range(-4, 4)) and first <= last
        self.require(fits, f"it cannot flatten axes {self.axis} to {self.end_axis}")
        return x.with_shape((*shape[:first], product(shape[first : last + 1]), *shape[last + 1 :]))

    def evaluate(self, x: Array) -> Array:
        cells = x.reshape(len(x), self.regions, -1, *x.shape[2:])
        centre, size, objectness, classes = np.split(cells, [2, self.coords, self.coords + 1], 2)
        classes = Softmax(axis=2).evaluate(classes) if self.do_softmax else sigmoid(classes)
        result = np.concatenate([sigmoid(centre), size, sigmoid(objectness), classes], 2)
        return result.reshape(self.infer(TensorType(x.dtype, x.shape)).static_shape or ())


class DetectionOutput(Op):
    """SSD's decoding and per-class suppression: (offsets, scores, priors) -> [1, 1, rows, 7].

    Offsets are [batch, priors * 4], times the classes without `share_location`, and scores [batch, priors * classes].
    Priors are [1 or batch, 2, priors * 4]: boxes, then variances, which `variance_encoded_in_target` leaves out.
    A row is (image, class, score, box), ordered by image, class and falling score. After the last comes a row whose
    image is -1, if there is room, and then zeros. A limit of -1 is none.
    """

    num_classes: int
    nms_threshold: float
    confidence_threshold: float = 0.0
    background_label_id: int = 0
    top_k: int = -1
    keep_top_k: int = -1
    code_type: Literal["CORNER", "CENTER_SIZE"] = "CORNER"
    share_location: bool = True
    variance_encoded_in_target: bool = False
    clip_before_nms: bool = False
    clip_after_nms: bool = False

    def infer(self, offsets: TensorType, scores: TensorType, priors: TensorType) -> TensorType:
        problem = f"offsets {offsets}, scores {scores} and priors {priors} do not fit {self.num_classes} classes"
        self.require((offsets.rank, scores.rank, priors.rank) == (2, 2, 3) and self.num_classes > 0, problem)
        batch, count = offsets.shape[0], priors.shape[2] // 4
        width = priors.shape[2] * (1 if self.share_location else self.num_classes)
        wanted = [(batch, width), (batch, count * self.num_classes), (2 - self.variance_encoded_in_target, count * 4)]
        found = [offsets.shape, scores.shape, priors.shape[1:]]
        fits = all(all(map(may_equal, *pair)) for pair in zip(wanted, found, strict=True))
        self.require(fits and (may_equal(priors.shape[0], 1) or may_equal(priors.shape[0], batch)), problem)
        self.require(offsets.is_float and offsets.dtype == scores.dtype == priors.dtype, problem)
        self.require(all(limit == -1 or limit > 0 for limit in (self.top_k, self.keep_top_k)), "a limit is 0 or less")
        per_class = self.top_k if self.top_k > 0 else count
        rows = self.keep_top_k if self.keep_top_k > 0 else per_class * self.num_classes
        return offsets.with_shape((1, 1, batch * rows, 7))

    def _decoded(self, offsets: Array, priors: Array) -> Array:
        """[batch, priors, classes, 4]"""
        priors = priors.reshape(*priors.shape[:2], -1, 1, 4)
        deltas = offsets.reshape(len(offsets), priors.shape[2], -1, 4)
        deltas = deltas if self.variance_encoded_in_target else deltas * priors[:, 1]
        boxes = priors[:, 0] + deltas if self.code_type == "CORNER" else _shifted(priors[:, 0], deltas)
        boxes = boxes.clip(0, 1) if self.clip_before_nms else boxes
        return np.broadcast_to(boxes, (*boxes.shape[:2], self.num_classes, 4))

    def evaluate(self, offsets: Array, scores: Array, priors: Array) -> Array:
        shape = self.infer(*(TensorType(x.dtype, x.shape) for x in (offsets, scores, priors))).static_shape or ()
        found: list[list[float]] = []
        for image, boxes in enumerate(self._decoded(offsets, priors)):
            rows = []
            for label, column in enumerate(scores[image].reshape(-1, self.num_classes).T):
                best = np.argsort(-column, kind="stable")[: self.top_k if self.top_k > 0 else None]
                best = best[(column[best] > self.confidence_threshold) & (label != self.background_label_id)]
                kept = best[_suppress(boxes[best, label], self.nms_threshold, len(best))]
                rows += [[image, label, column[at], *boxes[at, label]] for at in kept]
            ranking = sorted(range(len(rows)), key=[-row[2] for row in rows].__getitem__)
            found += [rows[at] for at in sorted(ranking[: self.keep_top_k if self.keep_top_k > 0 else None])]
        result = np.zeros(shape[2:], offsets.dtype)
        result[: len(found)] = np.reshape(found, (-1, 7))
        result[len(found) : len(found) + 1, 0] = -1
        if self.clip_after_nms:
            result[:, 3:] = result[:, 3:].clip(0, 1)
        return result.reshape(shape)


def base_anchors(size: int, ratios: Floats, scales: Floats, *, has_whole_areas: bool = False) -> Array:
    """Faster R-CNN's boxes for the first cell, whose x2 and y2 are the last pixel inside. MXNet has whole areas."""
    aspects: Array = np.array(ratios, np.float32 if has_whole_areas else np.float64)
    widths = _round(np.sqrt(np.floor(size**2 / aspects) if has_whole_areas else size**2 / aspects))
    sizes = np.stack([widths, _round(widths * aspects)], 1)[:, None] * np.array(scales)[:, None]
    halves = (sizes.reshape(-1, 2) - 1) / 2
    return np.asarray(np.concatenate([-halves, halves], 1) + (size - 1) / 2, np.float32)


class Proposal(Op):
    """Faster R-CNN's region proposals: (scores, deltas, image) -> (regions, their scores).

    Scores are [batch, 2 * anchors, height, width], the background's first, and deltas [batch, 4 * anchors, ...]. The
    image is the vector (height, width, scale), or has a scale for each axis. A box smaller than `min_size` times the
    scale scores 0. Each image has `post_nms_topn` rows: its regions, then a row whose image is -1, then zeros.
    """

    base_size: int
    feat_stride: int
    ratios: Floats
    scales: Floats
    min_size: int
    pre_nms_topn: int
    post_nms_topn: int
    nms_threshold: float

    def anchors(self) -> Array:
        return base_anchors(self.base_size, self.ratios, self.scales)

    def infer(self, scores: TensorType, deltas: TensorType, image: TensorType) -> Sequence[TensorType]:
        count = len(self.ratios) * len(self.scales)
        positive = (count, self.base_size, self.feat_stride, self.pre_nms_topn, self.post_nms_topn, *self.ratios)
        self.require(min(positive) > 0 and self.min_size >= 0, "its sizes, ratios and limits must be positive")
        fits = scores.rank == 4 and scores.is_float and may_equal(scores.shape[1], 2 * count)
        self.require(
            fits and deltas.may_equal(scores.with_shape((scores.shape[0], 4 * count, *scores.shape[2:]))),
            f"scores {scores} and deltas {deltas} do not fit {count} anchors",
        )
        self.require(image.dims in ((3,), (4,)), f"the image's description is {image}, not 3 or 4 numbers")
        rows = scores.shape[0] * self.post_nms_topn
        return scores.with_shape((rows, 5)), scores.with_shape((rows,))

    def evaluate(self, scores: Array, deltas: Array, image: Array) -> Sequence[Array]:
        batch, channels, height, width = scores.shape
        cells = np.indices((height, width))[[1, 0, 1, 0]].reshape(4, -1, 1).transpose(1, 2, 0) * self.feat_stride
        past_end = np.array([0, 0, 1, 1], np.float32)
        anchors = (self.anchors() + cells.astype(np.float32)).reshape(-1, 4) + past_end
        regions, best_scores = np.zeros((batch, self.post_nms_topn, 5)), np.zeros((batch, self.post_nms_topn))
        for at in range(batch):
            boxes = _shifted(anchors, deltas[at].transpose(1, 2, 0).reshape(-1, 4)).clip(0, image[[1, 0, 1, 0]] - 1)
            is_large = (boxes[:, 2:] - boxes[:, :2] + 1 >= self.min_size * image[[-1, 2]]).all(1)
            values = scores[at, channels // 2 :].transpose(1, 2, 0).ravel() * is_large
            best = np.argsort(-values, kind="stable")[: self.pre_nms_topn]
            kept = best[_suppress(boxes[best] + past_end, self.nms_threshold, self.post_nms_topn)]
            regions[at, : len(kept)] = np.insert(boxes[kept], 0, at, 1)
            regions[at, len(kept) : len(kept) + 1, 0] = -1
            best_scores[at, : len(kept)] = values[kept]
        return regions.reshape(-1, 5), best_scores.ravel()


class _RegionPooling(Op):
    """(x, regions). Regions from the first whose image is -1 onward give zeros, and so does an empty bin."""

    spatial_scale: float

    def check(self, x: TensorType, regions: TensorType) -> None:
        fits = x.rank == 4 and x.is_float and regions.rank == 2 and regions.dtype == x.dtype
        self.require(fits and may_equal(regions.shape[1], 5), f"the regions {regions} do not fit {x}")
        self.require(self.spatial_scale > 0, f"the scale is {self.spatial_scale}")

    def real(self, x: Array, regions: Array) -> Array:
        real = regions[np.cumsum(regions[:, 0] == -1) == 0]
        self.require(((real[:, 0] >= 0) & (real[:, 0] < len(x))).all(), "a region names an image outside the batch")
        return np.asarray(real)


def _bins(start: float, length: float, count: int) -> list[slice]:
    edges = np.arange(count + 1, dtype=np.float32) * (np.float32(length) / np.float32(count)) + np.float32(start)
    return [slice(max(math.floor(edges[at]), 0), max(math.ceil(edges[at + 1]), 0)) for at in range(count)]


class ROIPooling(_RegionPooling):
    """The maximum in each bin of a region whose corners are scaled and then rounded to cells."""

    size: Ints

    def infer(self, x: TensorType, regions: TensorType) -> TensorType:
        self.check(x, regions)
        self.require(len(self.size) == 2 and min(self.size) > 0, f"the pooled size is {self.size}")
        return x.with_shape((regions.shape[0], x.shape[1], *self.size))

    def evaluate(self, x: Array, regions: Array) -> Array:
        result = np.zeros((len(regions), x.shape[1], *self.size), x.dtype)
        for at, region in enumerate(self.real(x, regions)):
            left, top, right, bottom = map(int, _round(region[1:] * np.float32(self.spatial_scale)))
            rows = _bins(0, max(bottom - top + 1, 1), self.size[0])
            columns = _bins(0, max(right - left + 1, 1), self.size[1])
            for i, j in np.ndindex(self.size):
                box = [
                    slice(max(s.start + by, 0), max(s.stop + by, 0)) for s, by in ((rows[i], top), (columns[j], left))
                ]
                if (cells := x[int(region[0])][(..., *box)]).size:
                    result[at, :, i, j] = cells.max((1, 2))
        return result


class PSROIPooling(_RegionPooling):
    """R-FCN's position-sensitive average: each of the `group_size` squared bins reads channels of its own."""

    output_dim: int
    group_size: int

    def infer(self, x: TensorType, regions: TensorType) -> TensorType:
        self.check(x, regions)
        fits = min(self.output_dim, self.group_size) > 0 and may_equal(x.shape[1], self.output_dim * self.group_size**2)
        self.require(fits, f"{self.output_dim} outputs in {self.group_size}x{self.group_size} bins do not fit {x}")
        return x.with_shape((regions.shape[0], self.output_dim, self.group_size, self.group_size))

    def evaluate(self, x: Array, regions: Array) -> Array:
        side = self.group_size
        result = np.zeros((len(regions), self.output_dim, side, side), x.dtype)
        maps = x.reshape(len(x), self.output_dim, side, side, *x.shape[2:])
        for at, region in enumerate(self.real(x, regions)):
            corners = (_round(region[1:]) + np.array([0, 0, 1, 1])).astype(np.float32)
            left, top, right, bottom = corners * np.float32(self.spatial_scale)
            rows, columns = _bins(top, max(bottom - top, 0.1), side), _bins(left, max(right - left, 0.1), side)
            for i, j in np.ndindex(side, side):
                if (cells := maps[int(region[0]), :, i, j, rows[i], columns[j]]).size:
                    result[at, :, i, j] = cells.mean((1, 2))
        return result
