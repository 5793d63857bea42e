"""Recognizes how the API cuts or fills up a list to a fixed size. As it is written, no inference sees that size."""

from __future__ import annotations

from collections.abc import Iterator

from mo.front.tf.detectors.terms import Term, Terms, Value


def fitted_lists(t: Terms) -> Iterator[tuple[Term, Value, tuple[int, ...]]]:
    """Each result, the list that it is made of, and the sizes of its leading axes."""
    for term in t.find("Pad"):
        if found := _sliced_and_padded(t, term):
            yield term, *found
    for term in t.find("Cond"):
        if found := _cut_or_joined(t, term):
            yield term, *found


def _sliced_and_padded(t: Terms, term: Term) -> tuple[Value, tuple[int, ...]] | None:
    match term.args:
        case (Term("Slice", (x, _, _)), Term("Pack", (_, _, tuple(gaps)))):
            wanted = [gap.args[0] if isinstance(gap, Term) and gap.args else -1 for gap in gaps]
        case _:
            return None
    sizes = tuple(size for size in wanted if isinstance(size, int))
    zeros = (0,) * len(sizes)
    cut = t("Slice", x, zeros, tuple(_kept(t, x, at, n) for at, n in enumerate(sizes)))
    gaps = tuple(0 if n == -1 else t("Sub", n, t("Size", cut, at)) for at, n in enumerate(sizes))
    return (x, sizes) if term is t("Pad", cut, t("Pack", "1", zeros, gaps)) else None


def _kept(t: Terms, x: Value, axis: int, size: int) -> Value:
    """To Slice, -1 means all."""
    return -1 if size == -1 else t("Select", t("Greater", t("Sub", t("Size", x, axis), size), 0), size, -1)


def _cut_or_joined(t: Terms, term: Term) -> tuple[Value, tuple[int, ...]] | None:
    """The form up to 2018."""
    match term.args:
        case (Term("Greater", (Term("Size", (x, 0)), int(n))), Term("Concat", (0, first, filling)), cut) if n > 0:
            is_filled = first is x and _are_zeros(filling, t("Sub", n, t("Size", x, 0)))
            if is_filled and cut is t("Gather", x, t("Range", 0, n, 1)):
                return x, (n,)
    return None


def _are_zeros(x: Value, length: Value) -> bool:
    match x:
        case Term("Fill", (shape, 0)):
            return _starts_with(shape, length)
    return False


def _starts_with(vector: Value, entry: Value) -> bool:
    match vector:
        case (first, *_):
            return first is entry
        case Term("Concat", (0, (first, *_), *_)):
            return first is entry
        case Term("Cond", (_, *choices)):
            return all(_starts_with(choice, entry) for choice in choices)
    return False
