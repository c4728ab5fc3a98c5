import contextlib
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st

from coordlab.experiments.storage.writing import to_csv
from coordlab.model import CoordinationModel, InputError, TaskNetworkModel, WorkshopModel, to_gexf
from coordlab.model.formats.graphml import to_graphml
from coordlab.model.formats.graphs import GRAPH_SUFFIXES, read_graph

NAMES = st.text('abn01éß雪 -|,"<&>', min_size=1, max_size=5).filter(lambda x: x == x.strip())


def organisation(model):
    labels = dict(model.graph.nodes(data="label"))
    edges = {(labels[a], labels[b], kind) for a, b, kind in model.graph.edges(data="kind")}
    return labels, {edge for edge in edges if edge[2] != "watches"}


def saved(model, folder):
    (folder / "saved.graphml").write_bytes(to_graphml(model.graph))
    (folder / "saved.gexf").write_bytes(to_gexf(model))
    return folder / "saved.graphml", folder / "saved.gexf"


@settings(max_examples=40)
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
    for path in saved(first, tmp_path_factory.mktemp("graph")):
        assert organisation(kind(network=path, run_seed=1)) == organisation(first)


@settings(max_examples=40)
@given(st.sets(st.tuples(st.integers(1, 5), st.integers(1, 5)).filter(lambda x: x[0] != x[1])))
def test_a_coordination_graph_that_we_write_reads_back_the_same(tmp_path_factory, root, edges):
    problem = root / "examples/problems/meetings.yaml"
    first = CoordinationModel(
        problem=problem, graph=",".join(f"{a}>{b}" for a, b in edges) or "independent"
    )
    for path in saved(first, tmp_path_factory.mktemp("graph")):
        assert organisation(CoordinationModel(problem=problem, graph=path)) == organisation(first)


@pytest.mark.parametrize(
    ("kind", "options"), [(TaskNetworkModel, {"churn": 0.3}), (WorkshopModel, {})]
)
def test_a_run_reads_back_as_its_last_graph(tmp_path, kind, options):
    run = kind(n_agents=12, steps=60, run_seed=1, **options)
    run.run_model()
    static, dynamic = (read_graph(x.name, x.read_bytes()) for x in saved(run, tmp_path))
    assert set(dynamic.nodes) == set(run.graph)
    assert set(dynamic.edges) == set(static.edges)


