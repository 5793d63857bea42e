"""Emitters: functions that say how a target writes one kind of core op."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Concatenate, Literal, TypeAlias, overload

from mo.declarations import declare
from mo.errors import MoError, PluginError, UnsupportedError
from mo.graph.graph import Graph, Node
from mo.graph.op import Constant, Op, Parameter, Result
from mo.rewrite.blame import blame

if TYPE_CHECKING:
    from mo.back.ir.layer import IrWriter, Layer
    from mo.back.onnx.writer import Input, OnnxWriter

# The second form, `(op, node)`, is that of the first release.
IrFunction: TypeAlias = "Callable[Concatenate[IrWriter, ...], Layer] | Callable[[Any, Node], Layer]"
OnnxFunction: TypeAlias = "Callable[Concatenate[OnnxWriter, ...], Input | Sequence[Input]]"


class Emitter:
    def __init__(self, target: str, ops: tuple[type[Op], ...], function: Callable[..., Any]) -> None:
        self.target = target
        self.ops = ops
        self.function = function
        self.origin = declare(self)
        self._takes_node = False
        self._is_foreign = False

    def check(self) -> None:
        """For a plugin's emitter: refuse a function that no writer can call."""
        parameters = inspect.signature(self.function).parameters.values()
        names = [item.name for item in parameters if item.kind in (item.POSITIONAL_ONLY, item.POSITIONAL_OR_KEYWORD)]
        is_variadic = any(item.kind is item.VAR_POSITIONAL for item in parameters)
        if len(names) < 2 and not is_variadic:
            raise PluginError(f"The emitter at {self.origin} must take (w, op, *inputs), where w is the writer")
        required = [item for item in parameters if item.name in names and item.default is item.empty]
        self._takes_node = self.target == "ir" and len(required) == 2 and not is_variadic and names[1] != "op"
        self._is_foreign = True

    def __call__(self, w: Any, op: Op, *inputs: Any) -> Any:
        if not self._is_foreign:
            return self.function(w, op, *inputs)
        arguments = (op, w.node) if self._takes_node else (w, op, *inputs)
        try:
            inspect.signature(self.function).bind(*arguments)
        except TypeError:
            wanted = ", ".join(["w", "op", *(f"x{at}" for at in range(len(inputs)))])
            raise PluginError(f"the emitter of {op.kind} ({self.origin}) must take ({wanted})") from None
        try:
            return self.function(*arguments)
        except MoError as error:
            if not isinstance(error, PluginError):
                raise
            raise blame(error, f"the emitter of {op.kind}", self.origin.file) from error
        except Exception as error:
            raise blame(error, f"the emitter of {op.kind}", self.origin.file) from error


@overload
def emitter(target: Literal["ir"], *ops: type[Op]) -> Callable[[IrFunction], Emitter]: ...
@overload
def emitter(target: Literal["onnx"], *ops: type[Op]) -> Callable[[OnnxFunction], Emitter]: ...
@overload
def emitter(target: str, *ops: type[Op]) -> Callable[[Callable[..., Any]], Emitter]: ...
def emitter(target: str, *ops: type[Op]) -> Callable[[Any], Emitter]:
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
        self._table = {op: item for item in found if item.target == target for op in item.ops}

    @property
    def table(self) -> Mapping[type[Op], Emitter]:
        return self._table

    def find(self, op: Op) -> Emitter | None:
        for kind in type(op).__mro__:
            if kind in self._table:
                return self._table[kind]
        return None

    def emit(self, w: Any, op: Op, *inputs: Any) -> Any:
        """What the op's emitter returns."""
        if (found := self.find(op)) is None:
            raise UnsupportedError(f"{op.kind} cannot be written for the target {self._target}")
        return found(w, op, *inputs)

    def wrong_result(self, op: Op, result: object, advice: str) -> PluginError:
        """For a writer to raise when an emitter has returned what it cannot use."""
        origin = (found := self.find(op)) and found.origin
        return PluginError(f"the emitter of {op.kind} ({origin}) returns {result!r:.80}; write `{advice}`")

    def check(self, graph: Graph) -> None:
        """Refuse, in one list, all the ops that the target lacks. One that has no emitters does so itself."""
        missing: dict[str, list[str]] = {}
        for node in graph.walk() if self._table else ():
            if not isinstance(node.op, (Constant, Parameter, Result)) and self.find(node.op) is None:
                missing.setdefault(node.op.kind, []).append(node.name)
        if missing:
            lines = "".join(f"\n  {kind} ({len(names)}): {', '.join(names[:10])}" for kind, names in missing.items())
            raise UnsupportedError(f"These ops cannot be written for the target {self._target}:{lines}")
