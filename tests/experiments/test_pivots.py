"""Figures and tables with parameters on their axes."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from coordlab.experiments import Results, summary_table, sweep
from coordlab.experiments.pivot import Pivot
from coordlab.experiments.tables import latex
from coordlab.model import Constraint, CoordinationModel, InputError, Problem
from coordlab.viz.figures import pivots
from coordlab.viz.figures.style import image

SPEC = {"model": "coordination", "runs": 3, "seed": 1, "steps": 4, "engine": "mesa"}
TOPOLOGIES = ["random", "scale-free"]
FOREIGN = "\N{GREEK SMALL LETTER ALPHA} ≤ β Łódź ą x² ½ Ω “µ” 東 ж 😀 $5 €"


def run(folder, parameters=(), **more):
    return sweep(SPEC | {"parameters": dict(parameters)} | more, folder, jobs=1)


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    values = {"n_agents": [6, 4, 5], "topology": TOPOLOGIES, "noise": [0, 50]}
    return run(tmp_path_factory.mktemp("grid"), values | {"problem": "pairwise"})


def means(results, query, metric="reward"):
    return results.summary.query(query).sort_values("n_agents")[metric].tolist()


def test_each_setting_is_a_point_and_a_third_parameter_gets_panels(grid):
    figure = pivots.draw(grid, x="n_agents", by="topology")
    assert [x.get_title("left").strip() for x in figure.axes] == ["Noise: 0", "Noise: 50"]
    assert [text.get_text().strip() for text in figure.legends[0].texts] == TOPOLOGIES
    for axes, noise in zip(figure.axes, [0, 50], strict=True):
        assert (axes.get_xlabel().strip(), axes.get_xscale()) == ("Agents", "linear")
        for (line, _, (bars,)), topology in zip(axes.containers, TOPOLOGIES, strict=True):
            query = f"noise == {noise} and topology == '{topology}'"
            assert line.get_xydata().T.tolist() == [[4, 5, 6], means(grid, query)]
            halves = [np.ptp(ends[:, 1]) / 2 for ends in bars.get_segments()]
            assert halves == pytest.approx(means(grid, query, "reward_ci95"))


def test_one_metric_against_another_has_both_intervals(grid):
    panels = pivots.draw(grid, x="partners", y="regret", by="topology").axes
    series = [each for axes in panels for each in axes.containers]
    drawn = [point for line, *_ in series for point in line.get_xydata().tolist()]
    assert sorted(drawn) == sorted(grid.summary[["partners", "regret"]].to_numpy().tolist())
    assert all(each.has_xerr and each.has_yerr for each in series)
    assert [{text.get_text() for text in axes.texts} for axes in panels] == [{"4", "5", "6"}] * 2


def test_a_heat_map_has_each_mean_with_its_interval(grid):
    figure = pivots.draw(grid, None, ["noise=50"], x="n_agents", y="topology")
    expected = [means(grid, f"noise == 50 and topology == '{x}'") for x in TOPOLOGIES]
    assert figure.axes[0].images[0].get_array().tolist() == expected
    assert ["±" in text.get_text() for text in figure.axes[0].texts] == [True] * 6
    assert "Only settings with noise=50" in " ".join(figure.get_suptitle().split())


def test_a_table_has_each_mean_in_its_place(grid, in_process):
    words = "table", grid.folder, "--x", "n_agents", "--by", "topology"
    lines = in_process(*words, "--format", "markdown").stdout.splitlines()
    assert lines[0] == "| Noise | Agents | random | scale-free |"
    assert lines[5] == f"| 50 | 4 | {grid.mean_text(5, 'reward')} | {grid.mean_text(7, 'reward')} |"
    one_row = in_process(*words, "--setting", "noise=0, n_agents=5").stdout
    assert one_row.count(r"\\") == 2


def test_a_wide_latex_table_continues_in_another(grid):
    text = summary_table(grid, "latex", ["reward", "regret"], x="noise", by="n_agents")
    assert (text.count(r"\begin{table}"), text.count(r"$\pm$")) == (2, 24 + 2)


@pytest.mark.parametrize(("kind", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_the_command_writes_a_figure(grid, in_process, tmp_path, kind, start):
    words = f"--x topology --setting noise=0 --out f.{kind}".split()
    in_process("figure", grid.folder, *words)
    assert (tmp_path / f"f.{kind}").read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--x agents", "Choose from: n_agents, topology, noise, reward"),
        ("--x noise --by regret", "Choose from: n_agents, topology, noise."),
        ("--x loss", "loss is the same in all settings"),
        ("--x noise --by noise", "noise is given twice"),
        ("--x topology --x-scale log", "not a number"),
        ("--x noise --y regret --metric reward", "not both"),
    ],
)
def test_a_mistake_says_what_is_valid(grid, in_process, tmp_path, words, said):
    assert (
        said in in_process("figure", grid.folder, "--out", "f.png", *words.split(), status=2).stderr
    )
    assert not (tmp_path / "f.png").exists()


def test_too_many_panels_are_asked_for(grid, monkeypatch):
    monkeypatch.setattr(pivots, "_MOST_PANELS", 1)
    with pytest.raises(InputError, match=r"also differ in noise.*--setting 'noise=0'"):
        pivots.draw(grid, x="n_agents", by="topology")


@pytest.mark.parametrize("name", ["n_agents={n}, graph={graph}", "{graph} {n}"])
def test_tuned_options_follow_from_the_setting(tmp_path, name):
    points = [(n, graph) for n in (3, 4, 5) for graph in ("matched", "complete")]
    cases = [
        {"name": name.format(n=n, graph=graph), "n_agents": n, "graph": graph, "temperature": 9 + k}
        for k, (n, graph) in enumerate(points)
    ]
    results = run(tmp_path, {"problem": "pairwise", "topology_degree": 2}, cases=cases)
    assert Pivot(results).axes() == Pivot(results).axes("n_agents") == ["n_agents", "graph"]
    assert "also differ in temperature." in summary_table(results, x="n_agents", by="graph")


@pytest.mark.parametrize(
    ("values", "scale"),
    [([1, 10, 100], "log"), ([0, 1, 10, 100], "symlog"), ([1, 50, 100], "linear")],
)
def test_the_values_choose_the_scale(tmp_path, values, scale):
    results = run(tmp_path, {"noise": values})
    assert pivots.fitting(results)["The effect of noise"].axes[0].get_xscale() == scale
    assert pivots.draw(results, x="noise", x_scale="linear").axes[0].get_xscale() == "linear"


def test_many_numbers_get_a_scale_of_colours_in_plain_text(tmp_path):
    results = run(tmp_path, {"noise": [2**k for k in range(9)], "loss": [0, 0.5]}, runs=1, steps=1)
    figure = pivots.draw(results, x="loss")
    assert (figure.axes[1].get_ylabel(), figure.axes[1].get_yscale()) == ("Noise", "log")
    assert b"mathdefault" not in image(figure, "svg")


def test_a_method_is_not_placed_by_an_option_that_it_ignores(tmp_path):
    cases = [{"learner": "dsa", "move_chance": 0.2}, {"learner": "mgm"}]
    assert Pivot(run(tmp_path, cases=cases)).levels("move_chance") == [0.2, "not used"]


def test_cases_keep_their_names_and_costs_are_called_costs(tmp_path, caplog):
    table = Constraint("c", ["x", "y"], [[0, 9], [9, 9]])
    problem = Problem.from_tables({"x": "ab", "y": "ab"}, [table], objective="min")
    names = [r"$\oops$", "_hidden, \U00013000"]
    cases = [{"name": name, "temperature": k + 1} for k, name in enumerate(names)]
    results = run(tmp_path, {"problem": problem, "noise": [0, 1]}, cases=cases)
    figure = pivots.draw(results, x="noise", by="case")
    assert [text.get_text().strip() for text in figure.legends[0].texts] == names
    assert figure.axes[0].get_ylabel().strip() == "Cost (lower is better)"
    image(figure)
    assert "No font here has \U00013000" in caplog.text


def test_settings_without_runs_are_named(grid, tmp_path):
    shutil.copytree(grid.folder, tmp_path / "r")
    for part in (tmp_path / "r/parts").glob("0011-*"):
        part.unlink()
    caption = " ".join(pivots.draw(Results(tmp_path / "r"), x="noise").get_suptitle().split())
    assert "No value for [n_agents=5, topology=scale-free, noise=50]" in caption
    assert "Unfinished: 33 of 36" in caption


class Fragile(CoordinationModel):
    def advance(self):
        if self.params.noise > 1:
            raise RuntimeError("too loud")
        super().advance()


def test_failed_runs_are_counted(tmp_path):
    results = run(tmp_path / "some", {"noise": [0, 1, 2]}, model=Fragile)
    caption = pivots.draw(results, x="noise").get_suptitle()
    assert "No value for [noise=2]. 3 runs failed" in " ".join(caption.split())
    assert "| 2 | n/a |" in summary_table(results, "markdown", x="noise")
    with pytest.raises(InputError, match=r"No run has a value of reward.*3 runs failed"):
        pivots.draw(results, None, ["noise=2"], x="noise")


def test_cases_without_names_are_not_filed_under_one_parameter(tmp_path):
    cases = [{"graph": "ring"}, {"graph": "complete"}, {"learner": "dsa"}]
    pivot = Pivot(run(tmp_path, {"n_agents": [4, 5]}, cases=cases))
    assert pivot.axes("n_agents") == ["n_agents", "case"]
    assert pivot.levels("case") == ["graph=ring", "graph=complete", "learner=dsa"]


def test_sampled_settings_at_one_place_share_a_dot_and_choices_keep_their_order(tmp_path):
    ranges = {"noise": [0, 90], "n_actions": [2, 3], "step_size": {"choices": ["none", 0.5, 0.1]}}
    results = run(tmp_path, ranges=ranges, design="latin", samples=18)
    assert Pivot(results).levels("step_size") == [None, 0.5, 0.1]
    (dots,) = pivots.draw(results, x="n_actions", y="step_size").axes[0].collections
    means = results.summary.groupby(["n_actions", "step_size"], dropna=False)["reward"].mean()
    assert sorted(dots.get_array()) == pytest.approx(sorted(means))


def test_a_sampled_design_is_a_scatter_plot(tmp_path):
    ranges = {"noise": [0, 90], "n_actions": [2, 3]}
    results = run(tmp_path, ranges=ranges, design="latin", samples=8)
    figure = pivots.draw(results, x="n_actions")
    ((line, *_),) = figure.axes[0].containers
    assert line.get_linestyle() == "None"
    assert (
        line.get_xydata().tolist() == results.summary[["n_actions", "reward"]].to_numpy().tolist()
    )
    assert "also differ in noise" in " ".join(figure.get_suptitle().split())
    assert len(pivots.scattered(results).axes) == 2
    assert summary_table(results, "markdown", x="n_actions").count("±") == 8 + 1


@pytest.mark.parametrize(
    ("folder", "x", "levels"),
    [
        ("released/folders/problem", "case", ["alone", "factored", "plugin"]),
        ("released-4669e76/folders/sizes", "n_agents", ["4", "9"]),
    ],
)
def test_folders_of_earlier_releases(root, folder, x, levels):
    (axes,) = pivots.draw(Results(root / "tests/fixtures" / folder), x=x).axes
    assert [text.get_text() for text in axes.get_xticklabels()] == levels


def test_latex_is_plain_ascii():
    text = latex([["a"], [FOREIGN]], FOREIGN)
    assert text.isascii()
    assert r"$\alpha$ $\leq$ $\beta$ \L{}\'{o}d\'{z} \c{a} x\textsuperscript{2} 1$/$2" in text
    assert re.findall(r"U\+(\w+)", text) == ["6771", "0436", "1F600"] * 2


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_with_no_package(tmp_path):
    rows = [["".join(map(chr, range(k, k + 32)))] for k in range(0, 0x2400, 32)]
    tables = "\\clearpage\n".join(latex(rows[k : k + 32], FOREIGN) for k in range(0, len(rows), 32))
    text = f"\\documentclass{{article}}\\begin{{document}}\n{tables}\\end{{document}}\n"
    (tmp_path / "t.tex").write_text(text, encoding="ascii")
    command = ["pdflatex", "-halt-on-error", "t.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout[-800:]
