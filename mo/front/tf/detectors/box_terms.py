"""The API's formulas on lists of boxes, as terms. A box and a window are (top, left, bottom, right)."""

from __future__ import annotations

from typing import TypeAlias

from mo.front.tf.detectors.terms import Term, Terms, Value

Window: TypeAlias = tuple[Value, ...]


def corners(t: Terms, boxes: Value) -> list[Term]:
    return [t("Quarter", boxes, at) for at in range(4)]


def area(t: Terms, boxes: Value) -> Term:
    top, left, bottom, right = corners(t, boxes)
    return t("Squeeze", t("Mul", t("Sub", bottom, top), t("Sub", right, left)))


def clipped(t: Terms, boxes: Value, window: Window) -> Value:
    sides = enumerate(corners(t, boxes))
    return t.concat(1, [t("Maximum", t("Minimum", x, window[2 + at % 2]), window[at % 2]) for at, x in sides])


def window_of(t: Terms, boxes: Value) -> Window | None:
    """What the graph clips these boxes to."""
    limits = [
        (outer.args[-1], inner.args[-1])
        for x in corners(t, boxes)[:2]
        for inner in t.readers(x, "Minimum")[:1]
        for outer in t.readers(inner, "Maximum")[:1]
    ]
    if len(limits) < 2:
        return None
    (top, bottom), (left, right) = limits
    return top, left, bottom, right


def reframed(t: Terms, boxes: Value, window: Window) -> Value:
    """In fractions of the window."""
    factors = [t("RealDiv", 1.0, t("Sub", window[2 + axis], window[axis])) for axis in (0, 1)]
    moved = corners(t, t("Sub", boxes, window[:2] * 2))
    return t.concat(1, [t("Mul", factors[at % 2], x) for at, x in enumerate(moved)])


def above(t: Terms, x: Value, floor: Value) -> Term:
    """The positions at which a vector exceeds `floor`."""
    return t("Cast", t("Reshape", t("Where", t("Greater", x, floor)), (-1,)), "int32")


def marked(t: Terms, keep: Value, scores: Value, length: Value) -> Term:
    """The scores, with -1 for those that are not kept."""
    return t("Select", keep, scores, t("Mul", -1.0, t.fill((length,), 1.0)))


def gathered(t: Terms, x: Value, *selections: Value) -> Value:
    for positions in selections:
        x = t("Gather", x, positions)
    return x
