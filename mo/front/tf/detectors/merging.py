"""Recognizes how the API merges the classes' boxes into one list of the best."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from mo.front.tf.detectors import box_terms
from mo.front.tf.detectors.box_terms import Window, gathered
from mo.front.tf.detectors.per_class import OneClass
from mo.front.tf.detectors.terms import Term, Terms, Value


class Merged(NamedTuple):
    total: int
    window: Window
    is_reframed: bool
    # The Gathers that lead from the classes' joined lists to the result.
    selections: tuple[Value, ...]
    length: Value
    boxes: Value
    scores: Value


def recognize(t: Terms, classes: Sequence[OneClass]) -> Merged | None:
    settings = classes[0].settings
    boxes, scores = t.concat(0, [one.boxes for one in classes]), t.concat(0, [one.scores for one in classes])
    fixed = len(classes) * settings.per_class if settings.is_static else None
    order = t("Order", scores, fixed or t("Size", boxes, 0))
    boxes, scores = t("Gather", boxes, order), t("Gather", scores, order)
    if settings.window is None:
        merged = _clipped(t, boxes, scores, fixed)
    else:
        merged = _only_cut(t, boxes, scores, settings.window, is_reframed=settings.is_reframed)
    if merged is None or not (t.has(merged.boxes) or t.has(merged.scores)):
        return None
    return merged._replace(selections=(order, *merged.selections))


def _total(t: Terms, boxes: Value, fixed: int | None) -> tuple[int, Value] | None:
    """The limit on the list's length, and the length that it then has."""
    for reader in t.readers(boxes, "Gather"):
        match reader.args[1]:
            case Term("Range", (0, int(total), 1)) if fixed and 0 < total <= fixed:
                return total, total
            case Term("Range", (0, Term("Minimum", (int(total), size)) as length, 1)):
                if total > 0 and size is t("Size", boxes, 0):
                    return total, length
    return None


def _only_cut(t: Terms, boxes: Value, scores: Value, window: Window, *, is_reframed: bool) -> Merged | None:
    if (limits := _total(t, boxes, None)) is None:
        return None
    first = t("Range", 0, limits[1], 1)
    boxes = t("Gather", boxes, first)
    return Merged(limits[0], window, is_reframed, (first,), t("Size", boxes, 0), boxes, t("Gather", scores, first))


def _clipped(t: Terms, boxes: Value, scores: Value, fixed: int | None) -> Merged | None:
    """Boxes that lose their area to the window go, or score -1. The list is sorted again, and cut."""
    if (window := box_terms.window_of(t, boxes)) is None:
        return None
    boxes = box_terms.clipped(t, boxes, window)
    visible = [] if fixed else [box_terms.above(t, box_terms.area(t, boxes), 0.0)]
    boxes, scores = gathered(t, boxes, *visible), gathered(t, scores, *visible)
    size = fixed or t("Size", boxes, 0)
    scores = box_terms.marked(t, t("Cast", box_terms.area(t, boxes), "bool"), scores, size)
    count: Value = t("Sum", t("Cast", t("GreaterEqual", scores, 0.0), "int32"))
    order = t("Order", scores, size)
    boxes = t("Gather", boxes, order)
    if is_reframed := t.has(relative := box_terms.reframed(t, boxes, window)):
        boxes = relative
    if (limits := _total(t, boxes, fixed)) is None:
        return None
    total, length = limits
    count = t("Select", t("Greater", length, count), count, length)
    cuts = [t("Range", 0, stop, 1) for stop in ([length] if fixed else [length, count])]
    boxes, scores = gathered(t, boxes, *cuts), gathered(t, scores, order, *cuts)
    return Merged(total, window, is_reframed, (*visible, order, *cuts), count, boxes, scores)
