"""Reads the symbol JSON, in one form for all its generations."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from mo.errors import ModelError
from mo.front.detection import check_not_impostor
from mo.graph.files import MappedFile

VARIABLE = "null"
# Stands for a weight that no file holds. That is an error only if an output needs it.
MISSING = "mo.MissingWeight"
_MAX_OUTPUTS = 1 << 16
_WORDS = {"true": True, "false": False, "none": None}
_INTEGER = re.compile(r"[-+]?[0-9]{1,19}L?")
_FLOAT = re.compile(r"[-+]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e[-+]?[0-9]++)?|inf|nan)", re.IGNORECASE)
# Notes for the trainer, which any node may carry.
_NOTES = re.compile(r"__.*__|(?:.*_)?(?:lr_mult|wd_mult|ctx_group|force_mirroring|mirror_stage|profiler_scope)")


class Edge(NamedTuple):
    node: int
    output: int


class Entry(NamedTuple):
    op: str
    name: str
    attributes: dict[str, Any]
    inputs: list[Edge]


class Symbol(NamedTuple):
    nodes: list[Entry]
    heads: list[Edge]


def read_symbol(file: MappedFile) -> Symbol:
    check_not_impostor(file)
    try:
        document = json.loads(file.text())
    except (ValueError, RecursionError) as error:
        raise ModelError(f"'{file.name}' is not valid JSON: {error!s:.200}") from None
    try:
        nodes = _field(document, "nodes", list)
        version = _field(document, "attrs", dict, {}).get("mxnet_version")
        entries = [_entry(node, at, is_early=version in (None, *_EARLY_VERSIONS)) for at, node in enumerate(nodes)]
        return Symbol(entries, [_edge(head, len(nodes)) for head in _field(document, "heads", list)])
    except ModelError as error:
        raise ModelError(f"'{file.name}' is not an MXNet symbol: {error}") from None


_EARLY_VERSIONS = [["int", number] for number in range(900, 905)]


def _field(owner: Any, name: str, kind: type, default: Any = None) -> Any:
    value = owner.get(name, default) if isinstance(owner, dict) else None
    if not isinstance(value, kind):
        raise ModelError(f"'{name}' is missing, or is not a {kind.__name__}, in {owner!r:.80}")
    return value


def _edge(edge: Any, node_count: int) -> Edge:
    fits = isinstance(edge, list) and len(edge) >= 2 and all(isinstance(part, int) for part in edge)
    if not (fits and 0 <= edge[0] < node_count and 0 <= edge[1] < _MAX_OUTPUTS):
        raise ModelError(f"the edge {edge!r:.60} leads to no earlier node")
    return Edge(*edge[:2])


def _entry(node: Any, position: int, *, is_early: bool) -> Entry:
    op, name = _field(node, "op", str), _field(node, "name", str)
    # Where `param` holds an op's attributes, `attr` holds only the user's notes.
    newer_key = "attrs" if "attrs" in node else "attr"
    key = "param" if node.get("param") else newer_key
    texts = {} if key == "attr" and "param" in node and op != VARIABLE else _field(node, key, dict, {})
    attributes = {k: _value(str(text)) for k, text in texts.items() if op == VARIABLE or not _NOTES.fullmatch(k)}
    # Until 0.9.5 this meant all axes.
    if is_early and op in ("argmax", "argmin") and attributes.get("axis") == -1:
        del attributes["axis"]
    return Entry(op, name, attributes, [_edge(edge, position) for edge in _field(node, "inputs", list)])


def _value(text: str) -> Any:
    """Every attribute is stored as the text of a Python value."""
    text = text.strip()
    if text[:1] + text[-1:] in ("()", "[]"):
        return tuple(map(_scalar, text[1:-1].replace(",", " ").split()))
    return _scalar(text)


def _scalar(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text.removesuffix("L"))
    return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text.lower(), text)