def test_a_csv_network_that_we_write_reads_back():
    rows = [(name, "Bo", "peer") for name in ("#12", "% x", "Room # a", "Ann")]
    text = to_csv(pd.DataFrame(rows, columns=["source", "target", "kind"]))
    assert links(text) == {f"{name}-Bo" for name, *_ in rows}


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
        ("% sym unweighted\n% 2 3 3\n1 2\n2 3\n", {"1-2", "2-3"}),
        ("%sym positive\n1 2 1 99\n2 3 4\n", {"1-2", "2-3"}),
        ("% asym unweighted\n1 2\n2 3\n", {"1>2", "2>3"}),
        ("# Friends\n# This graph is undirected.\n1 2\n", {"1-2"}),
        ("# directed: false\n1 2\n", {"1-2"}),
        ("# Directed, from an undirected survey\n1 2\n", {"1>2"}),
        ("% bip unweighted\n1 1\n2 1\n", {"a1-b1", "a2-b1"}),
        ("#1 3\n1 2\n#3 4\n  % later, by Bo\n// 5 6\n2 3 # new, too\n", {"1>2", "2>3"}),
        ("1,2\n#2,3\n# it's \"new\n3,4 #later\n", {"1>2", "3>4"}),
        ("from,to\nAnn,Bo # left\n#Bo,Cy\n# Cy,Di\nBo,Room # 3\n", {"Ann>Bo", "Bo>Room # 3"}),
        ("from,to\n#ai,#ml\n#go,Bo\n", {"#ai>#ml", "#go>Bo"}),
        ('from,to,text\nAnn,Bo,"one\n# two"\nBo,Cy,x\n', {"Ann>Bo", "Bo>Cy"}),
        ("#,source,target\n7,1,2\n", {"1>2"}),
        ("# target,source,kind\nAnn,Bo,hierarchy\n", {"Bo>Ann"}),
        ("1 2\n2 3 0.5\n", {"1>2", "2>3"}),
        ("Ann Bo {'kind': 'peer', 'w': np.float64(1.5)}\nBo Cy {}\n", {"Ann-Bo", "Bo>Cy"}),
        ("#x.py\n# GMT Sat\n# \n1 2 3\n2 3\n3\n", {"1>2", "1>3", "2>3"}),
        ("from,to,type\n1,2,reply\n2,3,quote\n", {"1>2", "2>3"}),
        ("from,to,relation,type\n1,2,friend,Undirected\n", {"1-2"}),
        ('"V1","V2"\n1,2\n2,3\n', {"1>2", "2>3"}),
        ('"","X1","X2"\n"1","Ann","Bo"\n', {"Ann>Bo"}),
        ("node_1,node_2,weight\n1,2,5\n", {"1>2"}),
        ("u v\n1 2\n", {"1>2"}),
        ("# directed=False, weighted=False\n1 2\n", {"1-2"}),
        ("# Directed: no  Weighted: no\n1 2\n", {"1-2"}),
        ("# is_directed: False\n1 2\n", {"1-2"}),
        ("ticket,source,target\n#101,A,B\n#102,B,C\n", {"A>B", "B>C"}),
        ("# This graph is not undirected\n1 2\n", {"1>2"}),
        ("# Made from an undirected graph\n1 2\n", {"1>2"}),
        ("# directed, no loops\n1 2\n", {"1>2"}),
        ("% bip\n1 1 {}\n2 1 {}\n", {"a1-b1", "a2-b1"}),
        ('"","V1","V2","V3"\n"1",0,1,0\n"2",1,0,1\n"3",0,0,0\n', {"1-2", "2>3"}),
        ('from,to\nAnn,"Team #b"\nAnn,C#\n', {"Ann>Team #b", "Ann>C#"}),
        ("from,to\nAnn,Bo,ask her again\nBo,Cy\n", {"Ann>Bo", "Bo>Cy"}),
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
        ("1 2 3 4\n2 5 6\n3 7\n", "lines 1 and 2 are of unequal length"),
        ("1 2\n2 3 4\n", "unequal length"),
        ("0 1 2\n1\n2\n", "unequal length"),
        ("source,target\nAnn,Bo\nBo,Cy,Ann\n", "unequal length"),
        ("1 2 4\n2 1 3\n3 2 4\n4 1 3\n", "adjacency list"),
        ("4 3\n1 2\n2 3\n3 4\n", "count the agents"),
        ("1 2\nsecond wave\n2 3\n", "line 2"),
        ("# two-mode\n1 2\n2 3\n", "header says 'two-mode'"),
        ("from,to\nAnn,Bo\n#Cy,Bo\n", "line 3.*comment or be a name"),
        (",V1,V2,V3\n1,0,2,0\n2,3,0,1\n3,4,1,0\n", "same names above and beside"),
        ("x1,x2\nx3,x4\n", "header or an edge"),
        ("from,to,type\n1,2,Directed\n2,3,Undirectd\n", "line 3"),
        ("from,to,direction\n1,2,in\n", "line 2"),
        ("ticket,source,target\n#1,A,B\n2,B,C\n", "line 2.*comment or be a name"),
        ("from,to\nAnn,Bo,Cy\nBo,Di\n", "unequal length"),
        ("from,to\nAnn,Bo #new\n", "end in a remark"),
        ("from,to\nAnn,Bo # 2019 only\n", "end in a remark"),
        ("from,to\n1,3# new\n", "end in a remark"),
        ("Var1,Var2,Freq\nAnn,Bo,2\nBo,Cy,0\n", "line 3.*freq 0"),
    ],
)
def test_what_could_be_misread_is_refused(text, cause):
    with pytest.raises(InputError, match=f"net.csv.*{cause}"):
        links(text)


