"""The recognized parts of a detector: tf.ClassSuppression, tf.Fitted, tf.ImageLoop, tf.SizeIf and tf.DetectionRows."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.builder import Builder
from mo.builder.boxes import chosen_first, exact, numbered
from mo.errors import ModelError
from mo.front.common.boxes import LOWEST
from mo.front.extractors import Value, extractor
from mo.front.importer import Blocked, Importer
from mo.front.source import SourceNode
from mo.front.tf.detectors import flow
from mo.front.tf.detectors.names import FITTED, IMAGE_LOOP, ROWS, SIZE_CHOICE, SUPPRESSION
from mo.front.tf.detectors.suppression import Plan, detect
from mo.front.tf.extractors.control_flow import branch, while_
from mo.graph.graph import Port
from mo.graph.types import F32, I64, Ints


def _by_class(b: Builder, x: Port, classes: int) -> Port:
    """[n, 1 or at least `classes`, ...] -> [1 or classes, n, ...]."""
    if x.shape[1] not in (1, classes):
        x = b.slice(x, [1], [0], [classes])
    return b.move_axis(x, 1, 0)


def _zero_unless(b: Builder, real: Port, x: Port) -> Port:
    return b.select(b.along_axis(real, 0, x.rank), x, 0)


@extractor("tf", SUPPRESSION)
def class_suppression(
    b: Builder,
    node: SourceNode,
    boxes: Port,
    scores: Port,
    used_rows: Port,
    *others: Port,
    plan: Plan,
    by_class: tuple[bool, ...],
    row_shapes: tuple[Ints, ...],
) -> Sequence[Port]:
    """`others` are the window's four sides, then fields. A negative `used_rows` means all.

    Gives the count, then the boxes, scores, labels and fields filled up with zeros, then the same without them.
    """
    window, classes = others[:4], plan.limits.classes
    boxes, scores, *fields = (
        b.reshape(x, [b.size_of(x, 0), *row]) if row and x.type.dims and x.shape[1:] != row else x
        for x, row in zip((boxes, scores, *others[4:]), row_shapes, strict=True)
    )
    if (boxes.rank, scores.rank) != (3, 2):
        raise ModelError(f"the boxes {boxes.type} do not fit the scores {scores.type}")
    size, scores = b.size_of(boxes, 0), _by_class(b, scores, classes)
    used_rows = b.convert(used_rows, I64)
    if b.flexible(used_rows).entries()[0] not in (-1, b.flexible(boxes).shape[0]):
        # Slicing would make every later size depend on the data.
        stop = b.select(b.elementwise(ops.Less(), used_rows, 0), size, used_rows)
        scores = b.select(b.apply(ops.Less(), b.range(0, size), stop), scores, exact(b, LOWEST))
    found = detect(b, _by_class(b, boxes, classes), scores, window, plan)
    labels, anchors = found.picks.labels, b.elementwise(ops.FloorMod(), found.picks.places, size)
    lists = [found.boxes, found.picks.scores, b.convert(labels, F32)]
    for field, has_classes in zip(fields, by_class, strict=True):
        if has_classes:
            columns = b.minimum(labels, b.size_of(field, 1) - 1)
            lists.append(b.apply(ops.GatherND(), field, b.stack([anchors, columns], 1)))
        else:
            lists.append(b.gather(field, anchors))
    if plan.is_static:
        return [found.count, *lists, *lists]
    padded = [_zero_unless(b, found.real, x) for x in lists]
    return [found.count, *padded, *(b.slice(x, [0], [0], [found.count]) for x in lists)]


def _sized(b: Builder, x: Port, axis: int, size: int) -> list[int | Port]:
    return [size if at == axis else b.size_of(x, at) for at in range(x.rank)]


@extractor("tf", FITTED)
def fitted(b: Builder, node: SourceNode, x: Port, *, sizes: Ints) -> Port:
    """Cuts the leading axes, or fills them up with zeros. A size of -1 leaves its axis alone."""
    for axis, size in enumerate(sizes):
        if size not in (-1, b.flexible(x).shape[axis]):
            # In this order the runtime, too, sees that the size is fixed.
            longer = b.pad(x, [0] * x.rank, [size if at == axis else 0 for at in range(x.rank)])
            x = b.reshape(b.slice(longer, [axis], [0], [size]), _sized(b, x, axis, size))
    return x


@extractor("tf", IMAGE_LOOP, ignore=while_.ignore, lenient=True)
def image_loop(b: Importer, node: SourceNode, *values: Value) -> Sequence[Value]:
    return flow.run_once(b, node, values) or while_(b, node, *values)


@extractor("tf", SIZE_CHOICE, ignore=branch.ignore, lenient=True)
def size_choice(b: Importer, node: SourceNode, condition: Port | Blocked, *values: Value) -> Sequence[Value]:
    return flow.select_sizes(b, node, condition, values) or branch(b, node, condition, *values)


@extractor("tf", ROWS, ignore=["config", "exported_size"])
def detection_rows(
    b: Builder, node: SourceNode, boxes: Port, scores: Port, classes: Port, counts: Port, masks: Port | None = None
) -> Sequence[Port]:
    """All images' detections as OpenVINO's DetectionOutput lists them, the same as a matrix, and their masks.

    A row is (image, class, score, left, top, right, bottom). The first unused one starts with -1.
    """
    if (boxes.rank, scores.rank, classes.rank, counts.rank) != (3, 2, 2, 1):
        raise ModelError(f"the boxes {boxes.type} do not fit the scores {scores.type}")
    columns = [b.unsqueeze(b.convert(x, F32), [2]) for x in (classes, scores)]
    rows = b.reshape(numbered(b, b.concat([*columns, b.gather(boxes, [1, 0, 3, 2], 2)], 2)), [-1, 7])
    counts = b.convert(counts, I64)
    real = b.reshape(b.apply(ops.Less(), b.range(0, b.size_of(scores, 1)), b.unsqueeze(counts, [1])), [-1])
    if b.flexible(scores).shape[0] != 1:
        real, order = chosen_first(b, real)
        rows, masks = b.gather(rows, order), masks and b.gather(masks, order)
    is_end = b.apply(ops.Equal(), b.range(0, b.size_of(rows, 0)), b.reduce(ops.ReduceSum, counts))
    rows = b.select(b.unsqueeze(is_end, [1]), exact(b, [-1, 0, 0, 0, 0, 0, 0]), _zero_unless(b, real, rows))
    return [b.unsqueeze(rows, [0, 1]), rows, *([b.apply(ops.Sigmoid(), masks)] if masks else [])]
