"""The classes that passes derive from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar

from mo.builder import Builder
from mo.graph.graph import Node, Port
from mo.graph.op import Op
from mo.rewrite.context import Context
from mo.rewrite.patterns import Pattern

OpT = TypeVar("OpT", bound=Op)

STAGES = {
    "front": ("load", "replace"),
    "middle": ("prepare", "canonicalize", "layout", "fuse", "simplify", "finish"),
    "back": ("lower", "legalize", "finish"),
}


class Skip(NamedTuple):
    """Returned by a rewrite that declines a match."""

    reason: str


class Pass:
    """Either a rule, with a `pattern` and a `rewrite` method, or a whole-graph pass with a `run` method.

    In each stage the whole-graph passes run first, then the rules together until none applies. A class that has
    neither a pattern nor `run`, that is abstract, or whose name starts with an underscore, is only a base
    for others.
    """

    phase: ClassVar[str]
    # What flags and other passes call this one; the class name by default.
    id: ClassVar[str]
    stage: ClassVar[str | tuple[str, ...]]
    pattern: ClassVar[Pattern | None] = None
    run_after: ClassVar[tuple[str, ...]] = ()
    run_before: ClassVar[tuple[str, ...]] = ()
    # The id of a pass whose place this one takes, and ids of passes to leave out.
    replaces: ClassVar[str | None] = None
    disables: ClassVar[tuple[str, ...]] = ()
    # Ids that this pass, or one whose work it took over, had in earlier releases. They stand for its own.
    retires: ClassVar[tuple[str, ...]] = ()
    # A pass that is not enabled runs only when --transformations_config names it.
    enabled: ClassVar[bool] = True
    # False for a pass whose purpose is to change what the model computes. --check_passes then passes it over.
    preserves_values: ClassVar[bool] = True
    # True for a rule that makes one sweep, in turn with the whole-graph passes, and never meets what it has built.
    once: ClassVar[bool] = False
    # True promises that the rule's answer depends only on the nodes of its pattern, and their operands' types and
    # values. It is then not asked again until they change.
    is_local: ClassVar[bool] = False
    # True for a rule that --disable_fusing and --finegrain_fusing hold back.
    is_fusing: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        cls.id = cls.__dict__.get("id", cls.__name__)

    def __init__(self, context: Context) -> None:
        self.context = context
        # This pass's "custom_attributes" in --transformations_config.
        self.config: Mapping[str, Any] = context.configs.get(self.id, {})

    @classmethod
    def stages(cls) -> tuple[str, ...]:
        return (cls.stage,) if isinstance(cls.stage, str) else cls.stage

    @classmethod
    def is_joint(cls) -> bool:
        """Whether it runs together with the stage's other rules."""
        return cls.pattern is not None and not cls.once


class Match:
    """What a pattern's names stand for: `m.x` or `m["x"]` is a port, and `m.root` the matched node."""

    root: Node
    _bindings: Mapping[str, Port]

    def __init__(self, root: Node, bindings: Mapping[str, Port]) -> None:
        # As attributes, since a fall back to __getattr__ is slow.
        vars(self).update(bindings, root=root, _bindings=bindings)

    def __getitem__(self, name: str) -> Port:
        return self._bindings[name]

    def __getattr__(self, name: str) -> Port:
        raise AttributeError(f"the pattern binds no '{name}'")

    def get(self, name: str) -> Port | None:
        """For a name that only some alternatives bind."""
        return self._bindings.get(name)

    def op(self, name: str, kind: type[OpT]) -> OpT:
        """The op that produces a named value."""
        op = self[name].op
        assert isinstance(op, kind), f"'{name}' is {op.kind}, not {kind.__name__}"
        return op


class CorePass(Pass):
    def rewrite(self, b: Builder, m: Match) -> Port | Sequence[Port] | Skip:
        """Values equal to the root's results. The driver rewires their readers and removes what is left unused."""
        raise NotImplementedError

    def run(self, b: Builder) -> None:
        """Change `b.graph`. Called for the model, then for each sub-graph."""
        raise NotImplementedError


class MiddleReplacementPattern(CorePass):
    """A pass on the core graph, for every format and target."""

    phase = "middle"
    stage: ClassVar[str | tuple[str, ...]] = "fuse"


class BackReplacementPattern(CorePass):
    """A pass on the core graph just before it is written."""

    phase = "back"
    stage: ClassVar[str | tuple[str, ...]] = "lower"
    # None takes the target from the pass's folder, back/<target>/; outside one it means every target.
    target: ClassVar[str | None] = None
