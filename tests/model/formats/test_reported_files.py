"""Small files in the style of pandas, R, Excel, Gephi, yEd, igraph, SNAP, pyDCOP and DIMACS."""

from pathlib import Path

import pytest

from coordlab.model import CoordinationModel, InputError, TaskNetworkModel, load_problem
from coordlab.model.problems.exact import prove

FILES = Path(__file__).parents[2] / "fixtures/reported"


@pytest.mark.parametrize(
    ("name", "optimum"),
    [
        ("action_word.csv", 8),
        ("action_word_refused.csv", 9),
        ("corner_word.csv", 9),
        ("spaces.csv", 6),
        ("excel_cp1252.csv", 6.5),
        ("excel_unicode.txt", 6.5),
        ("bool_case.yaml", 1),
        ("self_loop.col", 1),
        ("n_lines.col", 1),
        ("latin1_comment.col", 1),
    ],
)
def test_a_problem_has_its_optimum(name, optimum):
    problem = load_problem(FILES / name, colours=2 if name.endswith(".col") else None)
    assert prove(problem).optimum == optimum


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("pandas_no_index.csv", "columns' numbers"),
        ("r_no_rownames.csv", "labels from payoffs"),
        ("fractions.csv", r"line 2, column 2: '\d/\d'"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(name, cause):
    with pytest.raises(InputError, match=cause):
        load_problem(FILES / name)


def test_a_skipped_loop_is_noted():
    assert "itself" in load_problem(FILES / "self_loop.col", colours=2).notes[0]


@pytest.mark.parametrize(
    ("name", "edges"), [("ids_and_labels.graphml", "4-5"), ("igraph_names.graphml", "4-5,2-3")]
)
def test_a_graph_goes_by_its_names(name, edges, root):
    problem = root / "examples/problems/meetings.yaml"
    one, other = (CoordinationModel(problem=problem, graph=x) for x in (FILES / name, edges))
    assert [x.partners for x in one.learners] == [x.partners for x in other.learners]


@pytest.mark.parametrize(
    ("name", "links"),
    [
        ("net_default_kind.graphml", "1>2,2-3"),
        ("net_kind_capital.graphml", "1-2,2-3"),
        ("net_yed_lines.graphml", "1>2,2-3"),
        ("net_mixed.graphml", "1>2,2-3"),
        ("net_gephi.csv", "1-2,2>3"),
        ("net_extra_column.csv", "1-2,2-3"),
        ("net_snap.txt", "1>2,1>3,3>4"),
        ("net_adjacency.csv", "1-2,2-3"),
        ("net_cp1252.csv", "1-2,2>3"),
    ],
)
def test_a_network_has_its_links(name, links):
    assert TaskNetworkModel(network=FILES / name).params.network == links


def test_nested_graphs_are_laid_flat():
    nested = TaskNetworkModel(network=FILES / "net_nested.graphml")
    assert len(nested.params.network.split(",")) == 4
    assert len(TaskNetworkModel(network=FILES / "net_yed_group.graphml").agents) == 3


def test_names_are_kept():
    for name in "excel_cp1252.csv", "excel_unicode.txt":
        assert "é" in str(load_problem(FILES / name).domains)
    assert not "".join(TaskNetworkModel(network=FILES / "net_cp1252.csv").graph).isascii()
    assert "n0" not in TaskNetworkModel(network=FILES / "net_yed_lines.graphml").graph


def test_a_message_names_the_file_and_its_node():
    with pytest.raises(InputError, match=r"net_self_loop.graphml: '\D+' has an edge to itself"):
        TaskNetworkModel(network=FILES / "net_self_loop.graphml")
