"""What the passes of one conversion share."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from mo.graph.graph import Graph, Node, Port
from mo.graph.tensors import Tensor
from mo.graph.types import Array, DType, Ints
from mo.options.flags import Options

if TYPE_CHECKING:
    from mo.registry import Registry
    from mo.rewrite.passes import Pass

_log = logging.getLogger("mo")
_log.addHandler(logging.NullHandler())


class Adapter(NamedTuple):
    """What lies between the written model's input or output and the source's. Inputs take the steps in this order."""

    # The Transpose from the order that is fed to the source's; for an output, from the source's to the written one.
    order: Ints | None = None
    reversed_axis: int | None = None
    # Both broadcast against the source's input.
    mean: Array | None = None
    scale: Array | None = None
    # The label of the written model's axes.
    layout: str | None = None
    # The element type that the source reads, which is not the input's if --input gave another.
    dtype: DType | None = None


class Observer:
    """Watches the passes. Each hook does nothing here."""

    def wants_reasons(self, rule: Pass) -> bool:
        return False

    def declined(self, rule: Pass, node: str, reason: str) -> None: ...

    def rewriting(self, rule: Pass, node: Node, replacements: Sequence[Port]) -> None:
        """Called before the readers of `node` move to the replacements."""

    def applied(self, rule: Pass, node: str | None) -> None:
        """Called after a rule has replaced a node, and with None after a whole-graph pass has run."""

    def running(self, whole: Pass, graph: Any) -> None:
        """Called before a whole-graph pass runs on `graph` and on those nested in it."""

    def lowering(self, source: Any, given: Mapping[str, Any]) -> None:
        """Called before a source graph, or a body in it, is lowered on these inputs."""

    def lowered(self, source_node: Any, results: Sequence[Any]) -> None:
        """Called with what an extractor has made of a node. That of a body may be lowered several times."""

    def node_written(self, node: Node, name: str) -> None:
        """Called for each node of an IR or ONNX file that an emitter has made of `node`."""

    def tensor_written(self, port: Port, name: str) -> None:
        """Called by the ONNX writer, whose file does not state the types of inner tensors."""

    def core_graph_built(self, graph: Graph) -> None: ...

    def stage_finished(self, phase: str, stage: str, graph: Any) -> None: ...


@dataclass
class Context:
    """What one conversion shares: its `options`, which are the flags by their long names, and `warn(message)`."""

    options: Options = field(default_factory=Options)
    # Attributes from --transformations_config, by pass id.
    configs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # By position among the model's inputs and outputs.
    input_adapters: Mapping[int, Adapter] = field(default_factory=dict)
    output_adapters: Mapping[int, Adapter] = field(default_factory=dict)
    # Inputs of the source that became state, each with the output that fed it.
    # One that has none told whether the call was a later one.
    carried: dict[str, str] = field(default_factory=dict)
    # State that became an input, with the output that feeds it and with its first value.
    exposed: dict[str, tuple[str, Port]] = field(default_factory=dict)
    # Large constants that several graphs read, such as both branches of an If.
    tied: set[Tensor] = field(default_factory=set)
    # The entries of --repairs that a pass has had a spelling for.
    spelled_out: set[tuple[str, str]] = field(default_factory=set)
    observers: list[Observer] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # For a conversion that only serves a check: its warnings have been logged already.
    quiet: bool = False
    # The model's own source graph, as opposed to those nested in it.
    source: object = None
    # Set by the conversion that uses this context.
    registry: Registry = field(init=False, repr=False)

    def is_main(self, graph: object) -> bool:
        """False for a function, a branch or the body of a loop. In the core graph, their results have no names."""
        if isinstance(graph, Graph):
            return any(node.op.attributes["names"] for node in graph.results)
        return graph is self.source

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            if not self.quiet:
                _log.warning("%s", message)
