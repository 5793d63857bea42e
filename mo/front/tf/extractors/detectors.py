"""The recognized parts of a detector.

They are tf.ClassSuppression, tf.Fitted, tf.ImageLoop, tf.SizeIf, tf.DetectionRows and tf.RetinaNetRows.
"""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.builder import Builder
from mo.builder.boxes import exact
from mo.errors import ModelError, OptionError
from mo.front.common.boxes import LOWEST
from mo.front.extractors import Value, extractor
from mo.front.importer import Blocked, Importer
from mo.front.source import SourceNode
from mo.front.tf.detectors import flow
from mo.front.tf.detectors.names import FITTED, IMAGE_LOOP, RETINANET_ROWS, ROWS, SIZE_CHOICE, SUPPRESSION
from mo.front.tf.detectors.rows import listed, zero_unless
from mo.front.tf.detectors.suppression import Plan, detect
from mo.front.tf.extractors.control_flow import branch, while_
from mo.graph.graph import Port
from mo.graph.types import F32, I64, Ints

# For each image: the keep_top_k of its config.
_RETINANET_ROWS = 300


def _by_class(b: Builder, x: Port, classes: int) -> Port:
    """[n, 1 or at least `classes`, ...] -> [1 or classes, n, ...]."""
    if x.shape[1] not in (1, classes):
        x = b.slice(x, [1], [0], [classes])
    return b.move_axis(x, 1, 0)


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
        return [found.length, *lists, *lists]
    padded = [zero_unless(b, found.real, x) for x in lists]
    return [found.length, *padded, *(b.slice(x, [0], [0], [found.length]) for x in lists)]


def _with_size(b: Builder, x: Port, axis: int, size: int, fill: int = 0) -> Port:
    """Fills up first and cuts then, so that a runtime's inference sees the size too."""
    longer = b.pad(x, [0] * x.rank, [size if at == axis else 0 for at in range(x.rank)], fill)
    shape = [size if at == axis else b.size_of(x, at) for at in range(x.rank)]
    return b.reshape(b.slice(longer, [axis], [0], [size]), shape)


@extractor("tf", FITTED)
def fitted(b: Builder, node: SourceNode, x: Port, *, sizes: Ints) -> Port:
    """Cuts the leading axes, or fills them up with zeros. A size of -1 leaves its axis alone."""
    for axis, size in enumerate(sizes):
        if size not in (-1, b.flexible(x).shape[axis]):
            x = _with_size(b, x, axis, size)
    return x


@extractor("tf", IMAGE_LOOP, ignore=while_.ignore, lenient=True)
def image_loop(b: Importer, node: SourceNode, *values: Value) -> Sequence[Value]:
    return flow.run_once(b, node, values) or while_(b, node, *values)


@extractor("tf", SIZE_CHOICE, ignore=branch.ignore, lenient=True)
def size_choice(b: Importer, node: SourceNode, condition: Port | Blocked, *values: Value) -> Sequence[Value]:
    return flow.select_sizes(b, node, condition, values) or branch(b, node, condition, *values)


@extractor("tf", ROWS, ignore=["config", "exported_size", "endpoints"])
def detection_rows(
    b: Builder, node: SourceNode, boxes: Port, scores: Port, classes: Port, counts: Port, masks: Port | None = None
) -> Sequence[Port]:
    """The API's lists as rows [1, 1, n, 7], the same as a matrix, and the masks of these logits."""
    if (boxes.rank, scores.rank, classes.rank, counts.rank) != (3, 2, 2, 1):
        raise ModelError(f"the boxes {boxes.type} do not fit the scores {scores.type}")
    real = b.apply(ops.Less(), b.range(0, b.size_of(scores, 1)), b.unsqueeze(b.convert(counts, I64), [1]))
    rows, order = listed(b, b.gather(boxes, [1, 0, 3, 2], 2), scores, classes, real)
    results = [b.unsqueeze(rows, [0, 1]), rows]
    if masks:
        results.append(b.apply(ops.Sigmoid(), b.gather(masks, order) if order else masks))
    return results


@extractor("tf", RETINANET_ROWS)
def retinanet_rows(b: Builder, node: SourceNode, image: Port, *lists: Port) -> Port:
    """Boxes in pixels, scores and integer labels, in any order and filled up with -1, as rows [1, 1, n, 7]."""
    by_kind = {(x.rank, x.type.is_float): x for x in lists}
    if len(lists) != 3 or by_kind.keys() != {(3, True), (2, True), (2, False)} or by_kind[3, True].shape[2] != 4:
        found = ", ".join(str(x.type) for x in lists)
        raise OptionError(f"RetinaNet's config needs the outputs boxes, scores and labels, but they are {found}")
    if image.rank != 4 or image.shape[3] != 3:
        raise OptionError(f"RetinaNet's config needs an input of channels-last images, but it is {image.type}")
    boxes, scores = (_with_size(b, by_kind[rank, True], 1, _RETINANET_ROWS) for rank in (3, 2))
    labels = _with_size(b, by_kind[2, False], 1, _RETINANET_ROWS, -1)
    fractions = b.convert(boxes, F32) / b.convert(b.shape_of(image, [2, 1, 2, 1]), F32)
    rows, _ = listed(b, fractions, scores, labels, b.elementwise(ops.GreaterEqual(), labels, 0))
    return b.unsqueeze(rows, [0, 1])
