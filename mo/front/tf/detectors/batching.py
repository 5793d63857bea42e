"""Puts one op in the place of the suppressions that the API unrolls, one for each class."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from mo.front.source import SourceGraph, SourceNode
from mo.front.tf.detectors import merging, per_class
from mo.front.tf.detectors.box_terms import gathered
from mo.front.tf.detectors.fitting import fitted_lists
from mo.front.tf.detectors.merging import Merged
from mo.front.tf.detectors.names import FITTED, SUPPRESSION
from mo.front.tf.detectors.per_class import OneClass, Settings
from mo.front.tf.detectors.selection import Limits
from mo.front.tf.detectors.suppression import Plan
from mo.front.tf.detectors.terms import Term, Terms, Value


def batch_suppressions(graph: SourceGraph) -> None:
    t = Terms(graph)
    fitted = list(fitted_lists(t))
    padded: dict[Value, str] = {}
    for classes in _images(t):
        if merged := merging.recognize(t, classes):
            padded |= _replace(t, classes, merged)
    for term, x, sizes in fitted:
        # Zeros that follow a list do not change what it is filled up to.
        source = padded[x] if x in padded else _tensor_of(t, x)
        if source:
            name = graph.unique_name(f"{t.tensor(term)}/fitted")
            graph.add(SourceNode(FITTED, [source], {"sizes": sizes}, name, [name]))
            graph.unnamed.add(name)
            t.replace(term, name)
    graph.prune()


def _tensor_of(t: Terms, x: Value) -> str | None:
    return t.tensor(x) if _is_operand(t, x) else None


def _is_operand(t: Terms, x: Value) -> bool:
    return isinstance(x, int | float) or t.has(x)


def _images(t: Terms) -> Iterator[list[OneClass]]:
    """The classes that share their boxes and their settings, in the order of their numbers."""
    groups: dict[Settings, list[OneClass]] = {}
    for chosen in t.find("Chosen"):
        if one := per_class.recognize(t, chosen):
            groups.setdefault(one.settings, []).append(one)
    for settings, classes in groups.items():
        classes.sort(key=lambda one: one.number)
        # A static list marks what it drops with -1, which a negative score would get in the way of.
        is_plain = not settings.is_static or (settings.floor >= 0 and not settings.sigma)
        if is_plain and [one.number for one in classes] == list(range(len(classes))):
            yield classes


def _uncut(x: Value) -> tuple[Value, Value | None, tuple[Value, ...]]:
    """(list, count, shape of a row) for the first rows of a list, which is how the API drops its padding."""
    match x:
        case Term("Reshape", (Term("Slice", (Term() as whole, tuple(starts), (count, *rest))), (-1, *row))):
            is_whole_rows = set(starts) == {0} and set(rest) <= {-1} and len(row) == len(rest)
            if is_whole_rows and isinstance(count, Term) and all(isinstance(size, int) for size in row):
                return whole, count, tuple(row)
    return x, None, ()


def _fields(t: Terms, classes: Sequence[OneClass], merged: Merged) -> Iterator[tuple[Value, bool, Value]]:
    """What goes along with the boxes, such as masks: (source, whether it has an axis of classes, result)."""
    for reader in t.readers(classes[0].selections[0], "Gather"):
        first = reader.args[0]
        match first:
            case Term("Column", (source, 0, int(count))) if count in (1, len(classes)):
                parts: list[Value] = [t("Column", source, one.number % count, count) for one in classes]
            case _:
                source, parts = first, [first] * len(classes)
        joined = t.concat(0, [gathered(t, x, *one.selections) for x, one in zip(parts, classes, strict=True)])
        if t.has(result := gathered(t, joined, *merged.selections)) and t.has(source):
            yield source, source is not first, result


def _replace(t: Terms, classes: Sequence[OneClass], merged: Merged) -> dict[Value, str]:
    """Gives the tensor that holds each result with zeros after it."""
    settings = classes[0].settings
    (boxes, count, box_row), (scores, same_count, score_row) = _uncut(settings.boxes), _uncut(settings.scores)
    if count is None or count is not same_count:
        boxes, scores, count, box_row, score_row = settings.boxes, settings.scores, None, (), ()
    operands = [boxes, scores, -1 if count is None else count, *merged.window]
    if not all(_is_operand(t, x) for x in operands):
        return {}
    fields = list(_fields(t, classes, merged))
    labels = gathered(t, t.concat(0, [one.labels for one in classes]), *merged.selections)
    results = [merged.boxes, merged.scores, labels, *(result for _, _, result in fields)]
    sources = [_uncut(source) for source, _, _ in fields]
    limits = Limits(len(classes), settings.per_class, merged.total, settings.overlap, settings.floor, settings.sigma)
    attributes = {
        "plan": Plan(limits, settings.window is not None, merged.is_reframed, settings.is_static),
        "by_class": tuple(by_class for _, by_class, _ in fields),
        "row_shapes": (box_row, score_row, *(row for _, _, row in sources)),
    }
    name = t.graph.unique_name(f"{t.tensor(merged.selections[0]).rpartition(':')[0]}/suppression")
    padded, exact = ([f"{name}/{kind}:{at}" for at in range(len(results))] for kind in ("padded", "exact"))
    inputs = [t.tensor(x) for x in (*operands, *(whole for whole, _, _ in sources))]
    t.graph.add(SourceNode(SUPPRESSION, inputs, attributes, name, [name, *padded, *exact]))
    t.graph.unnamed.update([name, *padded, *exact])
    for term, tensor in zip([merged.length, *results], [name, *exact], strict=True):
        assert isinstance(term, Term)
        t.replace(term, tensor)
    return dict(zip(results, padded, strict=True))
