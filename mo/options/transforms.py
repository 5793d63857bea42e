"""The grammar of --transform: `Name[key=value;key=value],Name`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mo.errors import OptionError
from mo.options import syntax

_NAMES = ("MakeStateful", "LowLatency2", "Pruning")
_WORD = r"""\s*('[^']*'|"[^"]*"|[^'",]+?)\s*"""
# A name that is not in quotes may end in a port, as x:0 does.
_PAIR = re.compile(rf"{_WORD}:(?!\d+\s*(?::|,|$)){_WORD}(?:,|$)")


class Transforms(NamedTuple):
    # MakeStateful: each input with the output that feeds it in the next call.
    pairs: tuple[tuple[str, str], ...] = ()
    low_latency: bool = False
    starts_at_zero: bool = True
    prunes: bool = False


def transforms(value: Any) -> Transforms:
    """From Python, also a name, a (name, arguments) pair, or a list of those."""
    if isinstance(value, tuple) and len(value) == 2 and isinstance(value[1], Mapping):
        value = [value]
    items: Sequence[Any] = list(value) if syntax.is_sequence(value) else syntax.names(value)
    found = Transforms()
    for item in items:
        is_pair = isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[1], Mapping)
        word, arguments = (item[0], dict(item[1])) if is_pair else _split(syntax.text(item))
        name = syntax.choice(*_NAMES)(word)
        if name == "MakeStateful":
            found = found._replace(pairs=found.pairs + _pairs(arguments.pop("param_res_names", None)))
        elif name == "LowLatency2":
            is_constant = syntax.switch(arguments.pop("use_const_initializer", True))
            found = found._replace(low_latency=True, starts_at_zero=is_constant)
        else:
            found = found._replace(prunes=True)
        if arguments:
            raise OptionError(f"{name} has no argument '{next(iter(arguments))}'")
    return found


def _split(text: str) -> tuple[str, dict[str, Any]]:
    name, bracket, rest = text.partition("[")
    entries = [entry.partition("=") for entry in rest.removesuffix("]").split(";") if entry.strip()]
    if (bracket and not rest.endswith("]")) or not all(equals for _, equals, _ in entries):
        raise OptionError(f"'{text}' is not of the form Name[key=value;key=value]")
    return name, {key.strip().lower(): value for key, _, value in entries}


def _pairs(value: Any) -> tuple[tuple[str, str], ...]:
    if isinstance(value, str):
        inside = syntax.unquoted(value).removeprefix("{").removesuffix("}").strip()
        value = None if _PAIR.sub("", inside) else _PAIR.findall(inside)
    listed = list(value.items()) if isinstance(value, Mapping) else value
    if not listed:
        raise OptionError("MakeStateful needs inputs and outputs, as in MakeStateful[param_res_names={'in':'out'}]")
    return tuple((syntax.text(first), syntax.text(second)) for first, second in listed)
