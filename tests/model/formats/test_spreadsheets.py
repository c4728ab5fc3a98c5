"""Payoff tables and graphs, as people save them."""

import networkx as nx
import pytest

from coordlab.model import CoordinationModel, InputError, TaskNetworkModel
from coordlab.model.formats.problems import read_problem

MATRIX = ",gö,wait\nleft,1.5,-2\nright,1200,0.25\n"
LONG = "row,column,payoff\nleft,gö,1.5\nleft,wait,-2\nright,gö,1200\nright,wait,0.25\n"
HABITS = {
    "clean": lambda text: text,
    "byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "a title": lambda text: "Payoffs of 2026,,\n\n" + text,
    "a title and semicolons": lambda text: "Payoffs, final\n" + text.replace(",", ";"),
    "empty rows": lambda text: text.replace("\n", "\n,,\n\n"),
    "stray spaces": lambda text: text.replace(",", " , ").replace("\n", "\u00a0\n"),
    "empty margins": lambda text: "".join(f",{line},\n" for line in text.splitlines()),
    "remarks": lambda text: text.replace("\n", ",Remarks\n", 1).replace("5\n", "5,checked\n"),
    "a separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "decomposed accents and a true minus": lambda text: text.replace("ö", "o\u0308").replace(
        "-", "\u2212"
    ),
}


def read(text, **options):
    return read_problem("t.csv", text.encode(), **options)


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("text", [MATRIX, LONG], ids=["matrix", "long"])
def test_habits_of_saving_change_nothing(text, habit):
    problem = read(HABITS[habit](text))
    assert problem.domains == (("left", "right"), ("gö", "wait"))
    assert problem.payoffs.tolist() == [1.5, -2, 1200, 0.25]


def test_other_shapes():
    assert read("11,-30,0\n-30,7,6\n0,0,5\n").payoffs.tolist() == [11, -30, 0, -30, 7, 6, 0, 0, 5]
    assert read("ann \\ bo,1,2\n1,5,6\n2,7,8\n").variables == ("ann", "bo")
    three = read("a,b,c,cost\n" + "".join(f"{k >> 2},{k >> 1 & 1},{k & 1},{k}\n" for k in range(8)))
    assert (three.objective, three.value([1, 0, 1])) == ("min", 5)
    assert read("payoff,a,b\n1,x,u\n2,x,v\n3,y,u\n4,y,v\n").variables == ("a", "b")
    assert read("cost,a,b\nx,1,2\ny,3,4\n").objective == "min"
    assert read(LONG.replace("payoff", "Total cost (EUR)")).objective == "min"
    assert read(",a,payoff\n0,x,5\n1,y,3\n").domains == (("x", "y"),)
    assert read(",low,average,high\nx,1,2,3\ny,4,5,6\n").structure.sizes == (2, 3)
    assert read(MATRIX, objective="min").objective == "min"
    assert read(",a,b\nx,-inf,1\ny,2,3\n").violations([0, 0]) == ["payoff"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (";a;b\nx;1.200;2\ny;3;4\n", "line 2: '1.200' could be a decimal or"),
        (',a,b\nx,"1,200",2\ny,3,4\n', "could be a decimal or"),
        (";a;b\nx;1,5;2.5\ny;3;4\n", "one decimal mark"),
        (',a,b\nx,"3,3","0,0"\ny,"0,0","1,1"\n', "a payoff for each"),
        (',C,D\nC,"3,3","0,5"\nD,"5,0","1,1"\n', "a payoff for each"),
        (";C;D\nC;3,3;0,5\nD;5,0;1,1\n", "a payoff for each"),
        ("Left,Right\n3,0\n5,1\n", "cannot tell labels from payoffs"),
        ("U,1,2\nD,5,1\n", "cannot tell labels from payoffs"),
        (",a,b,Row total\nx,1,2,3\ny,3,4,7\n", "totals"),
        (LONG.replace("payoff", "cost_saved"), "suggests costs"),
        ("Costs (lower is better)\n" + MATRIX, "suggests costs"),
        (",a,b\nx,1,\ny,3,4\n", "line 2, column 3: the cell is empty"),
        (",a,b\nx,1,n/a\ny,3,4\n", "'n/a' is not a plain number"),
        (",a,a\nx,1,2\ny,3,4\n", "appears twice"),
        ("a,b,c\n11,-30,0\n-30,7,6\n0,0,5\n", "cannot tell labels from payoffs"),
        ("x,11,-30\ny,-30,7\nz,0,0\n", "cannot tell labels from payoffs"),
        ("0,0,5\n0,1,3\n1,0,2\n1,1,7\n", "start with a header"),
        (MATRIX + "Total,3,4\n", "totals"),
        (
            LONG.replace("right,wait,0.25\n", ""),
            "no row gives the payoff for row=right, column=wait",
        ),
        (LONG + "left,gö,9\n", "line 6: .* another payoff"),
    ],
)
def test_what_could_be_misread_is_refused(text, message):
    with pytest.raises(InputError, match=f"t.csv: .*{message}"):
        read(text)


