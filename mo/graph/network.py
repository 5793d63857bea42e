"""Makes a graph that keeps its own edges a `networkx.MultiDiGraph`, with no second copy of them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Generic, NoReturn, Self, TypeVar

import networkx as nx

NodeT = TypeVar("NodeT", bound=Hashable)


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise nx.NetworkXError("networkx may only read this graph. Change it through its own methods, or take a copy()")


class _NoData(dict[str, Any]):
    """The attributes of every node and edge. Copies of it are plain, so that copies of a graph can be changed."""

    __setitem__ = __ior__ = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return dict, ()


NO_DATA = _NoData()


class _Adjacency(Mapping[NodeT, dict[NodeT, dict[int, _NoData]]]):
    """networkx's {node: {neighbour: {key: data}}}, read off the graph on each look."""

    def __init__(self, nodes: Mapping[NodeT, object], edges: Callable[[NodeT], Iterable[tuple[NodeT, int]]]) -> None:
        self._nodes = nodes
        self._edges = edges

    def __getitem__(self, node: NodeT) -> dict[NodeT, dict[int, _NoData]]:
        if node not in self._nodes:
            raise KeyError(node)
        neighbours: dict[NodeT, dict[int, _NoData]] = {}
        for other, position in self._edges(node):
            neighbours.setdefault(other, {})[position] = NO_DATA
        return neighbours

    def __contains__(self, node: object) -> bool:
        return node in self._nodes

    def __iter__(self) -> Iterator[NodeT]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)


if TYPE_CHECKING:
    _MultiDiGraph = nx.MultiDiGraph[NodeT]
else:

    class _MultiDiGraph(nx.MultiDiGraph, Generic[NodeT]):
        @property
        def __class__(self):
            """Algorithms build their copies, views and results in a `graph.__class__()`, which must take any edge."""
            return nx.MultiDiGraph


class Network(_MultiDiGraph[NodeT]):
    """An edge leads from a producer to a reader, and its key is the position among the reader's inputs."""

    frozen = True
    # networkx would keep results there, and cannot know when they are stale.
    __networkx_cache__ = None  # type: ignore[assignment]

    add_node = add_nodes_from = remove_node = remove_nodes_from = clear = clear_edges = update = _refuse
    add_edge = add_edges_from = add_weighted_edges_from = remove_edge = remove_edges_from = _refuse

    def __init__(self) -> None:
        self.graph = {}
        self._node: dict[NodeT, _NoData] = {}
        # While this is a list, edits note in it the nodes that rules should look at again.
        self.touched: list[NodeT] | None = None

    @property
    def networkx(self) -> Self:
        """The graph itself."""
        return self

    def _edges_in(self, node: NodeT) -> Iterable[tuple[NodeT, int]]:
        raise NotImplementedError

    def _edges_out(self, node: NodeT) -> Iterable[tuple[NodeT, int]]:
        raise NotImplementedError

    @property
    def _pred(self) -> _Adjacency[NodeT]:
        return _Adjacency(self._node, self._edges_in)

    @property
    def _succ(self) -> _Adjacency[NodeT]:
        return _Adjacency(self._node, self._edges_out)

    _adj = _succ


def post_order(
    roots: Iterable[NodeT],
    sources: Callable[[NodeT], Iterable[NodeT]],
    on_cycle: Callable[[list[NodeT]], None] = lambda cycle: None,
) -> dict[NodeT, None]:
    """The roots and all that they need, each after its sources, taken depth first and from left to right.

    The written files follow this order. networkx's own search takes one root, and five times as long.
    """
    done: dict[NodeT, None] = {}
    path: dict[NodeT, Iterator[NodeT]] = {}
    pending = iter(roots)
    while True:
        for node in pending:
            if node in done:
                continue
            if node in path:
                on_cycle(list(path)[list(path).index(node) :])
            elif earlier := sources(node):
                path[node], pending = pending, iter(earlier)
                break
            else:
                done[node] = None
        else:
            if not path:
                return done
            node, pending = path.popitem()
            done[node] = None
