"""Emitters: functions that say how a target writes one kind of core op."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from mo.declarations import declare
from mo.errors import PluginError, UnsupportedError
from mo.graph.graph import Graph
from mo.graph.op import Constant, Op, Parameter, Result

Function = Callable[..., Any]


class Emitter:
    def __init__(self, target: str, ops: tuple[type[Op], ...], function: Function) -> None:
        self.target = target
        self.ops = ops
        self.function = function
        self.origin = declare(self)

    def check(self) -> None:
        """Refuse a function that no writer can call."""
        parameters = inspect.signature(self.function).parameters.values()
        positional = [item for item in parameters if item.kind not in (item.KEYWORD_ONLY, item.VAR_KEYWORD)]
        is_variadic = any(item.kind is item.VAR_POSITIONAL for item in parameters)
        if len(positional) < 2 and not is_variadic:
            raise PluginError(f"The emitter at {self.origin} must take (w, op, *inputs), where w is the writer")


def emitter(target: str, *ops: type[Op]) -> Callable[[Function], Emitter]:
    """Declares how a target writes these ops and their subclasses, by a function of `(w, op, *inputs)`.

    `w` is the target's writer, and `inputs` are the node's ports. A later emitter of an op supersedes an earlier.
    """
    if not isinstance(target, str) or not ops or not all(isinstance(op, type) and issubclass(op, Op) for op in ops):
        raise PluginError('an emitter names a target and op classes, as in @emitter("onnx", MyOp)')
    return lambda function: Emitter(target, ops, function)


class Emitters:
    """The emitters of one target."""

    def __init__(self, target: str, found: Iterable[Emitter]) -> None:
        self._target = target
        self._table = {op: item.function for item in found if item.target == target for op in item.ops}

    @property
    def table(self) -> Mapping[type[Op], Callable[..., Any]]:
        return self._table

    def find(self, op: Op) -> Callable[..., Any] | None:
        """The function that writes this op."""
        for kind in type(op).__mro__:
            if kind in self._table:
                return self._table[kind]
        return None

    def check(self, graph: Graph) -> None:
        """Refuse, in one list, all the ops that the target lacks. One that has no emitters does so itself."""
        missing: dict[str, list[str]] = {}
        for node in graph.walk() if self._table else ():
            if not isinstance(node.op, (Constant, Parameter, Result)) and self.find(node.op) is None:
                missing.setdefault(node.op.kind, []).append(node.name)
        if missing:
            lines = "".join(f"\n  {kind} ({len(names)}): {', '.join(names[:10])}" for kind, names in missing.items())
            raise UnsupportedError(f"These ops cannot be written for the target {self._target}:{lines}")