def test_a_coordination_graph_from_networkx_csv_or_graphml(tmp_path):
    (tmp_path / "g.csv").write_bytes(
        "\ufeffWho watches whom\nTarget;Source;Kind\r\n2;1;both\r\n\r\n1 ; 3;\r\n".encode()
    )
    directed = nx.DiGraph([(1, 2), (2, 1), (3, 1)])
    nx.write_graphml(directed, tmp_path / "g.graphml")
    from_zero = nx.relabel_nodes(directed, lambda node: node - 1)
    for graph in directed, tmp_path / "g.csv", str(tmp_path / "g.graphml"):
        assert sorted(CoordinationModel(graph=graph).graph.edges) == [(1, 2), (2, 1), (3, 1)]
    assert sorted(CoordinationModel(graph=from_zero).graph.edges) == [(0, 1), (1, 0), (2, 0)]


def test_a_graph_may_use_the_problems_names(root):
    problem = root / "examples/problems/meetings.yaml"
    for graph in "design>planning", nx.DiGraph([("design", "planning")]):
        assert CoordinationModel(problem=problem, graph=graph).learners[2].partners == (0,)
    with pytest.raises(InputError, match="Did you mean 'design'"):
        CoordinationModel(problem=problem, graph="desing>planning")


def test_an_organisation_keeps_its_names_and_survives_graphml(tmp_path):
    (tmp_path / "o.csv").write_text(
        "source,target,kind\nSales,Café,hierarchy\nCafé,Depot,peer\n", encoding="utf-8"
    )
    model = TaskNetworkModel(network=tmp_path / "o.csv")
    assert model.labels() == {1: "Sales", 2: "Café", 3: "Depot"}
    assert model.params.network == "1>2,2-3"
    assert TaskNetworkModel(network=nx.path_graph([101, 102, 104])).labels()[3] == "104"
    nx.write_graphml(model.graph, tmp_path / "o.graphml")
    assert TaskNetworkModel(network=tmp_path / "o.graphml").params.network == "1>2,2-3"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.csv", "a,b\n1,2\n", "header or an edge"),
        ("g.csv", "source,target\n1,\n", "line 2"),
        ("g.csv", "source,target\nSales,Web\nWeb,SALES\n", "look like one agent"),
        ("g.csv", "source,target,directed\n1,2,maybe\n", "Unknown kind of edge"),
        ("g.csv", "source,target,weight\n1,2,0\n", "weight 0"),
        ("g.graphml", "<graphml>", "not valid GraphML"),
        ("g.graphml", "<!DOCTYPE a [<!ENTITY b 'c'>]><a/>", "entities"),
    ],
)
def test_a_faulty_graph_file_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        CoordinationModel(graph=tmp_path / name)
