"""Lists detections as OpenVINO's DetectionOutput does."""

from __future__ import annotations

from mo import ops
from mo.builder import Builder
from mo.builder.boxes import chosen_first, exact, numbered
from mo.graph.graph import Port
from mo.graph.types import F32, I64


def zero_unless(b: Builder, real: Port, x: Port) -> Port:
    return b.select(b.along_axis(real, 0, x.rank), x, 0)


def listed(b: Builder, boxes: Port, scores: Port, classes: Port, real: Port) -> tuple[Port, Port | None]:
    """The rows [batch * n, 7], and their positions in the flattened lists if they have moved.

    `boxes` are [batch, n, 4] as (left, top, right, bottom), and the others [batch, n]. An image's `real` ones come
    first. A row is (image, class, score, box). All real rows come first, and the one after them starts with -1.
    """
    columns = [b.unsqueeze(b.convert(x, F32), [2]) for x in (classes, scores)]
    rows = b.reshape(numbered(b, b.concat([*columns, b.convert(boxes, F32)], 2)), [-1, 7])
    real, order = b.reshape(real, [-1]), None
    if b.flexible(scores).shape[0] != 1:
        real, order = chosen_first(b, real)
        rows = b.gather(rows, order)
    is_end = b.apply(ops.Equal(), b.range(0, b.size_of(rows, 0)), b.reduce(ops.ReduceSum, b.convert(real, I64)))
    return b.select(b.unsqueeze(is_end, [1]), exact(b, [-1, 0, 0, 0, 0, 0, 0]), zero_unless(b, real, rows)), order