GEXF = """<gexf xmlns="http://gexf.net/1.3"><graph mode="dynamic" timeformat="date">
<attributes class="edge"><attribute id="0" title="kind" type="string"/></attributes>
<nodes><node id="a"/><node id="b" start="2020-01-01"/><node id="c"/><node id="d" end="2020-02-01"/>
</nodes><edges><edge source="a" target="b" weight="2"/><edge source="a" target="d"/>
<edge source="b" target="c" type="directed" start="2020-03-01"/>
<edge source="a" target="c"><spells><spell end="2020-02-01"/></spells></edge></edges></graph></gexf>
"""
MTX = "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2"
FILES = [
    ("a.gexf", GEXF, {"a-b", "b>c"}),
    ("a.net", '% x\n*Vertices 3\n1 "A B"\n*Arcs\n1 2 1\n*Edges\n2 3\n', {"A B>2", "2-3"}),
    ("a.NET", "*vertices 3\n*edgeslist\n1 2 3\n", {"1-2", "1-3"}),
    ("a.net", "*Vertices 2\n*Matrix\n0 1\n0 0\n", {"1>2"}),
    ("a.mtx", MTX, {"1-2", "2-3"}),
    ("a.txt", MTX[1:].replace("symmetric", "general"), {"2>1", "3>2"}),
    (
        "a.gml",
        'graph [ node [ id 0 label "A" ] node [ id 1 label "B" graphics [ x 1 ] ]\n'
        "edge [ source 0 target 1 ] edge [ source 0 target 1 ] ]",
        {"A-B"},
    ),
    ("a.adjlist", "# undirected\nAnn Bo Cy #new\n\nBo: Cy\n", {"Ann-Bo", "Ann-Cy", "Bo-Cy"}),
    ("a.edgelist", "Ann Bo\nBo Cy\n", {"Ann>Bo", "Bo>Cy"}),
    ("a.edgelist", "1 2 red\n2 3 blue\n", {"1>2", "2>3"}),
    ("a.ncol", '"Ann Lee" Bo 0.5\nBo Cy 2\n', {"Ann Lee>Bo", "Bo>Cy"}),
    ("a.adjlist", "ann: bo, cy\n1:2,3\nA B: C D\n", {"ann>bo", "ann>cy", "1>2", "1>3", "A B>C D"}),
    ("a.adjlist", "% bip\n1 1 2\n2 1\n", {"a1-b1", "a1-b2", "a2-b1"}),
    ("a.mtx", "%%MatrixMarket matrix coordinate integer general\n2 2 1\n1 2 0.5", {"1>2"}),
    ("out.club", "% sym\n1 2\n", {"1-2"}),
]


@pytest.mark.parametrize(("name", "text", "expected"), FILES)
def test_other_formats(name, text, expected):
    assert links(text, name) == expected


@given(st.sampled_from(FILES), st.data())
def test_a_damaged_graph_is_read_or_refused_with_a_message(sample, data):
    words = re.findall(r"\w+|\W", sample[1])
    odd = st.sampled_from(["", "0", "-1", "9" * 30, "nan", '"', "\n", "[", "#", "²", *words])
    for _ in range(data.draw(st.integers(1, 3))):
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(odd)
    with contextlib.suppress(InputError):
        graph = read_graph(sample[0], "".join(words).encode())
        assert {end for edge in graph.edges for end in edge[:2]} <= set(graph.nodes)


