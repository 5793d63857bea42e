"""Finds sizes for the dynamic axes that the graph accepts, by inferring its types anew for each guess."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterator, Mapping, Sequence

from mo import ops
from mo.errors import OptionError
from mo.graph.dims import Dim
from mo.graph.folding import infer
from mo.graph.graph import Graph, Port
from mo.graph.samples import allowed_size
from mo.graph.types import Ints, TensorType
from mo.inspection.evaluation import MISFITS, TRIAL_SIZES

# Tokens, images and then sound.
_LADDER = (1, 2, 3, 4, 8, 16, 32, 64, 128, 224, 256, 512, 1024, 2048, 4096, 16384, 65536)
_GUESSES = 400
_MAX_ELEMENTS = 1 << 24

# For each group of axes that are taken to be equal.
Sizes = Mapping[Hashable, int]


def _group(port: Port, axis: int) -> Hashable:
    """Axes of one name go together, and so do nameless ones in the same place of inputs that look alike."""
    dim = port.shape[axis]
    name = "" if isinstance(dim, int) or dim.unknown is None else dim.unknown.name
    return name or (axis, tuple(size if isinstance(size, int) else None for size in port.shape))


def _fitting_nodes(graph: Graph, inputs: Sequence[TensorType]) -> tuple[int, bool]:
    """How many nodes take these inputs before one refuses them or comes out empty, and whether that is all."""
    types = dict(zip(graph.inputs, inputs, strict=True))
    for count, node in enumerate(graph.ordered()):
        if not (node.inputs and node.outputs):
            continue
        operands = [types.get(port, port.type) for port in node.inputs]
        try:
            results = infer(node.op, operands)
        except MISFITS:
            return count, False
        sizes = [size for type in results for size in type.dims or () if isinstance(size, int)]
        if isinstance(node.op, ops.Window) and min(sizes, default=1) < 1:
            return count, False
        if isinstance(node.op, ops.If) and (taken := operands[0].known) is not None:
            branch = node.op.then_body if taken else node.op.else_body
            if not _fitting_nodes(branch, operands[1:])[1]:
                return count, False
        types.update(zip(node.outputs, results, strict=True))
    return len(graph), True


class _Search:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._guesses = _GUESSES
        self._axes: dict[Hashable, list[tuple[int, Dim]]] = {}
        for port in graph.inputs:
            for axis, dim in enumerate(port.shape):
                if not isinstance(dim, int):
                    self._axes.setdefault(_group(port, axis), []).append((axis if port.rank > 1 else -1, dim))

    def start(self, batch: int, size: int) -> Sizes:
        sizes = {group: batch if uses[0][0] <= 0 else size for group, uses in self._axes.items()}
        # A decoder's mask covers its cache and its tokens, which often shows only when it runs.
        inputs = {port.node.name: port for port in self._graph.inputs}
        if (mask := inputs.get("attention_mask")) and mask.rank == 2 and any("past" in name for name in inputs):
            group = _group(mask, 1)
            sizes |= {group: 2 * size} if len(self._axes.get(group, ())) == 1 else {}
        return sizes

    def doubled(self, sizes: Sizes) -> Sizes:
        return {group: size if self._axes[group][0][0] == 0 else 2 * size for group, size in sizes.items()}

    def shapes(self, sizes: Sizes) -> list[Ints]:
        return [
            tuple(allowed_size(dim, sizes.get(_group(port, axis), 0)) for axis, dim in enumerate(port.shape))
            for port in self._graph.inputs
        ]

    def fit(self, sizes: Sizes) -> tuple[int, bool]:
        types = [
            port.type.with_shape(shape) for port, shape in zip(self._graph.inputs, self.shapes(sizes), strict=True)
        ]
        if any(isinstance(type.size, int) and type.size > _MAX_ELEMENTS for type in types):
            return 0, False
        return _fitting_nodes(self._graph, types)

    def solve(self, sizes: Sizes) -> Sizes | None:
        """Takes the first change that gets further through the graph, again and again."""
        reached, fits = self.fit(sizes)
        while not fits:
            for changed in self._changes(sizes):
                self._guesses -= 1
                if self._guesses < 0:
                    return None
                if (further := self.fit(changed))[0] > reached:
                    sizes, (reached, fits) = changed, further
                    break
            else:
                return None
        return sizes

    def _changes(self, sizes: Sizes) -> Iterator[Sizes]:
        lengths = [group for group, uses in self._axes.items() if uses[0][0] != 0]
        for group in lengths:
            others = [sizes[other] for other in lengths if other != group]
            for total in sorted({*map(sum, itertools.combinations(others, 2))}):
                yield {**sizes, group: total}
        # A larger size leaves more to compare than a size of 1, which fits anything.
        ladder = sorted(_LADDER, key=lambda size: (size < 32, abs(size - 32)))
        for size in ladder:
            yield {**sizes, **dict.fromkeys(lengths, size)}
        for group in sizes:
            for size in dict.fromkeys([*sizes.values(), sizes[group] + 1, *ladder]):
                yield {**sizes, group: size}


def trial_shapes(graph: Graph) -> list[list[Ints]]:
    """The inputs' shapes for several trials, the likeliest first. Some ops refuse sizes only when they run."""
    for port in graph.inputs:
        if port.type.dims is None:
            raise OptionError(f"The input '{port.node.name}' has no known rank; give its shape with --input_shape")
    search = _Search(graph)
    starts = [search.start(*sizes) for sizes in TRIAL_SIZES]
    if not starts[0]:
        return [search.shapes({})]
    solved = [sizes for start in starts if (sizes := search.solve(start))]
    if solved and all(sizes == solved[0] for sizes in solved):
        solved += filter(None, [search.solve(search.doubled(solved[0]))])
    return [list(shapes) for shapes in dict.fromkeys(tuple(search.shapes(sizes)) for sizes in solved or starts)]
