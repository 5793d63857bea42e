"""Loops and conditionals."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.errors import ModelError, UnsupportedError
from mo.front.common.cases import numbered_branch
from mo.front.common.structured_flow import WhileLoop, conditional
from mo.front.extractors import Value, extractor
from mo.front.importer import Blocked, Failed, Importer
from mo.front.source import SourceNode
from mo.front.tf.frames import BRANCH
from mo.graph.graph import Port

# The reader has turned the functions into the node's bodies.
_DESCRIPTIVE = "Tcond Tin Tout output_shapes parallel_iterations cond body then_branch else_branch branches".split()


class Untaken(Blocked):
    """The side of a Switch that its constant predicate does not pick."""


@extractor("tf", "While", "StatelessWhile", ignore=_DESCRIPTIVE, lenient=True)
def while_(b: Importer, node: SourceNode, *values: Value) -> Sequence[Value]:
    if untaken := [value for value in values if isinstance(value, Untaken)]:
        return untaken[:1] * len(values)
    test, body = node.bodies
    return WhileLoop(b, test, body, values).build()


@extractor("tf", "If", "StatelessIf", "Case", "StatelessCase", BRANCH, ignore=_DESCRIPTIVE, lenient=True)
def branch(b: Importer, node: SourceNode, selector: Port | Blocked, *values: Value) -> Sequence[Value]:
    """A number that is out of range picks the last body."""
    if isinstance(selector, Blocked):
        return [selector] * len(node.outputs)
    if node.op.endswith("If") and selector.rank:  # A tensor is true unless it is empty.
        selector = b.reduce(ops.ReduceProd, b.shape_of(selector))
    selector = b.scalar(selector)
    if node.op.endswith("If") or selector.dtype.kind == "b":
        if len(node.bodies) != 2:
            raise ModelError(f"a condition picks among {len(node.bodies)} branches")
        otherwise, then = node.bodies
        holds = b.convert(selector, bool)
        return conditional(b, holds, lambda: b.inline(then, values), lambda: b.inline(otherwise, values))
    return numbered_branch(b, selector, node.bodies, values)


@extractor("tf", "Switch", "RefSwitch")
def switch(b: Importer, node: SourceNode, x: Value, predicate: Port) -> Sequence[Value]:
    """The reader leaves only those that no Merge closes."""
    return [Untaken(), x] if b.known_int(predicate, "the predicate of a Switch without a Merge") else [x, Untaken()]


@extractor("tf", "Merge", "RefMerge", lenient=True)
def merge(b: Importer, node: SourceNode, *values: Value) -> Sequence[Value]:
    live = [(at, value) for at, value in enumerate(values) if not isinstance(value, Untaken)]
    if len(live) > 1:
        failed = next((value for _, value in live if isinstance(value, Failed)), None)
        raise failed.error if failed else UnsupportedError("no one predicate decides between its inputs")
    return [live[0][1], b.constant(live[0][0], "int32")] if live else [Untaken(), Untaken()]


@extractor("tf", "LoopCond")
def loop_condition(b: Importer, node: SourceNode, x: Port) -> Port:
    return x


@extractor("tf", "FakeParam", "OptionalNone", "OptionalFromValue", ignore=["dtype", "shape", "Toutput_types"])
def for_gradients(b: Importer, node: SourceNode, *values: Value) -> Value:
    raise UnsupportedError(f"{node.op} only serves gradients, which are not supported")