@pytest.mark.parametrize("ending", ["gml", "gexf", "pajek", "edgelist", "adjlist", "mtx"])
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_what_networkx_and_scipy_write(tmp_path, ending, kind):
    graph, path = kind([(1, 2), (2, 3), (2, 4)]), tmp_path / f"office-ties.{ending}"
    if ending == "mtx":
        scipy.io.mmwrite(path, nx.to_scipy_sparse_array(graph))
    else:
        getattr(nx, f"write_{ending}")(graph, path)
    mark = ">" if graph.is_directed() or ending.endswith("list") else "-"
    assert TaskNetworkModel(network=str(path)).params.network == "1-2,2-3,2-4".replace("-", mark)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.gexf", '<!DOCTYPE gexf [<!ENTITY a "1">]>' + GEXF, "entities"),
        ("a.net", "*Vertices 999999999\n", "100,000 nodes"),
        ("a.net", "*Vertices 2\n*Arcs\n1 3\n", "line 3.*from 1 to 2"),
        ("a.mtx", MTX.replace("3 3 2", "3 4 2"), "square"),
        ("a.mtx", MTX.replace("3 3 2", "3 3 999999999"), "2,000,000 cells"),
        ("a.gml", "graph [ " + "a [ " * 5000, "not valid GML"),
    ],
    ids=range(6),
)
def test_other_formats_keep_the_limits(name, text, cause):
    with pytest.raises(InputError, match=cause):
        links(text, name)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Ann Lee Bo Ray\nAnn Lee Cy Fox\n", "two names"),
        ("(0, 0) (0, 1)\n(0, 0) (1, 0)\n", "two names"),
        ("1 -> 2\n2 -> 3\n", "two names"),
        ("ann bo cy\nbo di\n", "unequal length"),
        ("user friend\n1 2\n2 3\n", "header or an edge"),
        ("4 3\n1 2\n2 3\n3 4\n", "count the agents"),
        ("1 2\n1 3#new\n", "end in a remark"),
    ],
)
def test_an_edge_list_that_holds_something_else_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        links(text, "a.edgelist")


@pytest.mark.parametrize("ending", ["gexf", "graphml"])
def test_an_edges_own_attributes_do_not_hide_its_direction(tmp_path, ending):
    graph = nx.DiGraph([(1, 2, {"type": "reply"}), (2, 3, {"type": "reply", "directed": False})])
    getattr(nx, f"write_{ending}")(graph, path := tmp_path / f"a.{ending}")
    assert TaskNetworkModel(network=path).params.network == "1>2,2-3"


def test_numbers_as_other_programs_write_them():
    edge = "edge [ source 0 target 1\n weight 1e-05\n high Inf\n low -Inf\n]"
    graph = read_graph("a.gml", f"graph [ node [ id 0 ] node [ id 1 ] {edge} ]".encode())
    assert graph.attributes[0, 1] == {"weight": 1e-5, "high": np.inf, "low": -np.inf}
    with pytest.raises(InputError, match="no commas"):
        links("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 0,5", "a.mtx")


@pytest.mark.parametrize("name", ["office-ties.xlsx", "1-2.json", "my-data/ties.txt.gz"])
def test_a_name_like_a_file_is_no_edge(name):
    with pytest.raises(InputError) as refusal:
        CoordinationModel(graph=name)
    assert all(word in str(refusal.value) for word in (name, *GRAPH_SUFFIXES))


def test_agents_with_dots_are_no_file():
    model = TaskNetworkModel(names="Bo|J.Smith|x.net", network="Bo-J.Smith,Bo-x.net")
    assert model.params.network == "1-2,1-3"


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("a.graphml", '<graphml><graph><node id="Łukasz"/></graph></graphml>'),
        ("a.gexf", '<gexf><graph><nodes><node id="Łukasz"/></nodes></graph></gexf>'),
    ],
)
@pytest.mark.parametrize("encoding", ["ISO-8859-2", "windows-1250", "UTF-16"])
def test_xml_is_read_in_the_encoding_that_it_declares(name, body, encoding):
    content = f'<?xml version="1.0" encoding="{encoding}"?>{body}'.encode(encoding)
    assert list(read_graph(name, content).nodes) == ["Łukasz"]
