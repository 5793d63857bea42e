"""The record of what --repair changed, which --repairs reads."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from mo.errors import OptionError, first_few
from mo.options import syntax

_VERSION = 1
_FIELDS: dict[str, tuple[Any, ...] | type] = {
    "exact": str,
    "skipped": (str, str | None),
    "spelled_out": (str, str),
    "fences": (str, str, int),
}
_SHOWN = 8


class Repairs(NamedTuple):
    # The nodes whose weights are not narrowed.
    exact: tuple[str, ...] = ()
    # (pass, node), with None for wherever the pass would act.
    skipped: tuple[tuple[str, str | None], ...] = ()
    # (node, kind of op)
    spelled_out: tuple[tuple[str, str], ...] = ()
    # (node, kind of op, the position of the input that is fenced)
    fences: tuple[tuple[str, str, int], ...] = ()

    def joined(self, more: Repairs) -> Repairs:
        return Repairs(*(tuple(dict.fromkeys([*old, *new])) for old, new in zip(self, more, strict=True)))  # type: ignore[arg-type]

    def nodes(self) -> list[str]:
        skipped = [node for _, node in self.skipped if node is not None]
        return [*self.exact, *skipped, *(node for node, _ in self.spelled_out), *(node for node, _, _ in self.fences)]

    def lines(self) -> list[str]:
        names = first_few([f"'{name}'" for name in self.exact], _SHOWN)
        return [
            *([f"Kept the weights of {len(self.exact)} node(s) exact: {names}."] if self.exact else []),
            *(f"Left out the pass {id}" + (f" at '{node}'." if node else ".") for id, node in self.skipped),
            *(f"Spelled out the {kind} of '{node}' in simpler ops." for node, kind in self.spelled_out),
            *(f"Put a fence in front of input {at} of the {kind} of '{node}'." for node, kind, at in self.fences),
        ]

    def as_json(self) -> dict[str, Any]:
        lists = {name: [x if isinstance(x, str) else list(x) for x in getattr(self, name)] for name in self._fields}
        return {"version": _VERSION, **lists}


def load_repairs(value: Any) -> Repairs:
    """From the record itself, or from a JSON file that is the record or a summary that holds it."""
    record = value if isinstance(value, Mapping) else _read(value)
    record = record.get("repairs", record) if isinstance(record, Mapping) else None
    if not isinstance(record, Mapping) or "version" not in record or record.keys() - {"version", *_FIELDS}:
        raise OptionError("this is no record of repairs; give the --json_summary of a run with --repair")
    if record["version"] != _VERSION:
        raise OptionError(f"the record has version {record['version']!r:.20}, and this mo reads version {_VERSION}")
    lists = {name: record.get(name, []) for name in _FIELDS}
    for name, entries in lists.items():
        if not isinstance(entries, list) or not all(_fits(entry, _FIELDS[name]) for entry in entries):
            raise OptionError(f"the record's '{name}' is damaged")
    return Repairs(*(tuple(x if isinstance(x, str) else tuple(x) for x in lists[name]) for name in Repairs._fields))  # type: ignore[arg-type]


def _read(value: Any) -> Any:
    import json

    path = syntax.path(value)
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise OptionError(f"cannot read '{path}': {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise OptionError(f"'{path}' is not JSON: {error}") from None


def _fits(entry: object, types: tuple[Any, ...] | type) -> bool:
    if not isinstance(types, tuple):
        return isinstance(entry, types)
    return isinstance(entry, list) and len(entry) == len(types) and all(map(isinstance, entry, types))
