"""Recognizes the suppression of one class, as the API unrolls it."""

from __future__ import annotations

from typing import NamedTuple

from mo.front.tf.detectors import box_terms
from mo.front.tf.detectors.box_terms import Window, gathered
from mo.front.tf.detectors.terms import Term, Terms, Value


class Settings(NamedTuple):
    """What all the classes of one image share."""

    # [n, 1 or classes, 4] and [n, classes]
    boxes: Value
    scores: Value
    per_class: int
    overlap: float
    floor: float
    sigma: float
    # With use_static_shapes the graph never drops a row, and only marks it.
    is_static: bool = False
    # Exports up to 2018 clip before they suppress, and later ones after. Only the former have these.
    window: Window | None = None
    is_reframed: bool = False


class OneClass(NamedTuple):
    settings: Settings
    number: int
    # The Gathers that lead from all boxes to those that this class keeps.
    selections: tuple[Value, ...]
    # Of those that it keeps.
    boxes: Value
    scores: Value
    labels: Value


def recognize(t: Terms, chosen: Term) -> OneClass | None:
    match chosen.args:
        case (_, Term("Gather"), _, float(), float(), 0.0, False):
            return _clipped_first(t, chosen)
        case (_, _, _, float(), float(), float(), _):
            return _clipped_later(t, chosen)
    return None


def of_class(x: Value, number: int) -> Value | None:
    """The tensor [n, 1 or classes, ...] of which x is this class's part."""
    match x:
        case Term("Column", (whole, at, count)) if at == number or count == 1:
            return whole
    return None


def _score_column(x: Value) -> tuple[Value, int] | None:
    """The op demands a score for each box, so the number of rows that are taken needs no check."""
    match x:
        case Term("Reshape", (Term("Slice", (scores, (0, int(number)), (_, 1))), (-1,))):
            return scores, number
    return None


def _per_class(t: Terms, limit: Value, boxes: Value) -> int | None:
    match limit:
        case int() if limit > 0:
            return limit
        case Term("Minimum", (int(most), count)) if most > 0 and count is t("Size", boxes, 0):
            return most
    return None


def _labels(t: Terms, scores: Value, length: Value, number: int) -> Value:
    labels = t("Add", t("ZerosLike", scores), float(number))
    return labels if t.has(labels) else t("Add", t.fill((length,), 0.0), float(number))


def _clipped_later(t: Terms, chosen: Term) -> OneClass | None:
    """Suppression of the raw boxes, filled up to the limit with rows that score -1."""
    boxes, scores, limit, overlap, floor, sigma, is_static = chosen.args
    assert isinstance(overlap, float) and isinstance(floor, float) and isinstance(sigma, float)
    column, per_class = _score_column(scores), _per_class(t, limit, boxes)
    if column is None or per_class is None or (all_boxes := of_class(boxes, column[1])) is None:
        return None
    count = t("ChosenCount", chosen) if is_static else t("Size", chosen, 0)
    missing = (t("Sub", limit, count),)
    positions = chosen if is_static else t.concat(0, [chosen, t.fill(missing, 0)])
    kept = t.concat(-1, [t("ChosenScores", chosen), t.fill(missing, 0.0)])
    if not t.has(kept):
        if sigma:
            return None
        kept = t("Gather", scores, positions)
    kept = box_terms.marked(t, t("Less", t("Range", 0, limit, 1), count), kept, limit)
    settings = Settings(all_boxes, column[0], per_class, overlap, floor, sigma, bool(is_static))
    labels = _labels(t, kept, limit, column[1])
    return OneClass(settings, column[1], (positions,), t("Gather", boxes, positions), kept, labels)


def _clipped_first(t: Terms, chosen: Term) -> OneClass | None:
    """Boxes that score enough are clipped, and those that keep an area are suppressed."""
    boxes, scores, limit, overlap, second_floor, *_ = chosen.args
    assert isinstance(overlap, float) and isinstance(second_floor, float)
    match scores:
        case Term("Gather", (Term("Gather", (own_scores, Term("Cast", (high, _)))), _)):
            pass
        case _:
            return None
    match high, _score_column(own_scores), _per_class(t, limit, boxes):
        case Term(_, (Term(_, (Term("Greater", (_, float(floor))),)), _)), (all_scores, number), int(per_class):
            high = box_terms.above(t, own_scores, floor)
        case _:
            return None
    for candidates in t.readers(high, "Gather"):
        all_boxes, window = of_class(candidates.args[0], number), box_terms.window_of(t, candidates)
        if all_boxes is None or window is None:
            continue
        inside = box_terms.clipped(t, candidates, window)
        visible = box_terms.above(t, box_terms.area(t, inside), 0.0)
        inside = t("Gather", inside, visible)
        if scores is gathered(t, own_scores, high, visible) and boxes in (
            inside,
            box_terms.reframed(t, inside, window),
        ):
            settings = Settings(all_boxes, all_scores, per_class, overlap, max(floor, second_floor), 0.0)
            settings = settings._replace(window=window, is_reframed=boxes is not inside)
            kept = t("Gather", scores, chosen)
            labels = t("Add", t("ZerosLike", kept), float(number))
            return OneClass(settings, number, (high, visible, chosen), t("Gather", boxes, chosen), kept, labels)
    return None
