"""Extractors: functions that build the core ops for one source op.

An extractor's signature is its contract. Positional parameters after `(b, node)` are the node's inputs, and
keyword-only ones its attributes, with their types and defaults. A node with an attribute that the signature lacks is
refused, so nothing is dropped unnoticed.
"""

from __future__ import annotations

import functools
import inspect
import itertools
import numbers
import types
import typing
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from mo.declarations import declare
from mo.errors import ModelError, PluginError, UnsupportedError
from mo.front.source import SourceNode
from mo.graph.graph import Port
from mo.graph.tensors import Tensor
from mo.graph.types import Array


class Handle:
    """A source value that is no tensor, such as a list of tensors. Only extractors that ask for one receive it."""


class Composite(Handle):
    """A value made of several tensors, such as a complex one, to which some ops apply part by part."""

    def lower(
        self, op: str, inputs: Sequence[Value | None], extract: Callable[[list[Value | None]], Sequence[Value | None]]
    ) -> Sequence[Value | None] | None:
        """The results of an op that reads this value, or None to leave it to its extractor, which `extract` runs."""
        raise NotImplementedError


Value: TypeAlias = Port | Handle
Function: TypeAlias = Callable[..., Value | Sequence[Value | None]]


class _Signature(NamedTuple):
    inputs: list[inspect.Parameter]
    variadic: inspect.Parameter | None
    attributes: dict[str, inspect.Parameter]
    takes_all_attributes: bool


class Extractor:
    def __init__(
        self, format: str, ops: tuple[str, ...], function: Function, ignore: Iterable[str], replace: bool, lenient: bool
    ) -> None:
        self.format = format
        self.ops = ops
        self.function = function
        self.ignore = frozenset(ignore)
        self.replace = replace
        self.lenient = lenient
        self.origin = declare(self)

    def check(self) -> None:
        """Refuse a function that cannot be called as an extractor, or that no attribute could fit."""
        who = f"The extractor at {self.origin}"
        leading = list(inspect.signature(self.function).parameters.values())[:2]
        if len(leading) < 2 or any(item.kind is item.KEYWORD_ONLY for item in leading):
            if not any(item.kind is item.VAR_POSITIONAL for item in leading):
                raise PluginError(f"{who} must take (b, node, *inputs, **attributes)")
            return
        try:
            inputs = self.signature.inputs
        except NameError as error:
            raise PluginError(f"{who} has an annotation that is not defined when it runs: {error}") from None
        for item in inputs:
            if _is_plain_value(item.annotation):
                raise PluginError(f"{who} takes `{item.name}` as an input. For an attribute, put `*,` in front of it")

    def __call__(self, *arguments: Any, **attributes: Any) -> Any:
        """One extractor may build on another."""
        return self.function(*arguments, **attributes)

    @functools.cached_property
    def signature(self) -> _Signature:
        hints = typing.get_type_hints(self.function)
        listed = list(inspect.signature(self.function).parameters.values())[2:]
        parameters = [item.replace(annotation=hints.get(item.name, Any)) for item in listed]
        return _Signature(
            [item for item in parameters if item.kind in (item.POSITIONAL_ONLY, item.POSITIONAL_OR_KEYWORD)],
            next((item for item in parameters if item.kind is item.VAR_POSITIONAL), None),
            # A trailing underscore lets an attribute have the name of a Python keyword.
            {item.name.removesuffix("_"): item for item in parameters if item.kind is item.KEYWORD_ONLY},
            any(item.kind is item.VAR_KEYWORD for item in parameters),
        )

    def bind_inputs(self, node: SourceNode, values: list[Value | None]) -> list[Value | None]:
        fixed, variadic = self.signature.inputs, self.signature.variadic
        while values and values[-1] is None:
            values.pop()
        if len(values) > len(fixed) and variadic is None:
            raise ModelError(f"{node.op} takes at most {len(fixed)} input(s), but has {len(values)}")
        values += [None] * (len(fixed) - len(values))
        for position, value in enumerate(values):
            parameter = fixed[position] if position < len(fixed) else variadic
            assert parameter is not None
            if isinstance(value, Port) and parameter.annotation is Port:
                continue
            if value is None and parameter.default is not None and not _admits(parameter.annotation, None):
                raise ModelError(f"{node.op} lacks its input {position} ({parameter.name})")
            if value is not None and not _admits(parameter.annotation, value):
                found = "a tensor" if isinstance(value, Port) else f"a {type(value).__name__}"
                raise UnsupportedError(f"{node.op} cannot take {found} as its input {position} ({parameter.name})")
        return values

    def bind_attributes(self, node: SourceNode, ignored: Collection[str]) -> dict[str, Any]:
        declared, bound = self.signature.attributes, {}
        for name in node.attributes:
            if name in declared:
                bound[declared[name].name] = _coerce(node, name, node.attributes[name], declared[name].annotation)
            elif name in self.ignore or name in ignored:
                continue
            elif self.signature.takes_all_attributes:
                bound[name] = node.attributes[name]
            else:
                raise UnsupportedError(f"the attribute '{name}' of {node.op} is not supported")
        for name, parameter in declared.items():
            if parameter.default is parameter.empty and parameter.name not in bound:
                raise ModelError(f"{node.op} lacks the attribute '{name}'")
        return bound


