"""Both graphs are networkx graphs, with one store."""

import networkx as nx
import pytest

from mo import ops
from mo.plugin import SourceGraph, SourceNode


@pytest.fixture
def core(b):
    x = b.parameter("x", (2,))
    b.scope = "square"
    square = x * x
    b.scope = "root"
    b.output(b.sqrt(square), "y")
    return b.graph


@pytest.fixture
def source():
    graph = SourceGraph()
    for name, inputs in (("x", []), ("square", ["x", "x"]), ("root", ["square"]), ("y", ["root"])):
        graph.add(SourceNode("Any", inputs, {}, name, [name]))
    return graph


@pytest.fixture(params=["core", "source"])
def graph(request):
    return request.getfixturevalue(request.param)


def names(nodes):
    return [node.name for node in nodes]


def test_algorithms_run_on_the_graph_itself(graph):
    assert isinstance(graph, nx.MultiDiGraph)
    x, square, root, y = order = list(nx.topological_sort(graph))
    assert names(order) == names(nx.dag_longest_path(graph)) == ["x", "square", "root", "y"]
    assert list(graph[x][square]) == [0, 1]
    assert nx.ancestors(graph, root) == {x, square}
    assert nx.shortest_path(graph.reverse(), y, square) == [y, root, square]
    assert graph.subgraph([x, square]).number_of_edges() == 2


@pytest.mark.parametrize(
    "change",
    [
        lambda graph, a, b: graph.add_edge(b, a),
        lambda graph, a, b: graph.remove_edge(a, b),
        lambda graph, a, b: graph.remove_node(a),
        lambda graph, a, b: graph.clear(),
        lambda graph, a, b: graph.nodes[a].update(colour=1),
        lambda graph, a, b: nx.set_edge_attributes(graph, 1, "weight"),
    ],
)
def test_only_a_copy_can_be_changed_through_networkx(graph, change):
    first, second, *_ = nx.topological_sort(graph)
    with pytest.raises(nx.NetworkXError, match="may only read"):
        change(graph, first, second)
    change(graph.copy(), first, second)
    assert (len(graph), graph.number_of_edges()) == (4, 4)


def test_an_edit_shows_at_once(core):
    (x,), (root,) = core.inputs, core.nodes_of(ops.Sqrt)
    core.set_input(root, 0, x)
    assert names(core.predecessors(root)) == ["x"]
    core.remove_dead()
    assert sorted(names(core)) == ["root", "x", "y"]
