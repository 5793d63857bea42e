"""The classes that passes derive from."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeAlias, TypeVar

from mo.builder import Builder
from mo.declarations import Origin, declare
from mo.graph.graph import Node, Port
from mo.graph.op import Op
from mo.rewrite.context import Context
from mo.rewrite.patterns import Pattern

OpT = TypeVar("OpT", bound=Op)
MethodT = TypeVar("MethodT")
# A phase and one of its stages.
Place: TypeAlias = tuple[str, str]

STAGES = {
    "front": ("load", "replace"),
    "middle": ("prepare", "canonicalize", "layout", "fuse", "simplify", "finish"),
    "back": ("lower", "legalize", "finish", "repair"),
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
    # Stages of its own phase, or as "back/legalize" of the other that works on the core graph.
    stage: ClassVar[str | tuple[str, ...]]
    pattern: ClassVar[Pattern | None] = None
    run_after: ClassVar[tuple[str, ...]] = ()
    run_before: ClassVar[tuple[str, ...]] = ()
    # The id of a pass whose place this one takes, and ids of passes to leave out.
    replaces: ClassVar[str | None] = None
    disables: ClassVar[tuple[str, ...]] = ()
    # Ids that this pass, or one whose work it took over, had in earlier releases. They stand for its own;
    # "back/Id" does so only in that phase.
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

    origin: ClassVar[Origin]

    def __init_subclass__(cls) -> None:
        cls.id = cls.__dict__.get("id", cls.__name__)
        cls.origin = declare(cls)

    def __init__(self, context: Context) -> None:
        self.context = context
        # This pass's "custom_attributes" in --transformations_config.
        self.config: Mapping[str, Any] = context.configs.get(self.id, {})

    @classmethod
    def stages(cls) -> tuple[str, ...]:
        return (cls.stage,) if isinstance(cls.stage, str) else cls.stage

    @classmethod
    def places(cls) -> tuple[Place, ...]:
        return tuple((stage.rpartition("/")[0] or cls.phase, stage.rpartition("/")[2]) for stage in cls.stages())

    @classmethod
    def former_ids(cls) -> list[str]:
        return [old.rpartition("/")[2] for old in cls.retires]

    @classmethod
    def all_ids(cls) -> list[str]:
        return [cls.id, *cls.former_ids()]

    @classmethod
    def defines(cls, method: str) -> bool:
        """Whether it has a `run` or a `rewrite` that does something."""
        return not getattr(getattr(cls, method), "is_placeholder", False)

    @classmethod
    def problem(cls) -> str | None:
        """What is wrong with the class, and what to write instead."""
        phases = ("front",) if cls.phase == "front" else ("middle", "back")
        if not all(phase in phases and stage in STAGES[phase] for phase, stage in cls.places()):
            return f"has an unknown stage; {cls.phase} stages are {', '.join(STAGES[cls.phase])}"
        for name in ("run_after", "run_before", "disables"):
            ids = getattr(cls, name)
            if isinstance(ids, str) or callable(ids) or not all(isinstance(id, str) for id in ids):
                return f'must give `{name}` as a tuple of ids, as in {name} = ("MergeScales",)'
        if cls.pattern is None:
            return None if _takes(getattr(cls, "run"), 2) else "must define `run` with one parameter beside self"  # noqa: B009
        if not isinstance(cls.pattern, Pattern):
            return 'must have a `pattern` that is a class attribute, as in pattern = p.op(ops.Relu, p.any("x"))'
        if not cls.pattern.root_kinds:
            return "needs an op at the root of its pattern"
        for kind in cls.pattern.kinds():
            if isinstance(kind, str) and cls.phase != "front":
                return f"has the name {kind!r} in its pattern, but core ops are classes, such as ops.Relu"
            if not isinstance(kind, str) and cls.phase == "front":
                return f'has the class {kind.__name__} in its pattern, but source ops are names, such as "Relu"'
        if not cls.defines("rewrite") or not _takes(getattr(cls, "rewrite"), 3):  # noqa: B009
            return f"has a pattern, so it must define rewrite(self, {'graph' if cls.phase == 'front' else 'b'}, m)"
        return None

    @classmethod
    def is_joint(cls) -> bool:
        """Whether it runs together with the stage's other rules."""
        return cls.pattern is not None and not cls.once


def _takes(method: Any, count: int) -> bool:
    """Whether a plain function can be called with this many arguments. Anything else is given the benefit."""
    if not inspect.isfunction(method) or method.__code__.co_argcount == count:
        return True
    try:
        inspect.signature(method).bind(*[None] * count)
    except TypeError:
        return method.__code__.co_varnames[:1] != ("self",)
    return True


def placeholder(method: MethodT) -> MethodT:
    """Marks the `run` and the `rewrite` of a phase's base class, which only give their signatures."""
    method.is_placeholder = True  # type: ignore[attr-defined]
    return method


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
    @placeholder
    def rewrite(self, b: Builder, m: Match) -> Port | Sequence[Port] | Skip:
        """Values equal to the root's results. The driver rewires their readers and removes what is left unused."""
        raise NotImplementedError

    @placeholder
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