def extractor(
    format: str, *ops: str, ignore: Iterable[str] = (), replace: bool = False, lenient: bool = False
) -> Callable[[Function], Extractor]:
    """Declares the extractor of these ops.

    `ignore` lists attributes that cannot change the result. `replace` supersedes an earlier extractor of the op.
    A `lenient` extractor is called even if an input is blocked, and receives the `Blocked` handle.
    """
    if not ops or not all(isinstance(name, str) for name in (format, *ops)):
        raise PluginError('an extractor names a format and source ops, as in @extractor("onnx", "Relu")')
    ignored = [ignore] if isinstance(ignore, str) else list(ignore)
    return lambda function: Extractor(format, ops, function, ignored, replace, lenient)


def _alternatives(hint: Any) -> tuple[Any, ...]:
    return typing.get_args(hint) if typing.get_origin(hint) in (types.UnionType, typing.Union) else (hint,)


def _is_plain_value(hint: Any) -> bool:
    options = [typing.get_origin(option) or option for option in _alternatives(hint) if option is not type(None)]
    return bool(options) and all(option in (int, float, bool, str, tuple, list, Literal) for option in options)


def _admits(hint: Any, value: Value | None) -> bool:
    """An input without an annotation is a port."""
    return isinstance(value, Port if hint is Any else _alternatives(hint))


_MISFIT = object()


def _coerce(node: SourceNode, name: str, value: Any, hint: Any) -> Any:
    if type(value) is hint:
        return value
    for option in _alternatives(hint):
        if (result := _as(option, value)) is not _MISFIT:
            return result
    raise UnsupportedError(f"{node.op} with {name} = {value!r:.80} is not supported")


def _as(hint: Any, value: Any) -> Any:
    """`value` as the annotated type, where that loses nothing."""
    origin = typing.get_origin(hint)
    if origin is Literal:
        return value if isinstance(value, str | int) and value in typing.get_args(hint) else _MISFIT
    if (origin or hint) in (tuple, list, Sequence):
        wanted = [item for item in typing.get_args(hint) if item is not ...] or [Any]
        given = value if isinstance(value, list | tuple) else [value]
        if len(wanted) > 1 and len(wanted) != len(given):
            return _MISFIT
        items = [_as(option, item) for option, item in zip(itertools.cycle(wanted), given)]
        if any(item is _MISFIT for item in items):
            return _MISFIT
        return items if (origin or hint) is list else tuple(items)
    if (origin or hint) is np.ndarray or hint is Array:
        if isinstance(value, Tensor):
            return value.numpy()
        return _MISFIT if isinstance(value, str) else np.asarray(value)
    if origin in (types.UnionType, typing.Union):
        return next((x for option in _alternatives(hint) if (x := _as(option, value)) is not _MISFIT), _MISFIT)
    if hint in (int, float, bool) and isinstance(value, numbers.Real):
        lossless = hint is float or (abs(float(value)) < 2**64 and hint(value) == value)
        return hint(value) if lossless else _MISFIT
    return value if hint is Any or isinstance(value, origin or hint) else _MISFIT
