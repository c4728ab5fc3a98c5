import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coordlab.model import CoordinationModel, InputError, TaskNetworkModel, WorkshopModel
from coordlab.model.formats.graphml import to_graphml
from coordlab.model.formats.graphs import read_graph

NAMES = st.text('abn01éß雪 -|,"<&>', min_size=1, max_size=5).filter(lambda x: x == x.strip())


def organisation(model):
    labels = dict(model.graph.nodes(data="label"))
    edges = {(labels[a], labels[b], kind) for a, b, kind in model.graph.edges(data="kind")}
    return labels, {edge for edge in edges if edge[2] != "watches"}


@given(
    st.lists(NAMES, min_size=2, max_size=6, unique=True),
    st.sampled_from([TaskNetworkModel, WorkshopModel]),
    st.booleans(),
    st.data(),
)
def test_a_network_that_we_write_reads_back_the_same(tmp_path_factory, names, kind, as_ids, data):
    graph = nx.DiGraph()
    ids = [f"x{name}" for name in names] if as_ids else range(len(names))
    graph.add_nodes_from((k, {"label": f"x{name}"}) for k, name in zip(ids, names, strict=True))
    for place in range(1, len(ids)):
        above = ids[data.draw(st.integers(0, place - 1))]
        graph.add_edge(above, ids[place], kind=data.draw(st.sampled_from(["peer", "hierarchy"])))
    first = kind(network=graph, run_seed=1)
    path = tmp_path_factory.mktemp("graph") / "saved.graphml"
    path.write_bytes(to_graphml(first.graph))
    assert organisation(kind(network=path, run_seed=1)) == organisation(first)


@given(st.sets(st.tuples(st.integers(1, 5), st.integers(1, 5)).filter(lambda x: x[0] != x[1])))
def test_a_coordination_graph_that_we_write_reads_back_the_same(tmp_path_factory, root, edges):
    problem = root / "examples/problems/meetings.yaml"
    first = CoordinationModel(
        problem=problem, graph=",".join(f"{a}>{b}" for a, b in edges) or "independent"
    )
    path = tmp_path_factory.mktemp("graph") / "saved.graphml"
    path.write_bytes(to_graphml(first.graph))
    assert organisation(CoordinationModel(problem=problem, graph=path)) == organisation(first)


def links(text, name="net.csv"):
    graph = read_graph(name, text.encode())
    return {f"{a}{'>' if directed else '-'}{b}" for a, b, directed in graph.edges}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0,1,0\n1,0,1\n0,0,0\n", {"1-2", "2>3"}),
        ("0.0e+00 1.0e+00 0\n1 0 1\n0 1 0\n", {"1-2", "2-3"}),
        ("a,b,c\n0,1,0\n1,0,1\n0,1,0\n", {"a-b", "b-c"}),
        ('"a" "b" "c"\n"a" 0 1 0\n"b" 1 0 1\n"c" 0 1 0\n', {"a-b", "b-c"}),
        ("# Undirected graph: x\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n", {"0-1", "1-2"}),
        ("1 2 {'weight': 4}\n2 3 {}\n", {"1>2", "2>3"}),
        ("# FromNodeId\tToNodeId\tRemark\n1\t2\tseen\n", {"1>2"}),
        ("1 2\n2 3\n", {"1>2", "2>3"}),
        ("Id,Target,Source,Type\n0,b,a,Directed\n", {"a>b"}),
        (",from,to\n0,Ann,Bo\n1,Bo,Cy\n", {"Ann>Bo", "Bo>Cy"}),
    ],
)
def test_layouts_of_tables(text, expected):
    assert links(text) == expected


def test_what_pandas_and_numpy_write_of_the_karate_club(tmp_path):
    club = nx.karate_club_graph()
    nx.to_pandas_adjacency(club).to_csv(tmp_path / "labelled.csv")
    pd.DataFrame(nx.to_numpy_array(club)).to_csv(tmp_path / "header.csv", index=False)
    np.savetxt(tmp_path / "bare.txt", nx.to_numpy_array(club))
    nx.write_graphml(club, tmp_path / "club.graphml")
    expected = TaskNetworkModel(network=club).params.network.split(",")
    for path in tmp_path.iterdir():
        assert sorted(TaskNetworkModel(network=path).params.network.split(",")) == sorted(expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Ann,Bo\nBo,Cy\n", "header or an edge"),
        ("source,target\nAnn,Bo\nann,Cy\n", "look like one agent"),
        ("source,target,kind\nAnn,Bo,boss\n", "line 2"),
        (",A,B\na,0,1\nb,1,0\n", "same names above and beside"),
        ("1,1,0\n1,0,1\n0,1,0\n", "diagonal"),
    ],
)
def test_what_could_be_misread_is_refused(text, cause):
    with pytest.raises(InputError, match=f"net.csv.*{cause}"):
        links(text)
