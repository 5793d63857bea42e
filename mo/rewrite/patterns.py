"""Patterns are expression trees. The same ones match core graphs (by op class) and source graphs (by op name)."""

from __future__ import annotations

import itertools
import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from types import EllipsisType
from typing import Any, TypeAlias

from mo.errors import PluginError
from mo.graph.op import Constant, Op
from mo.graph.tensors import Tensor

__all__ = ["Pattern", "any", "const", "consts", "either", "op", "scalar"]

Kind: TypeAlias = type[Op] | str
Bindings: TypeAlias = dict[str, Any]
INDEXED_OPERANDS = 4


class Subject(ABC):
    """How a kind of graph is looked at."""

    # While this is a list, each place where a match fails is noted in it, for --explain_pass.
    reasons: list[str] | None = None

    @abstractmethod
    def is_kind(self, value: Any, kinds: tuple[Kind, ...]) -> bool: ...

    @abstractmethod
    def operand_orders(self, value: Any) -> Sequence[Sequence[Any]]: ...

    @abstractmethod
    def has_one_reader(self, value: Any) -> bool: ...

    @abstractmethod
    def constant(self, value: Any) -> Tensor | None: ...

    @abstractmethod
    def describe(self, value: Any) -> str: ...

    def mismatch(self, value: Any, expected: str) -> None:
        if self.reasons is not None:
            self.reasons.append(f"expected {expected}, found {self.describe(value)}")


class Pattern:
    """Matches any value. A name that is used twice must match the same value both times."""

    root_kinds: tuple[Kind, ...] = ()
    # How many levels of nodes a match looks into.
    depth = 0

    def __init__(self, name: str | None) -> None:
        if name in ("root", "op", "get", "node", "constant"):
            raise PluginError(f"a pattern cannot bind the name '{name}', which a match has for itself")
        if not isinstance(name, str | None):
            raise PluginError(f'the name in a pattern is a string, as in p.any("x"), not {name!r}')
        self.name = name

    def kinds(self) -> Iterator[Kind]:
        """All the kinds of op that it names, at any level."""
        return iter(())

    def admits(self, kind: type[Op], operands: Sequence[type[Op]] | None = None) -> bool:
        """False where no core op of this kind can match, on operands of these kinds. A cheap test to run first.

        Of more than `INDEXED_OPERANDS`, only that many need be given.
        """
        return True

    def match(self, subject: Subject, value: Any, bound: Bindings, root: bool = False) -> list[Bindings]:
        """Every way in which `value` fits, given the names that are bound already."""
        if self.name is None:
            return [bound]
        if bound.get(self.name, value) != value:
            subject.mismatch(value, f"the same value as '{self.name}' elsewhere in the pattern")
            return []
        return [{**bound, self.name: value}]


class _Constant(Pattern):
    def __init__(self, name: str | None, value: float | None = None, tolerance: float = 0.0) -> None:
        super().__init__(name)
        self.value = value
        self.tolerance = tolerance

    def admits(self, kind: type[Op], operands: Sequence[type[Op]] | None = None) -> bool:
        return issubclass(kind, Constant)

    def match(self, subject: Subject, value: Any, bound: Bindings, root: bool = False) -> list[Bindings]:
        tensor = subject.constant(value)
        if tensor is None:
            subject.mismatch(value, "a constant")
        elif self.value is None or (
            tensor.size == 1 and math.isclose(tensor.numpy().item(), self.value, rel_tol=self.tolerance)
        ):
            return super().match(subject, value, bound)
        else:
            subject.mismatch(value, f"the constant {self.value:g}")
        return []


