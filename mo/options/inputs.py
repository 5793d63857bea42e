"""The grammars of --input, --input_shape and --freeze_placeholder_with_value."""

from __future__ import annotations

import numbers
import re
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from mo.errors import OptionError
from mo.options.syntax import integer, is_sequence, split_list, split_words, text, unquoted


class Bounds(NamedTuple):
    """A dynamic axis."""

    low: int = 0
    high: int | None = None


ShapeSpec: TypeAlias = tuple[int | Bounds, ...]


class InputCutInfo(NamedTuple):
    """One entry of `input`. Any field may be None."""

    name: str | None = None
    shape: Any = None
    type: Any = None
    value: Any = None


class InputSpec(NamedTuple):
    name: str | None = None
    shape: ShapeSpec | None = None
    # NumPy's name for the element type.
    dtype: str | None = None
    # A number, a boolean, or nested lists of them.
    value: Any = None


_TYPES = {f"{kind[0]}{bits}": f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)}
_TYPES |= {"f16": "float16", "f32": "float32", "f64": "float64", "boolean": "bool"}
_TYPES |= {name: name for name in _TYPES.values()} | {"fp16": "float16", "fp32": "float32", "float": "float32"}
_TYPES |= {"int": "int64"}
_ENTRY = re.compile(r"(.*?)\s*(?:\{([^{}]*)\})?\s*(\[[^\[\]]*\])?\s*(?:\{([^{}]*)\})?", re.DOTALL)


def _axis(value: Any) -> int | Bounds:
    word = "?" if value is None else str(value).strip()
    if isinstance(value, tuple) and len(value) == 2:
        word = "..".join("" if bound in (None, -1) else str(bound) for bound in value)
    if word.lower() in ("?", "-1", "none"):
        return Bounds()
    if not re.fullmatch(r"[0-9]{1,9}|[0-9]{0,9}\.\.[0-9]{0,9}", word):
        raise OptionError(f"'{word}' is not a size; write 224, ? or a range such as 1..10")
    low, dots, high = word.partition("..")
    if not dots:
        return int(low)
    bounds = Bounds(int(low or 0), int(high) if high else None)
    if bounds.high is not None and bounds.high < bounds.low:
        raise OptionError(f"the range {word} is empty")
    return bounds.low if bounds.low == bounds.high else bounds


def shape(value: Any) -> ShapeSpec:
    if is_sequence(value):
        return tuple(map(_axis, value))
    spelled = text(value)
    if not re.fullmatch(r"\[.*\]|\(.*\)", spelled, re.DOTALL):
        raise OptionError(f"'{spelled}' is not a shape; write it in brackets, as in [1,3,224,224]")
    return tuple(map(_axis, split_words(spelled[1:-1])))


def _is_shape(value: Any) -> bool:
    """Whether a Python value is one shape, rather than a list of shapes or of names."""
    return is_sequence(value) and all(
        item is None or item == "?" or not (isinstance(item, str) or is_sequence(item))
        for item in (list(item) if is_sequence(item) else item for item in value)
    )


def shapes(value: Any) -> tuple[ShapeSpec, ...]:
    if _is_shape(value):
        return (shape(value),)
    return tuple(map(shape, value if is_sequence(value) else split_list(text(value))))


def _dtype(value: Any) -> str:
    if hasattr(value, "get_type_name"):  # An `openvino.Type`.
        value = value.get_type_name()
    name = getattr(value, "name", None) or getattr(value, "__name__", None) or str(value)
    if name.strip().lower() not in _TYPES:
        raise OptionError(f"'{name}' is not an element type; use one of {', '.join(list(_TYPES)[:12])}")
    return _TYPES[name.strip().lower()]


def _literal(value: Any) -> Any:
    if not isinstance(value, str):
        return value.tolist() if hasattr(value, "tolist") else value
    word = unquoted(value).lower()
    if word.startswith("[") and word.endswith("]") and "[" not in word[1:]:
        return [_literal(item) for item in split_words(word[1:-1])]
    if word in ("true", "false"):
        return word == "true"
    try:
        return integer(word) if word.lstrip("+-").isdigit() else float(word)
    except ValueError:
        raise OptionError(f"'{value}' is not a value; write a number, True, False or a list such as [1,2]") from None


def _from_text(entry: str) -> InputSpec:
    head, arrow, value = entry.partition("->")
    match = _ENTRY.fullmatch(head.strip())
    assert match is not None
    name, type_before, dims, type_after = match.groups()
    if type_before is not None and type_after is not None:
        raise OptionError(f"'{entry}' has two types")
    dtype = type_after if type_before is None else type_before
    return _from_fields(InputCutInfo(unquoted(name) or None, dims, dtype, value if arrow else None))


def _from_fields(entry: InputCutInfo) -> InputSpec:
    return InputSpec(
        None if entry.name is None else text(entry.name),
        None if entry.shape is None else shape(entry.shape),
        None if entry.type is None else _dtype(entry.type),
        None if entry.value is None else _literal(entry.value),
    )


def _field_of(part: Any) -> str:
    if isinstance(part, str):
        return "name"
    return "type" if _is_type(part) else "shape"


def _is_type(value: Any) -> bool:
    return not (value is None or isinstance(value, str | numbers.Number) or is_sequence(value))


def _from_python(entry: Any) -> InputSpec:
    if isinstance(entry, InputCutInfo):
        return _from_fields(entry)
    if isinstance(entry, str):
        return _from_text(entry)
    if _is_type(entry):
        return InputSpec(dtype=_dtype(entry))
    if _is_shape(entry):
        return InputSpec(shape=shape(entry))
    if not is_sequence(entry):
        raise OptionError(f"{entry!r} is not a name, a shape or a type")
    fields = [(_field_of(part), part) for part in entry]
    if len(dict(fields)) < len(fields):
        raise OptionError(f"{entry!r} is not one input; write (name, shape, type)")
    return _from_fields(InputCutInfo(**dict(fields)))


def inputs(value: Any) -> tuple[InputSpec, ...]:
    if isinstance(value, str):
        specs = list(map(_from_text, split_list(value)))
    elif isinstance(value, Mapping):
        specs = [_from_python(entry)._replace(name=text(name)) for name, entry in value.items()]
    else:
        several = is_sequence(value) and not isinstance(value, InputCutInfo) and not _is_one_input(value)
        specs = list(map(_from_python, value if several else [value]))
    if len({spec.name is None for spec in specs}) > 1:
        raise OptionError("name either all the inputs or none")
    return tuple(specs)


def _is_one_input(value: Any) -> bool:
    if not isinstance(value, tuple):
        return len(value) > 0 and _is_shape(value) and not any(map(_is_type, value))
    names, shapes = (sum(map(test, value)) for test in (lambda part: isinstance(part, str), is_sequence))
    return names < 2 and shapes < 2 and not any(is_sequence(part) and not _is_shape(part) for part in value)


def frozen_values(value: Any) -> tuple[InputSpec, ...]:
    if isinstance(value, Mapping):
        return tuple(InputSpec(text(name), value=_literal(item)) for name, item in value.items())
    specs = inputs(text(value))
    if any(spec.name is None or spec.value is None for spec in specs):
        raise OptionError("each entry needs a name and a value, as in is_training->False")
    return specs