class _Operation(Pattern):
    def __init__(
        self, name: str | None, kinds: tuple[Kind, ...], operands: Sequence[Pattern], shared: bool, is_open: bool
    ) -> None:
        super().__init__(name)
        self.root_kinds = kinds
        self.depth = 1 + max((operand.depth for operand in operands), default=0)
        self.operands = operands
        self.shared = shared
        # Whether further operands may follow those listed.
        self.is_open = is_open or not operands

    def kinds(self) -> Iterator[Kind]:
        return itertools.chain(self.root_kinds, *(operand.kinds() for operand in self.operands))

    def _takes(self, count: int) -> bool:
        return count == len(self.operands) or (self.is_open and count > len(self.operands))

    def admits(self, kind: type[Op], operands: Sequence[type[Op]] | None = None) -> bool:
        if not issubclass(kind, self.root_kinds):  # type: ignore[arg-type]
            return False
        if operands is None:
            return True
        if len(operands) < INDEXED_OPERANDS and not self._takes(len(operands)):
            return False
        for order in (operands, operands[::-1]) if kind.commutative else [operands]:
            if all(pattern.admits(found) for pattern, found in zip(self.operands, order, strict=False)):
                return True
        return False

    def match(self, subject: Subject, value: Any, bound: Bindings, root: bool = False) -> list[Bindings]:
        if not subject.is_kind(value, self.root_kinds):
            if subject.reasons is not None:
                subject.mismatch(value, " or ".join(getattr(kind, "__name__", str(kind)) for kind in self.root_kinds))
            return []
        if not (root or self.shared or subject.has_one_reader(value)):
            subject.mismatch(value, "a value that nothing else reads")
            return []
        named = [bound] if self.name is None else super().match(subject, value, bound)
        if not self.operands:
            return named
        found: list[Bindings] = []
        for operands in subject.operand_orders(value):
            if not self._takes(len(operands)):
                subject.mismatch(value, f"a node with {len(self.operands)} operand(s)")
                continue
            ways = named
            for pattern, operand in zip(self.operands, operands, strict=False):
                earlier, ways = ways, []
                for way in earlier:
                    ways += pattern.match(subject, operand, way)
            found += ways
        return found


class _Either(Pattern):
    def __init__(self, name: str | None, options: Sequence[Pattern]) -> None:
        super().__init__(name)
        self.root_kinds = tuple(kind for option in options for kind in option.root_kinds)
        self.depth = max((option.depth for option in options), default=0)
        self.options = options

    def kinds(self) -> Iterator[Kind]:
        return itertools.chain(*(option.kinds() for option in self.options))

    def admits(self, kind: type[Op], operands: Sequence[type[Op]] | None = None) -> bool:
        return True in (option.admits(kind, operands) for option in self.options)

    def match(self, subject: Subject, value: Any, bound: Bindings, root: bool = False) -> list[Bindings]:
        named = super().match(subject, value, bound)
        return [way for start in named for option in self.options for way in option.match(subject, value, start, root)]


def any(name: str | None = None) -> Pattern:
    """Any value."""
    return Pattern(name)


def const(name: str | None = None) -> Pattern:
    """Any constant."""
    return _Constant(name)


def consts(*names: str) -> list[Pattern]:
    return [const(name) for name in names]


def scalar(value: float, name: str | None = None, *, tolerance: float = 1e-6) -> Pattern:
    """A constant of one element that equals `value` within a relative tolerance."""
    return _Constant(name, value, tolerance)


def op(
    kind: Kind | tuple[Kind, ...],
    *operands: Pattern | float | EllipsisType,
    name: str | None = None,
    shared: bool = False,
) -> Pattern:
    """An op of this kind, with any operands if none are listed, and any further ones after a final `...`.

    Commutative ops match in either order. Below the root it matches only if nothing else reads its result, unless it
    is `shared`. A number stands for `scalar` of it.
    """
    kinds = tuple(kind) if isinstance(kind, tuple | list) else (kind,)
    for item in kinds:
        if not (isinstance(item, str) or (isinstance(item, type) and issubclass(item, Op))):
            raise PluginError(f"p.op starts with an op's class, or a source op's name, not {item!r}")
    is_open = bool(operands) and operands[-1] is ...
    return _Operation(name, kinds, [_pattern(item) for item in operands[: len(operands) - is_open]], shared, is_open)


def either(*options: Pattern, name: str | None = None) -> Pattern:
    """The first of these that lets the rest match."""
    return _Either(name, [_pattern(option) for option in options])


def _pattern(item: object) -> Pattern:
    if isinstance(item, Pattern):
        return item
    if isinstance(item, numbers.Real):
        return scalar(float(item))
    if isinstance(item, type) and issubclass(item, Op):
        advice = f"write p.op(ops.{item.__name__}); for one of several kinds, give a tuple of them first"
    elif isinstance(item, str):
        advice = f"write p.any({item!r}) for a value of that name, or p.op({item!r}) for a source op"
    elif isinstance(item, list | tuple):
        advice = "put a * in front of a list of them"
    else:
        advice = "`...` comes last" if item is ... else "write p.any(), p.const() or p.op(...)"
    raise PluginError(f"{getattr(item, '__name__', None) or repr(item)} is not a pattern: {advice}")
